//! `client-only-fault`: a line faults on a client, and in the same run never on the server.
//!
//! Such a line relies on something that only the server has, such as `Level.Game`, or on an actor
//! that has not arrived yet. A line that faults on the server too has an ordinary bug, which
//! `uscript run` shows.
//!
//! It ignores calls of `Warn`, missing natives, a step's own faults, and faults in a game's scripts
//! with none of the user's code on the stack.

use crate::explore::finding::{Finding, place_of_line};
use crate::explore::recording::Recording;
use crate::scenario::Machine;
use crate::source::Code;
use crate::trace::{Cause, ScriptPlace};

pub fn check(recording: &Recording<'_>) -> Vec<Finding> {
    let schema = recording.schema();
    let mut findings = Vec::new();
    for ((file, line, machine), (time, fault)) in &recording.faults {
        let is_on_server = recording.faults.contains_key(&(file.clone(), *line, Machine::Server));
        if is_on_server || !matches!(fault.cause, Cause::Mistake | Cause::Fatal) {
            continue;
        }
        let Some(function) = fault.stack[0].function else { continue };
        let mut functions = fault.stack.iter().filter_map(|caller| caller.function);
        if schema.foreign_engine && !functions.any(|id| schema[schema[id].class].own) {
            continue;
        }
        let source = &fault.stack[0].source;

        let place = ScriptPlace { function: Some(function), ..place_of_line(source, *line) };
        let class = schema[function].class;
        let path = schema.function_path(function);
        let client = recording.plan.machine_name(*machine);
        let message =
            format!("`{path}` faults on `{client}` and not on the server: {}", fault.message);
        let key = (schema.class_name(class), &*format!("line {line}"));
        let finding = Finding::new(Code::ClientOnlyFault, key, &place, *time, message)
            .allowable_at(schema, recording.declarations_around(class, Some(&place)))
            .on("server", "no fault")
            .on(client, &fault.message);
        findings.push(finding);
    }
    findings
}
