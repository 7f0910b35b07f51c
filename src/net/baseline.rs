//! The values that a copy is taken to start with, which its first update leaves out.
//!
//! A client builds a copy from its own class defaults. Settings and scripts can change those on
//! each machine, so the server cannot know them, and there are two ways to go on.
//!
//! - On the built-in packages, a client must end up with the server's values. Both sides count
//!   from the defaults as compiled, and a client puts back those that its scripts have changed.
//!   A variable that settings can change is always sent.
//! - On a game's own `Engine`, we do as the game does, so that its traps show. The server counts
//!   from its own present defaults, and from zero for a `config` variable.

use std::sync::Arc;

use crate::heap::{ObjId, Value};
use crate::schema::Flags;
use crate::world::{Layout, Slot, World};

/// What the server takes a new copy of `actor` to have. `placed` has the values of a placed actor
/// before any script ran.
pub fn on_server(
    world: &World,
    layout: &Layout,
    actor: ObjId,
    placed: Option<&Arc<[Value]>>,
) -> Arc<[Value]> {
    if !world.schema().foreign_engine {
        return placed.unwrap_or(&layout.defaults).clone();
    }
    let mut values = present_defaults(world, layout, actor);
    for &index in &layout.settings {
        let slot = &layout.slots[index];
        if world.schema()[slot.field].flags.contains(Flags::CONFIG) {
            Arc::make_mut(&mut values)[index] = zero(world, slot);
        }
    }
    values
}

/// The slots that go in a first update whatever their values are.
pub fn always_sent<'l>(world: &World, layout: &'l Layout) -> &'l [usize] {
    if world.schema().foreign_engine { &[] } else { &layout.settings }
}

/// Gives what a client's new copy starts with. On the built-in packages, this first puts back the
/// compiled default of each variable that the server could otherwise leave wrong.
pub fn on_client(world: &mut World, layout: &Layout, actor: ObjId) -> Arc<[Value]> {
    let mut values = present_defaults(world, layout, actor);
    if world.schema().foreign_engine || Arc::ptr_eq(&values, &layout.defaults) {
        return values;
    }
    for (index, slot) in layout.slots.iter().enumerate() {
        let compiled = &layout.defaults[index];
        if values[index] == *compiled
            || layout.settings.contains(&index)
            || layout.personal.contains(&Some(index))
            || world.condition_is_for_clients(actor, layout.rules[slot.rule])
        {
            continue;
        }
        // An actor that a prediction has spawned keeps what its scripts have written since.
        if slot.read(&world.heap, actor) == values[index] {
            world.restore_default(actor, slot.field, slot.offset, compiled.clone());
        }
        Arc::make_mut(&mut values)[index] = compiled.clone();
    }
    values
}

/// This machine's defaults for the actor's class. Nearly always they are those of the layout.
fn present_defaults(world: &World, layout: &Layout, actor: ObjId) -> Arc<[Value]> {
    let class = world.heap.class_of(actor);
    let defaults = world.heap.defaults(class);
    let size = world.schema()[class].size;
    if world.heap.span(defaults, 0, size) == world.program().image.span(defaults, 0, size) {
        return layout.defaults.clone();
    }
    layout.slots.iter().map(|slot| slot.read(&world.heap, defaults)).collect()
}

/// Zero, false, `None` or the empty string, as the slot's type has it.
fn zero(world: &World, slot: &Slot) -> Value {
    world.heap.load(slot.ty, &vec![0; world.schema().width(slot.ty) as usize])
}
