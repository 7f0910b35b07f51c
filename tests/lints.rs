//! The lints of `uscript check`, and the ways to silence them.
//!
//! Each file in `lints/` is a fixture whose cases are named after a warning. Exactly the lines that
//! end in `// warns` get that warning. A case with `--engine Game` has the built-in packages there
//! as a game's, and its own in folders beside that.

mod common;

use common::{Demo, Output, fixture};

const PROXY: (&str, &str) = (
    "Proxy.uc",
    "class Proxy extends Actor;\ndefaultproperties\n{\n    RemoteRole=ROLE_SimulatedProxy\n}\n",
);

/// `file:line code` for each diagnostic.
fn found(output: &Output) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    output
        .json()
        .iter()
        .map(|one| format!("{}:{} {}", text(&one["file"]), one["line"], text(&one["code"])))
        .collect()
}

fn check(demo: &Demo, flags: &[&str]) -> Output {
    demo.run(&[&["check", "--format", "jsonl"], flags].concat())
}

fn warns_where_marked(text: &str, code: &str) {
    for mut case in fixture::parse(text) {
        assert_eq!(case.name, code);
        // Warnings come in the order of their files' paths.
        case.files.sort();
        let mut marked = Vec::new();
        for (path, text) in &case.files {
            for (number, line) in (1..).zip(text.lines()) {
                if line.ends_with("// warns") {
                    marked.push(format!("{path}:{number} {code}"));
                }
            }
        }
        assert!(!marked.is_empty());
        let output = if case.command.is_empty() {
            check(&Demo::of_case(&[PROXY], &case), &[])
        } else {
            check_on_game(&case)
        };
        assert_eq!(found(&output.expect_status(0)), marked);
    }
}

fn check_on_game(case: &fixture::Case) -> Output {
    let demo = Demo::of_case(&[], case);
    demo.copy_in("scripts/builtin/Core", "Game/Core");
    demo.copy_in("scripts/builtin/Engine", "Game/Engine");
    for (class, member) in [
        ("Actor", "native final function AddToPackageMap(optional string Package);"),
        ("GameInfo", "var string MutatorClass;"),
    ] {
        let path = format!("Game/Engine/{class}.uc");
        let with_member = format!("\n{member}\ndefaultproperties");
        demo.write(&path, demo.read(&path).replacen("\ndefaultproperties", &with_member, 1));
    }
    let folders = case.files.iter().filter_map(|(path, _)| path.split('/').next());
    let mut arguments: Vec<&str> = folders.filter(|&folder| folder != "Game").collect();
    arguments.extend(case.command.iter().map(String::as_str));
    check(&demo, &arguments)
}

macro_rules! rules {
    ($($test:ident: $code:literal,)*) => {$(
        #[test]
        fn $test() {
            warns_where_marked(include_str!(concat!("lints/", $code, ".txt")), $code);
        }
    )*};
}

rules! {
    unreplicated_variable: "unreplicated-variable",
    unlisted_rpc: "unlisted-rpc",
    replicated_config: "replicated-config",
    replicated_array: "replicated-array",
    read_before_replication: "read-before-replication",
    missing_net_notify: "missing-net-notify",
    non_simulated_receiver: "non-simulated-receiver",
    override_drops_simulated: "override-drops-simulated",
    non_simulated_result: "non-simulated-result",
    non_simulated_state: "non-simulated-state",
    server_only_timer: "server-only-timer",
    unpredicted_state: "unpredicted-state",
    local_clock: "local-clock",
    game_on_client: "game-on-client",
    reversed_condition: "reversed-condition",
    missing_repnotify: "missing-repnotify",
    misspelt_event: "misspelt-event",
    random_in_receiver: "random-in-receiver",
    double_spawn: "double-spawn",
    unsent_package: "unsent-package",
    bool_array: "bool-array",
    length_update: "length-update",
}

#[test]
fn the_traps_of_a_game_are_none_on_the_built_in_packages() {
    let script = "class Main extends Actor; var array<bool> Seen; function F() { Seen.Length++; }";
    assert_eq!(check(&Demo::new(&[("Main.uc", script)]), &[]).expect_status(0).stdout, "");
}

#[test]
fn only_client_code_is_judged() {
    warns_where_marked(include_str!("lints/terms.txt"), "game-on-client");
}

fn ticking(statements: &str) -> Demo {
    let script = format!(
        "class Main extends Proxy;\nsimulated event Tick(float DeltaTime) {{\n{statements}\n}}"
    );
    Demo::new(&[PROXY, ("Main.uc", &script)])
}

#[test]
fn a_comment_silences_its_line_and_the_next() {
    let demo = ticking(
        "Level.Game.Reset(); // uscript: allow(double-spawn, game-on-client)
        Spawn(class'Proxy');
        Level.Game.Reset();
        // uscript: allow(local-clock)
        Spawn(class'Proxy');",
    );
    assert_eq!(found(&check(&demo, &[])), ["Main.uc:5 game-on-client", "Main.uc:7 double-spawn"]);
}

#[test]
fn flags_allow_and_deny_any_warning() {
    let demo = ticking("Level.Game.Reset();\ndo { Log(1); } while (bHidden);");
    assert_eq!(found(&check(&demo, &["--deny-warnings"]).expect_status(1)).len(), 2);
    let one_left = check(&demo, &["--deny-warnings", "--allow", "game-on-client"]).expect_status(1);
    assert_eq!(found(&one_left), ["Main.uc:4 endless-do"]);
    let none_left =
        check(&demo, &["--deny-warnings", "--allow", "game-on-client", "--allow", "endless-do"]);
    assert_eq!(none_left.expect_status(0).stdout, "");
}

#[test]
fn only_the_name_of_a_warning_can_be_allowed() {
    let demo = ticking("");
    for (name, hint) in [
        ("double-spwan", "Did you mean `double-spawn`?"),
        ("all", "local-clock"),
        ("syntax", "an error"),
    ] {
        let output = check(&demo, &["--allow", name]).expect_status(2);
        assert!(output.stderr.contains(hint), "{}", output.stderr);
    }
}

#[test]
fn an_error_cannot_be_silenced_and_holds_back_the_lints_of_its_own_class() {
    let demo = ticking("Level.Game.Reset();\nMissing(); // uscript: allow(unknown-function)");
    demo.write(
        "Other.uc",
        "class Other extends Proxy; simulated event Destroyed() { Level.Game.Reset(); }",
    );
    assert_eq!(
        found(&check(&demo, &[]).expect_status(1)),
        ["Main.uc:4 unknown-function", "Other.uc:1 game-on-client"]
    );
}

#[test]
fn run_does_not_lint() {
    let output = ticking("Level.Game.Reset();")
        .run(&["run", "Main.uc", "--duration", "0.1"])
        .expect_status(0);
    assert!(!output.stderr.contains("game-on-client"), "{}", output.stderr);
}

#[test]
fn an_engine_gives_facts_and_hud_code_but_no_warnings() {
    let demo = Demo::new(&[]);
    demo.copy_in("scripts/builtin/Core", "Game/Core");
    demo.copy_in("scripts/builtin/Engine", "Game/Engine");
    demo.write(
        "Game/Engine/HUD.uc",
        "class HUD extends Info; function Draw() { Level.Game.Reset(); }",
    );
    demo.write(
        "Game/Engine/Beacon.uc",
        "class Beacon extends Projectile; function Reset() { SetTimer(1, true); } \
         function int Size() { return 8; }",
    );
    demo.write("Mod/Lamp.uc", "class Lamp extends Beacon;\nsimulated event Timer() { Log(1); }");
    demo.write(
        "Mod/Radar.uc",
        "class Radar extends HUD;
        function int Range() { return 8; }
        function Draw() { Log(Range()); if (Level.Game != None) Level.Game.Reset(); }
        function Mark(Beacon Seen) { Log(Seen.Size()); }
        function Score() { Level.Game.Reset(); }",
    );
    assert_eq!(
        found(&check(&demo, &["Mod", "--engine", "Game"])),
        [
            "Mod/Lamp.uc:2 server-only-timer",
            "Mod/Radar.uc:4 non-simulated-result",
            "Mod/Radar.uc:5 game-on-client"
        ]
    );
}

#[test]
fn a_long_chain_of_calls_is_followed_to_its_end() {
    let links: String =
        (0..30_000).map(|at| format!("simulated function F{at}() {{ F{}(); }} ", at + 1)).collect();
    let demo =
        ticking(&format!("F0(); }} {links}\nsimulated function F30000() {{ Level.Game.Reset();"));
    assert_eq!(found(&check(&demo, &[])), ["Main.uc:4 game-on-client"]);
}
