//! Collects one machine's events until its driver takes them, after each tick.
//!
//! The tracer knows which kinds anyone listens to, and is asked before an event is built. So a
//! kind that nobody wants costs one test of a bit. What one tick may trace is bounded, since a
//! loop that logs can run ten million times.

use super::{EventData, EventKind, Kinds, TraceEvent, TracedValue};

/// The most that one tick may trace.
const BYTES_PER_TICK_MAX: usize = 64 << 20;

/// About what a frame of a fault's stack takes once it is rendered.
const FRAME_BYTES: usize = 256;

#[derive(Clone)]
pub struct Tracer {
    /// The kinds that someone listens to.
    pub kinds: Kinds,
    events: Vec<TraceEvent>,
    bytes: usize,
    /// Events that did not fit since the last [`Tracer::take`].
    dropped: u64,
}

impl Tracer {
    pub fn new(kinds: Kinds) -> Tracer {
        Tracer { kinds, events: Vec::new(), bytes: 0, dropped: 0 }
    }

    /// Whether to build an event of this kind. If so, the caller must [`Tracer::push`] it.
    #[inline]
    pub fn admits(&mut self, kind: EventKind) -> bool {
        if !self.kinds.contains(kind) {
            return false;
        }
        let is_full = self.bytes > BYTES_PER_TICK_MAX;
        self.dropped += u64::from(is_full);
        !is_full
    }

    pub fn push(&mut self, event: TraceEvent) {
        self.bytes += size_of::<TraceEvent>() + event.actor.len() + held_bytes(&event.data);
        self.events.push(event);
    }

    /// How many events have not been taken.
    pub fn len(&self) -> usize {
        self.events.len()
    }

    /// Those that have come after the first `len`.
    pub fn since(&self, len: usize) -> &[TraceEvent] {
        &self.events[len..]
    }

    /// Drops those after the first `len` that `keep` refuses. A prediction that is undone does so.
    pub fn retain_from(&mut self, len: usize, keep: impl Fn(&TraceEvent) -> bool) {
        let later = self.events.split_off(len);
        self.events.extend(later.into_iter().filter(keep));
    }

    pub fn take(&mut self) -> Vec<TraceEvent> {
        if self.dropped > 0 {
            let text = format!("{} more events of this tick were not traced", self.dropped);
            let data = EventData::Notice(text);
            self.events.push(TraceEvent::named(String::new(), false, data));
        }
        self.bytes = 0;
        self.dropped = 0;
        std::mem::take(&mut self.events)
    }
}

/// About how much memory an event's data holds outside itself.
fn held_bytes(data: &EventData) -> usize {
    match data {
        EventData::Log(text)
        | EventData::Notice(text)
        | EventData::Limit(text)
        | EventData::Trigger(text)
        | EventData::Join(text)
        | EventData::Leave(text)
        | EventData::Draw(text) => text.len(),
        EventData::Fault(fault) => fault.message.len() + (fault.stack.len() + 1) * FRAME_BYTES,
        EventData::Anim(playback) | EventData::Sound(playback) => playback.name.len(),
        EventData::Stop(stopped) => size_of_val(&**stopped) + stopped.name.len(),
        EventData::Why(explanation) => explanation.text.len() + FRAME_BYTES,
        EventData::Value(arrived) => match &arrived.value {
            TracedValue::Plain(words) => size_of_val(words.as_slice()),
            TracedValue::Actor(text) | TracedValue::Text(text) => text.len(),
        },
        _ => 0,
    }
}
