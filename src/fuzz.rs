//! The fuzz targets, which must neither panic nor hang on any bytes.
//!
//! `fuzz/run` feeds them with libFuzzer, and a test replays the inputs that are kept in
//! `tests/fuzz/`. Each target takes its input as far as it will go: what compiles is also run. This
//! module is compiled only for those two uses.

use std::sync::{Arc, LazyLock};

use crate::compile::{Options, Package, compile};
use crate::heap::{ObjId, ObjectFlags};
use crate::hosted;
use crate::net::{Limits, NoHooks, Packets, Server, StartRule};
use crate::scenario::{Machine, Plan, Scenario};
use crate::sim::Simulation;
use crate::source::{Name, Names, Source, Span};
use crate::time::Time;
use crate::trace::Kinds;
use crate::vm::ScriptLimits;
use crate::world::Game;

/// These are low, so that a script which runs away costs little time.
const LIMITS: ScriptLimits = ScriptLimits { rounds: 2000, calls: 2000, memory_bytes: 4 << 20 };

/// How many instants of a scenario are played, and how many ticks of the game of `packets`.
const SCENARIO_TICKS: usize = 12;
const PACKET_TICKS: u8 = 24;

/// The flags of a packet in an input of `packets`: it is for the server and not the client, and it
/// takes the place of the true packets of its tick.
const TO_SERVER: u8 = 1;
const REPLACES: u8 = 2;

const HAVOC: [(&str, &str); 4] = [
    ("Anchored.uc", include_str!("sim/tests/Havoc/Anchored.uc")),
    ("Havoc.uc", include_str!("sim/tests/Havoc/Havoc.uc")),
    ("Spark.uc", include_str!("sim/tests/Havoc/Spark.uc")),
    ("Subject.uc", include_str!("sim/tests/Havoc/Subject.uc")),
];

/// A class with a variable of each kind, up to the start of its default properties.
const HOLDER: &str = "class Holder extends Actor;
enum EMode { Off, On };
struct Inner { var string Text; var array<int> List; var byte Pair[2];
    var EMode Mode; var Object Thing; };
var int Count, Slots[4]; var string Title; var name Word; var class<Actor> Kind;
var Sound Noise; var EMode Mode;
var Inner Part, Parts[2]; var array<Inner> Route; var array<string> Words;
var Holder Other; var Color Tint;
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

/// A target's name, and the function that takes its input.
type FuzzTarget = (&'static str, fn(&[u8]));

const TARGETS: [FuzzTarget; 5] = [
    ("source", source),
    ("defaults", defaults),
    ("scenario", scenario),
    ("packets", packets),
    ("saves", saves),
];

/// Runs the target of that name: `source`, `defaults`, `scenario`, `packets` or `saves`.
pub fn fuzz(target: &str, bytes: &[u8]) {
    let Some((_, run)) = TARGETS.iter().find(|(name, _)| *name == target) else {
        panic!("there is no target `{target}`");
    };
    run(bytes);
}

/// Compiles and links a package. Its diagnostics are formatted too, since that could panic.
fn link(sources: Vec<Arc<Source>>) -> Option<Game> {
    let options = Options { lint: true, ..Options::default() };
    let compiled = compile(vec![Package::new("Demo", sources)], options);
    for diagnostic in &compiled.diagnostics {
        std::hint::black_box(diagnostic.to_string());
    }
    hosted::link(compiled.program?).ok()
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

/// Parses the input as default properties, and sets each of its lines as `SetPropertyText` would.
/// Compiling is far slower than either, so only one input in eight is compiled as well.
fn defaults(bytes: &[u8]) {
    let source = Source::decode("Holder.uc", &[HOLDER.as_bytes(), bytes].concat());
    crate::syntax::parse_file(&source, &mut Names::new(), &mut Vec::new());
    let schema = &GAME.program().schema;
    let mut heap = GAME.program().image.clone();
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

/// Reads the input as a scenario for the scripts of `Havoc`, and plays it if that works.
fn scenario(bytes: &[u8]) {
    if let Ok(scenario) = Scenario::parse(&Source::decode("scenario.toml", bytes)) {
        play(scenario, &GAME);
    }
}

/// Plays the first ticks of a scenario, if it binds to the game.
fn play(scenario: Scenario, game: &Game) {
    let Ok(plan) = Plan::new(Scenario { limits: LIMITS, ..scenario }, game.clone()) else { return };
    let mut simulation = Simulation::new(&plan, Kinds::ALL);
    for _ in 0..SCENARIO_TICKS {
        simulation.advance(plan.scenario.duration);
    }
    simulation.finish();
}

static SAVE_PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let files = [
        Source::new("Keeper.uc", include_str!("../tests/saving/Keep/Keeper.uc")),
        Source::new("Note.uc", include_str!("../tests/saving/Keep/Note.uc")),
    ];
    let text = include_str!("../tests/saving/Keep/keep.toml");
    let scenario = Scenario::parse(&Source::new("keep.toml", text)).expect("it is valid");
    let game = link(files.into()).expect("these compile");
    Plan::new(Scenario { limits: LIMITS, ..scenario }, game).expect("it is valid")
});

/// Restores the input whatever its checksum says. If that works, the world is played with a client,
/// and saved again.
fn saves(bytes: &[u8]) {
    let plan = &*SAVE_PLAN;
    let config = |machine| plan.machine_config(machine, Kinds::ALL);
    let limits = Limits::simulated(plan.fastest_tick_rate());
    let bytes = Server::with_mended_header(bytes);
    let Ok((mut server, _)) = plan.restore_server(config(Machine::Server), limits, &bytes) else {
        return;
    };
    let mut client =
        plan.start_client(0, config(Machine::Client(0)), StartRule::AfterReady(Time::ZERO));
    let connection = server.connect();
    for packet in client.take_packets() {
        server.handle_packet(connection, Time::ZERO, &packet.bytes, None);
    }
    for _ in 0..SCENARIO_TICKS {
        server.tick(server.last_tick() + 1, &mut NoHooks);
        server.world.take_lines();
    }
    _ = server.save();
}

/// Plays a real game, in which the input's packets arrive besides or in place of the true ones.
fn packets(bytes: &[u8]) {
    exchange(bytes);
}

static PACKET_PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let text = "tick_rate = 10\nseed = 3\n\
                [[actor]]\nclass = 'Havoc'\nproperties = { StopAt = 100 }\n\
                [[actor]]\nclass = 'Subject'\nproperties = { bNoDelete = true }\n\
                [[client]]\nname = 'alice'\ncontroller = 'Anchored'\npawn = 'Pawn'";
    let scenario = Scenario::parse(&Source::new("scenario.toml", text)).expect("it is valid");
    Plan::new(Scenario { limits: LIMITS, ..scenario }, GAME.clone()).expect("it is valid")
});

/// A packet of the input. It is written as its tick, its flags, a length of two bytes with the low
/// one first, and its bytes.
struct ForgedPacket<'a> {
    tick: u8,
    flags: u8,
    bytes: &'a [u8],
}

/// A link without delay, which mixes the forged packets in with the true ones.
struct ForgingLink<'a> {
    forged: Vec<ForgedPacket<'a>>,
    /// For each tick and direction, the true packets, written as an input that would replace them.
    captured: Vec<Vec<u8>>,
}

impl ForgingLink<'_> {
    fn parse(mut input: &[u8]) -> ForgingLink<'_> {
        let mut forged = Vec::new();
        while let [tick, flags, low, high, rest @ ..] = input {
            let len = usize::from(u16::from_le_bytes([*low, *high])).min(rest.len());
            forged.push(ForgedPacket {
                tick: tick % PACKET_TICKS,
                flags: *flags,
                bytes: &rest[..len],
            });
            input = &rest[len..];
        }
        ForgingLink { forged, captured: Vec::new() }
    }

    /// Gives what arrives when `sent` is sent in that tick. `direction` is [`TO_SERVER`] or 0.
    fn carry(&mut self, tick: u8, direction: u8, sent: Packets) -> Vec<Vec<u8>> {
        let mut capture = Vec::new();
        for packet in &sent {
            capture.extend([tick, direction | REPLACES]);
            capture.extend((packet.bytes.len() as u16).to_le_bytes());
            capture.extend(&packet.bytes);
        }
        self.captured.push(capture);

        let is_due = |forged: &&ForgedPacket<'_>| {
            forged.tick == tick && forged.flags & TO_SERVER == direction
        };
        let due = self.forged.iter().filter(is_due);
        let mut arriving = Vec::new();
        if due.clone().all(|forged| forged.flags & REPLACES == 0) {
            arriving.extend(sent.into_iter().map(|packet| packet.bytes));
        }
        arriving.extend(due.map(|forged| forged.bytes.to_vec()));
        arriving
    }
}

/// Plays the game of `packets` until its end, or until the client gives up. Gives the true packets.
fn exchange(input: &[u8]) -> Vec<Vec<u8>> {
    let plan = &*PACKET_PLAN;
    let config = |machine| plan.machine_config(machine, Kinds::ALL);
    let mut server =
        plan.start_server(config(Machine::Server), Limits::simulated(plan.fastest_tick_rate()));
    let mut client =
        plan.start_client(0, config(Machine::Client(0)), StartRule::AfterReady(Time::ZERO));
    let connection = server.connect();
    let mut link = ForgingLink::parse(input);
    for tick in 0..PACKET_TICKS {
        let number = i64::from(tick) + 1;
        let now = plan.scenario.rate.time_of(number);
        for bytes in link.carry(tick, TO_SERVER, client.take_packets()) {
            server.handle_packet(connection, now, &bytes, None);
        }
        server.tick(number, &mut NoHooks);
        for bytes in link.carry(tick, 0, server.take_packets(connection)) {
            if client.handle_packet(now, &bytes, None).is_err() {
                return link.captured;
            }
        }
        if client.tick(number, now, &mut NoHooks).is_err() {
            break;
        }
    }
    link.captured
}

/// Inputs to start `packets` from: what each side sends in each tick.
pub fn packet_seeds() -> Vec<Vec<u8>> {
    exchange(&[]).into_iter().filter(|seed| !seed.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use super::*;

    #[test]
    fn replacing_packets_by_themselves_changes_nothing() {
        let seeds = packet_seeds();
        assert!(seeds.len() > 20, "the game is too quiet to start from");
        assert_eq!(exchange(&seeds.concat()), exchange(&[]));
        assert_ne!(exchange(&[0, 3, 1, 0, 0xFF]), exchange(&[]));
    }

    fn kept_inputs(target: &str) -> Vec<PathBuf> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz").join(target);
        let files = folder.read_dir().unwrap_or_else(|error| panic!("{target}: {error}"));
        files.map(|file| file.unwrap().path()).collect()
    }

    /// `tests/fuzz/TARGET/` has the inputs that once made a target panic or hang, and at least one
    /// that is well formed.
    #[test]
    fn no_kept_input_of_any_target_panics() {
        for (target, _) in TARGETS {
            let paths = kept_inputs(target);
            assert!(!paths.is_empty(), "`{target}` has no kept input");
            for path in paths {
                let input = std::fs::read(&path).unwrap();
                let thread = std::thread::Builder::new().stack_size(crate::compile::STACK_BYTES);
                let result = thread.spawn(move || fuzz(target, &input)).unwrap().join();
                assert!(result.is_ok(), "{} makes `{target}` panic", path.display());
            }
        }
    }

    /// An input that is refused at once would replay without reaching much of its target.
    #[test]
    fn the_well_formed_inputs_get_as_far_as_a_running_game() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz");
        let read = |path: &str| std::fs::read(root.join(path)).unwrap();
        let class = Source::decode("Lamp.uc", &read("source/replicated-state.txt"));
        assert!(link(vec![class]).is_some());
        let file = Source::decode("scenario.toml", &read("scenario/every-table.txt"));
        assert!(Scenario::parse(&file).and_then(|read| Plan::new(read, GAME.clone())).is_ok());
        let played = exchange(&read("packets/forged-after-joining"));
        assert!(played.len() == 2 * usize::from(PACKET_TICKS) && played != exchange(&[]));
    }
}
