//! A game's scripts may have errors, which the user cannot mend. Each costs only its own function.

mod common;

use common::Demo;

const USER: &str = r#"class User extends Actor;
auto state Calling
{
    event BeginState()
    {
        local Flawed F;

        F = Spawn(class'Flawed');
        Log(F.Before() @ F.After());
        F.GotoState('Inner');
        Log(F.Sibling());
    }
Begin:
    Sleep(0.1);
    Log(Flawed(Spawn(class'Flawed').Entered()).Tag);
}"#;

/// What the user's calls log, when the game's class has `outer` among its functions, on line 4, and
/// `inner` among those of its state, on line 10. The last call is one of `Bad`, in that state.
fn trace(outer: &str, inner: &str) -> Vec<String> {
    let flawed = format!(
        "class Flawed extends Actor;
var int N;
function int Before() {{ return 1; }}
{outer}
function int After() {{ return N; }}
function int Sibling();
function Actor Entered() {{ GotoState('Inner'); Bad(); return Self; }}
state Inner
{{
    {inner}
    function int Sibling() {{ return 3; }}
Begin:
    Log(\"state code\");
}}
defaultproperties {{ N=2 }}"
    );
    let demo = Demo::game_and_mod();
    demo.write("Game/Engine/Flawed.uc", flawed);
    demo.write("Mine/User.uc", USER);
    let arguments =
        ["run", "Mine/User.uc", "--engine", "Game", "--format", "jsonl", "--only", "log,warn"];
    demo.run(&arguments).texts().iter().map(|text| text.replace('\\', "/")).collect()
}

#[test]
fn a_bad_function_takes_no_other_with_it_and_reports_its_error_when_run() {
    for (bad, error) in [
        ("function Bad() { Nope(); }", "there is no function `Nope`"),
        ("function Bad() { N = = 1; }", "found `=`"),
        ("function Bad() { if (N == 1 { N = 2; } }", "expected"),
        ("function Bad() { do { N = 2; } until }", "a condition goes in parentheses"),
        ("function Bad() { if (N == 1) { N = 2; }", "a `}` is missing"),
        ("function Bad() { Log(\"abc); }", "this string is never closed"),
        ("function Bad() { local Nope X; Log(X); }", "there is no type `Nope`"),
    ] {
        for (outer, inner, line) in [(bad, "", 4), ("function Bad();", bad, 10)] {
            let trace = trace(outer, inner);
            assert_eq!(trace[..3], ["1 2", "3", "state code"], "{outer} {inner}");
            let line = line + usize::from(error.contains("missing"));
            let place = format!("This code did not compile: Game/Engine/Flawed.uc:{line}:");
            assert!(
                trace[3].starts_with(&place) && trace[3].contains(error),
                "{outer} {inner}: {trace:?}"
            );
        }
    }
}

#[test]
fn a_function_that_uses_a_bad_declaration_reports_the_error_of_that() {
    for (outer, error) in [
        ("var Nope Spoiled; function Bad() { Log(Spoiled); }", "there is no type `Nope`"),
        ("function Bad() { N = 2; } }", "found `}`"),
        ("function Bad( { }", "expected"),
    ] {
        let trace = trace(outer, "");
        assert_eq!(trace[..3], ["1 2", "3", "state code"], "{outer}");
        assert!(
            trace[3].contains("Flawed.uc:4:") && trace[3].contains(error),
            "{outer}: {trace:?}"
        );
    }
}

#[test]
fn a_type_that_only_a_native_class_of_the_game_names_is_an_opaque_class() {
    let demo = Demo::game_and_mod();
    let native = "class Billboard extends Actor native;
var AdSubsystem Ads;
var array<AdSlot> Slots;
function bool HasAds() { return Ads != None || Slots.Length > 0; }";
    demo.write("Game/Engine/Billboard.uc", native);
    demo.write(
        "Mine/Sign.uc",
        "class Sign extends Billboard;\nevent PostBeginPlay() { Log(HasAds() @ Ads); }",
    );
    demo.run(&["check", "Game"]).expect_status(0);
    assert!(
        demo.run(&["run", "Mine/Sign.uc", "--engine", "Game"])
            .expect_status(0)
            .stdout
            .contains("False None")
    );

    // Elsewhere an unknown type is a mistake.
    demo.write("Mine/Sign.uc", "class Sign extends Actor native;\nvar Misspelt Thing;");
    demo.run(&["check", "Mine", "--engine", "Game"]).expect_status(1);
    demo.write("Game/Engine/Billboard.uc", native.replace(" native;", ";"));
    demo.run(&["check", "Game"]).expect_status(1);
}
