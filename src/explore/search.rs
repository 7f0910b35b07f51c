//! Decides which runs are played, and takes in their results.
//!
//! The caller plays each [`RunOrder`] on any thread, and hands the results back as they finish.
//!
//! Invariant: results count in the order of their runs. With the autopilot, what a run does depends
//! on the results of all runs that are [`LOOKAHEAD`] or more before it, and on no others. So the
//! number of threads changes nothing.

use std::collections::{BTreeMap, VecDeque};

use super::autopilot::{Guidance, Guide, Lesson};
use super::{Example, Explorer, RunResult, Tally};

/// How many of the autopilot's runs can be played at once. Each may keep a copy of all its worlds
/// until it is known whether to go on from there.
const LOOKAHEAD: u32 = 8;

/// The autopilot stops after this many runs in which a script runs away, as each can take seconds.
/// A scenario of the user's would run away every time, so there one is enough.
const RUNAWAYS_MAX: u32 = 10;

/// Which runs to play: every `step`th from `first` to `last`.
#[derive(Clone, Copy)]
pub struct RunNumbers {
    pub first: u32,
    pub step: u32,
    pub last: u32,
}

/// One run that is to be played.
pub struct RunOrder {
    /// How many runs of this search come before it.
    pub turn: u32,
    pub(super) number: u32,
    /// It is `None` without the autopilot.
    pub(super) guidance: Option<Guidance>,
}

pub struct Search<'e> {
    numbers: RunNumbers,
    /// How many runs have been ordered, and how many of the first of those are in the tally.
    ordered: u32,
    counted: u32,
    /// The results that wait for an earlier one, by their turns.
    waiting: BTreeMap<u32, RunResult>,
    guide: Option<Guide<'e>>,
    /// What the guide has yet to learn from the counted runs, oldest first.
    lessons: VecDeque<Lesson>,
    runaways_left: u32,
    pub tally: Tally,
}

impl RunNumbers {
    pub fn count(self) -> u32 {
        self.last.checked_sub(self.first).map_or(0, |later| later / self.step + 1)
    }
}

impl<'e> Search<'e> {
    pub fn new(explorer: &'e Explorer, numbers: RunNumbers) -> Search<'e> {
        let guide = explorer.autopilot.as_ref().map(Guide::new);
        Search {
            numbers,
            ordered: 0,
            counted: 0,
            waiting: BTreeMap::new(),
            runaways_left: if guide.is_some() { RUNAWAYS_MAX } else { 1 },
            guide,
            lessons: VecDeque::new(),
            tally: Tally::default(),
        }
    }

    /// The next run to play. There is none if the search is over, or needs more results first.
    pub fn next_order(&mut self) -> Option<RunOrder> {
        let turn = self.ordered;
        if self.has_run_away() || turn == self.numbers.count() {
            return None;
        }
        let number = self.numbers.first + turn * self.numbers.step;
        let mut guidance = None;
        if let Some(guide) = &mut self.guide {
            if turn >= LOOKAHEAD {
                guide.learn(self.lessons.pop_front()?);
            }
            guidance = Some(guide.advise(number));
        }
        self.ordered += 1;
        Some(RunOrder { turn, number, guidance })
    }

    /// Whether runaway scripts have ended the search.
    pub fn has_run_away(&self) -> bool {
        self.runaways_left == 0
    }

    /// Takes the result of the order that had `turn`. Gives the findings that are new.
    pub fn add(&mut self, turn: u32, result: RunResult) -> Vec<Example> {
        self.waiting.insert(turn, result);
        let mut news = Vec::new();
        while !self.has_run_away()
            && let Some(mut result) = self.waiting.remove(&self.counted)
        {
            self.counted += 1;
            self.runaways_left -= u32::from(result.has_run_away);
            if self.guide.is_some() {
                let (coverage, checkpoint) = (result.coverage.clone(), result.checkpoint.take());
                self.lessons.push_back(Lesson { coverage, checkpoint });
            }
            news.extend(self.tally.add(result));
        }
        news
    }

    /// Ends the search. If it has been cut short, the runs after a missing one count too.
    pub fn finish(mut self) -> Tally {
        if !self.has_run_away() {
            for result in self.waiting.into_values() {
                self.tally.add(result);
            }
        }
        self.tally
    }
}
