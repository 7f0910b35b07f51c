//! A client's copies of the server's actors: creating them, and applying updates to them.
//!
//! `net` decodes, and this file decides what the values mean to the world. An update takes two
//! steps. [`World::apply_update`] rolls back the pending predictions and writes the values.
//! [`World::finish_updates`] runs the predictions again on top, and only then tells the scripts:
//! touches, `ReplicatedEvent`, `ClientTrigger` and `PostNetReceive`, in that order.
//!
//! Invariant: no event runs between the two steps, so scripts never see a rolled-back world.

use smallvec::SmallVec;

use super::{World, role};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{Heap, ObjId, ObjectFlags, Value};
use crate::schema::{ClassId, FieldId, Flags, Schema, Type};
use crate::source::Name;
use crate::trace::{ArrivedValue, EventData, EventKind, TracedValue};
use crate::vm::Occasion;

/// One value from the server, for a variable or for an element of a static array.
pub struct ReceivedValue {
    pub field: FieldId,
    pub element: Option<u32>,
    /// Where the variable or the element is in the actor.
    pub offset: u32,
    pub value: Value,
    /// It differs from the last value received. Only then is it traced and told to the script.
    pub is_new: bool,
}

/// The values of one update. That of a moving pawn has about five.
pub type ReceivedValues = SmallVec<[ReceivedValue; 6]>;

/// Which of a copy's updates this is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpdateKind {
    /// The first, for a copy that has just been created and that no prediction can have touched.
    FirstOfNew,
    /// The first, for an actor that the client's map had from the start.
    FirstOfPlaced,
    /// The first, for an actor that a prediction spawned. It keeps the movement that it has.
    FirstOfAdopted,
    Later,
}

/// The events that a copy is still owed for one update.
#[derive(Clone, Default)]
pub(super) struct UpdateEvents {
    actor: ObjId,
    has_new_values: bool,
    has_moved: bool,
    has_new_shape: bool,
    has_toggled_trigger: bool,
    /// The `repnotify` variables that changed.
    notified: Vec<Name>,
    /// The offsets of the changed variables that the extension watches.
    watched: Vec<u32>,
}

impl World {
    /// Writes an update to a copy, if that still exists. Its script is told in
    /// [`World::finish_updates`].
    ///
    /// `decode` gives the values. It is called after the rollback, because a reference must resolve
    /// against the server's actors, including any that a prediction has destroyed.
    #[inline]
    pub fn apply_update<E>(
        &mut self,
        actor: ObjId,
        kind: UpdateKind,
        decode: impl FnOnce(&mut Heap) -> Result<ReceivedValues, E>,
    ) -> Result<(), E> {
        if kind != UpdateKind::FirstOfNew {
            self.roll_back();
        }
        let values = decode(&mut self.heap)?;
        if !self.heap.is_live(actor) {
            return Ok(());
        }
        let is_first = kind != UpdateKind::Later;
        let mut events =
            UpdateEvents { actor, has_new_values: is_first, ..UpdateEvents::default() };
        for received in values {
            if kind != UpdateKind::FirstOfAdopted
                || !self.movement_offsets().contains(&received.offset)
            {
                self.write_received(received, is_first, &mut events);
            }
        }
        self.host.update_events.push(events);
        Ok(())
    }

    /// Writes one value, and adds to `events` what the script must be told of it.
    fn write_received(
        &mut self,
        received: ReceivedValue,
        is_first: bool,
        events: &mut UpdateEvents,
    ) {
        let ReceivedValue { field, element, offset, value, is_new } = received;
        let actor = events.actor;
        let trigger = self.host.bindings.actor.client_trigger;
        let old_trigger = (offset == trigger.offset).then(|| self.get(actor, trigger));
        self.write_field(actor, field, |heap| store(heap, actor, field, offset, value));
        self.host.predictions.note_received(actor, offset);
        self.note_crossing(self.schema()[field].rule, self.schema()[field].name);

        let vars = &self.host.bindings.actor;
        events.has_moved |= offset == vars.location.offset;
        if [vars.location.offset, vars.collides.offset, vars.radius.offset].contains(&offset) {
            events.has_new_shape = true;
            self.update_grid(actor);
        }
        if !is_new {
            return;
        }
        events.has_new_values = true;
        events.has_toggled_trigger |=
            old_trigger.is_some_and(|old| old != self.get(actor, trigger));
        if self.extension().watches_variable(self, actor, offset) {
            events.watched.push(offset);
        }
        self.tell_stepper(Occasion::Received);
        let declared = &self.schema()[field];
        // The elements of an array come together, and share one event.
        if declared.flags.contains(Flags::REPNOTIFY)
            && events.notified.last() != Some(&declared.name)
        {
            events.notified.push(declared.name);
        }
        if !is_first {
            self.trace(EventKind::Rep, actor, |heap| {
                let value = traced_value(heap, actor, field, offset);
                EventData::Value(Box::new(ArrivedValue { field, element, value, sender: None }))
            });
        }
    }

    /// Writes a value to a new copy in place of this machine's default. Its script is not told.
    pub fn restore_default(&mut self, actor: ObjId, field: FieldId, offset: u32, value: Value) {
        self.write_field(actor, field, |heap| store(heap, actor, field, offset, value));
        self.update_grid(actor);
    }

    /// Runs the pending predictions again, and then tells scripts of the updates and answers that
    /// have come. Call it before anything else that runs script.
    pub fn finish_updates(&mut self) {
        self.reapply();
        let mut owed = std::mem::take(&mut self.host.update_events);
        for events in owed.drain(..) {
            self.fire_update_events(events);
        }
        // The empty list is put back so that the next update does not allocate.
        self.host.update_events = owed;
        self.announce_answers();
    }

    /// Finishes the updates now, unless that would run predictions again. Those are left rolled
    /// back, so that they run once for all the updates of a tick.
    pub fn finish_updates_unless_predicting(&mut self) {
        if !self.has_pending_predictions() {
            self.finish_updates();
        }
    }

    fn fire_update_events(&mut self, owed: UpdateEvents) {
        let actor = owed.actor;
        if owed.has_new_shape {
            self.collision_changed(actor);
        }
        if owed.has_moved {
            self.update_touches(actor);
        }
        for name in owed.notified {
            self.fire(actor, self.host.bindings.events.replicated_event, (name,));
        }
        for offset in owed.watched {
            self.extension().variable_arrived(self, actor, offset);
        }
        if owed.has_toggled_trigger {
            self.fire(actor, self.host.bindings.events.client_trigger, ());
        }
        if owed.has_new_values && self.get(actor, self.host.bindings.actor.net_notify) {
            self.fire(actor, self.host.bindings.events.post_net_receive, ());
        }
    }

    /// Gives an actor the roles of a client's copy.
    pub(super) fn become_copy(&mut self, actor: ObjId, role: u8) {
        let vars = self.host.bindings.actor;
        self.set(actor, vars.role, role);
        self.set(actor, vars.remote_role, role::AUTHORITY);
        if let Some(record) = self.record_mut(actor) {
            record.is_copy = true;
        }
    }

    /// Makes a client's copy of an actor from the defaults of its class. No script runs.
    pub fn create_copy(
        &mut self,
        class: ClassId,
        name: &str,
        role: u8,
        location: Vector,
        rotation: Option<Rotator>,
    ) -> ObjId {
        let vars = self.host.bindings.actor;
        let name = self.heap.names.intern(name);
        let actor = self.create(class, name, ObjectFlags::empty());
        self.become_copy(actor, role);
        self.set(actor, vars.location, location);
        if let Some(rotation) = rotation {
            self.set(actor, vars.rotation, rotation);
        }
        self.activate(actor, true);
        actor
    }

    /// Makes an actor that a prediction spawned here the copy of its twin, which is the actor that
    /// the same call spawned on the server.
    pub fn adopt(&mut self, actor: ObjId, name: &str, role: u8) {
        let interned = self.heap.names.intern(name);
        self.heap.set_identity(actor, ObjId::NONE, interned);
        self.host.actors.register_name(name, actor);
        self.become_copy(actor, role);
        self.role_changed(actor);
    }

    /// Takes a new copy through start-up as far as its first state. It has no replicated values
    /// yet.
    pub fn begin_copy(&mut self, actor: ObjId) {
        let events = self.host.bindings.events;
        self.fire(actor, events.pre_begin_play, ());
        self.fire(actor, events.begin_play, ());
        self.extension().play_begun(self, &[actor]);
        self.fire(actor, events.post_begin_play, ());
        self.fire(actor, events.set_initial_state, ());
    }

    /// Ends the tie between the server's actor and its copies. On a client, the copy gets
    /// authority.
    pub fn tear_off(&mut self, actor: ObjId) {
        let vars = self.host.bindings.actor;
        if let Some(record) = self.record_mut(actor) {
            record.is_copy = false;
            record.is_torn_off = true;
        }
        if self.is_client() {
            self.set(actor, vars.role, role::AUTHORITY);
            self.set(actor, vars.remote_role, role::NONE);
            self.role_changed(actor);
            self.fire(actor, self.host.bindings.events.torn_off, ());
        }
    }

    /// Hides a new copy from `AllActors` and its like, or shows it again.
    pub fn conceal(&mut self, actor: ObjId, is_concealed: bool) {
        if let Some(record) = self.record_mut(actor) {
            record.is_concealed = is_concealed;
        }
    }

    /// Ends the start-up of a new copy, which has now had its first update.
    pub fn finish_copy(&mut self, actor: ObjId) {
        self.fire(actor, self.host.bindings.events.post_net_begin_play, ());
    }
}

/// Stores a received value at `offset`, which is within `field`.
#[inline]
fn store(heap: &mut Heap, actor: ObjId, field: FieldId, offset: u32, mut value: Value) {
    match value {
        Value::Word(word) => return heap.write(actor, offset, &[word]),
        Value::Triple(words) => return heap.write(actor, offset, &words),
        _ => {}
    }
    let ty = heap.schema[field].ty.item();
    let mut words =
        SmallVec::<[u32; 4]>::from_slice(heap.span(actor, offset, heap.schema.width(ty)));
    if heap.schema.holds_arrays(ty) {
        keep_arrays(&heap.schema, ty, &mut value, heap.load(ty, &words));
    }
    heap.store(ty, &value, &mut words);
    heap.write(actor, offset, &words);
}

/// Gives `new` the dynamic arrays of `old`: they do not travel, and the receiver keeps its own.
fn keep_arrays(schema: &Schema, ty: Type, new: &mut Value, old: Value) {
    let (Value::List(new), Value::List(old)) = (new, old) else { return };
    match ty {
        Type::Array(_) => *new = old,
        Type::Struct(id) => {
            for ((new, old), &field) in new.iter_mut().zip(old).zip(&schema[id].fields) {
                keep_arrays(schema, schema[field].ty, new, old);
            }
        }
        _ => {
            for (new, old) in new.iter_mut().zip(old) {
                keep_arrays(schema, ty.item(), new, old);
            }
        }
    }
}

/// The value at `offset` of `actor`, which is that of `field` or one of its elements, in a form
/// that outlasts this machine's heap.
fn traced_value(heap: &Heap, actor: ObjId, field: FieldId, offset: u32) -> TracedValue {
    let schema = &heap.schema;
    let ty = schema[field].ty.item();
    let words = heap.span(actor, offset, schema.width(ty));
    let is_actor = |object| heap.is_live(object) && schema.is_actor(heap.class_of(object));
    match ty {
        Type::Object(_) if is_actor(ObjId(words[0])) => {
            TracedValue::Actor(heap.name_text(ObjId(words[0])).into_owned())
        }
        _ if schema.is_traced(ty) => TracedValue::Text(heap.cast_text(ty, words)),
        _ => TracedValue::Plain(words.into()),
    }
}
