//! Compiles UnrealScript, and runs the same actor scripts on a server and its clients.
//!
//! Each module uses only those listed before it. `docs/architecture.md` has the map.

// The command is the only user of the rest so far.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod time;

mod source;

mod trace;

mod syntax;

mod schema;

mod heap;

mod compile;

mod vm;

mod world;

mod net;

mod scenario;

mod sim;

mod explore;

#[cfg(feature = "live")]
mod live;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
pub use cli::run_command_line;
