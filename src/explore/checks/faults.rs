//! `client-only-fault`, `lost-call` and `duplicate-actor`: things that should not happen at all.

use crate::explore::finding::{Finding, place_of, place_of_line};
use crate::explore::watch::Seen;
use crate::scenario::Machine;
use crate::schema::{FuncId, Op};
use crate::source::Code;
use crate::trace::{Cause, Detail, StackFrame};
use crate::vm::{Loss, ScriptPlace};

pub fn client_only_faults<'a>(seen: &'a Seen<'_>) -> impl Iterator<Item = Finding> + 'a {
    seen.faults.iter().filter_map(|((file, line, machine), (time, event))| {
        let (schema, Detail::Fault(fault)) = (seen.schema(), &event.detail) else { return None };
        if !matches!(fault.cause, Cause::Mistake | Cause::Fatal)
            || seen.faults.contains_key(&(file.clone(), *line, Machine::Server))
        {
            return None;
        }
        // A step's own fault is in no class. One that only a game's scripts led to is not the user's.
        let function_of = |frame: &StackFrame| {
            let mut functions = (0..schema.functions.len() as u32).map(FuncId);
            let name = schema.names.find(frame.function.rsplit('.').next()?)?;
            functions.find(|&id| {
                schema[id].name == name
                    && schema.function_path(id) == frame.function
                    && schema[schema[id].origin.source].file_called(&frame.file).is_some()
            })
        };
        let function = function_of(&fault.stack[0])?;
        let (class, path) = (schema[function].class, &fault.stack[0].function);
        let is_users =
            fault.stack.iter().filter_map(function_of).any(|id| schema[schema[id].class].own);
        let source = schema[schema[function].origin.source].file_called(file)?;
        let place = ScriptPlace { function: Some(function), ..place_of_line(source, *line) };
        let client = seen.plan.machine_name(*machine);
        let message =
            format!("`{path}` faults on `{client}` and not on the server: {}", event.text);
        let key = (schema.class_name(class), &*format!("line {line}"));
        let finding = Finding::new(Code::ClientOnlyFault, key, &place, *time, message)
            .declared_at(schema, seen.declarations(class, Some(&place)));
        (is_users || !schema.foreign_engine)
            .then(|| finding.on("server", "no fault").on(client, &event.text))
    })
}

pub fn lost_calls<'a>(seen: &'a Seen<'_>) -> impl Iterator<Item = Finding> + 'a {
    seen.lost_calls.iter().filter_map(|(&(id, loss), call)| {
        let (schema, original) = (seen.schema(), &seen.originals[call.original]);
        let function = &schema[id];
        // A call that has arrived has no caller, though a prediction may be running.
        let caller = call.place.as_ref().filter(|place| loss != Loss::NotSimulated && seen.is_users(place));
        if is_empty(seen, id) || !(schema[function.class].own || caller.is_some()) {
            return None;
        }
        let (name, actor) = (schema.text(function.name), &original.name);
        let machine = seen.client_name(call.client);
        let (message, label, (on_server, on_client), fix) = match loss {
            Loss::NotOwner => (
                format!("the server drops a call of `{actor}.{name}` from `{machine}`, who does not own the actor"),
                "never runs for that client",
                ("drops the call", "sends the call"),
                "Only an actor's owner can call the server through it. Make the call on something that the client \
                 owns, such as its controller, or give the actor that controller as its `Owner`.",
            ),
            Loss::NotSimulated => (
                format!("a call of `{actor}.{name}` reaches `{machine}`, which skips it"),
                "not `simulated`",
                ("sends the call", "skips the call"),
                "A proxy runs only `simulated` functions, even when the server calls them. Declare it `simulated`.",
            ),
            Loss::ResultUsed => (
                format!("`{machine}` skips a call of `{actor}.{name}`, and goes on with zero as its result"),
                "gives zero on a client",
                ("would run the call", "skips the call, and gets zero"),
                "Declare the function `simulated`, and replicate what it reads. Or call it only with authority.",
            ),
            Loss::NotReplicated => (
                format!("`{machine}` calls `{actor}.{name}`, which never reaches the server"),
                "stays on the client",
                ("hears nothing", "keeps the call to itself"),
                "Name it in the class's replication block, under `reliable if (Role < ROLE_Authority)`.",
            ),
        };
        let declaration = place_of(schema, function.origin);
        let key = (schema.class_name(function.class), name);
        let finding = Finding::new(Code::LostCall, key, caller.unwrap_or(&declaration), call.time, message)
            .declared_at(schema, seen.declarations(original.class, caller))
            .declared_at(schema, [function.origin, schema[function.class].origin]);
        Some(finding.label(label).fix(fix).on("server", on_server).on(machine, on_client))
    })
}

/// Whether a function does nothing but return the zero value.
fn is_empty(seen: &Seen<'_>, function: FuncId) -> bool {
    let parameters_end = seen.schema()[function].signature_size;
    seen.plan.game.program().code[function.0 as usize].ops.iter().all(|op| match *op {
        Op::Word { value: 0, .. } | Op::ReturnImm { value: 0 } | Op::Zero { .. } | Op::Return => {
            true
        }
        Op::ReturnWord { src } => u32::from(src) >= parameters_end,
        _ => false,
    })
}

pub fn duplicate_actors<'a>(seen: &'a Seen<'_>) -> impl Iterator<Item = Finding> + 'a {
    seen.duplicates.iter().filter_map(|((_, line), duplicate)| {
        let (schema, copy) = (seen.schema(), &seen.copies[duplicate.copy]);
        let (original, client) = (&seen.originals[copy.original], seen.client_name(copy.client));
        let spawner = schema[duplicate.place.function?].class;
        let message = format!(
            "`{client}` has two of `{}`: one that it spawned, and the server's from the same line",
            schema.class_name(original.class)
        );
        let key = (schema.class_name(spawner), &*format!("line {line}"));
        let finding =
            Finding::new(Code::DuplicateActor, key, &duplicate.place, duplicate.time, message)
                .declared_at(schema, seen.declarations(original.class, Some(&duplicate.place)))
                .on("server", &original.name)
                .on(client, format!("{} and {}", original.name, duplicate.local_name));
        (schema[spawner].own || schema[original.class].own).then_some(finding)
    })
}
