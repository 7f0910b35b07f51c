//! The interpreter's outer loop, which runs a frame to its end.
//!
//! `plain` runs ops for as long as nothing out of the ordinary happens. It leaves any other op,
//! untouched, to a native or to `slow`, which may warn, allocate, and call the host. The host may
//! call script in turn, so this loop nests: each level owns the frames above its `floor`. A fatal
//! fault sets `is_aborting`, on which every level drops its frames and returns.

use std::sync::Arc;

use super::chunks::code_of;
use super::plain::Stop;
use super::slow::Next;
use super::{CALL_DEPTH_MAX, Frame, Host, Runtime, StackCall, Vm, work};
use crate::heap::ObjId;
use crate::schema::{FuncId, Op, Reg};

impl<H: Host> Vm<H> {
    /// Runs a frame until it returns.
    #[inline(always)]
    pub(super) fn execute(&mut self, frame: Frame) {
        let floor = self.frames.len();
        if floor == 0 {
            if self.runaways.has_had_fatal_fault && self.refuses(frame.function, frame.this) {
                return;
            }
            self.budget.left = self.budget.first_lap;
        }
        if self.enter(frame) {
            self.run_frames_above(floor);
            if self.is_aborting && floor == 0 {
                self.end_abort(frame.function, frame.this);
            }
        }
    }

    /// Runs the newest frame, and those that it calls, until only `floor` frames are left.
    fn run_frames_above(&mut self, floor: usize) {
        let top = self.top;
        loop {
            let stop = if self.budget.left.counts_ops() {
                self.run_plain::<true>(floor)
            } else {
                self.run_plain::<false>(floor)
            };
            let goes_on = match stop {
                Stop::Returned => false,
                Stop::Native { at, given, function } => self.run_native(floor, function, at, given),
                Stop::FirstWrite(object) => self.pass_barrier(object),
                _ => self.run_other(stop),
            };
            if !goes_on {
                break;
            }
        }
        self.frames.truncate(floor);
        self.top = top;
    }

    /// Makes the call at which the plain loop has stopped. Returns whether that loop is to go on.
    #[inline(always)]
    fn run_native(&mut self, floor: usize, function: FuncId, at: Reg, given: u16) -> bool {
        let caller = *self.newest_frame();
        let code = self.code_of(&caller);
        let following = code.ops[caller.pc as usize];
        self.top = (caller.base + code.frame_size) as usize;
        let at = caller.base as usize + at as usize;
        let call = StackCall { this: caller.this, function, at, given, direct: true };
        let runtime = self.lend_runtime();
        self.call_native(&runtime, call);
        self.spare_runtimes.push(runtime);
        // A native is often the last thing that runs, and then the way back into the plain loop
        // would take longer than all the rest.
        let is_last = match following {
            Op::Return => self.frames.len() == floor + 1,
            Op::Checkpoint => self.states.is_interrupted(),
            Op::Wait => self.states.begins_wait(caller.function, caller.pc + 1),
            _ => false,
        };
        self.pay_for_stop() && !is_last
    }

    /// Has the plain loop try its write again, which is plain once the object has been touched.
    #[inline(never)]
    fn pass_barrier(&mut self, object: ObjId) -> bool {
        self.heap.touch(object);
        self.newest_frame().pc -= 1;
        true
    }

    /// As [`Vm::run_native`], for any other reason to stop.
    #[inline(never)]
    fn run_other(&mut self, stop: Stop) -> bool {
        let frame = *self.newest_frame();
        let (runtime, chunk) = (self.lend_runtime(), self.chunk.clone());
        let code = code_of(&runtime.program, &chunk, frame.function);
        self.top = (frame.base + code.frame_size) as usize;
        let next = match stop {
            Stop::Slow => self.run_slow(&runtime, code, frame),
            Stop::LapEnded => {
                self.end_lap();
                Next::Jump(frame.function, self.budget.jump_target)
            }
            // The heap is full, which `pay_for_stop` sees to.
            _ => Next::Go,
        };
        self.spare_runtimes.push(runtime);
        if !self.pay_for_stop() {
            return false;
        }
        match next {
            Next::Go => true,
            Next::Jump(function, pc) => {
                let frame = self.newest_frame();
                (frame.function, frame.pc) = (function, pc);
                true
            }
            Next::Call(callee) => self.enter(callee),
            Next::Return => false,
        }
    }

    /// The frame in which the plain loop has stopped, and goes on.
    #[inline(always)]
    fn newest_frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the plain loop has left it there")
    }

    /// Charges the script for leaving the plain loop, and collects if that is due. False after a
    /// fatal fault.
    #[inline(always)]
    fn pay_for_stop(&mut self) -> bool {
        self.spend_work(work::SLOW_OP);
        if self.heap.wants_collection() {
            self.collect_mid_script();
        }
        !self.is_aborting
    }

    /// The runtime, in a form that does not borrow the VM. Put it back among the spare ones.
    #[inline]
    pub(super) fn lend_runtime(&mut self) -> Arc<Runtime<H>> {
        self.spare_runtimes.pop().unwrap_or_else(|| self.runtime.clone())
    }

    /// Counts a call, and makes its frame the newest. False after a fatal fault.
    #[inline(always)]
    fn enter(&mut self, frame: Frame) -> bool {
        self.budget.left.calls -= 1;
        if self.frames.len() >= CALL_DEPTH_MAX {
            self.run_away("Infinite script recursion");
        } else if self.budget.left.calls < 0 {
            self.end_lap();
        }
        if self.is_aborting {
            return false;
        }
        self.callees.enter(&self.runtime.program, frame.function);
        self.reserve(frame.base as usize);
        self.frames.push(frame);
        true
    }

    #[cold]
    fn collect_mid_script(&mut self) {
        self.collect_now();
        if self.heap.bytes() > self.limits.memory_bytes {
            self.out_of_memory();
        }
    }
}
