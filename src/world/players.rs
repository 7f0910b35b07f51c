//! The game, and players joining and leaving it.

use indexmap::IndexMap;

use super::lifecycle::Birth;
use super::{World, role};
use crate::heap::math::Vector;
use crate::heap::{ObjId, ObjectFlags, Var};
use crate::schema::ClassId;
use crate::source::Name;
use crate::trace::Kind;

/// One stay of one player. Someone who comes back has a new id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId(pub u32);

/// How a player enters the game.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub name: String,
    /// `None` leaves the choice to the game.
    pub controller: Option<ClassId>,
    pub pawn: Option<ClassId>,
    pub start: Vector,
    /// For a game's own `Login`, as in `?Team=1`.
    pub options: String,
}

#[derive(Clone)]
struct Player {
    id: PlayerId,
    name: String,
    /// It has a connection; a host does not.
    is_remote: bool,
}

#[derive(Clone, Default)]
pub struct Players {
    /// On a server, by controller.
    present: IndexMap<ObjId, Player>,
    count: u32,
    /// The controller of whoever sits at this machine.
    local: ObjId,
}

impl World {
    /// Finds or makes the game and its `GameReplicationInfo`, and calls `InitGame`. Gives the game if it
    /// is new and has yet to go through start-up.
    pub(super) fn start_game(&mut self, placed: &[ObjId]) -> Option<ObjId> {
        let (bound, class) = (self.host.bound, self.host.setup.game_type);
        let untraced = Birth { is_untraced: true, ..Birth::default() };
        let is_traced = class != bound.classes.game;
        let found = placed.iter().copied().find(|&actor| self.heap.is_a(actor, bound.classes.game));
        // A game's own classes count on `InitGame` having run before their `PreBeginPlay`.
        let made = (found.is_none() && (is_traced || self.schema().foreign_engine)).then(|| {
            let game = self.create(class, Name::NONE, ObjectFlags::empty());
            self.activate(game, is_traced);
            game
        });
        let game = found.or(made).or_else(|| self.spawn(class, untraced))?;
        self.set(self.host.level, bound.level.game, game);
        if !self.game_logs_in() {
            let info = self.spawn_class_in(game, bound.game.replication_info_class, untraced);
            self.set(game, bound.game.replication_info, info.unwrap_or_default());
        }
        let options = self.heap.strings.add(&self.host.setup.options);
        self.fire(game, bound.game.init_game, (options,));
        made
    }

    fn spawn_class_in(
        &mut self,
        holder: ObjId,
        var: Var<ObjId>,
        birth: Birth<'_>,
    ) -> Option<ObjId> {
        self.spawn(self.heap.as_class(self.get(holder, var))?, birth)
    }

    fn game(&self) -> Option<ObjId> {
        self.heap.get_live(self.host.level, self.host.bound.level.game)
    }

    fn count_player(&mut self, change: i32) {
        let count = self.host.bound.game.player_count;
        self.game()
            .into_iter()
            .for_each(|game| self.set(game, count, self.get(game, count).wrapping_add(change)));
    }

    /// Lets a player in, or says why not.
    pub fn login(&mut self, login: &Login, is_remote: bool) -> Result<(PlayerId, ObjId), String> {
        let (bound, id) = (self.host.bound, PlayerId(self.host.players.count));
        let birth = Birth { location: login.start, ..Birth::default() };
        let host_game = self.game().filter(|_| self.game_logs_in());
        let controller = match host_game {
            Some(game) => self.ask_game(game, login, is_remote)?,
            None => {
                let class = login.controller.unwrap_or(bound.classes.controller);
                self.spawn(class, birth).ok_or("its controller could not be spawned")?
            }
        };
        self.host.players.count += 1;
        if is_remote {
            self.set(controller, bound.actor.remote_role, role::AUTONOMOUS_PROXY);
        } else {
            self.host.players.local = controller;
        }
        if host_game.is_none() {
            self.register(controller, login, id);
        }
        self.seat_player(controller, !is_remote);
        self.host
            .players
            .present
            .insert(controller, Player { id, name: login.name.clone(), is_remote });
        self.trace(Kind::Join, controller, |_| login.name.clone());
        let post_login = |world: &mut World| {
            world.fire(world.game().unwrap_or_default(), bound.game.post_login, (controller,))
        };
        let lacks_pawn =
            |world: &World| world.heap.get_live(controller, bound.controller.pawn).is_none();
        if let Some(game) = host_game {
            post_login(self);
            if login.pawn.is_some() && lacks_pawn(self) {
                self.restart_player(game, controller);
            }
            self.move_to_start(controller, login.start);
        }
        let class = login.pawn.filter(|_| host_game.is_none() || lacks_pawn(self));
        if let Some(pawn) = class.and_then(|class| self.spawn(class, birth)) {
            self.fire(controller, bound.controller.possess, (pawn,));
        }
        if host_game.is_none() {
            post_login(self);
        }
        Ok((id, controller))
    }

    /// What a game's own `Login` would do for a new controller.
    fn register(&mut self, controller: ObjId, login: &Login, id: PlayerId) {
        let bound = self.host.bound;
        let game_info = self.game().map(|game| self.get(game, bound.game.replication_info));
        self.set(controller, bound.controller.game_info, game_info.unwrap_or_default());
        let birth = Birth { owner: controller, location: login.start, ..Birth::default() };
        let info = self.heap.get_live(controller, bound.controller.info);
        if let Some(info) =
            info.or_else(|| self.spawn_class_in(controller, bound.controller.info_class, birth))
        {
            let name = self.heap.strings.add(&login.name);
            self.set(info, bound.player_info.name, name);
            self.set(info, bound.player_info.id, id.0 as i32);
            self.set(controller, bound.controller.info, info);
        }
        self.count_player(1);
    }

    /// The scenario's `start`, where it gives one, overrules the game's choice.
    fn move_to_start(&mut self, controller: ObjId, start: Vector) {
        let pawn = self.heap.get_live(controller, self.host.bound.controller.pawn);
        for actor in pawn.into_iter().chain([controller]).filter(|_| start != Vector::ZERO) {
            self.teleport(actor, self.free_spot_for(actor, start));
        }
    }

    pub fn logout(&mut self, id: PlayerId) {
        let bound = self.host.bound;
        let Some(at) = self.host.players.present.values().position(|player| player.id == id) else {
            return;
        };
        let Some((controller, player)) = self.host.players.present.shift_remove_index(at) else {
            return;
        };
        let controller = self.heap.live(controller).unwrap_or_default();
        self.trace(Kind::Leave, controller, |_| player.name);
        // Such a game's controllers log themselves out as they go.
        if self.game_logs_in() {
            return self.destroy_anyway(controller);
        }
        if controller != ObjId::NONE {
            self.fire(self.game().unwrap_or_default(), bound.game.logout, (controller,));
        }
        self.count_player(-1);
        if controller != ObjId::NONE {
            for actor in [
                self.get(controller, bound.controller.pawn),
                self.get(controller, bound.controller.info),
                controller,
            ] {
                self.destroy(actor);
            }
        }
    }

    /// On a server: the connected player that owns an actor.
    pub fn player_owning(&self, actor: ObjId) -> Option<PlayerId> {
        let players = &self.host.players.present;
        self.owner_chain(actor)
            .find_map(|owner| players.get(&owner))
            .filter(|player| player.is_remote)
            .map(|player| player.id)
    }

    /// On a server: the controller of the player of that name.
    pub fn controller_of(&self, name: &str) -> Option<ObjId> {
        let mut players = self.host.players.present.iter();
        self.heap.live(*players.find(|(_, player)| player.name.eq_ignore_ascii_case(name))?.0)
    }

    /// On a server: the controllers of all players.
    pub(super) fn controllers(&self) -> impl Iterator<Item = ObjId> {
        self.host
            .players
            .present
            .keys()
            .copied()
            .filter(|&controller| self.heap.is_live(controller))
    }

    pub fn local_controller(&self) -> Option<ObjId> {
        self.heap.live(self.host.players.local)
    }

    /// On a client: its own controller has arrived.
    pub fn set_local_controller(&mut self, controller: ObjId) {
        self.host.players.local = controller;
        self.seat_player(controller, true);
    }

    /// On a server: the name under which a controller's player has joined.
    pub(super) fn player_name(&self, controller: ObjId) -> Option<&str> {
        self.host.players.present.get(&controller).map(|player| player.name.as_str())
    }

    /// The actor from which a controller's player sees and hears.
    pub fn view_target(&self, controller: ObjId) -> ObjId {
        let members = self.host.bound.controller;
        self.heap
            .get_live(controller, members.view_target)
            .or_else(|| self.heap.get_live(controller, members.pawn))
            .unwrap_or(controller)
    }
}
