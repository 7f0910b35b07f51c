//! Replicated calls in both directions, and the sounds and animations that the server sends.
//!
//! These are events and not state: each is sent once, in the tick that made it, to the clients
//! that it concerns then. A client that joins later never hears of it.

use super::connection::Connection;
use super::{Server, net_id};
use crate::net::codec::{Decoder, Encoder, function_of};
use crate::net::message::{self, NetId, ToClient};
use crate::net::{ProtocolError, Traffic};
use crate::time::Time;
use crate::vm::Observation;
use crate::world::{Outgoing, REWIND_MAX, RemoteCall, World};

impl Server {
    /// Makes a call from the client with that index, if the client may make it.
    ///
    /// A call on an actor that is gone, or that the client does not own, is dropped in silence:
    /// an honest client can send one while the news is on its way.
    pub(super) fn receive_call(
        &mut self,
        client_index: usize,
        call: &message::CallMessage,
    ) -> Result<(), ProtocolError> {
        let world = &mut self.world;
        let Some(Connection { player: Some(player), .. }) = &self.connections[client_index] else {
            return Ok(());
        };
        let actor_of = |id| self.replicas.actor_of(id);
        let Some(actor) = world.heap.live(actor_of(call.actor)) else { return Ok(()) };
        let function = function_of(&world.heap, actor, call.function)?;
        let Some(rule) = world.schema()[function].rule else {
            return Err(ProtocolError("a call is of a function that is not replicated"));
        };
        let mut decoder = Decoder { heap: &mut world.heap, actor_of };
        let arguments = decoder.arguments(&call.arguments, function)?;
        let name = &player.name;
        if !world.is_replicated(actor) {
            world.explain_drop(actor, function, |_| "the actor is no longer replicated".to_owned());
            return Ok(());
        }
        if world.player_owning(actor) != Some(player.id) {
            world.observe(|world| {
                Observation::Refused(actor, world.dispatch(actor, function), name.clone())
            });
            world.explain_drop(actor, function, |_| format!("{name} is not the actor's owner"));
            return Ok(());
        }
        let condition = world.condition_on_owner(actor, rule);
        if let Some(term) = world.false_term(rule, condition) {
            world.explain_drop(actor, function, |_| {
                format!("in its replication condition, `{}` is false for {name}", term.text)
            });
            return Ok(());
        }
        let first_event = world.tracer.len();
        world.receive_call(&RemoteCall { actor, function, arguments, is_mine: call.is_mine });
        self.tagged_calls.record(self.current_tag, first_event..world.tracer.len());
        Ok(())
    }

    /// Makes a call that its client claims to have made at `time`. If it moves its actor or the
    /// player's pawn, watchers see that at the pace at which such calls were made.
    pub(super) fn receive_timed_call(
        &mut self,
        client_index: usize,
        call: &message::CallMessage,
        time: Time,
    ) -> Result<(), ProtocolError> {
        self.receive_call(client_index, call)?;
        if let Some(Connection { player: Some(player), .. }) = &mut self.connections[client_index] {
            let now = self.world.now();
            let cause = player.time_move(time.clamp(now - REWIND_MAX, now), now);
            for actor in [self.replicas.actor_of(call.actor), player.pawn] {
                self.world.record_owners_move(actor, cause, false);
            }
        }
        Ok(())
    }

    /// Sends the calls, playbacks and sounds of the world's outbox.
    pub(super) fn send_events(&mut self, outbox: &[Outgoing]) {
        for outgoing in outbox {
            self.send_to_recipients(outgoing);
        }
    }

    fn send_to_recipients(&mut self, outgoing: &Outgoing) {
        let world = &mut self.world;
        for (client_index, connection) in self.connections.iter_mut().enumerate() {
            let Some(Connection { player: Some(player), outbound, ended_now, .. }) = connection
            else {
                continue;
            };
            let has_copy = |actor| self.replicas.takes_calls(actor, client_index);
            match outgoing {
                Outgoing::Call(to, call)
                    if *to == Some(player.id)
                        && (has_copy(call.actor) || ended_now.contains(&call.actor)) =>
                {
                    let traffic = Traffic::of_call(world.is_reliable(call.function));
                    outbound.send(traffic, &ToClient::Call(encode_call(world, call)));
                }
                Outgoing::Call(to, call) if *to == Some(player.id) => {
                    world.explain_drop(call.actor, call.function, |_| {
                        format!("{} has no copy of the actor that the server updates", player.name)
                    });
                }
                Outgoing::Playback { actor, playback, except }
                    if *except != Some(player.id) && has_copy(*actor) =>
                {
                    let message = ToClient::Playback(NetId(world.serial(*actor)), playback.clone());
                    outbound.send(Traffic::Reliable, &message);
                }
                Outgoing::Sound { sound, location, reach, except } => {
                    let is_in_reach = (*location - player.viewpoint).size() <= *reach;
                    if is_in_reach && *except != Some(player.id) {
                        outbound.send(Traffic::Events, &ToClient::Sound(sound.clone()));
                    }
                }
                _ => {}
            }
        }
    }
}

fn encode_call(world: &World, call: &RemoteCall) -> message::CallMessage {
    let encoder = Encoder { heap: &world.heap, id_of: |actor| net_id(world, actor) };
    message::CallMessage {
        actor: NetId(world.serial(call.actor)),
        function: call.function.0,
        arguments: encoder.arguments(call.function, &call.arguments, false),
        is_mine: call.is_mine,
    }
}
