//! The commands and their flags, declared for clap.
//!
//! The doc comments on commands and fields are the text of `--help`, so they are written for users.
//! A value is checked by its parser, which refuses a wrong one before any work is done.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::output::{self, OutputFile};
use crate::live::KeyFingerprint;
use crate::net::{PLAYER_NAME_RULE, is_player_name};
use crate::scenario::{CLIENTS_MAX, LinkChange, parse_delay, parse_loss, parse_time};
use crate::time::Time;
use crate::trace::{EventKind, Kinds};

/// Runs UnrealScript actors on a server and its clients, and tests what they do.
#[derive(Parser)]
#[command(
    name = "uscript",
    version,
    after_help = "\
Examples:
  uscript new demo       Start a package, with a script and a scenario
  uscript run demo       Play the scenario, and print its trace
  uscript test demo      Compare the trace with its golden
  uscript explore demo   Hunt for desyncs under many networks
  uscript server demo    Serve the scenario to real clients

Exit status: 0 if all is well, 1 if the scripts or the scenario are at fault, 2 for wrong usage or \
unreadable input."
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
}

const CONSOLE_HELP: &str = "\
A line that you type runs as a step on this machine, and an expression prints its value. \
Type `help` for more. \
Ctrl-C says goodbye and stops.

Examples:
  uscript server demo --forever
  uscript client demo --forever --connect 127.0.0.1:7777 --name alice";

#[derive(Subcommand)]
pub enum Command {
    /// Start a package, with a script, a scenario and its golden
    #[command(after_help = "Example:\n  uscript new demo")]
    New(NewArgs),
    /// Run a server and its clients in virtual time, and print the trace
    #[command(after_help = "\
Examples:
  uscript run demo --only state,log            Print only some kinds of event
  uscript run demo/Door.uc --clients 2         Place one Door, and connect two clients
  uscript run demo --why Gate.OpenedAt         Follow a variable to each client
  uscript run demo --loss 10% --html run.html  Lose packets, and draw a timeline")]
    Run(RunArgs),
    /// Run scenarios, check each `expect`, and compare each trace with its golden
    #[command(after_help = "\
Examples:
  uscript test demo --bless                Keep the present trace as the golden
  uscript test demo --watch                Test again whenever a file is saved
  uscript test demo --coverage lcov.info   See which code has not run")]
    Test(TestArgs),
    /// Compile without running, and warn of network bugs
    #[command(after_help = "\
Examples:
  uscript check demo --deny-warnings
  uscript check MyMod --engine UT2004")]
    Check(CheckArgs),
    /// Play a mod or a scenario under many networks, and report where the machines disagree
    #[command(after_help = "\
Examples:
  uscript explore MyMod --engine UT2004   With no scenario, the autopilot plays for a minute
  uscript explore demo --runs 1000        Play the scenario 1,000 times
  uscript explore demo --auto             Let the autopilot play along in the scenario")]
    Explore(ExploreArgs),
    /// Run the server as a real process, which clients can join
    #[command(after_help = CONSOLE_HELP)]
    Server(ServerArgs),
    /// Run one client as a real process
    #[command(after_help = CONSOLE_HELP)]
    Client(ClientArgs),
    /// List the natives of Core and Engine, and say what each does here
    #[command(after_help = "Example:\n  uscript natives --engine UT2004")]
    Natives(super::natives::NativesArgs),
    /// Serve an editor as a language server, on standard input and output
    #[cfg(feature = "lsp")]
    #[command(after_help = "Example:\n  uscript lsp --engine UT2004")]
    Lsp(super::lsp::LspArgs),
    /// Serve an editor as a debug adapter, on standard input and output
    #[cfg(feature = "dap")]
    #[command(
        after_help = "The editor's launch request names the `scenario`.\n\nExample:\n  uscript dap"
    )]
    Dap,
    /// Print the script that lets a shell complete commands and flags
    #[command(after_help = "\
Examples:
  source <(uscript completions bash)
  uscript completions fish > ~/.config/fish/completions/uscript.fish")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct NewArgs {
    /// The folder, which names the package. It is made if it does not exist
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Jsonl,
}

/// How diagnostics and findings are printed.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    /// For people
    #[default]
    Text,
    /// One JSON object a line
    Jsonl,
    /// One SARIF document, for code scanning
    Sarif,
}

#[derive(Args)]
pub struct EngineArgs {
    /// Take Core, Engine and the other packages from a game's exported scripts
    #[arg(long, value_name = "DIR")]
    pub engine: Option<PathBuf>,
}

#[derive(Args)]
pub struct NetworkArgs {
    /// Delay each packet by this, each way: seconds, or with a unit as in 50ms
    #[arg(long, value_name = "TIME", value_parser = parse_delay)]
    latency: Option<Time>,
    /// Delay each packet by a further random part of this
    #[arg(long, value_name = "TIME", value_parser = parse_delay)]
    jitter: Option<Time>,
    /// Lose this part of the packets, each way: 0 to 1, or as in 5%
    #[arg(long, value_name = "PART", value_parser = parse_loss)]
    loss: Option<f64>,
}

impl NetworkArgs {
    /// What the flags change about a link. A flag that was not given changes nothing.
    pub fn change(&self) -> LinkChange {
        LinkChange { latency: self.latency, latency_up: None, jitter: self.jitter, loss: self.loss }
    }
}

#[derive(Args)]
pub struct TraceArgs {
    /// How to print the trace
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Print only these kinds of event
    #[arg(
        long,
        value_name = "KIND,...",
        value_delimiter = ',',
        ignore_case = true,
        value_parser = kind_parser()
    )]
    only: Vec<EventKind>,
    /// Print only the events of your own classes, and those that your code has caused
    #[arg(long)]
    pub mine: bool,
    /// Print only the events of these actors
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub actor: Vec<String>,
}

impl TraceArgs {
    pub fn kinds(&self) -> Kinds {
        if self.only.is_empty() { Kinds::ALL } else { self.only.iter().copied().collect() }
    }

    /// The kinds that a machine must trace for those to be printed. Warnings are counted in any
    /// case, and a rejected prediction finds the sounds to stop among its events.
    pub fn traced_kinds(&self) -> Kinds {
        let kinds = self.kinds().with(EventKind::Warn);
        if kinds.contains(EventKind::Stop) { kinds.with(EventKind::Sound) } else { kinds }
    }
}

/// Parses a value of `--only`. It goes through a list of the names, so that the help and the shell
/// completions can offer them.
fn kind_parser() -> impl TypedValueParser<Value = EventKind> {
    let find = |name: String| {
        EventKind::ALL
            .iter()
            .copied()
            .find(|kind| kind.name().eq_ignore_ascii_case(&name))
            .expect("clap has checked the name")
    };
    PossibleValuesParser::new(EventKind::ALL.iter().map(|kind| kind.name())).map(find)
}

#[derive(Args)]
pub struct RunArgs {
    /// A scenario file, a folder with a scenario.toml, or a .uc file of which one actor is placed
    pub target: PathBuf,
    /// Connect this many clients: the scenario's first ones, then new ones
    #[arg(
        long,
        value_name = "N",
        value_parser = clap::value_parser!(u16).range(0..=CLIENTS_MAX as i64)
    )]
    pub clients: Option<u16>,
    /// Seed the random numbers of scripts and links
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Run for this long, in virtual time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub duration: Option<Time>,
    #[command(flatten)]
    pub network: NetworkArgs,
    #[command(flatten)]
    pub trace: TraceArgs,
    /// Print only the events on these machines: server, clients, or a client's name
    #[arg(long, value_name = "MACHINE,...", value_delimiter = ',')]
    pub on: Vec<String>,
    /// Say what becomes of a variable or a function on each machine, as in Boris.Health
    #[arg(long, value_name = "ACTOR.MEMBER", value_delimiter = ',')]
    pub why: Vec<String>,
    /// At the end, print the bytes sent, by client, class and member
    #[arg(long)]
    pub stats: bool,
    /// Exit with status 1 if there is any warning with your code on the stack
    #[arg(long)]
    pub deny_warnings: bool,
    /// Also write the whole trace as a timeline: one page to open in a browser
    #[arg(long, value_name = "FILE", value_parser = output::HTML.parser())]
    pub html: Option<OutputFile>,
    /// Play the machines on this many threads [default: one for each machine and core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args)]
pub struct TestArgs {
    /// Scenario files, or folders to search for scenario.toml and NAME.scenario.toml
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Test only the scenarios whose paths contain this, in any letter case
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Keep only your own events in each golden, as `trace = "mine"` in a scenario does
    #[arg(long)]
    pub mine: bool,
    /// Fail a scenario that has any warning with your code on the stack
    #[arg(long)]
    pub deny_warnings: bool,
    /// Write which of your code has run as LCOV, and print a summary
    #[arg(long, value_name = "FILE", value_parser = output::LCOV.parser())]
    pub coverage: Option<OutputFile>,
    /// Write each trace as its golden, unless the scenario fails in another way
    #[arg(long)]
    pub bless: bool,
    /// Test again whenever a script, a scenario or a golden is saved, until Ctrl-C
    #[arg(long)]
    pub watch: bool,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE", value_parser = output::JUNIT.parser())]
    pub junit: Option<OutputFile>,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Packages, folders of packages, .uc files or scenarios
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Only parse each file, alone
    #[arg(long)]
    pub syntax_only: bool,
    /// Exit with status 1 if there is any warning
    #[arg(long)]
    pub deny_warnings: bool,
    /// Leave out the warnings of this name, as the comment `// uscript: allow(NAME)` does for one
    /// line
    #[arg(
        long,
        value_name = "NAME",
        value_delimiter = ',',
        value_parser = super::check::parse_warning
    )]
    pub allow: Vec<crate::source::Code>,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args)]
pub struct ExploreArgs {
    /// A folder of scripts for the autopilot to play, a scenario file, a folder with a
    /// scenario.toml, or a .uc file of which one actor is placed
    pub target: PathBuf,
    /// Further packages, or folders of packages, to compile with it
    #[arg(value_name = "PATH")]
    pub packages: Vec<PathBuf>,
    /// Let the autopilot play along in the scenario
    #[arg(long)]
    pub auto: bool,
    /// How many runs to make [default: 200, or with --time as many as fit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub runs: Option<u32>,
    /// Stop by then, with all that has been found [default: 60 s if there is no scenario and no
    /// --runs]
    #[arg(long, value_name = "SECONDS", value_parser = parse_time)]
    pub time: Option<Time>,
    /// Seed the runs [default: the scenario's seed, or 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Make only the Ith of N parts of the runs, counting from 1
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = parse_shard)]
    pub shard: Shard,
    /// Write the scenario that replays each finding into this folder
    #[arg(long, value_name = "DIR", default_value = "findings")]
    pub out: PathBuf,
    /// Use this many threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Write which of your code has run as LCOV, and print a summary
    #[arg(long, value_name = "FILE", value_parser = output::LCOV.parser())]
    pub coverage: Option<OutputFile>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    #[command(flatten)]
    pub engine: EngineArgs,
}

/// One of several equal parts of the runs of `explore`, for sharing them between processes.
#[derive(Clone, Copy)]
pub struct Shard {
    /// Which part this is, counting from 1.
    pub index: u32,
    pub count: u32,
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    if let Some((index, count)) = text.split_once('/')
        && let Ok(index) = index.trim().parse::<u32>()
        && let Ok(count) = count.trim().parse::<u32>()
        && (1..=count).contains(&index)
    {
        return Ok(Shard { index, count });
    }
    Err("write which part of how many, from `1/4` to `4/4`")
}

/// What `server` and `client` have in common.
#[derive(Args)]
pub struct SessionArgs {
    /// A scenario file, a folder with a scenario.toml, or a .uc file of which one actor is placed
    pub scenario: PathBuf,
    /// Go on after the scenario's duration, until Ctrl-C
    #[arg(long)]
    pub forever: bool,
    /// Reload the scripts whenever one is saved. The world goes on, and nobody is dropped
    #[arg(long)]
    pub watch: bool,
    /// Write what scripts save with SaveConfig into this machine's .ini files
    #[arg(long)]
    pub save: bool,
    /// The server's password. Other users of this machine can see a flag, so prefer the variable
    /// USCRIPT_PASSWORD
    #[arg(long, value_name = "TEXT")]
    pub password: Option<String>,
    #[command(flatten)]
    pub trace: TraceArgs,
    #[command(flatten)]
    pub engine: EngineArgs,
}

#[derive(Args)]
pub struct ServerArgs {
    /// Listen on this UDP address: HOST:PORT, a host or a port. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777")]
    pub listen: String,
    /// Keep the server's key, and so its fingerprint, in this file. It is made if it does not exist
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// Start from the world that the console's `save FILE` has written
    #[arg(long, value_name = "FILE")]
    pub restore: Option<PathBuf>,
    /// Refuse clients beyond this many
    #[arg(
        long,
        value_name = "N",
        default_value_t = 32,
        value_parser = clap::value_parser!(u16).range(1..=CLIENTS_MAX as i64)
    )]
    pub max_clients: u16,
    #[command(flatten)]
    pub session: SessionArgs,
}

#[derive(Args)]
pub struct ClientArgs {
    /// The server's address: HOST:PORT, a host, or a port on this machine
    #[arg(long, value_name = "ADDR")]
    pub connect: String,
    /// Play as this [[client]] of the scenario, or under any other name with the defaults
    #[arg(long, value_parser = parse_player_name)]
    pub name: String,
    /// Accept only the server that prints this fingerprint. Needed beyond loopback
    #[arg(long, value_name = "HEX")]
    pub fingerprint: Option<KeyFingerprint>,
    #[command(flatten)]
    pub network: NetworkArgs,
    #[command(flatten)]
    pub session: SessionArgs,
}

fn parse_player_name(name: &str) -> Result<String, String> {
    if is_player_name(name) { Ok(name.to_owned()) } else { Err(format!("use {PLAYER_NAME_RULE}")) }
}
