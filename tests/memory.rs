//! What scripts drop is freed: objects, cycles of them, strings, arrays, names and actors.

mod common;

use common::Demo;

const KNOT: &str =
    "class Knot extends Object; var Knot Next; var string Text; var array<int> Ballast;";

/// A machine's scripts may hold 256 MB, so a run that makes more ends quietly only if it was freed.
fn assert_survives(main: &str, expected: &str) {
    let demo = Demo::new(&[("Main.uc", main), ("Knot.uc", KNOT)]);
    let output = demo.run(&["run", "Main.uc", "--format", "jsonl", "--only", "warn,log"]);
    assert_eq!(output.expect_status(0).texts(), [expected]);
}

#[test]
fn cycles_and_strings_are_freed_within_one_call() {
    let main = r#"class Main extends Actor;
function PostBeginPlay()
{
    local Knot Kept, Dropped;
    local string Long;
    local int i;

    Kept = new class'Knot';
    Kept.Text = "kept" @ 1;
    for (Long = "x"; Len(Long) < 200000; Long $= Long);
    for (i = 0; i < 2000; i++)
    {
        Dropped = new class'Knot';
        Dropped.Next = new(Dropped) class'Knot';
        Dropped.Next.Next = Dropped;
        Dropped.Ballast.Length = 65536;
        Dropped.Text = i $ Long;
    }
    Log(Kept.Text @ Left(Dropped.Next.Next.Text, 5));
}"#;
    assert_survives(main, "kept 1 1999x");
}

#[test]
fn destroyed_actors_are_freed_with_all_that_they_hold() {
    let main = "class Main extends Actor;
var array<int> Ballast;
var Main Last;
var int Count;
function Tick(float DeltaTime)
{
    Last = Spawn(Class);
    Last.Ballast.Length = 262144;
    Last.Destroy();
    if (++Count == 500)
        Log(Last);
}";
    assert_survives(main, "None");
}

/// Only Linux tells a process's peak memory through a file.
#[cfg(target_os = "linux")]
mod steady {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    use super::{Demo, KNOT};

    /// Each tick makes knots, strings, names and replicated actors that wait for far-off deadlines.
    /// The flood of log lines fills the pipe, so the process is still there to be measured.
    const MAIN: &str = r#"class Main extends Actor;
var int Count;
var name Word;
function Tick(float DeltaTime)
{
    local Spark Spark;
    local int i;

    for (i = 0; i < 4; i++)
    {
        SetPropertyText("Word", "word" $ ++Count);
        Spark = Spawn(class'Spark', Self,, VRand() * 3000);
        Spark.Held = new class'Knot';
        Spark.Held.Next = Spark.Held;
        Spark.Text = Spark.Held.Name @ Spark.Name @ Word;
    }
    if (Count % 12000 == 0)
        for (i = 0; i < 5000; i++)
            Log("minute" @ Count / 12000);
}"#;

    const SPARK: &str = "class Spark extends Actor;
var Knot Held;
var string Text;
replication { reliable if (Role == ROLE_Authority) Text; }
simulated function PostBeginPlay() { SetTimer(9000 + FRand() * 9000, true); }
auto simulated state Lit { Begin: PlayAnim('Glow'); Sleep(0.1); StopAnimating(); Sleep(5000); }
defaultproperties
{
    LifeSpan=0.5
    bAlwaysRelevant=True
    bCollideActors=True
    RemoteRole=ROLE_SimulatedProxy
}";

    #[test]
    fn peak_memory_is_flat_on_a_server_with_a_client() {
        let demo = Demo::new(&[("Main.uc", MAIN), ("Knot.uc", KNOT), ("Spark.uc", SPARK)]);
        let arguments = [
            "run",
            "Main.uc",
            "--clients",
            "1",
            "--duration",
            "241",
            "--format",
            "jsonl",
            "--only",
            "log",
        ];
        let mut child = demo.command(&arguments).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        let [early_kb, late_kb] = ["minute 2", "minute 4"].map(|mark| {
            lines.find(|line| line.contains(mark)).expect("the run gets that far");
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
            peak.trim_end_matches("kB").trim().parse::<u64>().unwrap()
        });
        // The run can end only once the rest of its output is read.
        for _line in lines {}
        assert!(child.wait().unwrap().success());
        // 24,000 actors come and go in between, so this allows each some 60 bytes.
        assert!(late_kb < early_kb + 1500, "{early_kb} kB grew to {late_kb} kB");
    }
}
