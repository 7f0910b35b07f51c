//! Times each workload against the same program in Lua, and times start-up.
//!
//! Both versions print a checksum, which must be the one in the workload's `expected` file. The
//! workloads in `benches/held-out` are only for measuring: nobody profiles them or tunes for them.

use std::path::Path;
use std::process::Command;

use crate::process::{timed, uscript};
use crate::{in_project, medians};

const PEERS: [&[&str]; 3] = [&["lua5.4"], &["luajit", "-joff"], &["luajit"]];
const ROUNDS: usize = 7;

pub fn run() {
    let is_installed = |peer: &&[&str]| Command::new(peer[0]).arg("-v").output().is_ok();
    let peers: Vec<&[&str]> = PEERS.into_iter().filter(is_installed).collect();
    for set in ["benches/held-out", "benches/workloads"] {
        compare(set, &peers);
    }

    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("Main.uc");
    std::fs::write(&script, "class Main extends Actor; event PostBeginPlay() { Log(6 * 7); }")
        .unwrap();
    let [start_up] = medians(51, |_| {
        let (millis, printed) = timed(uscript().arg("run").arg(&script));
        assert!(printed.ends_with("42\n"), "{printed}");
        millis
    });
    println!("`run` of a one-line script: {start_up:.1} ms");
}

/// Prints a table of the workloads in the folder `set`, with the geometric mean for each peer.
fn compare(set: &str, peers: &[&[&str]]) {
    let mut folders: Vec<_> =
        in_project(set).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let names: String = peers.iter().map(|peer| format!(" `{}` |", peer.join(" "))).collect();
    println!("| `{set}` | `uscript` |{names}\n| --- | --- |{}", " --- |".repeat(peers.len()));
    let mut logarithms = vec![0.0; peers.len()];
    for folder in &folders {
        let best = best_times(folder, peers);
        let cells: String = best[1..]
            .iter()
            .map(|time| format!(" {time:.0} ms ({:.2}) |", best[0] / time))
            .collect();
        println!("| {} | {:.0} ms |{cells}", folder.file_name().unwrap().display(), best[0]);
        for (sum, time) in logarithms.iter_mut().zip(&best[1..]) {
            *sum += (best[0] / time).ln();
        }
    }
    let means: String = logarithms
        .iter()
        .map(|sum| format!(" {:.2} |", (sum / folders.len() as f64).exp()))
        .collect();
    println!("| geometric mean | |{means}\n");
}

/// The fewest milliseconds that a workload takes in `uscript`, and then in each of `peers`.
fn best_times(folder: &Path, peers: &[&[&str]]) -> Vec<f64> {
    let checksum = std::fs::read_to_string(folder.join("expected")).unwrap();
    let mut commands = vec![uscript()];
    commands[0].arg("run").arg(folder.join("Main.uc")).args(["--only", "log"]);
    for peer in peers {
        commands.push(Command::new(peer[0]));
        commands.last_mut().unwrap().args(&peer[1..]).arg(folder.join("main.lua"));
    }
    let mut best = vec![f64::INFINITY; commands.len()];
    for _ in 0..ROUNDS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let (millis, printed) = timed(command);
            assert_eq!(printed.split_whitespace().last(), Some(checksum.trim()), "{command:?}");
            *best = best.min(millis);
        }
    }
    best
}
