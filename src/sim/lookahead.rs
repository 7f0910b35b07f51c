//! Finds the ticks that machines can play at the same time, for a caller that has threads.
//!
//! Machines affect each other only through packets, and a packet takes at least its link's
//! latency. So nothing that is sent from now on can change a tick that comes before the shortest
//! latency is over. Each machine may play those ticks ahead, without regard to the others. It
//! keeps what they produce, and [`Simulation::advance`] takes that in when its time has come.
//!
//! Invariant: a run gives the same records and the same outcome whether or not it plays ahead.

use super::Simulation;
use super::client::SimulatedClient;
use crate::time::Time;

/// One machine's ticks in a [`SafePeriod`]. Jobs share nothing that they change, so they may run in
/// any order and on any threads. A job that is dropped only leaves its ticks for later.
pub type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

/// The most ticks that a machine plays ahead. It bounds the memory of the events that wait.
const TICKS_AHEAD_MAX: usize = 8;

/// The stretch of time in which no machine can affect another.
#[derive(Clone, Copy)]
pub struct SafePeriod {
    /// The earliest time at which one may.
    horizon: Time,
    /// The end of the run.
    end: Time,
}

impl SafePeriod {
    /// Whether a machine that is so many ticks ahead may play another at `time`.
    pub fn admits(self, ticks_ahead: usize, time: Time) -> bool {
        ticks_ahead < TICKS_AHEAD_MAX && !time.meets(self.horizon) && self.end.meets(time)
    }
}

impl Simulation {
    /// Gives a job for each machine, which plays its next ticks. The server's is the last. There
    /// are no jobs while earlier ticks wait to be taken in, or if a link has no latency.
    ///
    /// After a job has run, its machine's world is ahead of [`Simulation::now`]. So this is not for
    /// a caller that looks into the worlds, or that changes the plan.
    pub fn jobs_ahead(&mut self) -> Vec<Job<'_>> {
        let Some(period) = self.next_period() else { return Vec::new() };
        let plan = &*self.plan;
        let mut jobs: Vec<Job<'_>> = Vec::new();
        let mut links = Vec::new();
        for SimulatedClient { process, link, .. } in &mut self.clients {
            let Some(link) = &*link else { continue };
            links.push(link);
            if process.endpoint.is_some() {
                jobs.push(Box::new(move || process.play_ahead(plan, &link.from_server, period)));
            }
        }
        let server = &mut self.server;
        jobs.push(Box::new(move || server.play_ahead(plan, &links, period)));
        jobs
    }

    fn next_period(&self) -> Option<SafePeriod> {
        // An observer looks into the worlds after each tick, and coverage is taken from them.
        let is_watched = self.observer.is_some() || !self.plan.game.program().counters.is_empty();
        let is_ahead =
            self.server.is_ahead() || self.clients.iter().any(|client| client.process.is_ahead());
        if is_watched || is_ahead || self.is_aborted() {
            return None;
        }
        let start = self.next_time();
        let horizon = self.clients.iter().map(|client| client.horizon(start)).min()?;
        let period = SafePeriod { horizon, end: self.plan.scenario.duration };
        period.admits(0, start).then_some(period)
    }
}
