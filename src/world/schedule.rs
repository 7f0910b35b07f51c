//! Decides which actors take a turn in a tick, and in what order.
//!
//! An idle actor costs nothing: it is in a queue under its next deadline, or nowhere. Only a busy
//! actor is looked at in every tick: one with physics, a `Tick` that would run, a pending touch or
//! a predicted state. `demands` works out which that is. Turns go in order of creation, except
//! that an actor always comes after its owner.
//!
//! Invariants:
//! - An actor that is not busy is queued no later than its next deadline on each clock.
//! - A turn that finds nothing due does no harm, so outdated queue entries may stay.
//! - No actor takes two turns in one tick.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, VecDeque};

use smallvec::{SmallVec, smallvec};

use super::actors::ActorTable;
use crate::heap::{BoundVar, Heap, ObjId};
use crate::source::Map;
use crate::time::Time;

/// The most owners that count towards an actor's place in the order.
const OWNERS_MAX: usize = 256;

/// The queues are cleaned when they hold this many entries more than four for each actor. At most
/// two for each actor are in use, so a cleaning removes at least half.
const SPARE_ENTRIES: usize = 1024;

/// One time for each clock: first the local one, then the shared one.
pub type PerClock = [Time; 2];

/// What an actor needs its turns for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnKind {
    /// Something that runs in every tick.
    Busy,
    /// Its state code and its timer, and nothing else.
    OnlyWaits,
    /// Any of its deadlines.
    Other,
}

/// When an actor needs a turn.
pub struct TurnDemand {
    pub kind: TurnKind,
    /// It needs one in this tick.
    pub is_due: bool,
    pub deadlines: PerClock,
}

/// An actor's place among the turns. This is its serial number, unless it has to wait for an owner
/// that was created later. Then it is that owner's, followed by the serial numbers on the way down
/// from that owner to the actor.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct TurnOrder(u64, Option<Box<WayDown>>);

/// Few actors have one, and a thin pointer to it keeps the turns small and quick to sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct WayDown(SmallVec<[u64; 4]>);

#[derive(Clone, Default)]
pub struct Schedule {
    /// Indexed by the actor's slot in the heap.
    actors: Vec<ScheduledActor>,
    /// For each clock, the actors by deadline.
    queues: [BTreeMap<Time, SmallVec<[ObjId; 4]>>; 2],
    /// How many entries the queues hold in all.
    entries: usize,
    /// The busy actors, by serial number.
    busy: BTreeMap<u64, ObjId>,
    /// The turns that were due when the round began and are still to be taken, in order.
    turns: VecDeque<(TurnOrder, ObjId)>,
    round: Option<Round>,
    /// The actor that is taking its turn, if any is.
    current: ObjId,
    /// The same, for as long as that actor is known to only wait.
    current_that_only_waits: ObjId,
}

/// The part of a tick in which actors take their turns.
#[derive(Clone, Default)]
struct Round {
    /// The place of the latest turn. An actor that is woken behind it waits for the next tick.
    position: TurnOrder,
    /// Actors created later than this wait for the next tick.
    last_serial: u64,
    /// The actors that the turns of others have made due.
    woken: BinaryHeap<Reverse<(TurnOrder, ObjId)>>,
    /// The owners, as they were when the round began, of actors that have another now.
    old_owners: Map<ObjId, ObjId>,
}

#[derive(Clone)]
struct ScheduledActor {
    id: ObjId,
    serial: u64,
    /// The earliest deadline under which it is in each queue. Its other entries are outdated.
    queued: PerClock,
    kind: TurnKind,
    /// The tick of its latest turn.
    last_tick: i64,
}

impl ScheduledActor {
    fn idle(id: ObjId, serial: u64) -> ScheduledActor {
        ScheduledActor { id, serial, queued: [Time::NEVER; 2], kind: TurnKind::Other, last_tick: 0 }
    }

    fn is_queued_as(&self, actor: ObjId, clock: usize, deadline: Time) -> bool {
        self.id == actor && self.queued[clock] == deadline
    }
}

impl Schedule {
    /// Enters an actor that is new, or back after [`Schedule::remove`], with nothing to do.
    pub fn insert(&mut self, actor: ObjId, serial: u64) {
        if self.actors.len() <= actor.slot() {
            self.actors.resize(actor.slot() + 1, ScheduledActor::idle(ObjId::NONE, 0));
        }
        self.actors[actor.slot()] = ScheduledActor::idle(actor, serial);
    }

    /// Cancels an actor's turns, including any that it is still due in `tick`.
    pub fn remove(&mut self, actor: ObjId, tick: i64) {
        let entry = &mut self.actors[actor.slot()];
        if entry.kind == TurnKind::Busy {
            self.busy.remove(&entry.serial);
        }
        *entry = ScheduledActor { last_tick: tick, ..ScheduledActor::idle(entry.id, entry.serial) };
        if self.is_taking_turn(actor) {
            self.widen_turn();
        }
    }

    /// Call this before an actor's owner changes. The order of a round stays as it began.
    pub fn remember_owner(&mut self, actor: ObjId, owner: ObjId) {
        if let Some(round) = &mut self.round {
            round.old_owners.entry(actor).or_insert(owner);
        }
    }

    #[inline]
    pub fn is_taking_turn(&self, actor: ObjId) -> bool {
        self.current == actor
    }

    /// Whether the actor is taking its turn, and that is for its state code and its timer alone.
    #[inline]
    pub fn only_waits_in_turn(&self, actor: ObjId) -> bool {
        self.current_that_only_waits == actor
    }

    /// From now on the present turn may have any part.
    #[inline]
    pub fn widen_turn(&mut self) {
        self.current_that_only_waits = ObjId::NONE;
    }

    /// Records when an actor next needs a turn. If that is in this tick, and the round has not yet
    /// passed its place, it joins the round.
    #[inline]
    pub fn update(&mut self, actor: ObjId, demand: TurnDemand, tick: i64, owners: Ownership<'_>) {
        let entry = &mut self.actors[actor.slot()];
        let (was_busy, is_busy) = (entry.kind == TurnKind::Busy, demand.kind == TurnKind::Busy);
        if is_busy && !was_busy {
            self.busy.insert(entry.serial, actor);
        } else if was_busy && !is_busy {
            self.busy.remove(&entry.serial);
        }
        entry.kind = demand.kind;
        let (serial, last_tick) = (entry.serial, entry.last_tick);
        self.enqueue(actor, demand.deadlines);
        if demand.is_due
            && last_tick != tick
            && let Some(round) = &mut self.round
            && serial <= round.last_serial
        {
            let order = owners.order_by_chain(actor, Some(&round.old_owners));
            if order > round.position {
                round.woken.push(Reverse((order, actor)));
            }
        }
    }

    /// Sees that the actor is in each queue no later than its deadline there.
    #[inline(always)]
    pub fn enqueue(&mut self, actor: ObjId, deadlines: PerClock) {
        let queued = &mut self.actors[actor.slot()].queued;
        for (clock, queue) in self.queues.iter_mut().enumerate() {
            let deadline = deadlines[clock];
            if deadline < queued[clock] {
                queued[clock] = deadline;
                match queue.get_mut(&deadline) {
                    Some(actors) => actors.push(actor),
                    None => _ = queue.insert(deadline, smallvec![actor]),
                }
                self.entries += 1;
            }
        }
    }

    /// Lines up the busy actors and those whose deadlines have come by `now`.
    pub fn begin_round(&mut self, now: PerClock, owners: Ownership<'_>) {
        if self.entries > 4 * owners.actors.list_len() + SPARE_ENTRIES {
            self.drop_outdated_entries();
        }
        // It is empty already. This rewinds its buffer, so that the sort need not rotate it.
        self.turns.clear();
        let busy = self.busy.iter().map(|(&serial, &actor)| (owners.order(actor, serial), actor));
        self.turns.extend(busy);
        for (clock, queue) in self.queues.iter_mut().enumerate() {
            while let Some(first) = queue.first_entry()
                && now[clock].meets(*first.key())
            {
                let (deadline, actors) = first.remove_entry();
                self.entries -= actors.len();
                for actor in actors {
                    let entry = &mut self.actors[actor.slot()];
                    if entry.is_queued_as(actor, clock, deadline) {
                        entry.queued[clock] = Time::NEVER;
                        self.turns.push_back((owners.order(actor, entry.serial), actor));
                    }
                }
            }
        }
        if !self.turns.is_empty() {
            self.turns.make_contiguous().sort_by(|a, b| a.0.cmp(&b.0));
            self.round =
                Some(Round { last_serial: owners.actors.last_serial(), ..Round::default() });
        }
    }

    /// Moves on to the next actor of the round. When there is none, the round is over.
    #[inline]
    pub fn next_in_round(&mut self) -> Option<ObjId> {
        let round = self.round.as_mut()?;
        let woken_is_first = round
            .woken
            .peek()
            .is_some_and(|Reverse(woken)| self.turns.front().is_none_or(|next| woken < next));
        let next = if woken_is_first {
            round.woken.pop().map(|Reverse(woken)| woken)
        } else {
            self.turns.pop_front()
        };
        let Some((order, actor)) = next else {
            self.round = None;
            return None;
        };
        round.position = order;
        self.current = actor;
        Some(actor)
    }

    /// Counts the actor's turn in `tick`. Returns false if it has had that turn already.
    #[inline]
    pub fn claim_turn(&mut self, actor: ObjId, tick: i64) -> bool {
        let entry = &mut self.actors[actor.slot()];
        if entry.id != actor || entry.last_tick == tick {
            return false;
        }
        entry.last_tick = tick;
        if entry.kind == TurnKind::OnlyWaits {
            self.current_that_only_waits = actor;
        }
        true
    }

    #[inline]
    pub fn end_turn(&mut self) {
        self.current = ObjId::NONE;
        self.current_that_only_waits = ObjId::NONE;
    }

    /// Bounds the queues. A deadline that was replaced, or whose actor is gone, may be years away.
    fn drop_outdated_entries(&mut self) {
        for (clock, queue) in self.queues.iter_mut().enumerate() {
            queue.retain(|&deadline, actors| {
                actors.retain(|&mut actor| {
                    self.actors[actor.slot()].is_queued_as(actor, clock, deadline)
                });
                actors.sort_unstable();
                actors.dedup();
                !actors.is_empty()
            });
        }
        self.entries = self.queues.iter().flat_map(BTreeMap::values).map(SmallVec::len).sum();
    }
}

/// A view of who owns whom, from which the order of turns follows.
#[derive(Clone, Copy)]
pub struct Ownership<'a> {
    pub heap: &'a Heap,
    pub actors: &'a ActorTable,
    /// `Actor.Owner`.
    pub owner: BoundVar<ObjId>,
}

impl Ownership<'_> {
    /// The actor's place in a round that is about to begin.
    #[inline]
    fn order(&self, actor: ObjId, serial: u64) -> TurnOrder {
        // Mostly each owner is older than what it owns, and then the actor waits for none.
        let mut owned = (actor, serial);
        while let Some(owner) = self.actors.get(self.heap.get(owned.0, self.owner)) {
            if owner.serial >= owned.1 {
                return self.order_by_chain(actor, None);
            }
            owned = (owner.id, owner.serial);
        }
        TurnOrder(serial, None)
    }

    /// The actor's place, given its chain of owners. During a round, pass its `old_owners`.
    fn order_by_chain(&self, actor: ObjId, old_owners: Option<&Map<ObjId, ObjId>>) -> TurnOrder {
        let owner_of = |actor: ObjId| {
            let old_owner = old_owners.and_then(|owners| owners.get(&actor).copied());
            let owner = old_owner.unwrap_or_else(|| self.heap.get(actor, self.owner));
            // An owner that is destroyed during the round keeps its place in it.
            self.actors.get(owner).filter(|_| old_owners.is_some() || self.heap.is_live(owner))
        };
        let chain: SmallVec<[u64; 8]> =
            std::iter::successors(self.actors.get(actor), |record| owner_of(record.id))
                .take(OWNERS_MAX)
                .map(|record| record.serial)
                .collect();
        // The way down starts at the newest actor of the chain.
        let links = chain.iter().enumerate().rev();
        let Some((newest, &serial)) = links.max_by_key(|&(_, serial)| serial) else {
            return TurnOrder::default();
        };
        let way_down = || Box::new(WayDown(chain[..newest].iter().rev().copied().collect()));
        TurnOrder(serial, (newest > 0).then(way_down))
    }
}
