//! `#include`: where the file is looked for, where its text goes, and how it is named in messages.

mod common;

use common::Demo;

const MAIN: &str = "Classes/Main.uc";

fn logs(demo: &Demo) -> Vec<String> {
    demo.run(&["run", MAIN, "--format", "jsonl", "--only", "log,warn"]).expect_status(0).texts()
}

/// Each diagnostic of `check`, as `file:line code: message`.
fn diagnostics(demo: &Demo) -> Vec<String> {
    let found = demo.run(&["check", "--format", "jsonl"]).json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().replace('\\', "/");
    found
        .iter()
        .map(|one| {
            format!(
                "{}:{} {}: {}",
                text(&one["file"]),
                one["line"],
                text(&one["code"]),
                text(&one["message"])
            )
        })
        .collect()
}

#[test]
fn a_file_is_pasted_among_declarations_statements_and_defaults_and_after_them() {
    let main = "class Main extends Actor;
#include Classes\\Parts\\Fields.uci // The variables.
event PostBeginPlay()
{
    Log(\"before\");
    #include \"classes/PARTS/body.UCI\"
    Log(\"after\");
}
defaultproperties
{
#include Classes/Parts/Values.uci
}
#include Classes/Parts/Late.uci";
    let demo = Demo::new(&[
        (MAIN, main),
        ("Classes/Parts/Fields.uci", "var int Width;\n#include Classes/Parts/Nested.uci"),
        (
            "Classes/Parts/Nested.uci",
            "function int Twice(int N) { return N * 2; } // No line break follows.",
        ),
        ("Classes/Parts/Body.uci", "Log(Twice(Width) @ Seven());"),
        ("Classes/Parts/Values.uci", "Width=6"),
        ("Classes/Parts/Late.uci", "function int Seven() { return 7; }"),
    ]);
    assert_eq!(logs(&demo), ["before", "12 7", "after"]);
    assert_eq!(diagnostics(&demo), [""; 0]);
    demo.run(&["check", "--syntax-only"]).expect_status(0);
}

#[test]
fn a_directive_in_a_comment_or_a_string_includes_nothing() {
    let main = "class Main extends Actor;\n// #include A.uci\n/* /* */\n#include B.uci\n*/
event PostBeginPlay() { Log(\"#include C.uci\"); }";
    assert_eq!(logs(&Demo::new(&[(MAIN, main)])), ["#include C.uci"]);
}

#[test]
fn a_file_that_is_not_at_its_path_is_found_by_name() {
    let main =
        "class Main extends Actor;\n#include classes/Say.uci\nevent PostBeginPlay() { Say(); }";
    let demo = Demo::new(&[
        (MAIN, main),
        ("Classes/Utils/Text/Say.uci", "function Say() { Log(\"deep\"); }"),
    ]);
    assert_eq!(logs(&demo), ["deep"]);

    demo.write("Classes/Other/Say.uci", "function Say();");
    let ambiguous = "there is no file at `classes/Say.uci`, and more than one is called `Say.uci`";
    assert_eq!(diagnostics(&demo), [format!("Classes/Main.uc:2 bad-include: {ambiguous}")]);

    demo.write("Classes/Say.uci", "function Say() { Log(\"at the path\"); }");
    assert_eq!(logs(&demo), ["at the path"]);
}

#[test]
fn an_included_file_that_ends_in_uc_is_no_class() {
    let main = "class Main extends Actor;\n#include Classes/Include/Say.uc\n\
        event PostBeginPlay() { Say(); }";
    let demo =
        Demo::new(&[(MAIN, main), ("Classes/Include/Say.uc", "function Say() { Log(\"said\"); }")]);
    assert_eq!(logs(&demo), ["said"]);
    demo.run(&["check", "--syntax-only"]).expect_status(0);
}

#[test]
fn an_included_file_may_be_in_any_encoding_of_a_script() {
    let demo = Demo::new(&[(MAIN, "class Main extends Actor;\r\n#include Say.uci\r\n")]);
    let text = "\u{FEFF}event PostBeginPlay()\r\n{ Log(\"café\"); }\r\n";
    demo.write("Say.uci", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    assert_eq!(logs(&demo), ["café"]);
}

#[test]
fn a_missing_file_is_the_only_error_of_its_class() {
    let main = "class Main extends Actor;\n#include Classes/Sum.uci\nfunction F() { Log(Sum()); }";
    let demo = Demo::new(&[(MAIN, main), ("Classes/Sums.uci", "function int Sum();")]);
    assert_eq!(
        diagnostics(&demo),
        ["Classes/Main.uc:2 bad-include: there is no file `Classes/Sum.uci` to include"]
    );
    assert!(demo.run(&["check"]).expect_status(1).stderr.contains("Did you mean `Sums.uci`?"));
}

#[test]
fn a_mistake_is_reported_once_in_its_own_file() {
    let demo = Demo::new(&[
        (MAIN, "class Main extends Actor;\n#include Classes/Sums.uci\nfunction F() { After(); }"),
        ("Classes/Other.uc", "class Other extends Actor;\n#include Classes/Sums.uci"),
        ("Classes/Sums.uci", "\n\n\n\nfunction int Sum()\n{\n    return Missing;\n}"),
    ]);
    let expected = [
        "Classes/Main.uc:3 unknown-function: there is no function `After`",
        "Classes/Sums.uci:7 unknown-variable: there is no variable `Missing`",
    ];
    assert_eq!(diagnostics(&demo), expected);
}

#[test]
fn a_stack_names_the_included_file() {
    let demo = Demo::new(&[
        (
            MAIN,
            "class Main extends Actor;\n#include Classes/Touchy.uci\n\
             event PostBeginPlay() { Touchy(); }",
        ),
        ("Classes/Touchy.uci", "\n\n\nfunction Touchy() { Owner.Tag = 'A'; }"),
    ]);
    let trace = demo.run(&["run", MAIN, "--format", "jsonl", "--only", "warn"]).json();
    let frames: Vec<String> =
        trace[0]["stack"].as_array().unwrap().iter().map(ToString::to_string).collect();
    assert!(frames[0].contains("Touchy.uci") && frames[0].contains("\"line\":4"), "{frames:?}");
    assert!(frames[1].contains("Main.uc") && frames[1].contains("\"line\":3"), "{frames:?}");
}

#[test]
fn a_lint_in_an_included_file_can_be_allowed_there() {
    let main = "class Main extends Actor;\n#include Classes/Game.uci\n\
        defaultproperties { RemoteRole=ROLE_SimulatedProxy }";
    let tick = "simulated event Tick(float Delta) { Log(Level.Game.Tag); }";
    let demo = Demo::new(&[(MAIN, main), ("Classes/Game.uci", tick)]);
    assert!(diagnostics(&demo)[0].starts_with("Classes/Game.uci:1 game-on-client"));
    demo.write("Classes/Game.uci", format!("// uscript: allow(game-on-client)\n{tick}"));
    assert_eq!(diagnostics(&demo), [""; 0]);
}

#[test]
fn explore_finds_a_fault_in_an_included_file() {
    let demo = Demo::new(&[
        (
            MAIN,
            "class Main extends Actor;\n#include Classes/Game.uci\ndefaultproperties\n{\n\
             RemoteRole=ROLE_SimulatedProxy\nbAlwaysRelevant=True\n}",
        ),
        ("Classes/Game.uci", "\nsimulated event PostNetBeginPlay() { Log(Level.Game.Tag); }"),
        (
            "scenario.toml",
            "duration = 2\n[[actor]]\nclass = \"Main\"\n[[client]]\nname = \"alice\"",
        ),
    ]);
    let found =
        demo.run(&["explore", ".", "--runs", "2", "--format", "jsonl"]).expect_status(1).json();
    assert_eq!(
        (&found[0]["code"], &found[0]["class"]),
        (&"client-only-fault".into(), &"Main".into())
    );
    assert!(found[0]["file"].as_str().unwrap().ends_with("Game.uci"), "{found:?}");
    assert_eq!(found[0]["line"], 2);
}

#[test]
fn a_loop_of_includes_is_an_error() {
    let demo = Demo::new(&[
        (MAIN, "class Main extends Actor;\n#include Classes/A.uci"),
        ("Classes/A.uci", "#include Classes/B.uci"),
        ("Classes/B.uci", "\n#include classes\\..\\Classes\\a.uci"),
    ]);
    assert_eq!(
        diagnostics(&demo),
        ["Classes/B.uci:2 bad-include: `classes/../Classes/a.uci` includes itself"]
    );
    demo.write(MAIN, "class Main extends Actor;\n#include Classes/Main.uc");
    assert_eq!(
        diagnostics(&demo),
        ["Classes/Main.uc:2 bad-include: `Classes/Main.uc` includes itself"]
    );
}

#[test]
fn an_explosion_of_includes_is_one_error() {
    let demo = Demo::new(&[(MAIN, "class Main extends Actor;\n#include 0.uci"), ("60.uci", "")]);
    for level in 0..60 {
        demo.write(
            format!("{level}.uci"),
            format!("#include {0}.uci\n#include {0}.uci", level + 1),
        );
    }
    let found = diagnostics(&demo);
    assert!(
        found.len() == 1 && found[0].ends_with("Classes/Main.uc has more than 200 includes"),
        "{found:?}"
    );
}

#[test]
fn the_limits_on_includes_are_exact() {
    let including = |count: usize, file: &str| {
        format!("class Main extends Actor;\n{}", format!("#include {file}\n").repeat(count))
    };
    let demo = Demo::new(&[(MAIN, &including(200, "Empty.uci")), ("Empty.uci", "")]);
    demo.run(&["check"]).expect_status(0);
    demo.write(MAIN, including(201, "Empty.uci"));
    assert!(diagnostics(&demo)[0].starts_with("Classes/Main.uc:202 bad-include"));

    demo.write("Large.uci", format!("//{}", "-".repeat(3 << 20)));
    demo.write(MAIN, including(2, "Large.uci"));
    demo.run(&["check"]).expect_status(0);
    demo.write(MAIN, including(3, "Large.uci"));
    assert!(diagnostics(&demo)[0].ends_with("Classes/Main.uc is larger than 8 MB"));
}
