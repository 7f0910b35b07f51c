//! One actor's turn: animations, `Tick`, state code, timer, `LifeSpan`, physics.

use super::World;
use super::waits::Wait;
use crate::heap::ObjId;
use crate::time::Time;
use crate::vm::CodeExit;

/// State code may change state this often in one turn. Then the rest waits a tick.
const STATE_CHANGES_MAX: u32 = 4;

impl World {
    /// Each part does nothing once the actor has been destroyed.
    pub(super) fn take_turn(&mut self, actor: ObjId) {
        let Some(activity) = self.activity(actor).filter(|_| self.heap.is_live(actor)) else {
            return;
        };
        let is_shared =
            |world: &World| world.activity(actor).is_some_and(|activity| activity.shared.is_some());
        if !(activity.starts.is_empty() && activity.channels.is_empty()) {
            self.begin_due_starts(actor);
            if !is_shared(self) {
                self.end_due_animations(actor);
            }
        }
        if self.keeps_time(actor) {
            self.fire(actor, self.host.bound.events.tick, (self.host.delta.as_float(),));
        }
        if !is_shared(self) {
            self.resume_code(actor);
        }
        if !is_shared(self) {
            let timer = self.activity(actor).and_then(|activity| activity.timer);
            if let Some(timer) =
                timer.filter(|timer| self.has_come(timer.due) && self.keeps_time(actor))
            {
                self.ring_timer(actor, timer);
            }
        }
        if is_shared(self) {
            self.catch_up(actor);
        }
        if self
            .activity(actor)
            .and_then(|activity| activity.life_end)
            .is_some_and(|end| self.host.now.meets(end))
            && self.heap.is_live(actor)
        {
            self.edit_activity(actor, |activity| activity.life_end = None);
            self.set(actor, self.host.bound.actor.life_span, 0.0);
            self.destroy(actor);
        }
        if self.heap.is_live(actor) && self.has_physics(actor) {
            self.apply_physics(actor);
        }
    }

    /// Runs the actor's state code, if it has any that is not waiting.
    pub(super) fn resume_code(&mut self, actor: ObjId) {
        let ready = |world: &World| match world.activity(actor)?.code? {
            (position, Wait::Until(moment))
                if world.has_come(moment)
                    && world.heap.is_live(actor)
                    && world.runs_state_code(actor) =>
            {
                Some(position)
            }
            _ => None,
        };
        for _ in 0..=STATE_CHANGES_MAX {
            let Some(position) = ready(self) else { return };
            if self.host.predictions.has_opened_a_window {
                self.clear_temporaries(position);
            }
            let exit = self.run_state_code(actor, position);
            if exit == CodeExit::Interrupted {
                continue;
            }
            // A latent native that we lack has set no wait, and so waits a tick.
            let next_tick = self.deadline(self.moment_of(actor), Time::ZERO);
            let is_stale = |wait: Wait| matches!(wait, Wait::Until(moment) if moment.is_shared == next_tick.is_shared && moment.time < next_tick.time);
            self.edit_activity(actor, |activity| {
                activity.code = match (exit, activity.code) {
                    (CodeExit::Waiting(position), Some((_, wait))) => {
                        Some((position, if is_stale(wait) { Wait::Until(next_tick) } else { wait }))
                    }
                    _ => None,
                };
            });
            return;
        }
        let next_tick = self.deadline(self.moment_of(actor), Time::ZERO);
        self.edit_activity(actor, |activity| {
            activity.code.iter_mut().for_each(|code| code.1 = Wait::Until(next_tick))
        });
    }
}
