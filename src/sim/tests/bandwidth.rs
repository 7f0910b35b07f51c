//! What an idle client and a single changed variable cost on the wire.
//!
//! The bytes are those of our packets, without the transport's own headers.

use super::plan;
use crate::sim::Simulation;
use crate::time::Time;
use crate::trace::{EventKind, Kinds};

/// The bytes to and from a client between 10 and 20 s, and how many values reached it.
fn traffic(steps: &str) -> (u64, u64, usize) {
    let plan = plan(&format!(
        "duration = 20\n[[actor]]\nclass = 'Subject'\nname = 'Door'\n\
         properties = {{ bNoDelete = true }}\n\
         [[client]]\nname = 'alice'\npawn = 'Pawn'\n{steps}"
    ));
    let mut simulation = Simulation::new(&plan, Kinds::NONE.with(EventKind::Rep));
    let [before, after] = [10_000, 20_000].map(|millis| {
        while simulation.advance(Time::millis(millis)) {}
        let link = simulation.clients[0].link.as_ref().unwrap();
        [link.from_server.bytes_sent, link.to_server.bytes_sent]
    });
    (after[0] - before[0], after[1] - before[1], simulation.take_records().count())
}

#[test]
fn an_idle_client_costs_at_most_200_bytes_a_second_each_way() {
    let (down, up, _) = traffic("");
    println!("bytes a second: {} down, {} up", down / 10, up / 10);
    assert!(
        (1..=2000).contains(&down) && (1..=2000).contains(&up),
        "{down} down and {up} up in 10 s"
    );
}

#[test]
fn a_toggle_costs_at_most_16_bytes_with_its_acknowledgement() {
    let idle = traffic("");
    let toggled = traffic("[[step]]\nat = 15\ndo = 'Door.bClientTrigger = true;'");
    let (down, up) = (toggled.0 - idle.0, toggled.1 - idle.1);
    println!("bytes: {down} down, {up} up");
    assert_eq!(toggled.2, idle.2 + 1, "the toggle arrives");
    assert!(down + up <= 16, "{down} down and {up} up");
}
