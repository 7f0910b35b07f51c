//! Declares the states of a class, with their functions, their `ignores` and their code.
//!
//! A state's parent is the inherited state of the same name if there is one, and otherwise the
//! state that it `extends`. A parent is always added before its children, so the chain of parents
//! has no cycle. State code becomes a hidden function.

use indexmap::IndexMap;

use super::{BodySyntax, ClassFile, Declarer, modifiers};
use crate::compile::references::Declaration;
use crate::compile::ut2004::engine_help;
use crate::schema::{CallFlags, Flags, Function, FunctionKind, State, StateId, Type};
use crate::source::{Code, Name, did_you_mean};
use crate::syntax::ast::{self, Decl, Ident};

/// The most ancestors that a state may have.
const STATE_ANCESTORS_MAX: usize = 400;

/// The states that a class declares and that have yet to be added, in the order of the text.
pub(super) type WaitingStates<'a> = IndexMap<Name, (ClassFile, &'a ast::StateDecl)>;

impl<'a> Declarer<'a, '_> {
    /// Adds the states in the order of the text, except that a state may extend one that is
    /// declared further down, which is then added first.
    pub(super) fn add_states(&mut self, mut waiting: WaitingStates<'a>) {
        while let Some((_, first)) = waiting.shift_remove_index(0) {
            let mut chain = vec![first];
            while let Some(&(_, child)) = chain.last()
                && let Some(extended) = child.parent
                && let Some(parent) = waiting.shift_remove(&extended.name)
            {
                chain.push(parent);
            }
            for (file, declared) in chain.into_iter().rev() {
                self.add_state(file, declared);
            }
        }
    }

    fn add_state(&mut self, file: ClassFile, declared: &'a ast::StateDecl) {
        let (class, name) = (file.class, declared.name);
        let mut flags = self.scope(file).flags(&declared.modifiers, modifiers::STATE, "a state");
        let parent = self.parent_state(file, declared);
        if parent.is_some_and(|parent| self.schema[parent].flags.contains(Flags::PREDICTED)) {
            flags |= Flags::PREDICTED | Flags::SIMULATED;
        }
        if let Some(word) = declared.parent
            && let Some(extended) = self.schema.find_state(class, word.name)
        {
            self.refer(file, word, Declaration::State(extended));
        }
        let id = StateId(self.schema.states.len() as u32);
        self.schema.states.push(State {
            name: name.name,
            origin: file.origin(name.span),
            class,
            parent,
            flags,
            functions: Default::default(),
            code: None,
        });
        // Where the state's dispatch table starts is filled in when that is built.
        self.schema[class].states.insert(name.name, (id, 0));
        let is_parent_unknown = match parent {
            Some(parent) => self.unresolved.states.contains(&parent),
            None => declared.parent.is_some(),
        };
        if is_parent_unknown {
            self.unresolved.states.insert(id);
        }
        if flags.contains(Flags::AUTO) {
            self.schema[class].auto_state = Some(name.name);
        }
        for &ignored in &declared.ignores {
            self.ignore(file, id, ignored);
        }
        for function in &declared.functions {
            self.add_function(file, Some(id), function);
        }
        if flags.contains(Flags::PREDICTED) {
            self.simulate_predicted_events(id);
        }
        if !declared.code.is_empty() {
            let code = Self::hidden_function(file, name, FunctionKind::StateCode, Type::Void);
            let code = Function { state: Some(id), flags: flags & Flags::SIMULATED, ..code };
            self.schema[id].code =
                Some(self.push_function(code, BodySyntax::Statements(&declared.code)));
        }
    }

    /// The owner must run what a predicted state does by itself, whatever its role.
    fn simulate_predicted_events(&mut self, state: StateId) {
        for event in ["BeginState", "EndState", "Tick", "Timer"] {
            let name = self.schema.names.find(event);
            if let Some(&function) = name.and_then(|name| self.schema[state].functions.get(&name)) {
                self.schema[function].flags |= Flags::SIMULATED;
            }
        }
    }

    /// Finds the parent of a state, and reports an `extends` that cannot be followed.
    fn parent_state(&mut self, file: ClassFile, declared: &ast::StateDecl) -> Option<StateId> {
        let schema = &self.schema;
        let inherited = schema.find_state(file.class, declared.name.name);
        let Some(written) = declared.parent else { return inherited };
        if let Some(inherited) = inherited {
            // Saying again what the inherited declaration extends changes nothing.
            if !schema.chain(Some(inherited)).any(|state| schema[state].name == written.name) {
                let message = format!(
                    "the inherited state `{}` cannot be given a new parent",
                    self.spelling(file, declared.name)
                );
                self.error(file, Code::BadOverride, written.span, message)
                    .help("Remove `extends`, or give the state another name.");
            }
            return Some(inherited);
        }
        let Some(parent) = schema.find_state(file.class, written.name) else {
            self.report_missing_parent(file, written);
            return None;
        };
        if schema.chain(Some(parent)).nth(STATE_ANCESTORS_MAX).is_some() {
            let message = format!("a state has at most {STATE_ANCESTORS_MAX} ancestors");
            self.error(file, Code::TooLarge, written.span, message);
            return None;
        }
        Some(parent)
    }

    fn report_missing_parent(&mut self, file: ClassFile, written: Ident) {
        let spelling = self.spelling(file, written);
        let is_declared_here = self
            .decls(file.class)
            .any(|(_, decl)| matches!(decl, Decl::State(state) if state.name.name == written.name));
        if is_declared_here {
            // Parents are added first, so only a cycle can have kept this one waiting.
            let message = format!("the state `{spelling}` extends itself");
            self.error(file, Code::InheritanceCycle, written.span, message);
        } else {
            let known = self.schema[file.class].states.keys().map(|&state| self.schema.text(state));
            let help = did_you_mean(&spelling, known);
            let message = format!("there is no state `{spelling}`");
            self.scope(file).unknown(Code::UnknownState, written, message, help);
        }
    }

    /// Makes `state` ignore the function `word`, by overriding it with one that does nothing.
    fn ignore(&mut self, file: ClassFile, state: StateId, word: Ident) {
        let schema = &self.schema;
        let found = schema
            .find_state_function(schema[state].parent, word.name)
            .or_else(|| schema.find_function(file.class, word.name));
        let spelling = self.spelling(file, word);
        match found {
            Some(function) if schema[function].flags.contains(Flags::FINAL) => {
                let message = format!("`{spelling}` is `final`, so a state cannot ignore it");
                self.error(file, Code::BadOverride, word.span, message)
                    .help("Take it out of the `ignores` line.");
            }
            Some(function) => {
                self.refer(file, word, Declaration::Function(function));
                let empty = self.add_empty_copy(function, Some(state));
                self.schema[empty].class = file.class;
                self.schema[empty].origin = file.origin(word.span);
                self.schema[state].functions.insert(word.name, empty);
            }
            // The function may be in the parent state that could not be found.
            None if self.unresolved.states.contains(&state) => {}
            // Any class may ignore a probe (an event that `Disable` works on), even if it has none.
            None if CallFlags::probe(&spelling) != 0 => {}
            None => {
                let known =
                    schema.ancestry(file.class).flat_map(|class| schema[class].functions.keys());
                let similar =
                    || did_you_mean(&spelling, known.map(|&name: &Name| schema.text(name)));
                let help = engine_help(schema, Some(file.class), &spelling).or_else(similar);
                self.scope(file).unknown(
                    Code::UnknownFunction,
                    word,
                    format!("there is no function `{spelling}` to ignore"),
                    help,
                );
            }
        }
    }
}
