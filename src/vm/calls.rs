//! Calls that need a closer look, and calls from the engine into script.

use std::marker::PhantomData;

use super::natives::Native;
use super::{Frame, Host, Runtime, Vm, work};
use crate::compile::Program;
use crate::heap::{Heap, ObjId, ObjectFlags, Value, Words};
use crate::schema::{CallFlags, ClassId, Flags, FuncId, Function, Schema};
use crate::source::Name;
use crate::trace::{Cause, MissingNatives};

/// How many delegates a call follows. One may be bound to another, even in a circle.
const DELEGATE_HOPS_MAX: usize = 64;

/// A call whose arguments are in place on the stack.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub this: ObjId,
    pub function: FuncId,
    /// Where the callee's frame starts.
    pub at: usize,
    /// A bit for each argument that was not omitted.
    pub given: u16,
    /// It stays on this machine: a `Super` call, or one that has just arrived.
    pub direct: bool,
}

impl Call {
    pub(super) fn frame(self) -> Frame {
        Frame { function: self.function, pc: 0, base: self.at as u32, this: self.this }
    }
}

/// The arguments of an [`Event`], as a tuple.
pub trait Arguments {
    fn fit(function: &Function, schema: &Schema) -> bool;
    fn write(self, words: &mut [u32]);
    fn read(words: &[u32]) -> Self;
}

macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        #[allow(non_snake_case, unused_variables, unused_mut, unused_assignments)]
        impl<$($item: Words),*> Arguments for ($($item,)*) {
            fn fit(function: &Function, schema: &Schema) -> bool {
                let mut params = function.params.iter();
                true $(&& params.next().is_some_and(|param| $item::fits(param.ty, schema)))*
            }

            fn write(self, words: &mut [u32]) {
                let ($($item,)*) = self;
                let mut at = 0;
                $($item.write(&mut words[at..]); at += $item::WIDTH;)*
            }

            #[allow(clippy::unused_unit)]
            fn read(words: &[u32]) -> Self {
                let mut at = 0;
                $(let $item = $item::read(&words[at..]); at += $item::WIDTH;)*
                ($($item,)*)
            }
        }
    )*};
}

tuples! { () (A) (A B) (A B C) (A B C D) }

/// A script function that the engine calls, checked to take `A` and return `R`. Any further
/// parameters get zero values.
pub struct Event<A, R = ()> {
    declared: FuncId,
    slot: Option<u16>,
    signature: PhantomData<fn(A) -> R>,
}

impl<A, R> Clone for Event<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for Event<A, R> {}

impl<A: Arguments, R: Words> Event<A, R> {
    pub fn bind(schema: &Schema, class: ClassId, name: &str) -> Option<Event<A, R>> {
        let declared = schema.find_function(class, schema.names.find(name)?)?;
        (A::fit(&schema[declared], schema) && R::fits(schema[declared].returns, schema))
            .then_some(Event { declared, slot: schema[declared].slot, signature: PhantomData })
    }
}

impl<A, R> Event<A, R> {
    #[inline]
    fn body(self, schema: &Schema, table: u32) -> FuncId {
        self.slot.map_or(self.declared, |slot| schema.dispatch[table as usize + slot as usize])
    }

    /// Whether it would do anything on an object with that dispatch table and those call flags.
    #[inline]
    pub(super) fn has_effect(self, program: &Program, table: u32, call_flags: u32) -> bool {
        let barred = program.code[self.body(&program.schema, table).0 as usize].call_flags
            & (call_flags | CallFlags::EMPTY);
        barred == 0 || barred & !CallFlags::EMPTY == CallFlags::SPECIAL
    }
}

impl<H: Host> Vm<H> {
    /// The body that a call of `declared` reaches in the object's class and state.
    #[inline]
    pub fn dispatch(&self, object: ObjId, declared: FuncId) -> FuncId {
        let schema = self.schema();
        schema[declared].slot.map_or(declared, |slot| {
            schema.dispatch[self.heap.header(object).table as usize + slot as usize]
        })
    }

    /// Whether the event would do anything on `object`.
    #[inline]
    pub fn listens<A, R>(&self, object: ObjId, event: Event<A, R>) -> bool {
        let header = self.heap.header(object);
        event.has_effect(&self.runtime.program, header.table, header.call_flags)
    }

    /// Whether `object` is a proxy, and the body that a call of `declared` reaches is not simulated.
    pub fn skips(&self, object: ObjId, declared: FuncId) -> bool {
        let function = self.dispatch(object, declared);
        self.runtime.program.code[function.0 as usize].call_flags
            & self.heap.header(object).call_flags
            & CallFlags::PROXY
            != 0
    }

    /// Calls an event, unless the object has been destroyed.
    #[inline]
    pub fn fire<A: Arguments, R: Words + Default>(
        &mut self,
        object: ObjId,
        event: Event<A, R>,
        arguments: A,
    ) -> R {
        if !self.heap.is_live(object) || !self.listens(object, event) {
            return R::default();
        }
        R::read(self.invoke(
            object,
            event.body(self.schema(), self.heap.header(object).table),
            false,
            |_, words| arguments.write(&mut words[R::WIDTH..]),
        ))
    }

    /// As [`Vm::fire`], and also gives the arguments as the call has left them.
    pub fn fire_with_outs<A: Arguments, R: Words>(
        &mut self,
        object: ObjId,
        event: Event<A, R>,
        arguments: A,
    ) -> (R, A) {
        let function = self.dispatch(object, event.declared);
        let frame = self
            .invoke(object, function, false, |_, words| arguments.write(&mut words[R::WIDTH..]));
        (R::read(frame), A::read(&frame[R::WIDTH..]))
    }

    /// Calls `function` with the arguments that `fill` writes into its zeroed frame, and gives
    /// the frame as the call left it. After a fatal fault the result is zero.
    pub fn invoke(
        &mut self,
        this: ObjId,
        function: FuncId,
        direct: bool,
        fill: impl FnOnce(&mut Heap, &mut [u32]),
    ) -> &[u32] {
        self.invoke_giving(this, function, direct, u16::MAX, fill)
    }

    /// The same, with a bit for each argument that is not omitted.
    #[inline]
    pub fn invoke_giving(
        &mut self,
        this: ObjId,
        function: FuncId,
        direct: bool,
        given: u16,
        fill: impl FnOnce(&mut Heap, &mut [u32]),
    ) -> &[u32] {
        let (at, size, faults) =
            (self.top, self.schema()[function].signature_size as usize, self.fatal_faults);
        self.reserve(at + size);
        match self.stack[at..].first_chunk_mut::<8>() {
            Some(words) if size <= words.len() => words.fill(0),
            _ => self.stack[at..at + size].fill(0),
        }
        fill(&mut self.heap, &mut self.stack[at..at + size]);
        self.top = at + size;
        let call = Call { this, function, at, given, direct };
        if let Some(frame) = self.begin_call(call, false) {
            self.execute(frame);
        }
        if self.fatal_faults > faults {
            self.zero_result(call);
        }
        self.top = at;
        &self.stack[at..at + size]
    }

    /// The return value and the arguments of a call in progress.
    pub fn frame_of(&self, call: Call) -> &[u32] {
        &self.stack[call.at..][..self.schema()[call.function].signature_size as usize]
    }

    pub fn set_result(&mut self, call: Call, value: &Value) {
        self.heap.store(self.schema()[call.function].returns, value, &mut self.stack[call.at..]);
    }

    pub fn zero_result(&mut self, call: Call) {
        let width = self.schema().width(self.schema()[call.function].returns) as usize;
        self.stack[call.at..call.at + width].fill(0);
    }

    /// Gives the frame to run for a call, or `None` if the call is over already: skipped, sent
    /// to another machine, or run by other means.
    #[inline]
    pub(super) fn begin_call(&mut self, call: Call, is_from_script: bool) -> Option<Frame> {
        if self.barred(call) == 0 {
            Some(call.frame())
        } else {
            self.begin_special_call(call, is_from_script)
        }
    }

    #[inline]
    fn barred(&self, call: Call) -> u32 {
        self.runtime.program.code[call.function.0 as usize].call_flags
            & self.heap.header(call.this).call_flags
    }

    fn begin_special_call(&mut self, mut call: Call, is_from_script: bool) -> Option<Frame> {
        for _ in 0..DELEGATE_HOPS_MAX {
            let Some((this, function)) = self.bound_function(call) else { break };
            call = Call { this, function, direct: false, ..call };
        }
        let (barred, Function { flags, rule, .. }) =
            (self.barred(call), &self.schema()[call.function]);
        let (flags, is_replicated) = (*flags, rule.is_some() && !call.direct);
        let is_reentered = flags.contains(Flags::SINGULAR)
            && self.heap.header(call.this).flags.contains(ObjectFlags::SINGULAR);
        let is_over = barred & CallFlags::DISABLED != 0 || (is_replicated && H::route(self, call));
        if is_from_script && !is_over && self.observations.is_some() {
            self.note_call(call, barred & CallFlags::PROXY != 0);
        }
        if is_over || barred & CallFlags::PROXY != 0 || is_reentered {
            self.zero_result(call);
        } else if flags.contains(Flags::NATIVE) {
            self.call_native(&self.runtime.clone(), call);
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

    /// Runs a call to its end, during which a `singular` one bars the object's others.
    fn run_body(&mut self, call: Call) {
        let is_singular = self.schema()[call.function].flags.contains(Flags::SINGULAR);
        let flag = if is_singular { ObjectFlags::SINGULAR } else { ObjectFlags::empty() };
        self.heap.header_mut(call.this).flags |= flag;
        self.execute(call.frame());
        self.heap.header_mut(call.this).flags -= flag;
    }

    /// Runs the body of a `predicted` function, and gives what it returns.
    pub fn run_predicted_body(&mut self, call: Call) -> bool {
        self.zero_result(call);
        self.run_body(call);
        self.stack[call.at] != 0
    }

    /// Where a call goes, if it is of a delegate that is bound.
    fn bound_function(&self, call: Call) -> Option<(ObjId, FuncId)> {
        let schema = self.schema();
        let binding =
            self.heap.field(call.this, schema[call.function].delegate.filter(|_| !call.direct)?);
        let (object, name) = (self.heap.live(ObjId(binding[0]))?, Name(binding[1]));
        let header = self.heap.header(object);
        let function = schema
            .find_state_function(header.state, name)
            .or_else(|| schema.find_function(header.class, name))?;
        // The defaults of a class stand for the class, and have only its static functions.
        let can_run = !header.flags.contains(ObjectFlags::DEFAULTS)
            || schema[function].flags.contains(Flags::STATIC);
        (can_run
            && schema.same_signature(function, call.function)
            && (object, function) != (call.this, call.function))
            .then_some((object, function))
    }

    #[inline]
    pub(super) fn call_native(&mut self, runtime: &Runtime<H>, call: Call) {
        match &runtime.natives[call.function.0 as usize] {
            Some(Native::Leaf(native)) => {
                native(&mut self.heap.strings, &mut self.stack[call.at..], call.given)
            }
            Some(Native::Method(native)) => native(self, call),
            None => self.missing_native(call),
        }
    }

    /// Adds the calls of missing natives since the last time to `tally`.
    pub fn count_missing_natives(&mut self, tally: &mut MissingNatives) {
        for (function, calls) in std::mem::take(&mut self.missing_calls) {
            tally.add(self.schema().function_path(function), calls);
        }
    }

    /// Warns once, and gives the zero value: nothing from an iterator, a tick's wait from a latent one.
    #[cold]
    fn missing_native(&mut self, call: Call) {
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
}
