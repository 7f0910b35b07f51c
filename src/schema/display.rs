//! Writes types and functions as a script would, for diagnostics and call stacks.

use super::{Flags, FuncId, FunctionKind, Schema, Type};

const FUNCTION_MODIFIERS: [(Flags, &str); 2] =
    [(Flags::STATIC, "static"), (Flags::PREDICTED, "predicted")];
const PARAM_MODIFIERS: [(Flags, &str); 3] =
    [(Flags::OPTIONAL, "optional"), (Flags::OUT, "out"), (Flags::COERCE, "coerce")];

impl Schema {
    /// The type as a script would write it.
    pub fn type_name(&self, ty: Type) -> String {
        match ty {
            Type::Error => "?".to_owned(),
            Type::Void => "nothing".to_owned(),
            Type::None => "None".to_owned(),
            Type::Byte => "byte".to_owned(),
            Type::Int => "int".to_owned(),
            Type::Float => "float".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::String => "string".to_owned(),
            Type::Name => "name".to_owned(),
            Type::Pointer => "pointer".to_owned(),
            Type::Enum(id) => self.text(self[id].name).to_owned(),
            Type::Struct(id) if id == self.core.vector => "vector".to_owned(),
            Type::Struct(id) if id == self.core.rotator => "rotator".to_owned(),
            Type::Struct(id) => self.text(self[id].name).to_owned(),
            Type::Object(id) => self.class_name(id).to_owned(),
            Type::Class(id) if id == self.core.object => "class".to_owned(),
            Type::Class(id) => format!("class<{}>", self.class_name(id)),
            Type::Delegate(id) => format!("delegate {}", self.text(self[id].name)),
            Type::Array(element) => format!("array<{}>", self.type_name(element.ty())),
            Type::Fixed(element, len) => format!("{}[{len}]", self.type_name(element.ty())),
        }
    }

    /// A function's header as a script would write it.
    pub fn declaration(&self, function: FuncId) -> String {
        let function = &self[function];
        let mut params = Vec::new();
        for param in &function.params {
            let modifiers = modifier_words(param.flags, &PARAM_MODIFIERS);
            params.push(format!(
                "{modifiers}{} {}",
                self.type_name(param.ty),
                self.text(param.name)
            ));
        }
        let modifiers = modifier_words(function.flags, &FUNCTION_MODIFIERS);
        let is_void = function.returns == Type::Void || function.flags.contains(Flags::ITERATOR);
        let returns = if is_void { String::new() } else { self.type_name(function.returns) + " " };
        format!("{modifiers}function {returns}{}({})", self.text(function.name), params.join(", "))
    }

    /// `Class.Function` or `Class.State.Function`. A state's code is named after the state, so its
    /// path is `Class.State`.
    pub fn function_path(&self, function: FuncId) -> String {
        let function = &self[function];
        let class = self.class_name(function.class);
        let name = self.text(function.name);
        match function.state {
            Some(state) if function.kind != FunctionKind::StateCode => {
                format!("{class}.{}.{name}", self.text(self[state].name))
            }
            _ => format!("{class}.{name}"),
        }
    }
}

/// The words of those `modifiers` that are in `flags`, each with a space after it.
fn modifier_words(flags: Flags, modifiers: &[(Flags, &str)]) -> String {
    let mut words = String::new();
    for &(flag, word) in modifiers {
        if flags.contains(flag) {
            words.push_str(word);
            words.push(' ');
        }
    }
    words
}
