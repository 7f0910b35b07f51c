//! What `--why` asks about: a member of an actor, as `Boris.Health` or `alice.Pawn.Health`.
//!
//! A question is followed afresh on the server in each tick, so it outlasts the actors that it
//! leads through. Its members are looked up in the class that each actor turns out to have.

use crate::heap::ObjId;
use crate::scenario::Plan;
use crate::schema::{ClassId, Schema, Type};
use crate::source::{Name, did_you_mean};
use crate::world::World;

/// The first word of a path that starts at the `LevelInfo`.
const LEVEL: &str = "Level";

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The name of an actor, or of a client for its controller.
    pub root: String,
    /// The variables that lead from there to the actor in question.
    steps: Vec<Name>,
    pub member: Name,
}

impl Question {
    /// Reads a path, and checks it as far as is possible before the run.
    pub fn parse(plan: &Plan, path: &str) -> Result<Question, String> {
        let schema = &*plan.game.program().schema;
        let mut words = path.trim().trim_end_matches("()").split('.').map(str::trim);
        let root = words.next().unwrap_or_default();
        let mut class = Some(class_of_root(plan, root)?);
        let mut names = Vec::new();
        for word in words {
            let Some(holder) = class else {
                return Err(format!(
                    "`{word}` is no member of an actor: ask about the whole variable"
                ));
            };
            let (name, ty) = find_member(schema, holder, word)?;
            class = if let Some(Type::Object(class)) = ty { Some(class) } else { None };
            names.push(name);
        }
        let member = names.pop().ok_or("write an actor and a member, as in `Boris.Health`")?;
        Ok(Question { root: root.to_owned(), steps: names, member })
    }

    /// The last word of a path, which is needed before there is a plan to read the path with.
    pub fn member_in(path: &str) -> &str {
        path.trim().trim_end_matches("()").rsplit('.').next().unwrap_or_default().trim()
    }

    /// Whether it is about the actor that its first word names.
    pub fn is_direct(&self) -> bool {
        self.steps.is_empty()
    }

    /// The actor that it is about, on the server.
    pub fn subject(&self, world: &World) -> Option<ObjId> {
        let mut object = match world.controller_of(&self.root) {
            Some(controller) => controller,
            None if self.root.eq_ignore_ascii_case(LEVEL) => world.level(),
            None => world.actor_called(&self.root)?,
        };
        for &step in &self.steps {
            let schema = world.schema();
            let field = schema.find_field(world.heap.class_of(object), step)?;
            let Type::Object(_) = schema[field].ty else { return None };
            object = world.heap.live(ObjId(world.heap.field(object, field)[0]))?;
        }
        world.is_in_world(object).then_some(object)
    }
}

/// The class that an actor of this name has, or descends from.
fn class_of_root(plan: &Plan, root: &str) -> Result<ClassId, String> {
    if let Some((_, class)) = plan.variables.iter().find(|known| known.0.eq_ignore_ascii_case(root))
    {
        return Ok(*class);
    }
    // The engine names an actor after its class, with a number.
    if root.eq_ignore_ascii_case(LEVEL) || root.ends_with(|last: char| last.is_ascii_digit()) {
        return Ok(plan.game.bindings.classes.actor);
    }
    let known = plan.variables.iter().map(|(name, _)| name.as_str());
    let help = did_you_mean(root, known).unwrap_or("Use a name that the trace shows.".to_owned());
    Err(format!("there is no actor or client `{root}`. {help}"))
}

/// Finds a variable or a function that an object of `class` may have, and gives a variable's type.
fn find_member(
    schema: &Schema,
    class: ClassId,
    word: &str,
) -> Result<(Name, Option<Type>), String> {
    let descendants = schema.class_ids().filter(|&other| schema.descends(other, class));
    let mut members = Vec::new();
    for holder in schema.ancestry(class).chain(descendants).map(|holder| &schema[holder]) {
        members.extend(holder.fields.iter().map(|&id| (schema[id].name, Some(schema[id].ty))));
        let states = holder.states.values().flat_map(|&(state, _)| schema[state].functions.keys());
        members.extend(holder.functions.keys().chain(states).map(|&name| (name, None)));
    }
    let name = schema.names.find(word);
    members.iter().copied().find(|member| Some(member.0) == name).ok_or_else(|| {
        let help = did_you_mean(word, members.iter().map(|member| schema.text(member.0)));
        let help = help.map_or(String::new(), |help| format!(". {help}"));
        format!("`{}` has no variable or function `{word}`{help}", schema.class_name(class))
    })
}
