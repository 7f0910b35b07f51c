//! Native functions as typed closures, bound to their declarations by name and signature.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Call, Host, Vm};
use crate::heap::{ObjId, Words};
use crate::schema::{self, Flags, Function, Schema};

pub type Native<H> = Arc<dyn Fn(&mut Vm<H>, Call) + Send + Sync>;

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

/// Marks the signature of a closure that takes only its arguments.
pub struct Pure;
/// Marks that of one that first takes the VM and `self`.
pub struct Method;

macro_rules! closures {
    ($($param:ident)*) => {
        closures!(@impl Pure, Fn($($param),*) -> R, [$($param)*], closure vm call => closure($($param),*));
        closures!(@impl Method, Fn(&mut Vm<H>, ObjId, $($param),*) -> R, [$($param)*], closure vm call => closure(vm, call.this, $($param),*));
    };
    (@impl $marker:ty, $bound:path, [$($param:ident)*], $closure:ident $vm:ident $call:ident => $invoke:expr) => {
        #[allow(non_snake_case, unused_variables, unused_mut, unused_assignments)]
        impl<H: Host, R: Words, F: $bound + Send + Sync + 'static, $($param: Param),*> IntoNative<H, ($marker, R, $($param),*)> for F {
            fn fits(function: &Function, schema: &Schema) -> bool {
                let mut params = function.params.iter();
                R::fits(function.returns, schema) $(&& params.next().is_some_and(|param| $param::fits(param, schema)))*
            }

            fn into_native(self) -> Native<H> {
                let $closure = self;
                Arc::new(move |$vm, $call| {
                    let (mut at, mut given) = ($call.at + R::WIDTH, $call.given);
                    $(
                        let $param = $param::fetch(&$vm.stack, at, given & 1 != 0);
                        (at, given) = (at + width_of(&$param), given >> 1);
                    )*
                    let result = $invoke;
                    result.write(&mut $vm.stack[$call.at..]);
                })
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
        self.entries.push(Entry { class: self.class, name, fits: F::fits, native: closure.into_native() });
    }

    /// The native of each function, where one has its name and signature.
    pub(super) fn bind(self, schema: &Schema) -> Vec<Option<Native<H>>> {
        let mut bound = vec![None; schema.functions.len()];
        for entry in self.entries {
            let (Some(class), Some(name)) = (schema.names.find(entry.class), schema.names.find(entry.name)) else {
                continue;
            };
            for class in schema.classes_by_name.get(&class).into_iter().flatten().map(|&class| &schema[class]) {
                for &id in
                    class.functions.get(&name).into_iter().chain(class.operators.get(&name).into_iter().flatten())
                {
                    if schema[id].flags.contains(Flags::NATIVE) && (entry.fits)(&schema[id], schema) {
                        bound[id.0 as usize] = Some(entry.native.clone());
                    }
                }
            }
        }
        bound
    }
}
