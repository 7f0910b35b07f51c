//! Takes the editor's breakpoints: on lines, on variables, and on trouble.
//!
//! The protocol has no breakpoints for one thread. So a condition may start with `on NAME`, which
//! names a machine, and go on with `:` and an expression.

use std::collections::BTreeMap;
use std::path::Path;

use emmy_dap_types::requests::{
    DataBreakpointInfoArguments, SetBreakpointsArguments, SetDataBreakpointsArguments,
    SetExceptionBreakpointsArguments,
};
use emmy_dap_types::responses::{
    DataBreakpointInfoResponse, ResponseBody, SetBreakpointsResponse, SetDataBreakpointsResponse,
    SetExceptionBreakpointsResponse,
};
use emmy_dap_types::types::{Breakpoint, SourceBreakpoint};

use super::{DebugAdapter, Reply};
use crate::debug::{DataWatch, Debugger, Holder, LineBreakpoint};
use crate::heap::ObjId;
use crate::scenario::Plan;
use crate::schema::{FieldId, Op};
use crate::source::{Map, Source, SourceId, Span};

/// The first statement that starts on each line of a file.
type StatementsByLine = BTreeMap<u32, (SourceId, Span)>;

impl DebugAdapter {
    pub(super) fn set_breakpoints(&mut self, arguments: &SetBreakpointsArguments) -> Reply {
        let given = arguments.source.path.as_deref().map(Path::new);
        let given = given.and_then(|path| path.canonicalize().ok());
        let referenced = arguments.source.source_reference.and_then(|it| self.source_of(it.into()));
        let is_the_file = |file: &Source| match &referenced {
            Some(source) => source.id == file.id,
            None => given.is_some() && Path::new(&file.path).canonicalize().ok() == given,
        };
        let mut id = self.last_breakpoint_id;
        let debugger = self.debugger()?;
        let statements = statements_in(debugger.plan(), is_the_file);
        let is_here = |old: &LineBreakpoint| statements.values().any(|it| it.0 == old.file);
        debugger.breakpoints.lines.retain(|old| !is_here(old));
        let mut breakpoints = Vec::new();
        for wanted in arguments.breakpoints.iter().flatten() {
            id += 1;
            let mut answer =
                Breakpoint { id: Some(id), line: Some(wanted.line), ..Default::default() };
            match place(debugger.plan(), &statements, wanted, id) {
                Ok((line, breakpoint)) => {
                    answer.verified = true;
                    answer.line = Some(line.into());
                    debugger.breakpoints.lines.push(breakpoint);
                }
                Err(why) => answer.message = Some(why),
            }
            breakpoints.push(answer);
        }
        self.last_breakpoint_id = id;
        Ok(ResponseBody::SetBreakpoints(SetBreakpointsResponse { breakpoints }))
    }

    pub(super) fn set_filters(&mut self, arguments: &SetExceptionBreakpointsArguments) -> Reply {
        let has = |wanted: &str| arguments.filters.iter().any(|filter| filter == wanted);
        let breakpoints = &mut self.debugger()?.breakpoints;
        breakpoints.on_fault = has("fault");
        breakpoints.on_unmet = has("expect");
        Ok(ResponseBody::SetExceptionBreakpoints(SetExceptionBreakpointsResponse::default()))
    }

    pub(super) fn data_breakpoint_info(
        &mut self,
        arguments: &DataBreakpointInfoArguments,
    ) -> Reply {
        let holder = arguments.variables_reference.and_then(|it| self.holder_of(it));
        let (data_id, description) = match watchable(self.debugger()?, holder, &arguments.name) {
            Some((id, description)) => (Some(id), description),
            None => (None, "Only the variables of objects can be watched.".to_owned()),
        };
        let response = DataBreakpointInfoResponse {
            data_id,
            description,
            access_types: None,
            can_persist: Some(false),
        };
        Ok(ResponseBody::DataBreakpointInfo(response))
    }

    pub(super) fn set_data_breakpoints(
        &mut self,
        arguments: &SetDataBreakpointsArguments,
    ) -> Reply {
        let debugger = self.debugger()?;
        let field_count = debugger.plan().game.program().schema.fields.len();
        debugger.breakpoints.variables.clear();
        let mut breakpoints = Vec::new();
        for wanted in &arguments.breakpoints {
            let numbers: Vec<u32> = wanted.data_id.split(' ').flat_map(str::parse).collect();
            let variable = match numbers[..] {
                [machine, object, field] if (field as usize) < field_count => {
                    let (object, field) = (ObjId(object), FieldId(field));
                    Some(DataWatch { machine: machine as usize, object, field })
                }
                _ => None,
            };
            debugger.breakpoints.variables.extend(variable);
            breakpoints.push(Breakpoint { verified: variable.is_some(), ..Default::default() });
        }
        Ok(ResponseBody::SetDataBreakpoints(SetDataBreakpointsResponse { breakpoints }))
    }
}

/// The id and the description of the variable `name`, if it can be watched. With no `holder` it is
/// one of the innermost call's actor. The id is three numbers: machine, object and field.
fn watchable(debugger: &Debugger, holder: Option<Holder>, name: &str) -> Option<(String, String)> {
    let halt = debugger.halt.as_ref()?;
    let (machine, object) = match holder {
        Some(Holder::Object(machine, object)) => (machine, object),
        Some(Holder::SideBySide(actor)) => (halt.machine, actor),
        Some(_) => return None,
        None => (halt.machine, halt.calls.first()?.this),
    };
    let heap = &halt.worlds[machine].as_ref()?.heap;
    let field = heap.schema.find_property(heap.class_of(object), name)?;
    let place = &debugger.plan().machine_names()[machine];
    let description = format!("{}.{name} on {place}", heap.name_text(object));
    Some((format!("{machine} {} {}", object.0, field.0), description))
}

fn statements_in(plan: &Plan, is_the_file: impl Fn(&Source) -> bool) -> StatementsByLine {
    let mut statements = StatementsByLine::new();
    // `is_the_file` may ask the file system, so it is called once for each file.
    let mut verdicts = Map::default();
    for code in plan.game.program().compiled_code() {
        for (_, site) in code.ops.iter().zip(&code.sites).filter(|(op, _)| **op == Op::Mark) {
            let (file, span) = code.source.locate(site.span);
            if *verdicts.entry(file.id).or_insert_with(|| is_the_file(&file)) {
                let first = statements.entry(file.line(span.start)).or_insert((file.id, span));
                if span.start < first.1.start {
                    *first = (file.id, span);
                }
            }
        }
    }
    statements
}

/// Puts a breakpoint on the first statement at its line or after it, and gives that line.
fn place(
    plan: &Plan,
    statements: &StatementsByLine,
    wanted: &SourceBreakpoint,
    id: i64,
) -> Result<(u32, LineBreakpoint), String> {
    let following = statements.range(u32::try_from(wanted.line).unwrap_or(u32::MAX)..).next();
    let (&line, &(file, statement)) =
        following.ok_or("The scenario's scripts have no statement here.")?;
    let (machine, condition) =
        split_condition(plan, wanted.condition.as_deref().unwrap_or_default())?;
    let condition = (!condition.is_empty()).then(|| condition.to_owned());
    Ok((line, LineBreakpoint { id, file, statement, machine, condition }))
}

/// Splits a condition into the machine that its `on NAME` names, if it has that, and the rest.
fn split_condition<'a>(
    plan: &Plan,
    condition: &'a str,
) -> Result<(Option<usize>, &'a str), String> {
    let condition = condition.trim();
    let Some(rest) = condition.strip_prefix("on ") else { return Ok((None, condition)) };
    let (name, expression) = rest.split_once(':').unwrap_or((rest, ""));
    let names = plan.machine_names();
    let Some(index) = names.iter().position(|known| known.eq_ignore_ascii_case(name.trim())) else {
        return Err(format!("The machines of this run are {}.", names.join(", ")));
    };
    // The host of a listen server plays on the server's machine.
    let is_host = index > 0 && plan.scenario.clients[index - 1].is_host;
    Ok((Some(if is_host { 0 } else { index }), expression.trim()))
}
