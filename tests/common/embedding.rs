//! Compiles scripts for the library's tests, and carries packets between a server and a client.

use uscript::{Client, ConnectionId, Error, EventKind, Game, Natives, Server, Sources, World};

/// A package with these classes, each of which starts with `class NAME`.
pub fn sources(classes: &[&str]) -> Sources {
    let mut sources = Sources::new();
    for text in classes {
        let name = text.split_whitespace().nth(1).unwrap();
        sources.add("Demo", &format!("{name}.uc"), text);
    }
    sources
}

pub fn game_of(classes: &[&str]) -> Game {
    sources(classes).compile().unwrap().link(&Natives::new()).unwrap()
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(words), "{message}");
}

/// What has been logged or warned of since the last call.
pub fn logs(mut world: World<'_>) -> Vec<String> {
    let mut events = world.take_events();
    events.retain(|event| matches!(event.kind, EventKind::Log | EventKind::Warn));
    events.into_iter().map(|event| event.text).collect()
}

pub fn run(server: &mut Server, ticks: u32) {
    for _ in 0..ticks {
        server.tick().unwrap();
    }
}

/// Runs both for some ticks, over a link with no delay.
pub fn exchange(
    server: &mut Server,
    connection: ConnectionId,
    client: &mut Client,
    ticks: u32,
) -> Result<(), Error> {
    for _ in 0..ticks {
        for packet in client.take_packets() {
            server.receive(connection, &packet.bytes);
        }
        server.tick()?;
        for (_, packet) in server.take_packets() {
            client.receive(&packet.bytes)?;
        }
        client.tick()?;
    }
    Ok(())
}
