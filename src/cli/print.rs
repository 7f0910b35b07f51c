//! Prints the trace on standard output: in columns for people, or as JSON lines for programs.
//!
//! The first lines of text are held back, so that the column of actors can be made to fit them. A
//! fault that comes again is printed once and counted, since one in `Tick` would bury the rest of
//! the trace. JSON lines are neither held back nor left out.

use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;

use super::args::Format;
use super::report::{DIM, RED, YELLOW};
use crate::time::Time;
use crate::trace::{Cause, Detail, EventKind, FaultDetail, StackFrame, TraceLine, printable};

/// The server has the first colour. The clients have the others, in turn.
const MACHINE_COLOURS: [AnsiColor; 6] = [
    AnsiColor::Cyan,
    AnsiColor::Green,
    AnsiColor::Magenta,
    AnsiColor::Blue,
    AnsiColor::Yellow,
    AnsiColor::BrightRed,
];

/// So many events are held back at the start, to make the columns fit them.
const MEASURED_MAX: usize = 2000;

/// An actor's name that is longer than this does not widen its column.
const ACTOR_WIDTH_MAX: usize = 32;

/// The most calls that are shown under a fault.
const CALLERS_SHOWN_MAX: usize = 6;

struct PrintedLine {
    time: Time,
    machine: usize,
    event: TraceLine,
}

/// What two faults must share for one to count as a repeat of the other.
#[derive(PartialEq, Eq, Hash)]
struct FaultKey {
    machine: usize,
    place: Option<StackFrame>,
    /// Numbers are left out, since an index or a value often differs each time.
    text_without_numbers: String,
}

/// A fault that has been printed, and how often it has come again since.
struct PrintedFault {
    text: String,
    is_mine: bool,
    repeats: u64,
    last_time: Time,
}

pub struct Printer {
    out: BufWriter<Box<dyn Write>>,
    format: Format,
    machines: Vec<String>,
    has_colours: bool,
    time_width: usize,
    actor_width: usize,
    /// The lines that are held back to be measured. It is `None` once they have been written.
    held: Option<Vec<PrintedLine>>,
    faults: IndexMap<FaultKey, PrintedFault>,
}

impl Printer {
    /// `machines` are the names that lines refer to by index, the server first. The column of
    /// times is made wide enough for `end`.
    pub fn new(format: Format, machines: Vec<String>, end: Time) -> Printer {
        let has_colours = AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let out: Box<dyn Write> =
            if has_colours { Box::new(anstream::stdout()) } else { Box::new(io::stdout()) };
        let time_width = format!("{:.3}", end.seconds()).len();
        Printer {
            out: BufWriter::new(out),
            format,
            machines,
            has_colours,
            time_width,
            actor_width: 0,
            held: Some(Vec::new()),
            faults: IndexMap::new(),
        }
    }

    pub fn print(&mut self, time: Time, machine: usize, event: TraceLine) -> io::Result<()> {
        let line = PrintedLine { time, machine, event };
        if self.format == Format::Jsonl {
            return self.write_json(&line);
        }
        if self.count_if_repeat(&line) {
            return Ok(());
        }
        self.fit_actor(&line.event.actor);
        match &mut self.held {
            Some(held) if held.len() < MEASURED_MAX => held.push(line),
            _ => {
                self.write_held()?;
                self.write_text(&line)?;
            }
        }
        Ok(())
    }

    /// Makes the column of actors wide enough for this name.
    pub fn fit_actor(&mut self, name: &str) {
        self.actor_width = self.actor_width.max(name.len().min(ACTOR_WIDTH_MAX));
    }

    /// Writes the lines that were held back. No more are held after this.
    fn write_held(&mut self) -> io::Result<()> {
        for line in self.held.take().unwrap_or_default() {
            self.write_text(&line)?;
        }
        Ok(())
    }

    /// Writes all that has been printed so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_held()?;
        self.out.flush()
    }

    /// Ends the trace, with the counts of the faults that came again, the user's first.
    pub fn finish(mut self) -> io::Result<()> {
        self.write_held()?;
        let style = self.style(YELLOW);
        self.faults.sort_by(|_, a, _, b| b.is_mine.cmp(&a.is_mine));
        for (FaultKey { machine, place, .. }, fault) in &self.faults {
            if fault.repeats == 0 {
                continue;
            }
            let place = place.as_ref().map_or(String::new(), |frame| {
                format!(" at {}:{}", printable(&frame.file), frame.line)
            });
            let again = super::report::counted(fault.repeats as usize, "more time");
            writeln!(
                self.out,
                "{style}{}: {}{place} came {again}, last at {:.3}{style:#}",
                self.machines[*machine],
                printable(&fault.text),
                fault.last_time.seconds()
            )?;
        }
        self.out.flush()
    }

    fn style(&self, style: Style) -> Style {
        if self.has_colours { style } else { Style::new() }
    }

    /// Whether `line` is a fault that has been printed before, in which case it is counted. A
    /// warning that a script gives on purpose is never taken for a repeat.
    fn count_if_repeat(&mut self, line: &PrintedLine) -> bool {
        let PrintedLine { time, machine, event } = line;
        let Some(fault) = event.fault().filter(|fault| fault.cause != Cause::Explicit) else {
            return false;
        };
        let is_numeric = |character: char| character.is_ascii_digit() || character == '-';
        let key = FaultKey {
            machine: *machine,
            place: fault.stack.first().cloned(),
            text_without_numbers: event.text.replace(is_numeric, ""),
        };
        if let Some(printed) = self.faults.get_mut(&key) {
            printed.repeats += 1;
            printed.last_time = *time;
            return true;
        }
        let first = PrintedFault {
            text: event.text.clone(),
            is_mine: event.is_mine,
            repeats: 0,
            last_time: *time,
        };
        self.faults.insert(key, first);
        false
    }

    fn write_text(&mut self, PrintedLine { time, machine, event }: &PrintedLine) -> io::Result<()> {
        let dim = self.style(DIM);
        let own = self.style(machine_colour(*machine).on_default());
        let emphasis = self.style(match (event.kind, event.fault()) {
            (_, Some(FaultDetail { cause: Cause::Fatal, .. })) => RED,
            (EventKind::Warn, _) => YELLOW,
            (EventKind::State | EventKind::Event | EventKind::Log, _) => Style::new().bold(),
            _ => Style::new(),
        });
        let time_width = self.time_width;
        let machine_width = self.machines.iter().map(String::len).max().unwrap_or(0);
        let actor_width = self.actor_width;
        write!(
            self.out,
            "{dim}{:>time_width$.3}{dim:#}  {own}{:<machine_width$}  {:<actor_width$}{own:#}  ",
            time.seconds(),
            self.machines[*machine],
            printable(&event.actor)
        )?;
        write!(
            self.out,
            "{dim}{:<7}{dim:#}  {emphasis}{}{emphasis:#}",
            event.kind.name(),
            printable(&event.text)
        )?;
        match &event.detail {
            Detail::Playback(playback) if playback.offset.seconds() >= 0.005 => {
                write!(self.out, " {dim}(from {:.2} s){dim:#}", playback.offset.seconds())?
            }
            Detail::Stop(stopped) => {
                write!(self.out, " {dim}({}", stopped.kind().name())?;
                if let Some(earlier) = &stopped.resumes {
                    write!(self.out, ", and {} goes on", printable(&earlier.name))?;
                }
                write!(self.out, "){dim:#}")?
            }
            Detail::Why { file, line, .. } => {
                write!(self.out, " {dim}({}:{line}){dim:#}", printable(file))?
            }
            Detail::Key(key) => write!(self.out, " {dim}(key {key}){dim:#}")?,
            Detail::Fault(fault) => {
                // The calls start under the text: 15 is the column of kinds and four gaps of two.
                let indent = time_width + machine_width + actor_width + 15;
                let callers = if fault.cause == Cause::Explicit { 1 } else { CALLERS_SHOWN_MAX };
                for frame in fault.stack.iter().take(callers) {
                    write!(
                        self.out,
                        "\n{:indent$}{dim}  in {} at {}:{}{dim:#}",
                        "",
                        frame.function,
                        printable(&frame.file),
                        frame.line
                    )?;
                }
            }
            _ => {}
        }
        writeln!(self.out)
    }

    fn write_json(&mut self, PrintedLine { time, machine, event }: &PrintedLine) -> io::Result<()> {
        let detail = match &event.detail {
            Detail::None | Detail::Sender(_) => JsonDetail::None {},
            Detail::Playback(playback) => JsonDetail::Playback { offset: seconds(playback.offset) },
            Detail::Key(key) => JsonDetail::Key { key: *key },
            Detail::Stop(stopped) => JsonDetail::Stop {
                of: stopped.kind().name(),
                resumes: stopped.resumes.as_ref().map(|earlier| &*earlier.name),
            },
            Detail::Why { reason, file, line } => {
                JsonDetail::Why { reason: reason.name(), file, line: *line }
            }
            Detail::Fault(fault) => JsonDetail::Fault {
                file: fault.stack.first().map(|frame| &*frame.file),
                line: fault.stack.first().map(|frame| frame.line),
                stack: &fault.stack,
                fatal: fault.cause == Cause::Fatal,
                mine: event.is_mine,
            },
        };
        let json = JsonEvent {
            t: seconds(*time),
            on: &self.machines[*machine],
            actor: &event.actor,
            kind: event.kind.name(),
            text: &event.text,
            detail,
        };
        serde_json::to_writer(&mut self.out, &json)?;
        writeln!(self.out)
    }
}

#[derive(serde::Serialize)]
struct JsonEvent<'a> {
    t: f64,
    on: &'a str,
    actor: &'a str,
    kind: &'a str,
    text: &'a str,
    #[serde(flatten)]
    detail: JsonDetail<'a>,
}

/// The further fields of some kinds of event.
#[derive(serde::Serialize)]
#[serde(untagged)]
enum JsonDetail<'a> {
    None {},
    Playback {
        offset: f64,
    },
    Key {
        key: u32,
    },
    Stop {
        of: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        resumes: Option<&'a str>,
    },
    Why {
        reason: &'a str,
        file: &'a str,
        line: u32,
    },
    Fault {
        file: Option<&'a str>,
        line: Option<u32>,
        stack: &'a [StackFrame],
        fatal: bool,
        mine: bool,
    },
}

/// A time as JSON has it: in seconds, to the microsecond.
pub fn seconds(time: Time) -> f64 {
    (time.seconds() * 1e6).round() / 1e6
}

fn machine_colour(machine: usize) -> AnsiColor {
    let [server, clients @ ..] = MACHINE_COLOURS;
    if machine == 0 { server } else { clients[(machine - 1) % clients.len()] }
}
