//! The natives that only a game declares, and the command that lists them.
//!
//! Each case of `natives/cases.txt` adds declarations to a copy of the stand-in game, and runs its
//! `Main` on that. What it logs must be exactly what its `// expect:` comments say.

mod common;

use common::{Demo, fixture, in_project};

/// Adds declarations to a class of the game, or makes the class.
fn extend(demo: &Demo, path: &str, text: &str) {
    if !demo.folder().join(path).exists() {
        return demo.write(path, text);
    }
    let old = demo.read(path);
    let (members, defaults) = old.split_at(old.find("\ndefaultproperties").unwrap_or(old.len()));
    demo.write(path, format!("{members}\n{text}\n{defaults}"));
}

#[test]
fn each_native_gives_what_its_description_says() {
    for case in fixture::parse(include_str!("natives/cases.txt")) {
        let demo = Demo::game_and_mod();
        let mut expected = Vec::new();
        for (path, text) in &case.files {
            extend(&demo, path, text);
            expected
                .extend(text.lines().filter_map(|line| Some(line.split_once("// expect: ")?.1)));
        }
        let scenario = "engine = '../Game'\nduration = 0.1\n[[actor]]\nclass = 'Main'";
        demo.write("Test/scenario.toml", scenario);
        let arguments = ["run", "Test", "--format", "jsonl", "--only", "log,warn"];
        let logged = demo.run(&arguments).expect_status(0).texts();
        assert!(!expected.is_empty());
        assert_eq!(logged, expected, "{}", case.name);
    }
}

fn game_with_one_of_each() -> Demo {
    let demo = Demo::game_and_mod();
    let natives = "native final function StopMusic(int Song);\nnative final function KWake();
        // Ours takes a float, so it must not be bound to this.
        native final function KSetMass(string Mass);";
    extend(&demo, "Game/Engine/Actor.uc", natives);
    demo
}

#[test]
fn the_list_says_what_each_native_does_and_why() {
    let demo = game_with_one_of_each();
    let list =
        demo.run(&["natives", "--engine", "Game", "--format", "jsonl"]).expect_status(0).json();
    for (name, status, reason) in [
        ("Spawn", "works", None),
        ("VSize", "works", None),
        // This one is compiled to an op, and has no closure.
        ("&&", "works", None),
        ("StopMusic", "inert", Some("There is no music, speech or force feedback.")),
        ("KWake", "missing", Some("Karma, the game's rigid-body physics, is not simulated.")),
        ("CountPolygons", "unexplained", None),
        ("KSetMass", "unexplained", None),
    ] {
        let native = list.iter().find(|native| native["name"] == name).expect(name);
        assert_eq!((native["status"].as_str(), native["reason"].as_str()), (Some(status), reason));
    }
    assert!(list.iter().all(|native| native["name"] != "TriggerEvent"));

    let text = demo.run(&["natives", "--engine", "Game"]).expect_status(0);
    assert!(text.stdout.contains("\ninert        Actor.StopMusic(int)  There is no music"));
    assert_eq!(text.stdout.lines().count(), list.len());
    assert!(text.stderr.ends_with(" 1 missing, 4 unexplained.\n"), "{}", text.stderr);
}

#[test]
fn the_tables_list_several_games_as_one() {
    let demo = game_with_one_of_each();
    demo.copy_in("scripts/builtin/Core", "Sequel/Core");
    demo.copy_in("tests/engine/Game/Engine", "Sequel/Engine");
    extend(
        &demo,
        "Sequel/Engine/Actor.uc",
        "native function KWake();\nnative function bool KIsAwake();",
    );
    let arguments = ["natives", "--engine", "Game", "--engine", "Sequel", "--format", "markdown"];
    let output = demo.run(&arguments).expect_status(0);
    let table = "\n\n| Why it is missing | Natives |\n| --- | --- |\n\
        | Karma, the game's rigid-body physics, is not simulated. \
        | **Actor**: `KIsAwake`, `KWake`. |\n\n";
    assert!(output.stdout.contains(table), "{}", output.stdout);
    assert!(output.stderr.ends_with(" 2 missing, 4 unexplained.\n"), "{}", output.stderr);
}

#[test]
fn no_built_in_native_is_missing() {
    let summary = in_project(&["natives"]).expect_status(0).stderr;
    assert!(summary.ends_with(" 0 missing, 0 unexplained.\n"), "{summary}");
}

#[test]
fn a_folder_that_is_no_game_is_refused() {
    let output = Demo::game_and_mod().run(&["natives", "--engine", "Mod"]).expect_status(2);
    assert!(output.stderr.contains("has no packages `Core` and `Engine`"), "{}", output.stderr);
}
