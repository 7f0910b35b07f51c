//! The natives with which scripts draw.
//!
//! Text is measured and recorded. A tile or an actor only moves the pen, or counts as rendered.
//! Nothing is clipped: a text that is off the screen is recorded too.

use super::fonts::FontMetrics;
use crate::heap::{ArrayId, BoundVar, ObjId, Str};
use crate::hosted::members::optional_members;
use crate::schema::{ClassId, Element, Function, Schema, Type};
use crate::vm::{Natives, Out, StackCall, work};
use crate::world::{Engine, World};

/// The width and the height of a texture that is only a placeholder.
const TEXTURE_SIDE: i32 = 256;

/// Why the natives that draw pictures are inert.
pub const ONLY_TEXT: &str = "Only text is drawn.";

optional_members! {
    CanvasMembers;
    "Canvas" {
        font: BoundVar<ObjId> = "Font",
        scale_x: BoundVar<f32> = "FontScaleX",
        scale_y: BoundVar<f32> = "FontScaleY",
        space_x: BoundVar<f32> = "SpaceX",
        space_y: BoundVar<f32> = "SpaceY",
        clip_x: BoundVar<f32> = "ClipX",
        clip_y: BoundVar<f32> = "ClipY",
        size_x: BoundVar<i32> = "SizeX",
        size_y: BoundVar<i32> = "SizeY",
        pen_x: BoundVar<f32> = "CurX",
        pen_y: BoundVar<f32> = "CurY",
        row_height: BoundVar<f32> = "CurYL",
        viewport: BoundVar<ObjId> = "Viewport",
    }
    "Font" {
        font_class: ClassId = "self",
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    register_text(natives.of_class("Canvas"));
    register_pictures(natives.of_class("Canvas"));
    natives.of_class("HudBase").add_inert("DrawSpriteWidget", ONLY_TEXT);
    natives.add_untyped(
        "DrawNumericWidget",
        |function, schema| widget_value_at(function, schema).is_some(),
        draw_number,
    );
    natives.of_class("ScriptedTexture").add(
        "TextSize",
        |world: &mut World, _: ObjId, text: Str, font: ObjId, width: Out<i32>, height: Out<i32>| {
            world.charge_for_text(text);
            let metrics = world.metrics_of(font);
            let text_width = metrics.width(world.heap.strings.get(text));
            width.set(world, text_width as i32);
            height.set(world, metrics.line_height as i32);
        },
    );
    for (name, variable) in [("MaterialUSize", "USize"), ("MaterialVSize", "VSize")] {
        natives.of_class("Material").add(name, move |world: &mut World, this: ObjId| {
            let side: i32 = world.get_named(this, variable);
            if side > 0 { side } else { TEXTURE_SIDE }
        });
    }
}

fn register_text(natives: &mut Natives<Engine>) {
    natives.add("DrawText", draw_text);
    for name in ["DrawTextClipped", "DrawTextJustified"] {
        natives.add(name, move |world: &mut World, canvas: ObjId, text: Str| {
            if world.pen_metrics(canvas, name).is_some() {
                world.record_string(text);
            }
        });
    }
    for (name, wraps) in [("TextSize", false), ("StrLen", true)] {
        natives.add(
            name,
            move |world: &mut World, canvas: ObjId, text: Str, x: Out<f32>, y: Out<f32>| {
                world.charge_for_text(text);
                let clip = world.get_or_zero(canvas, world.screen().canvas_members.clip_x);
                let (width, height) = match world.pen_metrics(canvas, name) {
                    Some(font) if wraps => font.wrapped_size(world.heap.strings.get(text), clip),
                    Some(font) => (font.width(world.heap.strings.get(text)), font.line_height),
                    None => (0.0, 0.0),
                };
                x.set(world, width);
                y.set(world, height);
            },
        );
    }
    natives.add("WrapStringToArray", wrap_to_array);
    natives.add("WrapText", take_line);
}

fn register_pictures(natives: &mut Natives<Engine>) {
    for name in ["DrawTile", "DrawTileClipped"] {
        natives.add(name, |world: &mut World, canvas: ObjId, _: ObjId, width: f32, height: f32| {
            let space = world.get_or_zero(canvas, world.screen().canvas_members.space_x);
            world.advance_pen(canvas, width + space, height);
        });
    }
    let actors = "DrawActor DrawActorClipped DrawScreenActor DrawPositionedActor DrawBoundActor";
    for name in actors.split_whitespace() {
        natives.add(name, |world: &mut World, _: ObjId, actor: ObjId| world.mark_rendered(actor));
    }
    let inert = "DrawTileStretched DrawTilePartialStretched DrawTileJustified DrawTileScaled \
                 DrawPortal SetScreenLight SetScreenProjector Clear";
    for name in inert.split_whitespace() {
        natives.add_inert(name, ONLY_TEXT);
    }
}

/// Wraps at the right edge, and then starts a new row unless `ends_row` is given as false.
fn draw_text(world: &mut World, canvas: ObjId, text: Str, ends_row: Option<bool>) {
    let Some(metrics) = world.pen_metrics(canvas, "DrawText") else { return };
    world.record_string(text);
    let members = world.screen().canvas_members;
    let room = world.get_or_zero(canvas, members.clip_x) - world.get_or_zero(canvas, members.pen_x);
    let (width, height) = metrics.wrapped_size(world.heap.strings.get(text), room);
    world.advance_pen(canvas, width, height);
    if ends_row.unwrap_or(true) {
        let below = world.get_or_zero(canvas, members.pen_y)
            + world.get_or_zero(canvas, members.row_height);
        world.set_optional(canvas, members.pen_x, 0.0);
        world.set_optional(canvas, members.pen_y, below);
        world.set_optional(canvas, members.row_height, 0.0);
    }
}

fn wrap_to_array(
    world: &mut World,
    canvas: ObjId,
    text: Str,
    lines: Out<ArrayId>,
    width: f32,
    line_end: Str,
) {
    world.charge_for_text(text);
    let Some(metrics) = world.pen_metrics(canvas, "WrapStringToArray") else { return };
    let line_end = world.heap.strings.get(line_end).chars().next().unwrap_or('\n');
    let text = world.heap.strings.get(text).to_owned();
    let wrapped = metrics.wrap(&text, width, line_end);
    world.charge_work(work::SLOW_OP * wrapped.len());
    let words: Vec<u32> = wrapped.iter().map(|line| world.heap.strings.add(line).0).collect();
    let array = world.heap.new_array(Element::String, words.len(), words);
    lines.set(world, array);
}

/// `WrapText`: moves the first line of `text` into `line`.
fn take_line(
    world: &mut World,
    _: ObjId,
    text: Out<Str>,
    line: Out<Str>,
    width: f32,
    font: ObjId,
    scale: f32,
) {
    world.charge_for_text(text.get(world));
    let mut metrics = world.metrics_of(font);
    metrics.advance *= scale;
    let whole = world.heap.strings.get(text.get(world)).to_owned();
    let (first, rest) = metrics.first_line(&whole, width, '\n');
    for (argument, part) in [(line, first), (text, rest)] {
        let part = world.heap.strings.add(part);
        argument.set(world, part);
    }
}

/// Where in the frame of `DrawNumericWidget` the widget's `Value` is.
fn widget_value_at(function: &Function, schema: &Schema) -> Option<usize> {
    let widget = function.params.get(1).filter(|_| function.returns == Type::Void)?;
    let Type::Struct(layout) = widget.ty else { return None };
    let value = &schema[schema.find_struct_field(layout, schema.names.find("Value")?)?];
    (value.ty == Type::Int).then_some((widget.offset + value.offset) as usize)
}

/// A HUD shows health, ammunition and scores as pictures of digits. Those count as text.
fn draw_number(world: &mut World, call: StackCall) {
    world.charge_work(work::ENGINE_CALL);
    if let Some(at) = widget_value_at(&world.schema()[call.function], world.schema()) {
        let value = world.frame_of(call)[at] as i32;
        world.record_text(value.to_string());
    }
}

impl World {
    pub(super) fn fit_canvas_to_screen(&mut self, canvas: ObjId) {
        let members = self.screen().canvas_members;
        let size = self.screen_size();
        self.set_optional(canvas, members.size_x, size.width.into());
        self.set_optional(canvas, members.size_y, size.height.into());
        self.set_optional(canvas, members.clip_x, size.width.into());
        self.set_optional(canvas, members.clip_y, size.height.into());
        let player = self.heap.live(self.screen().player).unwrap_or_default();
        self.set_optional(canvas, members.viewport, player);
    }

    /// The placeholder for the font at `path`, or `None` if that is empty.
    pub(super) fn load_font(&mut self, path: Str) -> ObjId {
        let path = self.heap.strings.get(path).to_owned();
        match self.screen().canvas_members.font_class {
            Some(class) if !path.is_empty() => self.heap.asset(class, &path),
            _ => ObjId::NONE,
        }
    }

    fn metrics_of(&self, font: ObjId) -> FontMetrics {
        match self.heap.live(font) {
            Some(font) => FontMetrics::of_name(&self.heap.name_text(font)),
            None => FontMetrics::of_name(""),
        }
    }

    /// The size of the canvas's font, as the canvas scales and spaces it. If it has none, this
    /// warns in the name of `native`.
    fn pen_metrics(&mut self, canvas: ObjId, native: &str) -> Option<FontMetrics> {
        let members = self.screen().canvas_members;
        let font = self.get_optional(canvas, members.font);
        if font.is_none() && members.font.is_some() {
            self.warn(|_| format!("{native} has no font: set the canvas's `Font` first"));
            return None;
        }
        let FontMetrics { advance, line_height } = self.metrics_of(font.unwrap_or_default());
        let adjusted = |size: f32, scale: Option<BoundVar<f32>>, space| {
            (size + self.get_or_zero::<f32>(canvas, space))
                * scale.map_or(1.0, |scale| self.get(canvas, scale))
        };
        Some(FontMetrics {
            advance: adjusted(advance, members.scale_x, members.space_x),
            line_height: adjusted(line_height, members.scale_y, members.space_y),
        })
    }

    /// Moves the pen past something that has been drawn.
    fn advance_pen(&mut self, canvas: ObjId, width: f32, height: f32) {
        let members = self.screen().canvas_members;
        self.set_optional(canvas, members.pen_x, self.get_or_zero(canvas, members.pen_x) + width);
        let row_height = self.get_or_zero(canvas, members.row_height).max(height);
        self.set_optional(canvas, members.row_height, row_height);
    }
}
