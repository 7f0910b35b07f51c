//! Runs typed commands.

use crate::schema::Schema;
use crate::vm::Natives;
use crate::world::Engine;

#[derive(Clone)]
pub struct Console {}

impl Console {
    pub fn new(_: &Schema) -> Console {
        Console {}
    }
}

pub fn register(_: &mut Natives<Engine>) {}
