//! The terminal of a real server or client: typed lines and Ctrl-C in, reports out.

use std::io::{self, BufRead, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::time::{Duration, Instant};

use super::args::Format;
use super::print::Printer;
use super::report::{self, RED, YELLOW};
use super::{Failure, Outcome};
use crate::live::{Controls, Error, Report, Sink};
use crate::scenario::{Machine, Plan};
use crate::time::Time;
use crate::trace::{MissingNatives, printable};

const LINE_BYTES_MAX: u64 = 64 << 10;

/// Of a message, which may quote the other side at any length.
const MESSAGE_CHARS_MAX: usize = 1000;

/// Signals this close together are one: `timeout` sends its own to the process and again to its group.
const SIGNAL_ECHO: Duration = Duration::from_millis(500);

/// As a shell gives it for a process that SIGINT has ended.
const INTERRUPTED_STATUS: i32 = 130;

/// Runs `play`, which is one machine of `plan`, on this terminal.
pub fn attend(
    plan: &Plan,
    machine: Machine,
    format: Format,
    play: impl FnOnce(&Controls, Sink<'_>) -> Result<(), Error>,
) -> Outcome {
    let controls = controls().map_err(|error| Failure::Usage(format!("cannot watch the terminal: {error}")))?;
    let mut printer = Printer::new(format, plan.machine_names(), plan.scenario.duration.max(Time::millis(100_000)));
    // Lines cannot be held back to measure them, so the column fits the names that every game has.
    printer.fit_actor("PlayerReplicationInfo0");
    plan.variables.iter().for_each(|(name, _)| printer.fit_actor(name));
    let (mut has_failed, mut missing) = (false, MissingNatives::default());
    let result = play(&controls, &mut |reports| {
        has_failed |= reports.iter().any(|report| matches!(report, Report::Failed(_)));
        reports.into_iter().try_for_each(|report| show(&mut printer, machine, report, &mut missing))?;
        printer.flush()
    });
    let finished = printer.finish();
    report::missing_natives(&missing);
    match result {
        Err(Error::Setup(message)) => Err(Failure::Usage(message)),
        Err(Error::Ended(message)) => {
            report::say(&format!("{RED}error:{RED:#} {}", plain(&message)));
            Err(Failure::Reported)
        }
        _ if has_failed => Err(Failure::Reported),
        Err(Error::Output(error)) => Err(error.into()),
        Ok(()) => Ok(finished?),
    }
}

fn show(printer: &mut Printer, machine: Machine, report: Report, missing: &mut MissingNatives) -> io::Result<()> {
    let text = match report {
        Report::Trace(time, event) => return printer.print(time, machine.index(), event),
        Report::Missing(more) => {
            missing.merge(&more);
            return Ok(());
        }
        Report::News(news) => plain(&news),
        Report::Note(note) => format!("{YELLOW}note:{YELLOW:#} {}", plain(&note)),
        Report::Value(value) => format!("= {}", printable(&value)),
        Report::Mistake(error) | Report::Failed(error) => report::render_all(&[*error]),
    };
    // Where both streams go to one terminal, they keep their order.
    printer.flush()?;
    report::say(text.trim_end());
    Ok(())
}

fn plain(message: &str) -> String {
    let kept: String = message.chars().take(MESSAGE_CHARS_MAX).collect();
    printable(&kept).into_owned() + if kept.len() < message.len() { "..." } else { "" }
}

fn controls() -> io::Result<Controls> {
    let (typed, lines) = mpsc::sync_channel(64);
    std::thread::Builder::new().spawn(move || read_lines(&typed))?;
    let stop = Arc::new(AtomicBool::new(false));
    watch_signals(stop.clone())?;
    Ok(Controls { lines, stop })
}

/// Until standard input ends, which the machine does not notice.
fn read_lines(typed: &SyncSender<String>) -> Option<()> {
    let mut input = io::stdin().lock();
    loop {
        let mut bytes = Vec::new();
        let len = input.by_ref().take(LINE_BYTES_MAX + 1).read_until(b'\n', &mut bytes).ok().filter(|&len| len > 0)?;
        if len as u64 > LINE_BYTES_MAX && !bytes.ends_with(b"\n") {
            report::say(&format!("{RED}error:{RED:#} a line of more than {} KiB is not run", LINE_BYTES_MAX >> 10));
            input.skip_until(b'\n').ok()?;
        } else if !bytes.trim_ascii().is_empty() {
            typed.send(String::from_utf8_lossy(&bytes).into_owned()).ok()?;
        }
    }
}

/// The first Ctrl-C or SIGTERM sets `stop`. A second one ends the process at once.
fn watch_signals(stop: Arc<AtomicBool>) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let context = runtime.enter();
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?);
    drop(context);
    let watch = async move {
        let mut first = None;
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            stop.store(true, Ordering::Relaxed);
            if first.get_or_insert_with(Instant::now).elapsed() > SIGNAL_ECHO {
                std::process::exit(INTERRUPTED_STATUS);
            }
        }
    };
    std::thread::Builder::new().spawn(move || runtime.block_on(watch)).map(drop)
}
