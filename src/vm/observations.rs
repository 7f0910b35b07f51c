//! Observations of silent bugs, which `explore` weighs. Only an instrumented program leaves any.

use std::sync::Arc;

use super::{CHUNK, Call, Frame, Host, Vm};
use crate::heap::ObjId;
use crate::schema::{FieldId, FuncId, SiteKind};
use crate::source::{OrderedMap, Source, Span};
use crate::trace::Kind;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    /// Of an unreplicated variable of an actor.
    Read(ObjId, FieldId),
    /// Of any variable of an actor.
    Wrote(ObjId, FieldId),
    /// With the name of the actor that called `Spawn`.
    Spawned(ObjId, String),
    Lost(ObjId, FuncId, Loss),
    /// On the server: a call is lost as [`Loss::NotOwner`], which the player of that name made.
    Refused(ObjId, FuncId, String),
    /// A `state`, `event` or `sound` line, by its actor and its text.
    Line(Kind, String, String, LineCause),
}

/// Why a call did nothing, or nothing on the machine that it was meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loss {
    /// The server dropped it, as its sender does not own the actor.
    NotOwner,
    /// It arrived on a proxy, and is not simulated.
    NotSimulated,
    /// It was skipped on a proxy, and the caller went on with its zero result.
    ResultUsed,
    /// Its name says that it is for the server, but no replication statement has it.
    NotReplicated,
}

/// How a line came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LineCause {
    Script,
    /// A sound that the server sent, or that a prediction plays before the server sends it to the others.
    Sent,
    /// A sound that was over before this machine got to it, and so has no line in the trace.
    Missed,
}

/// A place in script.
#[derive(Clone, Debug)]
pub struct ScriptPlace {
    pub source: Arc<Source>,
    pub span: Span,
    /// `None` in a step.
    pub function: Option<FuncId>,
}

/// Each observation since they were last taken, with where it first came from.
pub type Observations = OrderedMap<Observation, Option<ScriptPlace>>;

impl<H: Host> Vm<H> {
    /// `observation` is called only in an instrumented program.
    #[inline]
    pub fn observe(&mut self, observation: impl FnOnce(&Self) -> Observation) {
        if self.observations.is_some() {
            self.keep(observation(self));
        }
    }

    fn keep(&mut self, observation: Observation) {
        if self
            .observations
            .as_ref()
            .is_some_and(|observations| !observations.contains_key(&observation))
        {
            // A line is the doing of the user's code, even if that went through the engine's.
            let is_to_blame = |frame: &&Frame| {
                !matches!(observation, Observation::Line(..))
                    || frame.function == CHUNK
                    || self.schema()[self.schema()[frame.function].class].own
            };
            let place =
                self.frames.iter().rev().find(is_to_blame).map(|frame| self.place_of(frame));
            self.observations.get_or_insert_default().insert(observation, place);
        }
    }

    pub(super) fn place_of(&self, frame: &Frame) -> ScriptPlace {
        let code = self.code_of(frame);
        let (source, span) =
            code.source.locate(code.sites[(frame.pc as usize).saturating_sub(1)].span);
        ScriptPlace {
            source,
            span,
            function: Some(frame.function).filter(|&function| function != CHUNK),
        }
    }

    pub fn take_observations(&mut self) -> Observations {
        self.observations.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Notes what is suspect about a call that script has made, and that stays on this machine.
    #[cold]
    pub(super) fn note_call(&mut self, call: Call, is_skipped: bool) {
        let caller =
            self.frames.last().map(|frame| self.code_of(frame).sites[frame.pc as usize - 1]);
        if self.schema().is_unlisted_server_call(&self.schema()[call.function]) {
            self.observe(|_| Observation::Lost(call.this, call.function, Loss::NotReplicated));
        } else if is_skipped && caller.is_some_and(|site| site.kind == SiteKind::ResultUsed) {
            self.observe(|_| Observation::Lost(call.this, call.function, Loss::ResultUsed));
        }
    }
}
