//! The commands that name keys, and that read and change what they are bound to.
//!
//! The keys are the tags of the game's `EInputKey`. Their bindings are lines of the player's
//! settings, as in `F5=MyMenu`. Nobody presses a key here, but mods read and set bindings.

use super::words::{first_word, split_commands, unquoted};
use super::{CommandResult, refuse};
use crate::schema::Type;
use crate::source::did_you_mean;
use crate::vm::work;
use crate::world::World;

const FILE: &str = "User";
const SECTION: &str = "Engine.Input";

/// Whether `get` or `set` means the bindings by this class.
pub fn is_input_class(class: &str) -> bool {
    class.eq_ignore_ascii_case("Input") || class.eq_ignore_ascii_case(SECTION)
}

/// The name of each key, by its number. There is none without an `EInputKey`.
fn key_names(world: &World) -> impl Iterator<Item = &str> {
    let schema = world.schema();
    let types = schema.names.find("EInputKey").and_then(|name| schema.types_by_name.get(&name));
    let tags = match types.and_then(|types| types.first()) {
        Some(&Type::Enum(id)) => &schema[id].tags[..],
        _ => &[],
    };
    tags.iter().map(|&tag| schema.text(tag)).map(|tag| tag.strip_prefix("IK_").unwrap_or(tag))
}

pub fn name(world: &mut World, number: &str) -> CommandResult {
    let number = first_word(number).0.parse().unwrap_or(usize::MAX);
    Ok(key_names(world).nth(number).unwrap_or_default().to_owned())
}

pub fn number(world: &mut World, name: &str) -> CommandResult {
    let (name, _) = first_word(name);
    Ok(key_names(world).position(|key| key.eq_ignore_ascii_case(name)).unwrap_or(0).to_string())
}

pub fn binding(world: &mut World, key: &str) -> String {
    world.charge_work(work::SLOW_OP * world.settings().section_count());
    world.settings().line(FILE, SECTION, first_word(key).0).unwrap_or_default().to_owned()
}

pub fn bind(world: &mut World, key: &str, commands: &str) -> CommandResult {
    let Some(known) = key_names(world).find(|known| known.eq_ignore_ascii_case(key)) else {
        let help = did_you_mean(key, key_names(world))
            .unwrap_or_else(|| "The keys are the tags of `EInputKey`, without `IK_`.".to_owned());
        return refuse(format!("there is no key `{key}`"), help);
    };
    let key = known.to_owned();
    world.save_setting(FILE, SECTION, &key, unquoted(commands));
    Ok(String::new())
}

/// Each command that is bound, with its key, in the order of the keys.
fn bound_commands(world: &mut World) -> Vec<(String, String)> {
    let lines = world.settings().lines(FILE, SECTION, key_names(world));
    let mut found = Vec::new();
    let mut cost = work::SLOW_OP * world.settings().section_count();
    for (key, line) in key_names(world).zip(lines) {
        let line = line.unwrap_or_default();
        cost += work::ENGINE_CALL + work::SLOW_OP * line.len();
        found.extend(split_commands(line).map(|command| (key.to_owned(), command.to_owned())));
    }
    world.charge_work(cost);
    found
}

/// The keys that are bound to a command.
pub fn keys_for(world: &mut World, command: &str) -> Vec<String> {
    let mut bound = bound_commands(world);
    bound.retain(|(_, each)| each.eq_ignore_ascii_case(unquoted(command)));
    bound.into_iter().map(|(key, _)| key).collect()
}

/// The bound commands that start with a text, with commas between them.
pub fn commands_starting_with(world: &mut World, start: &str) -> CommandResult {
    let start = unquoted(start).to_ascii_lowercase();
    let mut commands: Vec<String> = bound_commands(world).into_iter().map(|(_, it)| it).collect();
    commands.retain(|command| command.to_ascii_lowercase().starts_with(&start));
    Ok(commands.join(","))
}
