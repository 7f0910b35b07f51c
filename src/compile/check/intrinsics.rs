//! The operators that compile to ops of their own, and not to calls.
//!
//! Even `+` on ints is declared in script, as a native operator of `Object`, and a game may bring
//! its own `Object`. So an operator is recognised here by its symbol and its signature. One that is
//! not recognised loses only speed: it stays a call of its native.

use crate::compile::tree::{Argument, Arithmetic, Comparison, Kind, TypedExpr};
use crate::schema::{Flags, Function, FunctionKind, Schema, Type};
use crate::source::Span;

/// Whether the native `function` needs no implementation, because it is never called.
pub fn is_intrinsic(schema: &Schema, function: &Function) -> bool {
    Intrinsic::of(schema, function).is_some()
}

/// What a recognised operator does.
#[derive(Clone, Copy)]
pub enum Intrinsic {
    Arithmetic(Arithmetic),
    /// A prefix operator that is a binary one with -1 on its right: `-A` is `A * -1`, and `~A` is
    /// `A ^ -1`.
    WithMinusOne(Arithmetic),
    /// `+=` and the like.
    Update(Arithmetic),
    /// `++` or `--`. The postfix form gives the old value.
    Increment {
        op: Arithmetic,
        gives_old: bool,
    },
    Compare(Comparison),
    Not,
    And,
    Or,
}

impl Intrinsic {
    /// What the operator `function` does, if it is one of those that need no call.
    pub fn of(schema: &Schema, function: &Function) -> Option<Intrinsic> {
        if !function.flags.contains(Flags::NATIVE) || function.class != schema.core.object {
            return None;
        }
        let first = function.params.first()?;
        let signature = OperatorSignature {
            left: first.ty,
            right: function.params.last()?.ty,
            returns: function.returns,
            updates: first.flags.contains(Flags::OUT),
            vector: schema.vector(),
        };
        let symbol = schema.text(function.name);
        match function.kind {
            FunctionKind::Preoperator => signature.prefix(symbol),
            FunctionKind::Postoperator => signature.increment(symbol, true),
            _ if signature.updates => signature.update(symbol),
            _ => signature.infix(symbol),
        }
    }

    /// Makes the node for this operator, which stands at `span` and gives a `returns`.
    pub fn node(self, returns: Type, arguments: Vec<Argument>, span: Span) -> Kind {
        let mut arguments = arguments.into_iter();
        let mut next = || match arguments.next() {
            Some(Argument::Value(operand) | Argument::Out(operand)) => Box::new(operand),
            _ => unreachable!("an operator's operands are all given"),
        };
        let constant = |word: u32, ty: Type| Box::new(TypedExpr::word(word, ty, span));
        match self {
            Intrinsic::Arithmetic(op) => Kind::Arithmetic(op, next(), next()),
            Intrinsic::WithMinusOne(op) if returns == Type::Int => {
                Kind::Arithmetic(op, next(), constant(-1i32 as u32, Type::Int))
            }
            Intrinsic::WithMinusOne(op) => {
                Kind::Arithmetic(op, next(), constant((-1.0f32).to_bits(), Type::Float))
            }
            Intrinsic::Update(op) => {
                Kind::Update { op, place: next(), value: next(), gives_old: false }
            }
            Intrinsic::Increment { op, gives_old } => {
                Kind::Update { op, place: next(), value: constant(1, returns), gives_old }
            }
            Intrinsic::Compare(comparison) => Kind::Compare(comparison, next(), next()),
            Intrinsic::Not => Kind::Not(next()),
            Intrinsic::And => Kind::And(next(), next()),
            Intrinsic::Or => Kind::Or(next(), next()),
        }
    }
}

/// The types of an operator. If it has one operand, that is both `left` and `right`.
struct OperatorSignature {
    left: Type,
    right: Type,
    returns: Type,
    /// Its left operand is `out`.
    updates: bool,
    /// The type of `Vector` in this program, to compare the others with.
    vector: Type,
}

impl OperatorSignature {
    fn prefix(&self, symbol: &str) -> Option<Intrinsic> {
        match symbol {
            "!" if self.is_all(Type::Bool) => Some(Intrinsic::Not),
            "~" if self.is_all(Type::Int) => Some(Intrinsic::WithMinusOne(Arithmetic::Xor)),
            "-" if self.is_all(self.left) => self.arithmetic("*").map(Intrinsic::WithMinusOne),
            _ => self.increment(symbol, false),
        }
    }

    fn increment(&self, symbol: &str, gives_old: bool) -> Option<Intrinsic> {
        let op = match symbol {
            "++" => Arithmetic::Add,
            "--" => Arithmetic::Sub,
            _ => return None,
        };
        let fits = self.updates && (self.is_all(Type::Byte) || self.is_all(Type::Int));
        fits.then_some(Intrinsic::Increment { op, gives_old })
    }

    fn update(&self, symbol: &str) -> Option<Intrinsic> {
        let op = self.arithmetic(symbol.strip_suffix('=')?)?;
        (self.returns == self.left).then_some(Intrinsic::Update(op))
    }

    fn infix(&self, symbol: &str) -> Option<Intrinsic> {
        if let Some(comparison) = self.comparison(symbol) {
            return Some(Intrinsic::Compare(comparison));
        }
        let on_ints = self.is_all(Type::Int);
        let on_vectors = self.left == self.vector && self.right == self.vector;
        let op = match symbol {
            "&&" if self.is_all(Type::Bool) => return Some(Intrinsic::And),
            "||" if self.is_all(Type::Bool) => return Some(Intrinsic::Or),
            "&" if on_ints => Arithmetic::And,
            "|" if on_ints => Arithmetic::Or,
            "^" if on_ints => Arithmetic::Xor,
            "<<" if on_ints => Arithmetic::Shl,
            ">>" if on_ints => Arithmetic::Shr,
            ">>>" if on_ints => Arithmetic::ShrUnsigned,
            _ if symbol.eq_ignore_ascii_case("cross") && self.is_all(self.vector) => {
                Arithmetic::Cross
            }
            _ if symbol.eq_ignore_ascii_case("dot")
                && on_vectors
                && self.returns == Type::Float =>
            {
                Arithmetic::Dot
            }
            _ => {
                let result = if self.right == self.vector { self.vector } else { self.left };
                self.arithmetic(symbol).filter(|_| self.returns == result)?
            }
        };
        Some(Intrinsic::Arithmetic(op))
    }

    fn comparison(&self, symbol: &str) -> Option<Comparison> {
        if self.left != self.right || self.returns != Type::Bool {
            return None;
        }
        let is_ordered = matches!(self.left, Type::Int | Type::Float);
        match symbol {
            "==" => Some(Comparison::Equal),
            "!=" => Some(Comparison::NotEqual),
            "^^" if self.left == Type::Bool => Some(Comparison::NotEqual),
            "<" if is_ordered => Some(Comparison::Less),
            "<=" if is_ordered => Some(Comparison::LessOrEqual),
            ">" if is_ordered => Some(Comparison::Greater),
            ">=" if is_ordered => Some(Comparison::GreaterOrEqual),
            _ => None,
        }
    }

    /// The operation of `+`, `-`, `*`, `/`, `$` or `@`, if there is an op for these operands.
    fn arithmetic(&self, symbol: &str) -> Option<Arithmetic> {
        let are = |left: Type, right: Type| self.left == left && self.right == right;
        let on_numbers =
            self.left == self.right && matches!(self.left, Type::Byte | Type::Int | Type::Float);
        let on_vectors = are(self.vector, self.vector);
        let scales_left = are(self.vector, Type::Float);
        let scales_right = are(Type::Float, self.vector) && !self.updates;
        match symbol {
            "+" if on_numbers || on_vectors => Some(Arithmetic::Add),
            "-" if on_numbers || on_vectors => Some(Arithmetic::Sub),
            "*" if on_numbers || on_vectors || scales_left || scales_right => Some(Arithmetic::Mul),
            "/" if on_numbers || scales_left => Some(Arithmetic::Div),
            "$" if are(Type::String, Type::String) => Some(Arithmetic::Concat),
            "@" if are(Type::String, Type::String) => Some(Arithmetic::ConcatSpaced),
            _ => None,
        }
    }

    /// Whether the operands and the result are all of the type `ty`.
    fn is_all(&self, ty: Type) -> bool {
        self.left == ty && self.right == ty && self.returns == ty
    }
}
