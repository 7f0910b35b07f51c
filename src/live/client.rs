//! Drives one client as a real process: sleeps until each tick, and carries packets over QUIC.
//!
//! Its ticks are on its own stopwatch, but its steps and its trace are on the shared clock, so that
//! they line up with the server's. Packets in both directions also pass through the simulator's
//! model of a link, which adds the latency, jitter and loss that the command line asks for.

use std::net::SocketAddr;
use std::sync::Arc;

use super::connect::{Connected, connect};
use super::listener::HELLO_TIMEOUT;
use super::peer::{self, Ending, Incoming, Peer, SILENCE_MAX};
use super::runner::{ScriptRunner, check_memory};
use super::{
    Controls, KeyFingerprint, LiveError, LiveReport, Reload, Sink, Stopwatch, latest_tick,
    network_thread, to_time,
};
use crate::net::{Client, ClientError, ClientTick, Goodbye, StartRule, TickHooks};
use crate::scenario::{ClientEntry, Link, Machine, Plan};
use crate::sim::link::{Delivery, Direction, Pipe, link_seed};
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::world::World;

/// The world starts this long after the clock's first reading, so that more probes come back first.
const SETTLING_TIME: Time = Time::millis(100);

/// Both sides end at the same moment, by clocks that differ a little. Within this of the end,
/// neither cuts the other's last tick short.
const END_MARGIN: Time = Time::millis(200);

/// A client that watches its scripts may just be slower to compile them than the server. So it says
/// that it lacks them only after this long.
const COMPILING_TIME: Time = Time::millis(1500);

/// What the command line says about a client.
pub struct ClientOptions {
    /// The addresses that the server may have, of which there is at least one.
    pub addresses: Vec<SocketAddr>,
    /// The server's key. It is needed unless the server is on loopback.
    pub fingerprint: Option<KeyFingerprint>,
    /// An index into the scenario's clients.
    pub client: usize,
    pub password: String,
    /// What to add to the real link.
    pub link: Link,
    /// The kinds of event to report.
    pub kinds: Kinds,
    /// When to stop, in scenario time.
    pub end: Time,
}

/// The live client's part in one tick.
struct ClientHooks<'a, 'r> {
    runner: &'a mut ScriptRunner<'r>,
    /// The client's index among the scenario's.
    client: usize,
    watch: Stopwatch,
    server_uptime: Time,
    stall: Time,
}

impl TickHooks for ClientHooks<'_, '_> {
    fn before_actors(&mut self, world: &mut World) {
        self.stall = self.runner.run_due(world, world.server_time() - self.server_uptime);
    }

    fn clock_after_actors(&self, _at_start: Time) -> Time {
        self.runner.plan.wall_clock(self.client, self.watch.now())
    }
}

struct ClientProcess<'a> {
    client: Client,
    runner: ScriptRunner<'a>,
    options: ClientOptions,
    server: SocketAddr,
    rate: TickRate,
    watch: Stopwatch,
    peer: Peer,
    /// The modelled link, which packets pass after the real one or before it.
    from_server: Pipe,
    to_server: Pipe,
    /// The scenario time of the latest tick, by the shared clock.
    time: Time,
    /// By the stopwatch: the latest tick in which the client was admitted, or else 0.
    admitted_at: Time,
    /// How the server has closed the connection, and when that news is through `from_server`.
    closed: Option<(Goodbye, Time)>,
    /// The scripts that have been saved here, until the server has them too.
    offered: Option<Reload>,
    /// How its scripts differ from the server's new ones, and by the stopwatch when to say so.
    missing: Option<(String, Time)>,
}

/// Fails if a client could never join over this modelled link.
pub fn check_link(link: Link) -> Result<(), String> {
    if link.latency >= to_time(HELLO_TIMEOUT) {
        let most = HELLO_TIMEOUT.as_secs();
        return Err(format!(
            "a --latency of {} s can never join, as a server waits {most} s for a hello. Give a \
             shorter one, as in 50ms",
            link.latency.seconds()
        ));
    }
    if link.loss >= 1.0 {
        return Err("with a --loss of 100% no client can join: write a part, as in 5%".to_owned());
    }
    Ok(())
}

/// Plays one client of a plan until its end, the server's goodbye, or until told to stop.
pub fn join<'a>(
    plan: Arc<Plan>,
    options: ClientOptions,
    controls: &'a Controls,
    sink: Sink<'a>,
) -> Result<(), LiveError> {
    let network = network_thread()?;
    let connecting = connect(&options.addresses, options.fingerprint, controls);
    let Some(Connected { endpoint, peer, address }) = network.block_on(connecting)? else {
        return Ok(());
    };

    let entry = &plan.scenario.clients[options.client];
    let machine = Machine::Client(options.client);
    let mut config = plan.machine_config(machine, options.kinds);
    config.password = options.password.clone();
    let seed = link_seed(plan.scenario.seed, &entry.name.value);
    let pipe = |direction| Pipe::new(seed, direction, vec![(Time::ZERO, options.link)]);
    let mut process = ClientProcess {
        client: plan.start_client(options.client, config, StartRule::AfterReady(SETTLING_TIME)),
        runner: ScriptRunner::new(plan.clone(), machine, controls, sink),
        server: address,
        rate: plan.tick_rate(machine),
        watch: Stopwatch::start_at(Time::ZERO),
        peer,
        from_server: pipe(Direction::ToClient),
        to_server: pipe(Direction::ToServer),
        options,
        time: Time::ZERO,
        admitted_at: Time::ZERO,
        closed: None,
        offered: None,
        missing: None,
    };
    process.note_virtual_keys();
    let result = process.run();
    if result.is_ok() {
        process.runner.skip_to(Time::NEVER, "after the last tick");
    }
    let result = result.and(process.runner.flush());
    process.client.leave();
    _ = process.transmit(Time::NEVER);
    let closing =
        process.peer.close(&network, Goodbye { is_refusal: false, reason: String::new() });
    // After a failure there may be nobody left to wait for.
    let awaited =
        if matches!(result, Err(LiveError::Ended(_))) { Vec::new() } else { vec![closing] };
    peer::shut_down(&network, &endpoint, awaited);
    result
}

impl ClientProcess<'_> {
    /// Says what the scenario asks of this client that only virtual time can give.
    fn note_virtual_keys(&mut self) {
        let entry = self.entry().clone();
        let defaults = ClientEntry::named(entry.name);
        if entry.link != defaults.link && self.options.link == Link::PERFECT {
            self.note(
                "this client's `latency`, `jitter` and `loss` are for virtual time: --latency, \
                 --jitter and --loss worsen a real link",
            );
        }
        if self.runner.plan.link_settings(self.options.client).len() > 1 {
            self.note("`link` steps are for virtual time, and change nothing here");
        }
        if entry.stays != defaults.stays {
            self.note(
                "`join` and `leave` are for virtual time: this client is in the game while it runs",
            );
        }
    }

    fn entry(&self) -> &ClientEntry {
        &self.runner.plan.scenario.clients[self.options.client]
    }

    fn note(&mut self, note: &str) {
        self.runner.report(LiveReport::Note(note.to_owned()));
    }

    fn run(&mut self) -> Result<(), LiveError> {
        let mut next = 0;
        loop {
            // A packet that the modelled link holds back must leave on time, even between ticks.
            let due = self.rate.time_of(next);
            let wakes_at = self.to_server.next_arrival().map_or(due, |arrival| arrival.min(due));
            if !self.runner.controls.sleep_until(self.watch, wakes_at) {
                return Ok(());
            }
            let now = self.watch.now();
            if now < due {
                self.transmit(now)?;
                continue;
            }
            let tick = latest_tick(self.rate, now).max(next);
            let goodbye = self.receive(now)?;
            self.offer_saved_scripts();
            let Some(stall) = self.tick(tick)? else {
                self.runner.report(LiveReport::News("left the game".to_owned()));
                return Ok(());
            };
            self.check_scripts(now)?;
            self.check_admitted_in_time(now)?;
            self.transmit(self.watch.now())?;
            self.runner.flush()?;
            if let Some(world) = &self.client.world {
                check_memory(world)?;
            }
            if self.is_over(goodbye)? {
                return Ok(());
            }
            next = self.rate.first_meeting(self.rate.time_of(tick) + stall).max(tick + 1);
        }
    }

    /// What this machine's wall clock reads at a time of the stopwatch.
    fn wall(&self, time: Time) -> Time {
        self.runner.plan.wall_clock(self.options.client, time)
    }

    /// Hands the endpoint what has arrived. Gives the server's goodbye, if that has come, either
    /// as a message or with the end of the connection.
    fn receive(&mut self, now: Time) -> Result<Option<Goodbye>, LiveError> {
        let link = self.options.link;
        let mut lost = None;
        for incoming in self.peer.receive() {
            match incoming {
                Incoming::Packet(arrived, packet) => {
                    self.from_server.send(self.watch.at(arrived), packet);
                }
                Incoming::End(Ending::Closed(goodbye)) => {
                    self.closed = Some((goodbye, now + link.latency + link.jitter));
                }
                Incoming::End(Ending::Lost(why)) => lost = Some(why),
            }
        }
        while let Some(Delivery { arrival, packet, .. }) =
            self.from_server.receive(self.watch.now())
        {
            let result = self.client.handle_packet(self.wall(arrival), &packet.bytes, None);
            result.map_err(|error| self.explain(error.into()))?;
        }
        if let Some(goodbye) = self.client.goodbye() {
            return Ok(Some(goodbye.clone()));
        }
        if let Some((goodbye, through)) = &self.closed
            && now >= *through
        {
            return Ok(Some(goodbye.clone()));
        }
        match lost {
            Some(why) => Err(lost_server(why)),
            None => Ok(None),
        }
    }

    /// Runs one tick. Gives how long the client is then to stall, or `None` if its scripts have
    /// left the game.
    fn tick(&mut self, number: i64) -> Result<Option<Time>, LiveError> {
        let wall = self.wall(self.rate.time_of(number));
        let server_uptime = self.client.server_uptime();
        self.client.set_datagram_bytes_max(self.peer.datagram_bytes_max());
        let mut hooks = ClientHooks {
            runner: &mut self.runner,
            client: self.options.client,
            watch: self.watch,
            server_uptime,
            stall: Time::ZERO,
        };
        let result = self.client.tick(number, wall, &mut hooks);
        let stall = hooks.stall;
        if result == Err(ClientError::Left) {
            return Ok(None);
        }
        let progress = result.map_err(|error| self.explain(error))?;
        if let Some(notes) = self.client.take_reload_notes() {
            self.follow_reload(notes);
        }
        if let Some(world) = &self.client.world {
            self.time = world.server_time() - server_uptime;
        }
        match progress {
            ClientTick::Started => self.report_start(),
            ClientTick::Restarted => {
                let news = format!("joined again at {:.3} s", self.time.seconds());
                self.runner.report(LiveReport::News(news));
            }
            ClientTick::Waited | ClientTick::Played => {}
        }
        if let Some(world) = &mut self.client.world {
            self.runner.take_trace(world, self.time);
        }
        Ok(Some(stall))
    }

    fn offer_saved_scripts(&mut self) {
        if let Some(reload) = self.runner.controls.take_reload()
            && let Machine::Client(index) = reload.machine
        {
            reload.plan.offer_to_client(index, &mut self.client);
            self.offered = Some(reload);
        }
    }

    /// Has the steps go on under the scripts that the endpoint has just taken on.
    fn follow_reload(&mut self, notes: Vec<String>) {
        let is_taken = |reload: &mut Reload| self.client.runs_scripts_of(&reload.plan.game);
        let Reload { plan, machine } = self.offered.take_if(is_taken).unwrap_or_else(|| Reload {
            plan: self.runner.plan.clone(),
            machine: Machine::Client(self.options.client),
        });
        self.options.client = machine.client().unwrap_or(self.options.client);
        self.runner.resume(plan, machine, self.client.world.as_mut(), self.time);
        self.runner.report_reload(notes);
    }

    /// Says if the server has scripts that this client lacks. Without `--watch` that is its end.
    fn check_scripts(&mut self, now: Time) -> Result<(), LiveError> {
        let Some(difference) = self.client.missing_scripts() else {
            self.missing = None;
            return Ok(());
        };
        let news = format!("the server has reloaded scripts that this client lacks: {difference}");
        if self.runner.controls.reloads.is_none() {
            let advice = "Get them and join again, with --watch to follow further changes";
            return Err(LiveError::Ended(format!("{news}. {advice}")));
        }
        match &mut self.missing {
            Some((known, due)) if *known == difference => {
                if now >= *due {
                    *due = Time::NEVER;
                    self.note(&format!("{news}. It stands still until they are saved here too"));
                }
            }
            _ => self.missing = Some((difference, now + COMPILING_TIME)),
        }
        Ok(())
    }

    fn check_admitted_in_time(&mut self, now: Time) -> Result<(), LiveError> {
        if self.client.is_ready() || self.missing.is_some() {
            self.admitted_at = now;
        }
        let waited = now - self.admitted_at;
        if waited <= to_time(SILENCE_MAX) + self.options.link.round_trip() * 3 {
            return Ok(());
        }
        Err(lost_server(format!("it has not let this client in after {:.0} s", waited.seconds())))
    }

    fn report_start(&mut self) {
        let name = &self.entry().name.value;
        let news = format!("joined {} as {name} at {:.3} s", self.server, self.time.seconds());
        self.runner.report(LiveReport::News(news));
        self.runner.skip_to(self.time, "before this client had joined");
        if self.time > self.options.end {
            let end = self.options.end.seconds();
            self.note(&format!("the scenario ended at {end} s: add --forever to stay"));
        }
    }

    /// Puts the endpoint's packets on the modelled link, and really sends those that are through
    /// it by `time`.
    fn transmit(&mut self, time: Time) -> Result<(), LiveError> {
        self.to_server.send_all(time.min(self.watch.now()), self.client.take_packets());
        let mut through = Vec::new();
        while let Some(delivery) = self.to_server.receive(time) {
            through.push(delivery.packet);
        }
        self.peer.send(through).map_err(lost_server)
    }

    /// Whether to stop after this tick: at the end of the scenario, or because the server has.
    fn is_over(&mut self, goodbye: Option<Goodbye>) -> Result<bool, LiveError> {
        if let Some(Goodbye { is_refusal: true, reason }) = goodbye {
            return Err(self.explain(ClientError::Rejected(reason)));
        }
        let is_playing = self.client.world.is_some();
        if is_playing && self.time.meets(self.options.end) {
            // The server may be a little behind, and should not see this client leave early.
            self.runner.controls.sleep_until(self.watch, self.watch.now() + END_MARGIN);
            return Ok(true);
        }
        // The server may also be a little ahead, and then the last ticks are played without it.
        let is_about_to_end = is_playing && self.time + END_MARGIN >= self.options.end;
        if goodbye.is_some() && (!is_about_to_end || self.has_waited_too_long()) {
            self.runner.report(LiveReport::News("the server has stopped".to_owned()));
            return Ok(true);
        }
        Ok(false)
    }

    /// The shared clock can stand still, so the wait for the last tick has an end in real time too.
    fn has_waited_too_long(&self) -> bool {
        let Some((_, through)) = self.closed else { return false };
        self.watch.now() > through + END_MARGIN * 2
    }

    fn explain(&self, error: ClientError) -> LiveError {
        LiveError::Ended(match error {
            ClientError::Rejected(reason) => {
                let verb = if self.client.is_ready() { "dropped" } else { "refused" };
                format!("the server has {verb} this client: {reason}")
            }
            ClientError::Left => "this client has left the game".to_owned(),
            ClientError::Protocol(error) => format!("the server has broken the protocol: {error}"),
        })
    }
}

fn lost_server(why: String) -> LiveError {
    LiveError::Ended(format!("lost the server: {why}"))
}
