//! `#include`: finds the directives in a script, and pastes in the files that they name.
//!
//! The result is one text for the lexer, which remembers the file and the place that each stretch
//! came from, so diagnostics and stacks name the included file. Nothing here reads a file. Whoever
//! loads a package asks for its [`included_paths`], and gathers what it finds in [`Includes`].

use std::sync::Arc;

use super::skim::{Item, after_word, skim};
use crate::source::{Code, Diagnostic, FILE_BYTES_MAX, Map, Source, Span, Stretch};

/// The most includes that one class may expand, counting nested ones each time. Real ones have 5.
const INCLUDES_MAX: usize = 200;

/// The most text that includes may add to one package. Real ones add under 1 MB.
const PACKAGE_BYTES_MAX: usize = 32 << 20;

/// The files that a package's scripts include, by the path that is written after `#include`.
#[derive(Clone, Debug, Default)]
pub struct Includes(Map<String, Result<Arc<Source>, NotIncluded>>);

/// Why a path gives no file to include.
#[derive(Clone, Debug)]
pub struct NotIncluded {
    pub message: String,
    pub help: Option<String>,
}

impl Includes {
    pub fn insert(&mut self, written: &str, found: Result<Arc<Source>, NotIncluded>) {
        self.0.insert(Includes::key(written), found);
    }

    pub fn get(&self, written: &str) -> Option<&Result<Arc<Source>, NotIncluded>> {
        self.0.get(&Includes::key(written))
    }

    /// The files that have been found, to be looked at or replaced.
    #[cfg(feature = "lsp")]
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut Arc<Source>> {
        self.0.values_mut().flatten()
    }

    pub fn extend(&mut self, other: Includes) {
        self.0.extend(other.0);
    }

    /// Normalises a path. Scripts are written on Windows, where neither letter case nor the kind of
    /// slash matters.
    fn key(written: &str) -> String {
        written.replace('\\', "/").to_lowercase()
    }
}

/// The paths that `source` itself includes, as they are written.
pub fn included_paths(source: &Source) -> Vec<&str> {
    directives(source).into_iter().map(|directive| directive.path).collect()
}

struct Directive<'s> {
    /// From the `#` to the end of the path.
    span: Span,
    path: &'s str,
}

/// The `#include` directives of `source` that stand outside comments and strings, in order.
fn directives(source: &Source) -> Vec<Directive<'_>> {
    let text = source.text.as_str();
    let mut found = Vec::new();
    // Nearly all scripts include nothing, and need no closer look.
    let mut hashes = memchr::memchr_iter(b'#', text.as_bytes());
    if !hashes.any(|at| after_word(&text[at + 1..], "include").is_some()) {
        return found;
    }
    for (item, span) in skim(text) {
        if item == Item::Directive
            && let Some(rest) = after_word(&source.slice(span)[1..], "include")
        {
            let written = without_comment(rest);
            found.push(Directive {
                span: Span::new(span.start, span.end - (rest.len() - written.len()) as u32),
                path: written.trim_matches([' ', '\t', '"', '\'', '<', '>', ';']),
            });
        }
    }
    found
}

fn without_comment(line: &str) -> &str {
    let comment = [line.find("//"), line.find("/*")].into_iter().flatten().min();
    line[..comment.unwrap_or(line.len())].trim_end()
}

/// Pastes includes into the classes of one package.
pub struct Paster<'a> {
    includes: &'a Includes,
    /// How much text includes have added to the package so far.
    package_bytes: usize,
}

/// A class with its includes pasted in.
pub struct Pasted {
    pub source: Arc<Source>,
    /// False if an include has been reported instead, so that the class may lack anything.
    pub is_whole: bool,
}

/// The state of the work on one class.
struct Expansion<'e> {
    class: &'e Arc<Source>,
    stretches: Vec<Stretch>,
    /// The files that are being pasted, outermost first.
    open_files: Vec<Arc<Source>>,
    includes: usize,
    bytes: usize,
    errors: Vec<Diagnostic>,
    /// A limit has been passed and reported. No further include is expanded.
    has_given_up: bool,
}

impl<'a> Paster<'a> {
    pub fn new(includes: &'a Includes) -> Paster<'a> {
        Paster { includes, package_bytes: 0 }
    }

    /// Replaces each `#include` in `class` with its file. One that fails is reported and left out.
    pub fn paste(&mut self, class: &Arc<Source>, errors: &mut Vec<Diagnostic>) -> Pasted {
        if directives(class).is_empty() {
            return Pasted { source: class.clone(), is_whole: true };
        }
        let mut expansion = Expansion {
            class,
            stretches: Vec::new(),
            open_files: Vec::new(),
            includes: 0,
            bytes: class.text.len(),
            errors: Vec::new(),
            has_given_up: false,
        };
        self.expand(class, &mut expansion);
        let source = Source::pasted(class.path.clone(), expansion.stretches);
        let is_whole = expansion.errors.is_empty();
        for error in expansion.errors {
            errors.push(Diagnostic { compiled: source.clone(), ..error });
        }
        Pasted { source, is_whole }
    }

    /// Appends the stretches of `file` to the expansion, with those of its includes in between.
    fn expand(&mut self, file: &Arc<Source>, expansion: &mut Expansion<'_>) {
        expansion.open_files.push(file.clone());
        let stretch =
            |start: u32, end: u32| Stretch { file: file.clone(), span: Span::new(start, end) };
        let mut copied = 0;
        for directive in directives(file) {
            expansion.stretches.push(stretch(copied, directive.span.start));
            copied = directive.span.end;
            if let Some(included) = self.resolve(file, &directive, expansion) {
                self.expand(included, expansion);
            }
        }
        expansion.stretches.push(stretch(copied, file.text.len() as u32));
        expansion.open_files.pop();
    }

    /// Returns the file that a directive names, and counts it against the limits. If it cannot be
    /// pasted, reports why and returns `None`.
    fn resolve(
        &mut self,
        file: &Arc<Source>,
        directive: &Directive<'_>,
        expansion: &mut Expansion<'_>,
    ) -> Option<&'a Arc<Source>> {
        if expansion.has_given_up {
            return None;
        }
        let path = directive.path;
        let error =
            |message: String| Diagnostic::new(Code::BadInclude, file, directive.span, message);
        expansion.includes += 1;
        let error = match self.includes.get(path) {
            _ if expansion.includes > INCLUDES_MAX => {
                expansion.give_up(error, &format!("has more than {INCLUDES_MAX} includes"))
            }
            _ if path.is_empty() => error("`#include` needs the path of a file".to_owned()),
            None => error(format!("there is no file `{path}` to include")),
            Some(Err(reason)) => {
                Diagnostic { help: reason.help.clone(), ..error(reason.message.clone()) }
            }
            Some(Ok(included))
                if expansion.open_files.iter().any(|open| open.path == included.path) =>
            {
                let mut error = error(format!("`{path}` includes itself"));
                let cycle: Vec<&str> =
                    expansion.open_files.iter().map(|open| open.path.as_str()).collect();
                error.help(format!(
                    "Remove one include of this chain: {}, {}.",
                    cycle.join(", "),
                    included.path
                ));
                error
            }
            Some(Ok(included)) if expansion.bytes + included.text.len() > FILE_BYTES_MAX => {
                expansion.give_up(error, &format!("is larger than {} MB", FILE_BYTES_MAX >> 20))
            }
            Some(Ok(included)) if self.package_bytes + included.text.len() > PACKAGE_BYTES_MAX => {
                let megabytes = PACKAGE_BYTES_MAX >> 20;
                expansion
                    .give_up(error, &format!("makes its package include more than {megabytes} MB"))
            }
            Some(Ok(included)) => {
                expansion.bytes += included.text.len();
                self.package_bytes += included.text.len();
                return Some(included);
            }
        };
        expansion.errors.push(error);
        None
    }
}

impl Expansion<'_> {
    /// Stops all further expansion, and returns the error for the limit that `excess` describes.
    fn give_up(&mut self, error: impl FnOnce(String) -> Diagnostic, excess: &str) -> Diagnostic {
        self.has_given_up = true;
        let mut error = error(format!("with this file, {} {excess}", self.class.path));
        error.help("Include each file once, or move what many classes share into a parent class.");
        error
    }
}
