//! The replicated values of one actor on one machine, as they are at the end of a run.
//!
//! An actor has a hundred replicated variables, and nearly all keep their defaults. So a slot gets
//! a log only once it has had another value, and an actor is looked at only when it may have
//! changed.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::explore::change_log::ChangeLog;
use crate::explore::comparable::ComparableValue;
use crate::heap::{Heap, ObjId};
use crate::source::Set;
use crate::time::Time;
use crate::world::{Layout, World};

#[derive(Clone, Default)]
pub struct ValueSamples {
    /// When the first sample was taken.
    since: Option<Time>,
    /// By slot.
    logs: BTreeMap<usize, ChangeLog<ComparableValue>>,
}

/// Whose values a tick may have changed.
pub enum ChangedValues {
    /// Some actor has been destroyed, and each reference to it has become `None` without a write.
    OfAll,
    Of(Set<ObjId>),
}

impl ChangedValues {
    /// `actors` are those that the write barrier has seen made, written or destroyed.
    pub fn new(heap: &Heap, actors: &[ObjId]) -> ChangedValues {
        if actors.iter().all(|&actor| heap.is_live(actor)) {
            ChangedValues::Of(actors.iter().copied().collect())
        } else {
            ChangedValues::OfAll
        }
    }

    fn includes(&self, actor: ObjId) -> bool {
        match self {
            ChangedValues::OfAll => true,
            ChangedValues::Of(actors) => actors.contains(&actor),
        }
    }
}

/// One actor, and which of its slots are sampled.
pub struct SampledActor<'a> {
    pub object: ObjId,
    pub layout: &'a Layout,
    pub slots: &'a [usize],
}

impl ValueSamples {
    /// Records the actor's present values.
    pub fn sample(
        &mut self,
        world: &mut World,
        SampledActor { object, layout, slots }: SampledActor<'_>,
        changed: &ChangedValues,
        now: Time,
    ) {
        if slots.is_empty() {
            return;
        }
        let has_counted_down = update_countdowns(world, object, layout);
        if self.since.is_some() && !has_counted_down && !changed.includes(object) {
            return;
        }
        let since = *self.since.get_or_insert(now);
        let (heap, image) = (&world.heap, &world.program().image);
        let defaults = image.defaults(heap.class_of(object));
        for &index in slots {
            let slot = &layout.slots[index];
            let log = match self.logs.entry(index) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    if slot.words(heap, object).iter().eq(slot.words(image, defaults)) {
                        continue;
                    }
                    // It has had its default in all earlier samples, if there were any.
                    if since < now {
                        entry.insert(default_log(image, layout, index, since))
                    } else {
                        entry.insert(ChangeLog::default())
                    }
                }
            };
            log.record(now, ComparableValue::new(heap, slot.read(heap, object)));
        }
    }

    /// Whether the slot has had its default in every sample.
    pub fn has_kept_default(&self, slot: usize) -> bool {
        !self.logs.contains_key(&slot)
    }

    /// The values of a slot, or `None` if no sample has been taken.
    pub fn of_slot(
        &self,
        image: &Heap,
        layout: &Layout,
        slot: usize,
    ) -> Option<Cow<'_, ChangeLog<ComparableValue>>> {
        let since = self.since?;
        Some(match self.logs.get(&slot) {
            Some(log) => Cow::Borrowed(log),
            None => Cow::Owned(default_log(image, layout, slot, since)),
        })
    }
}

/// Brings up to date the actor's countdowns, such as `LifeSpan`, which change without a write.
/// Returns true if any is running, or was until now.
fn update_countdowns(world: &mut World, object: ObjId, layout: &Layout) -> bool {
    let mut has_run = false;
    for &field in &layout.computed {
        let was_running = world.heap.digest(object, field) != 0;
        // Reading a countdown is what updates it.
        let is_running = world.read_field(object, field).iter().any(|&word| word != 0);
        has_run |= was_running || is_running;
    }
    has_run
}

/// The log of a slot that has had its default `since` then.
fn default_log(
    image: &Heap,
    layout: &Layout,
    slot: usize,
    since: Time,
) -> ChangeLog<ComparableValue> {
    let mut log = ChangeLog::default();
    log.record(since, ComparableValue::new(image, layout.defaults[slot].clone()));
    log
}
