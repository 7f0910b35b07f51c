//! Takes clients and network faults out of a scenario for as long as it still shows a finding.

use crate::scenario::{ClientEntry, Scenario, StepEntry};
use crate::time::Time;

/// Each round can halve a value, and may make room for what an earlier one could not remove.
const ROUNDS_MAX: usize = 8;

/// Ways to make a client milder, the boldest first. One that changes nothing is not tried.
const EASINGS: [fn(&mut ClientEntry); 14] = [
    |client| client.link.loss = 0.0,
    |client| client.link.jitter = Time::ZERO,
    |client| client.arrival_spread = Time::ZERO,
    |client| client.clock_drift = 0.0,
    |client| client.clock_offset = Time::ZERO,
    |client| client.rate = None,
    |client| client.link.latency_up = None,
    |client| client.link.latency = Time::ZERO,
    |client| client.stays.truncate(1),
    |client| client.stays = vec![(Time::ZERO, Time::NEVER)],
    |client| client.link.loss = (client.link.loss * 50.0).floor() / 100.0,
    |client| client.link.jitter = halved(client.link.jitter),
    |client| client.arrival_spread = halved(client.arrival_spread),
    |client| client.link.latency = halved(client.link.latency),
];

fn halved(time: Time) -> Time {
    Time::millis(time.0 / Time::millis(2).0)
}

/// Orders runs by how good a start they are for shrinking, the lowest first.
pub fn harshness(scenario: &Scenario) -> u64 {
    let of_client = |client: &ClientEntry| {
        let delays = client.link.round_trip() + client.link.jitter * 4 + client.arrival_spread;
        1.0 + delays.seconds() + client.link.loss * 20.0
    };
    (scenario.clients.iter().map(of_client).sum::<f64>() * 1000.0) as u64
}

/// What `shows` gives for the smallest scenario that was found. `None` if it gives nothing once the
/// scenario is lenient, as it must be for its network to change.
pub fn shrink<T>(scenario: Scenario, shows: impl Fn(&Scenario) -> Option<T>) -> Option<T> {
    let scenario = Scenario { is_lenient: true, ..scenario };
    let mut best = (shows(&scenario)?, scenario);
    for _ in 0..ROUNDS_MAX {
        let before = best.1.to_toml();
        let mut attempt = |change: &dyn Fn(&mut Scenario)| {
            let mut smaller = best.1.clone();
            change(&mut smaller);
            if let Some(shown) =
                (smaller.to_toml() != best.1.to_toml()).then(|| shows(&smaller)).flatten()
            {
                best = (shown, smaller);
            }
            (best.1.clients.len(), best.1.steps.len())
        };
        for client in (0..attempt(&|_| {}).0).rev() {
            attempt(&|scenario| remove_client(scenario, client));
        }
        let (clients, steps) = attempt(&|_| {});
        for step in (0..steps).rev() {
            attempt(&|scenario| calm_step(scenario, step));
        }
        for (client, ease) in
            EASINGS.iter().flat_map(|ease| (0..clients).map(move |client| (client, ease)))
        {
            attempt(&|scenario| {
                scenario
                    .clients
                    .get_mut(client)
                    .filter(|client| !client.is_host)
                    .into_iter()
                    .for_each(ease)
            });
        }
        if best.1.to_toml() == before {
            break;
        }
    }
    Some(best.0)
}

/// With its steps, and those that name it. Its actors are left without an owner.
fn remove_client(scenario: &mut Scenario, index: usize) {
    scenario.mode = Some(scenario.net_mode());
    let name = scenario.clients.remove(index).name.value;
    let is_it = |word: &str| word.eq_ignore_ascii_case(&name);
    scenario
        .actors
        .iter_mut()
        .for_each(|actor| _ = actor.owner.take_if(|owner| is_it(&owner.value)));
    scenario.steps.retain_mut(|step| {
        let was_on_server = step.on.is_empty();
        step.on.retain(|machine| !is_it(&machine.value));
        let mut words = scripts(step)
            .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        (was_on_server || !step.on.is_empty()) && !words.any(is_it)
    });
}

fn scripts(step: &StepEntry) -> impl Iterator<Item = &str> {
    [&step.statements, &step.expectation, &step.agreement]
        .into_iter()
        .flatten()
        .map(|source| source.text.as_str())
}

/// Takes away what a step does to the network.
fn calm_step(scenario: &mut Scenario, index: usize) {
    let step = &mut scenario.steps[index];
    (step.link, step.stall) = (None, None);
    if scripts(step).next().is_none() {
        scenario.steps.remove(index);
    }
}
