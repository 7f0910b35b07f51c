//! Listens in on the links of a simulation, for bandwidth, the timeline's arrows and `--why`.
//!
//! After each tick of a machine, the observer reads the packets which that tick has sent, and may
//! add to the tick's records. A simulation without one pays nothing for it.
//!
//! Invariant: a run goes exactly as it would unobserved.

use super::bandwidth::Usage;
use super::client::SimulatedClient;
use super::link::{Direction, Fate};
use super::origins::{Attempt, ValueOrigins};
use super::recorder::Record;
use super::why::{Inquiry, Question};
use crate::net::{ConnectionId, PacketItem, Server, Wiretap};
use crate::scenario::Plan;
use crate::source::Map;
use crate::time::Time;

/// An item that has just been sent, and what its link does with it.
pub struct Shipment {
    pub item: PacketItem,
    pub fate: Fate,
    pub attempt: Attempt,
}

/// The bytes of one client's link, over all its sessions.
#[derive(Clone)]
pub struct LinkUsage {
    pub to_client: Usage,
    pub to_server: Usage,
}

#[derive(Clone)]
pub struct Observer {
    /// By the client's index in the scenario.
    pub usage: Vec<LinkUsage>,
    pub inquiry: Inquiry,
    taps: Map<usize, Tap>,
}

/// What is known of one client's latest connection.
#[derive(Clone, Default)]
struct Tap {
    connection: Option<ConnectionId>,
    wiretap: Wiretap,
    origins: ValueOrigins,
}

/// The records of a simulation, of which the tick at `now` has made those from `first` on.
pub struct TickRecords<'a> {
    pub all: &'a mut Vec<Record>,
    pub first: usize,
    pub now: Time,
}

impl Observer {
    pub fn new(plan: &Plan, questions: Vec<Question>) -> Observer {
        let unused = Usage::new(plan.scenario.duration);
        let link = LinkUsage { to_client: unused.clone(), to_server: unused };
        let usage = vec![link; plan.scenario.clients.len()];
        Observer { usage, inquiry: Inquiry::new(questions), taps: Map::default() }
    }

    pub(super) fn after_server_tick(
        &mut self,
        server: &mut Server,
        clients: &mut [SimulatedClient],
        records: &mut TickRecords<'_>,
    ) {
        self.inquiry.find_subjects(&server.world);
        self.inquiry.keep_asked_calls(records);
        for client in clients {
            let shipments = self.read_packets(server, client, Direction::ToClient, records.now);
            self.inquiry.after_sending(server, client, &shipments, records);
        }
    }

    pub(super) fn after_client_tick(
        &mut self,
        server: &mut Server,
        client: &mut SimulatedClient,
        records: &mut TickRecords<'_>,
    ) {
        let tap = self.taps.entry(client.index).or_default();
        if client.connection().is_some_and(|id| tap.connection != Some(id)) {
            *tap = Tap { connection: client.connection(), ..Tap::default() };
            self.inquiry.forget_client(client.index);
        }
        self.inquiry.keep_asked_calls(records);
        if let Some(world) = client.playing_world() {
            tap.origins.mark_values(&mut records.all[records.first..], records.now);
            self.inquiry.after_receiving(world, client.index, records);
        }
        let shipments = self.read_packets(server, client, Direction::ToServer, records.now);
        self.inquiry.explain_lost_calls(
            server.world.schema(),
            client.machine(),
            &shipments,
            records,
        );
    }

    /// Counts the packets that have been put on one direction of a link, and gives their items.
    fn read_packets(
        &mut self,
        server: &mut Server,
        client: &mut SimulatedClient,
        direction: Direction,
        now: Time,
    ) -> Vec<Shipment> {
        let tap = self.taps.entry(client.index).or_default();
        let link = &mut self.usage[client.index];
        let mut shipments = Vec::new();
        for posted in client.take_posted(direction) {
            let (bytes, fate) = (&posted.packet.bytes, posted.fate);
            let (items, usage) = match direction {
                Direction::ToClient => {
                    (tap.wiretap.read_from_server(server, bytes), &mut link.to_client)
                }
                Direction::ToServer => (tap.wiretap.read_from_client(bytes), &mut link.to_server),
            };
            usage.add_packet(server.world.schema(), bytes.len(), &items, now);
            for item in items {
                let attempt = tap.origins.note(&item, fate, now);
                shipments.push(Shipment { item, fate, attempt });
            }
        }
        shipments
    }
}
