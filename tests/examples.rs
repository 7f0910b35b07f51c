//! Every scenario of the project passes: the examples in `scripts/`, and those in
//! `tests/scenarios/`.

mod common;

fn assert_all_pass(folder: &str) {
    let output = common::in_project(&["test", folder]).expect_status(0);
    assert!(output.stdout.ends_with(" passed, 0 failed\n"), "{}", output.stdout);
}

#[test]
fn the_examples_match_their_goldens() {
    assert_all_pass("scripts");
}

#[test]
fn the_test_scenarios_hold() {
    assert_all_pass("tests/scenarios");
}

/// `test` fails any scenario with a fatal fault, so this one is played with `run`.
#[test]
fn a_prediction_that_faults_on_the_server_is_rejected() {
    let folder = "tests/scenarios/prediction";
    let output =
        common::in_project(&["run", &format!("{folder}/fatal-fault.toml")]).expect_status(0);
    assert!(output.stdout.contains(" reject "), "{}", output.stdout);
}

#[test]
fn the_examples_compile_without_a_warning() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts");
    for folder in std::fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()) {
        if !folder.ends_with("builtin") {
            assert!(folder.join("scenario.golden").exists(), "{} has no golden", folder.display());
            let output =
                common::in_project(&["check", folder.to_str().unwrap(), "--format", "jsonl"])
                    .expect_status(0);
            assert_eq!(output.stdout, "");
        }
    }
}
