//! Looks for network bugs in the recording of a run. Each module is one kind of finding:
//!
//! | module | finds |
//! | --- | --- |
//! | `unreplicated_reads` | A client reads a variable that only the server has changed. |
//! | `stale_values` | A replicated variable never catches up with the server's. |
//! | `diverging_values` | A value that each machine works out, or a text that it draws, differs. |
//! | `undone_calls` | A call changes a client's copy in a way that the server does not share. |
//! | `faults` | A line faults on a client, and not on the server. |
//! | `lost_calls` | A call does not run on the machine that it was meant for. |
//! | `skipped_code` | A client skips a function or a state whose effects it needs. |
//! | `duplicate_actors` | A client spawns an actor that the server sends it as well. |
//! | `traces` | Machines that had an actor from the start see it do different things. |
//! | `late_join` | A client that gets an actor late sees something else than one that was there. |
//!
//! A false alarm costs the user more than a missed one, which another run may still find. So when
//! in doubt, each check stays quiet. `blame` has what they share for wording a finding, and
//! `control` plays the further runs with which `late_join` learns what any copy does on arriving.

mod blame;
mod control;
mod diverging_values;
mod duplicate_actors;
mod faults;
mod late_join;
mod lost_calls;
mod skipped_code;
mod stale_values;
mod traces;
mod undone_calls;
mod unreplicated_reads;

use std::ops::RangeInclusive;

use super::finding::Finding;
use super::recording::{ActorAction, ClientCopy, RecordedRun, Recording};
use crate::schema::FunctionKind;
use crate::time::Time;
use crate::trace::EventKind;
use control::ControlRuns;

/// A client that the server lets in within this time of an actor's spawning counts as having been
/// there from the actor's start.
const LOGIN_GRACE: Time = Time::millis(100);

/// The events that an actor gets by itself, with no news from the server.
const ROUTINE_EVENTS: [&str; 3] = ["Tick", "Timer", "AnimEnd"];

/// Runs every check on a run that has been played to its quiet end. If `gives_up` says so, some
/// findings may be missed.
pub fn all(run: &mut RecordedRun, gives_up: &dyn Fn() -> bool) -> Vec<Finding> {
    let mut findings = stale_values::check(run);
    let recording = &run.recording;
    findings.extend(unreplicated_reads::check(recording));
    findings.extend(diverging_values::check(recording));
    findings.extend(undone_calls::check(recording));
    findings.extend(faults::check(recording));
    findings.extend(skipped_code::check(recording));
    findings.extend(lost_calls::check(recording));
    findings.extend(duplicate_actors::check(recording));
    let mut copies_by_actor = vec![Vec::new(); recording.server_actors.len()];
    for copy in recording.copies.iter().filter(|copy| recording.is_compared(copy)) {
        copies_by_actor[copy.original].push(copy);
    }
    let controls = ControlRuns::new(recording, gives_up);
    for copies in copies_by_actor {
        findings.extend(compare_copies(recording, &controls, &copies));
    }
    findings
}

/// Compares the copies of one actor with each other, and with the server. An owner's copy is
/// compared only with the server, since an owner is meant to see and do more than other clients.
fn compare_copies(
    recording: &Recording,
    controls: &ControlRuns<'_>,
    copies: &[&ClientCopy],
) -> Vec<Finding> {
    let (from_start, late): (Vec<&ClientCopy>, Vec<&ClientCopy>) = copies
        .iter()
        .filter(|copy| !copy.is_owned)
        .partition(|copy| is_from_the_start(recording, copy));
    let mut findings = Vec::from_iter(traces::check_sequences(recording, &from_start));
    let mut on_time: Vec<&ClientCopy> = copies.iter().copied().filter(|it| it.is_owned).collect();
    on_time.extend(&from_start);
    for &copy in &late {
        let others = from_start.iter().chain(&late).copied();
        match late_join::check(recording, controls, copy, others) {
            Some(finding) => findings.push(finding),
            None => on_time.push(copy),
        }
    }
    findings.extend(on_time.into_iter().filter_map(|it| traces::check_final_state(recording, it)));
    findings
}

/// Whether a copy may have done something only because news of a change was still on its way, like
/// one more beat of a drum that the server has stopped.
fn is_overtaken_by_news(recording: &Recording, copy: &ClientCopy, action: &ActorAction) -> bool {
    let schema = recording.schema();
    let Some(function) = action.place.as_ref().and_then(|place| place.function) else {
        return false;
    };
    let name = schema.text(schema[function].name);
    let is_routine = schema[function].kind == FunctionKind::StateCode
        || ROUTINE_EVENTS.iter().any(|event| event.eq_ignore_ascii_case(name));
    let Some(news) = recording.original_of(copy).activity_before(action.time) else { return false };
    let (time, window) = (action.time, recording.window(copy));
    let changes_state = |period: RangeInclusive<Time>| {
        copy.history.actions_of(EventKind::State).any(|change| period.contains(&change.time))
    };
    let has_yet_to_follow = changes_state(time.just_after()..=news + window)
        || (news > copy.history.began && !changes_state(news..=time));
    is_routine && news + window >= time && has_yet_to_follow
}

/// Whether the client can have followed all that the actor has done.
fn is_from_the_start(recording: &Recording, copy: &ClientCopy) -> bool {
    if copy.is_repeat {
        return false;
    }
    let original = recording.original_of(copy);
    let (spawned, arrived) = (original.history.began, copy.history.began);
    if arrived < original.first_activity() {
        return true;
    }
    // An actor that acts at once does so before any client can have it. Then it is enough that the
    // copy came as soon as it could, and that no step ran in the meantime.
    let scenario = &recording.plan.scenario;
    let login = copy.first_login.unwrap_or(Time::NEVER);
    let due = spawned + recording.window(copy) + scenario.clients[copy.client].arrival_spread;
    let has_missed_step = || {
        scenario.steps.iter().any(|step| {
            let acts = step.statements.is_some() || step.command.is_some();
            acts && spawned < step.at.value && step.at.value <= arrived
        })
    };
    login <= spawned + LOGIN_GRACE && arrived <= due && !has_missed_step()
}
