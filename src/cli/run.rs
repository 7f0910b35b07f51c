//! `uscript run`.

use super::load::Target;
use super::print::Printer;
use super::{Outcome, args, report};
use crate::scenario::Overrides;
use crate::sim::{Record, Simulation};

pub fn run(arguments: &args::Run) -> Outcome {
    let mut target = Target::find(&arguments.target, arguments.engine.engine.as_deref())?;
    let overrides = Overrides {
        clients: arguments.clients.map(usize::from),
        seed: arguments.seed,
        duration: arguments.duration,
        link: arguments.network.change(),
    };
    target.scenario.apply(&overrides);
    let (plan, warnings) = target.plan()?;
    report::show(&warnings);

    let end = plan.scenario.duration;
    let mut printer = Printer::new(arguments.trace.format, plan.machine_names(), end);
    let mut simulation = Simulation::new(&plan, arguments.trace.kinds());
    loop {
        simulation
            .take_records()
            .try_for_each(|Record { time, machine, event }| printer.print(time, machine.index(), event))?;
        if !simulation.advance(end) {
            break;
        }
    }
    printer.finish()?;
    let failures = simulation.finish().failures;
    if failures.is_empty() { Ok(()) } else { Err(failures.into()) }
}
