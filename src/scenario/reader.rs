//! Takes typed values out of parsed TOML, and gathers an error for each one that is wrong.
//!
//! Invariant: a method that gives `None` has reported why, at the value's place in the file. So
//! callers carry on with the next value, and one pass finds every mistake. This file knows no keys.

use std::ops::RangeInclusive;
use std::sync::Arc;

use toml::de::{DeString, DeTable, DeValue};

use super::Spanned;
use super::units::BadValue;
use crate::source::{Code, Diagnostic, Source, Span, did_you_mean};

/// A TOML value, with its place in the file.
pub type Node<'a> = &'a toml::Spanned<DeValue<'a>>;

/// A scenario's text, and the errors that have been found in it so far.
pub struct Reader<'a> {
    pub source: &'a Arc<Source>,
    pub errors: Vec<Diagnostic>,
}

/// A TOML table, with its place in the file.
#[derive(Clone, Copy)]
pub struct TomlTable<'a> {
    pub entries: &'a DeTable<'a>,
    pub span: Span,
}

impl<'a> TomlTable<'a> {
    pub fn of(node: Node<'a>) -> Option<TomlTable<'a>> {
        Some(TomlTable { entries: node.get_ref().as_table()?, span: node.span().into() })
    }

    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.entries.get(key)
    }

    pub fn span_of(self, key: &str) -> Option<Span> {
        Some(self.get(key)?.span().into())
    }

    /// The values of a key that takes one value or a list of them.
    pub fn items(self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(items_of).unwrap_or_default()
    }

    /// The tables among the values of a key.
    pub fn tables(self, key: &str) -> Vec<TomlTable<'a>> {
        let Some(list) = self.get(key).and_then(|node| node.get_ref().as_array()) else {
            return Vec::new();
        };
        list.iter().filter_map(TomlTable::of).collect()
    }
}

fn items_of<'a>(node: Node<'a>) -> Vec<Node<'a>> {
    match node.get_ref().as_array() {
        Some(items) => items.iter().collect(),
        None => vec![node],
    }
}

pub fn key_text(key: &toml::Spanned<DeString<'_>>) -> Spanned<String> {
    Spanned { value: key.get_ref().to_string(), span: key.span().into() }
}

/// A TOML number as text that Rust can parse, which means in decimal.
pub fn number_text(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::Integer(integer) => {
            let digits = integer.as_str();
            match i128::from_str_radix(digits, integer.radix()) {
                Ok(number) => Some(number.to_string()),
                Err(_) => Some(digits.to_owned()),
            }
        }
        DeValue::Float(float) => Some(float.as_str().to_owned()),
        _ => None,
    }
}

impl Reader<'_> {
    /// Records an error, and gives it back so that a label or help can be added.
    pub fn error(
        &mut self,
        code: Code,
        span: impl Into<Span>,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, self.source, span.into(), message));
        self.errors.last_mut().expect("just pushed")
    }

    /// Whether the table has this key, and an error has been reported within its value.
    pub fn has_refused(&self, table: TomlTable<'_>, key: &str) -> bool {
        let Some(value) = table.span_of(key) else { return false };
        self.errors.iter().any(|error| (value.start..value.end).contains(&error.span.start))
    }

    /// Whether the table has this key, and its value has been read without an error.
    pub fn has_accepted(&self, table: TomlTable<'_>, key: &str) -> bool {
        table.get(key).is_some() && !self.has_refused(table, key)
    }

    pub fn report_wrong_type(&mut self, node: Node<'_>, wanted: &str, help: &str) {
        let found = node.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        let message = format!("expected {wanted}, found {article} {found}");
        self.error(Code::ScenarioValue, node.span(), message).help(help);
    }

    pub fn table<'t>(&mut self, node: Node<'t>) -> Option<TomlTable<'t>> {
        let table = TomlTable::of(node);
        if table.is_none() {
            self.report_wrong_type(node, "a table", "Write `{ key = value, ... }`.");
        }
        table
    }

    /// Reads a string, without any spaces around it.
    pub fn string(&mut self, node: Node<'_>) -> Option<Spanned<String>> {
        let Some(text) = node.get_ref().as_str() else {
            self.report_wrong_type(node, "a string", "Put it in double quotes.");
            return None;
        };
        Some(Spanned { value: text.trim().to_owned(), span: node.span().into() })
    }

    pub fn bool(&mut self, node: Node<'_>) -> Option<bool> {
        let truth = node.get_ref().as_bool();
        if truth.is_none() {
            let help = "Write it in lower case, without quotes.";
            self.report_wrong_type(node, "`true` or `false`", help);
        }
        truth
    }

    /// Reads one value or a list of them, and leaves out those that `read_item` refuses.
    pub fn list<'t, T>(
        &mut self,
        node: Node<'t>,
        read_item: impl Fn(&mut Self, Node<'t>) -> Option<T>,
    ) -> Vec<T> {
        let mut values = Vec::new();
        for item in items_of(node) {
            values.extend(read_item(self, item));
        }
        values
    }

    /// Hands the text of a number or of a string to `parse`.
    pub fn parsed<T>(
        &mut self,
        node: Node<'_>,
        parse: impl FnOnce(&str) -> Result<T, BadValue>,
    ) -> Option<T> {
        let value = node.get_ref();
        let Some(text) = value.as_str().map(str::to_owned).or_else(|| number_text(value)) else {
            self.report_wrong_type(node, "a number", "Write it as in `1.5`.");
            return None;
        };
        match parse(&text) {
            Ok(value) => Some(value),
            Err(bad) => {
                let help = bad.help_sentence();
                self.error(Code::ScenarioValue, node.span(), bad.message).suggest(help);
                None
            }
        }
    }

    pub fn number(&mut self, node: Node<'_>, range: RangeInclusive<f64>) -> Option<f64> {
        self.parsed(node, |text| match text.trim().parse() {
            Ok(number) if range.contains(&number) => Ok(number),
            _ => Err(BadValue::new(format!("`{text}` is out of range")).with_help(format!(
                "write a number from {} to {}",
                range.start(),
                range.end()
            ))),
        })
    }

    /// Reads one of a few words, in any letter case, and gives the value that it stands for.
    pub fn choice<T: Copy>(&mut self, node: Node<'_>, choices: &[(&str, T)]) -> Option<T> {
        let word = self.string(node)?;
        for &(choice, value) in choices {
            if choice.eq_ignore_ascii_case(&word.value) {
                return Some(value);
            }
        }
        let words: Vec<&str> = choices.iter().map(|(choice, _)| *choice).collect();
        let message = format!("`{}` is not one of `{}`", word.value, words.join("`, `"));
        self.error(Code::ScenarioValue, word.span, message)
            .suggest(did_you_mean(&word.value, words));
        None
    }

    /// Reads script in a string, as a source whose errors point into the scenario's file.
    pub fn script(&mut self, node: Node<'_>) -> Option<Arc<Source>> {
        let Some(text) = node.get_ref().as_str() else {
            self.report_wrong_type(node, "script in a string", "Put it in quotes.");
            return None;
        };
        let span = Span::from(node.span());
        let offsets = offsets(self.source.slice(span), span.start, text);
        Some(Source::embedded(text.to_owned(), self.source, offsets))
    }
}

/// Maps each byte of a string's value `text`, and its end, to an offset in the file. `raw` is the
/// string as the file has it, with its quotes and escapes, and begins at the offset `start`.
fn offsets(raw: &str, start: u32, text: &str) -> Vec<u32> {
    let quote_len = if raw.starts_with("\"\"\"") || raw.starts_with("'''") { 3 } else { 1 };
    let has_escapes = raw.starts_with('"');
    let mut at = quote_len + usize::from(quote_len == 3 && raw[3..].starts_with('\n'));
    let mut offsets = Vec::with_capacity(text.len() + 1);
    for character in text.chars() {
        let rest = |at: usize| raw.get(at..).unwrap_or("");
        // A backslash at the end of a line joins it to the next word.
        while let Some(after) = rest(at)
            .strip_prefix('\\')
            .filter(|after| has_escapes && after.starts_with(char::is_whitespace))
        {
            at = raw.len() - after.trim_start().len();
        }
        offsets.extend(std::iter::repeat_n(start + at.min(raw.len()) as u32, character.len_utf8()));
        at += match rest(at).as_bytes() {
            [b'\\', b'U', ..] if has_escapes => 10,
            [b'\\', b'u', ..] if has_escapes => 6,
            [b'\\', b'x', ..] if has_escapes => 4,
            [b'\\', ..] if has_escapes => 2,
            _ => character.len_utf8(),
        };
    }
    offsets.push(start + at.min(raw.len()) as u32);
    offsets
}
