//! What is recorded of one actor: on the server, and on each client that has a copy of it.
//!
//! Both kinds have an [`ActorHistory`], which is the part that the checks compare.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::actions::ActorAction;
use super::samples::ValueSamples;
use super::variables::{ClientVariable, Divergence, ServerVariable};
use crate::explore::change_log::ChangeLog;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::schema::{ClassId, CodeSite, FieldId, StateId};
use crate::time::Time;
use crate::trace::{EventKind, ScriptPlace};
use crate::world::{Layout, World};

/// What an actor has been and done on one machine.
#[derive(Clone)]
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
    /// The slots of its layout that are [compared](ServerActor::compared_slots). Only the end of
    /// the run is recorded.
    pub values: ValueSamples,
}

/// An actor of the server.
#[derive(Clone)]
pub struct ServerActor {
    pub history: ActorHistory,
    /// Its copies have the same name, which is how they are matched with it.
    pub name: String,
    pub class: ClassId,
    /// Which of its variables replicate, and on what conditions.
    pub layout: Arc<Layout>,
    /// The longest time between two updates that its `NetUpdateFrequency` has allowed so far.
    pub update_interval: Time,
    /// Since when it has been torn off or `bNetTemporary`, so that its copies are meant to go their
    /// own way. It is [`Time::NEVER`] if it is neither.
    pub detached_at: Time,
    /// It is replicated and not detached, so its copies are meant to follow it.
    pub is_synchronized: bool,
    /// Each time that it has acted, or the user's code has written a replicated variable of it, not
    /// counting its start-up. A client that gets it before the first has missed nothing.
    pub activity: Vec<Time>,
    pub spawn_site: Option<SpawnSite>,
    /// The variables that the user's code has written, or that a client has read.
    pub variables: BTreeMap<FieldId, ServerVariable>,
    /// The slots that the user has a part in. They are chosen as the run goes quiet.
    pub compared_slots: Vec<usize>,
    /// Where it has been, if it is a pawn or has an owner.
    pub trail: ChangeLog<Vector>,
}

/// A client's copy of an actor of the server. If the client loses the actor and gets it again, that
/// is another copy.
#[derive(Clone)]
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
    /// The variables that the client has written.
    pub written: BTreeMap<FieldId, ClientVariable>,
    /// The unreplicated variables that the user's code has read.
    pub read: BTreeSet<FieldId>,
    pub outdated_reads: BTreeMap<FieldId, Vec<OutdatedRead>>,
    /// The variables that both machines have written, and that have come to rest apart.
    pub divergences: BTreeMap<FieldId, Divergence>,
    pub catch_up: Option<CatchUp>,
    pub undone_writes: Vec<UndoneWrite>,
}

/// On arriving, a copy has counted step by step up to where a replicated counter had long been.
#[derive(Clone)]
pub struct CatchUp {
    pub counter: FieldId,
    pub steps: i32,
    pub site: CodeSite,
}

/// A call from the server has written a replicated variable, and an update has taken that back.
#[derive(Clone)]
pub struct UndoneWrite {
    pub time: Time,
    pub field: FieldId,
    pub site: CodeSite,
    /// The two values, as text.
    pub on_server: String,
    pub on_client: String,
}

/// A client has read an initial value while the server had changed it. Only the first such read is
/// kept for each period in which the server's value was a changed one.
#[derive(Clone)]
pub struct OutdatedRead {
    pub time: Time,
    pub site: CodeSite,
    /// The assignment with which the server had last given it a value, if it is the user's.
    pub server_site: Option<CodeSite>,
    /// The two values, as text.
    pub on_server: String,
    pub on_client: String,
}

/// The call of `Spawn` that made an actor, in terms that are the same on every machine.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SpawnSite {
    /// The name of the actor that made the call.
    pub spawner: String,
    pub class: ClassId,
    pub file: String,
    pub line: u32,
}

impl SpawnSite {
    /// Returns `None` for a `Spawn` in a step or by the engine, which no two machines share.
    pub(super) fn new(
        spawner: &str,
        class: ClassId,
        place: Option<&ScriptPlace>,
    ) -> Option<SpawnSite> {
        let ScriptPlace { source, span, .. } = place.filter(|place| place.function.is_some())?;
        let line = source.line(span.start);
        Some(SpawnSite { spawner: spawner.to_owned(), class, file: source.path.clone(), line })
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
            values: ValueSamples::default(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended != Time::NEVER
    }

    pub fn actions_of(&self, kind: EventKind) -> impl Iterator<Item = &ActorAction> {
        self.actions.iter().filter(move |action| action.kind == kind)
    }

    /// The actions at `time` or later.
    pub fn actions_since(&self, time: Time) -> &[ActorAction] {
        &self.actions[self.actions.partition_point(|action| action.time < time)..]
    }

    /// Records the actor's present state and visibility.
    pub(super) fn sample(&mut self, world: &World, now: Time) {
        self.state.record(now, world.heap.header(self.object).state);
        self.is_hidden.record(now, world.get(self.object, world.bindings().actor.hidden));
    }
}

impl ServerActor {
    pub fn first_activity(&self) -> Time {
        self.activity.first().copied().unwrap_or(Time::NEVER)
    }

    /// Its last activity up to `time`.
    pub fn activity_before(&self, time: Time) -> Option<Time> {
        self.activity[..self.activity.partition_point(|&other| other <= time)].last().copied()
    }
}
