//! `uscript dap`: a debug adapter, in which each machine of a scenario is a thread.
//!
//! This file moves the [`Debugger`] as the editor's `requests` say. `breakpoints` turns lines into
//! statements, and `views` answers questions about a stopped run.

mod breakpoints;
mod requests;
mod views;

use std::io::{self, BufReader, BufWriter, Stdout};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use emmy_dap_types::events::{Event, OutputEventBody, StoppedEventBody};
use emmy_dap_types::requests::{Command as DapCommand, LaunchRequestArguments};
use emmy_dap_types::responses::{ContinueResponse, Response, ResponseBody, ResponseMessage};
use emmy_dap_types::server::Server as Wire;
use emmy_dap_types::types::{
    Capabilities, ExceptionBreakpointsFilter, OutputEventCategory, StoppedEventReason,
};
use serde::Deserialize;

use super::load::Target;
use super::{Failure, Outcome};
use crate::compile::Options;
use crate::debug::{Debugger, Heading, Holder, StopCause, Stride};
use crate::scenario::Plan;
use crate::sim::Record;
use crate::source::{Diagnostic, Source};
use crate::trace::printable;

/// What a launch request says.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LaunchSettings {
    scenario: PathBuf,
    engine: Option<PathBuf>,
    #[serde(default)]
    stop_on_entry: bool,
}

struct DebugAdapter {
    wire: Wire<io::Empty, Stdout>,
    debugger: Option<Debugger>,
    interrupt: Arc<AtomicBool>,
    /// How the run begins, once the editor has set its breakpoints. It is `None` for no debugging.
    first_stride: Option<Stride>,
    /// What to send or do after the response to the present request.
    sequel: Option<Sequel>,
    /// How many records of the trace the editor has been sent.
    printed: usize,
    last_breakpoint_id: i64,
    /// What each reference to variables stands for at this stop. References count from 1.
    holders: Vec<Holder>,
    /// Likewise for each reference to a source, which outlasts the stop.
    sources: Vec<Arc<Source>>,
}

enum Sequel {
    Initialized,
    Go(Heading, Stride),
    Stopped(StopCause),
    Finish,
}

/// A response, or the message of one that has failed.
type Reply = Result<ResponseBody, String>;

pub fn serve() -> Outcome {
    let interrupt = Arc::new(AtomicBool::new(false));
    let (sender, incoming) = mpsc::channel();
    let flag = interrupt.clone();
    std::thread::spawn(move || requests::read_all(&sender, &flag));
    let mut adapter = DebugAdapter {
        wire: Wire::new(BufReader::new(io::empty()), BufWriter::new(io::stdout())),
        debugger: None,
        interrupt,
        first_stride: None,
        sequel: None,
        printed: 0,
        last_breakpoint_id: 0,
        holders: Vec::new(),
        sources: Vec::new(),
    };
    for request in incoming {
        let is_last = matches!(&request, Ok(it) if matches!(it.command, DapCommand::Disconnect(_)));
        let response = match request {
            Ok(request) => match adapter.reply(&request.command) {
                Ok(body) => request.success(body),
                Err(why) => request.error(&why),
            },
            Err((request_seq, why)) => {
                let message = Some(ResponseMessage::Error(why));
                Response { request_seq, success: false, message, body: None, error: None }
            }
        };
        if adapter.wire.respond(response).is_err() || is_last {
            break;
        }
        adapter.follow_up();
    }
    Ok(())
}

fn capabilities() -> Capabilities {
    let filter = |filter: &str, label: &str| ExceptionBreakpointsFilter {
        filter: filter.to_owned(),
        label: label.to_owned(),
        default: Some(true),
        description: None,
        supports_condition: None,
        condition_description: None,
    };
    Capabilities {
        supports_configuration_done_request: Some(true),
        supports_conditional_breakpoints: Some(true),
        supports_data_breakpoints: Some(true),
        supports_evaluate_for_hovers: Some(true),
        supports_step_back: Some(true),
        exception_breakpoint_filters: Some(vec![
            filter("fault", "Faults, such as Accessed None"),
            filter("expect", "Failed expects"),
        ]),
        ..Capabilities::default()
    }
}

/// A thread's id is one more than its machine's number.
fn thread_of(machine: usize) -> i64 {
    machine as i64 + 1
}

fn machine_of(thread: i64) -> usize {
    usize::try_from(thread.saturating_sub(1)).unwrap_or(0)
}

impl DebugAdapter {
    fn debugger(&mut self) -> Result<&mut Debugger, String> {
        self.debugger.as_mut().ok_or_else(|| "No scenario has been launched.".to_owned())
    }

    /// Answers a request. One that moves the run is answered first, and carried out as the sequel.
    fn reply(&mut self, command: &DapCommand) -> Reply {
        use Heading::{Backwards, Forwards};
        let (body, heading, stride) = match command {
            DapCommand::Continue(_) => {
                let body = ContinueResponse { all_threads_continued: Some(true) };
                (ResponseBody::Continue(body), Forwards, Stride::Continue)
            }
            DapCommand::Next(it) => {
                (ResponseBody::Next, Forwards, Stride::Over(machine_of(it.thread_id)))
            }
            DapCommand::StepIn(it) => {
                (ResponseBody::StepIn, Forwards, Stride::In(machine_of(it.thread_id)))
            }
            DapCommand::StepOut(it) => {
                (ResponseBody::StepOut, Forwards, Stride::Out(machine_of(it.thread_id)))
            }
            DapCommand::StepBack(it) => {
                (ResponseBody::StepBack, Backwards, Stride::Over(machine_of(it.thread_id)))
            }
            DapCommand::ReverseContinue(_) => {
                (ResponseBody::ReverseContinue, Backwards, Stride::Continue)
            }
            other => return self.reply_in_place(other),
        };
        self.debugger()?;
        self.sequel = Some(Sequel::Go(heading, stride));
        Ok(body)
    }

    /// Answers any other request.
    fn reply_in_place(&mut self, command: &DapCommand) -> Reply {
        match command {
            DapCommand::Initialize(_) => Ok(ResponseBody::Initialize(capabilities())),
            DapCommand::Launch(arguments) => self.launch(arguments),
            DapCommand::ConfigurationDone => {
                let go = |stride| Sequel::Go(Heading::Forwards, stride);
                self.sequel = Some(self.first_stride.map_or(Sequel::Finish, go));
                Ok(ResponseBody::ConfigurationDone)
            }
            DapCommand::SetBreakpoints(arguments) => self.set_breakpoints(arguments),
            DapCommand::SetExceptionBreakpoints(arguments) => self.set_filters(arguments),
            DapCommand::DataBreakpointInfo(arguments) => self.data_breakpoint_info(arguments),
            DapCommand::SetDataBreakpoints(arguments) => self.set_data_breakpoints(arguments),
            DapCommand::Threads => Ok(self.threads()),
            DapCommand::StackTrace(arguments) => self.stack_trace(machine_of(arguments.thread_id)),
            DapCommand::Scopes(arguments) => self.scopes(arguments.frame_id),
            DapCommand::Variables(arguments) => self.variables(arguments.variables_reference),
            DapCommand::Evaluate(arguments) => self.evaluate(arguments),
            DapCommand::Source(arguments) => self.source(arguments.source_reference),
            DapCommand::Pause(_) => {
                self.interrupt.store(false, Ordering::Relaxed);
                Ok(ResponseBody::Pause)
            }
            DapCommand::Disconnect(_) => Ok(ResponseBody::Disconnect),
            _ => Err("uscript cannot do that.".to_owned()),
        }
    }

    fn launch(&mut self, arguments: &LaunchRequestArguments) -> Reply {
        let given = arguments.additional_data.clone().unwrap_or_default();
        let settings = LaunchSettings::deserialize(given).map_err(|error| {
            format!("A launch needs `scenario`, the path of a scenario: {error}.")
        })?;
        let engine = settings.engine.as_deref().filter(|path| !path.as_os_str().is_empty());
        let options = Options { marks: true, ..Options::default() };
        let planned =
            Target::find(&settings.scenario, engine).and_then(|target| target.plan(options));
        let (plan, warnings) = planned.map_err(|failure| match failure {
            Failure::Diagnostics(errors) => described(&errors),
            Failure::Usage(message) => message,
            _ => "The scenario cannot be run.".to_owned(),
        })?;
        self.print(OutputEventCategory::Console, described(&warnings));
        self.debugger = Some(Debugger::new(plan, self.interrupt.clone()));
        self.printed = 0;
        let stride = if settings.stop_on_entry { Stride::Entry } else { Stride::Continue };
        self.first_stride = Some(stride).filter(|_| arguments.no_debug != Some(true));
        // Breakpoints can be placed only in compiled scripts, so the editor is asked for them now.
        self.sequel = Some(Sequel::Initialized);
        Ok(ResponseBody::Launch)
    }

    fn follow_up(&mut self) {
        let (Some(sequel), Some(debugger)) = (self.sequel.take(), &mut self.debugger) else {
            return;
        };
        match sequel {
            Sequel::Initialized => self.send(Event::Initialized),
            Sequel::Go(heading, stride) => match (debugger.go(heading, stride), heading) {
                (Some(cause), _) => self.announce_stop(cause),
                (None, Heading::Backwards) => self.announce_stop(StopCause::Entry),
                (None, Heading::Forwards) => self.finish(),
            },
            Sequel::Stopped(cause) => self.announce_stop(cause),
            Sequel::Finish => self.finish(),
        }
    }

    fn announce_stop(&mut self, cause: StopCause) {
        let Some(debugger) = &self.debugger else { return };
        let Some(halt) = &debugger.halt else { return };
        let thread_id = Some(thread_of(halt.machine));
        let new = debugger.trace_so_far().get(self.printed..).unwrap_or_default();
        let lines = trace_text(debugger.plan(), new);
        self.printed += new.len();
        self.print(OutputEventCategory::Stdout, lines);
        self.holders.clear();
        let mut hit_breakpoint_ids = None;
        let (reason, text) = match cause {
            StopCause::Entry => (StoppedEventReason::Entry, None),
            StopCause::Step => (StoppedEventReason::Step, None),
            StopCause::Pause => (StoppedEventReason::Pause, None),
            StopCause::Sent => (StoppedEventReason::Goto, None),
            StopCause::Breakpoint(id) => {
                hit_breakpoint_ids = Some(vec![id]);
                (StoppedEventReason::Breakpoint, None)
            }
            StopCause::Change { story, .. } => {
                self.print(OutputEventCategory::Console, format!("{}\n", printable(&story)));
                (StoppedEventReason::String("data breakpoint".to_owned()), Some(story))
            }
            StopCause::Trouble(message) => (StoppedEventReason::Exception, Some(message)),
        };
        self.send(Event::Stopped(StoppedEventBody {
            reason,
            text,
            thread_id,
            hit_breakpoint_ids,
            all_threads_stopped: Some(true),
            description: None,
            preserve_focus_hint: None,
        }));
    }

    /// Plays the run to its end, and sends the rest of the trace and the exit code.
    fn finish(&mut self) {
        let Some(debugger) = &mut self.debugger else { return };
        let plan = debugger.plan().clone();
        let (trace, outcome) = debugger.finish();
        let lines = trace_text(&plan, &trace[self.printed..]);
        self.printed = trace.len();
        self.print(OutputEventCategory::Stdout, lines);
        self.print(OutputEventCategory::Stderr, described(&outcome.failures));
        let exit_code = i64::from(!outcome.failures.is_empty() || outcome.fatal_faults > 0);
        self.send(Event::Exited(emmy_dap_types::events::ExitedEventBody { exit_code }));
        self.send(Event::Terminated(None));
    }

    fn print(&mut self, category: OutputEventCategory, output: String) {
        if !output.is_empty() {
            let category = Some(category);
            self.send(Event::Output(OutputEventBody { category, output, ..Default::default() }));
        }
    }

    fn send(&mut self, event: Event) {
        // If the editor has gone, its requests end too, and so does the adapter.
        _ = self.wire.send_event(event);
    }
}

fn trace_text(plan: &Plan, records: &[Record]) -> String {
    let mut text = String::new();
    for Record { time, machine, event } in records {
        let (line, machine) = (event.to_line(plan.image()), plan.machine_name(*machine));
        if !plan.scenario.traces_only_mine || line.concerns_user() {
            let (seconds, kind) = (time.seconds(), line.kind.name());
            text += &printable(&format!(
                "{seconds:.3}  {machine}  {}  {kind}  {}",
                line.actor, line.text
            ));
            text.push('\n');
        }
    }
    text
}

fn described(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|found| format!("{}\n", printable(&found.to_string()))).collect()
}
