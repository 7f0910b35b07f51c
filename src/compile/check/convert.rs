//! Conversions: which are implicit, which need a cast, and what each costs an overload.

use super::Checker;
use crate::compile::tree::{Expr, Kind};
use crate::schema::{ClassId, Constant, EnumId, Schema, Type};
use crate::source::{Code, Span};
use crate::syntax::ast;

/// What an explicit cast costs a `coerce` parameter.
pub const COERCE_COST: u32 = 105;

/// The cost of an implicit conversion; `None` if there is none.
pub fn implicit_cost(schema: &Schema, from: Type, to: Type) -> Option<u32> {
    let generations = |class: ClassId, ancestor: ClassId| {
        schema.descends(class, ancestor).then(|| {
            schema.ancestry(class).take_while(|&class| class != ancestor).take(100).count() as u32
        })
    };
    match (from, to) {
        _ if from == to => Some(0),
        (Type::Error, _)
        | (_, Type::Error)
        | (Type::Enum(_), Type::Byte)
        | (Type::None, Type::Object(_) | Type::Class(_)) => Some(0),
        (Type::Object(class), Type::Object(ancestor))
        | (Type::Class(class), Type::Class(ancestor)) => generations(class, ancestor),
        (Type::Class(_), Type::Object(ancestor)) => generations(schema.core.class, ancestor),
        (Type::Struct(id), Type::Struct(ancestor)) => {
            std::iter::successors(Some(id), |&id| schema[id].parent)
                .position(|id| id == ancestor)
                .map(|steps| steps as u32)
        }
        // Arrays are copied, so nothing of the wrong class can get into the original.
        (Type::Array(from), Type::Array(to)) if from.ty().is_reference() => {
            implicit_cost(schema, from.ty(), to.ty())
        }
        (Type::Byte | Type::Enum(_), Type::Int) => Some(101),
        (Type::Byte | Type::Enum(_) | Type::Int, Type::Float) => Some(103),
        (Type::Float, Type::Int | Type::Byte)
        | (Type::Int, Type::Byte)
        | (Type::Byte | Type::Int | Type::Float, Type::Enum(_)) => Some(104),
        _ => None,
    }
}

/// Whether `to(value)` is allowed for a value of type `from`.
pub fn is_castable(schema: &Schema, from: Type, to: Type) -> bool {
    let is_triple = |ty: Type| ty == schema.vector() || ty == schema.rotator();
    let is_scalar = |ty: Type| ty.is_number() || matches!(ty, Type::Bool | Type::String);
    implicit_cost(schema, from, to).is_some()
        || match (from, to) {
            (_, Type::Bool | Type::String) => {
                is_scalar(from) || is_triple(from) || from.is_reference() || from == Type::Name
            }
            (Type::Object(_) | Type::Class(_), Type::Object(_) | Type::Class(_)) => {
                implicit_cost(schema, to, from).is_some()
            }
            _ if to.is_number() => is_scalar(from),
            _ => is_triple(to) && (is_triple(from) || from == Type::String),
        }
}

pub fn enum_of(ty: Type) -> Option<EnumId> {
    if let Type::Enum(id) = ty { Some(id) } else { None }
}

/// `value` as type `to`, which the caller has found to be allowed.
pub fn converted(value: Expr, to: Type) -> Expr {
    let span = value.span;
    let folded = value.as_word().and_then(|word| match (value.ty, to) {
        (Type::Float, Type::Int) => Some(f32::from_bits(word) as i32 as u32),
        (Type::Byte | Type::Int | Type::Enum(_), Type::Float) => {
            Some((word as i32 as f32).to_bits())
        }
        (Type::Byte | Type::Int | Type::Enum(_), Type::Byte | Type::Enum(_)) => Some(word & 0xFF),
        (Type::Byte | Type::Enum(_), Type::Int)
        | (Type::None, Type::Object(_) | Type::Class(_)) => Some(word),
        _ => None,
    });
    match folded {
        _ if value.ty == to => value,
        Some(word) => Expr::word(word, to, span).called(value.word),
        None => Expr::new(Kind::Convert(Box::new(value)), to, span),
    }
}

impl Checker<'_> {
    /// Checks an expression that must convert to `to` by itself.
    pub(super) fn expr_as(&mut self, written: &ast::Expr, to: Type) -> Expr {
        let value = self.expr(written, enum_of(to));
        self.convert_written(written, value, to)
    }

    /// As [`Checker::convert`], for a `value` that was `written` so.
    pub(super) fn convert_written(&mut self, written: &ast::Expr, value: Expr, to: Type) -> Expr {
        let is_joined_test = (value.ty, to) == (Type::String, Type::Bool);
        let errors_before = self.scope.errors.len();
        let value = self.convert(value, to);
        if is_joined_test {
            let help = self.join_help(written);
            self.scope.errors[errors_before].suggest(help);
        }
        value
    }

    pub(super) fn convert(&mut self, value: Expr, to: Type) -> Expr {
        if implicit_cost(self.schema, value.ty, to).is_some() {
            self.tree.is_faulty |= to == Type::Error;
            return converted(value, to);
        }
        // The asset behind `Material'Name'` may well be a `Texture`.
        if let (Kind::Const(Constant::Asset(stated, path)), Type::Object(class)) = (&value.kind, to)
            && self.schema.descends(class, *stated)
        {
            return Expr::new(Kind::Const(Constant::Asset(class, path.clone())), to, value.span);
        }
        let (text, found, wanted) =
            (self.quote(value.span), self.type_name(value.ty), self.type_name(to));
        let help = match (value.ty, to) {
            (Type::String, Type::Name) => Some(
                "A name goes in single quotes: `'Idle'`. Only `SetPropertyText` makes one from a string.".to_owned(),
            ),
            (Type::Name, Type::String) if matches!(value.kind, Kind::Const(_)) => {
                Some("A string goes in double quotes; single quotes make a name.".to_owned())
            }
            (Type::None, Type::Name) => Some("The empty name is `''`.".to_owned()),
            (Type::None, Type::String) => Some("The empty string is `\"\"`.".to_owned()),
            (Type::Name | Type::String, Type::Class(_)) => Some("A class is written `class'Name'`.".to_owned()),
            (Type::Enum(_), Type::Enum(_)) => Some(format!("Use a tag of `{wanted}`, or cast: `{wanted}({text})`.")),
            (Type::Int, Type::Object(_) | Type::Class(_)) => Some("The empty reference is `None`.".to_owned()),
            (Type::Class(_), Type::Object(_)) => {
                Some("This is the class itself. `Spawn` or `new` makes an object of it.".to_owned())
            }
            (from, _) if is_castable(self.schema, from, to) => Some(format!("Cast it: `{wanted}({text})`.")),
            _ => None,
        };
        self.error(Code::TypeMismatch, value.span, format!("expected `{wanted}`, found `{found}`"))
            .label(format!("this is `{found}`"))
            .suggest(help);
        self.faulty(value.span)
    }

    /// `to(value)`, which stands at `span`.
    pub(super) fn cast(&mut self, value: Expr, to: Type, span: Span) -> Expr {
        if !is_castable(self.schema, value.ty, to) {
            let help = (value.ty == Type::String && to == Type::Name)
                .then(|| "Only `SetPropertyText` makes a name from a string.".to_owned());
            let message = format!(
                "`{}` cannot be cast to `{}`",
                self.type_name(value.ty),
                self.type_name(to)
            );
            self.error(Code::BadCast, value.span, message).suggest(help);
            return self.faulty(span);
        }
        // A cast of a variable is no variable, even to the type that it has.
        let value = if value.as_word().is_some() {
            converted(value, to)
        } else {
            Expr::new(Kind::Convert(Box::new(value)), to, span)
        };
        Expr { span, ..value }
    }
}
