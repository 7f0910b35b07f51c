//! Times the language server on a mod for UT2004, as an editor would see it.
//!
//! It edits the largest class of the mod that `USCRIPT_MOD` names, or else a small mutator. Each
//! edit makes a mistake or mends it, and is timed until the diagnostics say so.

#[path = "../../tests/editor/peer.rs"]
mod peer;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::{medians, millis, process};
use peer::{Peer, position, uri};

const EDITS: usize = 10_000;

/// One edit in this many is to a declaration.
const DECLARATION_INTERVAL: usize = 50;

pub fn run() {
    let Some(game) = std::env::var_os("USCRIPT_GAME") else {
        return println!("This part needs `USCRIPT_GAME`.");
    };
    let scratch = tempfile::tempdir().unwrap();
    let small = "class MutSmall extends Mutator;\nfunction PostBeginPlay() { Log(Level.Title); }\n";
    fs::write(scratch.path().join("MutSmall.uc"), small).unwrap();
    let folder = std::env::var_os("USCRIPT_MOD").map_or(scratch.path().to_owned(), PathBuf::from);
    let folder = folder.canonicalize().unwrap();
    let path = largest_script(&folder);
    let saved = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
    // The edits are made in a function of their own, before the defaults.
    let cut = saved.to_ascii_lowercase().rfind("defaultproperties").unwrap_or(saved.len());
    let text = |declaration: &str, statement: &str| {
        let (head, tail) = saved.split_at(cut);
        format!("{head}function Timed({declaration} It) {{ {statement} }}\n{tail}")
    };
    let start = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_uscript"));
        command.arg("lsp").arg("--engine").arg(&game);
        let mut peer = Peer::language_server(&mut command, &folder, Value::Null);
        assert_eq!(errors(&peer.open(&path, &text("Pawn", ""))), 0);
        peer
    };
    let mut peer = start();
    let [ready] = medians(5, |_| {
        let mut other = None;
        millis(|| other = Some(start()))
    });

    let (mut bodies, mut declarations, mut completions) = (Vec::new(), Vec::new(), Vec::new());
    let mut memory = Vec::new();
    for edit in 1..=EDITS {
        if edit % DECLARATION_INTERVAL == 0 {
            for (ty, count) in [(format!("Pawn{edit}"), 1), ("Pawn".to_owned(), 0)] {
                let changed = text(&ty, "");
                declarations
                    .push(millis(|| assert_eq!(errors(&peer.change(&path, &changed)), count)));
            }
        }
        let changed = text("Pawn", &format!("It.Controller.Missing{edit} = 1;"));
        bodies.push(millis(|| assert_eq!(errors(&peer.change(&path, &changed)), 1)));
        if edit % 10 == 0 {
            let at = position(
                &changed,
                changed.find("Controller.Missing").unwrap() + "Controller.".len(),
            );
            let params = json!({ "textDocument": { "uri": uri(&path) }, "position": at });
            completions.push(millis(|| {
                let items =
                    peer.request("textDocument/completion", params)["result"]["items"].take();
                assert!(items.as_array().unwrap().len() > 100);
            }));
        }
        if edit % (EDITS / 10) == 0 {
            memory.push(megabytes(&peer, "VmRSS"));
        }
        peer.passed.clear();
    }
    println!("The edited class has {} lines.\n", saved.lines().count());
    println!("| what | median | 99th percentile |\n| --- | --- | --- |");
    println!("| From the start to the first diagnostics | {ready:.0} ms | |");
    for (what, mut times) in [
        ("Diagnostics after an edit in a body", bodies),
        ("Diagnostics after a changed declaration", declarations),
        ("Completion of a controller's members", completions),
    ] {
        times.sort_by(f64::total_cmp);
        let at = |share: usize| times[times.len() * share / 100];
        println!("| {what} | {:.0} ms | {:.0} ms |", at(50), at(99));
    }
    println!("\nMegabytes after each 1,000 edits: {memory:?}");
    println!("At most: {} MB", megabytes(&peer, "VmHWM"));
}

fn errors(diagnostics: &[Value]) -> usize {
    diagnostics.iter().filter(|found| found["severity"] == 1).count()
}

fn largest_script(folder: &Path) -> PathBuf {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    let scripts = files.filter(|file| file.path().extension().is_some_and(|it| it == "uc"));
    scripts
        .max_by_key(|file| file.metadata().unwrap().len())
        .expect("the mod has scripts")
        .into_path()
}

fn megabytes(peer: &Peer, field: &str) -> u64 {
    (process::size_of(peer.process.id(), field) as u64) >> 20
}
