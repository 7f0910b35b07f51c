//! Notes things that are no fault on one machine, but may be a bug on a network.
//!
//! Reading a variable is fine, unless only the server has changed it. The VM cannot know that, so
//! it just notes the read and where it came from. `explore` takes these observations after each
//! tick, and compares them with what the other machines have.
//!
//! Only an instrumented program leaves any, and the others pay just for a test of an `Option`.
//! Equal observations are kept once, so a loop cannot pile them up.

use super::{CHUNK, Frame, Host, StackCall, Vm};
use crate::heap::ObjId;
use crate::schema::{FieldId, FuncId, SiteKind};
use crate::source::OrderedMap;
use crate::trace::{EventKind, ScriptPlace};

/// Something that has happened on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    /// A script has read an unreplicated variable of an actor.
    Read(ObjId, FieldId),
    /// A script has written any variable of an actor.
    Wrote(ObjId, FieldId),
    /// An actor has been spawned, by the actor of that name.
    Spawned(ObjId, String),
    /// On a client: a call on that actor is lost.
    Lost(ObjId, FuncId, Loss),
    /// On the server: a call from the player of that name is dropped, as [`Loss::NotOwner`].
    Refused(ObjId, FuncId, String),
    /// A `state`, `event` or `sound` line of the trace, with its actor's name and its text.
    Action(EventKind, String, String, ActionCause),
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

/// How a line of the trace came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ActionCause {
    /// This machine's own script or engine did it.
    Script,
    /// A sound that the server sent, or that a prediction plays before the server sends it to the
    /// other clients.
    Sent,
    /// A sound that was over before this machine got to it, and so has no line in the trace.
    Missed,
}

/// Each observation since they were last taken, with the script that first led to it, if any did.
pub type Observations = OrderedMap<Observation, Option<ScriptPlace>>;

impl<H: Host> Vm<H> {
    /// Notes an observation. The closure that makes it is called only in an instrumented program.
    #[inline]
    pub fn observe(&mut self, observation: impl FnOnce(&Self) -> Observation) {
        if self.observations.is_some() {
            self.add_observation(observation(self));
        }
    }

    fn add_observation(&mut self, observation: Observation) {
        if self.observations.as_ref().is_some_and(|known| known.contains_key(&observation)) {
            return;
        }
        // A line is blamed on the user's code, even if that went through the engine's scripts.
        let is_line = matches!(observation, Observation::Action(..));
        let blamed = self.frames.iter().rfind(|frame| !is_line || self.runs_user_code(frame));
        let place = blamed.map(|frame| self.place_of(frame));
        self.observations.get_or_insert_default().insert(observation, place);
    }

    /// The place of the op that a frame is in.
    pub(super) fn place_of(&self, frame: &Frame) -> ScriptPlace {
        let code = self.code_of(frame);
        let site = &code.sites[(frame.pc as usize).saturating_sub(1)];
        let (source, span) = code.source.locate(site.span);
        let function = (frame.function != CHUNK).then_some(frame.function);
        ScriptPlace { source, span, function }
    }

    /// Returns the observations since the last call, in the order in which they were made.
    pub fn take_observations(&mut self) -> Observations {
        self.observations.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Notes what is suspect about a call that script has made, and that stays on this machine.
    #[cold]
    pub(super) fn observe_local_call(&mut self, call: StackCall, is_skipped: bool) {
        let is_result_used = self.frames.last().is_some_and(|caller| {
            self.code_of(caller).sites[caller.pc as usize - 1].kind == SiteKind::ResultUsed
        });
        if self.schema().is_unlisted_server_call(&self.schema()[call.function]) {
            self.observe(|_| Observation::Lost(call.this, call.function, Loss::NotReplicated));
        } else if is_skipped && is_result_used {
            self.observe(|_| Observation::Lost(call.this, call.function, Loss::ResultUsed));
        }
    }
}
