//! Replaces the server's world with another level, and has clients join again.
//!
//! A client keeps its connection, but starts a new *visit* on it: both ends forget all that they
//! had, and the client says hello as if it were new. So no driver has to connect again. Each packet
//! names its visit, and one that is left over from an earlier visit is ignored.

use super::interest::Replicas;
use super::{ConnectionId, Inbound, Server, ServerEvent};
use crate::config::MachineConfig;
use crate::heap::ObjId;
use crate::hosted::{Travel, TravelUrl};
use crate::net::message::{ToClient, ToServer};
use crate::time::Time;
use crate::trace::{EventData, EventKind};
use crate::vm::mix;
use crate::world::{Login, World};

/// A level that scripts have asked for. It starts in the next tick, so that the driver has seen
/// all that the old one has traced.
#[derive(Clone)]
pub(super) struct NextLevel {
    url: TravelUrl,
    /// When its clock reads 0, counted from the server's start-up.
    starts_at: Time,
}

/// Creates a server's world with its placed actors, which it also gives. No script has run.
pub(super) fn place_level(config: &MachineConfig) -> (World, Replicas, Vec<ObjId>) {
    let mut world = config.create_world(config.rate, config.uptime);
    let placed = world.place(&config.level.placements);
    let replicas = Replicas::new(&world, &placed);
    (world, replicas, placed)
}

impl Server {
    /// Lets in the player who sits at this machine, now and in each later level.
    pub fn login_host(&mut self, login: Login) -> Result<ObjId, String> {
        let (_, controller) = self.world.login(&login, false)?;
        self.host = Some(login);
        Ok(controller)
    }

    /// As [`Server::login_host`], but a refusal is a fatal fault.
    pub fn login_host_or_fault(&mut self, login: Login) {
        let name = login.name.clone();
        if let Err(why) = self.login_host(login) {
            self.world.fatal_for(ObjId::NONE, &format!("{name} cannot join, as {why}"));
        }
    }

    /// At the end of a tick: notes a level that is due. If none is coming, the clients that have
    /// asked to join again do so now.
    pub(super) fn note_travel(&mut self, since_start: Time) {
        if let Some(Travel::Level(url)) = self.world.take_travel() {
            self.next_level = Some(NextLevel { url, starts_at: since_start });
            self.trace_departures();
            return;
        }
        for index in 0..self.connections.len() {
            let Some(connection) = &self.connections[index] else { continue };
            if connection.wants_new_visit && !self.world.is_leaving_level() {
                self.replicas.forget_client(index);
                if let Some(player) = &connection.player {
                    self.world.logout(player.id);
                }
                self.recall(index);
            }
        }
    }

    /// As in the original engine, the old level just stops: no script runs for those who leave it.
    fn trace_departures(&mut self) {
        let controllers: Vec<ObjId> = self.world.player_controllers().collect();
        for controller in controllers {
            let name = self.world.player_name(controller).unwrap_or_default().to_owned();
            self.world.trace(EventKind::Leave, controller, |_| EventData::Leave(name));
        }
    }

    pub(super) fn start_next_level(&mut self, NextLevel { url, starts_at }: NextLevel) {
        let config = &mut self.config;
        config.level.map = url.map.clone();
        config.level.game_type = url.game_type;
        config.level.options = url.options;
        config.settings = self.world.settings().clone();
        config.uptime = Time::ZERO;
        // Otherwise each level would draw the same random numbers.
        config.seed = mix(config.seed, 1);
        self.clock_at_start = Time::ZERO - starts_at;

        let (mut world, replicas, placed) = place_level(config);
        let untaken = self.world.tracer.take().into_iter().chain(world.tracer.take());
        for event in untaken {
            world.tracer.push(event);
        }
        world.inherit(self.world.take_legacy());
        world.start(&placed);
        self.world = world;
        self.replicas = replicas;
        self.events.push_back(ServerEvent::Travelled { map: url.map.to_string() });
        if let Some(login) = self.host.clone() {
            self.login_host_or_fault(login);
        }
        for index in 0..self.connections.len() {
            self.recall(index);
        }
    }

    /// Begins a new visit on a connection whose player is not in the world.
    fn recall(&mut self, index: usize) {
        if let Some(connection) = self.begin_visit(index, ToClient::Recall) {
            self.events.push_back(ServerEvent::Recalled { connection });
        }
    }

    /// Tells a client to say hello again, and drops what it has sent that is not yet acted on.
    pub(super) fn begin_visit(
        &mut self,
        index: usize,
        call: impl FnOnce(u32) -> ToClient,
    ) -> Option<ConnectionId> {
        let connection = self.connections[index].as_mut()?;
        connection.begin_visit(self.world.now(), call);
        let id = connection.id;
        self.inbox.retain(|(sender, inbound)| match inbound {
            Inbound::Message { message, .. } => *sender != id || *message == ToServer::Leave,
            Inbound::Admit => *sender != id,
            Inbound::End(_) => true,
        });
        Some(id)
    }
}
