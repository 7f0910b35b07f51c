//! The library, as a game uses it.

mod common;

use std::time::Duration;

use common::embedding::{assert_refused, exchange};
use uscript::{
    Client, EventKind, Game, Mode, Name, Natives, News, Object, Program, Rotator, Server, Settings,
    Sources, Vector, World,
};

const CHEST: &str = "class Chest extends Actor;
enum ELock { Open, Locked };
var int Gold, Slots[2];
var ELock Lock;
var string Label;
var name Kind;
var Rotator Lid;
var array<string> Items;
var Chest Next;
replication
{
    reliable if (Role == ROLE_Authority) Gold;
    reliable if (Role < ROLE_Authority) Deposit;
}
native final function int Appraise(string Item, optional float Luck);
native static final function Chest Find(name Wanted);
native final function Weigh(out float Kilos);
function Deposit(int Amount) { Gold += Amount; }
function int Worth() { return Appraise(Items[0]) + Gold; }
function Chest Twin() { return Find('Other'); }
function Spin(int Rounds) { while (Rounds-- > 0); }
function Hoard() { while (true) Items[Items.Length] = Label $ Items.Length; }
event GainedChild(Actor Other) { Spawn(Class, Self); }
state Empty { function int Worth() { return 0; } }
defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}";

fn program() -> Program {
    Sources::new().add("Loot", "Chest.uc", CHEST).compile().unwrap()
}

fn game() -> Game {
    program().link(&Natives::new()).unwrap()
}

fn with_chest(game: &Game, change: impl FnOnce(&mut Settings)) -> (Server, Object) {
    let mut settings = Settings::default();
    change(&mut settings);
    let mut server = Server::new(game, &settings).unwrap();
    let chest = server.world().spawn("chest", Vector { x: 1.0, y: 2.0, z: 3.0 }, None).unwrap();
    (server, chest)
}

#[test]
fn a_compile_error_has_its_place_and_its_help() {
    let script = "class Main extends Actor;\nfunction F() { Lgo(1); }";
    let error = Sources::new().add("Demo", "Main.uc", script).compile().err().unwrap();
    let [found] = error.diagnostics() else { panic!("{error}") };
    assert_eq!((&*found.file, found.line, found.column, found.is_error), ("Main.uc", 2, 16, true));
    assert!(
        error.to_string().starts_with("Main.uc:2:16: ") && found.help.contains("Log"),
        "{error}"
    );
}

#[test]
fn scripts_come_from_folders_and_games_too() {
    let demo = common::Demo::game_and_mod();
    let mut sources = Sources::new();
    sources.add_folder(demo.folder().join("Mod")).unwrap();
    assert_refused(sources.compile(), "Mutator");
    assert_refused(
        sources.add_engine(demo.folder().join("Mod")),
        "has no packages `Core` and `Engine`",
    );
    assert_refused(sources.add_folder(demo.folder().join("Nowhere")), "cannot read");
    let game = sources
        .add_engine(demo.folder().join("Game"))
        .unwrap()
        .compile()
        .unwrap()
        .link(&Natives::new())
        .unwrap();
    let mut server =
        Server::new(&game, Settings::default().place("Lamp", "It", &[("Glow", "7")])).unwrap();
    let lamp = server.world().find("it").unwrap();
    assert_eq!(server.world().get::<i32>(lamp, "Glow").unwrap(), 7);
}

#[test]
fn a_closure_that_does_not_match_is_an_error_at_link_time() {
    let program = program();
    let link = |add: &dyn Fn(&mut Natives) -> &mut Natives| program.link(add(&mut Natives::new()));
    link(&|natives| natives.add("Loot.Chest.appraise", |_: String, _: f32| 1)).unwrap();
    assert_refused(
        link(&|natives| natives.add("Chest.Appraise", |_: Name, _: f32| 1)),
        "Chest.uc:15: the closure for `Chest.Appraise` is `Fn(Name, f32) -> i32`, but the script \
         has `function int Appraise(string Item, optional float Luck)`",
    );
    assert_refused(
        link(&|natives| natives.add("Chest.Appraise", |_: String| 1)),
        "but the script has",
    );
    assert_refused(
        link(&|natives| natives.add("Chest.Appraise", |_: String, _: f32| ())),
        "but the script has",
    );
    assert_refused(
        link(&|natives| natives.add("Chest.Deposit", |_: i32| ())),
        "declare it `native`",
    );
    assert_refused(link(&|natives| natives.add("Chest.Weigh", |_: f32| ())), "`out` parameter");
    assert_refused(link(&|natives| natives.add("Chest.Polish", || ())), "declares no function");
    assert_refused(link(&|natives| natives.add("Crate.Polish", || ())), "no class");
}

#[test]
fn a_native_can_use_the_world_and_its_result_is_checked() {
    let mut natives = Natives::new();
    natives.add("Chest.Appraise", |world: &mut World, chest: Object, item: String, luck: f32| {
        world.call::<()>(chest, "Deposit", (100,)).unwrap();
        item.len() as i32 + luck as i32
    });
    natives.add("Chest.Find", |world: &mut World, _: Object, _: Name| world.find("LevelInfo0"));
    let (mut server, chest) = with_chest(&program().link(&natives).unwrap(), |_| {});
    let mut world = server.world();
    world.set(chest, "Items", vec!["sword"]).unwrap();
    assert_eq!(world.call::<i32>(chest, "Worth", ()).unwrap(), 105);
    assert_eq!(world.call::<Option<Object>>(chest, "Twin", ()).unwrap(), None);
    let warning = world.take_events().pop().unwrap();
    assert!(warning.text.ends_with("this object is of another class"), "{warning:?}");
    assert_eq!(warning.stack, ["Chest.Twin at Chest.uc:20"]);
}

#[test]
fn variables_of_each_type_are_written_and_read() {
    let (mut server, chest) = with_chest(&game(), |_| {});
    let (mut world, lid) = (server.world(), Rotator { pitch: -1, yaw: 2, roll: 3 });
    world.set(chest, "Lock", 1u8).unwrap();
    world.set(chest, "Label", "Größe").unwrap();
    world.set(chest, "Kind", "Oak").unwrap();
    world.set(chest, "Lid", lid).unwrap();
    world.set(chest, "Slots", vec![4, 5]).unwrap();
    world.set(chest, "Next", chest).unwrap();
    assert_eq!(world.call::<String>(chest, "GetPropertyText", ("Lock",)).unwrap(), "Locked");
    assert_eq!(world.get::<String>(chest, "Label").unwrap(), "Größe");
    assert_eq!(world.get::<Name>(chest, "Kind").unwrap(), Name("Oak".to_owned()));
    assert_eq!(world.get::<Rotator>(chest, "Lid").unwrap(), lid);
    assert_eq!(world.get::<Vec<i32>>(chest, "Slots").unwrap(), [4, 5]);
    assert_eq!(world.get::<Option<Object>>(chest, "Next").unwrap(), Some(chest));
    assert_eq!(world.get::<Vector>(chest, "Location").unwrap().z, 3.0);
    assert_eq!(world.get::<Name>(chest, "Name").unwrap().0, "Chest0");

    let level = world.find("LevelInfo0").unwrap();
    assert_refused(world.get::<f32>(chest, "Gold"), "`Gold` is `int`, and cannot be read as `f32`");
    assert_refused(world.set(chest, "Gold", true), "`Gold` is `int`, and `bool` does not fit that");
    assert_refused(world.set(chest, "Glod", 1), "Did you mean `Gold`?");
    assert_refused(world.set(chest, "Slots", vec![1]), "another length");
    assert_refused(world.set(chest, "Next", level), "another class");
    assert_refused(world.set(chest, "Location", Vector::default()), "`const`");
    assert_refused(world.spawn("Texture", Vector::default(), None), "no actor class");
}

#[test]
fn calls_go_by_state_and_are_checked() {
    let (mut server, chest) = with_chest(&game(), |_| {});
    let mut world = server.world();
    world.set(chest, "Gold", 5).unwrap();
    world.call::<()>(chest, "GotoState", ("Empty",)).unwrap();
    assert_eq!(
        (world.call::<i32>(chest, "Worth", ()).unwrap(), world.state(chest)),
        (0, Some("Empty"))
    );
    assert_eq!(world.call::<String>(chest, "Mid", ("abcdef", 2)).unwrap(), "cdef");
    assert_refused(world.call::<()>(chest, "Deposit", ()), "cannot be called with 0 arguments");
    assert_refused(world.call::<()>(chest, "Deposit", (1, 2)), "cannot be called with 2 arguments");
    assert_refused(world.call::<()>(chest, "Deposit", ("1",)), "`Amount` is `int`");
    assert_refused(world.call::<bool>(chest, "Worth", ()), "cannot be read as `bool`");
    assert_refused(world.call::<()>(chest, "Sleep", (1.0f32,)), "latent");
}

#[test]
fn an_object_that_is_gone_never_means_a_later_one() {
    let (mut server, chest) = with_chest(&game(), |settings| settings.max_memory_bytes = 1 << 20);
    server.world().set(chest, "LifeSpan", 0.01f32).unwrap();
    // Each is large enough to be collected at once, so one slot goes through all its generations.
    for _ in 0..600 {
        server.tick().unwrap();
        let mut world = server.world();
        let next = world.spawn("Chest", Vector::default(), None).unwrap();
        assert_eq!(world.name(chest), None);
        world.set(next, "Label", "x".repeat(1 << 20)).unwrap();
        assert!(world.destroy(next) && !world.destroy(chest));
    }
    assert_refused(server.world().get::<i32>(chest, "Gold"), "gone");
}

#[test]
fn an_object_means_nothing_in_another_world() {
    let game = game();
    let [(_, chest), (mut other, its_own)] = [(); 2].map(|()| with_chest(&game, |_| {}));
    assert!(!other.world().destroy(chest));
    assert_refused(other.world().get::<i32>(chest, "Gold"), "another world");
    assert!(other.world().destroy(its_own));
}

#[test]
fn a_client_may_have_any_name_that_the_server_takes() {
    let (game, settings) = (game(), Settings::default());
    assert_refused(Client::new(&game, &settings, "a b"), "a word of up to 32 letters");
    assert!(Client::new(&game, &settings, "Level").is_ok());
}

#[test]
fn limits_end_a_script_and_not_the_world() {
    let (mut server, chest) = with_chest(&game(), |settings| {
        (settings.max_steps, settings.traced) = (Some(1000), Vec::new())
    });
    server.world().call::<()>(chest, "Spin", (1000,)).unwrap();
    assert_refused(server.world().call::<()>(chest, "Spin", (1001,)), "Runaway loop");
    assert_refused(
        server.world().call::<()>(chest, "GainedChild", (chest,)),
        "Infinite script recursion",
    );
    server.tick().unwrap();

    let (mut server, chest) = with_chest(&game(), |settings| settings.max_memory_bytes = 1 << 20);
    assert_refused(server.world().call::<()>(chest, "Hoard", ()), "Out of script memory");
    assert!(server.world().take_events().last().unwrap().is_fatal);
    assert!(
        (20_000..60_000)
            .contains(&server.world().get::<Vec<String>>(chest, "Items").unwrap().len())
    );
    assert_refused(server.tick(), "hold more than 1 MB");
}

#[test]
fn wrong_settings_are_refused() {
    let start = |change: fn(&mut Settings)| {
        let mut settings = Settings::default();
        change(&mut settings);
        Server::new(&game(), &settings)
    };
    assert_refused(start(|settings| settings.tick_rate = f64::NAN), "`tick_rate`");
    assert_refused(start(|settings| settings.datagram_bytes = 0), "`datagram_bytes`");
    assert_refused(
        start(|settings| settings.pawn = Some("Chest".to_owned())),
        "does not descend from `Pawn`",
    );
    assert_refused(
        start(|settings| _ = settings.place("Chest", "A", &[("Gold", "lots")])),
        "`Gold` cannot be set",
    );
    assert_refused(start(|_| {}).unwrap().add_local_player("alice"), "`Dedicated`");
    let mut listen = start(|settings| settings.mode = Mode::Listen).unwrap();
    assert_eq!(Some(listen.add_local_player("alice").unwrap()), listen.world().local_player());
}

#[test]
fn a_client_joins_calls_and_leaves() {
    let (game, mut settings) = (game(), Settings::default());
    settings.pawn = Some("Pawn".to_owned());
    let (mut server, mut client) =
        (Server::new(&game, &settings).unwrap(), Client::new(&game, &settings, "alice").unwrap());
    let connection = server.connect();
    assert!(client.world().is_none());
    exchange(&mut server, connection, &mut client, 20).unwrap();
    assert!(matches!(&server.take_news()[..], [News::Joined { name, .. }] if name == "alice"));

    let alice = server.world().player("alice");
    server.world().spawn("Chest", Vector::default(), alice).unwrap();
    exchange(&mut server, connection, &mut client, 2).unwrap();
    let mut world = client.world().unwrap();
    let (copy, controller) = (world.actors("Chest").unwrap()[0], world.local_player().unwrap());
    assert!(world.get::<Option<Object>>(controller, "Pawn").unwrap().is_some());
    world.call::<()>(copy, "Deposit", (7,)).unwrap();
    exchange(&mut server, connection, &mut client, 3).unwrap();
    let mut world = client.world().unwrap();
    assert!(
        world
            .take_events()
            .iter()
            .any(|event| event.kind == EventKind::Rep && event.text == "Gold=7")
    );
    assert!(
        world.server_time().abs_diff(server.world().server_time()) <= Duration::from_millis(20)
    );

    // A server and a client can go to other threads.
    let last = std::thread::spawn(|| client.leave()).join().unwrap();
    for packet in last {
        server.receive(connection, &packet.bytes);
    }
    let news = std::thread::spawn(move || server.tick().map(|()| server.take_news()))
        .join()
        .unwrap()
        .unwrap();
    assert!(matches!(news[..], [News::Closed { reason: None, .. }]));
}

#[test]
fn a_refused_client_is_told_why() {
    let game = game();
    let (mut server, _) = with_chest(&game, |settings| settings.password = "sesame".to_owned());
    let (connection, mut client) =
        (server.connect(), Client::new(&game, &Settings::default(), "alice").unwrap());
    assert_refused(
        exchange(&mut server, connection, &mut client, 2),
        "the server needs a password",
    );

    let other = server.connect();
    server.take_news();
    server.receive(other, &[0xFF; 9]);
    server.tick().unwrap();
    assert!(matches!(
        server.take_news()[..],
        [News::Closed { connection, reason: Some(_), .. }] if connection == other
    ));
}

#[test]
fn a_package_can_be_named_and_given_included_files() {
    let folder = tempfile::tempdir().unwrap();
    let script = "class Main extends Actor;\n#include Classes\\Limits.uci\n\
                  function int F() { Log(class'Named.Main'); return LIMIT; }";
    std::fs::write(folder.path().join("Main.uc"), script).unwrap();
    let mut sources = Sources::new();
    sources.add_folder_as("Named", folder.path()).unwrap();
    assert!(sources.compile().is_err());

    let mut sources = Sources::new();
    sources.add("Named", "Main.uc", script);
    sources.add_include("Named", "classes/limits.uci", "const LIMIT = 3;");
    sources.compile().unwrap();

    std::fs::create_dir(folder.path().join("Classes")).unwrap();
    std::fs::write(folder.path().join("Classes/Limits.uci"), "const LIMIT = 3;").unwrap();
    std::fs::rename(folder.path().join("Main.uc"), folder.path().join("Classes/Main.uc")).unwrap();
    Sources::new().add_folder_as("Named", folder.path()).unwrap().compile().unwrap();
}
