//! One machine's actors: their lives, their turns, and the natives of `Engine`.
//!
//! A [`World`] is a VM whose host is an [`Engine`]. It is handed its ticks, and knows no other
//! machine. What must reach one goes into its outbox, which `net` drains.
//!
//! The engine's state is divided into parts that keep their own invariants and run no script:
//! `actors`, `schedule`, `roster`, `grid`, `anim_channels` and `clocks`. The other files add
//! methods to `World`, where script must be called or two parts meet.
//!
//! Other modules use only the `pub` methods. These are the main ones, or the files that have them:
//!
//! | To | Use |
//! | --- | --- |
//! | Start a world | `empty`, `place`, `start` |
//! | Save it, and go on from that | `save`, `restore` |
//! | Run a tick | `begin_tick`, `tick_actors`, `take_outbox`, `end_tick` |
//! | Read its settings and clocks | `setup`, `bindings`, `now`, `server_time`, `tick_number` |
//! | Find and read actors | `actors`, `find_actor`, `level`, `serial`, `get`, the `is_*` tests |
//! | Make and destroy actors | `spawn_at`, `spawn_placement`, `destroy` |
//! | Manage players | `login`, `logout`, and the queries in `players` |
//! | Replicate, as a server | `layout`, `net_update`, `remote`, `run_client_prediction` |
//! | Tell clients where an actor has been | `record_path` |
//! | Replicate, as a client | `copies`, `receive_call`, `resolve_prediction`, `follow` |
//! | Add a game's own rules | `Extension`, with `set`, `create` and the methods of `collision` |

mod activity;
mod actors;
mod anim_channels;
mod animation;
mod assets;
mod bindings;
mod clocks;
mod collision;
mod copies;
mod cylinder;
mod demands;
mod detail;
mod embedding;
mod extension;
mod game_packets;
mod grid;
mod interpolation;
mod iterators;
mod layout;
mod lifecycle;
mod natives;
mod net_update;
mod overlays;
mod pause;
mod physics;
mod players;
mod prediction;
mod quantise;
mod remote;
mod roster;
mod saving;
mod schedule;
mod setup;
mod shared_clock;
mod sound;
mod stamps;
mod turn;
mod waits;
mod watched_calls;

use std::sync::Arc;

pub use assets::Assets;
pub use bindings::Bindings;
pub use collision::{Hit, Hits};
pub use copies::{ReceivedValue, ReceivedValues, UpdateKind};
pub use cylinder::Cylinder;
pub use embedding::{GeometryQuery, Legacy, Lent, Poll, Supplied};
pub use extension::{Extended, Extension, NoExtension};
pub use game_packets::{GAME_PACKET_BYTES_MAX, bytes_in_game_packet};
pub use interpolation::{
    AdaptiveDelay, CallersView, OwnersMove, PathNews, REWIND_MAX, WAYPOINT_TIME_STEP, Waypoint,
};
pub use layout::{Layout, Slot, SlotBlock};
pub use lifecycle::{Placement, Property};
pub use natives::engine_natives;
pub use physics::{TERMINAL_SPEED, mode as physics_mode};
pub use players::Login;
pub use prediction::{
    Answer, ForwardedPlayback, Predicted, PredictedTurn, PredictedWork, ServerAnswer,
};
pub use quantise::quantise;
pub use remote::{Outgoing, RemoteCall, Viewer};
pub use roster::{PlayerId, RosterEntry};
pub use saving::SavedWorld;
pub use setup::{NetMode, ScreenSize, Setup};
pub use sound::SentSound;
pub use watched_calls::FalseTerm;

use self::actors::{ActorRecord, ActorTable};
use self::clocks::{Clocks, SharedClock};
use crate::compile::Program;
use crate::heap::{BoundVar, ObjId, ObjectFlags, Words};
use crate::schema::{Flags, FuncId, Hook};
use crate::source::{Diagnostic, Name};
use crate::time::Time;
use crate::vm::{
    CallOutcome, CodePosition, FaultPolicy, Host, Native, Natives, Runtime, StackCall, Vm,
};

/// The scripts and the actors of one machine. A clone goes on independently of the original.
pub type World = Vm<Engine>;

/// `ENetRole`.
pub mod role {
    pub const NONE: u8 = 0;
    pub const DUMB_PROXY: u8 = 1;
    pub const SIMULATED_PROXY: u8 = 2;
    pub const AUTONOMOUS_PROXY: u8 = 3;
    pub const AUTHORITY: u8 = 4;
}

/// A program whose natives, events and variables the engine has found. Its worlds share it.
#[derive(Clone)]
pub struct Game {
    runtime: Runtime<Engine>,
    pub bindings: Bindings,
    layouts: layout::Layouts,
    /// What each new world starts with.
    extended: Extended,
    supplied: Arc<Supplied>,
}

impl Game {
    /// Binds `natives` and the engine to a program. An embedding game's `own` natives win.
    pub fn new(
        program: Arc<Program>,
        natives: Natives<Engine>,
        own: Vec<(FuncId, Native<Engine>)>,
        extended: Extended,
    ) -> Result<Game, Box<Diagnostic>> {
        let bindings = Bindings::find(&program.schema)?;
        let layouts = layout::Layouts::new(&program.schema);
        let runtime = Runtime::new(program, natives, own);
        Ok(Game { runtime, bindings, layouts, extended, supplied: Arc::default() })
    }

    /// The same game, whose worlds have what an embedding game supplies.
    pub fn with_supplied(self, supplied: Supplied) -> Game {
        Game { supplied: Arc::new(supplied), ..self }
    }

    /// The same game, whose worlds follow `policy` after a fatal fault.
    pub fn with_policy(mut self, policy: FaultPolicy) -> Game {
        self.runtime.policy = policy;
        self
    }

    /// The same game, whose worlds tell `stepper` what they do.
    #[cfg(feature = "dap")]
    pub fn with_stepper(mut self, stepper: Arc<dyn crate::vm::Stepper<Engine>>) -> Game {
        self.runtime.stepper = Some((stepper, 0));
        self
    }

    /// The same game, for the machine that a stepper knows by `number`.
    pub fn for_machine(&self, number: usize) -> Game {
        let mut game = self.clone();
        if let Some((_, machine)) = &mut game.runtime.stepper {
            *machine = number;
        }
        game
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.runtime.program
    }

    /// Whether a function is a native that we lack, or one of a game's that has not compiled.
    pub fn lacks(&self, function: FuncId) -> bool {
        let is_native = self.program().schema[function].flags.contains(Flags::NATIVE);
        (is_native && !self.runtime.has_native(function))
            || self.program().code(function).error.is_some()
    }
}

/// The part of a world that is not script. Other modules reach it only through methods of `World`.
#[derive(Clone)]
pub struct Engine {
    bindings: Bindings,
    layouts: layout::Layouts,
    extended: Extended,
    embedding: embedding::Embedding,
    setup: Setup,
    /// The local clock, `Level.TimeSeconds`. It stands still while the game is paused.
    now: Time,
    /// The length of this tick.
    delta: Time,
    tick: i64,
    clock: SharedClock,
    pause: pause::Pause,
    level: ObjId,
    /// The hidden actor that runs a scenario's steps.
    step_actor: ObjId,
    actors: ActorTable,
    schedule: schedule::Schedule,
    grid: grid::Grid,
    /// On a dedicated server: the new actors that are `bNotOnDedServer`.
    client_effects: Vec<ObjId>,
    roster: roster::Roster,
    predictions: prediction::Predictions,
    interpolation: interpolation::Interpolation,
    /// On a client: the events of the updates that are written but not yet finished.
    update_events: Vec<copies::UpdateEvents>,
    sound_slots: sound::SoundSlots,
    outbox: Vec<Outgoing>,
}

impl Host for Engine {
    #[inline(always)]
    fn set_state_code(world: &mut World, object: ObjId, position: Option<CodePosition>) {
        if world.is_in_world(object) {
            world.restart_code(object, position);
        }
    }

    #[inline(always)]
    fn dispatch_changed(world: &mut World, object: ObjId) {
        world.reschedule_for_tick(object);
    }

    fn refresh(world: &mut World, actor: ObjId, hook: Hook) {
        match hook {
            Hook::LifeSpan => world.refresh_life_span(actor),
            Hook::Timer => world.refresh_timer(actor),
            Hook::NetUpdate => world.refresh_net_update(actor),
            Hook::OverlayCounter => world.refresh_overlay_counter(actor),
            Hook::Name | Hook::Schedule | Hook::OverlayMaterial | Hook::OverlayTimer => {}
        }
    }

    fn notify(world: &mut World, actor: ObjId, hook: Hook) {
        match hook {
            Hook::LifeSpan => world.restart_life_span(actor),
            Hook::Timer => world.timer_written(actor),
            Hook::NetUpdate => world.net_update_written(actor),
            Hook::Schedule => world.role_changed(actor),
            Hook::OverlayMaterial => world.overlay_material_written(actor),
            Hook::OverlayTimer => world.overlay_timer_written(actor),
            Hook::OverlayCounter => world.overlay_counter_written(actor),
            Hook::Name => {}
        }
    }

    fn route(world: &mut World, call: StackCall) -> bool {
        world.send_call(call)
    }

    fn predict(world: &mut World, call: StackCall) -> bool {
        world.call_predicted(call)
    }

    fn watched_call(world: &mut World, call: StackCall, outcome: CallOutcome) {
        world.explain_call(call, outcome);
    }
}

impl World {
    /// A world with its `LevelInfo` and no other actor, before start-up.
    pub fn empty(game: &Game, setup: Setup) -> World {
        let Setup { seed, kinds, limits, .. } = setup;
        let settings = setup.settings.clone();
        let bindings = game.bindings;
        let engine = Engine {
            bindings,
            layouts: game.layouts.clone(),
            extended: game.extended.clone(),
            embedding: embedding::Embedding::new(game.supplied.clone()),
            now: setup.uptime,
            delta: setup.rate.interval(),
            tick: 0,
            clock: SharedClock::new(setup.server_time, setup.rate),
            setup,
            level: ObjId::NONE,
            step_actor: ObjId::NONE,
            actors: ActorTable::default(),
            schedule: schedule::Schedule::default(),
            grid: grid::Grid::default(),
            pause: pause::Pause::default(),
            client_effects: Vec::new(),
            roster: roster::Roster::default(),
            update_events: Vec::new(),
            predictions: prediction::Predictions::default(),
            interpolation: interpolation::Interpolation::default(),
            sound_slots: sound::SoundSlots::default(),
            outbox: Vec::new(),
        };
        let mut world = Vm::new(&game.runtime, engine, seed, kinds, limits);
        world.heap.map_name = world.host.setup.map.clone();
        world.load_settings(settings);
        if world.is_client() {
            // What a client spawns must not be named like anything that the server sends.
            world.heap.name_infix = "_local";
        }
        let name = world.heap.names.intern("LevelInfo0");
        let level = world.create(bindings.classes.level, name, ObjectFlags::empty());
        world.host.level = level;
        world.set(level, bindings.actor.level, level);
        world.set(level, bindings.level.net_mode, world.host.setup.mode as u8);
        world.write_level_time();
        world.extension().level_created(&mut world);
        let name = world.heap.names.intern("Scenario");
        let step_actor = world.create(bindings.classes.actor, name, ObjectFlags::UNLISTED);
        world.host.step_actor = step_actor;
        world.set(step_actor, bindings.actor.remote_role, role::NONE);
        world
    }

    /// Starts the tick at which this machine's clock reads `now`, and the shared one `server_time`.
    pub fn begin_tick(&mut self, now: Time, server_time: Time) {
        self.host.delta = now - self.now();
        self.advance_local_clock();
        let host = &mut self.host;
        host.tick = host.setup.rate.first_meeting(now - host.setup.uptime).max(host.tick + 1);
        host.clock.advance(server_time);
        self.write_level_time();
        self.extension().tick_begun(self);
    }

    /// Ends a tick, after `net` has drained the outbox.
    pub fn end_tick(&mut self) {
        self.host.actors.forget_destroyed(&mut self.heap);
        self.collect_between_ticks();
    }

    /// Sets both clocks, for running a call again as of its first time.
    fn set_clocks(&mut self, now: Time, server_time: Time) {
        self.host.now = now;
        self.host.clock.now = server_time;
        self.write_level_time();
    }

    /// This machine's clock, which no pause stops. Until the first pause, `Level.TimeSeconds` is
    /// its nearest float.
    #[inline]
    pub fn now(&self) -> Time {
        self.host.now + self.time_paused()
    }

    /// The length of this tick.
    #[inline]
    pub fn delta(&self) -> Time {
        self.host.delta
    }

    /// The number of the current tick. It is 0 during start-up, and skips the ticks that a slow
    /// machine has missed.
    #[inline]
    pub fn tick_number(&self) -> i64 {
        self.host.tick
    }

    /// What this world was made with.
    #[inline]
    pub fn setup(&self) -> &Setup {
        &self.host.setup
    }

    /// Replaces the options of this machine's address, which scripts can change.
    pub fn set_options(&mut self, options: &str) {
        self.host.setup.options = options.into();
    }

    /// The classes, variables and events of `Engine`, for use with `get`, `set` and `fire`.
    #[inline]
    pub fn bindings(&self) -> &Bindings {
        &self.host.bindings
    }

    /// The `LevelInfo`.
    pub fn level(&self) -> ObjId {
        self.host.level
    }

    /// The hidden actor that is `self` in a scenario's steps and in console lines.
    pub fn step_actor(&self) -> ObjId {
        self.host.step_actor
    }

    /// Takes what other machines have yet to be told, oldest first. `net` does this in each tick,
    /// before [`World::end_tick`].
    pub fn take_outbox(&mut self) -> Vec<Outgoing> {
        std::mem::take(&mut self.host.outbox)
    }

    /// The shared clock, of which `Level.ServerTime` is the nearest float.
    pub fn server_time(&self) -> Time {
        self.host.clock.now
    }

    #[inline]
    fn clocks(&self) -> Clocks {
        let host = &self.host;
        Clocks { local: host.now, shared: host.clock.now, server_rate: host.setup.server_rate }
    }

    /// Copies both clocks into the `LevelInfo`, without that counting as a change to replicate.
    fn write_level_time(&mut self) {
        let host = &self.host;
        self.heap.set_without_barrier(
            host.level,
            host.bindings.level.time_seconds,
            host.now.as_float(),
        );
        self.heap.set_without_barrier(
            host.level,
            host.bindings.level.server_time,
            host.clock.now.as_float(),
        );
    }

    /// Whether this machine is a client of another.
    pub fn is_client(&self) -> bool {
        self.host.setup.mode == NetMode::Client
    }

    /// Whether other machines may be connected to this one.
    pub fn is_server(&self) -> bool {
        matches!(self.host.setup.mode, NetMode::Dedicated | NetMode::Listen)
    }

    /// Reads a variable as it is stored. For a hooked one, such as `LifeSpan`, use `read_field`.
    #[inline]
    pub fn get<T: Words>(&self, object: ObjId, var: BoundVar<T>) -> T {
        self.heap.get(object, var)
    }

    /// Whether the `Engine` in use has this flag, and it is true.
    #[inline]
    pub fn is_set(&self, object: ObjId, flag: Option<BoundVar<bool>>) -> bool {
        flag.is_some_and(|flag| self.get(object, flag))
    }

    /// Writes a variable through the write barrier, without running its hook.
    #[inline]
    pub fn set<T: Words>(&mut self, object: ObjId, var: BoundVar<T>, value: T) {
        self.heap.set(object, var, value);
    }

    /// The record of an actor. A destroyed actor has one until the end of the tick.
    #[inline]
    fn record(&self, actor: ObjId) -> Option<&ActorRecord> {
        self.host.actors.get(actor)
    }

    #[inline]
    fn record_mut(&mut self, actor: ObjId) -> Option<&mut ActorRecord> {
        self.host.actors.get_mut(actor)
    }

    /// Whether `object` is an actor that has not been destroyed.
    #[inline]
    pub fn is_in_world(&self, object: ObjId) -> bool {
        self.heap.is_live(object) && self.record(object).is_some()
    }

    /// The actor's number in order of creation, which is never used again. 0 if it is no actor.
    pub fn serial(&self, actor: ObjId) -> u64 {
        self.record(actor).map_or(0, |record| record.serial)
    }

    /// All actors, in list order.
    pub fn actors(&self) -> impl Iterator<Item = ObjId> {
        self.host.actors.list().iter().copied().filter(|&actor| self.heap.is_live(actor))
    }

    /// No chain of distinct actors is longer than this, so a walk along one can stop there.
    pub fn chain_max(&self) -> usize {
        self.host.actors.list_len() + 1
    }

    /// The actor that has this name in the trace. It may have to look at every actor.
    pub fn actor_called(&self, name: &str) -> Option<ObjId> {
        let is_called = |actor: &ObjId| self.heap.name_text(*actor).eq_ignore_ascii_case(name);
        self.find_actor(name).or_else(|| self.actors().find(is_called))
    }

    /// The actor that the scenario or the server has given this name.
    pub fn find_actor(&self, name: &str) -> Option<ObjId> {
        self.heap.live(self.host.actors.find(name)?)
    }

    /// The actor, its owner, and so on. On a client stale values can form a cycle, so it is
    /// bounded.
    pub fn owner_chain(&self, actor: ObjId) -> impl Iterator<Item = ObjId> {
        let owner = self.host.bindings.actor.owner;
        std::iter::successors(Some(actor), move |&actor| self.heap.get_live(actor, owner))
            .take(self.chain_max())
    }

    /// The text of a name.
    pub fn name_text(&self, name: Name) -> &str {
        self.heap.names.text(name)
    }
}
