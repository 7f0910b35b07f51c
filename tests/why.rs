//! `run --why` and `run --stats`, and the reasons that a failed check gives by itself.

mod common;

use common::Demo;
use serde_json::Value;

const TROLL: &str = r#"class Troll extends Actor;
var int Health, Secret, Mood, Teeth[3];
var array<int> Bones;

replication
{
    reliable if (Role == ROLE_Authority)
        Health, Teeth, Bones, Roar, Mumble;
    reliable if (Role == ROLE_Authority &&
            bNetOwner && Health > 0)
        Secret;
    reliable if (Role < ROLE_Authority)
        Feed;
    unreliable if (Role == ROLE_Authority)
        Blink;
}

simulated function Roar();
simulated function Blink();
function Mumble();
function Feed();
function Timer() { Mood++; }

defaultproperties
{
    Health=100
    RemoteRole=ROLE_SimulatedProxy
    NetUpdateFrequency=100
}
"#;

/// Boris, with `keys` in his table, and a step for each of `steps`, a second apart from 2 s on.
fn troll(keys: &str, steps: &[&str]) -> Demo {
    let mut scenario = format!(
        "duration = 7\n[[client]]\nname = 'alice'\n\
         [[actor]]\nclass = 'Troll'\nname = 'Boris'\nat = 1\n{keys}\n"
    );
    for (index, step) in steps.iter().enumerate() {
        scenario += &format!("[[step]]\nat = {}\n{step}\n", index + 2);
    }
    Demo::new(&[("Troll.uc", TROLL), ("scenario.toml", &scenario)])
}

/// Each `why` event, as its machine, its text and its line.
fn answers(demo: &Demo, question: &str) -> Vec<String> {
    let flags = ["run", ".", "--why", question, "--only", "why", "--format", "jsonl"];
    let describe = |event: &Value| {
        assert!(event["actor"] == "Boris" && event["reason"].is_string(), "{event}");
        let [on, text] = ["on", "text"].map(|key| event[key].as_str().unwrap());
        let is_in_class = event["file"].as_str().unwrap().ends_with("Troll.uc");
        format!("{on}: {text}")
            + &if is_in_class { format!(" @{}", event["line"]) } else { String::new() }
    };
    demo.run(&flags).expect_status(0).json().iter().map(describe).collect()
}

const HURT: &str = "do = 'Boris.Health = 80; Boris.Secret = 1; Boris.Mood = 2;'";
const CUT_LINK: &str = "on = 'alice'\nlink = { loss = 1.0 }";
const MEND_LINK: &str = "on = 'alice'\nlink = { loss = 0.0 }";

#[test]
fn a_value_is_the_default_and_then_is_sent_and_arrives() {
    assert_eq!(
        answers(&troll("", &[HURT]), "boris.health"),
        [
            "alice: Health=100 is not sent: it is equal to the default @2",
            "alice: Health=80 is sent @2",
            "alice: Health=80 has arrived, after 60 ms @2",
        ]
    );
}

#[test]
fn each_obstacle_is_named_with_its_place() {
    let far = "properties = { Location = '(X=5000)', NetCullDistanceSquared = 1000000 }";
    for (keys, question, last) in [
        ("", "Boris.Mood", "Mood=2 is not sent: it is not in a replication block @2"),
        ("", "Boris.Bones", "a dynamic array is never replicated @3"),
        (
            "",
            "Boris.Secret",
            "Secret=1 is not sent: in its replication condition, `bNetOwner` is false @10",
        ),
        (
            "properties.RemoteRole = 'ROLE_None'",
            "Boris.Health",
            "as its `RemoteRole` is `ROLE_None` @2",
        ),
        ("properties.bHidden = true", "Boris.Health", "not relevant, as it is `bHidden`"),
        ("properties.bOnlyRelevantToOwner = true", "Boris.Health", "alice is not its owner"),
        (far, "Boris.Health", "beyond its cull distance of 1000 from alice's viewpoint"),
        (
            "properties.bNetTemporary = true",
            "Boris.Health",
            "Health=80 is not sent: the actor is `bNetTemporary`",
        ),
        (
            "properties.NetUpdateFrequency = 0.1",
            "Boris.Health",
            "Health=80 is waiting for `NetUpdateTime`, at 11.000 s",
        ),
    ] {
        let said = answers(&troll(keys, &[HURT]), question);
        assert!(said.last().unwrap().contains(last), "{keys} {said:?}");
    }
}

#[test]
fn a_lost_value_is_sent_again() {
    let said = answers(&troll("", &[CUT_LINK, HURT, MEND_LINK]), "Boris.Health");
    assert_eq!(said[1], "alice: Health=80 is sent, and its packet is lost @2");
    assert_eq!(
        said[said.len() - 2..],
        [
            "alice: Health=80 was lost, and is sent again @2",
            "alice: Health=80 has arrived, after 60 ms @2"
        ]
    );
}

#[test]
fn elements_and_a_clients_own_writes_are_told_apart() {
    let demo =
        troll("", &["do = 'Boris.Teeth[2] = 7;'", "on = 'alice'\ndo = 'Boris.Teeth[1] = 1;'"]);
    assert_eq!(
        answers(&demo, "Boris.Teeth"),
        [
            "alice: Teeth[0]=0 is not sent: it is equal to the default @2",
            "alice: Teeth[2]=7 is sent @2",
            "alice: Teeth[2]=7 has arrived, after 60 ms @2",
            "alice: Teeth[1]=1 is written by this client, which sends no variables @2",
        ]
    );
}

#[test]
fn a_call_is_followed_to_its_end() {
    let owned = "owner = 'alice'";
    let on_alice = |code: &str| format!("on = 'alice'\ndo = '{code}'");
    let cases: [(&str, &[&str], &str, &[&str]); 7] = [
        (
            owned,
            &["do = 'Boris.Roar();'"],
            "Roar",
            &[
                "server: Roar() is sent to alice, reliably",
                "alice: Roar() has arrived, and runs @18",
            ],
        ),
        (
            "",
            &["do = 'Boris.Roar();'"],
            "Roar",
            &["server: Roar() runs locally: the actor has no owner that is a player on a client"],
        ),
        (
            owned,
            &["do = 'Boris.Mumble();'"],
            "Mumble",
            &[
                "server: Mumble() is sent to alice, reliably",
                "alice: Mumble() has arrived, but is skipped: it is not `simulated`, \
                 and the actor is a proxy here @20",
            ],
        ),
        (
            "",
            &[&on_alice("Boris.Feed();")],
            "Feed",
            &[
                "alice: Feed() is sent to the server, reliably",
                "server: Feed() is dropped: alice is not the actor's owner @21",
            ],
        ),
        (
            owned,
            &["do = 'Boris.Feed();'"],
            "Feed",
            &["server: Feed() runs locally: in its replication condition, \
                 `Role < ROLE_Authority` is false @12"],
        ),
        (
            owned,
            &[CUT_LINK, "do = 'Boris.Blink();'"],
            "Blink",
            &[
                "server: Blink() is sent to alice, unreliably",
                "server: Blink() is dropped: it is unreliable, and its packet is lost @19",
            ],
        ),
        (
            "",
            &[&on_alice("Boris.SetTimer(0.5, false);")],
            "Timer",
            &["alice: Timer() is skipped: it is not `simulated`, \
                 and the actor is a proxy here @22"],
        ),
    ];
    for (keys, steps, function, expected) in cases {
        assert_eq!(answers(&troll(keys, steps), &format!("Boris.{function}")), expected);
    }
}

#[test]
fn asking_changes_nothing_else_in_the_trace() {
    let demo = Demo::new(&[]);
    let duel = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/fireball-duel");
    let run = |flags: &[&str]| {
        let common = ["run", duel, "--format", "jsonl", "--loss", "20%", "--jitter", "50ms"];
        demo.run(&[&common, flags].concat()).json()
    };
    let questions = "Merlin.Attributes,Morgana.Tick,alice.PlayerReplicationInfo.PlayerName";
    let (why, others): (Vec<Value>, Vec<Value>) =
        run(&["--why", questions]).into_iter().partition(|event| event["kind"] == "why");
    assert!(why.len() > 10);
    assert_eq!(others, run(&[]));
}

#[test]
fn a_wrong_question_is_refused_with_a_suggestion() {
    let demo = troll("", &[]);
    for (question, advice) in [
        ("Boris.Helth", "`Troll` has no variable or function `Helth`. Did you mean `Health`?"),
        ("Borris.Health", "Did you mean `Boris`?"),
        ("Boris", "as in `Boris.Health`"),
        ("Boris.Location.X", "ask about the whole variable"),
    ] {
        let output = demo.run(&["run", ".", "--why", question]).expect_status(2);
        assert!(output.stderr.contains(advice), "{}", output.stderr);
    }
    let absent = demo.run(&["run", ".", "--why", "Troll7.Health"]).expect_status(0);
    assert!(absent.stderr.contains("`Troll7.Health` never led to an actor"));
}

#[test]
fn a_failed_check_gives_the_reason_by_itself() {
    for (check, reason) in [
        ("on = 'alice'\nexpect = 'Boris.Secret == 1'", "`bNetOwner` is false (Troll.uc:10)"),
        (
            "on = 'all'\nagree = 'Boris.Mood'",
            "Boris.Mood=2 is not sent: it is not in a replication block",
        ),
    ] {
        for command in ["run", "test"] {
            let said = troll("", &[HURT, check]).run(&[command, "."]).expect_status(1).stderr;
            let flowing = said.split_whitespace().collect::<Vec<_>>().join(" ");
            assert!(
                flowing.contains("For alice, at 2.000 s") && flowing.contains(reason),
                "{said}"
            );
        }
    }
}

#[test]
fn stats_account_for_every_byte() {
    let steps = [HURT, "on = 'alice'\ndo = 'Boris.Feed(); Boris.Feed();'"];
    let demo = troll("owner = 'alice'", &steps);
    let stats = demo.run(&["run", ".", "--stats", "--format", "jsonl"]).json().pop().unwrap();
    assert_eq!((&stats["kind"], &stats["on"]), (&"stats".into(), &"alice".into()));
    let sum = |rows: &Value| -> u64 {
        rows.as_array().unwrap().iter().map(|row| row["bytes"].as_u64().unwrap()).sum()
    };
    let find = |rows: &Value, key: &str, name: &str| {
        rows.as_array().unwrap().iter().find(|row| row[key] == name).unwrap().clone()
    };
    for link in [&stats["down"], &stats["up"]] {
        assert_eq!(link["bytes"], sum(&link["classes"]));
        for class in link["classes"].as_array().unwrap() {
            assert_eq!(class["bytes"], sum(&class["members"]));
        }
    }
    let member = |link: &str, name| {
        let row = find(&find(&stats[link]["classes"], "class", "Troll")["members"], "member", name);
        ["bytes", "count", "peak_second"].map(|key| row[key].as_u64().unwrap())
    };
    // A slot takes one byte here, and 80 as a zigzag integer takes two.
    assert_eq!(member("down", "Health"), [3, 1, 2]);
    assert_eq!(member("up", "Feed()")[1..], [2, 3]);
    let table = demo.run(&["run", ".", "--stats"]).stdout;
    let is_row = |line: &str| {
        line.split_whitespace().collect::<Vec<_>>().join(" ") == "Health 3 1 3 from 2 to 3 s"
    };
    assert!(table.lines().any(is_row), "{table}");
}

#[test]
fn a_path_stays_with_its_actor_when_it_leads_nowhere() {
    let demo = troll(
        "",
        &["do = 'alice.SetOwner(Boris);'", "do = 'alice.SetOwner(None); Boris.Health = 0;'"],
    );
    let said = answers(&demo, "alice.Owner.Health");
    assert_eq!(said.last().unwrap(), "alice: Health=0 has arrived, after 60 ms @2");
}
