//! What a player sees: interactions, menus, and frames drawn on a canvas.
//!
//! Whoever plays at a machine always has interactions and a GUI controller. Frames are drawn only
//! if that player also has a screen. No pixel is ever made: the canvas measures text and records
//! it.
//!
//! `interactions` equips the player, and `menus` stands in for the GUI. `frame` calls the scripts
//! that draw, `canvas` has the natives that they call, and `texts` keeps what they have drawn.
//! `camera` and `fonts` are the arithmetic.

mod camera;
mod canvas;
mod fonts;
mod frame;
mod interactions;
mod menus;
mod texts;

use crate::heap::ObjId;
use crate::schema::Schema;
use crate::time::Time;
use crate::vm::Natives;
use crate::world::{Engine, ScreenSize, World};

/// What scripts are told of a player who has no screen. It is not zero, since they divide by it.
const USUAL_SIZE: ScreenSize = ScreenSize { width: 1024, height: 768 };

/// The screen of whoever plays at one machine.
#[derive(Clone)]
pub struct PlayerScreen {
    interaction_members: interactions::InteractionMembers,
    frame_members: frame::FrameMembers,
    canvas_members: canvas::CanvasMembers,
    /// The local `Player`. Its controller keeps it from being collected.
    player: ObjId,
    /// The `Canvas`, which is made for the first frame.
    canvas: ObjId,
    next_frame: Time,
    /// The camera of the latest frame.
    camera: Option<camera::Camera>,
    texts: texts::FrameTexts,
}

impl PlayerScreen {
    pub fn new(schema: &Schema) -> PlayerScreen {
        PlayerScreen {
            interaction_members: interactions::InteractionMembers::find(schema),
            frame_members: frame::FrameMembers::find(schema),
            canvas_members: canvas::CanvasMembers::find(schema),
            player: ObjId::NONE,
            canvas: ObjId::NONE,
            next_frame: Time::ZERO,
            camera: None,
            texts: texts::FrameTexts::default(),
        }
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    camera::register(natives);
    canvas::register(natives);
    interactions::register(natives);
    menus::register(natives);
    texts::register(natives);
}

impl World {
    /// Ticks the interactions, and draws a frame if one is due.
    #[inline]
    pub(super) fn tick_screen(&mut self) {
        self.tick_interactions();
        self.link_hud();
        if self.setup().screen.is_some() {
            self.draw_frame_if_due();
        }
    }

    /// Finds the local `Player` again, in a world that has been restored.
    pub(super) fn find_restored_viewport(&mut self) {
        let controller = self.local_controller();
        let player = controller.and_then(|found| self.get_optional(found, self.members().player));
        self.screen_mut().player = player.unwrap_or_default();
    }

    #[inline]
    fn screen(&self) -> &PlayerScreen {
        &self.hosted().screen
    }

    #[inline]
    fn screen_mut(&mut self) -> &mut PlayerScreen {
        &mut self.hosted_mut().screen
    }

    fn screen_size(&self) -> ScreenSize {
        self.setup().screen.unwrap_or(USUAL_SIZE)
    }

    /// The answer to `GetCurrentRes`, such as `1024x768`.
    pub(super) fn resolution_text(&self) -> String {
        let size = self.screen_size();
        format!("{}x{}", size.width, size.height)
    }
}
