//! Lets an embedding game implement `native` functions as Rust closures.
//!
//! A closure is registered under the function's path. When the program is linked, its parameter and
//! result types are checked against the script's declaration, so a call only has to convert values.
//! The macro at the end implements that for each number of parameters.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::geometry::{self, Geometry};
use super::values::sealed::Typed;
use super::values::{checked, rust_name};
use super::{Error, FromScript, IntoScript, Object, World};
use crate::heap::{ObjId, Value};
use crate::schema::{Flags, FuncId, Function, Param, Schema, Type};
use crate::vm::{Native, StackCall};
use crate::world::{self, Engine, Poll, Supplied};

/// What a game supplies to its scripts: closures for the functions that they declare as `native`,
/// and the geometry of the level.
#[derive(Clone, Default)]
pub struct Natives {
    entries: Vec<Registration>,
    geometry: Option<Arc<dyn Geometry>>,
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
    /// Only a latent function has one.
    poll: Option<Poll>,
}

/// The natives of one program, each with its function.
type BoundNatives = Vec<(FuncId, Native<Engine>)>;

/// A closure that can be a native function: `Fn(A, B, ...) -> R`, or `Fn(&mut World, Object, A, B,
/// ...) -> R`, which also gets the world and the script's `self`.
///
/// It has up to eight parameters with their types written out. Each is [`FromScript`], or [`Out`]
/// for an `out` parameter, and `R` is [`IntoScript`]. An omitted `optional` argument is zero.
/// `Signature` only tells the forms apart.
///
/// For an `iterator`, leave out the parameter that is the loop's variable, and return all the
/// objects as a `Vec<Object>`. Those that are not of the class asked for are skipped.
pub trait NativeFn<Signature>: sealed::Closure<Signature> {}

impl<Signature, F: sealed::Closure<Signature>> NativeFn<Signature> for F {}

/// An `out` parameter of a native. What it holds when the closure returns goes back to the script.
#[derive(Debug)]
pub struct Out<T>(Rc<RefCell<T>>);

impl<T> Out<T> {
    /// What it holds, which at first is the value of the script's variable.
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        self.0.borrow().clone()
    }

    /// Gives it a new value.
    pub fn set(&self, value: T) {
        self.0.replace(value);
    }
}

mod sealed {
    use super::{Function, Param, Schema, StackCall, world};

    pub trait Closure<Signature>: Send + Sync + 'static {
        fn signature() -> String;
        fn fits(function: &Function, schema: &Schema) -> bool;
        fn run(&self, world: &mut world::World, call: StackCall);
    }

    /// A Rust type that a closure can take.
    pub trait Parameter: Sized {
        /// What is kept of it while the closure runs.
        type Kept;
        fn fits(param: &Param, schema: &Schema) -> bool;
        fn fetch(world: &world::World, call: StackCall, index: usize) -> (Self, Self::Kept);
        fn give_back(kept: Self::Kept, world: &mut world::World, call: StackCall, index: usize);
    }

    pub struct Plain;
    pub struct WithWorld;
}

use sealed::Parameter;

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
        self.register::<Signature, F>(path, native, None)
    }

    /// Gives a `latent` function its two closures. The call runs `start`, as for [`Natives::add`].
    /// From the next tick on, `poll` is called in each turn of the actor, and the state code goes
    /// on once that returns true. A change of state ends the wait without a word.
    ///
    /// Let `start` keep the goal in the actor's own variables, so that it is saved and reloaded.
    pub fn add_latent<Signature, F: NativeFn<Signature>>(
        &mut self,
        path: &str,
        start: F,
        poll: impl Fn(&mut World<'_>, Object) -> bool + Send + Sync + 'static,
    ) -> &mut Natives {
        let native = Native::Method(Arc::new(move |world: &mut world::World, call: StackCall| {
            start.run(world, call);
            // `start` may have changed the state, and the new one's code is not to wait.
            if world.running_code().is_some_and(|(actor, _)| actor == call.this) {
                world.wait_for_native(call.this, call.function);
            }
        }));
        let poll = move |world: &mut world::World, actor: ObjId| {
            let this = Object::new(&world.heap, actor);
            poll(&mut World(world), this)
        };
        self.register::<Signature, F>(path, native, Some(Arc::new(poll)))
    }

    /// Gives the level its geometry. Without any, it is empty space.
    pub fn geometry(&mut self, geometry: impl Geometry) -> &mut Natives {
        self.geometry = Some(Arc::new(geometry));
        self
    }

    fn register<Signature, F: NativeFn<Signature>>(
        &mut self,
        path: &str,
        native: Native<Engine>,
        poll: Option<Poll>,
    ) -> &mut Natives {
        let (path, signature) = (path.to_owned(), F::signature());
        self.entries.push(Registration { path, signature, fits: F::fits, native, poll });
        self
    }

    /// Matches each closure to its function, or says why one does not fit.
    pub(super) fn bind(&self, schema: &Schema) -> Result<(BoundNatives, Supplied), Error> {
        let mut natives = Vec::new();
        let mut supplied = Supplied::default();
        for entry in &self.entries {
            let function = entry.find(schema).map_err(Error::new)?;
            natives.push((function, entry.native.clone()));
            supplied.polls.extend(entry.poll.clone().map(|poll| (function, poll)));
        }
        if let Some(level) = self.geometry.clone() {
            supplied.geometry = Some(Arc::new(move |query| geometry::answer(&*level, query)));
        }
        Ok((natives, supplied))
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
        match self.misfit(schema, id) {
            Some(why) => Err(format!("{}:{line}: {why}", file.path)),
            None => Ok(id),
        }
    }

    /// Why the closure cannot be the body of a function, if it cannot.
    fn misfit(&self, schema: &Schema, id: FuncId) -> Option<String> {
        let (path, function) = (&self.path, &schema[id]);
        let is_latent = function.flags.contains(Flags::LATENT);
        let is_iterator = function.flags.contains(Flags::ITERATOR);
        let outs = function.params.iter().filter(|param| param.flags.contains(Flags::OUT)).count();
        if !function.flags.contains(Flags::NATIVE) {
            Some(format!("`{path}` has a closure, so declare it `native`"))
        } else if is_latent && self.poll.is_none() {
            Some(format!("`{path}` is latent, so give it its closures with `add_latent`"))
        } else if !is_latent && self.poll.is_some() {
            Some(format!("`{path}` is added with `add_latent`, so declare it `latent`"))
        } else if is_iterator && outs != 1 {
            Some(format!(
                "the iterator `{path}` must have one `out` parameter, the loop's variable"
            ))
        } else if !(self.fits)(function, schema) {
            let advice = match (is_iterator, outs) {
                (true, _) => ". Leave out the loop's variable, and return `Vec<Object>`",
                (false, 1..) => ". Take each `out` parameter as `Out<T>`",
                (false, 0) => "",
            };
            Some(format!(
                "the closure for `{path}` is `{}`, but the script has `{}`{advice}",
                self.signature,
                schema.declaration(id)
            ))
        } else {
            None
        }
    }
}

impl<T: FromScript> Parameter for T {
    type Kept = ();

    fn fits(param: &Param, schema: &Schema) -> bool {
        !param.flags.contains(Flags::OUT) && T::reads(param.ty, schema)
    }

    fn fetch(world: &world::World, call: StackCall, index: usize) -> (T, ()) {
        let param = &world.schema()[call.function].params[index];
        (T::read_words(&world.frame_of(call)[param.offset as usize..], param.ty, &world.heap), ())
    }

    fn give_back((): (), _: &mut world::World, _: StackCall, _: usize) {}
}

impl<T: FromScript + IntoScript> Parameter for Out<T> {
    type Kept = Rc<RefCell<T>>;

    fn fits(param: &Param, schema: &Schema) -> bool {
        param.flags.contains(Flags::OUT) && <T as Typed>::fits(param.ty, schema)
    }

    fn fetch(world: &world::World, call: StackCall, index: usize) -> (Out<T>, Self::Kept) {
        let held = Rc::new(RefCell::new(T::fetch(world, call, index).0));
        (Out(held.clone()), held)
    }

    /// A value that the parameter's type forbids is left out, with a warning.
    fn give_back(kept: Self::Kept, world: &mut world::World, call: StackCall, index: usize) {
        let schema = world.heap.schema.clone();
        let Param { ty, name, .. } = schema[call.function].params[index];
        match checked(&*kept.borrow(), ty, &world.heap) {
            Ok(value) => world.set_argument(call, index, &value),
            Err(why) => world.warn(|_| {
                let (path, name) = (schema.function_path(call.function), schema.text(name));
                format!("'{name}' of '{path}' is {}, and {why}", schema.type_name(ty))
            }),
        }
    }
}

/// One argument of a closure, and what is needed to give an `out` one back afterwards.
struct FetchedArgument<P: Parameter> {
    index: usize,
    value: P,
    kept: P::Kept,
}

/// The indices of the parameters that a closure takes, which leave out an iterator's variable.
fn taken_params(function: &Function) -> impl Iterator<Item = usize> + use<> {
    let is_iterator = function.flags.contains(Flags::ITERATOR);
    let variable = function.params.iter().position(|param| param.flags.contains(Flags::OUT));
    (0..function.params.len()).filter(move |&index| !is_iterator || Some(index) != variable)
}

/// Gives the script the closure's result. One that its type forbids becomes zero, with a warning.
fn finish<R: IntoScript>(world: &mut world::World, call: StackCall, result: &R) {
    let function = &world.schema()[call.function];
    let ty = function.returns;
    match checked(result, ty, &world.heap) {
        Ok(_) if ty == Type::Void => {}
        Ok(list) if function.flags.contains(Flags::ITERATOR) => {
            let mut objects = Vec::new();
            list.references(&mut |object| objects.push(object));
            objects.retain(|&object| is_asked_for(world, call, object));
            // Even an empty list must be a real one, or the loop's variable would keep its value.
            let list = world.heap.new_object_array(objects);
            world.set_result(call, &Value::Word(list.0));
        }
        Ok(value) => world.set_result(call, &value),
        Err(why) => {
            let path = world.schema().function_path(call.function);
            let ty = world.schema().type_name(ty);
            world.warn(|_| format!("The result of '{path}' is {ty}, and {why}"));
            world.zero_result(call);
        }
    }
}

/// Whether an object fits the variable of the loop, whose class the first argument may narrow.
fn is_asked_for(world: &world::World, call: StackCall, object: ObjId) -> bool {
    let (heap, params) = (&world.heap, &world.schema()[call.function].params);
    let first = params.first().filter(|param| param.ty.is_reference());
    let class =
        first.and_then(|param| heap.as_class(ObjId(world.frame_of(call)[param.offset as usize])));
    let mut variables = params.iter().filter(|param| param.flags.contains(Flags::OUT));
    variables.all(|variable| heap.is_of_type(object, variable.ty))
        && class.is_none_or(|class| heap.is_a(object, class))
}

macro_rules! closures {
    ($(($($param:ident)*))*) => {$(
        closures!(
            @impl Plain, Fn($($param),*) -> R, [$($param)*],
            closure world call => closure($($param.value),*)
        );
        closures!(
            @impl WithWorld, Fn(&mut World<'_>, Object, $($param),*) -> R, [$($param)*],
            closure world call => {
                let this = Object::new(&world.heap, call.this);
                closure(&mut World(world), this, $($param.value),*)
            }
        );
    )*};
    (
        @impl $form:ident, $bound:path, [$($param:ident)*],
        $closure:ident $world:ident $call:ident => $invoke:expr
    ) => {
        #[allow(non_snake_case, unused_variables, unused_mut)]
        impl<R: IntoScript, Body: $bound + Send + Sync + 'static, $($param: Parameter),*>
            sealed::Closure<(sealed::$form, R, $($param),*)> for Body
        {
            fn signature() -> String {
                let params: &[String] = &[$(rust_name::<$param>()),*];
                format!("Fn({}) -> {}", params.join(", "), rust_name::<R>())
            }

            fn fits(function: &Function, schema: &Schema) -> bool {
                let mut params = taken_params(function).map(|index| &function.params[index]);
                R::fits(function.returns, schema)
                    $(&& params.next().is_some_and(|param| $param::fits(param, schema)))*
                    && params.next().is_none()
            }

            fn run(&self, $world: &mut world::World, $call: StackCall) {
                let $closure = self;
                let mut indices = taken_params(&$world.schema()[$call.function]);
                $(
                    let index = indices.next().expect("the signature has been checked");
                    let (value, kept) = $param::fetch($world, $call, index);
                    let $param = FetchedArgument::<$param> { index, value, kept };
                )*
                let result = $invoke;
                $(<$param as Parameter>::give_back($param.kept, $world, $call, $param.index);)*
                finish($world, $call, &result);
            }
        }
    };
}

closures! {
    () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H)
}
