//! Lets a Rust closure be the body of a `native` function.
//!
//! A native is written with ordinary Rust types, as in
//! `natives.add("Min", |a: i32, b: i32| a.min(b))`. [`IntoNative`] wraps it in code that reads the
//! arguments from the callee's frame and writes the result there. A closure that needs more than
//! its arguments takes `&mut Strings` first, or `&mut Vm<H>` and the script's `self`.
//!
//! A native that does nothing on purpose is *inert*. It is added with the reason, which
//! `uscript natives` shows.
//!
//! Invariant: a closure is bound only to a declaration with the same name and types, so it never
//! misreads a frame. If a game declares the function otherwise, it counts as missing.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Host, StackCall, Vm, library, settings};
use crate::heap::{ObjId, Strings, Words};
use crate::schema::{Flags, FuncId, Function, Param, Schema};
use crate::source::Map;

/// Takes the strings, the call's frame, and the bits of the arguments that are given.
type Leaf = dyn Fn(&mut Strings, &mut [u32], u16) + Send + Sync;
type Method<H> = dyn Fn(&mut Vm<H>, StackCall) + Send + Sync;

/// A native that is ready to be called.
pub enum Native<H: Host> {
    /// It can neither fault nor run script, so the interpreter calls it without leaving its loop.
    Leaf(Arc<Leaf>),
    /// It has the whole VM, and may do anything.
    Method(Arc<Method<H>>),
}

impl<H: Host> Clone for Native<H> {
    fn clone(&self) -> Native<H> {
        match self {
            Native::Leaf(native) => Native::Leaf(native.clone()),
            Native::Method(native) => Native::Method(native.clone()),
        }
    }
}

/// A Rust type that a native can take as a parameter.
pub trait NativeParam: 'static {
    /// How many registers it takes.
    const WIDTH: usize;
    /// Whether it can stand for the declared parameter.
    fn fits(param: &Param, schema: &Schema) -> bool;
    /// Reads the argument that starts at `stack[at]`.
    fn fetch(stack: &[u32], at: usize, is_given: bool) -> Self;
}

impl<T: Words> NativeParam for T {
    const WIDTH: usize = T::WIDTH;
    fn fits(param: &Param, schema: &Schema) -> bool {
        T::fits(param.ty, schema)
    }
    #[inline]
    fn fetch(stack: &[u32], at: usize, _: bool) -> T {
        T::read(&stack[at..])
    }
}

/// An `optional` parameter, for a native that tells an omitted argument from a zero one.
impl<T: Words> NativeParam for Option<T> {
    const WIDTH: usize = T::WIDTH;
    fn fits(param: &Param, schema: &Schema) -> bool {
        T::fits(param.ty, schema)
    }
    #[inline]
    fn fetch(stack: &[u32], at: usize, is_given: bool) -> Option<T> {
        is_given.then(|| T::read(&stack[at..]))
    }
}

/// An `out` parameter: where its argument is in the stack, from which the caller copies it back.
pub struct Out<T> {
    at: usize,
    ty: PhantomData<T>,
}

impl<T: Words> NativeParam for Out<T> {
    const WIDTH: usize = T::WIDTH;
    fn fits(param: &Param, schema: &Schema) -> bool {
        param.flags.contains(Flags::OUT) && T::fits(param.ty, schema)
    }
    fn fetch(_: &[u32], at: usize, _: bool) -> Out<T> {
        Out { at, ty: PhantomData }
    }
}

impl<T: Words> Out<T> {
    pub fn get<H: Host>(&self, vm: &Vm<H>) -> T {
        T::read(&vm.stack[self.at..])
    }

    pub fn set<H: Host>(&self, vm: &mut Vm<H>, value: T) {
        value.write(&mut vm.stack[self.at..]);
    }
}

/// A closure that can be a native. It may leave out parameters at the end that it has no use for.
/// `Signature` is inferred, and only keeps the implementations for different closures apart.
pub trait IntoNative<H: Host, Signature> {
    fn fits(function: &Function, schema: &Schema) -> bool;
    fn into_native(self) -> Native<H>;
}

/// Marks the signature of a closure that takes only its arguments.
pub struct Pure;
/// Marks the signature of a closure that first takes the strings.
pub struct OnStrings;
/// Marks the signature of a closure that first takes the VM and `self`.
pub struct OnVm;

/// Implements [`IntoNative`] for the three kinds of closure that have these parameters. Each type's
/// name also serves as the name of the variable that holds its argument.
macro_rules! closures {
    ($($param:ident)*) => {
        closures!(@impl Pure, Fn($($param),*) -> R, [$($param)*],
            closure => Native::Leaf(Arc::new(move |_, frame, given| {
                closures!(@fetch frame, 0, given, $($param)*);
                closure($($param),*).write(frame);
            }))
        );
        closures!(@impl OnStrings, Fn(&mut Strings, $($param),*) -> R, [$($param)*],
            closure => Native::Leaf(Arc::new(move |strings, frame, given| {
                closures!(@fetch frame, 0, given, $($param)*);
                closure(strings, $($param),*).write(frame);
            }))
        );
        closures!(@impl OnVm, Fn(&mut Vm<H>, ObjId, $($param),*) -> R, [$($param)*],
            closure => Native::Method(Arc::new(move |vm, call| {
                closures!(@fetch &vm.stack, call.at, call.given, $($param)*);
                closure(vm, call.this, $($param),*).write(&mut vm.stack[call.at..]);
            }))
        );
    };
    // Reads each argument from the frame that starts at `$words[$at]`. They follow the result.
    (@fetch $words:expr, $at:expr, $given:expr, $($param:ident)*) => {
        let mut at = $at + R::WIDTH;
        let mut given = $given;
        $(
            let $param = $param::fetch($words, at, given & 1 != 0);
            at += width_of(&$param);
            given >>= 1;
        )*
    };
    (@impl $marker:ty, $bound:path, [$($param:ident)*], $closure:ident => $native:expr) => {
        #[allow(non_snake_case, unused_variables, unused_mut, unused_assignments)]
        impl<H: Host, R: Words, F, $($param: NativeParam),*>
            IntoNative<H, ($marker, R, $($param),*)> for F
        where
            F: $bound + Send + Sync + 'static,
        {
            fn fits(function: &Function, schema: &Schema) -> bool {
                let mut params = function.params.iter();
                R::fits(function.returns, schema)
                    $(&& params.next().is_some_and(|param| $param::fits(param, schema)))*
            }

            fn into_native(self) -> Native<H> {
                let $closure = self;
                $native
            }
        }
    };
}

fn width_of<P: NativeParam>(_: &P) -> usize {
    P::WIDTH
}

closures!();
closures!(A);
closures!(A B);
closures!(A B C);
closures!(A B C D);
closures!(A B C D E);
closures!(A B C D E G);
closures!(A B C D E G I);
closures!(A B C D E G I J K);
closures!(A B C D E G I J K L);

/// A native, and the name of its declaration.
struct UnboundNative<H: Host> {
    class: &'static str,
    name: &'static str,
    body: NativeBody<H>,
    /// Why it does nothing, if it is inert.
    reason: Option<&'static str>,
}

enum NativeBody<H: Host> {
    /// A closure, and the test of whether a declaration has its types.
    Closure(Native<H>, fn(&Function, &Schema) -> bool),
    /// It gives the zero value and reads no argument, so any types will do.
    Zero,
}

impl<H: Host> UnboundNative<H> {
    /// The native to call for `function`, unless that is declared in some other way.
    fn bound_to(&self, function: &Function, schema: &Schema) -> Option<Native<H>> {
        if !function.flags.contains(Flags::NATIVE) {
            return None;
        }
        match &self.body {
            NativeBody::Closure(native, fits) => fits(function, schema).then(|| native.clone()),
            NativeBody::Zero => {
                let width = schema.width(function.returns) as usize;
                Some(Native::Leaf(Arc::new(move |_, frame, _| frame[..width].fill(0))))
            }
        }
    }
}

/// Natives that are not yet bound to a program.
pub struct Natives<H: Host> {
    entries: Vec<UnboundNative<H>>,
    /// The class to which [`Natives::add`] adds.
    class: &'static str,
}

impl<H: Host> Natives<H> {
    pub fn new() -> Natives<H> {
        Natives { entries: Vec::new(), class: "Object" }
    }

    /// Says which class declares the natives that are added next.
    pub fn of_class(&mut self, class: &'static str) -> &mut Natives<H> {
        self.class = class;
        self
    }

    /// Adds a function, or an operator by its symbol. Operators that share a symbol are told apart
    /// by their parameters.
    pub fn add<S, F: IntoNative<H, S>>(&mut self, name: &'static str, closure: F) {
        self.push(name, NativeBody::Closure(closure.into_native(), F::fits), None);
    }

    /// Adds a native for types that Rust cannot name, such as a struct whose members differ from
    /// game to game. `fits` tests a declaration, and `body` reads and writes the call's frame.
    pub fn add_untyped(
        &mut self,
        name: &'static str,
        fits: fn(&Function, &Schema) -> bool,
        body: impl Fn(&mut Vm<H>, StackCall) + Send + Sync + 'static,
    ) {
        self.push(name, NativeBody::Closure(Native::Method(Arc::new(body)), fits), None);
    }

    /// Adds an inert native, which gives the zero value. `reason` is a sentence for users.
    pub fn add_inert(&mut self, name: &'static str, reason: &'static str) {
        self.push(name, NativeBody::Zero, Some(reason));
    }

    /// Adds an inert native for which the zero value would be the wrong answer.
    pub fn add_inert_with<S, F: IntoNative<H, S>>(
        &mut self,
        name: &'static str,
        reason: &'static str,
        closure: F,
    ) {
        self.push(name, NativeBody::Closure(closure.into_native(), F::fits), Some(reason));
    }

    fn push(&mut self, name: &'static str, body: NativeBody<H>, reason: Option<&'static str>) {
        self.entries.push(UnboundNative { class: self.class, name, body, reason });
    }

    /// Adds the natives that the VM has whatever its host.
    pub(super) fn add_those_of_core(&mut self) {
        library::register(self);
        settings::register(self);
    }

    /// Returns, by function, the native that has its name and signature. If several do, the one
    /// that was added last wins.
    pub(super) fn bind(self, schema: &Schema) -> Vec<Option<Native<H>>> {
        let mut bound = vec![None; schema.functions.len()];
        for entry in self.entries {
            for id in declarations(schema, entry.class, entry.name) {
                if let Some(native) = entry.bound_to(&schema[id], schema) {
                    bound[id.0 as usize] = Some(native);
                }
            }
        }
        bound
    }

    /// The functions that these natives and those of `Core` would be bound to. Each inert one comes
    /// with its reason.
    pub fn survey(mut self, schema: &Schema) -> Map<FuncId, Option<&'static str>> {
        self.add_those_of_core();
        let mut found = Map::default();
        for entry in self.entries {
            for id in declarations(schema, entry.class, entry.name) {
                if entry.bound_to(&schema[id], schema).is_some() {
                    found.insert(id, entry.reason);
                }
            }
        }
        found
    }
}

/// The functions and operators called `name` in every class called `class`, of whatever package.
fn declarations(schema: &Schema, class: &str, name: &str) -> Vec<FuncId> {
    let mut found = Vec::new();
    if let Some(class) = schema.names.find(class)
        && let Some(name) = schema.names.find(name)
        && let Some(classes) = schema.classes_by_name.get(&class)
    {
        for &class in classes {
            found.extend(schema[class].functions.get(&name));
            found.extend(schema[class].operators.get(&name).into_iter().flatten());
        }
    }
    found
}
