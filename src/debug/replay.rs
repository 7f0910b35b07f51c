//! Plays any part of a run again, from the nearest bookmark before it.
//!
//! A bookmark is a clone of the simulation between two instants. They are taken at even
//! intervals, which double whenever there are too many. One more is kept just before the latest
//! stop, so that a single step costs a single instant.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::search::{Goal, StopCause};
use crate::scenario::Plan;
use crate::sim::{Record, RunOutcome, Simulation};
use crate::time::Time;
use crate::trace::{Kinds, ScriptPlace};
use crate::vm::{CallView, Occasion, Stepper};
use crate::world::{Engine, World};

/// A bookmark of a match on a game's own scripts takes tens of megabytes.
const BOOKMARKS_MAX: usize = 12;
const FIRST_INTERVAL: Time = Time::millis(1000);

/// A run that stands still.
pub struct Halt {
    /// How many occasions there have been, with this one.
    pub count: u64,
    pub time: Time,
    /// The machine that has stopped, by [`crate::scenario::Machine::index`].
    pub machine: usize,
    /// Its calls in progress, innermost first.
    pub calls: Vec<CallView>,
    /// The world of each machine that has one.
    pub worlds: Vec<Option<World>>,
    /// How many records the trace has so far.
    pub traced: usize,
}

#[derive(Clone)]
struct Bookmark {
    /// It is `None` before the server has started.
    simulation: Option<Simulation>,
    count: u64,
    traced: usize,
}

/// What is done at each occasion.
#[derive(Default)]
struct Listener {
    count: u64,
    search: Option<GoalSearch>,
    /// Where the goal has been met, in order.
    hits: Vec<(u64, StopCause)>,
    /// The count at which to take a still, and that still.
    wanted: u64,
    still: Option<Still>,
}

/// A search in progress. Only an occasion between the counts `after` and `before` can be a stop.
struct GoalSearch {
    goal: Goal,
    after: u64,
    before: u64,
}

/// The machine that has stopped, as it is in the middle of its tick.
struct Still {
    machine: usize,
    world: World,
    calls: Vec<CallView>,
}

impl Stepper<Engine> for Mutex<Listener> {
    fn notice(&self, machine: usize, world: &World, occasion: Occasion<'_>) {
        // A condition is evaluated in a still while this is locked, and its calls do not count.
        let Ok(mut listener) = self.try_lock() else { return };
        listener.count += 1;
        let count = listener.count;
        if let Some(GoalSearch { goal, after, before }) = &mut listener.search
            && let Some(cause) =
                goal.judge(machine, world, occasion, *after < count && count < *before)
        {
            listener.hits.push((count, cause));
        }
        if count == listener.wanted {
            let depths = (0..world.call_depth()).rev();
            let mut calls: Vec<CallView> =
                depths.filter_map(|depth| world.call_at(depth)).collect();
            if let Occasion::Unmet(failure) = occasion {
                let source = failure.source.clone();
                let place = ScriptPlace { source, span: failure.span, function: None };
                calls.push(CallView { place, this: world.step_actor(), base: 0 });
            }
            listener.still = Some(Still { machine, world: world.still(), calls });
        }
    }
}

pub struct Replay {
    pub plan: Arc<Plan>,
    listener: Arc<Mutex<Listener>>,
    /// In order. The first is the start.
    bookmarks: Vec<Bookmark>,
    interval: Time,
    /// The bookmark just before the instant of the latest stop.
    recent: Option<Bookmark>,
    /// The trace, as far as the run has ever been played.
    pub trace: Vec<Record>,
}

impl Replay {
    pub fn new(mut plan: Plan) -> Replay {
        let listener: Arc<Mutex<Listener>> = Arc::default();
        plan.game = plan.game.with_stepper(listener.clone());
        Replay {
            plan: Arc::new(plan),
            listener,
            bookmarks: vec![Bookmark { simulation: None, count: 0, traced: 0 }],
            interval: FIRST_INTERVAL,
            recent: None,
            trace: Vec::new(),
        }
    }

    fn listener(&self) -> MutexGuard<'_, Listener> {
        self.listener.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A copy of the last bookmark that is before the occasion `count`, ready to be played.
    fn resume_before(&mut self, count: u64) -> Bookmark {
        let earlier = self.bookmarks.iter().chain(&self.recent).filter(|it| it.count < count);
        let head = earlier.max_by_key(|it| it.count).unwrap_or(&self.bookmarks[0]).clone();
        *self.listener() = Listener { count: head.count, ..Listener::default() };
        head
    }

    /// Plays the start-up, or else one instant. It gives false at the end of the run.
    fn advance(&mut self, head: &mut Bookmark) -> bool {
        if head.simulation.as_mut().is_some_and(|it| !it.advance(self.plan.scenario.duration)) {
            return false;
        }
        let simulation =
            head.simulation.get_or_insert_with(|| Simulation::new(&self.plan, Kinds::ALL));
        for record in simulation.take_records() {
            if head.traced == self.trace.len() {
                self.trace.push(record);
            }
            head.traced += 1;
        }
        let now = simulation.now;
        head.count = self.listener().count;
        let last = self.bookmarks.last().and_then(|last| last.simulation.as_ref());
        if last.is_none_or(|last| now >= last.now + self.interval) {
            self.bookmarks.push(head.clone());
        }
        if self.bookmarks.len() > BOOKMARKS_MAX {
            self.bookmarks = self.bookmarks.drain(..).step_by(2).collect();
            self.interval = self.interval * 2;
        }
        true
    }

    /// Plays from `head` up to the occasion `before`, and gives where `goal` is met after the
    /// occasion `after`. Unless it `wants_all`, it ends with the first instant that has any.
    fn search(
        &mut self,
        mut head: Bookmark,
        mut goal: Goal,
        (after, before): (u64, u64),
        wants_all: bool,
    ) -> Vec<(u64, StopCause)> {
        goal.start(&self.plan, head.simulation.as_mut());
        self.listener().search = Some(GoalSearch { goal, after, before });
        while head.count + 1 < before && self.advance(&mut head) {
            let mut listener = self.listener();
            if !wants_all && !listener.hits.is_empty() {
                break;
            }
            if let Some(search) = &mut listener.search
                && let Some(simulation) = &head.simulation
            {
                search.goal.end_instant(simulation.now);
            }
        }
        let mut listener = self.listener();
        listener.search = None;
        std::mem::take(&mut listener.hits)
    }

    pub fn first_after(&mut self, count: u64, goal: Goal) -> Option<(u64, StopCause)> {
        let head = self.resume_before(count);
        self.search(head, goal, (count, u64::MAX), false).into_iter().next()
    }

    pub fn last_before(&mut self, count: u64, goal: Goal) -> Option<(u64, StopCause)> {
        self.all_in_last_stretch(count, &goal).pop()
    }

    /// Searches the stretches between bookmarks from `before` backwards, and gives all hits of
    /// the first that has any.
    pub fn all_in_last_stretch(&mut self, mut before: u64, goal: &Goal) -> Vec<(u64, StopCause)> {
        while before > 1 {
            let head = self.resume_before(before - 1);
            let after = head.count;
            let hits = self.search(head, goal.clone(), (after, before), true);
            if !hits.is_empty() {
                return hits;
            }
            before = after + 1;
        }
        Vec::new()
    }

    /// The run as it stands at the occasion `count`.
    pub fn halt_at(&mut self, count: u64) -> Option<Halt> {
        // The instant of the occasion is not known until it has been played. So it takes one pass
        // to count the instants before it, and another to stop there.
        let mut head = self.resume_before(count);
        let mut instants = 0;
        while self.advance(&mut head) && head.count < count {
            instants += 1;
        }
        let mut head = self.resume_before(count);
        for _ in 0..instants {
            self.advance(&mut head);
        }
        let mut before = head.clone();
        self.listener().wanted = count;
        self.advance(&mut head);
        let Still { machine, world: still, calls } = self.listener().still.take()?;

        // Within an instant, the machines tick in the order of their numbers. So those before the
        // stopped one are shown as they are after the instant, and the others as they were before.
        let mut worlds: Vec<Option<World>> = vec![None; self.plan.scenario.clients.len() + 1];
        for (other, world) in head.simulation.iter_mut().flat_map(Simulation::worlds) {
            if other.index() < machine {
                worlds[other.index()] = Some(world.clone());
            }
        }
        for (other, world) in before.simulation.iter_mut().flat_map(Simulation::worlds) {
            if other.index() > machine {
                worlds[other.index()] = Some(world.clone());
            }
        }
        let is_earlier = |record: &&Record| record.machine.index() < machine;
        let of_earlier =
            self.trace[before.traced..head.traced].iter().take_while(is_earlier).count();
        let traced = (before.traced + of_earlier + still.tracer.len()).min(head.traced);
        worlds[machine] = Some(still);
        self.recent = Some(before);
        Some(Halt { count, time: head.simulation?.now, machine, calls, worlds, traced })
    }

    /// Plays the run to its end.
    pub fn outcome(&mut self) -> RunOutcome {
        let mut head = self.resume_before(u64::MAX);
        while self.advance(&mut head) {}
        head.simulation.map(Simulation::finish).unwrap_or_default()
    }
}
