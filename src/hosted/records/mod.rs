//! What an installed game has beside its scripts: lists of content, stock settings and services.
//!
//! A game reads these from files that its scripts do not come with. What can be told from the
//! compiled classes is built from those, and the rest are stand-ins of our own. `cache` has the
//! lists of classes, `maps` and `players` the stand-ins, and `stock` the settings. `offline`
//! answers for the online services. `record` hands any of them to a script, as the struct that it
//! declares.

mod cache;
mod maps;
mod offline;
mod players;
mod record;
mod stock;

pub use players::Characters;

use crate::vm::Natives;
use crate::world::Engine;

pub fn register(natives: &mut Natives<Engine>) {
    cache::register(natives);
    maps::register(natives);
    offline::register(natives);
    players::register(natives);
}
