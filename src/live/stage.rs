//! What a real server and a real client do alike in a tick: steps, typed lines, actors, reports.

use super::{Controls, Error, Report, Sink};
use crate::compile::{Chunk, ChunkKind};
use crate::scenario::{Cue, Director, Machine, Plan};
use crate::source::{Diagnostic, Names, Source};
use crate::syntax;
use crate::time::Time;
use crate::trace::MissingNatives;
use crate::world::World;

/// So that a long paste cannot hold up a tick.
const LINES_PER_TICK_MAX: usize = 16;

pub struct Stage<'a> {
    pub plan: &'a Plan,
    pub controls: &'a Controls,
    director: Director,
    sink: Sink<'a>,
    reports: Vec<Report>,
    lines_typed: u64,
}

impl<'a> Stage<'a> {
    pub fn new(
        plan: &'a Plan,
        machine: Machine,
        controls: &'a Controls,
        sink: Sink<'a>,
    ) -> Stage<'a> {
        Stage {
            plan,
            controls,
            director: Director::new(plan, machine),
            sink,
            reports: Vec::new(),
            lines_typed: 0,
        }
    }

    pub fn report(&mut self, report: Report) {
        self.reports.push(report);
    }

    /// Runs a tick's steps, typed lines and actors. Gives how long the machine is then to stall.
    pub fn play(&mut self, world: &mut World, time: Time) -> Time {
        let (mut cues, mut stall) = (Vec::new(), Time::ZERO);
        self.director.direct(self.plan, world, time, &mut cues);
        self.take_trace(world, time);
        for cue in cues {
            match cue {
                Cue::Failed(failure) => self.report(Report::Failed(failure)),
                Cue::Stall(length) => stall = stall.max(length),
                Cue::Value(step, value) => self.report_agreement(step, &value),
            }
        }
        for line in self.controls.lines.try_iter().take(LINES_PER_TICK_MAX) {
            let outcome =
                self.compile(line.trim()).map(|chunk| self.director.run(self.plan, world, &chunk));
            self.take_trace(world, time);
            match outcome {
                Ok(outcome) => {
                    self.reports.extend(outcome.value.map(|(_, text)| Report::Value(text)))
                }
                Err(errors) => self
                    .reports
                    .extend(errors.into_iter().next().map(Box::new).map(Report::Mistake)),
            }
        }
        world.tick_actors();
        stall
    }

    /// A line is an expression if it reads as one. Otherwise it is statements, whose last `;` is optional.
    fn compile(&mut self, line: &str) -> Result<Chunk, Vec<Diagnostic>> {
        self.lines_typed += 1;
        let path = format!("<console {}>", self.lines_typed);
        let (source, mut names) =
            (Source::new(&path, line), Names::extending(&self.plan.game.program().schema.names));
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
        self.report(Report::Note(format!(
            "`agree` is not compared between processes: at {} s, `{expression}` is {value} here",
            entry.at.value.seconds()
        )));
    }

    /// Passes over the steps before `time`, which were due `when`.
    pub fn skip_to(&mut self, time: Time, when: &str) {
        let times: Vec<String> = self
            .director
            .pass_over(self.plan, time)
            .into_iter()
            .map(|step| self.plan.scenario.steps[step].at.value.seconds().to_string())
            .collect();
        let steps = match &times[..] {
            [] => return,
            [only] => format!("the step at {only} s was"),
            [first, .., last] => format!("{} steps, from {first} s to {last} s, were", times.len()),
        };
        self.report(Report::Note(format!("{steps} due {when}, and did not run here")));
    }

    pub fn take_trace(&mut self, world: &mut World, time: Time) {
        self.reports
            .extend(world.tracer.take().into_iter().map(|event| Report::Trace(time, event)));
        let mut missing = MissingNatives::default();
        world.count_missing_natives(&mut missing);
        self.reports.extend((!missing.0.is_empty()).then_some(Report::Missing(missing)));
    }

    /// Hands over what has been reported.
    pub fn flush(&mut self) -> Result<(), Error> {
        match self.reports.is_empty() {
            true => Ok(()),
            false => (self.sink)(std::mem::take(&mut self.reports)).map_err(Error::Output),
        }
    }
}

pub fn check_memory(world: &World) -> Result<(), Error> {
    match world.is_out_of_memory {
        true => Err(Error::Ended(format!(
            "the {}: look for actors, objects or arrays that pile up without end",
            world.memory_complaint()
        ))),
        false => Ok(()),
    }
}
