//! Scenarios: which actors are in a world, which clients connect to it, and what happens when.
//!
//! A [`Scenario`] is the file as written, and this file has its types. `keys` declares how each
//! field is spelled in TOML, for both `file`, which reads it, and `writer`. A [`Plan`] is a
//! scenario with its classes found and its steps compiled. A [`Director`] plays one machine's part
//! of a plan, under whichever clock drives it.

mod bind;
mod director;
mod file;
mod formats;
mod keys;
mod plan;
mod properties;
mod reader;
mod rules;
mod settings;
mod units;
mod writer;

use std::sync::Arc;

pub use director::{Director, StepEffect};
pub use formats::Properties;
#[cfg(feature = "lsp")]
pub use keys::keys_of;
pub use plan::{Machine, Plan};
pub use properties::Given;
pub use settings::SettingsEntry;
pub use units::{parse_delay, parse_loss, parse_time};

use crate::heap::math::Vector;
use crate::hosted::InputChange;
use crate::net::ClockMethod;
use crate::source::{Source, Span};
use crate::time::{TickRate, Time};
use crate::vm::ScriptLimits;
use crate::world::{Assets, NetMode, ScreenSize};

/// The most clients in a scenario. Each sees all the others, so memory grows with the square of
/// their number, and this many take half a gigabyte.
pub const CLIENTS_MAX: usize = 500;

/// A value with its place in the scenario's file, for errors that are found later.
#[derive(Clone, Debug, Default)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Spanned<T> {
    /// A value that the program has made up, and that so has no place.
    pub fn made_up(value: T) -> Spanned<T> {
        Spanned { value, span: Span::default() }
    }
}

/// A scenario as its file has it. `docs/scenarios.md` says what each key means.
#[derive(Clone)]
pub struct Scenario {
    pub source: Arc<Source>,
    /// Folders relative to the file, each as `PATH` or `NAME=PATH`. `None` means the file's own.
    pub packages: Option<Vec<Spanned<String>>>,
    /// The folder of a game's exported scripts, relative to the file.
    pub engine: Option<Spanned<String>>,
    /// The class of `Level.Game`.
    pub game: Option<Spanned<String>>,
    pub mutators: Vec<Spanned<String>>,
    /// These two are for each client that names none, and for a player who is not listed.
    pub controller: Option<Spanned<String>>,
    pub pawn: Option<Spanned<String>>,
    /// What `InitGame` is given, with a `?` before each option.
    pub options: String,
    pub duration: Time,
    pub rate: TickRate,
    pub seed: u64,
    /// The mode that the file asks for. [`Scenario::net_mode`] gives the one in effect.
    pub mode: Option<NetMode>,
    pub clock: ClockMethod,
    /// The server's `Level.TimeSeconds` when the scenario starts.
    pub uptime: Time,
    /// Set when the steps were written for another network, as in a replay. Checks then cannot
    /// fail, and a step that cannot run is skipped.
    pub is_lenient: bool,
    pub traces_only_mine: bool,
    /// No key sets these. They are for callers that need tighter limits, such as the fuzzer.
    pub limits: ScriptLimits,
    pub assets: Assets,
    /// The server's settings. Its `.int` files are also those of every client.
    pub settings: SettingsEntry,
    pub actors: Vec<ActorEntry>,
    pub clients: Vec<ClientEntry>,
    pub steps: Vec<StepEntry>,
}

/// One `[[actor]]`.
#[derive(Clone, Default)]
pub struct ActorEntry {
    pub class: Spanned<String>,
    pub name: Option<Spanned<String>>,
    /// When the server spawns the actor. Without a time it is placed in the map.
    pub at: Option<Spanned<Time>>,
    pub owner: Option<Spanned<String>>,
    pub properties: Properties,
}

/// One `[[client]]`.
#[derive(Clone)]
pub struct ClientEntry {
    pub name: Spanned<String>,
    /// The times at which it joins and leaves, in order. Empty if `--clients` has left it out.
    pub stays: Vec<(Time, Time)>,
    pub link: Link,
    /// Its tick rate, where that differs from the scenario's.
    pub rate: Option<TickRate>,
    pub clock_offset: Time,
    /// How much faster than the server's its wall clock runs, in parts per million.
    pub clock_drift: f64,
    pub controller: Option<Spanned<String>>,
    pub pawn: Option<Spanned<String>>,
    /// What a game's own `Login` is given, with a `?` before each option.
    pub options: String,
    /// Whether this player sits at the server, and so has no connection.
    pub is_host: bool,
    pub start: Vector,
    /// With a screen, the player's HUD is drawn.
    pub screen: Option<ScreenSize>,
    /// Actors that are opened together arrive shuffled over this long.
    pub arrival_spread: Time,
    /// Whether steps on `"clients"` or `"all"` pass it by.
    pub is_bystander: bool,
    pub settings: SettingsEntry,
}

/// What a link does to packets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The delay from the server to the client.
    pub latency: Time,
    /// The delay from the client to the server, where that differs.
    pub latency_up: Option<Time>,
    pub jitter: Time,
    pub loss: f64,
}

/// New values for a [`Link`]. Those that are `None` stay as they are.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkChange {
    pub latency: Option<Time>,
    pub latency_up: Option<Time>,
    pub jitter: Option<Time>,
    pub loss: Option<f64>,
}

/// One `[[step]]`.
#[derive(Clone, Default)]
pub struct StepEntry {
    pub at: Spanned<Time>,
    /// The machines that run the step. Empty if the file does not say.
    pub on: Vec<Spanned<String>>,
    /// The script of `do`. The next two are those of `expect` and `agree`.
    pub statements: Option<Arc<Source>>,
    pub expectation: Option<Arc<Source>>,
    pub agreement: Option<Arc<Source>>,
    /// A line that is typed into the machine's console.
    pub command: Option<Spanned<String>>,
    pub until: Option<Time>,
    pub input: Option<Spanned<InputEntry>>,
    pub link: Option<Spanned<LinkChange>>,
    pub stall: Option<Time>,
}

/// A step's `input`, with its `aim` as written.
pub type InputEntry = InputChange<Spanned<String>>;

/// What the command line changes in a scenario.
#[derive(Clone, Copy, Debug, Default)]
pub struct Overrides {
    pub clients: Option<usize>,
    pub seed: Option<u64>,
    pub duration: Option<Time>,
    pub link: LinkChange,
}

impl Link {
    pub const PERFECT: Link =
        Link { latency: Time::ZERO, latency_up: None, jitter: Time::ZERO, loss: 0.0 };

    pub fn changed(self, change: LinkChange) -> Link {
        Link {
            latency: change.latency.unwrap_or(self.latency),
            latency_up: change.latency_up.or(self.latency_up),
            jitter: change.jitter.unwrap_or(self.jitter),
            loss: change.loss.unwrap_or(self.loss),
        }
    }

    /// The delay from the client to the server.
    pub fn up(self) -> Time {
        self.latency_up.unwrap_or(self.latency)
    }

    pub fn round_trip(self) -> Time {
        self.latency + self.up()
    }
}

impl Default for ClientEntry {
    fn default() -> ClientEntry {
        ClientEntry::named(Spanned::default())
    }
}

impl ClientEntry {
    /// A client with all the defaults.
    pub fn named(name: Spanned<String>) -> ClientEntry {
        ClientEntry {
            name,
            stays: vec![(Time::ZERO, Time::NEVER)],
            link: Link { latency: Time::millis(50), ..Link::PERFECT },
            rate: None,
            clock_offset: Time::ZERO,
            clock_drift: 0.0,
            controller: None,
            pawn: None,
            options: String::new(),
            is_host: false,
            start: Vector::ZERO,
            screen: None,
            arrival_spread: Time::ZERO,
            is_bystander: false,
            settings: SettingsEntry::default(),
        }
    }

    /// When the client last joined, if it is in the game at `time`.
    pub fn joined_before(&self, time: Time) -> Option<Time> {
        self.stays
            .iter()
            .find(|&&(join, leave)| time.meets(join) && !time.meets(leave))
            .map(|&(join, _)| join)
    }

    /// Whether it connects at some time.
    pub fn is_remote(&self) -> bool {
        !self.is_host && !self.stays.is_empty()
    }
}

impl Scenario {
    /// The scenario of an empty file.
    pub fn blank(source: Arc<Source>) -> Scenario {
        Scenario {
            source,
            packages: None,
            engine: None,
            game: None,
            mutators: Vec::new(),
            controller: None,
            pawn: None,
            options: String::new(),
            duration: Time::millis(10_000),
            rate: TickRate(50.0),
            seed: 1,
            mode: None,
            clock: ClockMethod::RoundTrip,
            uptime: Time::ZERO,
            is_lenient: false,
            traces_only_mine: false,
            limits: ScriptLimits::default(),
            assets: Assets::default(),
            settings: SettingsEntry::default(),
            actors: Vec::new(),
            clients: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// A scenario that places one actor, for running a script on its own. `span` is where the
    /// script names its class.
    pub fn of_class(source: Arc<Source>, class: String, span: Span) -> Scenario {
        let actor = ActorEntry { class: Spanned { value: class, span }, ..ActorEntry::default() };
        Scenario { actors: vec![actor], ..Scenario::blank(source) }
    }

    /// The mode in effect. A world that has remote clients is a server, whatever the file says.
    pub fn net_mode(&self) -> NetMode {
        let has_host = self.clients.iter().any(|client| client.is_host);
        let has_remote = self.clients.iter().any(ClientEntry::is_remote);
        match self.mode {
            None | Some(NetMode::Standalone) if has_remote && has_host => NetMode::Listen,
            None | Some(NetMode::Standalone) if has_remote => NetMode::Dedicated,
            Some(mode) => mode,
            None => NetMode::Standalone,
        }
    }

    /// Adds a client with all the defaults, under the first of `name`, `name2`, ... that is free.
    pub fn add_client(&mut self, name: &str) -> &mut ClientEntry {
        let mut value = name.to_owned();
        let mut number = 1;
        while self.is_name_taken(&value) {
            number += 1;
            value = format!("{name}{number}");
        }
        self.clients.push(ClientEntry::named(Spanned::made_up(value)));
        self.clients.last_mut().expect("just pushed")
    }

    /// Clients and actors share their names, because both are variables in steps.
    fn is_name_taken(&self, name: &str) -> bool {
        let clients = self.clients.iter().map(|client| &client.name);
        let actors = self.actors.iter().filter_map(|actor| actor.name.as_ref());
        clients.chain(actors).any(|taken| taken.value.eq_ignore_ascii_case(name))
    }

    /// Changes the scenario as the command line asks.
    pub fn apply(&mut self, overrides: &Overrides) {
        self.seed = overrides.seed.unwrap_or(self.seed);
        self.duration = overrides.duration.unwrap_or(self.duration);
        if let Some(count) = overrides.clients {
            self.set_remote_client_count(count);
        }
        for client in &mut self.clients {
            // `--latency` is for both directions, so it also replaces a client's `latency_up`.
            let latency_up = client.link.latency_up.and(overrides.link.latency);
            client.link = client.link.changed(LinkChange { latency_up, ..overrides.link });
        }
    }

    fn set_remote_client_count(&mut self, count: usize) {
        // Surplus clients stay in the list but never join, because steps may still name them.
        for client in self.clients.iter_mut().filter(|client| !client.is_host).skip(count) {
            client.stays.clear();
        }
        let present = self.clients.iter().filter(|client| client.is_remote()).count();
        for number in present + 1..=count {
            self.add_client(&format!("client{number}"));
        }
    }
}
