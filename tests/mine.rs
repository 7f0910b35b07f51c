//! Telling the user's events and warnings from a game's: `--mine`, `--deny-warnings` and filters.

mod common;

use common::Demo;

/// A class of the game's, which is busy and has a fault of its own.
const HERALD: &str = r#"class Herald extends Actor;
var Actor Nobody;

replication
{
    reliable if (Role == ROLE_Authority) Announce;
}

simulated function Announce(string News) { Log(News); }
function Stumble() { Nobody.Destroy(); }
function Recurse() { Recurse(); }
function PostBeginPlay() { SetTimer(1, true); }

function Timer()
{
    Log("the game rolls" @ Rand(1000));
    Announce("the game's news");
    Stumble();
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
}
"#;

const PATRON: &str = r#"class Patron extends Actor;

function PostBeginPlay() { SetTimer(2.5, false); }

function Timer()
{
    local Herald Herald;

    foreach DynamicActors(class'Herald', Herald)
    {
        Herald.Announce("my news");
        // More
    }
}
"#;

const SCENARIO: &str = "engine = '../Game'
duration = 4
[[client]]
name = 'alice'
[[actor]]
class = 'Herald'
name = 'Crier'
owner = 'alice'
at = 0.2
[[actor]]
class = 'Patron'
name = 'Medici'
";

/// A game and a mod, whose `Timer` also runs `more`.
fn modded(more: &str) -> Demo {
    let demo = Demo::new(&[("Game/Court/Herald.uc", HERALD), ("Mod/scenario.toml", SCENARIO)]);
    demo.copy_in("scripts/builtin/Core", "Game/Core");
    demo.copy_in("scripts/builtin/Engine", "Game/Engine");
    demo.write("Mod/Patron.uc", PATRON.replace("// More", more));
    demo
}

fn events(demo: &Demo, flags: &[&str]) -> Vec<String> {
    let output = demo.run(&[&["run", "Mod", "--format", "jsonl"], flags].concat()).expect_status(0);
    let words = |event: &serde_json::Value| {
        ["on", "actor", "kind", "text"].map(|key| event[key].as_str().unwrap()).join(" ")
    };
    output.json().iter().map(words).collect()
}

#[test]
fn mine_follows_the_users_code_through_the_game_and_across_the_network() {
    assert_eq!(
        events(&modded(""), &["--mine"]),
        [
            "server Medici spawn Patron",
            "alice Medici spawn Patron",
            "alice Crier rpc Announce",
            "alice Crier log my news"
        ]
    );
}

#[test]
fn a_golden_of_mine_survives_an_extra_random_number() {
    let demo = modded("");
    demo.write("Mod/all.scenario.toml", SCENARIO);
    demo.write("Mod/scenario.toml", format!("trace = 'mine'\n{SCENARIO}"));
    demo.run(&["test", "Mod", "--bless"]).expect_status(0);
    assert_eq!(demo.read("Mod/scenario.golden").lines().count(), 5);
    demo.write("Mod/Patron.uc", PATRON.replace("// More", "Rand(2);"));
    let output = demo.run(&["test", "Mod"]).expect_status(1);
    assert!(output.stdout.contains("FAILED  Mod/all.scenario.toml\nok      Mod/scenario.toml"));

    let filtered = demo.run(&["test", "Mod", "--filter", "MOD/SCEN"]).expect_status(0);
    assert!(filtered.stdout.ends_with("1 passed, 0 failed\n"));
    let none = demo.run(&["test", "Mod", "--filter", "nothing"]).expect_status(2);
    assert!(none.stderr.contains("--filter leaves none of 2 scenarios"));
}

#[test]
fn only_the_users_warnings_are_denied() {
    let clean = modded("");
    let output = clean.run(&["run", "Mod", "--deny-warnings"]).expect_status(0);
    assert!(output.stderr.contains("no warning in your code, and 3 in the game's"));
    clean.run(&["test", "Mod", "--bless", "--deny-warnings"]).expect_status(0);

    let faulty = modded("Herald.Stumble();");
    let summary = "1 warning in your code, and 3 in the game's\n  \
                   1 × Accessed None 'Nobody' in Patron.Timer at Mod/Patron.uc:12";
    assert!(faulty.run(&["run", "Mod", "--only", "log"]).expect_status(0).stderr.contains(summary));
    faulty.run(&["run", "Mod", "--deny-warnings"]).expect_status(1);
    let tested = faulty.run(&["test", "Mod", "--bless", "--deny-warnings"]).expect_status(1);
    assert!(tested.stderr.contains(summary), "{}", tested.stderr);
    assert!(!faulty.folder().join("Mod/scenario.golden").exists());

    let warnings = faulty.run(&["run", "Mod", "--only", "warn", "--format", "jsonl"]).json();
    let whose: Vec<_> = warnings.iter().map(|event| event["mine"].as_bool().unwrap()).collect();
    assert_eq!(whose, [false, false, true, false]);
}

#[test]
fn a_run_ends_by_saying_that_it_had_a_fatal_fault() {
    let output = modded("Herald.Recurse();").run(&["run", "Mod", "--only", "log"]).expect_status(0);
    let last = output.stderr.lines().last().unwrap();
    assert!(last.starts_with("The run had 1 fatal fault"), "{last}");
    assert!(last.ends_with("on `server` at 2.500 s: Infinite script recursion"), "{last}");
}

#[test]
fn actors_and_machines_filter_a_trace() {
    let demo = modded("");
    assert_eq!(
        events(&demo, &["--actor", "medici", "--on", "server"]),
        ["server Medici spawn Patron"]
    );
    let on_clients =
        events(&demo, &["--on", "clients", "--actor", "Crier,Medici", "--only", "spawn"]);
    assert_eq!(on_clients, ["alice Medici spawn Patron", "alice Crier spawn Herald"]);
    let misspelt = demo.run(&["run", "Mod", "--actor", "Cryer"]).expect_status(0);
    assert!(misspelt.stderr.contains("no event is of an actor `Cryer`. Did you mean `Crier`?"));
    let unknown = demo.run(&["run", "Mod", "--on", "bob"]).expect_status(2);
    assert!(unknown.stderr.contains("the machines of this run are server, alice"));
}
