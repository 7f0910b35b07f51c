//! Calls from the engine into script.
//!
//! A [`ScriptEvent`] is a script function that the engine has found by name and checked against a
//! Rust signature, once, so that each call is just a table lookup. [`Vm::invoke`] is the untyped
//! form, for a function that is known only at run time, such as one that arrives from another
//! machine.
//!
//! Either way the callee's frame is put on top of the stack, so a native may call back into script.

use std::marker::PhantomData;

use super::{Host, StackCall, Vm};
use crate::compile::Program;
use crate::heap::{Heap, ObjId, Words};
use crate::schema::{CallFlags, ClassId, FuncId, Function, Schema};

/// How many words the result and the arguments of most events fit in.
const SMALL_FRAME: usize = 8;

/// The arguments of a [`ScriptEvent`], as a tuple.
pub trait EventArguments {
    /// Whether the function's first parameters have these types.
    fn fit(function: &Function, schema: &Schema) -> bool;
    fn write(self, words: &mut [u32]);
    fn read(words: &[u32]) -> Self;
}

/// Implements [`EventArguments`] for a tuple of each length. Each type's name also serves as the
/// name of the variable that holds its value.
macro_rules! tuples {
    ($(($($item:ident)*))*) => {$(
        #[allow(non_snake_case, unused_variables, unused_mut, unused_assignments)]
        impl<$($item: Words),*> EventArguments for ($($item,)*) {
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
pub struct ScriptEvent<A, R = ()> {
    declared: FuncId,
    /// Its index in dispatch tables. `None` if nothing can override it.
    slot: Option<u16>,
    signature: PhantomData<fn(A) -> R>,
}

// Deriving these would ask the same of `A` and `R`.
impl<A, R> Clone for ScriptEvent<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for ScriptEvent<A, R> {}

impl<A: EventArguments, R: Words> ScriptEvent<A, R> {
    /// Returns `None` if `class` has no function of that name and signature.
    pub fn bind(schema: &Schema, class: ClassId, name: &str) -> Option<ScriptEvent<A, R>> {
        let declared = schema.find_function(class, schema.names.find(name)?)?;
        let function = &schema[declared];
        let fits = A::fit(function, schema) && R::fits(function.returns, schema);
        fits.then_some(ScriptEvent { declared, slot: function.slot, signature: PhantomData })
    }
}

impl<A, R> ScriptEvent<A, R> {
    /// The override that an object with that dispatch table runs.
    #[inline]
    fn body(self, schema: &Schema, table: u32) -> FuncId {
        self.slot.map_or(self.declared, |slot| schema.dispatch[table as usize + slot as usize])
    }

    /// Whether it would do anything on an object with that dispatch table and those call flags.
    /// It would not if it is disabled, skipped on a proxy, or empty. But any that is watched does
    /// count, since the user wants to hear that it is skipped.
    #[inline(always)]
    pub(super) fn has_effect(self, program: &Program, table: u32, call_flags: u32) -> bool {
        let own_flags = program.call_flags(self.body(&program.schema, table));
        let obstacles = own_flags & (call_flags | CallFlags::EMPTY) & !CallFlags::SPECIAL;
        obstacles == 0 || own_flags & CallFlags::WATCHED != 0
    }
}

impl<H: Host> Vm<H> {
    /// Whether the event would do anything on `object`.
    #[inline(always)]
    pub fn listens<A, R>(&self, object: ObjId, event: ScriptEvent<A, R>) -> bool {
        let header = self.heap.header(object);
        event.has_effect(&self.runtime.program, header.table, header.call_flags)
    }

    /// Whether the object's state has a version of the event of its own.
    pub fn is_handled_in_state<A, R>(&self, object: ObjId, event: ScriptEvent<A, R>) -> bool {
        let schema = self.schema();
        schema[event.body(schema, self.heap.header(object).table)].state.is_some()
    }

    /// Calls an event. If the object has been destroyed or does not listen, the result is zero.
    #[inline(always)]
    pub fn fire<A: EventArguments, R: Words + Default>(
        &mut self,
        object: ObjId,
        event: ScriptEvent<A, R>,
        arguments: A,
    ) -> R {
        if !self.heap.is_live(object) || !self.listens(object, event) {
            return R::default();
        }
        self.call_event(object, event, arguments)
    }

    fn call_event<A: EventArguments, R: Words>(
        &mut self,
        object: ObjId,
        event: ScriptEvent<A, R>,
        arguments: A,
    ) -> R {
        let function = event.body(self.schema(), self.heap.header(object).table);
        let fill = |_: &mut Heap, frame: &mut [u32]| arguments.write(&mut frame[R::WIDTH..]);
        R::read(self.invoke(object, function, false, fill))
    }

    /// Calls an event, and also returns the arguments as it has left them, for the sake of `out`
    /// parameters.
    pub fn fire_with_outs<A: EventArguments, R: Words>(
        &mut self,
        object: ObjId,
        event: ScriptEvent<A, R>,
        arguments: A,
    ) -> (R, A) {
        let function = self.dispatch(object, event.declared);
        let fill = |_: &mut Heap, frame: &mut [u32]| arguments.write(&mut frame[R::WIDTH..]);
        let frame = self.invoke(object, function, false, fill);
        (R::read(frame), A::read(&frame[R::WIDTH..]))
    }

    /// Calls `function` with the arguments that `fill` writes into its zeroed frame, and returns
    /// the frame as the call left it: first the result, then the arguments. After a fatal fault the
    /// result is zero. For `direct`, see [`StackCall::direct`].
    pub fn invoke(
        &mut self,
        this: ObjId,
        function: FuncId,
        direct: bool,
        fill: impl FnOnce(&mut Heap, &mut [u32]),
    ) -> &[u32] {
        self.invoke_with_given(this, function, direct, u16::MAX, fill)
    }

    /// Like [`Vm::invoke`], but only the arguments that have a bit in `given` count as given.
    #[inline]
    pub fn invoke_with_given(
        &mut self,
        this: ObjId,
        function: FuncId,
        direct: bool,
        given: u16,
        fill: impl FnOnce(&mut Heap, &mut [u32]),
    ) -> &[u32] {
        let at = self.top;
        let size = self.schema()[function].signature_size as usize;
        let faults_before = self.fatal_faults;
        self.reserve(at + size);
        // Most frames are small, and zeroing a fixed number of words needs no call of `memset`.
        self.stack[at..][..SMALL_FRAME].fill(0);
        if size > SMALL_FRAME {
            self.stack[at..at + size].fill(0);
        }
        fill(&mut self.heap, &mut self.stack[at..at + size]);
        self.top = at + size;
        let call = StackCall { this, function, at, given, direct };
        if let Some(frame) = self.begin_call(call, false) {
            self.execute(frame);
        }
        if self.fatal_faults > faults_before {
            self.zero_result(call);
        }
        self.top = at;
        &self.stack[at..at + size]
    }
}
