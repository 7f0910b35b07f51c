//! What is recorded of one actor: on the server, and on each client that has a copy of it.
//!
//! Both kinds have an [`ActorHistory`], which is the part that the checks compare.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::actions::ActorAction;
use crate::explore::change_log::ChangeLog;
use crate::explore::comparable::ComparableValue;
use crate::heap::ObjId;
use crate::net::Layout;
use crate::schema::{ClassId, FieldId, StateId};
use crate::time::Time;
use crate::trace::{EventKind, ScriptPlace};
use crate::world::World;

/// What an actor has been and done on one machine.
pub struct ActorHistory {
    /// Its id on that machine.
    pub object: ObjId,
    /// When it was spawned, or arrived from the server.
    pub began: Time,
    /// When it was destroyed, or its client left. [`Time::NEVER`] while it exists.
    pub ended: Time,
    pub state: ChangeLog<Option<StateId>>,
    pub is_hidden: ChangeLog<bool>,
    pub actions: Vec<ActorAction>,
    /// Its replicated variables, by slot of its layout. Only the end of the run is recorded.
    pub values: Vec<ChangeLog<ComparableValue>>,
}

/// An actor of the server.
pub struct ServerActor {
    pub history: ActorHistory,
    /// Its copies have the same name, which is how they are matched with it.
    pub name: String,
    pub class: ClassId,
    /// Which of its variables replicate, and on what conditions.
    pub layout: Arc<Layout>,
    /// The longest time between two updates that its `NetUpdateFrequency` has allowed so far.
    pub update_interval: Time,
    /// It is torn off or `bNetTemporary`, so its copies are meant to go their own way.
    pub is_detached: bool,
    /// It is replicated and not detached, so its copies are meant to follow it.
    pub is_synchronized: bool,
    /// When it first acted or wrote a replicated variable, not counting its start-up. A client that
    /// gets it before then has missed nothing.
    pub first_activity: Time,
    pub spawn_site: Option<SpawnSite>,
    /// Those of its variables that some script reads, and that are not replicated.
    pub unreplicated: BTreeMap<FieldId, UnreplicatedVariable>,
}

/// A variable of the server's actor whose changes no client hears of.
pub struct UnreplicatedVariable {
    /// The values that it has before any script changes it: the default, and what the map has set.
    pub initial_values: Vec<ComparableValue>,
    /// Whether the server's value is none of those.
    pub is_changed: ChangeLog<bool>,
}

/// A client's copy of an actor of the server. If the client loses the actor and gets it again, that
/// is another copy.
pub struct ClientCopy {
    pub history: ActorHistory,
    /// An index into the scenario's clients.
    pub client: usize,
    /// An index into the recording's `server_actors`.
    pub original: usize,
    /// The client has had a copy of this actor before.
    pub is_repeat: bool,
    /// When the server first let its client into this level.
    pub first_login: Option<Time>,
    /// The client has owned it at some time.
    pub is_owned: bool,
    /// Where the client first wrote each variable. `None` if the engine wrote it.
    pub written: BTreeMap<FieldId, Option<ScriptPlace>>,
    pub outdated_reads: BTreeMap<FieldId, Vec<OutdatedRead>>,
}

/// A client has read an initial value while the server had changed it. Only the first such read is
/// kept for each period in which the server's value was a changed one.
pub struct OutdatedRead {
    pub time: Time,
    pub place: ScriptPlace,
    /// The two values, as text.
    pub on_server: String,
    pub on_client: String,
}

/// The call of `Spawn` that made an actor, in terms that are the same on every machine.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SpawnSite {
    /// The name of the actor that made the call.
    pub spawner: String,
    pub file: String,
    pub line: u32,
}

impl SpawnSite {
    /// Returns `None` for a `Spawn` in a step or by the engine, which no two machines share.
    pub(super) fn new(spawner: &str, place: Option<&ScriptPlace>) -> Option<SpawnSite> {
        let ScriptPlace { source, span, .. } = place.filter(|place| place.function.is_some())?;
        let line = source.line(span.start);
        Some(SpawnSite { spawner: spawner.to_owned(), file: source.path.clone(), line })
    }
}

impl ActorHistory {
    pub(super) fn new(object: ObjId, began: Time) -> ActorHistory {
        ActorHistory {
            object,
            began,
            ended: Time::NEVER,
            state: ChangeLog::default(),
            is_hidden: ChangeLog::default(),
            actions: Vec::new(),
            values: Vec::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended != Time::NEVER
    }

    pub fn actions_of(&self, kind: EventKind) -> impl Iterator<Item = &ActorAction> {
        self.actions.iter().filter(move |action| action.kind == kind)
    }

    /// Records the actor's present state and visibility.
    pub(super) fn sample(&mut self, world: &World, now: Time) {
        self.state.record(now, world.heap.header(self.object).state);
        self.is_hidden.record(now, world.get(self.object, world.bindings().actor.hidden));
    }

    /// Records the present value of each replicated variable.
    pub(super) fn sample_values(&mut self, world: &mut World, layout: &Layout, now: Time) {
        self.values.resize_with(layout.slots.len(), ChangeLog::default);
        for (slot, values) in layout.slots.iter().zip(&mut self.values) {
            // This brings the variable up to date. A slot may be just one element of it.
            world.read_field(self.object, slot.field);
            let value = slot.read(&world.heap, self.object);
            values.record(now, ComparableValue::new(&world.heap, value));
        }
    }
}

/// The value of an unreplicated variable on one machine. References are left out, because each
/// machine is expected to point them at objects of its own.
pub(super) fn unreplicated_value(
    world: &mut World,
    actor: ObjId,
    field: FieldId,
) -> ComparableValue {
    let words = smallvec::SmallVec::<[u32; 4]>::from_slice(world.read_field(actor, field));
    ComparableValue::without_references(world.heap.load(world.schema()[field].ty, &words))
}
