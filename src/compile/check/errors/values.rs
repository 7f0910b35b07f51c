//! Errors about a value that has the wrong type for its place, or cannot be assigned.

use crate::compile::check::Checker;
use crate::compile::check::convert::is_castable;
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::{ClassId, FuncId, Type};
use crate::source::{Code, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

/// Why an expression cannot be assigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadOnly {
    ConstParameter,
    ConstVariable,
    /// It names an actor or a client of the scenario.
    Extern,
    Constant,
    NotAVariable,
}

impl Checker<'_> {
    pub fn report_type_mismatch(&mut self, value: &TypedExpr, to: Type) {
        let found = self.type_name(value.ty);
        let message = format!("expected `{}`, found `{found}`", self.type_name(to));
        let help = self.type_mismatch_help(value, to);
        self.error(Code::TypeMismatch, value.span, message)
            .label(format!("this is `{found}`"))
            .suggest(help);
    }

    fn type_mismatch_help(&self, value: &TypedExpr, to: Type) -> Option<String> {
        let text = self.quote(value.span);
        let wanted = self.type_name(to);
        let help = match (value.ty, to) {
            (Type::String, Type::Name) => {
                "A name goes in single quotes: `'Idle'`. Only `SetPropertyText` makes one from a \
                 string."
            }
            (Type::Name, Type::String) if matches!(value.kind, Kind::Const(_)) => {
                "A string goes in double quotes; single quotes make a name."
            }
            (Type::None, Type::Name) => "The empty name is `''`.",
            (Type::None, Type::String) => "The empty string is `\"\"`.",
            (Type::Name | Type::String, Type::Class(_)) => "A class is written `class'Name'`.",
            (Type::Int, Type::Object(_) | Type::Class(_)) => "The empty reference is `None`.",
            (Type::Class(_), Type::Object(_)) => {
                "This is the class itself. `Spawn` or `new` makes an object of it."
            }
            (Type::Enum(_), Type::Enum(_)) => {
                &format!("Use a tag of `{wanted}`, or cast: `{wanted}({text})`.")
            }
            _ if is_castable(self.schema, value.ty, to) => &format!("Cast it: `{wanted}({text})`."),
            _ => return None,
        };
        Some(help.to_owned())
    }

    pub fn report_bad_cast(&mut self, value: &TypedExpr, to: Type) {
        let message =
            format!("`{}` cannot be cast to `{}`", self.type_name(value.ty), self.type_name(to));
        let error = self.error(Code::BadCast, value.span, message);
        if value.ty == Type::String && to == Type::Name {
            error.help("Only `SetPropertyText` makes a name from a string.");
        }
    }

    pub fn report_no_value(&mut self, call: &TypedExpr) {
        let message = format!("`{}` returns no value", self.quote(call.word));
        self.error(Code::NoValue, call.word, message);
    }

    pub fn report_bad_condition(&mut self, written: &ast::Expr, value: &TypedExpr) {
        let text = self.scope.spelling(written.span);
        let has_operators = matches!(written.kind, ExprKind::Run(_));
        let help = match value.ty {
            Type::Int if value.as_word().is_some() => "Write `True` or `False`.".to_owned(),
            Type::String if let Some(help) = self.join_help(written) => help,
            Type::String if has_operators => format!("Compare it: `({text}) != \"\"`."),
            ty if ty.is_number() && has_operators => format!("Compare it: `({text}) != 0`."),
            Type::Object(_) | Type::Class(_) => format!("Write `{text} != None`."),
            Type::String => format!("Write `{text} != \"\"`."),
            Type::Name => format!("Write `{text} != ''`."),
            ty if ty.is_number() => format!("Write `{text} != 0`."),
            _ => "Compare it with something.".to_owned(),
        };
        let found = self.type_name(value.ty);
        let message = format!("a condition must be a `bool`, but this is `{found}`");
        self.error(Code::BadCondition, value.span, message).help(help);
    }

    pub fn report_not_an_array(&mut self, value: &TypedExpr) {
        let help = match value.ty {
            Type::String => "For one character, write `Mid(S, Index, 1)`.",
            _ => "Only arrays take an index.",
        };
        let message =
            format!("`{}` is `{}`, not an array", self.quote(value.span), self.type_name(value.ty));
        self.error(Code::BadArray, value.word, message).help(help);
    }

    pub fn report_new_arguments(&mut self, span: Span) {
        let message = "`new` takes an outer, a name and flags, and no more";
        self.error(Code::ArgumentCount, span, message);
    }

    pub fn report_new_actor(&mut self, span: Span, class: ClassId) {
        let name = self.schema.class_name(class);
        self.error(Code::BadNew, span, format!("`{name}` is an actor, which `new` cannot make"))
            .help(format!("Write `Spawn(class'{name}')`."));
    }

    pub fn report_new_without_class(&mut self, value: &TypedExpr) {
        let message = format!("`new` needs a class, but this is `{}`", self.type_name(value.ty));
        self.error(Code::BadNew, value.span, message);
    }

    pub fn report_not_assignable(&mut self, span: Span, reason: ReadOnly) {
        let text = self.quote(span);
        let what = match reason {
            ReadOnly::ConstParameter => "a `const` parameter",
            ReadOnly::ConstVariable => "a `const` variable",
            ReadOnly::Extern => "a name of the scenario",
            ReadOnly::Constant => "a constant",
            ReadOnly::NotAVariable => "not a variable",
        };
        let error = self.error(Code::NotAssignable, span, format!("`{text}` is {what}"));
        if let Some(setter) = setter_of(&text) {
            error.help(format!("An actor changes it with `{setter}(...)`."));
        } else if reason == ReadOnly::ConstVariable {
            error.help("Only `defaultproperties` and the engine set it.");
        }
    }

    pub fn report_static_array_assigned(&mut self, target: Span) {
        self.error(Code::BadArray, target, "a static array cannot be assigned as a whole");
    }

    pub fn report_not_a_function_name(&mut self, span: Span) {
        let message = "a delegate takes the name of a function, without parentheses";
        self.error(Code::DelegateMismatch, span, message);
    }

    pub fn report_delegate_mismatch(&mut self, word: Ident, delegate: FuncId) {
        let message = format!("`{}` does not fit the delegate", self.quote(word.span));
        let help = format!("The delegate is `{}`.", self.schema.declaration(delegate));
        self.error(Code::DelegateMismatch, word.span, message).help(help);
    }
}

/// The function that changes one of the `const` variables of `Actor`.
fn setter_of(variable: &str) -> Option<&'static str> {
    Some(match variable.to_ascii_lowercase().as_str() {
        "location" => "SetLocation",
        "rotation" => "SetRotation",
        "owner" => "SetOwner",
        "physics" => "SetPhysics",
        "drawscale" => "SetDrawScale",
        "drawtype" => "SetDrawType",
        "mesh" => "LinkMesh",
        "bcollideactors" => "SetCollision",
        "collisionradius" | "collisionheight" => "SetCollisionSize",
        _ => return None,
    })
}
