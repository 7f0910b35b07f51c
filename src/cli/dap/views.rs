//! Answers what the editor asks of a stopped run: threads, stacks, variables and expressions.
//!
//! Only the machine that has stopped is in the middle of a script. Each of the others gets one
//! frame with no source, through which its actors can be seen.

use std::path::Path;
use std::sync::Arc;

use emmy_dap_types::requests::EvaluateArguments;
use emmy_dap_types::responses::{
    EvaluateResponse, ResponseBody, ScopesResponse, SourceResponse, StackTraceResponse,
    ThreadsResponse, VariablesResponse,
};
use emmy_dap_types::types as dap;

use super::{DebugAdapter, Reply, Sequel, thread_of};
use crate::cli::files;
use crate::debug::{Halt, Holder, Shown};
use crate::source::Source;

/// A frame's id is its index in the stack, plus this many times its thread's id.
const FRAMES_PER_MACHINE: i64 = 1000;

/// Typed in the debug console, this goes to the line that sent a call or a value.
const SENDER_COMMAND: &str = ":sender";

impl DebugAdapter {
    fn halt(&mut self) -> Result<&Halt, String> {
        self.debugger()?.halt.as_ref().ok_or_else(|| "The run has not stopped.".to_owned())
    }

    pub(super) fn threads(&self) -> ResponseBody {
        let mut threads = Vec::new();
        if let Some(debugger) = &self.debugger {
            let clients = &debugger.plan().scenario.clients;
            for (machine, name) in debugger.plan().machine_names().into_iter().enumerate() {
                if machine == 0 || clients[machine - 1].is_remote() {
                    threads.push(dap::Thread { id: thread_of(machine), name });
                }
            }
        }
        ResponseBody::Threads(ThreadsResponse { threads })
    }

    pub(super) fn stack_trace(&mut self, machine: usize) -> Reply {
        let schema = self.debugger()?.plan().game.program().schema.clone();
        let halt = self.halt()?;
        let world = halt.worlds.get(machine).ok_or("There is no such thread.")?.as_ref();
        let calls = if machine == halt.machine { halt.calls.clone() } else { Vec::new() };
        let actors: Vec<String> = calls
            .iter()
            .flat_map(|call| Some(world?.heap.name_text(call.this).into_owned()))
            .collect();
        let doing = if world.is_some() { "outside any script" } else { "not in the game" };
        let first_id = thread_of(machine) * FRAMES_PER_MACHINE;
        let seconds = halt.time.seconds();
        let mut frames = Vec::new();
        for (call, actor) in calls.iter().zip(actors) {
            let (place, line) = (&call.place, call.place.line());
            let function = place.function.map_or("step".to_owned(), |id| schema.function_path(id));
            let before = &place.source.text
                [place.source.line_span(line).start as usize..place.span.start as usize];
            frames.push(dap::StackFrame {
                id: first_id + frames.len() as i64,
                name: format!("{function} ({actor}, {seconds:.3} s)"),
                source: Some(self.describe_source(&place.source)),
                line: line.into(),
                column: before.encode_utf16().count() as i64 + 1,
                ..Default::default()
            });
        }
        if frames.is_empty() {
            let name = format!("({doing}, {seconds:.3} s)");
            frames.push(dap::StackFrame { id: first_id, name, ..Default::default() });
        }
        let total_frames = Some(frames.len() as i64);
        Ok(ResponseBody::StackTrace(StackTraceResponse { stack_frames: frames, total_frames }))
    }

    /// A built-in script has no file, so the editor is given a reference to ask for its text with.
    fn describe_source(&mut self, source: &Arc<Source>) -> dap::Source {
        let path = Path::new(&source.path);
        let name = path.file_name().map(|name| name.to_string_lossy().into_owned());
        if path.is_file()
            && let Ok(path) = std::path::absolute(path)
        {
            return dap::Source { name, path: Some(files::shown(&path)), ..Default::default() };
        }
        let index = match self.sources.iter().position(|known| known.id == source.id) {
            Some(index) => index,
            None => {
                self.sources.push(source.clone());
                self.sources.len() - 1
            }
        };
        dap::Source { name, source_reference: (index + 1).try_into().ok(), ..Default::default() }
    }

    pub(super) fn source_of(&self, reference: i64) -> Option<Arc<Source>> {
        self.sources.get(usize::try_from(reference).ok()?.checked_sub(1)?).cloned()
    }

    pub(super) fn source(&self, reference: i64) -> Reply {
        let content = self.source_of(reference).ok_or("There is no such source.")?.text.clone();
        Ok(ResponseBody::Source(SourceResponse { content, mime_type: None }))
    }

    /// The machine of a frame, and the index of its call if it is in a script.
    fn frame(&mut self, id: i64) -> Result<(usize, Option<usize>), String> {
        let halt = self.halt()?;
        let machine = usize::try_from(id / FRAMES_PER_MACHINE - 1).ok();
        let machine =
            machine.filter(|&it| it < halt.worlds.len()).ok_or("There is no such frame.")?;
        let index = (id % FRAMES_PER_MACHINE) as usize;
        Ok((machine, Some(index).filter(|_| machine == halt.machine && index < halt.calls.len())))
    }

    pub(super) fn scopes(&mut self, frame: i64) -> Reply {
        let (machine, call) = self.frame(frame)?;
        let mut holders = Vec::new();
        if let Some(index) = call {
            let this = self.halt()?.calls[index].this;
            holders.push(("Locals", Holder::Locals(index)));
            holders.push(("Every machine", Holder::SideBySide(this)));
            holders.push(("State and timer", Holder::Activity(machine, this)));
            holders.push(("Self", Holder::Object(machine, this)));
        }
        holders.push(("Actors", Holder::Actors(machine)));
        let mut scopes = Vec::new();
        for (name, holder) in holders {
            scopes.push(dap::Scope {
                name: name.to_owned(),
                variables_reference: self.reference_to(holder),
                ..Default::default()
            });
        }
        Ok(ResponseBody::Scopes(ScopesResponse { scopes }))
    }

    fn reference_to(&mut self, holder: Holder) -> i64 {
        self.holders.push(holder);
        self.holders.len() as i64
    }

    pub(super) fn holder_of(&self, reference: i64) -> Option<Holder> {
        self.holders.get(usize::try_from(reference).ok()?.checked_sub(1)?).cloned()
    }

    pub(super) fn variables(&mut self, reference: i64) -> Reply {
        let holder =
            self.holder_of(reference).ok_or("These variables are from an earlier stop.")?;
        let debugger = self.debugger()?;
        let plan = debugger.plan().clone();
        let parts = debugger.halt.as_mut().and_then(|halt| halt.open(&plan, &holder));
        let mut variables = Vec::new();
        for Shown { name, text, type_name, parts } in parts.unwrap_or_default() {
            variables.push(dap::Variable {
                name,
                value: text,
                type_field: type_name,
                variables_reference: parts.map_or(0, |holder| self.reference_to(holder)),
                ..Default::default()
            });
        }
        Ok(ResponseBody::Variables(VariablesResponse { variables }))
    }

    pub(super) fn evaluate(&mut self, arguments: &EvaluateArguments) -> Reply {
        let expression = arguments.expression.trim();
        let result = if let Some(variable) = expression.strip_prefix(SENDER_COMMAND) {
            let variable = Some(variable.trim()).filter(|name| !name.is_empty());
            self.sequel = Some(Sequel::Stopped(self.debugger()?.go_to_sender(variable)?));
            format!("Gone back to {:.3} s.", self.halt()?.time.seconds())
        } else {
            let innermost = thread_of(self.halt()?.machine) * FRAMES_PER_MACHINE;
            let (machine, call) = self.frame(arguments.frame_id.unwrap_or(innermost))?;
            let plan = self.debugger()?.plan().clone();
            self.halt()?.evaluate(&plan, machine, call, expression)?
        };
        Ok(ResponseBody::Evaluate(EvaluateResponse { result, ..Default::default() }))
    }
}
