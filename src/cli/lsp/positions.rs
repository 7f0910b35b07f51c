//! Converts between our offsets and the protocol's positions.
//!
//! An offset counts the bytes of decoded text, in which every line break is one LF. A position
//! counts lines, and UTF-16 units within a line. So the two agree however a file has been saved.

use gen_lsp_types::{Position, Range};

use crate::source::{Source, Span};

/// The offset of `position` in a file. One past the end of its line stands for that end.
pub fn offset_of(file: &Source, position: Position) -> u32 {
    let line = file.line_span(position.line.saturating_add(1));
    let mut units = 0;
    for (at, letter) in file.slice(line).char_indices() {
        if units >= position.character {
            return line.start + at as u32;
        }
        units += letter.len_utf16() as u32;
    }
    line.end
}

pub fn position_of(file: &Source, offset: u32) -> Position {
    let line = file.line(offset);
    let before = file.slice(Span::new(file.line_span(line).start, offset));
    Position { line: line - 1, character: before.encode_utf16().count() as u32 }
}

pub fn range_of(file: &Source, span: Span) -> Range {
    Range { start: position_of(file, span.start), end: position_of(file, span.end) }
}
