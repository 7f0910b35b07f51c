//! What Ctrl-C and SIGTERM do.
//!
//! A thread receives the signals, and is started when it is first needed. Before it ends the
//! process it takes a lock, which work that must be finished holds meanwhile. A real server or
//! client is first asked to stop, so that it can say goodbye, and so is `explore`, to report.
//!
//! Invariant: either one ends the process, and never in the middle of [`uninterrupted`] work. A
//! command that neither writes a file nor calls [`ask_before_ending`] keeps the system's handling.

use std::ffi::c_int;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

/// Signals this close together count as one, because `timeout` sends its signal to the process and
/// then again to the process group.
const SIGNAL_ECHO: Duration = Duration::from_millis(500);

/// How long a command that was asked to stop may take. A goodbye over a dead link needs less.
const GOODBYE_MAX: Duration = Duration::from_secs(5);

/// The exit status that a shell reports for a process that SIGINT has ended.
pub const INTERRUPTED_STATUS: u8 = 130;

/// Held during work that must be finished, and by the thread that ends the process.
static BUSY: Mutex<()> = Mutex::new(());

/// Set if the command wants to be asked to stop.
static STOP: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// Does short work to its end: a signal that comes meanwhile takes effect afterwards. Calls must
/// not nest, since each takes the same lock.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> io::Result<T> {
    start_listening()?;
    let _busy = BUSY.lock().unwrap_or_else(PoisonError::into_inner);
    Ok(work())
}

/// From now on a signal only sets the flag that this gives. The process is still ended by a
/// second signal, or if it has not stopped after [`GOODBYE_MAX`].
pub fn ask_before_ending() -> io::Result<Arc<AtomicBool>> {
    let stop = STOP.get_or_init(Arc::default).clone();
    start_listening()?;
    Ok(stop)
}

/// Starts the thread that receives the signals, unless it runs already.
fn start_listening() -> io::Result<()> {
    static STARTED: OnceLock<Result<(), String>> = OnceLock::new();
    let start = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let signals = runtime.block_on(async { Signals::listen() })?;
        std::thread::Builder::new().spawn(move || runtime.block_on(end_on_signal(signals)))?;
        Ok(())
    };
    STARTED
        .get_or_init(|| start().map_err(|error: io::Error| error.to_string()))
        .clone()
        .map_err(io::Error::other)
}

/// Waits for a signal, gives the command time to stop if it has asked for that, and then ends the
/// process.
async fn end_on_signal(mut signals: Signals) {
    let signal = signals.next().await;
    let stop = STOP.get();
    if let Some(stop) = stop {
        stop.store(true, Ordering::Relaxed);
        // This ends with the first signal that comes too late to be an echo.
        let second_signal = async {
            let echoes_end = tokio::time::Instant::now() + SIGNAL_ECHO;
            while tokio::time::Instant::now() < echoes_end {
                signals.next().await;
            }
        };
        _ = tokio::time::timeout(GOODBYE_MAX, second_signal).await;
    }
    let _busy = BUSY.lock();
    if stop.is_none() {
        // A shell leaves a loop only if the signal itself has ended the command.
        _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    std::process::exit(INTERRUPTED_STATUS.into());
}

/// The two ways in which the system asks a process to end.
struct Signals {
    #[cfg(unix)]
    streams: (tokio::signal::unix::Signal, tokio::signal::unix::Signal),
    #[cfg(windows)]
    streams: (tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak),
}

impl Signals {
    #[cfg(unix)]
    fn listen() -> io::Result<Signals> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Signals {
            streams: (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?),
        })
    }

    #[cfg(windows)]
    fn listen() -> io::Result<Signals> {
        Ok(Signals {
            streams: (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?),
        })
    }

    async fn next(&mut self) -> c_int {
        let (interrupt, terminate) = &mut self.streams;
        tokio::select! {
            _ = interrupt.recv() => SIGINT,
            _ = terminate.recv() => SIGTERM,
        }
    }
}
