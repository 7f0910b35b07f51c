//! Steers the autopilot toward the code that has not run yet.
//!
//! It does so in two ways. A run that has reached new code is in a rare state, such as a match in
//! overtime, so it is kept and later runs go on from it. And each run is given [`Hints`], so that
//! it prefers the classes and the commands that have the most left to show.

use std::sync::Arc;

use super::dice::Dice;
use super::{Autopilot, Checkpoint};
use crate::compile::Program;
use crate::schema::{ClassId, CounterKind, FuncId, Schema};
use crate::source::{Map, Set};
use crate::vm::CoverageCounts;

/// Each checkpoint has a copy of all its worlds, which for a game is some 40 MB.
const CHECKPOINTS_MAX: usize = 6;

/// The share of runs that go on from a checkpoint, as long as there is one.
const FORK_SHARE: f32 = 0.4;

/// A new function counts as much as this many new lines or branches.
const FUNCTION_WORTH: u32 = 4;

/// The first runs reach much just by starting, which makes them no better to go on from.
const PROMISE_MAX: u32 = 100;

/// Each fork leaves a checkpoint with its promise divided by this.
const PROMISE_DECAY: u32 = 5;

pub struct Guide<'a> {
    autopilot: &'a Autopilot,
    hints: Arc<Hints>,
    /// Each has a score for how much new code it has reached, and how little it has been used.
    checkpoints: Vec<(Checkpoint, u32)>,
}

/// What a finished run has to tell the guide.
pub struct Lesson {
    pub coverage: CoverageCounts,
    pub checkpoint: Option<Checkpoint>,
}

/// What the guide tells one run.
pub struct Guidance {
    pub(super) hints: Arc<Hints>,
    /// Where to go on from. Without one, the run starts on a new stage.
    pub(super) checkpoint: Option<Checkpoint>,
}

/// Which of the user's code has not run.
pub struct Hints {
    /// By counter of the program.
    is_reached: Vec<bool>,
    /// The functions that have such a line or branch.
    unfinished: Set<FuncId>,
    /// For each class, how many of its functions have never been called.
    uncalled: Map<ClassId, u32>,
}

impl<'a> Guide<'a> {
    pub fn new(autopilot: &'a Autopilot) -> Guide<'a> {
        let program = autopilot.game.program();
        let hints = Arc::new(Hints::new(program, vec![false; program.counters.len()]));
        Guide { autopilot, hints, checkpoints: Vec::new() }
    }

    pub fn learn(&mut self, Lesson { coverage, checkpoint }: Lesson) {
        if !self.hints.is_news(&coverage) {
            return;
        }
        let program = self.autopilot.game.program();
        let mut is_reached = self.hints.is_reached.clone();
        let mut promise = 0;
        for (index, counter) in program.counters.iter().enumerate() {
            if coverage.has_met(index) && !std::mem::replace(&mut is_reached[index], true) {
                promise += if counter.kind == CounterKind::Entry { FUNCTION_WORTH } else { 1 };
            }
        }
        self.hints = Arc::new(Hints::new(program, is_reached));
        if let Some(checkpoint) = checkpoint {
            // Among equals the newest comes first.
            self.checkpoints.insert(0, (checkpoint, promise.min(PROMISE_MAX)));
            self.keep_most_promising();
        }
    }

    pub fn advise(&mut self, number: u32) -> Guidance {
        let mut checkpoint = None;
        if Dice::new(self.autopilot.seed, "guide", number).chance(FORK_SHARE)
            && let Some((best, promise)) = self.checkpoints.first_mut()
        {
            checkpoint = Some(best.clone());
            *promise /= PROMISE_DECAY;
            self.keep_most_promising();
        }
        Guidance { hints: self.hints.clone(), checkpoint }
    }

    fn keep_most_promising(&mut self) {
        self.checkpoints.retain(|&(_, promise)| promise > 0);
        self.checkpoints.sort_by_key(|&(_, promise)| std::cmp::Reverse(promise));
        self.checkpoints.truncate(CHECKPOINTS_MAX);
    }
}

impl Hints {
    fn new(program: &Program, is_reached: Vec<bool>) -> Hints {
        let (mut unfinished, mut uncalled) = (Set::default(), Map::default());
        for (counter, _) in program.counters.iter().zip(&is_reached).filter(|(_, is)| !**is) {
            unfinished.insert(counter.function);
            if counter.kind == CounterKind::Entry {
                *uncalled.entry(program.schema[counter.function].class).or_default() += 1;
            }
        }
        Hints { is_reached, unfinished, uncalled }
    }

    /// Whether a run has reached any code that had not run.
    pub fn is_news(&self, coverage: &CoverageCounts) -> bool {
        self.is_reached.iter().enumerate().any(|(index, &is)| !is && coverage.has_met(index))
    }

    /// How much to prefer a class: from 1 if all its functions have run, to about 5.
    pub fn weight_of_class(&self, schema: &Schema, class: ClassId) -> f32 {
        let uncalled: u32 = schema.ancestry(class).filter_map(|it| self.uncalled.get(&it)).sum();
        1.0 + (uncalled.min(16) as f32).sqrt()
    }

    /// How much to prefer something that leads to these functions: from 1 to 9.
    pub fn weight_of_functions(&self, functions: &[FuncId]) -> f32 {
        let unfinished = functions.iter().filter(|id| self.unfinished.contains(id)).count();
        1.0 + 2.0 * unfinished.min(4) as f32
    }
}
