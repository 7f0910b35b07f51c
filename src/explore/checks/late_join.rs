//! `late-join-mismatch`: a client that gets an actor late sees something else than one that was
//! there all along.
//!
//! A late client receives only the actor's present variables, and none of the calls and changes
//! that led to them. A script that reacts to changes therefore leaves it in the wrong state, or
//! plays an explosion for it that was over long ago.
//!
//! The late copy gets one window to catch up. For all of the next window it is then compared with
//! an earlier copy: its state, whether it is hidden, and the sound that it plays. It is also
//! reported if at any time it repeats an event, a sound or an effect that the earlier copy had
//! finished, or if it counts its way through the history of a counter.
//!
//! It ignores owners, classes that are not the user's, what a game's own code does, and times when
//! latency or a lost packet can be the cause. It also ignores what any copy does on arriving. That
//! takes a `control` run to learn, so it is asked only when all else points to a finding.

use super::control::{ControlCopy, ControlRuns};
use super::is_overtaken_by_news;
use crate::explore::change_log::ChangeLog;
use crate::explore::finding::Finding;
use crate::explore::recording::{
    ActionCause, ActorAction, ActorHistory, ClientCopy, Recording, is_games_state,
};
use crate::source::Code;
use crate::time::Time;
use crate::trace::EventKind;

/// How far apart two copies may be in a sound, or in what they do on arriving.
const TIMING_TOLERANCE: Time = Time::millis(250);

/// Compares `late` with the first of `others` that another client had before it and kept for long
/// enough.
pub fn check<'a>(
    recording: &'a Recording,
    controls: &'a ControlRuns<'a>,
    late: &'a ClientCopy,
    mut others: impl Iterator<Item = &'a ClientCopy>,
) -> Option<Finding> {
    if !recording.schema()[recording.original_of(late).class].own {
        return None;
    }
    if let Some(finding) = check_counter(recording, late) {
        return Some(finding);
    }
    let window = recording.window(late);
    let arrived = late.history.began;
    let (start, end) = (arrived + window, arrived + window * 2);
    let early = others.find(|early| {
        early.client != late.client && early.history.began < arrived && early.history.ended > end
    })?;
    let comparison = LateComparison { recording, controls, late, early, window, start, end };
    if let Some(finding) = comparison.check_repeats() {
        return Some(finding);
    }
    if end > recording.now.min(late.history.ended) || comparison.may_have_lost_news(arrived, end) {
        return None;
    }
    comparison
        .check_state()
        .or_else(|| comparison.check_visibility())
        .or_else(|| comparison.check_sound())
}

/// Reports a copy that has gone through all that a counter has counted, one step after the other.
fn check_counter(recording: &Recording, late: &ClientCopy) -> Option<Finding> {
    let catch_up = late.catch_up.as_ref()?;
    let counter = recording.schema().text(recording.schema()[catch_up.counter].name);
    let (client, time) = (recording.client_name(late.client), late.history.began);
    let message = format!(
        "`{client}` gets `{}` at {:.2} s, and replays the history of `{counter}`",
        recording.original_of(late).name,
        time.seconds()
    );
    let place = recording.place(catch_up.site);
    let finding = recording
        .finding_of_class(Code::LateJoinMismatch, late, Some(&place), time, message)
        .label("counts up to it")
        .help(format!(
            "A new copy takes the whole count for news. In `PostNetBeginPlay`, set the client's \
             own count to `{counter}`."
        ))
        .on("server", "has long finished counting")
        .on(client, format!("takes {} steps on arriving", catch_up.steps));
    Some(finding)
}

/// A late copy, and an earlier copy of the same actor on another client.
struct LateComparison<'a> {
    recording: &'a Recording,
    controls: &'a ControlRuns<'a>,
    late: &'a ClientCopy,
    early: &'a ClientCopy,
    window: Time,
    /// The two should agree from `start` to `end`, which is the late copy's second window.
    start: Time,
    end: Time,
}

/// A sound that only one of the two copies plays.
struct UnmatchedSound<'a> {
    sound: &'a ActorAction,
    /// When the control run would play it, if it were part of arriving.
    time_in_control: Time,
}

impl LateComparison<'_> {
    /// Reports the first event, sound or effect of the late copy that the earlier one had finished.
    fn check_repeats(&self) -> Option<Finding> {
        for action in &self.late.history.actions {
            let is_noticeable =
                action.kind != EventKind::State && action.cause != ActionCause::Missed;
            if !is_noticeable || !action.is_scripted() || self.may_be_news(action) {
                continue;
            }
            let is_finished =
                |other: &&ActorAction| other.is_like(action) && other.end <= action.time;
            let Some(before) = self.early.history.actions.iter().rfind(is_finished) else {
                continue;
            };
            if self.is_part_of_arriving(action, self.at_same_age(action.time)) {
                continue;
            }
            let what = format!("and replays what is over: it {}", action.describe());
            let values = [action.describe_with_time(), before.describe_with_time()];
            return Some(self.finding(Some(action), action.time, what, values).label("runs again"));
        }
        None
    }

    /// Whether an action of the late copy may be something that is happening now. That is so if the
    /// server or the earlier copy does it at about the same time, or if we cannot tell.
    fn may_be_news(&self, action: &ActorAction) -> bool {
        let (late, early) = (&self.late.history, &self.early.history);
        let original = &self.recording.original_of(self.late).history;
        let is_simultaneous = |other: &ActorAction| {
            other.is_like(action) && (other.start - action.start).abs() <= self.window
        };
        let deadline = action.time + self.window;
        let earliest = action.start - self.window;
        [early, original].iter().any(|it| it.actions_since(earliest).iter().any(is_simultaneous))
            || is_overtaken_by_news(self.recording, self.late, action)
            || (action.kind == EventKind::Spawn && action.time > late.began + self.window)
            || deadline > early.ended.min(self.recording.now)
            || (action.time > late.began && self.may_have_lost_news(late.began, deadline))
    }

    fn check_state(&self) -> Option<Finding> {
        let is_users = |copy: &ClientCopy| {
            let state = copy.history.state.at(self.start).copied().flatten();
            !is_games_state(self.recording.schema(), state)
        };
        if !is_users(self.late) && !is_users(self.early) {
            return None;
        }
        let states = self.lasting_difference(|history| &history.state)?;
        let [late, early] = states.map(|state| self.recording.describe_state(state));
        // Point at the `GotoState` that put one of the two where it is.
        let cause = [self.late, self.early].into_iter().find_map(|copy| {
            let changes = copy.history.actions_of(EventKind::State);
            let last_change = changes.filter(|change| change.time <= self.start).last()?;
            last_change.place.is_some().then_some(last_change)
        });
        let what = format!("and has it {late} when it should be {early}");
        let finding = self.finding(cause, self.start, what, [late, early]);
        Some(finding.label("runs for only one of them, or at another time").ranked(1))
    }

    fn check_visibility(&self) -> Option<Finding> {
        let schema = self.recording.schema();
        let hidden = schema.find_property(schema.core.actor?, "bHidden")?;
        let is_set_by_user = |copy: &ClientCopy| {
            copy.written.get(&hidden).is_some_and(|variable| variable.first_place.is_some())
        };
        if schema.foreign_engine && !is_set_by_user(self.late) && !is_set_by_user(self.early) {
            return None;
        }
        let [late, early] = self
            .lasting_difference(|history| &history.is_hidden)?
            .map(|is_hidden| if is_hidden { "hidden" } else { "visible" });
        let what = format!("and has it {late} when it should be {early}");
        Some(self.finding(None, self.start, what, [late, early].map(str::to_owned)).ranked(2))
    }

    /// Returns the late and the earlier copy's values of a property, if they differ all the way
    /// from `start` to `end`, and not just because the late copy is still arriving.
    fn lasting_difference<T: PartialEq + Clone>(
        &self,
        property: fn(&ActorHistory) -> &ChangeLog<T>,
    ) -> Option<[T; 2]> {
        let (late, early) = (property(&self.late.history), property(&self.early.history));
        let changes = late.change_times().chain(early.change_times());
        let changes = changes.filter(|time| (self.start..=self.end).contains(time));
        if changes.chain([self.start]).any(|time| late.at(time) == early.at(time)) {
            return None;
        }
        // It is still arriving if the control has the same value at this age, and moves on from it.
        let value = late.at(self.start)?;
        let control = property(self.control()?.history);
        let same_age = self.at_same_age(self.start);
        let (from, to) = (same_age - TIMING_TOLERANCE, same_age + TIMING_TOLERANCE);
        if control.change_times().any(|time| time > from)
            && control.during(from, to).any(|other| other == value)
        {
            return None;
        }
        Some([value.clone(), early.at(self.start)?.clone()])
    }

    /// Reports the copies if, all the way from `start` to `end`, one of them plays a sound that the
    /// other does not play, or is elsewhere in.
    fn check_sound(&self) -> Option<Finding> {
        let late_sounds = self.comparable_sounds(self.late);
        let early_sounds = self.comparable_sounds(self.early);
        let mut unmatched = Vec::new();
        for &sound in late_sounds.iter().filter(|sound| !self.has_match(sound, &early_sounds)) {
            unmatched.push(UnmatchedSound { sound, time_in_control: self.at_same_age(sound.time) });
        }
        for &sound in early_sounds.iter().filter(|sound| !self.has_match(sound, &late_sounds)) {
            unmatched.push(UnmatchedSound { sound, time_in_control: sound.time });
        }
        // This is tested before the next step too, to spare most runs their control run.
        if !self.play_without_gap(&unmatched) {
            return None;
        }
        unmatched.retain(|odd| !self.is_part_of_arriving(odd.sound, odd.time_in_control));
        if !self.play_without_gap(&unmatched) {
            return None;
        }

        let sound = unmatched.first()?.sound;
        // A sound that the server sent has its place in the server's script.
        let on_server = &self.recording.original_of(self.late).history.actions;
        let cause = match sound.place {
            Some(_) => Some(sound),
            None => on_server.iter().rfind(|other| other.is_like(sound)),
        };
        let on_late = self.describe_playing(&late_sounds);
        let on_early = self.describe_playing(&early_sounds);
        let what = format!("and hears {on_late} when it should hear {on_early}");
        let finding = self
            .finding(cause, self.start, what, [on_late, on_early])
            .ranked(3)
            .label("not heard alike by both")
            .help(
                "Replicate when the sound began, as a stamp of `Level.ServerTime`, and play it \
                 with `PlaySoundSince`.",
            );
        Some(finding)
    }

    /// A copy's sounds that play at some time from `start` to `end`. Those that the server sends
    /// once both copies exist are left out, as they can be lost or reach only one client.
    fn comparable_sounds<'c>(&self, copy: &'c ClientCopy) -> Vec<&'c ActorAction> {
        let on_server = &self.recording.original_of(copy).history;
        let is_users = |sound: &ActorAction| {
            !self.recording.schema().foreign_engine
                || on_server.actions.iter().any(|sent| sent.is_like(sound) && sent.place.is_some())
        };
        let was_sent_earlier = |sound: &ActorAction| sound.time < self.late.history.began;
        copy.history
            .actions_of(EventKind::Sound)
            .filter(|sound| sound.is_scripted() || (was_sent_earlier(sound) && is_users(sound)))
            .filter(|sound| sound.time <= self.end && sound.end > self.start)
            .collect()
    }

    /// Whether `others` has the same sound, started at about the same time.
    fn has_match(&self, sound: &ActorAction, others: &[&ActorAction]) -> bool {
        others.iter().any(|other| {
            // News that comes once both copies exist reaches them as far apart as their links are.
            let is_news = sound.start.min(other.start) > self.late.history.began;
            let slack = if is_news { self.window } else { TIMING_TOLERANCE };
            other.is_like(sound) && (other.start - sound.start).abs() <= slack
        })
    }

    /// Whether at least one of the sounds is playing at every moment from `start` to `end`.
    fn play_without_gap(&self, sounds: &[UnmatchedSound<'_>]) -> bool {
        let is_any_playing =
            |time: Time| sounds.iter().any(|odd| (odd.sound.time..odd.sound.end).contains(&time));
        // A gap can only open where a sound ends.
        let mut ends = sounds.iter().map(|odd| odd.sound.end).filter(|&time| time <= self.end);
        is_any_playing(self.start) && ends.all(is_any_playing)
    }

    /// Says which of the sounds is playing at `start`, and how far it has got.
    fn describe_playing(&self, sounds: &[&ActorAction]) -> String {
        let Some(sound) = sounds.iter().rfind(|sound| sound.time <= self.start) else {
            return "nothing".to_owned();
        };
        format!("`{}` from {:.2} s in", sound.text, (self.start - sound.start).seconds())
    }

    /// Whether loss may have held back news from either client at some time from `start` to `end`.
    fn may_have_lost_news(&self, start: Time, end: Time) -> bool {
        [self.late, self.early].iter().any(|copy| {
            let awaits_resend = &self.recording.clients[copy.client].awaits_resend;
            awaits_resend.during(start, end).any(|&awaits| awaits)
        })
    }

    fn control(&self) -> Option<ControlCopy<'_>> {
        self.controls.of(self.early)
    }

    /// When the earlier copy was as old as the late one is at `time`.
    fn at_same_age(&self, time: Time) -> Time {
        time - self.late.history.began + self.early.history.began
    }

    /// Whether the copy in the control run does the same at about `time`. Without a control it is
    /// taken to, so that nothing is reported.
    fn is_part_of_arriving(&self, action: &ActorAction, time: Time) -> bool {
        let Some(control) = self.control() else { return true };
        // Each tick rate rounds waits in its own way, so the copies drift apart as they age.
        let slack = self.window + (time - self.early.history.began) / 10;
        let is_same =
            |other: &ActorAction| other.is_like(action) && (other.time - time).abs() <= slack;
        time > control.end || control.history.actions.iter().any(is_same)
    }

    /// A finding that points at the script behind `cause`. `what` ends its message.
    fn finding(
        &self,
        cause: Option<&ActorAction>,
        time: Time,
        what: String,
        [on_late, on_early]: [String; 2],
    ) -> Finding {
        let recording = self.recording;
        let late = recording.client_name(self.late.client);
        let early = recording.client_name(self.early.client);
        let message = format!(
            "`{late}` gets `{}` {}at {:.2} s, {what}",
            recording.original_of(self.late).name,
            if self.late.is_repeat { "again " } else { "" },
            self.late.history.began.seconds(),
        );
        let place = cause.and_then(|action| action.place.as_ref());
        recording
            .finding_of_class(Code::LateJoinMismatch, self.late, place, time, message)
            .on(early, on_early)
            .on(late, on_late)
    }
}
