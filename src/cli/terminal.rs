//! The terminal of a real server or client: typed lines and Ctrl-C in, reports out.
//!
//! Reports are printed on a thread of their own. The machine waits for that thread, so nothing
//! piles up, but it stops waiting after Ctrl-C: output that nobody reads cannot keep it alive.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::Duration;

use super::args::TraceArgs;
use super::filter::TraceFilter;
use super::print::Printer;
use super::warnings::WarningTally;
use super::{Failure, Outcome, files, output, report, signals};
use crate::live::{Controls, LiveError, LiveReport, Reload, Sink};
use crate::scenario::{Machine, Plan};
use crate::settings::MachineSettings;
use crate::time::Time;
use crate::trace::{MissingNatives, printable};

/// The longest typed line that is run.
const LINE_BYTES_MAX: u64 = 64 << 10;

/// A message is cut after this, since it may quote the other machine at any length.
const MESSAGE_CHARS_MAX: usize = 1000;

/// How long a machine that is to stop waits for its output to be read. The request to stop is
/// checked only this often, so the whole wait can be twice as long.
const READER_PATIENCE: Duration = Duration::from_secs(1);

/// Runs `play`, which is one machine of `plan`, on this terminal. Changed settings go to `saver`,
/// and changed scripts come from `reloads`.
pub fn run_machine(
    plan: &Plan,
    machine: Machine,
    trace: &TraceArgs,
    saver: Option<Sender<MachineSettings>>,
    reloads: Option<Receiver<Reload>>,
    play: impl FnOnce(&Controls, Sink<'_>) -> Result<(), LiveError>,
) -> Outcome {
    let cannot = |error| Failure::Usage(format!("cannot watch the terminal: {error}"));
    let controls = Controls { saver, reloads, ..start_controls().map_err(cannot)? };
    let mut screen = Screen::start(plan, machine, trace, controls.stop.clone()).map_err(cannot)?;
    let mut has_failed = false;
    let result = play(&controls, &mut |reports| {
        has_failed |= reports.iter().any(|report| matches!(report, LiveReport::Failed(_)));
        screen.print(reports)
    });
    let finished = screen.finish();
    match result {
        Err(LiveError::Setup(message)) => Err(Failure::Usage(message)),
        Err(LiveError::Ended(message)) => {
            report::say(&report::as_error(&shortened(&message)));
            Err(Failure::Reported)
        }
        _ if has_failed => Err(Failure::Reported),
        Err(LiveError::Output(error)) => Err(error.into()),
        Ok(()) => Ok(finished?),
    }
}

/// The machine's end of the thread that prints.
struct Screen {
    /// Carries reports to the thread. Dropping it tells the thread to end the trace.
    batches: Option<Sender<Vec<LiveReport>>>,
    /// Says how the printing went: once for each batch, and once for the end of the trace. It is
    /// `None` once the machine has given up waiting for a reader.
    answers: Option<Receiver<io::Result<()>>>,
    stop: Arc<AtomicBool>,
}

impl Screen {
    fn start(
        plan: &Plan,
        machine: Machine,
        trace: &TraceArgs,
        stop: Arc<AtomicBool>,
    ) -> io::Result<Screen> {
        let machines = plan.machine_names();
        // A machine may outlast its scenario, so the column of times has at least three digits.
        let end = plan.scenario.duration.max(Time::millis(100_000));
        let actors: Vec<String> = plan.variables.iter().map(|(name, _)| name.to_string()).collect();
        let (format, filter) = (trace.format, TraceFilter::new(trace, plan));
        let name = plan.machine_name(machine).to_owned();
        let (batches, to_print) = mpsc::channel::<Vec<LiveReport>>();
        let (answer, answers) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let mut printer = Printer::new(format, machines, end);
            // Lines cannot be held back to measure them, so the column of actors is fitted to the
            // scenario's names, and to a long one that every game has.
            printer.fit_actor("PlayerReplicationInfo0");
            for actor in &actors {
                printer.fit_actor(actor);
            }
            let (missing, warnings) = (MissingNatives::default(), WarningTally::default());
            let mut display = Display { machine, name, printer, filter, missing, warnings };
            for reports in to_print {
                _ = answer.send(display.show_batch(reports));
            }
            _ = answer.send(display.finish());
        })?;
        Ok(Screen { batches: Some(batches), answers: Some(answers), stop })
    }

    fn print(&mut self, reports: Vec<LiveReport>) -> io::Result<()> {
        if let Some(batches) = &self.batches {
            _ = batches.send(reports);
        }
        self.wait()
    }

    fn finish(mut self) -> io::Result<()> {
        self.batches = None;
        self.wait()
    }

    /// Waits for the next answer. Giving up on it counts as a closed pipe.
    fn wait(&mut self) -> io::Result<()> {
        while let Some(answers) = &self.answers {
            let is_stopping = self.stop.load(Ordering::Relaxed);
            match answers.recv_timeout(READER_PATIENCE) {
                Ok(answer) => return answer,
                Err(RecvTimeoutError::Timeout) if is_stopping => self.answers = None,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    panic!("the thread that prints ends only after the trace")
                }
            }
        }
        Err(io::ErrorKind::BrokenPipe.into())
    }
}

/// What the thread that prints works with.
struct Display {
    machine: Machine,
    name: String,
    printer: Printer,
    filter: TraceFilter,
    /// These two are summed up at the end.
    missing: MissingNatives,
    warnings: WarningTally,
}

impl Display {
    /// Prints the reports and flushes them, so that they appear as they happen.
    fn show_batch(&mut self, reports: Vec<LiveReport>) -> io::Result<()> {
        for report in reports {
            self.show(report)?;
        }
        self.printer.flush()
    }

    /// Prints a trace event on standard output, or another report on standard error.
    fn show(&mut self, report: LiveReport) -> io::Result<()> {
        let text = match report {
            LiveReport::Trace(time, line) => {
                self.warnings.add(time, &self.name, &line);
                if !self.filter.admits(self.machine, &line) {
                    return Ok(());
                }
                return self.printer.print(time, self.machine.index(), line);
            }
            LiveReport::Missing(more) => {
                self.missing.merge(&more);
                return Ok(());
            }
            LiveReport::News(news) => shortened(&news),
            LiveReport::Note(note) => report::as_note(&shortened(&note)),
            LiveReport::Error(message) => report::as_error(&shortened(&message)),
            LiveReport::Help(lines) => {
                lines.iter().map(|line| shortened(line)).collect::<Vec<_>>().join("\n")
            }
            LiveReport::Saved(path, bytes) => match output::write_saved_world(&path, &bytes) {
                Err(Failure::Usage(why)) => report::as_error(&shortened(&why)),
                _ => shortened(&format!("saved the world to {}", files::shown(&path))),
            },
            LiveReport::Value(value) => format!("= {}", printable(&value)),
            LiveReport::Mistake(error) | LiveReport::Failed(error) => report::render_all(&[*error]),
        };
        // The trace is flushed first, so that the two streams keep their order on one terminal.
        self.printer.flush()?;
        report::say(text.trim_end());
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        let finished = self.printer.finish();
        self.filter.note_unmatched();
        report::missing_natives(&self.missing);
        self.warnings.say();
        finished
    }
}

fn shortened(message: &str) -> String {
    report::truncated(message, MESSAGE_CHARS_MAX)
}

/// Starts to listen for typed lines and for Ctrl-C.
fn start_controls() -> io::Result<Controls> {
    let (typed, lines) = mpsc::sync_channel(64);
    std::thread::Builder::new().spawn(move || read_lines(&typed))?;
    Ok(Controls { lines, stop: signals::ask_before_ending()?, saver: None, reloads: None })
}

/// Passes on each typed line that is not blank, until standard input ends or the machine stops. The
/// machine goes on without any input, so it can be run in the background.
fn read_lines(typed: &SyncSender<String>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut bytes = Vec::new();
        let len = input.by_ref().take(LINE_BYTES_MAX + 1).read_until(b'\n', &mut bytes)?;
        if len == 0 {
            return Ok(());
        }
        if len as u64 > LINE_BYTES_MAX && !bytes.ends_with(b"\n") {
            let refusal = format!("a line of more than {} KiB is not run", LINE_BYTES_MAX >> 10);
            report::say(&report::as_error(&refusal));
            input.skip_until(b'\n')?;
        } else if !bytes.trim_ascii().is_empty() {
            let line = String::from_utf8_lossy(&bytes).into_owned();
            if typed.send(line).is_err() {
                return Ok(());
            }
        }
    }
}
