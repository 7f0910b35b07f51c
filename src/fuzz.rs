//! What `fuzz/run` feeds, which must neither panic nor hang on any bytes. It is compiled only for that and for tests.

use std::sync::{Arc, LazyLock};

use crate::compile::{Options, Package, compile};
use crate::heap::{ObjId, ObjectFlags};
use crate::net::{Client, Limits};
use crate::scenario::{Plan, Scenario};
use crate::sim::Simulation;
use crate::source::{Name, Names, Source, Span};
use crate::time::Time;
use crate::trace::Kinds;
use crate::vm::ScriptLimits;
use crate::world::Game;

const LIMITS: ScriptLimits = ScriptLimits { rounds: 2000, calls: 2000, memory_bytes: 4 << 20 };

const HAVOC: [(&str, &str); 4] = [
    ("Anchored.uc", include_str!("sim/tests/Havoc/Anchored.uc")),
    ("Havoc.uc", include_str!("sim/tests/Havoc/Havoc.uc")),
    ("Spark.uc", include_str!("sim/tests/Havoc/Spark.uc")),
    ("Subject.uc", include_str!("sim/tests/Havoc/Subject.uc")),
];

/// A class with a variable of each kind.
const HOLDER: &str = "class Holder extends Actor;
enum EMode { Off, On };
struct Inner { var string Text; var array<int> List; var byte Pair[2]; var EMode Mode; var Object Thing; };
var int Count, Slots[4]; var string Title; var name Word; var class<Actor> Kind; var Sound Noise; var EMode Mode;
var Inner Part, Parts[2]; var array<Inner> Route; var array<string> Words; var Holder Other; var Color Tint;
delegate OnClick();
function Clicked();
defaultproperties
{
";

static GAME: LazyLock<Game> = LazyLock::new(|| {
    let holder = Source::new("Holder.uc", format!("{HOLDER}}}"));
    link(HAVOC.iter().map(|&(name, text)| Source::new(name, text)).chain([holder]).collect())
        .expect("these compile")
});

/// Runs the target of that name: `source`, `defaults`, `scenario` or `packets`.
pub fn fuzz(target: &str, bytes: &[u8]) {
    match target {
        "source" => source(bytes),
        "defaults" => defaults(bytes),
        "scenario" => {
            _ = Scenario::parse(&Source::decode("scenario.toml", bytes))
                .map(|scenario| play(scenario, &GAME))
        }
        "packets" => _ = exchange(bytes),
        _ => panic!("there is no target `{target}`"),
    }
}

fn link(sources: Vec<Arc<Source>>) -> Option<Game> {
    let options = Options { lint: true, ..Options::default() };
    let compiled = compile(vec![Package::new("Demo", sources)], options);
    compiled.diagnostics.iter().for_each(|found| _ = found.to_string());
    Game::link(compiled.program?).ok()
}

/// Compiles a class under its own name, and runs it if that works.
fn source(bytes: &[u8]) {
    let unnamed = Source::decode("", bytes);
    let mut words =
        unnamed.text.lines().filter(|line| !line.starts_with("//")).flat_map(str::split_whitespace);
    let class =
        words.find(|word| word.eq_ignore_ascii_case("class")).and(words.next()).unwrap_or("Main");
    let source = Source::decode(format!("{class}.uc"), bytes);
    if let Some(game) = link(vec![source.clone()]) {
        let mut scenario = Scenario::of_class(source, class.to_owned(), Span::default());
        scenario.add_client("alice").link.latency = Time::ZERO;
        play(scenario, &game);
    }
}

/// Each line is also given to `SetPropertyText`. Compiling is far slower, so only some inputs get that.
fn defaults(bytes: &[u8]) {
    let source = Source::decode("Holder.uc", &[HOLDER.as_bytes(), bytes].concat());
    crate::syntax::parse_file(&source, &mut Names::new(), &mut Vec::new());
    let (schema, mut heap) = (&GAME.program().schema, GAME.program().image.clone());
    let class = schema.class_by_path("Holder", None).expect("it is compiled");
    let holder = heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::ACTOR);
    for (name, text) in
        String::from_utf8_lossy(bytes).lines().filter_map(|line| line.split_once('='))
    {
        if let Some(field) = schema.find_property(class, name.trim()) {
            _ = heap.set_literal(holder, field, None, text, class);
            heap.property_text(schema[field].ty, heap.field(holder, field));
        }
    }
    if bytes.len().is_multiple_of(8) {
        link(vec![source]);
    }
}

/// The first ticks of a scenario.
fn play(scenario: Scenario, game: &Game) {
    let Ok(plan) = Plan::new(Scenario { limits: LIMITS, ..scenario }, game.clone()) else { return };
    let mut simulation = Simulation::new(&plan, Kinds::ALL);
    _ = (0..12).take_while(|_| simulation.advance(plan.scenario.duration)).count();
    simulation.finish();
}

/// Plays a real game, in which the input's packets arrive besides or in place of the true ones. Each is a tick, a byte
/// with a bit for the server and a bit for replacing, a length of two bytes, and its bytes. Gives the true ones in that form.
fn exchange(mut input: &[u8]) -> Vec<Vec<u8>> {
    static PLAN: LazyLock<Plan> = LazyLock::new(|| {
        let text = "tick_rate = 10\nseed = 3\n[[actor]]\nclass = 'Havoc'\nproperties = { StopAt = 100 }\n\
                    [[actor]]\nclass = 'Subject'\nproperties = { bNoDelete = true }\n\
                    [[client]]\nname = 'alice'\ncontroller = 'Anchored'\npawn = 'Pawn'";
        let scenario = Scenario::parse(&Source::new("scenario.toml", text)).expect("it is valid");
        Plan::new(Scenario { limits: LIMITS, ..scenario }, GAME.clone()).expect("it is valid")
    });
    let mut forged = Vec::new();
    while let [tick, flags, low, high, rest @ ..] = input {
        let (bytes, rest) =
            rest.split_at(usize::from(u16::from_le_bytes([*low, *high])).min(rest.len()));
        forged.push((*tick % 24, *flags, bytes));
        input = rest;
    }
    let mut true_ones = Vec::new();
    let mut arriving = |tick: u8, side: u8, sent: Vec<crate::net::Packet>| {
        let frame = |bytes: &Vec<u8>| {
            [&[tick, side | 2][..], &(bytes.len() as u16).to_le_bytes(), bytes].concat()
        };
        true_ones.push(sent.iter().flat_map(|packet| frame(&packet.bytes)).collect());
        let due = || forged.iter().filter(|&&(when, flags, _)| when == tick && flags & 1 == side);
        let kept = sent
            .into_iter()
            .map(|packet| packet.bytes)
            .filter(|_| due().all(|&(_, flags, _)| flags & 2 == 0));
        kept.chain(due().map(|&(.., bytes)| bytes.to_vec())).collect::<Vec<_>>()
    };
    let mut server = PLAN.start_server(Kinds::ALL, String::new(), Limits::NONE);
    let mut client = Client::new(GAME.clone(), PLAN.client_setup(0, Kinds::ALL, String::new()));
    let connection = server.connect();
    for tick in 0..24 {
        let now = PLAN.scenario.rate.time_of(i64::from(tick) + 1);
        arriving(tick, 1, client.take_packets())
            .iter()
            .for_each(|bytes| server.handle_packet(connection, now, bytes));
        server.begin_tick(now);
        server.world.tick_actors();
        server.end_tick(now);
        let packets = arriving(tick, 0, server.take_packets(connection));
        if packets
            .iter()
            .try_for_each(|bytes| client.handle_packet(now, bytes))
            .and_then(|()| client.begin_tick(now, now))
            .is_err()
        {
            break;
        }
        client.world.iter_mut().for_each(|world| world.tick_actors());
        if client.world.is_none() && client.is_ready() {
            client.start(now);
        }
        client.end_tick(now);
    }
    true_ones
}

/// Inputs to start `packets` from: what each side sends in each tick.
pub fn packet_seeds() -> Vec<Vec<u8>> {
    exchange(&[]).into_iter().filter(|seed| !seed.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacing_packets_by_themselves_changes_nothing() {
        let seeds = packet_seeds();
        assert!(seeds.len() > 20, "the game is too quiet to start from");
        assert_eq!(exchange(&seeds.concat()), exchange(&[]));
        assert_ne!(exchange(&[0, 3, 1, 0, 0xFF]), exchange(&[]));
    }

    /// `tests/fuzz/TARGET/` has the inputs that once made it panic or hang, and one that is well formed.
    #[test]
    fn no_kept_input_panics() {
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz");
        let files =
            root.read_dir().unwrap().flat_map(|folder| folder.unwrap().path().read_dir().unwrap());
        let run = |path: std::path::PathBuf| {
            let target = path.parent().unwrap().file_name().unwrap().to_str().unwrap().to_owned();
            let thread = std::thread::Builder::new()
                .name(path.display().to_string())
                .stack_size(crate::compile::STACK_BYTES);
            thread
                .spawn(move || fuzz(&target, &std::fs::read(path).unwrap()))
                .unwrap()
                .join()
                .is_ok()
        };
        let outcomes: Vec<bool> = files.map(|file| run(file.unwrap().path())).collect();
        assert!(!outcomes.is_empty() && !outcomes.contains(&false));
    }
}
