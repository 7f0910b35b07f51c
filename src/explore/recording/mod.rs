//! Records what each actor is and does on each machine in one run, for the checks to compare.
//!
//! A [`RecordedRun`] steps the simulation. After each tick of a machine it samples that machine's
//! actors, and takes its trace events and its VM's observations. `server` and `client` add those to
//! the [`Recording`]. Recording runs no script, so it does not change the run.
//!
//! Machines always differ for a while, because news takes time to travel. A **window** is the
//! longest that this alone can explain, and the checks that compare machines report only what lasts
//! longer. See [`Recording::window`].

mod actions;
mod client;
mod history;
mod recorder;
mod server;

use std::collections::BTreeMap;

use indexmap::IndexMap;

pub use actions::ActorAction;
pub use history::{ActorHistory, ClientCopy, ServerActor};
pub use recorder::{LAST_MOMENTS, RecordedRun};

use super::change_log::ChangeLog;
use crate::scenario::{Machine, Plan};
use crate::schema::{FuncId, Schema};
use crate::time::Time;
use crate::trace::{Fault, ScriptPlace};
use crate::vm::Loss;

/// The part of a window that depends on neither the network nor the actor.
const WINDOW_MARGIN: Time = Time::millis(500);

/// An actor that is updated less often than this is not compared, as the run would have to go on
/// for minutes to wait for it.
const UPDATE_INTERVAL_MAX: Time = Time::millis(20_000);

/// All that has been recorded of a run so far.
pub struct Recording<'p> {
    pub plan: &'p Plan,
    /// How far the run has been played.
    pub now: Time,
    /// A window without the actor's update interval.
    base_window: Time,
    /// Every actor that the server has had, in the order in which they appeared.
    pub server_actors: Vec<ServerActor>,
    /// Every copy that any client has had, in the order in which they arrived.
    pub copies: Vec<ClientCopy>,
    /// By client of the scenario.
    pub clients: Vec<ClientHistory>,
    /// The first fault of each line on each machine, by file, line and machine.
    pub faults: BTreeMap<(String, u32, Machine), (Time, Fault)>,
    /// The first call of each function that was lost in each way.
    pub lost_calls: IndexMap<(FuncId, Loss), LostCall>,
    /// The first duplicate from each call of `Spawn`, by its file and line.
    pub duplicates: IndexMap<(String, u32), DuplicateActor>,
}

/// What is recorded of a client's connection.
#[derive(Default)]
pub struct ClientHistory {
    /// When the server first let it into the present level.
    pub first_login: Option<Time>,
    /// Whether it may still be waiting for something that its link has lost.
    pub awaits_resend: ChangeLog<bool>,
}

/// A call that did nothing, or nothing on the machine that it was meant for.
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

impl<'p> Recording<'p> {
    fn new(plan: &'p Plan) -> Recording<'p> {
        Recording {
            plan,
            now: Time::ZERO,
            base_window: base_window(plan),
            server_actors: Vec::new(),
            copies: Vec::new(),
            clients: plan.scenario.clients.iter().map(|_| ClientHistory::default()).collect(),
            faults: BTreeMap::new(),
            lost_calls: IndexMap::new(),
            duplicates: IndexMap::new(),
        }
    }

    pub fn schema(&self) -> &'p Schema {
        &self.plan.game.program().schema
    }

    pub fn client_name(&self, client: usize) -> &'p str {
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
        original.is_synchronized && original.update_interval <= UPDATE_INTERVAL_MAX
    }

    /// Whether the copy is compared, and both it and its original existed for the last window.
    pub fn lasts_to_the_end(&self, copy: &ClientCopy) -> bool {
        self.is_compared(copy)
            && !copy.history.has_ended()
            && !self.original_of(copy).history.has_ended()
            && copy.history.began + self.window(copy) <= self.now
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
