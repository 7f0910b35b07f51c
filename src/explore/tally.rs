//! Counts how many runs have shown each finding.
//!
//! Invariant: merging tallies gives the same result in any order, so the report does not depend on
//! which thread finishes first.

use std::collections::BTreeMap;

use super::finding::FindingKey;
use crate::trace::MissingNatives;

/// What some runs have shown.
#[derive(Default)]
pub struct Tally {
    pub runs: u32,
    pub occurrences: BTreeMap<FindingKey, Occurrences>,
    pub missing_natives: MissingNatives,
    /// If a script ran away, the number of that run. The tally is then of that run alone.
    pub(super) runaway: Option<u32>,
}

/// The runs that have shown one finding.
#[derive(Clone, Copy)]
pub struct Occurrences {
    pub runs: u32,
    /// The harshness and the number of the run with the mildest network. The number breaks ties.
    mildest: (u64, u32),
}

impl Occurrences {
    pub(super) fn in_run(number: u32, harshness: u64) -> Occurrences {
        Occurrences { runs: 1, mildest: (harshness, number) }
    }

    /// The number of the run that is the best start for shrinking.
    pub(super) fn mildest_run(self) -> u32 {
        let (_, number) = self.mildest;
        number
    }
}

impl Tally {
    /// Adds two tallies. If either has a runaway, only the earliest such run is kept, because
    /// which other runs were played before it was noticed depends on the threads.
    pub fn merged(mut self, other: Tally) -> Tally {
        match (self.runaway, other.runaway) {
            (None, None) => {}
            (Some(ours), theirs) if theirs.is_none_or(|theirs| ours < theirs) => return self,
            _ => return other,
        }
        self.runs += other.runs;
        self.missing_natives.merge(&other.missing_natives);
        for (key, more) in other.occurrences {
            let known = self.occurrences.entry(key).or_insert(Occurrences { runs: 0, ..more });
            known.runs += more.runs;
            known.mildest = known.mildest.min(more.mildest);
        }
        self
    }
}
