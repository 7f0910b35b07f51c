//! Plays one run, and hands each machine's ticks to the recorder of that machine.
//!
//! After the scenario's `duration` the run goes on to a **quiet end**, in which all news that is on
//! its way can arrive. Replicated values are compared only then, so only then are they sampled.

use std::sync::Arc;

use super::client::{ClientRecorder, ClientTickView};
use super::server::ServerRecorder;
use super::{Recording, screens};
use crate::scenario::{Machine, Plan};
use crate::sim::{Record, Simulation};
use crate::time::Time;
use crate::trace::{EventData, EventKind, Fault, Kinds, TraceEvent};

/// How many windows the quiet end lasts.
const QUIET_WINDOWS: i64 = 3;

/// A client's values are sampled from this long before the end. Its very last value is not enough,
/// since on the shared clock it may be a tick ahead of the server.
pub const LAST_MOMENTS: Time = Time::millis(150);

/// How often the things that have to last a window are looked at.
const REVIEW_INTERVAL: Time = Time::millis(200);

/// How much is played before asking whether to give up.
const STRETCH: Time = Time::millis(1000);

/// A simulation, and the recording of as much as has been played of it. A clone is a fork of both.
#[derive(Clone)]
pub struct RecordedRun {
    pub simulation: Simulation,
    pub recording: Recording,
    server: ServerRecorder,
    /// By client of the scenario.
    clients: Vec<ClientRecorder>,
    /// The lineage of the server's world, which changes with the level.
    level: Option<u32>,
    has_travelled: bool,
    next_review: Time,
}

impl RecordedRun {
    /// The kinds of event that a recording needs.
    pub fn traced_kinds() -> Kinds {
        use EventKind::{Event, Join, Sound, State, Warn};
        [State, Event, Sound, Warn, Join].into_iter().collect()
    }

    pub fn new(plan: &Plan) -> RecordedRun {
        let simulation = Simulation::new(plan, RecordedRun::traced_kinds());
        let mut run = RecordedRun {
            recording: Recording::new(simulation.plan().clone()),
            simulation,
            server: ServerRecorder::new(plan),
            clients: (0..plan.scenario.clients.len()).map(ClientRecorder::new).collect(),
            level: None,
            has_travelled: false,
            next_review: Time::ZERO,
        };
        run.record_new_ticks();
        run
    }

    /// See [`Simulation::extend_plan`].
    pub fn extend_plan(&mut self, plan: Plan) {
        self.recording.plan = Arc::new(plan);
        self.simulation.extend_plan(self.recording.plan.clone());
    }

    /// Plays up to `end`. Gives `None` if `gives_up` says so first.
    pub fn play_to(&mut self, end: Time, gives_up: &dyn Fn() -> bool) -> Option<()> {
        let mut next_question = self.simulation.now;
        while self.simulation.advance(end) {
            self.record_new_ticks();
            if self.simulation.now >= next_question {
                next_question += STRETCH;
                if gives_up() {
                    return None;
                }
            }
        }
        self.recording.now = end;
        Some(())
    }

    /// Plays the rest of the scenario, and then its quiet end.
    pub fn play_to_quiet_end(&mut self, gives_up: &dyn Fn() -> bool) -> Option<()> {
        let duration = self.recording.plan.scenario.duration;
        self.play_to(duration, gives_up)?;
        let window = self.longest_window();
        // A whole number of milliseconds reads better in the replay.
        let end = Time::millis((duration + window * QUIET_WINDOWS).0 / Time::millis(1).0 + 1);
        // A client's last values may be any that the server had in the window before them.
        let first_sample = end - window - LAST_MOMENTS;
        self.play_to(first_sample - REVIEW_INTERVAL, gives_up)?;
        self.server.compare_values_from(&mut self.recording, first_sample);
        for client in &mut self.clients {
            client.samples_values_from = end - LAST_MOMENTS;
        }
        self.play_to(end, gives_up)
    }

    /// The longest window among the copies that exist now and are compared. After a travel the
    /// earlier copies count too, as their successors may still be on their way.
    fn longest_window(&self) -> Time {
        let recording = &self.recording;
        recording
            .copies
            .iter()
            .filter(|copy| {
                recording.is_compared(copy) && (self.has_travelled || !copy.history.has_ended())
            })
            .map(|copy| recording.window(copy))
            .max()
            .unwrap_or(recording.base_window)
    }

    /// Records each machine that has ticked since the last call. The server comes first, so that an
    /// actor is known before any copy of it.
    fn record_new_ticks(&mut self) {
        let mut records: Vec<Record> = self.simulation.take_records().collect();
        let recording = &mut self.recording;
        recording.now = self.simulation.now;
        let is_review = recording.now >= self.next_review;
        let (server, clients) = self.simulation.machines();
        if self.level.replace(server.lineage).is_some_and(|old| old != server.lineage) {
            self.has_travelled = true;
            self.server.end_level(recording);
            for (client, recorder) in self.clients.iter_mut().enumerate() {
                recorder.record_absence(recording);
                recording.clients[client].first_login = None;
            }
        }
        for record in &records {
            record_fault_or_login(recording, record);
        }
        let mut events_of = |machine: Machine| -> Vec<TraceEvent> {
            let of_machine = records.extract_if(.., |record| record.machine == machine);
            of_machine.map(|record| record.event).collect()
        };
        self.server.record_tick(recording, server, events_of(Machine::Server));
        for client in clients {
            recording.clients[client.index]
                .awaits_resend
                .record(recording.now, client.awaits_resend);
            let recorder = &mut self.clients[client.index];
            let Some(world) = client.world else {
                recorder.record_absence(recording);
                continue;
            };
            let events = events_of(Machine::Client(client.index));
            let view =
                &mut ClientTickView { recording, world, server, server_recorder: &self.server };
            recorder.record_tick(view, events);
            if is_review {
                recorder.review_values(view);
                recorder.record_duplicates(recording, world);
            }
        }
        if is_review {
            self.next_review = recording.now + REVIEW_INTERVAL;
            self.compare_screens();
        }
    }

    /// Compares each screen with the next, both ways. A cause that is a client's own shows so, too.
    fn compare_screens(&mut self) {
        let has_screen = |recorder: &&ClientRecorder| !recorder.values.shown.is_empty();
        let with_screens = self.clients.iter().filter(has_screen);
        let shown: Vec<_> = with_screens.map(|it| (it.client, &it.values.shown)).collect();
        for &[one, other] in shown.array_windows() {
            screens::compare(&mut self.recording, [one, other]);
            screens::compare(&mut self.recording, [other, one]);
        }
    }
}

fn record_fault_or_login(recording: &mut Recording, record: &Record) {
    let Record { time, machine, event } = record;
    match &event.data {
        EventData::Fault(fault) if let Some(place) = fault.stack.first() => {
            let key = (place.source.path.clone(), place.line(), *machine);
            recording.faults.entry(key).or_insert_with(|| (*time, Fault::clone(fault)));
        }
        EventData::Join(name) if let Some(client) = recording.find_client(name) => {
            recording.clients[client].first_login.get_or_insert(*time);
        }
        _ => {}
    }
}
