//! A class as parsed text: what the parser hands on, and what declaring starts from.

use std::sync::Arc;

use crate::source::{Diagnostic, Map, Name, Names, SourceId};
use crate::syntax::ast;

/// The source of one class. The class of the unit at index `i` is `ClassId(i)`.
pub struct Unit {
    pub package: Name,
    pub name: Name,
    /// Whether it is in one of the user's packages.
    pub own: bool,
    /// The class's file, then any with our additions to it.
    pub files: Vec<Arc<ast::File>>,
}

/// Files that have been parsed before, each with its syntax errors. An editor analyses the same
/// scripts over and over, and nearly all of them are unchanged.
pub struct ParseCache {
    /// The names that the trees refer to.
    pub names: Names,
    pub files: Map<SourceId, (Arc<ast::File>, Vec<Diagnostic>)>,
}

impl ParseCache {
    pub fn empty() -> ParseCache {
        ParseCache { names: Names::new(), files: Map::default() }
    }
}

impl Unit {
    pub fn new(package: Name, own: bool, file: Arc<ast::File>, names: &mut Names) -> Unit {
        // Other classes know it by its file's name, even if its header is wrong.
        let name = names.intern(file_stem(&file.source.path));
        Unit { package, name, own, files: vec![file] }
    }

    /// The file that declares the class.
    pub fn file(&self) -> &ast::File {
        &self.files[0]
    }
}

/// A file's name without its folder and its extension. The path may be from any system.
pub fn file_stem(path: &str) -> &str {
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}
