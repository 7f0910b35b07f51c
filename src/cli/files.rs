//! Finding packages and scenarios on disk, reading them, and writing files whole or not at all.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Failure, Outcome};
use crate::compile::Package;
use crate::source::{FILE_BYTES_MAX, Source};

pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Failure {
    let why = why.to_string();
    let plain = why.split(" (os error").next().unwrap_or(&why);
    Failure::Usage(format!("cannot {verb} {}: {plain}", shown(path)))
}

/// A path as messages show it.
pub fn shown(path: &Path) -> String {
    let tidy: PathBuf = path.components().filter(|part| *part != std::path::Component::CurDir).collect();
    if tidy.as_os_str().is_empty() { ".".to_owned() } else { tidy.display().to_string() }
}

pub fn read(path: &Path) -> Outcome<Arc<Source>> {
    read_up_to(path, FILE_BYTES_MAX)
}

pub fn read_up_to(path: &Path, bytes_max: usize) -> Outcome<Arc<Source>> {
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
    Ok(Source::decode(shown(path), &bytes))
}

/// Replaces a file in one step, so that an interruption leaves the old one.
pub fn write_atomically(path: &Path, contents: &str) -> Outcome {
    let write = || -> io::Result<()> {
        // Through a link, it is the file behind it that is replaced.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if fs::metadata(&target).is_ok_and(|found| !found.is_file()) {
            return fs::write(&target, contents);
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(
            fs::metadata(&target).map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |old| old.permissions()),
        );
        let mut file = builder.prefix(".uscript-").tempfile_in(folder_of(&target))?;
        file.write_all(contents.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error| cannot("write", path, error.kind()))
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn name_of(path: &Path) -> String {
    path.file_name().map_or(String::new(), |name| name.to_string_lossy().into_owned())
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// What a folder holds, but for hidden files, in an order that does not depend on the system.
fn entries(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let listed =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut paths = listed.map_err(|error| cannot("read", folder, error))?;
    paths.retain(|path| !name_of(path).starts_with('.'));
    paths.sort_by_cached_key(|path| (name_of(path).to_lowercase(), path.clone()));
    Ok(paths)
}

/// A package on disk.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Folder {
    /// With all links resolved, to tell whether two are the same.
    pub real_path: PathBuf,
    pub scripts: Vec<PathBuf>,
}

impl Folder {
    /// The package in `folder`, if that has scripts or a `Classes` with scripts.
    pub fn at(folder: &Path) -> Outcome<Option<Folder>> {
        let is_classes = |path: &Path| name_of(path).eq_ignore_ascii_case("classes");
        let mut scripts = entries(folder)?;
        for classes in scripts.clone().iter().filter(|path| is_classes(path) && path.is_dir()) {
            scripts.extend(entries(classes)?);
        }
        scripts.retain(|path| has_extension(path, "uc") && !path.is_dir());
        scripts.sort_by_cached_key(|path| name_of(path).to_lowercase());
        let real_path = fs::canonicalize(folder).map_err(|error| cannot("read", folder, error))?;
        // A package that is reached through a link is named as the link is.
        let name = std::path::absolute(folder).ok().filter(|path| path.file_name().is_some() && !is_classes(path));
        let real_path = if is_classes(&real_path) { folder_of(&real_path).to_owned() } else { real_path };
        let real_path = name.and_then(|name| Some(real_path.with_file_name(name.file_name()?))).unwrap_or(real_path);
        Ok((!scripts.is_empty()).then_some(Folder { real_path, scripts }))
    }

    /// The package in `folder`, or else the packages in its subfolders.
    pub fn all_in(folder: &Path) -> Outcome<Vec<Folder>> {
        if let Some(package) = Folder::at(folder)? {
            return Ok(vec![package]);
        }
        entries(folder)?.iter().filter(|path| path.is_dir()).filter_map(|path| Folder::at(path).transpose()).collect()
    }

    pub fn name(&self) -> String {
        name_of(&self.real_path)
    }

    pub fn read(&self, own: bool) -> Outcome<Package> {
        Ok(Package {
            name: self.name(),
            sources: self.scripts.iter().map(|path| read(path)).collect::<Outcome<_>>()?,
            own,
        })
    }
}

fn is_scenario(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    name == "scenario.toml" || name.ends_with(".scenario.toml")
}

/// The scenarios that are directly in a folder.
pub fn scenarios_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|path| is_scenario(path) && !path.is_dir()).collect())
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
