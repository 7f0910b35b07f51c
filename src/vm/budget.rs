//! How much one entry from the engine may do before it counts as a runaway loop.
//!
//! Loop rounds and calls are counted exactly. They say little about time, as one round may copy a
//! megabyte or run a thousand ops, so there is a third count: work. Its unit is about a nanosecond
//! of a release build, but it is estimated from what a script does and never read from a clock, so
//! a run stops at the same op on every machine.
//!
//! Counting each op would slow every script down. Instead the rounds and calls are handed out in
//! laps, long and short by turns. Only the ops of the short laps are counted, and they stand for
//! the long ones too. Most events end within their first lap.

use super::{Host, Vm};
use crate::schema::Op;

/// What one machine's scripts may use.
#[derive(Clone, Copy, Debug)]
pub struct ScriptLimits {
    /// Loop rounds and `goto`s in one entry from the engine.
    pub rounds: i64,
    /// Calls in one entry. Recursion can run for years without a loop, and stay shallow.
    pub calls: i64,
    pub memory_bytes: usize,
}

impl Default for ScriptLimits {
    fn default() -> ScriptLimits {
        ScriptLimits { rounds: 10_000_000, calls: 200_000_000, memory_bytes: 256 << 20 }
    }
}

/// The work that an entry may do for each round that it may take, which comes to two or three
/// seconds.
const WORK_PER_ROUND: i64 = 250;

/// The rounds, or the calls, of a lap whose ops are counted.
const SHORT_LAP: i64 = 1 << 10;

/// How many ops each one that is counted stands for.
const SAMPLE_WEIGHT: i64 = 256;
const LONG_LAP: i64 = SHORT_LAP * (SAMPLE_WEIGHT - 1);

/// The work of what scripts do, beyond the ops that ask for it.
pub mod work {
    /// An op or a native for which the interpreter leaves its loop.
    pub const SLOW_OP: usize = 20;
    /// A native that looks something up by name, or changes what the engine keeps about an actor.
    pub const ENGINE_CALL: usize = 200;
    /// A warning. It costs the same whether or not anyone listens, so that a filter cannot change a
    /// run.
    pub const FAULT: usize = 1000;
    /// Making an actor.
    pub const SPAWN: usize = 1000;
    /// A call or a sound that is queued for other machines, or a prediction window.
    pub const MESSAGE: usize = 5000;

    /// Moving, comparing or searching that many bytes. Those that outgrow the cache take longer.
    pub fn of_bytes(bytes: usize) -> usize {
        if bytes <= 1 << 20 { bytes / 16 } else { bytes / 4 }
    }
}

/// What the running entry has left. Each entry starts from a copy, so it is kept small.
#[derive(Clone, Copy)]
pub(super) struct BudgetLeft {
    /// The rounds and the calls of this lap.
    pub rounds: i64,
    pub calls: i64,
    /// The work of the whole entry.
    pub work: i64,
    /// How many laps have ended.
    laps: u64,
}

impl BudgetLeft {
    /// Whether the interpreter is to count the ops of this lap.
    #[inline]
    pub fn counts_ops(&self) -> bool {
        self.laps % 2 == 1
    }
}

pub(super) struct Budget {
    pub left: BudgetLeft,
    /// What an entry starts with.
    pub first_lap: BudgetLeft,
    /// The rounds and the calls that no lap has been given. Stale during the first lap.
    spare_rounds: i64,
    spare_calls: i64,
    /// Where the jump goes at which the latest lap has ended.
    pub jump_target: u32,
}

impl Budget {
    pub fn new(limits: ScriptLimits) -> Budget {
        // A host that allows few rounds has said nothing about how much each may copy.
        let work = limits.rounds.max(ScriptLimits::default().rounds).saturating_mul(WORK_PER_ROUND);
        let first_lap = BudgetLeft {
            rounds: limits.rounds.min(LONG_LAP),
            calls: limits.calls.min(LONG_LAP),
            work,
            laps: 0,
        };
        Budget { left: first_lap, first_lap, spare_rounds: 0, spare_calls: 0, jump_target: 0 }
    }

    /// False if the entry has gone beyond a limit.
    fn begin_lap(&mut self, limits: ScriptLimits) -> bool {
        if self.left.laps == 0 {
            self.spare_rounds = limits.rounds - self.first_lap.rounds;
            self.spare_calls = limits.calls - self.first_lap.calls;
        }
        let (rounds, calls) =
            (self.spare_rounds + self.left.rounds, self.spare_calls + self.left.calls);
        self.left.laps += 1;
        let length = if self.left.counts_ops() { SHORT_LAP } else { LONG_LAP };
        (self.left.rounds, self.left.calls) = (rounds.min(length), calls.min(length));
        (self.spare_rounds, self.spare_calls) =
            (rounds - self.left.rounds, calls - self.left.calls);
        rounds >= 0 && calls >= 0 && self.left.work >= 0
    }
}

/// The work that an op of a short lap stands for.
pub(super) fn sampled_work(op: &Op) -> i64 {
    let work = match *op {
        Op::Count { .. } | Op::Probe { .. } => 0,
        Op::New { .. } => 30,
        Op::CallNative { .. } => 25,
        Op::Concat { .. } | Op::IntToText { .. } | Op::Normal { .. } => 12,
        Op::Load { .. } | Op::Store { .. } | Op::JumpSameText { .. } => 4,
        Op::Copy { width, .. }
        | Op::Zero { width, .. }
        | Op::GetSelfWide { width, .. }
        | Op::SetSelfWide { width, .. }
        | Op::GetFieldWide { width, .. }
        | Op::SetFieldWide { width, .. }
        | Op::GetPart { width, .. }
        | Op::SetPart { width, .. }
        | Op::GetSelfPart { width, .. }
        | Op::SetSelfPart { width, .. } => 2 + i64::from(width) / 8,
        // In a long body each op waits for the one before, and takes a few nanoseconds.
        _ => 3,
    };
    work * SAMPLE_WEIGHT
}

impl<H: Host> Vm<H> {
    /// Counts what a native does for a script as so many calls, so that a loop of costly ones ends
    /// soon too.
    #[inline]
    pub fn charge(&mut self, calls: usize) {
        if !self.frames.is_empty() {
            self.budget.left.calls = self.budget.left.calls.saturating_sub(calls as i64);
            if self.budget.left.calls < 0 {
                self.end_lap();
            }
        }
    }

    /// Counts [`work`] against the running script, if there is one.
    #[inline]
    pub fn charge_work(&mut self, work: usize) {
        if !self.frames.is_empty() {
            self.spend_work(work);
        }
    }

    /// The same, where a script is known to be running.
    #[inline]
    pub(super) fn spend_work(&mut self, work: usize) {
        self.budget.left.work -= work as i64;
        if self.budget.left.work < 0 {
            self.end_lap();
        }
    }

    /// Something has run out. Begins the next lap, or stops the script if it has had all it may.
    #[cold]
    #[inline(never)]
    pub(super) fn end_lap(&mut self) {
        if !self.is_aborting && !self.budget.begin_lap(self.limits) {
            self.run_away("Runaway loop detected");
        }
    }
}
