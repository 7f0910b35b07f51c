//! How the cost of `explore` grows with a scenario, and what it is on a real mod.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use crate::process::{timed, uscript};
use crate::{in_project, medians, millis};

/// The size of a scenario with the lamps of `benches/scripts/Fair`.
#[derive(Clone, Copy)]
struct FairSize {
    lamps: u32,
    seconds: u32,
    clients: u32,
}

const SMALL_FAIR: FairSize = FairSize { lamps: 50, seconds: 30, clients: 2 };
const FAIR_RUNS: u32 = 20;

/// Both players end UTComp's warm-up, and then fight.
const UTCOMP_MATCH: &str = r#"
game = "xDeathMatch"
mutators = ["MutUTComp"]
duration = 30
actor = [
    { class = "PlayerStart", properties.Location = "(Z=50)" },
    { class = "PlayerStart", properties.Location = "(X=600,Z=50)" },
]
[[step]]
at = 3
on = ["alice", "bob"]
command = "ready"
[[step]]
at = 15
on = ["alice", "bob"]
input = { aim = "enemy", forward = 1, strafe = 1, fire = true }
"#;

const UTCOMP_PLAYERS: &str = "[[client]]\nname = 'alice'\n[[client]]\nname = 'bob'\n";

/// `explore` gives each client one of these tick rates.
const EXPLORED_RATES: [u32; 6] = [20, 30, 50, 60, 90, 120];

/// The mean of the links that it draws.
const EXPLORED_LINK: &str = "latency = '94ms'\njitter = '16ms'\nloss = 0.03\n";

/// How long its runs of the match last on average, with their quiet end.
const EXPLORED_SECONDS: &str = "36.4";

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    growth(folder.path());
    match std::env::var_os("USCRIPT_GAME").zip(std::env::var_os("USCRIPT_MOD")) {
        Some((game, utcomp)) => real_mod(folder.path(), Path::new(&game), Path::new(&utcomp)),
        None => println!("Set USCRIPT_GAME to UT2004 and USCRIPT_MOD to UTComp to time those."),
    }
}

fn growth(folder: &Path) {
    let sizes = [
        SMALL_FAIR,
        FairSize { lamps: 10 * SMALL_FAIR.lamps, ..SMALL_FAIR },
        FairSize { seconds: 10 * SMALL_FAIR.seconds, ..SMALL_FAIR },
        FairSize { clients: 10 * SMALL_FAIR.clients, ..SMALL_FAIR },
    ];
    let scenario = folder.join("fair.toml");
    let times: [f64; 4] = medians(3, |index| {
        std::fs::write(&scenario, fair(sizes[index])).unwrap();
        // It must succeed, so there is no finding whose shrinking would count.
        timed(explore(&scenario, FAIR_RUNS).args(["--threads", "1"])).0 / f64::from(FAIR_RUNS)
    });
    println!("| actors | seconds | clients | a run | ratio |\n| --- | --- | --- | --- | --- |");
    for (FairSize { lamps, seconds, clients }, time) in sizes.into_iter().zip(times) {
        println!("| {lamps} | {seconds} | {clients} | {time:.0} ms | {:.1} |", time / times[0]);
    }
    println!();
}

fn fair(FairSize { lamps, seconds, clients }: FairSize) -> String {
    let mut text = format!(
        "packages = ['{}']\nduration = {seconds}\nsounds.'Fair.Click' = 0.2\n\
         [[actor]]\nclass = 'Fair'\nproperties.Lamps = {lamps}\n",
        in_project("benches/scripts/Fair").display()
    );
    for number in 0..clients {
        _ = writeln!(text, "[[client]]\nname = 'player{number}'");
    }
    text
}

fn real_mod(folder: &Path, game: &Path, utcomp: &Path) {
    let scenario = folder.join("utcomp.toml");
    let [game, utcomp] = [game, utcomp].map(|path| path.canonicalize().unwrap());
    let paths = format!("engine = '{}'\npackages = ['{}']", game.display(), utcomp.display());
    let without_clients = paths + UTCOMP_MATCH;
    let varied = folder.join("utcomp-varied.toml");
    std::fs::write(&scenario, without_clients.clone() + UTCOMP_PLAYERS).unwrap();
    let [as_written, as_varied, half, all] = medians(3, |index| match index {
        0 => plain_run(&scenario, "30"),
        1 => plain_run_as_varied(&varied, &without_clients),
        2 => search_on_two_threads(&scenario, 100),
        _ => search_on_two_threads(&scenario, 200),
    });
    // Both have compiled once, and two threads have shared the runs. Shrinking cancels out only as
    // far as the first hundred runs find all that the two hundred do.
    let explored = 2.0 * (all - half) / 100.0;
    println!("200 runs of UTComp, with compiling and shrinking: {:.1} s", all / 1000.0);
    println!("One of them takes {explored:.0} ms");
    for (what, plain) in [("as written", as_written), ("as explore varies it", as_varied)] {
        let ratio = explored / plain;
        println!("That is {ratio:.1} plain runs of the scenario {what}, of {plain:.0} ms each");
    }
}

/// The mean milliseconds of one plain run at each tick rate. Each scenario is written to `path`.
fn plain_run_as_varied(path: &Path, without_clients: &str) -> f64 {
    let mut total = 0.0;
    for rate in EXPLORED_RATES {
        std::fs::write(path, without_clients.to_owned() + &explored_clients(rate)).unwrap();
        total += plain_run(path, EXPLORED_SECONDS);
    }
    total / EXPLORED_RATES.len() as f64
}

/// How many milliseconds `explore` takes for so many runs, whatever it finds.
fn search_on_two_threads(scenario: &Path, runs: u32) -> f64 {
    millis(|| {
        let said = explore(scenario, runs).args(["--threads", "2"]).output().unwrap().stderr;
        let said = String::from_utf8_lossy(&said);
        assert!(said.contains(&format!("Explored {runs} runs")), "{said}");
    })
}

/// The clients of an average explored run: both players, and one that joins halfway.
fn explored_clients(rate: u32) -> String {
    let mut text = String::new();
    for (name, join) in [("alice", 0), ("bob", 0), ("latecomer", 15)] {
        _ = writeln!(text, "[[client]]\nname = '{name}'\njoin = {join}\ntick_rate = {rate}");
        text += EXPLORED_LINK;
    }
    text
}

/// How many milliseconds `run` takes on one thread for so many seconds of a scenario, without its
/// start.
fn plain_run(scenario: &Path, seconds: &str) -> f64 {
    let [whole, start] = medians(5, |index| {
        let flags = ["--only", "warn", "--threads", "1", "--duration", [seconds, "0"][index]];
        timed(uscript().arg("run").arg(scenario).args(flags)).0
    });
    whole - start
}

/// A command that leaves its findings beside the scenario.
fn explore(scenario: &Path, runs: u32) -> Command {
    let mut command = uscript();
    command.arg("explore").arg(scenario).args(["--runs", &runs.to_string()]);
    command.arg("--out").arg(scenario.with_file_name("findings"));
    command
}
