//! Tests of what the network code promises under any seed, which no single scenario can show.
//!
//! They play two small games: `Havoc/` does everything that replication has to carry, at random,
//! and `Duel/` makes predicted calls whose results a simple model can follow. `action` plays the
//! arena of `scripts/`, and `saving` also plays `tests/saving/Keep/`.

mod action;
mod bandwidth;
mod clock;
mod conditions;
mod damaged_packets;
mod forks;
mod lookahead;
mod manual;
mod prediction;
mod promises;
mod saving;

use std::sync::LazyLock;

use crate::compile::{Package, compile};
use crate::hosted;
use crate::scenario::{Plan, Scenario};
use crate::source::{Diagnostic, Source};
use crate::world::Game;

static HAVOC: LazyLock<Game> = LazyLock::new(|| {
    let files = [
        ("Anchored.uc", include_str!("Havoc/Anchored.uc")),
        ("Havoc.uc", include_str!("Havoc/Havoc.uc")),
        ("Spark.uc", include_str!("Havoc/Spark.uc")),
        ("Subject.uc", include_str!("Havoc/Subject.uc")),
    ];
    game_of("Havoc", &files)
});

static DUEL: LazyLock<Game> = LazyLock::new(|| {
    let files =
        [("Caster.uc", include_str!("Duel/Caster.uc")), ("Shot.uc", include_str!("Duel/Shot.uc"))];
    game_of("Duel", &files)
});

fn game_of(package: &str, files: &[(&str, &str)]) -> Game {
    let sources = files.iter().map(|&(name, text)| Source::new(name, text)).collect();
    let compiled = compile(vec![Package::new(package, sources)], Default::default());
    let program = compiled.program.unwrap_or_else(|| panic!("{}", messages(&compiled.diagnostics)));
    hosted::link(program).unwrap_or_else(|error| panic!("{}", error.message))
}

/// The plan of a scenario file that uses the scripts in `Havoc/`.
fn plan(text: &str) -> Plan {
    plan_in(&HAVOC, text)
}

fn plan_in(game: &Game, text: &str) -> Plan {
    Scenario::parse(&Source::new("scenario.toml", text))
        .and_then(|scenario| Plan::new(scenario, game.clone()))
        .unwrap_or_else(|errors| panic!("{}\n{text}", messages(&errors)))
}

fn messages(diagnostics: &[Diagnostic]) -> String {
    diagnostics
        .iter()
        .map(|diagnostic| format!("{}: {}\n", diagnostic.source.path, diagnostic.message))
        .collect()
}

/// Runs `check` for each seed below `count`, or in the range that `USCRIPT_SEEDS=FROM..TO` gives.
/// If it panics, says how to run that seed alone.
fn for_each_seed(count: u64, mut check: impl FnMut(u64)) {
    let seeds = std::env::var("USCRIPT_SEEDS").map_or(0..count, |range| {
        let ends = range
            .split_once("..")
            .and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
        ends.filter(|seeds: &std::ops::Range<u64>| !seeds.is_empty())
            .expect("USCRIPT_SEEDS is a range with a seed in it, such as 0..1000")
    });
    for seed in seeds {
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(seed))).is_err() {
            let thread = std::thread::current();
            panic!(
                "replay with: USCRIPT_SEEDS={seed}..{} cargo test --lib {}",
                seed + 1,
                thread.name().unwrap_or("")
            );
        }
    }
}
