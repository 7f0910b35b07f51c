//! Runs a server and its clients in one process and in virtual time.
//!
//! The simulator is a driver: it gives each endpoint its ticks, and carries the packets over
//! modelled links. It jumps from one tick to the next, whichever machine's that is. At one instant
//! the server ticks first, and then the clients in the order of the file.
//!
//! A tick has two stages. It is **played**, which changes only its own machine, and then **taken
//! in**, which records its events and sends its packets. One follows the other at once, unless the
//! caller has used `lookahead` to play several machines at the same time.
//!
//! Invariant: the machines share nothing but the bytes that their links carry, and a run depends
//! on nothing but its plan. So a clone of a simulation goes on exactly as the original does.

pub mod bandwidth;
mod client;
mod client_process;
pub mod golden;
pub mod link;
mod lookahead;
mod observer;
mod origins;
mod recorder;
mod report;
mod server;
#[cfg(test)]
mod tests;
pub mod why;

use std::sync::Arc;

use smallvec::SmallVec;

pub use lookahead::Job;
pub use observer::{LinkUsage, Observer};
pub use recorder::{Record, RunOutcome};

use crate::net::Limits;
use crate::scenario::{Machine, Plan};
use crate::time::Time;
use crate::trace::Kinds;
use crate::vm::CoverageCounts;
use crate::world::World;
use client::{ClientView, SimulatedClient};
use observer::TickRecords;
use recorder::RunRecorder;
use report::TickReport;
use server::{PlayedServerTick, ServerProcess};

/// One run of a plan. Cloning it forks the run, with its worlds, endpoints, links and directors.
#[derive(Clone)]
pub struct Simulation {
    plan: Arc<Plan>,
    server: ServerProcess,
    /// The scenario's clients that connect at some time, which leaves out a host.
    clients: Vec<SimulatedClient>,
    recorder: RunRecorder,
    pub observer: Option<Observer>,
    /// The scenario time of the latest tick.
    pub now: Time,
}

impl Simulation {
    /// Takes the server through start-up. Only events of the `traced` kinds are recorded.
    pub fn new(plan: &Plan, traced: Kinds) -> Simulation {
        Simulation::observed(plan, traced, None)
    }

    /// Like [`Simulation::new`], with someone listening in on the links.
    pub fn observed(plan: &Plan, traced: Kinds, observer: Option<Observer>) -> Simulation {
        let plan = &Arc::new(plan.clone());
        let limits = Limits::simulated(plan.fastest_tick_rate());
        let mut server = plan.start_server(plan.machine_config(Machine::Server, traced), limits);
        let mut recorder = RunRecorder::new(plan);
        let mut start_up = TickReport::new(Machine::Server, Time::ZERO);
        start_up.collect(&mut server.world, &[]);
        recorder.record(start_up);
        recorder.count_coverage(&mut server.world, Machine::Server);
        let clients = (0..plan.scenario.clients.len())
            .filter(|&index| plan.scenario.clients[index].is_remote())
            .map(|index| SimulatedClient::new(plan, index, traced, observer.is_some()))
            .collect();
        let mut simulation = Simulation {
            plan: plan.clone(),
            server: ServerProcess::new(plan, server),
            clients,
            recorder,
            observer,
            now: Time::ZERO,
        };
        simulation.observe_server(0);
        simulation
    }

    /// Runs a whole plan, handing each record to `sink`.
    pub fn run(plan: &Plan, traced: Kinds, sink: impl FnMut(Record)) -> RunOutcome {
        Simulation::run_with(plan, traced, |_| {}, sink)
    }

    /// Like [`Simulation::run`], but each advance follows `before_instant`, which may play ahead.
    pub fn run_with(
        plan: &Plan,
        traced: Kinds,
        mut before_instant: impl FnMut(&mut Simulation),
        mut sink: impl FnMut(Record),
    ) -> RunOutcome {
        let mut simulation = Simulation::new(plan, traced);
        loop {
            for record in simulation.take_records() {
                sink(record);
            }
            before_instant(&mut simulation);
            if !simulation.advance(plan.scenario.duration) {
                return simulation.finish();
            }
        }
    }

    /// Runs the machines that tick next. It does nothing and gives false if that would be after
    /// `end`, or if a machine cannot go on.
    pub fn advance(&mut self, end: Time) -> bool {
        let now = self.next_time();
        if !end.meets(now) || self.recorder.is_aborted {
            return false;
        }
        self.now = now;
        if now == self.server.next_time(&self.plan) {
            let first = self.recorder.records.len();
            self.tick_server();
            self.observe_server(first);
        }
        for client in &mut self.clients {
            if client.process.next_time() == now && !self.recorder.is_halted {
                let first = self.recorder.records.len();
                client.tick(&mut self.server.endpoint, &mut self.recorder);
                if let Some(observer) = &mut self.observer {
                    let mut records = TickRecords { all: &mut self.recorder.records, first, now };
                    observer.after_client_tick(&mut self.server.endpoint, client, &mut records);
                }
            }
        }
        true
    }

    /// The scenario time of the next tick that has not been taken in, whichever machine's that is.
    fn next_time(&self) -> Time {
        let clients = self.clients.iter().map(|client| client.process.next_time());
        clients.fold(self.server.next_time(&self.plan), Time::min)
    }

    /// Shows the observer the server's latest tick, which has made the records from `first` on.
    fn observe_server(&mut self, first: usize) {
        if let Some(observer) = &mut self.observer {
            let mut records = TickRecords { all: &mut self.recorder.records, first, now: self.now };
            observer.after_server_tick(&mut self.server.endpoint, &mut self.clients, &mut records);
        }
    }

    fn tick_server(&mut self) {
        let links = self.clients.iter().filter_map(|client| client.link.as_ref());
        let PlayedServerTick { report, mut packets, farewells } =
            self.server.take_tick(&self.plan, links);
        let endpoint = &mut self.server.endpoint;
        self.recorder.record(report);
        self.recorder.count_coverage(&mut endpoint.world, Machine::Server);
        for client in &mut self.clients {
            client.after_server_tick(endpoint, &mut packets, self.now);
            for (connection, farewell) in &farewells {
                client.take_farewell(*connection, farewell, self.now);
            }
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// Goes on under `plan`, exactly as if the run had had that plan from the start. It must be
    /// the present plan with more steps and with other times of joining and leaving, all of which
    /// are still to come. A link may change only after [`Simulation::last_arrival`].
    pub fn extend_plan(&mut self, plan: Arc<Plan>) {
        let first_new = self.plan.steps.len();
        self.server.director.add_steps(&plan, first_new);
        for client in &mut self.clients {
            client.extend_plan(&plan, first_new);
        }
        self.recorder.plan = plan.clone();
        self.plan = plan;
    }

    /// When the last of the packets that are now on their way will arrive.
    pub fn last_arrival(&self) -> Time {
        self.clients.iter().map(SimulatedClient::last_arrival).fold(self.now, Time::max)
    }

    /// Whether a machine cannot go on.
    pub fn is_aborted(&self) -> bool {
        self.recorder.is_aborted
    }

    /// What of the user's code has run since this was last called.
    pub fn take_coverage(&mut self) -> CoverageCounts {
        std::mem::take(&mut self.recorder.outcome.coverage)
    }

    /// Takes what has been recorded since the last call.
    pub fn take_records(&mut self) -> impl Iterator<Item = Record> {
        self.recorder.records.drain(..)
    }

    /// The server's world, and the clients that connect at some time.
    pub fn machines(&mut self) -> (&mut World, impl Iterator<Item = ClientView<'_>>) {
        let (server, now) = (&mut self.server.endpoint, self.now);
        let views: SmallVec<[ClientView<'_>; 8]> =
            self.clients.iter_mut().map(|client| client.view(server, now)).collect();
        (&mut server.world, views.into_iter())
    }

    /// The world of each machine that has one.
    #[cfg(any(test, feature = "dap"))]
    pub fn worlds(&mut self) -> impl Iterator<Item = (Machine, &mut World)> {
        let (server, clients) = self.machines();
        let clients =
            clients.filter_map(|client| Some((Machine::Client(client.index), client.world?)));
        std::iter::once((Machine::Server, server)).chain(clients)
    }

    /// Ends the run: fails the steps that never ran, and compares the values of each `agree`. The
    /// worlds just stop, so no script runs.
    pub fn finish(mut self) -> RunOutcome {
        if !self.recorder.is_aborted {
            let end = self.plan.scenario.duration.just_after();
            let why = "it has no tick from then to the end";
            self.recorder.fail_steps_before(&mut self.server.director, end, why);
            for client in &mut self.clients {
                client.finish(end, &mut self.recorder);
            }
        }
        self.recorder.finish()
    }
}
