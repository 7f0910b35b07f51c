//! The server's side of predicted calls: running each as it arrives, and answering in the same
//! tick.
//!
//! An answer says whether the call was accepted, and carries the exact values that it wrote. So the
//! client can replace its guess with the truth in one step, with no rounding in between. Answers
//! are reliable and in the order of the calls, which is how the client matches them up.

use std::collections::{BTreeMap, BTreeSet};

use super::{Server, net_id};
use crate::heap::ObjId;
use crate::net::codec::{Decoder, Encoder, function_of, quantise};
use crate::net::message::{self, NetId, PredictionAnswer, ToClient, Update, put};
use crate::net::{ProtocolError, Traffic};
use crate::time::Time;
use crate::world::{Answer, Outgoing, RemoteCall, Viewer};

/// A call may claim to be older than the client's round trip by this much.
const AGE_MARGIN: Time = Time::millis(100);
/// No call may claim to be older than this, however slow its client is.
const AGE_MAX: Time = Time::millis(1000);

impl Server {
    /// Runs a client's predicted call, which it claims to have made at `time`. The replicated
    /// `calls` that it made on the client are run only if it is accepted.
    pub(super) fn receive_prediction(
        &mut self,
        client_index: usize,
        call: &message::CallMessage,
        time: Time,
        calls: &[message::CallMessage],
    ) -> Result<(), ProtocolError> {
        let world = &mut self.world;
        let replicas = &self.replicas;
        let Some(connection) = &mut self.connections[client_index] else { return Ok(()) };
        let age_max = connection
            .answer_round_trip
            .map_or(AGE_MAX, |round_trip| (round_trip + AGE_MARGIN).min(AGE_MAX));
        let Some(player) = &mut connection.player else { return Ok(()) };
        let mut decoded = None;
        if let Some(actor) = world.heap.live(replicas.actor_of(call.actor)) {
            let function = function_of(&world.heap, actor, call.function)?;
            if !world.is_public_predicted(function) {
                return Err(ProtocolError(
                    "a prediction is of a function that is not public and `predicted`",
                ));
            }
            let arguments = Decoder { heap: &mut world.heap, actor_of: |id| replicas.actor_of(id) }
                .arguments(&call.arguments, function)?;
            decoded = Some(RemoteCall { actor, function, arguments, is_mine: call.is_mine });
        }
        let now = world.now();
        player.last_key += 1;
        player.last_time = time.clamp(now - age_max, now).max(player.last_time);
        if world.run_client_prediction(
            player.id,
            player.last_key,
            player.last_time,
            decoded.as_ref(),
        ) {
            for call in calls {
                self.receive_call(client_index, call)?;
            }
        }
        Ok(())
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
        if answers.is_empty() && player.is_timed {
            return;
        }
        self.world.set_replication_viewer(player.controller, player.view_target);
        // The offsets that were written, for each actor in order of creation.
        let mut written: BTreeMap<(u64, ObjId), BTreeSet<u32>> = BTreeMap::new();
        for &(actor, offset) in answers.iter().flat_map(|answer| &answer.written) {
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
        PredictionAnswer { is_accepted: answer.is_accepted, twins, destroyed }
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
        self.replicas.refresh(world, actor);
        let layout = self.replicas.get(actor)?.shadow.as_ref()?.layout.clone();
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
