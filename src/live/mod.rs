//! The server and a client as real processes: the simulator's endpoints, on QUIC and the wall clock.
//!
//! A world blocks while it ticks, so it stays on the caller's thread, and the sockets have one of
//! their own that stamps each packet as it arrives. Files and the terminal are the caller's: it
//! brings [`Controls`], and is handed [`Report`]s.

mod client;
mod door;
mod identity;
mod peer;
mod server;
mod stage;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

pub use client::{ClientOptions, join};
pub use identity::{Identity, KeyFingerprint};
pub use server::{ServerOptions, serve};

use crate::source::Diagnostic;
use crate::time::{TickRate, Time};
use crate::trace::{Event, MissingNatives};

/// The longest sleep between two looks at [`Controls::stop`].
const NAP: Duration = Duration::from_millis(50);

/// How the person at the machine steers it.
pub struct Controls {
    /// Script, a line at a time. The machine goes on when they end.
    pub lines: Receiver<String>,
    /// Set to say goodbye and stop.
    pub stop: Arc<AtomicBool>,
}

/// What a machine has to say. Any text may come from the other side.
pub enum Report {
    /// An event of the trace, in scenario time.
    Trace(Time, Event),
    /// Calls of natives that we lack.
    Missing(MissingNatives),
    /// Who came and went.
    News(String),
    /// Something in the scenario that is not done as in virtual time.
    Note(String),
    /// The value of a typed expression.
    Value(String),
    /// The first thing that is wrong with a typed line.
    Mistake(Box<Diagnostic>),
    /// A step has failed. The machine goes on.
    Failed(Box<Diagnostic>),
}

/// Takes the reports of one tick.
pub type Sink<'a> = &'a mut dyn FnMut(Vec<Report>) -> io::Result<()>;

/// Why a machine has stopped early.
pub enum Error {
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

    /// Sleeps until `watch` reads `time`. False if told to stop.
    fn sleep_until(&self, watch: Stopwatch, time: Time) -> bool {
        while !self.is_stopped() {
            match u64::try_from((time - watch.now()).0) {
                Ok(left @ 1..) => std::thread::sleep(Duration::from_nanos(left).min(NAP)),
                _ => return true,
            }
        }
        false
    }
}

/// Real time since it was started.
#[derive(Clone, Copy)]
struct Stopwatch(Instant);

impl Stopwatch {
    fn start() -> Stopwatch {
        Stopwatch(Instant::now())
    }

    fn now(self) -> Time {
        self.at(Instant::now())
    }

    fn at(self, instant: Instant) -> Time {
        span(instant.saturating_duration_since(self.0))
    }
}

fn span(duration: Duration) -> Time {
    Time::from_seconds(duration.as_secs_f64())
}

/// The last tick that is not after `time`. A machine that has been held up skips to it.
fn latest_tick(rate: TickRate, time: Time) -> i64 {
    rate.first_meeting(time.just_after() + Time(1000)) - 1
}

/// The thread of the sockets.
fn network_thread() -> Result<Runtime, Error> {
    let built = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    built.map_err(|error| Error::Setup(format!("cannot start a thread: {error}")))
}
