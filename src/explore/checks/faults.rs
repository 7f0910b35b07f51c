//! `client-only-fault`: a line faults on a client, and in the same run never on the server.
//!
//! Such a line relies on something that only the server has, such as `Level.Game`, or on an actor
//! that has not arrived yet. A line that faults on the server too has an ordinary bug, which
//! `uscript run` shows.
//!
//! It ignores calls of `Warn`, a step's own faults, faults of a game's own making, and faults in a
//! function that calls something that we lack. Of the faults that one event runs into, the first is
//! taken for the cause of the rest.

use crate::explore::finding::{Finding, Likelihood, place_of_line};
use crate::explore::reach::is_menu;
use crate::explore::recording::Recording;
use crate::scenario::Machine;
use crate::schema::FuncId;
use crate::source::{Code, Set};
use crate::trace::{Cause, Fault, ScriptPlace};
use crate::vm::responsible_call;

pub fn check(recording: &Recording) -> Vec<Finding> {
    let schema = recording.schema();
    let mut findings = Vec::new();
    let mut faulty_events = Set::default();
    for ((file, line, machine), (time, fault)) in &recording.faults {
        let is_on_server = recording.faults.contains_key(&(file.clone(), *line, Machine::Server));
        if is_on_server || !matches!(fault.cause, Cause::Mistake | Cause::Fatal) {
            continue;
        }
        let Some((function, blamed)) = blamed_call(recording, fault) else { continue };
        let event = fault.stack.last().and_then(|outermost| outermost.function);
        if !faulty_events.insert((*machine, *time, event)) {
            continue;
        }

        let line = blamed.line();
        let place = ScriptPlace { function: Some(function), ..place_of_line(&blamed.source, line) };
        let class = schema.class_name(schema[function].class);
        let path = schema.function_path(function);
        let client = recording.plan.machine_name(*machine);
        let message =
            format!("`{path}` faults on `{client}` and not on the server: {}", fault.message);
        let key = (class, &*format!("line {line}"));
        // Nearly all faults only leave a line in the log.
        let is_fatal = fault.cause == Cause::Fatal;
        let finding = Finding::new(Code::ClientOnlyFault, key, &place, *time, message)
            .allowable_at(
                schema,
                recording.declarations_around(schema[function].class, Some(&place)),
            )
            .rated(if is_fatal { Likelihood::High } else { Likelihood::Low })
            .about(format!("a fault in {path}"))
            .about(format!("{class}: {}", fault.message))
            .on("server", "no fault")
            .on(client, &fault.message);
        findings.push(finding);
    }
    findings
}

/// The call on a fault's stack that is to be reported, if the user can do anything about it.
fn blamed_call<'f>(recording: &Recording, fault: &'f Fault) -> Option<(FuncId, &'f ScriptPlace)> {
    let (schema, game) = (recording.schema(), &recording.plan.game);
    let functions = fault.stack.iter().map(|place| place.function);
    let depth = if schema.foreign_engine { responsible_call(schema, functions)? } else { 0 };
    let function = fault.stack[depth].function?;
    let callees = recording.survey().bodies.get(&function).map(|body| &body.callees);
    // No code of a menu runs, so its parts and fonts are missing.
    let is_lacking = |&callee: &FuncId| game.lacks(callee) || is_menu(schema, schema[callee].class);
    let needs_what_we_lack = callees.into_iter().flatten().any(is_lacking);
    (!needs_what_we_lack).then_some((function, &fault.stack[depth]))
}
