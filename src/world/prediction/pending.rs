//! A client's predictions that the server has not answered.
//!
//! Invariant: whenever script runs, the world holds the newest server values with the pending calls
//! applied on top, in order. So before values are written, the calls are rolled back, newest first.
//! Afterwards they are run again, with their original arguments, time and random numbers.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};

use super::change::{Aspect, AspectValue, Change};
use super::window::WindowEffects;
use super::{PredictedWork, WindowContext};
use crate::heap::ObjId;
use crate::schema::StateId;
use crate::source::Set;
use crate::time::Time;
use crate::vm::Random;
use crate::world::anim_channels::AnimChannel;
use crate::world::sound::PlayingSound;
use crate::world::{CallersView, World};

#[derive(Clone, Default)]
pub struct PendingCalls {
    /// Oldest first, which is the order in which the server answers.
    calls: VecDeque<Prediction>,
    /// Set while the calls are rolled back.
    rollback: Option<Rollback>,
    /// The calls that have been answered, until scripts are told.
    answered: Vec<AnsweredCall>,
}

#[derive(Clone)]
pub(super) struct AnsweredCall {
    pub key: u32,
    pub work: PredictedWork,
    pub is_accepted: bool,
    /// For a rejected turn: the state that its actor has on the server.
    pub state: String,
}

/// One pending call, with all that is needed to undo it and to run it again.
#[derive(Clone)]
pub(super) struct Prediction {
    pub context: WindowContext,
    pub work: PredictedWork,
    /// `Level.TimeSeconds` when it was first made.
    now: Time,
    /// The view time when it was first made.
    view_time: Time,
    /// The random stream when it was first made.
    random: Random,
    /// Those of the latest run that returned true, and any actors that only earlier runs spawned.
    pub effects: WindowEffects,
    /// The sounds that its first run played.
    pub sounds: Vec<PlayingSound>,
    /// False while it is rolled back, and after a run that returned false.
    is_applied: bool,
    /// It is a turn in a state that the server has left, and so is not run again.
    is_void: bool,
}

impl Prediction {
    /// Adds each object that it refers to to `pinned`, so that the collector leaves it.
    fn pin_references(&self, pinned: &mut Vec<ObjId>) {
        for change in &self.effects.changes {
            change.references(&mut |object| pinned.push(object));
        }
        if let PredictedWork::Call(call) = &self.work {
            for argument in &call.arguments {
                argument.references(&mut |object| pinned.push(object));
            }
        }
        pinned.extend(self.effects.spawned.iter().map(|spawn| spawn.actor));
        pinned.extend(&self.effects.destroyed);
        pinned.push(self.work.actor());
    }
}

/// What was visible before a rollback, so that only the differences are traced after it.
#[derive(Clone, Default)]
struct Rollback {
    /// The state that each object was last traced in.
    states: IndexMap<ObjId, Option<StateId>>,
    /// What was last traced on each animation channel, by actor and number.
    channels: IndexMap<(ObjId, i32), Option<Box<AnimChannel>>>,
    /// The actors that were last traced as destroyed.
    destroyed: IndexSet<ObjId>,
    /// The variables that the server has set, by object and offset.
    received: Set<(ObjId, u32)>,
}

impl PendingCalls {
    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn is_rolled_back(&self) -> bool {
        self.rollback.is_some()
    }

    pub(super) fn pop_oldest(&mut self) -> Option<Prediction> {
        self.calls.pop_front()
    }

    /// A rejected turn voids the later turns of the same stay in that state.
    pub(super) fn note_answered(&mut self, answered: AnsweredCall) {
        if let PredictedWork::Turn(rejected) = answered.work
            && !answered.is_accepted
        {
            for later in &mut self.calls {
                if let PredictedWork::Turn(turn) = later.work
                    && turn.actor == rejected.actor
                    && turn.entry == rejected.entry
                {
                    later.is_void = true;
                }
            }
        }
        self.answered.push(answered);
    }

    pub(super) fn answered(&self) -> &[AnsweredCall] {
        &self.answered
    }

    pub(super) fn take_answered(&mut self) -> Vec<AnsweredCall> {
        std::mem::take(&mut self.answered)
    }

    /// The server has destroyed an actor, so no rollback may bring it back. Returns whether an
    /// applied call had destroyed it already.
    pub fn confirm_destruction(&mut self, actor: ObjId) -> bool {
        let mut was_predicted = false;
        for prediction in &mut self.calls {
            was_predicted |= prediction.is_applied && prediction.effects.destroyed.contains(&actor);
            prediction.effects.destroyed.retain(|&destroyed| destroyed != actor);
        }
        was_predicted
    }

    pub fn note_received(&mut self, actor: ObjId, offset: u32) {
        if let Some(rollback) = &mut self.rollback {
            rollback.received.insert((actor, offset));
        }
    }

    /// Whether the server has set the changed variable during this rollback.
    fn was_received(&self, change: &Change) -> bool {
        let Aspect::Variable(cell) = change.aspect else { return false };
        let Some(rollback) = &self.rollback else { return false };
        rollback.received.contains(&(change.object, cell.offset))
    }

    /// Remembers a state or an animation, the first time that this rollback is about to change it.
    fn note_visible(&mut self, change: &Change, value: &AspectValue) {
        let Some(rollback) = &mut self.rollback else { return };
        match (change.aspect, value) {
            (_, AspectValue::State(snapshot)) => {
                rollback.states.entry(change.object).or_insert(snapshot.state);
            }
            (Aspect::Channel(number), AspectValue::Channel(channel)) => {
                rollback.channels.entry((change.object, number)).or_insert_with(|| channel.clone());
            }
            _ => {}
        }
    }
}

impl World {
    pub(super) fn pending(&mut self) -> &mut PendingCalls {
        &mut self.host.predictions.pending
    }

    /// Keeps a call that has just been predicted until the server answers it.
    pub(super) fn add_pending(
        &mut self,
        context: WindowContext,
        work: PredictedWork,
        random: Random,
        effects: WindowEffects,
        sounds: Vec<PlayingSound>,
    ) {
        let now = self.host.now;
        let view_time = self.view_time();
        let prediction = Prediction {
            context,
            work,
            now,
            view_time,
            random,
            effects,
            sounds,
            is_applied: true,
            is_void: false,
        };
        self.host.actors.keep_records(&prediction.effects.destroyed);
        prediction.pin_references(&mut self.heap.journal.pinned);
        self.pending().calls.push_back(prediction);
    }

    /// On a client: whether any of its predictions still waits for an answer.
    pub fn has_pending_predictions(&self) -> bool {
        !self.host.predictions.pending.calls.is_empty()
    }

    /// Whether the actor is this client's own, and a call that is still pending has moved it.
    pub(in crate::world) fn is_moved_by_pending_call(&self, actor: ObjId) -> bool {
        let mut written =
            self.host.predictions.pending.calls.iter().flat_map(|call| call.effects.written());
        self.is_owned_copy(actor)
            && written.any(|(object, offset)| {
                object == actor && self.movement_offsets().contains(&offset)
            })
    }

    /// Undoes all pending calls, if that is not done yet, so that server values can be written.
    pub(in crate::world) fn roll_back(&mut self) {
        if !self.has_pending_predictions() || self.pending().is_rolled_back() {
            return;
        }
        self.pending().rollback = Some(Rollback::default());
        let mut calls = std::mem::take(&mut self.pending().calls);
        for prediction in calls.iter_mut().rev() {
            self.undo_prediction(prediction);
        }
        self.pending().calls = calls;
    }

    /// Undoes one call. Each change remembers what had been written over it since.
    pub(super) fn undo_prediction(&mut self, prediction: &mut Prediction) {
        if !std::mem::take(&mut prediction.is_applied) {
            return;
        }
        let WindowEffects { changes, spawned, destroyed, .. } = &mut prediction.effects;
        if let Some(rollback) = &mut self.pending().rollback {
            rollback.destroyed.extend(&*destroyed);
        }
        for &actor in &*destroyed {
            self.revive(actor);
        }
        for change in changes.iter_mut().rev() {
            let current = self.read_aspect(change.object, change.aspect);
            self.pending().note_visible(change, &current);
            change.superseded_by = (current != change.after).then_some(current);
            self.write_aspect(change.object, change.aspect, &change.before);
        }
        for spawn in spawned {
            self.hide(spawn.actor);
        }
    }

    /// Puts back what ordinary script wrote over a call's changes, unless the server has now set
    /// that variable itself.
    pub(super) fn restore_later_writes(&mut self, changes: &mut [Change], key: u32) {
        for change in changes {
            if change.progress(key).is_none()
                && let Some(later) = change.superseded_by.take()
                && !self.pending().was_received(change)
            {
                self.write_aspect(change.object, change.aspect, &later);
            }
        }
    }

    /// Runs the pending calls again, if they are rolled back.
    pub(in crate::world) fn reapply(&mut self) {
        if !self.pending().is_rolled_back() {
            return;
        }
        let mut calls = std::mem::take(&mut self.pending().calls);
        for prediction in &mut calls {
            self.replay_at_original_time(prediction);
        }
        let rollback = self.pending().rollback.take().unwrap_or_default();
        self.trace_differences(rollback, &calls);
        self.heap.journal.pinned.clear();
        for prediction in &calls {
            prediction.pin_references(&mut self.heap.journal.pinned);
        }
        self.pending().calls = calls;
    }

    /// Traces the lives, states and animations that a rollback has left different from before.
    fn trace_differences(&mut self, before: Rollback, calls: &VecDeque<Prediction>) {
        let applied = calls.iter().filter(|prediction| prediction.is_applied);
        let destroyed_now: IndexSet<ObjId> =
            applied.flat_map(|prediction| &prediction.effects.destroyed).copied().collect();
        for &actor in destroyed_now.difference(&before.destroyed) {
            self.trace_destroy(actor);
        }
        for actor in before.destroyed {
            if self.heap.is_live(actor) {
                self.trace_spawn(actor);
            }
        }
        for (object, state) in before.states {
            if self.heap.is_live(object) && self.heap.header(object).state != state {
                self.trace_state(object);
            }
        }
        for ((actor, number), channel) in before.channels {
            if self.heap.is_live(actor) {
                self.trace_undone_animation(actor, number, channel.as_deref());
            }
        }
    }

    /// Runs a call again, with its first time and random draws.
    pub(super) fn replay_at_original_time(&mut self, prediction: &mut Prediction) {
        let now = self.host.now;
        let server_time = self.host.clock.now;
        let random = std::mem::replace(&mut self.random, prediction.random.clone());
        self.set_clocks(prediction.now, prediction.context.time);
        let view = CallersView { player: None, time: prediction.view_time };
        let outer_view = self.set_callers_view(Some(view));
        self.run_again(prediction);
        self.set_callers_view(outer_view);
        self.set_clocks(now, server_time);
        self.random = random;
    }

    /// Runs a rolled-back call again. If it now returns false, it stays pending but is not applied.
    fn run_again(&mut self, prediction: &mut Prediction) {
        let key = prediction.context.key;
        let traced = self.tracer.len();
        let sent = self.host.outbox.len();
        let faults = self.fatal_faults;
        let earlier = std::mem::take(&mut prediction.effects.spawned);
        let known: Set<ObjId> = earlier.iter().map(|spawn| spawn.actor).collect();
        let (mut effects, unclaimed) =
            self.run_window_again(prediction.context, earlier, |world| match &prediction.work {
                PredictedWork::Call(call) => world.invoke_remote(call),
                PredictedWork::Turn(turn) => {
                    !prediction.is_void && world.run_turn(*turn, Time::NEVER)
                }
            });
        // The first run has already logged, played and sent all that this one would.
        self.tracer.retain_from(traced, |_| false);
        self.host.outbox.truncate(sent);
        self.fatal_faults = faults;
        if effects.is_kept {
            for spawn in effects.spawned.iter().filter(|spawn| !known.contains(&spawn.actor)) {
                self.trace_spawn(spawn.actor);
            }
            self.host.actors.keep_records(&effects.destroyed);
            for change in &effects.changes {
                self.pending().note_visible(change, &change.before);
            }
            self.restore_progress(&prediction.effects.changes, &effects.changes, key);
        }
        self.restore_later_writes(&mut prediction.effects.changes, key);
        prediction.is_applied = effects.is_kept;
        effects.spawned.extend(unclaimed);
        if effects.is_kept {
            prediction.effects = effects;
        } else {
            prediction.effects.spawned = effects.spawned;
        }
    }

    /// Where a new run has started the same state, timer or animation as the old one, that goes on
    /// from where it had got to, and does not start over.
    fn restore_progress(&mut self, old: &[Change], new: &[Change], key: u32) {
        for change in old {
            if let Some(progress) = change.progress(key)
                && new.iter().any(|again| again.has_same_result(change))
            {
                self.write_aspect(change.object, change.aspect, progress);
            }
        }
    }
}
