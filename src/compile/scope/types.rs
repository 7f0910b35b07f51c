//! Finds the class or the type that a name means.
//!
//! Types need no import, so one word may match several. The first of these wins: a type of the
//! language, a struct or enum of a surrounding class, a class, and any other struct or enum. The
//! `find_` methods only look, whereas `resolve` and `class_named` also report and note references.

use super::Scope;
use crate::compile::builtin::ABILITIES;
use crate::compile::references::Declaration;
use crate::compile::ut2004::engine_help;
use crate::schema::{ClassId, Type};
use crate::source::{Code, Name};
use crate::syntax::ast::{Ident, TypeRef};

impl Scope<'_> {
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

    /// The type that `ty` makes of `class`, or the error type if it is missing or unresolved.
    pub fn unless_unresolved(
        &self,
        class: Option<ClassId>,
        ty: impl FnOnce(ClassId) -> Type,
    ) -> Type {
        class.filter(|class| !self.unresolved.classes.contains(class)).map_or(Type::Error, ty)
    }

    /// The type that one word names.
    pub fn find_type(&self, name: Name) -> Option<Type> {
        match name {
            Name::BYTE => Some(Type::Byte),
            Name::INT => Some(Type::Int),
            Name::FLOAT => Some(Type::Float),
            Name::BOOL => Some(Type::Bool),
            Name::STRING => Some(Type::String),
            Name::NAME => Some(Type::Name),
            Name::POINTER => Some(Type::Pointer),
            Name::CLASS => Some(Type::Class(self.schema.core.object)),
            _ => self.find_declared_type(name),
        }
    }

    fn find_declared_type(&self, name: Name) -> Option<Type> {
        let schema = self.schema;
        let structs_and_enums = schema.types_by_name.get(&name);
        // Most names are those of classes, for which the walk can be skipped.
        if structs_and_enums.is_some() {
            for owner in self.surroundings() {
                if let Some(&ty) = schema[owner].types.get(&name)
                    && !self.is_hidden(owner, name)
                {
                    return Some(ty);
                }
            }
        }
        if let Some(class) = self.find_class(None, name) {
            return Some(self.unless_unresolved(Some(class), Type::Object));
        }
        self.nearest_type(structs_and_enums?)
    }

    /// Whether a class called `name` hides the struct or enum of that name in `owner`.
    ///
    /// A user who writes a class `Box` means that class, and not the struct of `Object`. So in the
    /// user's code, their classes hide the types of our built-in scripts. Of a game's types, only
    /// those of `Object` give way, and those also do to a class in the package that uses the name.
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

    /// The type that `written` means, or the error type after reporting that there is none.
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
                let message = format!("`{}` is not a type", self.spelling(written.span));
                self.error(Code::UnknownType, written.span, message)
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
                    // The class is known to exist. This notes the reference to it.
                    self.class_named(None, scope);
                }
                found
            }
        }
    }

    /// The type that `Class.Type` or `Package.Class` means.
    pub(super) fn find_scoped_type(&self, scope: Name, name: Name) -> Option<Type> {
        let owner = self.find_class(None, scope);
        if owner.is_some_and(|owner| self.unresolved.classes.contains(&owner)) {
            return Some(Type::Error);
        }
        if let Some(ty) = owner.and_then(|owner| self.type_in(owner, name)) {
            return Some(ty);
        }
        let class = self.find_class(Some(scope), name)?;
        Some(self.unless_unresolved(Some(class), |class| self.schema.reference_to(class)))
    }

    /// Reports a type that does not exist, with the most specific help, and gives the error type.
    fn unknown_type(&mut self, written: &TypeRef) -> Type {
        let schema = self.schema;
        let text = self.spelling(written.name.span);
        let simple = ["byte", "int", "float", "bool", "string", "name", "class"].into_iter();
        let declared = schema.classes_by_name.keys().chain(schema.types_by_name.keys());
        let known = simple.chain(declared.map(|&name| schema.text(name)));
        let help = foreign_type_help(text)
            .map(str::to_owned)
            .or_else(|| engine_help(schema, None, text))
            .or_else(|| engine_help(schema, Some(self.class), text))
            .or_else(|| self.similar(text, known));
        let message = format!("there is no type `{}`", self.spelling(written.span));
        self.unknown(Code::UnknownType, written.name, message, help);
        Type::Error
    }
}

/// Help for a type name that was probably written out of habit from another language.
fn foreign_type_help(text: &str) -> Option<&'static str> {
    match text.to_ascii_lowercase().as_str() {
        "void" => Some("A function that returns nothing has no type: `function Name()`."),
        "double" | "real" | "number" => Some("The number types are `byte`, `int` and `float`."),
        "long" | "short" | "char" | "integer" | "uint" => {
            Some("The integer types are `int` and `byte`.")
        }
        "boolean" => Some("Did you mean `bool`?"),
        _ => None,
    }
}
