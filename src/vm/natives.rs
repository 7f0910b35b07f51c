//! Native functions as typed closures, bound to their declarations by name and signature.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Call, Host, Vm};
use crate::heap::{ObjId, Strings, Words};
use crate::schema::{self, Flags, Function, Schema};

/// Takes the strings, the call's frame, and the bits of the arguments that are given.
type Leaf = dyn Fn(&mut Strings, &mut [u32], u16) + Send + Sync;
type Method<H> = dyn Fn(&mut Vm<H>, Call) + Send + Sync;

pub enum Native<H: Host> {
    /// It can neither fault nor run script, so the interpreter calls it without leaving its loop.
    Leaf(Arc<Leaf>),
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

/// A parameter of a native.
pub trait Param: 'static {
    const WIDTH: usize;
    fn fits(param: &schema::Param, schema: &Schema) -> bool;
    fn fetch(stack: &[u32], at: usize, is_given: bool) -> Self;
}

impl<T: Words> Param for T {
    const WIDTH: usize = T::WIDTH;
    fn fits(param: &schema::Param, schema: &Schema) -> bool {
        T::fits(param.ty, schema)
    }
    #[inline]
    fn fetch(stack: &[u32], at: usize, _: bool) -> T {
        T::read(&stack[at..])
    }
}

/// `None` where the argument was omitted.
impl<T: Words> Param for Option<T> {
    const WIDTH: usize = T::WIDTH;
    fn fits(param: &schema::Param, schema: &Schema) -> bool {
        T::fits(param.ty, schema)
    }
    #[inline]
    fn fetch(stack: &[u32], at: usize, is_given: bool) -> Option<T> {
        is_given.then(|| T::read(&stack[at..]))
    }
}

/// An `out` parameter.
pub struct Out<T> {
    at: usize,
    ty: PhantomData<T>,
}

impl<T: Words> Param for Out<T> {
    const WIDTH: usize = T::WIDTH;
    fn fits(param: &schema::Param, schema: &Schema) -> bool {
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
pub trait IntoNative<H: Host, Signature> {
    fn fits(function: &Function, schema: &Schema) -> bool;
    fn into_native(self) -> Native<H>;
}

/// These mark the signature of a closure that takes only its arguments; first the strings; or first
/// the VM and `self`.
pub struct Pure;
pub struct OnStrings;
pub struct OnVm;

macro_rules! closures {
    ($($param:ident)*) => {
        closures!(@impl Pure, Fn($($param),*) -> R, [$($param)*], closure => Native::Leaf(Arc::new(move |_, frame, given| {
            closures!(@fetch frame, 0, given, $($param)*);
            closure($($param),*).write(frame);
        })));
        closures!(@impl OnStrings, Fn(&mut Strings, $($param),*) -> R, [$($param)*], closure => Native::Leaf(Arc::new(move |strings, frame, given| {
            closures!(@fetch frame, 0, given, $($param)*);
            closure(strings, $($param),*).write(frame);
        })));
        closures!(@impl OnVm, Fn(&mut Vm<H>, ObjId, $($param),*) -> R, [$($param)*], closure => Native::Method(Arc::new(move |vm, call| {
            closures!(@fetch &vm.stack, call.at, call.given, $($param)*);
            closure(vm, call.this, $($param),*).write(&mut vm.stack[call.at..]);
        })));
    };
    (@fetch $words:expr, $at:expr, $given:expr, $($param:ident)*) => {
        let (mut at, mut given) = ($at + R::WIDTH, $given);
        $(
            let $param = $param::fetch($words, at, given & 1 != 0);
            (at, given) = (at + width_of(&$param), given >> 1);
        )*
    };
    (@impl $marker:ty, $bound:path, [$($param:ident)*], $closure:ident => $native:expr) => {
        #[allow(non_snake_case, unused_variables, unused_mut, unused_assignments)]
        impl<H: Host, R: Words, F: $bound + Send + Sync + 'static, $($param: Param),*> IntoNative<H, ($marker, R, $($param),*)> for F {
            fn fits(function: &Function, schema: &Schema) -> bool {
                let mut params = function.params.iter();
                R::fits(function.returns, schema) $(&& params.next().is_some_and(|param| $param::fits(param, schema)))*
            }

            fn into_native(self) -> Native<H> {
                let $closure = self;
                $native
            }
        }
    };
}

fn width_of<P: Param>(_: &P) -> usize {
    P::WIDTH
}

closures!();
closures!(A);
closures!(A B);
closures!(A B C);
closures!(A B C D);
closures!(A B C D E);
closures!(A B C D E G);

struct Entry<H: Host> {
    class: &'static str,
    name: &'static str,
    fits: fn(&Function, &Schema) -> bool,
    native: Native<H>,
}

/// Natives that are not yet bound to a program.
pub struct Natives<H: Host> {
    entries: Vec<Entry<H>>,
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

    /// Operators of one symbol are told apart by their parameters.
    pub fn add<S, F: IntoNative<H, S>>(&mut self, name: &'static str, closure: F) {
        self.entries.push(Entry {
            class: self.class,
            name,
            fits: F::fits,
            native: closure.into_native(),
        });
    }

    /// The native of each function, where one has its name and signature.
    pub(super) fn bind(self, schema: &Schema) -> Vec<Option<Native<H>>> {
        let mut bound = vec![None; schema.functions.len()];
        for entry in self.entries {
            let (Some(class), Some(name)) =
                (schema.names.find(entry.class), schema.names.find(entry.name))
            else {
                continue;
            };
            for class in schema
                .classes_by_name
                .get(&class)
                .into_iter()
                .flatten()
                .map(|&class| &schema[class])
            {
                for &id in class
                    .functions
                    .get(&name)
                    .into_iter()
                    .chain(class.operators.get(&name).into_iter().flatten())
                {
                    if schema[id].flags.contains(Flags::NATIVE) && (entry.fits)(&schema[id], schema)
                    {
                        bound[id.0 as usize] = Some(entry.native.clone());
                    }
                }
            }
        }
        bound
    }
}
