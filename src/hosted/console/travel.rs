//! Notes that scripts want another level, or want to leave the server.
//!
//! A world cannot replace itself. It only keeps the wish, which its endpoint takes at the end of
//! the tick with [`World::take_travel`].

use std::sync::Arc;

use super::{CommandError, CommandResult, refuse};
use crate::heap::{BoundVar, ObjId, Str};
use crate::hosted::natives::ADDRESS;
use crate::schema::{ClassId, Schema};
use crate::source::{OrderedMap, did_you_mean};
use crate::vm::{Natives, ScriptEvent, work};
use crate::world::{Engine, World};

/// The most bytes in a map's name, which is part of the text of every actor.
pub const MAP_NAME_BYTES_MAX: usize = 200;

/// The most bytes of options. Each travel keeps those of the last level, so they could pile up.
const OPTIONS_BYTES_MAX: usize = 16 << 10;

/// `TRAVEL_Absolute`, which keeps nothing of the present URL.
const ABSOLUTE: u8 = 0;

/// What scripts have asked of their machine.
#[derive(Clone, Debug)]
pub enum Travel {
    /// On a server: to start another level.
    Level(TravelUrl),
    /// On a client: to join the same server again.
    Reconnect,
    /// On a client: to leave the game.
    Disconnect,
}

/// What a new level is started with.
#[derive(Clone, Debug)]
pub struct TravelUrl {
    pub map: Arc<str>,
    pub game_type: ClassId,
    /// The argument of `InitGame`.
    pub options: Arc<str>,
}

/// The wish, and the variables of `LevelInfo` through which a server's scripts make it.
#[derive(Clone)]
pub struct TravelState {
    wanted: Option<Travel>,
    next_url: Option<BoundVar<Str>>,
    countdown: Option<BoundVar<f32>>,
}

impl TravelState {
    pub fn new(schema: &Schema) -> TravelState {
        let level = schema.class_by_path("Engine.LevelInfo", None);
        TravelState {
            wanted: None,
            next_url: level.and_then(|level| BoundVar::bind(schema, level, "NextURL")),
            countdown: level.and_then(|level| BoundVar::bind(schema, level, "NextSwitchCountdown")),
        }
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("PlayerController").add("ClientTravel", client_travel);
    natives.of_class("InteractionMaster").add("Travel", |world: &mut World, _: ObjId, url: Str| {
        if let Some(controller) = world.local_controller() {
            client_travel(world, controller, url, ABSOLUTE);
        }
    });
}

/// A server calls this on a remote player's controller, and the call is replicated. So only the
/// controller of whoever sits at this machine acts on it.
fn client_travel(world: &mut World, controller: ObjId, url: Str, kind: u8) {
    if world.local_controller() != Some(controller) {
        return;
    }
    let url = world.heap.strings.get(url).to_owned();
    world.charge_work(work::MESSAGE + work::SLOW_OP * url.len());
    let class = world.heap.class_of(controller);
    let event = ScriptEvent::<()>::bind(world.schema(), class, "PreClientTravel");
    world.fire_optional(controller, event, ());
    if let Err(error) = world.travel_to(&url, kind != ABSOLUTE) {
        world.warn(|_| format!("Cannot travel to '{url}': {}", error.message));
    }
}

impl World {
    /// What scripts have asked for, once it is due. This is called once in each tick, and counts
    /// down `Level.NextSwitchCountdown`.
    #[inline]
    pub fn take_travel(&mut self) -> Option<Travel> {
        if self.is_leaving_level() {
            self.count_down_to_next_level();
        }
        self.hosted_mut().console.travel.wanted.take()
    }

    /// On a server: whether `Level.NextURL` names the level that comes next.
    #[inline]
    pub fn is_leaving_level(&self) -> bool {
        let url = self.get_or_zero(self.level(), self.hosted().console.travel.next_url);
        !self.heap.strings.get(url).is_empty() && !self.is_client()
    }

    fn count_down_to_next_level(&mut self) {
        let TravelState { next_url, countdown, .. } = self.hosted().console.travel;
        let level = self.level();
        let left = self.get_or_zero(level, countdown) - self.delta().as_float();
        self.set_optional(level, countdown, left);
        if left > 0.0 {
            return;
        }
        let url = self.heap.strings.get(self.get_or_zero(level, next_url)).to_owned();
        self.set_optional(level, next_url, Str::default());
        if let Err(error) = self.travel_to(&url, true) {
            self.fatal_for(level, &format!("Cannot travel to '{url}': {}", error.message));
        }
    }

    /// The command `ServerTravel`, which leaves it to the scripts to tell the players.
    pub(super) fn server_travel(&mut self, url: &str) -> CommandResult {
        if self.is_client() {
            return refuse("only the server can change the level", "Type it on the server.");
        }
        if url.is_empty() {
            return refuse("the URL is missing", "Write a map's name, or `?Restart`.");
        }
        self.resolve_url(url, true)?;
        let level = self.level();
        let class = self.heap.class_of(level);
        let event = ScriptEvent::<(Str,)>::bind(self.schema(), class, "ServerTravel");
        let url = self.heap.strings.add(url);
        self.fire_optional(level, event, (url,));
        Ok(String::new())
    }

    /// The commands `Open` and `Start`.
    pub(super) fn open_url(&mut self, url: &str) -> CommandResult {
        self.travel_to(url, false).map(|()| String::new())
    }

    /// The commands `Disconnect` and `Reconnect`.
    pub(super) fn leave_server(&mut self, travel: Travel) -> CommandResult {
        if !self.is_client() {
            return refuse("this machine is connected to no server", "Type it on a client.");
        }
        self.hosted_mut().console.travel.wanted = Some(travel);
        Ok(String::new())
    }

    /// A server starts the level of the URL. For a client there is only its own server: it joins
    /// that again unless the URL leads elsewhere, and then it just leaves.
    fn travel_to(&mut self, url: &str, is_relative: bool) -> Result<(), CommandError> {
        let place = url.split(['?', '#']).next().unwrap_or_default();
        let travel = if !self.is_client() {
            Travel::Level(self.resolve_url(url, is_relative)?)
        } else if place.starts_with(ADDRESS) || (is_relative && !is_address(place)) {
            Travel::Reconnect
        } else {
            Travel::Disconnect
        };
        self.hosted_mut().console.travel.wanted = Some(travel);
        Ok(())
    }

    /// Reads `Map?Key=Value#Portal`. A relative URL keeps the options that it does not name, and
    /// any URL keeps the map and the game unless it names others.
    fn resolve_url(&mut self, url: &str, is_relative: bool) -> Result<TravelUrl, CommandError> {
        self.charge_work(work::MESSAGE + work::SLOW_OP * (url.len() + self.setup().options.len()));
        let setup = self.setup();
        let mut parts = url.split('#').next().unwrap_or_default().split('?').map(str::trim);
        let place = parts.next().unwrap_or_default();
        if is_address(place) {
            return refuse(format!("`{place}` is another server"), "Name a map instead.");
        }
        // A file's extension is no part of a map's name.
        let map = place.rsplit_once('.').map_or(place, |(map, _)| map);
        let kept = if is_relative { &*setup.options } else { "" };
        let mut options = OrderedMap::default();
        for option in kept.split('?').chain(parts) {
            let key = option.split('=').next().unwrap_or_default().to_ascii_lowercase();
            if !option.is_empty() && key != "restart" {
                options.insert(key, option);
            }
        }
        let game_type = match options.get("game").and_then(|option| option.split_once('=')) {
            Some((_, path)) if !path.is_empty() => self.find_game_type(path)?,
            _ => setup.game_type,
        };
        let options: String = options.values().flat_map(|&option| ["?", option]).collect();
        if map.len() > MAP_NAME_BYTES_MAX || options.len() > OPTIONS_BYTES_MAX {
            let help = format!(
                "A map's name has at most {MAP_NAME_BYTES_MAX} bytes, and the options \
                 {OPTIONS_BYTES_MAX}."
            );
            return refuse("the URL is too long", help);
        }
        let map = if map.is_empty() { self.heap.map_name.clone() } else { map.into() };
        Ok(TravelUrl { map, game_type, options: options.into() })
    }

    fn find_game_type(&self, path: &str) -> Result<ClassId, CommandError> {
        let schema = self.schema();
        let is_game = |&class: &ClassId| {
            schema.descends(class, self.bindings().classes.game) && schema.is_concrete(class)
        };
        schema.class_by_path(path, None).filter(is_game).ok_or_else(|| {
            let games = schema.class_ids().filter(is_game).map(|class| schema.class_name(class));
            let help = did_you_mean(path.rsplit('.').next().unwrap_or(path), games);
            CommandError { message: format!("there is no game `{path}`"), help }
        })
    }
}

/// Whether the start of a URL names a host, as in `10.0.0.1`, `example.org:7777` or `unreal://a`.
fn is_address(place: &str) -> bool {
    place.contains([':', '/']) || place.matches('.').count() > 1
}
