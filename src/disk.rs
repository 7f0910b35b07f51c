//! Reading scripts and packages from disk.

use std::fs;
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::compile::Package;
use crate::source::{FILE_BYTES_MAX, Source};

/// Says which file or folder cannot be used, and why.
pub struct Unusable(pub String);

pub type Read<T> = Result<T, Unusable>;

pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Unusable {
    let why = why.to_string();
    let plain = why.split(" (os error").next().unwrap_or(&why);
    Unusable(format!("cannot {verb} {}: {plain}", shown(path)))
}

/// A path as messages show it.
pub fn shown(path: &Path) -> String {
    let tidy: PathBuf = path.components().filter(|part| *part != std::path::Component::CurDir).collect();
    if tidy.as_os_str().is_empty() { ".".to_owned() } else { tidy.display().to_string() }
}

pub fn read(path: &Path) -> Read<Arc<Source>> {
    read_up_to(path, FILE_BYTES_MAX)
}

pub fn read_up_to(path: &Path, bytes_max: usize) -> Read<Arc<Source>> {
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

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn name_of(path: &Path) -> String {
    path.file_name().map_or(String::new(), |name| name.to_string_lossy().into_owned())
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// What a folder holds, but for hidden files, in an order that does not depend on the system.
pub fn entries(folder: &Path) -> Read<Vec<PathBuf>> {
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
    pub fn at(folder: &Path) -> Read<Option<Folder>> {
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
    pub fn all_in(folder: &Path) -> Read<Vec<Folder>> {
        if let Some(package) = Folder::at(folder)? {
            return Ok(vec![package]);
        }
        entries(folder)?.iter().filter(|path| path.is_dir()).filter_map(|path| Folder::at(path).transpose()).collect()
    }

    /// The packages of a game, which must have its own `Core` and `Engine`, unless `own` brings those.
    pub fn read_game(folder: &Path, own: &[Package]) -> Read<Vec<Package>> {
        let game: Vec<Package> =
            Folder::all_in(folder)?.iter().map(|package| package.read(false)).collect::<Read<_>>()?;
        let has = |wanted: &str| game.iter().chain(own).any(|package| package.name.eq_ignore_ascii_case(wanted));
        if has("Core") && has("Engine") {
            return Ok(game);
        }
        Err(Unusable(format!(
            "{} has no packages `Core` and `Engine`: give the folder that holds a game's exported packages",
            shown(folder)
        )))
    }

    pub fn name(&self) -> String {
        name_of(&self.real_path)
    }

    pub fn read(&self, own: bool) -> Read<Package> {
        Ok(Package {
            name: self.name(),
            sources: self.scripts.iter().map(|path| read(path)).collect::<Read<_>>()?,
            own,
        })
    }
}
