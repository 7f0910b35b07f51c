//! Who is in the game, and which controller is whose.
//!
//! Only a server has a full roster. A client knows just its own controller.
//!
//! Invariants: players are kept in the order in which they joined, and no id is used twice. A
//! host's controller, or one that a prediction destroyed, may be gone while its player stays, so
//! callers check that it is live.

use crate::heap::ObjId;
use crate::source::OrderedMap;

/// One stay of one player. Someone who comes back has a new id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlayerId(pub u32);

#[derive(Clone)]
pub struct RosterEntry {
    pub id: PlayerId,
    pub name: String,
    /// The player has a connection. The host of a listen server does not.
    pub is_remote: bool,
}

#[derive(Clone, Default)]
pub struct Roster {
    by_controller: OrderedMap<ObjId, RosterEntry>,
    ids_given: u32,
    local_controller: ObjId,
}

impl Roster {
    /// An empty roster of a game that that many players have joined before.
    pub fn after(ids_given: u32) -> Roster {
        Roster { ids_given, ..Roster::default() }
    }

    pub fn ids_given(&self) -> u32 {
        self.ids_given
    }

    pub fn new_id(&mut self) -> PlayerId {
        let id = PlayerId(self.ids_given);
        self.ids_given = self.ids_given.wrapping_add(1);
        id
    }

    /// Each player with its controller, in the order in which they joined.
    pub fn players(&self) -> impl Iterator<Item = (ObjId, &RosterEntry)> {
        self.by_controller.iter().map(|(&controller, player)| (controller, player))
    }

    pub fn insert(&mut self, id: PlayerId, controller: ObjId, name: &str, is_remote: bool) {
        self.by_controller.insert(controller, RosterEntry { id, name: name.to_owned(), is_remote });
    }

    /// Removes a player, and returns its controller and its name.
    pub fn remove(&mut self, id: PlayerId) -> Option<(ObjId, String)> {
        let at = self.by_controller.values().position(|player| player.id == id)?;
        let (controller, player) = self.by_controller.shift_remove_index(at)?;
        Some((controller, player.name))
    }

    /// The player whose controller comes first in a chain of owners, if that player is remote.
    #[inline]
    pub fn remote_owner(&self, mut chain: impl Iterator<Item = ObjId>) -> Option<PlayerId> {
        let player = chain.find_map(|owner| self.by_controller.get(&owner))?;
        player.is_remote.then_some(player.id)
    }

    pub fn controller_named(&self, name: &str) -> Option<ObjId> {
        let mut players = self.by_controller.iter();
        let (&controller, _) =
            players.find(|(_, player)| player.name.eq_ignore_ascii_case(name))?;
        Some(controller)
    }

    /// The name under which the controller's player joined.
    pub fn name_of(&self, controller: ObjId) -> Option<&str> {
        self.by_controller.get(&controller).map(|player| player.name.as_str())
    }

    /// The controller of whoever plays at this machine, or `ObjId::NONE`.
    pub fn local_controller(&self) -> ObjId {
        self.local_controller
    }

    pub fn set_local_controller(&mut self, controller: ObjId) {
        self.local_controller = controller;
    }
}
