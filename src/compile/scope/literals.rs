//! Turns literals into constants, for `const` declarations and for code.
//!
//! A signed number, `vect(...)` and `rot(...)` count as literals, though the parser leaves them as
//! an operator and calls. A faulty literal is reported but still gives a constant, so that the
//! caller does not also report it as something that is no literal.

use super::Scope;
use crate::compile::references::Declaration;
use crate::schema::{Constant, Type};
use crate::source::{Code, Name, Span};
use crate::syntax::ast::{Expr, ExprKind, Ident, Term};

impl Scope<'_> {
    /// The value of a literal; `None` if `expr` is something else.
    pub fn literal(&mut self, expr: &Expr) -> Option<(Constant, Type)> {
        Some(match &expr.kind {
            ExprKind::Error => (Constant::Word(0), Type::Error),
            ExprKind::Int(value) => (Constant::Word(*value as u32), Type::Int),
            ExprKind::Float(value) => (Constant::Word(value.to_bits()), Type::Float),
            ExprKind::Str(text) => (Constant::Text(text.clone()), Type::String),
            ExprKind::Name(name) => (Constant::Name(self.names.text(*name).into()), Type::Name),
            ExprKind::Word(name @ (Name::TRUE | Name::FALSE)) => {
                (Constant::Word((*name == Name::TRUE).into()), Type::Bool)
            }
            ExprKind::Word(Name::NONE) => (Constant::Word(0), Type::None),
            ExprKind::Object(class, path) => {
                self.object_literal(*class, *path).unwrap_or((Constant::Word(0), Type::Error))
            }
            ExprKind::Run(_) => match signed_number(expr)? {
                Number::Int(value) => (Constant::Word(value as u32), Type::Int),
                Number::Float(value) => (Constant::Word(value.to_bits()), Type::Float),
            },
            ExprKind::Call(callee, arguments) => match callee.kind {
                ExprKind::Word(name @ (Name::VECT | Name::ROT)) => {
                    self.triple(name == Name::VECT, expr.span, arguments)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The value of `vect(x, y, z)`, which has floats, or of `rot(pitch, yaw, roll)`, with ints.
    fn triple(
        &mut self,
        is_vector: bool,
        span: Span,
        arguments: &[Option<Expr>],
    ) -> (Constant, Type) {
        let (word, ty) =
            if is_vector { ("vect", self.schema.vector()) } else { ("rot", self.schema.rotator()) };
        let mut parts = [0; 3];
        let [Some(x), Some(y), Some(z)] = arguments else {
            self.error(Code::ArgumentCount, span, format!("`{word}` takes three numbers"))
                .help(format!("Write `{word}(1, 2, 3)`."));
            return (Constant::Triple(parts), ty);
        };
        let members = if is_vector { ["X", "Y", "Z"] } else { ["Pitch", "Yaw", "Roll"] };
        for ((part, argument), member) in parts.iter_mut().zip([x, y, z]).zip(members) {
            *part = match signed_number(argument) {
                Some(Number::Int(value)) if is_vector => (value as f32).to_bits(),
                Some(Number::Float(value)) if is_vector => value.to_bits(),
                Some(Number::Int(value)) => value as u32,
                Some(Number::Float(value)) => value as i32 as u32,
                None => {
                    let message = format!("`{word}` takes only literal numbers");
                    self.error(Code::NotConstant, argument.span, message).help(format!(
                        "Put it in a variable and assign the member: `Value.{member} = ...;`."
                    ));
                    break;
                }
            };
        }
        (Constant::Triple(parts), ty)
    }

    /// The value of `Kind'Package.Name'`, or `None` after reporting it. A class or an enum must
    /// exist. Anything else is an asset, of which only the class is checked.
    fn object_literal(&mut self, kind: Ident, path_span: Span) -> Option<(Constant, Type)> {
        let (schema, path) = (self.schema, self.spelling(path_span));
        let (prefix, last) = match path.rsplit_once('.') {
            Some((prefix, last)) => (Some(prefix.trim()), last),
            None => (None, path),
        };
        let span = Span::new(path_span.end - last.len() as u32, path_span.end);
        // A word that no script has used cannot name anything, so it gets a name that none has.
        let word = Ident { name: self.names.find(last.trim()).unwrap_or(Name(u32::MAX)), span };
        let scope = prefix.and_then(|prefix| self.names.find(prefix.rsplit('.').next()?));
        match kind.name {
            Name::CLASS => {
                let class = self.class_named(scope, word)?;
                Some((Constant::Class(class), self.unless_unresolved(Some(class), Type::Class)))
            }
            Name::ENUM => {
                let scoped = scope.and_then(|scope| self.find_scoped_type(scope, word.name));
                let Some(Type::Enum(id)) = scoped.or_else(|| self.find_type(word.name)) else {
                    let known = schema.enums.iter().map(|declared| schema.text(declared.name));
                    let help = self.similar(last, known);
                    self.unknown(
                        Code::UnknownType,
                        word,
                        format!("there is no enum `{path}`"),
                        help,
                    );
                    return None;
                };
                self.refer(span, Declaration::Enum(id));
                Some((Constant::Enum(id), Type::Object(schema.core.enumeration)))
            }
            _ => {
                let class = self.class_named(None, kind)?;
                let ty = self.unless_unresolved(Some(class), Type::Object);
                Some((Constant::Asset(class, path.trim().into()), ty))
            }
        }
    }
}

enum Number {
    Int(i32),
    Float(f32),
}

/// The value of a number with an optional sign; `None` if `expr` is anything else.
fn signed_number(expr: &Expr) -> Option<Number> {
    match &expr.kind {
        ExprKind::Int(value) => Some(Number::Int(*value)),
        ExprKind::Float(value) => Some(Number::Float(*value)),
        ExprKind::Run(terms) => match &terms[..] {
            [Term::Operator(sign), Term::Operand(number)] => {
                match (sign.name, signed_number(number)?) {
                    (Name::MINUS, Number::Int(value)) => Some(Number::Int(value.wrapping_neg())),
                    (Name::MINUS, Number::Float(value)) => Some(Number::Float(-value)),
                    (Name::PLUS, number) => Some(number),
                    _ => None,
                }
            }
            _ => None,
        },
        _ => None,
    }
}
