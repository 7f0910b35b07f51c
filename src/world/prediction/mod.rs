//! `predicted` functions: the owner acts at once, the server decides, and a wrong guess is undone.
//!
//! `window` runs a call so that all it does can be taken back, `change` is what it is taken back
//! with, and `pending` keeps a client's unanswered calls on top of the server's values.

mod change;
mod pending;
mod window;

pub use pending::Verdict;

use super::animation::Play;
use super::{Outgoing, PlayerId, RemoteCall, World};
use crate::heap::{ObjId, Value};
use crate::schema::{ClassId, Flags, Type};
use crate::time::Time;
use crate::trace::{Detail, Kind};
use crate::vm::Call;

/// The most keys that one client may have pending.
const PENDING_MAX: usize = 256;

#[derive(Clone, Default)]
pub struct Predictions {
    /// Set while a window is open.
    context: Option<Context>,
    windows: Vec<window::Window>,
    pending: pending::Pending,
    last_key: u32,
    /// Until then no state code can have been put back to the middle of a statement.
    pub has_opened_a_window: bool,
}

/// What an open window, and those inside it, belong to.
#[derive(Clone, Copy)]
struct Context {
    /// 0 for the server's own call.
    key: u32,
    time: Time,
    /// On the server: whose call it is.
    player: Option<PlayerId>,
    /// A replicated actor is going through its start-up, which each copy does for itself.
    is_starting_up: bool,
}

/// A call that a client has predicted, for the server.
#[derive(Clone)]
pub struct Predicted {
    pub call: RemoteCall,
    pub time: Time,
    /// The replicated calls that it made, which run only if it is accepted.
    pub calls: Vec<RemoteCall>,
}

/// What came of a client's call on the server.
#[derive(Clone, Default)]
pub struct Answer {
    pub is_accepted: bool,
    /// The variables whose values the client must be told, by object and offset.
    pub written: Vec<(ObjId, u32)>,
    /// The replicated actors that it spawned, in order.
    pub spawned: Vec<(ClassId, ObjId)>,
    pub destroyed: Vec<ObjId>,
}

/// Something played in an accepted window, for the clients that did not predict it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Cue {
    Sound(String),
    Animation { sequence: Box<str>, channel: i32, rate: f32, tween: f32, style: u8 },
}

const STYLES: [super::animation::Style; 3] = {
    use super::animation::Style;
    [Style::Once, Style::Loop, Style::Tween]
};

impl World {
    /// A script has called a `predicted` function. Gives its result.
    pub(super) fn call_predicted(&mut self, call: Call) -> bool {
        let body = |world: &mut World| world.run_predicted_body(call);
        if self.is_in_window() {
            self.nested_window(body)
        } else if self.is_client() {
            self.predict(call)
        } else {
            self.window(
                Context { key: 0, time: self.host.clock.now, player: None, is_starting_up: false },
                body,
            )
            .is_kept
        }
    }

    fn predict(&mut self, call: Call) -> bool {
        let (actor, predictions) = (call.this, &self.host.predictions);
        let is_owned = self.is_copy(actor) && self.get(actor, self.host.bound.actor.net_owner);
        if !is_owned
            || !self.is_callable_from_afar(call.function)
            || predictions.pending.is_rolled_back()
        {
            return false;
        } else if predictions.pending.len() >= PENDING_MAX {
            self.warn(|_| format!("More than {PENDING_MAX} predictions are pending"));
            return false;
        }
        let context = Context {
            key: predictions.last_key + 1,
            time: self.host.clock.now,
            player: None,
            is_starting_up: false,
        };
        let (remote, random, sent_before) =
            (self.remote_call(call), self.random.clone(), self.host.outbox.len());
        let effects = self.window(context, |world| world.run_predicted_body(call));
        if !effects.is_kept {
            return false;
        }
        let calls = self.host.outbox.drain(sent_before..).filter_map(|outgoing| {
            if let Outgoing::Call(_, call) = outgoing { Some(call) } else { None }
        });
        let predicted =
            Predicted { call: remote.clone(), time: context.time, calls: calls.collect() };
        self.host.outbox.push(Outgoing::Predicted(predicted));
        self.host.predictions.last_key = context.key;
        self.add_pending(context, remote, random, effects);
        self.trace_with(Kind::Predict, actor, Detail::Key(context.key), |_| "start".to_owned());
        true
    }

    pub fn is_callable_from_afar(&self, function: crate::schema::FuncId) -> bool {
        let flags = self.schema()[function].flags;
        flags.contains(Flags::PREDICTED) && !flags.intersects(Flags::PRIVATE | Flags::PROTECTED)
    }

    /// On the server: runs a client's call, or rejects it unheard if there is none or it is not
    /// the client's to make. The answer goes in the outbox. True if it is accepted.
    pub fn judge(
        &mut self,
        player: PlayerId,
        key: u32,
        time: Time,
        call: Option<&RemoteCall>,
    ) -> bool {
        let mut answer = Answer::default();
        if let Some(call) = call.filter(|call| {
            self.player_owning(call.actor) == Some(player) && self.is_replicated(call.actor)
        }) {
            let params = self.schema()[call.function].params.iter().zip(&call.arguments);
            let is_sound = params.into_iter().all(|(param, value)| self.is_finite(param.ty, value))
                && self.is_callable_from_afar(self.dispatch(call.actor, call.function));
            let effects = self.window(
                Context { key, time, player: Some(player), is_starting_up: false },
                |world| is_sound && world.invoke_remote(call),
            );
            answer = Answer {
                is_accepted: effects.is_kept,
                written: effects.written().collect(),
                spawned: Vec::new(),
                destroyed: effects.destroyed,
            };
            answer.spawned.extend(
                effects
                    .spawned
                    .iter()
                    .filter(|spawn| spawn.is_replicated)
                    .map(|spawn| (spawn.class, spawn.actor)),
            );
            let movement = self.movement_offsets();
            let moved = answer
                .written
                .iter()
                .filter(|(object, offset)| movement.contains(offset) && self.is_in_world(*object))
                .map(|&(actor, _)| actor);
            let moved: Vec<ObjId> =
                moved.chain((!answer.is_accepted).then_some(call.actor)).collect();
            answer
                .written
                .extend(moved.into_iter().flat_map(|actor| movement.map(|offset| (actor, offset))));
        }
        let is_accepted = answer.is_accepted;
        self.host.outbox.push(Outgoing::Answer(player, answer));
        is_accepted
    }

    fn is_finite(&self, ty: Type, value: &Value) -> bool {
        let schema = self.schema();
        match (value, ty) {
            (Value::Word(word), Type::Float) => f32::from_bits(*word).is_finite(),
            (Value::Triple(parts), _) if ty == schema.vector() => {
                parts.iter().all(|&part| f32::from_bits(part).is_finite())
            }
            (Value::List(members), Type::Struct(id)) => members
                .iter()
                .zip(&schema[id].fields)
                .all(|(member, &field)| self.is_finite(schema[field].ty, member)),
            (Value::List(items), _) => items.iter().all(|item| self.is_finite(ty.item(), item)),
            _ => true,
        }
    }

    /// Where an actor has `Location`, `Rotation`, `Velocity` and `Physics`.
    pub fn movement_offsets(&self) -> [u32; 4] {
        let vars = &self.host.bound.actor;
        [vars.location.offset, vars.rotation.offset, vars.velocity.offset, vars.physics.offset]
    }

    pub(super) fn is_in_window(&self) -> bool {
        self.host.predictions.context.is_some()
    }

    pub(super) fn prediction_key(&self) -> u32 {
        self.host.predictions.context.map_or(0, |context| context.key)
    }

    pub(super) fn prediction_time(&self) -> f32 {
        let shown = || self.get(self.host.level, self.host.bound.level.server_time);
        self.host.predictions.context.map_or_else(shown, |context| context.time.as_float())
    }

    /// Passes on what an actor has played, if that was in a window on the server. True if it was,
    /// and so must not be sent in any other way.
    pub(super) fn pass_on(&mut self, actor: ObjId, cue: impl FnOnce() -> Cue) -> bool {
        let Some(context) = self.host.predictions.context.filter(|_| self.is_server()) else {
            return false;
        };
        if !context.is_starting_up {
            self.host.outbox.push(Outgoing::Cue { actor, cue: cue(), except: context.player });
        }
        true
    }

    pub(super) fn pass_on_animation(
        &mut self,
        actor: ObjId,
        Play { sequence, channel, rate, tween, style }: Play,
    ) {
        let style = STYLES.iter().position(|&known| known == style).unwrap_or_default() as u8;
        self.pass_on(actor, || Cue::Animation { sequence, channel, rate, tween, style });
    }

    /// On a client: plays what the server has passed on.
    pub fn play_cue(&mut self, actor: ObjId, cue: Cue) {
        match cue {
            Cue::Sound(path) => {
                self.hear(self.heap.name_text(actor).into_owned(), &path, Time::ZERO)
            }
            Cue::Animation { sequence, channel, rate, tween, style } => {
                let play = Play {
                    sequence,
                    channel,
                    rate,
                    tween,
                    style: STYLES[usize::from(style) % STYLES.len()],
                };
                self.play_animation(actor, play, self.moment_of(actor));
            }
        }
    }
}
