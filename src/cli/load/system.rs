//! Reads the settings files that a scenario names with `system`, and points out those that it
//! seems to have forgotten.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Target, no_such_path};
use crate::cli::{Outcome, files, report};
use crate::disk::settings::{
    is_settings_file, read_settings, settings_files_around, settings_files_in,
    settings_files_in_system,
};
use crate::scenario::{Scenario, Spanned};
use crate::settings::SettingsFile;
use crate::source::{Code, Diagnostic, Map, OrderedMap, Set};
use crate::trace::printable;

/// The most files that the note about forgotten ones lists.
const LISTED_MAX: usize = 3;

/// Where an item of `system` leads from the scenario's `folder`.
pub fn system_path(folder: &Path, written: &Spanned<String>) -> PathBuf {
    folder.join(written.value.replace('\\', "/"))
}

/// Reads the files of every `system` key into the scenario. Gives an error for each wrong path.
pub fn read_system(scenario: &mut Scenario, folder: &Path) -> Outcome<Vec<Diagnostic>> {
    let source = scenario.source.clone();
    let mut errors = Vec::new();
    // Many clients may name one folder, and then share what is read of it.
    let mut known: Map<PathBuf, Arc<SettingsFile>> = Map::default();
    for entry in scenario.settings_entries_mut() {
        for written in entry.system.iter().flatten() {
            let path = system_path(folder, written);
            let shown = files::shown(&path);
            let found = if path.is_dir() {
                settings_files_in(&path)?
            } else if path.exists() && is_settings_file(&path) {
                vec![path]
            } else {
                let message = if path.exists() {
                    format!("{shown} is neither an .ini nor an .int file")
                } else {
                    format!("there is no folder or file {shown}")
                };
                let mut error =
                    Diagnostic::new(Code::ScenarioValue, &source, written.span, message);
                error.help(
                    "`system` lists folders, .ini files and .int files, relative to the \
                     scenario's own folder.",
                );
                errors.push(no_such_path(error));
                continue;
            };
            for path in found {
                if !known.contains_key(&path) {
                    known.insert(path.clone(), read_settings(&path)?);
                }
                entry.files.push(known[&path].clone());
            }
        }
    }
    Ok(errors)
}

impl Target {
    /// Gives the server all the settings files that come with the mod.
    pub fn use_settings_nearby(&mut self) -> Outcome {
        let mut nearby = UnnamedFiles::default();
        nearby.add(self);
        let settings = &mut self.scenario.settings;
        for (real_path, path) in nearby.found {
            settings.files.push(read_settings(&path)?);
            let written = Spanned::made_up(real_path.to_string_lossy().into_owned());
            settings.system.get_or_insert_default().push(written);
        }
        Ok(())
    }
}

/// The settings files that lie beside the mods of some scenarios, and that none of those names.
#[derive(Default)]
pub struct UnnamedFiles {
    /// By their paths with links resolved.
    found: OrderedMap<PathBuf, PathBuf>,
    named: Set<PathBuf>,
    /// Each is looked at once, however many scenarios it has.
    searched_packages: Set<PathBuf>,
    searched_folders: Set<PathBuf>,
}

impl UnnamedFiles {
    pub fn add(&mut self, target: &Target) {
        let files = target.scenario.settings_entries().flat_map(|entry| &entry.files);
        self.named.extend(files.flat_map(|file| file.path.clone()));
        // An empty list says that the scenario wants no files.
        if target.scenario.settings.system.as_ref().is_some_and(Vec::is_empty) {
            return;
        }
        let mut found = Vec::new();
        for package in &target.inputs.packages {
            if self.searched_packages.insert(package.real_path.clone()) {
                found.extend(settings_files_around(&package.path));
                // In a game's own layout, `System` is beside the packages.
                let above = package.path.file_name().map(|_| files::folder_of(&package.path));
                found.extend(settings_files_in_system(above.unwrap_or(&package.path.join(".."))));
            }
        }
        if self.searched_folders.insert(target.folder.clone()) {
            found.extend(settings_files_in(&target.folder).unwrap_or_default());
            found.extend(settings_files_in_system(&target.folder));
        }
        for path in found {
            if let Ok(real_path) = path.canonicalize() {
                self.found.entry(real_path).or_insert(path);
            }
        }
    }

    /// Writes one note about all of them, if there are any.
    pub fn note(mut self) {
        self.found.retain(|real_path, _| !self.named.contains(real_path));
        let paths: Vec<String> = self.found.values().map(|path| files::shown(path)).collect();
        let mut listed = paths[..paths.len().min(LISTED_MAX)].join(", ");
        if paths.len() > LISTED_MAX {
            listed += &format!(" and {} more", paths.len() - LISTED_MAX);
        }
        let (verb, pronoun) = match paths.len() {
            0 => return,
            1 => ("is", "it"),
            _ => ("are", "them"),
        };
        report::note(&format!(
            "{} {verb} not read. To use {pronoun}, list files or folders in the scenario, as in \
             `system = [\"System\"]`. `system = []` hides this note.",
            printable(&listed)
        ));
    }
}
