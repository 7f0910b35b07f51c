//! The server's side of predicted calls: running each as it arrives, and answering in the same
//! tick.
//!
//! An answer says whether the call was accepted, and carries the exact values that it wrote. So the
//! client can replace its guess with the truth in one step, with no rounding in between. Answers
//! are reliable and in the order of the calls, which is how the client matches them up.

use std::collections::{BTreeMap, BTreeSet};

use super::{Server, net_id};
use crate::heap::ObjId;
use crate::net::codec::{Decoder, Encoder, function_of};
use crate::net::message::{CallRequest, NetId, PredictionAnswer, TimedCall, ToClient, Update, put};
use crate::net::{ProtocolError, Traffic};
use crate::time::Time;
use crate::world::{Answer, Outgoing, PredictedTurn, PredictedWork, RemoteCall, Viewer, quantise};

/// A call may claim to be older than the client's round trip by this much.
const AGE_MARGIN: Time = Time::millis(100);
/// No call may claim to be older than this, however slow its client is.
const AGE_MAX: Time = Time::millis(1000);

impl Server {
    /// Does what a client asks for, with the actors that it saw then for any `RewindTrace`.
    pub(super) fn receive_timed(
        &mut self,
        client_index: usize,
        timed: &TimedCall,
    ) -> Result<(), ProtocolError> {
        let Some(connection) = &self.connections[client_index] else { return Ok(()) };
        let claimed = timed.time - Time(i64::from(timed.view_delay) * 1000);
        let view = connection.callers_view(claimed, self.world.now());
        let outer = self.world.set_callers_view(Some(view));
        let result = match &timed.request {
            CallRequest::Replicated(call) => {
                self.receive_timed_call(client_index, call, timed.time)
            }
            request => self.receive_prediction(client_index, request, timed.time),
        };
        self.world.set_callers_view(outer);
        result
    }

    /// Runs what a client claims to have predicted at `time`. The replicated calls that it made on
    /// the client are run only if it is accepted.
    fn receive_prediction(
        &mut self,
        client_index: usize,
        request: &CallRequest,
        time: Time,
    ) -> Result<(), ProtocolError> {
        let work = self.decode_prediction(request)?;
        let world = &mut self.world;
        let Some(connection) = &mut self.connections[client_index] else { return Ok(()) };
        let age_max = connection
            .answer_round_trip
            .map_or(AGE_MAX, |round_trip| (round_trip + AGE_MARGIN).min(AGE_MAX));
        let Some(player) = &mut connection.player else { return Ok(()) };

        let now = world.now();
        player.last_key += 1;
        player.last_time = time.clamp(now - age_max, now).max(player.last_time);
        let answer = world.run_client_prediction(
            player.id,
            player.last_key,
            player.last_time,
            work.as_ref(),
        );
        let is_accepted = answer.is_accepted;
        if world.has_paths() && is_accepted {
            let cause = player.time_move(time.clamp(now - AGE_MAX, now), now);
            let location = world.bindings().actor.location.offset;
            for &(actor, _) in answer.written.iter().filter(|&&(_, offset)| offset == location) {
                world.record_owners_move(actor, cause, true);
            }
        }
        for &(_, actor) in &answer.spawned {
            world.set_predictor(actor, player.id);
        }
        world.send_answer(player.id, answer);

        for call in request.inner_calls().iter().filter(|_| is_accepted) {
            self.receive_call(client_index, call)?;
        }
        Ok(())
    }

    /// It gives `None` if the actor is gone.
    fn decode_prediction(
        &mut self,
        request: &CallRequest,
    ) -> Result<Option<PredictedWork>, ProtocolError> {
        let Server { world, replicas, .. } = self;
        let call = match *request {
            CallRequest::Turn { actor, entry, elapsed, .. } => {
                let actor = world.heap.live(replicas.actor_of(actor));
                return Ok(
                    actor.map(|actor| PredictedWork::Turn(PredictedTurn { actor, entry, elapsed }))
                );
            }
            CallRequest::Predicted { ref call, .. } | CallRequest::Replicated(ref call) => call,
        };
        let Some(actor) = world.heap.live(replicas.actor_of(call.actor)) else { return Ok(None) };
        let function = function_of(&world.heap, actor, call.function)?;
        if !world.is_public_predicted(function) {
            return Err(ProtocolError(
                "a prediction is of a function that is not public and `predicted`",
            ));
        }
        let mut decoder = Decoder { heap: &mut world.heap, actor_of: |id| replicas.actor_of(id) };
        let arguments = decoder.arguments(&call.arguments, function)?;
        Ok(Some(PredictedWork::Call(RemoteCall {
            actor,
            function,
            arguments,
            is_mine: call.is_mine,
        })))
    }

    /// Sends a client this tick's answers as one message, with the exact values that the calls
    /// wrote. Its opens for this tick have been made, and follow.
    pub(super) fn answer(&mut self, client_index: usize, outbox: &[Outgoing]) {
        let Some(player) = self.connections[client_index]
            .as_ref()
            .and_then(|connection| connection.player.as_ref())
        else {
            return;
        };
        let answers: Vec<&Answer> =
            outbox.iter().filter_map(|outgoing| outgoing.answer_for(player.id)).collect();
        let mut corrected = Vec::new();
        for outgoing in outbox {
            if let &Outgoing::Correction(to, actor) = outgoing
                && to == player.id
            {
                corrected.extend(self.world.movement_offsets().map(|offset| (actor, offset)));
            }
        }
        if answers.is_empty() && corrected.is_empty() && player.is_timed {
            return;
        }
        self.world.set_replication_viewer(player.controller, player.view_target);
        // The offsets that were written, for each actor in order of creation.
        let mut written: BTreeMap<(u64, ObjId), BTreeSet<u32>> = BTreeMap::new();
        for &(actor, offset) in answers.iter().flat_map(|answer| &answer.written).chain(&corrected)
        {
            if self.world.is_in_world(actor) {
                written.entry((self.world.serial(actor), actor)).or_default().insert(offset);
            }
        }
        let mut updates = Vec::new();
        for ((_, actor), offsets) in written {
            updates.extend(self.exact_update(client_index, actor, &offsets));
        }
        let verdicts = answers.iter().map(|answer| self.verdict(client_index, answer)).collect();
        if let Some(connection) = &mut self.connections[client_index] {
            // What an answer carries is no longer owed.
            connection.pending.is_outdated |= !updates.is_empty();
            let sequence = connection.time_answer(self.world.now());
            connection
                .outbound
                .send(Traffic::Reliable, &ToClient::Answers { sequence, verdicts, updates });
        }
    }

    /// An answer as it goes on the wire. A twin has an id only if the client is getting it.
    fn verdict(&mut self, client_index: usize, answer: &Answer) -> PredictionAnswer {
        let world = &self.world;
        let mut twins = Vec::new();
        for &(class, actor) in &answer.spawned {
            let is_open = self.replicas.channel_mut(actor, client_index).is_some();
            twins.push((class.0, net_id(world, actor).filter(|_| is_open)));
        }
        let destroyed = answer.destroyed.iter().map(|&actor| NetId(world.serial(actor))).collect();
        PredictionAnswer {
            is_accepted: answer.is_accepted,
            twins,
            destroyed,
            state: answer.state.clone(),
        }
    }

    /// The actor's variables at `offsets` that go to this client, unquantised.
    fn exact_update(
        &mut self,
        client_index: usize,
        actor: ObjId,
        offsets: &BTreeSet<u32>,
    ) -> Option<Update> {
        let connection = self.connections[client_index].as_ref()?;
        let id =
            self.replicas.channel_mut(actor, client_index).filter(|channel| !channel.is_spent)?.id;
        // An actor that is only now opened has all its values in its first update.
        if connection.opens.iter().any(|open| open.first.channel == id) {
            return None;
        }
        let world = &mut self.world;
        let viewer = Viewer {
            is_initial: false,
            is_owner: world.player_owning(actor)
                == connection.player.as_ref().map(|player| player.id),
        };
        let layout = self.replicas.refresh(world, actor).layout.clone();
        let mut values = Vec::new();
        for (index, slot) in layout.slots.iter().enumerate() {
            if !offsets.contains(&slot.offset) || layout.personal.contains(&Some(index)) {
                continue;
            }
            if world.movement_offsets().contains(&slot.offset)
                || world.condition_holds_for(actor, layout.rules[slot.rule], viewer)
            {
                let mut value = world.heap.load(slot.ty, slot.words(&world.heap, actor));
                quantise(&world.heap, slot.ty, &mut value, true);
                put(&mut values, &(index as u32));
                Encoder { heap: &world.heap, id_of: |actor| net_id(world, actor) }.value(
                    &mut values,
                    slot.ty,
                    &value,
                );
                self.replicas.channel_mut(actor, client_index)?.deliver(index);
            }
        }
        (!values.is_empty()).then_some(Update { channel: id, values: values.into() })
    }
}
