//! Finds and reads `.ini` and `.int` files.
//!
//! They are looked for directly in a folder, or in a `System` folder, where a game keeps them. What
//! they mean, and which of them wins, is left to [`crate::settings`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{DiskResult, entries, has_extension, name_of, read};
use crate::settings::SettingsFile;

/// Files with the extension of settings that no game reads: a mod's build file, and Explorer's.
const NOT_SETTINGS: [&str; 2] = ["make.ini", "desktop.ini"];

pub fn is_settings_file(path: &Path) -> bool {
    has_extension(path, "ini") || has_extension(path, "int")
}

/// The settings files that are directly in a folder.
pub fn settings_files_in(folder: &Path) -> DiskResult<Vec<PathBuf>> {
    let mut found = entries(folder)?;
    found.retain(|path| {
        is_settings_file(path)
            && !path.is_dir()
            && !NOT_SETTINGS.contains(&name_of(path).to_lowercase().as_str())
    });
    Ok(found)
}

/// The settings files that come with a mod in `folder`: those in it, and in a `System` folder that
/// is in it or in one of its subfolders. What cannot be listed is left out.
pub fn settings_files_around(folder: &Path) -> Vec<PathBuf> {
    let mut found = settings_files_in(folder).unwrap_or_default();
    let inner = entries(folder).unwrap_or_default().into_iter().filter(|path| path.is_dir());
    for parent in std::iter::once(folder.to_owned()).chain(inner) {
        found.extend(settings_files_in_system(&parent));
    }
    found
}

/// The settings files in the `System` folder of `parent`, if it has one.
pub fn settings_files_in_system(parent: &Path) -> Vec<PathBuf> {
    let listed = entries(parent).unwrap_or_default();
    let system = listed.iter().filter(|path| name_of(path).eq_ignore_ascii_case("System"));
    system.flat_map(|folder| settings_files_in(folder).unwrap_or_default()).collect()
}

/// Reads a settings file. Its `path` has links resolved, and so tells whether two are the same.
pub fn read_settings(path: &Path) -> DiskResult<Arc<SettingsFile>> {
    let mut file = SettingsFile::parse(read(path)?);
    file.path = Some(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    Ok(Arc::new(file))
}
