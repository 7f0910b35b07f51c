//! A server and a client on a transport of the game's own: here, queues that delay every packet and
//! lose some.
//!
//! `cargo run --example transport`

use std::collections::VecDeque;

use uscript::{Client, Error, EventKind, Natives, News, Packet, Server, Settings, Sources, World};

const BELL: &str = r#"
class Bell extends Actor;

var repnotify int Rings;

replication
{
    reliable if (Role == ROLE_Authority) Rings;
}

simulated event ReplicatedEvent(name VarName)
{
    Log("ring" @ Rings);
}

defaultproperties
{
    bNoDelete=True
    RemoteRole=ROLE_SimulatedProxy
}
"#;

/// One direction of a connection. It takes three ticks, and loses every third packet if it may.
#[derive(Default)]
struct Link {
    sent: u32,
    /// The packets on their way, each with the tick in which it arrives.
    queue: VecDeque<(u32, Vec<u8>)>,
}

impl Link {
    fn send(&mut self, tick: u32, packet: Packet) {
        self.sent += 1;
        if packet.is_reliable || !self.sent.is_multiple_of(3) {
            self.queue.push_back((tick + 3, packet.bytes));
        }
    }

    fn receive(&mut self, tick: u32) -> Option<Vec<u8>> {
        self.queue.pop_front_if(|(arrival, _)| *arrival <= tick).map(|(_, bytes)| bytes)
    }
}

fn main() -> Result<(), Error> {
    // Two processes would each do this much.
    let game = Sources::new().add("Tower", "Bell.uc", BELL).compile()?.link(&Natives::new())?;
    let mut settings = Settings::default();
    settings.traced = vec![EventKind::Log, EventKind::Warn];
    settings.place("Bell", "Tenor", &[]);

    let mut server = Server::new(&game, &settings)?;
    let mut client = Client::new(&game, &settings, "alice")?;
    let connection = server.connect();
    let mut up = Link::default();
    let mut down = Link::default();
    let bell = server.world().find("Tenor").expect("it is placed");

    for tick in 1..200 {
        while let Some(bytes) = up.receive(tick) {
            server.receive(connection, &bytes);
        }
        if tick % 50 == 0 {
            server.world().set(bell, "Rings", tick as i32 / 50)?;
        }
        server.tick()?;
        for (_, packet) in server.take_packets() {
            down.send(tick, packet);
        }
        for news in server.take_news() {
            if let News::Joined { name, .. } = news {
                println!("{name} has joined");
            }
        }

        while let Some(bytes) = down.receive(tick) {
            client.receive(&bytes)?;
        }
        client.tick()?;
        for packet in client.take_packets() {
            up.send(tick, packet);
        }
        if let Some(world) = client.world() {
            print_events(world);
        }
    }
    Ok(())
}

fn print_events(mut world: World) {
    for event in world.take_events() {
        println!("{:.2} s: alice hears {}", world.server_time().as_secs_f32(), event.text);
    }
}
