//! Reads the shape of a script from its text alone: the blocks around a place, the expression
//! before it, and the call that it is in.
//!
//! The parser gives up on a statement that is half typed, and that is just where an editor asks
//! its questions. So these are answered from words and brackets, with comments and strings masked.

use crate::schema::{ClassId, FuncId, Schema};
use crate::source::Span;
use crate::syntax::skim::{is_in_word, masked};

const FUNCTION_KEYWORDS: [&str; 6] =
    ["function", "event", "delegate", "operator", "preoperator", "postoperator"];

pub struct Outline {
    /// The masked text. It is all ASCII, so it can be cut anywhere.
    pub code: String,
}

/// The blocks that a place is in.
#[derive(Default)]
pub struct Surroundings {
    pub state: Option<String>,
    pub function: Option<String>,
    /// From the `{` to the `}` of the function, or else of the state if the place is in its code.
    pub body: Option<Span>,
    pub is_in_defaults: bool,
    pub is_in_replication: bool,
}

impl Surroundings {
    /// The function or the state code, if it has been analysed under these names.
    pub fn function_in(&self, schema: &Schema, class: ClassId) -> Option<FuncId> {
        let name_of = |text: &str| schema.names.find(text);
        let found = match (&self.state, &self.function) {
            (Some(state), function) => {
                let state = &schema[schema.find_state(class, name_of(state)?)?];
                match function {
                    Some(function) => state.functions.get(&name_of(function)?).copied(),
                    None => state.code,
                }
            }
            (None, function) => schema.find_function(class, name_of(function.as_ref()?)?),
        };
        found.filter(|&id| schema[id].class == class)
    }
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        Outline { code: masked(text) }
    }

    pub fn surroundings(&self, at: usize) -> Surroundings {
        let mut found = Surroundings::default();
        for (start, open) in self.open_blocks(at) {
            let header = &self.code[start..open];
            let has = |wanted: &str| has_word(header, wanted);
            let whole = || Span::from(open..self.closing(open));
            if has("defaultproperties") || has("replication") {
                found.is_in_defaults = has("defaultproperties");
                found.is_in_replication = !found.is_in_defaults;
                break;
            } else if FUNCTION_KEYWORDS.into_iter().any(has) {
                let name = header.rsplit_once('(').and_then(|(before, _)| words(before).last());
                found.function = name.map(str::to_owned);
                found.body = Some(whole());
                break;
            } else if found.state.is_none() && has("state") {
                let mut rest = words(header).skip_while(|word| !word.eq_ignore_ascii_case("state"));
                found.state = rest.nth(1).map(str::to_owned);
                // The code of a state begins at its first label.
                let has_label = self.labels(Span::from(open..at)).next().is_some();
                found.body = has_label.then(whole);
            }
        }
        found
    }

    /// The blocks that are open at `at`, outermost first. Each is given as the start of its header
    /// and the place of its `{`.
    fn open_blocks(&self, at: usize) -> Vec<(usize, usize)> {
        let mut blocks = Vec::new();
        let mut header_start = 0;
        for (index, byte) in self.code[..at].bytes().enumerate() {
            match byte {
                b'{' => blocks.push((header_start, index)),
                b'}' => _ = blocks.pop(),
                b';' => {}
                _ => continue,
            }
            header_start = index + 1;
        }
        blocks
    }

    /// The place of the bracket that closes the one at `open`, or else the end of the text.
    pub fn closing(&self, open: usize) -> usize {
        let opener = self.code.as_bytes()[open];
        let closer = if opener == b'{' { b'}' } else { b')' };
        let mut depth = 0;
        for (index, byte) in self.code.bytes().enumerate().skip(open) {
            depth += i32::from(byte == opener) - i32::from(byte == closer);
            if depth == 0 {
                return index;
            }
        }
        self.code.len()
    }

    /// The labels that stand directly in a block, of which `body` starts at the `{`.
    pub fn labels(&self, body: Span) -> impl Iterator<Item = &str> {
        let mut depth = 0;
        let pieces = self.code[body.range()].split_inclusive(['{', '}', ';', ':']);
        pieces.filter_map(move |piece| {
            depth += i32::from(piece.ends_with('{')) - i32::from(piece.ends_with('}'));
            let word = piece.strip_suffix(':')?.trim();
            (depth == 1 && !word.is_empty() && word.bytes().all(is_in_word)).then_some(word)
        })
    }

    /// The finished `local` statements between two places, each with its `;`.
    pub fn local_statements(&self, from: usize, to: usize) -> impl Iterator<Item = &str> {
        let pieces = self.code[from..to].split_inclusive(['{', ';']).map(str::trim);
        pieces.filter(|piece| {
            piece.ends_with(';')
                && words(piece).next().is_some_and(|word| word.eq_ignore_ascii_case("local"))
        })
    }

    /// The word that touches `at`. It is empty if there is none.
    pub fn word_at(&self, at: usize) -> Span {
        let (word, start) = word_at(&self.code, at);
        Span::from(start..start + word.len())
    }

    /// Where the chain of members, calls and indexes starts that ends at `end`. It reads
    /// backwards, so a closing bracket opens a level.
    pub fn chain_start(&self, end: usize) -> usize {
        let (bytes, mut start, mut depth) = (self.code.as_bytes(), end, 0);
        while let Some(&byte) = bytes[..start].last() {
            match byte {
                b';' | b'{' | b'}' => break,
                b')' | b']' if depth > 0 || start == end || !is_in_word(bytes[start]) => depth += 1,
                b'(' | b'[' if depth > 0 => depth -= 1,
                // A literal belongs to the chain if a `.` follows it, as in `class'Door'.default`.
                b'\'' if depth == 0 => match self.code[..start - 1].rfind('\'') {
                    Some(opening) if bytes.get(start) == Some(&b'.') => start = opening + 1,
                    _ => break,
                },
                b'>' if depth == 0 && bytes.get(start) == Some(&b'(') => {
                    // The cast `class<C>(Value)`.
                    let cast = self.code[..start].to_ascii_lowercase().rfind("class<");
                    let class_start = self.word_at(start - 1).start as usize;
                    let is_cast = |&at: &usize| class_start == at + "class<".len();
                    return cast.filter(is_cast).unwrap_or(start);
                }
                _ if depth > 0 || byte == b'.' || is_in_word(byte) => {}
                _ => break,
            }
            start -= 1;
        }
        start
    }

    /// The `(` of the call whose arguments `at` is among, and how many of those are before it.
    pub fn open_call(&self, at: usize) -> Option<(usize, u32)> {
        let (mut depth, mut commas) = (0, 0);
        for (index, byte) in self.code[..at].bytes().enumerate().rev() {
            match byte {
                b';' | b'{' | b'}' => break,
                b')' => depth += 1,
                b'(' if depth > 0 => depth -= 1,
                b'(' if !self.word_before(index).is_empty() => return Some((index, commas)),
                b'(' => commas = 0,
                b',' if depth == 0 => commas += 1,
                _ => {}
            }
        }
        None
    }

    /// The word that ends at `at`, or before the white space there.
    pub fn word_before(&self, at: usize) -> &str {
        let before = self.code[..at].trim_end();
        &before[self.word_at(before.len()).start as usize..]
    }
}

/// The word that touches `offset` of any text, and where it starts.
pub fn word_at(text: &str, offset: usize) -> (&str, usize) {
    let bytes = text.as_bytes();
    let before = bytes[..offset].iter().rev().take_while(|&&byte| is_in_word(byte)).count();
    let after = bytes[offset..].iter().take_while(|&&byte| is_in_word(byte)).count();
    (&text[offset - before..offset + after], offset - before)
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !is_in_word(letter as u8)).filter(|word| !word.is_empty())
}

/// Whether `wanted` is one of the words of `code`, in any letter case.
pub fn has_word(code: &str, wanted: &str) -> bool {
    words(code).any(|word| word.eq_ignore_ascii_case(wanted))
}
