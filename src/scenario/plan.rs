//! A scenario bound to a program: classes found, properties tried, steps compiled.

use std::sync::Arc;

use super::bind::Binder;
use super::reader::Reader;
use super::{Link, Scenario, Spanned};
use crate::compile::{Chunk, ChunkKind, Externs};
use crate::heap::ObjId;
use crate::net::{ClientSetup, Fingerprint, Limits, Server, ServerSetup};
use crate::schema::ClassId;
use crate::source::{Diagnostic, Set, Source};
use crate::time::Time;
use crate::trace::Kinds;
use crate::vm::Random;
use crate::world::{Assets, Game, Login, NetMode, Placement, Setup, World};

/// Where a step runs. A client is an index into [`Scenario::clients`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine {
    Server,
    Client(usize),
}

impl Machine {
    /// Its place in [`Plan::machine_names`].
    pub fn index(self) -> usize {
        if let Machine::Client(client) = self { client + 1 } else { 0 }
    }
}

#[derive(Clone)]
pub struct Plan {
    pub game: Game,
    pub scenario: Scenario,
    pub placed: Arc<[Placement]>,
    pub spawned: Vec<Spawned>,
    /// By client.
    pub logins: Vec<Login>,
    /// For a player whom the scenario does not name.
    pub stranger: Login,
    /// By step of the scenario.
    pub steps: Vec<Step>,
    /// The names that steps can use: the clients', then the actors'.
    pub variables: Vec<(String, ClassId)>,
    externs: Arc<Externs>,
    assets: Arc<Assets>,
    reserved_names: Arc<Set<String>>,
    fingerprint: Fingerprint,
    game_type: ClassId,
    /// For the game's `InitGame`, with the mutators.
    options: Arc<str>,
}

/// An actor that the server spawns.
#[derive(Clone)]
pub struct Spawned {
    pub at: Spanned<Time>,
    pub placement: Placement,
    /// An index into [`Plan::variables`].
    pub owner: Option<Spanned<usize>>,
}

#[derive(Clone)]
pub struct Step {
    /// With whether `on` names the machine itself, which must then be in the game.
    pub machines: Vec<(Machine, bool)>,
    pub statements: Option<Chunk>,
    pub expectation: Option<Chunk>,
    pub agreement: Option<Chunk>,
}

impl Step {
    /// The clients and actors that its script names, as indices into [`Plan::variables`].
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        let chunks = [&self.statements, &self.expectation, &self.agreement].into_iter().flatten();
        chunks.flat_map(|chunk| &chunk.externs).map(|&(variable, _)| variable)
    }
}

impl Plan {
    pub fn new(scenario: Scenario, game: Game) -> Result<Plan, Vec<Diagnostic>> {
        let source = scenario.source.clone();
        let mut binder = Binder {
            reader: Reader { source: &source, errors: Vec::new() },
            game: &game,
            schema: &game.program().schema,
            variables: Vec::new(),
        };
        let logins: Vec<Login> =
            scenario.clients.iter().map(|client| binder.login(client)).collect();
        let placements = binder.placements(&scenario.actors);
        let (game_type, options) =
            (binder.game_type(&scenario, &placements), binder.options(&scenario));
        let (mut placed, mut spawned) = (Vec::new(), Vec::new());
        for (entry, placement) in scenario.actors.iter().zip(placements) {
            match &entry.at {
                Some(at) => spawned.push(Spawned {
                    at: at.clone(),
                    owner: entry.owner.as_ref().and_then(|owner| binder.variable(owner)),
                    placement,
                }),
                None => placed.push(placement),
            }
        }
        // With a class unknown, the steps that use its actor would fail too.
        let externs = Arc::new(Externs::new(binder.schema, &binder.variables));
        let usable = binder.reader.errors.is_empty().then_some(&*externs);
        let steps =
            scenario.steps.iter().map(|step| binder.step(step, &scenario, usable)).collect();
        let Binder { reader: Reader { mut errors, .. }, variables, .. } = binder;
        if !errors.is_empty() {
            errors.sort_by_key(|error| error.span.start);
            return Err(errors);
        }
        let reserved_names =
            variables[logins.len()..].iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
        let fingerprint = Fingerprint::new(&game.program().schema, &placed, &scenario.assets);
        let assets = Arc::new(scenario.assets.clone());
        Ok(Plan {
            game,
            scenario,
            placed: placed.into(),
            spawned,
            logins,
            stranger: Login::default(),
            steps,
            variables,
            externs,
            assets,
            reserved_names: Arc::new(reserved_names),
            fingerprint,
            game_type,
            options: options.into(),
        })
    }

    pub fn machine_name(&self, machine: Machine) -> &str {
        match machine {
            Machine::Server => "server",
            Machine::Client(client) => &self.scenario.clients[client].name.value,
        }
    }

    pub fn machine_names(&self) -> Vec<String> {
        std::iter::once("server".to_owned())
            .chain(self.scenario.clients.iter().map(|client| client.name.value.clone()))
            .collect()
    }

    pub fn has_checks(&self) -> bool {
        !self.scenario.is_lenient
            && self.steps.iter().any(|step| step.expectation.is_some() || step.agreement.is_some())
    }

    /// What a client's link is like from each time on, in order.
    pub fn link_settings(&self, client: usize) -> Vec<(Time, Link)> {
        let steps =
            self.scenario.steps.iter().zip(&self.steps).filter(|(_, step)| {
                step.machines.iter().any(|&(on, _)| on == Machine::Client(client))
            });
        let mut changes: Vec<_> = steps
            .filter_map(|(entry, _)| Some((entry.at.value, entry.link.as_ref()?.value)))
            .collect();
        changes.sort_by_key(|&(at, _)| at);
        let mut link = self.scenario.clients[client].link;
        let later = changes.into_iter().map(|(at, change)| {
            link = link.changed(change);
            (at, link)
        });
        std::iter::once((Time::ZERO, self.scenario.clients[client].link)).chain(later).collect()
    }

    /// Compiles script as the scenario's steps are.
    pub fn compile(&self, source: &Arc<Source>, kind: ChunkKind) -> Result<Chunk, Vec<Diagnostic>> {
        self.game.program().compile_chunk(
            source,
            kind,
            self.game.bindings.classes.actor,
            &self.externs,
        )
    }

    fn setup(&self, machine: Machine, kinds: Kinds) -> Setup {
        let scenario = &self.scenario;
        let (mode, rate, uptime) = match machine {
            Machine::Server => (scenario.net_mode(), scenario.rate, scenario.uptime),
            Machine::Client(client) => (
                NetMode::Client,
                scenario.clients[client].rate.unwrap_or(scenario.rate),
                Time::ZERO,
            ),
        };
        let (seed, assets, reserved_names) = (
            Random::derive(scenario.seed, self.machine_name(machine)),
            self.assets.clone(),
            self.reserved_names.clone(),
        );
        Setup {
            mode,
            seed,
            kinds,
            rate,
            uptime,
            server_rate: scenario.rate,
            server_time: uptime,
            assets,
            reserved_names,
            game_type: self.game_type,
            options: self.options.clone(),
            limits: scenario.limits,
        }
    }

    /// A server that has been through start-up, with its host logged in.
    pub fn start_server(&self, kinds: Kinds, password: String, limits: Limits) -> Server {
        let setup = ServerSetup {
            fingerprint: self.fingerprint.clone(),
            clock: self.scenario.clock,
            password,
            logins: self.logins.clone(),
            stranger: self.stranger.clone(),
            limits,
        };
        let mut server = Server::start(
            World::empty(&self.game, self.setup(Machine::Server, kinds)),
            &self.placed,
            setup,
        );
        for (login, _) in
            self.logins.iter().zip(&self.scenario.clients).filter(|(_, client)| client.is_host)
        {
            if let Err(why) = server.world.login(login, false) {
                server
                    .world
                    .fatal_for(ObjId::NONE, &format!("{} cannot join, as {why}", login.name));
            }
        }
        server
    }

    pub fn client_setup(&self, client: usize, kinds: Kinds, password: String) -> ClientSetup {
        let (entry, world) =
            (&self.scenario.clients[client], self.setup(Machine::Client(client), kinds));
        let (name, fingerprint, placements) =
            (entry.name.value.clone(), self.fingerprint.clone(), self.placed.clone());
        ClientSetup {
            name,
            password,
            fingerprint,
            world,
            placements,
            arrival_spread: entry.arrival_spread,
        }
    }
}
