//! `test --coverage`: the LCOV file and the summary.

mod common;

use common::Demo;

const LAMP: &str = r#"class Lamp extends Actor;
var int Level2, Spare;

replication
{
    reliable if (Role == ROLE_Authority) Level2, Spare, Flash;
}

#include Shared.uci

simulated function Flash() { Log("flash"); }
simulated function PostNetBeginPlay() { Twice(1); }

function Raise(int Steps)
{
    local int I;

    for (I = 0; I < Steps; I++)
        Level2++;
    if (Level2 > 10)
        Flash();
    else if (Level2 > 1)
        GotoState('Glowing');
}

simulated state Glowing
{
Begin:
    Sleep(0.5);
    switch (Level2)
    {
        case 1:
            Log("dim");
        default:
            Log("bright");
    }
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
"#;

const SHARED: &str = "simulated function int Twice(int N)\n{\n    return 2 * N;\n}\n";

const SCENARIO: &str = "duration = 3
[[client]]
name = 'alice'
[[actor]]
class = 'Lamp'
name = 'Desk'
[[step]]
at = 1
do = 'Desk.Raise(3);'
expect = 'Desk.Level2 == 3'
";

fn lamp() -> Demo {
    Demo::new(&[("Mod/Lamp.uc", LAMP), ("Mod/Shared.uci", SHARED), ("Mod/scenario.toml", SCENARIO)])
}

/// The lines of one file's record that begin with `tag`, without it.
fn entries(lcov: &str, file: &str, tag: &str) -> Vec<String> {
    let record = lcov.split("SF:").find(|record| record.lines().next().unwrap().ends_with(file));
    let tagged = record.unwrap().lines().filter_map(|line| line.strip_prefix(tag));
    tagged.map(str::to_owned).collect()
}

#[test]
fn lines_functions_and_branches_are_counted_in_state_code_and_includes() {
    let demo = lamp();
    demo.run(&["test", "Mod", "--coverage", "lcov.info"]).expect_status(0);
    let lcov = demo.read("lcov.info");
    let of_lamp = |tag| entries(&lcov, "Lamp.uc", tag).join(" ");
    assert_eq!(of_lamp("DA:"), "11,0 12,2 18,4 19,3 20,1 21,0 22,1 23,1 29,1 30,1 32,1 33,0 35,1");
    assert_eq!(
        of_lamp("FNDA:"),
        "0,Lamp.Flash 2,Lamp.PostNetBeginPlay 1,Lamp.Raise 1,Lamp.Glowing"
    );
    assert_eq!(
        of_lamp("BRDA:"),
        "18,0,0,3 18,0,1,1 20,1,0,0 20,1,1,1 22,2,0,1 22,2,1,0 32,3,0,0 32,3,1,1"
    );
    assert_eq!([of_lamp("LF:"), of_lamp("LH:"), of_lamp("BRH:")], ["13", "10", "5"]);
    assert_eq!(entries(&lcov, "Shared.uci", "DA:"), ["3,2"]);
}

#[test]
fn the_summary_tells_the_sides_apart() {
    let output = lamp().run(&["test", "Mod", "--coverage", "lcov.info"]).expect_status(0);
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn scenarios_with_different_packages_add_up() {
    let demo = lamp();
    demo.write("Other/Extra.uc", "class Extra extends Lamp;");
    demo.write("Other/scenario.toml", format!("packages = ['../Mod', '.']\n{SCENARIO}"));
    demo.run(&["test", "--coverage", "lcov.info"]).expect_status(0);
    let lcov = demo.read("lcov.info");
    assert_eq!(lcov.matches("SF:").count(), 2);
    assert_eq!(entries(&lcov, "Shared.uci", "DA:"), ["3,4"]);
}

#[test]
fn counting_changes_no_golden_and_replaces_only_its_own_file() {
    let demo = lamp();
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts");
    for _ in 0..2 {
        demo.run(&["test", examples, "--coverage", "lcov.info"]).expect_status(0);
    }
    demo.run(&["test", "Mod", "--coverage", "Mod/Lamp.uc"]).expect_status(2);
    assert_eq!(demo.read("Mod/Lamp.uc"), LAMP);
}
