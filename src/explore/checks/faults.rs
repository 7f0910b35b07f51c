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
use crate::schema::{FuncId, Schema};
use crate::source::Code;
use crate::trace::{Cause, Detail, StackFrame};
use crate::vm::ScriptPlace;

pub fn check(recording: &Recording<'_>) -> Vec<Finding> {
    let schema = recording.schema();
    let mut findings = Vec::new();
    for ((file, line, machine), (time, event)) in &recording.faults {
        let Detail::Fault(fault) = &event.detail else { continue };
        let is_on_server = recording.faults.contains_key(&(file.clone(), *line, Machine::Server));
        if is_on_server || !matches!(fault.cause, Cause::Mistake | Cause::Fatal) {
            continue;
        }
        let Some(function) = function_of(schema, &fault.stack[0]) else { continue };
        let mut functions = fault.stack.iter().filter_map(|frame| function_of(schema, frame));
        if schema.foreign_engine && !functions.any(|id| schema[schema[id].class].own) {
            continue;
        }
        let Some(source) = schema[schema[function].origin.source].file_called(file) else {
            continue;
        };

        let place = ScriptPlace { function: Some(function), ..place_of_line(source, *line) };
        let class = schema[function].class;
        let path = &fault.stack[0].function;
        let client = recording.plan.machine_name(*machine);
        let message =
            format!("`{path}` faults on `{client}` and not on the server: {}", event.text);
        let key = (schema.class_name(class), &*format!("line {line}"));
        let finding = Finding::new(Code::ClientOnlyFault, key, &place, *time, message)
            .allowable_at(schema, recording.declarations_around(class, Some(&place)))
            .on("server", "no fault")
            .on(client, &event.text);
        findings.push(finding);
    }
    findings
}

/// The function that a frame of a fault's stack names. Returns `None` for a step.
fn function_of(schema: &Schema, frame: &StackFrame) -> Option<FuncId> {
    let mut functions = (0..schema.functions.len() as u32).map(FuncId);
    let name = schema.names.find(frame.function.rsplit('.').next()?)?;
    functions.find(|&id| {
        schema[id].name == name
            && schema.function_path(id) == frame.function
            && schema[schema[id].origin.source].file_called(&frame.file).is_some()
    })
}
