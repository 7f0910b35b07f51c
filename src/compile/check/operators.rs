//! Folds a flat run of operands and operators by the levels in scope, and picks each overload.

use super::Checker;
use super::convert::{COERCE_COST, converted, enum_of, implicit_cost, is_castable};
use super::joins::is_test;
use crate::compile::references::Declaration;
use crate::compile::tree::{Argument, Arithmetic, Call, Comparison, Dispatch, Expr, Kind};
use crate::schema::{EnumId, Flags, FuncId, Function, FunctionKind, Param, Type};
use crate::source::{Code, Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fixity {
    Prefix,
    Infix,
    Postfix,
}

impl Fixity {
    fn of(function: &Function) -> Fixity {
        match function.kind {
            FunctionKind::Preoperator => Fixity::Prefix,
            FunctionKind::Postoperator => Fixity::Postfix,
            _ => Fixity::Infix,
        }
    }
}

impl<'a> Checker<'a> {
    /// The overloads of an operator, the most derived first.
    fn overloads(&self, name: Name, fixity: Fixity) -> impl Iterator<Item = FuncId> + use<'a> {
        let schema = self.schema;
        let declared = schema
            .ancestry(self.function.class)
            .filter_map(move |class| schema[class].operators.get(&name));
        declared.flatten().copied().filter(move |&id| Fixity::of(&schema[id]) == fixity)
    }

    /// `terms` are those of `written`.
    pub(super) fn run(
        &mut self,
        written: &ast::Expr,
        terms: &[Term],
        mut hint: Option<EnumId>,
    ) -> Expr {
        if let Some(span) = self.stray_word(terms) {
            return self.faulty(span);
        }
        // Operands that wait for their right side, with the operator and its level.
        let mut waiting: Vec<(Expr, Ident, i32)> = Vec::new();
        let mut rest = terms;
        loop {
            let mut operand = self.operand(&mut rest, hint);
            hint = enum_of(operand.ty);
            let Some((&Term::Operator(operator), after)) = rest.split_first() else {
                return waiting.into_iter().rev().fold(operand, |right, (left, operator, _)| {
                    self.fold(written, operator, left, right)
                });
            };
            rest = after;
            let level = self.level(operator.name, operand.ty);
            while let Some((left, earlier, _)) = waiting.pop_if(|(_, _, earlier)| *earlier <= level)
            {
                operand = self.fold(written, earlier, left, operand);
            }
            waiting.push((operand, operator, level));
        }
    }

    /// Applies one operator of the run `written`, whose shape may explain why no overload fits.
    fn fold(&mut self, written: &ast::Expr, operator: Ident, left: Expr, right: Expr) -> Expr {
        let errors_before = self.scope.errors.len();
        let value = self.infix(operator, left, right);
        if self.scope.errors.len() > errors_before && is_test(self.scope.spelling(operator.span)) {
            let help = self.join_help(written);
            self.scope.errors[errors_before].suggest(help);
        }
        value
    }

    /// Reports a word that stands between two operands, but is no operator. Most often it starts
    /// the next statement, so the operands are not what they seem and are left unchecked.
    fn stray_word(&mut self, terms: &[Term]) -> Option<Span> {
        let (source, is_letter) =
            (self.scope.source, |first: char| first.is_ascii_alphabetic() || first == '_');
        let (before, word) = terms.windows(2).find_map(|pair| match pair {
            [Term::Operand(before), Term::Operator(word)]
                if source.slice(word.span).starts_with(is_letter)
                    && self.overloads(word.name, Fixity::Infix).next().is_none() =>
            {
                Some((before.span, *word))
            }
            _ => None,
        })?;
        let text = source.slice(word.span);
        let help = match text.to_ascii_lowercase().as_str() {
            "and" | "or" | "not" => "The logical operators are `&&`, `||` and `!`.",
            "mod" => "The remainder is `%`.",
            "in" => "Walk through an array with `for (I = 0; I < Items.Length; I++)`.",
            "is" | "instanceof" | "as" => {
                "Test a class with `Value.IsA('Class')`, and cast with `Class(Value)`."
            }
            _ if source.line(before.end) < source.line(word.span.start) => {
                self.error(Code::Syntax, word.span, "a `;` is missing before this")
                    .note(source, before, "add `;` after this")
                    .help("Every statement and declaration ends in `;`.");
                return Some(word.span);
            }
            _ => {
                "If a new statement starts here, a `;` is missing before it. Otherwise look for a missing `,` or operator."
            }
        };
        self.error(Code::Syntax, word.span, format!("expected `;` or an operator, found `{text}`"))
            .help(help);
        Some(word.span)
    }

    /// Takes one operand off `rest`, with its prefix and postfix operators.
    fn operand(&mut self, rest: &mut &[Term], hint: Option<EnumId>) -> Expr {
        let at = rest
            .iter()
            .position(|term| matches!(term, Term::Operand(_)))
            .expect("the grammar ends no run with a binary operator");
        let (prefixes, [Term::Operand(written), after @ ..]) = rest.split_at(at) else {
            unreachable!("found above")
        };
        *rest = after;
        let hint = hint.or_else(|| self.hint_from_right(written, after));
        let mut value = self.expr(written, hint);
        while let [Term::Operator(operator), after @ ..] = *rest {
            let has = |fixity| self.overloads(operator.name, fixity).next().is_some();
            let is_last = !after.iter().any(|term| matches!(term, Term::Operand(_)));
            if !(is_last
                || (has(Fixity::Postfix)
                    && (!has(Fixity::Infix) || matches!(after[0], Term::Operator(_)))))
            {
                break;
            }
            (value, *rest) = (self.postfix(*operator, value), after);
        }
        prefixes.iter().rev().fold(value, |value, prefix| match prefix {
            Term::Operator(operator) => self.prefix(*operator, value),
            Term::Operand(_) => unreachable!("only operators come before the first operand"),
        })
    }

    /// For `TAG == Variable`, where several enums have that tag: the enum of the variable.
    fn hint_from_right(&mut self, written: &ast::Expr, after: &[Term]) -> Option<EnumId> {
        let (ExprKind::Word(name), [_, Term::Operand(right), ..]) = (&written.kind, after) else {
            return None;
        };
        let mut root = right;
        while let ExprKind::Member(base, _) = &root.kind {
            root = base;
        }
        if !matches!(root.kind, ExprKind::Word(_)) || self.tags_for(*name, None).len() < 2 {
            return None;
        }
        let errors_before = self.scope.errors.len();
        let ty = self.expr(right, None).ty;
        self.scope.errors.truncate(errors_before);
        enum_of(ty)
    }

    /// The level of the overload whose first parameter has the type `before`, else the lowest.
    fn level(&self, name: Name, before: Type) -> i32 {
        let levels =
            self.overloads(name, Fixity::Infix).filter_map(|id| match self.schema[id].kind {
                FunctionKind::Operator(level) => {
                    Some((self.schema[id].params[0].ty != before, level))
                }
                _ => None,
            });
        levels.min().map_or(i32::MAX, |(_, level)| level)
    }

    fn prefix(&mut self, operator: Ident, operand: Expr) -> Expr {
        let span = operator.span.to(operand.span);
        match (operator.name, operand.ty, operand.as_word()) {
            (Name::MINUS, Type::Int, Some(word)) => {
                Expr::word(word.wrapping_neg(), Type::Int, span)
            }
            (Name::MINUS, Type::Float, Some(word)) => {
                Expr::word((-f32::from_bits(word)).to_bits(), Type::Float, span)
            }
            (Name::PLUS, Type::Int | Type::Float, Some(_)) => operand,
            _ => self.apply(operator, Fixity::Prefix, vec![operand], span),
        }
    }

    pub(super) fn postfix(&mut self, operator: Ident, operand: Expr) -> Expr {
        let span = operand.span.to(operator.span);
        self.apply(operator, Fixity::Postfix, vec![operand], span)
    }

    pub(super) fn infix(&mut self, operator: Ident, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        let is_exact = |id: FuncId| self.schema[id].params.iter().all(|param| param.ty == left.ty);
        let compares_structs = matches!(operator.name, Name::EQUAL | Name::NOT_EQUAL)
            && matches!(left.ty, Type::Struct(_))
            && left.ty == right.ty;
        if compares_structs && !self.overloads(operator.name, Fixity::Infix).any(is_exact) {
            let comparison =
                if operator.name == Name::EQUAL { Comparison::Equal } else { Comparison::NotEqual };
            return Expr::new(
                Kind::Compare(comparison, Box::new(left), Box::new(right)),
                Type::Bool,
                span,
            );
        }
        self.apply(operator, Fixity::Infix, vec![left, right], span)
    }

    fn operand_cost(&self, operand: &Expr, param: &Param) -> Option<u32> {
        let cost = implicit_cost(self.schema, operand.ty, param.ty);
        if param.flags.contains(Flags::OUT) {
            return cost.filter(|&cost| cost == 0 && operand.ty != Type::None);
        }
        cost.or_else(|| {
            (param.flags.contains(Flags::COERCE) && is_castable(self.schema, operand.ty, param.ty))
                .then_some(COERCE_COST)
        })
    }

    fn apply(&mut self, operator: Ident, fixity: Fixity, operands: Vec<Expr>, span: Span) -> Expr {
        let schema = self.schema;
        if operands.iter().any(|operand| operand.ty == Type::Error) {
            return self.faulty(span);
        }
        // The overload with the lowest worst cost wins, then the lowest sum.
        let mut best: Option<((u32, u32), FuncId)> = None;
        let mut is_tied = false;
        for id in self.overloads(operator.name, fixity) {
            let mut costs = operands
                .iter()
                .zip(&schema[id].params)
                .map(|(operand, param)| self.operand_cost(operand, param));
            let Some(cost) = costs.try_fold((0, 0), |(worst, sum), cost| {
                cost.map(|cost| (cost.max(worst), sum + cost))
            }) else {
                continue;
            };
            let hides = |first: FuncId| {
                schema[first]
                    .params
                    .iter()
                    .map(|param| param.ty)
                    .eq(schema[id].params.iter().map(|param| param.ty))
            };
            match best {
                Some((lowest, first)) if lowest <= cost => {
                    is_tied |= lowest == cost && !hides(first)
                }
                _ => (best, is_tied) = (Some((cost, id)), false),
            }
        }
        let Some((_, id)) = best.filter(|_| !is_tied) else {
            return self.no_operator(operator, fixity, &operands, is_tied);
        };
        let function = &schema[id];
        // The comparison that a `case` stands for has no operator in the text.
        if operands.iter().all(|operand| operand.span != operator.span) {
            self.scope.refer(operator.span, Declaration::Function(id));
        }
        if !function.flags.intersects(Flags::STATIC | Flags::NATIVE) {
            self.require_object(operator, "an operator that is not `static`");
        }
        let arguments = operands.into_iter().zip(&function.params).map(|(operand, param)| {
            match param.flags.contains(Flags::OUT) {
                true => {
                    self.require_assignable(&operand);
                    Argument::Out(operand)
                }
                false => Argument::Value(converted(operand, param.ty)),
            }
        });
        let arguments: Vec<Argument> = arguments.collect();
        let kind = match self.builtin(function) {
            Some(builtin) => builtin.node(function, arguments, operator.span),
            None => Kind::Call(Box::new(Call {
                object: None,
                function: id,
                dispatch: Dispatch::Normal,
                arguments,
            })),
        };
        Expr::new(kind, function.returns, span).called(operator.span)
    }

    fn no_operator(
        &mut self,
        operator: Ident,
        fixity: Fixity,
        operands: &[Expr],
        is_tied: bool,
    ) -> Expr {
        let symbol = self.scope.spelling(operator.span);
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        let listed = types
            .iter()
            .map(|&ty| format!("`{}`", self.type_name(ty)))
            .collect::<Vec<_>>()
            .join(" and ");
        if self.scope.unresolved.names.contains(&operator.name)
            && self.overloads(operator.name, fixity).next().is_none()
        {
            return self.faulty(operator.span);
        }
        let help = match (symbol, &types[..]) {
            _ if is_tied => Some("Cast an operand, to choose between the overloads."),
            ("+" | "+=", _) if types.contains(&Type::String) => {
                Some("Strings are joined with `$`, or with `@` for a space between.")
            }
            ("++" | "--", [Type::Float]) => Some("Write `+= 1.0` or `-= 1.0`."),
            ("&" | "|", [Type::Bool, Type::Bool]) => Some("For bools, write `&&` or `||`."),
            ("&" | "|" | "^", _) if types.contains(&Type::Bool) => {
                Some("`&`, `|` and `^` bind more loosely than `==`: put them in parentheses.")
            }
            ("==" | "!=", [Type::Name, Type::String] | [Type::String, Type::Name]) => {
                Some("A name has single quotes and a string double ones. `string(Name)` converts.")
            }
            ("==" | "!=", [Type::Array(_) | Type::Fixed(..), _]) => {
                Some("Arrays are compared one element at a time.")
            }
            ("==" | "!=", [Type::Name, Type::None]) => Some("The empty name is `''`."),
            (">", [_]) => {
                Some("There is no `->` or `<>`: write `.` for a member, and `!=` to compare.")
            }
            ("#", _) => Some("A comment starts with `//`."),
            ("!" | "&&" | "||", _) if types.iter().any(|ty| ty.is_number()) => {
                Some("A number is no `bool`: compare it with 0.")
            }
            ("&&" | "||", _) if types.iter().any(|ty| ty.is_reference()) => {
                Some("Write `Value != None`.")
            }
            ("!", [Type::Object(_) | Type::Class(_)]) => Some("Write `Value == None`."),
            _ => None,
        };
        let message = if is_tied {
            format!("several `{symbol}` operators fit {listed}")
        } else {
            format!("there is no `{symbol}` for {listed}")
        };
        self.error(Code::NoOperator, operator.span, message).suggest(help.map(str::to_owned));
        self.faulty(operator.span)
    }

    /// What a native operator of `Object` compiles to, if not to a call.
    fn builtin(&self, function: &Function) -> Option<Builtin> {
        let schema = self.schema;
        if !function.flags.contains(Flags::NATIVE) || function.class != schema.core.object {
            return None;
        }
        let symbol = schema.text(function.name);
        let (first, last, returns) =
            (function.params.first()?.ty, function.params.last()?.ty, function.returns);
        let is_vector = |ty: Type| ty == schema.vector();
        let is_scaling = is_vector(first) && last == Type::Float;
        let is_plain = first == last
            && (matches!(first, Type::Byte | Type::Int | Type::Float) || is_vector(first));
        let updates = function.params[0].flags.contains(Flags::OUT);
        let arithmetic = |symbol: &str| match symbol {
            "+" if is_plain => Some(Arithmetic::Add),
            "-" if is_plain => Some(Arithmetic::Sub),
            "*" if is_plain
                || is_scaling
                || (first == Type::Float && is_vector(last) && !updates) =>
            {
                Some(Arithmetic::Mul)
            }
            "/" if (is_plain && !is_vector(first)) || is_scaling => Some(Arithmetic::Div),
            "$" | "@" if (first, last) == (Type::String, Type::String) => {
                Some(if symbol == "$" { Arithmetic::Concat } else { Arithmetic::ConcatSpaced })
            }
            _ => None,
        };
        let is_ordered = matches!(first, Type::Int | Type::Float);
        let comparison = |comparison, fits: bool| {
            (fits && first == last && returns == Type::Bool).then_some(Builtin::Compare(comparison))
        };
        let of_type =
            |ty: Type, builtin| ((first, last, returns) == (ty, ty, ty)).then_some(builtin);
        match (Fixity::of(function), symbol) {
            (fixity @ (Fixity::Prefix | Fixity::Postfix), "++" | "--")
                if updates && matches!(first, Type::Byte | Type::Int) =>
            {
                of_type(first, Builtin::Step(arithmetic(&symbol[1..])?, fixity == Fixity::Postfix))
            }
            (Fixity::Infix, _) if updates => {
                Some(Builtin::Update(arithmetic(symbol.strip_suffix('=')?)?))
                    .filter(|_| returns == first)
            }
            (Fixity::Prefix, "!") => of_type(Type::Bool, Builtin::Not),
            (Fixity::Prefix, "~") => of_type(Type::Int, Builtin::WithMinusOne(Arithmetic::Xor)),
            (Fixity::Prefix, "-") => of_type(first, Builtin::WithMinusOne(arithmetic("*")?)),
            (Fixity::Prefix | Fixity::Postfix, _) => None,
            (_, "&&") => of_type(Type::Bool, Builtin::And),
            (_, "||") => of_type(Type::Bool, Builtin::Or),
            (_, "^^") => comparison(Comparison::NotEqual, first == Type::Bool),
            (_, "==") => comparison(Comparison::Equal, true),
            (_, "!=") => comparison(Comparison::NotEqual, true),
            (_, "<") => comparison(Comparison::Less, is_ordered),
            (_, "<=") => comparison(Comparison::LessOrEqual, is_ordered),
            (_, ">") => comparison(Comparison::Greater, is_ordered),
            (_, ">=") => comparison(Comparison::GreaterOrEqual, is_ordered),
            (_, "&") => of_type(Type::Int, Builtin::Arithmetic(Arithmetic::And)),
            (_, "|") => of_type(Type::Int, Builtin::Arithmetic(Arithmetic::Or)),
            (_, "^") => of_type(Type::Int, Builtin::Arithmetic(Arithmetic::Xor)),
            (_, "<<") => of_type(Type::Int, Builtin::Arithmetic(Arithmetic::Shl)),
            (_, ">>") => of_type(Type::Int, Builtin::Arithmetic(Arithmetic::Shr)),
            (_, ">>>") => of_type(Type::Int, Builtin::Arithmetic(Arithmetic::ShrUnsigned)),
            _ if symbol.eq_ignore_ascii_case("cross") => {
                of_type(schema.vector(), Builtin::Arithmetic(Arithmetic::Cross))
            }
            _ if symbol.eq_ignore_ascii_case("dot") => {
                (is_vector(first) && is_plain && returns == Type::Float)
                    .then_some(Builtin::Arithmetic(Arithmetic::Dot))
            }
            _ => arithmetic(symbol)
                .filter(|_| returns == if is_vector(last) { last } else { first })
                .map(Builtin::Arithmetic),
        }
    }
}

#[derive(Clone, Copy)]
enum Builtin {
    Arithmetic(Arithmetic),
    /// A prefix operator that is this binary one with -1 on its right.
    WithMinusOne(Arithmetic),
    Update(Arithmetic),
    /// `++` or `--`, and whether it gives the old value.
    Step(Arithmetic, bool),
    Compare(Comparison),
    Not,
    And,
    Or,
}

impl Builtin {
    fn node(self, function: &Function, arguments: Vec<Argument>, span: Span) -> Kind {
        let mut operands = arguments.into_iter().filter_map(|argument| match argument {
            Argument::Value(operand) | Argument::Out(operand) => Some(Box::new(operand)),
            Argument::Omitted => None,
        });
        let mut next = || operands.next().expect("an operator's operands are all given");
        let constant = |word: u32, ty: Type| Box::new(Expr::word(word, ty, span));
        match self {
            Builtin::Arithmetic(op) => Kind::Arithmetic(op, next(), next()),
            Builtin::WithMinusOne(op) if function.returns == Type::Int => {
                Kind::Arithmetic(op, next(), constant(u32::MAX, Type::Int))
            }
            Builtin::WithMinusOne(op) => {
                Kind::Arithmetic(op, next(), constant((-1.0f32).to_bits(), Type::Float))
            }
            Builtin::Update(op) => {
                Kind::Update { op, place: next(), value: next(), gives_old: false }
            }
            Builtin::Step(op, gives_old) => {
                Kind::Update { op, place: next(), value: constant(1, function.returns), gives_old }
            }
            Builtin::Compare(comparison) => Kind::Compare(comparison, next(), next()),
            Builtin::Not => Kind::Not(next()),
            Builtin::And => Kind::And(next(), next()),
            Builtin::Or => Kind::Or(next(), next()),
        }
    }
}
