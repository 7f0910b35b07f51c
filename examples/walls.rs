//! A game with walls and a latent `MoveTo`, which saves its world and reloads its scripts.
//!
//! `cargo run --example walls`

use uscript::{
    Error, EventKind, Game, Geometry, Hit, Mode, Natives, Object, Server, Settings, Sources, Sweep,
    Vector, World,
};

const GUARD: &str = r#"
class Guard extends Actor;

var Vector Destination;
var float Speed;
var int Rounds;

// Walks until the guard is there, or something is in the way.
native final latent function MoveTo(Vector Goal);

auto state Patrolling
{
Begin:
    MoveTo(vect(1000,0,0));
    Log("round" @ ++Rounds $ ": stopped at" @ int(Location.X));
    Sleep(0.5);
    MoveTo(vect(0,0,0));
    Goto('Begin');
}

defaultproperties
{
    Speed=200
    CollisionRadius=20
    bCollideWorld=True
}
"#;

const TICK_RATE: f32 = 50.0;

/// The game's own data, which it lends to each tick.
#[derive(Default)]
struct Level {
    /// Each wall stands across the X axis, at this place.
    walls: Vec<f32>,
    steps_taken: u32,
}

struct Walls;

impl Geometry for Walls {
    fn sweep(&self, sweep: &Sweep<'_>) -> Option<Hit> {
        let way = sweep.end.x - sweep.start.x;
        let front = sweep.start.x + sweep.radius * way.signum();
        let fractions = sweep.lent::<Level>()?.walls.iter().map(|wall| (wall - front) / way);
        let fraction =
            fractions.filter(|part| (0.0..=1.0).contains(part)).min_by(f32::total_cmp)?;
        Some(Hit { fraction, normal: Vector { x: -way.signum(), y: 0.0, z: 0.0 } })
    }
}

/// Takes one tick's step towards the destination. Gives whether the walk is over.
fn step(world: &mut World<'_>, guard: Object) -> Result<bool, Error> {
    let place = world.get::<Vector>(guard, "Location")?.x;
    let left = world.get::<Vector>(guard, "Destination")?.x - place;
    let reach = world.get::<f32>(guard, "Speed")? / TICK_RATE;
    let x = left.clamp(-reach, reach);
    world.call::<()>(guard, "Move", (Vector { x, y: 0.0, z: 0.0 },))?;
    if let Some(level) = world.lent::<Level>() {
        level.steps_taken += 1;
    }
    let moved = world.get::<Vector>(guard, "Location")?.x - place;
    Ok(x == left || moved.abs() < x.abs() / 2.0)
}

fn link(script: &str) -> Result<Game, Error> {
    let mut natives = Natives::new();
    natives.geometry(Walls).add_latent(
        "Guard.MoveTo",
        // The goal is kept in the actor, so it is saved and reloaded with that.
        |world: &mut World, guard: Object, goal: Vector| {
            if let Err(error) = world.set(guard, "Destination", goal) {
                world.warn(&error.to_string());
            }
        },
        |world, guard| step(world, guard).unwrap_or(true),
    );
    Sources::new().add("Castle", "Guard.uc", script).compile()?.link(&natives)
}

/// Plays for some seconds. Prints what the scripts have logged, and gives it.
fn play(server: &mut Server, level: &mut Level, seconds: f32) -> Result<Vec<String>, Error> {
    let mut lines = Vec::new();
    for _ in 0..(seconds * TICK_RATE) as u32 {
        server.tick_with(level)?;
        let mut world = server.world();
        for event in world.take_events() {
            lines.push(format!("{:.2} s: {}", world.server_time().as_secs_f32(), event.text));
        }
    }
    println!("  {}", lines.join("\n  "));
    Ok(lines)
}

fn main() -> Result<(), Error> {
    let game = link(GUARD)?;
    let mut settings = Settings::default();
    settings.mode = Mode::Standalone;
    settings.tick_rate = TICK_RATE.into();
    settings.traced = vec![EventKind::Log, EventKind::Warn];
    settings.place("Guard", "Gareth", &[]);
    let mut server = Server::new(&game, &settings)?;
    let mut level = Level { walls: vec![400.0], steps_taken: 0 };

    println!("The guard walks into a wall:");
    let first = play(&mut server, &mut level, 3.0)?;
    assert!(first[0].ends_with("stopped at 379"));

    println!("The world is saved in the middle of a `MoveTo`, and goes on:");
    let saved = server.save()?;
    let without_restoring = play(&mut server, &mut level, 5.0)?;
    println!("Restored from those {} bytes, it does the same:", saved.len());
    let (mut server, _notes) = Server::restore(&game, &settings, &saved)?;
    assert_eq!(play(&mut server, &mut level, 5.0)?, without_restoring);

    println!("With new scripts and no wall, he is faster and keeps his count:");
    let game = link(&GUARD.replace("Speed=200", "Speed=900").replace("stopped", "halted"))?;
    server.reload(&game)?;
    level.walls.clear();
    let last = play(&mut server, &mut level, 3.0)?;
    assert!(last[0].ends_with("round 3: halted at 1000"));

    // A renderer looks a variable up once, and reads it in each frame.
    let location = game.variable::<Vector>("Actor", "Location")?;
    let mut world = server.world();
    for actor in world.take_changes().appeared {
        if world.class(actor) == Some("Guard")
            && let Some(place) = world.read(actor, &location)
        {
            println!("After {} steps, he is to be drawn at {:.0}.", level.steps_taken, place.x);
        }
    }
    Ok(())
}
