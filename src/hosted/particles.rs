//! Destroys a particle emitter once its last particle would have died.
//!
//! No particle is simulated. But a game spawns an `xEmitter` for each shot, and never destroys it.
//! It only turns `mRegen` off, and leaves the rest to the engine. Without this a client would gain
//! a thousand actors in each minute of a fight.

use super::members::{game_class, optional_members};
use crate::heap::{BoundVar, ObjId};
use crate::schema::{ClassId, Schema};
use crate::world::{NetMode, World, role};

optional_members! {
    /// The delay and the life of a particle are drawn from ranges, in seconds.
    EmitterMembers;
    "xEmitter" {
        regenerates: BoundVar<bool> = "mRegen",
        longest_delay: BoundVar<f32> = "mDelayRange[1]",
        longest_life: BoundVar<f32> = "mLifeRange[1]",
    }
}

#[derive(Clone)]
pub struct Emitters {
    class: Option<ClassId>,
    members: EmitterMembers,
    /// Those that may still make new particles, oldest first.
    regenerating: Vec<ObjId>,
}

impl Emitters {
    pub fn new(schema: &Schema) -> Emitters {
        let members = EmitterMembers::find(schema);
        let class = game_class(schema, "xEmitter").filter(|_| members.regenerates.is_some());
        Emitters { class, members, regenerating: Vec::new() }
    }
}

impl World {
    /// Notes a new actor if it is an emitter, on a machine that would show its particles.
    pub(super) fn list_if_emitter(&mut self, actor: ObjId) {
        if self.is_of(actor, self.hosted().emitters.class)
            && self.setup().mode != NetMode::Dedicated
        {
            self.hosted_mut().emitters.regenerating.push(actor);
        }
    }

    /// Gives each emitter that has ceased to regenerate a `LifeSpan`.
    pub(super) fn end_spent_emitters(&mut self) {
        let regenerates = self.hosted().emitters.members.regenerates;
        let mut emitters = std::mem::take(&mut self.hosted_mut().emitters.regenerating);
        emitters.retain(|&emitter| self.heap.is_live(emitter));
        for &emitter in &emitters {
            if !self.get_or_zero(emitter, regenerates) {
                self.destroy_after_last_particle(emitter);
            }
        }
        emitters.retain(|&emitter| self.get_or_zero(emitter, regenerates));
        self.hosted_mut().emitters.regenerating = emitters;
    }

    /// This leaves alone an emitter that has a `LifeSpan`, or that this machine may not destroy.
    fn destroy_after_last_particle(&mut self, emitter: ObjId) {
        let vars = &self.bindings().actor;
        let is_ours = self.get(emitter, vars.role) == role::AUTHORITY;
        if !is_ours || self.get(emitter, vars.life_span) != 0.0 || self.is_permanent(emitter) {
            return;
        }
        let members = self.hosted().emitters.members;
        let delay = self.get_or_zero(emitter, members.longest_delay);
        let life = self.get_or_zero(emitter, members.longest_life);
        self.destroy_after(emitter, delay + life);
    }
}
