//! Collects what the machines of a simulation produce: their traces, and what has failed.
//!
//! The report of each tick is taken in when its time has come, and its events are stamped with
//! that. So the records are in the order in which things happened, across all machines.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::report::{Breakdown, TickReport};
use crate::scenario::{Director, Machine, Plan, StepEffect};
use crate::source::{Code, Diagnostic, Span};
use crate::time::Time;
use crate::trace::{MissingNatives, ScriptPlace, TraceEvent};
use crate::vm::CoverageCounts;
use crate::world::World;

/// Something that happened, with where and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The true scenario time, which no client knows exactly.
    pub time: Time,
    pub machine: Machine,
    pub event: TraceEvent,
}

/// How a run has gone.
#[derive(Clone, Default)]
pub struct RunOutcome {
    /// Each `expect` or `agree` that did not hold, and each step that could not run.
    pub failures: Vec<Diagnostic>,
    /// By index into `failures`: when it came, and on which machine if on a single one. A step
    /// that was missed has no entry.
    pub moments: BTreeMap<usize, (Time, Option<Machine>)>,
    /// Those of the failures that are an `expect` or an `agree`.
    pub unmet: Vec<Unmet>,
    pub fatal_faults: u64,
    /// The run ended early because a script ran away, and one of the failures says where.
    pub has_run_away: bool,
    pub missing_natives: MissingNatives,
    pub coverage: CoverageCounts,
}

/// An `expect` or an `agree` that did not hold.
#[derive(Clone)]
pub struct Unmet {
    /// An index into [`RunOutcome::failures`].
    pub failure: usize,
    pub step: usize,
    pub is_agreement: bool,
    pub time: Time,
    /// The clients on which it failed, or whose value is not the server's.
    pub clients: Vec<usize>,
}

impl RunOutcome {
    fn fail(&mut self, failure: Diagnostic, time: Time, machine: Option<Machine>) {
        self.moments.insert(self.failures.len(), (time, machine));
        self.failures.push(failure);
    }
}

#[derive(Clone)]
pub struct RunRecorder {
    pub plan: Arc<Plan>,
    /// The records that the caller has not yet taken.
    pub records: Vec<Record>,
    pub outcome: RunOutcome,
    /// By step: each machine's value of its `agree`.
    agreements: BTreeMap<usize, Vec<(Machine, String)>>,
    /// A machine cannot go on, so the run ends after the present instant.
    pub is_aborted: bool,
    /// A fault has stopped the run, and not even the rest of the present instant is played.
    pub is_halted: bool,
}

impl RunRecorder {
    pub fn new(plan: &Arc<Plan>) -> RunRecorder {
        RunRecorder {
            plan: plan.clone(),
            records: Vec::new(),
            outcome: RunOutcome::default(),
            agreements: BTreeMap::new(),
            is_aborted: false,
            is_halted: false,
        }
    }

    /// Takes in what a tick has produced.
    pub fn record(&mut self, mut report: TickReport) {
        let TickReport { machine, time, .. } = report;
        for effect in report.effects {
            self.record_step(effect, machine, time);
        }
        self.outcome.failures.append(&mut report.missed_steps);
        for event in report.events {
            self.records.push(Record { time, machine, event });
        }
        self.outcome.fatal_faults += report.fatal_faults;
        self.outcome.missing_natives.merge(&report.missing_natives);
        if let Some(breakdown) = report.breakdown {
            self.record_breakdown(*breakdown, machine, time);
        }
    }

    /// Adds what of the user's code has run in a world since its last tick was recorded.
    pub fn count_coverage(&mut self, world: &mut World, machine: Machine) {
        world.take_coverage(machine != Machine::Server, &mut self.outcome.coverage);
    }

    fn record_step(&mut self, effect: StepEffect, machine: Machine, time: Time) {
        match effect {
            StepEffect::Failed(failure) => self.outcome.fail(*failure, time, Some(machine)),
            StepEffect::Unmet { step, failure } => {
                self.outcome.unmet.push(Unmet {
                    failure: self.outcome.failures.len(),
                    step,
                    is_agreement: false,
                    time,
                    clients: machine.client().into_iter().collect(),
                });
                self.outcome.fail(*failure, time, Some(machine));
            }
            StepEffect::Agreement { step, value } => {
                self.agreements.entry(step).or_default().push((machine, value));
            }
            // The machine has seen to that itself.
            StepEffect::Stall(_) => {}
        }
    }

    fn record_breakdown(&mut self, breakdown: Breakdown, machine: Machine, time: Time) {
        self.is_aborted = true;
        self.is_halted |= breakdown.is_halted;
        if let Some((place, fault)) = breakdown.runaway {
            self.fail_at_runaway(&place, fault, machine, time);
        }
        if let Some(message) = breakdown.out_of_memory {
            let help = "Look for actors, objects or arrays that pile up without end.";
            self.abort(machine, time, &format!("its {message}"), help);
        }
    }

    fn fail_at_runaway(&mut self, place: &ScriptPlace, fault: &str, machine: Machine, time: Time) {
        let name = self.plan.machine_name(machine);
        let message = format!("a script runs away on `{name}` at {:.3} s: {fault}", time.seconds());
        let mut failure = Diagnostic::new(Code::MachineFailed, &place.source, place.span, message);
        failure.label("it was stopped here");
        failure.help(
            "See that this loop or recursion ends. Nothing else is looked for until it does.",
        );
        self.outcome.fail(failure, time, Some(machine));
        self.outcome.has_run_away = true;
    }

    /// Ends the run because a machine cannot go on.
    pub fn abort(&mut self, machine: Machine, time: Time, why: &str, help: &str) {
        let scenario = &self.plan.scenario;
        let span = match machine {
            Machine::Server => Span::default(),
            Machine::Client(client) => scenario.clients[client].name.span,
        };
        let name = self.plan.machine_name(machine);
        let message = format!("`{name}` cannot go on at {:.3} s: {why}", time.seconds());
        let mut failure = Diagnostic::new(Code::MachineFailed, &scenario.source, span, message);
        failure.help(help);
        self.outcome.fail(failure, time, Some(machine));
        self.is_aborted = true;
    }

    /// Fails the steps before `time` that a machine has missed. `why` says why it has.
    pub fn fail_steps_before(&mut self, director: &mut Director, time: Time, why: &str) {
        self.outcome.failures.extend(director.fail_steps_before(&self.plan, time, why));
    }

    /// Fails each `agree` whose values differ, and gives the outcome of the run.
    pub fn finish(mut self) -> RunOutcome {
        for (&step, values) in &self.agreements {
            let entry = &self.plan.scenario.steps[step];
            let Some(source) = &entry.agreement else { continue };
            if values.iter().all(|(_, value)| *value == values[0].1) {
                continue;
            }
            let at = entry.at.value;
            let message = format!("the machines do not agree on this at {:.3} s", at.seconds());
            let mut failure =
                Diagnostic::new(Code::ExpectFailed, source, source.trimmed(), message);
            let lines: Vec<String> = values
                .iter()
                .map(|(machine, value)| format!("on {}: {value}", self.plan.machine_name(*machine)))
                .collect();
            failure.label("differs").help(lines.join("\n"));
            let failure_index = self.outcome.failures.len();
            self.outcome.unmet.push(unmet_agreement(&self.plan, failure_index, step, values));
            self.outcome.fail(failure, at, None);
        }
        self.outcome
    }
}

/// Describes an `agree` whose `values` differ. If the server has none, every client is in question.
fn unmet_agreement(
    plan: &Plan,
    failure: usize,
    step: usize,
    values: &[(Machine, String)],
) -> Unmet {
    let at = plan.scenario.steps[step].at.value;
    let on_server = values.iter().find(|(machine, _)| *machine == Machine::Server);
    let mut unmet = Unmet { failure, step, is_agreement: true, time: at, clients: Vec::new() };
    for (machine, value) in values {
        if let Machine::Client(client) = *machine
            && on_server.is_none_or(|(_, servers)| servers != value)
        {
            // The client has run the step in its own first tick from then on.
            let rate = plan.tick_rate(*machine);
            unmet.time = unmet.time.max(rate.time_of(rate.first_meeting(at)));
            unmet.clients.push(client);
        }
    }
    unmet
}
