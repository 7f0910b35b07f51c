//! What a word means after a dot, and the members of objects.
//!
//! What stands before a dot is a value or an enum. `default` and `static` count as values: each is
//! the object that holds a class's defaults, so what follows is found as for any other object.
//!
//! A class that is declared `within` another also sees that one's members. The tree spells such a
//! use out, so that `Health` there becomes `Outer.Health`.

use super::Checker;
use super::errors::NeedsObject;
use crate::compile::references::Declaration;
use crate::compile::scope::WITHIN_DEPTH_MAX;
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::{ClassId, EnumId, FieldId, Flags, Member, Schema, StructId, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

/// What stands before a dot.
pub enum Qualifier {
    Value(TypedExpr),
    Enum(EnumId),
}

impl Checker<'_> {
    /// Checks `base.word`, which stands at `span`.
    pub(super) fn member(&mut self, base: &ast::Expr, word: Ident, span: Span) -> TypedExpr {
        match self.qualifier(base) {
            Qualifier::Enum(id) => self.tag(id, word, span),
            Qualifier::Value(base) => self.value_member(base, word, span),
        }
    }

    /// Checks what stands before a dot.
    pub(super) fn qualifier(&mut self, written: &ast::Expr) -> Qualifier {
        let span = written.span;
        match &written.kind {
            ExprKind::Word(Name::DEFAULT | Name::STATIC) => {
                let ty = Type::Object(self.function.class);
                Qualifier::Value(TypedExpr::new(Kind::Defaults(None), ty, span))
            }
            ExprKind::Word(name)
                if !self.is_variable(*name)
                    && let Some(Type::Enum(id)) = self.scope.find_type(*name) =>
            {
                self.enum_qualifier(id, span)
            }
            ExprKind::Member(inner, word) => self.dotted_qualifier(inner, *word, span),
            _ => Qualifier::Value(self.expr(written, None)),
        }
    }

    /// Checks `inner.word` where another dot follows it. Only there may `word` be `default`,
    /// `static` or an enum.
    fn dotted_qualifier(&mut self, inner: &ast::Expr, word: Ident, span: Span) -> Qualifier {
        if let Some(id) = self.enum_of_class(inner, word.name) {
            self.scope.refer(inner.span, Declaration::Class(self.schema[id].class));
            return self.enum_qualifier(id, word.span);
        }
        let inner = match self.qualifier(inner) {
            Qualifier::Enum(id) => return Qualifier::Value(self.tag(id, word, span)),
            Qualifier::Value(inner) => inner,
        };
        if let Type::Object(class) | Type::Class(class) = inner.ty {
            if matches!(word.name, Name::DEFAULT | Name::STATIC) {
                let kind = Kind::Defaults(unless_self(Some(inner)));
                return Qualifier::Value(TypedExpr::new(kind, Type::Object(class), span));
            }
            if self.schema.find_member(class, word.name).is_none()
                && let Some(Type::Enum(id)) = self.scope.type_in(class, word.name)
            {
                return self.enum_qualifier(id, word.span);
            }
        }
        Qualifier::Value(self.value_member(inner, word, span))
    }

    fn enum_qualifier(&mut self, id: EnumId, word: Span) -> Qualifier {
        self.scope.refer(word, Declaration::Enum(id));
        Qualifier::Enum(id)
    }

    /// Finds the enum of `Class.Enum`, unless a variable has the class's name.
    fn enum_of_class(&self, class: &ast::Expr, name: Name) -> Option<EnumId> {
        let ExprKind::Word(class_name) = class.kind else { return None };
        let class = self.scope.find_class(None, class_name)?;
        let Type::Enum(id) = self.scope.type_in(class, name)? else { return None };
        (!self.is_variable(class_name)).then_some(id)
    }

    /// Checks `Enum.TAG` or `Enum.EnumCount`.
    fn tag(&mut self, id: EnumId, word: Ident, span: Span) -> TypedExpr {
        let tags = &self.schema[id].tags;
        if let Some(value) = tags.iter().position(|&tag| tag == word.name) {
            self.scope.refer(word.span, Declaration::Tag(id, value as u8));
            return TypedExpr::word(value as u32, Type::Enum(id), span);
        }
        if word.name == Name::ENUM_COUNT {
            return TypedExpr::word(tags.len() as u32, Type::Int, span);
        }
        self.report_unknown_tag(id, word);
        self.faulty(span)
    }

    fn value_member(&mut self, base: TypedExpr, word: Ident, span: Span) -> TypedExpr {
        let schema = self.schema;
        let ty = base.ty;
        let found = match ty {
            Type::Error => return self.faulty(span),
            Type::Array(_) if word.name == Name::LENGTH => {
                Some(TypedExpr::new(Kind::Length(Box::new(base)), Type::Int, span))
            }
            Type::Struct(id) => self.struct_member(base, id, word, span),
            // A constant is the same for every object of a class.
            Type::Class(class)
                if matches!(schema.find_member(class, word.name), Some(Member::Const(..))) =>
            {
                self.class_member(None, class, word, span)
            }
            _ => match schema.class_of_type(ty) {
                Some(class) => self.object_member(Some(base), class, word, span),
                None => None,
            },
        };
        if let Some(found) = found {
            return found;
        }
        self.report_unknown_member(ty, word, "variable");
        self.faulty(word.span)
    }

    /// Finds a member of a struct. Like the original, this ignores `private` and `protected`.
    fn struct_member(
        &mut self,
        base: TypedExpr,
        id: StructId,
        word: Ident,
        span: Span,
    ) -> Option<TypedExpr> {
        if self.scope.unresolved.structs.contains(&id) {
            return Some(self.faulty(span));
        }
        let field = self.schema.find_struct_field(id, word.name)?;
        let declared = &self.schema[field];
        self.scope.refer(word.span, Declaration::Field(field));
        if declared.flags.contains(Flags::SELF_CONTAINED) {
            self.report_recursive_member(base.ty, word);
            return Some(self.faulty(word.span));
        }
        let kind = Kind::Member(Box::new(base), field);
        Some(TypedExpr::new(kind, declared.ty, span).with_word(word.span))
    }

    /// Finds a variable, constant or delegate of `object`, or of an `Outer` of it. No `object`
    /// means `self`. This reports nothing if there is no such member.
    pub(super) fn object_member(
        &mut self,
        object: Option<TypedExpr>,
        class: ClassId,
        word: Ident,
        span: Span,
    ) -> Option<TypedExpr> {
        let has_it = |class| has_member(self.schema, class, word.name);
        let (object, class) = self.find_owner(object, class, span, has_it)?;
        self.class_member(object, class, word, span)
    }

    /// Goes outwards from `object`, which is of `class`, until a class `has` what is looked for.
    /// Gives that class and its object: `object` itself, or `object.Outer`, and so on.
    pub(super) fn find_owner(
        &self,
        mut object: Option<TypedExpr>,
        mut class: ClassId,
        span: Span,
        has: impl Fn(ClassId) -> bool,
    ) -> Option<(Option<TypedExpr>, ClassId)> {
        for _ in 0..WITHIN_DEPTH_MAX {
            if has(class) {
                return Some((object, class));
            }
            let outer = self.schema[class].within?;
            object = Some(self.field(object, class, self.schema.core.outer_field, span, span));
            class = outer;
        }
        None
    }

    /// Finds a variable, constant or delegate that `class` declares or inherits.
    fn class_member(
        &mut self,
        object: Option<TypedExpr>,
        class: ClassId,
        word: Ident,
        span: Span,
    ) -> Option<TypedExpr> {
        let schema = self.schema;
        let field = match schema.find_member(class, word.name) {
            Some(Member::Const(value, ty, origin)) => {
                self.scope.refer(word.span, Declaration::Constant(*origin));
                return Some(
                    TypedExpr::new(Kind::Const(value.clone()), *ty, span).with_word(word.span),
                );
            }
            Some(Member::Field(field)) => *field,
            None => schema[schema.find_function(class, word.name)?].delegate?,
        };
        if object.is_none() {
            self.require_object(word, NeedsObject::Variable);
        }
        self.scope.refer(word.span, Declaration::Field(field));
        self.check_access(schema[field].flags, schema[field].class, word);
        Some(self.field(object, class, field, span, word.span))
    }

    /// Makes the node for a variable of an object of `class`. `Class` and `Outer` get more precise
    /// types than they are declared with.
    fn field(
        &self,
        object: Option<TypedExpr>,
        class: ClassId,
        field: FieldId,
        span: Span,
        word: Span,
    ) -> TypedExpr {
        let core = &self.schema.core;
        let ty = if field == core.class_field { Type::Class(class) } else { self.schema[field].ty };
        let value =
            TypedExpr::new(Kind::Field(unless_self(object), field), ty, span).with_word(word);
        if field == core.outer_field
            && let Some(within) = self.schema[class].within
        {
            // `new` can give an object any outer, so its class is tested at run time.
            return TypedExpr::new(Kind::Convert(Box::new(value)), Type::Object(within), span);
        }
        value
    }

    /// Reports `word` if it is a `private` or `protected` member of `owner` that is out of reach.
    pub(super) fn check_access(&mut self, flags: Flags, owner: ClassId, word: Ident) {
        if flags.contains(Flags::PRIVATE) {
            if self.function.class != owner {
                self.report_private(word, owner);
            }
        } else if flags.contains(Flags::PROTECTED)
            && !self.scope.surroundings().any(|around| around == owner)
        {
            self.report_protected(word, owner);
        }
    }
}

/// The tree leaves `Self.` out, so that `Self.Health` and `Health` are the same node.
fn unless_self(object: Option<TypedExpr>) -> Option<Box<TypedExpr>> {
    object.filter(|object| !matches!(object.kind, Kind::This)).map(Box::new)
}

/// Whether `class` has a variable, constant or delegate of that name.
fn has_member(schema: &Schema, class: ClassId, name: Name) -> bool {
    schema.find_member(class, name).is_some()
        || schema.find_function(class, name).is_some_and(|found| schema[found].delegate.is_some())
}
