//! A mod on a game's own scripts: `tests/engine` has a stand-in game, and a mod with its scenarios.

mod common;

use common::Demo;

#[test]
fn the_mods_scenarios_hold_and_match_their_goldens() {
    assert!(
        Demo::game_and_mod()
            .run(&["test", "Mod"])
            .expect_status(0)
            .stdout
            .ends_with("4 passed, 0 failed\n")
    );
}

#[test]
fn a_missing_native_warns_once_and_is_listed_at_the_end() {
    let demo = Demo::game_and_mod();
    for command in ["run", "test", "explore", "server"] {
        let listen: &[&str] = if command == "server" { &["--listen", "127.0.0.1:0"] } else { &[] };
        let runs: &[&str] = if command == "explore" { &["--runs", "1"] } else { &[] };
        let output = demo
            .run(&[&[command, "Mod/natives.scenario.toml"], listen, runs].concat())
            .expect_status(0);
        let list =
            "  3 × Actor.CountPolygons\n  1 × Actor.FinishRendering\n  1 × Actor.LitActors\n";
        assert!(output.stderr.contains(list), "{command}: {}", output.stderr);
    }
    let trace = demo
        .run(&["run", "Mod/natives.scenario.toml", "--format", "jsonl", "--only", "warn,log"])
        .json();
    assert_eq!(trace.iter().filter(|line| line["kind"] == "warn").count(), 3);
    let logs: Vec<_> = trace.iter().filter(|line| line["kind"] == "log").collect();
    assert_eq!(logs[0]["text"], "0 0");
    assert_eq!((&logs[0]["t"], &logs[1]["t"]), (&0.02.into(), &0.04.into()));
}

#[test]
fn the_flag_takes_the_place_of_the_key() {
    let demo = Demo::game_and_mod();
    demo.write(
        "Mod/scenario.toml",
        demo.read("Mod/scenario.toml").replace("engine = \"../Game\"", ""),
    );
    assert!(demo.run(&["run", "Mod"]).expect_status(1).stderr.contains("Mutator"));
    demo.run(&["run", "Mod", "--engine", "Game"]).expect_status(0);
    demo.run(&["explore", "Mod", "--engine", "Game", "--runs", "10"]).expect_status(0);
}

#[test]
fn the_game_can_refuse_a_player() {
    let demo = Demo::game_and_mod();
    demo.write("Mod/scenario.toml", "engine = \"../Game\"\n[[client]]\nname = \"mallory\"");
    assert!(
        demo.run(&["run", "Mod"])
            .expect_status(1)
            .stderr
            .contains("the game has refused it: banned")
    );
}

#[test]
fn mutators_need_a_games_own_engine() {
    let demo = Demo::new(&[
        ("Main.uc", "class Main extends Actor;"),
        ("scenario.toml", "mutators = [\"Main\"]"),
    ]);
    assert!(
        demo.run(&["run", "."]).expect_status(1).stderr.contains("this `Engine` has no mutators")
    );
}

/// The stand-in game, with `tests/engine/Rules`: a scenario for each of the engine's rules.
fn game_and_rules() -> Demo {
    let demo = Demo::game_and_mod();
    demo.copy_in("tests/engine/Rules", "Rules");
    demo
}

#[test]
fn the_rules_that_the_game_declares_hold() {
    let output = game_and_rules().run(&["test", "Rules"]).expect_status(0);
    assert!(output.stdout.ends_with("9 passed, 0 failed\n"), "{}", output.stdout);
}

#[test]
fn a_spawn_of_none_or_of_an_abstract_class_warns() {
    let demo = game_and_rules();
    demo.write(
        "Rules/scenario.toml",
        r#"engine = "../Game"
        step = [{ at = 0.1, do = "Spawn(None); Spawn(class'Actor'); Spawn(class'Target');" }]"#,
    );
    let warnings = demo.run(&["run", "Rules", "--format", "jsonl", "--only", "warn"]).texts();
    assert_eq!(
        warnings,
        ["Spawn failed because its class is None", "Spawn failed because 'Actor' is abstract"]
    );
}
