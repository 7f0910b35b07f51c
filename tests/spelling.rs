//! What is built in does not change how the user's names print, and no comment changes a run.

mod common;

use common::Demo;

/// `Abilities` has each of these words, with a capital.
const MAIN: &str = "class Main extends Actor;
auto state cooldown
{
Begin:
    Log(GetStateName() @ Tag);
    SetPropertyText(\"Event\", \"period\");
    Log(Event);
}
defaultproperties { Tag=montage }";
const SCENARIO: &str = "duration = 0.2
[[actor]]
class = \"Main\"
name = \"stacks\"
[[step]]
at = 0.1
do = \"Log('percent');\"";
const LOGS: [&str; 3] = ["stacks cooldown montage", "stacks period", "Scenario percent"];

fn logs(demo: &Demo, command: &[&str]) -> Vec<String> {
    let trace = demo
        .run(&[command, &["--format", "jsonl", "--only", "log"]].concat())
        .expect_status(0)
        .json();
    trace
        .iter()
        .map(|event| {
            format!("{} {}", event["actor"].as_str().unwrap(), event["text"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn the_users_spelling_stands_with_any_comment_in_run_and_in_server() {
    for comment in ["", "// Tuned for gameplay, with abilities.\n"] {
        let demo =
            Demo::new(&[("Main.uc", &format!("{comment}{MAIN}")), ("scenario.toml", SCENARIO)]);
        assert_eq!(logs(&demo, &["run", "."]), LOGS);
        assert_eq!(logs(&demo, &["server", ".", "--listen", "127.0.0.1:0"]), LOGS);
    }
}

#[test]
fn run_and_server_have_the_same_classes() {
    let main = "class Main extends Actor;
event PostBeginPlay()
{
    local Object O;

    foreach AllObjects(class'Class', O)
        Log(O);
    SetPropertyText(\"Found\", \"Game\" $ \"playCue\");
    Log(Found);
}
var class Found;";
    let demo = Demo::new(&[
        ("Main.uc", main),
        ("scenario.toml", "duration = 0.1\n[[actor]]\nclass = \"Main\""),
    ]);
    let simulated = logs(&demo, &["run", "."]);
    assert_eq!(simulated.last().unwrap(), "Main0 Abilities.GameplayCue");
    assert_eq!(simulated, logs(&demo, &["server", ".", "--listen", "127.0.0.1:0"]));
}

#[test]
fn a_golden_with_the_spelling_of_abilities_still_passes() {
    let demo = Demo::new(&[
        ("Main.uc", &format!("// For gameplay.\n{MAIN}")),
        ("scenario.toml", SCENARIO),
    ]);
    demo.write("Main.uc", demo.read("Main.uc").replace("\"period\"", "\"Other\""));
    demo.run(&["test", "--bless"]).expect_status(0);
    let mut golden = demo.read("scenario.golden");
    for (users, built_in) in [
        ("cooldown", "Cooldown"),
        ("montage", "Montage"),
        ("stacks", "Stacks"),
        ("percent", "Percent"),
    ] {
        assert!(golden.contains(users));
        golden = golden.replace(users, built_in);
    }
    demo.write("scenario.golden", &golden);
    demo.run(&["test"]).expect_status(0);

    demo.write("scenario.golden", golden.replace("Cooldown", "CoolDown"));
    demo.run(&["test"]).expect_status(1);
}

#[test]
fn a_string_that_changes_its_letter_case_fails_its_golden() {
    let logging = |text: &str| {
        format!("class Main extends Actor;\nevent PostBeginPlay() {{ Log(\"{text}\"); }}")
    };
    let demo = Demo::new(&[
        ("Main.uc", &logging("Cooldown")),
        ("scenario.toml", "[[actor]]\nclass = \"Main\""),
    ]);
    demo.run(&["test", "--bless"]).expect_status(0);
    demo.write("Main.uc", logging("cooldown"));
    demo.run(&["test"]).expect_status(1);
}

#[test]
fn a_struct_of_abilities_does_not_hide_the_users() {
    let demo = Demo::new(&[
        ("A/Holder.uc", "class Holder extends Object;\nstruct Modifier { var int Mine; };"),
        ("B/Main.uc", "class Main extends Actor;\nvar Modifier M;\nfunction F() { M.Mine = 1; }"),
    ]);
    demo.run(&["check"]).expect_status(0);
}
