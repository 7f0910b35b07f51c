//! The trace: what has happened on a machine, as typed events.
//!
//! The VM and the world push [`TraceEvent`]s into their machine's [`Tracer`], and the driver takes
//! them after each tick. `explore` and the tests read the events as they are. Only at the edge,
//! where a trace is printed, stored or handed to a game, is an event rendered to a [`TraceLine`].

mod event;
mod line;
mod reason;
mod tracer;

pub use event::{
    ArrivedValue, Cause, EventData, Explanation, Fault, Manner, Medium, Playback, PredictionStage,
    ScriptPlace, Sender, Stopped, Subject, TraceEvent, TracedValue,
};
pub use line::{Detail, TraceLine, printable};
#[cfg(feature = "cli")]
pub use line::{FaultDetail, StackFrame};
pub use reason::Reason;
pub use tracer::Tracer;

// Declares each kind once, with its name in the trace and its documentation.
macro_rules! kinds {
    ($($variant:ident $name:literal $doc:literal,)*) => {
        /// What an event of the trace is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum EventKind { $(#[doc = $doc] $variant,)* }

        impl EventKind {
            /// Every kind.
            pub const ALL: &[EventKind] = &[$(EventKind::$variant,)*];

            /// As the `uscript` command prints it.
            pub fn name(self) -> &'static str {
                match self { $(EventKind::$variant => $name,)* }
            }
        }
    };
}

kinds! {
    Log "log" "A script has called `Log`.",
    Warn "warn" "A script has called `Warn`, or has a fault.",
    State "state" "An actor has entered a state.",
    Anim "anim" "An animation starts.",
    Sound "sound" "A sound starts.",
    Event "event" "A script has called `TriggerEvent`.",
    Spawn "spawn" "An actor has appeared on this machine.",
    Destroy "destroy" "An actor has left this machine.",
    Rep "rep" "A replicated value has arrived.",
    Rpc "rpc" "A replicated call has arrived.",
    Predict "predict" "A prediction starts, is accepted or is rejected.",
    Join "join" "On the server: a player has joined.",
    Leave "leave" "On the server: a player has left.",
    Draw "draw" "A text appears on a player's screen.",
    Stop "stop" "An animation or a sound is stopped or replaced before its end.",
    Why "why" "What has become of a value or a call. Only `uscript run --why` gives these.",
}

/// A set of kinds, with a bit for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u32);

impl Kinds {
    pub const ALL: Kinds = Kinds(!Kinds::FINISHED_ANIMATIONS);
    pub const NONE: Kinds = Kinds(0);

    /// This bit is no kind. With it, an animation that is caught up with at its very end has an
    /// `anim` event, as it has in goldens of format 1.
    const FINISHED_ANIMATIONS: u32 = 1 << 31;

    pub fn with_finished_animations(self) -> Kinds {
        Kinds(self.0 | Kinds::FINISHED_ANIMATIONS)
    }

    pub fn has_finished_animations(self) -> bool {
        self.0 & Kinds::FINISHED_ANIMATIONS != 0
    }

    #[inline]
    pub fn contains(self, kind: EventKind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn with(self, kind: EventKind) -> Kinds {
        Kinds(self.0 | 1 << kind as u32)
    }
}

impl FromIterator<EventKind> for Kinds {
    fn from_iter<I: IntoIterator<Item = EventKind>>(kinds: I) -> Kinds {
        kinds.into_iter().fold(Kinds::NONE, Kinds::with)
    }
}

/// How often each native that we lack was called, by `Class.Function`.
#[derive(Clone, Default)]
pub struct MissingNatives(pub std::collections::BTreeMap<String, u64>);

impl MissingNatives {
    pub fn add(&mut self, name: String, calls: u64) {
        *self.0.entry(name).or_default() += calls;
    }

    pub fn merge(&mut self, other: &MissingNatives) {
        for (name, &calls) in &other.0 {
            self.add(name.clone(), calls);
        }
    }
}
