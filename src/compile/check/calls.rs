//! Everything of the form `callee(arguments)`: calls, casts, and the built-ins that look like them.
//!
//! This file tells those apart, and checks that a call is allowed where it stands. `callees` finds
//! the function that is meant, and `arguments` matches the arguments to its parameters.

use super::Checker;
use super::arguments::{WrittenArguments, class_limit};
use super::callees::FoundCallee;
use super::convert::{converted, enum_of, implicit_cost, is_castable};
use super::errors::{LatentMistake, NeedsObject};
use super::members::Qualifier;
use crate::compile::references::Declaration;
use crate::compile::tree::{Argument, Call, Kind, TypedExpr};
use crate::schema::{Flags, Function, Type};
use crate::source::{Code, Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

/// Functions that return an object of the class that is their first argument.
const FACTORIES: [&str; 3] = ["Spawn", "CreateDataObject", "LoadDataObject"];

/// Where a call stands, which decides what kinds of function it may call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallPosition {
    /// It is part of a larger expression or statement.
    Nested,
    /// It is a whole statement, and so may be latent.
    Statement,
    /// It follows `foreach`, and so must be of an iterator.
    Foreach,
}

/// What is known of a call from its text, apart from the callee.
#[derive(Clone, Copy)]
pub struct WrittenCall<'w> {
    pub arguments: WrittenArguments<'w>,
    pub span: Span,
    pub position: CallPosition,
}

impl Checker<'_> {
    /// Checks `callee(arguments)`.
    pub(super) fn call(&mut self, callee: &ast::Expr, call: WrittenCall<'_>) -> TypedExpr {
        match &callee.kind {
            ExprKind::Word(Name::ARRAY_COUNT) => self.array_count(call),
            ExprKind::Word(name) => {
                self.call_or_cast(Ident { name: *name, span: callee.span }, call)
            }
            ExprKind::Member(base, word) => self.member_call(base, *word, call),
            _ => {
                if self.expr(callee, None).ty != Type::Error {
                    self.report_not_callable(callee.span);
                }
                self.abandon_call(call)
            }
        }
    }

    /// Checks `Word(arguments)`. Where the word names both a type and a function, this is a cast
    /// if its one argument can be cast to that type.
    fn call_or_cast(&mut self, word: Ident, call: WrittenCall<'_>) -> TypedExpr {
        let schema = self.schema;
        let mut checked_first = None;
        if let [Some(only)] = call.arguments
            && let Some(ty) = self.scope.find_type(word.name)
        {
            let function = self.function_in_scope(word).map(|(_, id)| &schema[id]);
            let param_enum = function.and_then(|function| enum_of(function.params.first()?.ty));
            let value = self.expr(only, param_enum.or(enum_of(ty)));
            if function.is_none() || is_castable(schema, value.ty, ty) {
                self.scope.refer_to_type(word.span, ty);
                return self.cast(value, ty, call.span);
            }
            checked_first = Some(value);
        }
        match self.callee(None, word) {
            Some(callee) => self.function_call(callee, checked_first, call),
            None => self.abandon_call(call),
        }
    }

    /// Checks `base.Word(arguments)`.
    fn member_call(&mut self, base: &ast::Expr, word: Ident, call: WrittenCall<'_>) -> TypedExpr {
        let callee = match &base.kind {
            ExprKind::Word(Name::GLOBAL) => self.global_callee(word),
            ExprKind::Word(Name::SUPER) => self.super_callee(word),
            ExprKind::Call(inner, class) if matches!(inner.kind, ExprKind::Word(Name::SUPER)) => {
                self.named_super_callee(class, base.span, word)
            }
            _ => match self.qualifier(base) {
                Qualifier::Value(array)
                    if matches!(array.ty, Type::Array(_))
                        && matches!(word.name, Name::INSERT | Name::REMOVE) =>
                {
                    return self.splice(array, word, call);
                }
                Qualifier::Value(object) => self.callee(Some(object), word),
                Qualifier::Enum(id) => {
                    self.report_unknown_member(Type::Enum(id), word, "function");
                    None
                }
            },
        };
        match callee {
            Some(callee) => self.function_call(callee, None, call),
            None => self.abandon_call(call),
        }
    }

    /// Gives up on a call that is itself at fault, but still looks for mistakes in its arguments.
    fn abandon_call(&mut self, call: WrittenCall<'_>) -> TypedExpr {
        let tags = &self.schema.tags_by_name;
        for argument in call.arguments.iter().flatten() {
            // A tag is passed over, since it may be ambiguous only for want of a parameter's type.
            if !matches!(argument.kind, ExprKind::Word(name) if tags.contains_key(&name)) {
                self.expr(argument, None);
            }
        }
        self.faulty(call.span)
    }

    /// Checks a call whose function has been found. `checked_first` is its only argument, if that
    /// had to be checked to tell the call from a cast.
    fn function_call(
        &mut self,
        callee: FoundCallee,
        checked_first: Option<TypedExpr>,
        call: WrittenCall<'_>,
    ) -> TypedExpr {
        let function = &self.schema[callee.function];
        self.scope.refer(callee.word.span, Declaration::Function(callee.function));
        self.check_receiver(&callee);
        self.check_position(&callee, call.position);
        if !self.check_argument_count(&callee, call.arguments) {
            let unchecked = if checked_first.is_some() { &[] } else { call.arguments };
            return self.abandon_call(WrittenCall { arguments: unchecked, ..call });
        }
        let arguments = self.arguments(function, checked_first, call.arguments);
        let FoundCallee { object, function: id, dispatch, word } = callee;
        let product = self.factory_product(function, word, &arguments);
        let kind = Kind::Call(Box::new(Call { object, function: id, dispatch, arguments }));
        let value = TypedExpr::new(kind, function.returns, call.span).with_word(word.span);
        match product {
            Some(ty) if function.flags.contains(Flags::NATIVE) => TypedExpr { ty, ..value },
            // One in script, like `WeaponFire.Spawn`, could return anything, so it is cast.
            Some(ty) => converted(value, ty),
            None => value,
        }
    }

    /// The type of what a call of one of the [`FACTORIES`] makes: `Spawn(class'Pawn')` is a `Pawn`.
    fn factory_product(
        &self,
        function: &Function,
        word: Ident,
        arguments: &[Argument],
    ) -> Option<Type> {
        let text = self.scope.spelling(word.span);
        if !FACTORIES.iter().any(|name| name.eq_ignore_ascii_case(text)) {
            return None;
        }
        let product = self.schema.reference_to(class_limit(arguments)?);
        implicit_cost(self.schema, product, function.returns).is_some().then_some(product)
    }

    /// Checks that a function which is not static has an object to run on.
    fn check_receiver(&mut self, callee: &FoundCallee) {
        if self.schema[callee.function].flags.contains(Flags::STATIC) {
            return;
        }
        match callee.object.as_ref().map(|object| &object.kind) {
            None => self.require_object(callee.word, NeedsObject::Function),
            Some(Kind::Defaults(_)) => self.report_not_static(callee.word),
            Some(_) => {}
        }
    }

    /// Checks that iterators are called by `foreach` and nothing else is, and that a latent
    /// function is called where the code can wait.
    fn check_position(&mut self, callee: &FoundCallee, position: CallPosition) {
        let flags = self.schema[callee.function].flags;
        let is_iterator = flags.contains(Flags::ITERATOR);
        if is_iterator != (position == CallPosition::Foreach) {
            self.report_iterator_mismatch(callee.word, is_iterator);
        } else if flags.contains(Flags::LATENT)
            && let Some(mistake) = self.latent_mistake(callee, position)
        {
            self.report_latent_call(callee.word, mistake);
        }
    }

    /// A wait keeps only a position in the state's code, so no register may be in use across it.
    fn latent_mistake(
        &self,
        callee: &FoundCallee,
        position: CallPosition,
    ) -> Option<LatentMistake> {
        if !self.is_state_code() {
            Some(LatentMistake::InFunction)
        } else if self.enclosing_foreach().is_some() {
            Some(LatentMistake::InForeach)
        } else if callee.object.is_some() {
            Some(LatentMistake::OnOtherObject)
        } else if position != CallPosition::Statement {
            Some(LatentMistake::InExpression)
        } else {
            None
        }
    }

    /// Checks `ArrayCount(Array)`, which is a constant.
    fn array_count(&mut self, call: WrittenCall<'_>) -> TypedExpr {
        let [Some(array)] = call.arguments else {
            self.report_array_count_arguments(call.span);
            return self.faulty(call.span);
        };
        // Nothing is evaluated, so a static function may count an object's array.
        let errors_before = self.scope.errors.len();
        let array = self.expr(array, None);
        let mut reported = self.scope.errors.split_off(errors_before);
        reported.retain(|error| error.code != Code::StaticContext);
        self.scope.errors.append(&mut reported);
        match array.ty {
            Type::Fixed(_, len) => return TypedExpr::word(len, Type::Int, call.span),
            Type::Error => {}
            _ => self.report_uncountable(&array),
        }
        self.faulty(call.span)
    }

    /// Checks `array.Insert(Index, Count)` or `array.Remove(Index, Count)`.
    fn splice(&mut self, array: TypedExpr, word: Ident, call: WrittenCall<'_>) -> TypedExpr {
        let [Some(index), Some(count)] = call.arguments else {
            self.report_splice_arguments(word);
            return self.abandon_call(call);
        };
        if !self.has_writable_elements(&array) {
            self.require_assignable(&array);
        }
        let operands = [array, self.expr_as(index, Type::Int), self.expr_as(count, Type::Int)];
        let inserts = word.name == Name::INSERT;
        let kind = Kind::Splice { inserts, operands: Box::new(operands) };
        TypedExpr::new(kind, Type::Void, call.span).with_word(word.span)
    }
}
