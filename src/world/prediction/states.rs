//! `predicted state`: a state that the owner goes on predicting after the call that entered it.
//!
//! The actor's turns in such a state are themselves predicted, like calls. In each of its ticks the
//! owner runs one in a window, and sends it in order among its calls. The server does not tick the
//! state by itself, but runs each turn as it arrives. So both do the same things in the same order,
//! whatever the link does, and turns are rolled back and answered as calls are.
//!
//! For that the state has a clock of its own, which only those turns advance. Its code waits on
//! that clock, and so does a timer that was set in a window.
//!
//! Invariant: an owner can neither rush nor hold up that clock by more than [`LEEWAY`].

use super::PredictedWork;
use crate::heap::ObjId;
use crate::schema::Flags;
use crate::time::Time;
use crate::world::clocks::{Clocks, Moment};
use crate::world::{Outgoing, PlayerId, World};

/// How far the owner's turns may be ahead of the server's time, or behind it.
const LEEWAY: Time = Time::millis(1000);

/// The clock of a predicted state. It runs on if the actor goes straight to another such state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StateClock {
    /// The key of the call that has started it.
    key: u32,
    /// On the server: whose call that was.
    player: Option<PlayerId>,
    /// What the local clock read then.
    began: Time,
    elapsed: Time,
}

/// One turn of an actor in a predicted state.
#[derive(Clone, Copy)]
pub struct PredictedTurn {
    pub actor: ObjId,
    /// The key of the call that has started the state's clock.
    pub entry: u32,
    /// What that clock has counted once the turn is over.
    pub elapsed: Time,
}

impl StateClock {
    fn now(self) -> Time {
        self.began + self.elapsed
    }
}

impl World {
    #[inline]
    pub(in crate::world) fn state_clock(&self, actor: ObjId) -> Option<StateClock> {
        if !self.host.predictions.has_opened_a_window {
            return None;
        }
        self.activity(actor)?.state_clock
    }

    /// The clocks as the actor's state code has them.
    #[inline]
    pub(in crate::world) fn code_clocks(&self, actor: ObjId) -> Clocks {
        match self.state_clock(actor) {
            Some(clock) => Clocks { local: clock.now(), ..self.clocks() },
            None => self.clocks(),
        }
    }

    /// The time from which the next wait of the actor's state code counts.
    #[inline]
    pub(in crate::world) fn code_moment(&self, actor: ObjId) -> Moment {
        match self.state_clock(actor) {
            Some(clock) => Moment { time: clock.now(), is_shared: false },
            None => self.moment_of(actor),
        }
    }

    /// Whether a timer that was set under the key `origin` runs on the clock of a predicted state.
    #[inline]
    pub(in crate::world) fn is_timer_predicted(&self, actor: ObjId, origin: u32) -> bool {
        self.state_clock(actor).is_some_and(|clock| origin >= clock.key)
    }

    /// Whether the actor's `Tick` belongs to its predicted turns. One that is declared outside the
    /// state does not, since that is where an owner reads its input and makes its calls.
    #[inline]
    pub(in crate::world) fn is_tick_predicted(&self, actor: ObjId) -> bool {
        self.state_clock(actor).is_some()
            && self.is_handled_in_state(actor, self.host.bindings.events.tick)
    }

    /// Starts or stops the state's clock. Call it whenever the actor has gone to a state.
    #[inline]
    pub(in crate::world) fn update_state_clock(&mut self, actor: ObjId) {
        if !self.host.predictions.has_opened_a_window {
            return;
        }
        let running = self.state_clock(actor);
        match (running, self.new_state_clock(actor)) {
            (Some(running), Some(new)) if running.player == new.player => {}
            (None, None) => {}
            (_, new) => self.replace_state_clock(actor, new),
        }
    }

    /// A clock for the actor's state, if the open window is its owner's and the state is predicted.
    fn new_state_clock(&self, actor: ObjId) -> Option<StateClock> {
        let context = self.host.predictions.context.filter(|context| context.key != 0)?;
        let state = self.heap.header(actor).state?;
        if !self.schema()[state].flags.contains(Flags::PREDICTED) || self.is_on_shared_clock(actor)
        {
            return None;
        }
        // The owner could not yet name an actor that this window has spawned.
        let is_owners = match context.player {
            Some(player) => self.player_owning(actor) == Some(player) && self.is_replicated(actor),
            None => self.is_owned_copy(actor),
        } && !self.is_spawned_in_window(actor);
        let (key, player) = (context.key, context.player);
        is_owners.then_some(StateClock { key, player, began: self.host.now, elapsed: Time::ZERO })
    }

    /// A timer that ran on the old clock goes on with the time that it has left.
    pub(super) fn replace_state_clock(&mut self, actor: ObjId, new: Option<StateClock>) {
        let now = self.host.now;
        self.edit_activity(actor, |activity| {
            if let Some(old) = std::mem::replace(&mut activity.state_clock, new)
                && activity.timer_origin >= old.key
                && let Some(timer) = &mut activity.timer
            {
                timer.since.bring_forward(old.now() - now);
                timer.due.bring_forward(old.now() - now);
            }
        });
    }

    /// The part of an ordinary turn in which a predicted state goes on. The owner predicts it. The
    /// server waits for the owner, and steps in only if that has fallen too far behind.
    pub(in crate::world) fn take_predicted_turn(&mut self, actor: ObjId, clock: StateClock) {
        let Some(player) = clock.player else {
            let turn =
                PredictedTurn { actor, entry: clock.key, elapsed: clock.elapsed + self.host.delta };
            let faults = self.fatal_faults;
            self.predict_work(PredictedWork::Turn(turn), |world| world.run_turn(turn, Time::NEVER));
            if self.fatal_faults != faults {
                // The turn has been undone, and would fault again in every tick.
                self.replace_state_clock(actor, None);
            }
            return;
        };
        if self.host.now - clock.now() > LEEWAY {
            self.advance_state(actor, self.host.delta);
            if self.state_clock(actor).is_none() {
                self.host.outbox.push(Outgoing::Correction(player, actor));
            }
        }
    }

    /// Whether the actor is in the predicted state to which `turn` belongs.
    pub(super) fn state_clock_for(&self, turn: PredictedTurn) -> Option<StateClock> {
        self.state_clock(turn.actor)
            .filter(|clock| clock.key == turn.entry && self.heap.is_live(turn.actor))
    }

    /// On the server: how much of the turn that a player asks for is left to run, and may be. It is
    /// `None` if that player does not predict the actor's state.
    pub(super) fn grant_turn(&mut self, player: PlayerId, turn: PredictedTurn) -> Option<Time> {
        let clock = self.state_clock_for(turn).filter(|clock| clock.player == Some(player))?;
        let now = self.host.now;
        let granted_until = &mut self.record_mut(turn.actor)?.turns_granted_until;
        let from = (now - LEEWAY).max(*granted_until);
        let granted = (turn.elapsed - clock.elapsed).min(now - from).max(Time::ZERO);
        *granted_until = from + granted;
        Some(granted)
    }

    /// Runs a turn in the open window, for at most `granted`. False if its state is over.
    pub(super) fn run_turn(&mut self, turn: PredictedTurn, granted: Time) -> bool {
        let Some(clock) = self.state_clock_for(turn) else { return false };
        let delta = (turn.elapsed - clock.elapsed).min(granted);
        if delta > Time::ZERO {
            self.advance_state(turn.actor, delta);
        }
        true
    }

    /// Advances the state's clock, and runs the state's `Tick`, its code, its timer and physics.
    fn advance_state(&mut self, actor: ObjId, delta: Time) {
        self.edit_activity(actor, |activity| {
            if let Some(clock) = &mut activity.state_clock {
                clock.elapsed += delta;
            }
        });
        if self.is_tick_predicted(actor) {
            self.fire(actor, self.host.bindings.events.tick, (delta.as_float(),));
        }
        if self.state_clock(actor).is_some() {
            self.resume_code(actor);
        }
        if let Some(activity) = self.activity(actor)
            && self.is_timer_predicted(actor, activity.timer_origin)
            && let Some(timer) = activity.timer
            && self.code_clocks(actor).is_due(timer.due)
        {
            self.fire_timer(actor, timer);
        }
        if self.heap.is_live(actor) && self.has_physics(actor) {
            let tick = std::mem::replace(&mut self.host.delta, delta);
            self.apply_physics(actor);
            self.host.delta = tick;
        }
    }

    /// On the owner, after the server has rejected a turn: if the state would otherwise go on here,
    /// the actor goes to the `state` that it has on the server.
    pub(super) fn give_up_state(&mut self, turn: PredictedTurn, state: &str) {
        if self.state_clock_for(turn).is_some() {
            let state = self.heap.names.intern(state);
            self.replace_state_clock(turn.actor, None);
            self.goto_state(turn.actor, Some(state), crate::source::Name::NONE);
        }
    }
}
