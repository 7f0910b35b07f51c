//! Lets an embedding game implement `native` functions as Rust closures.
//!
//! A closure is registered under the function's path. When the program is linked, its parameter and
//! result types are checked against the script's declaration, so a call only has to convert values.
//! The macro at the end implements that for each number of parameters.

use std::sync::Arc;

use super::values::{checked, rust_name};
use super::{Error, FromScript, IntoScript, Object, World};
use crate::schema::{Flags, FuncId, Function, Schema, Type};
use crate::vm::{Native, StackCall};
use crate::world::{self, Engine};

/// Closures for the functions that scripts declare as `native`.
#[derive(Clone, Default)]
pub struct Natives {
    entries: Vec<Registration>,
}

/// One closure, waiting to be matched to its declaration.
#[derive(Clone)]
struct Registration {
    path: String,
    /// The closure's parameters and result, as Rust would write them.
    signature: String,
    /// Whether a declaration has the closure's parameter and result types.
    fits: fn(&Function, &Schema) -> bool,
    native: Native<Engine>,
}

/// A closure that can be a native function: `Fn(A, B, ...) -> R`, or `Fn(&mut World, Object, A, B,
/// ...) -> R`, which also gets the world and the script's `self`.
///
/// It has up to eight parameters, each [`FromScript`] and with its type written out, and `R` is
/// [`IntoScript`]. An omitted `optional` argument is zero. `Signature` only tells the forms apart.
pub trait NativeFn<Signature>: sealed::Closure<Signature> {}

impl<Signature, F: sealed::Closure<Signature>> NativeFn<Signature> for F {}

mod sealed {
    use super::{Function, Schema, StackCall, world};

    pub trait Closure<Signature>: Send + Sync + 'static {
        fn signature() -> String;
        fn fits(function: &Function, schema: &Schema) -> bool;
        fn run(&self, world: &mut world::World, call: StackCall);
    }

    pub struct Plain;
    pub struct WithWorld;
}

impl Natives {
    /// No closures.
    pub fn new() -> Natives {
        Natives::default()
    }

    /// Gives the function at `path`, as in `"Door.PlayCreak"`, its closure. It may be a built-in
    /// one's too. [`Program::link`](super::Program::link) checks it against the declaration.
    pub fn add<Signature, F: NativeFn<Signature>>(
        &mut self,
        path: &str,
        closure: F,
    ) -> &mut Natives {
        let native = Native::Method(Arc::new(move |world, call| closure.run(world, call)));
        self.entries.push(Registration {
            path: path.to_owned(),
            signature: F::signature(),
            fits: F::fits,
            native,
        });
        self
    }

    /// Matches each closure to its function, or says why one does not fit.
    pub(super) fn bind(&self, schema: &Schema) -> Result<Vec<(FuncId, Native<Engine>)>, Error> {
        self.entries
            .iter()
            .map(|entry| Ok((entry.find(schema).map_err(Error::new)?, entry.native.clone())))
            .collect()
    }
}

impl Registration {
    fn find(&self, schema: &Schema) -> Result<FuncId, String> {
        let path = &self.path;
        let (class, name) = path
            .rsplit_once('.')
            .ok_or_else(|| format!("write the native `{path}` as `Class.{path}`"))?;
        let class = schema
            .class_by_path(class, None)
            .ok_or_else(|| format!("there is no class for the native `{path}`"))?;
        let declared = schema.names.find(name).and_then(|name| schema[class].functions.get(&name));
        let &id = declared.ok_or_else(|| {
            format!("`{}` declares no function for the native `{path}`", schema.class_name(class))
        })?;
        let function = &schema[id];
        let source = &schema[function.origin.source];
        let (file, line) = source.file_and_line(function.origin.span.start);
        let place = format!("{}:{line}", file.path);
        let has_outs = function.params.iter().any(|param| param.flags.contains(Flags::OUT));
        if !function.flags.contains(Flags::NATIVE) {
            Err(format!("{place}: `{path}` has a closure, so declare it `native`"))
        } else if has_outs || function.flags.intersects(Flags::LATENT | Flags::ITERATOR) {
            Err(format!(
                "{place}: a closure cannot be `{path}`, as that is latent, an iterator, or has \
                 an `out` parameter"
            ))
        } else if !(self.fits)(function, schema) {
            Err(format!(
                "{place}: the closure for `{path}` is `{}`, but the script has `{}`",
                self.signature,
                schema.declaration(id)
            ))
        } else {
            Ok(id)
        }
    }
}

/// Reads the argument at `index`, and advances `index` to the next.
fn argument<T: FromScript>(world: &world::World, call: StackCall, index: &mut usize) -> T {
    let param = &world.schema()[call.function].params[*index];
    *index += 1;
    T::read(world.heap.load(param.ty, &world.frame_of(call)[param.offset as usize..]), &world.heap)
}

/// Gives the script the closure's result. One that its type forbids becomes zero, with a warning.
fn finish<R: IntoScript>(world: &mut world::World, call: StackCall, result: R) {
    let ty = world.schema()[call.function].returns;
    match checked(result, ty, &world.heap) {
        Ok(_) if ty == Type::Void => {}
        Ok(value) => world.set_result(call, &value),
        Err(why) => {
            let path = world.schema().function_path(call.function);
            let ty = world.schema().type_name(ty);
            world.warn(|_| format!("The result of '{path}' is {ty}, and {why}"));
            world.zero_result(call);
        }
    }
}

macro_rules! closures {
    ($(($($param:ident)*))*) => {$(
        closures!(
            @impl Plain, Fn($($param),*) -> R, [$($param)*],
            closure world call => closure($($param),*)
        );
        closures!(
            @impl WithWorld, Fn(&mut World<'_>, Object, $($param),*) -> R, [$($param)*],
            closure world call => {
                let this = Object::new(&world.heap, call.this);
                closure(&mut World(world), this, $($param),*)
            }
        );
    )*};
    (
        @impl $form:ident, $bound:path, [$($param:ident)*],
        $closure:ident $world:ident $call:ident => $invoke:expr
    ) => {
        #[allow(non_snake_case, unused_variables, unused_mut)]
        impl<R: IntoScript, Body: $bound + Send + Sync + 'static, $($param: FromScript),*>
            sealed::Closure<(sealed::$form, R, $($param),*)> for Body
        {
            fn signature() -> String {
                let params: &[String] = &[$(rust_name::<$param>()),*];
                format!("Fn({}) -> {}", params.join(", "), rust_name::<R>())
            }

            fn fits(function: &Function, schema: &Schema) -> bool {
                let mut params = function.params.iter();
                R::fits(function.returns, schema)
                    $(&& params.next().is_some_and(|param| $param::reads(param.ty, schema)))*
                    && params.next().is_none()
            }

            fn run(&self, $world: &mut world::World, $call: StackCall) {
                let ($closure, mut index) = (self, 0);
                $(let $param: $param = argument($world, $call, &mut index);)*
                let result = $invoke;
                finish($world, $call, result);
            }
        }
    };
}

closures! {
    () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H)
}
