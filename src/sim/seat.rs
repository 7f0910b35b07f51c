//! One `[[client]]` of a simulation: its comings and goings, its link, and its wall clock.

use super::Log;
use super::link::{Direction, Pipe};
use super::origins::{Calls, Origins};
use crate::net::{Client, ConnectionId, Packet, Server, Traffic};
use crate::scenario::{ClientEntry, Director, Machine, Plan};
use crate::time::{TickRate, Time};
use crate::trace::{Detail, Kind, Kinds};
use crate::vm::Random;
use crate::world::World;

/// A client's world starts this long, and three round trips, after it joins.
const START_MARGIN: Time = Time::millis(100);

pub struct Seat {
    index: usize,
    entry: ClientEntry,
    kinds: Kinds,
    rate: TickRate,
    director: Director,
    /// How many of its stays have begun.
    stays_begun: usize,
    /// `None` once it has left for good.
    next_tick: Option<i64>,
    /// The present or the latest stay, whose last packets may still be on their way.
    stay: Option<Stay>,
    /// The bytes to it and from it in earlier stays.
    traffic_before: (u64, u64),
}

/// A client as it is between two ticks.
pub struct ClientView<'a> {
    /// Among the scenario's clients.
    pub index: usize,
    /// `None` while it is not in the game.
    pub world: Option<&'a mut World>,
    /// It may be waiting for something that its link has lost.
    pub is_owed: bool,
}

struct Stay {
    /// `None` once it has left.
    client: Option<Client>,
    connection: ConnectionId,
    down: Pipe,
    up: Pipe,
    from_server: Origins,
    from_client: Origins,
    /// The tick at which its world started; before that, the earliest at which it may.
    start_tick: i64,
}

impl Seat {
    pub fn new(plan: &Plan, index: usize, kinds: Kinds) -> Seat {
        let entry = plan.scenario.clients[index].clone();
        let rate = entry.rate.unwrap_or(plan.scenario.rate);
        let next_tick = entry.stays.first().map(|&(join, _)| rate.first_meeting(join));
        Seat {
            index,
            entry,
            kinds,
            rate,
            director: Director::new(plan, Machine::Client(index)),
            stays_begun: 0,
            next_tick,
            stay: None,
            traffic_before: (0, 0),
        }
    }

    pub fn next_time(&self) -> Time {
        self.next_tick.map_or(Time::NEVER, |tick| self.rate.time_of(tick))
    }

    /// What its wall clock reads at a true time.
    fn wall(entry: &ClientEntry, time: Time) -> Time {
        time + entry.clock_offset + Time::from_seconds(time.seconds() * entry.clock_drift * 1e-6)
    }

    pub fn tick(&mut self, server: &mut Server, log: &mut Log<'_>) {
        let (Some(tick), now) = (self.next_tick, self.next_time()) else { return };
        if self.stay.as_ref().is_none_or(|stay| stay.client.is_none()) {
            self.join(server, log.plan);
        }
        let Some(stay) = &mut self.stay else { return };
        let leave = self.entry.stays[self.stays_begun - 1].1;
        if let Some(mut client) = stay.client.take_if(|_| now.meets(leave)) {
            client.leave();
            client.take_packets().into_iter().for_each(|packet| stay.up.send(now, packet));
            self.next_tick = self
                .entry
                .stays
                .get(self.stays_begun)
                .map(|&(join, _)| self.rate.first_meeting(join).max(tick));
            return;
        }
        let stall = self.play(tick, log).unwrap_or_else(|why| {
            log.break_off(
                Machine::Client(self.index),
                now,
                &why,
                "Run the scenario with `uscript run`, and look at the server's lines.",
            );
            Time::ZERO
        });
        self.next_tick = Some(
            self.rate.first_meeting(now + stall).min(self.rate.first_meeting(leave)).max(tick + 1),
        );
    }

    fn join(&mut self, server: &mut Server, plan: &Plan) {
        let (join, machine) = (self.entry.stays[self.stays_begun].0, Machine::Client(self.index));
        self.stays_begun += 1;
        self.traffic_before = self.traffic();
        // If the server has not heard it leave, the new connection is news enough.
        self.stay.iter().for_each(|stay| server.disconnect(stay.connection, None));
        let settings = plan.link_settings(self.index);
        let seed =
            Random::derive(Random::derive(plan.scenario.seed, "link"), plan.machine_name(machine));
        let (down, up) = (
            Pipe::new(seed, Direction::ToClient, settings.clone()),
            Pipe::new(seed, Direction::ToServer, settings),
        );
        let start_tick =
            self.rate.first_meeting(join + down.setting(join).0.round_trip() * 3 + START_MARGIN);
        let client = Client::new(
            plan.game.clone(),
            plan.client_setup(self.index, self.kinds, String::new()),
        );
        // An open that is held back is let go in a tick, up to one after its time.
        let spread = self.entry.arrival_spread;
        let hold = if spread == Time::ZERO { spread } else { spread + self.rate.time_of(1) };
        self.stay = Some(Stay {
            client: Some(client),
            connection: server.connect(),
            down,
            up,
            from_server: Origins::new(Machine::Server, self.kinds, hold),
            from_client: Origins::new(machine, self.kinds, Time::ZERO),
            start_tick,
        });
    }

    /// Runs one tick. Gives how long the client is then to stall.
    fn play(&mut self, tick: i64, log: &mut Log<'_>) -> Result<Time, String> {
        let Some(Stay {
            client: Some(client), down, up, from_server, from_client, start_tick, ..
        }) = &mut self.stay
        else {
            return Ok(Time::ZERO);
        };
        let (now, machine, mut stall) =
            (self.rate.time_of(tick), Machine::Client(self.index), Time::ZERO);
        let wall = Seat::wall(&self.entry, now);
        while let Some((arrival, packet)) = down.receive(now) {
            client
                .handle_packet(Seat::wall(&self.entry, arrival), &packet.bytes)
                .map_err(|error| error.to_string())?;
        }
        if let Some(goodbye) = &client.goodbye {
            return Err(format!("the server has dropped it, as {}", goodbye.reason));
        }
        let has_started = client.world.is_some();
        if has_started {
            client
                .begin_tick(self.rate.time_of(tick - *start_tick), wall)
                .map_err(|error| error.to_string())?;
            stall = client
                .world
                .as_mut()
                .map_or(stall, |world| log.play(&mut self.director, world, machine, now));
        } else if tick >= *start_tick && client.is_ready() {
            *start_tick = tick;
            client.start(wall);
            log.verdict.failures.extend(self.director.skip_to(
                log.plan,
                now,
                &format!("its world starts at {} s", now.seconds()),
            ));
        }
        let calls =
            client.world.as_ref().map_or_else(Calls::default, |world| Calls::leaving(world, None));
        client.end_tick(wall);
        let first = log.records.len();
        client.world.iter_mut().for_each(|world| log.drain(world, machine, now));
        let of_values = std::cell::OnceCell::new();
        for event in log.records[first..].iter_mut().map(|record| &mut record.event) {
            let origin = match event.kind {
                Kind::Rep => {
                    of_values.get_or_init(|| from_server.of_any(Traffic::Updates, now)).clone()
                }
                Kind::Rpc => from_server
                    .of_call(event, now)
                    .or_else(|| from_server.of_any(Traffic::Events, now)),
                _ => continue,
            };
            event.detail = origin.unwrap_or(Detail::None);
        }
        if has_started {
            from_server.retire(now);
        }
        from_client.send(up, now, client.take_packets(), calls);
        Ok(stall)
    }

    pub fn take_for_server(
        &mut self,
        now: Time,
    ) -> impl Iterator<Item = (Time, ConnectionId, Packet)> {
        std::iter::from_fn(move || {
            self.stay.as_mut().and_then(|stay| {
                stay.up.receive(now).map(|(arrival, packet)| (arrival, stay.connection, packet))
            })
        })
    }

    /// What it has sent the server.
    pub fn origins(&mut self) -> Option<&mut Origins> {
        self.stay.as_mut().map(|stay| &mut stay.from_client)
    }

    /// The calls for it in the outbox of the server's world.
    pub fn calls_from(&self, world: &World) -> Calls {
        Calls::leaving(world, Some(&self.entry.name.value))
    }

    pub fn take_from_server(&mut self, server: &mut Server, now: Time, calls: Calls) {
        if let Some(stay) = &mut self.stay {
            let packets = server.take_packets(stay.connection);
            if stay.client.is_some() {
                stay.from_server.send(&mut stay.down, now, packets, calls);
            }
        }
    }

    pub fn connection_closed(&mut self, connection: ConnectionId, farewell: &[Packet], now: Time) {
        if let Some(stay) = self.stay.as_mut().filter(|stay| stay.connection == connection) {
            farewell.iter().for_each(|packet| stay.down.send(now, packet.clone()));
        }
    }

    pub fn view(&mut self, now: Time) -> ClientView<'_> {
        ClientView {
            index: self.index,
            is_owed: self.stay.as_ref().is_some_and(|stay| now < stay.down.owes_until),
            world: self.stay.as_mut().and_then(|stay| stay.client.as_mut()?.world.as_mut()),
        }
    }

    pub fn traffic(&self) -> (u64, u64) {
        let (down, up) =
            self.stay.as_ref().map_or((0, 0), |stay| (stay.down.bytes_sent, stay.up.bytes_sent));
        (self.traffic_before.0 + down, self.traffic_before.1 + up)
    }

    /// Reports the steps before `end` that it never ran.
    pub fn finish(&mut self, end: Time, log: &mut Log<'_>) {
        let why = match &self.stay {
            Some(Stay { client: None, .. }) => "it has left",
            Some(Stay { client: Some(Client { world: Some(_), .. }), .. }) => {
                "it has no tick from then to the end"
            }
            _ => "its world has not started",
        };
        log.verdict.failures.extend(self.director.skip_to(log.plan, end, why));
    }
}
