//! A scenario bound to a program: its classes found, its properties checked, its steps compiled.
//!
//! `bind` makes a plan. A plan does not change while it is played, so any number of runs can
//! share one, though a run can go on under a copy that has more steps. It gives each machine its
//! configuration, and each driver what it needs to know of links and clocks.

use std::sync::Arc;

use super::{ClientEntry, Link, Scenario, Spanned};
use crate::compile::{Chunk, Externs};
use crate::config::{LevelConfig, MachineConfig, SERVER_NAME};
use crate::heap::{Heap, SaveError};
use crate::hosted::{Aim, InputChange};
use crate::net::{
    Client, ClientSetup, Fingerprint, Limits, Server, ServerSetup, SharedStart, StartRule,
};
use crate::schema::ClassId;
use crate::source::Diagnostic;
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::world::{Game, Login, NetMode, Placement};

/// Where a step runs. A client is an index into [`Scenario::clients`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Machine {
    Server,
    Client(usize),
}

impl Machine {
    pub fn client(self) -> Option<usize> {
        if let Machine::Client(client) = self { Some(client) } else { None }
    }

    /// Its position in [`Plan::machine_names`].
    pub fn index(self) -> usize {
        match self {
            Machine::Server => 0,
            Machine::Client(client) => client + 1,
        }
    }
}

/// A scenario that is ready to be played.
#[derive(Clone)]
pub struct Plan {
    pub game: Game,
    pub scenario: Scenario,
    /// The actors that are in the map from the start. They are those of `level`.
    pub placed: Arc<[Placement]>,
    /// The actors that the server spawns later.
    pub spawns: Vec<PlannedSpawn>,
    /// One for each step of the scenario, in the same order.
    pub steps: Vec<Arc<PlannedStep>>,
    /// The names that steps can use, with their classes: first the clients', then the actors'.
    pub variables: Vec<(String, ClassId)>,
    /// How each client of the scenario enters the game.
    pub(super) logins: Vec<Login>,
    /// How any other player does.
    pub(super) default_login: Login,
    /// `variables`, in the form that the compiler takes.
    pub(super) externs: Arc<Externs>,
    pub(super) level: LevelConfig,
    /// It digests every source, so it is worked out once for all machines.
    pub(super) fingerprint: Fingerprint,
    /// What its server starts from, if that is to be a fork. See [`Plan::start_to_share`].
    pub shared_start: Option<Arc<SharedStart>>,
}

/// An actor that the server spawns at a given time.
#[derive(Clone)]
pub struct PlannedSpawn {
    pub at: Spanned<Time>,
    pub placement: Placement,
    /// An index into [`Plan::variables`].
    pub owner: Option<Spanned<usize>>,
}

/// Where a step runs, and its compiled `do`, `expect` and `agree`.
#[derive(Clone)]
pub struct PlannedStep {
    pub machines: Vec<StepTarget>,
    pub statements: Option<Chunk>,
    pub expectation: Option<Chunk>,
    pub agreement: Option<Chunk>,
    pub input: Option<InputChange<Aim>>,
}

/// A machine on which a step runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct StepTarget {
    pub machine: Machine,
    /// The step fails if this machine is not in the game at the time. A client that only
    /// `"clients"` or `"all"` includes is not required.
    pub is_required: bool,
}

impl PlannedStep {
    pub fn runs_on(&self, machine: Machine) -> bool {
        self.machines.iter().any(|target| target.machine == machine)
    }

    /// The clients and actors that its script names, as indices into [`Plan::variables`].
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        let chunks = [&self.statements, &self.expectation, &self.agreement].into_iter().flatten();
        chunks.flat_map(|chunk| &chunk.externs).map(|&(variable, _)| variable)
    }
}

impl Plan {
    pub fn machine_name(&self, machine: Machine) -> &str {
        match machine {
            Machine::Server => SERVER_NAME,
            Machine::Client(client) => &self.scenario.clients[client].name.value,
        }
    }

    /// The heap that every world starts from. It serves to render the events of any of them.
    pub fn image(&self) -> &Heap {
        &self.game.program().image
    }

    /// The server's name, and then each client's.
    pub fn machine_names(&self) -> Vec<String> {
        let clients = self.scenario.clients.iter().map(|client| client.name.value.clone());
        std::iter::once(SERVER_NAME.to_owned()).chain(clients).collect()
    }

    /// Whether an index into [`Plan::variables`] stands for a client, as opposed to an actor.
    pub(super) fn is_client_variable(&self, variable: usize) -> bool {
        variable < self.logins.len()
    }

    /// Whether it has an `expect` or an `agree` that can fail a run.
    pub fn has_checks(&self) -> bool {
        !self.scenario.is_lenient
            && self.steps.iter().any(|step| step.expectation.is_some() || step.agreement.is_some())
    }

    /// What a client's link is like from each time on, in order of time.
    pub fn link_settings(&self, client: usize) -> Vec<(Time, Link)> {
        let mut changes = Vec::new();
        for (entry, step) in self.scenario.steps.iter().zip(&self.steps) {
            if let Some(change) = &entry.link
                && step.runs_on(Machine::Client(client))
            {
                changes.push((entry.at.value, change.value));
            }
        }
        changes.sort_by_key(|&(at, _)| at);
        let mut link = self.scenario.clients[client].link;
        let mut settings = vec![(Time::ZERO, link)];
        for (at, change) in changes {
            link = link.changed(change);
            settings.push((at, link));
        }
        settings
    }

    pub fn tick_rate(&self, machine: Machine) -> TickRate {
        match machine {
            Machine::Server => self.scenario.rate,
            Machine::Client(client) => {
                self.scenario.clients[client].rate.unwrap_or(self.scenario.rate)
            }
        }
    }

    /// The ticks a second of the scenario's fastest machine.
    pub fn fastest_tick_rate(&self) -> f64 {
        let clients = self.scenario.clients.iter().filter_map(|client| client.rate);
        clients.fold(self.scenario.rate.0, |fastest, rate| fastest.max(rate.0))
    }

    /// What a client's wall clock reads at a true time, given its `clock_offset` and `clock_drift`.
    pub fn wall_clock(&self, client: usize, time: Time) -> Time {
        let entry = &self.scenario.clients[client];
        time + entry.clock_offset + Time::from_seconds(time.seconds() * entry.clock_drift * 1e-6)
    }

    /// The client whose player sits at a machine. A server has one only if that is the host.
    pub fn player_at(&self, machine: Machine) -> Option<&ClientEntry> {
        match machine {
            Machine::Server => self.scenario.clients.iter().find(|client| client.is_host),
            Machine::Client(client) => Some(&self.scenario.clients[client]),
        }
    }

    /// The configuration of one machine, which has no password.
    pub fn machine_config(&self, machine: Machine, traced: Kinds) -> MachineConfig {
        let is_server = machine == Machine::Server;
        MachineConfig {
            game: self.game.for_machine(machine.index()),
            level: self.level.clone(),
            name: self.machine_name(machine).to_owned(),
            mode: if is_server { self.scenario.net_mode() } else { NetMode::Client },
            seed: self.scenario.seed,
            rate: self.tick_rate(machine),
            uptime: if is_server { self.scenario.uptime } else { Time::ZERO },
            traced,
            screen: self.player_at(machine).and_then(|client| client.screen),
            limits: self.scenario.limits,
            password: String::new(),
            settings: self.settings_of(machine),
        }
    }

    /// A server that has been through start-up, with its host, if it has one, logged in.
    pub fn start_server(&self, config: MachineConfig, limits: Limits) -> Server {
        let setup = self.server_setup(limits);
        let mut server = match &self.shared_start {
            Some(start) => start.start_server(config, setup),
            None => Server::start(config, setup),
        };
        self.seat_host(&mut server);
        server
    }

    /// As much of the server's start-up as all seeds have in common, for the runs of this plan and
    /// of its [variants](Plan::variant) that trace these kinds.
    pub fn start_to_share(&self, traced: Kinds) -> Option<Arc<SharedStart>> {
        SharedStart::new(&self.machine_config(Machine::Server, traced)).map(Arc::new)
    }

    /// The plan of a scenario that differs from this one's only in its seed, its uptime, its
    /// duration, its steps and its remote clients.
    pub fn variant(&self, scenario: Scenario) -> Result<Plan, Vec<Diagnostic>> {
        let plan = Plan::new(scenario, self.game.clone())?;
        Ok(Plan { shared_start: self.shared_start.clone(), ..plan })
    }

    /// As [`Plan::start_server`], from a saved world. It also gives notes on what has changed.
    pub fn restore_server(
        &self,
        config: MachineConfig,
        limits: Limits,
        bytes: &[u8],
    ) -> Result<(Server, Vec<String>), SaveError> {
        let (mut server, notes) = Server::restore(config, self.server_setup(limits), bytes)?;
        self.seat_host(&mut server);
        Ok((server, notes))
    }

    /// Has a server go on with this plan's scripts, or says why it cannot.
    pub fn reload_server(&self, server: &mut Server) -> Result<Vec<String>, String> {
        let setup = self.server_setup(server.limits());
        server.reload(&self.machine_config(Machine::Server, Kinds::NONE), setup)
    }

    /// Has this plan's scripts ready for when the client's server has them too.
    pub fn offer_to_client(&self, index: usize, client: &mut Client) {
        let scripts = self.machine_config(Machine::Client(index), Kinds::NONE);
        client.offer_scripts(scripts, self.fingerprint.clone());
    }

    fn server_setup(&self, limits: Limits) -> ServerSetup {
        ServerSetup {
            fingerprint: self.fingerprint.clone(),
            clock: self.scenario.clock,
            logins: self.logins.clone(),
            default_login: self.default_login.clone(),
            limits,
        }
    }

    fn seat_host(&self, server: &mut Server) {
        for (login, client) in self.logins.iter().zip(&self.scenario.clients) {
            if client.is_host && !server.has_host() {
                server.login_host_or_fault(login.clone());
            }
        }
    }

    /// One of the scenario's clients, about to ask to join.
    pub fn start_client(&self, client: usize, config: MachineConfig, start: StartRule) -> Client {
        let setup = ClientSetup {
            fingerprint: self.fingerprint.clone(),
            start,
            arrival_spread: self.scenario.clients[client].arrival_spread,
        };
        Client::new(config, setup)
    }
}
