//! Collects what the machines of a simulation produce: their traces, and what has failed.
//!
//! After each tick of a machine, its events are taken from its world and stamped with the true
//! time. So the records are in the order in which things happened, across all machines.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::net::TickHooks;
use crate::scenario::{Director, Machine, Plan, StepEffect};
use crate::source::{Code, Diagnostic, Span};
use crate::time::Time;
use crate::trace::{MissingNatives, TraceEvent};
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

    /// Takes a world's events and faults after its tick. Gives the new records, which are in the
    /// positions that the events had in the world's tracer.
    pub fn collect(&mut self, world: &mut World, machine: Machine, time: Time) -> &mut [Record] {
        let first = self.records.len();
        let events = world.tracer.take().into_iter();
        self.records.extend(events.map(|event| Record { time, machine, event }));
        if world.is_halted() {
            self.halt(world, machine, time);
        }
        self.outcome.fatal_faults += std::mem::take(&mut world.fatal_faults);
        world.count_missing_natives(&mut self.outcome.missing_natives);
        world.take_coverage(machine != Machine::Server, &mut self.outcome.coverage);
        if world.is_out_of_memory {
            let why = format!("its {}", world.out_of_memory_message());
            let help = "Look for actors, objects or arrays that pile up without end.";
            self.abort(machine, time, &why, help);
        }
        &mut self.records[first..]
    }

    /// Ends the run at a fault, as the game's policy asks.
    fn halt(&mut self, world: &World, machine: Machine, time: Time) {
        self.is_aborted = true;
        self.is_halted = true;
        let Some((place, fault)) = world.halting_runaway() else { return };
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

/// Runs a machine's steps inside one of its ticks, and records what comes of them.
pub struct StepHooks<'a> {
    recorder: &'a mut RunRecorder,
    director: &'a mut Director,
    machine: Machine,
    now: Time,
    /// How long the steps have asked the machine to stall after this tick.
    pub stall: Time,
}

impl<'a> StepHooks<'a> {
    pub fn new(
        recorder: &'a mut RunRecorder,
        director: &'a mut Director,
        machine: Machine,
        now: Time,
    ) -> StepHooks<'a> {
        StepHooks { recorder, director, machine, now, stall: Time::ZERO }
    }
}

impl TickHooks for StepHooks<'_> {
    fn before_actors(&mut self, world: &mut World) {
        let recorder = &mut *self.recorder;
        for effect in self.director.run_due(&recorder.plan, world, self.now) {
            match effect {
                StepEffect::Failed(failure) => {
                    recorder.outcome.fail(*failure, self.now, Some(self.machine))
                }
                StepEffect::Unmet { step, failure } => {
                    recorder.outcome.unmet.push(Unmet {
                        failure: recorder.outcome.failures.len(),
                        step,
                        is_agreement: false,
                        time: self.now,
                        clients: self.machine.client().into_iter().collect(),
                    });
                    recorder.outcome.fail(*failure, self.now, Some(self.machine))
                }
                StepEffect::Stall(length) => self.stall = self.stall.max(length),
                StepEffect::Agreement { step, value } => {
                    recorder.agreements.entry(step).or_default().push((self.machine, value));
                }
            }
        }
    }
}
