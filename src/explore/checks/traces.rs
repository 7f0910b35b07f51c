//! `trace-mismatch`: machines that should see an actor do the same things do not.
//!
//! Two clients that had an actor from its start, and do not own it, run the same script on the same
//! news. If their copies go through different states, events or sounds, the script depends on when
//! packets arrive, or on something that is not replicated. The server's sequence is not compared,
//! since it runs code that clients skip. But a copy should end up in the server's state, if that
//! state is `simulated`.
//!
//! It ignores:
//! - when things happen, and the order of events or sounds that come within a window;
//! - a difference so near the end that the other client may yet catch up;
//! - one more round of a loop, on a client that has yet to hear that it has ended;
//! - all in which the user's code had no part on that client, and a game's own states.

use super::is_overtaken_by_news;
use crate::explore::finding::{Finding, Likelihood};
use crate::explore::recording::{ActorAction, ClientCopy, Recording, is_games_state};
use crate::schema::Flags;
use crate::source::Code;
use crate::time::Time;
use crate::trace::EventKind;

/// Compares each of an actor's copies with the first, and returns the earliest difference. Their
/// clients must have had the actor from the start.
pub fn check_sequences(recording: &Recording, copies: &[&ClientCopy]) -> Option<Finding> {
    let (first, others) = copies.split_first()?;
    let mut findings = Vec::new();
    for other in others {
        for kind in [EventKind::State, EventKind::Event, EventKind::Sound] {
            findings.extend(first_difference(recording, [first, other], kind));
        }
    }
    findings.into_iter().min_by_key(|finding| finding.time)
}

/// Finds the first action of one kind that one copy has and the other lacks.
fn first_difference(
    recording: &Recording,
    copies: [&ClientCopy; 2],
    kind: EventKind,
) -> Option<Finding> {
    let histories = copies.map(|copy| &copy.history);
    let [ours, mut theirs] = histories.map(|history| {
        history.actions_of(kind).filter(|action| action.is_scripted()).collect::<Vec<_>>()
    });
    let window = recording.window(copies[0]);
    let matched = match_in_order(&ours, &mut theirs, kind, window);

    // The side whose unmatched action comes first is the one that the finding is told from.
    let unmatched = [ours.get(matched).copied(), theirs.get(matched).copied()];
    let (side, action) = (0..2)
        .filter_map(|side| Some((side, unmatched[side]?)))
        .min_by_key(|(_, action)| action.time)?;
    let instead = unmatched[1 - side];

    // If the other copy has done nothing more, it may just be as far behind as it was before.
    let lag = match matched.checked_sub(1) {
        Some(last) => ours[last].time - theirs[last].time,
        None => histories[0].began - histories[1].began,
    };
    let grace = if instead.is_none() { lag.abs() } else { Time::ZERO };
    let end = histories[0].ended.min(histories[1].ended).min(recording.now);
    if action.time + grace + window > end || is_overtaken_by_news(recording, copies[side], action) {
        return None;
    }

    let one = recording.client_name(copies[side].client);
    let other = recording.client_name(copies[1 - side].client);
    let message = format!(
        "`{}` {} on `{one}`, but on `{other}` it {}",
        recording.original_of(copies[0]).name,
        action.describe(),
        instead.map_or("does not".to_owned(), ActorAction::describe),
    );
    let place = action.place.as_ref();
    let finding = recording
        .finding_of_class(Code::TraceMismatch, copies[0], place, action.time, message)
        // In a match, each client sees things move a little differently.
        .rated(if recording.schema().foreign_engine { Likelihood::Low } else { Likelihood::Medium })
        .on(one, action.describe_with_time())
        .on(other, instead.map_or("nothing more".to_owned(), ActorAction::describe_with_time));
    Some(finding)
}

/// Returns how many of the first actions in `ours` have a match in `theirs`, and moves those
/// matches to the same positions. Events or sounds within a window may have overtaken each other,
/// but states must come in the same order.
fn match_in_order(
    ours: &[&ActorAction],
    theirs: &mut [&ActorAction],
    kind: EventKind,
    window: Time,
) -> usize {
    let lookahead = if kind == EventKind::State { 1 } else { usize::MAX };
    let mut matched = 0;
    while let Some(wanted) = ours.get(matched)
        && let Some(next) = theirs.get(matched)
    {
        let distance = theirs[matched..]
            .iter()
            .take(lookahead)
            .take_while(|other| other.time - next.time <= window)
            .position(|other| other.is_like(wanted));
        let Some(distance) = distance else { break };
        theirs[matched..=matched + distance].rotate_right(1);
        matched += 1;
    }
    matched
}

/// Reports a copy that was never in the `simulated` state in which the server's actor spent the
/// whole last window. Only the user's classes are checked.
pub fn check_final_state(recording: &Recording, copy: &ClientCopy) -> Option<Finding> {
    let schema = recording.schema();
    let original = recording.original_of(copy);
    if !recording.lasts_to_the_end(copy) || !schema[original.class].own {
        return None;
    }
    let wanted = (*original.history.state.last()?)?;
    if is_games_state(schema, Some(wanted)) {
        return None;
    }
    let now = recording.now;
    let window_start = now - recording.window(copy);
    let is_settled = original.history.state.steady_period(now).start <= window_start;
    let has_followed =
        copy.history.state.during(window_start, now).any(|&state| state == Some(wanted));
    if !schema[wanted].flags.contains(Flags::SIMULATED) || !is_settled || has_followed {
        return None;
    }

    let client = recording.client_name(copy.client);
    let on_server = recording.describe_state(Some(wanted));
    let on_client = recording.describe_state(*copy.history.state.last()?);
    let message = format!(
        "`{}` ends {on_server} on the server, but {on_client} on `{client}`",
        original.name
    );
    let last_change = original.history.actions_of(EventKind::State).last();
    let place = last_change.and_then(|action| action.place.as_ref());
    let finding = recording
        .finding_of_class(Code::TraceMismatch, copy, place, now, message)
        .ranked(1)
        .label("the client does not follow this")
        .help(
            "A change of state is never sent. Replicate a variable that says which state to be \
             in, and have the client call `GotoState` when it arrives, in `ReplicatedEvent`.",
        )
        .on("server", on_server)
        .on(client, on_client);
    Some(finding)
}
