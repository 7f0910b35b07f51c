//! `uscript run`: the trace, its flags, and the exit status.

mod common;

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use common::{Demo, in_project, output_of, uscript};

const CHATTER: &str = r#"
class Main extends Actor;
simulated event PostBeginPlay() { Log("dice" @ Rand(1000000)); }
defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
"#;

fn spider(flags: &[&str]) -> common::Output {
    in_project(&[&["run", "scripts/spider"], flags].concat())
}

/// When `machine` traced the spider's entering `state`.
fn time_of_state(output: &common::Output, machine: &str, state: &str) -> f64 {
    let found = output
        .json()
        .into_iter()
        .find(|line| line["on"] == machine && line["kind"] == "state" && line["text"] == state);
    found.unwrap()["t"].as_f64().unwrap()
}

#[test]
fn the_text_trace_has_aligned_columns() {
    let output = spider(&[]).expect_status(0);
    let column_starts = |line: &str| -> Vec<usize> {
        let starts = (2..line.len())
            .filter(|&at| line[..at].ends_with("  ") && !line[at..].starts_with(' '));
        starts.take(4).collect()
    };
    let first = column_starts(output.stdout.lines().next().unwrap());
    assert_eq!(first.len(), 4);
    assert!(output.stdout.lines().all(|line| column_starts(line) == first), "{}", output.stdout);
    assert!(
        output
            .stdout
            .lines()
            .any(|line| line.split_whitespace().eq(["2.160", "bob", "Boris", "state", "Rising"]))
    );
}

#[test]
fn each_machine_has_a_colour_unless_none_is_wanted() {
    let run = |variables: &[(&str, &str)]| {
        let mut command = uscript();
        output_of(
            command
                .current_dir(env!("CARGO_MANIFEST_DIR"))
                .args(["run", "scripts/spider"])
                .envs(variables.iter().copied()),
        )
        .stdout
    };
    let coloured = run(&[("CLICOLOR_FORCE", "1")]);
    let colour_of = |machine: &str| {
        coloured[..coloured.find(&format!("m{machine} ")).unwrap()]
            .rsplit('[')
            .next()
            .unwrap()
            .to_owned()
    };
    let colours: std::collections::BTreeSet<String> =
        ["server", "alice", "bob"].map(colour_of).into();
    assert_eq!(colours.len(), 3);
    assert!(!run(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
    assert!(!run(&[]).contains('\x1b'), "a pipe gets no colours");
}

#[test]
fn json_lines_are_in_time_order_and_only_selects_kinds() {
    let lines = spider(&["--format", "jsonl", "--only", "anim,sound"]).expect_status(0).json();
    assert!(lines.is_sorted_by(|a, b| a["t"].as_f64() <= b["t"].as_f64()));
    assert!(lines.iter().all(|line| line["kind"] == "anim" || line["kind"] == "sound"));
    assert_eq!(
        lines[0],
        serde_json::json!({
            "t": 2.5, "on": "server", "actor": "Boris",
            "kind": "anim", "text": "Rise", "offset": 0.0
        })
    );
}

#[test]
fn the_same_seed_gives_the_same_bytes_and_another_does_not() {
    let lossy = |seed: &str| spider(&["--seed", seed, "--jitter", "80ms", "--loss", "0.3"]).stdout;
    assert_eq!(lossy("7"), lossy("7"));
    assert_ne!(lossy("7"), lossy("8"));
}

#[test]
fn each_machine_draws_its_own_random_numbers() {
    let output = Demo::new(&[("Main.uc", CHATTER)]).run(&[
        "run",
        "Main.uc",
        "--clients",
        "2",
        "--only",
        "log",
        "--format",
        "jsonl",
    ]);
    let lines = output.expect_status(0).json();
    assert_eq!(
        lines.iter().map(|line| line["on"].as_str().unwrap()).collect::<Vec<_>>(),
        ["server", "client1", "client2"]
    );
    assert_eq!(
        lines
            .iter()
            .map(|line| line["text"].to_string())
            .collect::<std::collections::BTreeSet<_>>()
            .len(),
        3
    );
}

#[test]
fn network_flags_override_every_client() {
    let slow = spider(&["--latency", "200ms", "--format", "jsonl"]).expect_status(0);
    assert_eq!(
        [time_of_state(&slow, "alice", "Rising"), time_of_state(&slow, "bob", "Rising")],
        [2.2, 2.2]
    );
    let jittery = spider(&["--latency", "0", "--jitter", "0.15", "--format", "jsonl"]);
    assert!((2.01..2.17).contains(
        &time_of_state(&jittery, "alice", "Rising").max(time_of_state(&jittery, "bob", "Rising"))
    ));
    let cut = spider(&["--loss", "1", "--format", "jsonl"]);
    assert!(cut.json().iter().all(|line| line["on"] == "server"));
}

#[test]
fn clients_and_duration_flags_cut_a_scenario_down() {
    let lines =
        spider(&["--clients", "1", "--duration", "3", "--format", "jsonl"]).expect_status(0).json();
    assert!(lines.iter().all(|line| line["on"] != "bob" && line["t"].as_f64().unwrap() <= 3.0));
    assert!(lines.iter().any(|line| line["on"] == "alice"));
}

#[test]
fn wrong_usage_and_unreadable_input_give_status_2() {
    assert!(spider(&["--latency", "50"]).expect_status(2).stderr.contains("50ms"));
    assert!(spider(&["--only", "stat"]).expect_status(2).stderr.contains("state"));
    assert!(in_project(&["run", "no-such.toml"]).expect_status(2).stderr.contains("no-such.toml"));
    assert!(in_project(&["run", "docs"]).expect_status(2).stderr.contains("no scenario.toml"));
}

#[test]
fn a_step_for_a_client_that_is_not_in_the_game_is_an_error_unless_it_came_by_all() {
    let scenario = |on: &str| {
        format!(
            "[[client]]\nname = \"alice\"\njoin = 3\n[[step]]\nat = 1\non = \"{on}\"\n\
             do = \"Log(1);\"\n"
        )
    };
    let demo = Demo::new(&[("named.toml", &scenario("alice")), ("all.toml", &scenario("all"))]);
    assert!(
        demo.run(&["run", "named.toml"])
            .expect_status(1)
            .stderr
            .contains("`alice` is not in the game at 1 s")
    );
    let logs = demo
        .run(&["run", "all.toml", "--only", "log", "--format", "jsonl"])
        .expect_status(0)
        .json();
    assert_eq!(logs.len(), 1);
}

#[test]
fn script_text_cannot_control_the_terminal() {
    let demo = Demo::new(&[(
        "Main.uc",
        "class Main extends Actor;\nevent BeginPlay() { Log(Chr(27) $ \"[2J\" $ Chr(10) $ \"x\"); \
         }",
    )]);
    let output = demo.run(&["run", "Main.uc", "--only", "log"]).expect_status(0);
    assert!(output.stdout.ends_with("\\u{1b}[2J\\nx\n"), "{}", output.stdout);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let demo = Demo::new(&[(
        "Main.uc",
        "class Main extends Actor;\nevent Tick(float Delta) { Log(Level.TimeSeconds); }",
    )]);
    let mut child = demo
        .command(&["run", "Main.uc", "--duration", "1000"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), &done.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn a_scenario_alone_can_use_the_abilities_package() {
    let scenario = "[[actor]]\nclass = \"AbilitySystem\"\nname = \"S\"\n[[step]]\nat = 1\n\
        expect = \"S != None\"\n";
    let demo = Demo::new(&[("Main.uc", CHATTER), ("scenario.toml", scenario)]);
    assert!(demo.run(&["run", "."]).expect_status(0).stdout.contains("AbilitySystem"));
}

#[test]
fn a_slow_run_gives_the_same_trace_on_any_number_of_threads() {
    // Its ticks are slow enough to be shared among threads.
    let script = "class Main extends Actor;
        var int Roll;
        replication { reliable if (Role == ROLE_Authority) Roll; }
        simulated event Tick(float Seconds)
        {
            local int I, Sum;
            for (I = 0; I < 2000; I++) Sum += Rand(10);
            if (Role == ROLE_Authority) Roll = Sum; else Log(Roll @ Sum);
        }
        defaultproperties { RemoteRole=ROLE_SimulatedProxy bAlwaysRelevant=True }";
    let demo = Demo::new(&[("Main.uc", script)]);
    let [one, four] = ["1", "4"].map(|threads| {
        let flags = ["--clients", "3", "--loss", "0.1", "--duration", "6", "--threads", threads];
        demo.run(&[&["run", "Main.uc"], &flags[..]].concat()).expect_status(0).stdout
    });
    assert!(one.lines().count() > 1000, "{one}");
    assert!(one == four);
}
