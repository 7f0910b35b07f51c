//! `run --html`: a trace as one page that needs no other file.
//!
//! This file gathers a run's events into JSON, and `html` puts that into the page, whose scripts
//! draw it. To keep the page small, an event is a row of integers: times are in microseconds, and
//! each distinct text is stored once and referred to by its index.
//!
//! Invariant: all that a script or a scenario wrote reaches the page only in that JSON, and the
//! page shows it only as text.

mod html;

use indexmap::IndexSet;
use serde_json::json;

use crate::scenario::{ClientEntry, Machine, Plan};
use crate::sim::{LinkUsage, RunOutcome};
use crate::time::Time;
use crate::trace::{Cause, Detail, EventKind, Medium, Playback, Sender, TraceLine, printable};

/// A page ends after so many events, or so much distinct text, so that a browser can still open it.
const EVENTS_MAX: usize = 500_000;
const TEXT_BYTES_MAX: usize = 32 << 20;

/// A longer text is cut, so that a few huge ones cannot fill the page.
const TEXT_CHARS_MAX: usize = 2000;

/// A client's copy may lag behind the server for a while before the page marks it as differing.
/// That slack is its link's round trip and jitter, plus this margin for the waits between ticks.
const SLACK_MARGIN: Time = Time::millis(100);

/// The most failures that the page lists. It counts them all.
const FAILURES_MAX: usize = 200;

/// Gathers a run's events in the form that `model.js` reads.
#[derive(Default)]
pub struct Timeline {
    texts: IndexSet<String>,
    text_bytes: usize,
    /// Each is a time, a machine, an actor, a kind and a text, and then the numbers of its detail.
    events: Vec<Vec<i64>>,
    /// When the page was full, and how many events came from then on.
    omitted: Option<(Time, u64)>,
}

impl Timeline {
    /// Adds an event, or only counts it if the page is full.
    pub fn push(&mut self, time: Time, machine: Machine, event: &TraceLine) {
        if self.events.len() == EVENTS_MAX || self.text_bytes >= TEXT_BYTES_MAX {
            let (_, count) = self.omitted.get_or_insert((time, 0));
            *count += 1;
            return;
        }
        let actor = self.intern(shown(&event.actor));
        let text = self.intern(shown(&event.text));
        let mut row = vec![micros(time), machine.index() as i64, actor, event.kind as i64, text];
        match &event.detail {
            Detail::None => {}
            Detail::Playback(playback) => row.extend(playback_numbers(playback)),
            Detail::Stop(stopped) => {
                row.push(stopped.kind() as i64);
                row.push(match stopped.medium {
                    Medium::Animation { channel } => channel.into(),
                    Medium::Sound { remaining } => micros(remaining),
                });
                if let Some(earlier) = &stopped.resumes {
                    row.push(self.intern(shown(&earlier.name)));
                    row.extend(playback_numbers(earlier));
                }
            }
            Detail::Why { reason, file, line } => row.extend([
                self.intern(shown(&format!("{file}:{line}"))),
                self.intern(reason.name().to_owned()),
            ]),
            Detail::Fault(fault) => {
                let frames = fault.stack.iter();
                let lines: Vec<String> = frames
                    .map(|frame| {
                        shown(&format!("in {} at {}:{}", frame.function, frame.file, frame.line))
                    })
                    .collect();
                row.extend([self.intern(lines.join("\n")), i64::from(fault.cause == Cause::Fatal)]);
            }
            Detail::Key(key) => row.push(i64::from(*key)),
            Detail::Sender(Sender { machine, sent, first_sent }) => {
                row.extend([i64::from(*machine), micros(*sent)]);
                row.extend(first_sent.map(micros));
            }
        }
        self.events.push(row);
    }

    /// Gives the index of `text` among the page's texts, and adds it if it is new.
    fn intern(&mut self, text: String) -> i64 {
        let bytes = text.len();
        let (index, is_new) = self.texts.insert_full(text);
        if is_new {
            self.text_bytes += bytes;
        }
        index as i64
    }

    /// What to tell the user if the page is not the whole run.
    pub fn shortfall(&self) -> Option<String> {
        let (time, count) = self.omitted?;
        let omitted = super::report::counted(count as usize, "later event");
        Some(format!("The page is full at {:.3} s, and leaves out {omitted}.", time.seconds()))
    }

    /// The page of a run whose last tick was at `end`.
    pub fn page(
        &self,
        plan: &Plan,
        end: Time,
        verdict: &RunOutcome,
        usage: &[LinkUsage],
    ) -> String {
        #[derive(serde::Serialize)]
        struct PageData<'a> {
            #[serde(flatten)]
            run: serde_json::Value,
            texts: &'a IndexSet<String>,
            events: &'a [Vec<i64>],
        }
        let scenario = &plan.scenario;
        let mut machines = vec![json!({
            "name": plan.machine_name(Machine::Server),
            "link": "",
            "slack": 0,
            "leaves": [],
            "bandwidth": null,
        })];
        machines.extend(usage.iter().enumerate().map(|(index, link)| client(plan, index, link)));
        let run = json!({
            "title": shown(&scenario.source.path),
            "seed": scenario.seed.to_string(),
            "end": micros(self.omitted.map_or(end, |(time, _)| time)),
            "shortfall": self.shortfall(),
            "machines": machines,
            "kinds": EventKind::ALL.iter().map(|kind| kind.name()).collect::<Vec<_>>(),
            "failureCount": verdict.failures.len(),
            "failures": failures(verdict),
        });
        let data =
            serde_json::to_string(&PageData { run, texts: &self.texts, events: &self.events });
        html::assemble(&data.expect("the data has only text for keys"))
    }
}

/// Describes the failures of a run, each with its time and machine if it has those.
fn failures(verdict: &RunOutcome) -> Vec<serde_json::Value> {
    let listed = verdict.failures.iter().take(FAILURES_MAX).enumerate().map(|(index, failure)| {
        let moment = verdict.moments.get(&index);
        json!({
            "time": moment.map(|&(time, _)| micros(time)),
            "machine": moment.and_then(|&(_, machine)| machine).map(Machine::index),
            "message": shown(&failure.message),
            "place": shown(&format!("{}:{}", failure.source.path, failure.line())),
            "source": shown(failure.source.slice(failure.source.line_span(failure.line())).trim()),
            "help": failure.advice().lines().map(shown).collect::<Vec<_>>().join("\n"),
        })
    });
    listed.collect()
}

/// Describes a client. A scenario can change its link during the run, so its slack is that of the
/// slowest setting.
fn client(plan: &Plan, index: usize, usage: &LinkUsage) -> serde_json::Value {
    let entry = &plan.scenario.clients[index];
    let delays =
        plan.link_settings(index).into_iter().map(|(_, link)| link.round_trip() + link.jitter);
    let leaves = entry.stays.iter().map(|&(_, leave)| leave).filter(|&leave| leave != Time::NEVER);
    json!({
        "name": entry.name.value,
        "link": describe_link(entry),
        "slack": micros(delays.fold(SLACK_MARGIN, |slack, delay| slack.max(delay + SLACK_MARGIN))),
        "leaves": leaves.map(micros).collect::<Vec<_>>(),
        "bandwidth": entry.is_remote().then(|| json!({
            "interval": micros(usage.to_client.interval),
            "down": usage.to_client.history,
            "up": usage.to_server.history,
        })),
    })
}

/// How far in it starts, how much is left or -1 for a loop, and its channel.
fn playback_numbers(Playback { offset, remaining, channel, .. }: &Playback) -> [i64; 3] {
    let remaining = if *remaining == Time::NEVER { -1 } else { micros(*remaining).max(0) };
    [micros(*offset), remaining, i64::from(*channel)]
}

/// A client's link at the start, in words.
fn describe_link(client: &ClientEntry) -> String {
    if client.is_host {
        return "plays at the server".to_owned();
    }
    let link = client.link;
    let millis = |time: Time| micros(time) as f64 / 1e3;
    let mut parts = vec![format!("{} ms", millis(link.latency))];
    if link.up() != link.latency {
        parts.push(format!("{} ms up", millis(link.up())));
    }
    if link.jitter > Time::ZERO {
        parts.push(format!("{} ms jitter", millis(link.jitter)));
    }
    if link.loss > 0.0 {
        parts.push(format!("{}% loss", (link.loss * 1e4).round() / 1e2));
    }
    parts.join(", ")
}

fn micros(time: Time) -> i64 {
    (time.seconds() * 1e6).round() as i64
}

/// Makes text into one printable line, cut after [`TEXT_CHARS_MAX`] characters.
fn shown(text: &str) -> String {
    match text.char_indices().nth(TEXT_CHARS_MAX) {
        Some((end, _)) => format!("{}… ({} more bytes)", printable(&text[..end]), text.len() - end),
        None => printable(text).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(timeline: &mut Timeline, text: String) {
        let line = TraceLine {
            kind: EventKind::Log,
            actor: String::new(),
            text,
            is_mine: true,
            detail: Detail::None,
        };
        timeline.push(Time::millis(1500), Machine::Server, &line);
    }

    #[test]
    fn a_page_takes_events_up_to_its_limit() {
        let mut timeline = Timeline::default();
        for _ in 0..EVENTS_MAX {
            log(&mut timeline, "again".to_owned());
        }
        assert_eq!(timeline.shortfall(), None);
        log(&mut timeline, "again".to_owned());
        assert_eq!(timeline.events.len(), EVENTS_MAX);
        assert_eq!(
            timeline.shortfall().unwrap(),
            "The page is full at 1.500 s, and leaves out 1 later event."
        );
    }

    #[test]
    fn a_page_takes_text_up_to_its_limit() {
        let mut timeline = Timeline::default();
        let fitting = TEXT_BYTES_MAX.div_ceil(TEXT_CHARS_MAX);
        for number in 0..=fitting {
            log(&mut timeline, format!("{number:TEXT_CHARS_MAX$}"));
        }
        assert_eq!((timeline.events.len(), timeline.omitted.unwrap().1), (fitting, 1));
    }

    #[test]
    fn a_long_text_is_cut_between_characters() {
        let longest = "é".repeat(TEXT_CHARS_MAX);
        assert_eq!(shown(&longest), longest);
        assert_eq!(shown(&format!("{longest}é")), format!("{longest}… (2 more bytes)"));
    }
}
