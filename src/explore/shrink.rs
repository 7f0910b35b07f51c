//! Takes things out of a scenario for as long as it still shows a finding.
//!
//! A random run has hundreds of steps and many things wrong with its network, and most of them have
//! nothing to do with the finding. What is left after shrinking tells the user what the bug needs,
//! such as "any latency at all" or "a client that joins after the door has opened".
//!
//! The search is greedy: it tries one change at a time, plays the scenario, and keeps the change if
//! the finding is still there. It is also bounded. So a still smaller scenario may exist.

use std::ops::Range;

use super::Example;
use crate::scenario::{ClientEntry, Scenario, StepEntry};
use crate::time::Time;

/// How often all changes are tried. Each round can halve a value, and may make it possible to
/// remove something that an earlier round could not.
const ROUNDS_MAX: usize = 8;

/// How much virtual time may be played to shrink one finding.
const BUDGET: Time = Time::millis(3_000_000);

/// The same on a game's own scripts, where that takes about ten seconds.
const HOSTED_BUDGET: Time = Time::millis(600_000);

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

/// A score for how much a scenario has to take away. The run with the lowest is shrunk. Each client
/// counts as much as a second of delay, 5% of loss, or five seconds of play.
pub fn harshness(scenario: &Scenario) -> u64 {
    let of_client = |client: &ClientEntry| {
        let delays = client.link.round_trip() + client.link.jitter * 4 + client.arrival_spread;
        1.0 + delays.seconds() + client.link.loss * 20.0
    };
    let of_clients: f64 = scenario.clients.iter().map(of_client).sum();
    ((of_clients + scenario.duration.seconds() / 5.0) * 1000.0) as u64
}

/// Gives the example of the smallest scenario for which `reproduce` gives one.
pub fn shrink(
    example: &Example,
    is_hosted: bool,
    reproduce: impl Fn(Scenario) -> Option<Example>,
    gives_up: &dyn Fn() -> bool,
) -> Example {
    let budget = if is_hosted { HOSTED_BUDGET } else { BUDGET };
    let mut shrinker = Shrinker { best: example.clone(), reproduce, gives_up, budget, kept: 0 };
    for _ in 0..ROUNDS_MAX {
        shrinker.try_each_change();
        if std::mem::take(&mut shrinker.kept) == 0 {
            break;
        }
    }
    shrinker.best
}

struct Shrinker<'a, F> {
    /// The example of the smallest scenario so far.
    best: Example,
    reproduce: F,
    gives_up: &'a dyn Fn() -> bool,
    /// The virtual time that may still be played.
    budget: Time,
    /// How many changes have been kept in this round.
    kept: usize,
}

impl<F: Fn(Scenario) -> Option<Example>> Shrinker<'_, F> {
    /// One round. What makes the further attempts cheaper comes first.
    fn try_each_change(&mut self) {
        self.try_earlier_end();
        self.try_removing(|it| it.steps.len(), |it, steps| _ = it.steps.drain(steps), 4);
        self.try_earlier_end();
        for client in (0..self.best.scenario.clients.len()).rev() {
            self.try_change(|scenario| remove_client(scenario, client));
        }
        self.try_removing(|it| it.actors.len(), remove_actors, usize::MAX);
        self.try_removing(|it| it.steps.len(), |it, steps| _ = it.steps.drain(steps), usize::MAX);
        self.try_removing(|it| it.mutators.len(), |it, all| _ = it.mutators.drain(all), usize::MAX);
        for entry in 0..=self.best.scenario.clients.len() {
            let settings =
                move |it: &Scenario| it.settings_entries().nth(entry).map(|it| it.ini.len());
            let remove = move |scenario: &mut Scenario, sections: Range<usize>| {
                if let Some(settings) = scenario.settings_entries_mut().nth(entry) {
                    settings.ini.drain(sections);
                }
            };
            self.try_removing(move |it| settings(it).unwrap_or(0), remove, usize::MAX);
        }
        for step in 0..self.best.scenario.steps.len() {
            self.try_change(|it| (it.steps[step].link, it.steps[step].stall) = (None, None));
        }
        self.try_change(|scenario| scenario.uptime = Time::ZERO);
        for simplify in SIMPLIFICATIONS {
            for client in 0..self.best.scenario.clients.len() {
                if !self.best.scenario.clients[client].is_host {
                    self.try_change(|scenario| simplify(&mut scenario.clients[client]));
                }
            }
        }
    }

    /// Tries to end with the finding, or else with the last thing that is made to happen.
    fn try_earlier_end(&mut self) {
        let scenario = self.best.scenario.clone();
        let steps = scenario.steps.iter().map(|step| step.at.value);
        let joins = scenario.clients.iter().flat_map(|it| &it.stays).map(|&(join, _)| join);
        let last_event = steps.chain(joins.filter(|&join| join <= scenario.duration)).max();
        for time in [self.best.finding.time, last_event].into_iter().flatten() {
            let end = Time::from_seconds(time.seconds().floor() + 1.0);
            if end < self.best.scenario.duration {
                self.try_change(|scenario| end_at(scenario, end));
            }
        }
    }

    /// Tries to remove all of a list, then each half, and so on down to single items, or to as many
    /// parts as `parts_max`. It goes from the end, so that the indices still to come stay valid.
    fn try_removing(
        &mut self,
        len: impl Fn(&Scenario) -> usize,
        remove: impl Fn(&mut Scenario, Range<usize>),
        parts_max: usize,
    ) {
        let mut size = len(&self.best.scenario);
        let size_min = size.div_ceil(parts_max).max(1);
        while size >= size_min {
            let mut end = len(&self.best.scenario);
            while end > 0 && !self.is_spent() {
                let start = end.saturating_sub(size);
                self.try_change(|scenario| remove(scenario, start..end));
                end = start;
            }
            size = if size == 1 { 0 } else { size.div_ceil(2) };
        }
    }

    fn is_spent(&self) -> bool {
        self.budget <= Time::ZERO || (self.gives_up)()
    }

    /// Keeps a change if the finding survives it. One that changes nothing is not played.
    fn try_change(&mut self, change: impl FnOnce(&mut Scenario)) {
        if self.is_spent() {
            return;
        }
        let mut smaller = Scenario::clone(&self.best.scenario);
        change(&mut smaller);
        if smaller.to_toml() == self.best.scenario.to_toml() {
            return;
        }
        // The user's `expect`s were written for the whole scenario.
        smaller.is_lenient = true;
        self.budget =
            self.budget - (smaller.duration + self.best.end - self.best.scenario.duration);
        if let Some(example) = (self.reproduce)(smaller) {
            self.best = example;
            self.kept += 1;
        }
    }
}

/// Ends a scenario early, and leaves out what would have come after that.
fn end_at(scenario: &mut Scenario, end: Time) {
    scenario.duration = end;
    scenario.steps.retain(|step| step.at.value <= end);
    for step in &mut scenario.steps {
        step.until = step.until.map(|until| until.min(end));
    }
    for index in (0..scenario.actors.len()).rev() {
        if scenario.actors[index].at.as_ref().is_some_and(|at| at.value > end) {
            remove_actors(scenario, index..index + 1);
        }
    }
}

fn remove_actors(scenario: &mut Scenario, actors: Range<usize>) {
    let removed: Vec<_> = scenario.actors.drain(actors).collect();
    for name in removed.into_iter().filter_map(|actor| actor.name) {
        forget_name(scenario, &name.value);
    }
}

fn remove_client(scenario: &mut Scenario, index: usize) {
    // The default mode depends on the clients, and must not change with them.
    scenario.mode = Some(scenario.net_mode());
    let name = scenario.clients.remove(index).name.value;
    forget_name(scenario, &name);
}

/// Removes the steps that run only on the client of that name, and those that name it or the actor
/// of that name. What it owned is left without an owner.
fn forget_name(scenario: &mut Scenario, name: &str) {
    let is_its_name = |word: &str| word.eq_ignore_ascii_case(name);
    for actor in &mut scenario.actors {
        actor.owner.take_if(|owner| is_its_name(&owner.value));
    }
    scenario.steps.retain_mut(|step| {
        let runs_on_server = step.on.is_empty();
        step.on.retain(|machine| !is_its_name(&machine.value));
        if let Some(input) = &mut step.input {
            input.value.aim.take_if(|aim| is_its_name(&aim.value));
        }
        let has_machine = runs_on_server || !step.on.is_empty();
        has_machine && !scripts_of(step).flat_map(identifiers).any(is_its_name)
    });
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
