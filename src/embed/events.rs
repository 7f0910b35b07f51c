//! The trace as an embedding game gets it: one plain [`Event`] for each thing that has happened.

use std::time::Duration;

use super::Object;
use super::world::duration;
use crate::trace::{Cause, Detail, EventKind, Manner, Medium, Playback, Subject, TraceLine};

/// Something that has happened in a world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// What it is about.
    pub kind: EventKind,
    /// The name of the actor that it happened to, or that made the call. Empty if there is none.
    pub actor: String,
    /// What was logged, or the name of the state, the sound, the class and so on.
    pub text: String,
    /// How far in an animation or a sound starts.
    pub offset: Duration,
    /// Of an animation that starts or is stopped: its channel.
    pub channel: i32,
    /// Of an animation that starts: 1 at the sequence's own speed, and 0 for `TweenAnim`.
    pub rate: f32,
    /// Of an animation that starts: how long the old pose takes to blend into its first frame.
    pub tween: Duration,
    /// It is an animation that starts again when it ends.
    pub is_looping: bool,
    /// Of a [`Stop`](EventKind::Stop): the kind of the event that has started what it stops.
    pub stopped: Option<EventKind>,
    /// Of a warning: the script calls in progress, innermost first, each as `Class.Function at
    /// File.uc:12`.
    pub stack: Vec<String>,
    /// It is a warning that has ended those calls.
    pub is_fatal: bool,
    subject: Subject,
}

impl Event {
    /// The actor that [`Event::actor`] names, which may be gone by now. A client may hear the sound
    /// of an actor that it does not have. Two events are equal whatever this gives, so those of two
    /// worlds can be compared.
    pub fn object(&self) -> Option<Object> {
        self.subject.0.map(Object)
    }

    pub(super) fn new(subject: Subject, line: TraceLine) -> Event {
        let TraceLine { kind, actor, text, detail, .. } = line;
        let mut event = Event {
            kind,
            actor,
            text,
            offset: Duration::ZERO,
            channel: 0,
            rate: Manner::PLAIN.rate,
            tween: Duration::ZERO,
            is_looping: false,
            stopped: None,
            stack: Vec::new(),
            is_fatal: false,
            subject,
        };
        match detail {
            Detail::Playback(Playback { offset, channel, manner, .. }) => {
                event.offset = duration(offset);
                event.channel = channel;
                event.rate = manner.rate;
                event.tween = duration(manner.tween);
                event.is_looping = manner.loops;
            }
            Detail::Stop(stopped) => {
                event.stopped = Some(stopped.kind());
                if let Medium::Animation { channel } = stopped.medium {
                    event.channel = channel;
                }
            }
            Detail::Fault(fault) => {
                event.is_fatal = fault.cause == Cause::Fatal;
                for frame in &fault.stack {
                    event
                        .stack
                        .push(format!("{} at {}:{}", frame.function, frame.file, frame.line));
                }
            }
            _ => {}
        }
        event
    }
}
