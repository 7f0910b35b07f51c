//! What a real server and a real client do alike in a tick: run steps and typed lines, and report.
//!
//! Reports are gathered during a tick and handed to the sink at its end, in the order in which
//! things happened. So the trace of a typed line comes before its value.

use std::path::PathBuf;
use std::sync::Arc;

use super::console::{LineOutcome, TypedLine};
use super::{Controls, LiveError, LiveReport, Sink};
use crate::scenario::{Director, Machine, Plan, StepEffect};
use crate::time::Time;
use crate::trace::MissingNatives;
use crate::world::World;

/// The most typed lines that run in one tick, so that a long paste cannot hold it up.
const LINES_PER_TICK_MAX: usize = 16;

/// Runs one machine's steps and typed lines, and gathers its reports.
pub struct ScriptRunner<'a> {
    pub plan: Arc<Plan>,
    pub controls: &'a Controls,
    director: Director,
    sink: Sink<'a>,
    reports: Vec<LiveReport>,
    lines_typed: u64,
    /// The files to which `save` has been typed in this tick.
    pub saves: Vec<PathBuf>,
    /// The revision of the settings that were last sent to be saved.
    saved_revision: u64,
}

impl<'a> ScriptRunner<'a> {
    pub fn new(
        plan: Arc<Plan>,
        machine: Machine,
        controls: &'a Controls,
        sink: Sink<'a>,
    ) -> ScriptRunner<'a> {
        ScriptRunner {
            director: Director::new(&plan, machine),
            plan,
            controls,
            saves: Vec::new(),
            sink,
            reports: Vec::new(),
            lines_typed: 0,
            saved_revision: 0,
        }
    }

    pub fn report(&mut self, report: LiveReport) {
        self.reports.push(report);
    }

    /// Runs the steps that are due at scenario time `time`, and then the lines that have been
    /// typed. Gives how long the machine is to stall after this tick.
    pub fn run_due(&mut self, world: &mut World, time: Time) -> Time {
        let effects = self.director.run_due(&self.plan, world, time);
        self.take_trace(world, time);
        let mut stall = Time::ZERO;
        for effect in effects {
            match effect {
                StepEffect::Failed(failure) | StepEffect::Unmet { failure, .. } => {
                    self.report(LiveReport::Failed(failure))
                }
                StepEffect::Stall(length) => stall = stall.max(length),
                StepEffect::Agreement { step, value } => self.report_agreement(step, &value),
            }
        }
        for line in self.controls.lines.try_iter().take(LINES_PER_TICK_MAX) {
            self.run_line(world, line.trim(), time);
        }
        stall
    }

    fn run_line(&mut self, world: &mut World, text: &str, time: Time) {
        self.lines_typed += 1;
        let (plan, director) = (&*self.plan, &self.director);
        let outcome = TypedLine { text, number: self.lines_typed, plan, director }.run(world);
        self.take_trace(world, time);
        match outcome {
            LineOutcome::Nothing => {}
            LineOutcome::Report(report) => self.report(report),
            LineOutcome::Save(path) => self.saves.push(path),
        }
    }

    /// Goes on under `plan`, after the tick at `time`. Without a world, all steps are still to
    /// come.
    pub fn resume(
        &mut self,
        plan: Arc<Plan>,
        machine: Machine,
        world: Option<&mut World>,
        time: Time,
    ) {
        self.director = match world {
            Some(world) => Director::resuming(&plan, machine, world, time),
            None => Director::new(&plan, machine),
        };
        self.plan = plan;
    }

    pub fn report_reload(&mut self, notes: Vec<String>) {
        self.report(LiveReport::News("reloaded the scripts".to_owned()));
        self.reports.extend(notes.into_iter().map(LiveReport::Note));
    }

    fn report_agreement(&mut self, step: usize, value: &str) {
        let entry = &self.plan.scenario.steps[step];
        let expression = entry.agreement.as_ref().map_or("", |source| source.text.trim());
        self.report(LiveReport::Note(format!(
            "`agree` is not compared between processes: at {} s, `{expression}` is {value} here",
            entry.at.value.seconds()
        )));
    }

    /// Skips the steps before `time`, with a note that they were due `when`.
    pub fn skip_to(&mut self, time: Time, when: &str) {
        let times: Vec<String> = self
            .director
            .skip_to(&self.plan, time)
            .into_iter()
            .map(|step| self.plan.scenario.steps[step].at.value.seconds().to_string())
            .collect();
        let steps = match &times[..] {
            [] => return,
            [only] => format!("the step at {only} s was"),
            [first, .., last] => format!("{} steps, from {first} s to {last} s, were", times.len()),
        };
        self.report(LiveReport::Note(format!("{steps} due {when}, and did not run here")));
    }

    /// Reports what the world has traced since the last call, as of scenario time `time`, and
    /// passes on what its scripts have saved.
    pub fn take_trace(&mut self, world: &mut World, time: Time) {
        for event in world.tracer.take() {
            self.reports.push(LiveReport::Trace(time, event.to_line(&world.heap)));
        }
        let mut missing = MissingNatives::default();
        world.count_missing_natives(&mut missing);
        if !missing.0.is_empty() {
            self.report(LiveReport::Missing(missing));
        }
        if let Some(saver) = &self.controls.saver
            && world.settings().revision() != self.saved_revision
        {
            self.saved_revision = world.settings().revision();
            _ = saver.send(world.settings().clone());
        }
    }

    /// Hands over what has been reported.
    pub fn flush(&mut self) -> Result<(), LiveError> {
        if self.reports.is_empty() {
            return Ok(());
        }
        (self.sink)(std::mem::take(&mut self.reports)).map_err(LiveError::Output)
    }
}

/// Fails if scripts hold more memory than they may, after which the machine cannot go on.
pub fn check_memory(world: &World) -> Result<(), LiveError> {
    if !world.is_out_of_memory {
        return Ok(());
    }
    Err(LiveError::Ended(format!(
        "the {}: look for actors, objects or arrays that pile up without end",
        world.out_of_memory_message()
    )))
}
