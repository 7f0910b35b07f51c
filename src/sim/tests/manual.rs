//! A driver for tests that must get between a server and its client, or stop a clock.
//!
//! The test ticks each side itself, and sees each packet just before the receiver does. The client
//! is the plan's first, on its link. No step runs.

use crate::net::{Client, ClientError, ConnectionId, Limits, NoHooks, Packet, Server, StartRule};
use crate::scenario::{Machine, Plan};
use crate::sim::link::{Delivery, Direction, Pipe};
use crate::time::{TickRate, Time};
use crate::trace::Kinds;

pub struct ManualDriver {
    pub server: Server,
    pub client: Client,
    connection: ConnectionId,
    /// Both sides tick at the server's rate.
    rate: TickRate,
    to_client: Pipe,
    to_server: Pipe,
}

impl ManualDriver {
    pub fn new(plan: &Plan) -> ManualDriver {
        let config = |machine| plan.machine_config(machine, Kinds::ALL);
        let pipe = |direction| Pipe::new(plan.scenario.seed, direction, plan.link_settings(0));
        let mut server =
            plan.start_server(config(Machine::Server), Limits::simulated(plan.fastest_tick_rate()));
        let start = StartRule::AfterReady(Time::ZERO);
        ManualDriver {
            connection: server.connect(),
            server,
            client: plan.start_client(0, config(Machine::Client(0)), start),
            rate: plan.scenario.rate,
            to_client: pipe(Direction::ToClient),
            to_server: pipe(Direction::ToServer),
        }
    }

    pub fn tick_server(&mut self, tick: i64, mut tamper: impl FnMut(&mut Packet)) {
        let now = self.rate.time_of(tick);
        while let Some(Delivery { arrival, mut packet, .. }) = self.to_server.receive(now) {
            tamper(&mut packet);
            self.server.handle_packet(self.connection, arrival, &packet.bytes, None);
        }
        self.server.tick(tick, &mut NoHooks);
        self.to_client.send_all(now, self.server.take_packets(self.connection));
    }

    /// `wall` gives what the client's clock reads when it notices what has happened at a true time.
    pub fn tick_client(
        &mut self,
        tick: i64,
        wall: impl Fn(Time) -> Time,
        mut tamper: impl FnMut(&mut Packet),
    ) -> Result<(), ClientError> {
        let now = self.rate.time_of(tick);
        while let Some(Delivery { arrival, mut packet, .. }) = self.to_client.receive(now) {
            tamper(&mut packet);
            self.client.handle_packet(wall(arrival), &packet.bytes, None)?;
        }
        // As on a real machine, the client numbers its ticks by its own clock.
        self.client.tick(self.rate.first_meeting(wall(now)), wall(now), &mut NoHooks)?;
        self.to_server.send_all(now, self.client.take_packets());
        Ok(())
    }
}
