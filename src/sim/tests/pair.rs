//! A server and one client, driven by hand, for tests that must get between them or stop a clock.

use crate::net::{Client, ConnectionId, Limits, Packet, ProtocolError, Server};
use crate::scenario::Plan;
use crate::sim::link::{Direction, Pipe};
use crate::time::Time;
use crate::trace::Kinds;

pub struct Pair {
    pub server: Server,
    pub client: Client,
    connection: ConnectionId,
    down: Pipe,
    up: Pipe,
    /// The client's wall clock when its world started.
    started: Time,
}

impl Pair {
    /// The plan's first client, on its link. No step runs.
    pub fn new(plan: &Plan) -> Pair {
        let mut server = plan.start_server(Kinds::ALL, String::new(), Limits::NONE);
        let pipe = |direction| Pipe::new(plan.scenario.seed, direction, plan.link_settings(0));
        Pair {
            connection: server.connect(),
            server,
            client: Client::new(plan.game.clone(), plan.client_setup(0, Kinds::ALL, String::new())),
            down: pipe(Direction::ToClient),
            up: pipe(Direction::ToServer),
            started: Time::ZERO,
        }
    }

    /// `tamper` sees each packet just before the server does.
    pub fn tick_server(&mut self, now: Time, mut tamper: impl FnMut(&mut Packet)) {
        while let Some((arrival, mut packet)) = self.up.receive(now) {
            tamper(&mut packet);
            self.server.handle_packet(self.connection, arrival, &packet.bytes);
        }
        self.server.begin_tick(now);
        self.server.world.tick_actors();
        self.server.end_tick(now);
        self.server
            .take_packets(self.connection)
            .into_iter()
            .for_each(|packet| self.down.send(now, packet));
    }

    /// `wall` gives what the client's clock reads when it notices what has happened at a true time.
    pub fn tick_client(
        &mut self,
        now: Time,
        wall: impl Fn(Time) -> Time,
        mut tamper: impl FnMut(&mut Packet),
    ) -> Result<(), ProtocolError> {
        while let Some((arrival, mut packet)) = self.down.receive(now) {
            tamper(&mut packet);
            self.client.handle_packet(wall(arrival), &packet.bytes)?;
        }
        if self.client.world.is_some() {
            self.client.begin_tick(wall(now) - self.started, wall(now))?;
            self.client.world.iter_mut().for_each(|world| world.tick_actors());
        } else if self.client.is_ready() {
            self.started = wall(now);
            self.client.start(self.started);
        }
        self.client.end_tick(wall(now));
        self.client.take_packets().into_iter().for_each(|packet| self.up.send(now, packet));
        Ok(())
    }
}
