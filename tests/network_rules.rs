//! The engine's rules that concern the network: kicks, relevancy, first updates and limits.
//!
//! Each case of the fixtures is a package whose scenario must hold. The case's body has a line for
//! each warning that the run must trace, with a part of its text, and no other warning may come.

mod common;

use common::{Demo, fixture};

fn assert_holds_and_warns(demo: &Demo, arguments: &[&str], case: &fixture::Case) {
    let output = demo.run(&[arguments, &["--format", "jsonl", "--only", "warn"]].concat());
    assert_eq!(output.status, 0, "{}\n{}", case.name, output.stderr);
    let warnings = output.json();
    let expected: Vec<&str> = case.body.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(warnings.len(), expected.len(), "{}: {warnings:#?}", case.name);
    for (warning, part) in warnings.iter().zip(expected) {
        assert!(warning["text"].as_str().unwrap().contains(part), "{}: {warning}", case.name);
    }
}

#[test]
fn on_the_built_in_packages() {
    for case in fixture::parse(include_str!("network_rules/built-in.txt")) {
        assert_holds_and_warns(&Demo::of_case(&[], &case), &["run", "."], &case);
    }
}

#[test]
fn on_a_games_own_engine() {
    for case in fixture::parse(include_str!("network_rules/game.txt")) {
        let demo = Demo::game_and_mod();
        for (path, text) in &case.files {
            demo.write(format!("Case/{path}"), text);
        }
        assert_holds_and_warns(&demo, &["run", "Case", "--engine", "Game"], &case);
    }
}

fn built_in_case(name: &str) -> Demo {
    let cases = fixture::parse(include_str!("network_rules/built-in.txt"));
    Demo::of_case(&[], cases.iter().find(|case| case.name == name).unwrap())
}

#[test]
fn a_golden_does_not_depend_on_the_limits_of_a_real_server() {
    let demo = built_in_case("too many calls");
    demo.run(&["test", "--bless"]).expect_status(0);
    let golden = demo.read("scenario.golden");
    assert!(golden.contains("ServerPing") && !golden.contains("would drop"));
}

#[test]
fn a_kick_is_no_finding() {
    built_in_case("kick").run(&["explore", ".", "--runs", "30"]).expect_status(0);
}
