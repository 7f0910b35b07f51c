//! Encodes and decodes script values. Nothing on the wire says what type a value has, because both
//! sides know.
//!
//! [`quantise`] rounds a value to what the other side will see, and the encoding itself loses
//! nothing more. The decoder trusts no byte: it returns a value of the type asked for, or an error.

use super::ProtocolError;
use super::message::{NetId, put, take};
use crate::heap::{Heap, ObjId, Value};
use crate::schema::{ClassId, FuncId, Type};
use crate::world::{Layout, Slot, quantise};

/// An object reference on the wire. Classes go by number, and assets by class and path.
#[derive(serde::Serialize, serde::Deserialize)]
enum WireReference<'a> {
    None,
    Actor(NetId),
    Class(u32),
    Asset(u32, &'a str),
}

/// Writes values for one receiver.
pub struct Encoder<'a, F> {
    pub heap: &'a Heap,
    /// The id by which the other side knows an actor, if it could.
    pub id_of: F,
}

impl<F: Fn(ObjId) -> Option<NetId>> Encoder<'_, F> {
    /// Appends a value of type `ty` to `out`.
    pub fn value(&self, out: &mut Vec<u8>, ty: Type, value: &Value) {
        let schema = &self.heap.schema;
        match (value, ty) {
            (Value::Word(word), Type::Float) => put(out, &f32::from_bits(*word)),
            (Value::Word(word), Type::Int | Type::Pointer) => put(out, &(*word as i32)),
            (Value::Word(word), _) => put(out, &(*word as u8)),
            (Value::Triple(parts), _) => {
                for &part in parts {
                    put(out, &pack_part(part, ty == schema.vector()));
                }
            }
            (Value::Text(text), _) => put(out, &**text),
            (Value::Object(object), _) => put(out, &self.reference(*object)),
            (Value::List(members), Type::Struct(id)) => {
                for (member, &field) in members.iter().zip(&schema[id].fields) {
                    self.value(out, schema[field].ty, member);
                }
            }
            (Value::List(items), Type::Fixed(element, _)) => {
                for item in items {
                    self.value(out, element.ty(), item);
                }
            }
            (Value::List(_), _) => {}
        }
    }

    fn reference(&self, object: ObjId) -> WireReference<'_> {
        if let Some(class) = self.heap.as_class(object) {
            WireReference::Class(class.0)
        } else if let Some(path) = self.heap.asset_path(object) {
            WireReference::Asset(self.heap.class_of(object).0, path)
        } else {
            (self.id_of)(object).map_or(WireReference::None, WireReference::Actor)
        }
    }

    /// Quantises the arguments of a call, unless `is_exact`, and encodes them.
    pub fn arguments(&self, function: FuncId, arguments: &[Value], is_exact: bool) -> Vec<u8> {
        let mut out = Vec::with_capacity(8 * arguments.len());
        for (param, argument) in self.heap.schema[function].params.iter().zip(arguments) {
            let mut argument = argument.clone();
            quantise(self.heap, param.ty, &mut argument, is_exact);
            self.value(&mut out, param.ty, &argument);
        }
        out
    }
}

/// Packs one component of a vector or a rotator into a number that is small if the component has
/// been quantised. If its lowest bit is set, the rest is just the component's 32 bits.
fn pack_part(word: u32, is_float: bool) -> u64 {
    let whole = f32::from_bits(word) as i32;
    if is_float && (whole as f32).to_bits() == word {
        // Zigzag encoding keeps small negative numbers small.
        u64::from(((whole << 1) ^ (whole >> 31)) as u32) << 1
    } else if !is_float && word & !0xFF00 == 0 {
        u64::from(word >> 8) << 1
    } else {
        u64::from(word) << 1 | 1
    }
}

/// The inverse of [`pack_part`].
fn unpack_part(packed: u64, is_float: bool) -> u32 {
    let rest = (packed >> 1) as u32;
    match (packed & 1, is_float) {
        (0, true) => (((rest >> 1) as i32 ^ -((rest & 1) as i32)) as f32).to_bits(),
        (0, false) => rest << 8,
        _ => rest,
    }
}

/// Reads values from one sender.
pub struct Decoder<'a, F> {
    /// Assets that are new to this side get their placeholders here.
    pub heap: &'a mut Heap,
    /// This side's actor of an id, or `None`.
    pub actor_of: F,
}

impl<F: FnMut(NetId) -> ObjId> Decoder<'_, F> {
    /// Reads a value that is certain to be of type `ty`, whatever the bytes are.
    pub fn value(&mut self, bytes: &mut &[u8], ty: Type) -> Result<Value, ProtocolError> {
        let schema = &self.heap.schema;
        Ok(match ty {
            Type::Float => Value::Word(take::<f32>(bytes)?.to_bits()),
            Type::Int | Type::Pointer => Value::Word(take::<i32>(bytes)? as u32),
            Type::Bool => Value::Word(take::<bool>(bytes)?.into()),
            Type::String | Type::Name => Value::Text(take::<&str>(bytes)?.into()),
            Type::Object(_) | Type::Class(_) => Value::Object(self.reference(take(bytes)?, ty)?),
            Type::Struct(_) if ty == schema.vector() || ty == schema.rotator() => Value::Triple(
                take::<[u64; 3]>(bytes)?.map(|packed| unpack_part(packed, ty == schema.vector())),
            ),
            Type::Struct(id) => {
                let types: Vec<Type> =
                    schema[id].fields.iter().map(|&field| schema[field].ty).collect();
                Value::List(
                    types.into_iter().map(|ty| self.value(bytes, ty)).collect::<Result<_, _>>()?,
                )
            }
            Type::Fixed(element, len) => Value::List(
                (0..len).map(|_| self.value(bytes, element.ty())).collect::<Result<_, _>>()?,
            ),
            Type::Array(_) => Value::List(Vec::new()),
            _ => Value::Word(take::<u8>(bytes)?.into()),
        })
    }

    /// Resolves a reference, and checks that a variable of type `ty` may hold it.
    fn reference(
        &mut self,
        reference: WireReference<'_>,
        ty: Type,
    ) -> Result<ObjId, ProtocolError> {
        let schema = &self.heap.schema;
        let known = |class: u32| {
            ((class as usize) < schema.classes.len())
                .then_some(ClassId(class))
                .ok_or(ProtocolError("there is no class of that number"))
        };
        let object = match reference {
            WireReference::None => return Ok(ObjId::NONE),
            WireReference::Actor(id) => (self.actor_of)(id),
            WireReference::Class(class) => ObjId::of_class(known(class)?),
            WireReference::Asset(class, _) if schema.descends(known(class)?, schema.core.class) => {
                return Err(ProtocolError("a class is no asset"));
            }
            WireReference::Asset(class, _) if schema.is_actor(ClassId(class)) => {
                return Ok(ObjId::NONE);
            }
            WireReference::Asset(class, path) => self.heap.asset(ClassId(class), path),
        };
        match self.heap.live(object) {
            Some(_) if !self.heap.is_of_type(object, ty) => {
                Err(ProtocolError("a reference is of the wrong class"))
            }
            live => Ok(live.unwrap_or_default()),
        }
    }

    /// Reads the arguments of a call, which must take up all of `bytes`.
    pub fn arguments(
        &mut self,
        mut bytes: &[u8],
        function: FuncId,
    ) -> Result<Vec<Value>, ProtocolError> {
        let count = self.heap.schema[function].params.len();
        let mut arguments = Vec::with_capacity(count);
        for index in 0..count {
            arguments.push(self.value(&mut bytes, self.heap.schema[function].params[index].ty)?);
        }
        if bytes.is_empty() {
            Ok(arguments)
        } else {
            Err(ProtocolError("a call has too many arguments"))
        }
    }
}

/// The function of that number, if `actor` has it.
pub fn function_of(heap: &Heap, actor: ObjId, number: u32) -> Result<FuncId, ProtocolError> {
    let function = heap
        .schema
        .functions
        .get(number as usize)
        .filter(|function| heap.is_a(actor, function.class));
    function
        .map(|_| FuncId(number))
        .ok_or(ProtocolError("a call is of a function that its actor does not have"))
}

/// The slot that an update names.
#[inline]
pub fn slot_of(layout: &Layout, index: usize) -> Result<&Slot, ProtocolError> {
    layout.slots.get(index).ok_or(ProtocolError("an update has a variable that its actor does not"))
}
