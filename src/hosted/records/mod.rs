//! The lists of installed content.

use crate::vm::Natives;
use crate::world::Engine;

pub fn register(_: &mut Natives<Engine>) {}
