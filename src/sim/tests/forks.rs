//! A simulation that is cloned in the middle of a run, and perhaps reseeded.
//!
//! The fork is made on a bad link, while a prediction is pending and before the last client has
//! joined, so that every part of a simulation has state to lose.

use std::sync::Arc;

use super::{DUEL, for_each_seed, messages, plan, plan_in};
use crate::net::{Packet, Traffic};
use crate::scenario::{Machine, Plan, Spanned, StepEntry};
use crate::sim::{Record, Simulation};
use crate::source::Source;
use crate::time::Time;
use crate::trace::{EventKind, Kinds};

const LATE_CLIENT: Machine = Machine::Client(1);

/// The last step fails on purpose, so that a fork must keep its directors to have the failure.
fn duel(seed: u64) -> Plan {
    let text = format!(
        "seed = {seed}\nduration = 8\n\
         [[actor]]\nclass = 'Caster'\nname = 'Mage'\nat = 1.5\nowner = 'owner'\n\
         properties = {{ Mana = 1000, bBusy = true }}\n\
         [[client]]\nname = 'owner'\nlatency = 0.08\njitter = 0.06\nloss = 0.2\n\
         [[client]]\nname = 'late'\njoin = 5\njitter = 0.06\nloss = 0.2\narrival_spread = 0.1\n\
         [[step]]\nat = 2\nuntil = 8\nexpect = 'Level.TimeSeconds < 7.5'"
    );
    plan_in(&DUEL, &text)
}

/// Plays for three seconds, and then until a prediction is pending. The records stay in it.
fn play_to_fork(plan: &Plan) -> Simulation {
    let mut simulation = Simulation::new(plan, Kinds::ALL);
    while simulation.advance(Time::millis(3000)) {}
    while !simulation.worlds().any(|(_, world)| world.has_pending_predictions()) {
        assert!(simulation.advance(Time::millis(4900)), "nothing is predicted before the join");
    }
    simulation
}

/// Gives all the records that have not been taken, and the messages of the failures.
fn play_to_end(mut simulation: Simulation) -> (Vec<Record>, String) {
    while simulation.advance(simulation.plan.scenario.duration) {}
    let records = simulation.take_records().collect();
    (records, messages(&simulation.finish().failures))
}

fn play_reseeded(original: &Simulation, seed: u64) -> Vec<Record> {
    let mut fork = original.clone();
    fork.reseed(seed);
    play_to_end(fork).0
}

#[test]
fn a_fork_and_its_original_both_give_the_trace_of_the_unforked_run() {
    for_each_seed(5, |seed| {
        let plan = duel(seed);
        let unforked = play_to_end(Simulation::new(&plan, Kinds::ALL));
        let (records, failures) = &unforked;
        assert!(failures.contains("does not hold on `server` at 7.500 s"), "{failures}");
        let is_late_update = |record: &Record| {
            record.machine == LATE_CLIENT && record.event.kind() == EventKind::Rep
        };
        assert!(records.iter().any(is_late_update), "the late client got no update");

        let original = play_to_fork(&plan);
        assert!(play_to_end(original.clone()) == unforked, "the fork differs");
        assert!(play_to_end(original) == unforked, "the fork has changed its original");
    });
}

#[test]
fn a_reseeded_fork_has_a_future_that_depends_only_on_the_new_seed() {
    let plan = duel(1);
    let original = play_to_fork(&plan);
    let reseeded = play_reseeded(&original, 100);
    assert!(reseeded == play_reseeded(&original, 100));
    assert!(reseeded != play_reseeded(&original, 101));
    assert!(reseeded != play_to_end(original).0);
}

/// At time 0 no script of this scenario has drawn a number yet, and no client has joined.
#[test]
fn reseeding_at_the_start_gives_the_run_of_that_seed() {
    let reseeded = play_reseeded(&Simulation::new(&duel(1), Kinds::ALL), 2);
    assert!(reseeded == play_to_end(Simulation::new(&duel(2), Kinds::ALL)).0);
}

#[test]
fn reseeding_reaches_the_random_stream_of_every_machine() {
    let plan = plan(
        "duration = 4\n[[client]]\nname = 'early'\n[[client]]\nname = 'late'\njoin = 2\n\
         [[step]]\nat = 3\non = 'all'\ndo = 'Log(Rand(1000000000));'",
    );
    let mut original = Simulation::new(&plan, Kinds::NONE.with(EventKind::Log));
    while original.advance(Time::millis(1000)) {}
    let (first, second) = (play_reseeded(&original, 100), play_reseeded(&original, 101));
    assert_eq!((first.len(), second.len()), (3, 3));
    for (one, other) in first.iter().zip(&second) {
        assert_ne!(one.event.data, other.event.data, "on {:?}", one.machine);
    }
}

#[test]
fn reseeding_reaches_both_directions_of_a_link() {
    let plan = plan("duration = 2\n[[client]]\nname = 'alice'\njitter = 0.1");
    let mut original = Simulation::new(&plan, Kinds::NONE);
    while original.advance(Time::millis(1000)) {}
    let arrivals = |seed: u64| {
        let mut fork = original.clone();
        fork.reseed(seed);
        let packet = Packet { traffic: Traffic::Clock, bytes: Vec::new() };
        fork.clients[0].pipes().map(|pipe| pipe.clone().send(Time::millis(1500), packet.clone()))
    };
    let (first, second) = (arrivals(100), arrivals(101));
    assert_eq!(first, arrivals(100));
    assert!(first[0] != second[0] && first[1] != second[1], "{first:?} and {second:?}");
}

#[test]
fn a_run_whose_plan_grows_is_the_run_of_the_whole_plan() {
    for seed in 1..=3 {
        let mut plan = duel(seed);
        let mut grown = Simulation::new(&plan, Kinds::ALL);
        while grown.advance(Time::millis(1000)) {}
        for at in [1500, 1020] {
            let step = StepEntry {
                at: Spanned::made_up(Time::millis(at)),
                on: vec![Spanned::made_up("all".to_owned())],
                statements: Some(Source::new("step", "Log(Rand(1000));")),
                ..StepEntry::default()
            };
            plan.add_step(step).unwrap();
        }
        let whole = Plan::new(plan.scenario.clone(), plan.game.clone()).unwrap();
        let mut grown = grown.clone();
        grown.extend_plan(Arc::new(plan));
        assert!(play_to_end(grown).0 == play_to_end(Simulation::new(&whole, Kinds::ALL)).0);
    }
}
