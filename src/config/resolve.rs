//! Looks up the classes, actors and properties that a configuration names.
//!
//! Scenario files and the embedding interface both come here, so they accept the same things and
//! refuse the rest in the same words. An error has no position: a caller that has one adds it.

use crate::compile::engine_help;
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{ClassId, FieldId, Schema};
use crate::settings::split_key;
use crate::source::{Code, Set, did_you_mean};
use crate::world::{Game, Placement, Property};

/// Why a name or a value cannot be used, and what to do about it.
pub struct ConfigError {
    pub code: Code,
    pub message: String,
    pub help: Option<String>,
}

impl ConfigError {
    pub fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> ConfigError {
        ConfigError { code, message: message.into(), help: Some(help.into()) }
    }
}

/// Finds the class at `path`, which must be `base` or descend from it.
pub fn find_class(game: &Game, path: &str, base: ClassId) -> Result<ClassId, ConfigError> {
    let schema = &game.program().schema;
    let Some(class) = schema.class_by_path(path, None) else {
        let message = format!("there is no class `{path}`");
        let help = unknown_class_help(schema, path, base);
        return Err(ConfigError::new(Code::UnknownClass, message, help));
    };
    if !schema.descends(class, base) {
        let base = schema.class_name(base);
        return Err(ConfigError::new(
            Code::ScenarioValue,
            format!("`{path}` does not descend from `{base}`"),
            format!("Only a class that extends `{base}` can be used here."),
        ));
    }
    Ok(class)
}

fn unknown_class_help(schema: &Schema, path: &str, base: ClassId) -> String {
    let name = path.rsplit('.').next().unwrap_or(path);
    if name.eq_ignore_ascii_case("uc") {
        return "Name the class and not its file: leave out `.uc`.".to_owned();
    }
    let candidates = schema.class_ids().filter(|&class| schema.descends(class, base));
    did_you_mean(name, candidates.map(|class| schema.class_name(class)))
        .or_else(|| engine_help(schema, None, name))
        .unwrap_or("Check the spelling, and that `packages` lists its folder.".to_owned())
}

/// As [`find_class`], for a class whose actors are spawned during the game.
pub fn find_spawnable_class(
    game: &Game,
    path: &str,
    base: ClassId,
) -> Result<ClassId, ConfigError> {
    let class = find_class(game, path, base)?;
    let program = game.program();
    if game.bindings.classes.is_abstract(&program.schema, class) {
        return Err(ConfigError::new(
            Code::ScenarioValue,
            format!("`{path}` is abstract, so it cannot be spawned"),
            "Name a subclass of it.",
        ));
    }
    let vars = game.bindings.actor;
    let defaults = program.image.defaults(class);
    if program.image.get(defaults, vars.is_static) || program.image.get(defaults, vars.no_delete) {
        return Err(ConfigError::new(
            Code::ScenarioValue,
            format!("`{path}` is `bStatic` or `bNoDelete`, so it cannot be spawned"),
            "Leave out `at`, to place it in the map.",
        ));
    }
    Ok(class)
}

/// A placed `GameInfo` becomes `Level.Game`, so a game type cannot be named as well.
pub fn check_game_is_not_placed(game: &Game, placed: &[Placement]) -> Result<(), ConfigError> {
    let schema = &game.program().schema;
    match placed.iter().find(|actor| schema.descends(actor.class, game.bindings.classes.game)) {
        Some(actor) => Err(ConfigError::new(
            Code::ScenarioKey,
            format!("the placed actor `{}` is the game already", actor.name),
            "Remove `game`, or that `[[actor]]`.",
        )),
        None => Ok(()),
    }
}

/// An actor's name must be one that script could use for a variable.
pub fn check_actor_name(name: &str) -> Result<(), ConfigError> {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let is_keyword =
        ["none", "self", "true", "false"].iter().any(|keyword| keyword.eq_ignore_ascii_case(name));
    if is_word && !is_keyword {
        return Ok(());
    }
    Err(ConfigError::new(
        Code::ScenarioName,
        format!("an actor cannot be called `{name}`"),
        "Steps use the name as a variable, so make it a word of letters, digits and `_`.",
    ))
}

/// The names that have been given out. Letter case does not tell two names apart.
#[derive(Default)]
pub struct ActorNames(Set<String>);

impl ActorNames {
    /// Takes the name of the `LevelInfo`, which every world has before any actor is placed.
    pub fn reserve_level_name(&mut self) {
        self.0.insert("levelinfo0".to_owned());
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(&name.to_ascii_lowercase())
    }

    /// Takes a name, and fails if it was taken before.
    pub fn claim(&mut self, name: &str) -> Result<(), ConfigError> {
        if self.0.insert(name.to_ascii_lowercase()) {
            return Ok(());
        }
        let message = format!("two actors or clients are called `{name}`");
        Err(ConfigError { code: Code::Duplicate, message, help: None })
    }
}

/// Checks the properties of actors by setting them on stand-ins, in a heap of its own.
///
/// Add all the actors before checking any property, since a value may name another actor.
pub struct PropertyChecker {
    heap: Heap,
}

impl PropertyChecker {
    pub fn new(game: &Game) -> PropertyChecker {
        PropertyChecker { heap: game.program().image.clone() }
    }

    /// Creates the stand-in for an actor.
    pub fn add_actor(&mut self, class: ClassId, name: &str) -> ObjId {
        let name = self.heap.names.intern(name);
        self.heap.instantiate(class, ObjId::NONE, name, ObjectFlags::ACTOR)
    }

    /// Finds the variable, and the element of it, that a key such as `Slots(2)` names.
    pub fn find(&self, actor: ObjId, key: &str) -> Result<(FieldId, Option<usize>), ConfigError> {
        let schema = &self.heap.schema;
        let class = self.heap.class_of(actor);
        let (name, index) = split_key(key);
        let Some(field) = schema.find_property(class, name) else {
            let help = did_you_mean(name, schema.field_names(class))
                .or_else(|| engine_help(schema, Some(class), name))
                .unwrap_or("A property is a `var` of the actor's class.".to_owned());
            let message = format!("`{}` has no variable `{name}`", schema.class_name(class));
            return Err(ConfigError::new(Code::UnknownMember, message, help));
        };
        if schema[field].class == schema.core.object {
            return Err(ConfigError::new(
                Code::ScenarioValue,
                format!("`{name}` is not a property"),
                "An actor has the keys `class` and `name` for that.",
            ));
        }
        Ok((field, index))
    }

    /// Gives `property` back if its text is a value of its variable. `key` is for the message.
    pub fn check(
        &mut self,
        actor: ObjId,
        key: &str,
        property: Property,
    ) -> Result<Property, ConfigError> {
        let class = self.heap.class_of(actor);
        match self.heap.set_literal(actor, property.field, property.index, &property.text, class) {
            Ok(()) => Ok(property),
            Err(bad) => Err(ConfigError {
                code: Code::ScenarioValue,
                message: format!("`{}` cannot be set: {}", split_key(key).0, bad.message),
                help: bad.help,
            }),
        }
    }
}
