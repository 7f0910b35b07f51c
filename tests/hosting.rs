//! Hosting a game with real processes: strangers, the console, crashes, `--watch` and `--restore`.

#![cfg(feature = "cli")]

mod common;
#[path = "live/process.rs"]
mod process;

use common::Demo;
use process::{Process, client, join, serve};

const LAMP: &str = r#"class Lamp extends Actor;
var int Watts;
replication { reliable if (Role == ROLE_Authority) Watts; }
simulated function string Word() { return "dim"; }
exec function Flicker();
auto simulated state Burning { Begin: Sleep(3600); }
defaultproperties
{
    bAlwaysRelevant=True
    RemoteRole=ROLE_SimulatedProxy
}"#;

const SCENARIO: &str = r#"controller = "Guest"
pawn = "Pawn"
[[actor]]
class = "Lamp"
name = "Bulb"
[[client]]
name = "alice"
latency = 0.05
[[step]]
at = 0
do = 'Log("first step");'
"#;

fn lamps() -> Demo {
    let guest = "class Guest extends PlayerController; var int Coins;";
    Demo::new(&[("Lamp.uc", LAMP), ("Guest.uc", guest), ("scenario.toml", SCENARIO)])
}

#[test]
fn a_stranger_gets_a_pawn_and_the_console_knows_every_name() {
    let demo = lamps();
    let (mut server, address) = serve(&demo, &["--forever"]);
    let mapped = address.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    let mut stranger = join(&demo, &mapped, "alise", &[]);
    stranger.wait_for("Did you mean `alice`?");
    let _level = join(&demo, &address, "Level", &[]);
    assert_eq!(server.value_of("alise.Coins + 1"), "1");
    assert_eq!(server.value_of("Pawn0.Controller == alise && Guest0 == alise"), "True");
    assert_eq!(server.value_of("Level.NetMode"), "NM_DedicatedServer");
    stranger.wait_for("Pawn0");
    assert_eq!(stranger.value_of("alise.Pawn == Pawn0"), "True");

    server.type_line("help");
    server.wait_for("save FILE");
    assert_eq!(server.wait_for("Your scripts' commands: "), "Flicker");
    assert_eq!(server.wait_for("Players: "), "alise, Level");
}

#[test]
fn a_crashed_client_comes_back_but_a_live_one_keeps_its_place() {
    let demo = lamps();
    let (mut server, address) = serve(&demo, &["--forever"]);
    let first = join(&demo, &address, "alice", &[]);
    let twin = Process::start(&mut client(&demo, &address, "alice", &[])).finish().expect_status(1);
    assert!(twin.stderr.contains("a player called alice is already in the game"));

    drop(first);
    let mut second = join(&demo, &address, "alice", &[]);
    server.wait_for("dropped alice: it has gone silent, and has joined again");
    server.type_line("Bulb.Watts = 60");
    second.wait_for("Watts=60");
}

#[test]
fn a_link_that_can_never_join_is_refused() {
    let demo = lamps();
    for (flag, value, fix) in [("--latency", "5s", "as in 50ms"), ("--loss", "1", "as in 5%")] {
        let refused = common::output_of(&mut client(&demo, "127.0.0.1:9", "alice", &[flag, value]));
        assert!(refused.expect_status(2).stderr.contains(fix));
    }
}

#[test]
fn saving_a_script_updates_the_server_and_its_clients() {
    let (demo, elsewhere) = (lamps(), lamps());
    let (mut server, address) = serve(&demo, &["--forever", "--watch"]);
    let mut alice = join(&demo, &address, "alice", &["--watch"]);
    let mut bob = join(&elsewhere, &address, "bob", &["--watch"]);
    let carol = join(&demo, &address, "carol", &[]);
    server.type_line("alice.Coins = 5; Bulb.Watts = 40");
    alice.wait_for("Watts=40");

    demo.write("Lamp.uc", LAMP.replace("\"dim\";", "\"dim\""));
    server.wait_for("the old scripts go on running");
    demo.write("Lamp.uc", LAMP.replace("var int Watts", "var string Watts"));
    server.wait_for("because `Lamp.Watts` holds a value that does not fit");
    assert_eq!(server.value_of("Bulb.Word()"), "\"dim\"");

    let new =
        LAMP.replace("\"dim\"", "\"bright\" @ Watts").replace("Sleep(3600);", "FinishAnim();");
    demo.write("Lamp.uc", &new);
    server.wait_for("so it starts again at `Begin`");
    alice.wait_for("reloaded the scripts");
    assert_eq!(alice.value_of("Bulb.Word()"), "\"bright 40\"");
    assert_eq!(server.value_of("Bulb.Word() @ alice.Coins"), "\"bright 40 5\"");

    let lack =
        "the server has reloaded scripts that this client lacks: the class Demo.Lamp differs";
    assert!(carol.finish().expect_status(1).stderr.contains(lack));
    bob.wait_for(lack);
    elsewhere.write("Lamp.uc", &new);
    bob.wait_for("reloaded the scripts");
    assert_eq!(bob.value_of("Bulb.Word()"), "\"bright 40\"");
    server.type_line("Bulb.Watts = 75");
    bob.wait_for("Watts=75");
    assert_eq!(server.value_of("bob.Name @ Level.Game.NumPlayers"), "\"Guest1 2\"");
}

#[test]
fn a_server_starts_again_from_what_the_console_has_saved() {
    let demo = lamps();
    let (mut server, address) = serve(&demo, &["--forever"]);
    let mut alice = join(&demo, &address, "alice", &[]);
    server.type_line("alice.Coins = 5; Bulb.Watts = 40");
    for _ in 0..2 {
        server.type_line("save my game.world");
        server.wait_for("saved the world to my game.world");
    }
    demo.write("notes.txt", "mine");
    for (file, why) in [("Lamp.uc", "it names a script"), ("notes.txt", "is no saved world")] {
        server.type_line(format!("save {file}"));
        server.wait_for(why);
    }
    assert_eq!((demo.read("Lamp.uc"), demo.read("notes.txt")), (LAMP.into(), "mine".into()));
    alice.type_line("save mine.world");
    alice.wait_for("a client has no world of its own to save");
    drop((server, alice));

    let (mut server, address) = serve(&demo, &["--forever", "--restore", "my game.world"]);
    let mut alice = join(&demo, &address, "alice", &[]);
    alice.wait_for("Bulb");
    assert_eq!(alice.value_of("Bulb.Watts @ alice.Name"), "\"40 Guest0\"");
    assert_eq!(server.value_of("alice.Coins @ Bulb.GetStateName()"), "\"5 Burning\"");
    assert!(!server.text(true).contains("first step"));

    let wrong = demo.run(&["server", ".", "--listen", "0", "--restore", "notes.txt"]);
    assert!(wrong.expect_status(2).stderr.contains("notes.txt: it is not a saved world"));
}
