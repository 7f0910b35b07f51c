//! Records what each actor is and does on each machine in one run, for the checks to compare.
//!
//! A [`RecordedRun`] steps the simulation. After each tick of a machine it looks at the actors that
//! the write barrier saw change, and takes the machine's trace events and its VM's observations.
//! `server` and `client` add those to the [`Recording`], `variables` and `provenance` follow single
//! values, `samples` has the replicated ones at the end, and `screens` compares what is drawn.
//! Recording runs no script, so it does not change the run.
//!
//! Machines always differ for a while, because news takes time to travel. A **window** is the
//! longest that this alone can explain, and the checks that compare machines report only what lasts
//! longer. See [`Recording::window`].

mod actions;
mod client;
mod client_values;
mod history;
mod provenance;
mod recorder;
mod samples;
mod screens;
mod server;
mod variables;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use actions::{ActionCause, ActorAction, is_games_state};
pub use history::{ActorHistory, ClientCopy, OutdatedRead, ServerActor};
pub use provenance::Provenance;
pub use recorder::{LAST_MOMENTS, RecordedRun};
pub use screens::TextDifference;
pub use variables::{Divergence, DivergenceCause};

use super::change_log::ChangeLog;
use crate::compile::Survey;
use crate::heap::math::Vector;
use crate::scenario::{Machine, Plan};
use crate::schema::{CodeSite, FieldId, FuncId, Schema};
use crate::source::{Map, OrderedMap, Set};
use crate::time::Time;
use crate::trace::{Fault, ScriptPlace};
use crate::vm::Loss;

/// The part of a window that depends on neither the network nor the actor.
const WINDOW_MARGIN: Time = Time::millis(500);

/// An actor that is updated less often than this is not compared, as the run would have to go on
/// for minutes to wait for it.
const UPDATE_INTERVAL_MAX: Time = Time::millis(20_000);

/// The same on a game's own scripts, whose runs cost far more, and whose pickups are that slow.
const HOSTED_UPDATE_INTERVAL_MAX: Time = Time::millis(1000);

/// All that has been recorded of a run so far.
#[derive(Clone)]
pub struct Recording {
    pub plan: Arc<Plan>,
    /// How far the run has been played.
    pub now: Time,
    /// A window without the actor's update interval.
    pub base_window: Time,
    /// Every actor that the server has had, in the order in which they appeared.
    pub server_actors: Vec<ServerActor>,
    /// Every copy that any client has had, in the order in which they arrived.
    pub copies: Vec<ClientCopy>,
    /// By client of the scenario.
    pub clients: Vec<ClientHistory>,
    /// The first fault of each line on each machine, by file, line and machine.
    pub faults: OrderedMap<(String, u32, Machine), (Time, Fault)>,
    /// The first call of each function that was lost in each way. The code of a state counts as a
    /// function that is skipped.
    pub lost_calls: OrderedMap<(FuncId, Loss), LostCall>,
    /// The first duplicate from each call of `Spawn`, by its file and line.
    pub duplicates: OrderedMap<(String, u32), DuplicateActor>,
    /// Where the user's code on the server first sent each function to a client.
    pub sent_calls: Map<FuncId, ScriptPlace>,
    pub moves: Vec<MoveByCall>,
    /// The first difference between screens at each call that draws.
    pub text_differences: BTreeMap<CodeSite, TextDifference>,
    /// The assignments that some client has run.
    pub client_sites: Set<CodeSite>,
    /// The variables that some client has given a value of its own, each with whether it owned the
    /// actor.
    pub kept_by_clients: Set<(FieldId, bool)>,
}

/// What is recorded of a client's connection.
#[derive(Clone, Default)]
pub struct ClientHistory {
    /// When the server first let it into the present level.
    pub first_login: Option<Time>,
    /// Whether it may still be waiting for something that its link has lost.
    pub awaits_resend: ChangeLog<bool>,
}

/// A call that did nothing, or nothing on the machine that it was meant for.
#[derive(Clone)]
pub struct LostCall {
    pub time: Time,
    /// The client that made it, or that it was for.
    pub client: usize,
    /// The actor that was called, as an index into `server_actors`.
    pub original: usize,
    /// The script that was running on the client, if any.
    pub place: Option<ScriptPlace>,
}

/// A client has had an actor that it spawned, and the server's from the same call, for a window.
#[derive(Clone)]
pub struct DuplicateActor {
    /// Since when it has had both.
    pub time: Time,
    /// The one from the server, as an index into `copies`.
    pub copy: usize,
    /// The name of the one that the client spawned.
    pub local_name: String,
    /// The call of `Spawn`.
    pub place: ScriptPlace,
}

/// A call from the server has put a copy somewhere else.
#[derive(Clone)]
pub struct MoveByCall {
    pub time: Time,
    /// An index into `copies`.
    pub copy: usize,
    pub function: FuncId,
    pub to: Vector,
}

impl Recording {
    fn new(plan: Arc<Plan>) -> Recording {
        Recording {
            now: Time::ZERO,
            base_window: base_window(&plan),
            server_actors: Vec::new(),
            copies: Vec::new(),
            clients: vec![ClientHistory::default(); plan.scenario.clients.len()],
            faults: OrderedMap::default(),
            lost_calls: OrderedMap::default(),
            duplicates: OrderedMap::default(),
            sent_calls: Map::default(),
            moves: Vec::new(),
            text_differences: BTreeMap::new(),
            client_sites: Set::default(),
            kept_by_clients: Set::default(),
            plan,
        }
    }

    pub fn schema(&self) -> &Schema {
        &self.plan.game.program().schema
    }

    pub fn survey(&self) -> &Survey {
        &self.plan.game.program().survey
    }

    pub fn client_name(&self, client: usize) -> &str {
        self.plan.machine_name(Machine::Client(client))
    }

    fn find_client(&self, name: &str) -> Option<usize> {
        self.plan.scenario.clients.iter().position(|client| client.name.value == name)
    }

    /// The server's actor of which `copy` is a copy.
    pub fn original_of(&self, copy: &ClientCopy) -> &ServerActor {
        &self.server_actors[copy.original]
    }

    /// How long the machines may differ about this actor just because news takes time.
    pub fn window(&self, copy: &ClientCopy) -> Time {
        self.base_window + self.original_of(copy).update_interval
    }

    /// Whether the server keeps this copy up to date, so that the two are meant to agree.
    pub fn is_compared(&self, copy: &ClientCopy) -> bool {
        let original = self.original_of(copy);
        let is_hosted = self.schema().foreign_engine;
        let interval_max = if is_hosted { HOSTED_UPDATE_INTERVAL_MAX } else { UPDATE_INTERVAL_MAX };
        original.is_synchronized && original.update_interval <= interval_max
    }

    /// Whether the copy is compared, and both it and its original existed for the last window.
    pub fn lasts_to_the_end(&self, copy: &ClientCopy) -> bool {
        self.is_compared(copy)
            && !copy.history.has_ended()
            && !self.original_of(copy).history.has_ended()
            && copy.history.began + self.window(copy) <= self.now
    }

    /// Until when the copy has been meant to follow its original.
    pub fn linked_until(&self, copy: &ClientCopy) -> Time {
        let original = self.original_of(copy);
        copy.history.ended.min(original.history.ended).min(original.detached_at).min(self.now)
    }
}

/// The margin, twice the worst round trip that any link ever has, and the longest stall.
fn base_window(plan: &Plan) -> Time {
    let scenario = &plan.scenario;
    let round_trip = (0..scenario.clients.len())
        .filter(|&client| scenario.clients[client].is_remote())
        .flat_map(|client| plan.link_settings(client))
        .map(|(_, link)| link.round_trip() + link.jitter * 2)
        .max();
    let stall = scenario.steps.iter().filter_map(|step| step.stall).max();
    WINDOW_MARGIN + round_trip.unwrap_or_default() * 2 + stall.unwrap_or_default()
}
