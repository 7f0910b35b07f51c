//! Actors that stand on, or are attached to, another and move with it. Turning the base does not
//! swing them round, and a bone is at its actor's origin.

use crate::heap::ObjId;
use crate::heap::math::{Vector, transpose};
use crate::world::World;

impl World {
    pub(super) fn base_of(&self, actor: ObjId) -> Option<ObjId> {
        self.get_if(actor, self.hosted().base)
    }

    /// The actor's base, its base, and so on. On a client, stale values can make a circle of them.
    pub(super) fn bases_of(&self, actor: ObjId) -> impl Iterator<Item = ObjId> {
        std::iter::successors(self.base_of(actor), |&base| self.base_of(base))
            .take(self.host.list.len())
    }

    pub(super) fn attached_to(&self, base: ObjId) -> Vec<ObjId> {
        let listed =
            self.hosted().attached.into_iter().flat_map(|var| self.heap.object_list(base, var));
        listed
            .filter(|&actor| self.heap.is_live(actor) && self.base_of(actor) == Some(base))
            .collect()
    }

    /// A change that would make a circle is ignored.
    pub(super) fn set_base(&mut self, actor: ObjId, new: ObjId) {
        let (hosted, old, new) = (*self.hosted(), self.base_of(actor), self.heap.live(new));
        let closes_circle =
            new.is_some_and(|new| new == actor || self.bases_of(new).any(|base| base == actor));
        if old == new || closes_circle {
            return;
        }
        self.set_if(actor, hosted.base, new.unwrap_or_default());
        for (base, joins) in [(old, false), (new, true)] {
            let Some(base) = base else { continue };
            let rest = self.attached_to(base).into_iter().filter(|&other| other != actor);
            let list = self.heap.new_object_array(rest.chain(joins.then_some(actor)));
            self.set_if(base, hosted.attached, list);
        }
        if let Some(base) = new {
            let vars = self.host.bound.actor;
            let offset = self.get(actor, vars.location) - self.get(base, vars.location);
            let axes = transpose(self.get(base, vars.rotation).axes());
            self.set_if(actor, hosted.relative_location, offset.along(axes));
        }
        old.zip(hosted.detach)
            .into_iter()
            .for_each(|(base, event)| self.fire(base, event, (actor,)));
        new.zip(hosted.attach)
            .into_iter()
            .for_each(|(base, event)| self.fire(base, event, (actor,)));
        hosted.base_change.into_iter().for_each(|event| self.fire(actor, event, ()));
    }

    /// Moves all that is attached to an actor as it has just moved. That touches nothing.
    #[inline]
    pub(in crate::world) fn carry_attached(&mut self, base: ObjId, delta: Vector) {
        if self.hosted().attached.is_none() {
            return;
        }
        let (location, mut waiting) = (self.host.bound.actor.location, self.attached_to(base));
        while let Some(actor) = waiting.pop() {
            if actor != base {
                self.set(actor, location, self.get(actor, location) + delta);
                self.regrid(actor);
                waiting.extend(self.attached_to(actor));
            }
        }
    }

    pub(in crate::world) fn begin_destruction(&mut self, actor: ObjId) {
        self.set_if(actor, self.hosted().pending_delete, true);
    }

    /// For an actor that is being destroyed.
    pub(in crate::world) fn leave_bases(&mut self, actor: ObjId) {
        self.set_base(actor, ObjId::NONE);
        self.attached_to(actor).into_iter().for_each(|other| self.set_base(other, ObjId::NONE));
    }
}
