//! Finds characters by their number in a buffer of UTF-8, without reading all that comes before.
//!
//! Scripts walk a string with `Mid(S, I, 1)`, which would be quadratic if each call counted from
//! the start. One index serves every string, since all of them lie in one buffer.

/// The index has a count for each block of this many bytes.
const BLOCK_BYTES: usize = 64;

/// The index. It is built only as far as it has been needed, and holds for as long as the buffer
/// only grows.
#[derive(Clone, Default)]
pub(super) struct Positions {
    /// By block: how many characters begin before it.
    chars_before: Vec<u32>,
}

impl Positions {
    /// The offset in `text` of character number `skipped` of `text[start..end]`, counting from 0.
    /// That character must exist.
    pub fn find(&mut self, text: &[u8], start: usize, end: usize, skipped: usize) -> usize {
        if skipped < BLOCK_BYTES {
            return nth_start(text, start, skipped);
        }
        self.cover(text, end);
        let first = start / BLOCK_BYTES;
        let wanted = self.chars_before[first] as usize
            + count_starts(&text[first * BLOCK_BYTES..start])
            + skipped;
        let blocks = &self.chars_before[first..=end / BLOCK_BYTES];
        let block = first + blocks.partition_point(|&before| before as usize <= wanted) - 1;
        nth_start(text, block * BLOCK_BYTES, wanted - self.chars_before[block] as usize)
    }

    /// Forgets the index, as is needed when the bytes of the buffer have moved.
    pub fn clear(&mut self) {
        self.chars_before.clear();
    }

    /// Extends the index to the block that `end` is in.
    fn cover(&mut self, text: &[u8], end: usize) {
        if self.chars_before.is_empty() {
            self.chars_before.push(0);
        }
        for block in self.chars_before.len() - 1..end / BLOCK_BYTES {
            let within = count_starts(&text[block * BLOCK_BYTES..][..BLOCK_BYTES]);
            self.chars_before.push(self.chars_before[block] + within as u32);
        }
    }
}

/// Every byte of a character but its first has the form `10xxxxxx`.
fn is_start(byte: u8) -> bool {
    byte & 0xC0 != 0x80
}

fn count_starts(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| is_start(byte)).count()
}

/// The offset of the character that comes after `skipped` others, among those that begin at `from`
/// or later.
fn nth_start(text: &[u8], from: usize, skipped: usize) -> usize {
    (from..text.len())
        .filter(|&at| is_start(text[at]))
        .nth(skipped)
        .expect("the string has that character")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_counting_from_the_start_while_the_buffer_grows() {
        let (mut text, mut positions) = (String::new(), Positions::default());
        for length in [1, 63, 64, 65, 200, 7, 500] {
            let start = text.len();
            text.extend((0..length).map(|at| ['a', 'é', '€', 'b', '😀'][(at * at + length) % 5]));
            for (skipped, (byte, _)) in text[start..].char_indices().enumerate() {
                assert_eq!(
                    positions.find(text.as_bytes(), start, text.len(), skipped),
                    start + byte
                );
            }
        }
    }
}
