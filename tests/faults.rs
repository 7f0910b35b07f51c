//! What a user sees of a fault at run time: where it happened, and that the run goes on.

mod common;

use common::Demo;
use serde_json::Value;

/// Runs `body` on line 5 of `Helper.uc`, called from line 5 of `Main.uc`, which is itself
/// called from line 4.
fn with_body(body: &str) -> Demo {
    let main = "class Main extends Actor;
function PostBeginPlay() { SetTimer(0.5, false); }
auto state Working {
    function Timer() { Work(); }
    function Work() { Spawn(class'Helper').Fail(); }
Begin:
    Sleep(1.0);
    Log(\"goes on\");
}";
    let helper = format!(
        "class Helper extends Actor;\nvar Actor Target; var int Zero, Fixed[2]; \
         var array<int> List; var class<Actor> Kind;
function Fail()\n{{\n{body}\n}}"
    );
    Demo::new(&[("Main.uc", main), ("Helper.uc", &helper)])
}

fn trace(demo: &Demo) -> Vec<Value> {
    demo.run(&["run", "Main.uc", "--format", "jsonl", "--only", "warn,log"]).expect_status(0).json()
}

fn frames(fault: &Value) -> Vec<String> {
    let describe = |frame: &Value| {
        let file = frame["file"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap();
        format!("{} {file}:{}", frame["function"].as_str().unwrap(), frame["line"])
    };
    fault["stack"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn each_fault_gives_file_line_and_stack_and_the_run_goes_on() {
    for (body, text, is_fatal) in [
        ("Zero = Target.Mass;", "Accessed None 'Target'", false),
        ("Target.Destroy();", "Accessed None 'Target'", false),
        ("Zero = Kind.default.Mass;", "Accessed null class context 'Kind'", false),
        ("Fixed[Zero + 2] = 1;", "Accessed array 'Fixed' out of bounds (2/2)", false),
        ("Zero = List[3];", "Accessed array 'List' out of bounds (3/0)", false),
        (
            "List.Remove(0, 1);",
            "Attempt to remove 1 elements at 0 in array 'List' of length 0",
            false,
        ),
        ("Zero = 1 / Zero;", "Divide by zero", false),
        ("Zero /= 0;", "Divide by zero", false),
        ("GotoState('Nowhere');", "State 'Nowhere' not found", false),
        ("Warn(\"by hand\");", "by hand", false),
        ("while (Zero == 0);", "Runaway loop detected", true),
        ("Again: goto Again;", "Runaway loop detected", true),
        ("assert(Zero > 0);", "Assertion failed", true),
        ("List.Length = MaxInt;", "Out of script memory", true),
    ] {
        let trace = trace(&with_body(body));
        let [fault, last] = &trace[..] else { panic!("{body}: {trace:?}") };
        assert_eq!(fault["text"], text);
        assert_eq!(fault["fatal"], is_fatal, "{body}");
        assert_eq!(fault["line"], 5, "{body}");
        assert!(fault["file"].as_str().unwrap().ends_with("Helper.uc"), "{fault}");
        assert_eq!(
            frames(fault),
            [
                "Helper.Fail Helper.uc:5",
                "Main.Working.Work Main.uc:5",
                "Main.Working.Timer Main.uc:4"
            ],
            "{body}"
        );
        assert_eq!(last["text"], "goes on");
    }
}

#[test]
fn a_fault_in_a_long_statement_is_on_the_line_of_its_cause() {
    assert_eq!(trace(&with_body("Zero = 1\n+ Target.Mass\n+ 2;"))[0]["line"], 6);
}

#[test]
fn recursion_is_stopped_whichever_way_it_goes() {
    // Through an event, each level of script is also a level of the engine's own stack.
    for body in ["Fail();", "Spawn(Class, Self); } function GainedChild(Actor Other) { Fail();"] {
        let demo = with_body(body);
        let trace = trace(&demo);
        let texts: Vec<_> = trace.iter().map(|event| &event["text"]).collect();
        assert_eq!(texts, ["Infinite script recursion", "goes on"]);
        assert_eq!(trace[0]["line"], 5);
        let text = demo.run(&["run", "Main.uc", "--only", "warn"]).expect_status(0).stdout;
        assert!(text.lines().count() < 12, "{text}");
    }
}

#[test]
fn text_output_shows_the_stack() {
    let text = with_body("Target.Destroy();")
        .run(&["run", "Main.uc", "--only", "warn"])
        .expect_status(0)
        .stdout;
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines[0].ends_with("Accessed None 'Target'"), "{text}");
    assert!(lines[1].contains("Helper.Fail") && lines[1].ends_with("Helper.uc:5"), "{text}");
    assert!(lines[3].contains("Main.Working.Timer") && lines[3].ends_with("Main.uc:4"), "{text}");
}

#[test]
fn a_repeated_fault_is_counted_in_text_and_kept_in_json() {
    let demo = with_body(
        "for (Zero = 0; Zero < 3000; Zero++)\nFixed[0] = List[Zero];\nFixed[1] = List[0];",
    );
    let text = demo.run(&["run", "Main.uc", "--only", "warn"]).expect_status(0).stdout;
    assert!(text.lines().count() < 12, "{text}");
    let counts: Vec<&str> = text.lines().filter(|line| line.contains("more time")).collect();
    assert!(
        counts.len() == 1
            && counts[0].contains("Helper.uc:6")
            && counts[0].contains("2999 more times"),
        "{text}"
    );
    assert!(
        text.contains("Helper.uc:7"),
        "the same fault on another line is another fault:\n{text}"
    );
    assert_eq!(trace(&demo).iter().filter(|event| event["kind"] == "warn").count(), 3001);
}

#[test]
fn only_a_fatal_fault_fails_a_test() {
    for (body, status) in [("Target.Destroy();", 0), ("assert(false);", 1)] {
        let demo = with_body(body);
        demo.write(
            "scenario.toml",
            "[[actor]]\nclass = \"Main\"\n[[step]]\nat = 2.0\nexpect = \"Main0 != None\"\n",
        );
        demo.run(&["test"]).expect_status(status);
    }
}
