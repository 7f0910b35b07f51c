//! Reads a value of a known type as `defaultproperties` writes it.
//!
//! Class defaults, a scenario's `properties` and `SetPropertyText` all come here. The text has no
//! grammar of its own, since only the variable's type says whether `Foo` is a name, a string, a tag
//! or an object. So the reader descends through the type, and takes from the text what that needs.
//!
//! It is lenient on purpose, because released mods rely on that: quotes are optional, an empty
//! value is zero, and junk after a complete value is ignored. `references` reads the values that
//! name an object or a function. `settings` has the stricter form that `.ini` files use.

mod references;
mod settings;

pub use settings::{escape_line_breaks, quoted, string_setting, unescape_setting};

use super::{ArrayId, Heap, ObjId};
use crate::schema::{ClassId, Element, EnumId, FieldId, Schema, StructId, Type};
use crate::source::did_you_mean;
use crate::source::numbers::{leading_float, leading_int, wrapping_int};
use crate::syntax::defaults::top_level_string_len;

/// Why a text is no value of the wanted type.
#[derive(Debug)]
pub struct BadLiteral {
    pub message: String,
    pub help: Option<String>,
}

type ReadResult<T = ()> = Result<T, BadLiteral>;

/// The highest index that a line may give a dynamic array. Each is paid for in memory.
const INDEX_MAX: usize = 65_535;

fn bad<T>(message: String, help: Option<String>) -> ReadResult<T> {
    Err(BadLiteral { message, help })
}

impl Heap {
    /// Applies `Field=text` or `Field(index)=text` to `object`. Subobjects and functions are
    /// looked up from the class `viewer`. After an error nothing has changed.
    pub fn set_literal(
        &mut self,
        object: ObjId,
        field: FieldId,
        index: Option<usize>,
        text: &str,
        viewer: ClassId,
    ) -> ReadResult {
        self.set_from_text(object, field, index, text, viewer, Dialect::Defaults)
    }

    /// Reads a value of type `ty` into the start of `words`, which are in no object.
    pub fn read_literal(
        &mut self,
        ty: Type,
        text: &str,
        viewer: ClassId,
        words: &mut [u32],
    ) -> ReadResult {
        let dialect = Dialect::Defaults;
        LiteralReader { heap: self, rest: text.trim(), viewer, dialect, nested: false }
            .read_variable(ty, None, words)
    }

    fn set_from_text(
        &mut self,
        object: ObjId,
        field: FieldId,
        index: Option<usize>,
        text: &str,
        viewer: ClassId,
        dialect: Dialect,
    ) -> ReadResult {
        let (ty, offset) = (self.schema[field].ty, self.schema[field].offset);
        let mut words = self.field(object, field).to_vec();
        // An element of a dynamic array is changed in place.
        self.touch(object);
        LiteralReader { heap: self, rest: text.trim(), viewer, dialect, nested: false }
            .read_variable(ty, index, &mut words)?;
        self.write(object, offset, &words);
        Ok(())
    }

    /// Binds to a subobject itself the delegates that it has from the defaults of its class.
    pub fn bind_inherited_delegates(&mut self, subobject: ObjId) {
        let schema = self.schema.clone();
        for &(offset, ty) in &schema[self.class_of(subobject)].unshared {
            if matches!(ty, Type::Delegate(_))
                && self.span(subobject, offset, 1) == [ObjId::HOLDER.0]
            {
                self.write(subobject, offset, &[subobject.0]);
            }
        }
    }
}

/// Where a text comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Defaults,
    Settings,
}

struct LiteralReader<'a> {
    heap: &'a mut Heap,
    /// The text that has not been read yet.
    rest: &'a str,
    /// The class from which the names of classes, subobjects and functions are looked up.
    viewer: ClassId,
    dialect: Dialect,
    /// Inside parentheses, where `,` and `)` end a value.
    nested: bool,
}

impl<'a> LiteralReader<'a> {
    /// Skips white space, and then `wanted` if that comes next. Returns whether it did.
    fn eat(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(wanted) else { return false };
        self.rest = rest;
        true
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// The text up to the end of the value, less any quotes around it.
    fn token(&mut self) -> &'a str {
        let quoted = self.rest.chars().next().filter(|quote| matches!(quote, '"' | '\''));
        if let Some(len) = quoted.and_then(|quote| self.rest[1..].find(quote)) {
            return self.take(len + 2)[1..=len].trim();
        }
        let len = self.rest.find([',', ')']).filter(|_| self.nested);
        self.take(len.unwrap_or(self.rest.len())).trim()
    }

    /// The first word of [`LiteralReader::token`]: junk after a complete value is ignored.
    /// In a setting it is the whole token, so that junk makes the value a bad one.
    fn word(&mut self) -> &'a str {
        if self.dialect == Dialect::Settings {
            return self.token().trim_end_matches([';', ',']);
        }
        self.token()
            .split(|end: char| end.is_whitespace() || matches!(end, ';' | ',' | ')'))
            .next()
            .unwrap_or("")
    }

    /// Reads a whole variable, or its element at `index`. A static array without an index means its
    /// first element.
    fn read_variable(&mut self, ty: Type, index: Option<usize>, words: &mut [u32]) -> ReadResult {
        let stride = self.heap.schema.width(ty.item()) as usize;
        match (ty, index) {
            (Type::Fixed(element, len), _) if index.unwrap_or(0) < len as usize => {
                self.read_value(element.ty(), &mut words[index.unwrap_or(0) * stride..])
            }
            (Type::Fixed(_, len), Some(index)) => bad(
                format!("there is no element {index}: the array has {len}, counted from 0"),
                None,
            ),
            (Type::Array(_), Some(index))
                if index > INDEX_MAX.max(self.heap.arrays[ArrayId(words[0])].len as usize) =>
            {
                bad(format!("an index here is at most {INDEX_MAX}"), None)
            }
            (Type::Array(element), Some(index)) => self.read_element(element, index, words),
            (_, None | Some(0)) => self.read_value(ty, words),
            (_, Some(_)) => bad(
                format!("it has an index, but is a single `{}`", self.heap.schema.type_name(ty)),
                None,
            ),
        }
    }

    /// Reads one element of a dynamic array, which grows to have it.
    fn read_element(&mut self, element: Element, index: usize, words: &mut [u32]) -> ReadResult {
        if self.nested {
            self.heap.unshare(Type::Array(element), words);
        }
        let array = &self.heap.arrays[ArrayId(words[0])];
        let stride = self.heap.schema.width(element.ty()) as usize;
        let mut item =
            if index < array.len as usize { array.item(index).to_vec() } else { vec![0; stride] };
        self.read_value(element.ty(), &mut item)?;
        if words[0] == 0 {
            words[0] = self.heap.new_array(element, 0, Vec::new()).0;
        }
        let id = ArrayId(words[0]);
        if index >= self.heap.arrays[id].len as usize
            && self.heap.arrays.resize(id, index + 1).is_err()
        {
            return bad("the array would be too large".to_owned(), None);
        }
        self.heap.arrays[id].item_mut(index).copy_from_slice(&item);
        Ok(())
    }

    /// Reads a value of type `ty` into the start of `words`.
    fn read_value(&mut self, ty: Type, words: &mut [u32]) -> ReadResult {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || (self.nested && self.rest.starts_with([',', ')'])) {
            words[..self.heap.schema.width(ty) as usize].fill(0);
            return Ok(());
        }
        let is_setting = self.dialect == Dialect::Settings;
        words[0] = match ty {
            Type::Int | Type::Pointer if is_setting => self.read_whole_int()? as u32,
            Type::Float if is_setting => self.read_whole_float()?.to_bits(),
            Type::String if is_setting => {
                let text = self.read_string_setting();
                self.heap.strings.add(&text).0
            }
            Type::Name if is_setting && self.rest.starts_with('"') => {
                let text = self.read_string_setting();
                self.heap.names.intern(&text).0
            }
            Type::Int | Type::Pointer => self.read_int()? as u32,
            Type::Byte => self.read_byte(None)?,
            Type::Enum(id) => self.read_byte(Some(id))?,
            Type::Float => self.read_number()?.1.to_bits(),
            Type::Bool => self.read_bool()?.into(),
            Type::Name => {
                let text = self.token();
                self.heap.names.intern(text).0
            }
            Type::String => {
                let text = self.read_string();
                self.heap.strings.add(&text).0
            }
            Type::Object(_) | Type::Class(_) => self.read_object(ty)?.0,
            Type::Array(element) if is_setting => self.read_array(element, ArrayId(words[0]))?.0,
            Type::Array(element) => self.read_array(element, ArrayId::EMPTY)?.0,
            Type::Struct(id) => return self.read_struct(id, words),
            Type::Delegate(delegate) => return self.read_delegate(delegate, words),
            Type::Fixed(..) | Type::Error | Type::Void | Type::None => return Ok(()),
        };
        Ok(())
    }

    /// Returns the word that holds a number, and its value as a float.
    fn read_number(&mut self) -> ReadResult<(&'a str, f32)> {
        let word = self.word();
        match leading_float(word) {
            Some((value, _)) => Ok((word, value)),
            None => bad(
                format!("`{word}` is not a number"),
                Some(
                    "Nothing is evaluated here, not even a constant: write the number itself."
                        .into(),
                ),
            ),
        }
    }

    fn read_int(&mut self) -> ReadResult<i32> {
        let (word, _) = self.read_number()?;
        let hexadecimal = word.strip_prefix("0x").or(word.strip_prefix("0X"));
        Ok(hexadecimal.map_or_else(|| leading_int(word), |digits| wrapping_int(digits, 16)))
    }

    /// A number, or a tag of the enum; for a plain byte, of any enum.
    fn read_byte(&mut self, id: Option<EnumId>) -> ReadResult<u32> {
        if !self
            .rest
            .trim_start_matches(['"', '\''])
            .starts_with(|first: char| first.is_alphabetic())
        {
            if self.dialect == Dialect::Settings {
                return self.read_whole_byte();
            }
            return Ok(self.read_int()? as u32 & 0xFF);
        }
        let word = self.word().rsplit('.').next().unwrap_or("");
        let schema = &self.heap.schema;
        let tags = schema.names.find(word).and_then(|name| schema.tags_by_name.get(&name));
        if let Some((_, value)) =
            tags.into_iter().flatten().find(|(owner, _)| id.is_none_or(|id| id == *owner))
        {
            return Ok((*value).into());
        }
        let Some(id) = id else { return bad(format!("`{word}` is not a number"), None) };
        let known = schema[id].tags.iter().map(|&tag| schema.text(tag));
        let help = did_you_mean(word, known.clone()).unwrap_or_else(|| {
            format!("Its tags are `{}`.", known.collect::<Vec<_>>().join("`, `"))
        });
        bad(format!("`{word}` is not a tag of `{}`", schema.text(schema[id].name)), Some(help))
    }

    fn read_bool(&mut self) -> ReadResult<bool> {
        let word = self.word();
        match word.to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => bad(format!("`{word}` is not a bool"), Some("Write `True` or `False`.".into())),
        }
    }

    /// Reads a string in quotes, or else all the text up to the end of the value.
    fn read_string(&mut self) -> String {
        let len = if self.nested {
            nested_string_len(self.rest)
        } else {
            top_level_string_len(self.rest)
        };
        let Some(len) = len else {
            let len = self.rest.find([',', ')']).filter(|_| self.nested);
            return self
                .take(len.unwrap_or(self.rest.len()))
                .trim()
                .trim_start_matches('"')
                .to_owned();
        };
        unescape(&self.take(len)[1..len - 1])
    }

    /// Reads `(item, item, ...)`.
    fn read_parenthesised(
        &mut self,
        example: &str,
        mut item: impl FnMut(&mut Self) -> ReadResult,
    ) -> ReadResult {
        if !self.eat('(') {
            return bad(
                "the value must be in parentheses".to_owned(),
                Some(format!("Write it as `{example}`.")),
            );
        }
        let was_nested = std::mem::replace(&mut self.nested, true);
        if !self.eat(')') {
            item(self)?;
            while self.eat(',') {
                item(self)?;
            }
            if !self.eat(')') && !self.rest.is_empty() {
                return bad(
                    format!(
                        "expected `,` or `)` before `{}`",
                        self.rest.chars().take(20).collect::<String>()
                    ),
                    None,
                );
            }
        }
        self.nested = was_nested;
        Ok(())
    }

    /// Reads `(first,second)`. The members that it does not name keep their values from `old`.
    fn read_array(&mut self, element: Element, old: ArrayId) -> ReadResult<ArrayId> {
        let stride = self.heap.schema.width(element.ty()) as usize;
        let (mut words, mut len) = (Vec::new(), 0);
        self.read_parenthesised("(first,second)", |reader| {
            if len > INDEX_MAX {
                return bad(format!("a list here has at most {} elements", INDEX_MAX + 1), None);
            }
            let old = &reader.heap.arrays[old];
            if len < old.len as usize {
                words.extend(old.item(len));
            }
            words.resize((len + 1) * stride, 0);
            len += 1;
            reader.read_value(element.ty(), &mut words[(len - 1) * stride..])
        })?;
        Ok(if len == 0 { ArrayId::EMPTY } else { self.heap.new_array(element, len, words) })
    }

    /// Reads `(Name=value,...)`. The members that it does not name keep their values.
    fn read_struct(&mut self, id: StructId, words: &mut [u32]) -> ReadResult {
        let schema = self.heap.schema.clone();
        let first = member_names(&schema, id).next().unwrap_or("Member");
        let example = format!("({first}=...)");
        self.read_parenthesised(&example, |reader| reader.read_member(&schema, id, words))
    }

    /// Reads `Name=value` or `Name[index]=value` into the words of a struct.
    fn read_member(&mut self, schema: &Schema, id: StructId, words: &mut [u32]) -> ReadResult {
        self.rest = self.rest.trim_start();
        let name_len = self.rest.find(|end: char| !end.is_ascii_alphanumeric() && end != '_');
        let name = self.take(name_len.unwrap_or(self.rest.len()));
        if name.is_empty() && self.rest.starts_with([',', ')']) {
            return Ok(());
        }
        let field = schema.names.find(name).and_then(|name| schema.find_struct_field(id, name));
        let Some(field) = field else {
            let first = member_names(schema, id).next().unwrap_or("X");
            let help = did_you_mean(name, member_names(schema, id))
                .unwrap_or_else(|| format!("Name each member, as in `({first}=1)`."));
            let message = format!("`{}` has no member `{name}`", schema.text(schema[id].name));
            return bad(message, Some(help));
        };
        let mut index = None;
        if self.eat('[') || self.eat('(') {
            let digits = self.take(self.rest.find([']', ')']).map_or(0, |close| close + 1));
            index = Some(leading_int(digits.trim_start()) as u32 as usize);
        }
        if !self.eat('=') {
            return bad(format!("expected `=` after `{name}`"), None);
        }
        self.read_variable(schema[field].ty, index, &mut words[schema[field].offset as usize..])
    }
}

fn member_names(schema: &Schema, id: StructId) -> impl Iterator<Item = &str> + Clone {
    schema[id].fields.iter().map(|&field| schema.text(schema[field].name))
}

/// Undoes the escapes of a quote and of a backslash. Any other backslash stands for itself.
fn unescape(text: &str) -> String {
    let mut unescaped = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let escaped = characters.next_if(|next| character == '\\' && matches!(next, '"' | '\\'));
        unescaped.push(escaped.unwrap_or(character));
    }
    unescaped
}

/// The length, with its quotes, of the string that `text` starts with. Inside parentheses a string
/// ends at the first quote that is not escaped.
fn nested_string_len(text: &str) -> Option<usize> {
    let mut escaped = false;
    let len = text.strip_prefix('"')?.bytes().position(|byte| {
        let ends = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    });
    len.map(|len| len + 2)
}
