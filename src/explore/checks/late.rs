//! `late-join-mismatch`: a client that gets an actor late sees something else than one that was there.
//!
//! What any copy does on arriving is no mismatch. To learn what that is, the run is played once more
//! with the earlier client's link cut as soon as it has the actor.

use std::cell::LazyCell;

use crate::explore::finding::Finding;
use crate::explore::history::{Copy, Life, Line, Timeline};
use crate::explore::vary::loss_step;
use crate::explore::watch::{Seen, Watch};
use crate::scenario::{Machine, Plan};
use crate::source::Code;
use crate::time::Time;
use crate::trace::Kind;
use crate::vm::LineCause;

/// How far apart two machines may be in a sound.
const POSITION_TOLERANCE: Time = Time::millis(250);

/// A late copy, an earlier one, and the stretch in which they should agree.
struct Pair<'a, F> {
    seen: &'a Seen<'a>,
    late: &'a Copy,
    early: &'a Copy,
    window: Time,
    start: Time,
    end: Time,
    /// What the earlier copy does if it hears nothing more.
    alone: LazyCell<Option<Life>, F>,
}

/// Compares `late` with the first of `others` that can serve.
pub fn mismatch<'a>(
    seen: &'a Seen<'a>,
    late: &'a Copy,
    mut others: impl Iterator<Item = &'a Copy>,
) -> Option<Finding> {
    let (window, arrived) = (seen.window(late), late.life.began);
    let (start, end) = (arrived + window, arrived + window * 2);
    let early = others.find(|early| {
        early.client != late.client && early.life.began < arrived && early.life.ended > end
    })?;
    let pair = Pair {
        seen,
        late,
        early,
        window,
        start,
        end,
        alone: LazyCell::new(|| life_alone(seen, early)),
    };
    let is_settled = end <= seen.now.min(late.life.ended) && !pair.is_owed(arrived, end);
    let lasting =
        || pair.other_state().or_else(|| pair.other_visibility()).or_else(|| pair.other_sound());
    seen.schema()[seen.originals[late.original].class].own.then_some(())?;
    pair.replay().or_else(|| is_settled.then(lasting).flatten())
}

/// The life of a copy in a run where its client hears nothing, and takes no step, after getting it.
fn life_alone(seen: &Seen<'_>, copy: &Copy) -> Option<Life> {
    let (mut scenario, arrived) = (seen.plan.scenario.clone(), copy.life.began);
    let mut steps = seen.plan.steps.iter();
    scenario.steps.retain(|step| {
        let is_its = steps.next().is_some_and(|step| {
            step.machines.iter().any(|&(on, _)| on == Machine::Client(copy.client))
        });
        !is_its || step.at.value <= arrived
    });
    scenario.steps.push(loss_step(arrived, vec![scenario.clients[copy.client].name.clone()], 1.0));
    let plan = Plan::new(scenario, seen.plan.game.clone()).ok()?;
    let mut watch = Watch::new(&plan);
    watch.play_to(seen.now);
    let is_it = |other: &Copy| {
        (other.client, other.original, other.life.began) == (copy.client, copy.original, arrived)
    };
    Some(watch.seen.copies.into_iter().find(is_it)?.life)
}

impl<F: FnOnce() -> Option<Life>> Pair<'_, F> {
    /// Whether loss may have held back news from either client at some time in a stretch.
    fn is_owed(&self, start: Time, end: Time) -> bool {
        [self.late, self.early]
            .iter()
            .any(|copy| self.seen.seats[copy.client].is_owed.during(start, end).any(|&is| is))
    }

    /// When the earlier copy was as old as the late one is at `time`.
    fn at_same_age(&self, time: Time) -> Time {
        time - self.late.life.began + self.early.life.began
    }

    /// Whether a copy that is left alone gives this line at the same age.
    fn is_part_of_arriving(&self, line: &Line, at: Time) -> bool {
        // On a machine with another tick rate, each wait is rounded otherwise.
        let slack = self.window + (at - self.early.life.began) / 10;
        let is_it = |other: &Line| other.is_like(line) && (other.time - at).abs() <= slack;
        self.alone.as_ref().is_none_or(|alone| alone.lines.iter().any(is_it))
    }

    fn finding(
        &self,
        line: Option<&Line>,
        time: Time,
        what: String,
        values: [String; 2],
    ) -> Finding {
        let (seen, [on_late, on_early]) = (self.seen, values);
        let (late, early) =
            (seen.client_name(self.late.client), seen.client_name(self.early.client));
        let message = format!(
            "`{late}` gets `{}` {}at {:.2} s, {what}",
            seen.originals[self.late.original].name,
            if self.late.is_repeat { "again " } else { "" },
            self.late.life.began.seconds(),
        );
        let place = line.and_then(|line| line.place.as_ref());
        seen.finding_of_class(Code::LateJoinMismatch, self.late, place, time, message)
            .on(early, on_early)
            .on(late, on_late)
    }

    /// The late copy gives a sound or an event that the earlier one had finished.
    fn replay(&self) -> Option<Finding> {
        let (late, early) = (&self.late.life, &self.early.life);
        let original = &self.seen.originals[self.late.original].life;
        let mut lines = late.lines.iter().filter(|line| {
            line.kind != Kind::State && line.is_scripted() && line.cause != LineCause::Missed
        });
        lines.find_map(|line| {
            let is_recent = |other: &Line| {
                other.is_like(line) && (other.start - line.start).abs() <= self.window
            };
            let is_over = |other: &&Line| other.is_like(line) && other.end <= line.time;
            let is_new = early.lines.iter().chain(&original.lines).any(is_recent)
                || line.time + self.window > early.ended.min(self.seen.now)
                || (line.time > late.began && self.is_owed(late.began, line.time + self.window));
            let before = early.lines.iter().rfind(is_over).filter(|_| !is_new)?;
            (!self.is_part_of_arriving(line, self.at_same_age(line.time))).then(|| {
                let what = format!("and replays what is over: it {}", line.deed());
                self.finding(Some(line), line.time, what, [line.dated_deed(), before.dated_deed()])
                    .label("runs again")
            })
        })
    }

    /// The two values, if they differ for the whole stretch, and not because the late copy is still arriving.
    fn lasting<T: PartialEq + Clone>(&self, of: fn(&Life) -> &Timeline<T>) -> Option<[T; 2]> {
        let (late, early) = (of(&self.late.life), of(&self.early.life));
        let changes = late
            .changes()
            .chain(early.changes())
            .filter(|time| (self.start..=self.end).contains(time));
        if changes.chain([self.start]).any(|time| late.at(time) == early.at(time)) {
            return None;
        }
        let (value, age, alone) =
            (late.at(self.start)?, self.at_same_age(self.start), of(self.alone.as_ref()?));
        let is_arriving = alone.changes().any(|time| time > age - POSITION_TOLERANCE)
            && alone
                .during(age - POSITION_TOLERANCE, age + POSITION_TOLERANCE)
                .any(|other| other == value);
        (!is_arriving).then_some([value.clone(), early.at(self.start)?.clone()])
    }

    fn other_state(&self) -> Option<Finding> {
        let [late, early] =
            self.lasting(|life| &life.state)?.map(|state| self.seen.state_text(state));
        let entries = [self.late, self.early].map(|copy| {
            copy.life.lines_of(Kind::State).filter(|line| line.time <= self.start).last()
        });
        let entry = entries.into_iter().flatten().find(|line| line.place.is_some());
        let finding = self.finding(
            entry,
            self.start,
            format!("and has it {late} when it should be {early}"),
            [late, early],
        );
        Some(finding.label("runs for only one of them, or at another time").ranked(1))
    }

    fn other_visibility(&self) -> Option<Finding> {
        let [late, early] = self
            .lasting(|life| &life.is_hidden)?
            .map(|is_hidden| if is_hidden { "hidden" } else { "visible" });
        let what = format!("and has it {late} when it should be {early}");
        Some(self.finding(None, self.start, what, [late, early].map(str::to_owned)).ranked(2))
    }

    fn other_sound(&self) -> Option<Finding> {
        let (late, early) = (&self.late.life, &self.early.life);
        // One that is sent after both are there can be lost, or reach only one of them.
        let sounds = |life: &'_ Life| -> Vec<Line> {
            let is_comparable = |line: &&Line| line.is_scripted() || line.time < late.began;
            let overlaps = |line: &&Line| line.time <= self.end && line.end > self.start;
            life.lines_of(Kind::Sound).filter(is_comparable).filter(overlaps).cloned().collect()
        };
        let (late_sounds, early_sounds) = (sounds(late), sounds(early));
        let has_match = |line: &Line, others: &[Line]| {
            // News that comes after both are there is as much later as the link is longer.
            let slack = |other: &Line| {
                if line.start.min(other.start) > late.began {
                    self.window
                } else {
                    POSITION_TOLERANCE
                }
            };
            others.iter().any(|other| {
                other.is_like(line) && (other.start - line.start).abs() <= slack(other)
            })
        };
        let only_late = late_sounds.iter().filter(|line| !has_match(line, &early_sounds));
        let only_early = early_sounds.iter().filter(|line| !has_match(line, &late_sounds));
        let odd: Vec<(&Line, Time)> = (only_late.map(|line| (line, self.at_same_age(line.time))))
            .chain(only_early.map(|line| (line, line.time)))
            .collect();
        let covers = |odd: &[(&Line, Time)]| {
            let moments = odd
                .iter()
                .map(|(line, _)| line.end)
                .filter(|&time| time <= self.end)
                .chain([self.start]);
            moments
                .into_iter()
                .all(|time| odd.iter().any(|(line, _)| line.time <= time && time < line.end))
        };
        let mut odd = Some(odd).filter(|odd| covers(odd))?;
        odd.retain(|&(line, at)| !self.is_part_of_arriving(line, at));
        let &(line, _) = odd.first().filter(|_| covers(&odd))?;
        let describe = |sounds: &[Line]| {
            let playing = sounds.iter().rfind(|line| line.time <= self.start);
            playing.map_or("nothing".to_owned(), |line| {
                format!("`{}` from {:.2} s in", line.text, (self.start - line.start).seconds())
            })
        };
        let [on_late, on_early] = [describe(&late_sounds), describe(&early_sounds)];
        let what = format!("and hears {on_late} when it should hear {on_early}");
        // One that was sent has its place in the server's script.
        let sent = self.seen.originals[self.late.original]
            .life
            .lines
            .iter()
            .rfind(|other| other.is_like(line));
        let line = if line.place.is_some() { Some(line) } else { sent };
        let finding = self
            .finding(line, self.start, what, [on_late, on_early])
            .label("not heard alike by both");
        Some(finding.ranked(3).fix(
            "Replicate when the sound began, as a stamp of `Level.ServerTime`, and play it with `PlaySoundSince`.",
        ))
    }
}
