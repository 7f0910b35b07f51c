//! Reads the packets of one connection from outside, to say what each byte was spent on.
//!
//! It sees every packet as it is sent, including those that are then lost, and follows the opening
//! and closing of channels as the client would. So the endpoints need keep no accounts, and what it
//! reports is what was really on the wire.
//!
//! Invariant: it changes nothing in the server whose classes it looks up.

use std::sync::Arc;

use super::codec::{Decoder, slot_of};
use super::message::{
    CallMessage, CallRequest, ChannelId, NetId, Open, TimedCall, ToClient, ToServer, Update,
    encoded_len, take,
};
use super::{ProtocolError, Server};
use crate::heap::ObjId;
use crate::schema::{ClassId, FieldId, FuncId};
use crate::source::Map;
use crate::world::Layout;

/// A part of a packet that a script has caused. The rest of a packet is the protocol's own.
#[derive(Clone)]
pub struct PacketItem {
    /// The actor's name, which is empty if the connection no longer knows the actor.
    pub actor: Arc<str>,
    pub class: Option<ClassId>,
    pub cargo: Cargo,
    pub bytes: usize,
}

#[derive(Clone)]
pub enum Cargo {
    Value {
        field: FieldId,
        element: Option<u32>,
        encoded: Vec<u8>,
        /// It is in the update that opens the actor's channel.
        is_initial: bool,
    },
    Call(FuncId),
    /// What a client needs to create its copy of an actor, besides the values.
    Opening,
    /// A sound, or an animation from a prediction.
    Playback,
    /// Waypoints of an interpolated actor.
    Path,
    /// A turn in a predicted state.
    Turn,
    /// Calls that are sent again.
    Repeats,
}

#[derive(Clone, Default)]
pub struct Wiretap {
    actors: Map<NetId, TappedActor>,
    channels: Map<ChannelId, NetId>,
    /// Those of the packet that is being read.
    items: Vec<PacketItem>,
}

#[derive(Clone)]
struct TappedActor {
    name: Arc<str>,
    class: ClassId,
    layout: Arc<Layout>,
}

const OUR_OWN: &str = "a tapped packet comes from one of our endpoints";

impl Wiretap {
    /// The items of a packet that `server` has sent in its latest tick.
    pub fn read_from_server(&mut self, server: &mut Server, mut bytes: &[u8]) -> Vec<PacketItem> {
        while !bytes.is_empty() {
            let before = bytes.len();
            let message = take(&mut bytes).expect(OUR_OWN);
            self.read_message(server, message, before - bytes.len());
        }
        std::mem::take(&mut self.items)
    }

    /// The items of a packet that the client has sent.
    pub fn read_from_client(&mut self, mut bytes: &[u8]) -> Vec<PacketItem> {
        while !bytes.is_empty() {
            let before = bytes.len();
            match take(&mut bytes).expect(OUR_OWN) {
                ToServer::Call(call) => self.add_call(&call, before - bytes.len()),
                ToServer::Timed(TimedCall { request, .. }) => {
                    let inner_bytes: usize = request.inner_calls().iter().map(encoded_len).sum();
                    let own_bytes = before - bytes.len() - inner_bytes;
                    match &request {
                        CallRequest::Replicated(call) | CallRequest::Predicted { call, .. } => {
                            self.add_call(call, own_bytes)
                        }
                        &CallRequest::Turn { actor, .. } => self.add(actor, Cargo::Turn, own_bytes),
                    }
                    for inner in request.inner_calls() {
                        self.add_call(inner, encoded_len(inner));
                    }
                }
                ToServer::Repeats(_) => {
                    self.add(NetId::default(), Cargo::Repeats, before - bytes.len())
                }
                _ => {}
            }
        }
        std::mem::take(&mut self.items)
    }

    fn read_message(&mut self, server: &mut Server, message: ToClient, bytes: usize) {
        match message {
            ToClient::Opens(opens) => {
                for open in &opens {
                    self.read_open(server, open);
                }
            }
            ToClient::Updates { updates, .. } | ToClient::Answers { updates, .. } => {
                for update in &updates {
                    self.read_update(server, update, false).expect(OUR_OWN);
                }
            }
            ToClient::TearOff(update) => {
                self.read_update(server, &update, false).expect(OUR_OWN);
                self.close(update.channel);
            }
            ToClient::Close(channel) => self.close(channel),
            ToClient::Call(call) => self.add_call(&call, bytes),
            ToClient::Playback(actor, _) => self.add(actor, Cargo::Playback, bytes),
            ToClient::Paths { paths, .. } => {
                for path in &paths {
                    self.add_path(path.channel, encoded_len(path));
                }
            }
            ToClient::Follow(channel, _) | ToClient::Unfollow(channel, _) => {
                self.add_path(channel, bytes)
            }
            ToClient::Sound(sound) => {
                let actor = server.world.actor_called(&sound.actor);
                let class = actor.map(|actor| server.world.heap.class_of(actor));
                self.items.push(PacketItem {
                    actor: sound.actor.into(),
                    class,
                    cargo: Cargo::Playback,
                    bytes,
                });
            }
            _ => {}
        }
    }

    fn read_open(&mut self, server: &mut Server, open: &Open) {
        let heap = &server.world.heap;
        let (name, class) = match (&open.birth, server.actor_of(open.actor)) {
            (Some(birth), _) => (birth.name.as_str().into(), ClassId(birth.class)),
            (None, placed) => (heap.name_text(placed).into(), heap.class_of(placed)),
        };
        let layout = server.world.layout_of_class(class);
        self.actors.insert(open.actor, TappedActor { name, class, layout });
        self.channels.insert(open.first.channel, open.actor);
        self.add(open.actor, Cargo::Opening, encoded_len(open) - open.first.values.len());
        self.read_update(server, &open.first, true).expect(OUR_OWN);
        if open.birth.as_ref().is_some_and(|birth| birth.is_temporary) {
            self.close(open.first.channel);
        }
    }

    fn read_update(
        &mut self,
        server: &mut Server,
        update: &Update,
        is_initial: bool,
    ) -> Result<(), ProtocolError> {
        let Some(&id) = self.channels.get(&update.channel) else { return Ok(()) };
        let Some(layout) = self.actors.get(&id).map(|actor| actor.layout.clone()) else {
            return Ok(());
        };
        // The server has every asset that it has named, so decoding adds nothing to its heap.
        let mut decoder = Decoder { heap: &mut server.world.heap, actor_of: |_| ObjId::NONE };
        let mut rest = &update.values[..];
        while !rest.is_empty() {
            let start = rest;
            let slot = slot_of(&layout, take::<u32>(&mut rest)? as usize)?;
            decoder.value(&mut rest, slot.ty)?;
            let encoded = start[..start.len() - rest.len()].to_vec();
            let bytes = encoded.len();
            let (field, element) = (slot.field, slot.element);
            self.add(id, Cargo::Value { field, element, encoded, is_initial }, bytes);
        }
        Ok(())
    }

    fn close(&mut self, channel: ChannelId) {
        if let Some(id) = self.channels.remove(&channel) {
            self.actors.remove(&id);
        }
    }

    fn add_path(&mut self, channel: ChannelId, bytes: usize) {
        self.add(self.channels.get(&channel).copied().unwrap_or_default(), Cargo::Path, bytes);
    }

    fn add_call(&mut self, call: &CallMessage, bytes: usize) {
        self.add(call.actor, Cargo::Call(FuncId(call.function)), bytes);
    }

    fn add(&mut self, id: NetId, cargo: Cargo, bytes: usize) {
        let known = self.actors.get(&id);
        let actor = known.map_or_else(Arc::default, |actor| actor.name.clone());
        self.items.push(PacketItem { actor, class: known.map(|actor| actor.class), cargo, bytes });
    }
}
