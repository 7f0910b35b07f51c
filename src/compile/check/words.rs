//! What a word means, alone or after a dot.

use super::Checker;
use crate::compile::references::Declaration;
use crate::compile::tree::{Expr, Kind, LocalRole};
use crate::compile::ut2004::engine_help;
use crate::schema::{ClassId, EnumId, FieldId, Flags, Member, Schema, Type};
use crate::source::{Code, Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

/// How many `Outer`s a `within` lookup goes through. A class may be within itself.
const OUTERS_MAX: usize = 4;

impl Checker<'_> {
    /// A word alone. `hint` is the enum that the context expects.
    pub(super) fn word(&mut self, word: Ident, hint: Option<EnumId>) -> Expr {
        let Ident { name, span } = word;
        if name == Name::SELF {
            self.require_object(word, "`Self`");
            return Expr::new(Kind::This, Type::Object(self.function.class), span);
        }
        if let Some(ty) = self
            .externs
            .and_then(|externs| externs.get(&name))
            .filter(|_| !self.local_names.contains_key(&name))
        {
            self.add_local(name, None, *ty, LocalRole::Extern);
        }
        if let Some(&id) = self.local_names.get(&name) {
            self.scope.refer_to_local(span, self.tree.locals[id.0 as usize].span);
            return Expr::new(Kind::Local(id), self.tree.locals[id.0 as usize].ty, span);
        }
        let schema = self.schema;
        if let Some((object, class)) =
            self.holder(None, self.function.class, span, |class| has_member(schema, class, name))
        {
            return self.member_of(object, class, word, span).expect("the class has that member");
        }
        match self.tags_for(name, hint)[..] {
            [(id, value)] => {
                self.scope.refer(span, Declaration::Tag(id, value));
                Expr::word(value.into(), Type::Enum(id), span)
            }
            [] => self.unknown_word(word),
            [(first, _), (second, _), ..] => {
                let (text, first, second) = (
                    self.quote(span),
                    schema.text(schema[first].name),
                    schema.text(schema[second].name),
                );
                self.error(
                    Code::UnknownVariable,
                    span,
                    format!("`{text}` is a tag of both `{first}` and `{second}`"),
                )
                .label("could be either")
                .help(format!("Say which: `{first}.{text}`."));
                self.faulty(span)
            }
        }
    }

    /// The object that a name belongs to: `object` (`None` for `self`), or an `Outer` of a `within` class.
    pub(super) fn holder(
        &self,
        mut object: Option<Expr>,
        mut class: ClassId,
        span: Span,
        has: impl Fn(ClassId) -> bool,
    ) -> Option<(Option<Expr>, ClassId)> {
        for _ in 0..OUTERS_MAX {
            if has(class) {
                return Some((object, class));
            }
            let outer = self.schema[class].within?;
            object = Some(self.field(object, class, self.schema.core.outer_field, span, span));
            class = outer;
        }
        None
    }

    /// The tags that `name` could be: one if the class or the context settles it.
    pub(super) fn tags_for(&self, name: Name, hint: Option<EnumId>) -> Vec<(EnumId, u8)> {
        let Some(all) = self.schema.tags_by_name.get(&name) else { return Vec::new() };
        let inherited = || {
            self.scope.surroundings().find_map(|class| self.schema[class].tags.get(&name).copied())
        };
        let expected = all.iter().copied().find(|&(id, _)| Some(id) == hint);
        expected.or_else(inherited).map_or_else(|| all.clone(), |tag| vec![tag])
    }

    /// Whether a bare word is a variable or a constant, which hides a type of that name.
    pub(super) fn is_variable(&self, name: Name) -> bool {
        self.local_names.contains_key(&name)
            || self.externs.is_some_and(|externs| externs.contains_key(&name))
            || self.scope.surroundings().any(|class| self.schema[class].members.contains_key(&name))
    }

    fn unknown_word(&mut self, word: Ident) -> Expr {
        let (schema, class, text) =
            (self.schema, self.function.class, self.scope.spelling(word.span));
        let habit = match text.to_ascii_lowercase().as_str() {
            "null" | "nil" | "nullptr" => Some("The empty reference is `None`.".to_owned()),
            "this" => Some("The running object is `Self`.".to_owned()),
            "super" | "global" | "static" => {
                Some(format!("`{text}` is followed by a call: `{text}.Function()`."))
            }
            "default" => Some("`default` is followed by a variable: `default.Health`.".to_owned()),
            _ if schema.find_function(class, word.name).is_some() => {
                Some(format!("To call the function, write `{text}()`."))
            }
            _ if schema.find_state(class, word.name).is_some() => {
                Some(format!("A state's name goes in single quotes: `'{text}'`."))
            }
            _ if self.scope.find_class(None, word.name).is_some() => Some(format!(
                "To name the class, write `class'{text}'`. Its static functions are behind `class'{text}'.static`."
            )),
            _ => engine_help(schema, Some(class), text),
        };
        let help = habit.or_else(|| {
            let locals = self
                .local_names
                .keys()
                .chain(self.externs.into_iter().flat_map(|externs| externs.keys()));
            let members = self
                .scope
                .surroundings()
                .flat_map(|class| schema[class].members.keys().chain(schema[class].tags.keys()));
            self.scope.similar(text, locals.chain(members).map(|&name| self.scope.names.text(name)))
        });
        let help = help.or_else(|| {
            self.scope.similar(text, schema.tags_by_name.keys().map(|&tag| schema.text(tag)))
        });
        self.scope.unknown(
            Code::UnknownVariable,
            word,
            format!("there is no variable `{text}`"),
            help,
        );
        self.faulty(word.span)
    }

    /// Reports the use of something that a static function does not have.
    pub(super) fn require_object(&mut self, word: Ident, what: &str) {
        if self.is_static() {
            self.error(
                Code::StaticContext,
                word.span,
                format!("a static function has no object, so it cannot use {what}"),
            );
        }
    }

    pub(super) fn check_access(&mut self, flags: Flags, owner: ClassId, word: Ident) {
        let class = self.function.class;
        let (allowed, kind, audience) = match flags {
            _ if flags.contains(Flags::PRIVATE) => (class == owner, "private", ""),
            _ if flags.contains(Flags::PROTECTED) => (
                self.scope.surroundings().any(|around| around == owner),
                "protected",
                " and its subclasses",
            ),
            _ => return,
        };
        if !allowed {
            let message = format!(
                "`{}` is {kind} to `{}`{audience}",
                self.quote(word.span),
                self.schema.class_name(owner)
            );
            self.error(Code::Inaccessible, word.span, message);
        }
    }

    /// A variable of an object of `class`.
    fn field(
        &self,
        object: Option<Expr>,
        class: ClassId,
        field: FieldId,
        span: Span,
        word: Span,
    ) -> Expr {
        let core = &self.schema.core;
        let ty = if field == core.class_field { Type::Class(class) } else { self.schema[field].ty };
        let object = object.filter(|object| !matches!(object.kind, Kind::This));
        let value = Expr::new(Kind::Field(object.map(Box::new), field), ty, span).called(word);
        match self.schema[class].within.filter(|_| field == core.outer_field) {
            // `new` can give an object any outer, so this one is checked.
            Some(within) => Expr::new(Kind::Convert(Box::new(value)), Type::Object(within), span),
            None => value,
        }
    }

    /// A variable, constant or delegate of `class`.
    fn member_of(
        &mut self,
        object: Option<Expr>,
        class: ClassId,
        word: Ident,
        span: Span,
    ) -> Option<Expr> {
        let schema = self.schema;
        let field = match schema.find_member(class, word.name) {
            Some(Member::Const(value, ty, origin)) => {
                self.scope.refer(word.span, Declaration::Constant(*origin));
                return Some(Expr::new(Kind::Const(value.clone()), *ty, span).called(word.span));
            }
            Some(Member::Field(field)) => *field,
            None => schema[schema.find_function(class, word.name)?].delegate?,
        };
        if object.is_none() {
            self.require_object(word, &format!("the variable `{}`", self.quote(word.span)));
        }
        self.scope.refer(word.span, Declaration::Field(field));
        self.check_access(schema[field].flags, schema[field].class, word);
        Some(self.field(object, class, field, span, word.span))
    }

    /// `base.word`.
    pub(super) fn member(&mut self, base: &ast::Expr, word: Ident, span: Span) -> Expr {
        let base = match self.base(base) {
            Base::Enum(id) => return self.tag(id, word, span),
            Base::Value(base) => base,
        };
        self.member_of_value(base, word, span)
    }

    fn member_of_value(&mut self, base: Expr, word: Ident, span: Span) -> Expr {
        let (schema, ty) = (self.schema, base.ty);
        let found = match (ty, schema.class_of_type(ty)) {
            (Type::Error, _) => return self.faulty(span),
            (Type::Array(_), _) if word.name == Name::LENGTH => {
                Some(Expr::new(Kind::Length(Box::new(base)), Type::Int, span))
            }
            (Type::Struct(id), _) if self.scope.unresolved.structs.contains(&id) => {
                return self.faulty(span);
            }
            (Type::Struct(id), _) => schema.find_struct_field(id, word.name).map(|field| {
                self.scope.refer(word.span, Declaration::Field(field));
                if schema[field].flags.contains(Flags::SELF_CONTAINED) {
                    return self.self_contained(ty, word);
                }
                // The original ignores `private` and `protected` on a struct's members.
                Expr::new(Kind::Member(Box::new(base), field), schema[field].ty, span)
                    .called(word.span)
            }),
            // A constant is the same for every object of a class.
            (Type::Class(class), _)
                if matches!(schema.find_member(class, word.name), Some(Member::Const(..))) =>
            {
                self.member_of(None, class, word, span)
            }
            (_, Some(class)) => self
                .holder(Some(base), class, span, |class| has_member(schema, class, word.name))
                .and_then(|(object, class)| self.member_of(object, class, word, span)),
            _ => None,
        };
        found.unwrap_or_else(|| self.unknown_member(ty, word, "variable"))
    }

    /// Reports the use of a member whose type is the struct `owner` itself.
    fn self_contained(&mut self, owner: Type, word: Ident) -> Expr {
        let (text, owner) = (self.quote(word.span), self.type_name(owner));
        self.error(
            Code::RecursiveStruct,
            word.span,
            format!("`{text}` cannot be used: `{owner}` would contain itself"),
        )
        .label("holds nothing")
        .help("To link values, keep them in an array and hold an index, or use objects.");
        self.faulty(word.span)
    }

    /// What stands before a dot.
    pub(super) fn base(&mut self, written: &ast::Expr) -> Base {
        let span = written.span;
        match &written.kind {
            ExprKind::Word(Name::DEFAULT | Name::STATIC) => Base::Value(Expr::new(
                Kind::Defaults(None),
                Type::Object(self.function.class),
                span,
            )),
            ExprKind::Word(name) if !self.is_variable(*name) => match self.scope.find_type(*name) {
                Some(Type::Enum(id)) => self.enum_base(id, span),
                _ => Base::Value(self.expr(written, None)),
            },
            ExprKind::Member(inner, word) => {
                if let Some(id) = self.enum_of_class(inner, word.name) {
                    self.scope.refer(inner.span, Declaration::Class(self.schema[id].class));
                    return self.enum_base(id, word.span);
                }
                let inner = match self.base(inner) {
                    Base::Enum(id) => return Base::Value(self.tag(id, *word, span)),
                    Base::Value(inner) => inner,
                };
                let (Type::Object(class) | Type::Class(class)) = inner.ty else {
                    return Base::Value(self.member_of_value(inner, *word, span));
                };
                let declared = self
                    .schema
                    .find_member(class, word.name)
                    .is_none()
                    .then(|| self.scope.type_in(class, word.name));
                match (word.name, declared.flatten()) {
                    (Name::DEFAULT | Name::STATIC, _) => {
                        let of =
                            Some(Box::new(inner)).filter(|inner| !matches!(inner.kind, Kind::This));
                        Base::Value(Expr::new(Kind::Defaults(of), Type::Object(class), span))
                    }
                    (_, Some(Type::Enum(id))) => self.enum_base(id, word.span),
                    _ => Base::Value(self.member_of_value(inner, *word, span)),
                }
            }
            _ => Base::Value(self.expr(written, None)),
        }
    }

    fn enum_base(&mut self, id: EnumId, word: Span) -> Base {
        self.scope.refer(word, Declaration::Enum(id));
        Base::Enum(id)
    }

    /// `Class.Enum`, where no variable has the class's name.
    fn enum_of_class(&self, class: &ast::Expr, name: Name) -> Option<EnumId> {
        let ExprKind::Word(class) = class.kind else { return None };
        let Type::Enum(id) = self.scope.type_in(self.scope.find_class(None, class)?, name)? else {
            return None;
        };
        (!self.is_variable(class)).then_some(id)
    }

    fn tag(&mut self, id: EnumId, word: Ident, span: Span) -> Expr {
        let tags = &self.schema[id].tags;
        match tags.iter().position(|&tag| tag == word.name) {
            Some(value) => {
                self.scope.refer(word.span, Declaration::Tag(id, value as u8));
                Expr::word(value as u32, Type::Enum(id), span)
            }
            None if word.name == Name::ENUM_COUNT => Expr::word(tags.len() as u32, Type::Int, span),
            None => {
                let (schema, text) = (self.schema, self.quote(word.span));
                let message =
                    format!("`{text}` is not a tag of `{}`", self.type_name(Type::Enum(id)));
                let help = self.scope.similar(&text, tags.iter().map(|&tag| schema.text(tag)));
                self.scope.unknown(
                    Code::UnknownMember,
                    word,
                    message,
                    help.or(Some("Use one of the tags in its declaration.".to_owned())),
                );
                self.faulty(span)
            }
        }
    }

    /// Reports that a value of type `ty` has no such variable or function (`what`).
    pub(super) fn unknown_member(&mut self, ty: Type, word: Ident, what: &str) -> Expr {
        let (schema, text) = (self.schema, self.scope.spelling(word.span));
        let names_in = |class: ClassId| {
            let declared = schema.ancestry(class).map(|class| &schema[class]);
            declared
                .flat_map(|class| class.members.keys().chain(class.functions.keys()))
                .map(|&name| schema.text(name))
        };
        let is_function = |class: ClassId| schema.find_function(class, word.name).is_some();
        let help = match ty {
            Type::Object(class) if is_function(class) => Some(format!("To call the function, write `{text}()`.")),
            Type::Object(class) if schema.find_member(class, word.name).is_some() => Some("It is a variable: leave out the parentheses.".to_owned()),
            Type::Object(class) => engine_help(schema, Some(class), text).or_else(|| self.scope.similar(text, names_in(class))),
            Type::Class(class) if is_function(class) => Some(format!("A class's functions are called through `.static.{text}()`.")),
            Type::Class(_) => Some(format!("A class's variables are read through `.default.{text}`.")),
            Type::Struct(id) => {
                let members: Vec<&str> = schema[id].fields.iter().map(|&field| schema.text(schema[field].name)).collect();
                self.scope.similar(text, members.iter().copied()).or(Some(format!("Its members are `{}`.", members.join("`, `"))))
            }
            Type::Array(_) => Some("A dynamic array has `Length`, `Insert(Index, Count)` and `Remove(Index, Count)`. To append: `A[A.Length] = Value`.".to_owned()),
            Type::Fixed(..) => Some("The length of a static array is `ArrayCount(Array)`.".to_owned()),
            Type::String => Some("Strings have functions, not members: `Len(S)`, `Mid(S, Start, Count)`, `InStr(S, Part)`.".to_owned()),
            _ => Some("Only objects, structs and dynamic arrays have members.".to_owned()),
        };
        self.scope.unknown(
            Code::UnknownMember,
            word,
            format!("`{}` has no {what} `{text}`", self.type_name(ty)),
            help,
        );
        self.faulty(word.span)
    }
}

/// Whether `class` has a variable, constant or delegate of that name.
fn has_member(schema: &Schema, class: ClassId, name: Name) -> bool {
    schema.find_member(class, name).is_some()
        || schema.find_function(class, name).is_some_and(|found| schema[found].delegate.is_some())
}

pub(super) enum Base {
    Value(Expr),
    Enum(EnumId),
}
