//! Which machine sent a value or a call that has arrived, and when. None of this is on the wire.
//!
//! Packets stay bytes here. A call is followed by name from its sender's outbox. A value is known
//! only to have come in one of the packets that its machine was acting on, so if those left in
//! different ticks, its origin is a range of times.

use std::collections::VecDeque;

use super::link::Pipe;
use crate::net::{Packet, Traffic};
use crate::scenario::Machine;
use crate::source::Map;
use crate::time::Time;
use crate::trace::{Detail, Event, Kind, Kinds};
use crate::world::{Outgoing, RemoteCall, World};

/// How often each function was called on each actor, by their names.
type Counts = Map<(String, String), u32>;

/// The calls of one tick to one machine.
#[derive(Default)]
pub struct Calls {
    reliable: Counts,
    unreliable: Counts,
}

impl Calls {
    /// Those in the world's outbox: a client's for the server, or the server's for `player`.
    pub fn leaving(world: &World, player: Option<&str>) -> Calls {
        let mut calls = Calls::default();
        if !world.tracer.kinds.contains(Kind::Rpc) {
            return calls;
        }
        let addressee = |name: &str| {
            world.controller_of(name).and_then(|controller| world.player_owning(controller))
        };
        for outgoing in &world.host.outbox {
            match outgoing {
                Outgoing::Call(to, call) if player.is_none_or(|name| *to == addressee(name)) => {
                    calls.add(world, call, world.is_reliable(call.function))
                }
                Outgoing::Predicted(predicted) => {
                    predicted.calls.iter().for_each(|call| calls.add(world, call, true))
                }
                _ => {}
            }
        }
        calls
    }

    fn add(&mut self, world: &World, call: &RemoteCall, is_reliable: bool) {
        let (schema, counts) =
            (world.schema(), if is_reliable { &mut self.reliable } else { &mut self.unreliable });
        let key = (
            world.heap.name_text(call.actor).into_owned(),
            schema.text(schema[call.function].name).to_owned(),
        );
        *counts.entry(key).or_default() += 1;
    }
}

/// The packets of one kind that left in one tick and get through.
struct Batch {
    traffic: Traffic,
    sent: Time,
    first_arrival: Time,
    last_arrival: Time,
    /// Those that have not been traced yet.
    calls: Counts,
}

/// What has gone down one pipe, until its receiver has acted on it.
pub struct Origins {
    sender: Machine,
    is_wanted: bool,
    /// How long the receiver may hold back what has arrived.
    hold: Time,
    /// By first arrival.
    batches: VecDeque<Batch>,
    /// When the latest of the retired updates was sent.
    latest_update: Time,
}

impl Origins {
    pub fn new(sender: Machine, kinds: Kinds, hold: Time) -> Origins {
        let is_wanted = kinds.contains(Kind::Rep) || kinds.contains(Kind::Rpc);
        Origins { sender, is_wanted, hold, batches: VecDeque::new(), latest_update: Time::ZERO }
    }

    /// Sends a tick's packets, which carry `calls`.
    pub fn send(&mut self, pipe: &mut Pipe, now: Time, packets: Vec<Packet>, mut calls: Calls) {
        let mut batches: Vec<Batch> = Vec::new();
        for packet in packets {
            let traffic = packet.traffic;
            let Some(arrival) = pipe.carry(now, packet).filter(|_| self.is_wanted) else {
                continue;
            };
            if let Some(batch) = batches.iter_mut().find(|batch| batch.traffic == traffic) {
                batch.first_arrival = batch.first_arrival.min(arrival);
                batch.last_arrival = batch.last_arrival.max(arrival);
                continue;
            }
            let calls = match traffic {
                Traffic::Reliable => std::mem::take(&mut calls.reliable),
                Traffic::Events => std::mem::take(&mut calls.unreliable),
                Traffic::Updates => Counts::default(),
                Traffic::Acknowledgements | Traffic::Clock => continue,
            };
            batches.push(Batch {
                traffic,
                sent: now,
                first_arrival: arrival,
                last_arrival: arrival,
                calls,
            });
        }
        for batch in batches {
            let place = self
                .batches
                .partition_point(|earlier| earlier.first_arrival <= batch.first_arrival);
            self.batches.insert(place, batch);
        }
    }

    fn arrived(&self, now: Time) -> impl Iterator<Item = &Batch> {
        self.batches.iter().take_while(move |batch| now.meets(batch.first_arrival))
    }

    /// The origin of the call that `event` traces, if it came this way. Each call is found once.
    pub fn of_call(&mut self, event: &Event, now: Time) -> Option<Detail> {
        let key = (event.actor.clone(), event.text.clone());
        let mut arrived =
            self.batches.iter_mut().take_while(|batch| now.meets(batch.first_arrival));
        let sent = arrived.find_map(|batch| {
            let count = batch.calls.get_mut(&key)?;
            *count = count.checked_sub(1)?;
            Some(batch.sent)
        })?;
        Some(self.origin(sent, sent))
    }

    /// The origin of whatever is acted on at `now`, of what goes reliably or as `traffic`.
    pub fn of_any(&self, traffic: Traffic, now: Time) -> Option<Detail> {
        let carriers = || {
            self.arrived(now).filter(|batch| [traffic, Traffic::Reliable].contains(&batch.traffic))
        };
        let (earliest, mut latest) =
            (carriers().map(|batch| batch.sent).min()?, carriers().map(|batch| batch.sent).max()?);
        // Updates that overtook a reliable packet may have been waiting for it.
        if traffic == Traffic::Updates && carriers().any(|batch| batch.traffic == Traffic::Reliable)
        {
            latest = latest.max(self.latest_update);
        }
        Some(self.origin(earliest, latest))
    }

    fn origin(&self, earliest: Time, latest: Time) -> Detail {
        Detail::Origin { machine: self.sender.index() as u32, earliest, latest }
    }

    /// The receiver has acted on what had arrived by `now`.
    pub fn retire(&mut self, now: Time) {
        for index in (0..self.arrived(now).count()).rev() {
            let Batch { traffic, sent, last_arrival, .. } = self.batches[index];
            if now.meets(last_arrival + self.hold) {
                self.batches.remove(index);
                if traffic == Traffic::Updates {
                    self.latest_update = self.latest_update.max(sent);
                }
            }
        }
    }
}
