//! Reads saved values into variables, whose types may have changed since.
//!
//! Numbers become other numbers as in a cast, strings and names become each other, and an enum's
//! value goes by its tag. Structs are matched member by member, and arrays element by element. Any
//! other value that does not fit is a loss, and leaves the variable at its default.

use super::{Piece, Restoration, SaveError};
use crate::heap::{Heap, LENGTH_MAX, ObjId, ObjectFlags, Str};
use crate::schema::{Element, FieldId, Schema, Type};

/// Reads the values of one object.
struct ValueReader<'r, 's> {
    restoration: &'r mut Restoration<'s>,
    heap: &'r mut Heap,
    schema: &'r Schema,
    rest: &'s [Piece],
    /// The object's variable that is being read.
    variable: FieldId,
}

impl<'s> Restoration<'s> {
    pub(super) fn restore_variables(
        &mut self,
        heap: &mut Heap,
        object: ObjId,
        values: &'s [Piece],
    ) -> Result<(), SaveError> {
        let schema = &*heap.schema.clone();
        let owner = Type::Object(heap.class_of(object));
        // Only an object that scripts have made can have another `Outer` than it starts with.
        let is_compiled = heap.header(object).flags.contains(ObjectFlags::PERMANENT)
            && object.slot() < heap.image.objects;
        let mut reader =
            ValueReader { restoration: self, heap, schema, rest: values, variable: FieldId(0) };
        while !reader.rest.is_empty() {
            let Piece::Variable(variable) = reader.next()? else { return Err(SaveError::Damaged) };
            let is_fixed = |field: FieldId| {
                [schema.core.class_field, schema.core.name_field].contains(&field)
                    || (is_compiled && field == schema.core.outer_field)
            };
            let Some(field) = reader.find(owner, variable)?.filter(|&field| !is_fixed(field))
            else {
                reader.skip_value()?;
                continue;
            };
            reader.variable = field;
            let mut words = reader.heap.field(object, field).to_vec();
            reader.read(schema[field].ty, &mut words)?;
            reader.heap.write(object, schema[field].offset, &words);
        }
        Ok(())
    }
}

impl ValueReader<'_, '_> {
    fn next(&mut self) -> Result<Piece, SaveError> {
        self.rest.split_off_first().copied().ok_or(SaveError::Damaged)
    }

    fn skip_value(&mut self) -> Result<(), SaveError> {
        let first = self.next()?;
        self.skip_rest_of(first)
    }

    /// Passes over the value that has begun with `first`.
    fn skip_rest_of(&mut self, first: Piece) -> Result<(), SaveError> {
        let opens = |piece: Piece| usize::from(matches!(piece, Piece::Struct | Piece::Array(_)));
        let mut depth = opens(first);
        while depth > 0 {
            match self.next()? {
                Piece::End => depth -= 1,
                piece => depth += opens(piece),
            }
        }
        Ok(())
    }

    /// The variable of the class or the struct `owner` that takes the place of a saved one.
    fn find(&mut self, owner: Type, variable: u32) -> Result<Option<FieldId>, SaveError> {
        let schema = self.schema;
        let saved = self.restoration.saved.variables.get(variable as usize);
        let saved = saved.ok_or(SaveError::Damaged)?;
        let search = || {
            let name = schema.names.find(&saved.name)?;
            let class = match owner {
                Type::Struct(id) => return schema.find_struct_field(id, name),
                _ => schema.class_of_type(owner)?,
            };
            let all = || schema.ancestry(class).flat_map(|class| &schema[class].fields).copied();
            let named = || all().filter(|&field| schema[field].name == name);
            let has_stayed = |field: &FieldId| {
                schema.class_name(schema[*field].class).eq_ignore_ascii_case(&saved.declarer)
            };
            named().find(has_stayed).or_else(|| named().next())
        };
        Ok(*self.restoration.fields.entry((owner, variable)).or_insert_with(search))
    }

    /// Reads the next value into `words`, which hold a value of type `ty`.
    fn read(&mut self, ty: Type, words: &mut [u32]) -> Result<(), SaveError> {
        match (self.next()?, ty) {
            (Piece::Variable(_) | Piece::End, _) => return Err(SaveError::Damaged),
            (Piece::Default, _) => {}
            (Piece::Bool(value), Type::Bool) => words[0] = value.into(),
            (Piece::Tag(text, _), Type::Enum(id)) => {
                let tag = self.restoration.text(text)?;
                let is_meant = |&known| self.schema.text(known).eq_ignore_ascii_case(tag);
                match self.schema[id].tags.iter().position(is_meant) {
                    Some(number) => words[0] = number as u32,
                    None => self.note(&format!("was `{tag}`, which is gone, and has its default")),
                }
            }
            (Piece::Int(value), Type::Pointer) => words[0] = value as u32,
            (Piece::Float(value), Type::Float) => words[0] = value.to_bits(),
            (Piece::Float(value), _) if ty.is_number() => words[0] = number(value as i32, ty),
            (Piece::Int(value), _) if ty.is_number() => words[0] = number(value, ty),
            (Piece::Tag(_, value), _) if ty.is_number() => words[0] = number(value.into(), ty),
            (Piece::Text(text), Type::String) => words[0] = self.string(text)?.0,
            (Piece::Text(text), Type::Name) => words[0] = self.name(text)?,
            (Piece::Object(saved), Type::Object(_) | Type::Class(_)) => {
                let object = self.restoration.object(saved)?;
                let is_defaults = self.heap.header(object).flags.contains(ObjectFlags::DEFAULTS);
                if object == ObjId::NONE || (self.heap.is_of_type(object, ty) && !is_defaults) {
                    words[0] = object.0;
                } else {
                    self.lose();
                }
            }
            (Piece::Delegate(saved, function), Type::Delegate(_)) => {
                words[0] = self.restoration.object(saved)?.0;
                words[1] = self.name(function)?;
            }
            (Piece::Struct, Type::Struct(_)) => self.read_members(ty, words)?,
            (Piece::Array(len), Type::Fixed(element, room)) => {
                self.read_elements(element, len, room, words)?;
            }
            (Piece::Array(len), Type::Array(element)) => {
                words[0] = self.read_array(element, len)?
            }
            (first, _) => {
                self.skip_rest_of(first)?;
                self.lose();
            }
        }
        Ok(())
    }

    fn string(&mut self, index: u32) -> Result<Str, SaveError> {
        let text = self.restoration.text(index)?;
        if self.restoration.strings[index as usize] == Str::default() {
            self.restoration.check_room(self.heap, text.len())?;
            if text.chars().count() > LENGTH_MAX {
                return Err(SaveError::Damaged);
            }
            self.restoration.strings[index as usize] = self.heap.strings.add(text);
        }
        Ok(self.restoration.strings[index as usize])
    }

    fn name(&mut self, index: u32) -> Result<u32, SaveError> {
        Ok(self.heap.names.intern(self.restoration.text(index)?).0)
    }

    fn read_members(&mut self, owner: Type, words: &mut [u32]) -> Result<(), SaveError> {
        loop {
            let variable = match self.next()? {
                Piece::Variable(variable) => variable,
                Piece::End => return Ok(()),
                _ => return Err(SaveError::Damaged),
            };
            match self.find(owner, variable)?.map(|field| &self.schema[field]) {
                Some(member) => self.read(member.ty, &mut words[member.offset as usize..])?,
                None => self.skip_value()?,
            }
        }
    }

    /// Reads `len` elements into `words`, which have room for `room` of them.
    fn read_elements(
        &mut self,
        element: Element,
        len: u32,
        room: u32,
        words: &mut [u32],
    ) -> Result<(), SaveError> {
        let stride = self.schema.width(element.ty()) as usize;
        for index in 0..len.min(room) as usize {
            self.read(element.ty(), &mut words[index * stride..])?;
        }
        for _ in room..len {
            let first = self.next()?;
            if !matches!(first, Piece::Default) {
                self.note("is shorter now, and its last values are gone");
                self.skip_rest_of(first)?;
            }
        }
        match self.next()? {
            Piece::End => Ok(()),
            _ => Err(SaveError::Damaged),
        }
    }

    /// Reads a dynamic array, and gives its word.
    fn read_array(&mut self, element: Element, len: u32) -> Result<u32, SaveError> {
        if len as usize > self.rest.len().min(LENGTH_MAX) {
            return Err(SaveError::Damaged);
        }
        let size = len as usize * self.schema.width(element.ty()) as usize;
        self.restoration.check_room(self.heap, 4 * size)?;
        let mut words = vec![0; size];
        self.read_elements(element, len, len, &mut words)?;
        Ok(if len == 0 { 0 } else { self.heap.new_array(element, len as usize, words).0 })
    }

    fn path(&self) -> String {
        let field = &self.schema[self.variable];
        format!("{}.{}", self.schema.class_name(field.class), self.schema.text(field.name))
    }

    fn note(&mut self, what: &str) {
        let note = format!("`{}` {what}", self.path());
        self.restoration.differences.notes.insert(note);
    }

    fn lose(&mut self) {
        let ty = self.schema.type_name(self.schema[self.variable].ty);
        let loss = format!("`{}` holds a value that does not fit its type, `{ty}`", self.path());
        self.restoration.differences.losses.insert(loss);
    }
}

/// The word for a whole number in a variable of a numeric type.
fn number(value: i32, ty: Type) -> u32 {
    match ty {
        Type::Float => (value as f32).to_bits(),
        Type::Int => value as u32,
        _ => value as u32 & 0xFF,
    }
}
