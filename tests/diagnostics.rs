//! What the compiler and the scenario reader say about mistakes, as a user sees it.

mod common;

use std::fmt::Write;
use std::time::{Duration, Instant};

use common::{Demo, fixture};
use proptest::prelude::*;
use proptest::sample::Index;

#[test]
fn each_code_is_drawn_with_its_source_and_help() {
    for case in fixture::parse(include_str!("diagnostics/codes.txt")) {
        let name = &case.name;
        let main = format!("class Main extends Actor;\n\n{}", case.body);
        let arguments: Vec<&str> = case.command.iter().map(String::as_str).collect();
        let demo = Demo::of_case(&[("Main.uc", &main)], &case);
        // `Stock` is a game that has the built-in packages as its own.
        if arguments.contains(&"Stock") {
            demo.copy_in("scripts/builtin/Core", "Stock/Core");
            demo.copy_in("scripts/builtin/Engine", "Stock/Engine");
        }
        let output = demo.run(&arguments);
        let code = name.split('/').next().unwrap();
        let is_error = output.stderr.contains(&format!("error[{code}]"));
        assert!(
            is_error || output.stderr.contains(&format!("warning[{code}]")),
            "{name}:\n{}",
            output.stderr
        );
        assert_eq!(output.status, i32::from(is_error), "{name}");
        insta::with_settings!({ omit_expression => true }, {
            insta::assert_snapshot!(name.replace('/', "-"), output.stderr);
        });
    }
}

/// The class `T` that a line of `mistakes.txt` or `accepted.txt` stands for.
fn script_of(line: &str) -> String {
    const HEADER: &str = "class T extends Actor; var int N, Z[3]; var string S; var Actor A; \
        var bool B; \
        var array<int> D; var vector V; function int G(int X) { return X; }";
    let text = match (line.strip_prefix("file: "), line.strip_prefix("class: ")) {
        (Some(file), _) => file.to_owned(),
        (_, Some(declarations)) => format!("{HEADER} function F(); {declarations}"),
        _ => format!("{HEADER} function F() {{ local int I; {line}\n}}"),
    };
    text.replace(" ⏎ ", "\n")
}

fn check(script: &str) -> Vec<serde_json::Value> {
    Demo::new(&[("T.uc", script)]).run(&["check", "--format", "jsonl"]).json()
}

fn cases(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.starts_with("//"))
}

#[test]
fn one_mistake_gives_one_error() {
    let mut report = String::new();
    for line in cases(include_str!("diagnostics/mistakes.txt")) {
        let found = check(&script_of(line));
        let [error] = &found[..] else { panic!("{line}\n{found:#?}") };
        let text = |key: &str| error[key].as_str().unwrap();
        writeln!(
            report,
            "{line}\n    line {}, {}: {}",
            error["line"],
            text("code"),
            text("message")
        )
        .unwrap();
        writeln!(report, "    {}", text("help")).unwrap();
    }
    insta::assert_snapshot!("mistakes", report);
}

#[test]
fn unusual_code_is_accepted() {
    for line in cases(include_str!("diagnostics/accepted.txt")) {
        let found = check(&script_of(line));
        assert!(found.is_empty(), "{line}\n{found:#?}");
    }
}

fn places(files: &[(&str, &str)]) -> Vec<String> {
    let found = Demo::new(files).run(&["check", "--format", "jsonl"]).json();
    found
        .iter()
        .map(|error| format!("{}:{}", error["file"].as_str().unwrap(), error["line"]))
        .collect()
}

#[test]
fn checking_goes_on_after_syntax_errors() {
    let script = r#"class T extends Actor;
var int Count = 3;
function One()
{
    Log((Count);
    Missing = Count;
    Log("open);
    bHidden = "text";
}
function Two(int Size = 1) {}
function Three() { Two(); Vanish(); }
"#;
    assert_eq!(
        places(&[("T.uc", script)]),
        ["T.uc:2", "T.uc:5", "T.uc:6", "T.uc:7", "T.uc:8", "T.uc:10", "T.uc:11"]
    );
}

#[test]
fn nothing_is_said_about_the_users_of_a_broken_class() {
    let user = "class User extends Actor; var EMood Mood; function F(Broken B) { B.Later(); \
        Mood = M_Calm; }";
    let heir = "class Heir extends Broken; function G() { Later(); }";
    for broken in [
        "class Broken extends Nowhere; enum EMood { M_Calm };",
        "class Broken extends Actor; enum EMood { M_Calm }; /* function Later();",
    ] {
        assert_eq!(
            places(&[("Broken.uc", broken), ("Heir.uc", heir), ("User.uc", user)]),
            ["Broken.uc:1"],
            "{broken}"
        );
    }
}

#[test]
fn a_class_of_the_user_hides_a_built_in_struct() {
    let script = "class Box extends Actor; var Object.Box Bounds; function F(Box B) { B = Self; \
        Bounds.IsValid = 1; }";
    assert_eq!(places(&[("Box.uc", script)]), [""; 0]);
}

#[test]
fn a_class_of_a_mod_hides_a_struct_of_the_games_core() {
    let script =
        "class Range extends Object; var int Load; function F(Object O) { Range(O).Load = 1; }";
    let demo = Demo::game_and_mod();
    demo.write("Other/Range.uc", script);
    demo.run(&["check", "Other", "--engine", "Game"]).expect_status(0);
}

fn codes(line: &str) -> Vec<String> {
    check(&script_of(line)).iter().map(|found| found["code"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn using_a_member_of_the_structs_own_type_is_the_error() {
    let line = "class: struct P { var int X; var P Next; }; var P First; \
        function H() { N = First.Next.X; }";
    assert_eq!(codes(line), ["self-containing-struct", "recursive-struct"]);
}

#[test]
fn only_a_variable_of_another_type_loses_an_out_result() {
    let call =
        |argument: &str| codes(&format!("class: function H(out float X) {{ H({argument}); }}"));
    for lost in ["N", "Z[1]", "D[0]", "A.Role"] {
        assert_eq!(call(lost), ["lost-out-argument"], "{lost}");
    }
    for fine in ["V.X", "1", "N + 1", "float(N)"] {
        assert_eq!(call(fine), [""; 0], "{fine}");
    }
    assert_eq!(call("S"), ["type-mismatch"]);
    assert_eq!(
        codes("class: function H(out float X, int Y) { H(N, S); }"),
        ["lost-out-argument", "type-mismatch"]
    );
}

#[test]
fn the_help_for_a_test_with_a_join_compiles() {
    for (statement, wrong, right) in [
        ("if (#) N++;", r#"S == "a" $ N"#, r#"S == ("a" $ N)"#),
        ("if (#) N++;", r#""a" $ N == S"#, r#"("a" $ N) == S"#),
        ("if (#) N++;", r#"S $ "a" != (S) @ G(1)"#, r#"(S $ "a") != ((S) @ G(1))"#),
        ("while (#) N++;", r#"B && S ~= "a" $ N || !B"#, r#"B && S ~= ("a" $ N) || !B"#),
        ("B = #;", r#"S == "a" $ N"#, r#"S == ("a" $ N)"#),
        ("SetTimer(1, #);", r#"S == "a" $ N"#, r#"S == ("a" $ N)"#),
        (
            "if (#) N++;",
            r#"S $ "a string that is too long to be quoted""#,
            r#"(S $ "a string that is too long to be quoted") != """#,
        ),
        ("if (#) N++;", "N & 4", "(N & 4) != 0"),
    ] {
        let found = check(&script_of(&statement.replace('#', wrong)));
        let [error] = &found[..] else { panic!("{wrong}\n{found:#?}") };
        let suggested = error["help"].as_str().unwrap().split('`').nth(1).unwrap();
        assert_eq!(suggested, right);
        assert_eq!(codes(&statement.replace('#', suggested)), [""; 0], "{suggested}");
    }
}

#[test]
fn a_long_cycle_of_classes_is_one_error() {
    let files: Vec<(String, String)> = (0..500)
        .map(|at| (format!("C{at}.uc"), format!("class C{at} extends C{};", (at + 1) % 500)))
        .collect();
    let files: Vec<(&str, &str)> =
        files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    assert_eq!(places(&files), ["C0.uc:1"]);
}

#[test]
fn huge_input_is_refused_quickly_and_once() {
    let many = |piece: &str| piece.repeat(100_000);
    let numbered = |count, piece: fn(u32) -> String| {
        format!("class: {}", (0..count).map(piece).collect::<String>())
    };
    for (line, code) in [
        (format!("N = {}1{};", many("("), many(")")), "too-large"),
        (many("{") + &many("}"), "too-large"),
        (format!("N = 1{};", many(" + 1")), "too-large"),
        (format!("B = {}B;", many("!")), "too-large"),
        (format!("A = A{};", many(".Owner")), "too-large"),
        (many("if (B) ") + ";", "too-large"),
        (many("if (B); else ") + ";", "too-large"),
        (numbered(70_000, |at| format!("function H{at}();")), "too-large"),
        (numbered(20_000, |at| format!("state S{at} {{ function H{at}(); }}")), "too-large"),
        (format!("class: var {}int{} Deep;", many("array<"), many("> ")), "too-large"),
        (format!("class: {}", many("cpptext {")), "bad-token"),
        (many("/*"), "bad-token"),
    ] {
        let start = Instant::now();
        let found = check(&script_of(&line));
        let codes: Vec<_> = found.iter().map(|error| &error["code"]).collect();
        assert_eq!(codes, [code], "{}", &line[..40]);
        assert!(start.elapsed() < Duration::from_secs(20), "{}", &line[..40]);
    }
}

#[test]
fn a_script_cannot_write_to_the_terminal_through_an_error() {
    let output = Demo::new(&[("T.uc", "class T extends Actor; \x1b]0;title\x07")])
        .run(&["check"])
        .expect_status(1);
    assert!(
        output.stderr.contains("]0;title") && !output.stderr.contains(['\x1b', '\x07']),
        "{:?}",
        output.stderr
    );
}

/// Words and single other characters, which make up `text` again when joined.
fn pieces(text: &str) -> Vec<&str> {
    let mut rest = text;
    let next = || {
        let first = rest.chars().next()?;
        let word_len = rest
            .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .unwrap_or(rest.len());
        let piece;
        (piece, rest) = rest.split_at(word_len.max(first.len_utf8()));
        Some(piece)
    };
    std::iter::from_fn(next).collect()
}

/// The kind of an edit (delete, replace or insert), then its place, its piece and the script that
/// the piece comes from.
type Edit = (i32, [Index; 3]);

/// `script` after `edits`, which take their pieces from `donors`.
fn damage(script: &str, edits: &[Edit], donors: &[String]) -> String {
    let mut damaged = pieces(script);
    for (kind, [at, from, donor]) in edits {
        let at = at.index(damaged.len());
        let piece = *from.get(&pieces(&donors[donor.index(donors.len())]));
        match kind {
            0 => damaged[at] = "",
            1 => damaged[at] = piece,
            _ => damaged.insert(at, piece),
        }
    }
    damaged.concat()
}

proptest! {
    #![proptest_config(ProptestConfig {
        failure_persistence: None,
        cases: mutation_rounds(),
        ..ProptestConfig::default()
    })]

    /// `Demo::run` fails the test on a panic.
    #[test]
    fn damaged_scripts_get_a_verdict(
        edits in prop::collection::vec((0..3, any::<[Index; 3]>()), 1..12)
    ) {
        let accepted = cases(include_str!("diagnostics/accepted.txt"));
        let mut scripts: Vec<String> = accepted.map(script_of).collect();
        let spider = include_str!("../scripts/spider/GiantSpider.uc");
        scripts.push(spider.replace("class GiantSpider", "class T"));
        let demo = Demo::new(&[]);
        // Each is a package of its own, so that one run tries them all.
        for (package, script) in scripts.iter().enumerate() {
            let edits = &edits[..1 + package % edits.len()];
            demo.write(format!("P{package}/T.uc"), damage(script, edits, &scripts));
        }
        let output = demo.run(&["check"]);
        let has_error = output.stderr.contains("error[");
        prop_assert_eq!(output.status, i32::from(has_error), "{}", output.stderr);
    }
}

/// Few by default; `PROPTEST_CASES` asks for a longer search.
fn mutation_rounds() -> u32 {
    std::env::var("PROPTEST_CASES").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(10)
}
