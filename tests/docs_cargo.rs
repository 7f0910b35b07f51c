//! Runs the `cargo test` commands that the README and the manual give.
//!
//! Two of them cannot run from here: the whole suite would start itself again, and an ignored test
//! is too slow for it. `.ci/run` must have those word for word.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Cargo, without the variables that it has set for this test. Build scripts watch those, so with
/// them everything would be built again.
fn cargo() -> Command {
    let mut command = Command::new(env!("CARGO"));
    for (name, _) in std::env::vars() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|it| name.starts_with(it)) {
            command.env_remove(name);
        }
    }
    command
}

/// The commands on lines of their own, and those with arguments within a line of text.
fn commands() -> Vec<String> {
    let mut pages = vec![in_project("README.md")];
    pages.extend(in_project("docs").read_dir().unwrap().map(|entry| entry.unwrap().path()));
    let mut commands = Vec::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let text = fs::read_to_string(page).unwrap();
        for (index, part) in text.split("\n```").enumerate() {
            let candidates: Vec<&str> = if index % 2 == 1 {
                part.lines().map(|line| line.split('#').next().unwrap().trim()).collect()
            } else {
                part.split('`').skip(1).step_by(2).collect()
            };
            let tests = candidates.into_iter().filter(|line| line.contains("cargo test"));
            commands.extend(tests.map(str::to_owned));
        }
    }
    commands
}

#[test]
fn each_cargo_test_command_of_the_manual_runs_tests_and_passes() {
    let ci = fs::read_to_string(in_project(".ci/run")).unwrap();
    let mut ran = 0;
    for line in commands() {
        if line == "cargo test" || line.contains("--ignored") {
            assert!(ci.lines().any(|checked| checked == line), ".ci/run lacks `{line}`");
            continue;
        }
        let (settings, arguments) = line.split_once("cargo ").unwrap();
        let output = cargo()
            .current_dir(in_project(""))
            .envs(settings.split_whitespace().map(|setting| setting.split_once('=').unwrap()))
            .args(arguments.split_whitespace())
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "`{line}` fails:\n{stdout}\n{stderr}");
        assert!(!stdout.contains("ok. 0 passed"), "`{line}` selects no test");
        ran += 1;
    }
    assert!(ran > 0, "no command was found in the manual");
}
