//! The game, and players joining and leaving it.

use indexmap::IndexMap;

use super::lifecycle::Birth;
use super::{World, role};
use crate::heap::math::Vector;
use crate::heap::{ObjId, Var};
use crate::schema::ClassId;
use crate::trace::Kind;

/// One stay of one player. Someone who comes back has a new id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId(pub u32);

/// How a player enters the game.
#[derive(Clone, Debug)]
pub struct Login {
    pub name: String,
    pub controller: ClassId,
    pub pawn: Option<ClassId>,
    pub start: Vector,
}

struct Player {
    id: PlayerId,
    name: String,
    /// It has a connection; a host does not.
    is_remote: bool,
}

#[derive(Default)]
pub struct Players {
    /// On a server, by controller.
    present: IndexMap<ObjId, Player>,
    count: u32,
    /// The controller of whoever sits at this machine.
    local: ObjId,
}

impl World {
    /// Finds or makes the game and its `GameReplicationInfo`, and calls `InitGame`.
    pub(super) fn start_game(&mut self, placed: &[ObjId]) {
        let bound = self.host.bound;
        let untraced = Birth { is_untraced: true, ..Birth::default() };
        let game = placed.iter().copied().find(|&actor| self.heap.is_a(actor, bound.classes.game));
        let Some(game) = game.or_else(|| self.spawn(bound.classes.game, untraced)) else { return };
        self.set(self.host.level, bound.level.game, game);
        let info = self.spawn_class_in(game, bound.game.replication_info_class, untraced);
        self.set(game, bound.game.replication_info, info.unwrap_or_default());
        self.fire(game, bound.game.init_game, ());
    }

    fn spawn_class_in(&mut self, holder: ObjId, var: Var<ObjId>, birth: Birth<'_>) -> Option<ObjId> {
        self.spawn(self.heap.as_class(self.get(holder, var))?, birth)
    }

    fn game(&self) -> Option<ObjId> {
        self.heap.get_live(self.host.level, self.host.bound.level.game)
    }

    fn count_player(&mut self, change: i32) {
        let count = self.host.bound.game.player_count;
        self.game().into_iter().for_each(|game| self.set(game, count, self.get(game, count).wrapping_add(change)));
    }

    /// Lets a player in. `None` if its controller cannot be spawned.
    pub fn login(&mut self, login: &Login, is_remote: bool) -> Option<(PlayerId, ObjId)> {
        let bound = self.host.bound;
        let birth = Birth { location: login.start, ..Birth::default() };
        let controller = self.spawn(login.controller, birth)?;
        let id = PlayerId(self.host.players.count);
        self.host.players.count += 1;
        if is_remote {
            self.set(controller, bound.actor.remote_role, role::AUTONOMOUS_PROXY);
        } else {
            self.host.players.local = controller;
        }
        let game_info = self.game().map(|game| self.get(game, bound.game.replication_info));
        self.set(controller, bound.controller.game_info, game_info.unwrap_or_default());
        let info = self.heap.get_live(controller, bound.controller.info);
        if let Some(info) = info.or_else(|| {
            self.spawn_class_in(controller, bound.controller.info_class, Birth { owner: controller, ..birth })
        }) {
            let name = self.heap.strings.add(&login.name);
            self.set(info, bound.player_info.name, name);
            self.set(info, bound.player_info.id, id.0 as i32);
            self.set(controller, bound.controller.info, info);
        }
        self.host.players.present.insert(controller, Player { id, name: login.name.clone(), is_remote });
        self.count_player(1);
        self.trace(Kind::Join, controller, |_| login.name.clone());
        if let Some(pawn) = login.pawn.and_then(|class| self.spawn(class, birth)) {
            self.fire(controller, bound.controller.possess, (pawn,));
        }
        self.fire(self.game().unwrap_or_default(), bound.game.post_login, (controller,));
        Some((id, controller))
    }

    pub fn logout(&mut self, id: PlayerId) {
        let bound = self.host.bound;
        let Some(at) = self.host.players.present.values().position(|player| player.id == id) else { return };
        let Some((controller, player)) = self.host.players.present.shift_remove_index(at) else { return };
        let controller = self.heap.live(controller).unwrap_or_default();
        self.trace(Kind::Leave, controller, |_| player.name);
        if controller != ObjId::NONE {
            self.fire(self.game().unwrap_or_default(), bound.game.logout, (controller,));
        }
        self.count_player(-1);
        if controller != ObjId::NONE {
            for actor in
                [self.get(controller, bound.controller.pawn), self.get(controller, bound.controller.info), controller]
            {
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

    pub fn local_controller(&self) -> Option<ObjId> {
        self.heap.live(self.host.players.local)
    }

    /// On a client: its own controller has arrived.
    pub fn set_local_controller(&mut self, controller: ObjId) {
        self.host.players.local = controller;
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
