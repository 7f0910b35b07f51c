//! Errors about a call: what is called, where it is called, and with which arguments.

use crate::compile::check::Checker;
use crate::compile::check::callees::FoundCallee;
use crate::compile::tree::TypedExpr;
use crate::schema::{Param, Type};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::Ident;

/// Why a latent function cannot be called where it is.
#[derive(Clone, Copy)]
pub enum LatentMistake {
    InFunction,
    InForeach,
    OnOtherObject,
    InExpression,
}

impl Checker<'_> {
    pub fn report_not_callable(&mut self, callee: Span) {
        let message = format!("`{}` is not a function", self.quote(callee));
        self.error(Code::UnknownFunction, callee, message)
            .label("cannot be called")
            .help("Look for a missing operator or `;` before the `(`.");
    }

    pub fn report_not_static(&mut self, word: Ident) {
        let text = self.scope.spelling(word.span);
        let message = format!("`{text}` is not static, so a class cannot call it");
        self.error(Code::StaticContext, word.span, message)
            .help("Call it on an object, or declare it `static`.");
    }

    pub fn report_super_without_class(&mut self, span: Span) {
        self.error(Code::Syntax, span, "`Super(...)` takes the name of a class")
            .help("Write `Super.Function()`, or `Super(Ancestor).Function()`.");
    }

    pub fn report_not_an_ancestor(&mut self, class: Span) {
        let own = self.schema.class_name(self.function.class);
        let message = format!("`{}` is not an ancestor of `{own}`", self.quote(class));
        self.error(Code::UnknownClass, class, message)
            .label("not an ancestor")
            .help("Name a class that this one descends from, or move the call into a script.");
    }

    /// Reports an iterator without a `foreach`, or another function with one.
    pub fn report_iterator_mismatch(&mut self, word: Ident, is_iterator: bool) {
        let text = self.scope.spelling(word.span);
        let message = if is_iterator {
            format!("`{text}` is an iterator, which only `foreach` can use")
        } else {
            format!("`{text}` is not an iterator")
        };
        self.error(Code::BadIterator, word.span, message);
    }

    pub fn report_latent_call(&mut self, word: Ident, mistake: LatentMistake) {
        let (problem, help) = match mistake {
            LatentMistake::InFunction => ("can only be called from state code", None),
            LatentMistake::InForeach => (
                "cannot wait inside a `foreach`",
                Some("Collect the actors in an array, and loop over that with `for`."),
            ),
            LatentMistake::OnOtherObject => (
                "can only make this actor wait",
                Some("Send the other actor to a state of its own with `GotoState`."),
            ),
            LatentMistake::InExpression => {
                ("must be a statement of its own", Some("Put it on a line by itself."))
            }
        };
        let message = format!("`{}` {problem}", self.scope.spelling(word.span));
        self.error(Code::LatentCall, word.span, message).suggest(help.map(str::to_owned));
    }

    /// Reports the parameter whose argument is `missing`, or else that too many are `given`.
    pub fn report_argument_count(
        &mut self,
        callee: &FoundCallee,
        span: Span,
        given: usize,
        missing: Option<&Param>,
    ) {
        let schema = self.schema;
        let text = self.scope.spelling(callee.word.span);
        let message = match (missing, schema[callee.function].params.len()) {
            (Some(param), _) => format!("`{text}` needs a value for `{}`", schema.text(param.name)),
            (None, 0) => format!("`{text}` takes no arguments, not {given}"),
            (None, 1) => format!("`{text}` takes 1 argument, not {given}"),
            (None, count) => format!("`{text}` takes {count} arguments, not {given}"),
        };
        self.error(Code::ArgumentCount, span, message)
            .help(format!("It is declared as `{}`.", schema.declaration(callee.function)));
    }

    /// Warns that the variable at `span` is passed by value, since its type is not that of `param`.
    pub fn warn_of_lost_result(&mut self, given: Type, span: Span, param: &Param) {
        let text = self.quote(span);
        let name = self.schema.text(param.name);
        let given = self.type_name(given);
        let wanted = self.type_name(param.ty);
        let message = format!(
            "`{text}` is `{given}`, so it does not get the result of `out {wanted} {name}`"
        );
        let mut warning = Diagnostic::new(Code::LostOutArgument, self.scope.source, span, message);
        warning.help(format!("Pass a variable of type `{wanted}`, and assign `{text}` from that."));
        self.warnings.push(warning);
    }

    pub fn report_array_count_arguments(&mut self, span: Span) {
        self.error(Code::ArgumentCount, span, "`ArrayCount` takes one static array")
            .help("Write `ArrayCount(Array)`.");
    }

    pub fn report_uncountable(&mut self, value: &TypedExpr) {
        let found = self.type_name(value.ty);
        let message = format!("`ArrayCount` takes a static array, but this is `{found}`");
        self.error(Code::BadArray, value.span, message).help("A dynamic array has `.Length`.");
    }

    pub fn report_splice_arguments(&mut self, word: Ident) {
        let text = self.quote(word.span);
        self.error(Code::ArgumentCount, word.span, format!("`{text}` takes an index and a count"))
            .help(format!("Write `Array.{text}(Index, 1)`."));
    }
}
