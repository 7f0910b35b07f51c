//! Finds what a player can ask of a mod, and draws the arguments.
//!
//! That is first of all its `exec` functions, and the game's own commands that it may have hooked,
//! such as `mutate` and `say`. A mod's menus do not run here, so the functions that they call on a
//! player's actors are called directly, as their buttons would. So are the functions that are meant
//! for a client to call, and that no script does.

use std::collections::{BTreeMap, BTreeSet};

use super::dice::Dice;
use crate::compile::Program;
use crate::explore::reach::is_menu;
use crate::schema::{ClassId, Flags, FuncId, FunctionKind, Schema, Type};
use crate::settings::class_path;
use crate::source::Name;

/// How many calls deep a command's words and numbers are looked for.
const CALL_DEPTH_MAX: usize = 3;

/// The commands that a game's players have on their keys. Each has the functions, besides those of
/// its own name, in which a mod hears of it.
const STOCK_COMMANDS: [(&str, &[&str]); 16] = [
    ("Mutate", &[]),
    ("Say", &["Broadcast", "BroadcastText", "TeamMessage"]),
    ("TeamSay", &["BroadcastTeam", "ParseMessageString", "ParseChatPercVar"]),
    ("ShowScores", &[]),
    ("ShowStats", &[]),
    ("NextStats", &[]),
    ("Suicide", &[]),
    ("SwitchTeam", &["ChangeTeam"]),
    ("NextWeapon", &[]),
    ("PrevWeapon", &[]),
    ("SwitchWeapon", &[]),
    ("ThrowWeapon", &[]),
    ("Use", &[]),
    ("BehindView", &[]),
    ("Taunt", &[]),
    ("Speech", &["SetOrders"]),
];

/// What the game's own menu offers every player.
const STOCK_BUTTONS: [&str; 2] = ["BecomeSpectator", "BecomeActivePlayer"];

/// Only an admin or a cheat gets at the commands of these.
const PRIVILEGED_CLASSES: [&str; 2] = ["Engine.CheatManager", "Engine.AdminBase"];

/// Something that a player can ask for.
pub struct PlayerCommand {
    pub name: Name,
    /// For a function that is called directly. It is `None` for one that is typed.
    pub button: Option<FuncId>,
    /// The mod's functions that it may lead to.
    pub functions: Vec<FuncId>,
    /// What those compare with.
    words: Vec<String>,
    numbers: Vec<i32>,
}

impl PlayerCommand {
    pub fn find_all(program: &Program) -> Vec<PlayerCommand> {
        let schema = &*program.schema;
        let mut by_name: BTreeMap<Name, Vec<FuncId>> = BTreeMap::new();
        let mut typed: BTreeMap<Name, &[&str]> = BTreeMap::new();
        for &id in program.survey.bodies.keys().filter(|&&id| !is_menu(schema, schema[id].class)) {
            by_name.entry(schema[id].name).or_default().push(id);
            let is_privileged = |path: &&str| schema.descends_from(schema[id].class, path);
            if schema[id].flags.contains(Flags::EXEC)
                && !PRIVILEGED_CLASSES.iter().any(is_privileged)
            {
                typed.insert(schema[id].name, &[]);
            }
        }
        if schema.foreign_engine {
            for (name, hooks) in STOCK_COMMANDS {
                if let Some(name) = schema.names.find(name) {
                    typed.insert(name, hooks);
                }
            }
        }

        let command = |name: Name, hooks: &[&str], button: Option<FuncId>| {
            let on_server = format!("Server{}", schema.text(name));
            let hooks = hooks.iter().copied().chain([on_server.as_str()]);
            let names = hooks.filter_map(|hook| schema.names.find(hook)).chain([name]);
            let starts = names.filter_map(|name| by_name.get(&name)).flatten().copied();
            PlayerCommand::new(program, name, button, starts)
        };
        let typed = typed.into_iter().map(|(name, hooks)| command(name, hooks, None));
        let buttons = find_buttons(program).into_iter();
        typed.chain(buttons.map(|id| command(schema[id].name, &[], Some(id)))).collect()
    }

    fn new(
        program: &Program,
        name: Name,
        button: Option<FuncId>,
        starts: impl Iterator<Item = FuncId>,
    ) -> PlayerCommand {
        let (mut functions, mut words) = (BTreeSet::new(), BTreeSet::new());
        let mut numbers = BTreeSet::from([0, 1, 2]);
        for (id, body) in starts.flat_map(|id| program.survey.reached_from(id, CALL_DEPTH_MAX)) {
            functions.insert(id);
            words.extend(body.words.iter().cloned());
            numbers.extend(&body.numbers);
        }
        PlayerCommand {
            name,
            button,
            functions: functions.into_iter().collect(),
            words: words.into_iter().collect(),
            numbers: numbers.into_iter().collect(),
        }
    }

    /// The line that a player types for it. `function` is the one that will take the line.
    pub fn line(&self, schema: &Schema, function: FuncId, player: &str, dice: &mut Dice) -> String {
        let mut line = schema.text(self.name).to_owned();
        for param in &schema[function].params {
            let is_left_out = param.flags.contains(Flags::OPTIONAL) && dice.chance(0.5);
            match self.argument(schema, param.ty, player, dice) {
                Some(argument) if !is_left_out => line += &format!(" {argument}"),
                _ => break,
            }
        }
        line
    }

    /// The call of a button's function, as script. It is `None` if an argument cannot be made up.
    pub fn call(&self, schema: &Schema, player: &str, dice: &mut Dice) -> Option<String> {
        let mut arguments = Vec::new();
        let params = &schema[self.button?].params;
        for param in params.iter().take_while(|param| !param.flags.contains(Flags::OPTIONAL)) {
            let argument = self.argument(schema, param.ty, player, dice)?;
            arguments.push(match param.ty {
                Type::String => format!("\"{argument}\""),
                Type::Name => format!("'{argument}'"),
                Type::Class(_) => format!("class'{argument}'"),
                ty if ty == schema.vector() => format!("vect({argument})"),
                ty if ty == schema.rotator() => format!("rot({argument})"),
                _ => argument,
            });
        }
        Some(format!("{}({});", schema.text(self.name), arguments.join(", ")))
    }

    /// A value as it is typed. `player` is the name of some player, which many commands take.
    fn argument(&self, schema: &Schema, ty: Type, player: &str, dice: &mut Dice) -> Option<String> {
        let number = dice.pick(&self.numbers)?.saturating_add(dice.one_of([0, 0, 0, 1]));
        let word = dice.pick(&self.words).map_or(player, String::as_str);
        Some(match ty {
            Type::Bool => dice.one_of(["true", "false"]).to_owned(),
            Type::Byte => number.clamp(0, 255).to_string(),
            Type::Int | Type::Float => number.to_string(),
            Type::Name => word.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"),
            Type::String => match dice.within(0..=7) {
                0 => player.to_owned(),
                1 => number.to_string(),
                2 => format!("{word} {player}"),
                3 => format!("{word} {number}"),
                4 => format!("{word} {}", dice.pick(&self.words).map_or("", String::as_str)),
                _ => word.to_owned(),
            },
            Type::Enum(id) => schema.text(*dice.pick(&schema[id].tags)?).to_owned(),
            Type::Class(base) => {
                let fits = |&class: &ClassId| schema[class].own && schema.descends(class, base);
                let classes: Vec<ClassId> = schema.class_ids().filter(fits).collect();
                class_path(schema, *dice.pick(&classes)?)
            }
            _ if ty == schema.vector() => {
                format!("{},{},0", dice.within(-1..=1), dice.within(-1..=1))
            }
            _ if ty == schema.rotator() => format!("0,{},0", dice.within(0..=65535)),
            _ => return None,
        })
    }
}

/// The functions that a menu calls, and those that are meant for a client and that no script calls.
fn find_buttons(program: &Program) -> BTreeSet<FuncId> {
    let (schema, bodies) = (&*program.schema, &program.survey.bodies);
    let (mut by_menus, mut by_others) = (BTreeSet::new(), BTreeSet::new());
    for (&id, body) in bodies {
        let callers =
            if is_menu(schema, schema[id].class) { &mut by_menus } else { &mut by_others };
        callers.extend(body.callees.iter().map(|&callee| schema.first_declaration(callee)));
    }
    let mut buttons: BTreeSet<FuncId> = bodies.keys().copied().collect();
    buttons.retain(|&id| {
        let function = &schema[id];
        let is_for_clients = function.flags.contains(Flags::PREDICTED)
            || (function.rule.is_some() && schema.text(function.name).starts_with("Server"));
        let is_unused = is_for_clients && !by_others.contains(&id) && !schema.foreign_engine;
        (by_menus.contains(&id) || is_unused)
            && function.kind == FunctionKind::Function
            && !function.flags.intersects(Flags::EXEC | Flags::STATIC)
            && schema.is_actor(function.class)
    });
    if let Some(controller) = schema.class_by_path("Engine.PlayerController", None) {
        let names = STOCK_BUTTONS.iter().filter_map(|name| schema.names.find(name));
        buttons.extend(names.filter_map(|name| schema.find_function(controller, name)));
    }
    buttons
}
