//! The server as a real process. Whatever a client does ends at most its own connection.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::mpsc::{self, Receiver};

use quinn::{Endpoint, Side};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use super::door::{self, HELLO_TIMEOUT, Place, Stranger};
use super::peer::{self, Ending, Incoming, Peer};
use super::stage::{Stage, check_memory};
use super::{
    Controls, Error, Identity, Report, Sink, Stopwatch, latest_tick, network_thread, span,
};
use crate::net::{ConnectionId, Goodbye, Limits, Server, ServerEvent};
use crate::scenario::{Machine, Plan};
use crate::time::Time;
use crate::trace::Kinds;

pub struct ServerOptions {
    pub listen: SocketAddr,
    pub identity: Identity,
    /// Empty if there is none.
    pub password: String,
    pub clients_max: usize,
    pub kinds: Kinds,
    /// In scenario time.
    pub end: Time,
}

struct Guest {
    peer: Peer,
    address: SocketAddr,
    /// Until it is admitted: its place, and by when it must have said hello.
    waiting: Option<(Place, Time)>,
}

struct Host<'a> {
    server: Server,
    stage: Stage<'a>,
    network: &'a Runtime,
    /// Reads scenario time.
    watch: Stopwatch,
    strangers: Receiver<Stranger>,
    guests: BTreeMap<ConnectionId, Guest>,
    closing: Vec<JoinHandle<()>>,
}

/// Serves a plan until its end or until told to stop, and then says goodbye to the clients.
pub fn serve<'a>(
    plan: &'a Plan,
    options: ServerOptions,
    controls: &'a Controls,
    sink: Sink<'a>,
) -> Result<(), Error> {
    let ServerOptions { listen, identity, password, clients_max, kinds, end } = options;
    let network = network_thread()?;
    let mut config = identity.config;
    config
        .transport_config(peer::transport(Side::Server))
        .max_incoming(1024)
        .incoming_buffer_size_total(4 << 20);
    let bound = network.block_on(async { Endpoint::server(config, listen) });
    let (address, endpoint) =
        bound.and_then(|endpoint| Ok((endpoint.local_addr()?, endpoint))).map_err(|error| {
            Error::Setup(format!(
                "cannot listen on {listen}: {error}. Choose another address or port with --listen"
            ))
        })?;

    let mut stage = Stage::new(plan, Machine::Server, controls, sink);
    stage.report(Report::News(format!("listening on {address}")));
    stage.report(Report::News(format!("fingerprint {}", identity.fingerprint)));
    if !address.ip().is_loopback() && password.is_empty() {
        stage.report(Report::Note(
            "there is no password, so anyone who can reach this port may join".to_owned(),
        ));
    }
    let rates =
        plan.scenario.clients.iter().filter_map(|client| client.rate).chain([plan.scenario.rate]);
    let limits = Limits::usual(clients_max, rates.map(|rate| rate.0).fold(0.0, f64::max));
    let server = plan.start_server(kinds, password, limits);

    let (watch, (sender, strangers)) = (Stopwatch::start(), mpsc::channel());
    let door = network.spawn(door::accept_all(endpoint.clone(), sender));
    let mut host = Host {
        server,
        stage,
        network: &network,
        watch,
        strangers,
        guests: BTreeMap::new(),
        closing: Vec::new(),
    };
    let result = host.run(end);
    door.abort();
    peer::shut_down(&network, &endpoint, host.say_goodbye());
    result
}

impl Host<'_> {
    fn run(&mut self, end: Time) -> Result<(), Error> {
        let rate = self.stage.plan.scenario.rate;
        let (mut next, last) = (1, latest_tick(rate, end));
        self.stage.take_trace(&mut self.server.world, Time::ZERO);
        self.stage.flush()?;
        while next <= last && self.stage.controls.sleep_until(self.watch, rate.time_of(next)) {
            let tick = latest_tick(rate, self.watch.now()).clamp(next, last);
            let stall = self.tick(rate.time_of(tick));
            self.stage.flush()?;
            check_memory(&self.server.world)?;
            next = rate.first_meeting(rate.time_of(tick) + stall).max(tick + 1);
        }
        self.stage.skip_to(Time::NEVER, "after the last tick");
        self.stage.flush()
    }

    fn tick(&mut self, time: Time) -> Time {
        let uptime = self.stage.plan.scenario.uptime;
        self.receive(uptime);
        self.server.begin_tick(uptime + time);
        let stall = self.stage.play(&mut self.server.world, time);
        for (&id, Guest { peer, .. }) in &self.guests {
            self.server.set_capacity(id, peer.datagram_bytes_max(), peer.update_bytes_max());
        }
        self.server.end_tick(uptime + self.watch.now());
        for (&id, guest) in &mut self.guests {
            if let Err(why) = guest.peer.send(self.server.take_packets(id)) {
                self.server.disconnect(id, Some(why));
            }
        }
        self.stage.take_trace(&mut self.server.world, time);
        while let Some(event) = self.server.poll_event() {
            self.handle_event(event);
        }
        // Only now, so that a hello which has waited through a long tick still counts.
        for (&id, guest) in &self.guests {
            if guest.waiting.as_ref().is_some_and(|&(_, deadline)| time > deadline) {
                self.server.disconnect(
                    id,
                    Some(format!("it has not said hello within {} s", HELLO_TIMEOUT.as_secs())),
                );
            }
        }
        stall
    }

    fn receive(&mut self, uptime: Time) {
        let now = self.watch.now();
        for Stranger { peer, address, place } in self.strangers.try_iter() {
            let waiting = Some((place, now + span(HELLO_TIMEOUT)));
            self.guests.insert(self.server.connect(), Guest { peer, address, waiting });
        }
        let (mut packets, mut endings) = (Vec::new(), Vec::new());
        for (&id, guest) in &mut self.guests {
            for incoming in guest.peer.receive() {
                match incoming {
                    Incoming::Packet(arrived, packet) => packets.push((arrived, id, packet)),
                    Incoming::End(Ending::Closed(_)) => endings.push((id, None)),
                    Incoming::End(Ending::Lost(why)) => endings.push((id, Some(why))),
                }
            }
        }
        packets.sort_by_key(|&(arrived, ..)| arrived);
        for (arrived, id, packet) in packets {
            self.server.handle_packet(id, uptime + self.watch.at(arrived), &packet.bytes);
        }
        endings.into_iter().for_each(|(id, reason)| self.server.disconnect(id, reason));
    }

    fn handle_event(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::Joined { connection, name } => {
                let Some(guest) = self.guests.get_mut(&connection) else { return };
                guest.waiting = None;
                self.stage
                    .report(Report::News(format!("{name} has joined from {}", guest.address)));
            }
            ServerEvent::Closed { connection, name, reason, farewell } => {
                let Some(Guest { mut peer, address, waiting }) = self.guests.remove(&connection)
                else {
                    return;
                };
                self.stage.report(Report::News(match (name, &reason) {
                    (Some(name), None) => format!("{name} has left"),
                    (Some(name), Some(reason)) => format!("dropped {name}: {reason}"),
                    (None, None) => format!("{address} has left without joining"),
                    (None, Some(reason)) => format!("refused {address}: {reason}"),
                }));
                if let Some((place, _)) = waiting {
                    self.network.spawn(place.forfeit());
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

    /// Closes every connection. Gives the tasks that are still at it.
    fn say_goodbye(mut self) -> Vec<JoinHandle<()>> {
        self.server.say_goodbye();
        for (id, mut guest) in self.guests {
            _ = guest.peer.send(self.server.take_packets(id));
            self.closing.push(
                guest
                    .peer
                    .close(self.network, Goodbye { is_refusal: false, reason: String::new() }),
            );
        }
        self.closing
    }
}
