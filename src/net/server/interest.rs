//! Decides which actors the server must visit in a tick, and keeps their last known values.
//!
//! By the rules of replication, the server considers every actor at its `NetUpdateFrequency`. But
//! that finds nothing unless the actor has been written, or something that its relevancy or its
//! values rest on has changed: its owners, an actor that it refers to, or a viewpoint. Such an
//! actor is woken, and visited at its next net update. All others cost nothing.
//!
//! Invariant: an actor that is neither woken nor queued has nothing to send to any client.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use smallvec::SmallVec;

use super::channel::{Channel, SlotChange, SlotChanges};
use super::channel_table::{ChannelTable, Row};
use super::connection::Player;
use super::horizon::{CullSpheres, Sphere};
use crate::heap::{Heap, ObjId, Value};
use crate::net::message::NetId;
use crate::source::Map;
use crate::world::{Layout, Outgoing, SlotBlock, World, role};

/// What the server keeps about one actor.
#[derive(Clone, Default)]
pub struct Replica {
    actor: ObjId,
    id: NetId,
    /// Its owner when it was last written, to notice a change by.
    owner: ObjId,
    /// The tick under which it is in the queue.
    queued: Option<i64>,
    /// Set from when some client first gets the actor.
    pub shadow: Option<Shadow>,
    /// For a placed actor that clients keep: its values, and their role, as they start there.
    pub placed: Option<(Arc<[Value]>, u8)>,
}

/// An actor's replicated values, quantised, as of the last visit.
#[derive(Clone)]
pub struct Shadow {
    pub layout: Arc<Layout>,
    pub values: Vec<Value>,
    /// The actor's words from which the values were read. Nearly all are unchanged at the next
    /// visit, which is told without loading any value.
    words: Vec<u32>,
    /// How many collections the heap had had by then, since a later one may give an old id to a new
    /// text. It is `None` if the words say nothing, as when one refers to a destroyed actor.
    collections: Option<u64>,
    pub row: Row,
}

impl Shadow {
    /// The slots whose values may have changed since this was last called.
    fn take_written_slots(&mut self, heap: &Heap, actor: ObjId) -> SmallVec<[usize; 16]> {
        let stored = heap.span(actor, 0, self.words.len() as u32);
        if self.collections.replace(heap.collections()) != Some(heap.collections()) {
            self.words.copy_from_slice(stored);
            return (0..self.values.len()).collect();
        }
        let mut written = SmallVec::new();
        for SlotBlock { slots, words } in &self.layout.blocks {
            if self.words[words.clone()] == stored[words.clone()] {
                continue;
            }
            for &index in slots {
                let mut words = self.layout.slots[index].word_range();
                if words.any(|at| self.words[at] != stored[at]) {
                    written.push(index);
                }
            }
            self.words[words.clone()].copy_from_slice(&stored[words.clone()]);
        }
        written
    }
}

/// The replication state of all actors.
#[derive(Clone, Default)]
pub struct Replicas {
    /// By the slot of the actor.
    all: Vec<Option<Box<Replica>>>,
    pub channels: ChannelTable,
    by_id: Map<NetId, ObjId>,
    /// The actors that may have something to send, until [`Replicas::take_due`] sorts them out.
    woken: Vec<ObjId>,
    /// The woken actors that wait for their next net update, by tick.
    queue: BTreeMap<i64, SmallVec<[ObjId; 16]>>,
    /// Pairs of an owner and an actor that it owns directly.
    children: BTreeSet<(ObjId, ObjId)>,
    /// An actor, and the holder and slot of a replicated value that refers to it.
    referrers: BTreeSet<(ObjId, ObjId, usize)>,
    pub culled: CullSpheres,
}

/// Which clients an actor is relevant to.
#[derive(Clone, Copy)]
pub enum Relevancy {
    Nobody,
    /// Only those that are tied to it: they own it, instigated it, or view it or an owner of it.
    Tied,
    /// Those that are tied to it, and those whose viewpoint is in this sphere and in sight.
    Within(Sphere),
    Everybody,
}

impl Relevancy {
    pub fn of(world: &World, actor: ObjId) -> Relevancy {
        let vars = &world.bindings().actor;
        let is_noticeable = !world.get(actor, vars.hidden)
            || world.get(actor, vars.blocks)
            || world.heap.get_live(actor, vars.ambient_sound).is_some();
        if world.get(actor, vars.remote_role) == role::NONE {
            Relevancy::Nobody
        } else if world.get(actor, vars.always_relevant) || world.is_permanent(actor) {
            Relevancy::Everybody
        } else if world.get(actor, vars.only_relevant_to_owner) || !is_noticeable {
            Relevancy::Tied
        } else {
            Relevancy::Within(Sphere {
                centre: world.get(actor, vars.location),
                radius_squared: world.get(actor, vars.cull_distance_squared),
            })
        }
    }

    #[inline]
    pub fn includes(self, world: &World, actor: ObjId, player: &Player, is_owner: bool) -> bool {
        let is_tied = || {
            is_owner
                || world.is_or_is_owned_by(actor, player.view_target)
                || world.heap.get_live(actor, world.bindings().actor.instigator)
                    == Some(player.pawn)
        };
        match self {
            Relevancy::Nobody => false,
            Relevancy::Tied => is_tied(),
            Relevancy::Within(sphere) => {
                let is_seen = sphere.contains(player.viewpoint)
                    && world.has_line_of_sight(player.viewpoint, sphere.centre);
                is_seen || is_tied()
            }
            Relevancy::Everybody => true,
        }
    }
}

impl Replicas {
    /// For a world whose placed actors have not yet run any script.
    pub fn new(world: &World, placed: &[ObjId]) -> Replicas {
        let mut replicas = Replicas::default();
        for &actor in placed.iter().filter(|&&actor| world.is_server() && world.is_permanent(actor))
        {
            let values = world.layout_of(actor).placed_values(world, actor);
            replicas.entry(world, actor).placed =
                Some((values, world.get(actor, world.bindings().actor.remote_role)));
        }
        replicas
    }

    #[inline]
    fn get_mut(&mut self, actor: ObjId) -> Option<&mut Replica> {
        self.all.get_mut(actor.slot())?.as_deref_mut().filter(|replica| replica.actor == actor)
    }

    #[inline]
    pub fn get(&self, actor: ObjId) -> Option<&Replica> {
        self.all.get(actor.slot())?.as_deref().filter(|replica| replica.actor == actor)
    }

    /// The actor's replica, which is made if it has none.
    #[inline]
    pub fn entry(&mut self, world: &World, actor: ObjId) -> &mut Replica {
        if self.get(actor).is_none() {
            std::hint::cold_path();
            let id = NetId(world.serial(actor));
            self.all.resize_with(self.all.len().max(actor.slot() + 1), || None);
            self.all[actor.slot()] = Some(Box::new(Replica { actor, id, ..Replica::default() }));
            self.by_id.insert(id, actor);
        }
        self.get_mut(actor).expect("made above")
    }

    /// `None` for an id that is not, or no longer, an actor's.
    pub fn actor_of(&self, id: NetId) -> ObjId {
        self.by_id.get(&id).copied().unwrap_or_default()
    }

    #[inline]
    pub fn channel_mut(&mut self, actor: ObjId, client_index: usize) -> Option<&mut Channel> {
        self.with_channel(actor, client_index).map(|(_, channel)| channel)
    }

    /// The actor's values, and its channel to the client with that index.
    #[inline(always)]
    pub fn with_channel(
        &mut self,
        actor: ObjId,
        client_index: usize,
    ) -> Option<(&Shadow, &mut Channel)> {
        let (shadow, channels) = self.with_channels(actor)?;
        Some((shadow, channels.current(shadow.row, client_index)?))
    }

    /// The actor's values, and the table that has its channels.
    #[inline(always)]
    pub fn with_channels(&mut self, actor: ObjId) -> Option<(&Shadow, &mut ChannelTable)> {
        let replica = self.all.get(actor.slot())?.as_deref().filter(|it| it.actor == actor)?;
        Some((replica.shadow.as_ref()?, &mut self.channels))
    }

    pub fn row_of(&self, actor: ObjId) -> Option<Row> {
        Some(self.get(actor)?.shadow.as_ref()?.row)
    }

    /// Opens or ends a channel of an actor that has been [refreshed](Replicas::refresh).
    pub fn set_channel(&mut self, actor: ObjId, client_index: usize, channel: Option<Channel>) {
        if let Some(row) = self.row_of(actor) {
            self.channels.set(row, client_index, channel);
        }
    }

    /// Whether the client with that index has an open channel for the actor, and so can be sent
    /// its calls.
    pub fn takes_calls(&self, actor: ObjId, client_index: usize) -> bool {
        self.row_of(actor)
            .and_then(|row| self.channels.get(row, client_index))
            .is_some_and(|channel| !channel.is_spent)
    }

    /// The connection with that index has ended.
    pub fn forget_client(&mut self, client_index: usize) {
        self.channels.forget_client(client_index);
    }

    /// Has the actor visited at its first net update in or after `tick`.
    pub fn wake_at(&mut self, actor: ObjId, tick: i64) {
        if let Some(replica) =
            self.get_mut(actor).filter(|replica| replica.queued.is_none_or(|queued| tick < queued))
        {
            replica.queued = Some(tick);
            self.queue.entry(tick).or_default().push(actor);
        }
    }

    /// Wakes what has been written, and what depends on the actors that have been destroyed.
    pub fn notice_changes(&mut self, world: &mut World, outbox: &[Outgoing]) {
        for actor in world.heap.take_dirty() {
            if !world.is_in_world(actor) {
                continue;
            }
            world.record_path(actor);
            let owner = world.get(actor, world.bindings().actor.owner);
            let old_owner = std::mem::replace(&mut self.entry(world, actor).owner, owner);
            if owner != old_owner {
                self.children.remove(&(old_owner, actor));
                if owner != ObjId::NONE {
                    self.children.insert((owner, actor));
                }
                self.wake_descendants(actor);
            }
            self.woken.push(actor);
        }
        for actor in outbox.iter().filter_map(Outgoing::destroyed) {
            world.forget_path(actor);
            self.wake_descendants(actor);
            let later = self.referrers.range((actor, ObjId::NONE, 0)..);
            let holders: Vec<ObjId> =
                later.take_while(|entry| entry.0 == actor).map(|entry| entry.1).collect();
            for holder in holders {
                self.woken.push(holder);
                if let Some(shadow) = self.get_mut(holder).and_then(|known| known.shadow.as_mut()) {
                    shadow.collections = None;
                }
            }
        }
    }

    /// Wakes all that the actor owns, however indirectly, since their owning player may have
    /// changed.
    fn wake_descendants(&mut self, actor: ObjId) {
        let mut seen = BTreeSet::new();
        let mut owners = vec![actor];
        while let Some(owner) = owners.pop() {
            let children =
                self.children.range((owner, ObjId::NONE)..).take_while(|entry| entry.0 == owner);
            for &(_, child) in children {
                if seen.insert(child) {
                    owners.push(child);
                }
            }
        }
        self.woken.extend(seen);
    }

    /// Brings a player's pawn and viewpoint up to date, and wakes the actors to which that matters.
    pub fn follow(&mut self, world: &World, player: &mut Player) {
        if !world.heap.is_live(player.controller) {
            return;
        }
        let pawn = world.heap.get_live(player.controller, world.bindings().controller.pawn);
        let pawn = pawn.unwrap_or_default();
        let view_target = world.view_target(player.controller);
        let viewpoint = world.get(view_target, world.bindings().actor.location);
        // For a new player, everything is about to be considered.
        let from = if player.is_new { viewpoint } else { player.viewpoint };
        self.woken.extend(player.horizon.crossed(&self.culled, from, viewpoint));
        if !player.is_new && (pawn, view_target) != (player.pawn, player.view_target) {
            self.woken.extend(world.actors());
        }
        player.pawn = pawn;
        player.view_target = view_target;
        player.viewpoint = viewpoint;
    }

    /// Returns the woken actors whose net update is in this tick, and queues the others for theirs.
    pub fn take_due(&mut self, world: &mut World) -> Vec<ObjId> {
        let now = world.tick_number();
        while let Some(entry) = self.queue.first_entry().filter(|entry| *entry.key() <= now) {
            let (tick, actors) = entry.remove_entry();
            for actor in actors {
                if let Some(replica) = self.get_mut(actor)
                    && replica.queued == Some(tick)
                {
                    replica.queued = None;
                    self.woken.push(actor);
                }
            }
        }
        let mut due = self.woken.split_off(0);
        due.retain(|&actor| {
            match world.next_net_update(actor).filter(|_| world.heap.is_live(actor)) {
                Some(tick) if tick > now => {
                    self.wake_at(actor, tick);
                    false
                }
                next => next.is_some(),
            }
        });
        due
    }

    /// The actor's relevancy. From now on, a viewpoint that crosses its cull sphere wakes it.
    pub fn relevancy(&mut self, world: &World, actor: ObjId) -> Relevancy {
        let relevancy = Relevancy::of(world, actor);
        let sphere = if let Relevancy::Within(sphere) = relevancy { Some(sphere) } else { None };
        self.culled.set(actor, sphere);
        relevancy
    }

    /// Reads the actor's present values, and tells its channels which have changed.
    pub fn refresh(&mut self, world: &mut World, actor: ObjId) -> &Shadow {
        let (shadow, changes) = self.read_changes(world, actor);
        let row = shadow.row;
        self.channels.note_changes(row, &changes);
        self.get(actor).and_then(|replica| replica.shadow.as_ref()).expect("it has just been read")
    }

    /// As [`Replicas::refresh`], but the caller must pass the changes on to each channel.
    pub fn read_changes(&mut self, world: &mut World, actor: ObjId) -> (&Shadow, SlotChanges) {
        self.entry(world, actor);
        let replica = self.all[actor.slot()].as_deref_mut().expect("it has just been entered");
        let shadow = replica.shadow.get_or_insert_with(|| {
            let layout = world.layout_of(actor);
            let words = layout.blocks.iter().map(|block| block.words.end).max().unwrap_or(0);
            Shadow {
                values: layout.defaults.to_vec(),
                words: vec![0; words],
                collections: None,
                layout,
                row: self.channels.new_row(actor),
            }
        });
        for &field in &shadow.layout.computed {
            // Reading it brings the stored words up to date.
            world.read_field(actor, field);
        }
        let mut changes = SlotChanges::new();
        for index in shadow.take_written_slots(&world.heap, actor) {
            let layout = &shadow.layout;
            let (slot, known) = (&layout.slots[index], &mut shadow.values[index]);
            let value = slot.read(&world.heap, actor);
            if value == *known {
                continue;
            }
            known.references(&mut |target| {
                self.referrers.remove(&(target, actor, index));
            });
            value.references(&mut |target| {
                if world.is_in_world(target) {
                    self.referrers.insert((target, actor, index));
                }
            });
            let old = std::mem::replace(known, value);
            if !layout.personal.contains(&Some(index)) {
                changes.push(SlotChange { slot: index, old, new: known.clone() });
            }
        }
        changes.sort_unstable_by_key(|change| change.slot);
        debug_assert!(
            shadow
                .layout
                .slots
                .iter()
                .zip(&shadow.values)
                .all(|(slot, known)| slot.read(&world.heap, actor) == *known),
            "a slot whose words are unchanged has the value that it had"
        );
        (shadow, changes)
    }

    /// Drops all that is kept about the actors destroyed in this tick, once their closes are sent.
    pub fn forget_destroyed(&mut self, outbox: &[Outgoing]) {
        for actor in outbox.iter().filter_map(Outgoing::destroyed) {
            let Some(replica) = self
                .all
                .get_mut(actor.slot())
                .and_then(|entry| entry.take_if(|replica| replica.actor == actor))
            else {
                continue;
            };
            self.by_id.remove(&replica.id);
            self.children.remove(&(replica.owner, actor));
            self.culled.set(actor, None);
            let Some(shadow) = replica.shadow else { continue };
            self.channels.free_row(shadow.row);
            for (index, value) in shadow.values.iter().enumerate() {
                value.references(&mut |target| {
                    self.referrers.remove(&(target, actor, index));
                });
            }
        }
    }
}
