//! The scenario file: read, checked against a program, and played on a machine.
//!
//! A [`Scenario`] is the file as written. A [`Plan`] is that with its classes found and its steps
//! compiled. A [`Director`] plays one machine's part of a plan.

mod bind;
mod director;
mod file;
mod plan;
mod properties;
mod reader;
mod writer;

use std::sync::Arc;

pub use director::{Director, StepEffect};
pub use plan::{Machine, Plan};
pub use properties::Given;
pub use reader::{parse_delay, parse_loss, parse_time};

use crate::heap::math::Vector;
use crate::net::ClockMethod;
use crate::source::{Source, Span};
use crate::time::{TickRate, Time};
use crate::vm::ScriptLimits;
use crate::world::{Assets, NetMode};

/// The most clients in a scenario. Each sees all the others, so memory grows as the square: these take half a GB.
pub const CLIENTS_MAX: usize = 500;

/// A deadline's tolerance must stay well under a tick.
pub const TICK_RATES: std::ops::RangeInclusive<f64> = 1.0..=1000.0;

/// A value, and where the file has it.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone)]
pub struct Scenario {
    pub source: Arc<Source>,
    /// Folders, relative to the file, each as `PATH` or `NAME=PATH`. `None` means its own.
    pub packages: Option<Vec<Spanned<String>>>,
    pub engine: Option<Spanned<String>>,
    /// The class of `Level.Game`, its mutators, and what else its `InitGame` is given.
    pub game: Option<Spanned<String>>,
    pub mutators: Vec<Spanned<String>>,
    pub options: String,
    pub duration: Time,
    pub rate: TickRate,
    pub seed: u64,
    pub mode: Option<NetMode>,
    pub clock: ClockMethod,
    pub uptime: Time,
    /// The network is not the one that the steps were written for: no check fails, and no step.
    pub is_lenient: bool,
    pub limits: ScriptLimits,
    pub assets: Assets,
    pub actors: Vec<ActorEntry>,
    pub clients: Vec<ClientEntry>,
    pub steps: Vec<StepEntry>,
}

#[derive(Clone)]
pub struct ActorEntry {
    pub class: Spanned<String>,
    pub name: Option<Spanned<String>>,
    pub at: Option<Spanned<Time>>,
    pub owner: Option<Spanned<String>>,
    pub properties: Vec<(Spanned<String>, Spanned<Given>)>,
}

#[derive(Clone)]
pub struct ClientEntry {
    pub name: Spanned<String>,
    /// When it joins and leaves, in order. Empty if `--clients` has left it out.
    pub stays: Vec<(Time, Time)>,
    pub link: Link,
    /// The scenario's, if `None`.
    pub rate: Option<TickRate>,
    pub clock_offset: Time,
    /// In parts per million.
    pub clock_drift: f64,
    pub controller: Option<Spanned<String>>,
    pub pawn: Option<Spanned<String>>,
    /// For a game's own `Login`.
    pub options: String,
    pub is_host: bool,
    pub start: Vector,
    pub arrival_spread: Time,
    /// It is not among `"clients"` or `"all"`.
    pub is_bystander: bool,
}

/// What a link does to packets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// From the server.
    pub latency: Time,
    /// To the server, where that differs.
    pub latency_up: Option<Time>,
    pub jitter: Time,
    pub loss: f64,
}

/// Some of the values of a [`Link`].
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkChange {
    pub latency: Option<Time>,
    pub latency_up: Option<Time>,
    pub jitter: Option<Time>,
    pub loss: Option<f64>,
}

#[derive(Clone)]
pub struct StepEntry {
    pub at: Spanned<Time>,
    /// Empty if the file does not say.
    pub on: Vec<Spanned<String>>,
    /// `do`, `expect` and `agree`.
    pub statements: Option<Arc<Source>>,
    pub expectation: Option<Arc<Source>>,
    pub agreement: Option<Arc<Source>>,
    pub until: Option<Time>,
    pub link: Option<Spanned<LinkChange>>,
    pub stall: Option<Time>,
}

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

    pub fn up(self) -> Time {
        self.latency_up.unwrap_or(self.latency)
    }

    pub fn round_trip(self) -> Time {
        self.latency + self.up()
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
            arrival_spread: Time::ZERO,
            is_bystander: false,
        }
    }

    /// When the stay began that it is in at `time`.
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
            options: String::new(),
            duration: Time::millis(10_000),
            rate: TickRate(50.0),
            seed: 1,
            mode: None,
            clock: ClockMethod::RoundTrip,
            uptime: Time::ZERO,
            is_lenient: false,
            limits: ScriptLimits::default(),
            assets: Assets::default(),
            actors: Vec::new(),
            clients: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// One placed actor of the class that a script declares, whose name stands at `span`.
    pub fn of_class(source: Arc<Source>, class: String, span: Span) -> Scenario {
        let actor = ActorEntry {
            class: Spanned { value: class, span },
            name: None,
            at: None,
            owner: None,
            properties: Vec::new(),
        };
        Scenario { actors: vec![actor], ..Scenario::blank(source) }
    }

    pub fn net_mode(&self) -> NetMode {
        let (has_host, has_remote) = (
            self.clients.iter().any(|client| client.is_host),
            self.clients.iter().any(ClientEntry::is_remote),
        );
        match self.mode {
            None | Some(NetMode::Standalone) if has_remote => {
                if has_host {
                    NetMode::Listen
                } else {
                    NetMode::Dedicated
                }
            }
            mode => mode.unwrap_or(NetMode::Standalone),
        }
    }

    /// Adds a client with all the defaults, under the first of `name`, `name2`, ... that is free.
    pub fn add_client(&mut self, name: &str) -> &mut ClientEntry {
        let taken = self
            .clients
            .iter()
            .map(|client| &client.name)
            .chain(self.actors.iter().filter_map(|actor| actor.name.as_ref()));
        let is_free = |candidate: &String| {
            !taken.clone().any(|name| name.value.eq_ignore_ascii_case(candidate))
        };
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let value = std::iter::once(name.to_owned())
            .chain(numbered)
            .find(is_free)
            .expect("the numbers never end");
        self.clients.push(ClientEntry::named(Spanned { value, span: Span::default() }));
        self.clients.last_mut().expect("just pushed")
    }

    pub fn apply(&mut self, overrides: &Overrides) {
        self.seed = overrides.seed.unwrap_or(self.seed);
        self.duration = overrides.duration.unwrap_or(self.duration);
        if let Some(count) = overrides.clients {
            // Steps may still name those that are left out.
            self.clients
                .iter_mut()
                .filter(|client| !client.is_host)
                .skip(count)
                .for_each(|client| client.stays.clear());
            for number in self.clients.iter().filter(|client| client.is_remote()).count()..count {
                self.add_client(&format!("client{}", number + 1));
            }
        }
        for client in &mut self.clients {
            client.link = client.link.changed(LinkChange {
                latency_up: client.link.latency_up.and(overrides.link.latency),
                ..overrides.link
            });
        }
    }
}
