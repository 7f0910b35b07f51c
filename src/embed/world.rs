//! One machine's actors, as an embedding game reaches them.
//!
//! This is a checked layer over the engine's own world. The game names classes, variables and
//! functions as text, and each call looks the name up, checks the types, and returns an error that
//! says what is wrong. Nothing that the game passes in can break a script's types.

use std::any::Any;
use std::time::Duration;

use super::lending::lend;
use super::values::{checked, rust_name};
use super::{Arguments, Error, Event, FromScript, IntoScript, Object, Vector};
use crate::heap::{ObjId, Value};
use crate::schema::{ClassId, Field, FieldId, Flags, FuncId, Param, Schema, Type};
use crate::source::did_you_mean;
use crate::time::Time;
use crate::world;

/// The actors of a [`Server`](super::Server) or a [`Client`](super::Client). Names are as in
/// scripts, in any letter case.
pub struct World<'a>(pub(super) &'a mut world::World);

impl World<'_> {
    /// The shared clock: the server's time, or on a client its estimate of that.
    pub fn server_time(&self) -> Duration {
        duration(self.0.server_time())
    }

    /// What has been traced since the last call. Call it after each tick: beyond 64 MB, events are
    /// dropped.
    pub fn take_events(&mut self) -> Vec<Event> {
        let lines = self.0.take_lines().into_iter();
        lines.map(|(subject, line)| Event::new(subject, line)).collect()
    }

    /// The data that the game has lent, as with [`Server::tick_with`](super::Server::tick_with).
    /// `None` if it has lent none, or none of that type.
    pub fn lent<T: Any>(&mut self) -> Option<&mut T> {
        self.0.lent().as_mut()?.downcast_mut()
    }

    /// Lends `data` to the natives that `work` leads to, as a tick can be lent it.
    pub fn lend<T: Any + Default + Send, R>(
        &mut self,
        data: &mut T,
        work: impl FnOnce(&mut World<'_>) -> R,
    ) -> R {
        lend(self.0, world::World::lent, data, |world| work(&mut World(world)))
    }

    /// The name and the whole text of each `.ini` file that scripts have changed, with `SaveConfig`
    /// or its relatives. To keep them, give them to [`Settings::file`](super::Settings::file) at
    /// the next start.
    pub fn saved_files(&self) -> Vec<(String, String)> {
        let changed = self.0.settings().ini_files().iter().filter(|file| file.revision > 0);
        changed.map(|file| (file.file_name().to_owned(), file.text())).collect()
    }

    /// Traces a warning. In a native function it gets the stack of the script that called that.
    pub fn warn(&mut self, text: &str) {
        self.0.warn(|_| text.to_owned());
    }

    /// Spawns an actor. To give it its first values, set them before the next tick.
    pub fn spawn(
        &mut self,
        class: &str,
        location: Vector,
        owner: Option<Object>,
    ) -> Result<Object, Error> {
        let found = self.actor_class(class)?;
        let owner = owner.map(|owner| self.id(owner)).transpose()?;
        if owner.is_some_and(|owner| !self.0.is_in_world(owner)) {
            return Err(Error::new("only an actor can be an owner"));
        }
        let spawned = self
            .0
            .spawn_at(found, location.inner(), owner.unwrap_or_default())
            .map(|actor| self.object(actor));
        spawned.ok_or_else(|| {
            Error::new(format!(
                "no `{class}` was spawned: it is abstract, `bStatic` or `bNoDelete`, or was \
                 destroyed at once"
            ))
        })
    }

    /// As a script's `Destroy`. False if the actor is gone already, or may not be destroyed.
    pub fn destroy(&mut self, actor: Object) -> bool {
        self.id(actor).is_ok_and(|actor| self.0.is_in_world(actor) && self.0.destroy(actor))
    }

    /// The actor of that name. On a client, a copy has the name of the server's actor.
    pub fn find(&self, name: &str) -> Option<Object> {
        self.0.actor_called(name).map(|actor| self.object(actor))
    }

    /// The actors of a class and its subclasses, oldest first.
    pub fn actors(&self, class: &str) -> Result<Vec<Object>, Error> {
        let class = self.actor_class(class)?;
        Ok(self
            .0
            .actors()
            .filter(|&actor| self.0.heap.is_a(actor, class))
            .map(|actor| self.object(actor))
            .collect())
    }

    /// On a server: the controller of the player of that name.
    pub fn player(&self, name: &str) -> Option<Object> {
        self.0.controller_of(name).map(|controller| self.object(controller))
    }

    /// The controller of whoever plays at this machine.
    pub fn local_player(&self) -> Option<Object> {
        self.0.local_controller().map(|controller| self.object(controller))
    }

    /// The object's name, as events give it. `None` if it is gone.
    pub fn name(&self, object: Object) -> Option<String> {
        Some(self.0.heap.name_text(object.id_in(&self.0.heap)?).into_owned())
    }

    /// The state that the object is in. `None` if it is in none, or gone.
    #[inline]
    pub fn state(&self, object: Object) -> Option<&str> {
        let state = self.0.heap.header(object.id_in(&self.0.heap)?).state?;
        Some(self.0.schema().text(self.0.schema()[state].name))
    }

    /// Reads a variable.
    pub fn get<T: FromScript>(&mut self, object: Object, variable: &str) -> Result<T, Error> {
        let (id, field) = self.variable(object, variable)?;
        let ty = self.0.schema()[field].ty;
        if !T::reads(ty, self.0.schema()) {
            return Err(self.mismatch(
                variable,
                ty,
                &format!("cannot be read as `{}`", rust_name::<T>()),
            ));
        }
        let words = self.0.read_field(id, field).to_vec();
        Ok(T::read_words(&words, ty, &self.0.heap))
    }

    /// Writes a variable, as a script would: it replicates, and a `const` one is refused.
    pub fn set(
        &mut self,
        object: Object,
        variable: &str,
        value: impl IntoScript,
    ) -> Result<(), Error> {
        let (id, field) = self.variable(object, variable)?;
        let &Field { ty, offset, flags, .. } = &self.0.schema()[field];
        if flags.contains(Flags::CONST) {
            return Err(Error::new(format!(
                "`{variable}` is `const`: call the function that sets it, such as `SetLocation`"
            )));
        }
        let value =
            checked(&value, ty, &self.0.heap).map_err(|why| self.mismatch(variable, ty, &why))?;
        self.0.write_field(id, field, |heap| {
            let mut words = heap.field(id, field).to_vec();
            heap.store(ty, &value, &mut words);
            heap.write(id, offset, &words);
        });
        Ok(())
    }

    /// Calls a function as a script would: in the object's state, and on the other machine if it is
    /// replicated. `optional` arguments at the end may be left out, and an `out` one that is given
    /// as `&mut T` gets its new value. A fatal fault is an error, after which the world goes on.
    pub fn call<R: FromScript>(
        &mut self,
        object: Object,
        function: &str,
        mut arguments: impl Arguments,
    ) -> Result<R, Error> {
        let id = self.id(object)?;
        let found = self.function(id, function)?;
        let schema = self.0.heap.schema.clone();
        let returns = schema[found].returns;
        let values = self.arguments(found, &arguments)?;
        if !R::reads(returns, &schema) {
            return Err(Error::new(format!(
                "the result of `{}` cannot be read as `{}`",
                schema.declaration(found),
                rust_name::<R>()
            )));
        }
        let faults = self.0.fatal_faults;
        // One bit for each argument that is not left out.
        let given = (1 << values.len()) - 1;
        let frame = self.0.invoke_with_given(id, found, false, given, |heap, frame| {
            for (param, value) in schema[found].params.iter().zip(&values) {
                heap.store(param.ty, value, &mut frame[param.offset as usize..]);
            }
        });
        let frame = frame.to_vec();
        if self.0.fatal_faults > faults {
            return Err(Error::new(format!(
                "`{function}` has ended in a fatal fault: {}",
                self.0.last_fatal_fault
            )));
        }
        let heap = &self.0.heap;
        arguments.read_outs(&schema[found].params, &frame, heap);
        let value = if returns == Type::Void { Value::Word(0) } else { heap.load(returns, &frame) };
        Ok(R::read(value, returns, heap))
    }

    fn object(&self, id: ObjId) -> Object {
        Object::new(&self.0.heap, id)
    }

    fn id(&self, object: Object) -> Result<ObjId, Error> {
        object
            .id_in(&self.0.heap)
            .ok_or_else(|| Error::new("the object is gone, or is of another world"))
    }

    fn actor_class(&self, path: &str) -> Result<ClassId, Error> {
        let schema = self.0.schema();
        let actors = || {
            schema
                .class_ids()
                .filter(|&class| schema.is_actor(class))
                .map(|class| schema.class_name(class))
        };
        let found = schema.class_by_path(path, None).filter(|&class| schema.is_actor(class));
        found.ok_or_else(|| unknown(format!("there is no actor class `{path}`"), path, actors()))
    }

    /// Finds a variable of an object by name.
    fn variable(&self, object: Object, name: &str) -> Result<(ObjId, FieldId), Error> {
        let id = self.id(object)?;
        Ok((id, find_variable(self.0.schema(), self.0.heap.class_of(id), name)?))
    }

    /// Finds the function that a call of this name reaches in the object's current state.
    fn function(&self, object: ObjId, text: &str) -> Result<FuncId, Error> {
        let schema = self.0.schema();
        let header = self.0.heap.header(object);
        let find = |name| {
            schema
                .find_state_function(header.state, name)
                .or_else(|| schema.find_function(header.class, name))
        };
        let found = schema.names.find(text).and_then(find).ok_or_else(|| {
            let known =
                schema.ancestry(header.class).flat_map(|class| schema[class].functions.keys());
            let mut known: Vec<&str> = known.map(|&name| schema.text(name)).collect();
            known.sort_unstable();
            unknown(
                format!("`{}` has no function `{text}`", schema.class_name(header.class)),
                text,
                known,
            )
        })?;
        if schema[found].flags.intersects(Flags::LATENT | Flags::ITERATOR) {
            return Err(Error::new(format!(
                "`{text}` is latent or an iterator, which only a script can call"
            )));
        }
        Ok(found)
    }

    /// Checks the arguments of a call against the function's parameters, and converts them.
    fn arguments<A: Arguments>(
        &self,
        function: FuncId,
        arguments: &A,
    ) -> Result<Vec<Value>, Error> {
        let schema = self.0.schema();
        let params = &schema[function].params;
        let is_optional = |param: &Param| param.flags.contains(Flags::OPTIONAL);
        if A::LEN > params.len() || !params[A::LEN..].iter().all(is_optional) {
            return Err(Error::new(format!(
                "`{}` cannot be called with {} arguments",
                schema.declaration(function),
                A::LEN
            )));
        }
        let written = arguments.write_all(params, &self.0.heap);
        written.map_err(|(index, why)| {
            self.mismatch(schema.text(params[index].name), params[index].ty, &why)
        })
    }

    fn mismatch(&self, name: &str, ty: Type, why: &str) -> Error {
        Error::new(format!("`{name}` is `{}`, and {why}", self.0.schema().type_name(ty)))
    }

    /// Fails if the scripts hold more memory than they may. Each tick ends with this.
    pub(super) fn check_memory(&self) -> Result<(), Error> {
        if self.0.is_out_of_memory {
            Err(Error::new(format!("the {}", self.0.out_of_memory_message())))
        } else {
            Ok(())
        }
    }
}

pub(super) fn find_variable(schema: &Schema, class: ClassId, name: &str) -> Result<FieldId, Error> {
    let found = schema.names.find(name).and_then(|name| schema.find_field(class, name));
    found.ok_or_else(|| {
        let message = format!("`{}` has no variable `{name}`", schema.class_name(class));
        unknown(message, name, schema.field_names(class))
    })
}

/// The error for a name that does not exist, with a suggestion if one of `known` is close.
pub(super) fn unknown<'a>(
    message: String,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    match did_you_mean(name, known) {
        Some(help) => Error::new(format!("{message}. {help}")),
        None => Error::new(message),
    }
}

#[inline]
pub(super) fn duration(time: Time) -> Duration {
    Duration::from_nanos(time.0.try_into().unwrap_or(0))
}
