//! One machine's actors: their lives, their turns, and the natives of `Engine`.
//!
//! A world is handed its ticks, and knows no other machine. What must reach one goes into its
//! outbox, which `net` drains.

mod animation;
mod assets;
mod bindings;
mod collision;
mod grid;
mod hosted;
mod iterators;
mod lifecycle;
mod natives;
mod physics;
mod players;
mod prediction;
mod remote;
mod schedule;
mod shared_clock;
mod sound;
mod turn;
mod waits;

use std::sync::Arc;

pub use assets::Assets;
pub use bindings::Bindings;
pub use lifecycle::{Placement, Property};
pub use players::{Login, PlayerId};
pub use prediction::{Answer, Cue, Predicted, Verdict};
pub use remote::{Outgoing, RemoteCall, Viewer};

use crate::compile::Program;
use crate::heap::{ObjId, ObjectFlags, Var, Words};
use crate::schema::{ClassId, FuncId, Hook};
use crate::source::{Diagnostic, Map, Name, Set};
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::vm::{Call, CodePosition, FaultPolicy, Host, Native, Runtime, ScriptLimits, Vm};

pub type World = Vm<Engine>;

/// `ENetRole`.
pub mod role {
    pub const NONE: u8 = 0;
    pub const DUMB_PROXY: u8 = 1;
    pub const SIMULATED_PROXY: u8 = 2;
    pub const AUTONOMOUS_PROXY: u8 = 3;
    pub const AUTHORITY: u8 = 4;
}

/// `ENetMode`, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetMode {
    Standalone,
    Dedicated,
    Listen,
    Client,
}

/// A program whose natives, events and variables the engine has found. Shared by its worlds.
#[derive(Clone)]
pub struct Game {
    runtime: Runtime<Engine>,
    pub bindings: Bindings,
}

impl Game {
    /// Its worlds give up on an event that keeps running away.
    pub fn link(program: Arc<Program>) -> Result<Game, Box<Diagnostic>> {
        Ok(Game::link_with(program, Vec::new())?.with_policy(FaultPolicy::GiveUp))
    }

    /// For a host, whose `own` natives take the place of ours. Its worlds go on after any fault,
    /// since it sets the limits and sees each fault.
    pub fn link_with(
        program: Arc<Program>,
        own: Vec<(FuncId, Native<Engine>)>,
    ) -> Result<Game, Box<Diagnostic>> {
        let bindings = Bindings::find(&program.schema)?;
        Ok(Game { runtime: Runtime::new(program, natives::all(), own), bindings })
    }

    /// The same game, whose worlds follow `policy` after a fatal fault.
    pub fn with_policy(mut self, policy: FaultPolicy) -> Game {
        self.runtime.policy = policy;
        self
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.runtime.program
    }
}

/// What a world is made from, besides its game.
#[derive(Clone)]
pub struct Setup {
    pub mode: NetMode,
    pub seed: u64,
    pub kinds: Kinds,
    pub rate: TickRate,
    /// `Level.TimeSeconds` at start-up.
    pub uptime: Time,
    /// The server's tick rate, and `Level.ServerTime` at start-up.
    pub server_rate: TickRate,
    pub server_time: Time,
    pub assets: Arc<Assets>,
    /// The names, in lower case, that the scenario has given or will give to actors.
    pub reserved_names: Arc<Set<String>>,
    /// The class of `Level.Game`, unless one is placed, and what its `InitGame` is given.
    pub game_type: ClassId,
    pub options: Arc<str>,
    pub limits: ScriptLimits,
}

/// The part of a world that is not script.
#[derive(Clone)]
pub struct Engine {
    pub bound: Bindings,
    pub setup: Setup,
    /// `Level.TimeSeconds`, the length of this tick, and its number.
    pub now: Time,
    delta: Time,
    pub tick: i64,
    clock: shared_clock::Clock,
    pub level: ObjId,
    /// The hidden actor that runs steps.
    pub stepper: ObjId,
    /// By slot. A destroyed actor keeps its record until it is buried.
    actors: Vec<Option<Box<Actor>>>,
    /// In the order of creation, with some that have been destroyed.
    list: Vec<ObjId>,
    destroyed: Vec<ObjId>,
    /// How many entries of `list` have been buried.
    list_gaps: usize,
    next_serial: u64,
    /// The actors whose names the scenario or the server chose, by name in lower case.
    named: Map<String, ObjId>,
    schedule: schedule::Schedule,
    grid: grid::Grid,
    players: players::Players,
    predictions: prediction::Predictions,
    pub outbox: Vec<Outgoing>,
}

/// What the engine keeps about an actor, beyond its variables.
#[derive(Clone)]
struct Actor {
    id: ObjId,
    /// Its place in the list.
    serial: u64,
    /// A copy of an actor of the server, which has not been torn off.
    is_copy: bool,
    is_torn_off: bool,
    is_dying: bool,
    activity: waits::Activity,
    slot: schedule::Slot,
    net_update: remote::NetUpdate,
    cells: Option<grid::Cells>,
}

impl Host for Engine {
    fn set_state_code(world: &mut World, object: ObjId, position: Option<CodePosition>) {
        if world.is_in_world(object) {
            world.restart_code(object, position);
        }
    }

    fn dispatch_changed(world: &mut World, object: ObjId) {
        world.reschedule(object);
    }

    fn refresh(world: &mut World, actor: ObjId, hook: Hook) {
        match hook {
            Hook::LifeSpan => world.show_life_span(actor),
            Hook::Timer => world.show_timer(actor),
            Hook::NetUpdate => world.show_net_update_time(actor),
            Hook::Name | Hook::Schedule => {}
        }
    }

    fn notify(world: &mut World, actor: ObjId, hook: Hook) {
        match hook {
            Hook::LifeSpan => world.restart_life_span(actor),
            Hook::Timer => world.timer_written(actor),
            Hook::NetUpdate => world.net_update_written(actor),
            Hook::Schedule => world.role_changed(actor),
            Hook::Name => {}
        }
    }

    fn route(world: &mut World, call: Call) -> bool {
        world.send_call(call)
    }

    fn predict(world: &mut World, call: Call) -> bool {
        world.call_predicted(call)
    }
}

impl World {
    /// A world with its `LevelInfo` and no other actor, before start-up.
    pub fn empty(game: &Game, setup: Setup) -> World {
        let (seed, kinds, limits, bound) = (setup.seed, setup.kinds, setup.limits, game.bindings);
        let engine = Engine {
            bound,
            now: setup.uptime,
            delta: setup.rate.interval(),
            tick: 0,
            clock: shared_clock::Clock::new(setup.server_time, setup.rate),
            setup,
            level: ObjId::NONE,
            stepper: ObjId::NONE,
            actors: Vec::new(),
            list: Vec::new(),
            destroyed: Vec::new(),
            list_gaps: 0,
            next_serial: 0,
            named: Map::default(),
            schedule: schedule::Schedule::default(),
            grid: grid::Grid::default(),
            players: players::Players::default(),
            predictions: prediction::Predictions::default(),
            outbox: Vec::new(),
        };
        let mut world = Vm::new(&game.runtime, engine, seed, kinds, limits);
        if world.is_client() {
            // What a client spawns must not be named like anything that the server sends.
            world.heap.name_infix = "_local";
        }
        let name = world.heap.names.intern("LevelInfo0");
        let level = world.create(bound.classes.level, name, ObjectFlags::empty());
        world.host.level = level;
        world.set(level, bound.actor.level, level);
        world.set(level, bound.level.net_mode, world.host.setup.mode as u8);
        world.show_time();
        world.furnish();
        let name = world.heap.names.intern("Scenario");
        let stepper = world.create(bound.classes.actor, name, ObjectFlags::UNLISTED);
        world.host.stepper = stepper;
        world.set(stepper, bound.actor.remote_role, role::NONE);
        world
    }

    /// Starts the tick at which `Level.TimeSeconds` is `now` and the shared clock `server_time`.
    pub fn begin_tick(&mut self, now: Time, server_time: Time) {
        let host = &mut self.host;
        (host.delta, host.now) = (now - host.now, now);
        host.tick = host.setup.rate.first_meeting(now - host.setup.uptime).max(host.tick + 1);
        host.clock.advance(server_time);
        self.show_time();
    }

    /// Ends a tick, after `net` has drained the outbox.
    pub fn end_tick(&mut self) {
        self.bury();
        self.collect_between_ticks();
    }

    /// Sets both clocks, for running a call again as of its first time.
    fn set_clocks(&mut self, now: Time, server_time: Time) {
        (self.host.now, self.host.clock.now) = (now, server_time);
        self.show_time();
    }

    /// This machine's clock, of which `Level.TimeSeconds` is the nearest float.
    #[inline]
    pub fn now(&self) -> Time {
        self.host.now
    }

    /// The number of the current tick. It is 0 during start-up, and skips the ticks that a slow
    /// machine has missed.
    #[inline]
    pub fn tick_number(&self) -> i64 {
        self.host.tick
    }

    /// The settings that this world was made with.
    #[inline]
    pub fn setup(&self) -> &Setup {
        &self.host.setup
    }

    /// The classes, variables and events of `Engine`, for use with `get`, `set` and `fire`.
    #[inline]
    pub fn bindings(&self) -> &Bindings {
        &self.host.bound
    }

    /// The `LevelInfo`.
    pub fn level(&self) -> ObjId {
        self.host.level
    }

    /// The hidden actor that is `self` in a scenario's steps and in console lines.
    pub fn step_actor(&self) -> ObjId {
        self.host.stepper
    }

    /// What other machines have yet to be told, oldest first.
    pub fn outbox(&self) -> &[Outgoing] {
        &self.host.outbox
    }

    /// Empties the outbox. `net` does this in each tick, before [`World::end_tick`].
    pub fn take_outbox(&mut self) -> Vec<Outgoing> {
        std::mem::take(&mut self.host.outbox)
    }

    /// The shared clock, of which `Level.ServerTime` is the nearest float.
    pub fn server_time(&self) -> Time {
        self.host.clock.now
    }

    fn show_time(&mut self) {
        let host = &self.host;
        self.heap.set_unnoticed(host.level, host.bound.level.time_seconds, host.now.as_float());
        self.heap.set_unnoticed(
            host.level,
            host.bound.level.server_time,
            host.clock.now.as_float(),
        );
    }

    pub fn is_client(&self) -> bool {
        self.host.setup.mode == NetMode::Client
    }

    /// Whether other machines may be connected to this one.
    pub fn is_server(&self) -> bool {
        matches!(self.host.setup.mode, NetMode::Dedicated | NetMode::Listen)
    }

    #[inline]
    pub fn get<T: Words>(&self, object: ObjId, var: Var<T>) -> T {
        self.heap.get(object, var)
    }

    #[inline]
    pub fn set<T: Words>(&mut self, object: ObjId, var: Var<T>, value: T) {
        self.heap.set(object, var, value);
    }

    /// The record of an actor that has not been buried.
    #[inline]
    fn record(&self, actor: ObjId) -> Option<&Actor> {
        self.host.actors.get(actor.slot())?.as_deref().filter(|record| record.id == actor)
    }

    #[inline]
    fn record_mut(&mut self, actor: ObjId) -> Option<&mut Actor> {
        self.host.actors.get_mut(actor.slot())?.as_deref_mut().filter(|record| record.id == actor)
    }

    /// Whether `object` is an actor that has not been destroyed.
    #[inline]
    pub fn is_in_world(&self, object: ObjId) -> bool {
        self.heap.is_live(object) && self.record(object).is_some()
    }

    /// A number that counts up in list order, and is never used again.
    pub fn serial(&self, actor: ObjId) -> u64 {
        self.record(actor).map_or(0, |record| record.serial)
    }

    /// All actors, in list order.
    pub fn actors(&self) -> impl Iterator<Item = ObjId> {
        self.host.list.iter().copied().filter(|&actor| self.heap.is_live(actor))
    }

    /// The actor that the scenario or the server has given this name.
    pub fn find_actor(&self, name: &str) -> Option<ObjId> {
        self.heap.live(*self.host.named.get(&name.to_ascii_lowercase())?)
    }

    /// The actor, its owner, and so on. On a client, stale values can make a circle of them.
    pub fn owner_chain(&self, actor: ObjId) -> impl Iterator<Item = ObjId> {
        let owner = self.host.bound.actor.owner;
        std::iter::successors(Some(actor), move |&actor| self.heap.get_live(actor, owner))
            .take(self.host.list.len() + 1)
    }

    fn name_text(&self, name: Name) -> &str {
        self.heap.names.text(name)
    }
}
