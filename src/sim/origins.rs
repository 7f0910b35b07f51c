//! Says which machine sent a call or a value that has arrived, and when, for the timeline's arrows.
//!
//! None of this is on the wire. A call has the tag of the packet that carried it, so its origin is
//! exact. A value may be kept for a prediction's answer or for an actor that it names, so it is
//! known only to have come in one of the packets that its client was acting on. If those left in
//! different ticks, its origin is a range of times.

use std::collections::VecDeque;

use super::recorder::Record;
use crate::net::{PacketTag, TaggedCall, Traffic};
use crate::scenario::Machine;
use crate::time::{TickRate, Time};
use crate::trace::{EventData, Sender};

/// Gives each call among the records of one tick the origin that its packet's tag names.
pub fn mark_calls(records: &mut [Record], calls: &[TaggedCall]) {
    for &TaggedCall { event, tag: PacketTag { sender, sent } } in calls {
        // If calls are not traced, the event is something that the call did.
        if let Some(record) = records.get_mut(event)
            && let EventData::Call { sender: origin, .. } = &mut record.event.data
        {
            *origin = Some(Sender { machine: sender, earliest: sent, latest: sent });
        }
    }
}

/// The packets of one kind that left the server in one tick and get through.
#[derive(Clone, Copy)]
struct PacketBatch {
    traffic: Traffic,
    sent: Time,
    first_arrival: Time,
    last_arrival: Time,
}

/// The packets that may carry values to one client, until the client has acted on them.
#[derive(Clone)]
pub struct ValueOrigins {
    /// How long the client may hold back what has arrived.
    hold: Time,
    /// The batches of which nothing has arrived yet, sorted by their first arrival.
    in_flight: VecDeque<PacketBatch>,
    /// The batches that have begun to arrive, and that the client may still be acting on.
    arrived: Vec<PacketBatch>,
    /// When the latest datagram of updates was sent that the client is done with.
    latest_retired_update: Time,
}

impl ValueOrigins {
    pub fn new(arrival_spread: Time, rate: TickRate) -> ValueOrigins {
        // An actor that is held back is let go in a tick, which may be up to one after its time.
        let hold = if arrival_spread == Time::ZERO {
            Time::ZERO
        } else {
            arrival_spread + rate.interval()
        };
        ValueOrigins {
            hold,
            in_flight: VecDeque::new(),
            arrived: Vec::new(),
            latest_retired_update: Time::ZERO,
        }
    }

    /// Notes the packets that the server has sent in one tick and that get through, each as its
    /// kind and its time of arrival.
    pub fn record(&mut self, sent: Time, packets: &[(Traffic, Time)]) {
        for traffic in [Traffic::Reliable, Traffic::Updates] {
            let of_kind = packets.iter().filter(|&&(kind, _)| kind == traffic);
            let arrivals = of_kind.map(|&(_, arrival)| arrival);
            let (Some(first_arrival), Some(last_arrival)) =
                (arrivals.clone().min(), arrivals.max())
            else {
                continue;
            };
            let position =
                self.in_flight.partition_point(|earlier| earlier.first_arrival <= first_arrival);
            self.in_flight
                .insert(position, PacketBatch { traffic, sent, first_arrival, last_arrival });
        }
    }

    /// Gives each value among the records of the client's tick at `now` its origin, and forgets
    /// the packets that the client is then done with.
    pub fn mark_values(&mut self, records: &mut [Record], now: Time) {
        while let Some(batch) = self.in_flight.pop_front_if(|next| now.meets(next.first_arrival)) {
            self.arrived.push(batch);
        }
        if let Some(origin) = self.origin_of_arrived() {
            for record in records {
                if let EventData::Value(arrived) = &mut record.event.data {
                    arrived.sender = Some(origin);
                }
            }
        }
        for done in self.arrived.extract_if(.., |batch| now.meets(batch.last_arrival + self.hold)) {
            if done.traffic == Traffic::Updates {
                self.latest_retired_update = self.latest_retired_update.max(done.sent);
            }
        }
    }

    /// The range of times at which the packets left that the client is acting on.
    fn origin_of_arrived(&self) -> Option<Sender> {
        let earliest = self.arrived.iter().map(|batch| batch.sent).min()?;
        let mut latest = self.arrived.iter().map(|batch| batch.sent).max()?;
        // Updates that overtook a reliable packet may have been waiting for it.
        if self.arrived.iter().any(|batch| batch.traffic == Traffic::Reliable) {
            latest = latest.max(self.latest_retired_update);
        }
        Some(Sender { machine: Machine::Server.index() as u32, earliest, latest })
    }
}
