//! Players who walk, shoot and see a HUD, and bots, on a stand-in for a game's own scripts.
//!
//! `matches/game.txt` is that game. Each case of `matches/cases.txt` is a mod whose scenario must
//! hold on it with no warning.

mod common;

use common::{fixture, on_the_game};

#[test]
fn each_case_holds_quietly() {
    let mut failures = String::new();
    for case in fixture::parse(include_str!("matches/cases.txt")) {
        let output =
            on_the_game(&case.files).run(&["run", "Mod", "--engine", "Game", "--only", "warn"]);
        if output.status != 0 || !output.stdout.is_empty() {
            failures += &format!("== {}\n{}{}", case.name, output.stdout, output.stderr);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn bad_input_says_what_to_do() {
    let demo = on_the_game(&[]);
    for (step, advice) in [
        ("input = { fire = true }", "input belongs to a player"),
        ("on = 'alice'\ninput = { foward = 1 }", "Did you mean `forward`?"),
        ("on = 'alice'\ninput = { forward = 2 }", "from -1 to 1"),
        ("on = 'alice'\ninput = { aim = 'alise' }", "Did you mean `alice`?"),
        ("on = 'alice'\ninput = { aim = '(X=far)' }", "this is not a place"),
    ] {
        demo.write(
            "Mod/scenario.toml",
            format!("[[client]]\nname = 'alice'\n[[step]]\nat = 1\n{step}"),
        );
        let output = demo.run(&["run", "Mod", "--engine", "Game"]).expect_status(1);
        assert!(output.stderr.contains(advice), "{}", output.stderr);
    }
    assert!(demo.run(&["run", "Mod"]).expect_status(1).stderr.contains("takes no input"));
}

#[test]
fn new_texts_and_menus_are_traced() {
    let demo = on_the_game(&[]);
    demo.write("Mod/Shop.uc", "class Shop extends GUIPage;");
    demo.write(
        "Mod/scenario.toml",
        r#"duration = 3
        [[client]]
        name = "alice"
        screen = "640x480"
        [[step]]
        at = 1
        do = "alice.Pawn.Health = 7;"
        [[step]]
        at = 2
        on = "alice"
        do = """
            assert(alice.Player.GUIController.OpenMenu("Mod.Shop"));
            assert(Shop(alice.Player.GUIController.ActivePage) != None);
            alice.Player.GUIController.CloseMenu();
        """"#,
    );
    let arguments =
        ["run", "Mod", "--engine", "Game", "--only", "draw,log,warn", "--format", "jsonl"];
    let texts = demo.run(&arguments).expect_status(0).texts();
    assert_eq!(texts, ["Health 100", "Health 7", "Menu opened: Mod.Shop", "Menu closed: Mod.Shop"]);
}
