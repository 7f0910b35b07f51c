//! `uscript explore` on mods that have no scenario, and its limits and reports.

mod common;

use common::findings::{explore, faulty, marks, mended, places};
use common::fixture::{self, Case};
use common::{Demo, on_the_game};
use serde_json::Value;

fn cases() -> Vec<Case> {
    fixture::parse(include_str!("autopilot/cases.txt"))
}

fn case(words: &str) -> Case {
    cases().into_iter().find(|case| case.name.contains(words)).unwrap()
}

/// The mod of `case`, and the arguments that explore it.
fn mod_of(case: &Case, version: fn(&str) -> String) -> (Demo, Vec<&'static str>) {
    let edited = |text: &str| text.lines().map(version).collect::<Vec<_>>().join("\n");
    let files: Vec<_> =
        case.files.iter().map(|(path, text)| (path.clone(), edited(text))).collect();
    if !case.command.is_empty() {
        return (on_the_game(&files), vec!["Mod", "--engine", "Game", "--runs", "6"]);
    }
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    (Demo::new(&files), vec![".", "--runs", "40"])
}

#[test]
fn each_bug_is_found_with_a_short_replay_and_is_gone_once_mended() {
    for case in cases() {
        let (demo, arguments) = mod_of(&case, faulty);
        let findings = explore(&demo, &arguments);
        assert_eq!(places(&findings), marks(&case), "{}: {findings:#?}", case.name);
        let replay = findings[0]["replay"].as_str().unwrap();
        let text = demo.read(replay);
        assert!(text.matches("[[step]]").count() <= 6, "{text}");
        assert!(text.matches("[[actor]]").count() <= 2, "{text}");
        let again = explore(&demo, &[replay, "--runs", "1", "--out", "again"]);
        assert_eq!(again[0]["code"], findings[0]["code"], "{}", case.name);

        let (demo, arguments) = mod_of(&case, mended);
        assert_eq!(explore(&demo, &arguments), [] as [Value; 0], "{}", case.name);
    }
}

#[test]
fn threads_change_nothing_and_the_seed_does() {
    let (demo, arguments) = mod_of(&case("many triggers"), faulty);
    let [one, five, reseeded] =
        [["--threads", "1"], ["--threads", "5"], ["--seed", "2"]].map(|flag| {
            let findings = explore(&demo, &[&arguments[..], &flag].concat());
            (demo.read(findings[0]["replay"].as_str().unwrap()), findings)
        });
    assert_eq!(one, five);
    assert_ne!(one.0, reseeded.0);
    let shard = explore(&demo, &[".", "--runs", "80", "--shard", "2/2"]);
    assert_eq!(shard[0]["runs"], 40);
}

#[test]
fn the_autopilot_plays_along_only_if_asked() {
    let (demo, _) = mod_of(&case("only the code knows"), faulty);
    demo.write("scenario.toml", "[[client]]\nname = 'ann'\ncontroller = 'Caller'");
    let alone = demo.run(&["explore", ".", "--runs", "40"]).expect_status(0);
    assert!(alone.stderr.contains("Ran 0 of your 1 function (0%)"), "{}", alone.stderr);
    assert!(alone.stderr.ends_with("Caller: 1 of 1\n"), "{}", alone.stderr);

    let findings = explore(&demo, &[".", "--runs", "40", "--auto", "--coverage", "lcov.info"]);
    let replay = demo.read(findings[0]["replay"].as_str().unwrap());
    assert!(replay.contains("command = \"Order borscht 417\""), "{replay}");
    assert!(demo.read("lcov.info").contains("FNH:1"));
}

#[test]
fn a_time_limit_ends_an_endless_search_with_its_findings() {
    let (demo, _) = mod_of(&case("listen host"), faulty);
    assert_eq!(explore(&demo, &[".", "--time", "3"])[0]["code"], "duplicate-actor");
}

#[cfg(unix)]
#[test]
fn a_finding_is_announced_with_its_replay_and_survives_ctrl_c() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let (demo, _) = mod_of(&case("listen host"), faulty);
    let mut command = demo.command(&["explore", ".", "--time", "60", "--format", "jsonl"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let news = lines.next().unwrap().unwrap();
    assert!(news.starts_with("Found duplicate-actor at Lamp.uc:5: "), "{news}");
    // This replay has not been shrunk, and shows the same all the same.
    let replay = "findings/duplicate-actor-Lamp-line-5.toml";
    demo.write("findings/first.toml", demo.read(replay));

    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let found: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(found["replay"], replay);
    assert_eq!(explore(&demo, &["findings/first.toml", "--runs", "1"])[0]["line"], 5);
}

#[test]
fn findings_and_lints_are_written_as_sarif() {
    let (demo, _) = mod_of(&case("listen host"), faulty);
    demo.write("Odd name/Classes/Lamp.uc", demo.read("Lamp.uc"));
    demo.write("Odd name/Classes/Glow.uc", demo.read("Glow.uc"));
    for (command, status, rule, level) in [
        (&["explore", "Odd=Odd name", "--runs", "20"][..], 1, "duplicate-actor", "error"),
        (&["check", "Odd=Odd name"], 0, "double-spawn", "warning"),
    ] {
        let output = demo.run(&[command, &["--format", "sarif"]].concat()).expect_status(status);
        let document: Value = serde_json::from_str(&output.stdout).unwrap();
        assert_eq!(document["version"], "2.1.0");
        let run = &document["runs"][0];
        assert_eq!(run["tool"]["driver"]["rules"][0]["id"], rule);
        let result = &run["results"][0];
        assert_eq!((&result["ruleId"], &result["level"]), (&rule.into(), &level.into()));
        let location = &result["locations"][0]["physicalLocation"];
        assert_eq!(location["artifactLocation"]["uri"], "Odd%20name/Classes/Lamp.uc");
        assert_eq!(location["region"]["startLine"], 5);
    }
}

#[test]
fn a_folder_without_scripts_is_refused() {
    let demo = Demo::new(&[("Empty/readme.txt", "")]);
    assert!(demo.run(&["explore", "Empty"]).expect_status(2).stderr.contains("has no scripts"));
}
