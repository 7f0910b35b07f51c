//! How the arena feels on three links: what a watcher sees, which shots hit, and how late calls
//! are.
//!
//! The tests hold each figure to a bound. `tables` prints those of `docs/action.md`.

use std::sync::{Arc, LazyLock};

use super::{for_each_seed, game_of, plan_in};
use crate::heap::BoundVar;
use crate::heap::math::Vector;
use crate::net::Traffic;
use crate::scenario::Machine;
use crate::sim::Simulation;
use crate::sim::client::SimulatedClient;
use crate::sim::link::Direction;
use crate::time::Time;
use crate::trace::Kinds;
use crate::world::{Game, World};

const FIGHTER: &str = include_str!("../../../scripts/arena/Fighter.uc");

static ARENA: LazyLock<Game> = LazyLock::new(|| game_of("Arena", &[("Fighter.uc", FIGHTER)]));

/// The same fighter, with nothing but predicted calls.
static PLAIN_ARENA: LazyLock<Game> = LazyLock::new(|| {
    game_of("Arena", &[("Fighter.uc", &FIGHTER.replace("bNetInterpolate=True", ""))])
});

const LINKS: [(&str, &str); 3] = [
    ("clean", "latency = '75ms'"),
    ("poor", "latency = '60ms'\njitter = '30ms'\nloss = 0.05"),
    ("bad", "latency = '150ms'\njitter = '80ms'\nloss = 0.2"),
];

/// The ticks that are measured: ten seconds, from two after Alice has begun to run.
const MEASURED: std::ops::Range<i64> = 450..950;
/// How far a fighter runs in a tick.
const STEP: f32 = 6.0;
const SHOTS: i32 = 25;

/// Alice runs in a circle, and Bob stands in its middle and shoots at her. Both have `link`.
fn scenario(link: &str, seed: u64) -> String {
    let mut text = format!(
        "seed = {seed}\nduration = 22\n\
         [[actor]]\nclass = 'Fighter'\nname = 'Hare'\nat = 5\nowner = 'alice'\n\
         properties = {{ RemoteRole = 'ROLE_AutonomousProxy', Location = '(X=600)' }}\n\
         [[actor]]\nclass = 'Fighter'\nname = 'Hunter'\nat = 5\nowner = 'bob'\n\
         [[client]]\nname = 'alice'\n{link}\n[[client]]\nname = 'bob'\n{link}\n\
         [[step]]\nat = 7\nuntil = 20\non = 'alice'\n\
         expect = 'Hare.Step(vect(0,0,1) Cross Hare.Location)'\n"
    );
    for shot in 0..SHOTS {
        let at = 9.0 + f64::from(shot) * 0.4;
        text += &format!("[[step]]\nat = {at}\non = 'bob'\ndo = 'Hunter.ShootAt(Hare);'\n");
    }
    format!("lenient = true\n{text}")
}

fn read<T: crate::heap::Words>(world: &World, actor: &str, name: &str) -> Option<T> {
    let actor = world.find_actor(actor)?;
    Some(world.get(actor, BoundVar::bind(world.schema(), world.heap.class_of(actor), name)?))
}

/// What Bob has seen and hit, summed over runs.
#[derive(Debug, Default)]
struct Feel {
    ticks: u32,
    frozen: u32,
    largest_jump: f32,
    shots: i32,
    hits: i32,
}

impl Feel {
    fn add_run(&mut self, game: &Game, link: &str, seed: u64) {
        let plan = plan_in(game, &scenario(link, seed));
        let mut simulation = Simulation::new(&plan, Kinds::NONE);
        let mut last = Vector::ZERO;
        while simulation.advance(plan.scenario.duration) {
            let tick = plan.scenario.rate.first_meeting(simulation.now);
            let bob = simulation.worlds().find(|(machine, _)| *machine == Machine::Client(1));
            let seen = bob.and_then(|(_, world)| read(world, "Hare", "Location")).unwrap_or(last);
            if MEASURED.contains(&tick) {
                self.ticks += 1;
                self.frozen += u32::from(seen == last);
                self.largest_jump = self.largest_jump.max((seen - last).size() / STEP);
            }
            last = seen;
        }
        self.shots += SHOTS;
        self.hits += read::<i32>(&simulation.server.endpoint.world, "Hunter", "Hits").unwrap();
    }
}

/// Alice's steps, summed over runs.
#[derive(Default)]
struct Calls {
    /// How long each step takes to reach the server: by the reliable packets alone, and by all.
    delays: [Vec<Time>; 2],
    /// What she sends apart from repeats, and in repeats.
    bytes: [usize; 2],
}

impl Calls {
    fn add_run(&mut self, loss: f64, seed: u64) {
        let plan = Arc::new(plan_in(
            &PLAIN_ARENA,
            &scenario(&format!("latency = '60ms'\nloss = {loss}"), seed),
        ));
        let rate = plan.scenario.rate;
        let mut simulation = Simulation::new(&plan, Kinds::NONE);
        simulation.clients[0] = SimulatedClient::new(&plan, 0, Kinds::NONE, true);
        // Where Alice has predicted each step to end, until the server is there too.
        let mut on_their_way: Vec<(i64, Vector)> = Vec::new();
        while simulation.advance(plan.scenario.duration) {
            let tick = rate.first_meeting(simulation.now);
            let on_server: Option<Vector> =
                read(&simulation.server.endpoint.world, "Hare", "Location");
            let arrived = on_their_way.iter().position(|&(_, end)| Some(end) == on_server);
            for (made, _) in on_their_way.drain(..arrived.map_or(0, |last| last + 1)) {
                if MEASURED.contains(&made) {
                    self.delays[1].push(rate.time_of(tick - made));
                }
            }
            let alice = simulation.clients[0].playing_world();
            on_their_way.extend(
                alice.and_then(|world| read(world, "Hare", "Location")).map(|end| (tick, end)),
            );

            for posted in simulation.clients[0].take_posted(Direction::ToServer) {
                if MEASURED.contains(&tick) {
                    let traffic = posted.packet.traffic;
                    self.bytes[usize::from(traffic == Traffic::Repeats)] +=
                        posted.packet.bytes.len();
                    if let Some(arrival) =
                        posted.fate.arrival().filter(|_| traffic == Traffic::Reliable)
                    {
                        self.delays[0].push(rate.time_of(rate.first_meeting(arrival) - tick));
                    }
                }
            }
        }
    }

    /// The delays at the 99th percentile, in milliseconds.
    fn worst_delays(&mut self) -> [i64; 2] {
        self.delays.each_mut().map(|delays| {
            delays.sort();
            delays[delays.len() * 99 / 100].0 / 1_000_000
        })
    }
}

#[test]
fn a_watcher_sees_even_movement_and_hits_what_it_sees_on_every_link() {
    for (name, link) in LINKS {
        let mut feel = Feel::default();
        for_each_seed(3, |seed| feel.add_run(&ARENA, link, seed));
        let is_good = feel.frozen == 0 && feel.largest_jump < 2.0 && feel.hits == feel.shots;
        assert!(is_good, "on the {name} link: {feel:?}");
    }
}

#[test]
fn a_lost_packet_holds_up_a_predicted_call_only_until_the_next_gets_through() {
    let mut calls = Calls::default();
    for_each_seed(2, |seed| calls.add_run(0.2, seed));
    let [reliably, with_repeats] = calls.worst_delays();
    assert!(reliably > 300 && with_repeats <= 120, "{reliably} ms, and {with_repeats} ms");
}

#[test]
#[ignore = "it prints the tables of the manual"]
fn tables() {
    const SEEDS: u64 = 20;
    for (name, link) in LINKS {
        for (variant, game) in [("off", &PLAIN_ARENA), ("on", &ARENA)] {
            let mut feel = Feel::default();
            for_each_seed(SEEDS, |seed| feel.add_run(game, link, seed));
            let frozen = 100.0 * f64::from(feel.frozen) / f64::from(feel.ticks);
            let hits = 100.0 * f64::from(feel.hits) / f64::from(feel.shots);
            println!(
                "| {name} | {variant} | {frozen:.1}% | {:.1} | {hits:.1}% |",
                feel.largest_jump
            );
        }
    }
    for loss in [0.0, 0.05, 0.2] {
        let mut calls = Calls::default();
        for_each_seed(SEEDS, |seed| calls.add_run(loss, seed));
        let [reliably, with_repeats] = calls.worst_delays();
        let [others, repeats] = calls.bytes.map(|bytes| bytes / (10 * SEEDS as usize));
        let percent = loss * 100.0;
        println!(
            "| {percent}% | {reliably} ms | {with_repeats} ms | {others} | {} |",
            others + repeats
        );
    }
}
