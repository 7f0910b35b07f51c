//! What is remembered of each actor of the server, and of each client's copy of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::held::Held;
use crate::heap::ObjId;
use crate::net::Layout;
use crate::schema::{ClassId, FieldId, StateId};
use crate::time::Time;
use crate::trace::Kind;
use crate::vm::{LineCause, ScriptPlace};

/// A value over time, as its changes.
pub struct Timeline<T>(Vec<(Time, T)>);

impl<T> Default for Timeline<T> {
    fn default() -> Timeline<T> {
        Timeline(Vec::new())
    }
}

impl<T: PartialEq> Timeline<T> {
    pub fn set(&mut self, time: Time, value: T) {
        if self.last() != Some(&value) {
            self.0.push((time, value));
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.0.last().map(|(_, value)| value)
    }

    /// The values that it had from `start` to `end`.
    pub fn during(&self, start: Time, end: Time) -> impl Iterator<Item = &T> + Clone {
        let first = self.0.partition_point(|&(time, _)| time <= start).saturating_sub(1);
        self.0[first..].iter().take_while(move |&&(time, _)| time <= end).map(|(_, value)| value)
    }

    pub fn at(&self, time: Time) -> Option<&T> {
        self.during(time, time).next()
    }

    pub fn changes(&self) -> impl Iterator<Item = Time> {
        self.0.iter().map(|&(time, _)| time)
    }

    /// When the value that it had at `time` began, and when it ended.
    pub fn stretch(&self, time: Time) -> (Time, Time) {
        let next = self.0.partition_point(|&(change, _)| change <= time);
        let time_of = |index: Option<usize>| Some(self.0.get(index?)?.0);
        (time_of(next.checked_sub(1)).unwrap_or(time), time_of(Some(next)).unwrap_or(Time::NEVER))
    }
}

/// A `state`, `event` or `sound` line of the trace.
#[derive(Clone)]
pub struct Line {
    pub time: Time,
    pub kind: Kind,
    pub text: String,
    /// When a sound would have started and when it ends. For the other kinds, both are `time`.
    pub start: Time,
    pub end: Time,
    pub cause: LineCause,
    pub place: Option<ScriptPlace>,
}

/// What an actor has done on one machine.
pub struct Life {
    pub object: ObjId,
    pub began: Time,
    /// `Time::NEVER` while it is there.
    pub ended: Time,
    pub state: Timeline<Option<StateId>>,
    pub is_hidden: Timeline<bool>,
    pub lines: Vec<Line>,
    /// By slot of the layout, and only for the end of the run.
    pub values: Vec<Timeline<Held>>,
}

/// The `Spawn` that made an actor: the name of the actor that called it, and its file and line.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Birthplace(pub String, pub String, pub u32);

pub struct Original {
    pub life: Life,
    pub name: String,
    pub class: ClassId,
    pub layout: Arc<Layout>,
    /// The longest time between two of its updates.
    pub interval: Time,
    /// It is neither torn off nor `bNetTemporary`.
    pub is_tied: bool,
    /// It is that, and replicated.
    pub is_followed: bool,
    /// When it first did something, or changed a replicated variable, after its start-up.
    pub stirred: Time,
    pub birthplace: Option<Birthplace>,
    pub unreplicated: BTreeMap<FieldId, Unreplicated>,
}

/// A variable of the server's actor that is not replicated, and that some script reads.
pub struct Unreplicated {
    /// The values that say nothing: the one that a copy starts with, and that of the map.
    pub pristine: Vec<Held>,
    pub has_moved_on: Timeline<bool>,
}

pub struct Copy {
    pub life: Life,
    /// Indices into the scenario's clients, and into the originals.
    pub client: usize,
    pub original: usize,
    /// The client had it before.
    pub is_repeat: bool,
    /// The client has owned it at some time.
    pub is_owned: bool,
    /// Where the client first wrote each variable. `None` if the engine did.
    pub written: BTreeMap<FieldId, Option<ScriptPlace>>,
    pub doubtful_reads: BTreeMap<FieldId, Vec<Read>>,
}

/// The first read of a variable in a time when the server had another value.
pub struct Read {
    pub time: Time,
    pub place: ScriptPlace,
    pub on_server: String,
    pub on_client: String,
}

impl Life {
    pub fn new(object: ObjId, began: Time) -> Life {
        let (state, is_hidden, lines, values) = Default::default();
        Life { object, began, ended: Time::NEVER, state, is_hidden, lines, values }
    }

    pub fn lines_of(&self, kind: Kind) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.kind == kind)
    }
}
