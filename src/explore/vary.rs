//! Makes the scenario of each run from the one that the user wrote.
//!
//! The actors and steps stay as they are. What changes is all that a script's author cannot
//! control: the seed, each client's link, clock and tick rate, when a further client joins, and how
//! long the server has been up.
//!
//! Invariant: the result depends only on the written scenario and the run's number. Drawing the
//! random numbers in another order changes every run.

use crate::scenario::{
    CLIENTS_MAX, ClientEntry, Link, LinkChange, Plan, Scenario, Spanned, StepEntry,
};
use crate::time::{TickRate, Time};
use crate::vm::{Random, mix};

// The ranges from which each client's settings are drawn.
const LATENCY_MILLIS_MIN: i64 = 5;
const LATENCY_MILLIS_MAX: f32 = 300.0;
const JITTER_MILLIS_MAX: f32 = 100.0;
const LOSS_PERCENT_MAX: f32 = 20.0;
const SPREAD_MILLIS_MAX: i32 = 1000;
const CLOCK_OFFSET_SECONDS_MAX: i32 = 3600;
/// In parts per million.
const CLOCK_DRIFT_MAX: i32 = 200;
const TICK_RATES: [f64; 6] = [20.0, 30.0, 50.0, 60.0, 90.0, 120.0];

/// One run in four has one of these uptimes, in hours: from a long evening to over a year.
const UPTIME_HOURS: [i64; 4] = [6, 80, 30 * 24, 400 * 24];

/// Longer than any quiet end, so a client that joins this long after `duration` never does.
const NEVER_JOINS: Time = Time::millis(86_400_000);

/// The scenario of the run with that number. Run 1 is the scenario as written.
pub fn scenario_of_run(plan: &Plan, number: u32) -> Scenario {
    let written: &Scenario = &plan.scenario;
    let mut scenario = written.clone();
    if number <= 1 {
        return scenario;
    }
    let random = &mut Random::new(mix(written.seed, number.into()));
    scenario.seed = random.below(i32::MAX) as u64;
    // The user's `expect`s were written for another seed and network.
    scenario.is_lenient = true;
    // A late joiner is compared with someone who was there before.
    if !scenario.clients.iter().any(ClientEntry::is_remote) {
        add_bystander(&mut scenario, "early", Time::ZERO);
    }
    let hundredths = (f64::from(random.fraction()) * written.duration.seconds() * 100.0) as i64;
    add_bystander(&mut scenario, "latecomer", Time::millis(hundredths * 10));
    for client in scenario.clients.iter_mut().filter(|client| client.is_remote()) {
        randomize_client(client, random);
    }
    // A game's own engine starts its clock again with each map, and its scripts count on that.
    let is_hosted = plan.game.program().schema.foreign_engine;
    if written.uptime == Time::ZERO && !is_hosted && random.below(4) == 0 {
        let hours = UPTIME_HOURS[random.below(UPTIME_HOURS.len() as i32) as usize];
        scenario.uptime = Time::millis(hours * 3_600_000);
    }
    scenario
}

/// Adds a client that takes no steps, if there is room. It gets the first client's controller and
/// start, so that the same actors are relevant to it, and its settings, so that it acts alike.
fn add_bystander(scenario: &mut Scenario, name: &str, join: Time) {
    if scenario.clients.len() >= CLIENTS_MAX {
        return;
    }
    let first = scenario.clients.first().cloned();
    let client = scenario.add_client(name);
    client.stays = vec![(join, Time::NEVER)];
    client.is_bystander = true;
    if let Some(first) = first {
        client.controller = first.controller;
        client.start = first.start;
        client.settings = first.settings;
    }
}

/// Gives a client a random link, clock and tick rate.
pub fn randomize_client(client: &mut ClientEntry, random: &mut Random) {
    // Small values are the likelier ones, as they are in real games.
    let mut skewed =
        |max: f32| (random.fraction() * random.fraction().max(0.5) * max).ceil() as i64;
    let latency = skewed(LATENCY_MILLIS_MAX);
    let jitter = skewed(JITTER_MILLIS_MAX);
    let loss = skewed(LOSS_PERCENT_MAX);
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

/// Prepares a scenario to be played beyond its `duration`. In that quiet end no packet is lost and
/// nobody joins or leaves, so a difference that outlasts it is not just news on its way.
pub fn with_quiet_end(mut scenario: Scenario) -> Scenario {
    let step = prepare_quiet_end(&mut scenario);
    scenario.steps.extend(step);
    scenario
}

/// Does the same but for adding the step that ends all loss, which it gives if one is needed.
pub fn prepare_quiet_end(scenario: &mut Scenario) -> Option<StepEntry> {
    let end = scenario.duration;
    let sets_loss =
        |step: &StepEntry| step.link.as_ref().is_some_and(|link| link.value.loss.is_some());
    let has_lossy_step = scenario.steps.iter().any(sets_loss);
    let mut lossy_clients = Vec::new();
    for client in scenario.clients.iter_mut().filter(|client| client.is_remote()) {
        freeze_presence(client, end);
        if client.link.loss > 0.0 || has_lossy_step {
            lossy_clients.push(client.name.clone());
        }
    }
    (!lossy_clients.is_empty()).then(|| loss_step(end, lossy_clients, 0.0))
}

/// Keeps a client from joining or leaving after `end`.
fn freeze_presence(client: &mut ClientEntry, end: Time) {
    let (first_join, _) = client.stays[0];
    client.stays.retain(|&(join, _)| join <= end);
    for (_, leave) in &mut client.stays {
        if *leave > end {
            *leave = Time::NEVER;
        }
    }
    // A client that never joins stays in the scenario, since steps may name it.
    if first_join > end {
        client.stays.push((end + NEVER_JOINS, Time::NEVER));
    }
}

/// A step that sets the share of packets that are lost on the links of the clients named in `on`.
pub fn loss_step(at: Time, on: Vec<Spanned<String>>, loss: f64) -> StepEntry {
    let link = Spanned::made_up(LinkChange { loss: Some(loss), ..LinkChange::default() });
    StepEntry { at: Spanned::made_up(at), on, link: Some(link), ..StepEntry::default() }
}
