//! Decides what becomes of a call: whether it runs, where, and how.
//!
//! In UnrealScript a call may be disabled, skipped on a proxy, sent to another machine, forwarded
//! by a delegate, predicted, or refused because it is `singular`. Nearly all calls are none of
//! these, and must not pay for them. So each function and each object has a mask of [`CallFlags`],
//! and if the two have no bit in common the callee simply runs. The rest of this file is for the
//! calls where they do.
//!
//! Invariant: a call that does not run here leaves zero as its result.

use super::natives::Native;
use super::{Frame, Host, Occasion, Runtime, Vm, work};
use crate::heap::{ObjId, ObjectFlags, Value};
use crate::schema::{CallFlags, Flags, FuncId};
use crate::source::Name;
use crate::trace::{Cause, MissingNatives};

/// How many delegates a call follows. One may be bound to another, even in a circle.
const DELEGATE_HOPS_MAX: usize = 64;

/// A call whose arguments are in place on the stack.
#[derive(Clone, Copy, Debug)]
pub struct StackCall {
    pub this: ObjId,
    /// The body to run, after any dispatch by class and state.
    pub function: FuncId,
    /// Where the callee's frame starts in the stack: first its result, then its arguments.
    pub at: usize,
    /// A bit for each argument that was not omitted, the first being the lowest.
    pub given: u16,
    /// It is neither sent to another machine nor forwarded by a delegate. That is so for a `Super`
    /// call, and for one that has just arrived from another machine.
    pub direct: bool,
}

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallOutcome {
    Runs,
    Disabled,
    Sent,
    /// The object is a proxy, and the function is not simulated.
    Skipped,
    /// The function is `singular`, and such a call is in progress.
    Reentered,
}

impl StackCall {
    /// The frame in which the callee starts.
    pub(super) fn frame(self) -> Frame {
        Frame { function: self.function, pc: 0, base: self.at as u32, this: self.this }
    }
}

impl<H: Host> Vm<H> {
    /// Returns the frame to run for a call, or `None` if the call is over already: skipped, sent
    /// to another machine, or run by other means.
    #[inline(always)]
    pub(super) fn begin_call(&mut self, call: StackCall, is_from_script: bool) -> Option<Frame> {
        if self.shared_call_flags(call.this, call.function) == 0 {
            Some(call.frame())
        } else {
            self.begin_special_call(call, is_from_script)
        }
    }

    /// The [`CallFlags`] that both have. Each is a reason why the function cannot simply be run.
    #[inline]
    fn shared_call_flags(&self, object: ObjId, function: FuncId) -> u32 {
        self.runtime.program.call_flags(function) & self.heap.header(object).call_flags
    }

    /// The order of the tests is the language's: a disabled call is not sent, and a call that is
    /// sent is not skipped for being unsimulated.
    #[inline(never)]
    fn begin_special_call(&mut self, mut call: StackCall, is_from_script: bool) -> Option<Frame> {
        for _ in 0..DELEGATE_HOPS_MAX {
            let Some((this, function)) = self.delegate_target(call) else { break };
            call = StackCall { this, function, direct: false, ..call };
        }
        let shared = self.shared_call_flags(call.this, call.function);
        let function = &self.schema()[call.function];
        let flags = function.flags;
        let may_be_sent = function.rule.is_some() && !call.direct;
        let is_reentered = flags.contains(Flags::SINGULAR)
            && self.heap.header(call.this).flags.contains(ObjectFlags::SINGULAR);

        let outcome = if shared & CallFlags::DISABLED != 0 {
            CallOutcome::Disabled
        } else if may_be_sent && H::route(self, call) {
            self.tell_stepper(Occasion::Sent(call.this, call.function));
            CallOutcome::Sent
        } else if shared & CallFlags::PROXY != 0 {
            CallOutcome::Skipped
        } else if is_reentered {
            CallOutcome::Reentered
        } else {
            CallOutcome::Runs
        };
        let is_local = !matches!(outcome, CallOutcome::Disabled | CallOutcome::Sent);
        if is_from_script && is_local && self.observations.is_some() {
            self.observe_local_call(call, outcome == CallOutcome::Skipped);
        }
        // A `Super` call that runs is part of a call that has been reported already.
        let is_reported = is_from_script && call.direct && outcome == CallOutcome::Runs;
        if self.runtime.program.is_watched(call.function) && !is_reported {
            H::watched_call(self, call, outcome);
        }
        if outcome != CallOutcome::Runs {
            self.zero_result(call);
        } else if flags.contains(Flags::NATIVE) {
            let runtime = self.lend_runtime();
            self.call_native(&runtime, call);
            self.spare_runtimes.push(runtime);
        } else if flags.contains(Flags::PREDICTED) {
            self.charge_work(work::MESSAGE);
            self.stack[call.at] = H::predict(self, call).into();
        } else if flags.contains(Flags::SINGULAR) {
            self.run_body(call);
        } else {
            return Some(call.frame());
        }
        None
    }

    /// Runs a call to its end. While a `singular` one runs, the object refuses all such calls.
    fn run_body(&mut self, call: StackCall) {
        let is_singular = self.schema()[call.function].flags.contains(Flags::SINGULAR);
        let flag = if is_singular { ObjectFlags::SINGULAR } else { ObjectFlags::empty() };
        self.heap.header_mut(call.this).flags |= flag;
        self.execute(call.frame());
        self.heap.header_mut(call.this).flags -= flag;
    }

    /// Runs the body of a `predicted` function, and returns its result.
    pub fn run_predicted_body(&mut self, call: StackCall) -> bool {
        self.zero_result(call);
        self.run_body(call);
        self.stack[call.at] != 0
    }

    /// The object and the function to which a call of a delegate is forwarded. Returns `None` if
    /// the callee is no delegate or is bound to nothing that can run, and so runs its own body.
    fn delegate_target(&self, call: StackCall) -> Option<(ObjId, FuncId)> {
        let schema = self.schema();
        let variable = schema[call.function].delegate.filter(|_| !call.direct)?;
        let binding = self.heap.field(call.this, variable);
        let object = self.heap.live(ObjId(binding[0]))?;
        let name = Name(binding[1]);
        let header = self.heap.header(object);
        let function = schema
            .find_state_function(header.state, name)
            .or_else(|| schema.find_function(header.class, name))?;
        // The defaults of a class stand for the class, and have only its static functions.
        let can_run = !header.flags.contains(ObjectFlags::DEFAULTS)
            || schema[function].flags.contains(Flags::STATIC);
        let is_itself = object == call.this && function == call.function;
        (can_run && !is_itself && schema.same_signature(function, call.function))
            .then_some((object, function))
    }

    /// The body that a call of `declared` reaches in the object's class and state.
    #[inline]
    pub fn dispatch(&self, object: ObjId, declared: FuncId) -> FuncId {
        let schema = self.schema();
        schema[declared].slot.map_or(declared, |slot| {
            schema.dispatch[self.heap.header(object).table as usize + slot as usize]
        })
    }

    /// Whether a call of `declared` is skipped, because `object` is a proxy and the body that the
    /// call reaches is not `simulated`.
    pub fn skips(&self, object: ObjId, declared: FuncId) -> bool {
        self.shared_call_flags(object, self.dispatch(object, declared)) & CallFlags::PROXY != 0
    }

    /// The result and the arguments of a call in progress.
    pub fn frame_of(&self, call: StackCall) -> &[u32] {
        &self.stack[call.at..][..self.schema()[call.function].signature_size as usize]
    }

    pub fn set_result(&mut self, call: StackCall, value: &Value) {
        self.heap.store(self.schema()[call.function].returns, value, &mut self.stack[call.at..]);
    }

    /// Writes the `out` argument at `index`.
    pub fn set_argument(&mut self, call: StackCall, index: usize, value: &Value) {
        let param = &self.schema()[call.function].params[index];
        let (ty, at) = (param.ty, call.at + param.offset as usize);
        self.heap.store(ty, value, &mut self.stack[at..]);
    }

    pub fn zero_result(&mut self, call: StackCall) {
        let width = self.schema().width(self.schema()[call.function].returns) as usize;
        self.stack[call.at..call.at + width].fill(0);
    }

    /// `runtime` is the VM's own, which the caller holds so that the native can borrow the VM.
    #[inline]
    pub(super) fn call_native(&mut self, runtime: &Runtime<H>, call: StackCall) {
        match &runtime.natives[call.function.0 as usize] {
            Some(Native::Leaf(native)) => {
                native(&mut self.heap.strings, &mut self.stack[call.at..], call.given)
            }
            Some(Native::Method(native)) => native(self, call),
            None => self.call_missing_native(call),
        }
    }

    /// Stands in for a native that a game declares and we lack. It warns the first time, and gives
    /// the zero value. So an iterator yields nothing, and a latent function waits for a tick.
    #[cold]
    fn call_missing_native(&mut self, call: StackCall) {
        *self.missing_calls.entry(call.function).or_default() += 1;
        if self.missing_natives.insert(call.function) {
            let path = self.schema().function_path(call.function);
            self.fault(Cause::MissingNative, |_| {
                format!("Native function '{path}' is not implemented")
            });
        }
        self.zero_result(call);
        if self.schema()[call.function].flags.contains(Flags::LATENT) {
            self.begin_wait();
        }
    }

    /// Adds to `tally` the calls of missing natives since this was last called.
    pub fn count_missing_natives(&mut self, tally: &mut MissingNatives) {
        while let Some((function, calls)) = self.missing_calls.pop_first() {
            tally.add(self.schema().function_path(function), calls);
        }
    }
}
