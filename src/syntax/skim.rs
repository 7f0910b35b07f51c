//! A quick walk over a script that tells code from comments and quoted text, and no more.
//!
//! Two questions must be answered before a script is parsed: which files it includes, and what it
//! calls its own package. Neither answer may depend on a comment. Unlike the lexer, this walk goes
//! on through `defaultproperties`, makes no names and reports nothing.

use super::lexer::block_comment_len;
use crate::source::Span;

/// Something that stands in a script, outside its comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Word,
    /// The text between double quotes.
    String,
    /// The text between single quotes: a name, or the path in `Type'Path'`.
    Name,
    /// A `#` that `exec` or `include` follows, with the rest of its line.
    Directive,
}

/// The items of `text`, in order.
pub fn skim(text: &str) -> impl Iterator<Item = (Item, Span)> {
    Skimmer { text, at: 0 }
}

/// `text` with a space for each byte of a comment, of a directive, and of what stands between
/// double quotes. So any bracket in the result is the code's own, and is at its place in `text`.
#[cfg(feature = "lsp")]
pub fn masked(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let mut gap_start = 0;
    let end = (Item::Word, Span::from(text.len()..text.len()));
    for (item, span) in skim(text).chain([end]) {
        // Only comments and punctuation stand between two items.
        let mut at = gap_start;
        while at < span.start as usize {
            let rest = &text.as_bytes()[at..];
            let length = match rest {
                [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                [b'/', b'*', ..] => {
                    block_comment_len(&text[at + 2..]).map_or(rest.len(), |n| n + 2)
                }
                _ => 0,
            };
            bytes[at..at + length].fill(b' ');
            at += length.max(1);
        }
        for byte in &mut bytes[span.range()] {
            if matches!(item, Item::String | Item::Directive) || !is_in_word(*byte) {
                *byte = b' ';
            }
        }
        gap_start = span.end as usize;
    }
    bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { ' ' }).collect()
}

/// What follows `word` in `text`, if `text` starts with it. Spaces and letter case do not matter.
pub fn after_word<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let (start, rest) = text.trim_start_matches([' ', '\t']).split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}

struct Skimmer<'t> {
    text: &'t str,
    at: usize,
}

impl Iterator for Skimmer<'_> {
    type Item = (Item, Span);

    fn next(&mut self) -> Option<(Item, Span)> {
        loop {
            let start = self.at;
            let item = match self.text.as_bytes().get(start..)? {
                [] => return None,
                [b'/', b'/', ..] => {
                    self.skip_while(|byte| byte != b'\n');
                    continue;
                }
                [b'/', b'*', ..] => {
                    let comment = &self.text[start + 2..];
                    self.at += 2 + block_comment_len(comment).unwrap_or(comment.len());
                    continue;
                }
                [b'"', ..] => return Some((Item::String, self.quoted(b'"'))),
                [b'\'', ..] => return Some((Item::Name, self.quoted(b'\''))),
                [b'#', ..] if self.is_at_directive() => {
                    self.skip_while(|byte| byte != b'\n');
                    Item::Directive
                }
                [first, ..] if is_in_word(*first) => {
                    self.skip_while(is_in_word);
                    Item::Word
                }
                _ => {
                    self.at += 1;
                    continue;
                }
            };
            return Some((item, Span::from(start..self.at)));
        }
    }
}

impl Skimmer<'_> {
    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at +=
            self.text.as_bytes()[self.at..].iter().take_while(|&&byte| is_skipped(byte)).count();
    }

    fn is_at_directive(&self) -> bool {
        let rest = &self.text[self.at + 1..];
        after_word(rest, "exec").or(after_word(rest, "include")).is_some()
    }

    /// Reads from an opening quote to the closing one, or else to the end of the line. Returns the
    /// span of the text between.
    fn quoted(&mut self, quote: u8) -> Span {
        let start = self.at + 1;
        let mut is_escaped = false;
        for (length, byte) in self.text.as_bytes()[start..].iter().copied().enumerate() {
            if byte == b'\n' || (byte == quote && !is_escaped) {
                self.at = start + length + 1;
                return Span::from(start..start + length);
            }
            is_escaped = quote == b'"' && byte == b'\\' && !is_escaped;
        }
        self.at = self.text.len();
        Span::from(start..self.at)
    }
}

/// Whether a name may have this byte in it.
pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}
