//! Keeps the texts of the latest frame, and traces each that was not in the frame before.
//!
//! A text is kept without its colour codes, and once, however often a frame draws it.

use super::fonts::glyphs;
use crate::heap::{ObjId, Str};
use crate::source::OrderedMap;
use crate::trace::{EventData, EventKind};
use crate::vm::{CallChain, Natives, work};
use crate::world::{Engine, World};

/// A full scoreboard has a few hundred texts. Those beyond this many are not kept.
const TEXTS_MAX: usize = 4096;

/// A longer text is cut. No more characters fit on a screen.
const CHARACTERS_MAX: usize = 4096;

/// The work of measuring or recording a byte of text.
const WORK_PER_BYTE: usize = 4;

/// Texts in the order drawn. In an instrumented program, each has the user's code that first drew
/// it, if any did.
pub type DrawnTexts = OrderedMap<String, CallChain>;

#[derive(Clone, Default)]
pub struct FrameTexts {
    finished: DrawnTexts,
    /// The texts so far, while a frame is being drawn.
    in_progress: Option<DrawnTexts>,
}

impl FrameTexts {
    pub fn begin_frame(&mut self) {
        self.in_progress = Some(DrawnTexts::default());
    }

    pub fn end_frame(&mut self) {
        self.finished = self.in_progress.take().unwrap_or_default();
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor").add("DrawnInLastFrame", |world: &mut World, _: ObjId, part: Str| {
        if world.setup().screen.is_none() {
            world.warn(|_| {
                "`Drawn` is false where there is no screen: run it on a client that has `screen`"
                    .to_owned()
            });
        }
        world.charge_work(world.last_frame().keys().map(String::len).sum());
        let part = world.heap.strings.get(part);
        world.last_frame().keys().any(|text| text.contains(part))
    });
}

impl World {
    /// What this machine's last whole frame drew.
    pub fn last_frame(&self) -> &DrawnTexts {
        &self.screen().texts.finished
    }

    pub(super) fn charge_for_text(&mut self, text: Str) {
        self.charge_work(work::ENGINE_CALL + WORK_PER_BYTE * self.heap.strings.get(text).len());
    }

    pub(super) fn record_string(&mut self, text: Str) {
        self.charge_for_text(text);
        let visible = glyphs(self.heap.strings.get(text)).map(|(_, glyph)| glyph);
        self.record_text(visible.take(CHARACTERS_MAX).collect());
    }

    /// Notes that the running script has drawn `text`. Outside a frame, that shows nothing.
    pub(super) fn record_text(&mut self, text: String) {
        let texts = &self.screen().texts;
        let Some(frame) = &texts.in_progress else { return };
        if text.trim().is_empty() || frame.len() == TEXTS_MAX || frame.contains_key(&text) {
            return;
        }
        let is_new = !texts.finished.contains_key(&text);
        // The canvas's own helpers, such as `DrawScreenText`, only pass a text on.
        let canvas = self.screen().canvas;
        let Some(actor) = self.actor_calling(canvas) else { return };
        let chain = self.call_chain_into(canvas);
        if is_new {
            self.trace(EventKind::Draw, actor, |_| EventData::Draw(text.clone()));
        }
        if let Some(frame) = &mut self.screen_mut().texts.in_progress {
            frame.insert(text, chain);
        }
    }
}
