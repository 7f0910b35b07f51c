//! Errors about a name that is unknown, ambiguous or out of reach.
//!
//! The help for an unknown name tries three things in turn: a known confusion, such as a function
//! without its parentheses or a habit from another language; a name that only the game's engine
//! has; and a known name that is spelled much the same.

use crate::compile::check::Checker;
use crate::compile::ut2004::engine_help;
use crate::schema::{ClassId, EnumId, StructId, Type};
use crate::source::Code;
use crate::syntax::ast::Ident;

/// Something that a static function cannot use.
#[derive(Clone, Copy)]
pub enum NeedsObject {
    This,
    Variable,
    Function,
    Operator,
}

impl Checker<'_> {
    pub fn report_unknown_word(&mut self, word: Ident) {
        let text = self.scope.spelling(word.span);
        let help = self.misused_word_help(word).or_else(|| self.similar_variable(text));
        let message = format!("there is no variable `{text}`");
        self.scope.unknown(Code::UnknownVariable, word, message, help);
    }

    fn misused_word_help(&self, word: Ident) -> Option<String> {
        let schema = self.schema;
        let class = self.function.class;
        let text = self.scope.spelling(word.span);
        Some(match text.to_ascii_lowercase().as_str() {
            "null" | "nil" | "nullptr" => "The empty reference is `None`.".to_owned(),
            "this" => "The running object is `Self`.".to_owned(),
            "super" | "global" | "static" => {
                format!("`{text}` is followed by a call: `{text}.Function()`.")
            }
            "default" => "`default` is followed by a variable: `default.Health`.".to_owned(),
            _ if schema.find_function(class, word.name).is_some() => {
                format!("To call the function, write `{text}()`.")
            }
            _ if schema.find_state(class, word.name).is_some() => {
                format!("A state's name goes in single quotes: `'{text}'`.")
            }
            _ if self.scope.find_class(None, word.name).is_some() => format!(
                "To name the class, write `class'{text}'`. Its static functions are behind \
                 `class'{text}'.static`."
            ),
            _ => return engine_help(schema, Some(class), text),
        })
    }

    /// Suggests a name that is in scope, or failing that a tag of any enum.
    fn similar_variable(&self, text: &str) -> Option<String> {
        let schema = self.schema;
        let externs = self.externs.into_iter().flat_map(|externs| externs.keys());
        let classes = self.scope.surroundings().map(|class| &schema[class]);
        let members = classes.flat_map(|class| class.members.keys().chain(class.tags.keys()));
        let in_scope = self.local_names.keys().chain(externs).chain(members);
        let all_tags = schema.tags_by_name.keys().map(|&tag| schema.text(tag));
        self.scope
            .similar(text, in_scope.map(|&name| self.scope.names.text(name)))
            .or_else(|| self.scope.similar(text, all_tags))
    }

    pub fn report_ambiguous_tag(&mut self, word: Ident, first: EnumId, second: EnumId) {
        let schema = self.schema;
        let text = self.quote(word.span);
        let [first, second] = [first, second].map(|id| schema.text(schema[id].name));
        let message = format!("`{text}` is a tag of both `{first}` and `{second}`");
        self.error(Code::UnknownVariable, word.span, message)
            .label("could be either")
            .help(format!("Say which: `{first}.{text}`."));
    }

    pub fn report_unknown_tag(&mut self, id: EnumId, word: Ident) {
        let schema = self.schema;
        let text = self.quote(word.span);
        let message = format!("`{text}` is not a tag of `{}`", self.type_name(Type::Enum(id)));
        let similar =
            self.scope.similar(&text, schema[id].tags.iter().map(|&tag| schema.text(tag)));
        let help = similar.unwrap_or("Use one of the tags in its declaration.".to_owned());
        self.scope.unknown(Code::UnknownMember, word, message, Some(help));
    }

    /// Reports that a value of type `ty` has no such member. `what` is "variable" or "function".
    pub fn report_unknown_member(&mut self, ty: Type, word: Ident, what: &str) {
        let text = self.scope.spelling(word.span);
        let message = format!("`{}` has no {what} `{text}`", self.type_name(ty));
        let help = self.unknown_member_help(ty, word);
        self.scope.unknown(Code::UnknownMember, word, message, help);
    }

    fn unknown_member_help(&self, ty: Type, word: Ident) -> Option<String> {
        let schema = self.schema;
        let text = self.scope.spelling(word.span);
        let is_function = |class: ClassId| schema.find_function(class, word.name).is_some();
        Some(match ty {
            Type::Object(class) if is_function(class) => {
                format!("To call the function, write `{text}()`.")
            }
            Type::Object(class) if schema.find_member(class, word.name).is_some() => {
                "It is a variable: leave out the parentheses.".to_owned()
            }
            Type::Object(class) => {
                return engine_help(schema, Some(class), text)
                    .or_else(|| self.similar_member(class, text));
            }
            Type::Class(class) if is_function(class) => {
                format!("A class's functions are called through `.static.{text}()`.")
            }
            Type::Class(_) => format!("A class's variables are read through `.default.{text}`."),
            Type::Struct(id) => self.struct_member_help(id, text),
            Type::Array(_) => "A dynamic array has `Length`, `Insert(Index, Count)` and \
                               `Remove(Index, Count)`. To append: `A[A.Length] = Value`."
                .to_owned(),
            Type::Fixed(..) => "The length of a static array is `ArrayCount(Array)`.".to_owned(),
            Type::String => "Strings have functions, not members: `Len(S)`, \
                             `Mid(S, Start, Count)`, `InStr(S, Part)`."
                .to_owned(),
            _ => "Only objects, structs and dynamic arrays have members.".to_owned(),
        })
    }

    fn similar_member(&self, class: ClassId, text: &str) -> Option<String> {
        let schema = self.schema;
        let classes = schema.ancestry(class).map(|class| &schema[class]);
        let names = classes.flat_map(|class| class.members.keys().chain(class.functions.keys()));
        self.scope.similar(text, names.map(|&name| schema.text(name)))
    }

    fn struct_member_help(&self, id: StructId, text: &str) -> String {
        let schema = self.schema;
        let members: Vec<&str> =
            schema[id].fields.iter().map(|&field| schema.text(schema[field].name)).collect();
        let similar = self.scope.similar(text, members.iter().copied());
        similar.unwrap_or_else(|| format!("Its members are `{}`.", members.join("`, `")))
    }

    /// Reports the use of a member whose type is the struct `owner` itself.
    pub fn report_recursive_member(&mut self, owner: Type, word: Ident) {
        let text = self.quote(word.span);
        let owner = self.type_name(owner);
        let message = format!("`{text}` cannot be used: `{owner}` would contain itself");
        self.error(Code::RecursiveStruct, word.span, message)
            .label("holds nothing")
            .help("To link values, keep them in an array and hold an index, or use objects.");
    }

    pub fn report_unknown_function(&mut self, word: Ident) {
        if self.is_in_unresolved_state() {
            return;
        }
        let text = self.scope.spelling(word.span);
        let help = self.misused_function_help(word).or_else(|| self.similar_function(text));
        let message = format!("there is no function `{text}`");
        self.scope.unknown(Code::UnknownFunction, word, message, help);
    }

    fn misused_function_help(&self, word: Ident) -> Option<String> {
        let schema = self.schema;
        let class = self.function.class;
        let text = self.scope.spelling(word.span);
        for &(state, _) in schema[class].states.values() {
            if schema.find_state_function(Some(state), word.name).is_some() {
                let state = schema.text(schema[state].name);
                return Some(format!(
                    "Only the state `{state}` declares it. Declare it outside the state too."
                ));
            }
        }
        if self.is_variable(word.name) {
            let help =
                "It is a variable. An array takes its index in `[ ]`, and is walked with `for`.";
            return Some(help.to_owned());
        }
        if let Some(ty) = self.scope.find_type(word.name) {
            return Some(if ty == schema.vector() {
                "A vector of three numbers is `vect(1, 2, 3)`.".to_owned()
            } else if ty == schema.rotator() {
                "A rotator of three numbers is `rot(1, 2, 3)`.".to_owned()
            } else {
                format!("It is a type, and the cast `{text}(Value)` takes one value.")
            });
        }
        match text.to_ascii_lowercase().as_str() {
            "floor" => Some("There is no `Floor`: `int(X)` cuts towards zero.".to_owned()),
            "print" | "printf" | "println" | "echo" => {
                Some("`Log(Text)` writes to the trace.".to_owned())
            }
            _ => engine_help(schema, Some(class), text).or_else(|| engine_help(schema, None, text)),
        }
    }

    /// Suggests anything that can stand before a `(`: a function in scope, or a class to cast to.
    fn similar_function(&self, text: &str) -> Option<String> {
        let schema = self.schema;
        let in_classes = self.scope.surroundings().flat_map(|class| schema[class].functions.keys());
        let in_states =
            schema.chain(self.function.state).flat_map(|state| schema[state].functions.keys());
        let names = in_classes.chain(in_states).chain(schema.classes_by_name.keys());
        self.scope.similar(text, names.map(|&name| schema.text(name)).chain(["vect", "rot"]))
    }

    /// Reports that the class `searched` lacks a function that is called with `Super` or `Global`.
    pub fn report_missing_super_function(&mut self, searched: ClassId, word: Ident) {
        if self.is_in_unresolved_state() {
            return;
        }
        let schema = self.schema;
        let text = self.scope.spelling(word.span);
        let known = schema.ancestry(searched).flat_map(|class| schema[class].functions.keys());
        let help = engine_help(schema, Some(searched), text)
            .or_else(|| self.scope.similar(text, known.map(|&name| schema.text(name))))
            .unwrap_or("If this function overrides nothing, remove the call.".to_owned());
        let message = format!("`{}` has no function `{text}`", schema.class_name(searched));
        self.scope.unknown(Code::UnknownMember, word, message, Some(help));
    }

    /// Whether this is in a state whose parent is unknown, and may have declared any function.
    fn is_in_unresolved_state(&self) -> bool {
        self.function.state.is_some_and(|state| self.scope.unresolved.states.contains(&state))
    }

    pub fn report_no_object(&mut self, word: Ident, what: NeedsObject) {
        let what = match what {
            NeedsObject::This => "`Self`".to_owned(),
            NeedsObject::Variable => format!("the variable `{}`", self.quote(word.span)),
            NeedsObject::Function => format!("the function `{}`", self.scope.spelling(word.span)),
            NeedsObject::Operator => "an operator that is not `static`".to_owned(),
        };
        let message = format!("a static function has no object, so it cannot use {what}");
        self.error(Code::StaticContext, word.span, message);
    }

    pub fn report_private(&mut self, word: Ident, owner: ClassId) {
        let owner = self.schema.class_name(owner);
        let message = format!("`{}` is private to `{owner}`", self.quote(word.span));
        self.error(Code::Inaccessible, word.span, message);
    }

    pub fn report_protected(&mut self, word: Ident, owner: ClassId) {
        let text = self.quote(word.span);
        let owner = self.schema.class_name(owner);
        let message = format!("`{text}` is protected to `{owner}` and its subclasses");
        self.error(Code::Inaccessible, word.span, message);
    }
}
