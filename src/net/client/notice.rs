//! Writing received values into a copy, and then telling its script.
//!
//! The two are apart because pending predictions are applied again in between.

use smallvec::SmallVec;

use crate::heap::{Heap, ObjId, Value};
use crate::net::codec::keep_arrays;
use crate::net::layout::Slot;
use crate::schema::{Flags, Type};
use crate::source::Name;
use crate::trace::Kind;
use crate::world::World;

/// What a copy's script is still to be told of one update.
#[derive(Clone)]
pub struct Notice {
    actor: ObjId,
    is_first: bool,
    has_news: bool,
    has_moved: bool,
    has_new_shape: bool,
    has_toggled: bool,
    /// The `repnotify` variables that came.
    variables: Vec<Name>,
}

impl Notice {
    pub fn new(actor: ObjId, is_first: bool) -> Notice {
        Notice {
            actor,
            is_first,
            has_news: is_first,
            has_moved: false,
            has_new_shape: false,
            has_toggled: false,
            variables: Vec::new(),
        }
    }

    /// Writes one value. One that `is_news` is traced, and is told to the script.
    pub fn write(&mut self, world: &mut World, slot: &Slot, mut value: Value, is_news: bool) {
        let (actor, vars) = (self.actor, world.host.bound.actor);
        let hook = world.schema()[slot.field].hook;
        let trigger = (slot.offset == vars.client_trigger.offset)
            .then(|| world.get(actor, vars.client_trigger));
        hook.into_iter().for_each(|hook| world.refresh(actor, hook));
        if let Value::Word(word) = value {
            world.heap.write(actor, slot.offset, &[word]);
        } else {
            let mut words = SmallVec::<[u32; 4]>::from_slice(slot.words(&world.heap, actor));
            if world.schema().holds_arrays(slot.ty) {
                keep_arrays(world.schema(), slot.ty, &mut value, world.heap.load(slot.ty, &words));
            }
            world.heap.store(slot.ty, &value, &mut words);
            world.heap.write(actor, slot.offset, &words);
        }
        world.note_received(actor, slot.offset);
        hook.into_iter().for_each(|hook| world.notify(actor, hook));

        self.has_moved |= slot.offset == vars.location.offset;
        if [vars.location.offset, vars.collides.offset, vars.radius.offset].contains(&slot.offset) {
            self.has_new_shape = true;
            world.regrid(actor);
        }
        if !is_news {
            return;
        }
        self.has_news = true;
        self.has_toggled |= trigger.is_some_and(|old| old != world.get(actor, vars.client_trigger));
        let field = &world.schema()[slot.field];
        if field.flags.contains(Flags::REPNOTIFY) && self.variables.last() != Some(&field.name) {
            self.variables.push(field.name);
        }
        if !self.is_first {
            world.trace(Kind::Rep, actor, |heap| describe(heap, actor, slot));
        }
    }

    pub fn deliver(self, world: &mut World) {
        let actor = self.actor;
        if self.has_new_shape {
            world.collision_changed(actor);
        }
        if self.has_moved {
            world.update_touches(actor);
        }
        self.variables
            .into_iter()
            .for_each(|name| world.fire(actor, world.host.bound.events.replicated_event, (name,)));
        if self.has_toggled {
            world.fire(actor, world.host.bound.events.client_trigger, ());
        }
        if self.has_news && world.get(actor, world.host.bound.actor.net_notify) {
            world.fire(actor, world.host.bound.events.post_net_receive, ());
        }
    }
}

/// `Variable=Value`, with an actor as its name.
fn describe(heap: &Heap, actor: ObjId, slot: &Slot) -> String {
    let words = slot.words(heap, actor);
    let is_actor =
        |&object: &ObjId| heap.is_live(object) && heap.schema.is_actor(heap.class_of(object));
    let named = matches!(slot.ty, Type::Object(_)).then(|| ObjId(words[0])).filter(is_actor);
    let value = named
        .map_or_else(|| heap.cast_text(slot.ty, words), |actor| heap.name_text(actor).into_owned());
    let element = slot.element.map_or(String::new(), |index| format!("[{index}]"));
    format!("{}{element}={value}", heap.schema.text(heap.schema[slot.field].name))
}
