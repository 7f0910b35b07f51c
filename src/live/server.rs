//! Drives the server as a real process: sleeps until each tick, and carries packets over QUIC.
//!
//! A server that has been held up skips to the latest tick that is due.
//!
//! Invariant: whatever a client does ends at most its own connection.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use quinn::{Endpoint, EndpointConfig, Side, TokioRuntime};
use socket2::{Domain, Protocol, Socket, Type};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::listener::{self, HELLO_TIMEOUT, PendingConnection, PendingSlot};
use super::peer::{self, Ending, Incoming, Peer};
use super::rivals::{Contest, Pulse, Ruling, judge};
use super::runner::{ScriptRunner, check_memory};
use super::{
    Controls, Identity, LiveError, LiveReport, Reload, Sink, Stopwatch, latest_tick,
    network_thread, to_time,
};
use crate::net::{ConnectionId, Goodbye, Limits, Server, ServerEvent, TickHooks, name_in_use};
use crate::scenario::{Machine, Plan};
use crate::time::Time;
use crate::trace::Kinds;
use crate::world::World;

/// What the command line says about a server.
pub struct ServerOptions {
    pub listen: SocketAddr,
    pub identity: Identity,
    /// It is empty if there is none.
    pub password: String,
    pub clients_max: usize,
    /// The kinds of event to report.
    pub kinds: Kinds,
    /// When to stop, in scenario time.
    pub end: Time,
    pub restore: Option<SavedGame>,
}

/// A saved world to start from.
pub struct SavedGame {
    /// What messages call its file.
    pub name: String,
    pub bytes: Vec<u8>,
}

struct RemoteClient {
    peer: Peer,
    address: SocketAddr,
    /// It holds this until it is first admitted.
    pending: Option<PendingSlot>,
    /// While it is not in the game: the time by which it must have said hello.
    deadline: Option<Time>,
    /// How many UDP datagrams have come from it.
    arrivals: u64,
    pulse: Pulse,
}

struct ServerProcess<'a> {
    server: Server,
    runner: ScriptRunner<'a>,
    network: &'a Runtime,
    /// It reads scenario time.
    watch: Stopwatch,
    accepted: Receiver<PendingConnection>,
    clients: BTreeMap<ConnectionId, RemoteClient>,
    contests: Vec<Contest>,
    /// The tasks that are closing connections, which the server waits for before it exits.
    closing: Vec<JoinHandle<()>>,
}

/// The live server's part in one tick.
struct ServerHooks<'a, 'r> {
    runner: &'a mut ScriptRunner<'r>,
    watch: Stopwatch,
    /// The scenario time of the tick.
    time: Time,
    stall: Time,
}

impl TickHooks for ServerHooks<'_, '_> {
    fn before_actors(&mut self, world: &mut World) {
        self.stall = self.runner.run_due(world, self.time);
    }

    fn clock_after_actors(&self, _at_start: Time) -> Time {
        self.watch.now()
    }
}

/// Serves a plan until its end or until told to stop, and then says goodbye to the clients.
pub fn serve<'a>(
    plan: Arc<Plan>,
    options: ServerOptions,
    controls: &'a Controls,
    sink: Sink<'a>,
) -> Result<(), LiveError> {
    let ServerOptions { listen, identity, password, clients_max, kinds, end, restore } = options;
    let limits = Limits::usual(clients_max, plan.fastest_tick_rate());
    let limits = Limits { judges_rivals: true, ..limits };
    let mut config = plan.machine_config(Machine::Server, kinds);
    config.password = password.clone();
    let mut restored = None;
    if let Some(SavedGame { name, bytes }) = restore {
        let result = plan.restore_server(config.clone(), limits, &bytes);
        let cannot = |why| LiveError::Setup(format!("cannot restore {name}: {why}"));
        restored = Some((name.clone(), result.map_err(cannot)?));
    }

    let network = network_thread()?;
    let (endpoint, address) = open_endpoint(&network, identity.config, listen)?;
    let mut runner = ScriptRunner::new(plan.clone(), Machine::Server, controls, sink);
    runner.report(LiveReport::News(format!("listening on {address}")));
    runner.report(LiveReport::News(format!("fingerprint {}", identity.fingerprint)));
    if !address.ip().to_canonical().is_loopback() && password.is_empty() {
        runner.report(LiveReport::Note(
            "there is no password, so anyone who can reach this port may join".to_owned(),
        ));
    }
    let server = match restored {
        Some((name, (mut server, notes))) => {
            report_restore(&mut runner, &mut server, &name, notes, end);
            server
        }
        None => plan.start_server(config, limits),
    };
    let watch = Stopwatch::start_at(plan.scenario.rate.time_of(server.last_tick()));
    let (sender, accepted) = mpsc::channel();
    let listener = network.spawn(listener::accept_all(endpoint.clone(), sender));
    let mut process = ServerProcess {
        server,
        runner,
        network: &network,
        watch,
        accepted,
        clients: BTreeMap::new(),
        contests: Vec::new(),
        closing: Vec::new(),
    };
    let result = process.run(end);
    listener.abort();
    peer::shut_down(&network, &endpoint, process.say_goodbye());
    result
}

/// Says where a restored server is in its scenario, and has the steps go on from there.
fn report_restore(
    runner: &mut ScriptRunner<'_>,
    server: &mut Server,
    name: &str,
    notes: Vec<String>,
    end: Time,
) {
    let time = runner.plan.scenario.rate.time_of(server.last_tick());
    runner.resume(runner.plan.clone(), Machine::Server, Some(&mut server.world), time);
    runner.report(LiveReport::News(format!("restored {name} at {:.3} s", time.seconds())));
    for note in notes {
        runner.report(LiveReport::Note(note));
    }
    if time.meets(end) {
        let note = format!("the scenario ended at {} s: add --forever to go on", end.seconds());
        runner.report(LiveReport::Note(note));
    }
}

/// A socket on `listen`. One on IPv6 takes IPv4 too, which systems do not agree on by default.
fn bind_socket(listen: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(listen), Type::DGRAM, Some(Protocol::UDP))?;
    if listen.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.bind(&listen.into())?;
    Ok(socket.into())
}

/// Listens on `listen`. Gives the endpoint and its real address, which differs if the port was 0.
fn open_endpoint(
    network: &Runtime,
    mut config: quinn::ServerConfig,
    listen: SocketAddr,
) -> Result<(Endpoint, SocketAddr), LiveError> {
    let cannot_listen = |error| {
        LiveError::Setup(format!(
            "cannot listen on {listen}: {error}. Choose another address or port with --listen"
        ))
    };
    config
        .transport_config(peer::transport(Side::Server))
        .max_incoming(1024)
        .incoming_buffer_size_total(4 << 20);
    let socket = bind_socket(listen).map_err(cannot_listen)?;
    let open = async {
        Endpoint::new(EndpointConfig::default(), Some(config), socket, Arc::new(TokioRuntime))
    };
    let endpoint = network.block_on(open).map_err(cannot_listen)?;
    let address = endpoint.local_addr().map_err(cannot_listen)?;
    Ok((endpoint, address))
}

impl ServerProcess<'_> {
    fn run(&mut self, end: Time) -> Result<(), LiveError> {
        let rate = self.runner.plan.scenario.rate;
        let last = latest_tick(rate, end);
        let mut next = self.server.last_tick() + 1;
        self.runner.take_trace(&mut self.server.world, rate.time_of(next - 1));
        self.runner.flush()?;
        while next <= last && self.runner.controls.sleep_until(self.watch, rate.time_of(next)) {
            let tick = latest_tick(rate, self.watch.now()).clamp(next, last);
            let stall = self.tick(tick, rate.time_of(tick));
            self.save_if_asked();
            self.reload_if_changed(rate.time_of(tick));
            self.runner.flush()?;
            check_memory(&self.server.world)?;
            next = rate.first_meeting(rate.time_of(tick) + stall).max(tick + 1);
        }
        self.runner.skip_to(Time::NEVER, "after the last tick");
        self.runner.flush()
    }

    /// Runs the tick at scenario time `time`. Gives how long the server is then to stall.
    fn tick(&mut self, number: i64, time: Time) -> Time {
        self.accept_connections(time);
        self.receive(time);
        for (&id, RemoteClient { peer, .. }) in &self.clients {
            self.server.set_capacity(id, peer.datagram_bytes_max(), peer.update_bytes_max());
        }
        let mut hooks =
            ServerHooks { runner: &mut self.runner, watch: self.watch, time, stall: Time::ZERO };
        self.server.tick(number, &mut hooks);
        let stall = hooks.stall;
        self.send();
        self.runner.take_trace(&mut self.server.world, time);
        while let Some(event) = self.server.poll_event() {
            self.handle_event(event, time);
        }
        // This comes last, so that a hello which has waited through a long tick still counts.
        self.disconnect_silent_clients(time);
        self.decide_contests(time);
        stall
    }

    /// Sends each client what the tick has for it, and drops those that have fallen too far behind.
    fn send(&mut self) {
        let mut datagrams = Vec::with_capacity(self.clients.len());
        for (&id, client) in &mut self.clients {
            match client.peer.send_reliable(self.server.take_packets(id)) {
                Ok(ready) => datagrams.push(ready),
                Err(why) => self.server.disconnect(id, Some(why)),
            }
        }
        peer::send_together(self.network, datagrams);
    }

    fn save_if_asked(&mut self) {
        for path in std::mem::take(&mut self.runner.saves) {
            self.runner.report(match self.server.save() {
                Ok(bytes) => LiveReport::Saved(path, bytes),
                Err(why) => LiveReport::Error(format!("cannot save the world: {why}")),
            });
        }
    }

    /// Goes on with new scripts, if any have come. `time` is that of the tick that has just run.
    fn reload_if_changed(&mut self, time: Time) {
        let Some(Reload { plan, machine }) = self.runner.controls.take_reload() else { return };
        match plan.reload_server(&mut self.server) {
            Ok(notes) => {
                self.runner.resume(plan, machine, Some(&mut self.server.world), time);
                self.runner.report_reload(notes);
            }
            Err(why) => self.runner.report(LiveReport::Error(format!(
                "the old scripts go on running, because {why}. Undo that change, or restart"
            ))),
        }
        self.runner.take_trace(&mut self.server.world, time);
    }

    fn decide_contests(&mut self, now: Time) {
        let Self { server, clients, contests, .. } = self;
        contests.retain(|Contest { rival, holder, name, since }| {
            let Some(newcomer) = clients.get(rival) else { return false };
            let judged =
                clients.get(holder).map(|old| judge(&old.pulse, newcomer.pulse.host, *since, now));
            match judged.unwrap_or(Ruling::Rival) {
                Ruling::Wait => return true,
                Ruling::Holder => server.disconnect(*rival, Some(name_in_use(name))),
                Ruling::Rival => {
                    let why = "it has gone silent, and has joined again".to_owned();
                    server.disconnect(*holder, Some(why));
                    server.admit_rival(*rival);
                }
            }
            false
        });
    }

    fn disconnect_silent_clients(&mut self, time: Time) {
        for (&id, client) in &self.clients {
            if client.deadline.is_some_and(|deadline| time > deadline) {
                let why = format!("it has not said hello within {} s", HELLO_TIMEOUT.as_secs());
                self.server.disconnect(id, Some(why));
            }
        }
    }

    fn accept_connections(&mut self, time: Time) {
        let deadline = self.watch.now() + to_time(HELLO_TIMEOUT);
        for PendingConnection { peer, address, slot } in self.accepted.try_iter() {
            // On a socket for both families, an IPv4 client has a mapped address.
            let address = SocketAddr::new(address.ip().to_canonical(), address.port());
            let pulse = Pulse { host: address.ip(), heard_at: time, round_trip: Duration::ZERO };
            let (pending, deadline) = (Some(slot), Some(deadline));
            let client = RemoteClient { peer, address, pending, deadline, arrivals: 0, pulse };
            self.clients.insert(self.server.connect(), client);
        }
    }

    /// Hands the server the packets of all clients in order of arrival, and only then the ends of
    /// connections, so that a client's last packets still count.
    fn receive(&mut self, time: Time) {
        let mut packets = Vec::new();
        let mut endings = Vec::new();
        for (&id, client) in &mut self.clients {
            let (arrivals, round_trip) = client.peer.arrivals_and_round_trip();
            client.pulse.round_trip = round_trip;
            if std::mem::replace(&mut client.arrivals, arrivals) != arrivals {
                client.pulse.heard_at = time;
            }
            for incoming in client.peer.receive() {
                match incoming {
                    Incoming::Packet(arrived, packet) => packets.push((arrived, id, packet)),
                    Incoming::End(Ending::Closed(_)) => endings.push((id, None)),
                    Incoming::End(Ending::Lost(why)) => endings.push((id, Some(why))),
                }
            }
        }
        packets.sort_by_key(|&(arrived, ..)| arrived);
        for (arrived, id, packet) in packets {
            self.server.handle_packet(id, self.watch.at(arrived), &packet.bytes, None);
        }
        for (id, reason) in endings {
            self.server.disconnect(id, reason);
        }
    }

    fn handle_event(&mut self, event: ServerEvent, time: Time) {
        match event {
            ServerEvent::Joined { connection, name } => {
                let Some(client) = self.clients.get_mut(&connection) else { return };
                client.pending = None;
                client.deadline = None;
                self.runner
                    .report(LiveReport::News(format!("{name} has joined from {}", client.address)));
            }
            ServerEvent::Recalled { connection } => {
                if let Some(client) = self.clients.get_mut(&connection) {
                    client.deadline.get_or_insert(self.watch.now() + to_time(HELLO_TIMEOUT));
                }
            }
            ServerEvent::Contested { rival, holder, name } => {
                // It has said hello, and the contest has an end of its own.
                if let Some(client) = self.clients.get_mut(&rival) {
                    client.deadline = None;
                }
                self.contests.push(Contest { rival, holder, name, since: time });
            }
            ServerEvent::Travelled { map } => {
                self.runner.report(LiveReport::News(format!("started a new level on {map}")));
            }
            ServerEvent::Closed { connection, name, reason, farewell } => {
                let Some(RemoteClient { mut peer, address, pending, .. }) =
                    self.clients.remove(&connection)
                else {
                    return;
                };
                self.runner.report(LiveReport::News(match (name, &reason) {
                    (Some(name), None) => format!("{name} has left"),
                    (Some(name), Some(reason)) => format!("dropped {name}: {reason}"),
                    (None, None) => format!("{address} has left without joining"),
                    (None, Some(reason)) => format!("refused {address}: {reason}"),
                }));
                if let Some(slot) = pending {
                    self.network.spawn(slot.release_later());
                }
                // If the backlog has no room for it, the close still gives the reason.
                _ = peer.send(farewell);
                let goodbye =
                    Goodbye { is_refusal: reason.is_some(), reason: reason.unwrap_or_default() };
                self.closing.retain(|task| !task.is_finished());
                self.closing.push(peer.close(self.network, goodbye));
            }
        }
    }

    /// Closes every connection. Gives the tasks that have yet to finish doing so.
    fn say_goodbye(mut self) -> Vec<JoinHandle<()>> {
        self.server.say_goodbye();
        for (id, mut client) in self.clients {
            _ = client.peer.send(self.server.take_packets(id));
            let goodbye = Goodbye { is_refusal: false, reason: String::new() };
            self.closing.push(client.peer.close(self.network, goodbye));
        }
        self.closing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_on_ipv6_also_takes_ipv4() {
        // A system without IPv6 has no such socket to test.
        let Ok(socket) = bind_socket("[::ffff:127.0.0.1]:0".parse().unwrap()) else {
            return assert!(UdpSocket::bind("[::1]:0").is_err());
        };
        let port = socket.local_addr().unwrap().port();
        UdpSocket::bind("127.0.0.1:0").unwrap().send_to(b"hello", ("127.0.0.1", port)).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(40))).unwrap();
        assert_eq!(socket.recv(&mut [0; 9]).unwrap(), 5);
    }
}
