//! Gives records to scripts, as structs of whatever layout their game declares.
//!
//! Games differ in the members of a record, so those are matched by name. A member that a record
//! does not have, or has with another type, is zero.

use crate::heap::{ArrayId, ObjId, Str, Value};
use crate::schema::{ClassId, Element, Flags, Function, Schema, Type};
use crate::vm::{Natives, StackCall, work};
use crate::world::{Engine, World};

/// The value of one member of a [`CacheRecord`].
pub enum Datum {
    Text(String),
    /// For an `int`, a `byte` or a `bool`.
    Number(i32),
    Object(ObjId),
    /// The path of an asset of the member's class.
    Asset(String),
}

/// Members, by name.
#[derive(Default)]
pub struct CacheRecord(Vec<(&'static str, Datum)>);

impl CacheRecord {
    pub fn with(mut self, member: &'static str, datum: Datum) -> CacheRecord {
        self.0.push((member, datum));
        self
    }

    pub fn with_text(self, member: &'static str, text: impl Into<String>) -> CacheRecord {
        self.with(member, Datum::Text(text.into()))
    }

    pub fn with_index(self, index: usize) -> CacheRecord {
        self.with("RecordIndex", Datum::Number(index as i32))
    }

    fn member(&self, name: &str) -> Option<&Datum> {
        let found = self.0.iter().find(|(member, _)| member.eq_ignore_ascii_case(name));
        found.map(|(_, datum)| datum)
    }

    /// The record as a value of the struct `ty`.
    fn to_value(&self, world: &mut World, ty: Type) -> Value {
        let schema = &*world.heap.schema.clone();
        let Type::Struct(layout) = ty else { unreachable!("only structs are bound to records") };
        world.charge_work(work::ENGINE_CALL * schema[layout].fields.len());
        let mut members = Vec::new();
        for &field in &schema[layout].fields {
            let ty = schema[field].ty;
            members.push(match (self.member(schema.text(schema[field].name)), ty) {
                (Some(Datum::Text(text)), Type::String) => Value::Text(text.as_str().into()),
                (Some(&Datum::Number(number)), Type::Int) => Value::Word(number as u32),
                (Some(&Datum::Number(number)), Type::Byte) => Value::Word((number as u8).into()),
                (Some(&Datum::Number(number)), Type::Bool) => Value::Word((number != 0).into()),
                (Some(&Datum::Object(object)), Type::Object(_) | Type::Class(_))
                    if world.heap.is_of_type(object, ty) =>
                {
                    Value::Object(object)
                }
                (Some(Datum::Asset(path)), Type::Object(class)) if !schema.is_actor(class) => {
                    Value::Object(world.heap.asset(class, path))
                }
                _ => world.heap.load(ty, &vec![0; schema.width(ty) as usize]),
            });
        }
        Value::List(members)
    }
}

/// Adds a native that fills an `out` array of structs. If it has a string as its second parameter,
/// `list` gets that as a filter.
pub fn add_list(
    natives: &mut Natives<Engine>,
    name: &'static str,
    list: impl Fn(&World, &str) -> Vec<CacheRecord> + Send + Sync + 'static,
) {
    let fits = |function: &Function, _: &Schema| {
        function.returns == Type::Void
            && function.params.first().is_some_and(|param| {
                param.flags.contains(Flags::OUT)
                    && matches!(param.ty, Type::Array(Element::Struct(_)))
            })
    };
    natives.add_untyped(name, fits, move |world: &mut World, call: StackCall| {
        world.charge_for_class_search();
        let ty = world.schema()[call.function].params[0].ty.item();
        let records = list(world, &argument_text(world, call, 1));
        let values = records.iter().map(|record| record.to_value(world, ty)).collect();
        world.set_argument(call, 0, &Value::List(values));
    });
}

/// Adds a native that returns one struct. `find` gets its first argument as text, and the struct is
/// zero if that finds nothing.
pub fn add_lookup(
    natives: &mut Natives<Engine>,
    name: &'static str,
    find: impl Fn(&mut World, &str) -> Option<CacheRecord> + Send + Sync + 'static,
) {
    let fits = |function: &Function, _: &Schema| matches!(function.returns, Type::Struct(_));
    natives.add_untyped(name, fits, move |world: &mut World, call: StackCall| {
        world.charge_for_class_search();
        let key = argument_text(world, call, 0);
        let record = find(world, &key).unwrap_or_default();
        let value = record.to_value(world, world.schema()[call.function].returns);
        world.set_result(call, &value);
    });
}

/// An argument that is a string or an `int`, as text. Any other is empty.
fn argument_text(world: &World, call: StackCall, index: usize) -> String {
    match world.schema()[call.function].params.get(index) {
        Some(param) if matches!(param.ty, Type::String | Type::Int) => {
            world.heap.cast_text(param.ty, &world.frame_of(call)[param.offset as usize..])
        }
        _ => String::new(),
    }
}

/// Adds a native that fills an `out` array of strings. If its first parameter is a string, `list`
/// gets that as a filter.
pub fn add_text_list(
    natives: &mut Natives<Engine>,
    name: &'static str,
    list: impl Fn(&World, &str) -> Vec<String> + Send + Sync + 'static,
) {
    fn position(function: &Function) -> Option<usize> {
        function.params.iter().position(|param| {
            param.flags.contains(Flags::OUT) && param.ty == Type::Array(Element::String)
        })
    }
    let fits = |function: &Function, _: &Schema| {
        function.returns == Type::Void && position(function).is_some()
    };
    natives.add_untyped(name, fits, move |world: &mut World, call: StackCall| {
        world.charge_for_class_search();
        let Some(index) = position(&world.schema()[call.function]) else { return };
        let texts = list(world, &argument_text(world, call, 0));
        let values = texts.into_iter().map(|text| Value::Text(text.into())).collect();
        world.set_argument(call, index, &Value::List(values));
    });
}

impl World {
    /// Counts the work of a look at every class.
    pub(super) fn charge_for_class_search(&mut self) {
        self.charge_work(work::ENGINE_CALL + 10 * self.schema().classes.len());
    }

    /// The default of a variable of `class`, in the form in which a record has it: a class is its
    /// path.
    pub(super) fn default_datum(&self, class: ClassId, variable: &str) -> Option<Datum> {
        let field = self.schema().find_property(class, variable)?;
        let &word = self.heap.field(self.heap.defaults(class), field).first()?;
        match self.schema()[field].ty {
            Type::String => Some(Datum::Text(self.heap.strings.get(Str(word)).to_owned())),
            Type::Class(_) => {
                let class = self.heap.as_class(ObjId(word))?;
                Some(Datum::Text(crate::settings::class_path(self.schema(), class)))
            }
            Type::Int | Type::Byte | Type::Bool => Some(Datum::Number(word as i32)),
            _ => None,
        }
    }

    /// A record for each element of a default that is an array of structs. Each has those of
    /// `members` that are strings or objects.
    pub(super) fn default_records(
        &self,
        class: ClassId,
        variable: &str,
        members: &[&'static str],
    ) -> Vec<CacheRecord> {
        let schema = self.schema();
        let Some(field) = schema.find_property(class, variable) else { return Vec::new() };
        let Type::Array(Element::Struct(layout)) = schema[field].ty else { return Vec::new() };
        let array = ArrayId(self.heap.field(self.heap.defaults(class), field)[0]);
        let array = &self.heap.arrays[array];
        let mut records = Vec::new();
        for index in 0..array.len as usize {
            let mut record = CacheRecord::default();
            for &member in members {
                let name = schema.names.find(member);
                let Some(field) = name.and_then(|name| schema.find_struct_field(layout, name))
                else {
                    continue;
                };
                let words = &array.item(index)[schema[field].offset as usize..];
                match self.heap.load(schema[field].ty, words) {
                    Value::Text(text) => record = record.with_text(member, text),
                    Value::Object(object) => record = record.with(member, Datum::Object(object)),
                    _ => {}
                }
            }
            records.push(record);
        }
        records
    }
}
