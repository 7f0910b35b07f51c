//! One thing about one object that a window has changed, as it was before and after.

use crate::heap::{Cell, ObjId, Value};
use crate::schema::{CallFlags, Hook, StateId};
use crate::time::Time;
use crate::vm::CodePosition;
use crate::world::World;
use crate::world::animation::Channel;
use crate::world::shared_clock::{Shared, Start};
use crate::world::waits::{Activity, Timer, Wait};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    Variable(Cell),
    /// The state, with its place in the state code.
    State,
    Disabled,
    Timer,
    Life,
    Channel(i32),
}

/// What is at a [`Spot`]. An `origin` is the key of the window that set it going, or 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Variable(Value),
    State(Box<Conduct>),
    Disabled(u32),
    Timer {
        timer: Option<Timer>,
        origin: u32,
    },
    /// The end of `LifeSpan`; if it is not running, its value.
    Life(Result<Time, f32>),
    Channel(Option<Box<Channel>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conduct {
    pub state: Option<StateId>,
    table: u32,
    code: Option<(CodePosition, Wait)>,
    shared: Option<Box<Shared>>,
    starts: Vec<(Time, Start)>,
    origin: u32,
}

#[derive(Clone)]
pub struct Change {
    pub object: ObjId,
    pub spot: Spot,
    pub before: Piece,
    pub after: Piece,
    /// What was there instead of `after` when the change was last taken back.
    pub since: Option<Piece>,
}

impl Change {
    /// Whether `since` is `after` having run on, as opposed to a later write that has replaced it.
    pub fn has_progressed(&self, key: u32) -> bool {
        match (&self.since, &self.after) {
            (Some(Piece::State(now)), _) => now.origin == key,
            (Some(Piece::Timer { origin, .. }), _) => *origin == key,
            (Some(Piece::Channel(Some(now))), Piece::Channel(Some(then))) => {
                (now.start, &now.sequence) == (then.start, &then.sequence)
            }
            _ => false,
        }
    }

    /// Calls `visit` with each object that undoing or redoing it would need.
    pub fn references(&self, visit: &mut impl FnMut(ObjId)) {
        visit(self.object);
        for piece in [&self.before, &self.after].into_iter().chain(&self.since) {
            if let Piece::Variable(value) = piece {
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
        // These only show what the activity holds, or are made when they are first read.
        let is_stored = |cell: &Cell| {
            !matches!(
                self.schema()[cell.field].hook,
                Some(Hook::Name | Hook::Timer | Hook::LifeSpan)
            )
        };
        let variables =
            self.heap.changed_cells(object, copy).into_iter().filter(is_stored).map(Spot::Variable);
        let timed = now.into_iter().flat_map(|now| {
            [Spot::Timer, Spot::Life]
                .into_iter()
                .chain(now.channels.iter().map(|channel| Spot::Channel(channel.number)))
        });
        let changes =
            variables.chain([Spot::State, Spot::Disabled]).chain(timed).map(|spot| Change {
                object,
                spot,
                before: self.piece_of(copy, then, spot),
                after: self.piece_of(object, now, spot),
                since: None,
            });
        changes.filter(|change| change.before != change.after).collect()
    }

    pub(super) fn piece(&self, object: ObjId, spot: Spot) -> Piece {
        self.piece_of(object, self.activity(object), spot)
    }

    fn piece_of(&self, object: ObjId, activity: Option<&Activity>, spot: Spot) -> Piece {
        let (header, idle) = (self.heap.header(object), Activity::default());
        let activity = activity.unwrap_or(&idle);
        match spot {
            Spot::Variable(Cell { offset, ty, .. }) => Piece::Variable(
                self.heap.load_exact(ty, self.heap.span(object, offset, self.schema().width(ty))),
            ),
            Spot::State => {
                let (code, shared, starts, origin) = (
                    activity.code,
                    activity.shared.clone(),
                    activity.starts.clone(),
                    activity.code_origin,
                );
                Piece::State(Box::new(Conduct {
                    state: header.state,
                    table: header.table,
                    code,
                    shared,
                    starts,
                    origin,
                }))
            }
            Spot::Disabled => Piece::Disabled(header.call_flags & CallFlags::DISABLED),
            Spot::Timer => Piece::Timer { timer: activity.timer, origin: activity.timer_origin },
            Spot::Life => Piece::Life(
                activity.life_end.ok_or(self.get(object, self.host.bound.actor.life_span)),
            ),
            Spot::Channel(number) => Piece::Channel(
                activity
                    .channels
                    .iter()
                    .find(|channel| channel.number == number)
                    .cloned()
                    .map(Box::new),
            ),
        }
    }

    /// Puts a piece in its place. No script runs, and nothing is traced.
    pub(super) fn put_piece(&mut self, object: ObjId, spot: Spot, piece: &Piece) {
        self.heap.touch(object);
        match (piece.clone(), spot) {
            (Piece::Variable(value), Spot::Variable(Cell { field, offset, ty })) => {
                let mut words = vec![0; self.schema().width(ty) as usize];
                self.heap.store(ty, &value, &mut words);
                self.heap.write(object, offset, &words);
                self.schema()[field].hook.into_iter().for_each(|hook| self.notify(object, hook));
                self.regrid_if_in_world(object);
            }
            (Piece::State(conduct), _) => {
                let (header, Conduct { state, table, code, shared, starts, origin }) =
                    (self.heap.header_mut(object), *conduct);
                (header.state, header.table) = (state, table);
                self.edit_activity(object, |activity| {
                    (activity.code, activity.shared, activity.starts, activity.code_origin) =
                        (code, shared, starts, origin)
                });
            }
            (Piece::Disabled(disabled), _) => {
                let call_flags = &mut self.heap.header_mut(object).call_flags;
                *call_flags = *call_flags & !CallFlags::DISABLED | disabled;
                self.reschedule(object);
            }
            (Piece::Timer { timer, origin }, _) => {
                _ = self.edit_activity(object, |activity| {
                    (activity.timer, activity.timer_origin) = (timer, origin)
                })
            }
            (Piece::Life(life), _) => {
                self.heap.set_unnoticed(
                    object,
                    self.host.bound.actor.life_span,
                    life.err().unwrap_or_default(),
                );
                self.edit_activity(object, |activity| activity.life_end = life.ok());
            }
            (Piece::Channel(channel), Spot::Channel(number)) => {
                self.edit_activity(object, |activity| {
                    activity.channels.retain(|known| known.number != number);
                    let at = activity.channels.partition_point(|known| known.number < number);
                    channel.into_iter().for_each(|channel| activity.channels.insert(at, *channel));
                });
            }
            _ => unreachable!("a piece goes back to the spot that it was read from"),
        }
    }

    fn regrid_if_in_world(&mut self, object: ObjId) {
        if self.is_in_world(object) {
            self.regrid(object);
        }
    }
}
