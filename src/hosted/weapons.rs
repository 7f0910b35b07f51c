//! Drives the weapon that a pawn holds, and its two fire modes.
//!
//! A `WeaponFire` is not an actor, so it has no turn or timer of its own. The engine ticks it, runs
//! its timer, and calls `ModeDoFire` when a shot is due. This happens on the server and on the
//! owner's machine alike. Only the latter watches the triggers, and its scripts tell the server.

use super::members::optional_members;
use crate::heap::{BoundVar, ObjId};
use crate::schema::ClassId;
use crate::vm::ScriptEvent;
use crate::world::{World, role};

/// `WS_ReadyToFire` of `EWeaponClientState`.
const READY_TO_FIRE: u8 = 4;

optional_members! {
    /// What weapons need.
    WeaponMembers;
    "Pawn" {
        weapon: BoundVar<ObjId> = "Weapon",
    }
    "Weapon" {
        weapon_class: ClassId = "self",
        first_mode: BoundVar<ObjId> = "FireMode[0]",
        second_mode: BoundVar<ObjId> = "FireMode[1]",
        client_state: BoundVar<u8> = "ClientState",
        swaps_modes: BoundVar<u8> = "ExchangeFireModes",
        weapon_tick: ScriptEvent<(f32,)> = "WeaponTick",
        client_start_fire: ScriptEvent<(i32,)> = "ClientStartFire",
        client_stop_fire: ScriptEvent<(i32,)> = "ClientStopFire",
        server_start_fire: ScriptEvent<(u8,)> = "ServerStartFire",
        stop_fire: ScriptEvent<(i32,)> = "StopFire",
    }
    "WeaponFire" {
        is_firing: BoundVar<bool> = "bIsFiring",
        next_shot: BoundVar<f32> = "NextFireTime",
        fires_on_release: BoundVar<bool> = "bFireOnRelease",
        waits_for_release: BoundVar<bool> = "bWaitForRelease",
        is_waiting: BoundVar<bool> = "bNowWaiting",
        has_just_stopped: BoundVar<bool> = "bInstantStop",
        hold_time: BoundVar<f32> = "HoldTime",
        hold_time_max: BoundVar<f32> = "MaxHoldTime",
        is_start_delayed: BoundVar<bool> = "bServerDelayStartFire",
        is_stop_delayed: BoundVar<bool> = "bServerDelayStopFire",
        timer_interval: BoundVar<f32> = "TimerInterval",
        timer_due: BoundVar<f32> = "NextTimerPop",
        timer_loops: BoundVar<bool> = "bTimerLoop",
        timer: ScriptEvent<()> = "Timer",
        mode_tick: ScriptEvent<(f32,)> = "ModeTick",
        do_fire: ScriptEvent<()> = "ModeDoFire",
        hold_fire: ScriptEvent<()> = "ModeHoldFire",
    }
}

impl World {
    /// Gives the weapon of a controlled pawn its tick.
    pub(super) fn drive_weapon(&mut self, pawn: ObjId, controller: ObjId) {
        let Some(weapon) = self.get_optional(pawn, self.hosted().weapons.weapon) else { return };
        let members = self.hosted().weapons;
        let instigator = self.bindings().actor.instigator;
        // A client's copy gets its `Instigator` after it has arrived, and cannot fire until then.
        if !self.is_of(weapon, members.weapon_class)
            || self.heap.get_live(weapon, instigator).is_none()
        {
            return;
        }
        self.fire_optional(weapon, members.weapon_tick, (self.delta().as_float(),));
        if self.local_controller() == Some(controller) || self.is_bot(controller) {
            self.follow_triggers(controller, weapon);
        }
        for number in [0, 1] {
            // A shot can kill its own shooter, or use up the weapon.
            if self.controller_of_pawn(pawn).is_some()
                && let Some(mode) = self.fire_mode(weapon, number)
            {
                self.tick_fire_mode(weapon, mode);
                self.make_delayed_calls(weapon, mode, number);
            }
        }
    }

    fn fire_mode(&self, weapon: ObjId, number: u8) -> Option<ObjId> {
        let members = &self.hosted().weapons;
        let var = if number == 0 { members.first_mode } else { members.second_mode };
        self.get_optional(self.heap.live(weapon)?, var)
    }

    /// Stops the modes whose trigger has been let go, and then starts those whose trigger is held.
    fn follow_triggers(&mut self, controller: ObjId, weapon: ObjId) {
        let members = self.hosted().weapons;
        let input = &self.hosted().input.members;
        let mut triggers = [input.fire_button, input.alt_fire_button];
        if self.get_or_zero(weapon, members.swaps_modes) != 0 && !self.is_bot(controller) {
            triggers.reverse();
        }
        for (starts, event) in
            [(false, members.client_stop_fire), (true, members.client_start_fire)]
        {
            for (number, trigger) in (0..).zip(triggers) {
                let Some(mode) = self.fire_mode(weapon, number) else { continue };
                let is_held = self.get_or_zero(controller, trigger) != 0;
                let is_ready = self.get_or_zero(weapon, members.client_state) == READY_TO_FIRE;
                if is_ready
                    && is_held == starts
                    && self.get_or_zero(mode, members.is_firing) != starts
                {
                    self.fire_optional(weapon, event, (number.into(),));
                }
            }
        }
    }

    fn tick_fire_mode(&mut self, weapon: ObjId, mode: ObjId) {
        let members = self.hosted().weapons;
        let now = self.get(self.level(), self.bindings().level.time_seconds);
        let seconds = self.delta().as_float();
        self.run_mode_timer(mode, now);
        self.fire_optional(mode, members.mode_tick, (seconds,));
        if !self.heap.is_live(weapon) {
            return;
        }
        let is_firing = self.get_or_zero(mode, members.is_firing);
        let has_just_stopped = self.get_or_zero(mode, members.has_just_stopped);
        let is_due = now >= self.get_or_zero(mode, members.next_shot)
            && (has_just_stopped || !self.get_or_zero(mode, members.is_waiting));
        let held_for = self.get_or_zero(mode, members.hold_time);
        let hold_max = self.get_or_zero(mode, members.hold_time_max);
        let shoots = if self.get_or_zero(mode, members.fires_on_release) {
            let is_released = held_for > 0.0 && (has_just_stopped || !is_firing);
            is_released || (hold_max > 0.0 && held_for > hold_max)
        } else {
            is_firing
        };
        if is_due && shoots {
            self.fire_optional(mode, members.do_fire, ());
            if self.get_or_zero(mode, members.waits_for_release) {
                self.set_optional(mode, members.is_waiting, true);
            }
        } else if is_due && is_firing {
            if held_for == 0.0 {
                self.fire_optional(mode, members.hold_fire, ());
            }
            self.set_optional(
                mode,
                members.hold_time,
                self.get_or_zero(mode, members.hold_time) + seconds,
            );
        }
        if !self.get_or_zero(mode, members.is_firing) {
            self.set_optional(mode, members.is_waiting, false);
        }
        self.set_optional(mode, members.has_just_stopped, false);
    }

    fn run_mode_timer(&mut self, mode: ObjId, now: f32) {
        let members = &self.hosted().weapons;
        let (interval_var, due_var, event) =
            (members.timer_interval, members.timer_due, members.timer);
        let interval = self.get_or_zero(mode, interval_var);
        let due = self.get_or_zero(mode, due_var);
        if interval <= 0.0 || now < due {
            return;
        }
        if self.get_or_zero(mode, members.timer_loops) {
            // After the weapon has been put away for a while, the timer does not catch up.
            self.set_optional(mode, due_var, (due + interval).max(now));
        } else {
            self.set_optional(mode, interval_var, 0.0);
        }
        self.fire_optional(mode, event, ());
    }

    /// On the server: tries again a start that came too early, and then a stop that had to wait
    /// for its shot.
    fn make_delayed_calls(&mut self, weapon: ObjId, mode: ObjId, number: u8) {
        let members = &self.hosted().weapons;
        if self.get(weapon, self.bindings().actor.role) != role::AUTHORITY {
            return;
        }
        if self.get_or_zero(mode, members.is_start_delayed) {
            let (flag, event) = (members.is_start_delayed, members.server_start_fire);
            self.set_optional(mode, flag, false);
            self.fire_optional(weapon, event, (number,));
        } else if self.get_or_zero(mode, members.is_stop_delayed) {
            let (flag, event) = (members.is_stop_delayed, members.stop_fire);
            self.set_optional(mode, flag, false);
            self.fire_optional(weapon, event, (number.into(),));
        }
    }
}
