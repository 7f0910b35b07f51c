//! The `uscript` command: arguments, files, the terminal and reports.
//!
//! `args` declares the commands. They are carried out by `new`, `run`, `test`, `watch`, `check`,
//! `explore`, `live`, `natives`, `lsp` and `dap`, and the other modules are what those share. Most
//! start with `load`, which turns a path into a plan that is ready to run.
//!
//! A command returns an [`Outcome`], and [`conclude`] turns that into a last message and an exit
//! status. Traces and results go to standard output, and what is said about them to standard error.

mod args;
mod check;
mod coverage;
#[cfg(feature = "dap")]
mod dap;
mod excerpt;
mod explore;
mod files;
mod filter;
mod goldens;
mod live;
mod load;
mod lookahead;
#[cfg(feature = "lsp")]
mod lsp;
mod natives;
mod new;
mod output;
mod print;
mod progress;
mod report;
mod results;
mod run;
mod sarif;
mod signals;
mod stats;
mod terminal;
mod test;
mod timeline;
mod warnings;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::compile::STACK_BYTES;
use crate::disk::Unusable;
use crate::source::Diagnostic;
use crate::trace::printable;
use args::Command;

/// Why a command did not succeed.
#[derive(Clone)]
enum Failure {
    /// The scripts or the scenario are at fault, and this says how. Status 1.
    Diagnostics(Vec<Diagnostic>),
    /// The scripts or the scenario are at fault, and the command has already said how. Status 1.
    Reported,
    /// Wrong usage or unreadable input. Status 2.
    Usage(String),
    /// Whoever read the output has stopped, as `head` does. That is no error, so the status is 0.
    ClosedPipe,
    /// Ctrl-C has ended the work, and nothing was at fault so far. Status 130.
    Interrupted,
}

type Outcome<T = ()> = Result<T, Failure>;

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure::Diagnostics(diagnostics)
    }
}

impl From<Unusable> for Failure {
    fn from(Unusable(message): Unusable) -> Failure {
        Failure::Usage(message)
    }
}

/// Takes a bare I/O error for a failure to write to standard output. An error of a file must go
/// through `files::cannot` instead, which names the file.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Failure::ClosedPipe
        } else {
            Failure::Usage(format!("cannot write the output: {error}"))
        }
    }
}

/// Runs the `uscript` command with this process's arguments, and gives its exit status.
pub fn run_command_line() -> ExitCode {
    let command = args::CommandLine::parse().command;
    // The compiler recurses, and may need more stack than the system gives the main thread.
    let worker = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || conclude(dispatch(command)));
    match worker.map(std::thread::JoinHandle::join) {
        Ok(Ok(status)) => status,
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => conclude(Err(Failure::Usage(format!("cannot start a thread: {error}")))),
    }
}

fn dispatch(command: Command) -> Outcome {
    match command {
        Command::New(arguments) => new::new(&arguments.folder),
        Command::Run(arguments) => run::run(&arguments),
        Command::Test(arguments) if arguments.watch => watch::watch(&arguments),
        Command::Test(arguments) => test::test(&arguments),
        Command::Check(arguments) => check::check(&arguments),
        Command::Explore(arguments) => explore::explore(&arguments),
        Command::Server(arguments) => live::server(&arguments),
        Command::Client(arguments) => live::client(&arguments),
        Command::Natives(arguments) => natives::natives(&arguments),
        #[cfg(feature = "lsp")]
        Command::Lsp(arguments) => lsp::serve(arguments),
        #[cfg(feature = "dap")]
        Command::Dap => dap::serve(),
        Command::Completions { shell } => {
            // The script is buffered, because clap would panic if it wrote to a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut args::CommandLine::command(),
                "uscript",
                &mut script,
            );
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

/// Reports a failure that has not been reported yet, and gives the exit status.
fn conclude(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(()) | Err(Failure::ClosedPipe) => ExitCode::SUCCESS,
        Err(Failure::Reported) => ExitCode::FAILURE,
        Err(Failure::Interrupted) => ExitCode::from(signals::INTERRUPTED_STATUS),
        Err(Failure::Diagnostics(diagnostics)) => {
            report::show(&diagnostics);
            ExitCode::FAILURE
        }
        Err(Failure::Usage(message)) => {
            report::say(&report::as_error(&printable(&message)));
            ExitCode::from(2)
        }
    }
}

/// Starts a pool of `threads` threads. By default it has one for each core, or one for each job if
/// there are fewer jobs.
fn thread_pool(threads: Option<u16>, jobs: usize) -> Outcome<rayon::ThreadPool> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Given 0, rayon starts one thread for each core, unless `RAYON_NUM_THREADS` says otherwise.
    let default_threads = if jobs < cores { jobs } else { 0 };
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(default_threads, usize::from))
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| Failure::Usage(format!("cannot start threads: {error}")))
}
