//! Logs players in through a game's own `PreLogin` and `Login`.
//!
//! Such a game also expects each controller to have a `Player` object.

use crate::heap::{ObjId, ObjectFlags, Str};
use crate::source::Name;
use crate::world::{Login, World};

/// `CurrentNetSpeed` in bytes a second, which is what the game's menu calls a cable modem.
const NET_SPEED: i32 = 10_000;

impl World {
    /// Asks the game for a controller. The error is the game's reason.
    pub(super) fn login_through_game(
        &mut self,
        login: &Login,
        is_remote: bool,
    ) -> Result<ObjId, String> {
        let members = *self.members();
        let game = self.game().unwrap_or_default();
        let options = format!("?Name={}{}", login.name, login.options);
        let refusal = |world: &World, error: Str| match world.heap.strings.get(error) {
            "" => "the game has refused it".to_owned(),
            reason => format!("the game has refused it: {reason}"),
        };
        if let Some(event) = members.pre_login.filter(|_| is_remote) {
            let [options, address, id] =
                [&options, "127.0.0.1", &login.name].map(|text| self.heap.strings.add(text));
            let ((), (.., error)) =
                self.fire_with_outs(game, event, (options, address, id, Str::default()));
            if !self.heap.strings.get(error).is_empty() {
                return Err(refusal(self, error));
            }
        }
        // The scenario's choice of controller holds for this one player.
        let mut usual_class = None;
        if let (Some(var), Some(class)) = (members.controller_class, login.controller) {
            usual_class = Some(self.get(game, var));
            self.set(game, var, ObjId::of_class(class));
        }
        let arguments = (Str::default(), self.heap.strings.add(&options), Str::default());
        let (controller, (.., error)) = match members.login {
            Some(event) => self.fire_with_outs(game, event, arguments),
            None => Default::default(),
        };
        if let Some(class) = usual_class {
            self.set_optional(game, members.controller_class, class);
        }
        if !self.heap.is_a(controller, self.bindings().classes.controller) {
            return Err(refusal(self, error));
        }
        if let Some(class) = login.pawn {
            self.set_optional(controller, members.pawn_class, ObjId::of_class(class));
        }
        Ok(controller)
    }

    /// Gives a controller its `Player`: a viewport on the machine where its player sits.
    pub(super) fn attach_player_object(&mut self, controller: ObjId, is_local: bool) {
        let members = *self.members();
        let class = if is_local { members.viewport_class } else { members.connection_class };
        let Some((class, var)) = class.zip(members.player) else { return };
        let player = self.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
        self.set(controller, var, player);
        self.set_optional(player, members.player_actor, controller);
        self.set_optional(player, members.net_speed, NET_SPEED);
        if is_local {
            self.equip_viewport(player);
            self.fire_optional(controller, members.init_input, ());
        }
    }
}
