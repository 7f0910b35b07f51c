//! Decides whether a client that has said hello may join, and logs it in if so.
//!
//! The password is checked first, so that a client without it learns nothing about the game.

use super::connection::Player;
use super::{ConnectionId, Inbound, KICK_REASON, Server, ServerEvent};
use crate::heap::ObjId;
use crate::net::message::ToClient;
use crate::net::{Fingerprint, PLAYER_NAME_RULE, Traffic, is_player_name};
use crate::world::{Login, PlayerId, RosterEntry};

impl Server {
    /// Acts on the hello of the client with that index. An error is the reason to refuse it.
    pub(super) fn admit(
        &mut self,
        client_index: usize,
        name: String,
        password: &str,
        fingerprint: &Fingerprint,
    ) -> Result<(), String> {
        self.check_hello(&name, password, fingerprint)?;
        let holder =
            self.connection_playing(&name).filter(|holder| holder.client_index != client_index);
        if self.setup.limits.judges_rivals
            && let Some(holder) = holder
            && let Some(rival) = &mut self.connections[client_index]
        {
            rival.contested_name = Some(name.clone());
            self.events.push_back(ServerEvent::Contested { rival: rival.id, holder, name });
            return Ok(());
        }
        self.welcome(client_index, name)
    }

    /// Lets a client have the name that it has contested, in the next tick.
    pub fn admit_rival(&mut self, rival: ConnectionId) {
        self.inbox.push_back((rival, Inbound::Admit));
    }

    pub(super) fn admit_contested(&mut self, client_index: usize) -> Result<(), String> {
        let name =
            self.connections[client_index].as_mut().and_then(|rival| rival.contested_name.take());
        name.map_or(Ok(()), |name| self.welcome(client_index, name))
    }

    /// The connection whose player has that name.
    fn connection_playing(&self, name: &str) -> Option<ConnectionId> {
        let (_, player) = self.player_called(name)?;
        let mut connections = self.connections.iter().flatten();
        Some(connections.find(|connection| connection.player_id() == Some(player.id))?.id)
    }

    fn player_called(&self, name: &str) -> Option<(ObjId, &RosterEntry)> {
        self.world.players().find(|(_, player)| player.name.eq_ignore_ascii_case(name))
    }

    /// Gives a client its player: the one that waits for it after a reload or a restore, or else a
    /// new one. The result has the player's id, controller and name.
    fn seat(
        &mut self,
        client_index: usize,
        name: String,
    ) -> Result<(PlayerId, ObjId, String), String> {
        if let Some(id) =
            self.connections[client_index].as_ref().and_then(|own| own.reloading_player)
        {
            let mut players = self.world.players();
            let (controller, player) = players.find(|(_, it)| it.id == id).ok_or(KICK_REASON)?;
            return Ok((id, controller, player.name.clone()));
        }
        let waiting = self.player_called(&name);
        if waiting.is_some_and(|(_, player)| !player.is_remote)
            || self.connection_playing(&name).is_some()
        {
            return Err(name_in_use(&name));
        }
        let connections = self.connections.iter().flatten();
        let players = connections.filter(|connection| connection.player_id().is_some()).count();
        if players >= self.setup.limits.players {
            return Err(format!("the server is full: it takes {players} clients"));
        }
        if let Some((controller, player)) = waiting {
            return Ok((player.id, controller, player.name.clone()));
        }
        let login = self.login_for(name);
        let (id, controller) = self.world.login(&login, true)?;
        Ok((id, controller, login.name))
    }

    fn welcome(&mut self, client_index: usize, name: String) -> Result<(), String> {
        let (id, controller, name) = self.seat(client_index, name)?;
        let welcome = ToClient::Welcome {
            tick_rate: self.config.rate.0,
            uptime: self.clock_at_start,
            clock: self.setup.clock,
            map: self.config.level.map.to_string(),
        };
        let now = self.world.now();
        let connection =
            self.connections[client_index].as_mut().expect("the caller found the connection");
        connection.has_been_admitted = true;
        let has_old_copies = connection.reloading_player.take().is_some();
        connection.player =
            Some(Player { has_old_copies, ..Player::new(id, name.clone(), controller, now) });
        connection.outbound.send(Traffic::Reliable, &welcome);
        if !has_old_copies {
            self.events.push_back(ServerEvent::Joined { connection: connection.id, name });
        }
        Ok(())
    }

    fn check_hello(
        &self,
        name: &str,
        password: &str,
        fingerprint: &Fingerprint,
    ) -> Result<(), String> {
        if !is_password_accepted(password, &self.config.password) {
            if password.is_empty() {
                return Err("the server needs a password".to_owned());
            }
            return Err("the password is wrong".to_owned());
        }
        if let Some(difference) = self.setup.fingerprint.difference(fingerprint) {
            return Err(format!("the client has other scripts or another scenario: {difference}"));
        }
        if !is_player_name(name) {
            return Err(format!("a player's name is {PLAYER_NAME_RULE}"));
        }
        Ok(())
    }

    /// How the player of that name enters the game.
    pub fn login_for(&self, name: String) -> Login {
        match self.setup.logins.iter().find(|login| login.name.eq_ignore_ascii_case(&name)) {
            Some(login) => login.clone(),
            None => Login { name, ..self.setup.default_login.clone() },
        }
    }
}

/// Why a client cannot have the name of a player who is there.
pub fn name_in_use(name: &str) -> String {
    format!("a player called {name} is already in the game")
}

/// Compares all the bytes even after one differs, so that the time taken does not give away how
/// much of a guess was right. A server without a password accepts any.
fn is_password_accepted(given: &str, wanted: &str) -> bool {
    if wanted.is_empty() {
        return true;
    }
    given.len() == wanted.len()
        && given.bytes().zip(wanted.bytes()).fold(0, |differs, (a, b)| differs | (a ^ b)) == 0
}
