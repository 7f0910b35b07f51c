//! What a server or a client is started with, as an embedding game gives it.
//!
//! [`Settings`] holds plain names and numbers, and can be filled in before any script is compiled.
//! Nothing is checked until a machine is created. Then it is resolved against a game into the same
//! `MachineConfig` that a scenario gives, with all its mistakes in one error.

use std::sync::Arc;
use std::time::Duration;

use super::{Diagnostic, Error, Game};
use crate::config::TICK_RATES;
use crate::config::{self, ActorNames, ConfigError, LevelConfig, MachineConfig, PropertyChecker};
use crate::heap::FIRST_MAP;
use crate::net::DATAGRAM_BYTES_MAX;
use crate::schema::ClassId;
use crate::settings::{MachineSettings, SettingsFile};
use crate::source::{FILE_BYTES_MAX, Source, tidy};
use crate::time::{TickRate, Time};
use crate::trace::EventKind;
use crate::vm::ScriptLimits;
use crate::world::{self, Assets, Login, NetMode, Placement, Property};

/// The heap's offsets have 32 bits, and garbage comes on top of what scripts hold.
const MEMORY_BYTES_MAX: usize = 768 << 20;

/// A datagram must have room for the acknowledgements of one tick.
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
/// A server and its clients must have placed the same actors, and have the same lengths of
/// animations and sounds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What kind of server it is. A client ignores this.
    pub mode: Mode,
    /// Ticks a second, from 1 to 1,000. The default is 50.
    pub tick_rate: f64,
    /// The seed of the random numbers. The same seed and the same input give the same run.
    pub seed: u64,
    /// The kinds of event that [`World::take_events`](super::World::take_events) gives. The default
    /// is all, and one that is left out costs nothing.
    pub traced: Vec<EventKind>,
    /// The most loop rounds, and the most calls, in one event or call from outside. One more is a
    /// fatal fault. The default is 10 million rounds and 200 million calls.
    pub max_steps: Option<u64>,
    /// The most that scripts may hold: 256 MB by default, and up to 768 MB. More is a fatal fault,
    /// and if that frees nothing, `tick` fails.
    pub max_memory_bytes: usize,
    /// The class of `Level.Game`.
    pub game_type: Option<String>,
    /// The options for the game's `InitGame`, as in `?TimeLimit=5`.
    pub options: String,
    /// The class of each player's controller.
    pub controller: Option<String>,
    /// The class of each player's pawn. By default there is none.
    pub pawn: Option<String>,
    /// The password that a client must give, or empty if there is none. Packets are not encrypted:
    /// that is for the transport.
    pub password: String,
    /// The most clients that the server lets in. The default is 32.
    pub max_clients: usize,
    /// The server drops a client that sends more calls and other messages. The default is ten for
    /// each tick, and at least 500 a second.
    pub max_messages_per_second: Option<u32>,
    /// The most bytes in a packet that is not reliable: 1,100 by default, and at least 256.
    pub datagram_bytes: usize,
    placed: Vec<PlacedActor>,
    assets: Assets,
    files: Vec<Arc<Source>>,
}

/// An actor in the map, as it was given to [`Settings::place`].
#[derive(Clone, Debug)]
struct PlacedActor {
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
            traced: EventKind::ALL.to_vec(),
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
            files: Vec::new(),
        }
    }
}

impl Settings {
    /// Puts an actor in the map. Its properties are as in `defaultproperties`:
    /// `("Location", "(X=100)")`.
    pub fn place(&mut self, class: &str, name: &str, properties: &[(&str, &str)]) -> &mut Settings {
        let properties =
            properties.iter().map(|&(key, value)| (key.to_owned(), value.to_owned())).collect();
        self.placed.push(PlacedActor {
            class: class.to_owned(),
            name: name.to_owned(),
            properties,
        });
        self
    }

    /// Says how long `Sequence` or `Mesh.Sequence` lasts. Any other lasts a second, and one of no
    /// length is missing.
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

    /// Gives this machine an `.ini` or `.int` file, in any encoding that a script may have. `name`
    /// is the file's name, as in `Arena.ini`. Where two files set one variable, the later wins.
    pub fn file(&mut self, name: &str, contents: impl AsRef<[u8]>) -> &mut Settings {
        self.files.push(Source::decode(name, contents.as_ref()));
        self
    }

    /// A warning for each line of those files that is meant for `game` and will have no effect.
    pub fn check_files(&self, game: &Game) -> Vec<Diagnostic> {
        let mut warnings = self.machine_settings().check(&mut game.0.program().image.clone());
        tidy(&mut warnings);
        warnings.iter().map(Diagnostic::new).collect()
    }

    fn machine_settings(&self) -> MachineSettings {
        let mut settings = MachineSettings::default();
        for source in self.files.iter().filter(|source| source.text.len() <= FILE_BYTES_MAX) {
            settings.add_file(Arc::new(SettingsFile::parse(source.clone())));
        }
        settings
    }

    /// Checks the settings against `game`. Gives the configuration of the machine called `name`,
    /// and how each player enters the game.
    pub(super) fn resolve(
        &self,
        game: &Game,
        name: &str,
        mode: NetMode,
    ) -> Result<(MachineConfig, Login), Error> {
        self.check_ranges()?;
        let classes = game.0.bindings.classes;
        let mut resolver = SettingsResolver { game: &game.0, errors: Vec::new() };
        let login = Login {
            controller: resolver.spawnable_class(self.controller.as_deref(), classes.controller),
            pawn: resolver.spawnable_class(self.pawn.as_deref(), classes.pawn),
            ..Login::default()
        };
        let placements = resolver.placements(&self.placed);
        if self.game_type.is_some() {
            resolver.check(config::check_game_is_not_placed(&game.0, &placements));
        }
        let game_type = resolver.spawnable_class(self.game_type.as_deref(), classes.game);
        resolver.finish()?;

        let names = placements.iter().map(|placement| placement.name.to_ascii_lowercase());
        let level = LevelConfig {
            map: FIRST_MAP.into(),
            reserved_names: Arc::new(names.collect()),
            placements: placements.into(),
            assets: Arc::new(self.assets.clone()),
            game_type: game_type.unwrap_or(classes.game),
            options: self.options.as_str().into(),
        };
        let config = MachineConfig {
            screen: None,
            game: game.0.clone(),
            level,
            name: name.to_owned(),
            mode,
            seed: self.seed,
            rate: TickRate(self.tick_rate),
            uptime: Time::ZERO,
            traced: self.traced.iter().copied().collect(),
            limits: self.script_limits(),
            password: self.password.clone(),
            settings: self.machine_settings(),
        };
        Ok((config, login))
    }

    fn check_ranges(&self) -> Result<(), Error> {
        if !TICK_RATES.contains(&self.tick_rate) {
            let (least, most) = TICK_RATES.into_inner();
            return Err(Error::new(format!("`tick_rate` must be from {least} to {most}")));
        }
        if self.max_memory_bytes > MEMORY_BYTES_MAX {
            let most = MEMORY_BYTES_MAX >> 20;
            return Err(Error::new(format!("`max_memory_bytes` must be at most {most} MB")));
        }
        if self.datagram_bytes < DATAGRAM_BYTES_MIN {
            let message = format!("`datagram_bytes` must be at least {DATAGRAM_BYTES_MIN}");
            return Err(Error::new(message));
        }
        if let Some(file) = self.files.iter().find(|file| file.text.len() > FILE_BYTES_MAX) {
            let most = FILE_BYTES_MAX >> 20;
            return Err(Error::new(format!("{} is larger than {most} MB", file.path)));
        }
        Ok(())
    }

    fn script_limits(&self) -> ScriptLimits {
        let mut limits =
            ScriptLimits { memory_bytes: self.max_memory_bytes, ..ScriptLimits::default() };
        if let Some(steps) = self.max_steps {
            limits.rounds = i64::try_from(steps).unwrap_or(i64::MAX);
            limits.calls = limits.rounds;
        }
        limits
    }
}

impl Mode {
    pub(super) fn net_mode(self) -> NetMode {
        match self {
            Mode::Standalone => NetMode::Standalone,
            Mode::Dedicated => NetMode::Dedicated,
            Mode::Listen => NetMode::Listen,
        }
    }
}

/// Looks up what the settings name, and goes on after a mistake so as to report them all.
struct SettingsResolver<'a> {
    game: &'a world::Game,
    errors: Vec<ConfigError>,
}

impl SettingsResolver<'_> {
    /// Gives the value of `result`, or keeps its error and gives `None`.
    fn check<T>(&mut self, result: Result<T, ConfigError>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.errors.push(error);
                None
            }
        }
    }

    fn spawnable_class(&mut self, path: Option<&str>, base: ClassId) -> Option<ClassId> {
        self.check(config::find_spawnable_class(self.game, path?, base))
    }

    /// Resolves the placed actors. One whose class is unusable is reported and left out.
    fn placements(&mut self, actors: &[PlacedActor]) -> Vec<Placement> {
        let actor_class = self.game.bindings.classes.actor;
        let mut names = ActorNames::default();
        names.reserve_level_name();
        let mut checker = PropertyChecker::new(self.game);
        let mut declared = Vec::new();
        for actor in actors {
            let class = self.check(config::find_class(self.game, &actor.class, actor_class));
            self.check(config::check_actor_name(&actor.name));
            self.check(names.claim(&actor.name));
            if let Some(class) = class {
                declared.push((actor, class, checker.add_actor(class, &actor.name)));
            }
        }
        let mut placements = Vec::new();
        for (actor, class, stand_in) in declared {
            let mut properties = Vec::new();
            for (key, text) in &actor.properties {
                let Some((field, index)) = self.check(checker.find(stand_in, key)) else {
                    continue;
                };
                let property = Property { field, index, text: text.clone() };
                properties.extend(self.check(checker.check(stand_in, key, property)));
            }
            placements.push(Placement { class, name: actor.name.clone(), properties });
        }
        placements
    }

    /// Fails with all the mistakes that were found, if there are any.
    fn finish(self) -> Result<(), Error> {
        if self.errors.is_empty() {
            return Ok(());
        }
        let mut sentences = Vec::new();
        for ConfigError { message, help, .. } in self.errors {
            sentences.push(format!("{message}. {}", help.unwrap_or_default()));
        }
        Err(Error::new(sentences.join(" ").trim_end()))
    }
}
