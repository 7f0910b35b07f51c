//! What actors cost on one machine: when idle, in memory, and when they collide.

use std::hint::black_box;

use uscript::{Game, Mode, Natives, Object, Server, Settings, Sources, Vector};

use crate::{in_project, medians, millis, process};

pub fn run() {
    let game = crowd();
    let standalone = || {
        let mut settings = Settings::default();
        settings.mode = Mode::Standalone;
        settings.traced = Vec::new();
        Server::new(&game, &settings).unwrap()
    };

    let mut server = standalone();
    let before = process::size_of(std::process::id(), "VmRSS");
    spread(&mut server, "Plain", 100_000, 0.0);
    println!(
        "A plain actor: {:.0} bytes",
        (process::size_of(std::process::id(), "VmRSS") - before) / 100_000.0
    );

    let mut servers = [standalone(), standalone()];
    let busy = servers.each_mut().map(|server| spread(server, "Busy", 1000, 0.0));
    spread(&mut servers[1], "Sleeper", 100_000, 0.0);
    let [alone, among] = medians(2001, |index| millis(|| servers[index].tick().unwrap()));
    assert_eq!(servers[1].world().get::<i32>(busy[1][999], "Ticks").unwrap(), 2001);
    println!("A tick of 1,000 busy actors: {:.1} µs", alone * 1000.0);
    println!(
        "The same among 100,000 sleeping ones: {:.1} µs, which is {:.2} times as long",
        among * 1000.0,
        among / alone
    );

    let mut servers = [standalone(), standalone()];
    let drifters = [
        spread(&mut servers[0], "Drifter", 1000, 150.0),
        spread(&mut servers[1], "Drifter", 10_000, 150.0),
    ];
    let [few, many] = medians(101, |index| millis(|| servers[index].tick().unwrap()));
    let touches: i32 = drifters[1]
        .iter()
        .map(|&actor| servers[1].world().get::<i32>(actor, "Touches").unwrap())
        .sum();
    assert!(touches > 10_000, "{touches}");
    println!("A tick of 1,000 colliding actors: {few:.2} ms");
    println!(
        "Of 10,000, at the same density: {many:.2} ms, which is {:.1} times as long",
        many / few
    );

    drawing(&game, standalone());
}

/// What a renderer reads in one frame, of 1,000 actors that are each in a state and animating.
fn drawing(game: &Game, mut server: Server) {
    let actors = spread(&mut server, "Sleeper", 1000, 10.0);
    for &actor in &actors {
        server.world().call::<()>(actor, "LoopAnim", ("Run",)).unwrap();
    }
    server.tick().unwrap();
    let location = game.variable::<Vector>("Actor", "Location").unwrap();
    let world = &server.world();
    let mut playing = 0;
    let [frame] = medians(2001, |_| {
        millis(|| {
            for &actor in &actors {
                black_box((world.read(actor, &location).unwrap(), world.state(actor).unwrap()));
                playing += world.animations(actor).map(black_box).count();
            }
        })
    });
    assert_eq!(playing, 2001 * 1000);
    println!("Reading the position, state and animation of 1,000 actors: {:.1} µs", frame * 1000.0);
}

/// The game of `benches/scripts/Crowd`.
pub fn crowd() -> Game {
    Sources::new()
        .add_folder(in_project("benches/scripts/Crowd"))
        .unwrap()
        .compile()
        .unwrap()
        .link(&Natives::new())
        .unwrap()
}

/// Spawns actors in a square around the origin, `gap` apart.
pub fn spread(server: &mut Server, class: &str, count: usize, gap: f32) -> Vec<Object> {
    let side = count.isqrt();
    let offset = |step: usize| (step as f32 - side as f32 / 2.0) * gap;
    let place = |index: usize| Vector { x: offset(index % side), y: offset(index / side), z: 0.0 };
    (0..count).map(|index| server.world().spawn(class, place(index), None).unwrap()).collect()
}
