//! What passes between a game and its scripts: latent natives, iterators, `out` parameters,
//! structs, lent data and geometry, and what a renderer reads.

mod common;

use std::time::Duration;

use common::embedding::{assert_refused, exchange, logs, run, sources};
use uscript::{
    Client, EventKind, Game, Geometry, Hit, Name, Natives, Object, Out, Program, Server, Settings,
    Struct, Sweep, Value, Vector, World,
};

const SCOUT: &str = r#"class Scout extends Actor;
struct Leg { var float Length; var Vector Way; var array<name> Marks; var Actor By; };
var Leg Last;
var int StepsLeft;
native final latent function March(int Steps);
native final iterator function Sighted(class<Actor> Kind, out Actor Found, int Most);
native final function bool Measure(out float Length, out string Unit);
native final function Leg Double(Leg Given);
native final function int Count();

function Look()
{
    local Scout Each;
    foreach Sighted(class'Scout', Each, 9)
        Log(Each.Name);
    Log(Each == None);
}
function Gauge(out float Length, out array<string> Units) { Measure(Length, Units[1]); }
function Leg Again() { return Double(Last); }
function string Probe(Vector End)
{
    local Vector Place, Normal;
    local Actor Met;
    Met = Trace(Place, Normal, End,, true);
    return (Met == Level) @ Place @ Normal @ FastTrace(End);
}
function Fly() { SetPhysics(PHYS_Projectile); }
event HitWall(Vector Normal, Actor Wall) { Log("wall" @ Normal); SetPhysics(PHYS_None); }
state Marching { Begin: March(3); Log("there"); }
state Counting { event Tick(float DeltaTime) { Log(Count()); } }
state Idle {}
defaultproperties
{
    bCollideWorld=True
    CollisionRadius=10
    RemoteRole=ROLE_SimulatedProxy
}"#;

fn program() -> Program {
    sources(&[SCOUT]).compile().unwrap()
}

fn at(x: f32) -> Vector {
    Vector { x, y: 0.0, z: 0.0 }
}

fn with_scout(natives: &Natives) -> (Game, Server, Object) {
    let game = program().link(natives).unwrap();
    let mut server = Server::new(&game, &Settings::default()).unwrap();
    let scout = server.world().spawn("Scout", at(0.0), None).unwrap();
    (game, server, scout)
}

#[test]
fn a_latent_native_waits_for_its_poll_even_across_a_save() {
    let mut natives = Natives::new();
    natives.add_latent(
        "Scout.March",
        |world: &mut World, scout: Object, steps: i32| {
            world.set(scout, "StepsLeft", steps).unwrap()
        },
        |world, scout| {
            let left = world.get::<i32>(scout, "StepsLeft").unwrap() - 1;
            world.set(scout, "StepsLeft", left).unwrap();
            left == 0
        },
    );
    let (game, mut server, scout) = with_scout(&natives);
    server.world().call::<()>(scout, "GotoState", ("Marching",)).unwrap();
    run(&mut server, 2);
    let (mut restored, _) =
        Server::restore(&game, &Settings::default(), &server.save().unwrap()).unwrap();
    run(&mut restored, 1);
    assert_eq!(logs(restored.world()), [""; 0]);
    run(&mut restored, 1);
    assert_eq!(logs(restored.world()), ["there"]);

    server.world().call::<()>(scout, "GotoState", ("Idle",)).unwrap();
    run(&mut server, 5);
    assert_eq!(server.world().get::<i32>(scout, "StepsLeft").unwrap(), 2);
}

#[test]
fn a_closure_of_the_wrong_kind_is_refused_with_the_right_one() {
    let program = program();
    let link = |add: &dyn Fn(&mut Natives) -> &mut Natives| program.link(add(&mut Natives::new()));
    assert_refused(link(&|it| it.add("Scout.March", |_: i32| ())), "with `add_latent`");
    assert_refused(
        link(&|it| it.add_latent("Scout.Count", || 1, |_, _| true)),
        "declare it `latent`",
    );
    assert_refused(link(&|it| it.add("Scout.Sighted", |_: i32| ())), "return `Vec<Object>`");
    assert_refused(link(&|it| it.add("Scout.Measure", |_: f32, _: String| true)), "as `Out<T>`");
}

#[test]
fn an_iterator_gives_only_what_is_of_the_class_asked_for() {
    let mut natives = Natives::new();
    natives.add("Scout.Sighted", |world: &mut World, _: Object, _: Option<Object>, most: i32| {
        world.actors("Actor").unwrap().into_iter().rev().take(most as usize).collect::<Vec<_>>()
    });
    let (_, mut server, scout) = with_scout(&natives);
    server.world().spawn("Scout", at(0.0), None).unwrap();
    server.world().call::<()>(scout, "Look", ()).unwrap();
    assert_eq!(logs(server.world()), ["Scout1", "Scout0", "True"]);
}

#[test]
fn out_values_come_back_from_natives_and_from_calls() {
    let mut natives = Natives::new();
    natives.add("Scout.Measure", |length: Out<f32>, unit: Out<String>| {
        length.set(length.get() * 2.0);
        unit.set("ells".to_owned());
        true
    });
    let (_, mut server, scout) = with_scout(&natives);
    let (mut length, mut units) = (1.5f32, vec!["feet".to_owned(), String::new()]);
    server.world().call::<()>(scout, "Gauge", (&mut length, &mut units)).unwrap();
    assert_eq!((length, units), (3.0, vec!["feet".to_owned(), "ells".to_owned()]));
}

#[test]
fn structs_pass_both_ways_without_loss() {
    let mut natives = Natives::new();
    natives.add("Scout.Double", |leg: Struct| {
        let length: f32 = leg.get("length").unwrap();
        leg.with("Length", length * 2.0)
    });
    let (_, mut server, scout) = with_scout(&natives);
    let mut world = server.world();
    let leg = Struct::new()
        .with("Length", 0.001_234_567_f32)
        .with("Way", at(1e-7))
        .with("Marks", vec![Name("Oak".into())])
        .with("By", scout);
    world.set(scout, "Last", leg.clone()).unwrap();
    assert_eq!(world.get::<Value>(scout, "Last").unwrap(), Value::Struct(leg.clone()));
    let doubled: Struct = world.call(scout, "Again", ()).unwrap();
    assert_eq!(doubled, leg.with("Length", 0.002_469_134_f32));

    let mut set = |leg: Struct| world.set(scout, "Last", leg);
    assert_refused(set(Struct::new().with("Lenght", 1.0f32)), "Did you mean `Length`");
    assert_refused(set(Struct::new().with("Length", 1)), "its member `Length` is `float`");
    assert_refused(doubled.get::<i32>("Length"), "cannot be read as `i32`");
}

#[test]
fn natives_have_the_lent_data_only_while_it_is_lent() {
    let mut natives = Natives::new();
    natives.add("Scout.Count", |world: &mut World, _: Object| {
        let Some(tally) = world.lent::<Vec<u8>>() else { return -1 };
        assert!(tally.len() < 3, "enough");
        tally.push(0);
        tally.len() as i32
    });
    let (_, mut server, scout) = with_scout(&natives);
    server.world().call::<()>(scout, "GotoState", ("Counting",)).unwrap();
    let mut tally = vec![7u8];
    server.tick_with(&mut tally).unwrap();
    server.tick().unwrap();
    assert_eq!(logs(server.world()), ["2", "-1"]);
    let count = server.world().lend(&mut tally, |world| world.call::<i32>(scout, "Count", ()));
    assert_eq!(count.unwrap(), 3);

    let tick = std::panic::AssertUnwindSafe(|| server.tick_with(&mut tally));
    assert!(std::panic::catch_unwind(tick).is_err());
    assert_eq!(tally, [7, 0, 0]);
}

/// A wall across the X axis at 100, which is met from the near side unless a `true` is lent.
struct Wall;

impl Geometry for Wall {
    fn sweep(&self, sweep: &Sweep<'_>) -> Option<Hit> {
        let (from, to) = (sweep.start.x + sweep.radius, sweep.end.x + sweep.radius);
        let is_met = from <= 100.0 && to > 100.0 && sweep.lent::<bool>() != Some(&true);
        is_met.then(|| Hit { fraction: (100.0 - from) / (to - from), normal: at(-1.0) })
    }
}

#[test]
fn geometry_stops_traces_moves_and_physics() {
    let (_, mut server, scout) = with_scout(Natives::new().geometry(Wall));
    let mut world = server.world();
    let mut probe = |x| world.call::<String>(scout, "Probe", (at(x),)).unwrap();
    assert_eq!(probe(400.0), "True 100.00,0.00,0.00 -1.00,0.00,0.00 False");
    assert_eq!(probe(99.0), "False 0.00,0.00,0.00 0.00,0.00,0.00 True");

    world.call::<()>(scout, "Move", (at(500.0),)).unwrap();
    assert!((world.get::<Vector>(scout, "Location").unwrap().x - 89.875).abs() < 0.01);
    world.set(scout, "Velocity", at(500.0)).unwrap();
    world.call::<()>(scout, "Fly", ()).unwrap();
    run(&mut server, 3);
    assert_eq!(logs(server.world()), ["wall -1.00,0.00,0.00"]);

    let mut world = server.world();
    world.set(scout, "bCollideWorld", false).unwrap();
    world.call::<()>(scout, "Move", (at(500.0),)).unwrap();
    assert!(world.get::<Vector>(scout, "Location").unwrap().x > 500.0);
}

#[test]
fn an_actor_behind_a_wall_is_sent_only_once_that_opens() {
    let (game, mut server, _) = with_scout(Natives::new().geometry(Wall));
    server.world().spawn("Scout", at(300.0), None).unwrap();
    let mut client = Client::new(&game, &Settings::default(), "alice").unwrap();
    let connection = server.connect();
    exchange(&mut server, connection, &mut client, 30).unwrap();
    assert_eq!(client.world().unwrap().actors("Scout").unwrap().len(), 1);
    for _ in 0..6 {
        server.tick_with(&mut true).unwrap();
    }
    exchange(&mut server, connection, &mut client, 1).unwrap();
    assert_eq!(client.world().unwrap().actors("Scout").unwrap().len(), 2);
}

#[test]
fn a_renderer_reads_variables_through_a_shared_world() {
    let (game, mut server, scout) = with_scout(&Natives::new());
    server.world().set(scout, "StepsLeft", 4).unwrap();
    let steps = game.variable::<i32>("Scout", "stepsleft").unwrap();
    let of_another_game =
        program().link(&Natives::new()).unwrap().variable::<i32>("Scout", "StepsLeft");
    let world = &server.world();
    assert_eq!(
        std::thread::scope(|scope| scope.spawn(|| world.read(scout, &steps)).join().unwrap()),
        Some(4)
    );
    assert_eq!(world.read(world.find("LevelInfo0").unwrap(), &steps), None);
    assert_eq!(world.read(scout, &of_another_game.unwrap()), None);
    assert_refused(game.variable::<f32>("Scout", "StepsLeft"), "cannot be read as `f32`");
    assert_refused(game.variable::<f32>("Actor", "LifeSpan"), "only `World::get`");

    let listed = world.variables(scout);
    let last = listed.last().unwrap();
    assert_eq!((&*last.class, &*last.name, &*last.type_name), ("Scout", "StepsLeft", "int"));
    assert_eq!(last.value, Value::Int(4));
    assert!(listed.iter().any(|it| it.name == "Location" && it.is_const && it.is_replicated));
}

#[test]
fn changes_name_each_actor_once_and_only_if_it_has_changed() {
    let (game, mut server, scout) = with_scout(&Natives::new());
    let other = server.world().spawn("Scout", at(0.0), None).unwrap();
    run(&mut server, 2);
    assert!(server.world().take_changes().appeared.ends_with(&[scout, other]));
    run(&mut server, 2);
    assert_eq!(server.world().take_changes(), Default::default());

    for steps in 0..3 {
        server.world().set(scout, "StepsLeft", steps).unwrap();
        run(&mut server, 1);
    }
    let mut world = server.world();
    let brief = world.spawn("Scout", at(0.0), None).unwrap();
    world.destroy(brief);
    world.destroy(other);
    let changes = world.take_changes();
    assert_eq!(
        (changes.appeared, changes.changed, changes.gone),
        (vec![], vec![scout], vec![other])
    );
    world.call::<()>(scout, "PlayAnim", ("Wave",)).unwrap();
    assert_eq!(world.take_changes().changed, [scout]);

    server.reload(&game).unwrap();
    let changes = server.world().take_changes();
    assert!(changes.gone.contains(&scout));
    assert!(changes.appeared.contains(&server.world().find("Scout0").unwrap()));
}

#[test]
fn animations_can_be_read_and_their_events_say_how_they_play() {
    let (_, mut server, scout) = with_scout(&Natives::new());
    server.world().take_events();
    server.world().call::<()>(scout, "LoopAnim", ("Run", 2.0f32, 0.1f32, 3)).unwrap();
    run(&mut server, 10);
    let mut world = server.world();
    let [playing] = world.animations(scout).collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!((playing.channel, playing.sequence, playing.rate), (3, "Run", 2.0));
    assert!(playing.is_looping && (playing.progress - 0.2).abs() < 1e-4, "{playing:?}");

    world.call::<()>(scout, "StopAnimating", ()).unwrap();
    assert_eq!(world.animations(scout).count(), 0);
    let [start, stop] = &world.take_events()[..] else { panic!() };
    assert_eq!((start.channel, start.rate, start.tween), (3, 2.0, Duration::from_millis(100)));
    assert!(start.is_looping && start.object() == Some(scout));
    assert_eq!(
        (stop.kind, stop.stopped, stop.channel),
        (EventKind::Stop, Some(EventKind::Anim), 3)
    );
    assert_eq!(stop.object(), Some(scout));
}

#[test]
fn a_host_can_replace_a_native_that_the_command_line_does_without_a_call() {
    let script = "class Judge extends Actor; function int Lower(int A) { return Min(A, 5); }";
    let mut natives = Natives::new();
    natives.add("Object.Min", |a: i32, b: i32| a + b);
    let game = sources(&[script]).compile().unwrap().link(&natives).unwrap();
    let mut server = Server::new(&game, &Settings::default()).unwrap();
    let judge = server.world().spawn("Judge", at(0.0), None).unwrap();
    assert_eq!(server.world().call::<i32>(judge, "Lower", (2,)).unwrap(), 7);
}
