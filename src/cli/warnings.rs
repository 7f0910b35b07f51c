//! Counts the warnings of a run, the user's apart from the game's, and sums them up at its end.
//!
//! A warning is the user's if the user's code is on the stack. A game's own scripts have dozens, so
//! those are only counted. A missing native is nobody's fault but ours, and is listed elsewhere.

use std::fmt::Write as _;

use indexmap::IndexMap;

use super::report::{self, RED, counted};
use crate::time::Time;
use crate::trace::{Cause, StackFrame, TraceLine, printable};

/// The most places in the user's code that a summary lists.
const PLACES_SHOWN_MAX: usize = 10;

/// A message is cut after this in a summary. The trace has all of it.
const MESSAGE_CHARS_MAX: usize = 200;

#[derive(Default)]
pub struct WarningTally {
    /// By the innermost of the user's calls: the first message there, and how many there were.
    mine: IndexMap<Option<StackFrame>, (String, usize)>,
    /// How many of the user's are mistakes, and not calls of `Warn`.
    pub my_mistakes: usize,
    /// How many warnings are the game's.
    pub games: usize,
    fatal_faults: usize,
    pub first_fatal: Option<FatalFault>,
}

pub struct FatalFault {
    /// Where and when it was, and its message.
    pub summary: String,
    pub stack: Vec<StackFrame>,
}

impl WarningTally {
    /// Counts a line if it is a fault. `machine` is the name of the one that it happened on.
    pub fn add(&mut self, time: Time, machine: &str, line: &TraceLine) {
        let Some(fault) = line.fault().filter(|fault| fault.cause != Cause::MissingNative) else {
            return;
        };
        if fault.cause == Cause::Fatal {
            self.fatal_faults += 1;
            self.first_fatal.get_or_insert_with(|| FatalFault {
                summary: format!("on `{machine}` at {:.3} s: {}", time.seconds(), line.text),
                stack: fault.stack.clone(),
            });
        }
        if !line.is_mine {
            self.games += 1;
            return;
        }
        self.my_mistakes += usize::from(fault.cause != Cause::Explicit);
        let place = fault.stack.iter().find(|frame| frame.is_mine).or(fault.stack.first());
        let (_, count) = self.mine.entry(place.cloned()).or_insert_with(|| (line.text.clone(), 0));
        *count += 1;
    }

    pub fn mine(&self) -> usize {
        self.mine.values().map(|(_, count)| count).sum()
    }

    /// As in "1 warning in your code, and 28 in the game's".
    pub fn headline(&self) -> String {
        let mine = match self.mine() {
            0 => "no warning".to_owned(),
            count => counted(count, "warning"),
        };
        match self.games {
            0 => format!("{mine} in your code"),
            games => format!("{mine} in your code, and {games} in the game's"),
        }
    }

    /// A line for each place in the user's code that has warned. They are safe to print.
    pub fn places(&self) -> String {
        let mut lines = String::new();
        for (frame, (message, count)) in self.mine.iter().take(PLACES_SHOWN_MAX) {
            _ = write!(lines, "  {count} × {}", report::truncated(message, MESSAGE_CHARS_MAX));
            if let Some(StackFrame { function, file, line, .. }) = frame {
                _ = write!(lines, " in {function} at {}:{line}", printable(file));
            }
            lines.push('\n');
        }
        if self.mine.len() > PLACES_SHOWN_MAX {
            let more = counted(self.mine.len() - PLACES_SHOWN_MAX, "more place");
            _ = writeln!(lines, "  ... and {more}");
        }
        lines
    }

    /// Sums up on standard error, if there is anything to say.
    pub fn say(&self) {
        if !self.mine.is_empty() || self.games > 0 {
            report::note(format!("{}\n{}", self.headline(), self.places()).trim_end());
        }
        if let Some(first) = &self.first_fatal {
            report::say(&format!(
                "{RED}The run had {}{RED:#}, and script calls were abandoned. The first was {}",
                counted(self.fatal_faults, "fatal fault"),
                report::truncated(&first.summary, 2 * MESSAGE_CHARS_MAX)
            ));
        }
    }
}
