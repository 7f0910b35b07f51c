//! Saved worlds and reloaded scripts, through the library. `src/sim/tests/saving.rs` has the
//! property tests, and `tests/hosting.rs` the commands.

mod common;

use common::embedding::{assert_refused, exchange, game_of, logs, run};
use uscript::{
    Client, ConnectionId, EventKind, Game, Mode, Natives, Server, Settings, Sources, Vector,
};

const CLOCK: &str = r#"class Clock extends Actor;
enum EFace { Plain, Gilt };
struct Hand { var int Length; var string Colour; };
var int Strikes, Volume, Pitch;
var EFace Face;
var Hand Big;
var Actor Near;
var int Seen;
replication
{
    reliable if (Role == ROLE_Authority) Volume, Pitch;
    reliable if (Role < ROLE_Authority) Wind;
}
function Wind() { Log("wound"); }
simulated function string Word() { return "tick"; }
simulated event PostNetBeginPlay() { SetTimer(1.5, true); Seen++; }
simulated event Timer() { Log("timer"); }
auto simulated state Going
{
Begin:
    Log("begin");
Striking:
    Sleep(1.0);
    Log(Word() @ ++Strikes);
    Goto('Striking');
}
defaultproperties
{
    Volume=3
    Pitch=3
    Big=(Length=5,Colour="black")
    bAlwaysRelevant=True
    RemoteRole=ROLE_SimulatedProxy
}"#;

fn edited(changes: &[(&str, &str)]) -> Game {
    let mut text = CLOCK.to_owned();
    for (old, new) in changes {
        assert!(text.contains(old), "{old}");
        text = text.replace(old, new);
    }
    game_of(&[&text])
}

fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.place("Clock", "Ben", &[]);
    settings
}

/// A server half a second after the first strike.
fn going() -> Server {
    let mut server = Server::new(&edited(&[]), &settings()).unwrap();
    run(&mut server, 70);
    assert_eq!(logs(server.world()), ["begin", "tick 1"]);
    server
}

fn text_of(server: &mut Server, variable: &str) -> String {
    let ben = server.world().find("Ben").unwrap();
    server.world().call(ben, "GetPropertyText", (variable,)).unwrap()
}

fn set_text(server: &mut Server, variable: &str, text: &str) {
    let ben = server.world().find("Ben").unwrap();
    server.world().call::<()>(ben, "SetPropertyText", (variable, text)).unwrap();
}

#[test]
fn a_wait_and_a_timer_go_on_in_changed_code() {
    let mut server = going();
    let new = edited(&[
        ("\"tick\"", "\"tock\""),
        ("var int Strikes,", "var string Added; var int Strikes,"),
        ("Sleep(1.0);", "Sleep(0.1); Log(\"new\"); Sleep( 1.0 /* as before */ );"),
    ]);
    assert_eq!(server.reload(&new).unwrap(), [""; 0]);
    run(&mut server, 30);
    assert_eq!(logs(server.world()), ["timer"]);
    run(&mut server, 1);
    assert_eq!(logs(server.world()), ["tock 2"]);
}

#[test]
fn a_wait_whose_length_is_edited_keeps_its_deadline() {
    let mut server = going();
    assert_eq!(server.reload(&edited(&[("Sleep(1.0)", "Sleep(0.1)")])).unwrap(), [""; 0]);
    run(&mut server, 36);
    assert_eq!(logs(server.world()), ["timer", "tick 2", "tick 3"]);
}

#[test]
fn code_whose_place_is_gone_starts_again_with_a_note() {
    let cases: [(&[_], &str, &str); 3] = [
        (
            &[("Sleep(1.0);", "Log(\"again\"); PlayAnim('Chime'); FinishAnim();")],
            "again at `Striking`",
            "again",
        ),
        (&[("Striking", "Ringing")], "no label `Striking`", "begin"),
        (&[("state Going", "state Running")], "no state `Going`", "begin"),
    ];
    for (changes, note, first) in cases {
        let mut server = going();
        let notes = server.reload(&edited(changes)).unwrap();
        assert!(matches!(&notes[..], [only] if only.contains(note)), "{notes:?}");
        run(&mut server, 1);
        assert_eq!(logs(server.world()), [first]);
    }
}

#[test]
fn a_new_default_reaches_only_what_still_had_the_old_one() {
    let mut server = going();
    set_text(&mut server, "Pitch", "4");
    set_text(&mut server, "Big", "(Colour=\"red\")");
    let new = edited(&[("=3", "=9"), ("Length=5,Colour=\"black\"", "Length=6,Colour=\"blue\"")]);
    server.reload(&new).unwrap();
    let values = ["Volume", "Pitch", "Big"].map(|variable| text_of(&mut server, variable));
    assert_eq!(values, ["9", "4", "(Length=6,Colour=\"red\")"]);
}

#[test]
fn values_follow_their_names_through_changes_of_order_and_type() {
    let mut server = going();
    set_text(&mut server, "Face", "Gilt");
    set_text(&mut server, "Big", "(Length=7)");
    set_text(&mut server, "Near", "Ben");
    let new = edited(&[
        ("Plain, Gilt", "Gilt, Plain, Cracked"),
        ("var int Length; var string Colour;", "var name Colour; var float Length;"),
        ("var Actor Near;", ""),
    ]);
    assert_eq!(server.reload(&new).unwrap(), [""; 0]);
    assert_eq!(text_of(&mut server, "Face"), "Gilt");
    assert_eq!(text_of(&mut server, "Big"), "(Colour=black,Length=7.00)");
}

#[test]
fn a_value_that_cannot_be_carried_over_leaves_the_old_scripts_running() {
    let mut server = going();
    set_text(&mut server, "Near", "Ben");
    let bytes = server.save().unwrap();
    let new = edited(&[("var Actor Near", "var Pawn Near"), ("\"tick\"", "\"tock\"")]);
    assert_refused(
        server.reload(&new),
        "`Clock.Near` holds a value that does not fit its type, `Pawn`",
    );
    run(&mut server, 31);
    assert_eq!(logs(server.world()), ["timer", "tick 2"]);

    // A save has no old scripts to stay with.
    let (mut restored, notes) = Server::restore(&new, &settings(), &bytes).unwrap();
    assert!(notes[0].ends_with("so that is lost"), "{notes:?}");
    run(&mut restored, 31);
    assert_eq!(logs(restored.world()), ["timer", "tock 2"]);
}

#[test]
fn classes_and_placed_actors_come_and_go() {
    let bell = "class Bell extends Actor; event PostBeginPlay() { Log(Name @ \"hung\"); }";
    let with_bell = game_of(&[CLOCK, bell]);
    let mut server = going();
    server.reload(&with_bell).unwrap();
    server.world().spawn("Bell", Vector::default(), None).unwrap();
    set_text(&mut server, "Near", "Bell0");
    let bytes = server.save().unwrap();
    let notes = server.reload(&edited(&[])).unwrap();
    assert_eq!(notes, ["the class `Bell` is gone, and so are its objects"]);
    assert_eq!(text_of(&mut server, "Near"), "None");
    assert_eq!(logs(server.world()), ["Bell0 hung"]);

    let mut larger = settings();
    larger.place("Bell", "Tom", &[]);
    let (mut server, _) = Server::restore(&with_bell, &larger, &bytes).unwrap();
    assert_eq!(logs(server.world()), ["Tom hung"]);
    let tom = server.world().find("Tom").unwrap();
    assert!(server.world().destroy(tom));
    let (mut server, _) = Server::restore(&with_bell, &larger, &server.save().unwrap()).unwrap();
    assert_eq!(server.world().find("Tom"), None);
}

fn with_client(server: &mut Server, game: &Game) -> (ConnectionId, Client) {
    let (connection, mut client) =
        (server.connect(), Client::new(game, &settings(), "alice").unwrap());
    exchange(server, connection, &mut client, 70).unwrap();
    (connection, client)
}

#[test]
fn a_client_follows_a_reload_and_its_own_simulation_goes_on() {
    let new = edited(&[
        ("\"tick\"", "\"tock\""),
        ("var int Strikes,", "var int Added, Strikes,"),
        (") Volume,", ") Added, Volume,"),
    ]);
    for client_is_first in [true, false] {
        let mut server = going();
        let (connection, mut client) = with_client(&mut server, &edited(&[]));
        assert_eq!(logs(client.world().unwrap()), ["begin", "tick 1"]);
        let (alice, ben) = (server.world().player("alice"), server.world().find("Ben").unwrap());
        server.world().call::<()>(ben, "SetOwner", (alice,)).unwrap();
        server.world().set(ben, "Pitch", 8).unwrap();
        exchange(&mut server, connection, &mut client, 2).unwrap();
        // The client never hears of this in the old visit, and it is the default.
        server.world().set(ben, "Pitch", 3).unwrap();
        server.take_news();

        if client_is_first {
            client.reload(&new).unwrap();
        }
        server.reload(&new).unwrap();
        exchange(&mut server, connection, &mut client, 3).unwrap();
        let missing = client.missing_scripts();
        assert_eq!(
            missing.as_deref(),
            (!client_is_first).then_some("the class Demo.Clock differs")
        );
        client.reload(&new).unwrap();
        exchange(&mut server, connection, &mut client, 40).unwrap();
        assert_eq!(client.take_reload(), Some(Vec::new()));
        assert_eq!(server.take_news(), []);

        let mut world = client.world().unwrap();
        let mut events = world.take_events();
        events.retain(|event| event.actor == "Ben" && !event.text.contains("Owner"));
        let seen: Vec<String> =
            events.iter().map(|it| format!("{} {}", it.kind.name(), it.text)).collect();
        assert_eq!(seen, ["rep Pitch=8", "rep Pitch=3", "log timer", "log tock 2"]);
        let ben = world.find("Ben").unwrap();
        assert_eq!(world.get::<i32>(ben, "Seen").unwrap(), 1);
        assert!(world.local_player().is_some());

        world.call::<()>(ben, "Wind", ()).unwrap();
        exchange(&mut server, connection, &mut client, 3).unwrap();
        assert!(logs(server.world()).contains(&"wound".to_owned()));
        assert_eq!(server.world().actors("PlayerController").unwrap().len(), 1);
    }
}

#[test]
fn a_copy_whose_actor_has_gone_during_a_reload_is_closed() {
    let game = edited(&[]);
    let mut server = going();
    let (connection, mut client) = with_client(&mut server, &game);
    server.reload(&game).unwrap();
    let ben = server.world().find("Ben").unwrap();
    server.world().destroy(ben);
    exchange(&mut server, connection, &mut client, 5).unwrap();
    assert_eq!(client.world().unwrap().find("Ben"), None);
}

#[test]
fn a_restored_player_waits_for_a_client_of_its_name() {
    let game = edited(&[]);
    let mut server = going();
    with_client(&mut server, &game);
    let alice = server.world().player("alice").unwrap();
    let name = server.world().name(alice);

    let (mut server, _) = Server::restore(&game, &settings(), &server.save().unwrap()).unwrap();
    let (_, mut client) = with_client(&mut server, &game);
    let world = client.world().unwrap();
    assert_eq!(world.name(world.local_player().unwrap()), name);
    assert!(server.world().take_events().iter().all(|event| event.kind != EventKind::Join));
}

#[test]
fn comments_and_layout_keep_no_client_out() {
    let mut server = going();
    let tidied = edited(&[
        ("var int Seen;", "// New.\nvar  int\n/* also */ Seen ;"),
        ("Volume=3", "Volume = 3 // loud"),
        ("5,Colour=", "5, Colour = "),
    ]);
    assert!(with_client(&mut server, &tidied).1.world().is_some());

    for (old, new) in
        [("\"tick\"", "\" tick\""), ("\"black\"", "\"black \""), ("Volume=3", "Volume=4")]
    {
        let mut client = Client::new(&edited(&[(old, new)]), &settings(), "bob").unwrap();
        let connection = server.connect();
        assert_refused(exchange(&mut server, connection, &mut client, 9), "Demo.Clock differs");
    }
}

#[test]
fn other_bytes_are_refused_with_the_reason() {
    let (game, bytes) = (edited(&[]), going().save().unwrap());
    let restore = |bytes: &[u8]| Server::restore(&game, &settings(), bytes);
    assert_refused(restore(CLOCK.as_bytes()), "it is not a saved world");
    assert_refused(restore(&bytes[..bytes.len() - 1]), "damaged or cut short");
    let mut later = bytes.clone();
    later["uscript world\n".len()] = 2;
    assert_refused(restore(&later), "it has format 2");
}

/// The file was written by the first version of the format, and must never be replaced.
#[test]
fn a_world_of_format_1_goes_on_as_it_would_have() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saving/Keep");
    let program = Sources::new().add_folder(folder).unwrap().compile().unwrap();
    let game = program.link(&Natives::new()).unwrap();
    let mut settings = Settings::default();
    settings.place("Keeper", "First", &[]).place("Keeper", "Second", &[]);
    settings.mode = Mode::Listen;
    let mut straight = Server::new(&game, &settings).unwrap();
    straight.add_local_player("hostess").unwrap();
    run(&mut straight, 400);
    straight.world().take_events();

    let bytes = include_bytes!("fuzz/saves/format-1.world");
    let (mut restored, notes) = Server::restore(&game, &settings, bytes).unwrap();
    assert_eq!(notes, [""; 0]);
    run(&mut straight, 200);
    run(&mut restored, 200);
    let expected = straight.world().take_events();
    assert!(expected.len() > 50);
    assert_eq!(restored.world().take_events(), expected);
}
