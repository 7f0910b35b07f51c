//! A client's predictions that the server has not answered.
//!
//! Invariant: whenever script runs, the world holds the newest server values with the pending calls
//! applied on top, in order. So before values are written, the calls are taken back, last first;
//! afterwards they are run again, with their first arguments, time and random draws.

use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};

use super::Context;
use super::change::{Change, Piece, Spot};
use super::window::{Effects, Spawn};
use crate::heap::ObjId;
use crate::schema::{ClassId, StateId};
use crate::source::{Name, Set};
use crate::time::Time;
use crate::trace::{Detail, Kind};
use crate::vm::Random;
use crate::world::{Outgoing, RemoteCall, World};

#[derive(Clone, Default)]
pub struct Pending {
    calls: VecDeque<Prediction>,
    rollback: Option<Rollback>,
    /// The calls that have been answered, and whether they were accepted, until scripts are told.
    answered: Vec<(u32, RemoteCall, bool)>,
}

#[derive(Clone)]
struct Prediction {
    context: Context,
    call: RemoteCall,
    /// `Level.TimeSeconds` and the random stream at the call.
    now: Time,
    random: Random,
    /// Of the latest run that returned true. Its spawns include any that only earlier runs made.
    effects: Effects,
    is_applied: bool,
}

/// While the calls are taken back: what scripts and the trace last saw, and what has come since.
#[derive(Clone, Default)]
struct Rollback {
    states: IndexMap<ObjId, Option<StateId>>,
    destroyed: IndexSet<ObjId>,
    /// The variables that the server has set, by object and offset.
    received: Set<(ObjId, u32)>,
}

/// The server's answer to the oldest pending call.
pub struct Verdict<'a> {
    pub is_accepted: bool,
    /// The classes of the replicated actors that it spawned, in order, and whether each is coming.
    pub twins: &'a [(ClassId, bool)],
    /// Whether the server still has an actor that the client's run destroyed.
    pub survives: &'a dyn Fn(ObjId) -> bool,
}

impl Pending {
    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn is_rolled_back(&self) -> bool {
        self.rollback.is_some()
    }
}

impl World {
    fn pending(&mut self) -> &mut Pending {
        &mut self.host.predictions.pending
    }

    fn note(&mut self, edit: impl FnOnce(&mut Rollback)) {
        self.pending().rollback.as_mut().map(edit);
    }

    pub(super) fn add_pending(
        &mut self,
        context: Context,
        call: RemoteCall,
        random: Random,
        effects: Effects,
    ) {
        let prediction =
            Prediction { context, call, now: self.host.now, random, effects, is_applied: true };
        self.host.destroyed.retain(|actor| !prediction.effects.destroyed.contains(actor));
        prediction.references(&mut |object| self.heap.journal.held.push(object));
        self.pending().calls.push_back(prediction);
    }

    pub fn has_pending_predictions(&self) -> bool {
        !self.host.predictions.pending.calls.is_empty()
    }

    /// Takes back all pending calls, unless they are already, so that the server's values can be written.
    pub fn roll_back(&mut self) {
        if !self.has_pending_predictions() || self.pending().is_rolled_back() {
            return;
        }
        self.pending().rollback = Some(Rollback::default());
        let mut calls = std::mem::take(&mut self.pending().calls);
        calls.iter_mut().rev().for_each(|prediction| self.take_back(prediction));
        self.pending().calls = calls;
    }

    fn take_back(&mut self, prediction: &mut Prediction) {
        if !std::mem::take(&mut prediction.is_applied) {
            return;
        }
        let Effects { changes, spawned, destroyed, .. } = &mut prediction.effects;
        self.note(|rollback| rollback.destroyed.extend(&*destroyed));
        destroyed.iter().for_each(|&actor| self.revive(actor));
        for change in changes.iter_mut().rev() {
            let now = self.piece(change.object, change.spot);
            self.note_state(change.object, &now);
            change.since = Some(now).filter(|now| *now != change.after);
            self.put_piece(change.object, change.spot, &change.before);
        }
        spawned.iter().for_each(|spawn| self.hide(spawn.actor));
    }

    fn note_state(&mut self, object: ObjId, piece: &Piece) {
        if let Piece::State(conduct) = piece {
            self.note(|rollback| _ = rollback.states.entry(object).or_insert(conduct.state));
        }
    }

    /// The server has set a variable. That replaces whatever the client has written there.
    pub fn note_received(&mut self, actor: ObjId, offset: u32) {
        self.note(|rollback| _ = rollback.received.insert((actor, offset)));
    }

    /// Puts back the writes that came after a call, outside it, to what it had changed.
    fn restore_later_writes(&mut self, changes: &mut [Change], key: u32) {
        for change in changes.iter_mut().filter(|change| !change.has_progressed(key)) {
            let rollback = self.host.predictions.pending.rollback.as_ref();
            let is_replaced = matches!(change.spot, Spot::Variable(cell) if rollback.is_some_and(|rollback| rollback.received.contains(&(change.object, cell.offset))));
            if let Some(later) = change.since.take().filter(|_| !is_replaced) {
                self.put_piece(change.object, change.spot, &later);
            }
        }
    }

    /// Applies the pending calls again, if they have been taken back.
    pub fn reapply(&mut self) {
        if !self.pending().is_rolled_back() {
            return;
        }
        let mut calls = std::mem::take(&mut self.pending().calls);
        calls.iter_mut().for_each(|prediction| self.run_as_then(prediction));
        let Rollback { states, destroyed, .. } = self.pending().rollback.take().unwrap_or_default();
        let gone: IndexSet<ObjId> = calls
            .iter()
            .filter(|prediction| prediction.is_applied)
            .flat_map(|prediction| &prediction.effects.destroyed)
            .copied()
            .collect();
        gone.difference(&destroyed).for_each(|&actor| self.trace_life(Kind::Destroy, actor));
        for actor in destroyed {
            if self.heap.is_live(actor) {
                self.trace_life(Kind::Spawn, actor);
            }
        }
        for (object, shown) in states {
            if self.heap.is_live(object) && self.heap.header(object).state != shown {
                self.trace_state(object);
            }
        }
        self.heap.journal.held.clear();
        calls.iter().for_each(|prediction| {
            prediction.references(&mut |object| self.heap.journal.held.push(object))
        });
        self.pending().calls = calls;
    }

    /// Runs a call again, with its first time and random draws.
    fn run_as_then(&mut self, prediction: &mut Prediction) {
        let (now, server_time) = (self.host.now, self.host.clock.now);
        let random = std::mem::replace(&mut self.random, prediction.random.clone());
        self.set_clocks(prediction.now, prediction.context.time);
        self.run_again(prediction);
        self.set_clocks(now, server_time);
        self.random = random;
    }

    fn run_again(&mut self, prediction: &mut Prediction) {
        let (traced, sent, faults, key) =
            (self.tracer.len(), self.host.outbox.len(), self.fatal_faults, prediction.context.key);
        let earlier = std::mem::take(&mut prediction.effects.spawned);
        let known: Set<ObjId> = earlier.iter().map(|spawn| spawn.actor).collect();
        let (mut effects, unclaimed) = self.window_again(prediction.context, earlier, |world| {
            world.invoke_remote(&prediction.call)
        });
        // What it logs, plays and sends, it has done once.
        self.tracer.retain_from(traced, |_| false);
        self.host.outbox.truncate(sent);
        self.fatal_faults = faults;
        let old = &mut prediction.effects;
        if effects.is_kept {
            effects
                .spawned
                .iter()
                .filter(|spawn| !known.contains(&spawn.actor))
                .for_each(|spawn| self.trace_life(Kind::Spawn, spawn.actor));
            self.host.destroyed.retain(|actor| !effects.destroyed.contains(actor));
            effects
                .changes
                .iter()
                .for_each(|change| self.note_state(change.object, &change.before));
            for first in old.changes.iter().filter(|first| first.has_progressed(key)) {
                let is_repeated = effects.changes.iter().any(|again| {
                    (again.object, again.spot, &again.after)
                        == (first.object, first.spot, &first.after)
                });
                first
                    .since
                    .iter()
                    .filter(|_| is_repeated)
                    .for_each(|progress| self.put_piece(first.object, first.spot, progress));
            }
        }
        self.restore_later_writes(&mut old.changes, key);
        prediction.is_applied = effects.is_kept;
        effects.spawned.extend(unclaimed);
        if effects.is_kept { *old = effects } else { old.spawned = effects.spawned }
    }

    /// Ends the oldest pending call, before the values of its answer are written. Gives the actor
    /// that the client has for each of the verdict's twins. `None` if no call is pending.
    pub fn settle(&mut self, verdict: &Verdict<'_>) -> Option<Vec<Option<ObjId>>> {
        self.roll_back();
        let mut prediction = self.pending().calls.pop_front()?;
        if verdict.is_accepted && self.is_outdated(&prediction) {
            self.run_as_then(&mut prediction);
            self.take_back(&mut prediction);
        }
        let Prediction {
            context,
            call,
            effects: Effects { mut changes, spawned, destroyed, .. },
            ..
        } = prediction;
        let mut twins = vec![None; verdict.twins.len()];
        for spawn in &spawned {
            if self.is_hidden(spawn.actor) {
                self.revive(spawn.actor);
            }
        }
        if verdict.is_accepted {
            let survivors: Vec<ObjId> =
                destroyed.iter().copied().filter(|&actor| (verdict.survives)(actor)).collect();
            for change in changes.iter().filter(|change| !survivors.contains(&change.object)) {
                if !self.is_servers_to_say(change) {
                    self.put_piece(
                        change.object,
                        change.spot,
                        change
                            .since
                            .as_ref()
                            .filter(|_| change.has_progressed(context.key))
                            .unwrap_or(&change.after),
                    );
                }
            }
            destroyed
                .iter()
                .filter(|actor| !survivors.contains(actor))
                .for_each(|&actor| self.drop_unseen(actor));
            self.match_twins(&spawned, verdict, &mut twins);
        } else {
            spawned.iter().for_each(|spawn| self.unspawn(spawn.actor, context));
        }
        self.restore_later_writes(&mut changes, context.key);
        self.pending().answered.push((context.key, call, verdict.is_accepted));
        Some(twins)
    }

    /// Whether a call last ran on top of something that has since been answered otherwise, so that
    /// what it wrote must not stay as it is.
    fn is_outdated(&mut self, prediction: &Prediction) -> bool {
        let answered = &self.pending().answered;
        let (follows_an_answer, follows_a_rejection) =
            (!answered.is_empty(), answered.iter().any(|&(_, _, is_accepted)| !is_accepted));
        let has_moved = |change: &Change| {
            matches!(change.spot, Spot::Variable(_))
                && self.heap.is_live(change.object)
                && !self.is_servers_to_say(change)
                && self.piece(change.object, change.spot) != change.before
        };
        follows_a_rejection
            || (follows_an_answer && prediction.effects.changes.iter().any(has_moved))
    }

    /// Whether a change is to a variable that the server sends this client.
    fn is_servers_to_say(&mut self, change: &Change) -> bool {
        let (Spot::Variable(cell), true) =
            (change.spot, self.record(change.object).is_some_and(|record| record.is_copy))
        else {
            return false;
        };
        let rule = self.schema()[cell.field]
            .rule
            .filter(|_| !matches!(cell.ty, crate::schema::Type::Array(_)));
        self.movement_offsets().contains(&cell.offset)
            || rule.is_some_and(|rule| self.holds_on_server(change.object, rule))
    }

    /// Pairs the client's spawns with the server's by class and order, and destroys those left over.
    fn match_twins(
        &mut self,
        spawned: &[Spawn],
        verdict: &Verdict<'_>,
        twins: &mut [Option<ObjId>],
    ) {
        for spawn in spawned.iter().filter(|spawn| spawn.is_replicated) {
            let place = (0..twins.len())
                .find(|&index| twins[index].is_none() && verdict.twins[index].0 == spawn.class);
            place.into_iter().for_each(|index| twins[index] = Some(spawn.actor));
            if place.is_none_or(|index| !verdict.twins[index].1) {
                self.destroy_anyway(spawn.actor);
            }
        }
    }

    /// Destroys what a rejected call spawned. Its events run, to take along what it has made since,
    /// but what they write is undone: the writes that they would answer are gone too.
    fn unspawn(&mut self, actor: ObjId, context: Context) {
        let effects = self.window(Context { key: 0, ..context }, |world| {
            world.destroy_anyway(actor);
            true
        });
        let touching = self.host.bound.actor.touching.offset;
        for change in
            effects.changes.iter().rev().filter(
                |change| matches!(change.spot, Spot::Variable(cell) if cell.offset != touching),
            )
        {
            if self.heap.is_live(change.object) {
                self.put_piece(change.object, change.spot, &change.before);
            }
        }
    }

    /// Removes an actor whose destruction scripts have already seen.
    fn drop_unseen(&mut self, actor: ObjId) {
        if self.record(actor).is_some() {
            self.remove(actor);
            self.host.outbox.push(Outgoing::Destroyed(actor));
        }
    }

    /// The server has closed a copy. If a pending call has destroyed it, that now stands.
    pub fn close_copy(&mut self, actor: ObjId) {
        let mut was_predicted = false;
        for prediction in &mut self.pending().calls {
            was_predicted |= prediction.is_applied && prediction.effects.destroyed.contains(&actor);
            prediction.effects.destroyed.retain(|&destroyed| destroyed != actor);
        }
        if was_predicted { self.drop_unseen(actor) } else { self.destroy_anyway(actor) }
    }

    /// Tells scripts of the calls that have been answered, now that the values have settled.
    pub fn announce_answers(&mut self) {
        for (key, call, is_accepted) in std::mem::take(&mut self.pending().answered) {
            let (events, name): (_, Name) =
                (self.host.bound.events, self.schema()[call.function].name);
            self.trace_with(Kind::Predict, call.actor, Detail::Key(key), |_| {
                if is_accepted { "accept" } else { "reject" }.to_owned()
            });
            self.fire(
                call.actor,
                if is_accepted { events.prediction_accepted } else { events.prediction_rejected },
                (name, key as i32),
            );
        }
    }
}

impl Prediction {
    /// Calls `visit` with each object that the collector must leave for it.
    fn references(&self, visit: &mut impl FnMut(ObjId)) {
        let Effects { changes, spawned, destroyed, .. } = &self.effects;
        changes.iter().for_each(|change| change.references(visit));
        self.call.arguments.iter().for_each(|argument| argument.references(visit));
        spawned
            .iter()
            .map(|spawn| spawn.actor)
            .chain(destroyed.iter().copied())
            .chain([self.call.actor])
            .for_each(visit);
    }
}
