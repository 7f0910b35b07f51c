//! Runs typed commands, on a game's own scripts and on the built-in ones alike.
//!
//! A line is one command, or several with `|` between them. The first word of a command is offered
//! to the `exec` functions within a player's reach, and then to the engine's own commands.
//!
//! `words` splits a line, `receivers` finds the `exec` function, and `arguments` calls it.
//! `commands` has the engine's own, with `variables` for `get` and `set` and `keys` for bindings.
//! `travel` notes the wish for another level, which `net` carries out.

mod arguments;
mod commands;
mod keys;
mod receivers;
mod travel;
mod variables;
mod words;

pub use travel::{MAP_NAME_BYTES_MAX, Travel, TravelUrl};

use self::words::{first_word, split_commands};
use crate::heap::{LENGTH_MAX, ObjId, Str};
use crate::schema::Schema;
use crate::source::{Map, closest, did_you_mean};
use crate::time::Time;
use crate::vm::{Natives, work};
use crate::world::{Engine, World};

/// What the console keeps in one world.
#[derive(Clone)]
pub struct Console {
    travel: travel::TravelState,
    /// The round trip of each connection that this machine has, by its player's controller.
    round_trips: Map<ObjId, Time>,
}

impl Console {
    pub fn new(schema: &Schema) -> Console {
        Console { travel: travel::TravelState::new(schema), round_trips: Map::default() }
    }
}

/// Why a command has not run.
#[derive(Debug)]
pub struct CommandError {
    pub message: String,
    pub help: Option<String>,
}

/// What a command prints, which is often nothing.
type CommandResult = Result<String, CommandError>;

fn refuse<T>(message: impl Into<String>, help: impl Into<String>) -> Result<T, CommandError> {
    Err(CommandError { message: message.into(), help: Some(help.into()) })
}

pub fn register(natives: &mut Natives<Engine>) {
    for class in ["Actor", "PlayerController"] {
        natives.of_class(class).add("ConsoleCommand", actor_command);
    }
    natives.of_class("Interaction").add("ConsoleCommand", interaction_command);
    travel::register(natives);
}

/// A player's controller types as that player. Any other actor types at this machine's console.
fn actor_command(world: &mut World, this: ObjId, line: Str) -> Str {
    let is_player = world.heap.is_a(this, world.bindings().classes.controller);
    let player = if is_player { Some(this) } else { world.local_controller() };
    let line = world.heap.strings.get(line).to_owned();
    let output = match world.run_line(player, &line) {
        Ok(output) => output,
        Err(error) => {
            // Scripts try commands that only some HUD or some game has, which is no mistake.
            world.charge_work(world.schema().functions.len());
            if check_commands(world.schema(), &line).is_err() {
                world.warn(|_| format!("Unrecognized command '{line}'"));
                return Str::default();
            }
            error.map_or(String::new(), |error| error.message)
        }
    };
    if output.chars().count() > LENGTH_MAX {
        world.out_of_memory();
        return Str::default();
    }
    world.heap.strings.add(&output)
}

/// Gives whether anything has taken the command. If not, the game's console says so itself.
fn interaction_command(world: &mut World, _: ObjId, line: Str) -> bool {
    let line = world.heap.strings.get(line).to_owned();
    !matches!(world.run_line(world.local_controller(), &line), Err(None))
}

/// Fails if a line has a command that is neither the engine's nor an `exec` function of any class.
pub fn check_commands(schema: &Schema, line: &str) -> Result<(), CommandError> {
    for command in split_commands(line) {
        let (word, _) = first_word(command);
        if !command_names(schema).any(|name| name.eq_ignore_ascii_case(word)) {
            let help = did_you_mean(word, command_names(schema)).unwrap_or_else(|| {
                "A command is the name of an `exec` function, or one of the engine's own, such as \
                 `get` and `set`."
                    .to_owned()
            });
            return refuse(format!("there is no command `{word}`"), help);
        }
    }
    Ok(())
}

/// The command whose name is nearest to the first word of a line, if any is near.
pub fn similar_command<'a>(schema: &'a Schema, line: &str) -> Option<&'a str> {
    closest(first_word(line).0, command_names(schema))
}

fn command_names(schema: &Schema) -> impl Iterator<Item = &str> {
    receivers::exec_names(schema).chain(commands::names())
}

impl World {
    /// Types a line at this machine: into its player's console, or else into the server's. All its
    /// commands are tried, and the error is that of the first that could not run.
    pub fn type_line(&mut self, line: &str) -> CommandResult {
        let player = self.local_controller();
        let mut result = Ok(String::new());
        for command in split_commands(line) {
            let outcome = self.run_command(player, command).unwrap_or_else(|| {
                check_commands(self.schema(), command)?;
                Err(self.explain_unreachable(first_word(command).0))
            });
            result = result.and_then(|before| Ok(join_output(before, &outcome?)));
        }
        result
    }

    /// As [`World::type_line`], for scripts. The error is `None` if nothing has taken a command.
    fn run_line(
        &mut self,
        player: Option<ObjId>,
        line: &str,
    ) -> Result<String, Option<CommandError>> {
        self.charge_work(line.len());
        let mut result = Ok(String::new());
        for command in split_commands(line) {
            let outcome = self.run_command(player, command);
            result = match (result, outcome) {
                // The caller refuses an output that is too long, so it need not grow further.
                (Ok(before), Some(Ok(_))) if before.len() > 4 * LENGTH_MAX => Ok(before),
                (Ok(before), Some(Ok(output))) => Ok(join_output(before, &output)),
                (Ok(_), failure) => Err(failure.and_then(Result::err)),
                (Err(first), _) => Err(first),
            };
        }
        result
    }

    /// Runs one command. It gives `None` if nothing takes it.
    fn run_command(&mut self, player: Option<ObjId>, command: &str) -> Option<CommandResult> {
        if self.is_halted() {
            return Some(Ok(String::new()));
        }
        self.charge_work(5 * work::ENGINE_CALL);
        let (word, rest) = first_word(command);
        match self.find_exec_function(player, word) {
            Some(found) => Some(self.call_exec_function(found, rest).map(|()| String::new())),
            None => commands::run(self, player, word, rest),
        }
    }

    /// Notes what `GetPing` is to answer for a player.
    pub fn set_round_trip(&mut self, controller: ObjId, round_trip: Time) {
        let mut known = std::mem::take(&mut self.hosted_mut().console.round_trips);
        if known.insert(controller, round_trip).is_none() {
            known.retain(|&controller, _| self.heap.is_live(controller));
        }
        self.hosted_mut().console.round_trips = known;
    }
}

/// Puts the output of each command on a line of its own.
fn join_output(mut before: String, output: &str) -> String {
    if !before.is_empty() && !output.is_empty() {
        before.push('\n');
    }
    before + output
}
