//! Holds optimised code to unoptimised code, and locals to members, on generated programs.
//!
//! Each program is written three times, with its variables in different places, and each of those
//! is compiled with and without the emitter's shortcuts. All six must log and warn alike.

mod generator;
mod grammar;

use crate::compile::{Options, Package, compile};
use crate::scenario::{Plan, Scenario};
use crate::sim::Simulation;
use crate::source::Source;
use crate::trace::{Detail, Kind};
use crate::world::Game;
use generator::{Generated, Storage};

/// The programs of one seed are compiled together, as most of the time goes to the built-in classes.
const PROGRAMS_PER_SEED: u64 = 25;

/// `USCRIPT_SEEDS=FROM..TO` runs other seeds.
#[test]
fn generated_programs_do_the_same_however_they_are_compiled() {
    let seeds = std::env::var("USCRIPT_SEEDS").map_or(0..6, |range| {
        let ends = range
            .split_once("..")
            .and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
        ends.expect("USCRIPT_SEEDS is a range, such as 0..1000")
    });
    for seed in seeds {
        check_seed(seed);
    }
}

fn check_seed(seed: u64) {
    let programs: Vec<Generated> = (0..PROGRAMS_PER_SEED)
        .map(|index| Generated::new(seed * PROGRAMS_PER_SEED + index))
        .collect();
    let (reference, optimised) = (link(&programs, true), link(&programs, false));
    let op_count =
        |game: &Game| game.program().code.iter().map(|code| code.ops.len()).sum::<usize>();
    assert!(op_count(&optimised) < op_count(&reference), "the optimiser has not been switched off");

    let (reference, optimised) = (play(reference), play(optimised));
    assert_eq!([reference.len(), optimised.len()], [programs.len() * Storage::ALL.len(); 2]);
    for warning in ["Accessed None", "out of bounds"] {
        assert!(
            reference.iter().flatten().any(|line| line.contains(warning)),
            "no program warns `{warning}`"
        );
    }
    for (index, program) in programs.iter().enumerate() {
        let first = index * Storage::ALL.len();
        for (offset, storage) in Storage::ALL.into_iter().enumerate() {
            for (how, traces) in [("unoptimised", &reference), ("optimised", &optimised)] {
                let (expected, found) = (&reference[first], &traces[first + offset]);
                let alike = expected
                    .iter()
                    .zip(found)
                    .take_while(|(expected, found)| expected == found)
                    .count();
                assert!(
                    expected == found,
                    "{}\n{}\n{storage:?}, {how}: {:?}\nLocals, unoptimised: {:?}\nreplay with USCRIPT_SEEDS={seed}..{}",
                    numbered(&program.parent().text),
                    numbered(&program.class(storage).text),
                    found.get(alike),
                    expected.get(alike),
                    seed + 1,
                );
            }
        }
    }
}

fn numbered(text: &str) -> String {
    text.lines().zip(1..).map(|(line, number)| format!("{number:3} {line}\n")).collect()
}

/// The programs in each storage, and a class `Main` that plays them in that order.
fn link(programs: &[Generated], unoptimised: bool) -> Game {
    let mut sources = vec![
        Source::new("Base.uc", include_str!("Base.uc")),
        Source::new("Peer.uc", include_str!("Peer.uc")),
    ];
    let mut plays = String::new();
    for program in programs {
        sources.push(program.parent());
        for storage in Storage::ALL {
            sources.push(program.class(storage));
            plays += &format!("Play(class'{}');\n", program.class_name(storage));
        }
    }
    sources.push(Source::new(
        "Main.uc",
        format!("class Main extends Base;\nevent PostBeginPlay() {{\n{plays}}}"),
    ));
    let package = Package::new("Generated", sources);
    let compiled = compile(vec![package], Options { unoptimised, ..Options::default() });
    if let Some(error) = compiled.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        panic!(
            "a generated program is not well typed: {error}\n{}",
            error.source.slice(error.source.line_span(error.line()))
        );
    }
    Game::link(compiled.program.expect("there is no error"))
        .expect("the engine is the built-in one")
}

/// What each program logs, and its warnings with their lines.
fn play(game: Game) -> Vec<Vec<String>> {
    let scenario =
        Scenario::parse(&Source::new("scenario.toml", "duration = 0.1\n[[actor]]\nclass = 'Main'"));
    let plan = Plan::new(scenario.expect("it is valid"), game).expect("`Main` is there");
    let mut traces: Vec<Vec<String>> = Vec::new();
    let verdict = Simulation::run(&plan, [Kind::Log, Kind::Warn].into_iter().collect(), |record| {
        let line = match &record.event.detail {
            Detail::Fault(fault) => format!("line {}: {}", fault.stack[0].line, record.event.text),
            _ => record.event.text,
        };
        match traces.last_mut() {
            Some(trace) if line != "==" => trace.push(line),
            _ => traces.push(Vec::new()),
        }
    });
    assert_eq!(verdict.fatal_faults, 0, "{:?}", traces.last().and_then(|trace| trace.last()));
    traces
}
