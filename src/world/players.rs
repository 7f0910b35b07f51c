//! Starts the `GameInfo`, and takes players through login and logout.
//!
//! With the built-in `Engine`, the world makes a player's controller, record and pawn itself. A
//! game's own `Engine` has a `Login` event that does so, which the extension calls. Either way
//! the player ends up in the `Roster`.

use super::lifecycle::SpawnRequest;
use super::roster::{PlayerId, RosterEntry};
use super::{World, role};
use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId, ObjectFlags};
use crate::schema::ClassId;
use crate::source::Name;
use crate::trace::{EventData, EventKind};

/// How a player enters the game.
#[derive(Clone, Debug, Default)]
pub struct Login {
    pub name: String,
    /// `None` leaves the choice to the game.
    pub controller: Option<ClassId>,
    /// The class of the pawn that the player is given at once, if any.
    pub pawn: Option<ClassId>,
    /// Where the controller and the pawn are spawned.
    pub start: Vector,
    /// For a game's own `Login`, as in `?Team=1`.
    pub options: String,
}

impl World {
    /// Finds or makes the game and its `GameReplicationInfo`, and calls `InitGame`. Returns the
    /// game if it is new and has yet to go through start-up with the placed actors.
    pub(super) fn start_game(&mut self, placed: &[ObjId]) -> Option<ObjId> {
        let bindings = self.host.bindings;
        let class = self.host.setup.game_type;
        let untraced = SpawnRequest { is_untraced: true, ..SpawnRequest::default() };
        let is_traced = class != bindings.classes.game;
        let found =
            placed.iter().copied().find(|&actor| self.heap.is_a(actor, bindings.classes.game));
        // A game's own classes count on `InitGame` having run before their `PreBeginPlay`.
        let mut made = None;
        if found.is_none() && (is_traced || self.schema().foreign_engine) {
            let game = self.create(class, Name::NONE, ObjectFlags::empty());
            self.activate(game, is_traced);
            made = Some(game);
        }
        let game = found.or(made).or_else(|| self.spawn(class, untraced))?;
        self.set(self.host.level, bindings.level.game, game);
        if !self.game_handles_login() {
            let info = self.spawn_class_in(game, bindings.game.replication_info_class, untraced);
            self.set(game, bindings.game.replication_info, info.unwrap_or_default());
        }
        let options = self.heap.strings.add(&self.host.setup.options);
        self.fire(game, bindings.game.init_game, (options,));
        made
    }

    /// Spawns an actor of the class that a variable of `holder` names.
    fn spawn_class_in(
        &mut self,
        holder: ObjId,
        var: BoundVar<ObjId>,
        request: SpawnRequest<'_>,
    ) -> Option<ObjId> {
        self.spawn(self.heap.as_class(self.get(holder, var))?, request)
    }

    fn game_handles_login(&self) -> bool {
        self.extension().game_handles_login(self)
    }

    /// `Level.Game`, which a client does not have.
    pub fn game(&self) -> Option<ObjId> {
        self.heap.get_live(self.host.level, self.host.bindings.level.game)
    }

    fn add_to_player_count(&mut self, change: i32) {
        let count = self.host.bindings.game.player_count;
        if let Some(game) = self.game() {
            self.set(game, count, self.get(game, count).wrapping_add(change));
        }
    }

    /// Lets a player in, and returns its id and its controller. The error says why it was refused.
    pub fn login(&mut self, login: &Login, is_remote: bool) -> Result<(PlayerId, ObjId), String> {
        let is_by_game = self.game().is_some() && self.game_handles_login();
        let controller = if is_by_game {
            self.extension().login(self, login, is_remote)?
        } else {
            let class = login.controller.unwrap_or(self.host.bindings.classes.controller);
            self.spawn_at(class, login.start, ObjId::NONE)
                .ok_or("its controller could not be spawned")?
        };
        let id = self.host.roster.new_id();
        if is_remote {
            self.set(controller, self.host.bindings.actor.remote_role, role::AUTONOMOUS_PROXY);
        } else {
            self.host.roster.set_local_controller(controller);
        }
        if !is_by_game {
            self.register(controller, login, id);
        }
        self.extension().player_attached(self, controller, !is_remote);
        self.host.roster.insert(id, controller, &login.name, is_remote);
        self.trace(EventKind::Join, controller, |_| EventData::Join(login.name.clone()));
        if is_by_game {
            // The game has the first chance to give the player a pawn.
            self.post_login(controller);
            if login.pawn.is_some() && !self.has_pawn(controller) {
                self.extension().restart_player(self, controller);
            }
            self.move_to_start(controller, login.start);
            if !self.has_pawn(controller) {
                self.give_pawn(controller, login);
            }
        } else {
            self.give_pawn(controller, login);
            self.post_login(controller);
        }
        Ok((id, controller))
    }

    fn post_login(&mut self, controller: ObjId) {
        self.fire(
            self.game().unwrap_or_default(),
            self.host.bindings.game.post_login,
            (controller,),
        );
    }

    fn has_pawn(&self, controller: ObjId) -> bool {
        self.heap.get_live(controller, self.host.bindings.controller.pawn).is_some()
    }

    /// Spawns the pawn that the login asks for, if any, and has the controller possess it.
    fn give_pawn(&mut self, controller: ObjId, login: &Login) {
        let Some(class) = login.pawn else { return };
        if let Some(pawn) = self.spawn_at(class, login.start, ObjId::NONE) {
            self.fire(controller, self.host.bindings.controller.possess, (pawn,));
        }
    }

    /// Gives a new controller its `PlayerReplicationInfo`, as a game's own `Login` would.
    fn register(&mut self, controller: ObjId, login: &Login, id: PlayerId) {
        let bindings = self.host.bindings;
        let game_info = self.game().map(|game| self.get(game, bindings.game.replication_info));
        self.set(controller, bindings.controller.game_info, game_info.unwrap_or_default());
        let request =
            SpawnRequest { owner: controller, location: login.start, ..SpawnRequest::default() };
        let info = self.heap.get_live(controller, bindings.controller.info);
        if let Some(info) = info
            .or_else(|| self.spawn_class_in(controller, bindings.controller.info_class, request))
        {
            let name = self.heap.strings.add(&login.name);
            self.set(info, bindings.player_info.name, name);
            self.set(info, bindings.player_info.id, id.0 as i32);
            self.set(controller, bindings.controller.info, info);
        }
        self.add_to_player_count(1);
    }

    /// The scenario's `start`, where it gives one, overrules the game's choice.
    fn move_to_start(&mut self, controller: ObjId, start: Vector) {
        if start == Vector::ZERO {
            return;
        }
        let pawn = self.heap.get_live(controller, self.host.bindings.controller.pawn);
        for actor in pawn.into_iter().chain([controller]) {
            self.teleport(actor, self.extension().starting_place(self, actor, start));
        }
    }

    /// Takes a player out of the game, and destroys its controller, pawn and record.
    pub fn logout(&mut self, id: PlayerId) {
        let Some(controller) = self.leave_game(id) else { return };
        if self.game_handles_login() {
            self.force_destroy(controller);
        } else {
            self.destroy(controller);
        }
    }

    /// Logs out the remote player, if any, whose controller is about to be destroyed. A prediction
    /// may yet be undone, so there the player stays until the server finds its controller gone.
    pub(super) fn log_out_if_controller(&mut self, actor: ObjId) {
        if let Some(id) = self.host.roster.remote_owner(std::iter::once(actor))
            && !self.is_in_window()
        {
            self.leave_game(id);
        }
    }

    /// All of logging out but destroying the controller, which it returns if that is still there.
    fn leave_game(&mut self, id: PlayerId) -> Option<ObjId> {
        let bindings = self.host.bindings;
        let (controller, name) = self.host.roster.remove(id)?;
        let controller = self.heap.live(controller);
        self.trace(EventKind::Leave, controller.unwrap_or_default(), |_| EventData::Leave(name));
        // In such a game, a controller calls `Logout` itself as it is destroyed.
        if self.game_handles_login() {
            return controller;
        }
        if let Some(controller) = controller {
            self.fire(self.game().unwrap_or_default(), bindings.game.logout, (controller,));
        }
        self.add_to_player_count(-1);
        let controller = controller?;
        let pawn = self.get(controller, bindings.controller.pawn);
        let info = self.get(controller, bindings.controller.info);
        self.destroy(pawn);
        self.destroy(info);
        Some(controller)
    }

    /// On a server: the connected player that owns an actor.
    pub fn player_owning(&self, actor: ObjId) -> Option<PlayerId> {
        self.host.roster.remote_owner(self.owner_chain(actor))
    }

    /// On a server: the controller of the player of that name.
    pub fn controller_of(&self, name: &str) -> Option<ObjId> {
        self.heap.live(self.host.roster.controller_named(name)?)
    }

    /// On a server: each player with its controller, in the order in which they joined.
    pub fn players(&self) -> impl Iterator<Item = (ObjId, &RosterEntry)> {
        self.host.roster.players().filter(|&(controller, _)| self.heap.is_live(controller))
    }

    /// On a server: the name under which a controller's player joined.
    pub fn player_name(&self, controller: ObjId) -> Option<&str> {
        self.host.roster.name_of(controller)
    }

    /// On a server: the controllers of all players, in the order in which they joined.
    pub fn player_controllers(&self) -> impl Iterator<Item = ObjId> {
        self.players().map(|(controller, _)| controller)
    }

    /// The controller of whoever plays at this machine.
    pub fn local_controller(&self) -> Option<ObjId> {
        self.heap.live(self.host.roster.local_controller())
    }

    /// On a client: makes a copy that has just arrived the local player's controller.
    pub fn set_local_controller(&mut self, controller: ObjId) {
        self.host.roster.set_local_controller(controller);
        self.extension().player_attached(self, controller, true);
    }

    /// The actor from which a controller's player sees and hears.
    pub fn view_target(&self, controller: ObjId) -> ObjId {
        let members = self.host.bindings.controller;
        self.heap
            .get_live(controller, members.view_target)
            .or_else(|| self.heap.get_live(controller, members.pawn))
            .unwrap_or(controller)
    }
}
