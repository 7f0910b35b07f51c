//! `uscript explore`: each finding on a faulty script and on its mended twin, and the command
//! around them.

mod common;

use common::findings::{explore, faulty, marks, mended, places};
use common::fixture::{self, Case};
use common::{Demo, in_project, on_the_game};

/// What each case's scenario has besides its own part.
const HEAD: &str = "duration = 6\n";
const TAIL: &str = r#"
[[actor]]
class = "Thing"
name = "It"
[[client]]
name = "alice"
[[client]]
name = "bob"
latency = "80ms"
"#;

fn cases() -> impl Iterator<Item = Case> {
    fixture::parse(include_str!("explore/cases.txt")).into_iter()
}

fn case(name: &str) -> Case {
    cases().find(|case| case.name == name).unwrap()
}

/// Writes the files of `case`, with each line passed through `version`: `faulty` or `mended`.
fn package(case: &Case, version: fn(&str) -> String) -> Demo {
    let demo = Demo::new(&[("scenario.toml", &format!("{HEAD}{TAIL}"))]);
    for (path, text) in &case.files {
        let text = text.lines().map(version).collect::<Vec<_>>().join("\n");
        if path.ends_with(".toml") {
            demo.write(path, format!("{HEAD}{text}{TAIL}"));
        } else {
            let (code, defaults) = text.split_once("defaultproperties\n{").unwrap_or((&text, "}"));
            let role = "RemoteRole=ROLE_SimulatedProxy";
            demo.write(path, format!("{code}\ndefaultproperties\n{{\n{role}\n{defaults}"));
        }
    }
    demo
}

#[test]
fn each_faulty_script_is_caught_and_its_replay_shows_the_same() {
    for case in cases().filter(|case| !marks(case).is_empty()) {
        let demo = package(&case, faulty);
        let findings = explore(&demo, &[".", "--runs", "20"]);
        assert_eq!(places(&findings), marks(&case), "{}: {findings:#?}", case.name);
        for found in findings {
            let replay = found["replay"].as_str().unwrap();
            demo.run(&["run", replay]).expect_status(0);
            let again = explore(&demo, &[replay, "--runs", "1", "--out", "again"]);
            let same = again.iter().find(|other| other["code"] == found["code"]).expect(&case.name);
            assert_eq!(
                (&same["message"], &same["values"]),
                (&found["message"], &found["values"]),
                "{}",
                case.name
            );
        }
    }
}

#[test]
fn each_mended_script_passes() {
    let runs = std::env::var("USCRIPT_RUNS").unwrap_or("40".to_owned());
    for case in cases() {
        let findings = explore(&package(&case, mended), &[".", "--runs", &runs]);
        assert!(findings.is_empty(), "{}: {findings:#?}", case.name);
    }
}

#[test]
fn the_reports_read_well() {
    let mut all = String::new();
    for case in cases().filter(|case| !marks(case).is_empty()) {
        let output = package(&case, faulty).run(&["explore", ".", "--runs", "10"]).expect_status(1);
        all += &format!("== {}\n{}\n", case.name, output.stderr);
    }
    let tips = fixture::parse(include_str!("autopilot/cases.txt")).pop().unwrap();
    let output =
        on_the_game(&tips.files).run(&["explore", "Mod", "--engine", "Game", "--runs", "4"]);
    all += &format!("== {}\n{}\n", tips.name, output.expect_status(1).stderr);
    // On a slow machine there are lines of progress too.
    let is_progress = |line: &&str| line.starts_with(char::is_numeric) && line.contains('/');
    let all: String = all.split_inclusive('\n').filter(|line| !is_progress(line)).collect();
    insta::assert_snapshot!("findings", all);
}

#[test]
fn the_toggle_spider_replays_for_a_late_joiner() {
    let out = tempfile::tempdir().unwrap();
    let arguments = [
        "explore",
        "scripts/spider",
        "--runs",
        "20",
        "--format",
        "jsonl",
        "--out",
        out.path().to_str().unwrap(),
    ];
    let findings = in_project(&arguments).expect_status(1).json();
    let found = findings.iter().find(|found| found["code"] == "late-join-mismatch").unwrap();
    assert!(found["message"].as_str().unwrap().contains("replays what is over"), "{found}");

    // Two clients are the fewest that can differ, and a perfect network is enough.
    let replay = std::fs::read_to_string(found["replay"].as_str().unwrap()).unwrap();
    assert_eq!(replay.matches("[[client]]").count(), 2, "{replay}");
    assert_eq!(replay.matches("latency = \"0ms\"").count(), 2, "{replay}");
    assert!(
        ["jitter", "loss", "arrival_spread", "clock_", "tick_rate"]
            .iter()
            .all(|key| !replay.contains(key)),
        "{replay}"
    );

    let trace = in_project(&["run", found["replay"].as_str().unwrap(), "--format", "jsonl"])
        .expect_status(0)
        .json();
    assert!(trace.iter().any(|line| line["t"] == found["t"]
        && line["on"] == found["machines"][1]
        && line["kind"] == "sound"));
}

#[test]
fn the_examples_on_the_shared_clock_are_quiet() {
    let (out, runs) =
        (tempfile::tempdir().unwrap(), std::env::var("USCRIPT_RUNS").unwrap_or("30".to_owned()));
    for example in
        ["scripts/timestamp-spider", "scripts/flute", "scripts/fireball-duel", "scripts/arena"]
    {
        in_project(&["explore", example, "--runs", &runs, "--out", out.path().to_str().unwrap()])
            .expect_status(0);
    }
}

#[test]
fn threads_change_nothing_and_shards_add_up() {
    let demo = package(&case("a reference that may arrive after its holder"), faulty);
    let [one, five] = ["1", "5"].map(|threads| {
        let findings = explore(&demo, &[".", "--runs", "31", "--threads", threads]);
        (demo.read(findings[0]["replay"].as_str().unwrap()), findings)
    });
    assert_eq!(one, five);
    let (replay, whole) = one;
    assert_eq!(whole[0]["race"], true);
    assert!(
        replay.contains("arrival_spread") && replay.matches("[[client]]").count() == 1,
        "{replay}"
    );

    let shards =
        ["1/3", "2/3", "3/3"].map(|shard| explore(&demo, &[".", "--runs", "31", "--shard", shard]));
    for field in ["runs", "runs_seen"] {
        assert_eq!(
            shards.iter().map(|shard| shard[0][field].as_u64().unwrap()).sum::<u64>(),
            whole[0][field]
        );
    }
    assert_ne!(shards[0][0]["replay"], shards[1][0]["replay"]);
    for wrong in ["0/3", "4/3", "1/0", "2"] {
        assert!(
            demo.run(&["explore", ".", "--shard", wrong])
                .expect_status(2)
                .stderr
                .contains("from `1/4` to `4/4`")
        );
    }
}

#[test]
fn a_failed_expect_counts_in_the_first_run_alone() {
    let demo = Demo::new(&[("Thing.uc", "class Thing extends Actor;")]);
    demo.write("scenario.toml", format!("{HEAD}[[step]]\nat = 1\nexpect = \"It.bHidden\"\n{TAIL}"));
    let findings = explore(&demo, &[".", "--runs", "5"]);
    assert_eq!(places(&findings), [("expect-failed".to_owned(), "scenario.toml".to_owned(), 4)]);
    assert_eq!(
        (&findings[0]["runs_seen"], &findings[0]["replay"]),
        (&1.into(), &"scenario.toml".into())
    );
    assert!(explore(&demo, &[".", "--runs", "5", "--shard", "2/2"]).is_empty());
}

#[test]
fn a_script_alone_gets_clients_and_no_file_of_the_user_is_replaced() {
    let demo = package(&case("an effect that both the server and the client spawn"), faulty);
    let taken = "findings/duplicate-actor-Thing-line-4.toml";
    demo.write(taken, "mine");
    let findings = explore(&demo, &["Thing.uc", "--runs", "3"]);
    assert_eq!(findings[0]["replay"], "findings/duplicate-actor-Thing-line-4.2.toml");
    assert_eq!(demo.read(taken), "mine");
    assert!(
        demo.run(&["explore", ".", "--out", taken])
            .expect_status(2)
            .stderr
            .contains("not a folder")
    );
}
