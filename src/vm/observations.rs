//! Notes things that are no fault on one machine, but may be a bug on a network.
//!
//! A skipped call is fine, unless the client needed what it does. The VM cannot know that, so it
//! just notes the call and where it came from. `explore` takes these observations after each tick,
//! and compares them with what the other machines have. `accesses` has the same for variables.
//!
//! Only an instrumented program leaves any, and the others pay just for a test of an `Option`.
//! Equal observations are kept once, so a loop cannot pile them up.

use super::{CHUNK, Frame, Host, StackCall, Vm};
use crate::heap::ObjId;
use crate::schema::{FuncId, Schema, SiteKind};
use crate::source::OrderedMap;
use crate::trace::ScriptPlace;

/// Something that has happened on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    /// An actor has been spawned, by the actor of that name.
    Spawned(ObjId, String),
    /// On a client: a call on that actor is lost.
    Lost(ObjId, FuncId, Loss),
    /// On the server: a call from the player of that name is dropped, as [`Loss::NotOwner`].
    Refused(ObjId, FuncId, String),
    /// On the server: the user's code sends a client a call of that function.
    Sent(FuncId),
    /// On a client: a call that the user's code has sent has put that actor somewhere else.
    Moved(ObjId, FuncId),
    /// A sound was over before this machine got to it, and so has no line in the trace.
    MissedSound { actor: String, sound: String },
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
    /// It was skipped on a proxy, and gives no result that the caller uses.
    Skipped,
    /// Its name says that it is for the server, but no replication statement has it.
    NotReplicated,
}

/// Each observation since they were last taken, with the script that first led to it, if any did.
pub type Observations = OrderedMap<Observation, Option<ScriptPlace>>;

/// How many of a game's functions may lie between the user's code and what it is blamed for. One is
/// a helper, such as `TriggerEvent`. What lies deeper is the game's own behaviour.
const GAME_CALLS_BLAMED_MAX: usize = 1;

/// Which of the calls in progress, counting from the innermost, is the user's part in what happens
/// now. `None` stands for a step. An override that only passes the call on to `Super` has no part.
pub fn responsible_call(
    schema: &Schema,
    calls: impl Iterator<Item = Option<FuncId>>,
) -> Option<usize> {
    let depth_max = if schema.foreign_engine { GAME_CALLS_BLAMED_MAX } else { usize::MAX };
    let mut callee = None;
    for (depth, function) in calls.enumerate().take_while(|&(depth, _)| depth <= depth_max) {
        let Some(function) = function else { return Some(depth) };
        let passes_on = callee.replace(schema[function].name) == Some(schema[function].name);
        if schema.is_own(function) && !(passes_on && schema.foreign_engine) {
            return Some(depth);
        }
    }
    None
}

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
        let blames_user =
            matches!(observation, Observation::MissedSound { .. } | Observation::Sent(_));
        let blamed = if blames_user { self.responsible_frame() } else { self.frames.last() };
        let place = blamed.map(|frame| self.place_of(frame));
        self.observations.get_or_insert_default().insert(observation, place);
    }

    /// The innermost frame of the user's code, if that has asked for what is happening now.
    pub(super) fn responsible_frame(&self) -> Option<&Frame> {
        let functions = self.frames.iter().rev().map(|frame| frame.function);
        let depth =
            responsible_call(self.schema(), functions.map(|id| (id != CHUNK).then_some(id)));
        self.frames.iter().nth_back(depth?)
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
        } else if is_skipped && self.schema().is_own(call.function) {
            self.observe(|_| Observation::Lost(call.this, call.function, Loss::Skipped));
        }
    }
}
