//! What a server or a client is started with. It becomes a scenario, and is checked as one.

use std::time::Duration;

use super::{Error, Game};
use crate::net::DATAGRAM_BYTES_MAX;
use crate::scenario::{ActorEntry, ClientEntry, Given, Plan, Scenario, Spanned, TICK_RATES};
use crate::source::{Source, Span};
use crate::time::{TickRate, Time};
use crate::trace::Kind;
use crate::vm::ScriptLimits;
use crate::world::{Assets, NetMode};

/// Stands for all players in the plan. No actor can be called this.
const ANY_PLAYER: &str = "<player>";

/// The heap's offsets have 32 bits, and garbage comes on top of what scripts hold.
const MEMORY_BYTES_MAX: usize = 768 << 20;

/// The acknowledgements of a tick fit.
const DATAGRAM_BYTES_MIN: usize = 256;

/// What kind of server it is, as scripts see in `Level.NetMode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// A game with no clients.
    Standalone,
    /// A server with no player of its own.
    #[default]
    Dedicated,
    /// A server at which someone [plays](super::Server::add_local_player).
    Listen,
}

/// The map, and how to run it. Start from the default, and change what you need.
///
/// A server and its clients must have placed the same actors, and have the same lengths of animations and sounds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Of the server.
    pub mode: Mode,
    /// Ticks a second, from 1 to 1,000. The default is 50.
    pub tick_rate: f64,
    /// Of the random numbers. The same seed and the same input give the same run.
    pub seed: u64,
    /// The kinds of event that [`World::take_events`](super::World::take_events) gives. The default is all, and one
    /// that is left out costs nothing.
    pub traced: Vec<Kind>,
    /// The most loop rounds, and the most calls, in one event or call from outside. One more is a fatal fault. The
    /// default is 10 million rounds and 200 million calls.
    pub max_steps: Option<u64>,
    /// The most that scripts may hold: 256 MB by default, and up to 768 MB. More is a fatal fault, and if that
    /// frees nothing, `tick` fails.
    pub max_memory_bytes: usize,
    /// The class of `Level.Game`.
    pub game_type: Option<String>,
    /// For its `InitGame`, as in `?TimeLimit=5`.
    pub options: String,
    /// The class of each player's controller.
    pub controller: Option<String>,
    /// The class of each player's pawn. By default there is none.
    pub pawn: Option<String>,
    /// What a client must give. Empty if there is none. Packets are not encrypted: that is for the transport.
    pub password: String,
    /// The server refuses more. The default is 32.
    pub max_clients: usize,
    /// The server drops a client that sends more calls and other messages. The default is ten for each tick.
    pub max_messages_per_second: Option<u32>,
    /// The most bytes in a packet that is not reliable: 1,100 by default, and at least 256.
    pub datagram_bytes: usize,
    placed: Vec<Placed>,
    assets: Assets,
}

#[derive(Clone, Debug)]
struct Placed {
    class: String,
    name: String,
    properties: Vec<(String, String)>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            mode: Mode::default(),
            tick_rate: 50.0,
            seed: 1,
            traced: Kind::ALL.to_vec(),
            max_steps: None,
            max_memory_bytes: ScriptLimits::default().memory_bytes,
            game_type: None,
            options: String::new(),
            controller: None,
            pawn: None,
            password: String::new(),
            max_clients: 32,
            max_messages_per_second: None,
            datagram_bytes: DATAGRAM_BYTES_MAX,
            placed: Vec::new(),
            assets: Assets::default(),
        }
    }
}

impl Settings {
    /// Puts an actor in the map. Its properties are as in `defaultproperties`: `("Location", "(X=100)")`.
    pub fn place(&mut self, class: &str, name: &str, properties: &[(&str, &str)]) -> &mut Settings {
        let properties =
            properties.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        self.placed.push(Placed { class: class.to_owned(), name: name.to_owned(), properties });
        self
    }

    /// Says how long `Sequence` or `Mesh.Sequence` lasts. Any other lasts a second, and one of no length is missing.
    pub fn animation(&mut self, name: &str, length: Duration) -> &mut Settings {
        self.assets
            .animations
            .insert(name.to_ascii_lowercase(), Time::from_seconds(length.as_secs_f64()));
        self
    }

    /// Says how long a sound lasts. Any other lasts a second.
    pub fn sound(&mut self, name: &str, length: Duration) -> &mut Settings {
        self.assets
            .sounds
            .insert(name.to_ascii_lowercase(), Time::from_seconds(length.as_secs_f64()));
        self
    }

    /// A plan whose one client is `player`. It is also how the server lets anyone in.
    pub(super) fn plan(&self, game: &Game) -> Result<Plan, Error> {
        let limits = [
            (
                TICK_RATES.contains(&self.tick_rate),
                format!("`tick_rate` must be from {} to {}", TICK_RATES.start(), TICK_RATES.end()),
            ),
            (
                self.max_memory_bytes <= MEMORY_BYTES_MAX,
                format!("`max_memory_bytes` must be at most {} MB", MEMORY_BYTES_MAX >> 20),
            ),
            (
                self.datagram_bytes >= DATAGRAM_BYTES_MIN,
                format!("`datagram_bytes` must be at least {DATAGRAM_BYTES_MIN}"),
            ),
        ];
        if let Some((_, message)) = limits.into_iter().find(|&(holds, _)| !holds) {
            return Err(Error::new(message));
        }
        let mut plan = Plan::new(self.scenario(), game.0.clone()).map_err(|errors| {
            let said: Vec<String> = errors
                .iter()
                .map(|error| format!("{}. {}", error.message, error.help.as_deref().unwrap_or("")))
                .collect();
            Error::new(said.join(" ").trim_end())
        })?;
        plan.stranger = plan.logins[0].clone();
        Ok(plan)
    }

    fn scenario(&self) -> Scenario {
        let text = |value: &str| Spanned { value: value.to_owned(), span: Span::default() };
        let actor = |Placed { class, name, properties }: &Placed| {
            let given = |value: &String| Spanned {
                value: Given::Text(value.clone()),
                span: Span::default(),
            };
            let properties =
                properties.iter().map(|(key, value)| (text(key), given(value))).collect();
            ActorEntry {
                class: text(class),
                name: Some(text(name)),
                at: None,
                owner: None,
                properties,
            }
        };
        let client = ClientEntry {
            stays: Vec::new(),
            controller: self.controller.as_deref().map(text),
            pawn: self.pawn.as_deref().map(text),
            ..ClientEntry::named(text(ANY_PLAYER))
        };
        let (usual, steps) = (
            ScriptLimits::default(),
            self.max_steps.map(|steps| i64::try_from(steps).unwrap_or(i64::MAX)),
        );
        let mode = match self.mode {
            Mode::Standalone => NetMode::Standalone,
            Mode::Dedicated => NetMode::Dedicated,
            Mode::Listen => NetMode::Listen,
        };
        Scenario {
            game: self.game_type.as_deref().map(text),
            options: self.options.clone(),
            rate: TickRate(self.tick_rate),
            seed: self.seed,
            mode: Some(mode),
            limits: ScriptLimits {
                rounds: steps.unwrap_or(usual.rounds),
                calls: steps.unwrap_or(usual.calls),
                memory_bytes: self.max_memory_bytes,
            },
            assets: self.assets.clone(),
            actors: self.placed.iter().map(actor).collect(),
            clients: vec![client],
            ..Scenario::blank(Source::new("settings", ""))
        }
    }
}
