//! Decodes what the server sends about its actors, and hands the values to the client's world.
//!
//! The server opens a channel for each actor that it replicates, and names actors by `NetId`. This
//! file maps both to the client's copies. What a value then means to a script is for
//! [`World::apply_update`] to decide.
//!
//! Updates are unreliable, so they can be late, repeated, or ahead of the open of their channel.
//! Invariant: each variable remembers the sequence number of the update that last set it, so it
//! never goes back, and the value, so that sending it again does nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::parts;
use crate::heap::math::{Rotator, Vector};
use crate::heap::{Heap, ObjId, Value};
use crate::net::codec::{Decoder, function_of, slot_of};
use crate::net::message::{
    self, Birth, CallMessage, ChannelId, NetId, Open, Sequence, Update, take,
};
use crate::net::slots::SlotMap;
use crate::net::{ProtocolError, baseline};
use crate::schema::ClassId;
use crate::source::{Map, OrderedMap};
use crate::world::{
    ForwardedPlayback, Layout, ReceivedValue, ReceivedValues, RemoteCall, ServerAnswer, Slot,
    UpdateKind, World, quantise,
};

/// The most updates that may wait for their opens, which only a broken server could exceed.
const EARLY_UPDATES_MAX: usize = 1 << 20;

/// The client's end of an open channel.
#[derive(Clone)]
struct OpenCopy {
    actor: ObjId,
    layout: Arc<Layout>,
    /// What counts as received until something else is.
    baseline: Arc<[Value]>,
    received: SlotMap<Received, 1>,
}

/// The latest value that has come for one slot.
#[derive(Clone)]
struct Received {
    sequence: Sequence,
    /// Quantised, so that an exact value and a rounded one compare as the same.
    value: Value,
    /// The actors that the value refers to.
    names: Vec<NetId>,
    /// Its encoding, if it refers to any actor. It is decoded again when that actor arrives.
    bytes: Vec<u8>,
}

/// The kind of message that an update came in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    Update,
    /// The answer to a prediction. Its values are exact, so even the unchanged ones are written.
    Answer,
}

/// All that a client knows of the server's actors.
#[derive(Clone, Default)]
pub struct Copies {
    /// In the order of opening, which is about the order in which updates come and so is kind to
    /// the cache.
    open: OrderedMap<ChannelId, OpenCopy>,
    actors: Map<NetId, ObjId>,
    ids: Map<ObjId, NetId>,
    /// The values that the placed actors started with.
    kept: Map<NetId, Arc<[Value]>>,
    /// The highest channel that the server has opened.
    last_channel: ChannelId,
    /// The channels whose opens have arrived but are being held back.
    announced: BTreeSet<ChannelId>,
    /// Updates that have overtaken their opens.
    early: Map<ChannelId, Vec<(Sequence, Update)>>,
    early_count: usize,
    /// For each actor, the channels and slots whose values refer to it.
    mentions: BTreeSet<(NetId, ChannelId, usize)>,
    /// The actors that accepted predictions spawned here, until the server's twins are opened.
    twins: Map<NetId, ObjId>,
    /// From a reload until the first opens: the copies from before it.
    carried: Option<IndexSet<ObjId>>,
}

impl Copies {
    /// Registers the placed actors. Every machine creates those first and in the same order, so
    /// their ids are known without being sent.
    pub fn register_placed(&mut self, world: &World, placed: &[ObjId]) {
        for &actor in placed {
            let id = NetId(world.serial(actor));
            self.link(id, actor);
            self.kept.insert(id, world.layout_of(actor).placed_values(world, actor));
        }
    }

    /// Has the next opens matched to the copies that `world` has kept through a reload.
    pub fn await_reopening(&mut self, world: &World) {
        self.carried = Some(world.actors().filter(|&actor| world.is_copy(actor)).collect());
    }

    pub fn awaits_reopening(&self) -> bool {
        self.carried.is_some()
    }

    /// The copy from before a reload that `open` is for, if there is one.
    fn take_carried(&mut self, world: &World, open: &Open) -> Option<ObjId> {
        let carried = self.carried.as_mut()?;
        let actor = match &open.birth {
            Some(birth) => world
                .find_actor(&birth.name)
                .filter(|&actor| world.heap.class_of(actor).0 == birth.class)?,
            None => *self.actors.get(&open.actor)?,
        };
        carried.swap_remove(&actor).then_some(actor)
    }

    /// Closes the copies from before a reload that the server has not opened again.
    fn close_unopened(&mut self, world: &mut World) {
        let mut left = Vec::from_iter(self.carried.take().unwrap_or_default());
        left.sort_by_key(|&actor| world.serial(actor));
        for actor in left {
            let is_temporary =
                |world: &World| world.get(actor, world.bindings().actor.net_temporary);
            if world.is_in_world(actor) && !world.is_permanent(actor) && !is_temporary(world) {
                world.close_copy(actor);
            }
        }
    }

    fn link(&mut self, id: NetId, actor: ObjId) {
        self.actors.insert(id, actor);
        self.ids.insert(actor, id);
    }

    /// The id by which the server knows an actor, if it does.
    pub fn id_of(&self, actor: ObjId) -> Option<NetId> {
        self.ids.get(&actor).copied()
    }

    /// Drops the id of an actor that has been destroyed.
    pub fn forget(&mut self, actor: ObjId) {
        if let Some(id) = self.ids.remove(&actor).filter(|id| self.actors.get(id) == Some(&actor)) {
            self.actors.remove(&id);
        }
    }

    /// These opens have arrived, though they may not be acted on yet.
    pub fn announce(&mut self, opens: &[Open]) {
        for open in opens {
            self.last_channel = self.last_channel.max(open.first.channel);
            self.announced.insert(open.first.channel);
        }
    }

    /// Opens channels. All the new copies get as far as their first state before any gets its
    /// values, so that their references to each other are good from the start.
    pub fn open(&mut self, world: &mut World, opens: Vec<Open>) -> Result<(), ProtocolError> {
        let mut kinds = Vec::with_capacity(opens.len());
        for open in &opens {
            kinds.push(self.open_channel(world, open)?);
        }
        // A game's engine starts one copy after the other, and its scripts count on that: of two
        // actors that look for each other in `PostNetBeginPlay`, only the second finds the first.
        // The player's own controller comes before all others.
        for (open, &kind) in opens.iter().zip(&kinds) {
            if kind == UpdateKind::FirstOfNew
                && world.schema().foreign_engine
                && let Some(actor) = self.actor_on(open.first.channel)
                && world.local_controller() != Some(actor)
            {
                world.conceal(actor, true);
            }
        }
        self.close_unopened(world);
        self.apply_first_updates(world, &opens, &kinds)
    }

    /// Opens one channel as a game's engine does on a slow link, where a first update that is too
    /// big for one packet comes in parts. The copy starts up with the first, and the others are
    /// returned, to be given to [`Copies::update`] with the sequence number 0.
    pub fn open_in_parts(
        &mut self,
        world: &mut World,
        mut open: Open,
    ) -> Result<Vec<Update>, ProtocolError> {
        let kind = self.open_channel(world, &open)?;
        let mut later = Vec::new();
        if let Some(copy) = self.open.get(&open.first.channel)
            && !open.birth.as_ref().is_some_and(|birth| birth.is_temporary)
        {
            later = parts::split(&mut world.heap, &copy.layout, &open.first)?;
            open.first = later.remove(0);
        }
        self.apply_first_updates(world, &[open], &[kind])?;
        Ok(later)
    }

    /// Gives new copies their first values, ends their start-up, and catches up on what has come
    /// for them since.
    fn apply_first_updates(
        &mut self,
        world: &mut World,
        opens: &[Open],
        kinds: &[UpdateKind],
    ) -> Result<(), ProtocolError> {
        for (Open { birth, first, .. }, &kind) in opens.iter().zip(kinds) {
            let Some(actor) = self.actor_on(first.channel) else { continue };
            world.conceal(actor, false);
            world.apply_update(actor, kind, |heap| self.decode(heap, 0, first, Carrier::Update))?;
            world.finish_updates();
            if kind == UpdateKind::FirstOfNew {
                world.finish_copy(actor);
            }
            if birth.as_ref().is_some_and(|birth| birth.is_temporary) {
                self.end(first.channel);
            }
        }
        for Open { first, .. } in opens {
            for (sequence, update) in self.early.remove(&first.channel).unwrap_or_default() {
                self.early_count -= 1;
                self.update(world, sequence, update)?;
            }
        }
        self.fill_references(world, opens)
    }

    /// Finds or creates the copy for one open, and returns which of those it was.
    fn open_channel(
        &mut self,
        world: &mut World,
        open: &Open,
    ) -> Result<UpdateKind, ProtocolError> {
        let channel = open.first.channel;
        self.announced.remove(&channel);
        if let Some(actor) = self.take_carried(world, open) {
            let layout = world.layout_of(actor);
            let baseline = layout.slots.iter().map(|slot| slot.read(&world.heap, actor)).collect();
            self.link(open.actor, actor);
            self.open.insert(
                channel,
                OpenCopy { actor, baseline, layout, received: SlotMap::default() },
            );
            return Ok(UpdateKind::Later);
        }
        let mut placed_values = None;
        let (actor, kind) = match (&open.birth, self.twins.remove(&open.actor)) {
            (Some(birth), Some(twin)) if world.heap.is_live(twin) => {
                world.adopt(twin, &birth.name, birth.role);
                (twin, UpdateKind::FirstOfAdopted)
            }
            // The predicted twin has had its short life here already, so no channel is opened.
            (Some(birth), Some(_)) if birth.is_temporary => return Ok(UpdateKind::FirstOfNew),
            (Some(birth), _) => (create(world, birth)?, UpdateKind::FirstOfNew),
            (None, _) => {
                let (Some(&actor), Some(values)) =
                    (self.actors.get(&open.actor), self.kept.get(&open.actor))
                else {
                    return Err(ProtocolError("there is no such placed actor"));
                };
                placed_values = Some(values.clone());
                (actor, UpdateKind::FirstOfPlaced)
            }
        };
        let layout = world.layout_of(actor);
        self.link(open.actor, actor);
        let baseline = match placed_values.filter(|values| values.len() == layout.slots.len()) {
            Some(values) => values,
            None => baseline::on_client(world, &layout, actor),
        };
        self.open
            .insert(channel, OpenCopy { actor, baseline, layout, received: SlotMap::default() });
        if kind == UpdateKind::FirstOfNew {
            world.begin_copy(actor);
        }
        Ok(kind)
    }

    pub fn actor_on(&self, channel: ChannelId) -> Option<ObjId> {
        self.open.get(&channel).map(|copy| copy.actor)
    }

    /// Sets the variables that were waiting for actors which have now arrived.
    fn fill_references(
        &mut self,
        world: &mut World,
        arrived: &[Open],
    ) -> Result<(), ProtocolError> {
        let mut waiting = Vec::new();
        for open in arrived {
            let mentions = self.mentions.range((open.actor, ChannelId(0), 0)..);
            for &(_, channel, slot) in mentions.take_while(|mention| mention.0 == open.actor) {
                waiting.push((channel, slot));
            }
        }
        waiting.sort_unstable();
        waiting.dedup();
        for slots in waiting.chunk_by(|a, b| a.0 == b.0) {
            let Some(actor) = self.actor_on(slots[0].0) else { continue };
            world.apply_update(actor, UpdateKind::Later, |heap| self.decode_again(heap, slots))?;
        }
        world.finish_updates();
        Ok(())
    }

    /// Decodes the stored bytes of these slots once more, and returns the values that now differ.
    fn decode_again(
        &mut self,
        heap: &mut Heap,
        slots: &[(ChannelId, usize)],
    ) -> Result<ReceivedValues, ProtocolError> {
        let mut values = ReceivedValues::new();
        for &(channel, slot) in slots {
            let Some(received) = self.open.get(&channel).and_then(|copy| copy.received.get(slot))
            else {
                continue;
            };
            let sequence = received.sequence;
            let bytes = received.bytes.clone();
            if let Some(value) = self.decode_slot(heap, channel, slot, sequence, &mut &bytes[..])?
                && value.is_new
            {
                values.push(value);
            }
        }
        Ok(values)
    }

    /// Takes in an update. With no prediction pending, its script is told at once.
    pub fn update(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        update: Update,
    ) -> Result<(), ProtocolError> {
        self.take_update(world, sequence, update, Carrier::Update)?;
        world.finish_updates_unless_predicting();
        Ok(())
    }

    /// Hands an update to the world, or keeps it for later if its channel is not open yet.
    fn take_update(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        update: Update,
        carrier: Carrier,
    ) -> Result<(), ProtocolError> {
        if update.channel > self.last_channel || self.announced.contains(&update.channel) {
            self.early_count += 1;
            self.early.entry(update.channel).or_default().push((sequence, update));
            return if self.early_count > EARLY_UPDATES_MAX {
                Err(ProtocolError("too many updates are for actors that never came"))
            } else {
                Ok(())
            };
        }
        let actor = self.actor_on(update.channel).unwrap_or_default();
        world.apply_update(actor, UpdateKind::Later, |heap| {
            self.decode(heap, sequence, &update, carrier)
        })
    }

    /// Decodes an update, and returns the values that are to be written. One for a channel that has
    /// been closed has none.
    fn decode(
        &mut self,
        heap: &mut Heap,
        sequence: Sequence,
        update: &Update,
        carrier: Carrier,
    ) -> Result<ReceivedValues, ProtocolError> {
        let mut bytes = &update.values[..];
        let mut values = ReceivedValues::new();
        while !bytes.is_empty() && self.open.contains_key(&update.channel) {
            let slot = take::<u32>(&mut bytes)? as usize;
            if let Some(value) =
                self.decode_slot(heap, update.channel, slot, sequence, &mut bytes)?
                && (value.is_new || carrier == Carrier::Answer)
            {
                values.push(value);
            }
        }
        Ok(values)
    }

    /// Decodes one value and remembers it. Returns `None` if a later one has come already.
    fn decode_slot(
        &mut self,
        heap: &mut Heap,
        channel: ChannelId,
        slot: usize,
        sequence: Sequence,
        bytes: &mut &[u8],
    ) -> Result<Option<ReceivedValue>, ProtocolError> {
        let Some(copy) = self.open.get_mut(&channel) else { return Ok(None) };
        let declared = slot_of(&copy.layout, slot)?;
        let ty = declared.ty;
        let start = *bytes;
        let mut names = Vec::new();
        let actor_of = |id: NetId| {
            names.push(id);
            self.actors.get(&id).copied().unwrap_or_default()
        };
        let exact = Decoder { heap, actor_of }.value(bytes, ty)?;
        let mut value = exact.clone();
        quantise(heap, ty, &mut value, false);
        let old = copy.received.get(slot);
        if old.is_some_and(|old| old.sequence > sequence) {
            return Ok(None);
        }
        let is_new = match old {
            // This client has destroyed the copy, so its variables mean nothing any more.
            None if !heap.is_live(copy.actor) => false,
            // The roles in the defaults are the server's, and say nothing of what the copy has had.
            None if copy.layout.personal.contains(&Some(slot)) => {
                declared.read(heap, copy.actor) != value
            }
            // A game's scripts may blank a variable on a new copy, and count on the server's
            // value being written over that even if it is the default.
            None if heap.schema.foreign_engine => {
                copy.baseline[slot] != value || declared.read(heap, copy.actor) != value
            }
            None => copy.baseline[slot] != value,
            Some(old) => old.value != value,
        };
        if let Some(old) = old {
            for &id in &old.names {
                self.mentions.remove(&(id, channel, slot));
            }
        }
        self.mentions.extend(names.iter().map(|&id| (id, channel, slot)));
        let bytes =
            if names.is_empty() { Vec::new() } else { start[..start.len() - bytes.len()].to_vec() };
        copy.received.insert(slot, Received { sequence, value, names, bytes });
        let Slot { field, element, offset, .. } = *declared;
        Ok(Some(ReceivedValue { field, element, offset, value: exact, is_new }))
    }

    /// Ends the oldest pending predictions, and writes the exact values of their answers.
    pub fn answer(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        verdicts: Vec<message::PredictionAnswer>,
        updates: Vec<Update>,
    ) -> Result<(), ProtocolError> {
        for message::PredictionAnswer { is_accepted, twins, destroyed, state } in verdicts {
            let classes: Vec<(ClassId, bool)> =
                twins.iter().map(|&(class, id)| (ClassId(class), id.is_some())).collect();
            let is_followed = |actor: ObjId| self.open.values().any(|copy| copy.actor == actor);
            let survives = |actor: ObjId| {
                self.id_of(actor).is_some_and(|id| !destroyed.contains(&id)) && is_followed(actor)
            };
            let spawned = world
                .resolve_prediction(&ServerAnswer {
                    is_accepted,
                    twins: &classes,
                    survives: &survives,
                    state: state.as_deref(),
                })
                .ok_or(ProtocolError("an answer is to no prediction"))?;
            for (id, actor) in
                twins.iter().zip(spawned).filter_map(|(&(_, id), actor)| id.zip(actor))
            {
                self.twins.insert(id, actor);
                if world.heap.is_live(actor) {
                    self.link(id, actor);
                }
            }
        }
        for update in updates {
            self.take_update(world, sequence, update, Carrier::Answer)?;
        }
        Ok(())
    }

    /// Plays a sound or an animation from another player's prediction, if its actor is here.
    pub fn play_forwarded(&mut self, world: &mut World, id: NetId, playback: ForwardedPlayback) {
        if let Some(actor) = self.actors.get(&id).and_then(|&actor| world.heap.live(actor)) {
            world.play_forwarded(actor, playback);
        }
    }

    /// Stops following a channel, and gives its copy.
    fn end(&mut self, channel: ChannelId) -> Option<ObjId> {
        let copy = self.open.swap_remove(&channel)?;
        for (slot, received) in copy.received.iter() {
            for &id in &received.names {
                self.mentions.remove(&(id, channel, slot));
            }
        }
        Some(copy.actor)
    }

    /// Ends a channel, and destroys its copy.
    pub fn close(&mut self, world: &mut World, channel: ChannelId) {
        if let Some(actor) = self.end(channel) {
            world.close_copy(actor);
        }
    }

    /// Applies a channel's last update, ends the channel, and leaves its copy to this client.
    pub fn tear_off(&mut self, world: &mut World, last: Update) -> Result<(), ProtocolError> {
        let channel = last.channel;
        self.update(world, Sequence::MAX, last)?;
        world.finish_updates();
        if let Some(actor) = self.end(channel).filter(|&actor| world.heap.is_live(actor)) {
            world.tear_off(actor);
        }
        Ok(())
    }

    /// Makes a replicated call, unless its actor is gone or torn off.
    pub fn call(&mut self, world: &mut World, call: &CallMessage) -> Result<(), ProtocolError> {
        let actor_of = |id: NetId| self.actors.get(&id).copied().unwrap_or_default();
        let Some(actor) =
            world.heap.live(actor_of(call.actor)).filter(|&actor| !world.is_torn_off(actor))
        else {
            return Ok(());
        };
        let function = function_of(&world.heap, actor, call.function)?;
        if world.schema()[function].rule.is_none() {
            return Err(ProtocolError("a call is of a function that is not replicated"));
        }
        let arguments =
            Decoder { heap: &mut world.heap, actor_of }.arguments(&call.arguments, function)?;
        world.receive_call(&RemoteCall { actor, function, arguments, is_mine: call.is_mine });
        Ok(())
    }
}

/// Checks the description of a new actor, and creates its copy.
fn create(world: &mut World, birth: &Birth) -> Result<ObjId, ProtocolError> {
    let schema = world.schema();
    let class = ClassId(birth.class);
    if birth.class as usize >= schema.classes.len() || !schema.is_actor(class) {
        return Err(ProtocolError("an actor is of no actor class"));
    }
    if birth.is_controller && !schema.descends(class, world.bindings().classes.controller) {
        return Err(ProtocolError("the client's controller is no `PlayerController`"));
    }
    let [x, y, z] = birth.location;
    let rotation =
        birth.rotation.map(|parts| Rotator::from_parts(parts.map(|part| i32::from(part) << 8)));
    let actor = world.create_copy(class, &birth.name, birth.role, Vector::new(x, y, z), rotation);
    if birth.is_controller {
        world.set_local_controller(actor);
    }
    Ok(actor)
}
