//! Events as text, for whoever shows a trace: the terminal, JSON, goldens, the timeline and an
//! embedding game. They all start from a [`TraceLine`], so they word an event alike.
//!
//! Rendering needs a heap, for its schema and for the way in which it writes numbers. Any heap of
//! the program will do, such as its image, since an event refers to nothing in its own machine's.

use std::borrow::Cow;

use super::{
    ArrivedValue, Cause, EventData, EventKind, Playback, PredictionStage, Reason, ScriptPlace,
    Sender, Stopped, TraceEvent, TracedValue,
};
use crate::heap::Heap;
use crate::schema::Schema;
use crate::source::Name;

/// An event with its ids looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceLine {
    pub kind: EventKind,
    pub actor: String,
    pub text: String,
    pub is_mine: bool,
    pub detail: Detail,
}

/// What some lines have beyond their text.
#[derive(Clone, Debug, PartialEq)]
pub enum Detail {
    None,
    Playback(Playback),
    Stop(Box<Stopped>),
    Fault(Box<FaultDetail>),
    /// The key of a prediction.
    Key(u32),
    Sender(Sender),
    Why {
        reason: Reason,
        file: String,
        line: u32,
    },
}

/// Why a `warn` line is there, and where it comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct FaultDetail {
    pub cause: Cause,
    /// The script calls in progress, innermost first.
    pub stack: Vec<StackFrame>,
}

/// One call in progress, as it is shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub struct StackFrame {
    /// `Class.Function`, `Class.State.Function`, `Class.State`, or `step`.
    pub function: String,
    pub file: String,
    pub line: u32,
    /// It is a function of the user's classes, or a step.
    #[serde(skip)]
    pub is_mine: bool,
}

impl TraceLine {
    pub fn fault(&self) -> Option<&FaultDetail> {
        if let Detail::Fault(fault) = &self.detail { Some(fault) } else { None }
    }

    /// Whether a trace of the user's own events has it. Besides those, such a trace has all that
    /// the user has asked about, and the warnings that explain why a run is cut short.
    pub fn concerns_user(&self) -> bool {
        match self.kind {
            EventKind::Why => true,
            EventKind::Warn if self.fault().is_none_or(|fault| fault.cause == Cause::Fatal) => true,
            _ => self.is_mine,
        }
    }
}

impl TraceEvent {
    pub fn to_line(&self, heap: &Heap) -> TraceLine {
        TraceLine {
            kind: self.kind(),
            actor: self.actor.clone(),
            text: self.text(heap).into_owned(),
            is_mine: self.is_mine,
            detail: self.detail(&heap.schema),
        }
    }

    /// What stands after the kind in a line of the trace.
    pub fn text<'a>(&'a self, heap: &'a Heap) -> Cow<'a, str> {
        let schema = &*heap.schema;
        let text = match &self.data {
            EventData::Log(text)
            | EventData::Notice(text)
            | EventData::Limit(text)
            | EventData::Trigger(text)
            | EventData::Join(text)
            | EventData::Leave(text)
            | EventData::Draw(text) => text,
            EventData::Fault(fault) => &fault.message,
            EventData::State(state) => {
                schema.text(state.map_or(Name::NONE, |state| schema[state].name))
            }
            EventData::Anim(playback) | EventData::Sound(playback) => &playback.name,
            EventData::Stop(stopped) => &stopped.name,
            EventData::Why(explanation) => &explanation.text,
            EventData::Spawn(class) | EventData::Destroy(class) => schema.class_name(*class),
            EventData::Value(arrived) => return arrived.text(heap).into(),
            EventData::Call { function, .. } => schema.text(schema[*function].name),
            EventData::Prediction { stage, .. } => match stage {
                PredictionStage::Started => "start",
                PredictionStage::Accepted => "accept",
                PredictionStage::Rejected => "reject",
            },
        };
        text.into()
    }

    fn detail(&self, schema: &Schema) -> Detail {
        match &self.data {
            EventData::Fault(fault) => {
                let stack = fault.stack.iter().map(|place| place.to_frame(schema)).collect();
                Detail::Fault(Box::new(FaultDetail { cause: fault.cause, stack }))
            }
            EventData::Anim(playback) | EventData::Sound(playback) => {
                Detail::Playback(playback.clone())
            }
            EventData::Stop(stopped) => Detail::Stop(stopped.clone()),
            EventData::Why(explanation) => Detail::Why {
                reason: explanation.reason,
                file: explanation.place.source.path.clone(),
                line: explanation.place.line(),
            },
            EventData::Value(arrived) => arrived.sender.map_or(Detail::None, Detail::Sender),
            EventData::Call { sender, .. } => sender.map_or(Detail::None, Detail::Sender),
            EventData::Prediction { key, .. } => Detail::Key(*key),
            _ => Detail::None,
        }
    }
}

impl ArrivedValue {
    /// `Variable=Value`, or `Array[2]=Value`.
    fn text(&self, heap: &Heap) -> String {
        let field = &heap.schema[self.field];
        let name = heap.schema.text(field.name);
        let value = match &self.value {
            TracedValue::Plain(words) => &heap.cast_text(field.ty.item(), words),
            TracedValue::Actor(text) | TracedValue::Text(text) => text,
        };
        match self.element {
            Some(index) => format!("{name}[{index}]={value}"),
            None => format!("{name}={value}"),
        }
    }
}

impl ScriptPlace {
    fn to_frame(&self, schema: &Schema) -> StackFrame {
        let function = self.function.map_or("step".to_owned(), |id| schema.function_path(id));
        let is_mine = self.function.is_none_or(|id| schema.is_own(id));
        StackFrame { function, file: self.source.path.clone(), line: self.line(), is_mine }
    }
}

/// `text` with its control characters spelled out, so that it stays one line of plain text.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe_to_print) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if is_unsafe_to_print(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

/// Besides the controls, some characters reorder or break the line on a terminal.
fn is_unsafe_to_print(character: char) -> bool {
    let moves_text = matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    character.is_control() || moves_text || matches!(character, '\u{FFFE}' | '\u{FFFF}')
}
