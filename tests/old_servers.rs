//! The examples and `Abilities` behave on a server that has been up for a month or a year as they
//! do on a new one.

mod common;

use std::path::Path;

const DAY: u64 = 24 * 60 * 60;

/// Plays each scenario of a folder of the project with that uptime, and requires its steps to hold.
fn assert_steps_hold(folder: &str, days: u64) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let aged = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir(&folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        if !name.ends_with("scenario.toml") {
            continue;
        }
        let mut scenario: toml::Table = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        let own = toml::Value::from(vec!["."]);
        let packages = scenario.get("packages").unwrap_or(&own).as_array().unwrap().iter();
        let packages: Vec<String> = packages
            .map(|package| folder.join(package.as_str().unwrap()).display().to_string())
            .collect();
        scenario.insert("packages".into(), packages.into());
        // The odd third of a second is what a float would round away.
        scenario.insert("uptime".into(), ((days * DAY) as f64 + 0.333).into());
        std::fs::write(aged.path().join(name), scenario.to_string()).unwrap();
    }
    let output = common::in_project(&["test", aged.path().to_str().unwrap()]).expect_status(0);
    assert!(output.stdout.ends_with(" passed, 0 failed\n"), "{}", output.stdout);
}

#[test]
fn the_examples_that_keep_time_work_after_30_and_400_days() {
    for days in [30, 400] {
        for example in [
            "arena",
            "elevator",
            "fireball-duel",
            "flute",
            "music-show",
            "predicted-movement",
            "timestamp-spider",
        ] {
            assert_steps_hold(&format!("scripts/{example}"), days);
        }
    }
}

#[test]
fn abilities_work_after_30_and_400_days() {
    for days in [30, 400] {
        assert_steps_hold("tests/scenarios/abilities", days);
    }
}
