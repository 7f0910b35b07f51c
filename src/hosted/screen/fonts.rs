//! Measures and wraps text.
//!
//! A font is a placeholder, so its size is guessed from its name, and all of its characters are
//! equally wide. A colour code is an escape character and three more, and takes no room.

/// The first character of a colour code.
const ESCAPE: char = '\x1b';

/// The sizes, in points, that a number in a font's name can be. A larger one is a screen's width.
const POINTS: std::ops::RangeInclusive<u32> = 5..=96;

/// The size of a font whose name has no number, by a word in that name.
const SIZE_WORDS: [(&str, u32); 6] =
    [("tiny", 7), ("small", 9), ("medium", 14), ("large", 20), ("big", 20), ("huge", 28)];

const USUAL_POINTS: u32 = 10;

/// The size of a font's characters, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FontMetrics {
    pub advance: f32,
    pub line_height: f32,
}

impl FontMetrics {
    pub fn of_name(name: &str) -> FontMetrics {
        let numbers = name.split(|letter: char| !letter.is_ascii_digit());
        let by_number = numbers.flat_map(str::parse).find(|number| POINTS.contains(number));
        let by_word = || {
            let name = name.to_ascii_lowercase();
            SIZE_WORDS.iter().find(|(word, _)| name.contains(word)).map(|&(_, points)| points)
        };
        let points = by_number.or_else(by_word).unwrap_or(USUAL_POINTS);
        FontMetrics { advance: (points * 3 / 4) as f32, line_height: (points * 3 / 2) as f32 }
    }

    /// The width of `text` on one line.
    pub fn width(self, text: &str) -> f32 {
        glyphs(text).count() as f32 * self.advance
    }

    /// The width and the height of `text`, when it is wrapped to `width_max`.
    pub fn wrapped_size(self, text: &str, width_max: f32) -> (f32, f32) {
        let lines = self.wrap(text, width_max, '\n');
        let width = lines.iter().map(|line| self.width(line)).fold(0.0, f32::max);
        (width, lines.len().max(1) as f32 * self.line_height)
    }

    /// Splits `text` into lines. They keep their colour codes.
    pub fn wrap(self, mut text: &str, width_max: f32, line_end: char) -> Vec<&str> {
        let mut lines = Vec::new();
        while !text.is_empty() {
            let (line, rest) = self.first_line(text, width_max, line_end);
            lines.push(line);
            text = rest;
        }
        lines
    }

    /// The first line of `text`, and the rest. It ends at `line_end`, or at the last space that
    /// fits, or else within a word. The rest is always shorter than `text`, so a loop ends.
    pub fn first_line(self, text: &str, width_max: f32, line_end: char) -> (&str, &str) {
        let mut last_space = None;
        for (count, (at, glyph)) in glyphs(text).enumerate() {
            if glyph == line_end {
                return (&text[..at], &text[at + glyph.len_utf8()..]);
            }
            if glyph == ' ' {
                last_space = Some(at);
            }
            if count > 0 && (count + 1) as f32 * self.advance > width_max {
                return match last_space {
                    Some(space) => (&text[..space], &text[space + 1..]),
                    None => text.split_at(at),
                };
            }
        }
        (text, "")
    }
}

/// The characters that are not part of a colour code, each with its position in bytes.
pub fn glyphs(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut characters = text.char_indices();
    std::iter::from_fn(move || {
        loop {
            let (at, character) = characters.next()?;
            if character != ESCAPE {
                return Some((at, character));
            }
            characters.nth(2);
        }
    })
}
