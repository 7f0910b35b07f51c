//! Finds packages in folders, laid out as their authors keep them.
//!
//! The original compiler wants `Package/Classes/*.uc`. Authors sort their scripts into subfolders,
//! or keep them in a folder of another name, and a build script flattens them. So a package is a
//! folder that has scripts directly in it, or at any depth below a script folder. That is
//! `Classes`, or one of [`SOURCE_FOLDERS`] if it does not hold packages of its own.
//!
//! Finding a package only lists folders. Its scripts are not opened until [`Folder::read`].

use std::fs;
use std::path::{Path, PathBuf};

use super::{
    DiskResult, Unusable, cannot, entries, files_below, folder_of, has_extension, name_of, read,
    shown,
};
use crate::compile::{Naming, Package, is_package_name};
use crate::source::Set;

/// Names that authors use in place of `Classes`. They are also common names for a folder of many
/// packages, so the name alone does not make a script folder.
const SOURCE_FOLDERS: [&str; 4] = ["sources", "source", "src", "usrc"];

/// A package on disk.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Folder {
    /// The package's folder, as the user has reached it.
    pub path: PathBuf,
    /// The path with links resolved, which tells whether two packages are the same.
    pub real_path: PathBuf,
    /// The name that the user has given the package, in place of its folder's.
    pub given_name: Option<String>,
    pub scripts: Vec<PathBuf>,
}

impl Folder {
    /// The package whose own folder is `folder`, if that has any scripts.
    pub fn rooted_at(folder: &Path) -> DiskResult<Option<Folder>> {
        let mut scripts = scripts_in(folder)?;
        let mut elsewhere = Vec::new();
        for script_folder in script_folders(folder)? {
            for script in files_below(&script_folder, |path| has_extension(path, "uc"))? {
                let is_where_the_game_looks =
                    is_classes(&script_folder) && folder_of(&script) == script_folder;
                if is_where_the_game_looks { scripts.push(script) } else { elsewhere.push(script) }
            }
        }
        // The original compiler would have built the script that is directly in `Classes`. Another
        // of that name is a backup, or what a build script has copied it from.
        let taken: Set<String> =
            scripts.iter().map(|script| name_of(script).to_lowercase()).collect();
        elsewhere.retain(|script| !taken.contains(&name_of(script).to_lowercase()));
        scripts.extend(elsewhere);
        if scripts.is_empty() {
            return Ok(None);
        }
        scripts.sort_by_cached_key(|script| name_of(script).to_lowercase());
        Ok(Some(Folder {
            path: folder.to_owned(),
            real_path: real_path(folder)?,
            given_name: None,
            scripts,
        }))
    }

    /// The package that the scripts directly in `folder` belong to. If `folder` is within a script
    /// folder, that is the package above. Otherwise `folder` is a package itself.
    pub fn around(folder: &Path) -> DiskResult<Option<Folder>> {
        // `candidate` climbs along with `ancestor`, but keeps the form that the user wrote.
        let mut candidate = folder.to_owned();
        for ancestor in real_path(folder)?.ancestors() {
            let is_source_folder =
                is_named_like_sources(ancestor) && !scripts_in(ancestor)?.is_empty();
            if (is_classes(ancestor) || is_source_folder) && !has_packages(ancestor)? {
                return Folder::rooted_at(&parent(&candidate));
            }
            // A scenario or a script folder marks the top of a package, wherever that is kept.
            let is_top = |path: &PathBuf| is_classes(path) || has_extension(path, "toml");
            if entries(ancestor).unwrap_or_default().iter().any(is_top) {
                break;
            }
            candidate = parent(&candidate);
        }
        Folder::rooted_at(folder)
    }

    /// The package in `folder`, or else the packages in its subfolders.
    pub fn all_in(folder: &Path) -> DiskResult<Vec<Folder>> {
        let listed = entries(folder)?;
        let has_folder =
            |name: &str| listed.iter().any(|path| is_called(path, name) && path.is_dir());
        let is_game = has_folder("Core") && has_folder("Engine") && !is_classes(folder);
        let is_package =
            has_folder("Classes") || is_classes(folder) || !scripts_in(folder)?.is_empty();
        // A game may have stray scripts beside its packages, which must not make it one package.
        if is_game {
            let packages = Folder::all_below(folder)?;
            let has_core = packages.iter().any(|package| is_called(&package.path, "Core"));
            if has_core && packages.iter().any(|package| is_called(&package.path, "Engine")) {
                return Ok(packages);
            }
        }
        if is_package && let Some(package) = Folder::around(folder)? {
            return Ok(vec![package]);
        }
        let mut packages = Folder::all_below(folder)?;
        packages.extend(Folder::rooted_at(folder)?);
        Ok(packages)
    }

    /// The one package in `folder`, under a name of the user's choice.
    pub fn named(name: &str, folder: &Path) -> DiskResult<Folder> {
        let mut found = Folder::all_in(folder)?;
        let Some(package) = found.pop() else {
            return Err(Unusable(format!("{} has no scripts", shown(folder))));
        };
        if !found.is_empty() {
            return Err(Unusable(format!(
                "{} has several packages, so it cannot be called `{name}`",
                shown(folder)
            )));
        }
        Ok(Folder { given_name: Some(name.to_owned()), ..package })
    }

    /// The packages in the subfolders of `folder`. Its script folders are not searched, since
    /// what they hold belongs to `folder` itself.
    fn all_below(folder: &Path) -> DiskResult<Vec<Folder>> {
        let script_folders = script_folders(folder)?;
        let mut packages = Vec::new();
        for subfolder in entries(folder)? {
            if !subfolder.is_dir() || script_folders.contains(&subfolder) {
                continue;
            }
            match Folder::rooted_at(&subfolder)? {
                Some(package) => packages.push(package),
                None if is_named_like_sources(&subfolder) => {
                    packages.extend(Folder::all_below(&subfolder)?)
                }
                None => {}
            }
        }
        Ok(packages)
    }

    /// Reads the packages of a game. `Core` and `Engine` must be among them, or among the user's
    /// `own` packages.
    pub fn read_game(folder: &Path, own: &[Package]) -> DiskResult<Vec<Package>> {
        let mut game = Vec::new();
        for package in Folder::all_in(folder)? {
            game.push(package.read(false)?);
        }
        let has = |wanted: &str| {
            game.iter().chain(own).any(|package| package.name.eq_ignore_ascii_case(wanted))
        };
        if has("Core") && has("Engine") {
            return Ok(game);
        }
        Err(Unusable(format!(
            "{} has no packages `Core` and `Engine`: give the folder that holds a game's \
             exported packages",
            shown(folder)
        )))
    }

    /// Reads the scripts and all that they include. `own` says that the package is the user's,
    /// and not a game's.
    pub fn read(&self, own: bool) -> DiskResult<Package> {
        let mut sources = Vec::new();
        for script in &self.scripts {
            sources.push(read(script)?);
        }
        let included = self.read_includes(&sources);
        // A fragment that a class includes may be called `.uc` too, but is no class itself.
        sources.retain(|source| !included.fragments.contains(&source.path));
        let (name, naming) = match &self.given_name {
            Some(name) => (name.clone(), Naming::Given),
            None if own && self.is_repository() => (name_of(&self.real_path), Naming::Repository),
            None => (name_of(&self.real_path), Naming::Folder),
        };
        Ok(Package { name, naming, sources, includes: included.includes, own })
    }

    /// Whether the folder looks like the checkout of a repository, whose name need not be that of
    /// the package in it.
    fn is_repository(&self) -> bool {
        let is_readme = |path: &PathBuf| {
            path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("readme"))
        };
        !is_package_name(&name_of(&self.real_path))
            || self.path.join(".git").exists()
            || entries(&self.path).unwrap_or_default().iter().any(is_readme)
    }
}

/// Splits `NAME=PATH`. An argument that is itself an existing path from `base` is left whole.
pub fn split_name<'w>(base: &Path, written: &'w Path) -> (Option<&'w str>, &'w Path) {
    match written.to_str().and_then(|text| text.split_once('=')) {
        Some((name, path)) if is_package_name(name) && !base.join(written).exists() => {
            (Some(name), Path::new(path))
        }
        _ => (None, written),
    }
}

/// The subfolders of `folder` below which its own scripts are.
pub(super) fn script_folders(folder: &Path) -> DiskResult<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in entries(folder)? {
        if path.is_dir()
            && (is_classes(&path) || (is_named_like_sources(&path) && !has_packages(&path)?))
        {
            found.push(path);
        }
    }
    Ok(found)
}

/// Whether some subfolder has a `Classes` of its own, which makes `folder` a folder of packages.
fn has_packages(folder: &Path) -> DiskResult<bool> {
    for subfolder in entries(folder)? {
        if subfolder.is_dir() && entries(&subfolder)?.iter().any(|path| is_classes(path)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn scripts_in(folder: &Path) -> DiskResult<Vec<PathBuf>> {
    let mut scripts = entries(folder)?;
    scripts.retain(|path| has_extension(path, "uc") && !path.is_dir());
    Ok(scripts)
}

fn is_called(path: &Path, name: &str) -> bool {
    path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name))
}

fn is_classes(path: &Path) -> bool {
    is_called(path, "Classes")
}

fn is_named_like_sources(path: &Path) -> bool {
    SOURCE_FOLDERS.iter().any(|name| is_called(path, name))
}

/// The folder above, in the form in which the user wrote `folder`. Dropping the last part would be
/// wrong for `.`, `..` or a link, so those get `..` added.
fn parent(folder: &Path) -> PathBuf {
    if folder.file_name().is_some() && !folder.is_symlink() {
        folder_of(folder).to_owned()
    } else {
        folder.join("..")
    }
}

/// The path with all links resolved. A package that is reached through a link is named as the link
/// is. But where only letter case differs, as it may on Windows, the spelling on the disk counts.
fn real_path(folder: &Path) -> DiskResult<PathBuf> {
    let real = fs::canonicalize(folder).map_err(|error| cannot("read", folder, error))?;
    match folder.file_name() {
        Some(typed) if !is_called(&real, &typed.to_string_lossy()) => {
            Ok(real.with_file_name(typed))
        }
        _ => Ok(real),
    }
}
