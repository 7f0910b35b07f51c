//! The interpreter's outer loop, which runs a frame to its end.
//!
//! `plain` runs ops for as long as nothing out of the ordinary happens. It leaves any other op,
//! untouched, to a native or to `slow`, which may warn, allocate, and call the host. The host may
//! call script in turn, so this loop nests: each level owns the frames above its `floor`. A fatal
//! fault sets `is_aborting`, on which every level drops its frames and returns.

use std::sync::Arc;

use super::plain::Stop;
use super::slow::Next;
use super::{CALL_DEPTH_MAX, CHUNK, Frame, Host, Runtime, StackCall, Vm, work};
use crate::schema::Op;

impl<H: Host> Vm<H> {
    /// Runs a frame until it returns.
    pub(super) fn execute(&mut self, mut frame: Frame) {
        let floor = self.frames.len();
        let top = self.top;
        let Frame { function: event, this: object, .. } = frame;
        if floor == 0 {
            if self.runaways.has_had_fatal_fault && self.refuses(event, object) {
                return;
            }
            self.budget.left = self.budget.first_lap;
        }
        if !self.admits_call() {
            return;
        }
        let runtime = self.lend_runtime();
        let chunk = self.chunk.as_ref().filter(|_| frame.function == CHUNK).cloned();
        let program = &*runtime.program;
        let first = chunk.as_deref().unwrap_or_else(|| program.code(frame.function));
        self.callees.enter(program, frame.function);
        self.reserve(frame.base as usize);
        loop {
            let stop = if self.budget.left.counts_ops() {
                self.run_plain::<true>(&runtime, first, floor, frame)
            } else {
                self.run_plain::<false>(&runtime, first, floor, frame)
            };
            if matches!(stop, Stop::Returned) {
                break;
            }
            // While the engine is at work, this frame is one of those that wait.
            frame = *self.frames.last().expect("the plain loop has left it there");
            let code = if frame.function == CHUNK { first } else { program.code(frame.function) };
            self.top = (frame.base + code.frame_size) as usize;
            let mut next = Next::Go;
            match stop {
                Stop::Native { at, given, function } => {
                    let at = frame.base as usize + at as usize;
                    self.call_native(
                        &runtime,
                        StackCall { this: frame.this, function, at, given, direct: true },
                    );
                    // A native is often the last thing that runs, and then the way back into the
                    // plain loop would take longer than all the rest.
                    let is_last = match code.ops[frame.pc as usize] {
                        Op::Return => self.frames.len() == floor + 1,
                        Op::Checkpoint => self.states.is_interrupted(),
                        Op::Wait => self.states.begins_wait(frame.function, frame.pc + 1),
                        _ => false,
                    };
                    if is_last {
                        next = Next::Return;
                    }
                }
                Stop::Slow => next = self.run_slow(&runtime, code, frame),
                Stop::LapEnded => {
                    self.end_lap();
                    next = Next::Jump(frame.function, self.budget.jump_target);
                }
                Stop::Returned | Stop::Full => {}
            }
            self.spend_work(work::SLOW_OP);
            if self.heap.wants_collection() {
                self.collect_mid_script();
            }
            match next {
                _ if self.is_aborting => break,
                Next::Return => break,
                Next::Call(callee) if self.admits_call() => {
                    self.callees.enter(program, callee.function);
                    self.reserve(callee.base as usize);
                    frame = callee;
                    continue;
                }
                Next::Call(_) => break,
                Next::Jump(function, pc) => (frame.function, frame.pc) = (function, pc),
                Next::Go => {}
            }
            self.frames.pop();
        }
        self.frames.truncate(floor);
        self.top = top;
        self.spare_runtimes.push(runtime);
        if self.is_aborting && floor == 0 {
            self.end_abort(event, object);
        }
    }

    /// The runtime, in a form that does not borrow the VM. Put it back among the spare ones.
    #[inline]
    pub(super) fn lend_runtime(&mut self) -> Arc<Runtime<H>> {
        self.spare_runtimes.pop().unwrap_or_else(|| self.runtime.clone())
    }

    /// Counts a call that is about to start. False after a fatal fault.
    #[inline]
    fn admits_call(&mut self) -> bool {
        self.budget.left.calls -= 1;
        if self.frames.len() >= CALL_DEPTH_MAX {
            self.run_away("Infinite script recursion");
        } else if self.budget.left.calls < 0 {
            self.end_lap();
        }
        !self.is_aborting
    }

    #[cold]
    fn collect_mid_script(&mut self) {
        self.collect_now();
        if self.heap.bytes() > self.limits.memory_bytes {
            self.out_of_memory();
        }
    }
}
