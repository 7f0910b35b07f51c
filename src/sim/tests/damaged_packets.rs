//! Neither endpoint panics on a damaged packet, or believes a length in one.
//!
//! Each case plays a real game and damages packets on their way, so that they meet an endpoint
//! which expects them, and then plays on. Nothing here knows the messages: whatever the scripts in
//! `Havoc/` cause to be sent is covered.

use super::manual::ManualDriver;
use super::{for_each_seed, plan};
use crate::net::{Packet, ServerEvent, Traffic};
use crate::scenario::{Machine, Plan};
use crate::sim::Simulation;
use crate::trace::{EventKind, Kinds};
use crate::vm::Random;

const TICKS: i64 = 40;

/// The game whose every byte is damaged.
const THOROUGH_SEED: u64 = 3;

fn game(seed: u64) -> Plan {
    let clock = if seed % 8 == 7 { "push" } else { "roundtrip" };
    plan(&format!(
        "seed = {seed}\nduration = 4\ntick_rate = 10\nclock = '{clock}'\n\
         [[actor]]\nclass = 'Havoc'\nproperties = {{ StopAt = 100 }}\n\
         [[actor]]\nclass = 'Subject'\nproperties = {{ bNoDelete = true }}\n\
         [[actor]]\nclass = 'Projectile'\nproperties = {{ bNetInterpolate = true, \
         bNetTemporary = false, bCollideActors = false, Velocity = '(X=90)', LifeSpan = 1.0 }}\n\
         [[client]]\nname = 'alice'\ncontroller = 'Anchored'\npawn = 'Pawn'\nlatency = 0.0\n"
    ))
}

/// Plays until the end or until one side gives up on the other. `tamper` gets each packet with
/// its number, counting both ways. Gives whether the server, and the client, has given up.
fn play(plan: &Plan, mut tamper: impl FnMut(usize, &mut Packet)) -> [bool; 2] {
    let mut driver = ManualDriver::new(plan);
    let mut numbers = 0..;
    let mut tamper = |packet: &mut Packet| tamper(numbers.next().unwrap(), packet);
    for tick in 1..=TICKS {
        driver.tick_server(tick, &mut tamper);
        if matches!(driver.server.poll_event(), Some(ServerEvent::Closed { .. })) {
            return [true, false];
        }
        if driver.tick_client(tick, |time| time, &mut tamper).is_err() {
            return [false, true];
        }
    }
    [false, false]
}

/// The packets of an undamaged game, in the order in which they arrive.
fn capture(plan: &Plan) -> Vec<Packet> {
    let mut packets = Vec::new();
    assert_eq!(
        play(plan, |_, packet| packets.push(packet.clone())),
        [false, false],
        "nothing was damaged"
    );
    packets
}

/// Plays one game for each byte of each packet, with `damage` done there.
fn damage_everywhere(damage: impl Fn(&mut Vec<u8>, usize)) {
    let plan = game(THOROUGH_SEED);
    let packets = capture(&plan);
    for traffic in [
        Traffic::Reliable,
        Traffic::Updates,
        Traffic::Events,
        Traffic::Acknowledgements,
        Traffic::Clock,
        Traffic::Repeats,
        Traffic::Paths,
    ] {
        assert!(
            packets.iter().any(|packet| packet.traffic == traffic),
            "the game has no {traffic:?}"
        );
    }
    let mut refusals = [0, 0];
    for (target, original) in packets.iter().enumerate() {
        // The inside of a long string is all alike.
        let is_filler = |at: usize| {
            at >= 8 && original.bytes[at - 8..at].iter().all(|&byte| byte == original.bytes[at])
        };
        for at in (0..original.bytes.len()).filter(|&at| !is_filler(at)) {
            let refused = play(&plan, |number, packet| {
                if number == target {
                    damage(&mut packet.bytes, at);
                }
            });
            refusals = [0, 1].map(|side| refusals[side] + usize::from(refused[side]));
        }
    }
    println!("{} packets; refused by the server and the client: {refusals:?}", packets.len());
    assert!(refusals[0] > 0 && refusals[1] > 0, "the damage went unnoticed: {refusals:?}");
}

#[test]
fn the_game_that_is_damaged_has_calls_predictions_and_closes() {
    let plan = game(THOROUGH_SEED);
    let mut seen = Vec::new();
    Simulation::run(&plan, Kinds::ALL, |record| {
        if record.machine != Machine::Server {
            seen.push((record.event.kind(), record.event.text(plan.image()).into_owned()));
        }
    });
    for (kind, text) in [
        (EventKind::Rpc, "ClientReliable"),
        (EventKind::Rpc, "ClientUnreliable"),
        (EventKind::Predict, "accept"),
        (EventKind::Predict, "reject"),
        (EventKind::Destroy, "Subject"),
    ] {
        assert!(seen.contains(&(kind, text.to_owned())), "no {kind:?} {text}: choose another seed");
    }
}

#[test]
fn a_packet_may_end_anywhere() {
    damage_everywhere(Vec::truncate);
}

/// No machine has room for 2^62 of anything, so an endpoint that reserved it would end the test.
#[test]
fn any_length_may_be_enormous() {
    damage_everywhere(|bytes, at| {
        bytes.splice(at..=at, varint(1 << 62));
    });
}

fn varint(number: u64) -> Vec<u8> {
    postcard::to_stdvec(&number).unwrap()
}

#[test]
fn packets_may_be_mutated_or_random() {
    let others = capture(&game(0));
    let mut outcomes = Vec::new();
    for_each_seed(2000, |seed| {
        let mut random = Random::new(seed);
        let mut below = |limit: usize| random.below(limit as i32) as usize;
        // From the packet `first` on, one in `rarity` is damaged.
        let first = below(others.len());
        let rarity = 1 + below(8);
        outcomes.push(play(&game(seed), |number, Packet { bytes, .. }| {
            if number < first || below(rarity) > 0 {
                return;
            }
            let at = below(bytes.len());
            let other = &others[below(others.len())].bytes;
            let extremes = [0, 1 << 31, u32::MAX.into(), u64::MAX >> 1, u64::MAX - 1, u64::MAX];
            match below(9) {
                0 | 1 => bytes[at] ^= 1 << below(8),
                2 => bytes[at] = below(16) as u8,
                3 | 4 => {
                    // The whole of the number that starts here.
                    let last = (at..bytes.len()).find(|&end| bytes[end] < 0x80).unwrap_or(at);
                    bytes.splice(at..=last, varint(extremes[below(extremes.len())]));
                }
                5 => {
                    bytes.truncate(at);
                    bytes.extend(&other[below(other.len())..]);
                }
                6 => bytes.extend(other),
                7 => bytes.extend_from_within(..),
                _ => *bytes = (0..below(40)).map(|_| (below(256) >> below(8)) as u8).collect(),
            }
        }));
    });
    let count = |outcome| outcomes.iter().filter(|&&found| found == outcome).count();
    let counts = [[true, false], [false, true], [false, false]].map(count);
    println!("refused by the server, by the client, by neither: {counts:?}");
    assert!(
        outcomes.len() < 100 || !counts.contains(&0),
        "the damage is too light or too heavy: {counts:?}"
    );
}
