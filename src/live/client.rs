//! One client as a real process. Its steps and its trace are on the shared clock.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use quinn::{Endpoint, Side};
use tokio::time::{sleep, timeout};

use super::identity::{Pin, SERVER_NAME};
use super::peer::{self, Ending, Incoming, Peer, SILENCE_MAX};
use super::stage::{Stage, check_memory};
use super::{
    Controls, Error, KeyFingerprint, NAP, Report, Sink, Stopwatch, latest_tick, network_thread,
    span,
};
use crate::net::{Client, Goodbye, ProtocolError};
use crate::scenario::{ClientEntry, Link, Machine, Plan};
use crate::sim::link::{Direction, Pipe};
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::vm::Random;

/// From the first reading of the clock to the start of the world, so that more probes come back.
const SETTLING_TIME: Time = Time::millis(100);

/// Both sides end at the same moment, by clocks that differ a little. Within this of the end,
/// neither cuts the other's last tick short.
const END_MARGIN: Time = Time::millis(200);

pub struct ClientOptions {
    pub server: SocketAddr,
    /// Needed unless the server is on loopback.
    pub fingerprint: Option<KeyFingerprint>,
    /// An index into the scenario's clients.
    pub client: usize,
    pub password: String,
    /// What to add to the real link.
    pub link: Link,
    pub kinds: Kinds,
    /// In scenario time.
    pub end: Time,
}

#[derive(Clone, Copy)]
enum Phase {
    Joining,
    /// It has been admitted, and its world starts at this time of the stopwatch.
    Settling(Time),
    /// Its world started in this tick.
    Playing(i64),
}

struct Visitor<'a> {
    client: Client,
    stage: Stage<'a>,
    options: ClientOptions,
    entry: &'a ClientEntry,
    rate: TickRate,
    watch: Stopwatch,
    peer: Peer,
    down: Pipe,
    up: Pipe,
    phase: Phase,
    /// Scenario time in the latest tick.
    time: Time,
    /// How the server has closed the connection, and when that is through `down`.
    closed: Option<(Goodbye, Time)>,
}

/// Plays one client of a plan until its end, the server's goodbye, or until told to stop.
pub fn join<'a>(
    plan: &'a Plan,
    options: ClientOptions,
    controls: &'a Controls,
    sink: Sink<'a>,
) -> Result<(), Error> {
    let local: IpAddr = match options.server.ip() {
        host if host.is_loopback() && host.is_ipv4() => Ipv4Addr::LOCALHOST.into(),
        host if host.is_loopback() => host,
        host if options.fingerprint.is_none() => {
            return Err(Error::Setup(format!(
                "{host} is not a loopback address, so add --fingerprint with the one that the server prints"
            )));
        }
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let network = network_thread()?;
    let endpoint = network.block_on(async { Endpoint::client((local, 0).into()) });
    let endpoint =
        endpoint.map_err(|error| Error::Setup(format!("cannot open a socket: {error}")))?;
    let Some(peer) = network.block_on(connect(&endpoint, &options, controls))? else {
        return Ok(());
    };

    let entry = &plan.scenario.clients[options.client];
    let seed = Random::derive(Random::derive(plan.scenario.seed, "link"), &entry.name.value);
    let pipe = |direction| Pipe::new(seed, direction, vec![(Time::ZERO, options.link)]);
    let mut visitor = Visitor {
        client: Client::new(
            plan.game.clone(),
            plan.client_setup(options.client, options.kinds, options.password.clone()),
        ),
        stage: Stage::new(plan, Machine::Client(options.client), controls, sink),
        entry,
        rate: entry.rate.unwrap_or(plan.scenario.rate),
        watch: Stopwatch::start(),
        peer,
        down: pipe(Direction::ToClient),
        up: pipe(Direction::ToServer),
        options,
        phase: Phase::Joining,
        time: Time::ZERO,
        closed: None,
    };
    visitor.note_virtual_keys();
    let result = visitor.run();
    if result.is_ok() {
        visitor.stage.skip_to(Time::NEVER, "after the last tick");
    }
    let result = result.and(visitor.stage.flush());
    visitor.client.leave();
    _ = visitor.transmit(Time::NEVER);
    let closing =
        visitor.peer.close(&network, Goodbye { is_refusal: false, reason: String::new() });
    // After a failure there may be nobody left to wait for.
    let awaited = if matches!(result, Err(Error::Ended(_))) { Vec::new() } else { vec![closing] };
    peer::shut_down(&network, &endpoint, awaited);
    result
}

/// `None` if told to stop meanwhile.
async fn connect(
    endpoint: &Endpoint,
    options: &ClientOptions,
    controls: &Controls,
) -> Result<Option<Peer>, Error> {
    let (server, pin) = (options.server, Pin::new(options.fingerprint));
    let mut config = pin.client_config();
    config.transport_config(peer::transport(Side::Client));
    let connecting = endpoint.connect_with(config, server, SERVER_NAME).map_err(|error| {
        Error::Setup(format!(
            "{error}. Give --connect an address of the server's machine, and the server's port"
        ))
    })?;
    let stopped = async {
        while !controls.is_stopped() {
            sleep(NAP).await;
        }
    };
    let outcome = tokio::select! {
        outcome = timeout(SILENCE_MAX, connecting) => outcome,
        () = stopped => return Ok(None),
    };
    Err(Error::Ended(match (outcome, pin.mismatch()) {
        (Ok(Ok(connection)), _) => return Ok(Some(Peer::start(connection))),
        (_, Some((seen, wanted))) => format!(
            "the server at {server} has the fingerprint {seen}, not {wanted}. Ask whoever runs it: without --identity, it has a new one at each start"
        ),
        (Ok(Err(error)), None) => format!("cannot connect to {server}: {error}"),
        (Err(_), None) => format!(
            "no server has answered at {server} within {} s. Check that it runs, what it listens on, and that UDP gets through",
            SILENCE_MAX.as_secs()
        ),
    }))
}

impl Visitor<'_> {
    /// Says what the scenario asks of this client that only virtual time can give.
    fn note_virtual_keys(&mut self) {
        let (entry, plain) = (self.entry, ClientEntry::named(self.entry.name.clone()));
        let notes = [
            (
                entry.link != plain.link && self.options.link == Link::PERFECT,
                "this client's `latency`, `jitter` and `loss` are for virtual time: --latency, --jitter and --loss worsen a real link",
            ),
            (
                self.stage.plan.link_settings(self.options.client).len() > 1,
                "`link` steps are for virtual time, and change nothing here",
            ),
            (
                entry.stays != plain.stays,
                "`join` and `leave` are for virtual time: this client is in the game while it runs",
            ),
        ];
        for (_, note) in notes.into_iter().filter(|&(applies, _)| applies) {
            self.stage.report(Report::Note(note.to_owned()));
        }
    }

    fn run(&mut self) -> Result<(), Error> {
        let mut next = 0;
        loop {
            let due = self.rate.time_of(next);
            if !self
                .stage
                .controls
                .sleep_until(self.watch, self.up.next_arrival().map_or(due, |at| at.min(due)))
            {
                return Ok(());
            }
            let now = self.watch.now();
            if now < due {
                self.transmit(now)?;
                continue;
            }
            let tick = latest_tick(self.rate, now).max(next);
            let goodbye = self.receive(now)?;
            let stall = self.tick(tick, now)?;
            self.transmit(self.watch.now())?;
            self.stage.flush()?;
            self.client.world.iter().try_for_each(check_memory)?;
            if self.is_over(goodbye)? {
                return Ok(());
            }
            next = self.rate.first_meeting(self.rate.time_of(tick) + stall).max(tick + 1);
        }
    }

    /// What this machine's wall clock reads at a time of the stopwatch.
    fn wall(&self, time: Time) -> Time {
        time + self.entry.clock_offset
            + Time::from_seconds(time.seconds() * self.entry.clock_drift * 1e-6)
    }

    /// Hands the endpoint what has arrived. Gives the server's goodbye, if that is among it.
    fn receive(&mut self, now: Time) -> Result<Option<Goodbye>, Error> {
        let (link, mut lost) = (self.options.link, None);
        for incoming in self.peer.receive() {
            match incoming {
                Incoming::Packet(arrived, packet) => self.down.send(self.watch.at(arrived), packet),
                Incoming::End(Ending::Closed(goodbye)) => {
                    self.closed = Some((goodbye, now + link.latency + link.jitter))
                }
                Incoming::End(Ending::Lost(why)) => lost = Some(why),
            }
        }
        while let Some((arrival, packet)) = self.down.receive(self.watch.now()) {
            self.client
                .handle_packet(self.wall(arrival), &packet.bytes)
                .map_err(broken_protocol)?;
        }
        let closed = self
            .closed
            .as_ref()
            .filter(|&&(_, through)| now >= through)
            .map(|(goodbye, _)| goodbye);
        match (self.client.goodbye.as_ref().or(closed), lost) {
            (None, Some(why)) => Err(lost_server(why)),
            (goodbye, _) => Ok(goodbye.cloned()),
        }
    }

    /// Gives how long the client is then to stall.
    fn tick(&mut self, tick: i64, now: Time) -> Result<Time, Error> {
        let (wall, mut stall) = (self.wall(self.rate.time_of(tick)), Time::ZERO);
        match self.phase {
            Phase::Joining if self.client.is_ready() => {
                self.phase = Phase::Settling(now + SETTLING_TIME)
            }
            Phase::Joining if now > span(SILENCE_MAX) + self.options.link.round_trip() * 3 => {
                return Err(lost_server(format!(
                    "it has not let this client in after {:.0} s",
                    now.seconds()
                )));
            }
            Phase::Settling(start) if now >= start => {
                self.client.start(wall);
                self.phase = Phase::Playing(tick);
                self.read_shared_clock();
                self.report_start();
            }
            Phase::Joining | Phase::Settling(_) => {}
            Phase::Playing(start) => {
                self.client
                    .begin_tick(self.rate.time_of(tick - start), wall)
                    .map_err(broken_protocol)?;
                self.read_shared_clock();
                stall = self
                    .client
                    .world
                    .as_mut()
                    .map_or(stall, |world| self.stage.play(world, self.time));
            }
        }
        self.client.set_datagram_bytes_max(self.peer.datagram_bytes_max());
        // A probe is stamped with this, so it must be when the probe leaves and not when the tick began.
        self.client.end_tick(self.wall(self.watch.now()));
        self.client.world.iter_mut().for_each(|world| self.stage.take_trace(world, self.time));
        Ok(stall)
    }

    fn read_shared_clock(&mut self) {
        if let Some(world) = &self.client.world {
            self.time = world.server_time() - self.client.server_uptime();
        }
    }

    fn report_start(&mut self) {
        let (name, server, seconds) =
            (&self.entry.name.value, self.options.server, self.time.seconds());
        self.stage.report(Report::News(format!("joined {server} as {name} at {seconds:.3} s")));
        self.stage.skip_to(self.time, "before this client had joined");
        if self.time > self.options.end {
            let end = self.options.end.seconds();
            self.stage.report(Report::Note(format!(
                "the scenario ended at {end} s: add --forever to stay"
            )));
        }
    }

    /// Puts the endpoint's packets on the link, and sends those that are through it by `time`.
    fn transmit(&mut self, time: Time) -> Result<(), Error> {
        let now = time.min(self.watch.now());
        self.client.take_packets().into_iter().for_each(|packet| self.up.send(now, packet));
        self.peer.send(std::iter::from_fn(|| Some(self.up.receive(time)?.1))).map_err(lost_server)
    }

    fn is_over(&mut self, goodbye: Option<Goodbye>) -> Result<bool, Error> {
        let (is_playing, end) = (matches!(self.phase, Phase::Playing(_)), self.options.end);
        match goodbye {
            Some(Goodbye { is_refusal: true, reason }) => {
                let verb = if matches!(self.phase, Phase::Joining) { "refused" } else { "dropped" };
                Err(Error::Ended(format!("the server has {verb} this client: {reason}")))
            }
            _ if is_playing && self.time.meets(end) => {
                self.stage.controls.sleep_until(self.watch, self.watch.now() + END_MARGIN);
                Ok(true)
            }
            Some(_) if !is_playing || self.time + END_MARGIN < end || self.has_overstayed() => {
                self.stage.report(Report::News("the server has stopped".to_owned()));
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    /// The shared clock can stand still, so the wait for the last tick also has an end in real time.
    fn has_overstayed(&self) -> bool {
        self.closed
            .as_ref()
            .is_some_and(|&(_, through)| self.watch.now() > through + END_MARGIN * 2)
    }
}

fn lost_server(why: String) -> Error {
    Error::Ended(format!("lost the server: {why}"))
}

fn broken_protocol(error: ProtocolError) -> Error {
    Error::Ended(format!("the server has broken the protocol: {error}"))
}
