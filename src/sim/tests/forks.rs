//! A simulation that is cloned in the middle of a run, or that forks a shared start.
//!
//! The clone is made on a bad link, while a prediction is pending and before the last client has
//! joined, so that every part of a simulation has state to lose.

use std::sync::Arc;

use super::{DUEL, for_each_seed, game_of, messages, plan_in};
use crate::scenario::{Machine, Plan, Scenario, Spanned, StepEntry};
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

/// A plan whose only actor draws a random number in its start-up, or else a little later.
fn dice(draws_at_start: bool) -> Plan {
    let script = "class Dice extends Actor;\nvar bool bAtStart;\n\
        event PostBeginPlay() { Log(Level.TimeSeconds @ Level.NetMode); if (bAtStart) Timer(); }\n\
        event BeginPlay() { SetTimer(1, true); }\n\
        event Timer() { Log(Rand(1000000)); }";
    let text = format!(
        "duration = 2\n[[client]]\nname = 'alice'\n\
         [[actor]]\nclass = 'Dice'\nproperties.bAtStart = {draws_at_start}"
    );
    plan_in(&game_of("Dice", &[("Dice.uc", script)]), &text)
}

#[test]
fn a_run_from_a_shared_start_is_the_run_of_its_own_scenario() {
    for draws_at_start in [false, true] {
        let mut written = dice(draws_at_start);
        written.shared_start = written.start_to_share(Kinds::ALL);
        assert_eq!(written.shared_start.as_ref().unwrap().has_started(), !draws_at_start);
        let of_written = play_to_end(Simulation::new(&written, Kinds::ALL));
        let reseeded = |seed: u64| Scenario { seed, ..written.scenario.clone() };
        let variants = [
            reseeded(7),
            reseeded(8),
            Scenario { uptime: Time::millis(5000), ..reseeded(9) },
            Scenario { clients: Vec::new(), ..reseeded(10) },
        ];
        for scenario in variants {
            let seed = scenario.seed;
            let afresh = Plan::new(scenario.clone(), written.game.clone()).unwrap();
            let shared = written.variant(scenario).unwrap();
            let [afresh, shared] =
                [afresh, shared].map(|plan| play_to_end(Simulation::new(&plan, Kinds::ALL)));
            assert!(shared == afresh, "seed {seed}");
            assert!(shared != of_written, "seed {seed} makes no difference");
        }
    }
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
