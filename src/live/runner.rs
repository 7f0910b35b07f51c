//! What a real server and a real client do alike in a tick: run steps and typed lines, and report.
//!
//! Reports are gathered during a tick and handed to the sink at its end, in the order in which
//! things happened. So the trace of a typed line comes before its value.

use super::{Controls, LiveError, LiveReport, Sink};
use crate::compile::{Chunk, ChunkKind};
use crate::hosted::{check_commands, similar_command};
use crate::scenario::{Director, Machine, Plan, StepEffect};
use crate::source::{Code, Diagnostic, Names, Source};
use crate::syntax;
use crate::time::Time;
use crate::trace::MissingNatives;
use crate::world::World;

/// The most typed lines that run in one tick, so that a long paste cannot hold it up.
const LINES_PER_TICK_MAX: usize = 16;

/// Runs one machine's steps and typed lines, and gathers its reports.
pub struct ScriptRunner<'a> {
    pub plan: &'a Plan,
    pub controls: &'a Controls,
    director: Director,
    sink: Sink<'a>,
    reports: Vec<LiveReport>,
    lines_typed: u64,
    /// The revision of the settings that were last sent to be saved.
    saved_revision: u64,
}

impl<'a> ScriptRunner<'a> {
    pub fn new(
        plan: &'a Plan,
        machine: Machine,
        controls: &'a Controls,
        sink: Sink<'a>,
    ) -> ScriptRunner<'a> {
        ScriptRunner {
            plan,
            controls,
            director: Director::new(plan, machine),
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
        let effects = self.director.run_due(self.plan, world, time);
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

    /// Runs a line as script if it compiles, and otherwise as commands.
    fn run_line(&mut self, world: &mut World, line: &str, time: Time) {
        match self.compile(line) {
            Ok(chunk) => {
                let outcome = self.director.run(self.plan, world, &chunk);
                self.take_trace(world, time);
                if let Some((_, text)) = outcome.value {
                    self.report(LiveReport::Value(text));
                }
            }
            Err(_) if check_commands(world.schema(), line).is_ok() => {
                self.run_command(world, line, time);
            }
            Err(errors) => {
                let Some(mut first) = errors.into_iter().next() else { return };
                // Only plain words are likelier to be a misspelt command than misspelt script.
                if !line.contains(['(', ';', '=', '.'])
                    && let Some(command) = similar_command(world.schema(), line)
                {
                    let hint = format!("As a command, did you mean `{command}`?");
                    let help =
                        first.help.take().map_or(hint.clone(), |help| format!("{help}\n{hint}"));
                    first.help(help);
                }
                self.report(LiveReport::Mistake(Box::new(first)));
            }
        }
    }

    /// Runs a line that is no script, and consists of commands.
    fn run_command(&mut self, world: &mut World, line: &str, time: Time) {
        let result = world.type_line(line);
        self.take_trace(world, time);
        match result {
            Ok(output) if output.is_empty() => {}
            Ok(output) => self.report(LiveReport::Value(output)),
            Err(error) => {
                let source = Source::new(format!("<console {}>", self.lines_typed), line);
                let mut mistake =
                    Diagnostic::new(Code::StepFailed, &source, source.trimmed(), error.message);
                mistake.suggest(error.help);
                self.report(LiveReport::Mistake(Box::new(mistake)));
            }
        }
    }

    /// A line is an expression if it reads as one. Otherwise it is statements, whose last `;` is
    /// optional.
    fn compile(&mut self, line: &str) -> Result<Chunk, Vec<Diagnostic>> {
        self.lines_typed += 1;
        let path = format!("<console {}>", self.lines_typed);
        let source = Source::new(&path, line);
        let mut names = Names::extending(&self.plan.game.program().schema.names);
        if syntax::parse_expression(&source, &mut names, &mut Vec::new()).is_some() {
            return self.plan.compile(&source, ChunkKind::Expression);
        }
        let completed = Source::new(path, format!("{line};"));
        let lacks_semicolon = syntax::parse_statements(&source, &mut names, &mut Vec::new())
            .is_none()
            && syntax::parse_statements(&completed, &mut names, &mut Vec::new()).is_some();
        self.plan.compile(if lacks_semicolon { &completed } else { &source }, ChunkKind::Statements)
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
            .skip_to(self.plan, time)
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
