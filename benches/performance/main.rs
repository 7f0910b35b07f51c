//! Prints the tables of `docs/performance.md`. `cargo bench -- NAME` runs only that part.
//!
//! Each part checks that its work was really done. Where two things are compared they take turns,
//! so that a busy machine slows both.

mod compiler;
mod editor;
mod explore;
mod interpreter;
mod live;
mod matches;
mod network;
mod process;
mod world;

use std::path::{Path, PathBuf};
use std::time::Instant;

const PARTS: [(&str, fn()); 8] = [
    // First, since it reads this process's size.
    ("world", world::run),
    ("interpreter", interpreter::run),
    ("compiler", compiler::run),
    ("editor", editor::run),
    ("network", network::run),
    ("matches", matches::run),
    ("explore", explore::run),
    ("live", live::run),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    assert!(wanted.iter().all(|name| names.contains(&&**name)), "the parts are {names:?}");
    for (name, run) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|one| one == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// How many milliseconds `work` takes.
fn millis(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

/// The median milliseconds of each of `N` contenders, which `measure` gets by their index.
fn medians<const N: usize>(rounds: usize, mut measure: impl FnMut(usize) -> f64) -> [f64; N] {
    let times: Vec<[f64; N]> = (0..rounds).map(|_| std::array::from_fn(&mut measure)).collect();
    std::array::from_fn(|index| {
        let mut own: Vec<f64> = times.iter().map(|round| round[index]).collect();
        own.sort_by(f64::total_cmp);
        own[own.len() / 2]
    })
}
