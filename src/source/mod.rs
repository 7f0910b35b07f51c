//! Source text, places in it, and the names and diagnostics that refer to it.
//!
//! A [`Source`] is an immutable text, and a [`Span`] a range of its bytes. Not every text is a
//! file: it may stand inside a scenario, or be pasted together from includes. Such a source
//! remembers where its bytes came from, so that a diagnostic can point into the file that a user
//! would open.
//!
//! Nothing here reads a file. Callers bring the bytes, and `encoding` decodes them.

mod allow;
mod code;
mod diagnostic;
mod encoding;
mod names;
pub mod numbers;
mod suggest;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

pub use code::Code;
pub use diagnostic::{Diagnostic, Severity, tidy};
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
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

/// Tells one [`Source`] from every other in this process, even from an earlier text of the same
/// file. The number depends on what was read before, so it must never reach any output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId(u32);

impl SourceId {
    fn next() -> SourceId {
        // The default id, 0, is that of no source.
        static NEXT: AtomicU32 = AtomicU32::new(1);
        SourceId(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A text to compile: one decoded file, a piece of script that stands inside another file, or a
/// class with the files that it includes pasted in.
#[derive(Debug)]
pub struct Source {
    pub id: SourceId,
    pub path: String,
    pub text: String,
    whereabouts: Whereabouts,
    /// The offset of each line, worked out when a line is first asked for.
    line_starts: OnceLock<Vec<u32>>,
}

/// Where a user would find the text of a [`Source`].
#[derive(Debug)]
enum Whereabouts {
    /// In the file at its path.
    File,
    /// Inside `host`. `offsets` has the place there of each byte of the text, and of its end.
    Embedded { host: Arc<Source>, offsets: Vec<u32> },
    /// In several files. Each stretch comes with the offset at which it was pasted.
    Pasted(Vec<(u32, Stretch)>),
}

/// A part of a file.
#[derive(Clone, Debug)]
pub struct Stretch {
    pub file: Arc<Source>,
    pub span: Span,
}

impl Source {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<Source> {
        Source::with_whereabouts(path.into(), text.into(), Whereabouts::File)
    }

    fn with_whereabouts(path: String, text: String, whereabouts: Whereabouts) -> Arc<Source> {
        Arc::new(Source {
            id: SourceId::next(),
            path,
            text,
            whereabouts,
            line_starts: OnceLock::new(),
        })
    }

    /// Decodes a file as people save it, so that every form of it gives the same text.
    pub fn decode(path: impl Into<String>, bytes: &[u8]) -> Arc<Source> {
        Source::new(path, encoding::decode(bytes))
    }

    /// Text that stands in `host`, where byte `i` of it is at `offsets[i]`.
    pub fn embedded(text: String, host: &Arc<Source>, offsets: Vec<u32>) -> Arc<Source> {
        assert_eq!(offsets.len(), text.len() + 1, "one offset for each byte, and one for the end");
        Source::with_whereabouts(
            host.path.clone(),
            text,
            Whereabouts::Embedded { host: host.clone(), offsets },
        )
    }

    /// The texts of `stretches`, end to end. There must be at least one.
    pub fn pasted(path: String, stretches: Vec<Stretch>) -> Arc<Source> {
        let mut text = String::new();
        let mut placed = Vec::new();
        for stretch in stretches {
            let start = text.len() as u32;
            text.push_str(stretch.file.slice(stretch.span));
            placed.push((start, stretch));
        }
        Source::with_whereabouts(path, text, Whereabouts::Pasted(placed))
    }

    /// The text of `span`, or nothing if the span does not fit this source.
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or("")
    }

    /// The span of the text without the white space around it.
    pub fn trimmed(&self) -> Span {
        let start = self.text.len() - self.text.trim_start().len();
        (start..start + self.text.trim().len()).into()
    }

    /// The file that a user would open to see `span`, and the span there.
    pub fn locate(self: &Arc<Source>, span: Span) -> (Arc<Source>, Span) {
        let (file, span) = self.in_other_file(span).unwrap_or((self, span));
        (file.clone(), span)
    }

    /// As [`Source::locate`], but `None` if this source is a file itself. A span that runs over
    /// the edge of an included file is cut short there.
    fn in_other_file(&self, span: Span) -> Option<(&Arc<Source>, Span)> {
        match &self.whereabouts {
            Whereabouts::File => None,
            Whereabouts::Embedded { host, offsets } => {
                let at = |offset: u32| offsets[(offset as usize).min(offsets.len() - 1)];
                Some((host, Span::new(at(span.start), at(span.end))))
            }
            Whereabouts::Pasted(stretches) => {
                let following = stretches.partition_point(|&(start, _)| start <= span.start);
                let (start, stretch) = &stretches[following - 1];
                let at = |offset: u32| {
                    (stretch.span.start + offset.saturating_sub(*start)).min(stretch.span.end)
                };
                Some((&stretch.file, Span::new(at(span.start), at(span.end))))
            }
        }
    }

    /// The file that a user would open to see `offset`, and the line there, from 1.
    pub fn file_and_line(&self, offset: u32) -> (&Source, u32) {
        match self.in_other_file(Span::new(offset, offset)) {
            Some((file, span)) => file.file_and_line(span.start),
            None => (self, self.line_starts().partition_point(|&start| start <= offset) as u32),
        }
    }

    /// The reverse of [`Source::locate`]: where in this text `offset` of `file` stands. An included
    /// file may have been pasted more than once.
    pub fn offsets_of<'s>(
        &'s self,
        file: &'s Arc<Source>,
        offset: u32,
    ) -> impl Iterator<Item = u32> + 's {
        let (own, stretches) = match &self.whereabouts {
            Whereabouts::Pasted(stretches) => (None, &stretches[..]),
            _ => (Some(offset), &[][..]),
        };
        let pasted = stretches.iter().filter_map(move |(start, stretch)| {
            let is_there =
                stretch.file.id == file.id && stretch.span.range().contains(&(offset as usize));
            is_there.then(|| start + offset - stretch.span.start)
        });
        own.into_iter().chain(pasted)
    }

    /// The file at `path`, if this text or a part of it comes from there.
    pub fn file_called<'s>(self: &'s Arc<Source>, path: &str) -> Option<&'s Arc<Source>> {
        match &self.whereabouts {
            Whereabouts::Pasted(stretches) => {
                stretches.iter().map(|(_, stretch)| &stretch.file).find(|file| file.path == path)
            }
            _ => (self.path == path).then_some(self),
        }
    }

    /// The line of `offset`, from 1, in the file that a user would open.
    pub fn line(&self, offset: u32) -> u32 {
        self.file_and_line(offset).1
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
