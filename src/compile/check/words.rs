//! What a word means when it stands alone.
//!
//! The first of these that has its name wins: `Self`, a local or parameter, a name of the scenario,
//! a variable or constant of the class, one of a class that it is `within`, and a tag of any enum.

use super::Checker;
use super::errors::NeedsObject;
use crate::compile::references::Declaration;
use crate::compile::tree::{Kind, LocalId, LocalRole, TypedExpr};
use crate::schema::{EnumId, Flags, Type};
use crate::source::Name;
use crate::syntax::ast::Ident;

impl Checker<'_> {
    /// Checks a word that stands alone. `hint` is the enum that the context expects.
    pub(super) fn word(&mut self, word: Ident, hint: Option<EnumId>) -> TypedExpr {
        let Ident { name, span } = word;
        if name == Name::SELF {
            self.require_object(word, NeedsObject::This);
            return TypedExpr::new(Kind::This, Type::Object(self.function.class), span);
        }
        if let Some(id) = self.local_named(name) {
            let local = &self.tree.locals[id.0 as usize];
            self.scope.refer_to_local(span, local.span);
            return TypedExpr::new(Kind::Local(id), local.ty, span);
        }
        if let Some(member) = self.object_member(None, self.function.class, word, span) {
            return member;
        }
        match self.tags_for(name, hint)[..] {
            [(id, value)] => {
                self.scope.refer(span, Declaration::Tag(id, value));
                return TypedExpr::word(value.into(), Type::Enum(id), span);
            }
            [] => self.report_unknown_word(word),
            [(first, _), (second, _), ..] => self.report_ambiguous_tag(word, first, second),
        }
        self.faulty(span)
    }

    /// Finds a local. A name of the scenario becomes one here, when it is first used.
    fn local_named(&mut self, name: Name) -> Option<LocalId> {
        if let Some(&id) = self.local_names.get(&name) {
            return Some(id);
        }
        let ty = *self.externs?.get(&name)?;
        Some(self.add_local(name, None, ty, LocalRole::Extern))
    }

    /// The tags that `name` could be, each with its enum and value. There is only one if the `hint`
    /// has such a tag, or failing that if an enum of this class does.
    pub(super) fn tags_for(&self, name: Name, hint: Option<EnumId>) -> Vec<(EnumId, u8)> {
        let Some(all) = self.schema.tags_by_name.get(&name) else { return Vec::new() };
        let expected = all.iter().find(|&&(id, _)| Some(id) == hint);
        let inherited =
            || self.scope.surroundings().find_map(|class| self.schema[class].tags.get(&name));
        match expected.or_else(inherited) {
            Some(&tag) => vec![tag],
            None => all.clone(),
        }
    }

    /// Whether a bare word is a variable or a constant, which hides a type of that name.
    pub(super) fn is_variable(&self, name: Name) -> bool {
        self.local_names.contains_key(&name)
            || self.externs.is_some_and(|externs| externs.contains_key(&name))
            || self.scope.surroundings().any(|class| self.schema[class].members.contains_key(&name))
    }

    /// Reports `word` if this is a static function, which has no object for it to use.
    pub(super) fn require_object(&mut self, word: Ident, what: NeedsObject) {
        if self.function.flags.contains(Flags::STATIC) {
            self.report_no_object(word, what);
        }
    }
}
