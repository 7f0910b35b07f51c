//! Everything of the form `callee(arguments)`: calls, casts, and the built-ins that look like calls.

use super::Checker;
use super::convert::{converted, enum_of, implicit_cost, is_castable};
use super::words::Base;
use crate::compile::references::Declaration;
use crate::compile::tree::{Argument, Call, Dispatch, Expr, Kind};
use crate::compile::ut2004::engine_help;
use crate::schema::{ClassId, Flags, FuncId, Param, Type};
use crate::source::{Code, Diagnostic, Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

type Arguments<'a> = &'a [Option<ast::Expr>];

/// Functions that return an object of the class that is their first argument.
const FACTORIES: [&str; 3] = ["Spawn", "CreateDataObject", "LoadDataObject"];

/// A place where a call may be what it cannot be elsewhere.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Statement,
    Foreach,
}

/// A function that has been found, and how it is reached.
struct Target {
    object: Option<Expr>,
    function: FuncId,
    dispatch: Dispatch,
    word: Ident,
}

impl Checker<'_> {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        arguments: Arguments<'_>,
        span: Span,
        position: Option<Position>,
    ) -> Expr {
        // The first argument, where it had to be checked to tell a cast from a call.
        let mut first = None;
        let target = match &callee.kind {
            ExprKind::Word(Name::ARRAY_COUNT) => return self.array_count(arguments, span),
            ExprKind::Word(name) => {
                let word = Ident { name: *name, span: callee.span };
                if let ([Some(only)], Some(ty)) = (arguments, self.scope.find_type(*name)) {
                    let function =
                        self.find_bare_function(word).map(|(_, function)| &self.schema[function]);
                    let value = self.expr(
                        only,
                        function
                            .and_then(|function| enum_of(function.params.first()?.ty))
                            .or(enum_of(ty)),
                    );
                    if function.is_none() || is_castable(self.schema, value.ty, ty) {
                        self.scope.refer_to_type(word.span, ty);
                        return self.cast(value, ty, span);
                    }
                    first = Some(value);
                }
                self.callee(None, word).map(|(object, function)| Target {
                    object,
                    function,
                    dispatch: Dispatch::Normal,
                    word,
                })
            }
            ExprKind::Member(base, word) => match self.bound_target(base, *word) {
                Some(target) => target,
                None => match self.base(base) {
                    Base::Value(array)
                        if matches!(array.ty, Type::Array(_))
                            && matches!(word.name, Name::INSERT | Name::REMOVE) =>
                    {
                        return self.splice(array, *word, arguments, span);
                    }
                    Base::Value(object) => {
                        let found = self.callee(Some(object), *word);
                        found.map(|(object, function)| Target {
                            object,
                            function,
                            dispatch: Dispatch::Normal,
                            word: *word,
                        })
                    }
                    Base::Enum(id) => {
                        self.unknown_member(Type::Enum(id), *word, "function");
                        None
                    }
                },
            },
            _ => {
                if self.expr(callee, None).ty != Type::Error {
                    self.error(
                        Code::UnknownFunction,
                        callee.span,
                        format!("`{}` is not a function", self.quote(callee.span)),
                    )
                    .label("cannot be called")
                    .help("Look for a missing operator or `;` before the `(`.");
                }
                None
            }
        };
        match target {
            Some(target) => self.finish_call(target, first, arguments, span, position),
            None => self.give_up(arguments, span),
        }
    }

    /// Looks for mistakes in the arguments of a call that is itself at fault.
    fn give_up(&mut self, arguments: Arguments<'_>, span: Span) -> Expr {
        for argument in arguments.iter().flatten() {
            // A tag may be ambiguous only for want of the parameter's type.
            if !matches!(argument.kind, ExprKind::Word(name) if self.schema.tags_by_name.contains_key(&name))
            {
                self.expr(argument, None);
            }
        }
        self.faulty(span)
    }

    fn find_bare_function(&mut self, word: Ident) -> Option<(Option<Expr>, FuncId)> {
        let schema = self.schema;
        if let Some(function) = schema.find_state_function(self.function.state, word.name) {
            return Some((None, function));
        }
        let (object, class) = self.holder(None, self.function.class, word.span, |class| {
            schema.find_function(class, word.name).is_some()
        })?;
        Some((object, schema.find_function(class, word.name)?))
    }

    /// As [`Checker::function_named`], for a call. Only a call minds `private` and `protected`.
    fn callee(&mut self, object: Option<Expr>, word: Ident) -> Option<(Option<Expr>, FuncId)> {
        let (object, function) = self.function_named(object, word)?;
        self.check_access(self.schema[function].flags, self.schema[function].class, word);
        Some((object, function))
    }

    /// The function `word` of `object`, or the one in scope. `None` after reporting it.
    pub(super) fn function_named(
        &mut self,
        object: Option<Expr>,
        word: Ident,
    ) -> Option<(Option<Expr>, FuncId)> {
        let schema = self.schema;
        Some(match object.filter(|object| !matches!(object.kind, Kind::This)) {
            Some(object) if object.ty == Type::Error => return None,
            Some(object) => {
                let (ty, span, find) =
                    (object.ty, object.span, |class| schema.find_function(class, word.name));
                let holder = schema.class_of_type(ty).and_then(|class| {
                    self.holder(Some(object), class, span, |class| find(class).is_some())
                });
                match holder.and_then(|(object, class)| Some((object, find(class)?))) {
                    Some(found) => found,
                    None => {
                        self.unknown_member(ty, word, "function");
                        return None;
                    }
                }
            }
            None => self.find_bare_function(word).or_else(|| self.unknown_function(word))?,
        })
    }

    fn unknown_function<T>(&mut self, word: Ident) -> Option<T> {
        let (schema, class, text) =
            (self.schema, self.function.class, self.scope.spelling(word.span));
        if self.in_unresolved_state() {
            return None;
        }
        let mut states = schema[class].states.values().map(|&(state, _)| state);
        let help = match states
            .find(|&state| schema.find_state_function(Some(state), word.name).is_some())
        {
            Some(state) => Some(format!(
                "Only the state `{}` declares it. Declare it outside the state too.",
                schema.text(schema[state].name)
            )),
            None if self.is_variable(word.name) => Some(
                "It is a variable. An array takes its index in `[ ]`, and is walked with `for`."
                    .to_owned(),
            ),
            None if let Some(ty) = self.scope.find_type(word.name) => Some(match ty {
                _ if ty == schema.vector() => {
                    "A vector of three numbers is `vect(1, 2, 3)`.".to_owned()
                }
                _ if ty == schema.rotator() => {
                    "A rotator of three numbers is `rot(1, 2, 3)`.".to_owned()
                }
                _ => format!("It is a type, and the cast `{text}(Value)` takes one value."),
            }),
            None if text.eq_ignore_ascii_case("floor") => {
                Some("There is no `Floor`: `int(X)` cuts towards zero.".to_owned())
            }
            None if ["print", "printf", "println", "echo"]
                .iter()
                .any(|habit| habit.eq_ignore_ascii_case(text)) =>
            {
                Some("`Log(Text)` writes to the trace.".to_owned())
            }
            None => {
                engine_help(schema, Some(class), text).or_else(|| engine_help(schema, None, text))
            }
        };
        let help = help.or_else(|| {
            let in_states =
                schema.chain(self.function.state).flat_map(|state| schema[state].functions.keys());
            let known = self
                .scope
                .surroundings()
                .flat_map(|class| schema[class].functions.keys())
                .chain(in_states);
            self.scope.similar(
                text,
                known
                    .chain(schema.classes_by_name.keys())
                    .map(|&name| schema.text(name))
                    .chain(["vect", "rot"]),
            )
        });
        self.scope.unknown(
            Code::UnknownFunction,
            word,
            format!("there is no function `{text}`"),
            help,
        );
        None
    }

    /// The target of `Super.F`, `Super(C).F` or `Global.F`; the outer `None` for any other base.
    fn bound_target(&mut self, base: &ast::Expr, word: Ident) -> Option<Option<Target>> {
        let (schema, class) = (self.schema, self.function.class);
        let (dispatch, searched, found) = match &base.kind {
            ExprKind::Word(Name::GLOBAL) => {
                (Dispatch::Global, Some(class), schema.find_function(class, word.name))
            }
            ExprKind::Word(Name::SUPER) => {
                (Dispatch::Super, schema[class].parent, self.super_function(word.name))
            }
            ExprKind::Call(callee, arguments)
                if matches!(callee.kind, ExprKind::Word(Name::SUPER)) =>
            {
                let Some(ancestor) = self.super_class(arguments, base.span) else {
                    return Some(None);
                };
                let state = self
                    .function
                    .state
                    .and_then(|state| schema.find_state(ancestor, schema[state].name));
                let found = schema
                    .find_state_function(state, word.name)
                    .or_else(|| schema.find_function(ancestor, word.name));
                (Dispatch::Super, Some(ancestor), found)
            }
            _ => return None,
        };
        if found.is_none() && !self.in_unresolved_state() {
            let (searched, text) = (searched.unwrap_or(class), self.scope.spelling(word.span));
            let known = schema.ancestry(searched).flat_map(|class| schema[class].functions.keys());
            let help = engine_help(schema, Some(searched), text)
                .or_else(|| self.scope.similar(text, known.map(|&name| schema.text(name))))
                .unwrap_or("If this function overrides nothing, remove the call.".to_owned());
            let message = format!("`{}` has no function `{text}`", schema.class_name(searched));
            self.scope.unknown(Code::UnknownMember, word, message, Some(help));
        }
        Some(found.map(|function| Target { object: None, function, dispatch, word }))
    }

    fn super_function(&self, name: Name) -> Option<FuncId> {
        let (schema, class) = (self.schema, self.function.class);
        let inherited = || schema.find_function(schema[class].parent?, name);
        let Some(state) = self.function.state else { return inherited() };
        let parent = schema[state].parent;
        let extends_own = parent.is_some_and(|parent| schema[parent].class == class);
        let outside = || {
            if extends_own { None } else { inherited() }
                .or_else(|| schema.find_function(class, name))
        };
        schema.find_state_function(parent, name).or_else(outside)
    }

    /// The `C` of `Super(C)`. It need not be an ancestor: `compile::borrow` makes that safe.
    fn super_class(&mut self, arguments: Arguments<'_>, span: Span) -> Option<ClassId> {
        let [Some(ast::Expr { kind: ExprKind::Word(name), span, .. })] = arguments else {
            self.error(Code::Syntax, span, "`Super(...)` takes the name of a class")
                .help("Write `Super.Function()`, or `Super(Ancestor).Function()`.");
            return None;
        };
        let schema = self.schema;
        let ancestor =
            schema.ancestry(self.function.class).find(|&class| schema[class].name == *name);
        if let Some(ancestor) = ancestor {
            self.scope.refer(*span, Declaration::Class(ancestor));
            return Some(ancestor);
        }
        let stranger = self.scope.class_named(None, Ident { name: *name, span: *span })?;
        // A step is compiled against a finished program, whose functions cannot be guarded any more.
        if self.externs.is_some() {
            let message = format!(
                "`{}` is not an ancestor of `{}`",
                self.quote(*span),
                schema.class_name(self.function.class)
            );
            self.error(Code::UnknownClass, *span, message)
                .label("not an ancestor")
                .help("Name a class that this one descends from, or move the call into a script.");
            return None;
        }
        self.tree.borrows = true;
        Some(stranger).filter(|stranger| !self.scope.unresolved.classes.contains(stranger))
    }

    fn finish_call(
        &mut self,
        target: Target,
        mut first: Option<Expr>,
        written: Arguments<'_>,
        span: Span,
        position: Option<Position>,
    ) -> Expr {
        let Target { object, function: id, dispatch, word } = target;
        let (schema, text) = (self.schema, self.scope.spelling(word.span));
        let function = &schema[id];
        self.scope.refer(word.span, Declaration::Function(id));
        if !function.flags.contains(Flags::STATIC) {
            match object.as_ref().map(|object| &object.kind) {
                None => self.require_object(word, &format!("the function `{text}`")),
                Some(Kind::Defaults(_)) => {
                    self.error(
                        Code::StaticContext,
                        word.span,
                        format!("`{text}` is not static, so a class cannot call it"),
                    )
                    .help("Call it on an object, or declare it `static`.");
                }
                Some(_) => {}
            }
        }
        self.check_position(function.flags, object.is_some(), word, position);
        let given = written.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let missing = function.params.iter().enumerate().find(|(index, param)| {
            !param.flags.contains(Flags::OPTIONAL)
                && written.get(*index).is_none_or(Option::is_none)
        });
        if given > function.params.len() || missing.is_some() {
            let extra =
                written.iter().skip(function.params.len()).flatten().next().map(|extra| extra.span);
            let message = match missing {
                Some((_, param)) => {
                    format!("`{text}` needs a value for `{}`", schema.text(param.name))
                }
                None => format!(
                    "`{text}` takes {}, not {given}",
                    count_of_arguments(function.params.len())
                ),
            };
            self.error(Code::ArgumentCount, extra.unwrap_or(word.span), message)
                .help(format!("It is declared as `{}`.", schema.declaration(id)));
            return self.give_up(if first.is_some() { &[] } else { written }, span);
        }
        let is_iterator = function.flags.contains(Flags::ITERATOR);
        let arguments =
            function.params.iter().enumerate().map(|(index, param)| match written.get(index) {
                Some(Some(argument)) => {
                    let value =
                        first.take().unwrap_or_else(|| self.expr(argument, enum_of(param.ty)));
                    // `foreach` takes its variable out of the call, and checks it.
                    if is_iterator && is_item(param) {
                        Argument::Out(value)
                    } else {
                        self.argument(argument, value, param)
                    }
                }
                _ => Argument::Omitted,
            });
        let arguments: Vec<Argument> = arguments.collect();
        let is_factory = FACTORIES.iter().any(|name| name.eq_ignore_ascii_case(text));
        let made = arguments
            .first()
            .and_then(Argument::expr)
            .and_then(limiter)
            .map(|class| schema.reference_to(class));
        let made = made
            .filter(|&made| is_factory && implicit_cost(schema, made, function.returns).is_some());
        let call = |ty| {
            Expr::new(
                Kind::Call(Box::new(Call { object, function: id, dispatch, arguments })),
                ty,
                span,
            )
            .called(word.span)
        };
        match made {
            Some(made) if function.flags.contains(Flags::NATIVE) => call(made),
            // A script's own, like `WeaponFire.Spawn`, could return anything, so its result is checked.
            Some(made) => converted(call(function.returns), made),
            None => call(function.returns),
        }
    }

    fn check_position(
        &mut self,
        flags: Flags,
        has_object: bool,
        word: Ident,
        position: Option<Position>,
    ) {
        let text = self.scope.spelling(word.span);
        if flags.contains(Flags::ITERATOR) != (position == Some(Position::Foreach)) {
            let problem = if flags.contains(Flags::ITERATOR) {
                "is an iterator, which only `foreach` can use"
            } else {
                "is not an iterator"
            };
            self.error(Code::BadIterator, word.span, format!("`{text}` {problem}"));
        } else if flags.contains(Flags::LATENT) {
            let (problem, help) = match position {
                _ if !self.is_state_code() => ("can only be called from state code", None),
                _ if self.flow.in_foreach() => (
                    "cannot wait inside a `foreach`",
                    Some("Collect the actors in an array, and loop over that with `for`."),
                ),
                _ if has_object => (
                    "can only make this actor wait",
                    Some("Send the other actor to a state of its own with `GotoState`."),
                ),
                Some(Position::Statement) => return,
                _ => ("must be a statement of its own", Some("Put it on a line by itself.")),
            };
            self.error(Code::LatentCall, word.span, format!("`{text}` {problem}"))
                .suggest(help.map(str::to_owned));
        }
    }

    fn argument(&mut self, written: &ast::Expr, value: Expr, param: &Param) -> Argument {
        let is_byte = |ty: Type| matches!(ty, Type::Byte | Type::Enum(_));
        let fits_exactly = value.ty == param.ty
            || (is_byte(value.ty)
                && is_byte(param.ty)
                && implicit_cost(self.schema, value.ty, param.ty).is_some());
        let is_out_variable =
            param.flags.contains(Flags::OUT) && self.immutability(&value).is_none();
        if is_out_variable && fits_exactly {
            return Argument::Out(value);
        }
        let (given, span) = (value.ty, value.span);
        let value =
            if param.flags.contains(Flags::COERCE) && is_castable(self.schema, given, param.ty) {
                converted(value, param.ty)
            } else {
                self.convert_written(written, value, param.ty)
            };
        if is_out_variable && given != Type::Error && value.ty != Type::Error {
            self.warn_of_lost_result(given, span, param);
        }
        Argument::Value(value)
    }

    /// Warns that the variable at `span` is passed by value, because its type is not that of `param`.
    fn warn_of_lost_result(&mut self, given: Type, span: Span, param: &Param) {
        let (text, name) = (self.quote(span), self.schema.text(param.name));
        let (given, wanted) = (self.type_name(given), self.type_name(param.ty));
        let message = format!(
            "`{text}` is `{given}`, so it does not get the result of `out {wanted} {name}`"
        );
        let mut warning = Diagnostic::new(Code::LostOutArgument, self.scope.source, span, message);
        warning.help(format!("Pass a variable of type `{wanted}`, and assign `{text}` from that."));
        self.warnings.push(warning);
    }

    fn array_count(&mut self, arguments: Arguments<'_>, span: Span) -> Expr {
        let [Some(array)] = arguments else {
            self.error(Code::ArgumentCount, span, "`ArrayCount` takes one static array")
                .help("Write `ArrayCount(Array)`.");
            return self.faulty(span);
        };
        // Nothing is evaluated, so a static function may count an object's array.
        let errors_before = self.scope.errors.len();
        let array = self.expr(array, None);
        let reported = self.scope.errors.split_off(errors_before);
        self.scope
            .errors
            .extend(reported.into_iter().filter(|error| error.code != Code::StaticContext));
        match array.ty {
            Type::Fixed(_, len) => return Expr::word(len, Type::Int, span),
            Type::Error => {}
            ty => {
                self.error(
                    Code::BadArray,
                    array.span,
                    format!(
                        "`ArrayCount` takes a static array, but this is `{}`",
                        self.type_name(ty)
                    ),
                )
                .help("A dynamic array has `.Length`.");
            }
        }
        self.faulty(span)
    }

    fn splice(&mut self, array: Expr, word: Ident, arguments: Arguments<'_>, span: Span) -> Expr {
        let [Some(index), Some(count)] = arguments else {
            let text = self.quote(word.span);
            self.error(
                Code::ArgumentCount,
                word.span,
                format!("`{text}` takes an index and a count"),
            )
            .help(format!("Write `Array.{text}(Index, 1)`."));
            return self.give_up(arguments, span);
        };
        if !self.is_open_array(&array) {
            self.require_assignable(&array);
        }
        let operands =
            Box::new([array, self.expr_as(index, Type::Int), self.expr_as(count, Type::Int)]);
        Expr::new(Kind::Splice { inserts: word.name == Name::INSERT, operands }, Type::Void, span)
            .called(word.span)
    }
}

/// Whether a parameter of an iterator is one that receives objects.
pub fn is_item(param: &Param) -> bool {
    param.flags.contains(Flags::OUT) && param.ty.is_reference()
}

/// `C`, for a value that was a `class<C>` before it became an argument.
pub fn limiter(value: &Expr) -> Option<ClassId> {
    match (&value.kind, value.ty) {
        (Kind::Convert(inner), Type::Class(stated)) if inner.span == value.span => {
            limiter(inner).or(Some(stated))
        }
        (_, Type::Class(class)) => Some(class),
        _ => None,
    }
}

fn count_of_arguments(count: usize) -> String {
    match count {
        0 => "no arguments".to_owned(),
        1 => "1 argument".to_owned(),
        _ => format!("{count} arguments"),
    }
}
