//! The trace on standard output: columns for people, or JSON lines.

use std::io::{self, BufWriter, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;

use super::args::Format;
use super::report::{DIM, RED, YELLOW};
use crate::time::Time;
use crate::trace::{Cause, Detail, EventKind, FaultDetail, StackFrame, TraceLine, printable};

/// The server has the first. Clients have the others, in turn.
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

/// The calls shown under a fault.
const CALLERS_SHOWN_MAX: usize = 6;

struct PrintedLine {
    time: Time,
    machine: usize,
    event: TraceLine,
}

/// The machine, the place, and the text without its numbers.
type FaultKey = (usize, Option<StackFrame>, String);

pub struct Printer {
    out: BufWriter<Box<dyn Write>>,
    format: Format,
    machines: Vec<String>,
    has_colours: bool,
    time_width: usize,
    actor_width: usize,
    /// `None` once the columns are settled.
    held: Option<Vec<PrintedLine>>,
    /// Each fault's first text, how often it has come again, and when last.
    faults: IndexMap<FaultKey, (String, u64, Time)>,
}

impl Printer {
    /// `machines` are the names that lines refer to by index, the server first. `end` is the latest time.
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
        } else if self.is_repeat(&line) {
            return Ok(());
        }
        self.fit_actor(&line.event.actor);
        match &mut self.held {
            Some(held) if held.len() < MEASURED_MAX => held.push(line),
            _ => self.release().and_then(|()| self.write_text(&line))?,
        }
        Ok(())
    }

    /// Makes the column of actors wide enough for this name.
    pub fn fit_actor(&mut self, name: &str) {
        self.actor_width = self.actor_width.max(name.len().min(ACTOR_WIDTH_MAX));
    }

    fn release(&mut self) -> io::Result<()> {
        self.held.take().iter().flatten().try_for_each(|line| self.write_text(line))
    }

    /// Writes all that has been printed so far.
    pub fn flush(&mut self) -> io::Result<()> {
        self.release().and_then(|()| self.out.flush())
    }

    /// Ends the trace, with the counts of the faults that came again.
    pub fn finish(mut self) -> io::Result<()> {
        self.release()?;
        let style = self.style(YELLOW);
        for ((machine, place, _), (text, count, last)) in
            self.faults.iter().filter(|(_, (_, count, _))| *count > 0)
        {
            let place = place.as_ref().map_or(String::new(), |frame| {
                format!(" at {}:{}", printable(&frame.file), frame.line)
            });
            let again = super::report::counted(*count as usize, "more time");
            writeln!(
                self.out,
                "{style}{}: {}{place} came {again}, last at {:.3}{style:#}",
                self.machines[*machine],
                printable(text),
                last.seconds()
            )?;
        }
        self.out.flush()
    }

    fn style(&self, style: Style) -> Style {
        if self.has_colours { style } else { Style::new() }
    }

    /// Counts a fault that has been printed before. Those that differ only in numbers are the same.
    fn is_repeat(&mut self, PrintedLine { time, machine, event }: &PrintedLine) -> bool {
        let Some(fault) = fault_of(event).filter(|fault| fault.cause != Cause::Explicit) else {
            return false;
        };
        let key = (
            *machine,
            fault.stack.first().cloned(),
            event.text.replace(|digit: char| digit.is_ascii_digit() || digit == '-', ""),
        );
        let entry = self
            .faults
            .entry(key)
            .and_modify(|(_, count, last)| (*count, *last) = (*count + 1, *time));
        entry.or_insert_with(|| (event.text.clone(), 0, *time)).1 > 0
    }

    fn write_text(&mut self, PrintedLine { time, machine, event }: &PrintedLine) -> io::Result<()> {
        let colour = MACHINE_COLOURS
            [if *machine == 0 { 0 } else { 1 + (machine - 1) % (MACHINE_COLOURS.len() - 1) }];
        let (dim, own) = (self.style(DIM), self.style(colour.on_default()));
        let emphasis = self.style(match (event.kind, fault_of(event)) {
            (_, Some(FaultDetail { cause: Cause::Fatal, .. })) => RED,
            (EventKind::Warn, _) => YELLOW,
            (EventKind::State | EventKind::Event | EventKind::Log, _) => Style::new().bold(),
            _ => Style::new(),
        });
        let (time_width, machine_width, actor_width) = (
            self.time_width,
            self.machines.iter().map(String::len).max().unwrap_or(0),
            self.actor_width,
        );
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
            Detail::Playback { offset, .. } if offset.seconds() >= 0.005 => {
                write!(self.out, " {dim}(from {:.2} s){dim:#}", offset.seconds())?
            }
            Detail::Key(key) => write!(self.out, " {dim}(key {key}){dim:#}")?,
            Detail::Fault(fault) => {
                let indent = time_width + machine_width + actor_width + 15;
                for frame in fault.stack.iter().take(if fault.cause == Cause::Explicit {
                    1
                } else {
                    CALLERS_SHOWN_MAX
                }) {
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
        #[derive(serde::Serialize)]
        struct Json<'a> {
            t: f64,
            on: &'a str,
            actor: &'a str,
            kind: &'a str,
            text: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            offset: Option<f64>,
            #[serde(skip_serializing_if = "Option::is_none")]
            key: Option<u32>,
            #[serde(flatten)]
            fault: Option<JsonFault<'a>>,
        }
        #[derive(serde::Serialize)]
        struct JsonFault<'a> {
            file: Option<&'a str>,
            line: Option<u32>,
            stack: &'a [StackFrame],
            fatal: bool,
        }
        let seconds = |time: Time| (time.seconds() * 1e6).round() / 1e6;
        let fault = fault_of(event).map(|FaultDetail { cause, stack }| JsonFault {
            file: stack.first().map(|frame| &*frame.file),
            line: stack.first().map(|frame| frame.line),
            stack,
            fatal: *cause == Cause::Fatal,
        });
        let offset = if let Detail::Playback { offset, .. } = event.detail {
            Some(seconds(offset))
        } else {
            None
        };
        let json = Json {
            t: seconds(*time),
            on: &self.machines[*machine],
            actor: &event.actor,
            kind: event.kind.name(),
            text: &event.text,
            offset,
            key: if let Detail::Key(key) = event.detail { Some(key) } else { None },
            fault,
        };
        serde_json::to_writer(&mut self.out, &json)?;
        writeln!(self.out)
    }
}

fn fault_of(event: &TraceLine) -> Option<&FaultDetail> {
    if let Detail::Fault(fault) = &event.detail { Some(fault) } else { None }
}
