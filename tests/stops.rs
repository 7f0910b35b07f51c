//! `stop` events, and the goldens that do and do not have them.

mod common;

use common::Demo;

const JESTER: &str = r#"class Jester extends Actor;

predicted function bool Leap()
{
    PlayAnim('Leap');
    PlaySound(Sound'Whoop');
    return Role < ROLE_Authority;
}

state Bowing
{
Begin:
    PlayAnim('Bow');
    FinishAnim();
    Log("bowed");
}

defaultproperties
{
    RemoteRole=ROLE_AutonomousProxy
    bAlwaysRelevant=True
}
"#;

/// Runs each piece of code at its time, on the machine `on`.
fn jester(on: &str, steps: &[(f64, &str)]) -> Demo {
    let mut scenario = "duration = 5\n[[client]]\nname = 'alice'\n\
                        [[actor]]\nclass = 'Jester'\nname = 'J'\nowner = 'alice'\nat = 0.5\n"
        .to_owned();
    for (at, code) in steps {
        scenario += &format!("[[step]]\nat = {at}\non = '{on}'\ndo = \"{code}\"\n");
    }
    Demo::new(&[("Jester.uc", JESTER), ("scenario.toml", &scenario)])
}

fn playbacks(demo: &Demo, on: &str) -> Vec<String> {
    let output = demo.run(&["run", ".", "--only", "anim,sound,stop", "--on", on]).expect_status(0);
    let without_names = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        format!("{} {}", words[0], words[3..].join(" "))
    };
    output.stdout.lines().map(without_names).collect()
}

#[test]
fn an_animation_stops_only_if_it_is_cut_short() {
    let demo = jester(
        "server",
        &[
            (1.0, "J.PlayAnim('A'); J.PlayAnim('Aside', , , 1);"),
            (1.5, "J.LoopAnim('B');"),
            (1.7, "J.AnimStopLooping();"),
            (3.0, "J.PlayAnim('C');"),
            (3.2, "J.StopAnimating(); J.StopAnimating();"),
        ],
    );
    assert_eq!(
        playbacks(&demo, "server"),
        [
            "1.000 anim A",
            "1.000 anim Aside",
            "1.500 stop A (anim)",
            "1.500 anim B",
            "2.500 stop B (anim)",
            "3.000 anim C",
            "3.200 stop C (anim)",
        ]
    );
}

#[test]
fn a_sound_is_replaced_in_its_slot_on_every_machine() {
    let demo = jester(
        "server",
        &[
            (1.0, "J.PlaySound(Sound'A', SLOT_Talk); J.PlaySound(Sound'Free');"),
            (1.2, "J.PlaySound(Sound'Polite', SLOT_Talk, , true);"),
            (1.5, "J.PlaySound(Sound'B', SLOT_Talk); J.PlaySound(Sound'Free');"),
            (3.0, "J.PlaySound(Sound'C', SLOT_Talk);"),
        ],
    );
    for (on, stop) in [("server", "1.500 stop A (sound)"), ("alice", "1.560 stop A (sound)")] {
        let mut stops = playbacks(&demo, on);
        stops.retain(|line| line.contains("stop"));
        assert_eq!(stops, [stop]);
    }
}

#[test]
fn a_rejection_stops_what_the_prediction_played() {
    let demo = jester("alice", &[(1.0, "J.LoopAnim('Idle');"), (2.0, "J.Leap();")]);
    assert_eq!(
        playbacks(&demo, "alice"),
        [
            "1.000 anim Idle",
            "2.000 stop Idle (anim)",
            "2.000 anim Leap",
            "2.000 sound Whoop",
            "2.120 stop Whoop (sound)",
            "2.120 stop Leap (anim, and Idle goes on)",
        ]
    );
}

#[test]
fn an_animation_that_would_be_over_does_not_start() {
    let since = |ago| {
        jester(
            "server",
            &[(2.0, &format!("J.GotoStateSince('Bowing', Level.ServerTime - {ago});"))],
        )
    };
    assert_eq!(playbacks(&since(0.75), "server"), ["2.000 anim Bow (from 0.75 s)"]);
    assert_eq!(playbacks(&since(1.0), "server"), [""; 0]);
}

#[test]
fn a_golden_of_format_1_is_compared_without_stops_until_it_is_blessed() {
    let demo = jester(
        "server",
        &[
            (1.0, "J.PlayAnim('A'); J.StopAnimating();"),
            (2.0, "J.GotoStateSince('Bowing', Level.ServerTime - 1);"),
        ],
    );
    demo.write("scenario.golden", include_str!("stops/format-1.golden"));
    demo.run(&["test"]).expect_status(0);
    demo.run(&["test", "--bless"]).expect_status(0);
    let blessed = demo.read("scenario.golden");
    assert!(blessed.starts_with("uscript golden 2\n") && blessed.contains("stop    A (anim)\n"));
    demo.write("scenario.golden", blessed.replace("stop    A", "stop    B"));
    demo.run(&["test"]).expect_status(1);
}

#[test]
fn stops_are_all_there_when_nothing_else_is_printed() {
    let demo = jester("alice", &[(2.0, "J.Leap();")]);
    let stopped = demo.run(&["run", ".", "--only", "stop", "--format", "jsonl"]).texts();
    assert_eq!(stopped, ["Whoop", "Leap"]);
}
