//! Turns the objects that scripts can reach into a [`SavedHeap`].
//!
//! An object gets its number when it is first referred to, and is written down later. So a long
//! chain of references needs no recursion, and garbage is left out.

use indexmap::IndexSet;

use super::{
    ObjectKind, Piece, SaveError, SavedClass, SavedHeap, SavedObject, SavedRef, SavedVariable,
};
use crate::heap::{ArrayId, Heap, ObjId, ObjectFlags, Str};
use crate::schema::{CallFlags, ClassId, FieldId, Flags, Type};
use crate::source::{Map, Name};

/// A snapshot that is being taken.
pub struct Capture<'h> {
    heap: &'h Heap,
    /// The program's image with the machine's settings, as it was before any script ran.
    at_start: &'h Heap,
    objects: IndexSet<ObjId>,
    classes: IndexSet<ClassId>,
    variables: IndexSet<FieldId>,
    texts: IndexSet<&'h str>,
    /// The text of each string that has been seen, so that a long one is hashed only once.
    strings: Map<u32, u32>,
    /// How many more bytes of text may be saved. Strings share their bytes in a heap and not in a
    /// snapshot, so this can run out although the heap is within its limit.
    room: Option<usize>,
    pieces: Vec<Piece>,
}

/// What a value would be if nothing were saved of it.
#[derive(Clone, Copy)]
struct Unchanged<'a> {
    heap: &'a Heap,
    words: &'a [u32],
    /// The object that a delegate from the class's defaults is bound to.
    holder: ObjId,
}

impl Unchanged<'_> {
    fn part(self, offset: usize) -> Self {
        Unchanged { words: &self.words[offset..], ..self }
    }
}

impl<'h> Capture<'h> {
    /// Begins with the objects that no actor need refer to: changed defaults, and permanent ones.
    pub fn new(heap: &'h Heap, at_start: &'h Heap, text_bytes_max: usize) -> Capture<'h> {
        let mut objects: Vec<ObjId> = heap.image.written.clone();
        objects.sort_unstable();
        let mut permanent: Vec<ObjId> = heap.live_objects().collect();
        permanent.retain(|&object| kind_if_made(heap, object) == Some(ObjectKind::Permanent));
        permanent.sort_by_key(|&object| std::cmp::Reverse(heap.age_of(object)));
        Capture {
            heap,
            at_start,
            objects: objects.into_iter().chain(permanent).collect(),
            classes: IndexSet::new(),
            variables: IndexSet::new(),
            texts: IndexSet::new(),
            strings: Map::default(),
            room: Some(text_bytes_max),
            pieces: Vec::new(),
        }
    }

    /// Has an object saved, with all that it refers to. One that is destroyed counts as `None`.
    pub fn reference(&mut self, object: ObjId) -> SavedRef {
        match self.heap.live(object) {
            Some(object) => SavedRef(self.objects.insert_full(object).0 as u32 + 1),
            None => SavedRef::default(),
        }
    }

    pub fn finish(mut self) -> Result<SavedHeap, SaveError> {
        let (heap, schema) = (self.heap, &*self.heap.schema);
        let mut objects = Vec::new();
        while let Some(&object) = self.objects.get_index(objects.len()) {
            objects.push(self.object(object));
        }
        if self.room.is_none() {
            return Err(SaveError::TooLarge);
        }

        let mut by_age: Vec<usize> = (0..objects.len()).collect();
        by_age.sort_by_key(|&index| std::cmp::Reverse(heap.age_of(self.objects[index])));
        for (order, index) in by_age.into_iter().enumerate() {
            objects[index].order = order as u32;
        }

        let is_numbered = |class: &ClassId| heap.next_numbers[class.0 as usize] != 0;
        self.classes.extend(schema.class_ids().filter(is_numbered));
        let classes = self.classes.iter().map(|&class| SavedClass {
            package: schema.text(schema[class].package).to_owned(),
            name: schema.class_name(class).to_owned(),
            next_number: heap.next_numbers[class.0 as usize],
        });
        let variables = self.variables.iter().map(|&field| SavedVariable {
            declarer: schema.class_name(schema[field].class).to_owned(),
            name: schema.text(schema[field].name).to_owned(),
        });
        Ok(SavedHeap {
            texts: self.texts.iter().map(|&text| text.to_owned()).collect(),
            classes: classes.collect(),
            variables: variables.collect(),
            objects,
        })
    }

    fn object(&mut self, object: ObjId) -> SavedObject {
        let (heap, schema) = (self.heap, &*self.heap.schema);
        let header = heap.header(object);
        let (kind, class) = self.kind_and_class(object);

        let size = schema[header.class].size;
        let zeros = vec![0; size as usize];
        let (source, words) = if kind_if_made(heap, object).is_some() {
            (heap, heap.span(heap.defaults(header.class), 0, size))
        } else if object.slot() < heap.image.objects {
            (self.at_start, self.at_start.span(object, 0, size))
        } else {
            (heap, &zeros[..])
        };
        let fields = schema.all_fields(header.class);
        let identity = [schema.core.class_field, schema.core.name_field];
        self.members(
            fields.filter(|field| !identity.contains(field)),
            heap.span(object, 0, size),
            Unchanged { heap: source, words, holder: object },
        );

        SavedObject {
            kind,
            class: self.classes.insert_full(class).0 as u32,
            name: heap.given_name(object).map(|name| self.text(heap.names.text(name))),
            number: header.number,
            order: 0,
            state: header.state.map(|state| self.text(schema.text(schema[state].name))),
            disabled: header.call_flags & CallFlags::DISABLED,
            values: std::mem::take(&mut self.pieces),
        }
    }

    fn kind_and_class(&mut self, object: ObjId) -> (ObjectKind, ClassId) {
        let heap = self.heap;
        if let Some(class) = heap.as_class(object) {
            return (ObjectKind::Class, class);
        }
        if let Some(id) = heap.as_enum(object) {
            return (ObjectKind::Enum, heap.schema[id].class);
        }
        let kind = if let Some(kind) = kind_if_made(heap, object) {
            kind
        } else if let Some(path) = heap.asset_path(object) {
            ObjectKind::Asset(self.text(path))
        } else if heap.header(object).flags.contains(ObjectFlags::SUBOBJECT) {
            let outer = ObjId(heap.field(object, heap.schema.core.outer_field)[0]);
            let owner = heap.as_class(outer).unwrap_or(heap.schema.core.object);
            ObjectKind::Subobject(self.classes.insert_full(owner).0 as u32)
        } else {
            ObjectKind::Defaults
        };
        (kind, heap.class_of(object))
    }

    fn text(&mut self, text: &'h str) -> u32 {
        self.room = self.room.and_then(|room| room.checked_sub(text.len()));
        if self.room.is_none() {
            return 0;
        }
        let (index, is_new) = self.texts.insert_full(text);
        if !is_new {
            self.room = self.room.map(|room| room + text.len());
        }
        index as u32
    }

    fn string(&mut self, string: Str) -> u32 {
        if let Some(&index) = self.strings.get(&string.0) {
            return index;
        }
        let index = self.text(self.heap.strings.get(string));
        self.strings.insert(string.0, index);
        index
    }

    /// Writes down those of the variables of an object or a struct that have changed.
    fn members(
        &mut self,
        fields: impl Iterator<Item = FieldId>,
        words: &[u32],
        unchanged: Unchanged<'_>,
    ) {
        for field in fields {
            let (ty, at) = (self.heap.schema[field].ty, self.heap.schema[field].offset as usize);
            if !self.is_unchanged(ty, &words[at..], unchanged.part(at)) {
                let variable = self.variables.insert_full(field).0 as u32;
                self.pieces.push(Piece::Variable(variable));
                self.value(ty, &words[at..], unchanged.part(at));
            }
        }
    }

    /// Writes down a value that has changed.
    fn value(&mut self, ty: Type, words: &[u32], unchanged: Unchanged<'_>) {
        let (heap, schema) = (self.heap, &*self.heap.schema);
        let last = match ty {
            Type::Bool => Piece::Bool(words[0] != 0),
            Type::Float => Piece::Float(f32::from_bits(words[0])),
            Type::Enum(id) if let Some(&tag) = schema[id].tags.get(words[0] as usize) => {
                Piece::Tag(self.text(schema.text(tag)), words[0] as u8)
            }
            Type::String => Piece::Text(self.string(Str(words[0]))),
            Type::Name => Piece::Text(self.text(heap.names.text(Name(words[0])))),
            Type::Object(_) | Type::Class(_) => Piece::Object(self.reference(ObjId(words[0]))),
            Type::Delegate(_) => {
                let object = self.reference(ObjId(words[0]));
                Piece::Delegate(object, self.text(heap.names.text(Name(words[1]))))
            }
            // A place or a direction is one value, of which no part follows a new default.
            Type::Struct(id) if ty == schema.vector() || ty == schema.rotator() => {
                self.pieces.push(Piece::Struct);
                for &field in &schema[id].fields {
                    let variable = self.variables.insert_full(field).0 as u32;
                    self.pieces.push(Piece::Variable(variable));
                    let at = schema[field].offset as usize;
                    self.value(schema[field].ty, &words[at..], unchanged.part(at));
                }
                Piece::End
            }
            Type::Struct(id) => {
                self.pieces.push(Piece::Struct);
                self.members(schema[id].fields.iter().copied(), words, unchanged);
                Piece::End
            }
            Type::Fixed(element, len) => {
                let stride = schema.width(element.ty()) as usize;
                self.elements(element.ty(), len, words, |index| unchanged.part(index * stride));
                Piece::End
            }
            Type::Array(element) => {
                let array = &heap.arrays[ArrayId(words[0])];
                let zeros = vec![0; schema.width(element.ty()) as usize];
                let zero = Unchanged { heap, words: &zeros, ..unchanged };
                self.elements(element.ty(), array.len, &array.words, |_| zero);
                Piece::End
            }
            _ => Piece::Int(words[0] as i32),
        };
        self.pieces.push(last);
    }

    fn elements<'u>(
        &mut self,
        ty: Type,
        len: u32,
        words: &[u32],
        unchanged_at: impl Fn(usize) -> Unchanged<'u>,
    ) {
        let stride = self.heap.schema.width(ty) as usize;
        self.pieces.push(Piece::Array(len));
        for index in 0..len as usize {
            let words = &words[index * stride..];
            if self.is_unchanged(ty, words, unchanged_at(index)) {
                self.pieces.push(Piece::Default);
            } else {
                self.value(ty, words, unchanged_at(index));
            }
        }
    }

    /// Whether restoring would give this value even if it were not saved.
    fn is_unchanged(&self, ty: Type, words: &[u32], old: Unchanged<'_>) -> bool {
        let (heap, schema) = (self.heap, &*self.heap.schema);
        let width = schema.width(ty) as usize;
        if !schema.is_traced(ty) {
            return words[..width] == old.words[..width];
        }
        match ty {
            Type::String => {
                heap.strings.get(Str(words[0])) == old.heap.strings.get(Str(old.words[0]))
            }
            Type::Name => {
                heap.names.text(Name(words[0])) == old.heap.names.text(Name(old.words[0]))
            }
            Type::Object(_) => self.is_same_object(ObjId(words[0]), old),
            Type::Delegate(_) => {
                let is_same_object = match ObjId(old.words[0]) {
                    ObjId::HOLDER => [ObjId::HOLDER.0, old.holder.0].contains(&words[0]),
                    _ => self.is_same_object(ObjId(words[0]), old),
                };
                is_same_object && self.is_unchanged(Type::Name, &words[1..], old.part(1))
            }
            Type::Struct(id) => schema[id].fields.iter().all(|&field| {
                let at = schema[field].offset as usize;
                self.is_unchanged(schema[field].ty, &words[at..], old.part(at))
            }),
            Type::Fixed(element, len) => {
                let stride = schema.width(element.ty()) as usize;
                (0..len as usize)
                    .map(|index| index * stride)
                    .all(|at| self.is_unchanged(element.ty(), &words[at..], old.part(at)))
            }
            Type::Array(element) => {
                let array = &heap.arrays[ArrayId(words[0])];
                let old_array = &old.heap.arrays[ArrayId(old.words[0])];
                let old = Unchanged { words: &old_array.words, ..old };
                array.len == old_array.len
                    && self.is_unchanged(Type::Fixed(element, array.len), &array.words, old)
            }
            _ => unreachable!("no other type refers to anything"),
        }
    }

    fn is_same_object(&self, object: ObjId, old: Unchanged<'_>) -> bool {
        let heap = self.heap;
        let Some(object) = heap.live(object) else { return !old.heap.is_live(ObjId(old.words[0])) };
        let header = heap.header(object);
        // A new object would get a copy of this one.
        let is_instanced = std::ptr::eq(heap, old.heap)
            && header.flags.contains(ObjectFlags::SUBOBJECT)
            && heap.schema[header.class].flags.contains(Flags::INSTANCED);
        // Beyond the image, one id stands for different objects in two heaps.
        let is_comparable = std::ptr::eq(heap, old.heap) || object.slot() < heap.image.objects;
        object.0 == old.words[0] && is_comparable && !is_instanced
    }
}

/// The kind of an object that scripts have made from the defaults of its class, if it is one.
fn kind_if_made(heap: &Heap, object: ObjId) -> Option<ObjectKind> {
    let flags = heap.header(object).flags;
    let is_compiled = heap.as_class(object).is_some()
        || heap.as_enum(object).is_some()
        || flags.intersects(ObjectFlags::DEFAULTS | ObjectFlags::SUBOBJECT);
    if flags.contains(ObjectFlags::ACTOR) {
        Some(ObjectKind::Actor)
    } else if is_compiled || heap.asset_path(object).is_some() {
        None
    } else if flags.contains(ObjectFlags::PERMANENT) {
        Some(ObjectKind::Permanent)
    } else {
        Some(ObjectKind::Plain)
    }
}
