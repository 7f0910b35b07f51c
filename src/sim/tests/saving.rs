//! A restored world goes on exactly as the saved one does, and damaged bytes never cause a panic.

use std::sync::LazyLock;

use super::{for_each_seed, game_of, plan_in};
use crate::net::{Limits, NoHooks, Server};
use crate::scenario::{Machine, Plan};
use crate::trace::{Kinds, TraceLine};
use crate::vm::Random;
use crate::world::Game;

static KEEP: LazyLock<Game> = LazyLock::new(|| {
    let files = [
        ("Keeper.uc", include_str!("../../../tests/saving/Keep/Keeper.uc")),
        ("Note.uc", include_str!("../../../tests/saving/Keep/Note.uc")),
    ];
    game_of("Keep", &files)
});

/// Even seeds play `Keep/` with a host, and odd ones `Havoc/`.
fn plan(seed: u64) -> Plan {
    let top = format!("seed = {seed}\nuptime = {}\nmode = 'listen'\n", seed % 3 * 5000);
    let host = "[[client]]\nname = 'alice'\nhost = true\npawn = 'Pawn'\n";
    if seed.is_multiple_of(2) {
        plan_in(&KEEP, &format!("{top}{host}{}", "[[actor]]\nclass = 'Keeper'\n".repeat(3)))
    } else {
        super::plan(&format!("{top}{host}[[actor]]\nclass = 'Havoc'\nproperties.StopAt = 1e6"))
    }
}

fn start(plan: &Plan) -> Server {
    plan.start_server(plan.machine_config(Machine::Server, Kinds::ALL), Limits::simulated(50.0))
}

fn restore(plan: &Plan, bytes: &[u8]) -> Option<(Server, Vec<String>)> {
    let config = plan.machine_config(Machine::Server, Kinds::ALL);
    plan.restore_server(config, Limits::simulated(50.0), bytes).ok()
}

/// Plays some more ticks, and gives the trace of each.
fn play(server: &mut Server, ticks: i32) -> Vec<Vec<TraceLine>> {
    let mut trace = Vec::new();
    for _ in 0..ticks {
        server.tick(server.last_tick() + 1, &mut NoHooks);
        trace.push(server.world.take_lines().into_iter().map(|(_, line)| line).collect());
    }
    trace
}

#[test]
fn the_trace_is_the_same_after_any_restores_as_without() {
    let mut lines = 0;
    for_each_seed(40, |seed| {
        let (plan, mut random) = (plan(seed), Random::new(seed));
        let (mut straight, mut restored) = (start(&plan), start(&plan));
        for _ in 0..5 {
            let ticks = 1 + random.below(100);
            let expected = play(&mut straight, ticks);
            for (tick, actual) in play(&mut restored, ticks).iter().enumerate() {
                assert_eq!(*actual, expected[tick]);
                lines += actual.len();
            }
            let notes;
            (restored, notes) = restore(&plan, &restored.save().unwrap()).unwrap();
            assert_eq!(notes, [""; 0]);
            assert_eq!(restored.last_tick(), straight.last_tick());
        }
    });
    assert!(lines > 100, "the games are too quiet to show anything");
}

#[test]
fn damaged_bytes_are_refused_and_forged_ones_cause_no_panic() {
    for_each_seed(6, |seed| {
        let (plan, mut random) = (plan(seed), Random::new(seed));
        let mut server = start(&plan);
        play(&mut server, 150);
        let bytes = server.save().unwrap();
        let mut accepted = 0;
        for _ in 0..150 {
            let mut damaged = bytes.clone();
            let at = random.below(bytes.len() as i32) as usize;
            match random.below(4) {
                0 => damaged.truncate(at),
                1 => damaged[at] = damaged[at].wrapping_add(1),
                _ => damaged[at] ^= 1 + random.below(255) as u8,
            }
            assert!(restore(&plan, &damaged).is_none(), "damage at {at} has gone unnoticed");
            if let Some((mut forged, _)) = restore(&plan, &Server::with_mended_header(&damaged)) {
                accepted += 1;
                play(&mut forged, 10);
            }
        }
        assert!(accepted > 10, "the forgeries get nowhere");
    });
}
