//! Takes clients and network faults out of a scenario for as long as it still shows a finding.
//!
//! A random run has many things wrong with its network, and most of them have nothing to do with
//! the finding. What is left after shrinking tells the user what the bug needs, such as "any
//! latency at all" or "a client that joins late".
//!
//! The search is greedy: it tries one change at a time, plays the scenario, and keeps the change if
//! the finding is still there. So a still smaller scenario may exist.

use crate::scenario::{ClientEntry, Scenario, StepEntry};
use crate::time::Time;

/// How often all changes are tried. Each round can halve a value, and may make it possible to
/// remove something that an earlier round could not.
const ROUNDS_MAX: usize = 8;

/// Ways to make a client's network milder, the boldest first.
const SIMPLIFICATIONS: [fn(&mut ClientEntry); 14] = [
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
    // Half of the loss, rounded down to a whole percentage.
    |client| client.link.loss = (client.link.loss * 50.0).floor() / 100.0,
    |client| client.link.jitter = halved(client.link.jitter),
    |client| client.arrival_spread = halved(client.arrival_spread),
    |client| client.link.latency = halved(client.link.latency),
];

/// Half of `time`, rounded down to whole milliseconds.
fn halved(time: Time) -> Time {
    Time::millis(time.0 / Time::millis(2).0)
}

/// A score for how bad a scenario's network is. The run with the lowest is shrunk, as it has the
/// least to take away. Each client counts as much as a second of delay, or 5% of loss.
pub fn harshness(scenario: &Scenario) -> u64 {
    let of_client = |client: &ClientEntry| {
        let delays = client.link.round_trip() + client.link.jitter * 4 + client.arrival_spread;
        1.0 + delays.seconds() + client.link.loss * 20.0
    };
    (scenario.clients.iter().map(of_client).sum::<f64>() * 1000.0) as u64
}

/// Returns what `reproduce` gives for the smallest scenario for which it gives anything.
///
/// The scenario is first made lenient, since its `expect`s were written for its own network. The
/// result is `None` if that alone loses the finding.
pub fn shrink<T>(scenario: Scenario, reproduce: impl Fn(&Scenario) -> Option<T>) -> Option<T> {
    let scenario = Scenario { is_lenient: true, ..scenario };
    let result = reproduce(&scenario)?;
    let mut shrinker = Shrinker { scenario, result, reproduce };
    for _ in 0..ROUNDS_MAX {
        let before = shrinker.scenario.to_toml();
        shrinker.try_each_change();
        if shrinker.scenario.to_toml() == before {
            break;
        }
    }
    Some(shrinker.result)
}

struct Shrinker<T, F> {
    /// The smallest scenario so far that shows the finding.
    scenario: Scenario,
    /// What `reproduce` gave for it.
    result: T,
    reproduce: F,
}

impl<T, F: Fn(&Scenario) -> Option<T>> Shrinker<T, F> {
    /// One round. Removals go from last to first, so that the indices still to come stay valid.
    fn try_each_change(&mut self) {
        for client in (0..self.scenario.clients.len()).rev() {
            self.try_change(|scenario| remove_client(scenario, client));
        }
        for step in (0..self.scenario.steps.len()).rev() {
            self.try_change(|scenario| remove_network_change(scenario, step));
        }
        for simplify in SIMPLIFICATIONS {
            for client in 0..self.scenario.clients.len() {
                if !self.scenario.clients[client].is_host {
                    self.try_change(|scenario| simplify(&mut scenario.clients[client]));
                }
            }
        }
    }

    /// Keeps a change if the finding survives it. One that changes nothing is not played.
    fn try_change(&mut self, change: impl FnOnce(&mut Scenario)) {
        let mut smaller = self.scenario.clone();
        change(&mut smaller);
        if smaller.to_toml() != self.scenario.to_toml()
            && let Some(result) = (self.reproduce)(&smaller)
        {
            self.scenario = smaller;
            self.result = result;
        }
    }
}

/// Removes a client, the steps that run only on it, and the steps whose script names it. The actors
/// that it owned are left without an owner.
fn remove_client(scenario: &mut Scenario, index: usize) {
    // The default mode depends on the clients, and must not change with them.
    scenario.mode = Some(scenario.net_mode());
    let name = scenario.clients.remove(index).name.value;
    let is_its_name = |word: &str| word.eq_ignore_ascii_case(&name);
    for actor in &mut scenario.actors {
        actor.owner.take_if(|owner| is_its_name(&owner.value));
    }
    scenario.steps.retain_mut(|step| {
        let runs_on_server = step.on.is_empty();
        step.on.retain(|machine| !is_its_name(&machine.value));
        let has_machine = runs_on_server || !step.on.is_empty();
        has_machine && !scripts_of(step).flat_map(identifiers).any(is_its_name)
    });
}

/// Takes away what a step does to the network, and the step itself if it does nothing else.
fn remove_network_change(scenario: &mut Scenario, index: usize) {
    let step = &mut scenario.steps[index];
    step.link = None;
    step.stall = None;
    if scripts_of(step).next().is_none() && step.command.is_none() {
        scenario.steps.remove(index);
    }
}

fn scripts_of(step: &StepEntry) -> impl Iterator<Item = &str> {
    [&step.statements, &step.expectation, &step.agreement]
        .into_iter()
        .flatten()
        .map(|source| source.text.as_str())
}

fn identifiers(script: &str) -> impl Iterator<Item = &str> {
    script.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}
