//! What is recorded of one variable of an actor: on the server, and on a client's copy.
//!
//! Nothing is kept of a variable until some script that matters touches it, since a game's actors
//! have hundreds each. Even then it is mostly when it was written and by which line. Values are
//! loaded only to be compared.

use smallvec::SmallVec;

use super::provenance::Provenance;
use crate::explore::change_log::ChangeLog;
use crate::explore::comparable::ComparableValue;
use crate::heap::ObjId;
use crate::schema::{CodeSite, FieldId, Type};
use crate::time::Time;
use crate::trace::ScriptPlace;
use crate::world::World;

/// After this many changes, a variable counts as one that keeps changing.
const RESTLESS_CHANGES: u32 = 4;

/// A variable of the server's actor.
#[derive(Clone, Default)]
pub struct ServerVariable {
    pub changes: ChangeTimes,
    /// The user's assignment that wrote it last, and when.
    pub last_write: Option<(CodeSite, Time)>,
    /// The last of those that did not go by the value that it had, as `+=` does.
    pub set_at: Option<CodeSite>,
    /// It is `None` until a client reads the variable.
    pub unsent: Option<UnsentValue>,
}

/// What a client misses of a variable that is not replicated.
#[derive(Clone)]
pub struct UnsentValue {
    /// The values that it has before any script changes it: the default, and what the map has set.
    pub initial_values: SmallVec<[ComparableValue; 1]>,
    /// Whether the server's value is none of those.
    pub is_changed: ChangeLog<bool>,
}

/// A variable that a client has written.
#[derive(Clone, Default)]
pub struct ClientVariable {
    /// The first write, if that is in the user's code.
    pub first_place: Option<ScriptPlace>,
    /// The first write went by the value that the variable had, as `-=` does.
    pub builds_on_first_value: bool,
    /// The user's code has written it in a call from the server.
    pub is_written_by_call: bool,
    pub changes: ChangeTimes,
    /// The rest is about the last write, and is kept only for the user's own variables.
    pub site: Option<CodeSite>,
    pub written_at: Time,
    pub provenance: Provenance,
    /// The replicated values that it was made from, and that may have been wrong then.
    pub inputs: SmallVec<[ReplicatedInput; 1]>,
    /// The time of the change after which it was last compared with the server's.
    pub compared_as_of: Option<Time>,
}

#[derive(Clone, Copy)]
pub struct ReplicatedInput {
    pub object: ObjId,
    pub field: FieldId,
    /// The digest of its value when it was last looked at.
    pub digest: u32,
    /// It still had its default when it was read. If not, it is a vector or a rotator.
    pub was_default: bool,
}

/// When a variable has changed.
#[derive(Clone, Default)]
pub struct ChangeTimes {
    pub last: Time,
    digest: u32,
    count: u32,
    longest_gap: Time,
}

/// The server and a client have both written a variable, and have been left with two values.
#[derive(Clone)]
pub struct Divergence {
    /// Neither has changed it since.
    pub since: Time,
    pub cause: DivergenceCause,
    /// The client's assignment.
    pub site: CodeSite,
    /// The two values, as text.
    pub on_server: String,
    pub on_client: String,
}

#[derive(Clone, Copy)]
pub enum DivergenceCause {
    /// The client's value comes from something that only this client has.
    Own(Provenance),
    /// It is made from that replicated variable, of which the client has a rounded value.
    Rounding(FieldId),
    /// The server has set it there, and the client has gone on from its own value.
    NeverSent(CodeSite),
}

impl ChangeTimes {
    /// Notes the value that a variable has after a write.
    pub fn sample(&mut self, world: &World, object: ObjId, field: FieldId, now: Time) {
        let digest = world.heap.digest(object, field);
        // An array is changed in place, or may be too large for its digest.
        let is_array = matches!(world.schema()[field].ty, Type::Array(_) | Type::Fixed(..));
        if self.count > 0 && digest == self.digest && !is_array {
            return;
        }
        if self.count > 0 {
            self.longest_gap = self.longest_gap.max(now - self.last);
        }
        (self.last, self.digest, self.count) = (now, digest, self.count + 1);
    }

    /// Whether it has come to rest by `end`, as opposed to being between two of its changes.
    pub fn has_settled(&self, end: Time, window: Time) -> bool {
        let usual_rest = if self.count < RESTLESS_CHANGES { Time::ZERO } else { self.longest_gap };
        end - self.last >= window.max(usual_rest * 3 / 2)
    }
}

impl UnsentValue {
    pub fn sample(&mut self, world: &mut World, actor: ObjId, field: FieldId, time: Time) {
        let value = unreplicated_value(world, actor, field);
        self.is_changed.record(time, !self.initial_values.contains(&value));
    }
}

/// The value of an unreplicated variable on one machine. References are left out, because each
/// machine is expected to point them at objects of its own.
pub fn unreplicated_value(world: &mut World, actor: ObjId, field: FieldId) -> ComparableValue {
    let words = SmallVec::<[u32; 4]>::from_slice(world.read_field(actor, field));
    ComparableValue::without_references(world.heap.load(world.schema()[field].ty, &words))
}

/// The value of a variable, for a report.
pub fn value_text(world: &World, object: ObjId, field: FieldId) -> String {
    world.display_value(world.schema()[field].ty, world.heap.field(object, field))
}
