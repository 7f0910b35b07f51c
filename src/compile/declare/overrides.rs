//! Decides which declaration a function overrides, and so which dispatch slot it has.
//!
//! An override shares the slot of what it overrides. Any other function gets a new slot, unless it
//! is `final`. A function that only a state declares also gets a stand-in: an empty function that
//! fills its slot outside that state, and that other states' versions of it override.
//!
//! Invariant: all functions in one slot have the same signature, so a caller can set up the frame
//! without knowing which of them will run.

use super::{BodySyntax, ClassFile, Declarer};
use crate::schema::{Flags, FuncId, Function, StateId, Type};
use crate::source::Code;
use crate::syntax::ast::Ident;

impl Declarer<'_, '_> {
    /// Gives a function the dispatch slot of what it overrides, or one of its own.
    pub(super) fn assign_slot(&mut self, file: ClassFile, name: Ident, id: FuncId) {
        let schema = &self.schema;
        let inherited = match schema[id].state {
            Some(state) => schema
                .find_state_function(schema[state].parent, name.name)
                .or_else(|| schema.find_function(file.class, name.name)),
            None => {
                schema[file.class].parent.and_then(|parent| schema.find_function(parent, name.name))
            }
        };
        // Private functions and our additions give way to a declaration that cannot override them.
        let gives_way = |base: FuncId| {
            schema[base].flags.intersects(Flags::ADDITION | Flags::PRIVATE)
                && schema[base].class != file.class
        };
        let conflict = inherited.and_then(|base| self.override_conflict(id, base));
        let overridden = match (inherited, conflict) {
            (Some(base), Some(_)) if gives_way(base) => None,
            (Some(base), Some(reason)) => {
                return self.report_bad_override(file, name, id, base, reason);
            }
            _ => inherited.or_else(|| self.stand_in_for(id)),
        };
        if let Some(base) = overridden {
            self.schema[id].slot = self.schema[base].slot;
            self.schema[id].delegate = self.schema[base].delegate;
            self.schema[id].overrides = Some(base);
        } else if !self.schema[id].flags.contains(Flags::FINAL) {
            self.new_slot(file, name, id);
        }
    }

    /// Why `id` cannot override `base`, as the end of a sentence. `None` if it can.
    fn override_conflict(&self, id: FuncId, base: FuncId) -> Option<&'static str> {
        let function = &self.schema[id];
        let inherited = &self.schema[base];
        let differs = |flags: Flags| function.flags & flags != inherited.flags & flags;
        if inherited.flags.contains(Flags::FINAL) {
            Some("which is `final`")
        } else if function.returns != inherited.returns {
            Some("but returns another type")
        } else if !self.schema.same_signature(id, base) {
            Some("but takes other parameters")
        } else if differs(Flags::STATIC) {
            Some("but differs in `static`")
        } else if differs(Flags::LATENT | Flags::ITERATOR) {
            Some("but differs in `latent` or `iterator`")
        } else if differs(Flags::PREDICTED) {
            Some("but differs in `predicted`")
        } else {
            None
        }
    }

    fn report_bad_override(
        &mut self,
        file: ClassFile,
        name: Ident,
        id: FuncId,
        base: FuncId,
        reason: &str,
    ) {
        let schema = &self.schema;
        // A type that did not resolve has been reported, and may be the only difference.
        let types =
            |id: FuncId| schema[id].params.iter().map(|param| param.ty).chain([schema[id].returns]);
        if types(id).chain(types(base)).any(|ty| ty == Type::Error) {
            return;
        }
        let message = format!(
            "`{}` overrides `{}`, {reason}",
            self.spelling(file, name),
            schema.function_path(base)
        );
        let help = if schema[base].flags.contains(Flags::FINAL) {
            "Choose another name.".to_owned()
        } else {
            format!("Declare it as `{}`, or choose another name.", schema.declaration(base))
        };
        self.error(file, Code::BadOverride, name.span, message).help(help);
    }

    /// The stand-in of a function of this name and signature that only other states declare.
    fn stand_in_for(&self, id: FuncId) -> Option<FuncId> {
        let (schema, function) = (&self.schema, &self.schema[id]);
        let known = schema
            .ancestry(function.class)
            .filter_map(|class| self.stand_ins[class.0 as usize].get(&function.name));
        known.flatten().copied().find(|&stand_in| self.override_conflict(id, stand_in).is_none())
    }

    fn new_slot(&mut self, file: ClassFile, name: Ident, id: FuncId) {
        let Ok(slot) = u16::try_from(self.schema[file.class].slots) else {
            // The limit is reported once for each class.
            if self.unresolved.classes.insert(file.class) {
                self.error(file, Code::TooLarge, name.span, "a class has at most 65,536 functions");
            }
            return;
        };
        self.schema[file.class].slots += 1;
        self.schema[id].slot = Some(slot);
        if self.schema[id].state.is_some() {
            let stand_in = self.add_empty_copy(id, None);
            self.stand_ins[file.class.0 as usize].entry(name.name).or_default().push(stand_in);
        }
    }

    /// Adds a function with the signature and the slot of `id` that does nothing. With a state, it
    /// overrides `id` there, which is how `ignores` works. Without one, it is a stand-in.
    pub(super) fn add_empty_copy(&mut self, id: FuncId, state: Option<StateId>) -> FuncId {
        let model = &self.schema[id];
        let flags = (model.flags & Flags::STATIC) | Flags::EMPTY | Flags::SIMULATED;
        let overrides = state.is_some().then_some(id);
        let copy = Function { state, flags, overrides, delegate: None, ..model.clone() };
        self.push_function(copy, BodySyntax::Empty)
    }
}
