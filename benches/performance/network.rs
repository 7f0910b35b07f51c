//! What replication costs the server and the wire, and how fast a whole scenario is simulated.

use uscript::{Client, ConnectionId, Game, Object, Server, Settings};

use crate::process::{timed, uscript};
use crate::world::{crowd, spread};
use crate::{in_project, medians, millis};

const CLIENTS: usize = 64;
const CHANGING: usize = 100;

/// A server and its clients, on a perfect link.
struct Session {
    server: Server,
    clients: Vec<(ConnectionId, Client)>,
    /// The bytes sent to the clients, and by them.
    bytes: [usize; 2],
}

impl Session {
    fn new(game: &Game, clients: usize, controller: Option<&str>) -> Session {
        let mut settings = Settings::default();
        settings.traced = Vec::new();
        settings.max_clients = clients;
        settings.controller = controller.map(str::to_owned);
        let mut server = Server::new(game, &settings).unwrap();
        let client = |number: usize| {
            (server.connect(), Client::new(game, &settings, &format!("player{number}")).unwrap())
        };
        Session { clients: (0..clients).map(client).collect(), server, bytes: [0; 2] }
    }

    /// Gives the server's milliseconds, from taking packets in to handing them out.
    fn tick(&mut self) -> f64 {
        let arrived: Vec<_> =
            self.clients.iter_mut().map(|(id, client)| (*id, client.take_packets())).collect();
        let mut sent = Vec::new();
        let time = millis(|| {
            for (id, packets) in &arrived {
                for packet in packets {
                    self.server.receive(*id, &packet.bytes);
                }
            }
            self.server.tick().unwrap();
            sent = self.server.take_packets();
        });
        self.bytes[0] += sent.iter().map(|(_, packet)| packet.bytes.len()).sum::<usize>();
        self.bytes[1] += arrived
            .iter()
            .flat_map(|(_, packets)| packets)
            .map(|packet| packet.bytes.len())
            .sum::<usize>();
        for (id, client) in &mut self.clients {
            for (_, packet) in sent.iter().filter(|(to, _)| to == id) {
                client.receive(&packet.bytes).unwrap();
            }
            client.tick().unwrap();
        }
        time
    }

    /// The bytes each way in so many seconds.
    fn play(&mut self, seconds: usize) -> [usize; 2] {
        self.bytes = [0; 2];
        for _ in 0..seconds * 50 {
            self.tick();
        }
        self.bytes
    }

    /// A variable of the last client's copy of an actor.
    fn seen<T: uscript::FromScript>(&mut self, actor: Object, variable: &str) -> T {
        let name = self.server.world().name(actor).unwrap();
        let mut world = self.clients.last_mut().unwrap().1.world().unwrap();
        world.get(world.find(&name).unwrap(), variable).unwrap()
    }
}

pub fn run() {
    let game = crowd();
    println!("| actors | 1,000 | 10,000 | ratio |\n| --- | --- | --- | --- |");
    for (label, is_always_relevant) in [("always relevant", true), ("culled by distance", false)] {
        let mut sessions = [1000, 10_000].map(|count| crowded(&game, count, is_always_relevant));
        let [few, many] = medians(201, |index| sessions[index].0.tick());
        for (session, counter) in &mut sessions {
            let count: i32 = session.server.world().get(*counter, "Count").unwrap();
            assert_eq!(session.seen::<i32>(*counter, "Count"), count);
        }
        println!("| {label} | {few:.2} ms | {many:.2} ms | {:.2} |", many / few);
    }
    println!();
    wire(&game);
    spider();
}

/// The changing actors are in everyone's range, and the others cover a map 60,000 across. Gives one
/// that changes.
fn crowded(game: &Game, count: usize, is_always_relevant: bool) -> (Session, Object) {
    let mut session = Session::new(game, CLIENTS, Some("Roamer"));
    let counters = spread(&mut session.server, "Counter", CHANGING, 100.0);
    let props =
        spread(&mut session.server, "Prop", count - CHANGING, 60_000.0 / (count as f32).sqrt());
    for &actor in counters.iter().chain(&props) {
        session.server.world().set(actor, "bAlwaysRelevant", is_always_relevant).unwrap();
    }
    // Long enough for the first actors to have gone out of range and been closed.
    session.play(6);
    (session, counters[0])
}

/// Prints the bytes of an idle client, and those that one changed variable adds.
fn wire(game: &Game) {
    let [idle, toggled] = [false, true].map(|toggles| {
        let mut session = Session::new(game, 1, None);
        let prop = spread(&mut session.server, "Prop", 1, 0.0)[0];
        session.play(10);
        session.server.world().set(prop, "bClientTrigger", toggles).unwrap();
        let bytes = session.play(10);
        assert_eq!(session.seen::<bool>(prop, "bClientTrigger"), toggles);
        bytes
    });
    println!("An idle client: {} bytes a second down, and {} up", idle[0] / 10, idle[1] / 10);
    println!("A toggle: {} bytes down, and {} up", toggled[0] - idle[0], toggled[1] - idle[1]);
}

/// `test` compiles once for many copies of a scenario, and checks each against its golden.
fn spider() {
    const COPIES: usize = 500;
    let example = in_project("scripts/spider");
    let folder = tempfile::tempdir().unwrap();
    let scenario = std::fs::read_to_string(example.join("scenario.toml")).unwrap();
    let seconds: f64 =
        scenario.lines().find_map(|line| line.strip_prefix("duration = ")?.parse().ok()).unwrap();
    for copy in 0..COPIES {
        let path = folder.path().join(format!("{copy}.scenario.toml"));
        std::fs::write(&path, format!("packages = ['{}']\n{scenario}", example.display())).unwrap();
        std::fs::copy(example.join("scenario.golden"), path.with_extension("golden")).unwrap();
    }
    let [time] = medians(5, |_| {
        timed(uscript().arg("test").arg(folder.path()).env("RAYON_NUM_THREADS", "1")).0
            / COPIES as f64
    });
    println!(
        "The spider's {seconds} s with two clients: {time:.2} ms, or {:.0} times real time",
        seconds * 1000.0 / time
    );
}
