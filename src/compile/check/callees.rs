//! Finds the function that a call names.
//!
//! A bare name is looked for in the current state, then in the class, then in the classes that it
//! is `within`. `Global.` skips the state, and `Super.` starts one level up. The declaration that
//! is found gives the signature; which override runs is settled at run time, except after `Super`.
//!
//! A function here that gives `None` has dealt with the error, unless it says otherwise.

use super::Checker;
use super::arguments::WrittenArguments;
use crate::compile::references::Declaration;
use crate::compile::tree::{Dispatch, Kind, TypedExpr};
use crate::schema::{ClassId, FuncId, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

/// A function that has been found, and how the call reaches it.
pub struct FoundCallee {
    /// The object that it is called on, unless that is `self`.
    pub object: Option<TypedExpr>,
    pub function: FuncId,
    pub dispatch: Dispatch,
    /// Its name in the call.
    pub word: Ident,
}

impl Checker<'_> {
    /// Finds the callee of `object.Word()` or of `Word()`. Only a call minds `private` and
    /// `protected`: any function can be assigned to a delegate.
    pub(super) fn callee(&mut self, object: Option<TypedExpr>, word: Ident) -> Option<FoundCallee> {
        let (object, function) = self.function_named(object, word)?;
        self.check_access(self.schema[function].flags, self.schema[function].class, word);
        Some(FoundCallee { object, function, dispatch: Dispatch::Normal, word })
    }

    /// Finds the function `word` of `object`, or the one in scope, and the object that has it.
    pub(super) fn function_named(
        &mut self,
        object: Option<TypedExpr>,
        word: Ident,
    ) -> Option<(Option<TypedExpr>, FuncId)> {
        let Some(object) = object.filter(|object| !matches!(object.kind, Kind::This)) else {
            let found = self.function_in_scope(word);
            if found.is_none() {
                self.report_unknown_function(word);
            }
            return found;
        };
        let TypedExpr { ty, span, .. } = object;
        if ty == Type::Error {
            return None;
        }
        let class = self.schema.class_of_type(ty);
        let found = class.and_then(|class| self.function_of(Some(object), class, span, word.name));
        if found.is_none() {
            self.report_unknown_member(ty, word, "function");
        }
        found
    }

    /// Looks up a bare name, and reports nothing.
    pub(super) fn function_in_scope(&self, word: Ident) -> Option<(Option<TypedExpr>, FuncId)> {
        match self.schema.find_state_function(self.function.state, word.name) {
            Some(function) => Some((None, function)),
            None => self.function_of(None, self.function.class, word.span, self.meant_name(word)),
        }
    }

    /// The name of the function that a bare `word` calls. Only steps have `Drawn`, which is
    /// declared under another name.
    fn meant_name(&self, word: Ident) -> Name {
        let names = self.scope.names;
        let is_drawn = self.externs.is_some() && names.find("Drawn") == Some(word.name);
        is_drawn.then(|| names.find("DrawnInLastFrame")).flatten().unwrap_or(word.name)
    }

    /// Looks in `class` and in the classes that it is `within`, and reports nothing.
    fn function_of(
        &self,
        object: Option<TypedExpr>,
        class: ClassId,
        span: Span,
        name: Name,
    ) -> Option<(Option<TypedExpr>, FuncId)> {
        let find = |class| self.schema.find_function(class, name);
        let (object, class) =
            self.find_owner(object, class, span, |class| find(class).is_some())?;
        Some((object, find(class)?))
    }

    /// Finds the callee of `Global.Word()`.
    pub(super) fn global_callee(&mut self, word: Ident) -> Option<FoundCallee> {
        let class = self.function.class;
        let found = self.schema.find_function(class, word.name);
        self.callee_on_self(found, Dispatch::Global, class, word)
    }

    /// Finds the callee of `Super.Word()`.
    pub(super) fn super_callee(&mut self, word: Ident) -> Option<FoundCallee> {
        let class = self.function.class;
        let searched = self.schema[class].parent.unwrap_or(class);
        self.callee_on_self(self.super_function(word.name), Dispatch::Super, searched, word)
    }

    /// Finds the callee of `Super(Class).Word()`, where `Super(Class)` stands at `span`.
    pub(super) fn named_super_callee(
        &mut self,
        class: WrittenArguments<'_>,
        span: Span,
        word: Ident,
    ) -> Option<FoundCallee> {
        let schema = self.schema;
        let class = self.super_class(class, span)?;
        let state =
            self.function.state.and_then(|state| schema.find_state(class, schema[state].name));
        let found = schema
            .find_state_function(state, word.name)
            .or_else(|| schema.find_function(class, word.name));
        self.callee_on_self(found, Dispatch::Super, class, word)
    }

    /// Makes a callee of what was `found` in the class `searched`, or reports that nothing was.
    fn callee_on_self(
        &mut self,
        found: Option<FuncId>,
        dispatch: Dispatch,
        searched: ClassId,
        word: Ident,
    ) -> Option<FoundCallee> {
        let Some(function) = found else {
            self.report_missing_super_function(searched, word);
            return None;
        };
        Some(FoundCallee { object: None, function, dispatch, word })
    }

    /// The function that `Super.name` means. In a state, the parent state is tried first, then the
    /// parent class, then this class outside any state. The parent class is skipped if the parent
    /// state is of this same class.
    fn super_function(&self, name: Name) -> Option<FuncId> {
        let schema = self.schema;
        let class = self.function.class;
        let inherited = || schema.find_function(schema[class].parent?, name);
        let Some(state) = self.function.state else { return inherited() };
        let parent_state = schema[state].parent;
        if let Some(function) = schema.find_state_function(parent_state, name) {
            return Some(function);
        }
        let extends_own_state = parent_state.is_some_and(|parent| schema[parent].class == class);
        if !extends_own_state && let Some(function) = inherited() {
            return Some(function);
        }
        schema.find_function(class, name)
    }

    /// Finds the `C` of `Super(C)`. It need not be an ancestor: `compile::borrow` makes that safe.
    fn super_class(&mut self, arguments: WrittenArguments<'_>, span: Span) -> Option<ClassId> {
        let &[Some(ast::Expr { kind: ExprKind::Word(name), span, .. })] = arguments else {
            self.report_super_without_class(span);
            return None;
        };
        let schema = self.schema;
        let mut ancestry = schema.ancestry(self.function.class);
        if let Some(ancestor) = ancestry.find(|&class| schema[class].name == name) {
            self.scope.refer(span, Declaration::Class(ancestor));
            return Some(ancestor);
        }
        let unrelated = self.scope.class_named(None, Ident { name, span })?;
        // A step is compiled against a finished program, which can no longer be given guards.
        if self.externs.is_some() {
            self.report_not_an_ancestor(span);
            return None;
        }
        self.tree.borrows = true;
        (!self.scope.unresolved.classes.contains(&unrelated)).then_some(unrelated)
    }
}
