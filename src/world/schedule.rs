//! Which actors take a turn in a tick, and in what order.
//!
//! An idle actor costs nothing: it is in a queue under its next deadline, or nowhere. Only one
//! with a `Tick` that would run, or with physics, is looked at in every tick. A turn that finds
//! nothing due does no harm, so an entry that is out of date stays until there are many such.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::World;
use super::waits::{Moment, Wait};
use crate::heap::ObjId;
use crate::source::Map;
use crate::time::Time;

/// The most owners that count towards an actor's place in the order.
const OWNERS_MAX: usize = 256;

/// The entries that the queues may hold beyond four for each actor, half of which at most are in use.
const SPARE_ENTRIES: usize = 1024;

/// An actor's place among the turns: a place in the list, then, for an actor that waits for an
/// owner that comes later, the way down from that owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Order(u64, Box<[u64]>);

#[derive(Clone, Default)]
pub struct Schedule {
    /// By deadline: on this machine's clock, and on the shared one.
    queues: [BTreeMap<Time, Vec<ObjId>>; 2],
    /// How many entries the queues hold.
    entries: usize,
    /// By place in the list.
    busy: BTreeMap<u64, ObjId>,
    round: Option<Round>,
    /// Empty between ticks, and kept for its memory.
    turns: Vec<(Order, ObjId)>,
}

/// The part of a tick in which actors take their turns.
#[derive(Clone)]
struct Round {
    current: (Order, ObjId),
    /// Actors created later than this wait for the next tick.
    last_serial: u64,
    /// Woken by the turns of others.
    woken: BinaryHeap<Reverse<(Order, ObjId)>>,
    /// The owners, as they were when the round began, of actors that have another now.
    old_owners: Map<ObjId, ObjId>,
}

/// What the schedule keeps in an actor.
#[derive(Clone)]
pub struct Slot {
    /// The earliest deadline under which it is in each queue.
    queued: [Time; 2],
    is_busy: bool,
    last_tick: i64,
}

impl Default for Slot {
    fn default() -> Slot {
        Slot { queued: [Time::NEVER; 2], is_busy: false, last_tick: 0 }
    }
}

impl Schedule {
    /// An actor is about to get another owner.
    pub fn remember_owner(&mut self, actor: ObjId, owner: ObjId) {
        if let Some(round) = &mut self.round {
            round.old_owners.entry(actor).or_insert(owner);
        }
    }
}

impl World {
    /// Gives each actor that has something to do its turn.
    pub fn tick_actors(&mut self) {
        self.tick_players();
        if self.host.schedule.entries > 4 * self.host.list.len() + SPARE_ENTRIES {
            self.drop_outdated_entries();
        }
        let mut turns = std::mem::take(&mut self.host.schedule.turns);
        turns.extend(self.host.schedule.busy.values().map(|&actor| (self.order(actor), actor)));
        for (clock, now) in [self.host.now, self.host.clock.now].into_iter().enumerate() {
            while let Some(entry) = self.host.schedule.queues[clock]
                .first_entry()
                .filter(|entry| now.meets(*entry.key()))
            {
                let (deadline, actors) = entry.remove_entry();
                self.host.schedule.entries -= actors.len();
                for actor in actors {
                    if let Some(record) = self
                        .record_mut(actor)
                        .filter(|record| record.slot.queued[clock] == deadline)
                    {
                        record.slot.queued[clock] = Time::NEVER;
                        turns.push((self.order(actor), actor));
                    }
                }
            }
        }
        if !turns.is_empty() {
            turns.sort_by(|a, b| a.0.cmp(&b.0));
            self.go_round(turns.drain(..));
        }
        self.host.schedule.turns = turns;
    }

    fn go_round(&mut self, turns: impl Iterator<Item = (Order, ObjId)>) {
        let current = (Order(0, Box::default()), ObjId::NONE);
        self.host.schedule.round = Some(Round {
            current,
            last_serial: self.host.next_serial,
            woken: BinaryHeap::new(),
            old_owners: Map::default(),
        });
        let mut turns = turns.peekable();
        while let Some(round) = &mut self.host.schedule.round {
            let woken_is_first = round
                .woken
                .peek()
                .is_some_and(|Reverse(woken)| turns.peek().is_none_or(|next| woken < next));
            let Some(next) = (if woken_is_first {
                round.woken.pop().map(|Reverse(woken)| woken)
            } else {
                turns.next()
            }) else {
                break;
            };
            let (actor, tick) = (next.1, self.host.tick);
            round.current = next;
            if self
                .record_mut(actor)
                .is_some_and(|record| std::mem::replace(&mut record.slot.last_tick, tick) != tick)
            {
                self.take_turn(actor);
            }
            self.host.schedule.round.iter_mut().for_each(|round| round.current.1 = ObjId::NONE);
            self.schedule_next_turn(actor);
        }
        self.host.schedule.round = None;
    }

    /// A deadline that was replaced, or whose actor is gone, may be due only in years.
    fn drop_outdated_entries(&mut self) {
        let mut queues = std::mem::take(&mut self.host.schedule.queues);
        for (clock, queue) in queues.iter_mut().enumerate() {
            queue.retain(|&deadline, actors| {
                actors.retain(|&actor| {
                    self.record(actor).is_some_and(|record| record.slot.queued[clock] == deadline)
                });
                actors.sort_unstable();
                actors.dedup();
                !actors.is_empty()
            });
        }
        self.host.schedule.entries = queues.iter().flat_map(BTreeMap::values).map(Vec::len).sum();
        self.host.schedule.queues = queues;
    }

    #[inline]
    fn order(&self, actor: ObjId) -> Order {
        let is_plain = self.host.schedule.round.is_none()
            && self.get(actor, self.host.bound.actor.owner) == ObjId::NONE;
        if is_plain {
            Order(self.serial(actor), Box::default())
        } else {
            self.order_by_owners(actor)
        }
    }

    fn order_by_owners(&self, actor: ObjId) -> Order {
        let old_owners = self.host.schedule.round.as_ref().map(|round| &round.old_owners);
        let owner_of = |actor: ObjId| {
            let owner = old_owners.and_then(|owners| owners.get(&actor).copied());
            // One that is destroyed during the round keeps its place in it.
            self.record(owner.unwrap_or_else(|| self.get(actor, self.host.bound.actor.owner)))
                .filter(|owner| old_owners.is_some() || self.heap.is_live(owner.id))
        };
        if owner_of(actor).is_none() {
            return Order(self.serial(actor), Box::default());
        }
        let chain: Vec<u64> =
            std::iter::successors(self.record(actor), |record| owner_of(record.id))
                .take(OWNERS_MAX)
                .map(|record| record.serial)
                .collect();
        // The way down starts at the latest of them.
        let (latest, &place) = chain
            .iter()
            .enumerate()
            .rev()
            .max_by_key(|&(_, serial)| serial)
            .expect("it has an owner");
        Order(place, chain[..latest].iter().rev().copied().collect())
    }

    /// The actor's next deadline on each clock.
    fn next_deadlines(&self, actor: ObjId) -> [Time; 2] {
        let mut next = [Time::NEVER; 2];
        let Some(activity) = self.activity(actor) else { return next };
        let mut consider = |moment: Moment| {
            next[usize::from(moment.is_shared)] =
                next[usize::from(moment.is_shared)].min(moment.time)
        };
        if let Some((_, Wait::Until(moment))) =
            activity.code.filter(|_| self.runs_state_code(actor))
        {
            consider(moment);
        }
        if let Some(timer) = activity.timer.filter(|_| self.keeps_time(actor)) {
            consider(timer.due);
        }
        activity.life_end.into_iter().for_each(|time| consider(Moment { time, is_shared: false }));
        activity.starts.iter().for_each(|&(time, _)| consider(Moment { time, is_shared: true }));
        for channel in activity.channels.iter().filter(|channel| channel.is_playing) {
            consider(if channel.is_untraced { channel.start } else { channel.end });
        }
        next
    }

    /// Sees that the actor gets a turn when it next needs one. Call it after any change to that.
    #[inline]
    pub(super) fn reschedule(&mut self, actor: ObjId) {
        // An actor is looked at after its own turn anyway.
        if self.host.schedule.round.as_ref().is_none_or(|round| round.current.1 != actor) {
            self.schedule_next_turn(actor);
        }
    }

    fn schedule_next_turn(&mut self, actor: ObjId) {
        if !self.is_in_world(actor) || self.get(actor, self.host.bound.actor.is_static) {
            return;
        }
        let is_busy = (self.listens(actor, self.host.bound.events.tick) && self.keeps_time(actor))
            || self.has_physics(actor);
        let next = self.next_deadlines(actor);
        let is_due = is_busy || self.host.now.meets(next[0]) || self.host.clock.now.meets(next[1]);
        let host = &mut self.host;
        let Some(record) = host.actors[actor.slot()].as_deref_mut() else { return };
        match (std::mem::replace(&mut record.slot.is_busy, is_busy), is_busy) {
            (false, true) => _ = host.schedule.busy.insert(record.serial, actor),
            (true, false) => _ = host.schedule.busy.remove(&record.serial),
            _ => {}
        }
        for (clock, queued) in record.slot.queued.iter_mut().enumerate() {
            if !is_busy && next[clock] < *queued {
                *queued = next[clock];
                host.schedule.queues[clock].entry(*queued).or_default().push(actor);
                host.schedule.entries += 1;
            }
        }
        let (serial, has_had_turn) = (record.serial, record.slot.last_tick == host.tick);
        if is_due
            && !has_had_turn
            && host.schedule.round.as_ref().is_some_and(|round| serial <= round.last_serial)
        {
            let order = self.order(actor);
            if let Some(round) =
                self.host.schedule.round.as_mut().filter(|round| order > round.current.0)
            {
                round.woken.push(Reverse((order, actor)));
            }
        }
    }

    /// For an actor that has been destroyed.
    pub(super) fn unschedule(&mut self, actor: ObjId) {
        let host = &mut self.host;
        let Some(record) = host.actors[actor.slot()].as_deref_mut() else { return };
        let slot =
            std::mem::replace(&mut record.slot, Slot { last_tick: host.tick, ..Slot::default() });
        if slot.is_busy {
            host.schedule.busy.remove(&record.serial);
        }
    }
}
