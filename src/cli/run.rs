//! `uscript run`: plays a scenario in virtual time, and prints its trace as it goes.
//!
//! The flags override the scenario before it is planned. With `--html`, every event also goes into
//! a timeline, whichever of them are printed. A failure to print ends the run early, unless there
//! is such a page to finish.

use std::io;

use super::filter::TraceFilter;
use super::load::Target;
use super::lookahead::{self, Lookahead};
use super::print::Printer;
use super::progress::IdleBar;
use super::timeline::Timeline;
use super::warnings::WarningTally;
use super::{Failure, Outcome, args, files, report, stats};
use crate::compile::Options;
use crate::scenario::{Overrides, Plan};
use crate::sim::why::{self, Question};
use crate::sim::{Observer, Record, Simulation};
use crate::trace::{Kinds, printable};

pub fn run(arguments: &args::RunArgs) -> Outcome {
    let plan = plan(arguments)?;
    let machines = 1 + plan.scenario.clients.iter().filter(|client| client.is_remote()).count();
    // A machine's ticks follow each other, so further threads would have nothing to do.
    let threads = arguments.threads.map(|threads| threads.min(machines as u16));
    super::thread_pool(threads, machines.min(lookahead::DEFAULT_THREADS_MAX))?
        .install(|| play(arguments, &plan))
}

fn play(arguments: &args::RunArgs, plan: &Plan) -> Outcome {
    let mut filter = TraceFilter::new(&arguments.trace, plan);
    filter.restrict_machines(&arguments.on, plan)?;
    let questions = questions(&arguments.why, plan)?;
    let has_page = arguments.html.is_some();
    let is_observed = has_page || arguments.stats || !questions.is_empty();
    let observer = is_observed.then(|| Observer::new(plan, questions));
    let traced = if has_page { Kinds::ALL } else { arguments.trace.traced_kinds() };
    let mut simulation = Simulation::observed(plan, traced, observer);

    let end = plan.scenario.duration;
    let mut readers = TraceReaders {
        filter,
        printer: Printer::new(arguments.trace.format, plan.machine_names(), end),
        printed: Ok(()),
        timeline: has_page.then(Timeline::default),
        warnings: WarningTally::default(),
    };
    readers.follow(&mut simulation, plan);
    let TraceReaders { filter, printer, printed, timeline, warnings } = readers;
    let mut printed = printed.and_then(|()| printer.finish());
    let (last_tick, observer) = (simulation.now, simulation.observer.take());
    let mut verdict = simulation.finish();
    if printed.is_err() && !has_page {
        return Ok(printed?);
    }
    why::explain_failures(plan, &mut verdict);

    if let Some(observer) = &observer {
        if arguments.stats && printed.is_ok() {
            printed = stats::print(plan, &observer.usage, last_tick, arguments.trace.format);
        }
        note_unanswered(&arguments.why, observer, plan);
    }
    filter.note_unmatched();
    report::missing_natives(&verdict.missing_natives);
    warnings.say();
    if let (Some(file), Some(timeline), Some(observer)) = (&arguments.html, timeline, &observer) {
        if let Err(failure) = file.write(&timeline.page(plan, last_tick, &verdict, &observer.usage))
        {
            report::show(&verdict.failures);
            return Err(failure);
        }
        let shortfall = timeline.shortfall().map_or(String::new(), |note| format!(" {note}"));
        let path = files::shown(file.path());
        report::say(&format!("Wrote the timeline to {}.{shortfall}", printable(&path)));
    }
    // The run was finished, so a closed pipe must not hide its failures from the exit status.
    match printed.map_err(Failure::from) {
        Ok(()) | Err(Failure::ClosedPipe) => {}
        Err(failure) => return Err(failure),
    }
    if !verdict.failures.is_empty() {
        Err(verdict.failures.into())
    } else if arguments.deny_warnings && warnings.mine() > 0 {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}

fn plan(arguments: &args::RunArgs) -> Outcome<Plan> {
    let mut target = Target::find(&arguments.target, arguments.engine.engine.as_deref())?;
    target.scenario.apply(&Overrides {
        clients: arguments.clients.map(usize::from),
        seed: arguments.seed,
        duration: arguments.duration,
        link: arguments.network.change(),
    });
    let members = arguments.why.iter().map(|path| Question::member_in(path).to_owned());
    target.inputs.watched_calls = members.collect();
    let (plan, warnings) = target.plan(Options::default())?;
    report::show(&warnings);
    Ok(plan)
}

fn questions(paths: &[String], plan: &Plan) -> Outcome<Vec<Question>> {
    let parse = |path: &String| {
        Question::parse(plan, path)
            .map_err(|why| Failure::Usage(format!("--why cannot use `{path}`: {why}")))
    };
    paths.iter().map(parse).collect()
}

/// Says why a path of `--why` may have given no event.
fn note_unanswered(paths: &[String], observer: &Observer, plan: &Plan) {
    for (index, path) in paths.iter().enumerate() {
        if !observer.inquiry.has_had_subject(index) {
            report::note(&format!("`{}` never led to an actor on the server", printable(path)));
        }
    }
    if !paths.is_empty() && !plan.scenario.clients.iter().any(|client| client.is_remote()) {
        report::note("this run has no client, so nothing is replicated: add `--clients 1`");
    }
}

/// All that reads the trace while it is made.
struct TraceReaders {
    filter: TraceFilter,
    printer: Printer,
    /// This keeps the first error in printing, after which nothing more is printed.
    printed: io::Result<()>,
    timeline: Option<Timeline>,
    warnings: WarningTally,
}

impl TraceReaders {
    /// Plays the simulation to its end, or until nobody is left to read it.
    fn follow(&mut self, simulation: &mut Simulation, plan: &Plan) {
        let end = plan.scenario.duration;
        let mut lookahead = Lookahead::new();
        let mut idle_bar = IdleBar::new(end);
        loop {
            for record in simulation.take_records() {
                self.read(plan, record, &mut idle_bar);
            }
            if idle_bar.is_due() {
                if self.printed.is_ok() {
                    self.printed = self.printer.flush();
                }
                idle_bar.show(simulation.now);
            }
            if self.printed.is_err() && self.timeline.is_none() {
                return;
            }
            lookahead.play_ahead(simulation);
            if !simulation.advance(end) {
                return;
            }
        }
    }

    fn read(
        &mut self,
        plan: &Plan,
        Record { time, machine, event }: Record,
        idle_bar: &mut IdleBar,
    ) {
        let line = event.to_line(plan.image());
        self.warnings.add(time, plan.machine_name(machine), &line);
        if let Some(timeline) = &mut self.timeline
            && self.filter.is_in_scope(&line)
        {
            timeline.push(time, machine, &line);
        }
        if self.filter.admits(machine, &line) && self.printed.is_ok() {
            idle_bar.make_way();
            self.printed = self.printer.print(time, machine.index(), line);
        }
    }
}
