//! Finds the `exec` function that takes a command.
//!
//! A command is offered to a fixed list of objects, the *receivers*, and the first that has an
//! `exec` function of that name in its present state takes it. They are found through the scripts'
//! own variables, by name, so an engine that lacks some just has a shorter list.

use super::CommandError;
use crate::heap::{ArrayId, BoundVar, ObjId};
use crate::schema::{Flags, FuncId, Schema, Type};
use crate::source::{Name, Set, did_you_mean};
use crate::vm::work;
use crate::world::World;

/// An `exec` function, and the object on which a command calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecFunction {
    pub object: ObjId,
    /// The body that runs in the object's present state.
    pub function: FuncId,
}

/// The name of every `exec` function in the program, with repeats.
pub fn exec_names(schema: &Schema) -> impl Iterator<Item = &str> {
    let declared = schema.functions.iter().filter(|function| function.flags.contains(Flags::EXEC));
    declared.map(|function| schema.text(function.name))
}

/// Whether a function is `exec` or overrides one that is, as the empty one of an `ignores` does.
fn is_exec(schema: &Schema, function: FuncId) -> bool {
    std::iter::successors(Some(function), |&function| schema[function].overrides)
        .any(|function| schema[function].flags.contains(Flags::EXEC))
}

impl World {
    /// What can be typed at this machine now: for each name, the function that would take it. They
    /// are in the order of their receivers, and then of their declarations.
    pub fn exec_functions(&self) -> Vec<ExecFunction> {
        let schema = self.schema();
        let mut names = Set::default();
        let mut found = Vec::new();
        for object in self.receivers(self.local_controller()) {
            for declared in &schema.functions {
                if declared.flags.contains(Flags::EXEC)
                    && self.heap.is_a(object, declared.class)
                    && let Some(function) = self.exec_function_of(object, declared.name)
                    && names.insert(declared.name)
                {
                    found.push(function);
                }
            }
        }
        found
    }

    /// The function that would take a command, if it were typed at this machine now.
    pub fn exec_function_called(&self, name: Name) -> Option<ExecFunction> {
        let receivers = self.receivers(self.local_controller());
        receivers.into_iter().find_map(|object| self.exec_function_of(object, name))
    }

    pub(super) fn find_exec_function(
        &mut self,
        player: Option<ObjId>,
        word: &str,
    ) -> Option<ExecFunction> {
        let name = self.schema().names.find(word)?;
        let receivers = self.receivers(player);
        self.charge_work(work::ENGINE_CALL * receivers.len());
        receivers.into_iter().find_map(|object| self.exec_function_of(object, name))
    }

    fn exec_function_of(&self, object: ObjId, name: Name) -> Option<ExecFunction> {
        let schema = self.schema();
        let header = self.heap.header(object);
        let function = schema
            .find_state_function(header.state, name)
            .or_else(|| schema.find_function(header.class, name))?;
        is_exec(schema, function).then_some(ExecFunction { object, function })
    }

    /// The objects that are offered a player's commands, in order. The server's own console has no
    /// player, and reaches only the game.
    fn receivers(&self, player: Option<ObjId>) -> Vec<ObjId> {
        let viewport = self.referred_to(player, "Player");
        let master = self.referred_to(viewport, "InteractionMaster");
        let pawn = self.referred_to(player, "Pawn");
        let inventory = std::iter::successors(self.referred_to(pawn, "Inventory"), |&item| {
            self.referred_to(Some(item), "Inventory")
        });

        let mut found = self.listed_in(viewport, "LocalInteractions");
        found.extend(self.listed_in(master, "GlobalInteractions"));
        found.extend(self.referred_to(viewport, "Console"));
        found.extend(player);
        found.extend(self.referred_to(player, "myHUD"));
        found.extend(pawn);
        found.extend(self.referred_to(pawn, "Weapon"));
        found.extend(self.referred_to(pawn, "SelectedItem"));
        found.extend(inventory.take(self.chain_max()));
        found.extend(self.game());
        for helper in ["CheatManager", "PlayerInput", "AdminManager"] {
            found.extend(self.referred_to(player, helper));
        }
        found
    }

    /// The object in a variable of `holder`, if it has a variable of that name.
    pub(super) fn referred_to(&self, holder: Option<ObjId>, name: &str) -> Option<ObjId> {
        let holder = self.heap.live(holder?)?;
        self.heap.get_live(holder, BoundVar::bind(self.schema(), self.heap.class_of(holder), name)?)
    }

    /// The objects in a dynamic array of `holder`, if it has one of that name.
    fn listed_in(&self, holder: Option<ObjId>, name: &str) -> Vec<ObjId> {
        let schema = self.schema();
        let Some(holder) = holder else { return Vec::new() };
        let Some(field) = schema.find_property(self.heap.class_of(holder), name) else {
            return Vec::new();
        };
        if !matches!(schema[field].ty, Type::Array(item) if item.ty().is_reference()) {
            return Vec::new();
        }
        let array = &self.heap.arrays[ArrayId(self.heap.field(holder, field)[0])];
        let words = array.words.iter().take(array.len as usize);
        words.filter_map(|&word| self.heap.live(ObjId(word))).collect()
    }

    /// The error for a command that some class has, but nothing at this machine takes now.
    pub(super) fn explain_unreachable(&self, word: &str) -> CommandError {
        let schema = self.schema();
        let is_named = |name: Name| schema.text(name).eq_ignore_ascii_case(word);
        let mut declared = schema
            .functions
            .iter()
            .filter(|function| function.flags.contains(Flags::EXEC) && is_named(function.name));
        let mut help = Vec::new();
        if let Some(first) = declared.next() {
            let class = schema.class_name(first.class);
            help.push(match first.state {
                Some(state) => {
                    let state = schema.text(schema[state].name);
                    format!("It is an `exec` function of `{class}`, in the state `{state}`.")
                }
                None => format!("It is an `exec` function of `{class}`."),
            });
        }
        let reach = match (self.local_controller(), self.is_client()) {
            (Some(_), true) => {
                "A client's commands reach its interactions, controller, HUD, pawn and inventory, \
                 but not the game."
            }
            (Some(_), false) => {
                "A player's commands reach its interactions, controller, HUD, pawn and inventory, \
                 and the game."
            }
            (None, true) => "This client's controller has not arrived yet.",
            (None, false) => "No player sits at the server, so its commands reach only the game.",
        };
        help.push(reach.to_owned());
        let reachable = self.exec_functions();
        let names = reachable.iter().map(|found| schema.text(schema[found.function].name));
        help.extend(did_you_mean(word, names));
        let message = format!("nothing takes the command `{word}`");
        CommandError { message, help: Some(help.join("\n")) }
    }
}
