//! The unit in which a prediction is undone: one aspect of one object, before and after.
//!
//! A window's work is split into such changes so that undoing it does not rewind the whole object.
//! Whatever else has been written to the object since is left as it is.

use super::StateClock;
use crate::heap::{Cell, ObjId, Value};
use crate::schema::{CallFlags, Hook, StateId};
use crate::time::Time;
use crate::vm::CodePosition;
use crate::world::World;
use crate::world::activity::{Activity, SharedRandom, StampedStart, Timer, Wait};
use crate::world::anim_channels::AnimChannel;

/// A part of an object that is undone as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Variable(Cell),
    /// The state, with its place in the state code.
    State,
    /// The events that `Disable` has turned off.
    Disabled,
    Timer,
    /// `LifeSpan`.
    Life,
    /// The animation channel of that number.
    Channel(i32),
}

/// The value of an [`Aspect`]. An `origin` is the key of the prediction that started it, or 0.
#[derive(Clone, Debug, PartialEq)]
pub enum AspectValue {
    Variable(Value),
    State(Box<StateSnapshot>),
    Disabled(u32),
    Timer {
        timer: Option<Timer>,
        origin: u32,
    },
    /// The end of `LifeSpan`; if it is not running, its value.
    Life(Result<Time, f32>),
    Channel(Option<Box<AnimChannel>>),
}

/// An object's state, and all that a change of state resets.
#[derive(Clone, Debug, PartialEq)]
pub struct StateSnapshot {
    pub state: Option<StateId>,
    /// The state's dispatch table.
    table: u32,
    code: Option<(CodePosition, Wait)>,
    shared: Option<Box<SharedRandom>>,
    starts: Vec<(Time, StampedStart)>,
    clock: Option<StateClock>,
    origin: u32,
}

#[derive(Clone)]
pub struct Change {
    pub object: ObjId,
    pub aspect: Aspect,
    pub before: AspectValue,
    pub after: AspectValue,
    /// What was there instead of `after` when the change was last taken back.
    pub superseded_by: Option<AspectValue>,
}

impl Change {
    /// The later value, if that is only `after` having run on, such as state code that has got
    /// further. Returns `None` if there is none, or if something other than the call `key` wrote
    /// it.
    pub fn progress(&self, key: u32) -> Option<&AspectValue> {
        let later = self.superseded_by.as_ref()?;
        let has_run_on = match (later, &self.after) {
            (AspectValue::State(now), _) => now.origin == key,
            (AspectValue::Timer { origin, .. }, _) => *origin == key,
            (AspectValue::Channel(Some(now)), AspectValue::Channel(Some(then))) => {
                now.has_same_start(then)
            }
            _ => false,
        };
        has_run_on.then_some(later)
    }

    pub fn has_same_result(&self, other: &Change) -> bool {
        self.object == other.object && self.aspect == other.aspect && self.after == other.after
    }

    /// Calls `visit` with each object that undoing or redoing it would need.
    pub fn references(&self, visit: &mut impl FnMut(ObjId)) {
        visit(self.object);
        for value in [&self.before, &self.after].into_iter().chain(&self.superseded_by) {
            if let AspectValue::Variable(value) = value {
                value.references(visit);
            }
        }
    }
}

impl World {
    /// How `object` differs from its `copy`, and from the `activity` that it had then.
    pub(super) fn changes_of(
        &self,
        object: ObjId,
        copy: ObjId,
        activity: Option<&Activity>,
    ) -> Vec<Change> {
        let now = self.activity(object);
        let then = activity.or(now);
        // These variables are computed when read, so the stored words say nothing.
        let is_stored = |cell: &Cell| {
            !matches!(
                self.schema()[cell.field].hook,
                Some(Hook::Name | Hook::Timer | Hook::LifeSpan)
            )
        };
        let variables = self
            .heap
            .changed_cells(object, copy)
            .into_iter()
            .filter(is_stored)
            .map(Aspect::Variable);
        let timed = now.into_iter().flat_map(|now| {
            [Aspect::Timer, Aspect::Life]
                .into_iter()
                .chain(now.channels.numbers().map(Aspect::Channel))
        });
        let changes =
            variables.chain([Aspect::State, Aspect::Disabled]).chain(timed).map(|aspect| Change {
                object,
                aspect,
                before: self.aspect_in(copy, then, aspect),
                after: self.aspect_in(object, now, aspect),
                superseded_by: None,
            });
        changes.filter(|change| change.before != change.after).collect()
    }

    pub(super) fn read_aspect(&self, object: ObjId, aspect: Aspect) -> AspectValue {
        self.aspect_in(object, self.activity(object), aspect)
    }

    /// Reads an aspect from an object, or a saved copy of one, and the activity that goes with it.
    fn aspect_in(&self, object: ObjId, activity: Option<&Activity>, aspect: Aspect) -> AspectValue {
        let header = self.heap.header(object);
        let idle = Activity::default();
        let activity = activity.unwrap_or(&idle);
        match aspect {
            Aspect::Variable(Cell { offset, ty, .. }) => AspectValue::Variable(
                self.heap.load_exact(ty, self.heap.span(object, offset, self.schema().width(ty))),
            ),
            Aspect::State => AspectValue::State(Box::new(StateSnapshot {
                state: header.state,
                table: header.table,
                code: activity.code,
                shared: activity.shared.clone(),
                starts: activity.starts.clone(),
                clock: activity.state_clock,
                origin: activity.code_origin,
            })),
            Aspect::Disabled => AspectValue::Disabled(header.call_flags & CallFlags::DISABLED),
            Aspect::Timer => {
                AspectValue::Timer { timer: activity.timer, origin: activity.timer_origin }
            }
            Aspect::Life => AspectValue::Life(
                activity.life_end.ok_or(self.get(object, self.host.bindings.actor.life_span)),
            ),
            Aspect::Channel(number) => {
                AspectValue::Channel(activity.channels.get(number).cloned().map(Box::new))
            }
        }
    }

    /// Puts back a value that [`World::read_aspect`] gave. No script runs, and nothing is traced.
    pub(super) fn write_aspect(&mut self, object: ObjId, aspect: Aspect, value: &AspectValue) {
        self.heap.touch(object);
        match (value.clone(), aspect) {
            (AspectValue::Variable(value), Aspect::Variable(Cell { field, offset, ty })) => {
                let mut words = vec![0; self.schema().width(ty) as usize];
                self.heap.store(ty, &value, &mut words);
                // This is not `write_field`: an undo is nobody's write, and must not be observed as
                // one.
                self.heap.write(object, offset, &words);
                if let Some(hook) = self.schema()[field].hook {
                    self.notify(object, hook);
                }
                if self.is_in_world(object) {
                    self.update_grid(object);
                }
            }
            (AspectValue::State(snapshot), _) => {
                let header = self.heap.header_mut(object);
                header.state = snapshot.state;
                header.table = snapshot.table;
                self.edit_activity(object, |activity| {
                    activity.code = snapshot.code;
                    activity.shared = snapshot.shared;
                    activity.starts = snapshot.starts;
                    activity.state_clock = snapshot.clock;
                    activity.code_origin = snapshot.origin;
                });
            }
            (AspectValue::Disabled(disabled), _) => {
                let call_flags = &mut self.heap.header_mut(object).call_flags;
                *call_flags = *call_flags & !CallFlags::DISABLED | disabled;
                self.reschedule(object);
            }
            (AspectValue::Timer { timer, origin }, _) => {
                self.edit_activity(object, |activity| {
                    activity.timer = timer;
                    activity.timer_origin = origin;
                });
            }
            (AspectValue::Life(life), _) => {
                self.heap.set_without_barrier(
                    object,
                    self.host.bindings.actor.life_span,
                    life.err().unwrap_or_default(),
                );
                self.edit_activity(object, |activity| activity.life_end = life.ok());
            }
            (AspectValue::Channel(channel), Aspect::Channel(number)) => {
                self.edit_activity(object, |activity| match channel {
                    Some(channel) => activity.channels.insert(*channel),
                    None => activity.channels.remove(number),
                });
            }
            _ => unreachable!("a value goes back to the aspect that it was read from"),
        }
    }
}
