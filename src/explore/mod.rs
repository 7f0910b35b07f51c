//! Plays a scenario under many seeds and networks, and finds where the machines disagree.
//!
//! `vary` makes each run's scenario, `watch` follows its actors on every machine, `checks` weighs
//! what was seen, and `shrink` takes away whatever a finding does not need. A run depends on nothing
//! but its number, so runs can be spread over threads and machines in any way.

mod checks;
mod finding;
mod held;
mod history;
mod shrink;
mod vary;
mod watch;

use std::collections::BTreeMap;

pub use finding::{Finding, Key};

use crate::scenario::{Plan, Scenario};
use crate::sim::Verdict;
use crate::trace::MissingNatives;
use watch::Watch;

/// Explores one scenario, whose program must be instrumented.
pub struct Explorer {
    plan: Plan,
}

/// What one run has shown.
struct Trial {
    /// As it was played, with its quiet end.
    scenario: Scenario,
    findings: Vec<Finding>,
    missing_natives: MissingNatives,
}

/// What some runs have shown. Merging gives the same result in any order.
#[derive(Default)]
pub struct Tally {
    pub runs: u32,
    pub sightings: BTreeMap<Key, Sightings>,
    pub missing_natives: MissingNatives,
}

#[derive(Clone, Copy)]
pub struct Sightings {
    pub runs: u32,
    /// The harshness and the number of the mildest run among them.
    mildest: (u64, u32),
}

/// A finding as its smallest scenario shows it.
pub struct Shrunk {
    pub finding: Finding,
    /// `None` for a failed `expect` or step, which the scenario shows as it is written.
    pub replay: Option<Scenario>,
}

impl Explorer {
    pub fn new(plan: Plan) -> Explorer {
        assert!(plan.game.program().schema.is_instrumented, "most findings rest on signs");
        Explorer { plan }
    }

    /// Plays the run of that number, from 1.
    pub fn run(&self, number: u32) -> Tally {
        let scenario = vary::scenario_of_run(&self.plan.scenario, number);
        let seen = Sightings { runs: 1, mildest: (shrink::harshness(&scenario), number) };
        let (findings, missing_natives) =
            self.play(scenario).map_or(Default::default(), |trial| (trial.findings, trial.missing_natives));
        Tally { runs: 1, sightings: findings.into_iter().map(|finding| (finding.key, seen)).collect(), missing_natives }
    }

    pub fn shrink(&self, key: &Key, sightings: Sightings) -> Shrunk {
        let shows = |scenario: &Scenario| {
            let Trial { scenario, findings, .. } = self.play(scenario.clone())?;
            Some((findings.into_iter().find(|finding| finding.key == *key)?, scenario))
        };
        let scenario = vary::scenario_of_run(&self.plan.scenario, sightings.mildest.1);
        let first = shows(&scenario).expect("a run gives the same each time");
        if key.is_of_written_scenario() {
            return Shrunk { finding: first.0, replay: None };
        }
        let (finding, replay) = shrink::shrink(scenario, shows).unwrap_or(first);
        Shrunk { finding, replay: Some(replay) }
    }

    /// `None` if the scenario's steps do not compile, as when they name a client that is gone.
    fn play(&self, scenario: Scenario) -> Option<Trial> {
        let plan = Plan::new(vary::with_quiet_end(scenario), self.plan.game.clone()).ok()?;
        let mut watch = Watch::new(&plan);
        watch.play_to_quiet_end();
        let mut findings = checks::all(&mut watch);
        let (end, Verdict { failures, missing_natives, .. }) = (watch.seen.now, watch.simulation.finish());
        findings.extend(failures.into_iter().map(Finding::of_failure));
        findings.retain(|finding| !finding.is_allowed);
        findings.sort_by(|a, b| (&a.key, a.rank, a.time).cmp(&(&b.key, b.rank, b.time)));
        findings.dedup_by(|later, first| later.key == first.key);
        Some(Trial { scenario: Scenario { duration: end, ..plan.scenario }, findings, missing_natives })
    }
}

impl Tally {
    pub fn merged(mut self, other: Tally) -> Tally {
        self.runs += other.runs;
        self.missing_natives.merge(&other.missing_natives);
        for (key, more) in other.sightings {
            let add = |seen: &mut Sightings| {
                *seen = Sightings { runs: seen.runs + more.runs, mildest: seen.mildest.min(more.mildest) }
            };
            self.sightings.entry(key).and_modify(add).or_insert(more);
        }
        self
    }
}
