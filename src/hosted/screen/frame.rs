//! Draws a frame, by calling the scripts in the engine's order.
//!
//! That order is the camera, the interactions' `PreRender`, the world, the HUD, and the
//! interactions' `PostRender`. The HUD's own script goes on to the weapon's and the controller's
//! `RenderOverlays`, and to the scoreboard.

use super::camera::Camera;
use crate::heap::math::{Rotator, Vector};
use crate::heap::{BoundVar, ObjId, ObjectFlags, Str};
use crate::hosted::members::optional_members;
use crate::schema::ClassId;
use crate::source::Name;
use crate::time::Time;
use crate::vm::ScriptEvent;
use crate::world::World;

/// Ten frames a second show every message, at a fifth of the cost of one in each tick.
const FRAME_INTERVAL: Time = Time::millis(100);

/// `EDrawType.DT_None`.
const NOT_DRAWN: u8 = 0;

/// Each of the canvas's own fonts, and the variable that names it.
const CANVAS_FONTS: [(&str, &str); 3] =
    [("TinyFont", "TinyFontName"), ("SmallFont", "SmallFontName"), ("MedFont", "MedFontName")];

optional_members! {
    FrameMembers;
    "Actor" {
        last_render_time: BoundVar<f32> = "LastRenderTime",
        only_owner_sees: BoundVar<bool> = "bOnlyOwnerSee",
        owner_does_not_see: BoundVar<bool> = "bOwnerNoSee",
    }
    "Pawn" {
        pawn_class: ClassId = "self",
        pawn_draws: BoundVar<bool> = "bScriptPostRender",
        pawn_post_render: ScriptEvent<(ObjId, f32, f32)> = "PostRender2D",
    }
    "Projectile" {
        projectile_class: ClassId = "self",
        projectile_draws: BoundVar<bool> = "bScriptPostRender",
        projectile_post_render: ScriptEvent<(ObjId, f32, f32)> = "PostRender2D",
    }
    "PlayerController" {
        controller_class: ClassId = "self",
        hud: BoundVar<ObjId> = "myHUD",
        field_of_view: BoundVar<f32> = "FovAngle",
        behind_view: BoundVar<bool> = "bBehindView",
        calc_view: ScriptEvent<(ObjId, Vector, Rotator)> = "PlayerCalcView",
    }
    "HUD" {
        link_actors: ScriptEvent<()> = "LinkActors",
        world_overlays: ScriptEvent<()> = "WorldSpaceOverlays",
        hud_post_render: ScriptEvent<(ObjId,)> = "PostRender",
    }
    "Interaction" {
        pre_render: ScriptEvent<(ObjId,)> = "PreRender",
        post_render: ScriptEvent<(ObjId,)> = "PostRender",
    }
    "Canvas" {
        canvas_class: ClassId = "self",
        reset: ScriptEvent<()> = "Reset",
    }
}

impl World {
    /// Has the HUD look up its player's pawn. It does that as it draws, which in the game is in
    /// every tick, and the calls that tell it of a hit count on that.
    pub(super) fn link_hud(&mut self) {
        let members = &self.screen().frame_members;
        let (class, event) = (members.controller_class, members.link_actors);
        let controller = self.local_controller().filter(|&it| self.is_of(it, class));
        if let Some(hud) = controller.and_then(|controller| self.hud_of(controller)) {
            self.fire_optional(hud, event, ());
        }
    }

    pub(super) fn draw_frame_if_due(&mut self) {
        let now = self.now();
        if !now.meets(self.screen().next_frame) {
            return;
        }
        let members = self.screen().frame_members;
        let controller = self.local_controller();
        let Some(controller) = controller.filter(|&it| self.is_of(it, members.controller_class))
        else {
            return;
        };
        let Some(canvas) = self.canvas() else { return };
        // Frames keep their beat whatever the tick rate, but those that were missed are dropped.
        let next = self.screen().next_frame + FRAME_INTERVAL;
        self.screen_mut().next_frame = if now.meets(next) { now + FRAME_INTERVAL } else { next };

        self.screen_mut().texts.begin_frame();
        let (camera, viewer) = self.place_camera(controller);
        self.screen_mut().camera = Some(camera);
        self.reset_canvas(canvas);
        self.render_interactions(members.pre_render, canvas);
        self.render_actors(camera, viewer, canvas);
        if let Some(hud) = self.hud_of(controller) {
            self.fire_optional(hud, members.world_overlays, ());
            self.reset_canvas(canvas);
            self.fire_optional(hud, members.hud_post_render, (canvas,));
        }
        self.reset_canvas(canvas);
        self.render_interactions(members.post_render, canvas);
        self.screen_mut().texts.end_frame();
    }

    /// A script may have destroyed the controller since the frame began.
    fn hud_of(&self, controller: ObjId) -> Option<ObjId> {
        self.get_optional(self.heap.live(controller)?, self.screen().frame_members.hud)
    }

    /// The canvas, which is made the first time.
    fn canvas(&mut self) -> Option<ObjId> {
        if self.screen().canvas == ObjId::NONE {
            let class = self.screen().frame_members.canvas_class?;
            let flags = ObjectFlags::PERMANENT;
            let canvas = self.heap.instantiate(class, ObjId::NONE, Name::NONE, flags);
            self.screen_mut().canvas = canvas;
            for (font, name) in CANVAS_FONTS {
                let name: Str = self.get_named(canvas, name);
                let loaded = self.load_font(name);
                self.set_named(canvas, font, loaded);
            }
        }
        Some(self.screen().canvas)
    }

    fn reset_canvas(&mut self, canvas: ObjId) {
        self.fire_optional(canvas, self.screen().frame_members.reset, ());
        self.fit_canvas_to_screen(canvas);
    }

    /// Asks the controller for the camera. Also gives the actor out of whose eyes that looks, which
    /// is `None` in a view from behind.
    fn place_camera(&mut self, controller: ObjId) -> (Camera, ObjId) {
        let members = self.screen().frame_members;
        let vars = &self.bindings().actor;
        let target = self.view_target(controller);
        let mut view =
            (target, self.get(target, vars.location), self.get(controller, vars.rotation));
        if let Some(event) = members.calc_view {
            ((), view) = self.fire_with_outs(controller, event, view);
        }
        let (viewer, location, rotation) = view;
        let field_of_view = self.get_or_zero(controller, members.field_of_view);
        let camera = Camera::new(location, rotation, field_of_view, self.screen_size());
        (camera, if self.is_set(controller, members.behind_view) { ObjId::NONE } else { viewer })
    }

    /// Marks the actors in view as rendered, and lets those that ask for it draw over themselves.
    fn render_actors(&mut self, camera: Camera, viewer: ObjId, canvas: ObjId) {
        let members = self.screen().frame_members;
        let overlays = [
            (members.pawn_class, members.pawn_draws, members.pawn_post_render),
            (members.projectile_class, members.projectile_draws, members.projectile_post_render),
        ];
        // The level is the only zone, and scripts ask when their zone was last seen.
        self.mark_rendered(self.level());
        let seen: Vec<ObjId> =
            self.actors().filter(|&actor| self.is_in_view(actor, &camera, viewer)).collect();
        for &actor in &seen {
            self.mark_rendered(actor);
        }
        for actor in seen {
            for (class, flag, event) in overlays {
                if self.is_of(actor, class) && self.is_set(actor, flag) {
                    let at = camera.project(self.get(actor, self.bindings().actor.location));
                    self.fire_optional(actor, event, (canvas, at.x, at.y));
                }
            }
        }
    }

    fn is_in_view(&self, actor: ObjId, camera: &Camera, viewer: ObjId) -> bool {
        let vars = &self.bindings().actor;
        if self.get(actor, vars.hidden)
            || self.get(actor, vars.draw_type) == NOT_DRAWN
            || actor == viewer
            || !camera.sees(self.get(actor, vars.location), self.extent_of(actor))
        {
            return false;
        }
        let members = &self.screen().frame_members;
        let is_viewers = self.owner_chain(actor).any(|owner| owner == viewer);
        let hiding_flag =
            if is_viewers { members.owner_does_not_see } else { members.only_owner_sees };
        !self.is_set(actor, hiding_flag)
    }

    /// Sets an actor's `LastRenderTime`.
    pub(super) fn mark_rendered(&mut self, actor: ObjId) {
        if let Some(var) = self.screen().frame_members.last_render_time
            && self.is_in_world(actor)
        {
            let now = self.get(self.level(), self.bindings().level.time_seconds);
            self.heap.set_without_barrier(actor, var, now);
        }
    }
}
