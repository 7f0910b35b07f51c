//! Decides when garbage is collected, and what a machine does when its scripts hold too much.
//!
//! A collection in the middle of a script keeps destroyed actors, since functions may still be
//! running on them. Only one between ticks frees those.

use super::{Host, Vm};
use crate::heap::ObjId;

impl<H: Host> Vm<H> {
    /// Collects garbage if enough has piled up. No script may be running.
    pub fn collect_between_ticks(&mut self) {
        if self.heap.wants_full_collection() {
            self.heap.collect(&[], &[], false);
            self.is_out_of_memory = self.heap.bytes() > self.limits.memory_bytes;
        }
    }

    /// The message for a machine that [`Vm::is_out_of_memory`].
    pub fn out_of_memory_message(&self) -> String {
        let megabytes = self.limits.memory_bytes as f64 / f64::from(1 << 20);
        format!("scripts hold more than {} MB", (megabytes * 100.0).round() / 100.0)
    }

    /// Collects garbage while script is running.
    ///
    /// Whatever a script copies into a new string or array brings a collection nearer. So this is
    /// where it pays for those bytes, and the ops that copy them count nothing.
    pub(super) fn collect_now(&mut self) {
        self.charge_work(self.heap.work_since_collection());
        let roots: Vec<ObjId> = self.frames.iter().map(|frame| frame.this).collect();
        self.heap.collect(&self.stack[..self.top], &roots, true);
    }
}
