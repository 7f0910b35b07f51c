//! Shows how far a long job has got, on standard error.
//!
//! [`Progress`] counts finished pieces of work, from any thread. [`IdleBar`] shows the virtual time
//! of a run whose trace has gone quiet. Either bar is erased when it is dropped, so it must be
//! dropped before the results are printed.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::report;
use crate::time::Time;

/// How long a run must have been silent before it gets a bar.
const QUIET: Duration = Duration::from_millis(500);

/// Where there is no terminal to draw a bar on, a line is written this often.
const LINE_INTERVAL: Duration = Duration::from_secs(5);

/// Counts finished pieces of work: as a bar on a terminal, and otherwise as a line now and then.
pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    /// When the last line was written. It is `None` on a terminal, which has the bar instead.
    last_line: Option<Mutex<Instant>>,
}

impl Progress {
    /// Without a `total` it only counts.
    pub fn new(total: Option<u64>, unit: &'static str) -> Progress {
        Progress {
            bar: bar(total, unit),
            unit,
            last_line: (!std::io::stderr().is_terminal()).then(|| Mutex::new(Instant::now())),
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        // If another thread has the lock, it will write any line that is due.
        if let Some(last_line) = &self.last_line
            && let Ok(mut last) = last_line.try_lock()
            && last.elapsed() >= LINE_INTERVAL
        {
            *last = Instant::now();
            let total = self.bar.length().map_or(String::new(), |total| format!("/{total}"));
            report::say(&format!("{}{total} {}", self.bar.position(), self.unit));
        }
    }

    /// Writes a line above the bar.
    pub fn say(&self, line: &str) {
        self.bar.suspend(|| report::say(line));
    }
}

fn bar(total: Option<u64>, unit: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&match total {
        Some(_) => format!("{{bar:30}} {{pos}}/{{len}} {unit}, {{eta}} left"),
        None => format!("{{pos}} {unit} in {{elapsed}}"),
    });
    ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr_with_hz(8))
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// A bar of virtual time. The trace may go to the same terminal and would garble it, so it is shown
/// only while no line has been printed there for a while.
pub struct IdleBar {
    end: Time,
    /// `None` if there is no terminal to draw on.
    quiet_since: Option<Instant>,
    /// Whether the trace goes to a terminal too.
    shares_terminal: bool,
    bar: Option<ProgressBar>,
}

impl IdleBar {
    pub fn new(end: Time) -> IdleBar {
        let quiet_since = std::io::stderr().is_terminal().then(Instant::now);
        IdleBar { end, quiet_since, shares_terminal: std::io::stdout().is_terminal(), bar: None }
    }

    /// Erases the bar if it is in the trace's way. Call it before a line of the trace is printed.
    pub fn make_way(&mut self) {
        if self.shares_terminal && self.quiet_since.is_some() {
            self.quiet_since = Some(Instant::now());
            self.bar = None;
        }
    }

    /// Whether it has been quiet for long enough. If so, flush the trace and call
    /// [`IdleBar::show`].
    pub fn is_due(&self) -> bool {
        self.quiet_since.is_some_and(|since| since.elapsed() > QUIET)
    }

    pub fn show(&mut self, now: Time) {
        self.bar
            .get_or_insert_with(|| bar(Some(self.end.seconds() as u64), "s"))
            .set_position(now.seconds() as u64);
    }
}
