//! How far a long job has got, on standard error.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::report;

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
        let style = ProgressStyle::with_template(&format!("{{bar:30}} {{pos}}/{{len}} {unit}, {{eta}} left"));
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::stderr_with_hz(8))
            .with_style(style.expect("the template is valid"));
        Progress { bar, unit, last_line: (!std::io::stderr().is_terminal()).then(|| Mutex::new(Instant::now())) }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        if let Some(Ok(mut last)) = self.last_line.as_ref().map(Mutex::try_lock)
            && last.elapsed() >= LINE_INTERVAL
        {
            *last = Instant::now();
            report::say(&format!("{}/{} {}", self.bar.position(), self.bar.length().unwrap_or(0), self.unit));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
