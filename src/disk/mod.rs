//! Reads scripts and packages from disk, for the commands and for an embedding game.
//!
//! This file reads files and lists folders. `packages` knows how authors lay out their scripts,
//! `includes` finds the files that those include, and `settings` their `.ini` and `.int` files.
//!
//! Invariants: nothing here writes. A listing is sorted, so that no result depends on the order in
//! which the system gives it. A file is read only up to a limit, and every error names its path.

mod includes;
mod packages;
pub mod settings;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use packages::{Folder, split_name};

use crate::source::{FILE_BYTES_MAX, Source};

/// Says which file or folder cannot be used, and why.
pub struct Unusable(pub String);

pub type DiskResult<T> = Result<T, Unusable>;

/// Makes the error "cannot VERB PATH: WHY", without the number that the system adds to its reasons.
pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Unusable {
    let why = why.to_string();
    let plain = why.split(" (os error").next().unwrap_or(&why);
    Unusable(format!("cannot {verb} {}: {plain}", shown(path)))
}

/// Formats a path for a message, without the `./` that a default argument puts before it.
pub fn shown(path: &Path) -> String {
    let tidy: PathBuf =
        path.components().filter(|part| *part != std::path::Component::CurDir).collect();
    if tidy.as_os_str().is_empty() { ".".to_owned() } else { tidy.display().to_string() }
}

pub fn read(path: &Path) -> DiskResult<Arc<Source>> {
    read_up_to(path, FILE_BYTES_MAX)
}

/// Reads and decodes a text file. One of more than `bytes_max` is refused, not cut short.
pub fn read_up_to(path: &Path, bytes_max: usize) -> DiskResult<Arc<Source>> {
    Ok(Source::decode(shown(path), &read_bytes(path, bytes_max)?))
}

/// As [`read_up_to`], without decoding.
pub fn read_bytes(path: &Path, bytes_max: usize) -> DiskResult<Vec<u8>> {
    // Opening a pipe would wait for ever.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(cannot("read", path, "it is not a file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(bytes_max as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| cannot("read", path, error))?;
    if bytes.len() > bytes_max {
        return Err(cannot("read", path, format!("it is larger than {} MB", bytes_max >> 20)));
    }
    Ok(bytes)
}

/// The folder that holds `file`. For a bare name that is `.`, since an empty path cannot be listed.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn name_of(path: &Path) -> String {
    path.file_name().map_or(String::new(), |name| name.to_string_lossy().into_owned())
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Lists a folder without its hidden files, in an order that does not depend on the system.
pub fn entries(folder: &Path) -> DiskResult<Vec<PathBuf>> {
    let listed = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = listed.map_err(|error| cannot("read", folder, error))?;
    paths.retain(|path| !name_of(path).starts_with('.'));
    paths.sort_by_cached_key(|path| (name_of(path).to_lowercase(), path.clone()));
    Ok(paths)
}

/// Lists the files at any depth below `folder` that pass `test`.
///
/// Hidden files and folders are skipped, and so is build output, which tools such as cargo mark
/// with a `CACHEDIR.TAG`. Links are followed. One that is broken or leads back up is an error only
/// if its own path passes `test`.
pub fn files_below(folder: &Path, test: impl Fn(&Path) -> bool) -> DiskResult<Vec<PathBuf>> {
    let is_skipped = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && (name_of(entry.path()).starts_with('.')
                || entry.path().join("CACHEDIR.TAG").exists())
    };
    let is_unwanted_link = |error: &walkdir::Error| {
        error.depth() > 0 && error.path().is_some_and(|path| path.is_symlink() && !test(path))
    };
    let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let mut found = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_skipped(entry)) {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && test(entry.path()) => {
                found.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) if is_unwanted_link(&error) => {}
            Err(error) => {
                let why =
                    error.io_error().map_or("a loop of links".to_owned(), io::Error::to_string);
                return Err(cannot("read", error.path().unwrap_or(folder), why));
            }
        }
    }
    Ok(found)
}
