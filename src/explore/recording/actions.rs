//! What an actor does that a player would notice: entering a state, triggering an event,
//! playing a sound, and on a client spawning an effect.
//!
//! The trace says what happened, and which line of script did it. The VM's observations add the
//! sounds that a machine was too late for.

use crate::heap::ObjId;
use crate::schema::{Schema, StateId};
use crate::time::Time;
use crate::trace::{EventData, EventKind, ScriptPlace, TraceEvent};
use crate::vm::{Observation, Observations};
use crate::world::World;

/// How an action came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ActionCause {
    /// This machine's own script or engine did it.
    Script,
    /// See [`TraceEvent::is_sent`].
    Sent,
    /// A sound that was over before this machine got to it, and so has no line in the trace.
    Missed,
}

/// Who has acted.
pub(super) struct Doer {
    /// The actor on this machine. It is `None` if only its name is known, or if it is destroyed.
    pub object: ObjId,
    pub name: String,
}

/// A `state`, `event`, `sound` or `spawn` line of the trace.
#[derive(Clone)]
pub struct ActorAction {
    pub time: Time,
    pub kind: EventKind,
    /// The name of the state, event, sound or spawned class.
    pub text: String,
    /// When a sound would have started, which is before `time` if it is played from the middle.
    /// For the other kinds it is `time`.
    pub start: Time,
    /// When a sound ends, or a spawned actor is destroyed. For the other kinds it is `time`.
    pub end: Time,
    pub cause: ActionCause,
    /// The user's script that led to it, if any did.
    pub place: Option<ScriptPlace>,
    /// It enters a state that is not one of a game's.
    is_users_state: bool,
}

impl ActorAction {
    /// Whether the user's code had a part in it on this machine. The engine's own sounds and
    /// events, and those that the server sends, may well differ by a moment or a lost packet.
    pub fn is_scripted(&self) -> bool {
        self.is_users_state || (self.cause != ActionCause::Sent && self.place.is_some())
    }

    /// The spawning of an actor of `class` by the user's code.
    pub(super) fn of_spawn(now: Time, class: &str, place: &ScriptPlace) -> ActorAction {
        let action = ActorAction::new(now, EventKind::Spawn, class.to_owned(), ActionCause::Script);
        ActorAction { end: Time::NEVER, place: Some(place.clone()), ..action }
    }

    /// Whether both are the same state, event or sound, at whatever time.
    pub fn is_like(&self, other: &ActorAction) -> bool {
        self.kind == other.kind && self.text.eq_ignore_ascii_case(&other.text)
    }

    /// What the actor did, as words that can follow its name.
    pub fn describe(&self) -> String {
        match self.kind {
            EventKind::State => format!("enters the state `{}`", self.text),
            EventKind::Event => format!("triggers the event `{}`", self.text),
            EventKind::Spawn => format!("spawns an actor of the class `{}`", self.text),
            _ => format!("plays the sound `{}`", self.text),
        }
    }

    pub fn describe_with_time(&self) -> String {
        format!("{} at {:.2} s", self.describe(), self.time.seconds())
    }

    fn new(now: Time, kind: EventKind, text: String, cause: ActionCause) -> ActorAction {
        ActorAction {
            time: now,
            kind,
            text,
            start: now,
            end: now,
            cause,
            place: None,
            is_users_state: false,
        }
    }

    /// Gives `None` for an event that is no action.
    fn from_event(now: Time, event: TraceEvent, world: &World) -> Option<(Doer, ActorAction)> {
        let cause = if event.is_sent { ActionCause::Sent } else { ActionCause::Script };
        let mut action = ActorAction::new(now, event.kind(), String::new(), cause);
        match event.data {
            EventData::State(state) => {
                action.text = event.text(&world.heap).into_owned();
                action.is_users_state = !is_games_state(world.schema(), state);
            }
            EventData::Trigger(name) => action.text = name,
            EventData::Sound(sound) => {
                action.text = sound.name;
                action.start = now - sound.offset;
                action.end = now + sound.remaining;
            }
            _ => return None,
        }
        action.place = event.place;
        let object = event.subject.0.and_then(|handle| world.heap.resolve(handle));
        Some((Doer { object: object.unwrap_or_default(), name: event.actor }, action))
    }
}

/// The actions in one tick of one machine.
pub(super) fn actions_of_tick(
    now: Time,
    events: Vec<TraceEvent>,
    observations: Observations,
    world: &World,
) -> impl Iterator<Item = (Doer, ActorAction)> {
    // A sound that was over before this machine got to it is not in the trace. It counts all the
    // same, so that a slow client's sequence of sounds matches that of a fast one.
    let missed = observations.into_iter().filter_map(move |(observation, place)| {
        let Observation::MissedSound { actor, sound } = observation else { return None };
        let action = ActorAction::new(now, EventKind::Sound, sound, ActionCause::Missed);
        Some((Doer { object: ObjId::NONE, name: actor }, ActorAction { place, ..action }))
    });
    missed.chain(events.into_iter().filter_map(move |it| ActorAction::from_event(now, it, world)))
}

/// Whether a state comes from a game's own classes. A mod may add to such a state, but it is the
/// game that says when to enter it. No state at all counts as the game's too.
pub fn is_games_state(schema: &Schema, state: Option<StateId>) -> bool {
    let name = state.map(|state| schema[state].name);
    let mut declarations =
        schema.chain(state).map(|it| &schema[it]).filter(|it| Some(it.name) == name);
    schema.foreign_engine && (state.is_none() || declarations.any(|it| !schema[it.class].own))
}
