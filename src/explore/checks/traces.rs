//! `trace-mismatch`: machines that should play the same sequence do not.

use crate::explore::finding::Finding;
use crate::explore::history::{Copy, Line};
use crate::explore::watch::Seen;
use crate::schema::Flags;
use crate::source::Code;
use crate::time::Time;
use crate::trace::Kind;

/// Compares the copies of one actor that clients have had from the start, each with the first.
pub fn differing_lines(seen: &Seen<'_>, copies: &[&Copy]) -> Option<Finding> {
    let (first, others) = copies.split_first()?;
    let kinds = [Kind::State, Kind::Event, Kind::Sound];
    let pairs = others.iter().flat_map(|other| kinds.map(|kind| (other, kind)));
    pairs
        .filter_map(|(other, kind)| first_difference(seen, [first, other], kind))
        .min_by_key(|finding| finding.time)
}

fn first_difference(seen: &Seen<'_>, copies: [&Copy; 2], kind: Kind) -> Option<Finding> {
    let [ours, mut theirs] = copies
        .map(|copy| copy.life.lines_of(kind).filter(|line| line.is_scripted()).collect::<Vec<_>>());
    // Sounds or events that come close together may overtake each other: that is a matter of time.
    let (window, reach) =
        (seen.window(copies[0]), if kind == Kind::State { 1 } else { usize::MAX });
    let mut shared = 0;
    while let Some((our, their)) = ours.get(shared).zip(theirs.get(shared)) {
        let mut near = theirs[shared..]
            .iter()
            .take(reach)
            .take_while(|other| other.time - their.time <= window);
        let Some(found) = near.position(|other| other.is_like(our)) else { break };
        theirs[shared..=shared + found].rotate_right(1);
        shared += 1;
    }
    let next = [ours.get(shared).copied(), theirs.get(shared).copied()];
    let (ahead, line) =
        (0..2).filter_map(|side| Some((side, next[side]?))).min_by_key(|(_, line)| line.time)?;
    // The other may just be later, by as much as it has been so far.
    let lag = match shared.checked_sub(1) {
        Some(last) => ours[last].time - theirs[last].time,
        None => copies[0].life.began - copies[1].life.began,
    };
    let end = copies[0].life.ended.min(copies[1].life.ended).min(seen.now);
    let grace = if next[1 - ahead].is_none() { lag.abs() } else { Time::ZERO };
    if line.time + grace + window > end {
        return None;
    }
    let [one, other] = [ahead, 1 - ahead].map(|side| seen.client_name(copies[side].client));
    let instead = next[1 - ahead].map_or("does not".to_owned(), Line::deed);
    let message = format!(
        "`{}` {} on `{one}`, but on `{other}` it {instead}",
        seen.originals[copies[0].original].name,
        line.deed()
    );
    let finding = seen.finding_of_class(
        Code::TraceMismatch,
        copies[0],
        line.place.as_ref(),
        line.time,
        message,
    );
    Some(
        finding
            .on(one, line.dated_deed())
            .on(other, next[1 - ahead].map_or("nothing more".to_owned(), Line::dated_deed)),
    )
}

/// At the end, the copy has long been out of the simulated state that the server's actor is in.
pub fn wrong_state(seen: &Seen<'_>, copy: &Copy) -> Option<Finding> {
    let (schema, original, start) =
        (seen.schema(), &seen.originals[copy.original], seen.now - seen.window(copy));
    let wanted = (*original.life.state.last()?)
        .filter(|&state| schema[state].flags.contains(Flags::SIMULATED))?;
    let (since, _) = original.life.state.stretch(seen.now);
    if !seen.lasts_to_the_end(copy)
        || since > start
        || !schema[original.class].own
        || copy.life.state.during(start, seen.now).any(|&state| state == Some(wanted))
    {
        return None;
    }
    let (client, entry) =
        (seen.client_name(copy.client), original.life.lines_of(Kind::State).last());
    let (on_server, on_client) =
        (seen.state_text(Some(wanted)), seen.state_text(*copy.life.state.last()?));
    let message = format!(
        "`{}` ends {on_server} on the server, but {on_client} on `{client}`",
        original.name
    );
    let place = entry.and_then(|line| line.place.as_ref());
    let finding = seen.finding_of_class(Code::TraceMismatch, copy, place, seen.now, message).ranked(1).fix(
        "A change of state is never sent. Replicate a variable that says which state to be in, and have the client \
         call `GotoState` when it arrives, in `ReplicatedEvent`.",
    );
    Some(
        finding
            .label("the client does not follow this")
            .on("server", on_server)
            .on(client, on_client),
    )
}
