//! A server and its clients in one process and in virtual time, and golden traces of that.
//!
//! The machines share nothing but the bytes that their links carry. At one instant the server
//! ticks first, then the clients in file order.

pub mod golden;
pub mod link;
mod origins;
mod seat;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use crate::net::{Limits, Server, ServerEvent, Traffic};
use crate::scenario::{Cue, Director, Machine, Plan};
use crate::source::{Code, Diagnostic, Span};
use crate::time::Time;
use crate::trace::{Detail, Event, Kind, Kinds, MissingNatives};
use crate::world::World;
use seat::{ClientView, Seat};

/// Something that happened, with where and when.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// True scenario time.
    pub time: Time,
    pub machine: Machine,
    pub event: Event,
}

/// How a run has gone.
#[derive(Default)]
pub struct Verdict {
    /// Each `expect` or `agree` that did not hold, and each step that could not run.
    pub failures: Vec<Diagnostic>,
    /// When a failure came, and where if on one machine, by its index. A missed step has neither.
    pub moments: BTreeMap<usize, (Time, Option<Machine>)>,
    pub fatal_faults: u64,
    /// The run ended early because a script ran away, and one of the failures says where.
    pub has_run_away: bool,
    pub missing_natives: MissingNatives,
}

impl Verdict {
    fn fail(&mut self, failure: Diagnostic, time: Time, machine: Option<Machine>) {
        self.moments.insert(self.failures.len(), (time, machine));
        self.failures.push(failure);
    }
}

/// What the machines of a run have produced.
struct Log<'p> {
    plan: &'p Plan,
    records: Vec<Record>,
    verdict: Verdict,
    /// By step: each machine's value of its `agree`.
    agreements: BTreeMap<usize, Vec<(Machine, String)>>,
    /// A machine cannot go on, and so the run cannot.
    is_broken: bool,
    /// That is because of a fault, at which the run is to stop without finishing the tick.
    is_halted: bool,
}

pub struct Simulation<'p> {
    pub server: Server,
    director: Director,
    next_tick: i64,
    seats: Vec<Seat>,
    log: Log<'p>,
    pub now: Time,
}

impl<'p> Simulation<'p> {
    /// Takes the server through start-up. Only events of `kinds` are recorded.
    pub fn new(plan: &'p Plan, kinds: Kinds) -> Simulation<'p> {
        let mut log = Log {
            plan,
            records: Vec::new(),
            verdict: Verdict::default(),
            agreements: BTreeMap::new(),
            is_broken: false,
            is_halted: false,
        };
        let mut server = plan.start_server(kinds, String::new(), Limits::NONE);
        log.drain(&mut server.world, Machine::Server, Time::ZERO);
        let remote = (0..plan.scenario.clients.len())
            .filter(|&client| plan.scenario.clients[client].is_remote());
        let seats = remote.map(|client| Seat::new(plan, client, kinds)).collect();
        Simulation {
            server,
            director: Director::new(plan, Machine::Server),
            next_tick: 1,
            seats,
            log,
            now: Time::ZERO,
        }
    }

    /// Runs a whole plan, handing each record to `sink`.
    pub fn run(plan: &Plan, kinds: Kinds, mut sink: impl FnMut(Record)) -> Verdict {
        let mut simulation = Simulation::new(plan, kinds);
        loop {
            simulation.take_records().for_each(&mut sink);
            if !simulation.advance(plan.scenario.duration) {
                return simulation.finish();
            }
        }
    }

    /// Runs the machines that tick next. False, with nothing done, if that is after `end`.
    pub fn advance(&mut self, end: Time) -> bool {
        let server_time = self.log.plan.scenario.rate.time_of(self.next_tick);
        let now = self.seats.iter().map(Seat::next_time).fold(server_time, Time::min);
        if !end.meets(now) || self.log.is_broken {
            return false;
        }
        self.now = now;
        if now == server_time {
            self.tick_server(now);
        }
        for seat in self.seats.iter_mut().filter(|seat| seat.next_time() == now) {
            if self.log.is_halted {
                break;
            }
            seat.tick(&mut self.server, &mut self.log);
        }
        true
    }

    fn tick_server(&mut self, now: Time) {
        let (scenario, server) = (&self.log.plan.scenario, &mut self.server);
        let mut arrivals: Vec<_> =
            self.seats.iter_mut().flat_map(|seat| seat.take_for_server(now)).collect();
        arrivals.sort_by_key(|&(arrival, _, _)| arrival);
        for (arrival, connection, packet) in arrivals {
            server.handle_packet(connection, scenario.uptime + arrival, &packet.bytes);
        }
        server.begin_tick(scenario.uptime + now);
        let stall = self.log.play(&mut self.director, &mut server.world, Machine::Server, now);
        let calls: Vec<_> = self.seats.iter().map(|seat| seat.calls_from(&server.world)).collect();
        server.end_tick(scenario.uptime + now);
        let first = self.log.records.len();
        self.log.drain(&mut server.world, Machine::Server, now);
        self.next_tick = scenario.rate.first_meeting(now + stall).max(self.next_tick + 1);
        self.seats
            .iter_mut()
            .zip(calls)
            .for_each(|(seat, calls)| seat.take_from_server(server, now, calls));
        while let Some(event) = server.poll_event() {
            if let ServerEvent::Closed { connection, farewell, .. } = event {
                self.seats
                    .iter_mut()
                    .for_each(|seat| seat.connection_closed(connection, &farewell, now));
            }
        }
        self.find_callers(first, now);
    }

    /// Says where each call came from, among the server's records from `first` on.
    fn find_callers(&mut self, first: usize, now: Time) {
        for Record { event, .. } in
            self.log.records[first..].iter_mut().filter(|record| record.event.kind == Kind::Rpc)
        {
            let named = self
                .seats
                .iter_mut()
                .filter_map(Seat::origins)
                .find_map(|sent| sent.of_call(event, now));
            // An actor that a prediction spawned has another name on its client at first, and a large
            // call goes reliably. Then the caller is known if only one client has sent anything.
            let origin = named.or_else(|| {
                let mut senders = self
                    .seats
                    .iter_mut()
                    .filter_map(Seat::origins)
                    .filter_map(|sent| sent.of_any(Traffic::Events, now));
                senders.next().filter(|_| senders.next().is_none())
            });
            event.detail = origin.unwrap_or(Detail::None);
        }
        self.seats.iter_mut().filter_map(Seat::origins).for_each(|sent| sent.retire(now));
    }

    pub fn take_records(&mut self) -> impl Iterator<Item = Record> {
        self.log.records.drain(..)
    }

    /// The server's world, and the clients that connect at some time.
    pub fn machines(&mut self) -> (&mut World, impl Iterator<Item = ClientView<'_>>) {
        let now = self.now;
        (&mut self.server.world, self.seats.iter_mut().map(move |seat| seat.view(now)))
    }

    /// The world of each machine that has one.
    #[cfg(test)]
    pub fn worlds(&mut self) -> impl Iterator<Item = (Machine, &mut World)> {
        let (server, clients) = self.machines();
        let clients =
            clients.filter_map(|client| Some((Machine::Client(client.index), client.world?)));
        std::iter::once((Machine::Server, server)).chain(clients)
    }

    /// The bytes that each client has been sent, and has sent.
    #[cfg(test)]
    pub fn traffic(&self) -> impl Iterator<Item = (u64, u64)> {
        self.seats.iter().map(Seat::traffic)
    }

    /// Ends the run. The worlds just stop.
    pub fn finish(mut self) -> Verdict {
        let (plan, log) = (self.log.plan, &mut self.log);
        if !log.is_broken {
            let end = plan.scenario.duration.just_after();
            log.verdict.failures.extend(self.director.skip_to(
                plan,
                end,
                "it has no tick from then to the end",
            ));
            self.seats.iter_mut().for_each(|seat| seat.finish(end, log));
        }
        for (&step, values) in log
            .agreements
            .iter()
            .filter(|(_, values)| values.iter().any(|(_, value)| *value != values[0].1))
        {
            let entry = &plan.scenario.steps[step];
            let Some(source) = &entry.agreement else { continue };
            let message =
                format!("the machines do not agree on this at {:.3} s", entry.at.value.seconds());
            let mut failure =
                Diagnostic::new(Code::ExpectFailed, source, source.trimmed(), message);
            let lines: Vec<String> = values
                .iter()
                .map(|(machine, value)| format!("on {}: {value}", plan.machine_name(*machine)))
                .collect();
            failure.label("differs").help(lines.join("\n"));
            log.verdict.fail(failure, entry.at.value, None);
        }
        self.log.verdict
    }
}

impl Log<'_> {
    /// Runs a tick's steps and actors. Gives how long the machine is then to stall.
    fn play(
        &mut self,
        director: &mut Director,
        world: &mut World,
        machine: Machine,
        now: Time,
    ) -> Time {
        let (mut cues, mut stall) = (Vec::new(), Time::ZERO);
        director.direct(self.plan, world, now, &mut cues);
        world.tick_actors();
        for cue in cues {
            match cue {
                Cue::Failed(failure) => self.verdict.fail(*failure, now, Some(machine)),
                Cue::Stall(time) => stall = stall.max(time),
                Cue::Value(step, value) => {
                    self.agreements.entry(step).or_default().push((machine, value))
                }
            }
        }
        stall
    }

    fn drain(&mut self, world: &mut World, machine: Machine, time: Time) {
        self.records.extend(world.tracer.take().into_iter().map(|event| Record {
            time,
            machine,
            event,
        }));
        if world.is_halted() {
            self.halt(world, machine, time);
        }
        self.verdict.fatal_faults += std::mem::take(&mut world.fatal_faults);
        world.count_missing_natives(&mut self.verdict.missing_natives);
        if world.is_out_of_memory {
            let message = format!("its {}", world.memory_complaint());
            self.break_off(
                machine,
                time,
                &message,
                "Look for actors, objects or arrays that pile up without end.",
            );
        }
    }

    /// Ends the run at a fault, as the game's policy asks.
    fn halt(&mut self, world: &World, machine: Machine, time: Time) {
        (self.is_broken, self.is_halted) = (true, true);
        if let Some((place, fault)) = world.halting_runaway() {
            let name = self.plan.machine_name(machine);
            let message =
                format!("a script runs away on `{name}` at {:.3} s: {fault}", time.seconds());
            let mut failure =
                Diagnostic::new(Code::MachineFailed, &place.source, place.span, message);
            failure.label("it was stopped here").help(
                "See that this loop or recursion ends. Nothing else is looked for until it does.",
            );
            self.verdict.fail(failure, time, Some(machine));
            self.verdict.has_run_away = true;
        }
    }

    fn break_off(&mut self, machine: Machine, time: Time, why: &str, help: &str) {
        let span = if let Machine::Client(client) = machine {
            self.plan.scenario.clients[client].name.span
        } else {
            Span::default()
        };
        let message = format!(
            "`{}` cannot go on at {:.3} s: {why}",
            self.plan.machine_name(machine),
            time.seconds()
        );
        let mut failure =
            Diagnostic::new(Code::MachineFailed, &self.plan.scenario.source, span, message);
        failure.help(help);
        self.verdict.fail(failure, time, Some(machine));
        self.is_broken = true;
    }
}
