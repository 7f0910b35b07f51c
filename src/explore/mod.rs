//! Plays a scenario under many seeds and networks, and finds where the machines disagree.
//!
//! `vary` makes each run's scenario, `watch` follows its actors on every machine, `checks` weighs
//! what was seen, and `shrink` takes away whatever a finding does not need. A run depends on nothing
//! but its number, so runs can be spread over threads and machines in any way.
//!
//! A script that runs away takes seconds each time. So the first run in which one does is all that
//! is reported, and later runs are not played.

mod checks;
mod finding;
mod held;
mod history;
mod shrink;
mod vary;
mod watch;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

pub use finding::{Finding, Key};

use crate::scenario::{Plan, Scenario};
use crate::sim::Verdict;
use crate::source::Code;
use crate::trace::MissingNatives;
use crate::vm::FaultPolicy;
use watch::Watch;

/// Explores one scenario, whose program must be instrumented.
pub struct Explorer {
    plan: Plan,
    /// The lowest number of a run in which a script is known to run away.
    first_runaway: AtomicU32,
}

/// What one run has shown.
struct Trial {
    /// As it was played, with its quiet end.
    scenario: Scenario,
    findings: Vec<Finding>,
    has_run_away: bool,
    missing_natives: MissingNatives,
}

/// What some runs have shown. Merging gives the same result in any order.
#[derive(Default)]
pub struct Tally {
    pub runs: u32,
    pub sightings: BTreeMap<Key, Sightings>,
    pub missing_natives: MissingNatives,
    /// The number of the one run that this is about, if a script ran away in it.
    runaway: Option<u32>,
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
    pub fn new(mut plan: Plan) -> Explorer {
        assert!(plan.game.program().schema.is_instrumented, "most findings rest on observations");
        plan.game = plan.game.with_policy(FaultPolicy::HaltAtRunaway);
        Explorer { plan, first_runaway: AtomicU32::new(u32::MAX) }
    }

    /// Plays the run of that number, from 1.
    pub fn run(&self, number: u32) -> Tally {
        if number > self.first_runaway.load(Ordering::Relaxed) {
            return Tally::default();
        }
        let scenario = vary::scenario_of_run(&self.plan.scenario, number);
        let seen = Sightings { runs: 1, mildest: (shrink::harshness(&scenario), number) };
        let Some(Trial { findings, has_run_away, missing_natives, .. }) = self.play(scenario)
        else {
            return Tally { runs: 1, ..Tally::default() };
        };
        if has_run_away {
            self.first_runaway.fetch_min(number, Ordering::Relaxed);
        }
        let sightings = findings.into_iter().map(|finding| (finding.key, seen)).collect();
        Tally { runs: 1, sightings, missing_natives, runaway: has_run_away.then_some(number) }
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
        let has_run_away = self.first_runaway.load(Ordering::Relaxed) == sightings.mildest.1;
        let (finding, replay) =
            if has_run_away { first } else { shrink::shrink(scenario, shows).unwrap_or(first) };
        Shrunk { finding, replay: Some(replay) }
    }

    /// `None` if the scenario's steps do not compile, as when they name a client that is gone.
    fn play(&self, scenario: Scenario) -> Option<Trial> {
        let plan = Plan::new(vary::with_quiet_end(scenario), self.plan.game.clone()).ok()?;
        let mut watch = Watch::new(&plan);
        watch.play_to_quiet_end();
        let mut findings = checks::all(&mut watch);
        let (end, Verdict { failures, missing_natives, has_run_away, .. }) =
            (watch.seen.now, watch.simulation.finish());
        if has_run_away {
            // The other checks compare machines that have had time to agree.
            findings.retain(|finding| finding.diagnostic.code == Code::ClientOnlyFault);
        }
        findings.extend(failures.into_iter().map(Finding::of_failure));
        findings.retain(|finding| !finding.is_allowed);
        findings.sort_by(|a, b| (&a.key, a.rank, a.time).cmp(&(&b.key, b.rank, b.time)));
        findings.dedup_by(|later, first| later.key == first.key);
        Some(Trial {
            scenario: Scenario { duration: end, ..plan.scenario },
            findings,
            has_run_away,
            missing_natives,
        })
    }
}

impl Tally {
    pub fn merged(mut self, other: Tally) -> Tally {
        match (self.runaway, other.runaway) {
            (None, None) => {}
            (Some(ours), theirs) if theirs.is_none_or(|theirs| ours < theirs) => return self,
            _ => return other,
        }
        self.runs += other.runs;
        self.missing_natives.merge(&other.missing_natives);
        for (key, more) in other.sightings {
            let add = |seen: &mut Sightings| {
                *seen = Sightings {
                    runs: seen.runs + more.runs,
                    mildest: seen.mildest.min(more.mildest),
                }
            };
            self.sightings.entry(key).and_modify(add).or_insert(more);
        }
        self
    }
}
