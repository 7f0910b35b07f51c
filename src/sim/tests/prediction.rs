//! Random casts, predicted states, server-side changes and rejections, under loss and reordering.
//!
//! In every tick the owner must show what a simple model does: the newest server values, and then
//! the pending calls. In the end all machines agree, and nothing is doubled or left over.

use std::collections::{BTreeSet, VecDeque};

use super::{DUEL, for_each_seed, plan_in};
use crate::heap::BoundVar;
use crate::scenario::{Machine, Plan};
use crate::sim::{Record, Simulation};
use crate::trace::{EventKind, Kinds};
use crate::vm::Random;
use crate::world::World;

const OWNER: Machine = Machine::Client(0);
const WATCHER: Machine = Machine::Client(1);

/// Every other seed has more than it can spend, so that no call returns false when it runs again.
const PLENTY: i32 = 100_000;

fn first_mana(seed: u64) -> i32 {
    if seed.is_multiple_of(2) { 100 } else { PLENTY }
}

fn plan(seed: u64) -> Plan {
    let mut random = Random::new(seed);
    let latency = random.below(150);
    let jitter = random.below(200);
    let loss = random.below(51);
    let frequency = [2, 10, 100][random.below(3) as usize];
    let rate = [20, 50, 60][random.below(3) as usize];
    let mana = first_mana(seed);
    let text = format!(
        r#"
        seed = {seed}
        duration = 9
        step = [
            {{ at = 1.2, do = "Mage.bBusy = true;" }},
            {{ at = 1.2, on = "clients", link = {{ jitter = "{jitter}ms", loss = "{loss}%" }} }},
            {{ at = 4.0, do = "Mage.bBusy = false;" }},
            {{ at = 4.0, on = "clients", link = {{ jitter = 0, loss = 0 }} }},
        ]
        [[actor]]
        class = "Caster"
        name = "Mage"
        at = 0.5
        owner = "owner"
        properties = {{ Mana = {mana}, NetUpdateFrequency = {frequency} }}
        [[client]]
        name = "owner"
        latency = "{latency}ms"
        tick_rate = {rate}
        [[client]]
        name = "watcher"
        "#
    );
    plan_in(&DUEL, &text)
}

/// A variable of the caster, if the machine has it.
fn read(world: &World, name: &str) -> Option<i32> {
    let mage = world.find_actor("Mage")?;
    Some(world.get(mage, BoundVar::bind(world.schema(), world.heap.class_of(mage), name)?))
}

/// Something that the owner has predicted.
#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Cast {
        cost: i32,
    },
    /// The call that enters the predicted state.
    Chant,
    /// A turn in that state in which the timer has fired.
    Verse {
        key: i32,
    },
}

/// What the owner's trace says that it should show.
#[derive(Default)]
struct Model {
    mana: i32,
    digest: i32,
    pending: VecDeque<Deed>,
    /// The call that is being made.
    latest: Option<Deed>,
    /// These count casts.
    accepted: i32,
    rejected: i32,
    verses: i32,
}

impl Model {
    fn follow(&mut self, kind: EventKind, text: &str) {
        match (kind, text.split_once('=').unwrap_or((text, ""))) {
            (EventKind::Rep, ("Mana", value)) => self.mana = value.parse().unwrap(),
            (EventKind::Rep, ("Digest", value)) => self.digest = value.parse().unwrap(),
            (EventKind::Rep, ("LastKey", value)) => {
                let last: i32 = value.parse().unwrap();
                self.pending.retain(|deed| !matches!(deed, Deed::Verse { key } if *key <= last));
            }
            (EventKind::Log, ("verse", key)) => {
                self.pending.push_back(Deed::Verse { key: key.parse().unwrap() });
                self.verses += 1;
            }
            (EventKind::Log, ("chant", _)) => self.latest = Some(Deed::Chant),
            (EventKind::Log, _) => self.latest = Some(Deed::Cast { cost: text.parse().unwrap() }),
            (EventKind::Predict, ("start", _)) => self.pending.extend(self.latest.take()),
            (EventKind::Predict, (answer, _)) => self.answer(answer == "accept"),
            _ => {}
        }
    }

    fn answer(&mut self, is_accepted: bool) {
        match (self.pending.pop_front(), is_accepted) {
            (Some(Deed::Cast { .. }), true) => self.accepted += 1,
            (Some(Deed::Cast { .. }), false) => self.rejected += 1,
            (Some(Deed::Chant), true) => {}
            // It takes all its verses with it, which are those up to the next chant.
            (Some(Deed::Chant), false) => {
                let mut is_later = false;
                self.pending.retain(|deed| {
                    is_later |= *deed == Deed::Chant;
                    is_later || !matches!(deed, Deed::Verse { .. })
                });
            }
            _ => panic!("only a pending call is answered, and after the verses before it"),
        }
    }

    /// The mana and the digest, after the pending verses and the casts that can be afforded.
    fn view(&self) -> (i32, i32) {
        let (mut mana, mut digest) = (self.mana, self.digest);
        for deed in &self.pending {
            let cost = match *deed {
                Deed::Cast { cost } if cost <= mana => cost,
                Deed::Verse { .. } => 0,
                _ => continue,
            };
            mana -= cost;
            digest = (digest * 31 + cost) & 0xFFFF;
        }
        (mana, digest)
    }
}

/// Gives the model as it is at the end.
fn check(seed: u64) -> Model {
    let plan = plan(seed);
    let mut simulation = Simulation::new(&plan, Kinds::ALL);
    let mana = first_mana(seed);
    let mut model = Model { mana, ..Model::default() };
    let mut records: Vec<Record> = Vec::new();
    // Each mana that the server has had, with the number of casts that it includes.
    let mut history = BTreeSet::from([(0, mana)]);
    while simulation.advance(plan.scenario.duration) {
        for record in simulation.take_records() {
            if record.machine == OWNER {
                model.follow(record.event.kind(), &record.event.text(plan.image()));
            }
            records.push(record);
        }
        let now = simulation.now.seconds();
        for (machine, world) in simulation.worlds() {
            let Some(mana) = read(world, "Mana") else { continue };
            if machine == Machine::Server {
                history.insert((read(world, "Accepted").unwrap(), mana));
            } else if machine == OWNER {
                assert_eq!(
                    (mana, read(world, "Digest").unwrap()),
                    model.view(),
                    "the owner's view at {now} s"
                );
                assert!(
                    history.contains(&(model.accepted, model.mana)),
                    "a cast counts twice or not at all at {now} s"
                );
            }
        }
    }

    check_final_state(&mut simulation, &model, mana);
    check_effects(&plan, &records, &model);
    assert!(simulation.finish().failures.is_empty());
    model
}

/// Once the link has healed, every machine has the server's values and one shot for each cast.
fn check_final_state(simulation: &mut Simulation, model: &Model, first_mana: i32) {
    assert!(model.pending.is_empty());
    for (machine, world) in simulation.worlds() {
        assert_eq!(
            (read(world, "Mana"), read(world, "Digest")),
            (Some(model.mana), Some(model.digest)),
            "{machine:?}"
        );
        assert_eq!(world.heap.header(world.find_actor("Mage").unwrap()).state, None, "{machine:?}");
        let shots = world
            .actors()
            .filter(|&actor| world.schema().class_name(world.heap.class_of(actor)) == "Shot");
        assert_eq!(shots.count() as i32, model.accepted, "the shots of {machine:?}");
        // An accepted call whose rerun returns false leaves what its last good run wrote.
        if machine != OWNER || first_mana == PLENTY {
            assert_eq!(
                read(world, "Casts"),
                Some(if machine == WATCHER { 0 } else { model.accepted }),
                "{machine:?}"
            );
        }
    }
}

/// Each machine has played each cast once, and only the owner has seen the rejected ones.
fn check_effects(plan: &Plan, records: &[Record], model: &Model) {
    let count = |machine: Machine, kind: EventKind, text: &str| {
        records
            .iter()
            .filter(|record| {
                record.machine == machine
                    && record.event.kind() == kind
                    && record.event.text(plan.image()) == text
            })
            .count() as i32
    };
    for (machine, begun, undone) in [
        (OWNER, model.accepted + model.rejected, model.rejected),
        (Machine::Server, model.accepted, 0),
        (WATCHER, model.accepted, 0),
    ] {
        let seen = [
            count(machine, EventKind::Sound, "Whoosh"),
            count(machine, EventKind::Spawn, "Shot"),
            count(machine, EventKind::Destroy, "Shot"),
        ];
        assert_eq!(seen, [begun, begun, undone], "the sounds, spawns and destroys of {machine:?}");
    }
    assert!(!records.iter().any(|record| record.event.kind() == EventKind::Warn));
}

#[test]
fn the_owner_always_shows_the_newest_values_with_its_pending_calls_on_top() {
    let (mut accepted, mut rejected, mut verses) = (0, 0, 0);
    for_each_seed(150, |seed| {
        let model = check(seed);
        accepted += model.accepted;
        rejected += model.rejected;
        verses += model.verses;
    });
    assert!(accepted > 0 && rejected > 0 && verses > 0, "the test needs every kind of deed");
}
