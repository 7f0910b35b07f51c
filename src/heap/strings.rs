//! Immutable strings, kept end to end in one buffer.
//!
//! A [`Str`] is an index into a table of entries, and an entry is a range of the buffer. Ranges may
//! overlap. So a part of a string shares its bytes, and appending to the newest string just makes a
//! longer range: `Mid` copies nothing, and `S = S $ T` copies only `T`. Making a string never calls
//! the allocator, except when the buffer or the table has to grow.
//!
//! Between collections the buffer only grows. The collector compacts it and moves the ranges, and
//! ids stay as they are. Strings are not interned, so equal ones may have different ids.

use std::ops::Range;

use super::positions::Positions;
use super::{LENGTH_MAX, OutOfMemory};

/// The room that the buffer keeps after a collection, however little is left in it.
const CAPACITY_KEPT: usize = 4 << 20;

/// Comparing or searching no more than this takes little longer than any other op.
const QUICK_BYTES: usize = 256;

/// A script string. The zero value is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Str(pub u32);

/// Where a string's bytes are in the buffer.
#[derive(Clone, Copy, Default)]
struct StringEntry {
    start: u32,
    len: u32,
    /// The length in characters. It equals `len` exactly if the string is ASCII, and then a
    /// position is also an offset.
    chars: u32,
}

/// All the strings of a heap.
#[derive(Clone)]
pub struct Strings {
    text: String,
    /// By id. The first is the empty string.
    entries: Vec<StringEntry>,
    /// The ids that are free.
    vacant: Vec<u32>,
    /// What the entries in use take, and what [`Strings::charge_for_read`] has added.
    entry_bytes: usize,
    positions: Positions,
    /// How many entries and how many bytes of the buffer are the image's, and so always kept.
    sealed_entries: usize,
    sealed_bytes: usize,
}

impl Default for Strings {
    fn default() -> Strings {
        Strings {
            text: String::new(),
            entries: vec![StringEntry::default()],
            vacant: Vec::new(),
            entry_bytes: 0,
            positions: Positions::default(),
            sealed_entries: 1,
            sealed_bytes: 0,
        }
    }
}

impl Strings {
    #[inline]
    pub fn get(&self, string: Str) -> &str {
        &self.text[self.range(string)]
    }

    #[inline]
    fn range(&self, string: Str) -> Range<usize> {
        let entry = self.entries[string.0 as usize];
        entry.start as usize..(entry.start + entry.len) as usize
    }

    /// Whether two strings have the same text, in the same case.
    #[inline]
    pub fn same(&self, a: Str, b: Str) -> bool {
        let bytes = self.text.as_bytes();
        bytes[self.range(a)] == bytes[self.range(b)]
    }

    /// As [`Strings::same`], but `None` if that would have to compare long strings.
    #[inline]
    pub fn same_if_quick(&self, a: Str, b: Str) -> Option<bool> {
        let bytes = self.text.as_bytes();
        let (a, b) = (self.range(a), self.range(b));
        if a.end - a.start != b.end - b.start {
            return Some(false);
        }
        (a.end - a.start <= QUICK_BYTES).then(|| bytes[a] == bytes[b])
    }

    /// Counts the bytes of a long comparison or search as garbage. That brings on a collection,
    /// at which the script pays for them as if it had copied them.
    #[inline]
    pub fn charge_for_read(&mut self, bytes: usize) {
        if bytes > QUICK_BYTES {
            self.entry_bytes += bytes;
        }
    }

    /// The length in characters.
    #[inline]
    pub fn len(&self, string: Str) -> usize {
        self.entries[string.0 as usize].chars as usize
    }

    #[inline]
    fn is_ascii(&self, string: Str) -> bool {
        let entry = self.entries[string.0 as usize];
        entry.len == entry.chars
    }

    pub fn add(&mut self, text: &str) -> Str {
        self.build(|buffer| buffer.push_str(text))
    }

    /// The decimal text of `value`.
    pub fn add_int(&mut self, value: i32) -> Str {
        let start = self.text.len();
        let mut digits = itoa::Buffer::new();
        self.text.push_str(digits.format(value));
        self.add_entry(start, self.text.len() - start, self.text.len() - start)
    }

    /// A copy of `string` that `change` has edited. It must keep the number of characters.
    pub fn edited_copy(&mut self, string: Str, change: impl FnOnce(&mut str)) -> Str {
        let start = self.text.len();
        self.text.extend_from_within(self.range(string));
        change(&mut self.text[start..]);
        self.add_entry(start, self.text.len() - start, self.len(string))
    }

    /// The parts of `string` between the `divider`s, which must not be empty.
    pub fn split(&mut self, string: Str, divider: Str) -> Vec<Str> {
        let whole = self.range(string);
        let divider_len = self.range(divider).len();
        let mut parts = Vec::new();
        let finder = memchr::memmem::Finder::new(self.get(divider)).into_owned();
        let mut start = whole.start;
        while start <= whole.end {
            let len =
                finder.find(&self.text.as_bytes()[start..whole.end]).unwrap_or(whole.end - start);
            parts.push(self.add_entry(start, len, self.text[start..start + len].chars().count()));
            start += len + divider_len;
        }
        parts
    }

    /// Makes a string of what `write` appends.
    pub fn build(&mut self, write: impl FnOnce(&mut String)) -> Str {
        let start = self.text.len();
        write(&mut self.text);
        let chars = self.text[start..].chars().count();
        self.add_entry(start, self.text.len() - start, chars)
    }

    /// Makes a string of bytes that are already in the buffer.
    #[inline]
    fn add_entry(&mut self, start: usize, len: usize, chars: usize) -> Str {
        if len == 0 {
            return Str(0);
        }
        self.entry_bytes += size_of::<StringEntry>();
        let entry = StringEntry { start: start as u32, len: len as u32, chars: chars as u32 };
        match self.vacant.pop() {
            Some(index) => {
                self.entries[index as usize] = entry;
                Str(index)
            }
            None => {
                self.entries.push(entry);
                Str(self.entries.len() as u32 - 1)
            }
        }
    }

    /// The script's `$`, or its `@` if `spaced`. It copies nothing if the two are neighbours in the
    /// buffer, and only `b` if `a` is at its end.
    pub fn concat(&mut self, a: Str, b: Str, spaced: bool) -> Result<Str, OutOfMemory> {
        let chars = self.len(a) + self.len(b) + usize::from(spaced);
        if chars > LENGTH_MAX {
            return Err(OutOfMemory);
        }
        let (left, right) = (self.range(a), self.range(b));
        if left.end == right.start && !spaced {
            return Ok(self.add_entry(left.start, right.end - left.start, chars));
        }
        let mut start = left.start;
        if left.end != self.text.len() {
            start = self.text.len();
            self.text.extend_from_within(left);
        }
        if spaced {
            self.text.push(' ');
        }
        self.text.extend_from_within(right);
        Ok(self.add_entry(start, self.text.len() - start, chars))
    }

    /// The characters of `string` in `wanted`, as far as they exist.
    #[inline]
    pub fn substring(&mut self, string: Str, wanted: Range<i64>) -> Str {
        let len = self.len(string) as i64;
        let first = wanted.start.clamp(0, len) as usize;
        let end = (wanted.end.clamp(0, len) as usize).max(first);
        let (start_byte, end_byte) = (self.byte_of(string, first), self.byte_of(string, end));
        self.add_entry(self.range(string).start + start_byte, end_byte - start_byte, end - first)
    }

    /// The offset within `string` of the character at `position`, which may be its length.
    #[inline]
    fn byte_of(&mut self, string: Str, position: usize) -> usize {
        if self.is_ascii(string) { position } else { self.find_byte_of(string, position) }
    }

    #[cold]
    fn find_byte_of(&mut self, string: Str, position: usize) -> usize {
        let Range { start, end } = self.range(string);
        if position == self.len(string) {
            return end - start;
        }
        self.positions.find(self.text.as_bytes(), start, end, position) - start
    }

    /// The position, in characters, of the first `needle` in `string`.
    pub fn find(&mut self, string: Str, needle: Str) -> Option<usize> {
        let bytes = |string: Str| &self.text.as_bytes()[self.range(string)];
        let found = match bytes(needle) {
            [only] => memchr::memchr(*only, bytes(string)),
            needle => memchr::memmem::find(bytes(string), needle),
        };
        self.charge_for_read(found.unwrap_or_else(|| self.len(string)));
        let byte = found?;
        Some(if self.is_ascii(string) { byte } else { self.get(string)[..byte].chars().count() })
    }

    #[inline]
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + self.entry_bytes
    }

    /// One more than the highest id.
    pub(super) fn capacity(&self) -> usize {
        self.entries.len()
    }

    /// Keeps all strings so far for good.
    pub(super) fn seal(&mut self) {
        self.vacant.clear();
        self.sealed_entries = self.entries.len();
        self.sealed_bytes = self.text.len();
    }

    /// Frees the unmarked strings, and compacts the buffer in place.
    pub(super) fn sweep(&mut self, marked: &[bool]) {
        let last = marked.iter().rposition(|&marked| marked).unwrap_or(0);
        let count = self.sealed_entries.max(last + 1);
        self.entries.truncate(count);
        self.vacant.clear();
        self.positions.clear();
        let mut kept = Vec::new();
        for index in (self.sealed_entries..count).rev() {
            if marked[index] && self.entries[index].len > 0 {
                kept.push(index as u32);
            } else {
                self.entries[index] = StringEntry::default();
                self.vacant.push(index as u32);
            }
        }
        self.entry_bytes = (self.sealed_entries + kept.len()) * size_of::<StringEntry>();
        self.compact(kept);
    }

    /// Moves the bytes of the strings in `kept` up to those of the image, and drops the rest.
    /// Strings that share bytes go on doing so.
    fn compact(&mut self, mut kept: Vec<u32>) {
        kept.sort_unstable_by_key(|&index| self.entries[index as usize].start);
        let mut bytes = std::mem::take(&mut self.text).into_bytes();
        // All wanted bytes before `read` have been moved, and now end at `written`.
        let (mut read, mut written) = (self.sealed_bytes, self.sealed_bytes);
        for &index in &kept {
            let range = self.range(Str(index));
            let entry = &mut self.entries[index as usize];
            read = read.max(range.start);
            entry.start = (written - (read - range.start)) as u32;
            if range.end > read {
                bytes.copy_within(read..range.end, written);
                written += range.end - read;
                read = range.end;
            }
        }
        bytes.truncate(written);
        bytes.shrink_to(CAPACITY_KEPT.max(2 * written));
        self.text = String::from_utf8(bytes).expect("each string is whole characters");
    }
}
