//! An actor's `properties`: TOML values as the lines of `defaultproperties` that they stand for.

use toml::de::DeValue;

use super::reader::number_text;
use crate::schema::{Schema, Type};

/// A TOML value. A string is taken as `defaultproperties` would take it.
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

    /// The text of a value that holds no strings.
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

    /// A static array is set one element at a time.
    fn elements(&self, ty: Type, index: Option<usize>) -> Vec<(Option<usize>, Type, &Given)> {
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

    fn text(&self, schema: &Schema, ty: Type, is_nested: bool) -> String {
        let parts: Vec<String> = match self {
            Given::Text(text) if is_nested && ty == Type::String => {
                return format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
            }
            Given::Text(text) => return text.clone(),
            Given::List(items) => {
                items.iter().map(|item| item.text(schema, ty.item(), true)).collect()
            }
            Given::Members(members) => {
                let type_of = |name: &str| {
                    if let Type::Struct(id) = ty {
                        Some(schema[schema.find_struct_field(id, schema.names.find(name)?)?].ty)
                    } else {
                        None
                    }
                };
                let lines = members.iter().flat_map(|(name, value)| {
                    value.elements(type_of(name).unwrap_or(Type::Error), None).into_iter().map(
                        move |(index, ty, item)| {
                            format!(
                                "{name}{}={}",
                                index.map_or(String::new(), |index| format!("[{index}]")),
                                item.text(schema, ty, true)
                            )
                        },
                    )
                });
                lines.collect()
            }
        };
        format!("({})", parts.join(","))
    }
}

/// `Name`, `Name(2)` or `Name[2]`.
pub fn split_key(key: &str) -> (&str, Option<usize>) {
    let indexed = key.trim().strip_suffix([')', ']']).and_then(|rest| rest.split_once(['(', '[']));
    indexed
        .and_then(|(name, index)| Some((name.trim(), Some(index.trim().parse().ok()?))))
        .unwrap_or((key.trim(), None))
}
