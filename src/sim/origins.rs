//! Says which machine sent a call or a value that has arrived, and when, for the timeline's arrows.
//!
//! None of this is on the wire. A call has the tag of the packet that carried it. A value goes in
//! every update of its actor until one is acknowledged, so all those packets are followed here, to
//! find the one that brought it and to tell whether an earlier one was lost.

use std::collections::VecDeque;
use std::sync::Arc;

use super::link::Fate;
use super::recorder::Record;
use crate::net::{Cargo, PacketItem, PacketTag, TaggedCall};
use crate::scenario::Machine;
use crate::schema::FieldId;
use crate::source::Map;
use crate::time::Time;
use crate::trace::{EventData, Sender, TraceEvent};

/// Gives each call among the events of one tick the origin that its packet's tag names.
pub fn mark_calls(events: &mut [TraceEvent], calls: &[TaggedCall]) {
    for &TaggedCall { event: position, tag: PacketTag { sender, sent } } in calls {
        // If calls are not traced, the event is something that the call did.
        if let Some(event) = events.get_mut(position)
            && let EventData::Call { sender: origin, .. } = &mut event.data
        {
            *origin = Some(Sender { machine: sender, sent, first_sent: None });
        }
    }
}

/// A client may hold values back and then act on many at once, so this many are remembered of a
/// slot.
const PARCELS_KEPT_MAX: usize = 256;

/// An actor's name, a variable, and an element if that is a static array.
type SlotKey = (Arc<str>, FieldId, Option<u32>);

/// How a packet with a value relates to the earlier ones with that variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    First,
    /// All earlier packets with this value were lost.
    AfterLoss,
    /// An earlier packet with this value gets through, but the server does not know that yet.
    Repeat,
}

/// The values that have been sent to one client.
#[derive(Clone, Default)]
pub struct ValueOrigins {
    latest: Map<SlotKey, SentValue>,
    /// Sorted by their times of arrival.
    in_flight: VecDeque<(Time, SlotKey, Parcel)>,
    /// For each slot, the latest parcels to have brought a new value, oldest first.
    arrived: Map<SlotKey, VecDeque<Parcel>>,
}

#[derive(Clone)]
struct SentValue {
    encoded: Vec<u8>,
    first_sent: Time,
    gets_through: bool,
}

/// A value in a packet that gets through.
#[derive(Clone, Copy)]
struct Parcel {
    sent: Time,
    /// When the first packet with this value left.
    first_sent: Time,
    is_late: bool,
}

impl ValueOrigins {
    /// Notes an item of a packet that the server sends `now`.
    pub fn note(&mut self, item: &PacketItem, fate: Fate, now: Time) -> Attempt {
        let Cargo::Value { field, element, encoded, is_initial } = &item.cargo else {
            return Attempt::First;
        };
        let key = (item.actor.clone(), *field, *element);
        let same = self.latest.get(&key).filter(|old| old.encoded == *encoded && !is_initial);
        let (attempt, first_sent) = match same {
            Some(old) if old.gets_through => (Attempt::Repeat, old.first_sent),
            Some(old) => (Attempt::AfterLoss, old.first_sent),
            None => (Attempt::First, now),
        };
        let gets_through = attempt == Attempt::Repeat || fate != Fate::Lost;
        let value = SentValue { encoded: encoded.clone(), first_sent, gets_through };
        self.latest.insert(key.clone(), value);
        if let Some(arrival) = fate.arrival() {
            let is_late =
                attempt == Attempt::AfterLoss || matches!(fate, Fate::ArrivesAfterLoss(_));
            let position = self.in_flight.partition_point(|earlier| earlier.0 <= arrival);
            self.in_flight
                .insert(position, (arrival, key, Parcel { sent: now, first_sent, is_late }));
        }
        attempt
    }

    /// Gives each value among the records of the client's tick at `now` its origin.
    pub fn mark_values(&mut self, records: &mut [Record], now: Time) {
        while let Some((_, key, parcel)) = self.in_flight.pop_front_if(|next| now.meets(next.0)) {
            let parcels = self.arrived.entry(key).or_default();
            // The client ignores a value that it has, and one that a later value has overtaken.
            if parcels.back().is_none_or(|last| last.first_sent < parcel.first_sent) {
                parcels.push_back(parcel);
            }
            if parcels.len() > PARCELS_KEPT_MAX {
                parcels.pop_front();
            }
        }
        // A parcel need not be traced, so they are paired with the records from the latest back.
        let mut paired: Map<SlotKey, usize> = Map::default();
        for Record { event, .. } in records.iter_mut().rev() {
            let EventData::Value(value) = &mut event.data else { continue };
            let key = (event.actor.as_str().into(), value.field, value.element);
            let Some(parcels) = self.arrived.get(&key) else { continue };
            let later = paired.entry(key).or_default();
            value.sender = parcels.iter().nth_back(*later).map(|parcel| Sender {
                machine: Machine::Server.index() as u32,
                sent: parcel.sent,
                first_sent: parcel.is_late.then_some(parcel.first_sent),
            });
            *later += 1;
        }
    }
}
