//! `uscript server` and `uscript client` as real processes, on loopback.
//!
//! Cases that wait for real seconds run side by side within one test.

#![cfg(feature = "cli")]
// The tests that press Ctrl-C or suspend a process need Unix, and some helpers serve only those.
#![cfg_attr(not(unix), allow(dead_code, unused_imports))]

mod common;
#[path = "live/mock.rs"]
mod mock;
#[path = "live/process.rs"]
mod process;
#[path = "live/relay.rs"]
mod relay;

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use common::{Demo, Output};
use mock::Mock;
use process::{Process, client, command, join, serve};
use relay::Relay;

const CHEST: &str = "class Chest extends Actor;
var int Count;
var string Text;
var bool bLocked;
replication
{
    reliable if (Role == ROLE_Authority) Count, Text;
    reliable if (Role < ROLE_Authority) Add;
}
function Add(int Amount) { Count += Amount; }
predicted function bool Take(int Amount) { Count -= Amount; return !bLocked; }
function Cheat() { Count = 999; }
simulated function AddOften(int Times) { while (Times-- > 0) Add(1); }
defaultproperties
{
    bAlwaysRelevant=True
    RemoteRole=ROLE_SimulatedProxy
}";

/// A package with a `Chest` called `Crate`. `top` and `rest` go before and after it in the
/// scenario.
fn chests(top: &str, rest: &str) -> Demo {
    let scenario = format!("{top}\n[[actor]]\nclass = \"Chest\"\nname = \"Crate\"\n{rest}");
    Demo::new(&[("Chest.uc", CHEST), ("scenario.toml", &scenario)])
}

#[track_caller]
fn assert_fails(command: &mut Command, status: i32, message: &str) {
    assert_says(&Process::start(command).finish().expect_status(status), message);
}

#[track_caller]
fn assert_says(output: &Output, message: &str) {
    assert!(output.stderr.contains(message), "no `{message}` in:\n{}", output.stderr);
}

/// The first message that a real client of this name sends.
fn hello_of(demo: &Demo, name: &str) -> Vec<u8> {
    let (mut server, _client) =
        Mock::serve(|address| Process::start(&mut client(demo, address, name, &[])));
    server.read_message()
}

/// A stand-in that the server has admitted.
fn admitted(server: &mut Process, address: &str, hello: &[u8]) -> Mock {
    let mut mock = Mock::connect(address);
    mock.send_message(hello);
    server.wait_for("mallory has joined");
    mock
}

#[track_caller]
fn assert_still_replicates(server: &mut Process, client: &mut Process) {
    server.type_line("Crate.Count = 4242");
    client.wait_for("Count=4242");
}

fn side_by_side(cases: &[&(dyn Fn() + Sync)]) {
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(case);
        }
    });
}

#[test]
fn a_mod_runs_on_its_games_own_scripts() {
    let demo = Demo::game_and_mod();
    demo.write("scenario.toml", "packages = [\"Mod\"]\nmutators = [\"Brighten\"]");
    let (mut server, address) = serve(&demo, &["--engine", "Game", "--forever"]);
    let mut alice = join(&demo, &address, "alice", &["--engine", "Game"]);
    alice.wait_for("Pawn0");
    server.type_line("Level.ControllerList.Pawn.Glow *= 21");
    alice.wait_for("Glow=42");
}

#[cfg(unix)]
#[test]
fn the_spider_plays_as_in_the_simulator() {
    side_by_side(&[&|| play_spider(false), &|| play_spider(true)]);
}

fn play_spider(is_relayed: bool) {
    let flags = ["--format", "jsonl", "--only", "state,event"];
    let simulated =
        common::in_project(&[&["run", "scripts/spider"], &flags[..]].concat()).expect_status(0);
    // Without its steps, so that the trigger can wait until both clients are there.
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/spider");
    let scenario = std::fs::read_to_string(format!("{folder}/scenario.toml")).unwrap();
    let scenario =
        format!("packages = ['{folder}']\n{}", scenario.split_once("[[step]]").unwrap().0);
    let demo = Demo::new(&[("scenario.toml", &scenario)]);

    let flags = [&flags[..], &["--forever", "--password", "open-sesame"]].concat();
    let (mut server, address) = serve(&demo, &flags);
    let relays = [(); 2].map(|()| is_relayed.then(|| Relay::to(&address)));
    let mut clients = [("alice", &relays[0]), ("bob", &relays[1])].map(|(name, relay)| {
        Process::start(&mut client(
            &demo,
            relay.as_ref().map_or(&address, |relay| &relay.address),
            name,
            &flags,
        ))
    });
    for client in &mut clients {
        client.wait_for("Lurking");
    }
    server.type_line("TriggerEvent('Execute', None, None);");
    for client in &mut clients {
        client.wait_for("Lurking");
    }
    server.wait_for("Boom");

    let sequence = |output: &Output, machine: &str| -> Vec<String> {
        let own = output.json().into_iter().filter(|line| line["on"] == machine);
        own.map(|line| format!("{} {} {}", line["actor"], line["kind"], line["text"])).collect()
    };
    assert_eq!(sequence(&server.interrupt(), "server"), sequence(&simulated, "server"));
    for (client, name) in clients.into_iter().zip(["alice", "bob"]) {
        let output = client.finish().expect_status(0);
        assert_says(&output, "the server has stopped");
        assert!(sequence(&output, name).len() >= 5);
        assert_eq!(sequence(&output, name), sequence(&simulated, name));
    }
    for relay in relays.iter().flatten() {
        let record = relay.record.lock().unwrap();
        assert!(record.lost > 0);
        for secret in ["open-sesame", "Boris", "GiantSpider"] {
            assert!(
                !record.bytes.windows(secret.len()).any(|bytes| bytes == secret.as_bytes()),
                "{secret} is in the clear"
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn typed_lines_run_on_their_machine() {
    let demo = chests("", "");
    let (mut server, address) = serve(&demo, &["--forever"]);
    assert!(address.starts_with("127.0.0.1:"));
    let mut carol = join(&demo, &address, "carol", &[]);
    assert_eq!(server.value_of("Level.NetMode"), "NM_DedicatedServer");
    assert_eq!(carol.value_of("carol.Class == class'PlayerController'"), "True");

    server.type_line("local int I; for (I = 0; I < 3; I++) Crate.Count += 2;");
    carol.wait_for("Count=6");
    assert_eq!(carol.value_of("Crate.Count * 7"), "42");

    server.type_line("Crate.Count = 1; Crate.Cuont = 2;");
    server.wait_for("Cuont");
    server.type_line("1 +");
    server.wait_for("<console 4>");
    server.type_line(b"\xff\x1b[2J");
    server.type_line("x".repeat(70_000));
    server.wait_for("a line of more than 64 KiB is not run");
    server.type_line("Crate.Owner.Tag = 'X'");
    server.wait_for("Accessed None");
    server.type_line("Log(\"still\" @ Crate.Count)");
    server.wait_for("still 6");

    // The end of the input ends nothing.
    carol.end_input();
    assert_still_replicates(&mut server, &mut carol);
    server.end_input();
    carol.interrupt();
    server.wait_for("carol has left");
    assert!(!server.interrupt().stderr.contains('\x1b'));
}

#[test]
fn a_real_client_types_commands_and_follows_to_a_new_level() {
    let demo = chests("", "");
    let (mut server, address) = serve(&demo, &["--forever"]);
    let mut carol = join(&demo, &address, "carol", &[]);
    carol.type_line("set Chest Count 41 | get Chest Count");
    carol.wait_for("= 41");
    server.type_line("ServerTravel Yard");
    carol.wait_for("joined again");
    assert_eq!(carol.value_of("string(Level)"), server.value_of("string(Level)"));
    assert!(server.value_of("string(Level)").contains("Yard."));
    assert_still_replicates(&mut server, &mut carol);
}

#[cfg(unix)]
#[test]
fn a_client_can_only_make_declared_calls_on_what_it_owns() {
    let demo = chests("", "");
    let (mut server, address) = serve(&demo, &["--forever"]);
    let (mut carol, mut dave) =
        (join(&demo, &address, "carol", &[]), join(&demo, &address, "dave", &[]));
    server.type_line(
        "local PlayerController P; foreach AllActors(class'PlayerController', P) if (Crate.Owner \
         == None) Crate.SetOwner(P); Crate.Count = 1;",
    );
    carol.wait_for("Count=1");
    dave.wait_for("Count=1");
    dave.type_line("Crate.Add(100); Log(\"called\");");
    dave.wait_for("called");
    dave.interrupt();
    server.wait_for("dave has left");
    carol.type_line("Crate.Cheat(); Crate.Count = 50; Crate.Add(2);");
    carol.wait_for("Count=3");

    carol.type_line("Crate.AddOften(10000)");
    server.wait_for("dropped carol: more than 500 messages a second");
    assert_says(
        &carol.finish().expect_status(1),
        "dropped this client: more than 500 messages a second",
    );
}

#[cfg(unix)]
#[test]
fn a_prediction_is_accepted_or_undone() {
    let demo = chests("", "[[client]]\nname = \"carol\"");
    let (mut server, address) = serve(&demo, &["--forever"]);
    let mut carol = join(&demo, &address, "carol", &["--latency", "50ms", "--format", "jsonl"]);
    server.type_line("Crate.SetOwner(carol); Crate.Count = 100;");
    carol.wait_for("Count=100");
    assert_eq!(carol.value_of("Crate.Take(20) && Crate.Count == 80"), "True");
    carol.wait_for(r#""accept""#);

    // The client cannot know this, as it does not replicate.
    server.type_line("Crate.bLocked = true;");
    assert_eq!(server.value_of("Crate.Count"), "80");
    assert_eq!(carol.value_of("Crate.Take(30) && Crate.Count == 50"), "True");
    carol.wait_for(r#""reject""#);
    assert_eq!([carol.value_of("Crate.Count"), server.value_of("Crate.Count")], ["80", "80"]);

    let trace = carol.interrupt().json();
    let predictions = trace.iter().filter(|line| line["kind"] == "predict");
    let seen: Vec<String> = predictions
        .map(|line| format!("{} {}", line["text"].as_str().unwrap(), line["key"]))
        .collect();
    assert_eq!(seen, ["start 1", "accept 1", "start 2", "reject 2"]);
}

#[test]
fn updates_that_do_not_fit_in_one_tick_all_arrive() {
    let demo = chests("", "");
    let (mut server, address) = serve(&demo, &["--forever", "--only", "log"]);
    let mut carol = join(&demo, &address, "carol", &["--loss", "10%"]);
    server.type_line("local int I; for (I = 0; I < 399; I++) Spawn(class'Chest');");
    carol.wait_for("Chest398 ");
    // 200 kB, which is three times what the transport buffers.
    server.type_line(
        "local Chest C; local string S; while (Len(S) < 500) S $= \"x\"; \
         foreach AllActors(class'Chest', C) C.Text = S;",
    );
    for _ in 0..400 {
        assert_eq!(carol.wait_for("Text=").len(), 500);
    }
}

#[test]
fn a_refusal_names_the_difference() {
    let demo = chests("", "");
    let (mut server, address) =
        serve(&demo, &["--forever", "--password", "secret", "--max-clients", "1"]);
    let fingerprint = server.wait_for("fingerprint ");
    let attempt = |demo: &Demo, name: &str, flags: &[&str]| client(demo, &address, name, flags);
    let right = ["--password", "secret"];

    assert_fails(
        &mut attempt(&demo, "eve", &[]),
        1,
        "refused this client: the server needs a password",
    );
    assert_fails(&mut attempt(&demo, "eve", &["--password", "guess"]), 1, "the password is wrong");
    let other_key = "ab".repeat(32);
    let mismatch = format!("has the fingerprint {fingerprint}, not {other_key}");
    assert_fails(&mut attempt(&demo, "eve", &["--fingerprint", &other_key]), 1, &mismatch);
    let other = chests("", "");
    other.write("Chest.uc", CHEST.replace("999", "998"));
    assert_fails(&mut attempt(&other, "eve", &right), 1, "the class Demo.Chest differs");
    server.wait_for("the class Demo.Chest differs");

    // The first message of every version is its number.
    let mut newer = Mock::connect(&address);
    newer.send_message(&[0, 99]);
    assert!(
        String::from_utf8_lossy(&newer.read_message())
            .contains("the client speaks version 99 of the protocol")
    );

    let mut pinned = attempt(&demo, "carol", &["--forever", "--fingerprint", &fingerprint]);
    let mut carol = Process::start(pinned.env("USCRIPT_PASSWORD", "secret"));
    carol.wait_for("joined ");
    assert_fails(&mut attempt(&demo, "Carol", &right), 1, "already in the game");
    assert_fails(&mut attempt(&demo, "dave", &right), 1, "the server is full");
    assert_still_replicates(&mut server, &mut carol);
}

#[test]
fn an_identity_file_keeps_the_fingerprint() {
    let demo = chests("duration = 0.1", "");
    let fingerprint = |flags: &[&str]| {
        let (mut server, _) = serve(&demo, flags);
        let fingerprint = server.wait_for("fingerprint ");
        server.finish().expect_status(0);
        fingerprint
    };
    let (first, key) = (fingerprint(&["--identity", "key.pem"]), demo.read("key.pem"));
    #[cfg(unix)]
    assert_eq!(
        demo.folder().join("key.pem").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(
        (fingerprint(&["--identity", "key.pem"]), demo.read("key.pem")),
        (first.clone(), key)
    );
    assert_ne!(fingerprint(&[]), first);

    let start = ["server", ".", "--listen", "0", "--identity"];
    assert_fails(&mut command(&demo, &start, &["Chest.uc"]), 2, "Chest.uc holds no server's key");
    assert_eq!(demo.read("Chest.uc"), CHEST);
    assert_fails(
        &mut command(&demo, &start, &["nowhere/key.pem"]),
        2,
        "cannot write nowhere/key.pem",
    );
}

#[test]
fn wrong_usage_says_what_to_do() {
    let demo = chests("mode = \"listen\"", "[[client]]\nname = \"hostess\"\nhost = true");
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    assert!(demo.run(&["server", "--help"]).stdout.contains("127.0.0.1:7777"));
    assert_fails(
        &mut command(&demo, &["server", ".", "--listen", &address], &[]),
        2,
        "Choose another address",
    );
    assert_fails(
        &mut command(&demo, &["server", ".", "--listen", "99999"], &[]),
        2,
        "Write HOST:PORT",
    );
    assert_fails(&mut client(&demo, &address, "a b", &[]), 2, "a word of up to 32 letters");
    assert_fails(&mut client(&demo, &address, "Crate", &[]), 2, "`Crate` is an actor");
    assert_fails(&mut client(&demo, &address, "hostess", &[]), 2, "the player at the server");
    assert_fails(
        &mut client(&demo, &address, "eve", &["--fingerprint", "abc"]),
        2,
        "64 hexadecimal digits",
    );
    // This is no loopback address, and yet no other machine's.
    let unspecified = address.replace("127.0.0.1", "0.0.0.0");
    assert_fails(&mut client(&demo, &unspecified, "eve", &[]), 2, "add --fingerprint");
}

#[test]
fn a_client_that_breaks_a_rule_is_dropped_and_the_others_go_on() {
    let demo = chests("", "");
    let (mut server, address) = serve(&demo, &["--forever"]);
    let (mut carol, hello) = (join(&demo, &address, "carol", &[]), hello_of(&demo, "mallory"));
    UdpSocket::bind("127.0.0.1:0").unwrap().send_to(&[0xC3; 1200], &address).unwrap();

    let version = &hello[..2];
    let mut offend = |reason: &str, offence: &dyn Fn(&mut Mock)| {
        let mut mallory = admitted(&mut server, &address, &hello);
        offence(&mut mallory);
        let said = server.wait_for("dropped mallory: ");
        assert!(said.contains(reason), "{said}");
        assert!(mallory.closed().contains(reason));
    };
    offend("malformed", &|mallory| mallory.send_message(&[0xFF; 40]));
    offend("malformed", &|mallory| mallory.send_datagram(&[0xFF; 40]));
    offend("out of turn", &|mallory| mallory.send_message(&hello));
    offend("a message of 0 bytes", &|mallory| mallory.send_message(&[]));
    offend("a message of 262145 bytes", &|mallory| mallory.write(&262_145u32.to_be_bytes()));
    // The largest message is read, and then has too much in it.
    offend("more than 500 messages a second", &|mallory| {
        mallory.send_message(&version.repeat(131_072))
    });
    assert_still_replicates(&mut server, &mut carol);
}

#[test]
fn a_server_is_not_trusted_with_the_terminal() {
    let demo = chests("", "");
    let answer = |message: &[u8]| {
        let (mut server, client) =
            Mock::serve(|address| Process::start(&mut client(&demo, address, "carol", &[])));
        server.send_message(message);
        client.finish().expect_status(1)
    };
    assert_says(&answer(&[0xFF; 40]), "the server has broken the protocol");
    // A goodbye that is a refusal, with a reason of six bytes.
    assert_says(&answer(b"\x00\x01\x06\x1b[2J\nx"), r"refused this client: \u{1b}[2J\nx");
}

#[test]
fn a_certificate_without_its_key_is_not_believed() {
    let (address, _listening) = mock::impostor();
    assert_fails(&mut client(&chests("", ""), &address, "carol", &[]), 1, "BadSignature");
}

#[cfg(unix)]
#[test]
fn a_machine_whose_output_is_not_read_still_says_goodbye() {
    // One line of the trace that is longer than any pipe's buffer.
    let flood = r#"local string S; S = "~"; while (Len(S) < 2000000) S $= S; Log(S);"#;
    let stop_unread = |signal: &str, is_server: bool| {
        let (demo, (reader, writer)) = (chests("", ""), std::io::pipe().unwrap());
        let (mut unread, mut other);
        if is_server {
            unread = Process::start_into(
                &mut command(&demo, &["server", ".", "--listen", "0"], &["--forever"]),
                writer,
            );
            other = join(&demo, &unread.wait_for("listening on "), "carol", &[]);
        } else {
            let address;
            (other, address) = serve(&demo, &["--forever"]);
            unread =
                Process::start_into(&mut client(&demo, &address, "carol", &["--forever"]), writer);
            unread.wait_for("joined ");
        }
        unread.type_line(flood);
        let mut reader = BufReader::new(reader);
        reader.skip_until(b'~').unwrap();
        unread.signal(signal);
        unread.finish().expect_status(0);
        if is_server {
            other.finish().expect_status(0);
        } else {
            other.wait_for("carol has left");
        }
    };
    side_by_side(&[&|| stop_unread("TERM", true), &|| stop_unread("INT", true), &|| {
        stop_unread("TERM", false)
    }]);
}

#[cfg(unix)]
#[test]
fn silence_ends_a_connection() {
    side_by_side(&[
        &silent_clients_are_dropped,
        &a_client_that_does_not_read_is_dropped,
        &a_dead_server_is_noticed,
        &|| {
            let mute = UdpSocket::bind("127.0.0.1:0").unwrap();
            let address = mute.local_addr().unwrap().to_string();
            let message = format!("no server has answered at {address} within 7 s");
            assert_fails(&mut client(&chests("", ""), &address, "carol", &[]), 1, &message);
        },
    ]);
}

fn silent_clients_are_dropped() {
    // With this clock an idle client has nothing to send but its heartbeat.
    let demo = chests("clock = \"push\"", "");
    let (mut server, address) = serve(&demo, &["--forever"]);
    let mute = Mock::connect(&address);
    let [mut carol, killed, frozen] =
        ["carol", "killed", "frozen"].map(|name| join(&demo, &address, name, &[]));
    drop(killed);
    frozen.signal("STOP");
    assert!(mute.closed().contains("it has not said hello within 5 s"));
    server.wait_for("dropped killed: nothing has come from it for 7 s");
    server.wait_for("dropped frozen: nothing has come from it for 7 s");
    assert_still_replicates(&mut server, &mut carol);
    frozen.signal("CONT");
    frozen.finish().expect_status(1);
}

fn a_client_that_does_not_read_is_dropped() {
    let demo = chests("", "");
    let (mut server, address) = serve(&demo, &["--forever", "--only", "log"]);
    let mut carol = join(&demo, &address, "carol", &["--only", "log"]);
    let _mallory = admitted(&mut server, &address, &hello_of(&demo, "mallory"));
    // A megabyte at a time, which a client that reads keeps up with.
    for round in 1..=12 {
        server.type_line(
            "local string S; local int I; S = \"x\"; for (I = 0; I < 15; I++) S $= S; for (I = 0; \
             I < 32; I++) Spawn(class'Chest').Text = S;",
        );
        let count = "local Chest B; local int N; foreach AllActors(class'Chest', B) N++; \
            Log(\"chests:\" $ N);";
        let has_all = (0..2000).any(|_| {
            carol.type_line(count);
            carol.wait_for("chests:") == (1 + 32 * round).to_string()
        });
        assert!(has_all);
    }
    server.wait_for("dropped mallory: more than 8 MiB are waiting to be sent to it");
    carol.interrupt();
}

fn a_dead_server_is_noticed() {
    let demo = chests("", "");
    let (server, address) = serve(&demo, &["--forever"]);
    let carol = join(&demo, &address, "carol", &[]);
    drop(server);
    assert_says(
        &carol.finish().expect_status(1),
        "lost the server: nothing has come from it for 7 s",
    );
}

#[cfg(unix)]
#[test]
fn steps_and_late_joiners_are_on_the_shared_clock() {
    side_by_side(&[&a_late_client_gets_the_offset, &both_sides_run_their_steps_to_the_end]);
}

fn a_late_client_gets_the_offset() {
    let rest = r#"
        [[client]]
        name = "carol"
        clock_offset = -3600.0
        [[step]]
        at = 1.0
        on = "carol"
        expect = "false"
        [[step]]
        at = 2.0
        do = 'Log("two seconds in");'"#;
    let demo = chests("uptime = 1000.0", rest);
    let (mut server, address) = serve(&demo, &["--forever"]);
    server.wait_for("two seconds in");
    let flags = ["--latency", "300ms", "--jitter", "10ms", "--loss", "5%", "--format", "jsonl"];
    let mut carol = join(&demo, &address, "carol", &flags);
    carol.wait_for("note: the step at 1 s was due before this client had joined");

    // The client's reading lies between two of the server's. Only a round that was quick shows
    // anything: a clock that missed the latency would be 0.3 s out.
    let read = |machine: &mut Process| machine.value_of("Level.ServerTime").parse::<f64>().unwrap();
    let mut rounds = (0..200).map(|_| (read(&mut server), read(&mut carol), read(&mut server)));
    let agreed = rounds.find(|&(before, own, after)| {
        after - before < 0.15 && (before - 0.05..after + 0.05).contains(&own)
    });
    assert!(agreed.expect("the clocks never agreed").1 > 1002.0);

    // The trace is in scenario time, and the link is as slow as was asked for.
    server.type_line("Crate.Count = int(Level.ServerTime * 1000);");
    carol.wait_for("Count=");
    let trace = carol.interrupt().json();
    let line = trace.iter().find(|line| line["kind"] == "rep" && line["actor"] == "Crate").unwrap();
    let sent =
        line["text"].as_str().unwrap()["Count=".len()..].parse::<f64>().unwrap() / 1000.0 - 1000.0;
    assert!((0.2..60.0).contains(&(line["t"].as_f64().unwrap() - sent)), "{line}");
}

fn both_sides_run_their_steps_to_the_end() {
    let rest = r#"
        [[client]]
        name = "carol"
        latency = "200ms"
        leave = 4.0
        [[step]]
        at = 0.1
        stall = 0.5
        [[step]]
        at = 0.2
        do = 'Log("after the stall");'
        [[step]]
        at = 1.0
        on = "carol"
        link = { loss = 1.0 }
        [[step]]
        at = 5.0
        agree = "Crate.Count + 7"
        [[step]]
        at = 6.0
        on = "carol"
        expect = "Crate.Count == 1""#;
    let demo = chests("duration = 6.0", rest);
    let (server, address) = serve(&demo, &["--format", "jsonl"]);
    // The server goes on, so that a client which lags still has its last tick.
    let (_lasting, lasting_address) = serve(&demo, &["--forever"]);
    let carol = Process::start(&mut client(&demo, &lasting_address, "carol", &[]));
    let dave = Process::start(&mut client(&demo, &address, "dave", &[]));

    let carol = carol.finish().expect_status(1);
    for message in [
        "this `expect` does not hold on `carol`",
        "`link` steps are for virtual time",
        "`join` and `leave` are for virtual time",
        "`latency`, `jitter` and `loss` are for virtual time",
        "`Crate.Count + 7` is 7 here",
    ] {
        assert_says(&carol, message);
    }
    dave.finish().expect_status(0);
    let trace = server.finish().expect_status(0).json();
    let late = trace.iter().find(|line| line["text"] == "after the stall").unwrap();
    assert!(late["t"].as_f64().unwrap() >= 0.6, "{late}");
}
