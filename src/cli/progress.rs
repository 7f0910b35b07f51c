//! How far a long job has got, on standard error.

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

/// The bar is gone when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    unit: &'static str,
    last_line: Option<Mutex<Instant>>,
}

impl Progress {
    pub fn new(total: u64, unit: &'static str) -> Progress {
        Progress {
            bar: bar(total, unit),
            unit,
            last_line: (!std::io::stderr().is_terminal()).then(|| Mutex::new(Instant::now())),
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        if let Some(Ok(mut last)) = self.last_line.as_ref().map(Mutex::try_lock)
            && last.elapsed() >= LINE_INTERVAL
        {
            *last = Instant::now();
            report::say(&format!(
                "{}/{} {}",
                self.bar.position(),
                self.bar.length().unwrap_or(0),
                self.unit
            ));
        }
    }
}

fn bar(total: u64, unit: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(&format!("{{bar:30}} {{pos}}/{{len}} {unit}, {{eta}} left"));
    ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::stderr_with_hz(8))
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// A bar of virtual time for a terminal that also shows the trace: it is there only while no line has come for a while.
pub struct Meanwhile {
    end: Time,
    /// `None` if there is no terminal to draw on.
    quiet_since: Option<Instant>,
    shares_terminal: bool,
    bar: Option<ProgressBar>,
}

impl Meanwhile {
    pub fn new(end: Time) -> Meanwhile {
        let quiet_since = std::io::stderr().is_terminal().then(Instant::now);
        Meanwhile { end, quiet_since, shares_terminal: std::io::stdout().is_terminal(), bar: None }
    }

    /// Call it before a line of the trace is printed.
    pub fn make_way(&mut self) {
        if let Some(since) = self.quiet_since.as_mut().filter(|_| self.shares_terminal) {
            (*since, self.bar) = (Instant::now(), None);
        }
    }

    /// Whether [`Meanwhile::show`] is to be called, once the trace has been flushed.
    pub fn is_due(&self) -> bool {
        self.quiet_since.is_some_and(|since| since.elapsed() > QUIET)
    }

    pub fn show(&mut self, now: Time) {
        self.bar
            .get_or_insert_with(|| bar(self.end.seconds() as u64, "s"))
            .set_position(now.seconds() as u64);
    }
}
