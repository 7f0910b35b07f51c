//! Ends a client's oldest pending call when the server's answer to it comes.
//!
//! This happens while the pending calls are rolled back. If the call was accepted, the changes that
//! the server does not send are made permanent, and the actors that it spawned are paired with
//! their twins: the actors that the same call spawned on the server. If it was rejected, its
//! changes stay undone and its actors are destroyed. Scripts are told only in `announce_answers`.

use super::change::{Aspect, Change};
use super::pending::{AnsweredCall, Prediction};
use super::window::{SpawnRecord, WindowEffects};
use super::{PredictedWork, WindowContext};
use crate::heap::ObjId;
use crate::schema::{ClassId, Type};
use crate::trace::{EventData, EventKind, PredictionStage};
use crate::world::{Outgoing, World};

/// The server's answer to the oldest pending call.
pub struct ServerAnswer<'a> {
    pub is_accepted: bool,
    /// The classes of the replicated actors that it spawned, in order, and whether each is coming.
    pub twins: &'a [(ClassId, bool)],
    /// Whether the server still has an actor that the client's run destroyed.
    pub survives: &'a dyn Fn(ObjId) -> bool,
    /// For a rejected turn: the state that its actor is in on the server, if any.
    pub state: Option<&'a str>,
}

impl World {
    /// Ends the oldest pending call, before the values of its answer are written. Returns this
    /// client's actor for each of the answer's twins, or `None` if no call is pending.
    pub fn resolve_prediction(&mut self, answer: &ServerAnswer<'_>) -> Option<Vec<Option<ObjId>>> {
        self.roll_back();
        let mut prediction = self.pending().pop_oldest()?;
        if answer.is_accepted && self.is_outdated(&prediction) {
            self.replay_at_original_time(&mut prediction);
            self.undo_prediction(&mut prediction);
        }
        let Prediction { context, work, mut effects, sounds, .. } = prediction;
        for spawn in &effects.spawned {
            if self.is_hidden(spawn.actor) {
                self.revive(spawn.actor);
            }
        }
        let mut twins = vec![None; answer.twins.len()];
        if answer.is_accepted {
            self.commit_effects(&effects, context.key, answer);
            self.match_twins(&effects.spawned, answer, &mut twins);
        } else {
            for sound in sounds {
                self.stop_sound(sound);
            }
            for spawn in &effects.spawned {
                self.unspawn(spawn.actor, context);
            }
        }
        self.restore_later_writes(&mut effects.changes, context.key);
        let (key, is_accepted) = (context.key, answer.is_accepted);
        let state = answer.state.unwrap_or("None").to_owned();
        self.pending().note_answered(AnsweredCall { key, work, is_accepted, state });
        Some(twins)
    }

    /// Makes an accepted call's changes and destructions permanent, except where the server has the
    /// last word: variables that it sends, and actors that it has kept.
    fn commit_effects(&mut self, effects: &WindowEffects, key: u32, answer: &ServerAnswer<'_>) {
        let (survivors, destroyed): (Vec<ObjId>, Vec<ObjId>) =
            effects.destroyed.iter().partition(|&&actor| (answer.survives)(actor));
        for change in &effects.changes {
            if !survivors.contains(&change.object) && !self.is_sent_by_server(change) {
                let value = change.progress(key).unwrap_or(&change.after);
                self.write_aspect(change.object, change.aspect, value);
            }
        }
        for actor in destroyed {
            self.remove_silently(actor);
        }
    }

    /// Whether a call last ran on top of an earlier one that has since turned out differently. It
    /// must then run once more before its changes are made permanent.
    fn is_outdated(&mut self, prediction: &Prediction) -> bool {
        if self.pending().answered().iter().any(|answered| !answered.is_accepted) {
            return true;
        }
        if self.pending().answered().is_empty() {
            return false;
        }
        prediction.effects.changes.iter().any(|change| {
            matches!(change.aspect, Aspect::Variable(_))
                && self.heap.is_live(change.object)
                && !self.is_sent_by_server(change)
                && self.read_aspect(change.object, change.aspect) != change.before
        })
    }

    /// Whether a change is to a variable that the server sends this client.
    fn is_sent_by_server(&mut self, change: &Change) -> bool {
        let Aspect::Variable(cell) = change.aspect else { return false };
        if !self.is_copy(change.object) {
            return false;
        }
        let rule = self.schema()[cell.field].rule.filter(|_| !matches!(cell.ty, Type::Array(_)));
        self.movement_offsets().contains(&cell.offset)
            || rule.is_some_and(|rule| self.condition_holds_on_server(change.object, rule))
    }

    /// Pairs the client's spawns with the server's by class and order, and destroys those left
    /// over.
    fn match_twins(
        &mut self,
        spawned: &[SpawnRecord],
        answer: &ServerAnswer<'_>,
        twins: &mut [Option<ObjId>],
    ) {
        for spawn in spawned.iter().filter(|spawn| spawn.is_replicated) {
            let place = (0..twins.len())
                .find(|&index| twins[index].is_none() && answer.twins[index].0 == spawn.class);
            if let Some(index) = place {
                twins[index] = Some(spawn.actor);
            }
            if place.is_none_or(|index| !answer.twins[index].1) {
                self.force_destroy(spawn.actor);
            }
        }
    }

    /// Destroys an actor that a rejected call spawned. Its events run, so that it takes along what
    /// it has spawned since. Their writes are undone, because so were the writes that they would
    /// reverse.
    fn unspawn(&mut self, actor: ObjId, context: WindowContext) {
        let effects = self.run_window(WindowContext { key: 0, ..context }, |world| {
            world.force_destroy(actor);
            true
        });
        let touching = self.host.bindings.actor.touching.offset;
        for change in effects.changes.iter().rev() {
            if let Aspect::Variable(cell) = change.aspect
                && cell.offset != touching
                && self.heap.is_live(change.object)
            {
                self.write_aspect(change.object, change.aspect, &change.before);
            }
        }
    }

    /// Removes an actor whose destruction scripts have already seen.
    fn remove_silently(&mut self, actor: ObjId) {
        if self.record(actor).is_some() {
            self.remove(actor);
            self.host.outbox.push(Outgoing::Destroyed(actor));
        }
    }

    /// The server has closed a copy. If a pending call has destroyed it, that now stands.
    pub fn close_copy(&mut self, actor: ObjId) {
        let was_predicted = self.pending().confirm_destruction(actor);
        if was_predicted { self.remove_silently(actor) } else { self.force_destroy(actor) }
    }

    /// Tells scripts of the calls that have been answered, now that the values have settled.
    pub(in crate::world) fn announce_answers(&mut self) {
        for answered in self.pending().take_answered() {
            let AnsweredCall { key, work, is_accepted, state } = answered;
            let call = match work {
                PredictedWork::Call(call) => call,
                PredictedWork::Turn(_) if is_accepted => continue,
                PredictedWork::Turn(turn) => {
                    self.give_up_state(turn, &state);
                    continue;
                }
            };
            let events = &self.host.bindings.events;
            let event =
                if is_accepted { events.prediction_accepted } else { events.prediction_rejected };
            let name = self.schema()[call.function].name;
            let stage =
                if is_accepted { PredictionStage::Accepted } else { PredictionStage::Rejected };
            self.trace(EventKind::Predict, call.actor, |_| EventData::Prediction { key, stage });
            self.fire(call.actor, event, (name, key as i32));
        }
    }
}
