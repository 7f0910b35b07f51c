//! Drives the server and a client as real processes, on QUIC and the wall clock.
//!
//! The endpoints are the same that the simulator drives. A world blocks while it ticks, so it stays
//! on the caller's thread. The sockets have a thread of their own, which stamps each packet as it
//! arrives. Files and the terminal are left to the caller: it brings [`Controls`], and is handed
//! each [`LiveReport`].
//!
//! `server` and `client` are the two loops. Both run steps through `runner`, and typed lines
//! through `console`. `listener` and `connect` make a connection, `identity` proves who the server
//! is, and `peer` carries the packets. `rivals` decides between two clients of one name.

mod client;
mod connect;
mod console;
mod identity;
mod listener;
mod peer;
mod rivals;
mod runner;
mod server;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

pub use client::{ClientOptions, check_link, join};
pub use identity::{Identity, KeyFingerprint};
pub use server::{SavedGame, ServerOptions, serve};

use crate::scenario::{Machine, Plan};
use crate::settings::MachineSettings;
use crate::source::Diagnostic;
use crate::time::{TickRate, Time};
use crate::trace::{MissingNatives, TraceLine};

/// The longest sleep between two looks at [`Controls::stop`].
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How the person at the machine steers it.
pub struct Controls {
    /// Script or commands to run, a line at a time. The machine goes on when there are no more
    /// lines.
    pub lines: Receiver<String>,
    /// Setting this makes the machine say goodbye and stop.
    pub stop: Arc<AtomicBool>,
    /// It is sent the machine's settings whenever scripts have changed its `.ini` files.
    pub saver: Option<Sender<MachineSettings>>,
    /// With `--watch`: the scripts, each time that they have been saved and compile.
    pub reloads: Option<Receiver<Reload>>,
}

/// A new plan for a running machine, and which machine that is in it.
pub struct Reload {
    pub plan: Arc<Plan>,
    pub machine: Machine,
}

/// What a machine has to say. Any text may come from the other side.
pub enum LiveReport {
    /// An event of the trace, in scenario time.
    Trace(Time, TraceLine),
    /// Calls of natives that we lack.
    Missing(MissingNatives),
    /// Who came and went.
    News(String),
    /// Something in the scenario that is not done as in virtual time.
    Note(String),
    /// The value of a typed expression, or what a command has printed.
    Value(String),
    /// The lines that `help` prints.
    Help(Vec<String>),
    /// A saved world, which is to be written to this file.
    Saved(PathBuf, Vec<u8>),
    /// Something could not be done, and the machine goes on without it.
    Error(String),
    /// The first thing that is wrong with a typed line.
    Mistake(Box<Diagnostic>),
    /// A step has failed. The machine goes on.
    Failed(Box<Diagnostic>),
}

/// Takes the reports of one tick.
pub type Sink<'a> = &'a mut dyn FnMut(Vec<LiveReport>) -> io::Result<()>;

/// Why a machine has stopped early.
pub enum LiveError {
    /// It could not begin, as when its port is taken.
    Setup(String),
    /// It was refused or dropped, has lost its server, or has run out of memory.
    Ended(String),
    /// The sink has failed.
    Output(io::Error),
}

impl Controls {
    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// The newest scripts that have come since the last call.
    fn take_reload(&self) -> Option<Reload> {
        self.reloads.as_ref()?.try_iter().last()
    }

    /// Sleeps until `watch` reads `time`. It gives false, perhaps early, if told to stop.
    fn sleep_until(&self, watch: Stopwatch, time: Time) -> bool {
        while !self.is_stopped() {
            let left = time - watch.now();
            if left <= Time::ZERO {
                return true;
            }
            std::thread::sleep(Duration::from_nanos(left.0 as u64).min(STOP_POLL_INTERVAL));
        }
        false
    }
}

/// Real time since it was started.
#[derive(Clone, Copy)]
struct Stopwatch {
    started: Instant,
    /// What it read then.
    first_reading: Time,
}

impl Stopwatch {
    fn start_at(first_reading: Time) -> Stopwatch {
        Stopwatch { started: Instant::now(), first_reading }
    }

    fn now(self) -> Time {
        self.at(Instant::now())
    }

    fn at(self, instant: Instant) -> Time {
        self.first_reading + to_time(instant.saturating_duration_since(self.started))
    }
}

fn to_time(duration: Duration) -> Time {
    Time::from_seconds(duration.as_secs_f64())
}

/// The last tick that is not after `time`. A machine that has been held up skips to it.
fn latest_tick(rate: TickRate, time: Time) -> i64 {
    // The extra microsecond keeps rounding from losing a tick that is exactly at `time`.
    rate.first_meeting(time.just_after() + Time(1000)) - 1
}

/// Starts the thread on which the sockets are read and written.
fn network_thread() -> Result<Runtime, LiveError> {
    let built = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    built.map_err(|error| LiveError::Setup(format!("cannot start a thread: {error}")))
}
