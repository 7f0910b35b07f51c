//! Plays the machines of one simulation on the threads of the present pool.
//!
//! The simulation says which ticks can be played at the same time. Handing those out costs a few
//! microseconds, which is more than a small scenario's ticks take. So the run is timed as it goes,
//! and uses other threads only while its ticks are slow. That never shows in its results.
//!
//! The jobs come thousands of times a second, and waking a thread can take as long as a job. So
//! threads look for work for a moment before they sleep. Meanwhile they yield to any other
//! process that wants their core.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rayon::Yield;

use crate::sim::{Job, Simulation};

/// By default a run takes no more threads than this. The server's ticks cannot be shared, so more
/// would mostly wait for those.
pub const DEFAULT_THREADS_MAX: usize = 8;

/// The run is timed over this many instants at a time.
const INSTANTS_PER_LAP: u32 = 64;

/// Instants that take this long on average are worth sharing.
const SLOW_INSTANT: Duration = Duration::from_micros(10);

/// How long a thread looks for work before it sleeps.
const PATIENCE: Duration = Duration::from_millis(1);

pub struct Lookahead {
    lap_started: Instant,
    instants_in_lap: u32,
    /// The last lap was slow, so this one is shared among threads.
    is_sharing: bool,
    /// The other threads hold a clone of this for as long as any of them looks for work.
    looking: Arc<()>,
}

impl Lookahead {
    pub fn new() -> Lookahead {
        Lookahead {
            lap_started: Instant::now(),
            instants_in_lap: 0,
            is_sharing: false,
            looking: Arc::default(),
        }
    }

    /// Call this before each [`Simulation::advance`], from a thread of a pool that has nothing else
    /// to do.
    pub fn play_ahead(&mut self, simulation: &mut Simulation) {
        self.count_instant();
        if self.is_sharing {
            let jobs = simulation.jobs_ahead();
            if jobs.len() > 1 {
                self.wake_other_threads();
                run_all(jobs);
            }
        }
    }

    fn count_instant(&mut self) {
        self.instants_in_lap += 1;
        if self.instants_in_lap == INSTANTS_PER_LAP {
            let is_slow = self.lap_started.elapsed() >= SLOW_INSTANT * INSTANTS_PER_LAP;
            self.is_sharing = is_slow && rayon::current_num_threads() > 1;
            self.lap_started = Instant::now();
            self.instants_in_lap = 0;
        }
    }

    /// Has the other threads look for work, unless they still do.
    fn wake_other_threads(&self) {
        if Arc::strong_count(&self.looking) > 1 {
            return;
        }
        let (looking, own_thread) = (self.looking.clone(), rayon::current_thread_index());
        rayon::spawn_broadcast(move |thread| {
            // The task owns the clone, and drops it once the last thread has finished.
            let _held = &looking;
            if Some(thread.index()) != own_thread {
                work_while(|| true);
            }
        });
    }
}

/// This thread takes the jobs from the last one back, and the others from the first one on. So a
/// machine mostly stays with one core, and in its cache, and the server's long job starts at once.
fn run_all(jobs: Vec<Job<'_>>) {
    let unfinished = &AtomicUsize::new(jobs.len());
    rayon::scope(|scope| {
        for job in jobs {
            scope.spawn(move |_| {
                job();
                unfinished.fetch_sub(1, Ordering::Relaxed);
            });
        }
        work_while(|| unfinished.load(Ordering::Relaxed) > 0);
    });
}

/// Runs the pool's jobs while `is_needed`, until there has been none for a while.
fn work_while(is_needed: impl Fn() -> bool) {
    let mut idle_since = Instant::now();
    while is_needed() && idle_since.elapsed() < PATIENCE {
        if rayon::yield_now() == Some(Yield::Executed) {
            idle_since = Instant::now();
        } else {
            std::thread::yield_now();
        }
    }
}
