//! Errors about statements: where they stand, their labels, and what loops and `return` are given.

use crate::compile::check::Checker;
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::Type;
use crate::source::{Code, Name, Span};
use crate::syntax::ast::Ident;

/// A statement that cannot stand where it does.
#[derive(Clone, Copy)]
pub enum Misplaced {
    Local,
    LocalInState,
    CodeBeforeLabel,
    ReturnInState,
    Break,
    Continue,
    Stop,
    Case,
    StateLabelInForeach,
    GotoIntoForeach,
}

impl Checker<'_> {
    pub fn report_misplaced(&mut self, span: Span, what: Misplaced) {
        const USE_RETURN: &str = "To leave a function, write `return`.";
        let (message, help) = match what {
            Misplaced::Local => (
                "a `local` must come before the first statement",
                "Move it to the top of the function.",
            ),
            Misplaced::LocalInState => (
                "state code has no locals",
                "Declare it with `var` in the class, or move the work into a function.",
            ),
            Misplaced::CodeBeforeLabel => {
                ("state code starts with a label", "Put `Begin:` before it.")
            }
            Misplaced::ReturnInState => {
                ("state code has nothing to `return` to", "Write `stop;` to end it.")
            }
            Misplaced::Break => ("there is no loop or `switch` to `break` out of", USE_RETURN),
            Misplaced::Continue => ("there is no loop to `continue`", USE_RETURN),
            Misplaced::Stop => ("`stop` ends state code", USE_RETURN),
            Misplaced::Case => {
                ("this `case` is not in a `switch`", "Look for a `}` too many above it.")
            }
            Misplaced::StateLabelInForeach => {
                ("a state's label cannot be inside a `foreach`", "Move it out of the loop.")
            }
            Misplaced::GotoIntoForeach => {
                ("`goto` cannot jump into a `foreach`", "Move the label out of the loop.")
            }
        };
        self.error(Code::Misplaced, span, message).help(help);
    }

    pub fn report_duplicate_local(&mut self, name: Ident) {
        let message = format!("`{}` is declared twice", self.quote(name.span));
        self.error(Code::Duplicate, name.span, message);
    }

    pub fn report_no_effect(&mut self, value: &TypedExpr) {
        let error = self.error(Code::NoEffect, value.span, "this statement does nothing");
        if matches!(value.kind, Kind::Compare(..)) {
            error.help("To assign, write one `=`.");
        }
    }

    pub fn report_missing_return_value(&mut self, span: Span) {
        let returns = self.type_name(self.function.returns);
        self.error(Code::BadReturn, span, format!("this function must return `{returns}`"));
    }

    pub fn report_unwanted_return_value(&mut self, value: Span) {
        self.error(Code::BadReturn, value, "this function is declared to return nothing")
            .help("Remove the value, or put its type before the function's name.");
    }

    pub fn report_foreach_without_call(&mut self, span: Span) {
        self.error(Code::BadIterator, span, "`foreach` needs a call of an iterator");
    }

    pub fn report_no_loop_variable(&mut self, call: Span) {
        self.error(Code::BadIterator, call, "this iterator has no variable to put its items in");
    }

    pub fn report_loop_variable_type(&mut self, variable: &TypedExpr, item: Type) {
        let item = self.type_name(item);
        let found = self.type_name(variable.ty);
        let message = format!("the loop gives `{item}`, but the variable is `{found}`");
        self.error(Code::TypeMismatch, variable.span, message)
            .help(format!("Declare the variable as `{item}`."));
    }

    pub fn report_case_type(&mut self, span: Span, found: Type, switched: Type) {
        let found = self.type_name(found);
        let switched = self.type_name(switched);
        let message = format!("this `case` is `{found}`, but the `switch` is on `{switched}`");
        self.error(Code::NoOperator, span, message)
            .label("cannot be compared")
            .help("Give each `case` a value of the switch's type.");
    }

    pub fn report_duplicate_default(&mut self, word: Ident) {
        self.error(Code::Duplicate, word.span, "this `switch` already has a `default`");
    }

    pub fn report_duplicate_label(&mut self, word: Ident) {
        let message = format!("there are two labels called `{}`", self.quote(word.span));
        self.error(Code::Duplicate, word.span, message);
    }

    pub fn report_computed_goto(&mut self, target: Span) {
        self.error(Code::UnknownLabel, target, "in a function, `goto` takes the name of a label");
    }

    pub fn report_unknown_label(&mut self, word: Ident, known: impl Iterator<Item = Name>) {
        let names = self.scope.names;
        let text = names.text(word.name);
        let help = self.scope.similar(text, known.map(|name| names.text(name)));
        let message = format!("this function has no label `{text}`");
        self.scope.unknown(Code::UnknownLabel, word, message, help);
    }
}
