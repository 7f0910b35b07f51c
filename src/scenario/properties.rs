//! Turns an actor's `properties` from TOML into the lines of `defaultproperties` that they stand
//! for, so that one parser of literals serves both.
//!
//! The text depends on the variable's type, which is known only once the scripts are compiled.
//! Until then a value is kept as a [`Given`].

use toml::Value;
use toml::de::DeValue;

use super::reader::number_text;
use crate::heap::quoted;
use crate::schema::{Schema, Type};

/// A property's value as the scenario gives it. Text means what it would in `defaultproperties`.
#[derive(Clone, Debug)]
pub enum Given {
    Text(String),
    List(Vec<Given>),
    Members(Vec<(String, Given)>),
}

impl Given {
    pub fn of(value: &DeValue<'_>) -> Given {
        match value {
            DeValue::String(text) => Given::Text(text.to_string()),
            DeValue::Boolean(truth) => Given::Text(truth.to_string()),
            DeValue::Datetime(time) => Given::Text(time.to_string()),
            DeValue::Array(items) => {
                Given::List(items.iter().map(|item| Given::of(item.get_ref())).collect())
            }
            DeValue::Table(members) => Given::Members(
                members
                    .iter()
                    .map(|(key, value)| (key.get_ref().to_string(), Given::of(value.get_ref())))
                    .collect(),
            ),
            number => Given::Text(number_text(number).unwrap_or_default()),
        }
    }

    /// A TOML value that reads back as this one.
    pub fn to_toml(&self) -> Value {
        match self {
            Given::Text(text) => text.as_str().into(),
            Given::List(items) => Value::Array(items.iter().map(Given::to_toml).collect()),
            Given::Members(members) => {
                let entries = members.iter().map(|(name, value)| (name.clone(), value.to_toml()));
                Value::Table(entries.collect())
            }
        }
    }

    /// The value's text where no type is known. Strings within it get no quotes.
    pub fn untyped_text(&self) -> String {
        self.text(&Schema::default(), Type::Error, false)
    }

    /// The index and the text of each line that gives a variable of type `ty` this value.
    pub fn lines(
        &self,
        schema: &Schema,
        ty: Type,
        index: Option<usize>,
    ) -> Vec<(Option<usize>, String)> {
        self.elements(ty, index)
            .into_iter()
            .map(|(index, ty, item)| (index, item.text(schema, ty, false)))
            .collect()
    }

    /// Splits the value into the parts that need an assignment each, with their indices and types.
    /// A static array is set one element at a time, and anything else at once.
    pub(super) fn elements(
        &self,
        ty: Type,
        index: Option<usize>,
    ) -> Vec<(Option<usize>, Type, &Given)> {
        match (self, ty, index) {
            (Given::List(items), Type::Fixed(..), None) => items
                .iter()
                .enumerate()
                .map(|(index, item)| (Some(index), ty.item(), item))
                .collect(),
            (_, Type::Array(_), None) => vec![(None, ty, self)],
            _ => vec![(index, ty.item(), self)],
        }
    }

    /// The value as a literal of type `ty`. A string needs quotes only when it is nested.
    pub(super) fn text(&self, schema: &Schema, ty: Type, is_nested: bool) -> String {
        let parts: Vec<String> = match self {
            Given::Text(text) if is_nested && ty == Type::String => return quoted(text),
            Given::Text(text) => return text.clone(),
            Given::List(items) => {
                items.iter().map(|item| item.text(schema, ty.item(), true)).collect()
            }
            Given::Members(members) => member_assignments(schema, ty, members),
        };
        format!("({})", parts.join(","))
    }
}

/// `Name=value` for each member of a struct of type `ty`, or for each element of such a member.
fn member_assignments(schema: &Schema, ty: Type, members: &[(String, Given)]) -> Vec<String> {
    let mut assignments = Vec::new();
    for (name, value) in members {
        let member_ty = member_type(schema, ty, name).unwrap_or(Type::Error);
        for (index, element_ty, element) in value.elements(member_ty, None) {
            let text = element.text(schema, element_ty, true);
            assignments.push(match index {
                Some(index) => format!("{name}[{index}]={text}"),
                None => format!("{name}={text}"),
            });
        }
    }
    assignments
}

fn member_type(schema: &Schema, ty: Type, name: &str) -> Option<Type> {
    let Type::Struct(id) = ty else { return None };
    let field = schema.find_struct_field(id, schema.names.find(name)?)?;
    Some(schema[field].ty)
}
