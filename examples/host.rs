//! A single-player game that gives its scripts two natives, and drives them from its own loop.
//!
//! `cargo run --example host`

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use uscript::{Error, EventKind, Mode, Natives, Object, Server, Settings, Sources, Vector, World};

const TURRET: &str = r#"
class Turret extends Actor;

var int Ammo;

native static final function float GroundHeight(float X, float Y);
native final function Shoot(int Damage);

auto state Guarding
{
Begin:
    SetLocation(Location + vect(0,0,1) * GroundHeight(Location.X, Location.Y));
    while (Ammo > 0)
    {
        Sleep(0.5);
        Ammo--;
        Shoot(25);
    }
    GotoState('Empty');
}

state Empty
{
}
"#;

fn main() -> Result<(), Error> {
    let program = Sources::new().add("Defence", "Turret.uc", TURRET).compile()?;

    // The game's own state, which a native changes.
    let health = Arc::new(AtomicI32::new(100));
    let target = health.clone();
    let mut natives = Natives::new();
    natives.add("Turret.GroundHeight", |x: f32, y: f32| (x + y) / 10.0);
    natives.add("Turret.Shoot", move |world: &mut World, turret: Object, damage: i32| {
        let left = target.fetch_sub(damage, Ordering::Relaxed) - damage;
        println!("{} hits, which leaves {left}", world.name(turret).unwrap_or_default());
    });
    let game = program.link(&natives)?;

    let mut settings = Settings::default();
    settings.mode = Mode::Standalone;
    settings.traced = vec![EventKind::State, EventKind::Warn];
    settings.max_steps = Some(100_000);
    settings.max_memory_bytes = 16 << 20;
    let mut server = Server::new(&game, &settings)?;

    let turret = server.world().spawn("Turret", Vector { x: 300.0, y: 200.0, z: 0.0 }, None)?;
    server.world().set(turret, "Ammo", 3)?;
    while server.world().state(turret) != Some("Empty") {
        server.tick()?;
        let mut world = server.world();
        for event in world.take_events() {
            println!(
                "{:.2} s: {} {} {}",
                world.server_time().as_secs_f32(),
                event.actor,
                event.kind.name(),
                event.text
            );
        }
    }
    let height = server.world().get::<Vector>(turret, "Location")?.z;
    println!(
        "the turret stands at a height of {height}, and the target has {}",
        health.load(Ordering::Relaxed)
    );
    Ok(())
}
