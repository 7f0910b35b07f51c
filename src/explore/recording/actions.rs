//! What an actor does that a player would notice: entering a state, triggering an event,
//! playing a sound, and on a client spawning an effect.
//!
//! The trace says what happened, and the VM's observations say which line of script did it. This
//! module joins the two.

use crate::schema::{ClassId, Schema, StateId};
use crate::time::Time;
use crate::trace::{EventData, EventKind, ScriptPlace, TraceEvent};
use crate::vm::{ActionCause, Observation, Observations};
use crate::world::World;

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

    /// Completes an action of an actor of `class`.
    pub(super) fn of_class(mut self, schema: &Schema, class: ClassId) -> ActorAction {
        if self.kind == EventKind::State {
            let state = schema.names.find(&self.text).and_then(|it| schema.find_state(class, it));
            self.is_users_state = !is_games_state(schema, state);
        }
        self
    }

    /// The spawning of an actor of `class` by the user's code.
    pub(super) fn of_spawn(now: Time, class: &str, place: &ScriptPlace) -> ActorAction {
        let action = ActorAction::new(now, EventKind::Spawn, class, ActionCause::Script);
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

    fn new(now: Time, kind: EventKind, text: &str, cause: ActionCause) -> ActorAction {
        ActorAction {
            time: now,
            kind,
            text: text.to_owned(),
            start: now,
            end: now,
            cause,
            place: None,
            is_users_state: false,
        }
    }

    fn from_event(
        now: Time,
        event: &TraceEvent,
        text: &str,
        observations: &Observations,
    ) -> ActorAction {
        let observed = |cause: ActionCause| {
            let line =
                Observation::Action(event.kind(), event.actor.clone(), text.to_owned(), cause);
            observations.get(&line)
        };
        let was_sent = observed(ActionCause::Sent).is_some();
        let cause = if was_sent { ActionCause::Sent } else { ActionCause::Script };
        let mut action = ActorAction::new(now, event.kind(), text, cause);
        action.place = observed(ActionCause::Script).cloned().flatten();
        if let EventData::Sound(sound) = &event.data {
            action.start = now - sound.offset;
            action.end = now + sound.remaining;
        }
        action
    }
}

/// The actions in one tick of one machine, each with the name of its actor.
pub(super) fn actions_of_tick<'a>(
    now: Time,
    events: &[&'a TraceEvent],
    observations: &'a Observations,
    world: &World,
) -> Vec<(&'a str, ActorAction)> {
    let mut actions = Vec::new();
    // A sound that was over before this machine got to it is not in the trace. It counts all the
    // same, so that a slow client's sequence of sounds matches that of a fast one.
    for (observation, place) in observations {
        if let Observation::Action(kind, actor, text, ActionCause::Missed) = observation {
            let action = ActorAction::new(now, *kind, text, ActionCause::Missed);
            actions.push((actor.as_str(), ActorAction { place: place.clone(), ..action }));
        }
    }
    for event in events {
        if matches!(event.kind(), EventKind::State | EventKind::Event | EventKind::Sound) {
            let text = event.text(&world.program().image);
            let action = ActorAction::from_event(now, event, &text, observations);

            actions.push((event.actor.as_str(), action));
        }
    }
    actions
}

/// Whether a state comes from a game's own classes. A mod may add to such a state, but it is the
/// game that says when to enter it. No state at all counts as the game's too.
pub fn is_games_state(schema: &Schema, state: Option<StateId>) -> bool {
    let name = state.map(|state| schema[state].name);
    let mut declarations =
        schema.chain(state).map(|it| &schema[it]).filter(|it| Some(it.name) == name);
    schema.foreign_engine && (state.is_none() || declarations.any(|it| !schema[it.class].own))
}
