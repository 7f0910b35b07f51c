//! `predicted` functions: the owner acts at once, the server decides, and a wrong guess is undone.
//!
//! A predicted call runs in a window, which records all that it does so that it can be undone. A
//! client numbers its calls with keys, and sends each to the server, which runs it in a window of
//! its own and answers. This file has both ends of that exchange.
//!
//! - `window` runs script in a window.
//! - `change` is the unit in which a window's work is undone and redone.
//! - `pending` keeps a client's unanswered calls applied on top of the server's values.
//! - `resolve` ends a pending call when its answer comes.
//! - `states` predicts the turns of an actor in a `predicted state`, as if each were a call.

mod change;
mod pending;
mod resolve;
mod states;
mod window;

pub use resolve::ServerAnswer;
pub use states::{PredictedTurn, StateClock};

use super::anim_channels::{AnimRequest, AnimStyle};
use super::sound::{PlayingSound, SoundSlot};
use super::{Outgoing, PlayerId, RemoteCall, World};
use crate::heap::{ObjId, Value};
use crate::schema::{ClassId, Flags, FuncId, Type};
use crate::time::Time;
use crate::trace::{EventData, EventKind, PredictionStage};
use crate::vm::StackCall;

/// The most keys that one client may have pending.
const PENDING_MAX: usize = 256;

/// A world's prediction state. `context` is set exactly while `windows` is not empty.
#[derive(Clone, Default)]
pub struct Predictions {
    /// Set while a window is open.
    context: Option<WindowContext>,
    /// The open windows, outermost first.
    windows: Vec<window::OpenWindow>,
    pending: pending::PendingCalls,
    /// The key of this client's latest prediction.
    last_key: u32,
    has_opened_a_window: bool,
}

impl Predictions {
    /// Until a window has been opened, no undo can have left state code in mid-statement.
    pub fn has_opened_a_window(&self) -> bool {
        self.has_opened_a_window
    }

    /// Records that the server has set a variable, which replaces any write of the client's there.
    pub fn note_received(&mut self, actor: ObjId, offset: u32) {
        self.pending.note_received(actor, offset);
    }
}

/// The call that the open windows belong to.
#[derive(Clone, Copy)]
struct WindowContext {
    /// `PredictionKey()`, which is 0 for the server's own call.
    key: u32,
    /// `PredictionTime()`: the shared clock when the call was first made.
    time: Time,
    /// On the server: whose call it is.
    player: Option<PlayerId>,
    /// A replicated actor is going through its start-up, which each copy does for itself.
    is_starting_up: bool,
}

/// What takes a key.
#[derive(Clone)]
pub enum PredictedWork {
    Call(RemoteCall),
    Turn(PredictedTurn),
}

impl PredictedWork {
    pub fn actor(&self) -> ObjId {
        match self {
            PredictedWork::Call(call) => call.actor,
            PredictedWork::Turn(turn) => turn.actor,
        }
    }
}

/// What a client has predicted, for the server.
#[derive(Clone)]
pub struct Predicted {
    pub work: PredictedWork,
    pub view_time: Time,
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
    /// For a rejected turn: the state that its actor is in instead.
    pub state: Option<String>,
}

/// A sound or an animation from an accepted call, for the clients that did not predict it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum ForwardedPlayback {
    Sound(String),
    Animation { sequence: Box<str>, channel: i32, rate: f32, tween: f32, style: u8 },
}

/// The animation styles, by their numbers on the wire.
const STYLES: [AnimStyle; 3] = [AnimStyle::Once, AnimStyle::Loop, AnimStyle::Tween];

impl World {
    /// Runs a script's call of a `predicted` function in a window, and returns its result.
    pub(super) fn call_predicted(&mut self, call: StackCall) -> bool {
        let body = |world: &mut World| world.run_predicted_body(call);
        if self.is_in_window() {
            self.run_nested_window(body)
        } else if self.is_client() {
            self.predict(call)
        } else {
            let time = self.host.clock.now;
            let context = WindowContext { key: 0, time, player: None, is_starting_up: false };
            self.run_window(context, body).is_kept
        }
    }

    /// On a client: runs a call at once, and if it returns true sends it and keeps it pending.
    fn predict(&mut self, call: StackCall) -> bool {
        let actor = call.this;
        if !self.is_owned_copy(actor)
            || !self.is_public_predicted(call.function)
            || self.pending().is_rolled_back()
        {
            return false;
        }
        if self.pending().len() >= PENDING_MAX {
            self.warn(|_| format!("More than {PENDING_MAX} predictions are pending"));
        }
        let work = PredictedWork::Call(self.remote_call(call));
        let Some(key) = self.predict_work(work, |world| world.run_predicted_body(call)) else {
            return false;
        };
        let stage = PredictionStage::Started;
        self.trace(EventKind::Predict, actor, |_| EventData::Prediction { key, stage });
        true
    }

    fn is_owned_copy(&self, actor: ObjId) -> bool {
        self.is_copy(actor) && self.get(actor, self.host.bindings.actor.net_owner)
    }

    /// Does `work` in a window, by running `body`. If that returns true, the work is sent and kept
    /// pending, and its key is returned.
    fn predict_work(
        &mut self,
        work: PredictedWork,
        body: impl FnOnce(&mut World) -> bool,
    ) -> Option<u32> {
        if self.pending().len() >= PENDING_MAX {
            return None;
        }
        let key = self.host.predictions.last_key + 1;
        let time = self.host.clock.now;
        let context = WindowContext { key, time, player: None, is_starting_up: false };
        let random = self.random.clone();
        let sent_before = self.host.outbox.len();
        let traced_before = self.tracer.len();
        let effects = self.run_window(context, body);
        if !effects.is_kept {
            return None;
        }
        let traced = self.tracer.since(traced_before).iter();
        let sounds = traced.filter_map(|event| PlayingSound::of(event, self.host.now)).collect();
        // The replicated calls that it made travel with it, since they depend on its acceptance.
        let mut calls = Vec::new();
        for outgoing in self.host.outbox.drain(sent_before..) {
            if let Outgoing::Call(_, call) = outgoing {
                calls.push(call);
            }
        }
        let predicted = Predicted { work: work.clone(), view_time: self.view_time(), calls };
        self.host.outbox.push(Outgoing::Predicted(predicted));
        self.host.predictions.last_key = key;
        self.add_pending(context, work, random, effects, sounds);
        Some(key)
    }

    /// Whether a client may ask the server to run this function as a prediction.
    pub fn is_public_predicted(&self, function: FuncId) -> bool {
        let flags = self.schema()[function].flags;
        flags.contains(Flags::PREDICTED) && !flags.intersects(Flags::PRIVATE | Flags::PROTECTED)
    }

    /// On the server: does what a client has predicted, and gives the answer, which the caller must
    /// pass on to [`World::send_answer`]. The work is rejected without running if its actor is gone
    /// (`work` is `None`) or is not that player's.
    pub fn run_client_prediction(
        &mut self,
        player: PlayerId,
        key: u32,
        time: Time,
        work: Option<&PredictedWork>,
    ) -> Answer {
        let Some(work) = work else { return Answer::default() };
        let context = WindowContext { key, time, player: Some(player), is_starting_up: false };
        let is_owners =
            self.player_owning(work.actor()) == Some(player) && self.is_replicated(work.actor());
        match work {
            PredictedWork::Call(call) if is_owners => self.answer_call(context, call),
            PredictedWork::Call(_) => Answer::default(),
            &PredictedWork::Turn(turn) => {
                let granted = if is_owners { self.grant_turn(player, turn) } else { None };
                self.answer_turn(context, turn, granted)
            }
        }
    }

    pub fn send_answer(&mut self, player: PlayerId, answer: Answer) {
        self.host.outbox.push(Outgoing::Answer(player, answer));
    }

    fn answer_call(&mut self, context: WindowContext, call: &RemoteCall) -> Answer {
        let mut params = self.schema()[call.function].params.iter().zip(&call.arguments);
        let is_valid = params.all(|(param, value)| self.is_finite(param.ty, value))
            && self.is_public_predicted(self.dispatch(call.actor, call.function));
        let effects = self.run_window(context, |world| is_valid && world.invoke_remote(call));
        let is_corrected = !effects.is_kept;
        self.answer_from(effects, is_corrected.then_some(call.actor))
    }

    fn answer_turn(
        &mut self,
        context: WindowContext,
        turn: PredictedTurn,
        granted: Option<Time>,
    ) -> Answer {
        let effects = self.run_window(context, |world| {
            granted.is_some_and(|granted| world.run_turn(turn, granted))
        });
        let is_corrected = !effects.is_kept || granted == Some(Time::ZERO);
        let mut answer = self.answer_from(effects, is_corrected.then_some(turn.actor));
        // The state of another player's actor is nothing that this one may know.
        if !answer.is_accepted && self.player_owning(turn.actor) == context.player {
            let state = self.heap.header(turn.actor).state;
            answer.state = state.map(|state| self.name_text(self.schema()[state].name).to_owned());
        }
        answer
    }

    /// What the client must be told of work that had these effects. It may have moved the actor
    /// `corrected` in a way that the server has not.
    fn answer_from(&self, effects: window::WindowEffects, corrected: Option<ObjId>) -> Answer {
        let mut written: Vec<(ObjId, u32)> = effects.written().collect();
        // Movement is corrected as a whole: for whatever has moved on either machine.
        let movement = self.movement_offsets();
        let mut moved = Vec::new();
        for &(object, offset) in &written {
            if movement.contains(&offset) && self.is_in_world(object) {
                moved.push(object);
            }
        }
        moved.extend(corrected);
        for actor in moved {
            written.extend(movement.map(|offset| (actor, offset)));
        }
        let replicated = effects.spawned.iter().filter(|spawn| spawn.is_replicated);
        let spawned = replicated.map(|spawn| (spawn.class, spawn.actor)).collect();
        Answer {
            is_accepted: effects.is_kept,
            written,
            spawned,
            destroyed: effects.destroyed,
            state: None,
        }
    }

    /// Whether every float in a value is finite. A client is not trusted with NaN or infinity.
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

    /// The offsets of `Location`, `Rotation`, `Velocity` and `Physics`, which a prediction's answer
    /// corrects together.
    pub fn movement_offsets(&self) -> [u32; 4] {
        let vars = &self.host.bindings.actor;
        [vars.location.offset, vars.rotation.offset, vars.velocity.offset, vars.physics.offset]
    }

    pub(super) fn is_in_window(&self) -> bool {
        self.host.predictions.context.is_some()
    }

    /// `PredictionKey()`, which is 0 outside a window.
    pub(super) fn prediction_key(&self) -> u32 {
        self.host.predictions.context.map_or(0, |context| context.key)
    }

    /// `PredictionTime()`, which is `Level.ServerTime` outside a window.
    pub(super) fn prediction_time(&self) -> Time {
        self.host.predictions.context.map_or(self.host.clock.apparent(), |context| context.time)
    }

    /// In a window on the server, forwards a sound or an animation to the clients that did not
    /// predict it. Returns true there, since the playback must then not be sent in any other way.
    pub(super) fn forward_playback(
        &mut self,
        actor: ObjId,
        playback: impl FnOnce() -> ForwardedPlayback,
    ) -> bool {
        let Some(context) = self.host.predictions.context.filter(|_| self.is_server()) else {
            return false;
        };
        if !context.is_starting_up {
            self.host.outbox.push(Outgoing::Playback {
                actor,
                playback: playback(),
                except: context.player,
            });
        }
        true
    }

    pub(super) fn forward_animation(
        &mut self,
        actor: ObjId,
        AnimRequest { sequence, channel, rate, tween, style }: AnimRequest,
    ) {
        let style = STYLES.iter().position(|&known| known == style).unwrap_or_default() as u8;
        self.forward_playback(actor, || ForwardedPlayback::Animation {
            sequence,
            channel,
            rate,
            tween,
            style,
        });
    }

    /// On a client: plays what the server has forwarded from another player's prediction.
    pub fn play_forwarded(&mut self, actor: ObjId, playback: ForwardedPlayback) {
        match playback {
            ForwardedPlayback::Sound(path) => {
                let sound = self.sound_of(actor, &path, SoundSlot::default());
                self.trace_sound(actor, sound, Time::ZERO, false);
            }
            ForwardedPlayback::Animation { sequence, channel, rate, tween, style } => {
                let play = AnimRequest {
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
