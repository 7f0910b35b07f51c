//! Drives the server as a real process: sleeps until each tick, and carries packets over QUIC.
//!
//! A server that has been held up skips to the latest tick that is due.
//!
//! Invariant: whatever a client does ends at most its own connection.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver};

use quinn::{Endpoint, Side};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::listener::{self, HELLO_TIMEOUT, PendingConnection, PendingSlot};
use super::peer::{self, Ending, Incoming, Peer};
use super::runner::{ScriptRunner, check_memory};
use super::{
    Controls, Identity, LiveError, LiveReport, Sink, Stopwatch, latest_tick, network_thread,
    to_time,
};
use crate::net::{ConnectionId, Goodbye, Limits, Server, ServerEvent, TickHooks};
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
}

struct RemoteClient {
    peer: Peer,
    address: SocketAddr,
    /// It holds this until it is first admitted.
    pending: Option<PendingSlot>,
    /// While it is not in the game: the time by which it must have said hello.
    deadline: Option<Time>,
}

struct ServerProcess<'a> {
    server: Server,
    runner: ScriptRunner<'a>,
    network: &'a Runtime,
    /// It reads scenario time.
    watch: Stopwatch,
    accepted: Receiver<PendingConnection>,
    clients: BTreeMap<ConnectionId, RemoteClient>,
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
    plan: &'a Plan,
    options: ServerOptions,
    controls: &'a Controls,
    sink: Sink<'a>,
) -> Result<(), LiveError> {
    let ServerOptions { listen, identity, password, clients_max, kinds, end } = options;
    let network = network_thread()?;
    let (endpoint, address) = open_endpoint(&network, identity.config, listen)?;

    let mut runner = ScriptRunner::new(plan, Machine::Server, controls, sink);
    runner.report(LiveReport::News(format!("listening on {address}")));
    runner.report(LiveReport::News(format!("fingerprint {}", identity.fingerprint)));
    if !address.ip().is_loopback() && password.is_empty() {
        runner.report(LiveReport::Note(
            "there is no password, so anyone who can reach this port may join".to_owned(),
        ));
    }
    let limits = Limits::usual(clients_max, plan.fastest_tick_rate());
    let mut config = plan.machine_config(Machine::Server, kinds);
    config.password = password;
    let server = plan.start_server(config, limits);

    let watch = Stopwatch::start();
    let (sender, accepted) = mpsc::channel();
    let listener = network.spawn(listener::accept_all(endpoint.clone(), sender));
    let mut process = ServerProcess {
        server,
        runner,
        network: &network,
        watch,
        accepted,
        clients: BTreeMap::new(),
        closing: Vec::new(),
    };
    let result = process.run(end);
    listener.abort();
    peer::shut_down(&network, &endpoint, process.say_goodbye());
    result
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
    let endpoint =
        network.block_on(async { Endpoint::server(config, listen) }).map_err(cannot_listen)?;
    let address = endpoint.local_addr().map_err(cannot_listen)?;
    Ok((endpoint, address))
}

impl ServerProcess<'_> {
    fn run(&mut self, end: Time) -> Result<(), LiveError> {
        let rate = self.runner.plan.scenario.rate;
        let last = latest_tick(rate, end);
        let mut next = 1;
        self.runner.take_trace(&mut self.server.world, Time::ZERO);
        self.runner.flush()?;
        while next <= last && self.runner.controls.sleep_until(self.watch, rate.time_of(next)) {
            let tick = latest_tick(rate, self.watch.now()).clamp(next, last);
            let stall = self.tick(tick, rate.time_of(tick));
            self.runner.flush()?;
            check_memory(&self.server.world)?;
            next = rate.first_meeting(rate.time_of(tick) + stall).max(tick + 1);
        }
        self.runner.skip_to(Time::NEVER, "after the last tick");
        self.runner.flush()
    }

    /// Runs the tick at scenario time `time`. Gives how long the server is then to stall.
    fn tick(&mut self, number: i64, time: Time) -> Time {
        self.accept_connections();
        self.receive();
        for (&id, RemoteClient { peer, .. }) in &self.clients {
            self.server.set_capacity(id, peer.datagram_bytes_max(), peer.update_bytes_max());
        }
        let mut hooks =
            ServerHooks { runner: &mut self.runner, watch: self.watch, time, stall: Time::ZERO };
        self.server.tick(number, &mut hooks);
        let stall = hooks.stall;
        for (&id, client) in &mut self.clients {
            if let Err(why) = client.peer.send(self.server.take_packets(id)) {
                self.server.disconnect(id, Some(why));
            }
        }
        self.runner.take_trace(&mut self.server.world, time);
        while let Some(event) = self.server.poll_event() {
            self.handle_event(event);
        }
        // This comes last, so that a hello which has waited through a long tick still counts.
        self.disconnect_silent_clients(time);
        stall
    }

    fn disconnect_silent_clients(&mut self, time: Time) {
        for (&id, client) in &self.clients {
            if client.deadline.is_some_and(|deadline| time > deadline) {
                let why = format!("it has not said hello within {} s", HELLO_TIMEOUT.as_secs());
                self.server.disconnect(id, Some(why));
            }
        }
    }

    fn accept_connections(&mut self) {
        let deadline = self.watch.now() + to_time(HELLO_TIMEOUT);
        for PendingConnection { peer, address, slot } in self.accepted.try_iter() {
            let client =
                RemoteClient { peer, address, pending: Some(slot), deadline: Some(deadline) };
            self.clients.insert(self.server.connect(), client);
        }
    }

    /// Hands the server the packets of all clients in order of arrival, and only then the ends of
    /// connections, so that a client's last packets still count.
    fn receive(&mut self) {
        let mut packets = Vec::new();
        let mut endings = Vec::new();
        for (&id, client) in &mut self.clients {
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

    fn handle_event(&mut self, event: ServerEvent) {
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
