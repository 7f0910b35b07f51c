//! Counts how many runs have shown each finding, and puts the findings in the order to read them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::finding::FindingKey;
use super::{Example, RunResult, shrink};
use crate::source::{Code, Set};
use crate::trace::MissingNatives;
use crate::vm::CoverageCounts;

/// What some runs have shown.
#[derive(Default)]
pub struct Tally {
    pub runs: u32,
    occurrences: BTreeMap<FindingKey, Occurrences>,
    pub missing_natives: MissingNatives,
    pub coverage: CoverageCounts,
}

/// The runs that have shown one finding.
pub struct Occurrences {
    pub runs: u32,
    /// The run that is the best start for shrinking, and its harshness.
    pub mildest: Example,
    harshness: u64,
}

impl Tally {
    /// Adds a run, and gives the findings that no earlier one has had in any form.
    pub(super) fn add(&mut self, result: RunResult) -> Vec<Example> {
        self.runs += 1;
        self.missing_natives.merge(&result.missing_natives);
        self.coverage.merge(&result.coverage);
        let mut news = Vec::new();
        for example in result.examples {
            let harshness = shrink::harshness(&example.scenario);
            if let Some(known) = self.occurrences.get_mut(&example.finding.key) {
                known.runs += 1;
                if harshness < known.harshness {
                    (known.mildest, known.harshness) = (example, harshness);
                }
                continue;
            }
            let mut subjects =
                self.occurrences.values().flat_map(|it| &it.mildest.finding.subjects);
            if !subjects.any(|subject| example.finding.subjects.contains(subject)) {
                news.push(example.clone());
            }
            let key = example.finding.key.clone();
            self.occurrences.insert(key, Occurrences { runs: 1, mildest: example, harshness });
        }
        news
    }

    pub fn has_findings(&self) -> bool {
        !self.occurrences.is_empty()
    }

    /// One finding for each cause, the likeliest bug first. Among equals, that is the one that more
    /// runs have shown, and then the one that names a cause.
    pub fn ranked(&self) -> Vec<&Occurrences> {
        let mut ranked: Vec<&Occurrences> = self.occurrences.values().collect();
        ranked.sort_by_key(|found| {
            let finding = &found.mildest.finding;
            Reverse((
                finding.likelihood,
                found.runs,
                finding.diagnostic.code == Code::DivergingValue,
            ))
        });
        let mut explained = Set::default();
        ranked.retain(|found| {
            let subjects = &found.mildest.finding.subjects;
            let is_new = !subjects.iter().any(|subject| explained.contains(subject));
            explained.extend(subjects);
            is_new
        });
        ranked
    }
}
