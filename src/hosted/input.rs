//! Presses the keys of whoever plays at this machine, and calls `PlayerTick`.
//!
//! A key does what the games' stock bindings do: it sets one of the controller's `input` variables,
//! and some call an `exec` function as they go down. The game's own scripts do all the rest, from
//! saved moves to `ServerMove`. The server's part is to have them answer the moves that came.

use super::members::optional_members;
use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId};
use crate::schema::Schema;
use crate::time::Time;
use crate::vm::ScriptEvent;
use crate::world::World;

/// What a held movement key adds to its axis.
const AXIS_SPEED: f32 = 24_000.0;

/// A trigger waits this long after a new aim, and at least three ticks. A game holds a move back
/// for a tick or two, so an earlier shot would reach the server before the turn does.
const AIMING_TIME: Time = Time::millis(60);

optional_members! {
    /// What input needs.
    InputMembers;
    "Controller" {
        duck_button: BoundVar<u8> = "bDuck",
        fire_button: BoundVar<u8> = "bFire",
        alt_fire_button: BoundVar<u8> = "bAltFire",
    }
    "PlayerController" {
        forward_key: BoundVar<f32> = "aBaseY",
        forward: BoundVar<f32> = "aForward",
        strafe: BoundVar<f32> = "aStrafe",
        up: BoundVar<f32> = "aUp",
        turn: BoundVar<f32> = "aTurn",
        look_up: BoundVar<f32> = "aLookUp",
        jump: ScriptEvent<()> = "Jump",
        fire: ScriptEvent<()> = "Fire",
        alt_fire: ScriptEvent<()> = "AltFire",
        player_tick: ScriptEvent<(f32,)> = "PlayerTick",
        adjustment_stamp: BoundVar<f32> = "PendingAdjustment.TimeStamp",
        send_adjustment: ScriptEvent<()> = "SendClientAdjustment",
    }
}

/// What a player keeps looking at.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Aim {
    /// The view stays as it is.
    #[default]
    Nothing,
    Point(Vector),
    /// The pawn of the player of that name.
    Player(String),
    Actor(String),
    /// The nearest living pawn that is not on the player's team.
    Enemy,
}

/// Keys that go down or up. Those that are `None` stay as they are. `A` is how the aim is given.
#[derive(Clone, Debug, Default)]
pub struct InputChange<A> {
    pub forward: Option<f64>,
    pub strafe: Option<f64>,
    pub jump: Option<bool>,
    pub duck: Option<bool>,
    pub fire: Option<bool>,
    pub alt_fire: Option<bool>,
    pub aim: Option<A>,
}

/// A key that is either down or up.
#[derive(Clone, Copy, Default)]
struct Button {
    is_held: bool,
    /// It has gone down, and the scripts have yet to see that. So even the shortest tap counts.
    is_press_owed: bool,
    /// What the scripts have last seen.
    is_down: bool,
}

impl Button {
    fn hold(&mut self, is_held: Option<bool>) {
        if let Some(is_held) = is_held {
            self.is_press_owed |= is_held && !self.is_held;
            self.is_held = is_held;
        }
    }

    /// Whether it goes down or up in this tick, if it does either.
    fn next_edge(&mut self, may_press: bool) -> Option<bool> {
        if self.is_down && (!self.is_held || self.is_press_owed) {
            self.is_down = false;
            Some(false)
        } else if self.is_press_owed && may_press {
            self.is_press_owed = false;
            self.is_down = true;
            Some(true)
        } else {
            None
        }
    }
}

/// The keys that are held at one machine.
#[derive(Clone)]
pub struct Input {
    pub members: InputMembers,
    forward: f32,
    strafe: f32,
    jump: Button,
    duck: Button,
    fire: Button,
    alt_fire: Button,
    aim: Aim,
    /// When the latest new aim has surely reached the server.
    aimed_at: Time,
}

impl Input {
    pub fn new(schema: &Schema) -> Input {
        Input {
            members: InputMembers::find(schema),
            forward: 0.0,
            strafe: 0.0,
            jump: Button::default(),
            duck: Button::default(),
            fire: Button::default(),
            alt_fire: Button::default(),
            aim: Aim::Nothing,
            aimed_at: Time::ZERO,
        }
    }
}

/// Whether the scripts have anything that keys could reach.
pub fn takes_input(schema: &Schema) -> bool {
    InputMembers::find(schema).player_tick.is_some()
}

impl World {
    /// Presses and releases keys, from this tick on.
    pub fn change_input(&mut self, change: &InputChange<Aim>) {
        let aimed_at = self.now() + AIMING_TIME.max(self.setup().rate.interval() * 3);
        let input = &mut self.hosted_mut().input;
        if let Some(forward) = change.forward {
            input.forward = forward as f32;
        }
        if let Some(strafe) = change.strafe {
            input.strafe = strafe as f32;
        }
        input.jump.hold(change.jump);
        input.duck.hold(change.duck);
        input.fire.hold(change.fire);
        input.alt_fire.hold(change.alt_fire);
        if let Some(aim) = &change.aim
            && *aim != input.aim
        {
            input.aim = aim.clone();
            input.aimed_at = aimed_at;
        }
    }

    /// On the server: has the game answer each player's latest move, where it wants to.
    pub(super) fn send_adjustments(&mut self) {
        let members = &self.hosted().input.members;
        let Some((stamp, event)) = members.adjustment_stamp.zip(members.send_adjustment) else {
            return;
        };
        let is_waiting = |&player: &ObjId| self.get(player, stamp) > 0.0;
        let waiting: Vec<ObjId> = self.player_controllers().filter(is_waiting).collect();
        for player in waiting {
            self.fire(player, event, ());
        }
    }

    /// Shows the local player's controller its keys, and calls `PlayerTick`.
    pub(super) fn tick_local_player(&mut self) {
        let Some(controller) = self.local_controller() else { return };
        let members = self.hosted().input.members;
        self.turn_to_aim(controller);
        self.press_buttons(controller);
        let input = &self.hosted().input;
        let up = f32::from(u8::from(input.jump.is_down)) - f32::from(u8::from(input.duck.is_down));
        let held = [
            (members.forward_key, input.forward),
            (members.strafe, input.strafe),
            (members.up, up),
        ];
        for (axis, share) in held {
            if share != 0.0 {
                self.set_optional(controller, axis, share * AXIS_SPEED);
            }
        }
        self.fire_optional(controller, members.player_tick, (self.delta().as_float(),));
        // The scripts add to the axes, and leave it to the engine to clear them.
        for axis in [members.forward, members.strafe, members.up, members.turn, members.look_up] {
            self.set_optional(controller, axis, 0.0);
        }
    }

    fn press_buttons(&mut self, controller: ObjId) {
        let now = self.now();
        let input = &mut self.hosted_mut().input;
        let members = input.members;
        let has_aimed = now.meets(input.aimed_at);
        let edges = [
            (input.jump.next_edge(true), None, members.jump),
            (input.duck.next_edge(true), members.duck_button, None),
            (input.fire.next_edge(has_aimed), members.fire_button, members.fire),
            (input.alt_fire.next_edge(has_aimed), members.alt_fire_button, members.alt_fire),
        ];
        for (edge, button, command) in edges {
            let Some(is_down) = edge else { continue };
            self.set_optional(controller, button, u8::from(is_down));
            if is_down {
                self.fire_optional(controller, command, ());
            }
        }
    }

    /// Turns the view to the aim at once. While this machine lacks the target, the view stays.
    fn turn_to_aim(&mut self, controller: ObjId) {
        let viewer = self.pawn_of(controller).unwrap_or(controller);
        let Some(target) = self.aimed_place(viewer) else { return };
        let way = target - self.eye_of(viewer);
        if way != Vector::ZERO {
            let facing = way.rotation().map(|angle| angle & 0xffff);
            self.set(controller, self.bindings().actor.rotation, facing);
        }
    }

    fn aimed_place(&self, viewer: ObjId) -> Option<Vector> {
        let place_of = |actor: ObjId| self.get(actor, self.bindings().actor.location);
        let target = match &self.hosted().input.aim {
            Aim::Nothing => return None,
            Aim::Point(point) => return Some(*point),
            Aim::Actor(name) => self.find_actor(name),
            Aim::Player(name) => self.pawns().find(|&pawn| self.is_pawn_of_player(pawn, name)),
            Aim::Enemy => {
                let own = if self.is_pawn(viewer) { viewer } else { ObjId::NONE };
                let distance = |pawn: ObjId| (place_of(pawn) - place_of(viewer)).size();
                let enemies = self.pawns().filter(|&pawn| self.is_enemy(own, pawn));
                enemies.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
            }
        };
        target.map(place_of)
    }

    /// A client knows whose a pawn is only from the name in its `PlayerReplicationInfo`.
    fn is_pawn_of_player(&self, pawn: ObjId, name: &str) -> bool {
        let info = self.get_optional(pawn, self.hosted().pawns.members.info);
        self.is_alive(pawn)
            && info.is_some_and(|info| {
                let shown = self.get(info, self.bindings().player_info.name);
                self.heap.strings.get(shown).eq_ignore_ascii_case(name)
            })
    }
}
