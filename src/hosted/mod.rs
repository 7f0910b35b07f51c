//! The engine's side of a game's own scripts: what those expect of us beyond what ours need.
//!
//! Each subject has a file, which finds its variables and events by name and does nothing if the
//! scripts lack them. This file links a program, and passes on what the world tells its
//! [`Extension`]. On the built-in packages only the console is in use.

mod arrivals;
mod bases;
mod bots;
mod console;
mod date;
mod floor;
mod input;
mod level;
mod login;
mod members;
mod natives;
mod particles;
mod pawns;
mod records;
mod screen;
mod traces;
mod view_targets;
mod walking;
mod weapons;

use std::sync::Arc;

pub use console::{
    CommandError, MAP_NAME_BYTES_MAX, Travel, TravelUrl, check_commands, similar_command,
};
pub use input::{Aim, InputChange, takes_input};
pub use natives::survey_natives;

use self::members::Members;
use crate::compile::Program;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::schema::{FuncId, Schema};
use crate::source::Diagnostic;
use crate::vm::{FaultPolicy, Native, Natives};
use crate::world::{
    Engine, Extended, Extension, Game, Hit, Login, NoExtension, World, engine_natives,
};

/// Binds the engine to a program. Its worlds stop calling an event that keeps running away.
pub fn link(program: Arc<Program>) -> Result<Game, Box<Diagnostic>> {
    Ok(link_with(program, Vec::new())?.with_policy(FaultPolicy::GiveUp))
}

/// Binds the engine for an embedding game, whose `own` natives take the place of ours. Its worlds
/// go on after any fault, since that game sets the limits and sees each fault.
pub fn link_with(
    program: Arc<Program>,
    own: Vec<(FuncId, Native<Engine>)>,
) -> Result<Game, Box<Diagnostic>> {
    let schema = &program.schema;
    let state = Hosted {
        members: Members::find(schema),
        default_gravity: None,
        input: input::Input::new(schema),
        pawns: pawns::Pawns::new(schema),
        emitters: particles::Emitters::new(schema),
        walking: walking::WalkingMembers::find(schema),
        weapons: weapons::WeaponMembers::find(schema),
        bots: bots::Bots::new(schema),
        arrivals: arrivals::ArrivalMembers::find(schema),
        console: console::Console::new(schema),
        screen: screen::PlayerScreen::new(schema),
        characters: records::Characters::default(),
    };
    let rules: &dyn Extension = if schema.foreign_engine { &GameRules } else { &NoExtension };
    let natives = all_natives(schema);
    Game::new(program, natives, own, Extended { rules, state: Box::new(state) })
}

fn all_natives(schema: &Schema) -> Natives<Engine> {
    let mut natives = engine_natives();
    natives::register(&mut natives);
    console::register(&mut natives);
    records::register(&mut natives);
    screen::register(&mut natives);
    // Some of these take the place of built-in natives.
    if schema.foreign_engine {
        pawns::register(&mut natives);
        view_targets::register(&mut natives);
        walking::register(&mut natives);
        traces::register(&mut natives);
        bots::register(&mut natives);
    }
    natives
}

/// What each subject keeps in one world.
#[derive(Clone)]
struct Hosted {
    members: Members,
    /// What `Level.DefaultGravity` was in the last tick.
    default_gravity: Option<f32>,
    input: input::Input,
    pawns: pawns::Pawns,
    emitters: particles::Emitters,
    walking: walking::WalkingMembers,
    weapons: weapons::WeaponMembers,
    bots: bots::Bots,
    arrivals: arrivals::ArrivalMembers,
    console: console::Console,
    screen: screen::PlayerScreen,
    characters: records::Characters,
}

impl World {
    #[inline]
    fn hosted(&self) -> &Hosted {
        self.extension_state()
    }

    #[inline]
    fn hosted_mut(&mut self) -> &mut Hosted {
        self.extension_state_mut()
    }

    #[inline]
    fn members(&self) -> &Members {
        &self.hosted().members
    }
}

/// The extension of every world that runs on a game's own `Engine`.
struct GameRules;

impl Extension for GameRules {
    fn level_created(&self, world: &mut World) {
        world.write_date();
        world.write_version();
        world.apply_stock_settings();
        world.spawn_level_actors();
    }

    fn actors_placed(&self, world: &mut World, placed: &[ObjId]) -> Vec<ObjId> {
        world.complete_map(placed)
    }

    fn start_up_changed(&self, world: &mut World, is_starting: bool) {
        world.set_start_up_flags(is_starting);
    }

    fn restored(&self, world: &mut World) {
        let gravity = world.get(world.level(), world.bindings().level.gravity);
        world.hosted_mut().default_gravity = Some(gravity);
        world.find_restored_viewport();
    }

    fn actor_created(&self, world: &mut World, actor: ObjId) {
        world.enter_level(actor);
        world.list_if_pawn(actor);
        world.list_if_emitter(actor);
    }

    fn play_begun(&self, world: &mut World, actors: &[ObjId]) {
        world.announce_zone_and_volume(actors);
    }

    fn starting_place(&self, world: &World, actor: ObjId, wanted: Vector) -> Vector {
        world.find_free_location(actor, wanted)
    }

    fn game_handles_login(&self, world: &World) -> bool {
        world.members().login.is_some()
    }

    fn login(&self, world: &mut World, login: &Login, is_remote: bool) -> Result<ObjId, String> {
        world.login_through_game(login, is_remote)
    }

    fn player_attached(&self, world: &mut World, controller: ObjId, is_local: bool) {
        world.attach_player_object(controller, is_local);
    }

    fn restart_player(&self, world: &mut World, controller: ObjId) {
        let game = world.game().unwrap_or_default();
        world.fire_optional(game, world.members().restart_player, (controller,));
    }

    fn tick_begun(&self, world: &mut World) {
        world.write_date();
    }

    fn before_turns(&self, world: &mut World) {
        world.follow_default_gravity();
        world.send_adjustments();
        world.tick_local_player();
        world.tick_bots();
    }

    fn after_turns(&self, world: &mut World) {
        if !world.is_paused() {
            world.tick_pawns();
            world.end_spent_emitters();
        }
        world.tick_screen();
    }

    fn has_physics(&self, world: &World, actor: ObjId) -> Option<bool> {
        world.has_game_physics(actor)
    }

    fn apply_physics(&self, world: &mut World, actor: ObjId) {
        world.apply_game_physics(actor);
    }

    fn level_hit(&self, world: &World, actor: ObjId, delta: Vector) -> Option<Hit> {
        world.floor_hit(world.cylinder(actor), delta).filter(|_| world.collides_with_floor(actor))
    }

    fn takes_bump(&self, world: &mut World, actor: ObjId, other: ObjId) -> bool {
        world.notify_bump(actor, other)
    }

    fn actor_moved(&self, world: &mut World, actor: ObjId, delta: Vector) {
        world.carry_attached(actor, delta);
    }

    fn watches_variable(&self, world: &World, actor: ObjId, offset: u32) -> bool {
        world.has_arrival_event(actor, offset)
    }

    fn variable_arrived(&self, world: &mut World, actor: ObjId, offset: u32) {
        world.announce_arrival(actor, offset);
    }

    fn destruction_begun(&self, world: &mut World, actor: ObjId) {
        // A game's scripts test this during `Destroyed`.
        world.set_optional(actor, world.members().pending_delete, true);
    }

    fn destruction_ending(&self, world: &mut World, actor: ObjId) {
        world.detach_all(actor);
        world.look_away_from(actor);
    }
}
