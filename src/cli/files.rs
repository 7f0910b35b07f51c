//! Finding scenarios and scripts below a folder.

use std::io;
use std::path::{Path, PathBuf};

use super::{Failure, Outcome, report};
use crate::disk::{self, entries, name_of};
pub use crate::disk::{Folder, folder_of, has_extension, read, read_up_to, shown};
use crate::trace::printable;

pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Failure {
    disk::cannot(verb, path, why).into()
}

fn is_scenario(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    name == "scenario.toml" || name.ends_with(".scenario.toml")
}

/// The scenarios that are directly in a folder.
pub fn scenarios_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|path| is_scenario(path) && !path.is_dir()).collect())
}

/// Points out the files directly in a folder that look like scenarios, but are not named so.
pub fn note_misnamed(folder: &Path) -> Outcome {
    let has_tables = |text: &str| text.lines().any(|line| matches!(line.trim(), "[[actor]]" | "[[step]]"));
    for path in entries(folder)?.iter().filter(|path| has_extension(path, "toml") && !is_scenario(path)) {
        if path.is_file() && read(path).is_ok_and(|source| has_tables(&source.text)) {
            let name = shown(path);
            report::say(&format!(
                "{} is left out: call a scenario scenario.toml or NAME.scenario.toml",
                printable(&name)
            ));
        }
    }
    Ok(())
}

/// The files below a folder that pass `test`. Hidden folders, build output and links back up are skipped.
fn files_below(folder: &Path, test: impl Fn(&Path) -> bool) -> Outcome<Vec<PathBuf>> {
    let is_skipped = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && (name_of(entry.path()).starts_with('.') || entry.path().join("CACHEDIR.TAG").exists())
    };
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_skipped(entry))
    {
        match entry {
            Ok(entry) => found.extend((!entry.file_type().is_dir() && test(entry.path())).then(|| entry.into_path())),
            Err(error) if error.depth() > 0 && error.path().is_some_and(|path| path.is_symlink() && !test(path)) => {}
            Err(error) => {
                return Err(cannot(
                    "read",
                    error.path().unwrap_or(folder),
                    error.io_error().map_or("a loop of links".to_owned(), io::Error::to_string),
                ));
            }
        }
    }
    Ok(found)
}

pub fn scenarios_below(folder: &Path) -> Outcome<Vec<PathBuf>> {
    files_below(folder, is_scenario)
}

pub fn scripts_below(folder: &Path) -> Outcome<Vec<PathBuf>> {
    files_below(folder, |path| has_extension(path, "uc"))
}
