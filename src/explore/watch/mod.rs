//! Plays one run, and after each tick takes down what the machine's actors are and have done.

mod client;
mod server;

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::history::{Birthplace, Copy, Life, Line, Original, Timeline};
use crate::heap::ObjId;
use crate::net::Layouts;
use crate::scenario::{Machine, Plan};
use crate::schema::{ClassId, FieldId, FuncId, Op, Schema};
use crate::sim::{Record, Simulation};
use crate::source::Map;
use crate::time::Time;
use crate::trace::{Detail, Event, Fault, Kind};
use crate::vm::{LineCause, Loss, Observation, Observations, ScriptPlace};
use crate::world::World;

/// A window, less the part that depends on the network and the actor.
const WINDOW_MARGIN: Time = Time::millis(500);

/// So many windows follow the scenario's `duration`.
const QUIET_WINDOWS: i64 = 3;

/// An actor that is updated less often than this is not compared.
const INTERVAL_MAX: Time = Time::millis(20_000);

/// A client's values are taken from so long before the end. On the shared clock it may be a tick
/// ahead of the server.
pub const LAST_MOMENTS: Time = Time::millis(150);

pub struct Watch<'p> {
    pub simulation: Simulation<'p>,
    pub seen: Seen<'p>,
}

/// All that has been taken down.
pub struct Seen<'p> {
    pub plan: &'p Plan,
    pub now: Time,
    /// A window without the actor's update interval.
    base_window: Time,
    /// From when the values of replicated variables are kept: on the server, and on clients.
    values_from: (Time, Time),
    pub originals: Vec<Original>,
    pub copies: Vec<Copy>,
    /// By client of the scenario.
    pub seats: Vec<Seat>,
    /// The first on each machine of each line that warns: by file, line and machine.
    pub faults: BTreeMap<(String, u32, Machine), (Time, Event)>,
    pub lost_calls: IndexMap<(FuncId, Loss), LostCall>,
    /// By the line that spawned both.
    pub duplicates: IndexMap<(String, u32), Duplicate>,
    /// The server's present actors, and all that it has had, as indices into `originals`.
    present: IndexMap<ObjId, usize>,
    by_name: Map<String, usize>,
    server_tick: i64,
    layouts: Layouts,
    /// The variables whose reads are probed, by the class that declares them.
    probed: Map<ClassId, Vec<FieldId>>,
}

#[derive(Default)]
pub struct Seat {
    tick: Option<i64>,
    /// When the server let it in, each time.
    pub logins: Vec<Time>,
    /// Whether it may still be waiting for something that its link has lost.
    pub is_owed: Timeline<bool>,
    /// Its present copies, and its latest of each original, as indices into `copies`.
    present: IndexMap<ObjId, usize>,
    latest: Map<usize, usize>,
    locals: Vec<client::Local>,
}

pub struct LostCall {
    pub time: Time,
    /// The client that made it, or that it was for.
    pub client: usize,
    pub original: usize,
    pub place: Option<ScriptPlace>,
}

pub struct Duplicate {
    pub time: Time,
    pub copy: usize,
    pub local_name: String,
    pub place: ScriptPlace,
}

impl<'p> Watch<'p> {
    pub fn new(plan: &'p Plan) -> Watch<'p> {
        let kinds =
            [Kind::State, Kind::Event, Kind::Sound, Kind::Warn, Kind::Join].into_iter().collect();
        let mut watch = Watch { simulation: Simulation::new(plan, kinds), seen: Seen::new(plan) };
        watch.look();
        watch
    }

    pub fn play_to(&mut self, end: Time) {
        while self.simulation.advance(end) {
            self.look();
        }
        self.seen.now = end;
    }

    /// Plays the scenario, and then some windows in which all that is on its way can arrive.
    pub fn play_to_quiet_end(&mut self) {
        let duration = self.seen.plan.scenario.duration;
        self.play_to(duration);
        let seen = &mut self.seen;
        let shared = seen
            .copies
            .iter()
            .filter(|copy| seen.is_compared(copy) && copy.life.ended == Time::NEVER);
        let window = shared.map(|copy| seen.window(copy)).max().unwrap_or(seen.base_window);
        // A whole number of milliseconds reads better in the replay.
        let end = Time::millis((duration + window * QUIET_WINDOWS).0 / Time::millis(1).0 + 1);
        seen.values_from = (end - window - LAST_MOMENTS, end - LAST_MOMENTS);
        self.play_to(end);
    }

    fn look(&mut self) {
        let records: Vec<Record> = self.simulation.take_records().collect();
        let seen = &mut self.seen;
        seen.now = self.simulation.now;
        seen.note_records(&records);
        let of = |machine: Machine| records.iter().filter(move |record| record.machine == machine);
        let (server, clients) = self.simulation.machines();
        seen.look_at_server(server, of(Machine::Server));
        for client in clients {
            seen.seats[client.index].is_owed.set(seen.now, client.is_owed);
            seen.look_at_client(
                client.index,
                client.world,
                server,
                of(Machine::Client(client.index)),
            );
        }
    }
}

impl<'p> Seen<'p> {
    fn new(plan: &'p Plan) -> Seen<'p> {
        let (scenario, program) = (&plan.scenario, plan.game.program());
        let remote =
            (0..scenario.clients.len()).filter(|&client| scenario.clients[client].is_remote());
        let links = remote.flat_map(|client| plan.link_settings(client));
        let round_trip =
            links.map(|(_, link)| link.round_trip() + link.jitter * 2).max().unwrap_or_default();
        let stall = scenario.steps.iter().filter_map(|step| step.stall).max().unwrap_or_default();
        let mut probed: Map<ClassId, Vec<FieldId>> = Map::default();
        for op in program.code.iter().flat_map(|code| &code.ops) {
            if let &Op::Probe { field, is_write: false, .. } = op {
                let fields = probed.entry(program.schema[field].class).or_default();
                fields.extend((!fields.contains(&field)).then_some(field));
            }
        }
        Seen {
            plan,
            now: Time::ZERO,
            base_window: WINDOW_MARGIN + round_trip * 2 + stall,
            values_from: (Time::NEVER, Time::NEVER),
            originals: Vec::new(),
            copies: Vec::new(),
            seats: scenario.clients.iter().map(|_| Seat::default()).collect(),
            faults: BTreeMap::new(),
            lost_calls: IndexMap::new(),
            duplicates: IndexMap::new(),
            present: IndexMap::new(),
            by_name: Map::default(),
            server_tick: -1,
            layouts: Layouts::default(),
            probed,
        }
    }

    pub fn schema(&self) -> &'p Schema {
        &self.plan.game.program().schema
    }

    pub fn client_name(&self, client: usize) -> &'p str {
        self.plan.machine_name(Machine::Client(client))
    }

    fn client_called(&self, name: &str) -> Option<usize> {
        self.plan.scenario.clients.iter().position(|client| client.name.value == name)
    }

    /// How long the machines may differ about this actor just because news takes time.
    pub fn window(&self, copy: &Copy) -> Time {
        self.base_window + self.originals[copy.original].interval
    }

    pub fn is_compared(&self, copy: &Copy) -> bool {
        let original = &self.originals[copy.original];
        original.is_followed && original.interval <= INTERVAL_MAX
    }

    /// Whether both the server and the client have had the actor for all of the last window.
    pub fn lasts_to_the_end(&self, copy: &Copy) -> bool {
        self.is_compared(copy)
            && [&copy.life, &self.originals[copy.original].life]
                .iter()
                .all(|life| life.ended == Time::NEVER)
            && copy.life.began + self.window(copy) <= self.now
    }

    fn note_records(&mut self, records: &[Record]) {
        for Record { time, machine, event } in records {
            if let Detail::Fault(fault) = &event.detail
                && let Fault { stack, .. } = &**fault
                && let Some(frame) = stack.first()
            {
                self.faults
                    .entry((frame.file.clone(), frame.line, *machine))
                    .or_insert_with(|| (*time, event.clone()));
            } else if event.kind == Kind::Join {
                self.client_called(&event.text)
                    .into_iter()
                    .for_each(|client| self.seats[client].logins.push(*time));
            }
        }
    }
}

impl Life {
    fn sample(&mut self, world: &World, now: Time) {
        self.state.set(now, world.heap.header(self.object).state);
        self.is_hidden.set(now, world.get(self.object, world.host.bound.actor.hidden));
    }
}

/// A tick's `state`, `event` and `sound` lines, each with the name of its actor.
fn lines<'a, 'r: 'a>(
    now: Time,
    records: impl Iterator<Item = &'r Record>,
    observations: &'a Observations,
) -> Vec<(&'a str, Line)> {
    let line = |kind: Kind, text: &str, cause: LineCause, place: Option<ScriptPlace>| Line {
        time: now,
        kind,
        text: text.to_owned(),
        start: now,
        end: now,
        cause,
        place,
    };
    let missed = observations.iter().filter_map(|(observation, place)| match observation {
        Observation::Line(kind, actor, text, LineCause::Missed) => {
            Some((actor.as_str(), line(*kind, text, LineCause::Missed, place.clone())))
        }
        _ => None,
    });
    let events = records.map(|record| &record.event);
    let traced = events
        .filter(|event| matches!(event.kind, Kind::State | Kind::Event | Kind::Sound))
        .map(|event| {
            let observation = |cause: LineCause| {
                observations.get(&Observation::Line(
                    event.kind,
                    event.actor.clone(),
                    event.text.clone(),
                    cause,
                ))
            };
            let cause = if observation(LineCause::Sent).is_some() {
                LineCause::Sent
            } else {
                LineCause::Script
            };
            let mut line = line(
                event.kind,
                &event.text,
                cause,
                observation(LineCause::Script).cloned().flatten(),
            );
            if let Detail::Playback { offset, remaining } = event.detail {
                (line.start, line.end) = (now - offset, now + remaining);
            }
            (event.actor.as_str(), line)
        });
    missed.chain(traced).collect()
}

/// `None` for a step's `Spawn`, which no two machines share.
fn birthplace(spawner: &str, place: Option<&ScriptPlace>) -> Option<Birthplace> {
    let ScriptPlace { source, span, .. } = place.filter(|place| place.function.is_some())?;
    Some(Birthplace(spawner.to_owned(), source.path.clone(), source.line(span.start)))
}
