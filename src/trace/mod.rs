//! What happened, as typed events. Text, JSON and goldens are renderings of these.

use std::borrow::Cow;

use crate::time::Time;

macro_rules! kinds {
    ($($variant:ident $name:literal $doc:literal,)*) => {
        /// What an event of the trace is about.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Kind { $(#[doc = $doc] $variant,)* }

        impl Kind {
            /// Every kind.
            pub const ALL: &[Kind] = &[$(Kind::$variant,)*];

            /// As the `uscript` command prints it.
            pub fn name(self) -> &'static str {
                match self { $(Kind::$variant => $name,)* }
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
}

/// A set of kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u32);

impl Kinds {
    pub const ALL: Kinds = Kinds(u32::MAX);
    pub const NONE: Kinds = Kinds(0);

    #[inline]
    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn with(self, kind: Kind) -> Kinds {
        Kinds(self.0 | 1 << kind as u32)
    }
}

impl FromIterator<Kind> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kind>>(kinds: I) -> Kinds {
        kinds.into_iter().fold(Kinds::NONE, Kinds::with)
    }
}

/// Something that happened on one machine. Whoever drives the machine knows which, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub kind: Kind,
    /// The actor that it happened to, or that made the call. Empty if there is none.
    pub actor: String,
    pub text: String,
    pub detail: Detail,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    /// How far in an animation or a sound starts, and how much of it is left.
    Playback {
        offset: Time,
        remaining: Time,
    },
    Fault(Box<Fault>),
    /// Of a prediction.
    Key(u32),
    /// Who sent a value or a call, as an index among the machines, and when. Only a simulation
    /// knows. The times differ if it may have come in packets of several ticks.
    Origin {
        machine: u32,
        earliest: Time,
        latest: Time,
    },
}

/// Where a `warn` comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub cause: Cause,
    /// The script calls in progress, innermost first.
    pub stack: Vec<StackFrame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The script called `Warn`.
    Explicit,
    /// A mistake that the script survives.
    Mistake,
    /// A call of a native that we lack.
    MissingNative,
    /// One that ends all script calls in progress.
    Fatal,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct StackFrame {
    /// `Class.Function`, `Class.State.Function`, `Class.State`, or `step`.
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// How often each native that we lack was called, by `Class.Function`.
#[derive(Default)]
pub struct MissingNatives(pub std::collections::BTreeMap<String, u64>);

impl MissingNatives {
    pub fn add(&mut self, name: String, calls: u64) {
        *self.0.entry(name).or_default() += calls;
    }

    pub fn merge(&mut self, other: &MissingNatives) {
        other.0.iter().for_each(|(name, &calls)| self.add(name.clone(), calls));
    }
}

/// Collects one machine's events until its driver takes them.
#[derive(Clone)]
pub struct Tracer {
    pub kinds: Kinds,
    events: Vec<Event>,
    bytes: usize,
    /// Events that did not fit since the last [`Tracer::take`].
    dropped: u64,
}

/// The most that one tick may trace. A loop that logs can run ten million times.
const BYTES_PER_TICK_MAX: usize = 64 << 20;

impl Tracer {
    pub fn new(kinds: Kinds) -> Tracer {
        Tracer { kinds, events: Vec::new(), bytes: 0, dropped: 0 }
    }

    /// Whether to build an event of this kind. If so, the caller must [`Tracer::push`] it.
    #[inline]
    pub fn admits(&mut self, kind: Kind) -> bool {
        let is_wanted = self.kinds.contains(kind);
        self.dropped += u64::from(is_wanted && self.bytes > BYTES_PER_TICK_MAX);
        is_wanted && self.bytes <= BYTES_PER_TICK_MAX
    }

    pub fn push(&mut self, event: Event) {
        let frames =
            if let Detail::Fault(fault) = &event.detail { fault.stack.len() + 1 } else { 0 };
        self.bytes += size_of::<Event>() + event.actor.len() + event.text.len() + frames * 256;
        self.events.push(event);
    }

    /// How many events have not been taken.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    /// Drops those after the first `len` that `keep` refuses.
    pub fn retain_from(&mut self, len: usize, keep: impl Fn(&Event) -> bool) {
        self.events.extract_if(len.., |event| !keep(event)).for_each(drop);
    }

    pub fn take(&mut self) -> Vec<Event> {
        if self.dropped > 0 {
            let text = format!("{} more events of this tick were not traced", self.dropped);
            self.events.push(Event {
                kind: Kind::Warn,
                actor: String::new(),
                text,
                detail: Detail::None,
            });
        }
        (self.bytes, self.dropped) = (0, 0);
        std::mem::take(&mut self.events)
    }
}

/// `text` with its control characters spelled out, so that it stays one line of plain text.
pub fn printable(text: &str) -> Cow<'_, str> {
    // Besides the controls, these reorder or break the line on a terminal.
    let is_unsafe = |character: char| {
        character.is_control()
            || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unsafe(character) {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
    }
    safe.into()
}
