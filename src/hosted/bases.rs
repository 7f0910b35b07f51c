//! Actors that stand on, or are attached to, another actor, which is their base, and move with it.
//!
//! Turning the base does not swing them round. A pawn on the floor has the `LevelInfo` as its base.
//!
//! Invariant: `set_base` never makes a cycle, and keeps `Base` and the base's `Attached` in step.

use smallvec::SmallVec;

use crate::heap::ObjId;
use crate::heap::math::{Vector, transpose};
use crate::world::World;

impl World {
    pub(super) fn base_of(&self, actor: ObjId) -> Option<ObjId> {
        self.get_optional(actor, self.members().base)
    }

    /// The actor's base, that one's base, and so on. On a client stale values can form a cycle, so
    /// it is bounded.
    pub(super) fn bases_of(&self, actor: ObjId) -> impl Iterator<Item = ObjId> {
        std::iter::successors(self.base_of(actor), |&base| self.base_of(base))
            .take(self.chain_max())
    }

    /// The live actors whose base this is.
    pub(super) fn attached_to(&self, base: ObjId) -> impl Iterator<Item = ObjId> {
        let listed = self.members().attached.map(|var| self.heap.object_list(base, var));
        listed.into_iter().flatten().filter(move |&actor| self.base_of(actor) == Some(base))
    }

    /// `SetBase`. A change that would make a cycle is ignored.
    pub(super) fn set_base(&mut self, actor: ObjId, new: ObjId) {
        let members = *self.members();
        let old = self.base_of(actor);
        let new = self.heap.live(new);
        let makes_cycle =
            new.is_some_and(|new| new == actor || self.bases_of(new).any(|base| base == actor));
        if old == new || makes_cycle {
            return;
        }
        self.set_optional(actor, members.base, new.unwrap_or_default());
        for (base, joins) in [(old, false), (new, true)] {
            let Some(base) = base else { continue };
            let rest = self.attached_to(base).filter(|&other| other != actor);
            let attached: Vec<ObjId> = rest.chain(joins.then_some(actor)).collect();
            let list = self.heap.new_object_array(attached);
            self.set_optional(base, members.attached, list);
        }
        if let Some(base) = new {
            let vars = self.bindings().actor;
            let offset = self.get(actor, vars.location) - self.get(base, vars.location);
            let axes = transpose(self.get(base, vars.rotation).axes());
            self.set_optional(actor, members.relative_location, offset.along(axes));
        }
        if let (Some(base), Some(event)) = (old, members.detach) {
            self.fire(base, event, (actor,));
        }
        if let (Some(base), Some(event)) = (new, members.attach) {
            self.fire(base, event, (actor,));
        }
        if let Some(event) = members.base_change {
            self.fire(actor, event, ());
        }
    }

    /// Moves all that is attached to `base` by the `delta` that it has just moved. No touch begins.
    #[inline]
    pub(super) fn carry_attached(&mut self, base: ObjId, delta: Vector) {
        if self.members().attached.is_none_or(|attached| self.heap.is_empty_list(base, attached)) {
            return;
        }
        let location = self.bindings().actor.location;
        let mut waiting: SmallVec<[ObjId; 8]> = self.attached_to(base).collect();
        while let Some(actor) = waiting.pop() {
            if actor != base {
                self.set(actor, location, self.get(actor, location) + delta);
                self.update_grid(actor);
                waiting.extend(self.attached_to(actor));
            }
        }
    }

    /// Takes an actor that is being destroyed off its base, and other actors off it.
    pub(super) fn detach_all(&mut self, actor: ObjId) {
        self.set_base(actor, ObjId::NONE);
        for other in Vec::from_iter(self.attached_to(actor)) {
            self.set_base(other, ObjId::NONE);
        }
    }
}
