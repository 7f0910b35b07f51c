//! What a renderer reads of a world in each frame: variables, animations, and what has changed.
//!
//! Reading takes `&World` and looks up no name, so threads can share it. A [`Variable`] is the name
//! looked up once.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::values::rust_name;
use super::values::sealed::Read;
use super::world::{duration, find_variable, unknown};
use super::{Error, FromScript, Game, Object, Value, World};
use crate::schema::{ClassId, Flags, Schema, Type};

/// A variable of a class, to be read as a `T` by [`World::read`]. It serves for every world of the
/// [`Game`] that has given it, so after a reload get it anew.
pub struct Variable<T> {
    /// Its allocation stays, so no later schema can have the same address.
    schema: Weak<Schema>,
    declarer: ClassId,
    offset: u32,
    ty: Type,
    read_as: PhantomData<fn() -> T>,
}

impl<T> Clone for Variable<T> {
    fn clone(&self) -> Variable<T> {
        Variable { schema: self.schema.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Variable<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Variable<{}>", rust_name::<T>())
    }
}

/// One of an object's variables, as [`World::variables`] lists it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ListedVariable {
    /// Its name.
    pub name: String,
    /// The class that declares it.
    pub class: String,
    /// Its type, as a script writes that.
    pub type_name: String,
    /// What it holds.
    pub value: Value,
    /// It is `const`, so [`World::set`] refuses it.
    pub is_const: bool,
    /// A replication statement names it.
    pub is_replicated: bool,
}

/// What one channel of an actor is playing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Animation<'a> {
    /// The channel's number.
    pub channel: i32,
    /// The name of the sequence.
    pub sequence: &'a str,
    /// How much of the sequence has been played, from 0 to 1. It is 0 during the tween.
    pub progress: f32,
    /// It is 1 at the sequence's own speed, and 0 for `TweenAnim`.
    pub rate: f32,
    /// How long the old pose takes to blend into the first frame.
    pub tween: Duration,
    /// How much of that is still to come.
    pub tween_left: Duration,
    /// It starts again when it ends.
    pub is_looping: bool,
}

/// What has happened to the actors since the last call of [`World::take_changes`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// The actors that are new.
    pub appeared: Vec<Object>,
    /// The others of which a variable has been written, or whose state or animations have changed.
    pub changed: Vec<Object>,
    /// The actors that were in `appeared` before, and are gone.
    pub gone: Vec<Object>,
}

impl Game {
    /// Looks up a variable of `class`, for [`World::read`].
    pub fn variable<T: FromScript>(&self, class: &str, name: &str) -> Result<Variable<T>, Error> {
        let schema = &self.0.program().schema;
        let found = schema.class_by_path(class, None).ok_or_else(|| {
            let classes = schema.class_ids().map(|class| schema.class_name(class));
            unknown(format!("there is no class `{class}`"), class, classes)
        })?;
        let field = &schema[find_variable(schema, found, name)?];
        if !T::reads(field.ty, schema) {
            let (ty, wanted) = (schema.type_name(field.ty), rust_name::<T>());
            return Err(Error::new(format!(
                "`{name}` is `{ty}`, and cannot be read as `{wanted}`"
            )));
        }
        if field.hook.is_some_and(|hook| hook.refreshes()) {
            return Err(Error::new(format!(
                "`{name}` is worked out when it is read, so only `World::get` can read it"
            )));
        }
        Ok(Variable {
            schema: Arc::downgrade(schema),
            declarer: field.class,
            offset: field.offset,
            ty: field.ty,
            read_as: PhantomData,
        })
    }
}

impl World<'_> {
    /// Reads a variable. `None` if the object is gone or lacks it, or if it is of another game.
    #[inline]
    pub fn read<T: FromScript>(&self, object: Object, variable: &Variable<T>) -> Option<T> {
        let heap = &self.0.heap;
        let header = heap.header(object.id_in(heap)?);
        let has_it = std::ptr::eq(variable.schema.as_ptr(), &*heap.schema)
            && heap.schema.descends(header.class, variable.declarer);
        let at = (header.base + variable.offset) as usize;
        has_it.then(|| T::read_words(&heap.words[at..], variable.ty, heap))
    }

    /// The name of the object's class. `None` if it is gone.
    pub fn class(&self, object: Object) -> Option<&str> {
        Some(self.0.schema().class_name(self.0.heap.class_of(object.id_in(&self.0.heap)?)))
    }

    /// The variables of an object with their values, those of its base classes first. This is for
    /// an inspector. It leaves out the few that only [`World::get`] can read, such as `LifeSpan`.
    pub fn variables(&self, object: Object) -> Vec<ListedVariable> {
        let (heap, schema) = (&self.0.heap, self.0.schema());
        let Some(object) = object.id_in(heap) else { return Vec::new() };
        let mut listed = Vec::new();
        for id in schema.all_fields(heap.class_of(object)) {
            let field = &schema[id];
            if field.hook.is_some_and(|hook| hook.refreshes()) || !Value::reads(field.ty, schema) {
                continue;
            }
            listed.push(ListedVariable {
                name: schema.text(field.name).to_owned(),
                class: schema.class_name(field.class).to_owned(),
                type_name: schema.type_name(field.ty),
                value: Value::read_words(heap.field(object, id), field.ty, heap),
                is_const: field.flags.contains(Flags::CONST),
                is_replicated: field.rule.is_some(),
            });
        }
        listed
    }

    /// What an actor is playing, in the order of the channels' numbers.
    #[inline]
    pub fn animations(&self, actor: Object) -> impl Iterator<Item = Animation<'_>> {
        let playing = self.0.animations(actor.id_in(&self.0.heap).unwrap_or_default());
        playing.map(|view| Animation {
            channel: view.number,
            sequence: view.sequence,
            progress: view.progress,
            rate: view.manner.rate,
            tween: duration(view.manner.tween),
            tween_left: duration(view.tween_left),
            is_looping: view.manner.loops,
        })
    }

    /// Which actors have come, changed and gone since the last call. It costs as much as there are
    /// of those. After a travel or a reload all the old ones are gone, and all the others new.
    pub fn take_changes(&mut self) -> Changes {
        let changes = self.0.take_actor_changes();
        let objects = |handles: Vec<_>| handles.into_iter().map(Object).collect();
        Changes {
            appeared: objects(changes.appeared),
            changed: objects(changes.changed),
            gone: objects(changes.gone),
        }
    }
}
