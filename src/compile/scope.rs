//! What declarations and code both need: types, literals and array sizes as seen from a class.

use std::sync::Arc;

use super::builtin::ABILITIES;
use super::references::{Declaration, References};
use super::ut2004::engine_help;
use crate::schema::{ClassId, Constant, Flags, Member, Origin, Schema, StateId, StructId, Type};
use crate::source::{Code, Diagnostic, Name, Names, Set, Source, Span, did_you_mean};
use crate::syntax::ast::{Expr, ExprKind, Ident, Term, TypeRef};

/// The most elements in a static array. UT2004's largest has 2,048.
const FIXED_LEN_MAX: u32 = 65_535;

/// Errors after this many get no suggestion. No one reads that far.
const SUGGESTIONS_MAX: usize = 500;

/// What earlier errors have made unknowable, so that nothing more is said of it.
#[derive(Default)]
pub struct Unresolved {
    /// Words in declarations that did not parse.
    pub names: Set<Name>,
    /// Classes whose ancestors or declarations are not all known.
    pub classes: Set<ClassId>,
    /// Structs and states whose parents are not known.
    pub structs: Set<StructId>,
    pub states: Set<StateId>,
}

pub struct Scope<'a> {
    pub schema: &'a Schema,
    /// The schema's names, and those of the text being compiled.
    pub names: &'a Names,
    pub class: ClassId,
    pub source: &'a Arc<Source>,
    pub unresolved: &'a Unresolved,
    pub errors: &'a mut Vec<Diagnostic>,
    pub references: &'a mut References,
}

/// Modifiers by the kind of declaration that takes them.
pub type Modifiers = &'static [(&'static str, Flags)];

impl<'a> Scope<'a> {
    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, self.source, span, message));
        self.errors.last_mut().expect("just pushed")
    }

    /// `span` of the text that is being compiled.
    pub fn origin(&self, span: Span) -> Origin {
        Origin { source: self.source.id, span }
    }

    /// Notes that the word at `span` means `target`.
    pub fn refer(&mut self, span: Span, target: Declaration) {
        self.references.note(self.origin(span), target);
    }

    /// Notes that the word at `span` names `ty`, unless that is one of the language's own types.
    pub fn refer_to_type(&mut self, span: Span, ty: Type) {
        if let Some(target) = Declaration::of_type(self.schema, ty) {
            self.refer(span, target);
        }
    }

    /// Notes that the word at `span` means a local, unless no script has declared that.
    pub fn refer_to_local(&mut self, span: Span, declared: Option<Span>) {
        if let Some(declared) = declared {
            self.refer(span, Declaration::Local(self.origin(declared)));
        }
    }

    /// Reports an unknown name, unless an earlier error may be why it is unknown.
    pub fn unknown(&mut self, code: Code, word: Ident, message: String, help: Option<String>) {
        if !self.unresolved.names.contains(&word.name) {
            self.error(code, word.span, message).suggest(help);
        }
    }

    /// "Did you mean", unless errors are so many that searching for each would take long.
    pub fn similar<'w>(
        &self,
        wrong: &str,
        known: impl IntoIterator<Item = &'w str>,
    ) -> Option<String> {
        (self.errors.len() < SUGGESTIONS_MAX).then(|| did_you_mean(wrong, known)).flatten()
    }

    pub fn spelling(&self, span: Span) -> &'a str {
        self.source.slice(span)
    }

    /// The class and its ancestors, then those of its `within` class, and so on outwards.
    pub fn surroundings(&self) -> impl Iterator<Item = ClassId> + use<'a> {
        let schema = self.schema;
        // A class may be within itself, so the walk is cut short.
        let nested =
            std::iter::successors(Some(self.class), move |&class| schema[class].within).take(4);
        nested.flat_map(|class| schema.ancestry(class))
    }

    pub fn flags(&mut self, words: &[Ident], known: Modifiers, what: &str) -> Flags {
        let mut flags = Flags::empty();
        for word in words {
            let text = self.spelling(word.span);
            match known.iter().find(|(modifier, _)| modifier.eq_ignore_ascii_case(text)) {
                Some((_, effect)) => flags |= *effect,
                None => {
                    let habit = match text.to_ascii_lowercase().as_str() {
                        "ref" | "inout" => {
                            Some("A parameter that the function can change is `out`.")
                        }
                        "virtual" | "override" => {
                            Some("Remove it: any function that is not `final` can be overridden.")
                        }
                        "reliable" | "unreliable" | "server" | "client" => Some(
                            "That is Unreal Engine 3. Name the function in a block instead: \
                             `replication { reliable if (Role < ROLE_Authority) ToServer; }`, \
                             or with `Role == ROLE_Authority` for a call to a client.",
                        ),
                        "static" => Some(
                            "Only functions are static. `default.Name` is one value for the whole class.",
                        ),
                        _ => None,
                    };
                    let help = habit.map(str::to_owned).or_else(|| {
                        self.similar(text, known.iter().map(|(modifier, _)| *modifier))
                    });
                    self.error(
                        Code::UnknownModifier,
                        word.span,
                        format!("`{text}` is not a modifier of {what}"),
                    )
                    .suggest(help);
                }
            }
        }
        flags
    }

    pub fn find_class(&self, package: Option<Name>, name: Name) -> Option<ClassId> {
        self.schema.find_class(package, name, Some(self.class))
    }

    /// The class that `Name` or `Package.Name` means. `None` after reporting it.
    pub fn class_named(&mut self, package: Option<Name>, word: Ident) -> Option<ClassId> {
        // Exported scripts sometimes name the package that a class used to be in.
        let found =
            self.find_class(package, word.name).or_else(|| self.find_class(None, word.name));
        if let Some(class) = found {
            self.refer(word.span, Declaration::Class(class));
        } else {
            let (schema, text) = (self.schema, self.spelling(word.span));
            let similar =
                || self.similar(text, schema.class_ids().map(|class| schema.class_name(class)));
            let help = engine_help(schema, None, text).or_else(similar);
            self.unknown(Code::UnknownClass, word, format!("there is no class `{text}`"), help);
        }
        found
    }

    /// `found`, or the error type if nothing is known about that class.
    pub fn unless_unresolved(
        &self,
        class: Option<ClassId>,
        ty: impl FnOnce(ClassId) -> Type,
    ) -> Type {
        class.filter(|class| !self.unresolved.classes.contains(class)).map_or(Type::Error, ty)
    }

    /// The type that one word names.
    pub fn find_type(&self, name: Name) -> Option<Type> {
        let schema = self.schema;
        let simple = match name {
            Name::BYTE => Type::Byte,
            Name::INT => Type::Int,
            Name::FLOAT => Type::Float,
            Name::BOOL => Type::Bool,
            Name::STRING => Type::String,
            Name::NAME => Type::Name,
            Name::POINTER => Type::Pointer,
            Name::CLASS => Type::Class(schema.core.object),
            _ => {
                let declared = schema.types_by_name.get(&name);
                let visible = |owner: ClassId| {
                    schema[owner].types.get(&name).copied().filter(|_| !self.is_hidden(owner, name))
                };
                let near = declared.and_then(|_| self.surroundings().find_map(visible));
                let class = || {
                    Some(self.unless_unresolved(Some(self.find_class(None, name)?), Type::Object))
                };
                return near.or_else(class).or_else(|| self.nearest_type(declared?));
            }
        };
        Some(simple)
    }

    /// Whether a class hides the struct or enum `name` of `owner`. Whoever writes a class `Box` means
    /// that one. Of a game's types, only those of `Object` give way.
    fn is_hidden(&self, owner: ClassId, name: Name) -> bool {
        let schema = self.schema;
        let Some(class) = self.find_class(None, name) else { return false };
        let is_users = schema[self.class].own && schema[class].own && !schema[owner].own;
        if owner != schema.core.object {
            return is_users && !schema.foreign_engine;
        }
        let package = schema[class].package;
        is_users || (package == schema[self.class].package && package != schema[owner].package)
    }

    /// Of several structs or enums of one name: that in this package, else the first that is not
    /// one of `Abilities`, which must not hide what a game or the user declares.
    fn nearest_type(&self, candidates: &[Type]) -> Option<Type> {
        let schema = self.schema;
        let distance = |ty: &Type| {
            let owner = match *ty {
                Type::Struct(id) => &schema[schema[id].class],
                Type::Enum(id) => &schema[schema[id].class],
                _ => return 2,
            };
            if owner.package == schema[self.class].package {
                0
            } else if !owner.own && schema.text(owner.package).eq_ignore_ascii_case(ABILITIES) {
                2
            } else {
                1
            }
        };
        candidates.iter().copied().min_by_key(distance)
    }

    /// The struct or enum that `class` declares or inherits.
    pub fn type_in(&self, class: ClassId, name: Name) -> Option<Type> {
        self.schema.ancestry(class).find_map(|class| self.schema[class].types.get(&name).copied())
    }

    pub fn resolve(&mut self, written: &TypeRef) -> Type {
        match (written.name.name, &written.argument) {
            (Name::ARRAY, Some(argument)) => {
                let item = self.resolve(argument);
                self.array_of(item, argument.span, Type::Array)
            }
            (Name::CLASS, Some(argument)) if argument.argument.is_none() => {
                let limit = self.class_named(argument.scope.map(|scope| scope.name), argument.name);
                self.unless_unresolved(limit, Type::Class)
            }
            (_, Some(_)) | (Name::ARRAY, None) => {
                self.error(
                    Code::UnknownType,
                    written.span,
                    format!("`{}` is not a type", self.spelling(written.span)),
                )
                .help("The types that take an argument are `array<Type>` and `class<Class>`.");
                Type::Error
            }
            (name, None) => {
                let found = match written.scope {
                    Some(scope) => self.find_scoped_type(scope.name, name),
                    None => self.find_type(name),
                };
                let Some(found) = found else { return self.unknown_type(written) };
                self.refer_to_type(written.name.span, found);
                if let (Some(scope), Type::Struct(_) | Type::Enum(_)) = (written.scope, found) {
                    self.class_named(None, scope);
                }
                found
            }
        }
    }

    /// `Class.Type` or `Package.Class`.
    fn find_scoped_type(&self, scope: Name, name: Name) -> Option<Type> {
        let owner = self.find_class(None, scope);
        if owner.is_some_and(|owner| self.unresolved.classes.contains(&owner)) {
            return Some(Type::Error);
        }
        let class = || {
            Some(self.unless_unresolved(Some(self.find_class(Some(scope), name)?), |class| {
                self.schema.reference_to(class)
            }))
        };
        owner.and_then(|owner| self.type_in(owner, name)).or_else(class)
    }

    fn unknown_type(&mut self, written: &TypeRef) -> Type {
        let (schema, text) = (self.schema, self.spelling(written.name.span));
        let habit = match text.to_ascii_lowercase().as_str() {
            "void" => Some("A function that returns nothing has no type: `function Name()`."),
            "double" | "real" | "number" => Some("The number types are `byte`, `int` and `float`."),
            "long" | "short" | "char" | "integer" | "uint" => {
                Some("The integer types are `int` and `byte`.")
            }
            "boolean" => Some("Did you mean `bool`?"),
            _ => None,
        };
        let simple = ["byte", "int", "float", "bool", "string", "name", "class"].into_iter();
        let declared = schema
            .classes_by_name
            .keys()
            .chain(schema.types_by_name.keys())
            .map(|&name| schema.text(name));
        let help = habit.map(str::to_owned).or_else(|| engine_help(schema, None, text));
        let help = help
            .or_else(|| engine_help(schema, Some(self.class), text))
            .or_else(|| self.similar(text, simple.chain(declared)));
        self.unknown(
            Code::UnknownType,
            written.name,
            format!("there is no type `{}`", self.spelling(written.span)),
            help,
        );
        Type::Error
    }

    fn array_of(
        &mut self,
        item: Type,
        span: Span,
        make: impl FnOnce(crate::schema::Element) -> Type,
    ) -> Type {
        if item != Type::Error && item.element().is_none() {
            self.error(Code::BadArray, span, "arrays do not nest")
                .help("Put the inner array in a struct, and make an array of those.");
        }
        item.element().map_or(Type::Error, make)
    }

    /// The type of `item Name[size]`. `count_of` gives the length of the static array of a name.
    pub fn sized(
        &mut self,
        item: Type,
        name: Ident,
        size: Option<&Expr>,
        count_of: &dyn Fn(&mut Self, Ident) -> Option<u32>,
    ) -> Type {
        let Some(size) = size else { return item };
        let Some(len) = self.array_len(size, count_of) else { return Type::Error };
        // The size wins: `array<int> A[4]` is four ints.
        let item = item.item();
        if item == Type::Bool {
            self.error(Code::BadArray, name.span, "a static array cannot hold `bool`")
                .help("Use `byte`, or a dynamic `array<bool>`.");
            return Type::Error;
        }
        self.array_of(item, name.span, |element| Type::Fixed(element, len))
    }

    pub fn array_len(
        &mut self,
        size: &Expr,
        count_of: &dyn Fn(&mut Self, Ident) -> Option<u32>,
    ) -> Option<u32> {
        let word = |expr: &Expr| match expr.kind {
            ExprKind::Word(name) => Some(Ident { name, span: expr.span }),
            _ => None,
        };
        let len = match &size.kind {
            ExprKind::Error => return None,
            ExprKind::Word(name)
                if self.unresolved.names.contains(name) && self.find_const(*name).is_none() =>
            {
                return None;
            }
            ExprKind::Int(len) => Some(*len as u32),
            ExprKind::Float(len) => whole_number(*len),
            ExprKind::Word(name) if let Some((value, ty, origin)) = self.find_const(*name) => {
                self.refer(size.span, Declaration::Constant(origin));
                match (value, ty) {
                    (Constant::Word(len), Type::Int) => Some(*len),
                    (Constant::Word(bits), Type::Float) => whole_number(f32::from_bits(*bits)),
                    _ => None,
                }
            }
            ExprKind::Call(callee, arguments)
                if matches!(callee.kind, ExprKind::Word(Name::ARRAY_COUNT)) =>
            {
                match &arguments[..] {
                    [Some(array)] => word(array).and_then(|name| count_of(self, name)),
                    _ => None,
                }
            }
            ExprKind::Member(base, Ident { name: Name::ENUM_COUNT, .. }) => {
                match word(base).and_then(|word| self.find_type(word.name)) {
                    Some(Type::Enum(id)) => {
                        self.refer(base.span, Declaration::Enum(id));
                        Some(self.schema[id].tags.len() as u32)
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        match len {
            Some(1..=FIXED_LEN_MAX) => return len,
            Some(_) => self
                .error(Code::BadArray, size.span, format!("a static array has 1 to {FIXED_LEN_MAX} elements"))
                .help("A dynamic `array<Type>` has no fixed size."),
            None => self
                .error(Code::NotConstant, size.span, "an array's size must be known when compiling")
                .help("Write a whole number, the name of a `const` that is one, or `ArrayCount(OtherArray)`."),
        };
        None
    }

    /// The length of the variable `word` of this class, if that is a static array.
    pub fn field_len(&mut self, word: Ident) -> Option<u32> {
        let field = self.schema.find_field(self.class, word.name)?;
        self.refer(word.span, Declaration::Field(field));
        if let Type::Fixed(_, len) = self.schema[field].ty { Some(len) } else { None }
    }

    fn find_const(&self, name: Name) -> Option<(&'a Constant, Type, Origin)> {
        self.surroundings().find_map(|class| match self.schema[class].members.get(&name)? {
            Member::Const(value, ty, origin) => Some((value, *ty, *origin)),
            Member::Field(_) => None,
        })
    }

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
                    self.error(
                        Code::NotConstant,
                        argument.span,
                        format!("`{word}` takes only literal numbers"),
                    )
                    .help(format!(
                        "Put it in a variable and assign the member: `Value.{member} = ...;`."
                    ));
                    break;
                }
            };
        }
        (Constant::Triple(parts), ty)
    }

    fn object_literal(&mut self, kind: Ident, path_span: Span) -> Option<(Constant, Type)> {
        let (schema, path) = (self.schema, self.spelling(path_span));
        let (prefix, last) = path
            .rsplit_once('.')
            .map_or((None, path), |(prefix, last)| (Some(prefix.trim()), last));
        let span = Span::new(path_span.end - last.len() as u32, path_span.end);
        // A word that no script has used cannot be the name of anything.
        let word = Ident { name: self.names.find(last.trim()).unwrap_or(Name(u32::MAX)), span };
        let scope = prefix.and_then(|prefix| self.names.find(prefix.rsplit('.').next()?));
        match kind.name {
            Name::CLASS => {
                let class = self.class_named(scope, word)?;
                Some((Constant::Class(class), self.unless_unresolved(Some(class), Type::Class)))
            }
            Name::ENUM => match scope
                .and_then(|scope| self.find_scoped_type(scope, word.name))
                .or_else(|| self.find_type(word.name))
            {
                Some(Type::Enum(id)) => {
                    self.refer(span, Declaration::Enum(id));
                    Some((Constant::Enum(id), Type::Object(schema.core.enumeration)))
                }
                _ => {
                    let known = schema.enums.iter().map(|declared| schema.text(declared.name));
                    self.unknown(
                        Code::UnknownType,
                        word,
                        format!("there is no enum `{path}`"),
                        self.similar(last, known),
                    );
                    None
                }
            },
            _ => {
                let class = self.class_named(None, kind)?;
                Some((
                    Constant::Asset(class, path.trim().into()),
                    self.unless_unresolved(Some(class), Type::Object),
                ))
            }
        }
    }
}

fn whole_number(value: f32) -> Option<u32> {
    (value.fract() == 0.0).then_some(value as u32)
}

enum Number {
    Int(i32),
    Float(f32),
}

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
