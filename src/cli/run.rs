//! `uscript run`: plays a scenario in virtual time, and prints its trace as it goes.
//!
//! The flags override the scenario before it is planned. With `--html`, every event also goes into
//! a timeline, whichever kinds `--only` prints. A failure to print ends the run early, unless there
//! is such a page to finish.

use super::load::Target;
use super::print::Printer;
use super::progress::IdleBar;
use super::timeline::Timeline;
use super::{Failure, Outcome, args, files, report};
use crate::compile::Options;
use crate::scenario::Overrides;
use crate::sim::Simulation;
use crate::trace::{Kinds, printable};

pub fn run(arguments: &args::RunArgs) -> Outcome {
    let mut target = Target::find(&arguments.target, arguments.engine.engine.as_deref())?;
    let overrides = Overrides {
        clients: arguments.clients.map(usize::from),
        seed: arguments.seed,
        duration: arguments.duration,
        link: arguments.network.change(),
    };
    target.scenario.apply(&overrides);
    let (plan, warnings) = target.plan(Options::default())?;
    report::show(&warnings);

    let end = plan.scenario.duration;
    let printed_kinds = arguments.trace.kinds();
    let mut page = arguments.html.as_ref().map(|file| (file, Timeline::default()));
    let mut printer = Printer::new(arguments.trace.format, plan.machine_names(), end);
    let mut simulation =
        Simulation::new(&plan, if page.is_some() { Kinds::ALL } else { printed_kinds });
    let mut idle_bar = IdleBar::new(end);
    // This keeps the first error in printing, after which nothing more is printed.
    let mut printed = Ok(());
    loop {
        for record in simulation.take_records() {
            let line = record.event.to_line(plan.image());
            if let Some((_, timeline)) = &mut page {
                timeline.push(record.time, record.machine, &line);
            }
            // Without a page, the simulation records only the kinds that are printed.
            if page.is_none() || printed_kinds.contains(record.event.kind()) {
                idle_bar.make_way();
                if printed.is_ok() {
                    printed = printer.print(record.time, record.machine.index(), line);
                }
            }
        }
        if idle_bar.is_due() {
            if printed.is_ok() {
                printed = printer.flush();
            }
            idle_bar.show(simulation.now);
        }
        // A page is worth finishing even when nobody reads the trace any more.
        if (printed.is_err() && page.is_none()) || !simulation.advance(end) {
            break;
        }
    }
    drop(idle_bar);
    if printed.is_ok() {
        printed = printer.finish();
    }
    let last_tick = simulation.now;
    let verdict = simulation.finish();
    report::missing_natives(&verdict.missing_natives);
    if let Some((file, timeline)) = page {
        if let Err(failure) = file.write(&timeline.page(&plan, last_tick, &verdict)) {
            report::show(&verdict.failures);
            return Err(failure);
        }
        let shortfall = timeline.shortfall().map_or(String::new(), |note| format!(" {note}"));
        report::say(&format!(
            "Wrote the timeline to {}.{shortfall}",
            printable(&files::shown(file.path()))
        ));
        // The run was finished, so a closed pipe must not hide its failures from the exit status.
        match printed.map_err(Failure::from) {
            Ok(()) | Err(Failure::ClosedPipe) => {}
            Err(failure) => return Err(failure),
        }
    } else {
        printed?;
    }
    if verdict.failures.is_empty() { Ok(()) } else { Err(verdict.failures.into()) }
}
