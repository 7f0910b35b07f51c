//! Holds optimised code to unoptimised code, and locals to members, on generated programs.
//!
//! Each program is written three times, with its variables in different places, and each of those
//! is compiled with and without the emitter's shortcuts. All six must log and warn alike. On
//! every other seed the code without shortcuts is marked, which holds marked code to the same.

mod generator;
mod grammar;

use std::ops::Range;

use crate::compile::{Options, Package, compile};
use crate::hosted;
use crate::scenario::{Plan, Scenario};
use crate::schema::Op;
use crate::sim::Simulation;
use crate::source::Source;
use crate::trace::{Detail, EventKind};
use crate::world::Game;
use generator::{Generated, Storage};

/// The programs of one seed are compiled together, since most of the time goes to the built-in
/// classes.
const PROGRAMS_PER_SEED: u64 = 25;

/// What one program logs and warns, line by line.
type ProgramOutput = Vec<String>;

#[test]
fn generated_programs_do_the_same_however_they_are_compiled() {
    for seed in seeds() {
        check_seed(seed);
    }
}

/// The seeds to run. `USCRIPT_SEEDS=FROM..TO` chooses others.
fn seeds() -> Range<u64> {
    const FORM: &str = "USCRIPT_SEEDS is a range, such as 0..1000";
    let Ok(range) = std::env::var("USCRIPT_SEEDS") else { return 0..6 };
    let (from, to) = range.split_once("..").expect(FORM);
    from.parse().expect(FORM)..to.parse().expect(FORM)
}

fn check_seed(seed: u64) {
    let first = seed * PROGRAMS_PER_SEED;
    let programs: Vec<Generated> = (first..first + PROGRAMS_PER_SEED).map(Generated::new).collect();
    // Marked code is unoptimised too, without being asked.
    let marks = seed % 2 == 1;
    let reference = link(&programs, Options { marks, unoptimised: !marks, ..Options::default() });
    let optimised = link(&programs, Options { fixed_library: true, ..Options::default() });

    let is_mark = |op: &Op| matches!(op, Op::Mark | Op::EndMark);
    let is_work = |op: &Op| !is_mark(op);
    assert_eq!(count_ops(&reference, is_mark) > 0, marks, "only odd seeds have marks");
    assert!(
        count_ops(&optimised, is_work) < count_ops(&reference, is_work),
        "the optimiser has not been switched off"
    );

    let reference = play(reference);
    let optimised = play(optimised);
    assert_eq!([reference.len(), optimised.len()], [programs.len() * Storage::ALL.len(); 2]);
    for warning in ["Accessed None", "out of bounds"] {
        let is_given = reference.iter().flatten().any(|line| line.contains(warning));
        assert!(is_given, "no program warns `{warning}`");
    }
    let reference_style = if marks { "marked" } else { "unoptimised" };
    for (index, program) in programs.iter().enumerate() {
        let first = index * Storage::ALL.len();
        let expected = &reference[first];
        for (offset, storage) in Storage::ALL.into_iter().enumerate() {
            for (style, outputs) in [(reference_style, &reference), ("optimised", &optimised)] {
                let found = &outputs[first + offset];
                let alike = expected.iter().zip(found).take_while(|(a, b)| a == b).count();
                assert!(
                    expected == found,
                    "{}\n{}\n{storage:?}, {style}: {:?}\nLocals, {reference_style}: {:?}\n\
                     replay with USCRIPT_SEEDS={seed}..{}",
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

fn count_ops(game: &Game, counts: impl Fn(&Op) -> bool) -> usize {
    game.program().compiled_code().flat_map(|code| code.ops.iter()).filter(|op| counts(op)).count()
}

fn numbered(text: &str) -> String {
    text.lines().zip(1..).map(|(line, number)| format!("{number:3} {line}\n")).collect()
}

/// Compiles the programs in each storage, with a class `Main` that plays them in that order.
fn link(programs: &[Generated], options: Options) -> Game {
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
    let compiled = compile(vec![package], options);
    if let Some(error) = compiled.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        panic!(
            "a generated program is not well typed: {error}\n{}",
            error.source.slice(error.source.line_span(error.line()))
        );
    }
    hosted::link(compiled.program.expect("there is no error"))
        .expect("the engine is the built-in one")
}

/// Runs `Main`, and gives the output of each program. A line `==` is logged before each.
fn play(game: Game) -> Vec<ProgramOutput> {
    let scenario =
        Scenario::parse(&Source::new("scenario.toml", "duration = 0.1\n[[actor]]\nclass = 'Main'"));
    let plan = Plan::new(scenario.expect("it is valid"), game).expect("`Main` is there");
    let mut traces: Vec<ProgramOutput> = Vec::new();
    let verdict =
        Simulation::run(&plan, [EventKind::Log, EventKind::Warn].into_iter().collect(), |record| {
            let event = record.event.to_line(plan.image());
            let line = match &event.detail {
                Detail::Fault(fault) => format!("line {}: {}", fault.stack[0].line, event.text),
                _ => event.text,
            };
            match traces.last_mut() {
                Some(trace) if line != "==" => trace.push(line),
                _ => traces.push(Vec::new()),
            }
        });
    assert_eq!(verdict.fatal_faults, 0, "{:?}", traces.last().and_then(|trace| trace.last()));
    traces
}
