//! Values as `.ini` and `.int` files have them.
//!
//! The form is that of `defaultproperties`, with two differences. Reading is strict, because a
//! person types these values and nothing compiles them: `1,5` is a mistake and not 1. And writing
//! is exact, because what a script saves must come back unchanged.
//!
//! Invariant: [`Heap::setting_text`] is one line, which [`Heap::set_setting`] reads as the same
//! value. The exceptions are what no file can hold: a reference to an actor or to an object from
//! `new` is `None`, a delegate is left out, and a float that is no number is 0.

use super::{Dialect, LiteralReader, ReadResult, bad, nested_string_len};
use crate::heap::{ArrayId, Heap, ObjId, ObjectFlags, Str};
use crate::schema::{Element, FieldId, StructId, Type};
use crate::source::Name;
use crate::source::numbers::leading_float;

/// The characters that end a line or a file, with what stands for each between quotes.
const LINE_BREAKS: [(char, &str); 4] =
    [('\n', "\\x0A"), ('\r', "\\x0D"), ('\0', "\\x00"), ('\x1a', "\\x1A")];

impl Heap {
    /// As [`Heap::set_literal`], for the value of a setting without its comment.
    pub fn set_setting(
        &mut self,
        object: ObjId,
        field: FieldId,
        index: Option<usize>,
        text: &str,
    ) -> ReadResult {
        let ty = self.schema[field].ty;
        let is_whole_array = matches!(ty, Type::Array(_)) && index.is_none();
        let is_text = matches!(ty.item(), Type::String | Type::Name);
        let text = if is_text { text } else { between_quotes(text).unwrap_or(text) };
        if text.trim().is_empty() && !is_whole_array && !is_text && !ty.item().is_reference() {
            return bad("there is no value after `=`".to_owned(), None);
        }
        self.set_from_text(object, field, index, text, self.class_of(object), Dialect::Settings)
    }

    /// A value as it stands after the `=` of a setting.
    pub fn setting_text(&self, ty: Type, words: &[u32]) -> String {
        if ty == Type::String {
            let text = self.strings.get(Str(words[0]));
            if !needs_quotes(text) {
                return text.to_owned();
            }
        }
        escape_line_breaks(&self.nested_setting_text(ty, words))
    }

    fn nested_setting_text(&self, ty: Type, words: &[u32]) -> String {
        match ty {
            Type::String => quoted(self.strings.get(Str(words[0]))),
            Type::Name => {
                let text = self.names.text(Name(words[0]));
                let is_word = text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
                if is_word { text.to_owned() } else { quoted(text) }
            }
            Type::Float => float_text(f32::from_bits(words[0])),
            Type::Object(_) | Type::Class(_) => self.reference_text(ObjId(words[0])),
            Type::Struct(id) => self.struct_setting_text(id, words),
            Type::Array(element) => {
                let array = &self.arrays[ArrayId(words[0])];
                format!("({})", self.item_texts(element, array.len, &array.words).join(","))
            }
            _ => self.literal_text(ty, words),
        }
    }

    fn item_texts(&self, element: Element, len: u32, words: &[u32]) -> Vec<String> {
        let stride = self.schema.width(element.ty()) as usize;
        (0..len as usize)
            .map(|index| self.nested_setting_text(element.ty(), &words[index * stride..]))
            .collect()
    }

    fn struct_setting_text(&self, id: StructId, words: &[u32]) -> String {
        let mut members = Vec::new();
        for member in self.schema[id].fields.iter().map(|&field| &self.schema[field]) {
            let name = self.schema.text(member.name);
            let words = &words[member.offset as usize..];
            match member.ty {
                Type::Delegate(_) | Type::Void | Type::Error => {}
                Type::Fixed(element, len) => {
                    for (index, text) in self.item_texts(element, len, words).iter().enumerate() {
                        members.push(format!("{name}[{index}]={text}"));
                    }
                }
                ty => members.push(format!("{name}={}", self.nested_setting_text(ty, words))),
            }
        }
        format!("({})", members.join(","))
    }

    /// `Type'Path'` for a class, an asset or a subobject, which every machine can find again.
    fn reference_text(&self, object: ObjId) -> String {
        let has_path = self.as_class(object).is_some()
            || self.asset_path(object).is_some()
            || self.header(object).flags.contains(ObjectFlags::SUBOBJECT);
        if !self.is_live(object) || !has_path {
            return "None".to_owned();
        }
        format!("{}'{}'", self.schema.class_name(self.class_of(object)), self.object_text(object))
    }
}

impl LiteralReader<'_> {
    /// Reads a whole number. A fraction of only zeros is allowed, as in `20.000000`.
    pub(super) fn read_whole_int(&mut self) -> ReadResult<i32> {
        let word = self.word();
        if let Some(digits) = word.strip_prefix("0x").or(word.strip_prefix("0X"))
            && let Ok(bits) = u32::from_str_radix(digits, 16)
        {
            return Ok(bits as i32);
        }
        let whole = match word.split_once('.') {
            Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
            _ => word,
        };
        whole.parse().or_else(|_| {
            let help = format!("Write digits alone, from {} to {}.", i32::MIN, i32::MAX);
            bad(format!("`{word}` is not a whole number that an `int` can hold"), Some(help))
        })
    }

    pub(super) fn read_whole_byte(&mut self) -> ReadResult<u32> {
        let number = self.read_whole_int()?;
        u8::try_from(number).map(u32::from).or_else(|_| {
            bad(format!("{number} is not a byte"), Some("Write a number from 0 to 255.".into()))
        })
    }

    pub(super) fn read_whole_float(&mut self) -> ReadResult<f32> {
        let word = self.word();
        match leading_float(word) {
            Some((value, len)) if matches!(&word[len..], "" | "f" | "F") => Ok(value),
            _ => bad(
                format!("`{word}` is not a number"),
                Some("Write digits with a point, as in `1500.5`.".into()),
            ),
        }
    }

    pub(super) fn read_string_setting(&mut self) -> String {
        if !self.nested {
            return string_setting(self.take(self.rest.len()));
        }
        match nested_string_len(self.rest) {
            Some(len) => string_setting(self.take(len)),
            None => self.read_string(),
        }
    }
}

/// The string that a setting's value stands for. Without quotes around it, that is the text itself.
pub fn string_setting(text: &str) -> String {
    between_quotes(text).map_or_else(|| text.to_owned(), unescape_setting)
}

fn between_quotes(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

/// Whether a string would read as something else without quotes: as less text, or as a list.
fn needs_quotes(text: &str) -> bool {
    text.trim() != text
        || text.starts_with(['"', '('])
        || text.contains(LINE_BREAKS.map(|(character, _)| character))
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub fn escape_line_breaks(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match LINE_BREAKS.iter().find(|&&(line_break, _)| line_break == character) {
            Some((_, escape)) => escaped.push_str(escape),
            None => escaped.push(character),
        }
    }
    escaped
}

/// Undoes [`quoted`] and [`escape_line_breaks`]. Any other backslash stands for itself.
pub fn unescape_setting(text: &str) -> String {
    let mut unescaped = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        unescaped.push_str(&rest[..at]);
        let mut escapes = [('"', "\\\""), ('\\', "\\\\")].into_iter().chain(LINE_BREAKS);
        let (character, escape) =
            escapes.find(|(_, escape)| rest[at..].starts_with(escape)).unwrap_or(('\\', "\\"));
        unescaped.push(character);
        rest = &rest[at + escape.len()..];
    }
    unescaped + rest
}

/// Six decimals, as the games write them, unless those would lose something.
fn float_text(value: f32) -> String {
    if value.is_infinite() {
        // This is beyond the largest float, and so reads as infinity.
        return if value > 0.0 { "1e39" } else { "-1e39" }.to_owned();
    }
    let value = if value.is_nan() { 0.0 } else { value };
    let text = format!("{value:.6}");
    if text.parse() == Ok(value) { text } else { value.to_string() }
}
