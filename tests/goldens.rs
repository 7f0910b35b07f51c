//! `uscript test`: finding scenarios, goldens, `expect` and the JUnit report.

mod common;

use common::Demo;

const LAMP: &str = r#"class Lamp extends Actor;
var int Watts;
var Lamp Twin;
auto state Lit
{
Begin:
    Sleep(1.0);
    Log("bright" @ Twin.Watts);
}
defaultproperties
{
    Watts=60
}
"#;

const SCENARIO: &str = "duration = 2\n[[actor]]\nclass = \"Lamp\"\nname = \"Desk\"\n";

/// A golden of format version 1. Every later release must pass this.
const GOLDEN_1: &str = "uscript golden 1
   0.000  server  Desk                   spawn   Lamp
   0.000  server  Desk                   state   Lit
   1.020  server  Desk                   warn    Accessed None 'Twin' (in Lamp.Lit)
   1.020  server  Desk                   log     bright 0
";

fn lamp() -> Demo {
    Demo::new(&[("Lamp.uc", LAMP), ("scenario.toml", SCENARIO)])
}

#[test]
fn bless_writes_the_golden_and_nothing_else() {
    let demo = lamp();
    assert!(
        demo.run(&["test"]).expect_status(1).stderr.contains("neither a golden nor an `expect`")
    );
    assert!(demo.run(&["test", "--bless"]).expect_status(0).stdout.starts_with("blessed"));
    assert_eq!(demo.read("scenario.golden"), GOLDEN_1.replace("golden 1", "golden 2"));
    assert_eq!(std::fs::read_dir(demo.folder()).unwrap().count(), 3);
    assert!(demo.run(&["test", "--bless"]).expect_status(0).stdout.starts_with("ok"));
}

#[test]
fn a_golden_survives_crlf_a_byte_order_mark_and_new_comments() {
    let demo = lamp();
    demo.write("scenario.golden", format!("\u{feff}{}", GOLDEN_1.replace('\n', "\r\n")));
    demo.write("Lamp.uc", format!("// Two more\n// lines.\n{LAMP}"));
    assert_eq!(
        demo.run(&["test"]).expect_status(0).stdout,
        "ok      scenario.toml\n1 passed, 0 failed\n"
    );
}

#[test]
fn a_changed_trace_shows_as_a_diff() {
    let demo = lamp();
    demo.write("scenario.golden", GOLDEN_1);
    demo.write("Lamp.uc", LAMP.replace("bright", "dim"));
    let output = demo.run(&["test"]).expect_status(1);
    let changed: Vec<&str> =
        output.stderr.lines().filter(|line| line.starts_with(['-', '+'])).collect();
    let [old, new] = changed[..] else { panic!("{}", output.stderr) };
    assert!(
        old.ends_with("bright 0") && new.starts_with('+') && new.ends_with("dim 0"),
        "{}",
        output.stderr
    );
    assert_eq!(demo.read("scenario.golden"), GOLDEN_1);
}

#[test]
fn a_golden_of_a_later_format_is_neither_compared_nor_overwritten() {
    let demo = lamp();
    demo.write("scenario.golden", "uscript golden 99\n");
    assert!(demo.run(&["test", "--bless"]).expect_status(2).stderr.contains("format version 99"));
    assert_eq!(demo.read("scenario.golden"), "uscript golden 99\n");
}

#[test]
fn a_failed_expect_shows_its_line_machine_time_and_operands_and_is_not_blessed() {
    let demo = lamp();
    demo.write(
        "scenario.toml",
        format!("{SCENARIO}[[step]]\nat = 1.5\nexpect = \"Desk.Watts + 1 == Len(\\\"abc\\\")\"\n"),
    );
    let output = demo.run(&["test", "--bless"]).expect_status(1);
    for wanted in [
        "scenario.toml:7:",
        "`server`",
        "1.500 s",
        "Desk.Watts = 60",
        "Desk.Watts + 1 = 61",
        "Len(\"abc\") = 3",
    ] {
        assert!(output.stderr.contains(wanted), "{wanted} is not in:\n{}", output.stderr);
    }
    assert!(!demo.folder().join("scenario.golden").exists());
}

#[test]
fn a_fatal_fault_fails_a_test_but_not_a_run() {
    let demo = lamp();
    demo.write(
        "scenario.toml",
        "[[step]]\nat = 1\ndo = \"assert(false);\"\n[[step]]\nat = 2\nexpect = \"true\"\n",
    );
    demo.run(&["run", "."]).expect_status(0);
    assert!(demo.run(&["test"]).expect_status(1).stderr.contains("Assertion failed"));
}

#[test]
fn scenarios_are_found_below_a_folder_by_their_names() {
    let passing = "[[step]]\nat = 1\nexpect = \"true\"\n";
    let demo = Demo::new(&[
        ("a/scenario.toml", passing),
        ("b/deep/x.scenario.toml", passing),
        ("b/other.toml", "not = [toml"),
        (".git/scenario.toml", "["),
    ]);
    let output = demo.run(&["test", "--bless"]).expect_status(0);
    assert!(output.stdout.ends_with("2 passed, 0 failed\n"), "{}", output.stdout);
    assert!(demo.folder().join("b/deep/x.scenario.golden").exists());
    demo.write("empty/readme.txt", "");
    demo.run(&["test", "empty"]).expect_status(2);
}

#[test]
fn the_junit_report_has_each_scenario_and_keeps_script_text_as_text() {
    let demo = Demo::new(&[
        ("good.scenario.toml", "[[step]]\nat = 1\nexpect = \"true\"\n"),
        ("bad.scenario.toml", "[[step]]\nat = 1\nexpect = '\"</failure>&\" == Chr(1)'\n"),
    ]);
    demo.run(&["test", "--junit", "report.xml"]).expect_status(1);
    let report = demo.read("report.xml");
    assert!(report.contains(r#"tests="2""#) && report.contains(r#"failures="1""#), "{report}");
    assert_eq!(report.matches("</failure>").count(), 1);
    assert!(
        report.contains("&lt;/failure&gt;&amp;") && !report.contains(['\x01', '\x1b']),
        "{report}"
    );
}

#[test]
fn mistakes_are_pointed_out_until_a_golden_holds_them() {
    let demo = lamp();
    let said = demo.run(&["test", "--bless"]).expect_status(0).stderr;
    assert!(
        said.contains("1 warning in your code") && said.contains("Accessed None 'Twin'"),
        "{said}"
    );
    assert_eq!(demo.run(&["test"]).expect_status(0).stderr, "");
}

#[test]
fn a_misnamed_scenario_is_pointed_out() {
    let demo =
        Demo::new(&[("Lamp.uc", LAMP), ("desk.toml", SCENARIO), ("Cargo.toml", "[package]\n")]);
    for command in ["run", "test"] {
        let said = demo.run(&[command, "."]).expect_status(2).stderr;
        assert!(said.contains("desk.toml is left out") && !said.contains("Cargo.toml"), "{said}");
    }
}

#[test]
fn a_failed_expect_says_which_actor_the_machine_lacks() {
    let steps = "[[client]]\nname = \"ann\"\n[[step]]\nat = 1\non = \"ann\"\n\
        expect = \"Desk.Watts == 60\"\n";
    let hidden = LAMP.replace("Watts=60", "RemoteRole=ROLE_None");
    let demo = Demo::new(&[("Lamp.uc", &hidden), ("scenario.toml", &format!("{SCENARIO}{steps}"))]);
    assert!(
        demo.run(&["test"]).expect_status(1).stderr.contains("`Desk` is `None` on this machine")
    );
}

#[test]
fn other_spellings_of_a_scenario_pass_the_same_golden() {
    let scenario = |class: &str, actor: &str, time: &str, latency: &str| {
        format!(
            "duration = {time}\n[[actor]]\nclass = '{class}'\nname = 'Desk'\n[[client]]\n\
             name = 'ann'\n\
             latency = {latency}\n[[step]]\nat = {time}\ndo = '{actor}.Watts = 1;'\n"
        )
    };
    let demo = Demo::new(&[
        ("Lamp.uc", LAMP),
        ("scenario.toml", &scenario("Lamp", "Desk", "2.0", "'50ms'")),
    ]);
    demo.run(&["test", "--bless"]).expect_status(0);
    demo.write("scenario.toml", scenario("LAMP", "desk", "2", "'50 ms'"));
    demo.run(&["test"]).expect_status(0);
}
