//! Source text, places in it, and what is said about those places.
//!
//! Nothing here reads a file: callers bring the bytes.

mod allow;
mod code;
mod diagnostic;
mod names;
pub mod numbers;
mod suggest;

use std::sync::{Arc, OnceLock};

pub use code::Code;
pub use diagnostic::{Diagnostic, Severity};
pub use names::{Name, Names};
pub use suggest::{closest, did_you_mean};

/// A hash map for lookups only: its order must never reach any output.
pub type Map<K, V> = foldhash::HashMap<K, V>;
/// A map in the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
/// A hash set for lookups only, like [`Map`].
pub type Set<K> = foldhash::HashSet<K>;

/// The largest script or scenario, in bytes. UT2004's largest class has 0.2 MB.
pub const FILE_BYTES_MAX: usize = 8 << 20;

/// A range of bytes in one [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    /// From the start of this span to the end of `other`.
    pub fn to(self, other: Span) -> Span {
        Span::new(self.start, other.end.max(self.start))
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<std::ops::Range<usize>> for Span {
    fn from(range: std::ops::Range<usize>) -> Span {
        Span::new(range.start as u32, range.end as u32)
    }
}

/// One decoded file, or a piece of script that stands inside another file.
#[derive(Debug)]
pub struct Source {
    pub path: String,
    pub text: String,
    /// For embedded text: the file around it, and the offset there of each byte and of the end.
    host: Option<(Arc<Source>, Vec<u32>)>,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Arc::new(Source { path: path.into(), text: text.into(), host: None, line_starts: OnceLock::new() })
    }

    /// Decodes a file as people save it, so that every form of it gives the same text.
    pub fn decode(path: impl Into<String>, bytes: &[u8]) -> Arc<Source> {
        let (encoding, mark_len) = encoding_rs::Encoding::for_bom(bytes).unwrap_or_else(|| (guess_encoding(bytes), 0));
        let mut body = &bytes[mark_len..];
        // Tools that append an end mark add one byte, even to UTF-16.
        if !encoding.is_ascii_compatible() && body.len() % 2 == 1 && matches!(body.last(), Some(0 | 0x1a)) {
            body = &body[..body.len() - 1];
        }
        let (text, _) = encoding.decode_without_bom_handling(body);
        let text = text.trim_end_matches(['\0', '\x1a', '\r', '\n']);
        let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
        text.push('\n');
        Source::new(path, text)
    }

    /// Text that stands in `host`, where byte `i` of it is at `offsets[i]`.
    pub fn embedded(text: String, host: &Arc<Source>, offsets: Vec<u32>) -> Arc<Source> {
        assert_eq!(offsets.len(), text.len() + 1, "one offset for each byte, and one for the end");
        Arc::new(Source {
            path: host.path.clone(),
            text,
            host: Some((host.clone(), offsets)),
            line_starts: OnceLock::new(),
        })
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or("")
    }

    /// All of the text but the space around it.
    pub fn trimmed(&self) -> Span {
        let start = self.text.len() - self.text.trim_start().len();
        (start..start + self.text.trim().len()).into()
    }

    /// The file that a user would open to see `span`, and the span there.
    pub fn locate(self: &Arc<Source>, span: Span) -> (Arc<Source>, Span) {
        match &self.host {
            Some((host, offsets)) => {
                let at = |offset: u32| offsets[(offset as usize).min(offsets.len() - 1)];
                (host.clone(), Span::new(at(span.start), at(span.end)))
            }
            None => (self.clone(), span),
        }
    }

    /// The line of `offset`, from 1, in the file that a user would open.
    pub fn line(&self, offset: u32) -> u32 {
        match &self.host {
            Some((host, offsets)) => host.line(offsets[(offset as usize).min(offsets.len() - 1)]),
            None => self.line_starts().partition_point(|&start| start <= offset) as u32,
        }
    }

    /// The span of a line (from 1) of this text, without its line break.
    pub fn line_span(&self, line: u32) -> Span {
        let starts = self.line_starts();
        let end_of_text = self.text.len() as u32;
        let start = starts.get(line as usize - 1).copied().unwrap_or(end_of_text);
        let end = starts.get(line as usize).map_or(end_of_text, |next| next - 1);
        Span::new(start, end)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        })
    }
}

/// The encoding of a file with no byte order mark. Windows-1252 has all of Latin-1's letters.
fn guess_encoding(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    match bytes {
        [1..=255, 0, 1..=255, 0, ..] => encoding_rs::UTF_16LE,
        [0, 1..=255, 0, 1..=255, ..] => encoding_rs::UTF_16BE,
        _ if std::str::from_utf8(bytes).is_ok() => encoding_rs::UTF_8,
        _ => encoding_rs::WINDOWS_1252,
    }
}
