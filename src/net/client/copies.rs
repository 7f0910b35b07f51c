//! A client's copies of the server's actors, and applying updates to them.
//!
//! Invariant: each variable remembers the update that last set it, so it never goes back, and the
//! value, so that sending it again does nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, Value};
use crate::net::ProtocolError;
use crate::net::codec::{Decoder, function_of, keep_arrays};
use crate::net::layout::{Layout, Layouts, Slot};
use crate::net::message::{Birth, Call, ChannelId, NetId, Open, Sequence, Update, take};
use crate::schema::{ClassId, Flags, Type};
use crate::source::Map;
use crate::trace::Kind;
use crate::world::{RemoteCall, World};

/// The most updates that may wait for their opens, which only a broken server could exceed.
const EARLY_UPDATES_MAX: usize = 1 << 20;

struct Copy {
    actor: ObjId,
    layout: Arc<Layout>,
    /// What counts as received until something else is.
    baseline: Arc<[Value]>,
    /// By slot.
    received: BTreeMap<usize, Received>,
}

struct Received {
    sequence: Sequence,
    value: Value,
    /// The actors that it names, and if there are any its bytes: it is read again when one arrives.
    names: Vec<NetId>,
    bytes: Vec<u8>,
}

/// The slots of a copy that an update changes, with their values.
type Changes = Vec<(usize, Value)>;

#[derive(Default)]
pub struct Copies {
    open: Map<ChannelId, Copy>,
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
        for Open { actor: id, birth, first } in &opens {
            let (actor, baseline) = match birth {
                Some(birth) => (create(world, birth)?, None),
                None => (
                    *self.actors.get(id).ok_or(ProtocolError("there is no such placed actor"))?,
                    self.kept.get(id).cloned(),
                ),
            };
            let layout = self.layouts.of(world, actor);
            self.link(*id, actor);
            self.announced.remove(&first.channel);
            self.open.insert(
                first.channel,
                Copy {
                    actor,
                    baseline: baseline.unwrap_or_else(|| layout.defaults.clone()),
                    layout,
                    received: BTreeMap::new(),
                },
            );
            if birth.is_some() {
                world.begin_copy(actor);
            }
        }
        for Open { birth, first, .. } in &opens {
            let changes = self.read(world, 0, first)?;
            let Some(actor) = self.apply(world, first.channel, changes, true) else { continue };
            if let Some(birth) = birth {
                world.fire(actor, world.host.bound.events.post_net_begin_play, ());
                birth.is_temporary.then(|| self.end(first.channel));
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
        let mentions_of =
            |id: NetId| self.mentions.range((id, ChannelId(0), 0)..).take_while(move |entry| entry.0 == id);
        let waiting: Vec<(ChannelId, usize)> = arrived
            .flat_map(mentions_of)
            .map(|entry| (entry.1, entry.2))
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        for slots in waiting.chunk_by(|a, b| a.0 == b.0) {
            let (channel, mut changes) = (slots[0].0, Changes::new());
            for &(_, slot) in slots {
                let Some(received) = self.open.get(&channel).and_then(|copy| copy.received.get(&slot)) else {
                    continue;
                };
                let (sequence, bytes) = (received.sequence, received.bytes.clone());
                changes.extend(
                    self.read_slot(world, channel, slot, sequence, &mut &bytes[..])?.map(|value| (slot, value)),
                );
            }
            self.apply(world, channel, changes, false);
        }
        Ok(())
    }

    pub fn update(&mut self, world: &mut World, sequence: Sequence, update: Update) -> Result<(), ProtocolError> {
        if update.channel > self.last_channel || self.announced.contains(&update.channel) {
            self.early_count += 1;
            self.early.entry(update.channel).or_default().push((sequence, update));
            return if self.early_count > EARLY_UPDATES_MAX {
                Err(ProtocolError("too many updates are for actors that never came"))
            } else {
                Ok(())
            };
        }
        let changes = self.read(world, sequence, &update)?;
        self.apply(world, update.channel, changes, false);
        Ok(())
    }

    /// Takes in an update, and gives what is new in it.
    fn read(&mut self, world: &mut World, sequence: Sequence, update: &Update) -> Result<Changes, ProtocolError> {
        let (mut bytes, mut changes) = (&update.values[..], Changes::new());
        while !bytes.is_empty() && self.open.contains_key(&update.channel) {
            let slot = take::<u32>(&mut bytes)? as usize;
            changes
                .extend(self.read_slot(world, update.channel, slot, sequence, &mut bytes)?.map(|value| (slot, value)));
        }
        Ok(changes)
    }

    fn read_slot(
        &mut self,
        world: &mut World,
        channel: ChannelId,
        slot: usize,
        sequence: Sequence,
        bytes: &mut &[u8],
    ) -> Result<Option<Value>, ProtocolError> {
        let Some(copy) = self.open.get_mut(&channel) else { return Ok(None) };
        let ty =
            copy.layout.slots.get(slot).ok_or(ProtocolError("an update has a variable that its actor does not"))?.ty;
        let (start, mut names) = (*bytes, Vec::new());
        let actor_of = |id: NetId| {
            names.push(id);
            self.actors.get(&id).copied().unwrap_or_default()
        };
        let value = Decoder { heap: &mut world.heap, actor_of }.value(bytes, ty)?;
        let old = copy.received.get(&slot);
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
        old.iter().flat_map(|old| &old.names).for_each(|&id| _ = self.mentions.remove(&(id, channel, slot)));
        self.mentions.extend(names.iter().map(|&id| (id, channel, slot)));
        let bytes = if names.is_empty() { Vec::new() } else { start[..start.len() - bytes.len()].to_vec() };
        let news = is_news.then(|| value.clone());
        copy.received.insert(slot, Received { sequence, value, names, bytes });
        Ok(news)
    }

    /// Writes values to a copy and calls its events. Gives the copy, if it is still there.
    fn apply(&mut self, world: &mut World, channel: ChannelId, changes: Changes, is_first: bool) -> Option<ObjId> {
        let Copy { actor, layout, .. } = self
            .open
            .get(&channel)
            .filter(|copy| world.heap.is_live(copy.actor) && (is_first || !changes.is_empty()))?;
        let (actor, bound) = (*actor, world.host.bound);
        let old_trigger = world.get(actor, bound.actor.client_trigger);
        let slots: Vec<&Slot> = changes.iter().map(|&(slot, _)| &layout.slots[slot]).collect();
        for (slot, (_, value)) in slots.iter().zip(changes) {
            write(world, actor, slot, value);
            if !is_first {
                world.trace(Kind::Rep, actor, |heap| describe(heap, actor, slot));
            }
        }
        let has = |offset: u32| slots.iter().any(|slot| slot.offset == offset);
        let has_toggled =
            has(bound.actor.client_trigger.offset) && world.get(actor, bound.actor.client_trigger) != old_trigger;
        if [bound.actor.location.offset, bound.actor.collides.offset, bound.actor.radius.offset].into_iter().any(has) {
            world.collision_changed(actor);
        }
        if has(bound.actor.location.offset) {
            world.update_touches(actor);
        }
        for variable in slots.chunk_by(|a, b| a.field == b.field) {
            let field = &world.schema()[variable[0].field];
            if field.flags.contains(Flags::REPNOTIFY) {
                world.fire(actor, bound.events.replicated_event, (field.name,));
            }
        }
        if has_toggled {
            world.fire(actor, bound.events.client_trigger, ());
        }
        if world.get(actor, bound.actor.net_notify) {
            world.fire(actor, bound.events.post_net_receive, ());
        }
        world.heap.live(actor)
    }

    /// Stops following a channel, and gives its copy.
    fn end(&mut self, channel: ChannelId) -> Option<ObjId> {
        let copy = self.open.remove(&channel)?;
        for (&slot, received) in &copy.received {
            received.names.iter().for_each(|&id| _ = self.mentions.remove(&(id, channel, slot)));
        }
        Some(copy.actor)
    }

    pub fn close(&mut self, world: &mut World, channel: ChannelId) {
        self.end(channel).into_iter().for_each(|actor| world.destroy_anyway(actor));
    }

    pub fn tear_off(&mut self, world: &mut World, last: Update) -> Result<(), ProtocolError> {
        let channel = last.channel;
        self.update(world, Sequence::MAX, last)?;
        if let Some(actor) = self.end(channel).filter(|&actor| world.heap.is_live(actor)) {
            world.tear_off(actor);
        }
        Ok(())
    }

    pub fn call(&mut self, world: &mut World, call: &Call) -> Result<(), ProtocolError> {
        let actor_of = |id: NetId| self.actors.get(&id).copied().unwrap_or_default();
        let Some(actor) = world.heap.live(actor_of(call.actor)).filter(|&actor| !world.is_torn_off(actor)) else {
            return Ok(());
        };
        let function = function_of(&world.heap, actor, call.function)?;
        if world.schema()[function].rule.is_none() {
            return Err(ProtocolError("a call is of a function that is not replicated"));
        }
        let arguments = Decoder { heap: &mut world.heap, actor_of }.arguments(&call.arguments, function)?;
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
    let ([x, y, z], rotation) =
        (birth.location, birth.rotation.map(|parts| Rotator::from_parts(parts.map(|part| i32::from(part) << 8))));
    let actor = world.create_copy(class, &birth.name, birth.role, Vector::new(x, y, z), rotation);
    if birth.is_controller {
        world.set_local_controller(actor);
    }
    Ok(actor)
}

fn write(world: &mut World, actor: ObjId, slot: &Slot, mut value: Value) {
    let hook = world.schema()[slot.field].hook;
    hook.into_iter().for_each(|hook| world.refresh(actor, hook));
    let mut words = slot.words(&world.heap, actor).to_vec();
    if world.schema().holds_arrays(slot.ty) {
        keep_arrays(world.schema(), slot.ty, &mut value, world.heap.load(slot.ty, &words));
    }
    world.heap.store(slot.ty, &value, &mut words);
    world.heap.write(actor, slot.offset, &words);
    hook.into_iter().for_each(|hook| world.notify(actor, hook));
}

/// `Variable=Value`, with an actor as its name.
fn describe(heap: &crate::heap::Heap, actor: ObjId, slot: &Slot) -> String {
    let words = slot.words(heap, actor);
    let named = matches!(slot.ty, Type::Object(_))
        .then(|| ObjId(words[0]))
        .filter(|&object| heap.is_live(object) && heap.schema.is_actor(heap.class_of(object)));
    let value = named.map_or_else(|| heap.cast_text(slot.ty, words), |actor| heap.name_text(actor).into_owned());
    format!(
        "{}{}={value}",
        heap.schema.text(heap.schema[slot.field].name),
        slot.element.map_or(String::new(), |index| format!("[{index}]"))
    )
}
