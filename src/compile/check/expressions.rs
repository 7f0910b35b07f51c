//! Expressions other than words, calls and operators, and which of them can be assigned.

use super::Checker;
use super::words::Base;
use crate::compile::references::Declaration;
use crate::compile::tree::{Expr, Kind, LocalRole};
use crate::schema::{Constant, EnumId, FieldId, Flags, FuncId, Type};
use crate::source::{Code, Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

impl Checker<'_> {
    /// An expression whose value is used. `hint` is the enum that the context expects.
    pub(super) fn expr(&mut self, written: &ast::Expr, hint: Option<EnumId>) -> Expr {
        let value = self.any_expr(written, hint);
        if value.ty != Type::Void {
            return value;
        }
        self.error(
            Code::NoValue,
            value.word,
            format!("`{}` returns no value", self.quote(value.word)),
        );
        self.faulty(written.span)
    }

    /// An expression that may have no value.
    pub(super) fn any_expr(&mut self, written: &ast::Expr, hint: Option<EnumId>) -> Expr {
        let span = written.span;
        let value = match self.scope.literal(written) {
            Some((value, ty)) => Expr::new(Kind::Const(value), ty, span),
            None => match &written.kind {
                ExprKind::Word(name) => self.word(Ident { name: *name, span }, hint),
                ExprKind::Member(base, word) => self.member(base, *word, span),
                ExprKind::Index(base, index) => self.index(base, index, span),
                ExprKind::Call(callee, arguments) => self.call(callee, arguments, span, None),
                ExprKind::ClassCast(limit, value) => {
                    let limit =
                        self.scope.class_named(limit.scope.map(|scope| scope.name), limit.name);
                    let (ty, value) =
                        (self.scope.unless_unresolved(limit, Type::Class), self.expr(value, None));
                    self.cast(value, ty, span)
                }
                ExprKind::New(arguments, class) => self.new_object(arguments, class, span),
                ExprKind::Postfix(operand, operator) => {
                    let operand = self.expr(operand, None);
                    self.postfix(*operator, operand)
                }
                ExprKind::Run(terms) => self.run(written, terms, hint),
                _ => unreachable!("all else is a literal"),
            },
        };
        self.tree.is_faulty |= value.ty == Type::Error;
        value
    }

    pub(super) fn condition(&mut self, written: &ast::Expr) -> Expr {
        let value = self.once(|checker| checker.expr(written, None));
        let text = || self.scope.spelling(written.span);
        let is_compound = matches!(written.kind, ExprKind::Run(_));
        let help = match value.ty {
            Type::Bool | Type::Error => return value,
            Type::Int if value.as_word().is_some() => "Write `True` or `False`.".to_owned(),
            Type::String if let Some(help) = self.join_help(written) => help,
            Type::String if is_compound => format!("Compare it: `({}) != \"\"`.", text()),
            ty if ty.is_number() && is_compound => format!("Compare it: `({}) != 0`.", text()),
            Type::Object(_) | Type::Class(_) => format!("Write `{} != None`.", text()),
            Type::String => format!("Write `{} != \"\"`.", text()),
            Type::Name => format!("Write `{} != ''`.", text()),
            ty if ty.is_number() => format!("Write `{} != 0`.", text()),
            _ => "Compare it with something.".to_owned(),
        };
        self.error(
            Code::BadCondition,
            value.span,
            format!("a condition must be a `bool`, but this is `{}`", self.type_name(value.ty)),
        )
        .help(help);
        self.faulty(written.span)
    }

    fn index(&mut self, base: &ast::Expr, index: &ast::Expr, span: Span) -> Expr {
        let array = self.expr(base, None);
        let index = self.expr_as(index, Type::Int);
        match array.ty {
            Type::Array(element) | Type::Fixed(element, _) => {
                return Expr::new(
                    Kind::Index(Box::new(array), Box::new(index)),
                    element.ty(),
                    span,
                );
            }
            Type::Error => {}
            ty => {
                let help = if ty == Type::String {
                    "For one character, write `Mid(S, Index, 1)`."
                } else {
                    "Only arrays take an index."
                };
                self.error(
                    Code::BadArray,
                    array.word,
                    format!(
                        "`{}` is `{}`, not an array",
                        self.quote(array.span),
                        self.type_name(ty)
                    ),
                )
                .help(help);
            }
        }
        self.faulty(span)
    }

    fn new_object(
        &mut self,
        arguments: &[Option<ast::Expr>],
        class: &ast::Expr,
        span: Span,
    ) -> Expr {
        if arguments.len() > 3 {
            self.error(
                Code::ArgumentCount,
                span,
                "`new` takes an outer, a name and flags, and no more",
            );
        }
        let types = [Type::Object(self.schema.core.object), Type::String, Type::Int];
        let [outer, name, _flags] = [0, 1, 2].map(|index| match arguments.get(index) {
            Some(Some(argument)) => {
                let value = self.expr(argument, None);
                if index == 1 && value.ty == Type::Name {
                    self.cast(value, Type::String, argument.span)
                } else {
                    self.convert(value, types[index])
                }
            }
            _ => Expr::new(Kind::Zero, types[index], span),
        });
        // `new class'C'()` is a habit that the original accepts.
        let class = match &class.kind {
            ExprKind::Call(inner, arguments)
                if arguments.is_empty() && !self.is_function(inner) =>
            {
                inner
            }
            _ => class,
        };
        let class = self.expr(class, None);
        // A commandlet has no world to spawn in, and one of UT2004's tries `new`. It gets `None`.
        let is_commandlet = || {
            self.schema
                .ancestry(self.function.class)
                .any(|class| self.schema.class_name(class) == "Commandlet")
        };
        match class.ty {
            Type::Class(limit) if !self.schema.is_actor(limit) || is_commandlet() => {
                return Expr::new(
                    Kind::New(Box::new([outer, name, class])),
                    self.schema.reference_to(limit),
                    span,
                );
            }
            Type::Class(limit) => {
                let name = self.schema.class_name(limit);
                self.error(
                    Code::BadNew,
                    class.span,
                    format!("`{name}` is an actor, which `new` cannot make"),
                )
                .help(format!("Write `Spawn(class'{name}')`."));
            }
            Type::Error => {}
            ty => {
                _ = self.error(
                    Code::BadNew,
                    class.span,
                    format!("`new` needs a class, but this is `{}`", self.type_name(ty)),
                )
            }
        }
        self.faulty(span)
    }

    /// Whether `callee()` could be a call.
    fn is_function(&self, callee: &ast::Expr) -> bool {
        match callee.kind {
            ExprKind::Object(..) => false,
            ExprKind::Word(name) => {
                !self.is_variable(name) && self.scope.find_class(None, name).is_none()
            }
            _ => true,
        }
    }

    /// The right side of an assignment to `delegate`.
    pub(super) fn binding(&mut self, written: &ast::Expr, delegate: FuncId) -> Expr {
        let (schema, span, ty) = (self.schema, written.span, Type::Delegate(delegate));
        let (object, word) = match &written.kind {
            ExprKind::Word(Name::NONE) => return Expr::new(Kind::Zero, ty, span),
            ExprKind::Word(name) => (None, Ident { name: *name, span }),
            ExprKind::Member(base, word) if let Base::Value(object) = self.base(base) => {
                (Some(object), *word)
            }
            _ => {
                self.error(
                    Code::DelegateMismatch,
                    span,
                    "a delegate takes the name of a function, without parentheses",
                );
                return self.faulty(span);
            }
        };
        let Some((object, function)) = self.function_named(object, word) else {
            return self.faulty(span);
        };
        self.scope.refer(word.span, Declaration::Function(function));
        if !schema.same_signature(function, delegate) {
            self.error(
                Code::DelegateMismatch,
                word.span,
                format!("`{}` does not fit the delegate", self.quote(word.span)),
            )
            .help(format!("The delegate is `{}`.", schema.declaration(delegate)));
        }
        Expr::new(
            Kind::Binding(object.map(Box::new), Constant::Name(schema.text(word.name).into())),
            ty,
            span,
        )
    }

    /// Why `target` cannot be assigned: what it is, and the word that makes it so.
    pub(super) fn immutability(&self, target: &Expr) -> Option<(&'static str, Span)> {
        let is_const = |field: FieldId| self.schema[field].flags.contains(Flags::CONST);
        match &target.kind {
            Kind::Error => None,
            Kind::Local(id) => match self.tree.locals[id.0 as usize].role {
                LocalRole::Parameter { is_const: true } => {
                    Some(("a `const` parameter", target.word))
                }
                LocalRole::Extern => Some(("a name of the scenario", target.word)),
                _ => None,
            },
            Kind::Field(_, field) | Kind::Member(_, field) if is_const(*field) => {
                Some(("a `const` variable", target.word))
            }
            Kind::Field(..) => None,
            Kind::Index(array, _) | Kind::Length(array) if self.is_open_array(array) => None,
            Kind::Member(base, _) | Kind::Index(base, _) | Kind::Length(base) => {
                self.immutability(base)
            }
            Kind::Const(_) => Some(("a constant", target.word)),
            _ => Some(("not a variable", target.span)),
        }
    }

    /// The original lets scripts change the contents of a `const` dynamic array, and code that was
    /// written for it does.
    pub(super) fn is_open_array(&self, array: &Expr) -> bool {
        let Kind::Field(_, field) = array.kind else { return false };
        let is_native = self.schema[self.schema[field].class].flags.contains(Flags::NATIVE);
        matches!(array.ty, Type::Array(_)) && (is_native || self.schema.foreign_engine)
    }

    pub(super) fn require_assignable(&mut self, target: &Expr) {
        let Some((what, span)) = self.immutability(target).filter(|_| target.ty != Type::Error)
        else {
            return;
        };
        let text = self.quote(span);
        let setter = match text.to_ascii_lowercase().as_str() {
            "location" => "SetLocation",
            "rotation" => "SetRotation",
            "owner" => "SetOwner",
            "physics" => "SetPhysics",
            "drawscale" => "SetDrawScale",
            "drawtype" => "SetDrawType",
            "mesh" => "LinkMesh",
            "bcollideactors" => "SetCollision",
            "collisionradius" | "collisionheight" => "SetCollisionSize",
            _ => "",
        };
        let help = match setter {
            "" if what.contains("variable") && what.contains("const") => {
                Some("Only `defaultproperties` and the engine set it.".to_owned())
            }
            "" => None,
            _ => Some(format!("An actor changes it with `{setter}(...)`.")),
        };
        self.error(Code::NotAssignable, span, format!("`{text}` is {what}")).suggest(help);
    }
}
