//! Takes an actor's `OverlayMaterial` away when its time is up.
//!
//! `OverlayTimer` is the overlay's whole length, and does not count down. Each machine starts its
//! own countdown when the material appears or the length changes, whether by a script or by
//! replication. `ClientOverlayTimer` is the length that it started from, and `ClientOverlayCounter`
//! is worked out from the deadline when it is read.

use super::World;
use super::activity::Overlay;
use super::clocks::duration;
use crate::heap::ObjId;
use crate::time::Time;

impl World {
    /// Call this after `OverlayMaterial` is written. A material without a length stays for ever.
    pub(super) fn overlay_material_written(&mut self, actor: ObjId) {
        let Some((material, length)) = self.overlay_variables(actor) else { return };
        match self.overlay(actor) {
            None if material.is_none() => {}
            Some(_) if material.is_none() => self.set_overlay(actor, None),
            Some(Overlay::Running { .. }) => {}
            _ if length > 0.0 => self.start_overlay(actor, length),
            _ => self.set_overlay(actor, None),
        }
    }

    /// Call this after `OverlayTimer` is written. The same length again changes nothing, because
    /// the server repeats a value until it is acknowledged.
    pub(super) fn overlay_timer_written(&mut self, actor: ObjId) {
        let Some((material, new)) = self.overlay_variables(actor) else { return };
        match self.overlay(actor) {
            Some(Overlay::Running { length, .. }) if length != new => {
                self.start_overlay(actor, new);
            }
            // The server renewed it in time, and so does not send the material again.
            Some(Overlay::Expired { length, material }) if length != new => {
                self.set_overlay_material(actor, material);
                self.start_overlay(actor, new);
            }
            None if material.is_some() && new > 0.0 => self.start_overlay(actor, new),
            _ => {}
        }
    }

    /// Call this after `ClientOverlayCounter` is written, which sets the time that is left.
    pub(super) fn overlay_counter_written(&mut self, actor: ObjId) {
        if let Some(counter) = self.host.bindings.optional.client_overlay_counter
            && let Some((Some(_), length)) = self.overlay_variables(actor)
        {
            let end = self.host.now + duration(self.get(actor, counter));
            self.set_overlay(actor, Some(Overlay::Running { length, end }));
        }
    }

    /// Computes `ClientOverlayCounter`.
    pub(super) fn refresh_overlay_counter(&mut self, actor: ObjId) {
        if let Some(counter) = self.host.bindings.optional.client_overlay_counter {
            let end = self.activity(actor).and_then(|activity| activity.overlay_end());
            let left = end.map_or(Time::ZERO, |end| (end - self.host.now).max(Time::ZERO));
            self.heap.set_without_barrier(actor, counter, left.as_float());
        }
    }

    /// Removes an overlay whose time is up.
    pub(super) fn expire_overlay(&mut self, actor: ObjId) {
        let Some((material, length)) = self.overlay_variables(actor) else { return };
        let is_copy = self.record(actor).is_some_and(|record| record.is_copy);
        let expired = material.map(|material| Overlay::Expired { length, material });
        self.set_overlay_material(actor, ObjId::NONE);
        self.set_overlay(actor, expired.filter(|_| is_copy));
    }

    fn start_overlay(&mut self, actor: ObjId, length: f32) {
        if let Some(timer) = self.host.bindings.optional.client_overlay_timer {
            self.set(actor, timer, length);
        }
        let end = self.host.now + duration(length);
        self.set_overlay(actor, Some(Overlay::Running { length, end }));
    }

    /// `OverlayMaterial` and `OverlayTimer`, if the `Engine` in use has them.
    fn overlay_variables(&self, actor: ObjId) -> Option<(Option<ObjId>, f32)> {
        let optional = &self.host.bindings.optional;
        let material = self.heap.get_live(actor, optional.overlay_material?);
        Some((material, self.get(actor, optional.overlay_timer?)))
    }

    fn set_overlay_material(&mut self, actor: ObjId, material: ObjId) {
        if let Some(var) = self.host.bindings.optional.overlay_material {
            self.set(actor, var, self.heap.live(material).unwrap_or_default());
        }
    }

    fn overlay(&self, actor: ObjId) -> Option<Overlay> {
        self.activity(actor)?.overlay
    }

    fn set_overlay(&mut self, actor: ObjId, overlay: Option<Overlay>) {
        self.edit_activity(actor, |activity| activity.overlay = overlay);
    }
}
