#![doc = include_str!("../docs/embedding.md")]
// Each module uses only those before it: `docs/architecture.md` has the map. Without the command,
// nothing uses the parts that read scenario files or serve `explore`.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod time;

mod source;

mod syntax;

mod schema;

mod heap;

mod trace;

mod settings;

mod compile;

mod vm;

mod world;

mod hosted;

mod config;

mod net;

mod scenario;

#[cfg(any(feature = "live", test, fuzzing))]
mod sim;

#[cfg(feature = "cli")]
mod explore;

#[cfg(feature = "dap")]
mod debug;

mod disk;

mod embed;

#[cfg(any(test, fuzzing))]
mod fuzz;

#[cfg(feature = "live")]
mod live;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
pub use cli::run_command_line;
pub use embed::{
    Animation, Arguments, Changes, Client, ConnectionId, Diagnostic, Error, Event, FromScript,
    Game, Geometry, Hit, IntoScript, ListedVariable, Mode, Name, NativeFn, Natives, News, Object,
    Out, Packet, Program, Rotator, Server, Settings, Sources, Struct, Sweep, Value, Variable,
    Vector, World,
};
#[cfg(fuzzing)]
pub use fuzz::{fuzz, packet_seeds};
pub use trace::EventKind;
