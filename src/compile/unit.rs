//! A class as parsed text: what the parser hands on, and what declaring starts from.

use crate::source::{Name, Names};
use crate::syntax::ast;

/// The source of one class. The class of the unit at index `i` is `ClassId(i)`.
pub struct Unit {
    pub package: Name,
    pub name: Name,
    /// Whether it is in one of the user's packages.
    pub own: bool,
    /// The class's file, then any with our additions to it.
    pub files: Vec<ast::File>,
}

impl Unit {
    pub fn new(package: Name, own: bool, file: ast::File, names: &mut Names) -> Unit {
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
