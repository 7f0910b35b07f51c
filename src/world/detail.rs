//! Leaves out the actors that are only for show, where nobody would see them.

use super::{NetMode, World, role};
use crate::heap::ObjId;
use crate::schema::ClassId;

/// `DM_Low` of `EDetailMode`.
const LOW_DETAIL: u8 = 0;

impl World {
    /// Whether the class is `bHighDetail`, and this machine shows no such detail.
    pub(super) fn is_too_detailed(&self, class: ClassId) -> bool {
        let optional = &self.host.bindings.optional;
        let level = self.host.level;
        self.is_set(self.heap.defaults(class), optional.high_detail)
            && (self.host.setup.mode == NetMode::Dedicated
                || self.is_set(level, optional.drops_detail)
                || optional.detail_mode.is_some_and(|mode| self.get(level, mode) == LOW_DETAIL))
    }

    /// Notes a new actor if it is `bNotOnDedServer`, and this is such a server.
    pub(super) fn note_client_effect(&mut self, actor: ObjId) {
        if self.is_set(actor, self.host.bindings.optional.not_on_dedicated_server)
            && self.host.setup.mode == NetMode::Dedicated
        {
            self.host.client_effects.push(actor);
        }
    }

    /// Destroys the noted actors that no client is to get, before they have had a turn. It is not
    /// done in `Spawn`, because scripts use the result unchecked, and may yet set `RemoteRole`.
    #[inline]
    pub(super) fn destroy_client_effects(&mut self) {
        for actor in std::mem::take(&mut self.host.client_effects) {
            if self.is_in_world(actor)
                && self.is_set(actor, self.host.bindings.optional.not_on_dedicated_server)
                && self.get(actor, self.host.bindings.actor.remote_role) == role::NONE
            {
                self.force_destroy(actor);
            }
        }
    }
}
