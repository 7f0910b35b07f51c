//! A run that plays ahead is the run that does not.
//!
//! The jobs run here on one thread, in a random order, and some are dropped. Each machine then
//! sees the others at every stage that real threads could have them in.

use super::{for_each_seed, game_of, messages, plan, plan_in, promises};
use crate::scenario::Plan;
use crate::sim::{Record, Simulation};
use crate::trace::{EventKind, Kinds};
use crate::vm::{FaultPolicy, Random};

/// Each machine calls the other side in every tick. Those calls are unreliable, so that one can
/// overtake another.
const TALKER: &str = r#"class Talker extends PlayerController;
replication
{
    unreliable if (Role < ROLE_Authority) Up;
    unreliable if (Role == ROLE_Authority) Beat;
    reliable if (Role == ROLE_Authority) Down;
}
function Up(int N) { Log("up" @ N); }
simulated function Beat(int N) { Log("beat" @ N); }
simulated function Down(string Text) { Log("down" @ Len(Text)); }
simulated event Tick(float Seconds)
{
    if (Role == ROLE_Authority) Beat(Rand(1000)); else Up(Rand(1000));
}
function Flood()
{
    local string Text;
    local int I;
    for (Text = "x"; Len(Text) < 1000000; Text $= Text) {}
    for (I = 0; I < 9; I++) Down(Text);
}
simulated function Spin() { while (true) {} }
"#;

/// The records of a run, the messages of its failures, and its count of fatal faults.
type Played = (Vec<Record>, String, u64);

fn play(plan: &Plan, before_instant: impl FnMut(&mut Simulation)) -> Played {
    let mut records = Vec::new();
    let outcome =
        Simulation::run_with(plan, Kinds::ALL, before_instant, |record| records.push(record));
    (records, messages(&outcome.failures), outcome.fatal_faults)
}

/// Checks that playing ahead changes nothing. Gives the run, and how many jobs have run in it.
fn check(plan: &Plan, seed: u64) -> (Played, usize) {
    let mut random = Random::new(seed);
    let mut jobs_run = 0;
    let ahead = play(plan, |simulation| {
        let mut jobs = simulation.jobs_ahead();
        while !jobs.is_empty() {
            let job = jobs.swap_remove((random.fraction() * jobs.len() as f32) as usize);
            if random.fraction() < 0.9 {
                job();
                jobs_run += 1;
            }
        }
    });
    assert!(ahead == play(plan, |_| {}), "playing ahead has changed the run");
    (ahead, jobs_run)
}

/// Plays `steps` with two talking clients, on links of 100 ms.
fn check_talkers(steps: &str, policy: FaultPolicy) -> Played {
    let game = game_of("Talk", &[("Talker.uc", TALKER)]).with_policy(policy);
    let text = format!(
        "duration = 3\n\
         [[client]]\nname = 'alice'\ncontroller = 'Talker'\nlatency = 0.1\n\
         [[client]]\nname = 'bob'\ncontroller = 'Talker'\nlatency = 0.1\ntick_rate = 70\n\
         join = [0, 2.05]\nleave = [2.03]\n{steps}"
    );
    let plan = plan_in(&game, &text);
    let mut played = None;
    for_each_seed(3, |seed| {
        let (run, jobs_run) = check(&plan, seed);
        assert!(jobs_run > 10, "it has hardly played ahead");
        played = Some(run);
    });
    played.unwrap()
}

fn step(at: f64, on: &str, keys: &str) -> String {
    format!("[[step]]\nat = {at}\non = '{on}'\n{keys}\n")
}

#[test]
fn random_games_on_bad_links_go_the_same_way() {
    let mut jobs_run = 0;
    for_each_seed(25, |seed| jobs_run += check(&plan(&promises::scenario(seed)), seed).1);
    assert!(jobs_run > 0);
}

#[test]
fn a_link_may_lose_its_latency_in_either_direction() {
    for link in ["latency = 0", "latency_up = 0", "latency = 0, latency_up = 0.1"] {
        let steps = step(1.04, "alice", &format!("link = {{ {link} }}"))
            + &step(1.5, "alice", "link = { latency = 0.1, latency_up = 0.1 }");
        check_talkers(&steps, FaultPolicy::GoOn);
    }
}

#[test]
fn machines_may_stall_be_kicked_and_fail_their_steps() {
    let steps = step(1.0, "server", "stall = 0.05")
        + &step(1.2, "alice", "stall = 0.25")
        + &step(1.3, "all", "expect = 'Level.TimeSeconds < 0'")
        + &step(1.86, "server", "do = 'bob.Destroy();'")
        + &step(2.5, "server", "do = 'alice.Destroy();'")
        + &step(2.9, "alice", "do = 'Log(1);'");
    let (_, failures, _) = check_talkers(&steps, FaultPolicy::GoOn);
    assert_eq!(failures.matches("does not hold").count(), 3, "{failures}");
    assert!(failures.contains("it has left, or been kicked"), "{failures}");
}

#[test]
fn nothing_is_recorded_of_machines_that_have_played_past_a_halt() {
    for on in ["server", "alice"] {
        let steps = step(1.04, on, "do = 'alice.Spin();'")
            + &step(1.06, "all", "expect = 'Level.TimeSeconds < 0'");
        let (records, failures, fatal_faults) = check_talkers(&steps, FaultPolicy::HaltAtRunaway);
        assert_eq!((failures.lines().count(), fatal_faults), (1, 1), "{failures}");
        assert_eq!(records.last().unwrap().event.kind(), EventKind::Warn);
    }
}

#[test]
fn the_warning_of_a_long_backlog_comes_in_its_own_tick() {
    let (records, ..) =
        check_talkers(&step(1.02, "server", "do = 'alice.Flood();'"), FaultPolicy::GoOn);
    assert!(records.iter().any(|record| format!("{:?}", record.event).contains("8 MiB")));
}
