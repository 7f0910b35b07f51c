//! `uscript run`.

use super::load::Target;
use super::print::Printer;
use super::progress::Meanwhile;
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

    let (end, printed_kinds) = (plan.scenario.duration, arguments.trace.kinds());
    let mut page = arguments.html.as_ref().map(|file| (file, Timeline::default()));
    let mut printer = Printer::new(arguments.trace.format, plan.machine_names(), end);
    let mut simulation =
        Simulation::new(&plan, if page.is_some() { Kinds::ALL } else { printed_kinds });
    let (mut printing, mut meanwhile) = (Ok(()), Meanwhile::new(end));
    loop {
        for record in simulation.take_records() {
            page.iter_mut().for_each(|(_, timeline)| {
                timeline.push(record.time, record.machine, &record.event.to_line(plan.image()))
            });
            if page.is_none() || printed_kinds.contains(record.event.kind()) {
                meanwhile.make_way();
                printing = printing.and_then(|()| {
                    printer.print(
                        record.time,
                        record.machine.index(),
                        record.event.to_line(plan.image()),
                    )
                });
            }
        }
        if meanwhile.is_due() {
            printing = printing.and_then(|()| printer.flush());
            meanwhile.show(simulation.now);
        }
        // A page is worth finishing when nobody reads the trace any more.
        if (printing.is_err() && page.is_none()) || !simulation.advance(end) {
            break;
        }
    }
    drop(meanwhile);
    let printing = printing.and_then(|()| printer.finish()).map_err(Failure::from);
    let (last_tick, verdict) = (simulation.now, simulation.finish());
    report::missing_natives(&verdict.missing_natives);
    if let Some((file, timeline)) = page {
        file.write(&timeline.page(&plan, last_tick, &verdict))
            .inspect_err(|_| report::show(&verdict.failures))?;
        let shortfall = timeline.shortfall().map_or(String::new(), |note| format!(" {note}"));
        report::say(&format!(
            "Wrote the timeline to {}.{shortfall}",
            printable(&files::shown(file.path()))
        ));
        printing.or_else(|failure| {
            if matches!(failure, Failure::ClosedPipe) { Ok(()) } else { Err(failure) }
        })?;
    } else {
        printing?;
    }
    if verdict.failures.is_empty() { Ok(()) } else { Err(verdict.failures.into()) }
}
