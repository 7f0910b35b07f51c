//! Files as people save them give the same result as clean ones.

mod common;

use common::Demo;

const SCRIPT: &str = r#"// Grüße
class Main extends Actor;

var string Greeting;

function PostBeginPlay()
{
    Log(Greeting @ Len("né") @ Class);
}

defaultproperties
{
    Greeting="Café"
}
"#;

const SCENARIO: &str = r#"# Grüße
duration = 0.1

[[actor]]
class = "Main"

[[step]]
at = 0.0
do = '''
    Log("voilà");
'''
"#;

const LOGGED: [&str; 2] = ["Café 2 Demo.Main", "voilà"];

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

fn forms(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (marked, crlf) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    vec![
        ("clean", text.into()),
        ("Latin-1", text.chars().map(|letter| u8::try_from(letter).unwrap()).collect()),
        ("UTF-8 with a BOM", marked.clone().into()),
        ("UTF-16 LE", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16 BE", utf16(&marked, u16::to_be_bytes)),
        ("UTF-16 LE without a BOM", utf16(&crlf, u16::to_le_bytes)),
        ("UTF-16 BE without a BOM", utf16(&crlf, u16::to_be_bytes)),
        ("UTF-16 and a Ctrl-Z byte", [utf16(&marked, u16::to_le_bytes), vec![0x1a]].concat()),
        ("UTF-16 and a NUL", utf16(&format!("{marked}\0"), u16::to_le_bytes)),
        ("CRLF", crlf.clone().into()),
        ("CR", text.replace('\n', "\r").into()),
        ("tabs", text.replace("    ", "\t").into()),
        ("no last newline", text.trim_end().into()),
        ("Ctrl-Z", format!("{crlf}\x1a").into()),
        ("NUL", format!("{}\0", text.trim_end()).into()),
    ]
}

fn logged(demo: &Demo, target: &str) -> Vec<String> {
    demo.run(&["run", target, "--format", "jsonl", "--only", "log"]).expect_status(0).texts()
}

#[test]
fn every_form_of_a_script_and_a_scenario_runs_alike() {
    for ((form, script), (_, scenario)) in forms(SCRIPT).into_iter().zip(forms(SCENARIO)) {
        let demo = Demo::new(&[]);
        demo.write("Main.uc", script);
        demo.write("scenario.toml", scenario);
        assert_eq!(logged(&demo, "."), LOGGED, "{form}");
    }
}

#[test]
fn an_error_has_the_same_line_and_column_in_every_form() {
    for (form, script) in
        forms(&SCRIPT.replace("    Log(Greeting @ Len(\"né\") @ Class)", "Log(\"né\" @ Nobody)"))
    {
        let demo = Demo::new(&[]);
        demo.write("Main.uc", script);
        let errors = demo.run(&["check", "--format", "jsonl"]).expect_status(1).json();
        let places: Vec<_> =
            errors.iter().map(|error| (error["line"].as_u64(), error["column"].as_u64())).collect();
        assert_eq!(places, [(Some(8), Some(12))], "{form}");
    }
}

#[test]
fn windows_1252_keeps_its_own_characters() {
    let demo = Demo::new(&[]);
    demo.write(
        "Main.uc",
        b"class Main extends Actor; function PostBeginPlay() { Log(\"\x93\x80 5\x94\"); }",
    );
    assert_eq!(logged(&demo, "Main.uc"), ["“€ 5”"]);
}

#[test]
fn letter_case_in_paths_does_not_matter() {
    for path in ["Main.UC", "MAIN.Uc", "classes/Main.uc", "CLASSES/main.UC"] {
        let demo = Demo::new(&[(path, SCRIPT), ("Scenario.TOML", SCENARIO)]);
        assert_eq!(logged(&demo, "."), LOGGED, "{path}");
        assert_eq!(logged(&demo, path), LOGGED[..1], "{path}");
        assert!(
            demo.run(&["check", "--syntax-only"])
                .expect_status(0)
                .stderr
                .contains("Checked 1 file"),
            "{path}"
        );
    }
}

#[test]
fn folders_may_have_spaces() {
    let scenario = format!("packages = ['..\\My Mods\\Big Spider']\n{SCENARIO}");
    let demo = Demo::new(&[
        ("My Mods/Big Spider/Classes/Main.uc", SCRIPT),
        ("My Tests/scenario.toml", &scenario),
    ]);
    assert_eq!(logged(&demo, "My Tests"), ["Café 2 Big Spider.Main", "voilà"]);
    assert!(demo.run(&["check", "My Mods"]).expect_status(0).stderr.contains("Checked 1 class"));
}

#[test]
fn a_windows_path_that_is_not_valid_toml_gets_help_that_works() {
    let help_for = |scenario: &str| {
        let demo = Demo::new(&[("Main.uc", SCRIPT), ("scenario.toml", scenario)]);
        let errors =
            demo.run(&["check", "scenario.toml", "--format", "jsonl"]).expect_status(1).json();
        assert_eq!(errors[0]["code"], "scenario-syntax", "{scenario}");
        errors[0]["help"].as_str().unwrap().to_owned()
    };
    for (line, path) in [
        (r#"engine = "C:\Games\UT2004""#, r"C:\Games\UT2004"),
        (r#"engine = "C:\\Games\UT2004""#, r"C:\Games\UT2004"),
        (r#"engine = "C:\Users\Jörg\""#, r"C:\Users\Jörg\"),
        (r#"engine = "Game\""#, r"Game\"),
        (r"engine = C:\Games # mine", r"C:\Games"),
        (r#"packages = ['a\b', ".", "..\Mod", "more"]"#, r"..\Mod"),
        ("packages = [\n  \"..\\Mod\",\n]", r"..\Mod"),
    ] {
        let wanted =
            format!("as in \"{}\", or in single quotes, as in '{path}'.", path.replace('\\', "/"));
        assert!(help_for(line).ends_with(&wanted), "{line}: {}", help_for(line));
    }
    for line in [
        r"engine = 'C:\Games' x",
        r#"engine = "C:\\Games" x"#,
        r"duration = 5s # C:\Games",
        r#"do = "\q""#,
    ] {
        assert!(!help_for(line).contains("path"), "{line}: {}", help_for(line));
    }
}
