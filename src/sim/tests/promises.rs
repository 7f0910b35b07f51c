//! Breaks the links of a random game, heals them, and holds replication to its promises.
//!
//! The scripts in `Havoc/` make the writes, calls, predictions, spawns, destroys and changes of
//! owner, and warn if a value goes back or half an update is applied. The rest is judged here,
//! from their logs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{for_each_seed, messages, plan};
use crate::scenario::{Machine, Plan};
use crate::sim::{Record, Simulation};
use crate::time::Time;
use crate::trace::EventKind;
use crate::vm::Random;

/// The scripts stop, and half a second later, when the slowest actor has been considered, the
/// links heal. Before that there is time for actors to be closed and opened again.
const STOP: f64 = 9.0;
const HEAL: f64 = STOP + 0.6;
/// By then all that is irrelevant has lingered and been closed.
const END: f64 = HEAL + 7.0;

#[test]
fn clients_get_the_servers_values_and_calls_through_any_link() {
    let (mut copies, mut calls) = (0, 0);
    for_each_seed(300, |seed| {
        let text = scenario(seed);
        match check_run(&plan(&text)) {
            Ok(checked) => {
                copies += checked.0;
                calls += checked.1;
            }
            Err(why) => panic!(
                "{why}\n\n# To see its trace, save this in src/sim/tests/Havoc and run it.\n{text}"
            ),
        }
    });
    println!("{copies} copies compared, {calls} calls received");
    assert!(copies > 0 && calls > 0, "the scripts did nothing");
}

/// Up to three clients that come and go. All machines report twice: when whatever was owed at the
/// healing must have arrived, and at the end.
pub fn scenario(seed: u64) -> String {
    let mut random = Random::new(seed);
    let mut up_to = |most: f64| (f64::from(random.fraction()) * most * 1000.0).round() / 1000.0;
    let mut text = format!(
        "seed = {seed}\nduration = {}\ntick_rate = 20\n\
         [[actor]]\nclass = 'Havoc'\nname = 'Chaos'\nproperties = {{ StopAt = {STOP} }}\n\
         [[actor]]\nclass = 'Subject'\nproperties = {{ bNoDelete = true, Left = 1, Right = 1 }}\n",
        END + 0.5
    );
    let mut latency_max = 0.0f64;
    for name in &["alice", "bob", "carol"][..=(seed % 3) as usize] {
        let join = up_to(3.0);
        let latency = up_to(0.2);
        let leave = join + 0.1 + up_to(3.0);
        let stays = match up_to(1.0) {
            ..0.5 => format!("join = {join}"),
            ..0.9 => {
                format!("join = [{join}, {:.3}]\nleave = [{leave:.3}]", leave + 0.01 + up_to(2.0))
            }
            _ => format!("join = {join}\nleave = {:.3}", leave + 3.0),
        };
        let jitter = up_to(0.3);
        let loss = up_to(0.7).min(0.5);
        let spread = (up_to(0.5) - 0.4).max(0.0);
        let rate = [10, 20, 20, 30][up_to(3.9) as usize];
        latency_max = latency_max.max(latency);
        _ = write!(
            text,
            "[[client]]\nname = '{name}'\ncontroller = 'Anchored'\n{stays}\ntick_rate = {rate}\n\
             latency = {latency}\njitter = {jitter}\nloss = {loss}\n\
             arrival_spread = {spread:.3}\n"
        );
    }
    _ = writeln!(
        text,
        "[[step]]\nat = {HEAL}\non = 'clients'\nlink = {{ loss = 0.0, jitter = 0.0 }}"
    );
    for at in [HEAL + 1.0 + 4.0 * latency_max, END] {
        _ = writeln!(text, "[[step]]\nat = {at:.3}\non = 'all'\ndo = 'Chaos.Report();'");
    }
    text
}

/// What one end of a connection has logged about the other, in the client's latest stay.
#[derive(Default)]
struct ConnectionLog {
    /// By number: `certain`, `doubtful` (reliable, but the rules may drop it) or `unreliable`.
    sent: BTreeMap<u32, String>,
    got: Vec<u32>,
    /// The two reports. By actor: its relevancy, and its values.
    reports: [BTreeMap<String, (String, String)>; 2],
}

/// Runs the plan. Gives how many copies and calls were checked, or the promise that was broken.
fn check_run(plan: &Plan) -> Result<(usize, usize), String> {
    let mut simulation = Simulation::new(
        plan,
        [EventKind::Log, EventKind::Warn, EventKind::Join].into_iter().collect(),
    );
    while simulation.advance(Time::from_seconds(HEAL)) {}
    let early: Vec<_> = simulation.worlds().map(|(machine, _)| machine).collect();
    while simulation.advance(plan.scenario.duration) {}
    let present: Vec<_> = simulation.worlds().map(|(machine, _)| machine).skip(1).collect();
    let records: Vec<Record> = simulation.take_records().collect();
    let failures = simulation.finish().failures;
    if !failures.is_empty() {
        return Err(messages(&failures));
    }

    let (logs, mut calls) = read_logs(plan, records)?;
    let mut copies = 0;
    for (index, client) in plan.scenario.clients.iter().enumerate() {
        let (machine, name) = (Machine::Client(index), &client.name.value);
        let has_stayed = client.stays.last().is_some_and(|&(_, leave)| leave == Time::NEVER);
        if has_stayed != present.contains(&machine) {
            return Err(format!("{name} is not where it should be at the end"));
        }
        let Some(logs) = logs.get(name) else { continue };
        calls += check_calls(logs, has_stayed).map_err(|why| format!("{name}: {why}"))?;
        // Joining and `arrival_spread` take time of their own.
        if has_stayed && early.contains(&machine) && client.arrival_spread == Time::ZERO {
            copies += check_copies(logs, false)
                .map_err(|why| format!("{name}, soon after the healing: {why}"))?;
        }
        if has_stayed {
            copies +=
                check_copies(logs, true).map_err(|why| format!("{name}, at the end: {why}"))?;
        }
    }
    Ok((copies, calls))
}

/// Sorts the records into two logs for each client: the server's, and its own. When a client joins
/// again, the calls of its earlier connection are checked, and their number is given too.
fn read_logs(
    plan: &Plan,
    records: Vec<Record>,
) -> Result<(BTreeMap<String, [ConnectionLog; 2]>, usize), String> {
    let mut logs: BTreeMap<String, [ConnectionLog; 2]> = BTreeMap::new();
    let mut calls = 0;
    for Record { time, machine, event } in records {
        let name = plan.machine_name(machine);
        let event = event.to_line(plan.image());
        if event.kind == EventKind::Warn {
            return Err(format!(
                "{} on {name} at {} s: {}",
                event.actor,
                time.seconds(),
                event.text
            ));
        }
        if event.kind == EventKind::Join {
            let earlier = logs.insert(event.text.clone(), Default::default()).unwrap_or_default();
            calls += check_calls(&earlier, false)
                .map_err(|why| format!("{}, before it left: {why}", event.text))?;
            continue;
        }
        let words: Vec<&str> = event.text.splitn(5, ' ').collect();
        let (client, side) = if name == "server" { (words[1], 0) } else { (name, 1) };
        let log = &mut logs.get_mut(client).expect("it has joined")[side];
        match words[..] {
            ["sent", _, number, promise] => {
                log.sent.insert(number.parse().unwrap(), promise.to_owned());
            }
            ["got", _, number] => log.got.push(number.parse().unwrap()),
            ["has", _, actor, relevancy, values] => {
                let report = &mut log.reports[usize::from(time.meets(Time::from_seconds(END)))];
                if report
                    .insert(actor.to_owned(), (relevancy.to_owned(), values.to_owned()))
                    .is_some()
                {
                    return Err(format!("{name} has two of {actor}"));
                }
            }
            _ => return Err(format!("{name} logged `{}`", event.text)),
        }
    }

    Ok((logs, calls))
}

/// No call came twice or out of order, and none that was certain is missing. Gives how many came.
fn check_calls([server, client]: &[ConnectionLog; 2], has_stayed: bool) -> Result<usize, String> {
    for (sender, receiver, way) in
        [(server, client, "from the server"), (client, server, "to the server")]
    {
        let (mut seen, mut last_reliable) = (BTreeSet::new(), 0);
        for &number in &receiver.got {
            let promise = sender
                .sent
                .get(&number)
                .ok_or_else(|| format!("call {number} {way} was never made"))?;
            if !seen.insert(number) {
                return Err(format!("call {number} {way} came twice"));
            }
            if promise == "unreliable" {
                continue;
            }
            if number < last_reliable {
                return Err(format!("call {number} {way} was overtaken"));
            }
            last_reliable = number;
        }
        // Leaving cuts off the last calls, but leaves no gap.
        let must_have_come = |number: u32| has_stayed || number < last_reliable;
        let mut certain = sender
            .sent
            .iter()
            .filter(|(_, promise)| *promise == "certain")
            .map(|(&number, _)| number);
        if let Some(number) =
            certain.find(|&number| must_have_come(number) && !seen.contains(&number))
        {
            return Err(format!("call {number} {way} never came"));
        }
    }
    Ok(server.got.len() + client.got.len())
}

/// The client has the actors that are relevant to it, with the server's values. Gives how many.
fn check_copies([server, client]: &[ConnectionLog; 2], is_end: bool) -> Result<usize, String> {
    let actors = &server.reports[usize::from(is_end)];
    let copies = &client.reports[usize::from(is_end)];
    if let Some(ghost) = copies.keys().find(|name| !actors.contains_key(*name)) {
        return Err(format!("it has {ghost}, and the server does not"));
    }
    for (name, (relevancy, values)) in actors {
        // A reference to an actor that the client lacks reads `None` there.
        let expected = match values.split_once(" Friend=") {
            Some((rest, friend)) if !copies.contains_key(friend) => rest,
            _ => values,
        };
        match (relevancy.as_str(), copies.get(name)) {
            ("relevant", None) => return Err(format!("it lacks {name}")),
            ("irrelevant", Some(_)) if is_end => return Err(format!("{name} was never closed")),
            (_, Some((_, found))) if !settled(found, is_end).eq(settled(expected, is_end)) => {
                return Err(format!("{name} differs\nserver: {expected}\nclient: {found}"));
            }
            _ => {}
        }
    }
    Ok(copies.len())
}

/// The values that must agree by then. A prediction that a bad link has held up changes `Charges`
/// on the server after the healing, and other clients are owed that only at the next update.
fn settled(values: &str, is_end: bool) -> impl Iterator<Item = &str> {
    values.split(' ').filter(move |word| is_end || !word.starts_with("Charges="))
}
