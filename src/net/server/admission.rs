//! Decides whether a client that has said hello may join, and logs it in if so.
//!
//! The password is checked first, so that a client without it learns nothing about the game.

use super::connection::Player;
use super::{Server, ServerEvent};
use crate::net::message::ToClient;
use crate::net::{Fingerprint, PLAYER_NAME_RULE, Traffic, is_player_name};
use crate::world::Login;

impl Server {
    /// Logs in the client of that slot, and welcomes it. An error is the reason to refuse it.
    pub(super) fn admit(
        &mut self,
        slot: usize,
        name: String,
        password: &str,
        fingerprint: &Fingerprint,
    ) -> Result<(), String> {
        self.check_hello(&name, password, fingerprint)?;
        let login = self.login_for(name);
        let (id, controller) = self.world.login(&login, true)?;
        let welcome = ToClient::Welcome {
            tick_rate: self.config.rate.0,
            uptime: self.clock_at_start,
            clock: self.setup.clock,
            map: self.config.level.map.to_string(),
        };
        let now = self.world.now();
        let connection = self.connections[slot].as_mut().expect("the caller found the connection");
        connection.player = Some(Player::new(id, login.name.clone(), controller, now));
        connection.outbound.send(Traffic::Reliable, &welcome);
        self.events.push_back(ServerEvent::Joined { connection: connection.id, name: login.name });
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
        if self.world.controller_of(name).is_some() {
            return Err(format!("a player called {name} is already in the game"));
        }
        let connections = self.connections.iter().flatten();
        let players = connections.filter(|connection| connection.player.is_some()).count();
        if players >= self.setup.limits.players {
            return Err(format!("the server is full: it takes {players} clients"));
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

/// Compares all the bytes even after one differs, so that the time taken does not give away how
/// much of a guess was right. A server without a password accepts any.
fn is_password_accepted(given: &str, wanted: &str) -> bool {
    if wanted.is_empty() {
        return true;
    }
    given.len() == wanted.len()
        && given.bytes().zip(wanted.bytes()).fold(0, |differs, (a, b)| differs | (a ^ b)) == 0
}
