//! Typed commands and changes of level, on the built-in packages.

mod common;

use common::{Demo, Output};

const TYPIST: &str = r#"class Typist extends PlayerController config;
var config int Volume;
var int Marks[3];
replication { reliable if (Role < ROLE_Authority) Order; }
exec function Order(string Text) { Log(Level.NetMode @ Text); }
exec function Mix(int N, bool B, name Word, Vector V, class<Actor> Kind, optional float F)
{
    Log(N @ B @ Word @ V @ Kind @ F);
}
exec function Who() { Log("controller"); }
state Asleep { exec function Wake() { Log("awake"); } }"#;

const BODY: &str = r#"class Body extends Pawn;
simulated exec function Who() { Log("pawn"); }
simulated exec function Wave() { Log("wave"); }"#;

const ARENA: &str = r#"class Arena extends GameInfo;
event InitGame(string Options, out string Error) { Log("start" @ Class.Name $ Options); }
exec function Rules() { Log("rules"); }"#;

/// Each step is its time, its machine, its key and that key's text.
fn play(steps: &[(f64, &str, &str, &str)]) -> Output {
    let mut scenario = "game = 'Arena'\noptions = ['Goal=3']\nduration = 6\n[[client]]\n\
                        name = 'alice'\ncontroller = 'Typist'\npawn = 'Body'\n"
        .to_owned();
    for (at, on, key, text) in steps {
        scenario += &format!("[[step]]\nat = {at}\non = '{on}'\n{key} = '''{text} '''\n");
    }
    let demo = Demo::new(&[
        ("Typist.uc", TYPIST),
        ("Body.uc", BODY),
        ("Arena.uc", ARENA),
        ("Duel.uc", "class Duel extends Arena;"),
        ("scenario.toml", &scenario),
    ]);
    demo.run(&["run", ".", "--only", "log,warn", "--format", "jsonl"])
}

/// The trace after the first level's own line.
fn texts(output: Output) -> Vec<String> {
    let lines = output.expect_status(0).json().into_iter().skip(1);
    lines.map(|line| format!("{} {}", line["on"], line["text"]).replace('"', "")).collect()
}

#[test]
fn the_first_receiver_takes_a_command() {
    let output = play(&[
        (1.0, "alice", "command", "who | WAVE | order two  words"),
        (2.0, "server", "command", "rules"),
        (3.0, "alice", "do", "alice.GotoState('Asleep'); alice.ConsoleCommand(\"wake\");"),
    ]);
    let expected =
        ["alice controller", "alice wave", "server 1 two  words", "server rules", "alice awake"];
    assert_eq!(texts(output), expected);
}

#[test]
fn words_become_arguments() {
    let output = play(&[(1.0, "alice", "command", "mix -4 on Red 1,2,3 Engine.Pawn")]);
    assert_eq!(texts(output), ["alice -4 True Red 1.00,2.00,3.00 Engine.Pawn 0.00"]);
}

#[test]
fn set_changes_the_default_and_the_objects_of_one_machine() {
    let output = play(&[
        (1.0, "alice", "command", "set Typist Marks[1] 8 | get Demo.Typist Marks[1]"),
        (2.0, "all", "do", "Log(alice.Marks[1]);"),
    ]);
    assert_eq!(texts(output), ["alice 8", "server 0", "alice 8"]);
}

#[test]
fn a_bad_command_says_what_to_do() {
    for (on, line, advice) in [
        ("alice", "ordr pizza", "Did you mean `Order`?"),
        ("alice", "wake", "in the state `Asleep`"),
        ("alice", "rules", "but not the game"),
        ("alice", "mix many", "cannot take its `N`"),
        ("alice", "get Typist Volum", "Did you mean `Volume`?"),
        ("alice", "ServerTravel Elsewhere", "only the server"),
        ("server", "ServerTravel ?Game=Dual", "Did you mean `Duel`?"),
    ] {
        let output = play(&[(1.0, on, "command", line)]).expect_status(1);
        assert!(output.stderr.contains(advice), "{line}: {}", output.stderr);
    }
}

#[test]
fn clients_follow_to_a_new_level_with_their_settings() {
    let output = play(&[
        (1.0, "alice", "do", "alice.Volume = 5; alice.SaveConfig(); alice.Marks[0] = 1;"),
        (2.0, "server", "command", "ServerTravel Yard?Game=Duel"),
        (
            4.0,
            "all",
            "do",
            "Log(Level @ (Level.ServerTime < 2.1) @ alice.Volume @ alice.Marks[0]);",
        ),
    ]);
    let expected = [
        "server start Duel?Goal=3?Game=Duel",
        "server Yard.LevelInfo0 True 0 0",
        "alice Yard.LevelInfo0 True 5 0",
    ];
    assert_eq!(texts(output), expected);
}
