//! Calls the events that a game's engine calls on a client when certain variables arrive.
//!
//! These games have no `repnotify`. Instead the engine knows a few variables by name: a death, an
//! animation, a muzzle flash and so on. Scripts rely on it to show those to other players.

use super::members::optional_members;
use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId, Str};
use crate::schema::ClassId;
use crate::source::Name;
use crate::vm::ScriptEvent;
use crate::world::World;

optional_members! {
    /// The variables that the engine watches, and their events.
    ArrivalMembers;
    "Pawn" {
        action: BoundVar<Name> = "AnimAction",
        set_action: ScriptEvent<(Name,)> = "SetAnimAction",
        head_scale: BoundVar<f32> = "HeadScale",
        set_head_scale: ScriptEvent<(f32,)> = "SetHeadScale",
        has_played_death: BoundVar<bool> = "bPlayedDeath",
        damage_type: BoundVar<ObjId> = "HitDamageType",
        hit_location: BoundVar<Vector> = "TakeHitLocation",
        play_dying: ScriptEvent<(ObjId, Vector)> = "PlayDying",
    }
    "WeaponAttachment" {
        attachment_class: ClassId = "self",
        flash_count: BoundVar<u8> = "FlashCount",
        third_person_effects: ScriptEvent<()> = "ThirdPersonEffects",
    }
    "PlayerReplicationInfo" {
        character: BoundVar<Str> = "CharacterName",
        update_character: ScriptEvent<()> = "UpdateCharacter",
    }
}

/// A variable whose arrival has an event.
enum WatchedVariable {
    Action,
    HeadScale,
    FlashCount,
    Character,
}

fn is_at<T>(var: Option<BoundVar<T>>, offset: u32) -> bool {
    var.is_some_and(|var| var.offset == offset)
}

impl World {
    fn watched_at(&self, actor: ObjId, offset: u32) -> Option<WatchedVariable> {
        let members = &self.hosted().arrivals;
        if is_at(members.action, offset) && self.is_pawn(actor) {
            Some(WatchedVariable::Action)
        } else if is_at(members.head_scale, offset) && self.is_pawn(actor) {
            Some(WatchedVariable::HeadScale)
        } else if is_at(members.flash_count, offset) && self.is_of(actor, members.attachment_class)
        {
            Some(WatchedVariable::FlashCount)
        } else if is_at(members.character, offset)
            && self.heap.is_a(actor, self.bindings().classes.player_info)
        {
            Some(WatchedVariable::Character)
        } else {
            None
        }
    }

    /// Whether the variable at `offset` of an actor has an event.
    pub(super) fn has_arrival_event(&self, actor: ObjId, offset: u32) -> bool {
        self.watched_at(actor, offset).is_some()
    }

    /// Calls the event of the variable at `offset`, which has a new value.
    pub(super) fn announce_arrival(&mut self, actor: ObjId, offset: u32) {
        let members = self.hosted().arrivals;
        match self.watched_at(actor, offset) {
            Some(WatchedVariable::Action) => {
                let action = self.get_or_zero(actor, members.action);
                self.fire_optional(actor, members.set_action, (action,));
            }
            Some(WatchedVariable::HeadScale) => {
                let scale = self.get_or_zero(actor, members.head_scale);
                self.fire_optional(actor, members.set_head_scale, (scale,));
            }
            Some(WatchedVariable::FlashCount) => {
                self.fire_optional(actor, members.third_person_effects, ())
            }
            Some(WatchedVariable::Character) => {
                self.fire_optional(actor, members.update_character, ())
            }
            None => {}
        }
    }

    /// On a client: has a pawn that was torn off play its death, unless it has done so.
    pub(super) fn play_death_if_torn_off(&mut self, pawn: ObjId) {
        let members = &self.hosted().arrivals;
        if let Some(has_played) = members.has_played_death
            && self.is_client()
            && self.is_torn_off(pawn)
            && !self.get(pawn, has_played)
        {
            let cause = self.get_or_zero(pawn, members.damage_type);
            let place = self.get_or_zero(pawn, members.hit_location);
            self.fire_optional(pawn, members.play_dying, (cause, place));
            self.set(pawn, has_played, true);
        }
    }
}
