//! How far a client's `Level.ServerTime` is from the truth, over many seeds.
//!
//! The error is measured in every tick of the client, and the tests bound its quantiles.

use super::manual::ManualDriver;
use super::plan;
use crate::sim::Simulation;
use crate::time::Time;
use crate::trace::Kinds;
use crate::world::World;

const LAN: &str = "latency = 0.005\njitter = 0.002";
const INTERNET: &str = "latency = 0.1\njitter = 0.03\nloss = 0.05";
const BAD: &str = "latency = 0.25\njitter = 0.1\nloss = 0.2";

/// The time of each tick of a client in seconds, and its error then in milliseconds.
#[derive(Default)]
struct ClockErrors(Vec<(f64, f64)>);

impl ClockErrors {
    /// `rest` is the rest of a `[[client]]`, and any steps. Its clock is an hour off.
    fn measure(seeds: u64, seconds: u32, method: &str, drift: i32, rest: &str) -> ClockErrors {
        let mut errors = ClockErrors::default();
        for seed in 0..seeds {
            let plan = plan(&format!(
                "seed = {seed}\nduration = {seconds}\nclock = '{method}'\n\
                 [[client]]\nname = 'alice'\nclock_offset = 3600\nclock_drift = {drift}\n{rest}"
            ));
            let mut simulation = Simulation::new(&plan, Kinds::NONE);
            let mut last = (-1, 0.0);
            while simulation.advance(plan.scenario.duration) {
                let now = simulation.now;
                for (_, world) in simulation.worlds().skip(1) {
                    errors.note(world, now, &mut last);
                }
            }
            assert!(last.0 > 0, "the client of seed {seed} never started");
        }
        errors
    }

    /// Notes the world's error, if it has ticked since `last`: a tick, and the reading in it.
    fn note(&mut self, world: &World, now: Time, last: &mut (i64, f32)) {
        let reading = world.get(world.level(), world.bindings().level.server_time);
        assert!(reading >= last.1, "the clock ran back from {} to {reading}", last.1);
        if last.0 != world.tick_number() {
            self.0.push((now.seconds(), (f64::from(reading) - now.seconds()).abs() * 1000.0));
        }
        *last = (world.tick_number(), reading);
    }

    /// The error that this share of the ticks from `start` on stay within.
    fn quantile(&self, start: f64, share: f64) -> f64 {
        let mut errors: Vec<f64> =
            self.0.iter().filter(|tick| tick.0 >= start).map(|tick| tick.1).collect();
        let rank = ((errors.len() - 1) as f64 * share).ceil() as usize;
        *errors.select_nth_unstable_by(rank, f64::total_cmp).1
    }

    #[track_caller]
    fn assert_within(&self, millis: f64, start: f64, share: f64) {
        let error = self.quantile(start, share);
        println!("from {start} s, quantile {share}: {error:.1} ms");
        assert!(error <= millis, "{error:.1} ms from {start} s on, at quantile {share}");
    }
}

#[test]
fn is_within_5_ms_after_10_s_and_25_ms_from_the_first_tick() {
    let errors = ClockErrors::measure(200, 60, "roundtrip", 100, INTERNET);
    errors.assert_within(5.0, 10.0, 0.99);
    errors.assert_within(25.0, 0.0, 1.0);
}

#[test]
fn follows_a_wall_clock_that_is_far_too_fast_or_slow() {
    for drift in [-10_000, -1000, 1000, 10_000] {
        ClockErrors::measure(20, 60, "roundtrip", drift, INTERNET).assert_within(5.0, 30.0, 0.99);
    }
}

#[test]
fn a_pushed_clock_is_one_latency_behind() {
    let median = ClockErrors::measure(10, 60, "push", 100, INTERNET).quantile(10.0, 0.5);
    assert!((100.0..130.0).contains(&median), "{median} ms");
}

#[test]
fn recovers_from_a_change_of_latency() {
    // A rise that hides in the jitter goes unnoticed until the older samples expire, one way first.
    for (latency, millis) in [(0.02, 5.0), (0.09, 5.0), (0.11, 10.0), (0.3, 5.0)] {
        let step = format!("[[step]]\nat = 20\non = 'alice'\nlink = {{ latency = {latency} }}");
        let errors = ClockErrors::measure(20, 60, "roundtrip", 100, &format!("{INTERNET}\n{step}"));
        errors.assert_within(25.0, 20.0, 1.0);
        errors.assert_within(millis, 25.0, 0.99);
    }
}

#[test]
fn is_right_straight_after_a_stall_of_either_machine() {
    for machine in ["alice", "server"] {
        let step = format!("[[step]]\nat = 20\non = '{machine}'\nstall = 5.0");
        let errors = ClockErrors::measure(20, 40, "roundtrip", 100, &format!("{INTERNET}\n{step}"));
        errors.assert_within(10.0, 20.0, 1.0);
        errors.assert_within(5.0, 25.0, 0.99);
    }
}

/// Unlike a stalled machine, a suspended one stamps what came meanwhile only when it wakes.
#[test]
fn recovers_from_a_suspension_whether_or_not_the_wall_clock_ran() {
    let (asleep, awake) = (Time::millis(20_000), Time::millis(25_000));
    for missed in [Time::ZERO, awake - asleep] {
        let mut errors = ClockErrors::default();
        for seed in 0..20 {
            let plan = plan(&format!("seed = {seed}\n[[client]]\nname = 'alice'\n{INTERNET}"));
            let mut driver = ManualDriver::new(&plan);
            let mut last = (-1, 0.0);
            let wall = |time: Time| if time < asleep { time } else { time.max(awake) - missed };
            for tick in 1..2000 {
                let now = plan.scenario.rate.time_of(tick);
                driver.tick_server(tick, |_| {});
                if (asleep..awake).contains(&now) {
                    continue;
                }
                driver.tick_client(tick, wall, |_| {}).unwrap();
                if let Some(world) = &driver.client.world {
                    errors.note(world, now, &mut last);
                }
            }
        }
        errors.assert_within(25.0, 26.0, 1.0);
        errors.assert_within(5.0, 28.0, 0.99);
    }
}

#[test]
#[ignore = "prints the table of docs/clock.md"]
fn table() {
    println!("| Link | `clock` | Median | 99th percentile | Worst | Worst from the first tick |");
    println!("| --- | --- | --- | --- | --- | --- |");
    for (name, link) in [("LAN", LAN), ("internet", INTERNET), ("bad", BAD)] {
        for method in ["roundtrip", "push"] {
            let errors = ClockErrors::measure(200, 120, method, 100, link);
            let cells = [(10.0, 0.5), (10.0, 0.99), (10.0, 1.0), (0.0, 1.0)]
                .map(|(start, share)| format!("{:.1}", errors.quantile(start, share)));
            println!("| {name} | `{method}` | {} |", cells.join(" | "));
        }
    }
}
