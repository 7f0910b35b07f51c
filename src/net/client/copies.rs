//! A client's copies of the server's actors, and applying updates to them.
//!
//! Invariant: each variable remembers the update that last set it, so it never goes back, and the
//! value, so that sending it again does nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use smallvec::SmallVec;

use super::notice::Notice;
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, Value};
use crate::net::ProtocolError;
use crate::net::codec::{Decoder, function_of, quantise};
use crate::net::layout::{Layout, Layouts};
use crate::net::message::{self, Birth, Call, ChannelId, NetId, Open, Sequence, Update, take};
use crate::net::slots::SlotMap;
use crate::schema::ClassId;
use crate::source::{Map, OrderedMap};
use crate::world::{Cue, RemoteCall, Verdict, World};

/// The most updates that may wait for their opens, which only a broken server could exceed.
const EARLY_UPDATES_MAX: usize = 1 << 20;

#[derive(Clone)]
struct Copy {
    actor: ObjId,
    layout: Arc<Layout>,
    /// What counts as received until something else is.
    baseline: Arc<[Value]>,
    received: SlotMap<Received, 1>,
}

#[derive(Clone)]
struct Received {
    sequence: Sequence,
    value: Value,
    /// The actors that it names, and if there are any its bytes: it is read again when one arrives.
    names: Vec<NetId>,
    bytes: Vec<u8>,
}

/// The slots of a copy to write, with their values, and whether each is news.
type Changes = SmallVec<[(usize, Value, bool); 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Update,
    /// Its values are written even if they are no news, since they are exact.
    Answer,
}

#[derive(Clone, Default)]
pub struct Copies {
    /// Side by side in about the order in which updates come.
    open: OrderedMap<ChannelId, Copy>,
    actors: Map<NetId, ObjId>,
    ids: Map<ObjId, NetId>,
    /// The values that the placed actors started with.
    kept: Map<NetId, Arc<[Value]>>,
    layouts: Layouts,
    /// The highest channel that the server has opened, and those whose opens are being held back.
    last_channel: ChannelId,
    announced: BTreeSet<ChannelId>,
    /// Updates that have overtaken their opens.
    early: Map<ChannelId, Vec<(Sequence, Update)>>,
    early_count: usize,
    /// An actor, and the channel and slot of a value that names it.
    mentions: BTreeSet<(NetId, ChannelId, usize)>,
    /// The actors that accepted predictions spawned here, until the server's twins are opened.
    twins: Map<NetId, ObjId>,
    notices: Vec<Notice>,
}

impl Copies {
    /// Every machine creates the placed actors first and in one order, so their ids are known.
    pub fn keep(&mut self, world: &World, placed: &[ObjId]) {
        for &actor in placed {
            let id = NetId(world.serial(actor));
            self.link(id, actor);
            self.kept.insert(id, self.layouts.of(world, actor).placed_values(world, actor));
        }
    }

    fn link(&mut self, id: NetId, actor: ObjId) {
        self.actors.insert(id, actor);
        self.ids.insert(actor, id);
    }

    pub fn id_of(&self, actor: ObjId) -> Option<NetId> {
        self.ids.get(&actor).copied()
    }

    /// The actor has been destroyed.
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

    /// All get as far as their first state before any gets its values, so that their references
    /// to each other are good from the start.
    pub fn open(&mut self, world: &mut World, opens: Vec<Open>) -> Result<(), ProtocolError> {
        let mut is_twin = Vec::with_capacity(opens.len());
        for Open { actor: id, birth, first } in &opens {
            self.announced.remove(&first.channel);
            let twin = self.twins.remove(id);
            is_twin.push(twin.is_some_and(|twin| world.heap.is_live(twin)));
            let (actor, baseline) = match (birth, twin) {
                (Some(birth), Some(twin)) if world.heap.is_live(twin) => {
                    world.adopt(twin, &birth.name, birth.role);
                    (twin, None)
                }
                // It has had its short life here already.
                (Some(birth), Some(_)) if birth.is_temporary => continue,
                (Some(birth), _) => (create(world, birth)?, None),
                (None, _) => (
                    *self.actors.get(id).ok_or(ProtocolError("there is no such placed actor"))?,
                    Some(
                        self.kept
                            .get(id)
                            .cloned()
                            .ok_or(ProtocolError("there is no such placed actor"))?,
                    ),
                ),
            };
            let layout = self.layouts.of(world, actor);
            self.link(*id, actor);
            let baseline = baseline
                .filter(|values: &Arc<[Value]>| values.len() == layout.slots.len())
                .unwrap_or_else(|| layout.defaults.clone());
            self.open.insert(
                first.channel,
                Copy { actor, baseline, layout, received: SlotMap::default() },
            );
            if birth.is_some() && twin != Some(actor) {
                world.begin_copy(actor);
            }
        }
        for (Open { birth, first, .. }, is_twin) in opens.iter().zip(is_twin) {
            let Some(Copy { actor, layout, .. }) = self.open.get(&first.channel) else { continue };
            let (actor, layout, movement) = (*actor, layout.clone(), world.movement_offsets());
            if is_twin || birth.is_none() {
                world.roll_back();
            }
            let mut changes = self.read(world, 0, first, Source::Update)?;
            // A twin keeps the place that it has reached.
            changes.retain(|&mut (slot, ..)| {
                !is_twin || !movement.contains(&layout.slots[slot].offset)
            });
            self.write(world, first.channel, changes, true);
            self.settle(world);
            if birth.is_some() && !is_twin {
                world.fire(actor, world.host.bound.events.post_net_begin_play, ());
            }
            if birth.as_ref().is_some_and(|birth| birth.is_temporary) {
                self.end(first.channel);
            }
        }
        for Open { first, .. } in &opens {
            for (sequence, update) in self.early.remove(&first.channel).unwrap_or_default() {
                self.early_count -= 1;
                self.update(world, sequence, update)?;
            }
        }
        self.fill_references(world, opens.iter().map(|open| open.actor))
    }

    /// Sets the variables that were waiting for actors which have now arrived.
    fn fill_references(
        &mut self,
        world: &mut World,
        arrived: impl Iterator<Item = NetId>,
    ) -> Result<(), ProtocolError> {
        let mentions_of = |id: NetId| {
            self.mentions.range((id, ChannelId(0), 0)..).take_while(move |entry| entry.0 == id)
        };
        let waiting: Vec<(ChannelId, usize)> = arrived
            .flat_map(mentions_of)
            .map(|entry| (entry.1, entry.2))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        for slots in waiting.chunk_by(|a, b| a.0 == b.0) {
            let (channel, mut changes) = (slots[0].0, Changes::new());
            for &(_, slot) in slots {
                let Some(received) =
                    self.open.get(&channel).and_then(|copy| copy.received.get(slot))
                else {
                    continue;
                };
                let (sequence, bytes) = (received.sequence, received.bytes.clone());
                world.roll_back();
                let value = self.read_slot(world, channel, slot, sequence, &mut &bytes[..])?;
                changes.extend(
                    value.filter(|&(_, is_news)| is_news).map(|(value, _)| (slot, value, true)),
                );
            }
            self.write(world, channel, changes, false);
        }
        self.settle(world);
        Ok(())
    }

    /// Takes in an update. With no prediction pending, its script is told at once.
    pub fn update(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        update: Update,
    ) -> Result<(), ProtocolError> {
        self.take_update(world, sequence, update, Source::Update)?;
        if !world.has_pending_predictions() {
            self.settle(world);
        }
        Ok(())
    }

    fn take_update(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        update: Update,
        source: Source,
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
        world.roll_back();
        let changes = self.read(world, sequence, &update, source)?;
        self.write(world, update.channel, changes, false);
        Ok(())
    }

    /// Decodes an update, and gives what is to be written of it.
    fn read(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        update: &Update,
        source: Source,
    ) -> Result<Changes, ProtocolError> {
        let (mut bytes, mut changes) = (&update.values[..], Changes::new());
        while !bytes.is_empty() && self.open.contains_key(&update.channel) {
            let slot = take::<u32>(&mut bytes)? as usize;
            let value = self.read_slot(world, update.channel, slot, sequence, &mut bytes)?;
            if let Some((value, is_news)) =
                value.filter(|&(_, is_news)| is_news || source == Source::Answer)
            {
                changes.push((slot, value, is_news));
            }
        }
        Ok(changes)
    }

    /// A value, and whether it differs from the last one received. `None` if a later one has come.
    fn read_slot(
        &mut self,
        world: &mut World,
        channel: ChannelId,
        slot: usize,
        sequence: Sequence,
        bytes: &mut &[u8],
    ) -> Result<Option<(Value, bool)>, ProtocolError> {
        let Some(copy) = self.open.get_mut(&channel) else { return Ok(None) };
        let ty = copy
            .layout
            .slots
            .get(slot)
            .ok_or(ProtocolError("an update has a variable that its actor does not"))?
            .ty;
        let (start, mut names) = (*bytes, Vec::new());
        let actor_of = |id: NetId| {
            names.push(id);
            self.actors.get(&id).copied().unwrap_or_default()
        };
        let exact = Decoder { heap: &mut world.heap, actor_of }.value(bytes, ty)?;
        let mut value = exact.clone();
        quantise(&world.heap, ty, &mut value, false);
        let old = copy.received.get(slot);
        if old.is_some_and(|old| old.sequence > sequence) {
            return Ok(None);
        }
        // The roles in the defaults are the server's, and say nothing of what the copy has had.
        let is_news = match old {
            None if copy.layout.personal.contains(&Some(slot)) => {
                copy.layout.slots[slot].read(&world.heap, copy.actor) != value
            }
            old => *old.map_or(&copy.baseline[slot], |old| &old.value) != value,
        };
        old.iter()
            .flat_map(|old| &old.names)
            .for_each(|&id| _ = self.mentions.remove(&(id, channel, slot)));
        self.mentions.extend(names.iter().map(|&id| (id, channel, slot)));
        let bytes =
            if names.is_empty() { Vec::new() } else { start[..start.len() - bytes.len()].to_vec() };
        copy.received.insert(slot, Received { sequence, value, names, bytes });
        Ok(Some((exact, is_news)))
    }

    /// Writes values to a copy. Its script is told when the values have [settled](Copies::settle).
    fn write(&mut self, world: &mut World, channel: ChannelId, changes: Changes, is_first: bool) {
        let Some(Copy { actor, layout, .. }) =
            self.open.get(&channel).filter(|copy| world.heap.is_live(copy.actor))
        else {
            return;
        };
        let mut notice = Notice::new(*actor, is_first);
        changes.into_iter().for_each(|(slot, value, is_news)| {
            notice.write(world, &layout.slots[slot], value, is_news)
        });
        self.notices.push(notice);
    }

    /// Applies the pending predictions again, and then tells scripts what has come.
    pub fn settle(&mut self, world: &mut World) {
        world.reapply();
        self.notices.drain(..).for_each(|notice| notice.deliver(world));
        world.announce_answers();
    }

    /// Ends the oldest pending predictions, and writes the exact values of their answers.
    pub fn answer(
        &mut self,
        world: &mut World,
        sequence: Sequence,
        verdicts: Vec<message::Verdict>,
        updates: Vec<Update>,
    ) -> Result<(), ProtocolError> {
        for message::Verdict { is_accepted, twins, destroyed } in verdicts {
            let classes: Vec<(ClassId, bool)> =
                twins.iter().map(|&(class, id)| (ClassId(class), id.is_some())).collect();
            let is_followed = |actor: ObjId| self.open.values().any(|copy| copy.actor == actor);
            let survives = |actor: ObjId| {
                self.id_of(actor).is_some_and(|id| !destroyed.contains(&id)) && is_followed(actor)
            };
            let spawned = world
                .settle(&Verdict { is_accepted, twins: &classes, survives: &survives })
                .ok_or(ProtocolError("an answer is to no prediction"))?;
            for (id, actor) in
                twins.iter().zip(spawned).filter_map(|(&(_, id), actor)| id.zip(actor))
            {
                self.twins.insert(id, actor);
                world.heap.is_live(actor).then(|| self.link(id, actor));
            }
        }
        updates
            .into_iter()
            .try_for_each(|update| self.take_update(world, sequence, update, Source::Answer))
    }

    pub fn cue(&mut self, world: &mut World, id: NetId, cue: Cue) {
        if let Some(actor) = self.actors.get(&id).and_then(|&actor| world.heap.live(actor)) {
            world.play_cue(actor, cue);
        }
    }

    /// Stops following a channel, and gives its copy.
    fn end(&mut self, channel: ChannelId) -> Option<ObjId> {
        let copy = self.open.swap_remove(&channel)?;
        for (slot, received) in copy.received.iter() {
            received.names.iter().for_each(|&id| _ = self.mentions.remove(&(id, channel, slot)));
        }
        Some(copy.actor)
    }

    pub fn close(&mut self, world: &mut World, channel: ChannelId) {
        self.end(channel).into_iter().for_each(|actor| world.close_copy(actor));
    }

    pub fn tear_off(&mut self, world: &mut World, last: Update) -> Result<(), ProtocolError> {
        let channel = last.channel;
        self.update(world, Sequence::MAX, last)?;
        self.settle(world);
        if let Some(actor) = self.end(channel).filter(|&actor| world.heap.is_live(actor)) {
            world.tear_off(actor);
        }
        Ok(())
    }

    pub fn call(&mut self, world: &mut World, call: &Call) -> Result<(), ProtocolError> {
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
        world.receive_call(&RemoteCall { actor, function, arguments });
        Ok(())
    }
}

fn create(world: &mut World, birth: &Birth) -> Result<ObjId, ProtocolError> {
    let (schema, class) = (world.schema(), ClassId(birth.class));
    if birth.class as usize >= schema.classes.len() || !schema.is_actor(class) {
        return Err(ProtocolError("an actor is of no actor class"));
    } else if birth.is_controller && !schema.descends(class, world.host.bound.classes.controller) {
        return Err(ProtocolError("the client's controller is no `PlayerController`"));
    }
    let ([x, y, z], rotation) = (
        birth.location,
        birth.rotation.map(|parts| Rotator::from_parts(parts.map(|part| i32::from(part) << 8))),
    );
    let actor = world.create_copy(class, &birth.name, birth.role, Vector::new(x, y, z), rotation);
    if birth.is_controller {
        world.set_local_controller(actor);
    }
    Ok(actor)
}
