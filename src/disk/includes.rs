//! Finds and reads the files that a package's scripts `#include`.
//!
//! A path is taken from the package's folder, as on Windows: with either slash, and in any letter
//! case. Authors who sort their scripts into subfolders write the path that the file has once a
//! build script has flattened them, so a file that is not there is looked for by its name.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::packages::script_folders;
use super::{Folder, Unusable, entries, files_below, name_of, read, shown};
use crate::source::{Map, Set, Source, did_you_mean};
use crate::syntax::skim::{Item, skim};
use crate::syntax::{Includes, NotIncluded, included_paths};

/// What the scripts of a package include.
#[derive(Default)]
pub struct Included {
    pub includes: Includes,
    /// Each path as it is written after an `#include`, whether or not there is such a file.
    pub written: Vec<String>,
    /// The `Source::path` of each included file that declares no class. Such a fragment must not
    /// be compiled alone.
    pub fragments: Set<String>,
}

impl Folder {
    /// Reads all that `scripts` include, and what that includes in turn.
    pub fn read_includes(&self, scripts: &[Arc<Source>]) -> Included {
        let finder = IncludeFinder { package: &self.path, by_name: OnceCell::new() };
        let mut included = Included::default();
        // Two paths may lead to one file, which must be one source for a loop to be noticed.
        let mut read_before: Map<PathBuf, Arc<Source>> = Map::default();
        let mut pending: Vec<Arc<Source>> = scripts.iter().rev().cloned().collect();
        while let Some(source) = pending.pop() {
            for written in included_paths(&source) {
                if included.includes.get(written).is_none() {
                    let found = match finder.find(written) {
                        Ok(path) => read_once(&path, &mut read_before, &mut pending),
                        Err(not_included) => Err(not_included),
                    };
                    included.includes.insert(written, found);
                    included.written.push(written.to_owned());
                }
                if let Some(Ok(file)) = included.includes.get(written)
                    && !declares_class(file)
                {
                    included.fragments.insert(file.path.clone());
                }
            }
        }
        included
    }

    /// Finds the files that these `#include` paths lead to at present, without reading them.
    pub fn find_includes(&self, written: &[String]) -> Vec<PathBuf> {
        let finder = IncludeFinder { package: &self.path, by_name: OnceCell::new() };
        written.iter().filter_map(|path| finder.find(path).ok()).collect()
    }
}

/// Reads an included file, and adds it to `pending` so that its own includes are followed. A file
/// that has been read before, by whatever path, gives the same source again.
fn read_once(
    path: &Path,
    read_before: &mut Map<PathBuf, Arc<Source>>,
    pending: &mut Vec<Arc<Source>>,
) -> Result<Arc<Source>, NotIncluded> {
    let real_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if let Some(file) = read_before.get(&real_path) {
        return Ok(file.clone());
    }
    let file = read(path).map_err(|Unusable(message)| NotIncluded { message, help: None })?;
    read_before.insert(real_path, file.clone());
    pending.push(file.clone());
    Ok(file)
}

/// Whether a file begins with the word `class`. Such a file stays a class of its package even if it
/// is included, so that the mistaken include is reported.
fn declares_class(file: &Source) -> bool {
    let first_word = skim(&file.text).find(|&(item, _)| item == Item::Word);
    first_word.is_some_and(|(_, span)| file.slice(span).eq_ignore_ascii_case("class"))
}

/// Resolves the `#include` paths of one package.
struct IncludeFinder<'a> {
    package: &'a Path,
    /// The files below the script folders, by their names in lower case. They are listed only
    /// once a path leads nowhere, which in most packages never happens.
    by_name: OnceCell<Map<String, Vec<PathBuf>>>,
}

impl IncludeFinder<'_> {
    /// Finds the file at the written path, or else the only file that has its name.
    fn find(&self, written: &str) -> Result<PathBuf, NotIncluded> {
        let parts: Vec<&str> =
            written.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
        if let Some(path) = self.follow(&parts) {
            return Ok(path);
        }
        let name = parts.last().copied().unwrap_or_default();
        let by_name = self.by_name.get_or_init(|| self.index_by_name());
        match by_name.get(&name.to_lowercase()).map_or(&[][..], Vec::as_slice) {
            [path] => Ok(path.clone()),
            [] => {
                let known: Vec<String> = by_name.values().map(|paths| name_of(&paths[0])).collect();
                Err(NotIncluded {
                    message: format!("there is no file `{written}` to include"),
                    help: did_you_mean(name, known.iter().map(String::as_str)),
                })
            }
            [first, second, ..] => Err(NotIncluded {
                message: format!(
                    "there is no file at `{written}`, and more than one is called `{name}`"
                ),
                help: Some(format!(
                    "Write the whole path of {} or {}.",
                    shown(first),
                    shown(second)
                )),
            }),
        }
    }

    /// Follows a path from the package's folder, whatever the letter case of its parts. Where
    /// names differ only in case, the one that is spelled as written wins.
    fn follow(&self, parts: &[&str]) -> Option<PathBuf> {
        let mut path = self.package.to_owned();
        for part in parts {
            if *part == ".." {
                path.push(part);
                continue;
            }
            let mut candidates = entries(&path).ok()?;
            candidates.retain(|entry| name_of(entry).to_lowercase() == part.to_lowercase());
            path = candidates
                .iter()
                .find(|entry| name_of(entry) == *part)
                .or(candidates.first())?
                .clone();
        }
        (!path.is_dir()).then_some(path)
    }

    fn index_by_name(&self) -> Map<String, Vec<PathBuf>> {
        let mut folders = script_folders(self.package).unwrap_or_default();
        if folders.is_empty() {
            folders.push(self.package.to_owned());
        }
        let mut by_name: Map<String, Vec<PathBuf>> = Map::default();
        for folder in folders {
            for file in files_below(&folder, |_| true).unwrap_or_default() {
                by_name.entry(name_of(&file).to_lowercase()).or_default().push(file);
            }
        }
        by_name
    }
}
