//! The scenario of each run.

use crate::scenario::{CLIENTS_MAX, ClientEntry, Link, LinkChange, Scenario, Spanned, StepEntry};
use crate::source::Span;
use crate::time::{TickRate, Time};
use crate::vm::{Random, mix};

// Small values are the likelier ones, as they are in real games.
const LATENCY_MILLIS_MIN: i64 = 5;
const LATENCY_MILLIS_MAX: f32 = 300.0;
const JITTER_MILLIS_MAX: f32 = 100.0;
const LOSS_PERCENT_MAX: f32 = 20.0;
const SPREAD_MILLIS_MAX: i32 = 1000;
const CLOCK_OFFSET_SECONDS_MAX: i32 = 3600;
const CLOCK_DRIFT_MAX: i32 = 200;
const TICK_RATES: [f64; 6] = [20.0, 30.0, 50.0, 60.0, 90.0, 120.0];

/// Run 1 is the scenario as written.
pub fn scenario_of_run(written: &Scenario, number: u32) -> Scenario {
    let mut scenario = written.clone();
    if number <= 1 {
        return scenario;
    }
    let random = &mut Random::new(mix(written.seed, number.into()));
    (scenario.seed, scenario.is_lenient) = (random.below(i32::MAX) as u64, true);
    // A late joiner is compared with someone who was there before.
    if !scenario.clients.iter().any(ClientEntry::is_remote) {
        add_bystander(&mut scenario, "early", Time::ZERO);
    }
    let join = Time::millis(
        (f64::from(random.fraction()) * written.duration.seconds() * 100.0) as i64 * 10,
    );
    add_bystander(&mut scenario, "latecomer", join);
    scenario
        .clients
        .iter_mut()
        .filter(|client| client.is_remote())
        .for_each(|client| vary(client, random));
    scenario
}

fn add_bystander(scenario: &mut Scenario, name: &str, join: Time) {
    if scenario.clients.len() >= CLIENTS_MAX {
        return;
    }
    let first = scenario.clients.first().cloned();
    let client = scenario.add_client(name);
    (client.stays, client.is_bystander) = (vec![(join, Time::NEVER)], true);
    if let Some(first) = first {
        (client.controller, client.start) = (first.controller, first.start);
    }
}

fn vary(client: &mut ClientEntry, random: &mut Random) {
    let mut skewed =
        |max: f32| (random.fraction() * random.fraction().max(0.5) * max).ceil() as i64;
    let (latency, jitter, loss) =
        (skewed(LATENCY_MILLIS_MAX), skewed(JITTER_MILLIS_MAX), skewed(LOSS_PERCENT_MAX));
    let mut half_the_time = |value: i64| value * i64::from(random.below(2));
    client.link = Link {
        latency: Time::millis(latency.max(LATENCY_MILLIS_MIN)),
        latency_up: None,
        jitter: Time::millis(half_the_time(jitter)),
        loss: half_the_time(loss) as f64 / 100.0,
    };
    let mut either_way = |max: i32| random.below(2 * max + 1) - max;
    client.clock_offset = Time::from_seconds(either_way(CLOCK_OFFSET_SECONDS_MAX));
    client.clock_drift = either_way(CLOCK_DRIFT_MAX).into();
    client.rate = Some(TickRate(TICK_RATES[random.below(TICK_RATES.len() as i32) as usize]));
    let spread = 1 + random.below(SPREAD_MILLIS_MAX);
    client.arrival_spread = Time::millis(if random.below(3) == 0 { 0 } else { spread.into() });
}

/// The scenario such that a run can go on after its `duration`: with no loss, and nobody coming or going.
pub fn with_quiet_end(mut scenario: Scenario) -> Scenario {
    let end = scenario.duration;
    let has_lossy_step = scenario
        .steps
        .iter()
        .any(|step| step.link.as_ref().is_some_and(|link| link.value.loss.is_some()));
    let mut lossy = Vec::new();
    for client in scenario.clients.iter_mut().filter(|client| client.is_remote()) {
        // One that never joins is kept, since steps may name it.
        let (first_join, _) = client.stays[0];
        client.stays.retain(|&(join, _)| join <= end);
        client
            .stays
            .iter_mut()
            .filter(|(_, leave)| *leave > end)
            .for_each(|(_, leave)| *leave = Time::NEVER);
        client.stays.extend((first_join > end).then_some((end + NEVER_JOINS, Time::NEVER)));
        lossy.extend((client.link.loss > 0.0 || has_lossy_step).then(|| client.name.clone()));
    }
    if !lossy.is_empty() {
        scenario.steps.push(loss_step(end, lossy, 0.0));
    }
    scenario
}

/// Longer than any quiet end.
const NEVER_JOINS: Time = Time::millis(86_400_000);

pub fn loss_step(at: Time, on: Vec<Spanned<String>>, loss: f64) -> StepEntry {
    let (span, change) =
        (Span::default(), LinkChange { loss: Some(loss), ..LinkChange::default() });
    StepEntry {
        at: Spanned { value: at, span },
        on,
        statements: None,
        expectation: None,
        agreement: None,
        until: None,
        link: Some(Spanned { value: change, span }),
        stall: None,
    }
}
