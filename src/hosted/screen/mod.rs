//! A player's screen.

use crate::heap::ObjId;
use crate::schema::Schema;
use crate::vm::Natives;
use crate::world::{Engine, World};

#[derive(Clone)]
pub struct Screen {}

impl Screen {
    pub fn new(_: &Schema) -> Screen {
        Screen {}
    }
}

pub fn register(_: &mut Natives<Engine>) {}

impl World {
    /// Gives the `Player` of whoever sits at this machine its interactions.
    pub(super) fn equip_viewport(&mut self, _player: ObjId) {}

    /// Ticks the interactions, and draws a frame if one is due.
    pub(super) fn tick_screen(&mut self) {}
}
