//! One event of the trace, as typed data.
//!
//! An event names what the program declares by its id, and a place in script by its source and
//! span. It holds text only where the text is the data, as a log's is, or where the thing lives
//! in one machine's heap and may be gone before anyone reads the trace, as an actor may. So an
//! event stays valid for as long as its program does, on any thread.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{EventKind, Reason};
use crate::heap::{Handle, Heap, ObjId};
use crate::schema::{ClassId, CodeSite, FieldId, FuncId, Origin, Schema, StateId};
use crate::source::{Name, Source, Span};
use crate::time::Time;

/// Something that happened on one machine. Whoever drives the machine knows which, and when.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceEvent {
    /// The name of the actor that it happened to, or that made the call. An actor has the same
    /// name on every machine. Empty if there is no such actor.
    pub actor: String,
    pub subject: Subject,
    /// `--mine` keeps it. A fault is the user's if the user's code is on the stack, and any other
    /// event also if it happened to an actor of the user's classes.
    pub is_mine: bool,
    /// In an instrumented program: the user's script that has led to a `state`, `event` or `sound`.
    pub place: Option<ScriptPlace>,
    /// It is a sound that the server has sent, or that a prediction plays before the server sends
    /// it to the other clients.
    pub is_sent: bool,
    pub data: EventData,
}

/// The object that an event is about, for an embedding game. It tells apart even worlds that run
/// alike, so it takes no part in comparing events and is not printed.
#[derive(Clone, Copy, Default)]
pub struct Subject(pub Option<Handle>);

impl Subject {
    pub fn of(heap: &Heap, object: ObjId) -> Subject {
        Subject((object != ObjId::NONE).then(|| heap.handle(object)))
    }
}

impl PartialEq for Subject {
    fn eq(&self, _: &Subject) -> bool {
        true
    }
}

impl fmt::Debug for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("..")
    }
}

/// What has happened.
#[derive(Clone, Debug, PartialEq)]
pub enum EventData {
    Log(String),
    /// A script has a fault, or has called `Warn`.
    Fault(Box<Fault>),
    /// A warning about the run as a whole, which no line of script has caused.
    Notice(String),
    /// In virtual time: a warning that a real server would have dropped a client by now.
    Limit(String),
    /// The actor has entered this state, or has left all states.
    State(Option<StateId>),
    Anim(Playback),
    Sound(Playback),
    /// A script has called `TriggerEvent` with this name.
    Trigger(String),
    Spawn(ClassId),
    Destroy(ClassId),
    /// A replicated value has arrived, after the actor's first update.
    Value(Box<ArrivedValue>),
    /// A replicated call has arrived.
    Call {
        function: FuncId,
        sender: Option<Sender>,
    },
    Prediction {
        key: u32,
        stage: PredictionStage,
    },
    /// On the server: the player of this name has joined.
    Join(String),
    /// On the server: the player of this name has left.
    Leave(String),
    /// A frame has this text, and the frame before did not.
    Draw(String),
    Stop(Box<Stopped>),
    Why(Box<Explanation>),
}

impl TraceEvent {
    pub fn new(actor: String, subject: Subject, is_mine: bool, data: EventData) -> TraceEvent {
        TraceEvent { actor, subject, is_mine, place: None, is_sent: false, data }
    }

    /// An event that is about no object, or about one that is known only by its name.
    pub fn named(actor: String, is_mine: bool, data: EventData) -> TraceEvent {
        TraceEvent::new(actor, Subject::default(), is_mine, data)
    }

    pub fn kind(&self) -> EventKind {
        match self.data {
            EventData::Log(_) => EventKind::Log,
            EventData::Fault(_) | EventData::Notice(_) | EventData::Limit(_) => EventKind::Warn,
            EventData::State(_) => EventKind::State,
            EventData::Anim(_) => EventKind::Anim,
            EventData::Sound(_) => EventKind::Sound,
            EventData::Trigger(_) => EventKind::Event,
            EventData::Spawn(_) => EventKind::Spawn,
            EventData::Destroy(_) => EventKind::Destroy,
            EventData::Value(_) => EventKind::Rep,
            EventData::Call { .. } => EventKind::Rpc,
            EventData::Prediction { .. } => EventKind::Predict,
            EventData::Join(_) => EventKind::Join,
            EventData::Leave(_) => EventKind::Leave,
            EventData::Draw(_) => EventKind::Draw,
            EventData::Stop(_) => EventKind::Stop,
            EventData::Why(_) => EventKind::Why,
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let EventData::Fault(fault) = &self.data { Some(fault) } else { None }
    }
}

/// A mistake of a script, or its own call of `Warn`.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub cause: Cause,
    pub message: String,
    /// The script calls in progress, innermost first.
    pub stack: Vec<ScriptPlace>,
}

/// Why a fault is in the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The script called `Warn`.
    Explicit,
    /// A mistake that the script survives.
    Mistake,
    /// A call of a native that we lack.
    MissingNative,
    /// A mistake that ends all script calls in progress.
    Fatal,
}

/// A place in script.
#[derive(Clone, Debug)]
pub struct ScriptPlace {
    /// The file that a user would open, which may be an included one or a scenario.
    pub source: Arc<Source>,
    pub span: Span,
    /// `None` in a step, or outside all code.
    pub function: Option<FuncId>,
}

impl ScriptPlace {
    /// The place of a declaration, or of a part of one.
    pub fn of(schema: &Schema, origin: Origin) -> ScriptPlace {
        let (source, span) = schema[origin.source].locate(origin.span);
        ScriptPlace { source, span, function: None }
    }

    pub fn of_site(schema: &Schema, site: CodeSite) -> ScriptPlace {
        let origin = Origin { span: site.span, ..schema[site.function].origin };
        ScriptPlace { function: Some(site.function), ..ScriptPlace::of(schema, origin) }
    }

    pub fn line(&self) -> u32 {
        self.source.line(self.span.start)
    }
}

impl PartialEq for ScriptPlace {
    fn eq(&self, other: &ScriptPlace) -> bool {
        (self.source.id, self.span, self.function) == (other.source.id, other.span, other.function)
    }
}

/// An animation or a sound that starts on this machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Playback {
    /// Without its package.
    pub name: String,
    /// How far in it starts.
    pub offset: Time,
    /// [`Time::NEVER`] for a loop.
    pub remaining: Time,
    /// An animation's channel. A sound has 0.
    pub channel: i32,
    pub manner: Manner,
}

/// How an animation is played.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Manner {
    /// It is 1 at the sequence's own speed, and 0 if only the tween is played.
    pub rate: f32,
    /// How long the old pose takes to blend into the first frame.
    pub tween: Time,
    pub loops: bool,
}

impl Manner {
    /// Once, and at its own speed, as every sound is played.
    pub const PLAIN: Manner = Manner { rate: 1.0, tween: Time::ZERO, loops: false };
}

/// An animation or a sound that ends sooner than its [`Playback`] said.
#[derive(Clone, Debug, PartialEq)]
pub struct Stopped {
    pub name: String,
    pub medium: Medium,
    /// After a rejected prediction: the animation that it had replaced, which now goes on.
    pub resumes: Option<Playback>,
}

/// What has been stopped, with what tells it from others of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Animation { channel: i32 },
    Sound { remaining: Time },
}

impl Stopped {
    /// The kind of the event that started it.
    pub fn kind(&self) -> EventKind {
        match self.medium {
            Medium::Animation { .. } => EventKind::Anim,
            Medium::Sound { .. } => EventKind::Sound,
        }
    }
}

/// What has become of a value or a call that the user has asked about, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The name of the variable or the function.
    pub member: Name,
    pub reason: Reason,
    pub text: String,
    pub place: ScriptPlace,
}

/// The new value of a replicated variable, or of one element of a static array.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrivedValue {
    pub field: FieldId,
    pub element: Option<u32>,
    pub value: TracedValue,
    pub sender: Option<Sender>,
}

/// A script value, detached from the heap that it was in.
#[derive(Clone, Debug, PartialEq)]
pub enum TracedValue {
    /// The words of a value that refers to nothing, such as a number or a vector.
    Plain(SmallVec<[u32; 4]>),
    /// An actor, by its name.
    Actor(String),
    /// Anything else that refers into the heap, as its cast to `string`.
    Text(String),
}

/// Who sent a value or a call, and when. Only a simulation knows that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sender {
    /// An index among the machines, of which the server is the first.
    pub machine: u32,
    /// When the packet left that brought it.
    pub sent: Time,
    /// When it was first sent, if it has come late because a packet was lost.
    pub first_sent: Option<Time>,
}

/// How far a predicted call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredictionStage {
    Started,
    Accepted,
    Rejected,
}
