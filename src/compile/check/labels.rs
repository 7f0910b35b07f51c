//! Labels and `goto`.
//!
//! In a function, a `goto` may come before its label. So a name gets its [`Label`] where it first
//! appears, and the jumps are checked once the whole body has been seen. In state code, the label
//! may belong to a parent state or be computed, so it is looked up by name at run time.

use super::Checker;
use super::errors::Misplaced;
use crate::compile::references::Declaration;
use crate::compile::tree::{Action, Kind, Label, TypedExpr};
use crate::schema::{Constant, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

/// A label that the script has declared, or has jumped to.
pub struct NamedLabel {
    label: Label,
    /// Where it is declared, once that has been seen.
    declared: Option<Span>,
    /// The innermost `foreach` around its declaration.
    foreach: Option<Span>,
    /// Where it is named by a `goto`.
    gotos: Vec<Span>,
}

impl Checker<'_> {
    pub(super) fn new_label(&mut self) -> Label {
        self.tree.label_count += 1;
        Label(self.tree.label_count - 1)
    }

    fn named_label(&mut self, name: Name) -> &mut NamedLabel {
        if !self.labels.contains_key(&name) {
            let label = self.new_label();
            let entry = NamedLabel { label, declared: None, foreach: None, gotos: Vec::new() };
            self.labels.insert(name, entry);
        }
        self.labels.get_mut(&name).expect("inserted above")
    }

    /// Checks `Word:`, which is a label or the `default:` of a switch.
    pub(super) fn label(&mut self, word: Ident) -> Label {
        if word.name == Name::DEFAULT && self.enclosing_switch().is_some() {
            return self.default_label(word);
        }
        let foreach = self.enclosing_foreach();
        if self.is_state_code() && foreach.is_some() {
            self.report_misplaced(word.span, Misplaced::StateLabelInForeach);
        }
        let entry = self.named_label(word.name);
        let label = entry.label;
        entry.foreach = foreach;
        if entry.declared.replace(word.span).is_some() {
            self.report_duplicate_label(word);
        }
        if self.is_state_code() {
            self.tree.state_labels.push((word.name, label));
        }
        label
    }

    fn default_label(&mut self, word: Ident) -> Label {
        let label = self.new_label();
        let switch = self.enclosing_switch().expect("the caller has found the switch");
        if switch.default.replace(label).is_some() {
            self.report_duplicate_default(word);
        }
        label
    }

    pub(super) fn goto(&mut self, target: &ast::Expr) -> Option<Action> {
        if self.is_state_code() {
            return Some(Action::GotoName(self.state_label_name(target)));
        }
        let (ExprKind::Word(name) | ExprKind::Name(name)) = target.kind else {
            self.report_computed_goto(target.span);
            return None;
        };
        let entry = self.named_label(name);
        entry.gotos.push(target.span);
        Some(Action::Goto(entry.label, target.span))
    }

    /// In state code, `goto` takes any expression of type `name`. A bare word that is no variable
    /// stands for itself.
    fn state_label_name(&mut self, target: &ast::Expr) -> TypedExpr {
        match target.kind {
            ExprKind::Word(name) if !self.is_variable(name) => {
                let name = Constant::Name(self.scope.names.text(name).into());
                TypedExpr::new(Kind::Const(name), Type::Name, target.span)
            }
            _ => self.expr_as(target, Type::Name),
        }
    }

    /// Checks, at the end of a body, that each `goto` has a label which it may jump to.
    pub(super) fn check_gotos(&mut self) {
        let labels = std::mem::take(&mut self.labels);
        for (&name, entry) in &labels {
            for &goto in &entry.gotos {
                let Some(declared) = entry.declared else {
                    let known = labels.iter().filter(|(_, entry)| entry.declared.is_some());
                    let word = Ident { name, span: goto };
                    self.report_unknown_label(word, known.map(|(&name, _)| name));
                    self.tree.is_faulty = true;
                    continue;
                };
                self.scope.refer(goto, Declaration::Label(self.scope.origin(declared)));
                if let Some(foreach) = entry.foreach
                    && !foreach.range().contains(&(goto.start as usize))
                {
                    self.report_misplaced(goto, Misplaced::GotoIntoForeach);
                }
            }
        }
    }
}
