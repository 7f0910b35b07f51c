//! An endless loop is stopped and named, whatever it does in each round and whichever command
//! runs it.

mod common;

use common::{Demo, Output};

const SCENARIO: &str =
    "duration = 10\n[[actor]]\nclass = 'Main'\n[[step]]\nat = 9\nexpect = 'false'\n";

/// `code` is on line 3 of `Main.uc`.
fn demo(code: &str) -> Demo {
    let main = format!(
        "class Main extends Actor;\nvar int I; var string S; var array<int> A; var Actor Nobody;\n\
         {code}\n\
         defaultproperties {{ RemoteRole=ROLE_SimulatedProxy\nbAlwaysRelevant=true }}"
    );
    Demo::new(&[("Main.uc", &main), ("scenario.toml", SCENARIO)])
}

fn texts(demo: &Demo) -> Vec<String> {
    demo.run(&["run", "Main.uc", "--format", "jsonl", "--only", "warn,log"])
        .expect_status(0)
        .texts()
}

/// The step that would fail at 9 s shows whether the scenario went on.
#[track_caller]
fn assert_test_stops_at_line_3(demo: &Demo, machine: &str) {
    let Output { stdout, stderr, .. } = demo.run(&["test"]).expect_status(1);
    let said = stdout + &stderr;
    assert!(said.contains(&format!("fatal fault on `{machine}`")), "{said}");
    assert!(said.contains("Runaway loop detected") && said.contains("Main.uc:3"), "{said}");
    assert!(!said.contains("does not hold"), "{said}");
}

#[test]
fn a_test_stops_at_the_first_fatal_fault() {
    for code in [
        "event PostBeginPlay() { while (true); }",
        "event Tick(float Delta) { while (true); }",
        "event PostBeginPlay() { SetTimer(0.1, true); } event Timer() { do { I++; } \
         until (false); }",
        "auto state Busy { Begin: Sleep(0.1); Again: goto 'Again'; }",
        // Each of these would take its turn in the same tick.
        "event PostBeginPlay() { if (Owner == None) while (I++ < 5000) Spawn(Class, Self); } \
         event Tick(float Delta) { while (true); }",
    ] {
        assert_test_stops_at_line_3(&demo(code), "server");
    }
    let demo = demo("simulated event Tick(float Delta) { while (Role < ROLE_Authority); }");
    demo.write(
        "scenario.toml",
        format!("{SCENARIO}[[client]]\nname = 'alice'\n[[client]]\nname = 'bob'"),
    );
    assert_test_stops_at_line_3(&demo, "alice");
}

#[test]
fn a_loop_that_fills_the_trace_still_has_its_place() {
    let code = "event Tick(float Delta) { for (S = \"x\"; Len(S) < 60000; S $= S); \
        while (true) if (I++ < 2000) Log(S); }";
    assert_test_stops_at_line_3(&demo(code), "server");
}

/// Each of these ends well within the limit on rounds, so only its work can stop it.
#[test]
fn copying_and_faults_count_towards_the_limit() {
    for body in [
        "for (S = \"x\"; Len(S) < 8000000; S $= S); while (I++ < 2000) S = \"0\" $ S;",
        "A.Length = 500000; while (I++ < 20000) A.Insert(0, 1);",
        "while (I++ < 3000000) Nobody.Destroy();",
    ] {
        assert_test_stops_at_line_3(
            &demo(&format!("event Tick(float Delta) {{ {body} }}")),
            "server",
        );
    }
}

#[test]
fn heavy_code_that_ends_is_left_alone() {
    let code = "event PostBeginPlay() { for (I = 0; I < 30000; I++) { S = \"0\" $ S; \
        A.Insert(0, 1); } Log(Len(S) @ A.Length); }";
    assert_eq!(texts(&demo(code)), ["30000 30000"]);
}

#[test]
fn run_gives_up_on_an_event_that_keeps_running_away() {
    let code = "event Tick(float Delta) { while (true); } auto state Idle { Begin: Sleep(2); \
        Log(\"goes on\"); }";
    let runaway = "Runaway loop detected";
    let gave_up =
        "Gave up on 'Main.Tick', which has run away 3 times: it no longer runs for this actor";
    assert_eq!(texts(&demo(code)), [runaway, runaway, runaway, gave_up, "goes on"]);
}

#[test]
fn it_does_so_for_all_actors_if_many_have_the_same_fault() {
    let code = "event PostBeginPlay() { if (Owner == None) while (I++ < 100) Spawn(Class, Self); } \
                event Tick(float Delta) { Tick(Delta); }";
    let mut expected = vec!["Infinite script recursion"; 10];
    expected.push(
        "Gave up on 'Main.Tick', which has run away 10 times: it no longer runs for any actor",
    );
    assert_eq!(texts(&demo(code)), expected);
}

#[test]
fn but_not_on_one_whose_assertion_fails() {
    let code = "event Tick(float Delta) { assert(++I > 20); Log(\"at last\"); Disable('Tick'); }";
    assert_eq!(texts(&demo(code)).last().unwrap(), "at last");
}

#[test]
fn explore_reports_a_runaway_and_plays_no_more_runs() {
    let demo = demo("event Tick(float Delta) { while (true); }");
    let found = demo
        .run(&["explore", "scenario.toml", "--runs", "100000", "--format", "jsonl"])
        .expect_status(1)
        .json();
    let [finding] = &found[..] else { panic!("{found:?}") };
    assert_eq!(finding["line"], 3);
    assert!(finding["message"].as_str().unwrap().contains("runs away on `server`"), "{finding}");
}

/// If each `Mid` counted from the start, this would read a hundred gigabytes.
#[test]
fn a_long_string_with_accents_can_be_walked() {
    let code = "event PostBeginPlay() { local int Same; \
                for (S = \"aé€a\"; Len(S) < 200000; S $= S); \
                for (I = 0; I < Len(S); I++) \
                if (Asc(Mid(S, I, 1)) == Asc(Right(S, I + 1)) \
                && InStr(Right(Left(S, I + 1), 1), \"a\") == 0) Same++; \
                Log(Len(S) @ Same @ Mid(S, 200001, 2)); }";
    assert_eq!(texts(&demo(code)), ["262144 131072 é€"]);
}

#[test]
fn the_goto_state_in_which_a_runaway_is_stopped_changes_no_state() {
    let script = "class Main extends Actor;
        var name Wanted;
        function PostBeginPlay() { SetTimer(0.1, true); }
        function Timer() {
            if (Wanted != '') { Log(IsInState(Wanted)); SetTimer(0, false); return; }
            while (true) {
                Wanted = 'Left';
                GotoState(Wanted);
                Wanted = 'Right';
                GotoState(Wanted);
            }
        }
        state Left {}
        state Right {}";
    let demo = Demo::new(&[("Main.uc", script)]);
    let output = demo.run(&["run", "Main.uc", "--format", "jsonl", "--only", "log"]);
    assert_eq!(output.texts(), ["False"]);
}
