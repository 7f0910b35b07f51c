//! Which actors the server must look at in a tick.
//!
//! By the rules it considers every actor at its `NetUpdateFrequency`. But considering one finds
//! nothing unless the actor has been written, or something that its relevancy or its values rest
//! on has changed. Such an actor is woken, and looked at when it is next up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::channel::{Channel, Channels};
use super::connection::Player;
use super::horizon::{Culled, Sphere};
use crate::heap::{ObjId, Value};
use crate::net::layout::{Layout, Layouts};
use crate::net::message::NetId;
use crate::source::Map;
use crate::world::{Outgoing, World, role};

/// What the server keeps about one actor.
#[derive(Clone, Default)]
pub struct Replica {
    actor: ObjId,
    id: NetId,
    owner: ObjId,
    /// The tick under which it is in the queue.
    queued: Option<i64>,
    /// From when some client first gets the actor.
    pub shadow: Option<Shadow>,
    /// For a placed actor that clients keep: its values, and their role, as they start there.
    pub placed: Option<(Arc<[Value]>, u8)>,
}

/// An actor's replicated values, quantised, as of the last look.
#[derive(Clone)]
pub struct Shadow {
    pub layout: Arc<Layout>,
    pub values: Vec<Value>,
    /// Of its channels.
    row: usize,
}

#[derive(Clone, Default)]
pub struct Replicas {
    /// By the slot of the actor.
    all: Vec<Option<Box<Replica>>>,
    channels: Channels,
    by_id: Map<NetId, ObjId>,
    layouts: Layouts,
    woken: Vec<ObjId>,
    queue: BTreeMap<i64, Vec<ObjId>>,
    /// Owner and child.
    children: BTreeSet<(ObjId, ObjId)>,
    /// An actor, and the holder and slot of a replicated value that refers to it.
    referrers: BTreeSet<(ObjId, ObjId, usize)>,
    pub culled: Culled,
}

/// Whether an actor is relevant to a client that has no special tie to it.
#[derive(Clone, Copy)]
pub enum Reach {
    Nobody,
    /// Only those that own it, view it or instigated it.
    Tied,
    Within(Sphere),
    Everybody,
}

impl Reach {
    fn of(world: &World, actor: ObjId) -> Reach {
        let vars = &world.host.bound.actor;
        let is_noticeable = !world.get(actor, vars.hidden)
            || world.get(actor, vars.blocks)
            || world.heap.get_live(actor, vars.ambient_sound).is_some();
        match () {
            _ if world.get(actor, vars.remote_role) == role::NONE => Reach::Nobody,
            _ if world.get(actor, vars.always_relevant) || world.is_permanent(actor) => {
                Reach::Everybody
            }
            _ if world.get(actor, vars.only_relevant_to_owner) || !is_noticeable => Reach::Tied,
            _ => Reach::Within(Sphere {
                centre: world.get(actor, vars.location),
                radius_squared: world.get(actor, vars.cull_distance_squared),
            }),
        }
    }

    #[inline]
    pub fn includes(self, world: &World, actor: ObjId, player: &Player, is_owner: bool) -> bool {
        let is_tied = || {
            is_owner
                || actor == player.view_target
                || world.heap.get_live(actor, world.host.bound.actor.instigator)
                    == Some(player.pawn)
        };
        match self {
            Reach::Nobody => false,
            Reach::Tied => is_tied(),
            Reach::Within(sphere) => sphere.contains(player.viewpoint) || is_tied(),
            Reach::Everybody => true,
        }
    }
}

impl Replicas {
    /// For a world whose placed actors have not yet run any script.
    pub fn new(world: &World, placed: &[ObjId]) -> Replicas {
        let mut replicas = Replicas::default();
        for &actor in placed.iter().filter(|&&actor| world.is_server() && world.is_permanent(actor))
        {
            let values = replicas.layouts.of(world, actor).placed_values(world, actor);
            replicas.entry(world, actor).placed =
                Some((values, world.get(actor, world.host.bound.actor.remote_role)));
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
    pub fn channel_mut(&mut self, actor: ObjId, seat: usize) -> Option<&mut Channel> {
        self.with_channel(actor, seat).map(|(_, channel)| channel)
    }

    /// The actor's values, and its channel to that seat.
    #[inline]
    pub fn with_channel(&mut self, actor: ObjId, seat: usize) -> Option<(&Shadow, &mut Channel)> {
        let shadow = self
            .all
            .get(actor.slot())?
            .as_deref()
            .filter(|replica| replica.actor == actor)?
            .shadow
            .as_ref()?;
        Some((shadow, self.channels.get_mut(shadow.row, seat)?))
    }

    fn row_of(&self, actor: ObjId) -> Option<usize> {
        Some(self.get(actor)?.shadow.as_ref()?.row)
    }

    /// Opens or ends a channel of an actor that has been [refreshed](Replicas::refresh).
    pub fn set_channel(&mut self, actor: ObjId, seat: usize, channel: Option<Channel>) {
        if let Some(row) = self.row_of(actor) {
            self.channels.set(row, seat, channel);
        }
    }

    pub fn takes_calls(&self, actor: ObjId, seat: usize) -> bool {
        self.row_of(actor)
            .and_then(|row| self.channels.get(row, seat))
            .is_some_and(|channel| !channel.is_spent)
    }

    /// The connection in that seat has ended.
    pub fn vacate(&mut self, seat: usize) {
        self.channels.free_seat(seat);
    }

    /// Has the actor looked at when it is next up, in that tick or later.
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
        for actor in world.heap.take_dirty().into_iter().filter(|&actor| world.is_in_world(actor)) {
            let owner = world.get(actor, world.host.bound.actor.owner);
            let old_owner = std::mem::replace(&mut self.entry(world, actor).owner, owner);
            if owner != old_owner {
                self.children.remove(&(old_owner, actor));
                self.children.extend((owner != ObjId::NONE).then_some((owner, actor)));
                self.wake_descendants(actor);
            }
            self.woken.push(actor);
        }
        for actor in outbox.iter().filter_map(Outgoing::destroyed) {
            self.wake_descendants(actor);
            self.woken.extend(
                self.referrers
                    .range((actor, ObjId::NONE, 0)..)
                    .take_while(|entry| entry.0 == actor)
                    .map(|entry| entry.1),
            );
        }
    }

    fn wake_descendants(&mut self, actor: ObjId) {
        let mut seen = BTreeSet::new();
        let mut owners = vec![actor];
        while let Some(owner) = owners.pop() {
            let children =
                self.children.range((owner, ObjId::NONE)..).take_while(|entry| entry.0 == owner);
            owners.extend(children.map(|entry| entry.1).filter(|&child| seen.insert(child)));
        }
        self.woken.extend(seen);
    }

    /// Brings a player's pawn and viewpoint up to date, and wakes the actors to which that matters.
    pub fn follow(&mut self, world: &World, player: &mut Player) {
        if !world.heap.is_live(player.controller) {
            return;
        }
        let (pawn, view_target) = (
            world
                .heap
                .get_live(player.controller, world.host.bound.controller.pawn)
                .unwrap_or_default(),
            world.view_target(player.controller),
        );
        let viewpoint = world.get(view_target, world.host.bound.actor.location);
        // For a new player, everything is about to be considered.
        let from = if player.is_new { viewpoint } else { player.viewpoint };
        self.woken.extend(player.horizon.crossed(&self.culled, from, viewpoint));
        if !player.is_new && (pawn, view_target) != (player.pawn, player.view_target) {
            self.woken.extend(world.actors());
        }
        (player.pawn, player.view_target, player.viewpoint) = (pawn, view_target, viewpoint);
    }

    /// The woken actors that are up in this tick. The others are queued for when they are.
    pub fn take_due(&mut self, world: &mut World) -> Vec<ObjId> {
        let now = world.host.tick;
        while let Some(entry) = self.queue.first_entry().filter(|entry| *entry.key() <= now) {
            let (tick, actors) = entry.remove_entry();
            for actor in actors {
                if self.get_mut(actor).is_some_and(|replica| {
                    replica.queued.take_if(|queued| *queued == tick).is_some()
                }) {
                    self.woken.push(actor);
                }
            }
        }
        let mut due = std::mem::take(&mut self.woken);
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

    /// The actor's reach, which from now on is watched for viewpoints that cross it.
    pub fn reach(&mut self, world: &World, actor: ObjId) -> Reach {
        let reach = Reach::of(world, actor);
        self.culled.set(actor, if let Reach::Within(sphere) = reach { Some(sphere) } else { None });
        reach
    }

    /// Reads the actor's present values, and tells its channels which have changed.
    pub fn refresh(&mut self, world: &mut World, actor: ObjId) {
        let layout = self.layouts.of(world, actor);
        self.entry(world, actor);
        let Some(replica) = self.all[actor.slot()].as_deref_mut() else { return };
        let shadow = replica.shadow.get_or_insert_with(|| Shadow {
            values: layout.defaults.to_vec(),
            layout: layout.clone(),
            row: self.channels.new_row(),
        });
        for (index, (slot, known)) in layout.slots.iter().zip(&mut shadow.values).enumerate() {
            if let Some(hook) = world.schema()[slot.field].hook.filter(|hook| hook.refreshes()) {
                world.refresh(actor, hook);
            }
            let is_same_word = matches!(known, Value::Word(word) if *word == world.heap.span(actor, slot.offset, 1)[0]);
            let Some(value) = (!is_same_word)
                .then(|| slot.read(&world.heap, actor))
                .filter(|value| value != known)
            else {
                continue;
            };
            known.references(&mut |target| _ = self.referrers.remove(&(target, actor, index)));
            value.references(&mut |target| {
                self.referrers.extend(world.is_in_world(target).then_some((target, actor, index)))
            });
            if !layout.personal.contains(&Some(index)) {
                self.channels
                    .of_row(shadow.row)
                    .for_each(|channel| channel.note_change(index, known));
            }
            *known = value;
        }
    }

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
            replica.shadow.iter().for_each(|shadow| self.channels.free_row(shadow.row));
            self.children.remove(&(replica.owner, actor));
            self.culled.set(actor, None);
            for (index, value) in
                replica.shadow.iter().flat_map(|shadow| shadow.values.iter().enumerate())
            {
                value.references(&mut |target| _ = self.referrers.remove(&(target, actor, index)));
            }
        }
    }
}
