//! One machine's settings: its `.ini` and `.int` files, and what its scripts have saved.
//!
//! A [`MachineSettings`] is plain text in sections, and holds no id of any heap or program. So it
//! can be taken out of one world and given to the next, as when a client joins again.
//!
//! This file knows which files a section is looked for in. `lines` has their syntax and `file`
//! their structure. `variables` turns lines into values and back, `load` applies them to classes
//! and objects, and `save` does the reverse. `text` has what else `.int` files are for, and `check`
//! finds mistakes. `rewrite` makes a file's new text, but reading and writing it is left to others.

mod check;
mod file;
mod lines;
mod load;
mod rewrite;
mod save;
mod text;
mod variables;

use std::sync::Arc;

pub use file::{Section, Setting, SettingsFile, folded};
pub use lines::split_key;
pub use text::PublicObject;
pub use variables::{assign, settings_of};

use crate::schema::{ClassId, Schema, Type};
use crate::source::OrderedMap;

/// The file of a class that has no `config(Name)`. A game calls it after itself, as `UT2004.ini`.
pub const SYSTEM_FILE: &str = "System";

/// The files that have what a game comes with, each with the file that it stands behind.
const FACTORY_FILES: [(&str, &str); 2] = [("Default", SYSTEM_FILE), ("DefUser", "User")];

/// The settings of one machine. A clone is cheap, and changes independently.
#[derive(Clone, Default)]
pub struct MachineSettings {
    /// Where two files set one variable, the later wins.
    ini_files: Vec<Arc<SettingsFile>>,
    int_files: Vec<Arc<SettingsFile>>,
    /// Sections that belong to no file, and win over all of them.
    overrides: Vec<Arc<SettingsFile>>,
    /// The data objects of each saved package, by its [`folded`] name. Each object is a section
    /// called `Name Package.Class`.
    packages: Arc<OrderedMap<String, Arc<[Section]>>>,
    /// About how much memory scripts have added by saving.
    saved_bytes: isize,
}

impl MachineSettings {
    /// Adds a file, which wins over those that were added before. One that is there is left out.
    pub fn add_file(&mut self, file: Arc<SettingsFile>) {
        let files = if file.is_localized { &mut self.int_files } else { &mut self.ini_files };
        if file.path.is_none() || files.iter().all(|known| known.path != file.path) {
            let at = if is_factory_file(&file) { 0 } else { files.len() };
            files.insert(at, file);
        }
    }

    /// Adds sections that win over every `.ini` file, whatever files their classes have.
    pub fn add_overrides(&mut self, sections: SettingsFile) {
        self.overrides.push(Arc::new(sections));
    }

    /// The `.ini` files, with those that saving has made.
    pub fn ini_files(&self) -> &[Arc<SettingsFile>] {
        &self.ini_files
    }

    /// A number that goes up whenever scripts change one of the `.ini` files.
    pub fn revision(&self) -> u64 {
        self.ini_files.iter().map(|file| file.revision).sum()
    }

    pub fn saved_bytes(&self) -> usize {
        self.saved_bytes.max(0) as usize
    }

    /// All that is read for the `.ini` file called `name`, with the strongest last.
    fn ini_files_for<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a SettingsFile> {
        files_for(&self.ini_files, name).chain(self.overrides.iter().map(Arc::as_ref))
    }

    /// Each occurrence of the section `name` that is read for the file `file`, the strongest last.
    fn ini_sections(&self, file: &str, name: &str) -> Vec<&Section> {
        self.ini_files_for(file).flat_map(|file| file.section(name)).collect()
    }

    /// The text of a line that belongs to no variable, such as a key's binding.
    pub fn line(&self, file: &str, section: &str, key: &str) -> Option<&str> {
        self.lines(file, section, [key])[0]
    }

    /// The same for each of several keys of one section.
    pub fn lines<'k>(
        &self,
        file: &str,
        section: &str,
        keys: impl IntoIterator<Item = &'k str>,
    ) -> Vec<Option<&str>> {
        let sections = self.ini_sections(file, section);
        let line_of = |key: &str| {
            let line = sections.iter().rev().find_map(|section| section.lines_of(key).last())?;
            Some(line.split(Type::Name).0.trim())
        };
        keys.into_iter().map(line_of).collect()
    }

    /// The names of the objects of the class called `class` that have a section in `file`.
    pub fn object_names(&self, file: &str, class: &str) -> Vec<&str> {
        let mut names = OrderedMap::default();
        for section in self.ini_files_for(file).flat_map(SettingsFile::sections) {
            if let Some((object, found)) = section.name.rsplit_once(char::is_whitespace)
                && found.eq_ignore_ascii_case(class)
            {
                names.entry(folded(object)).or_insert(object.trim_end());
            }
        }
        names.into_values().collect()
    }

    /// How many sections there are in all `.ini` files, as a measure of the work of a search.
    pub fn section_count(&self) -> usize {
        self.ini_files.iter().map(|file| file.sections.len()).sum()
    }
}

/// The files called `name`, or else all of them. People rename packages and keep everything in one
/// file, and only the game itself knows what its `System` file is called.
fn files_for<'a>(
    files: &'a [Arc<SettingsFile>],
    name: &str,
) -> impl Iterator<Item = &'a SettingsFile> {
    let exists = files.iter().any(|file| file.name.eq_ignore_ascii_case(name));
    files
        .iter()
        .map(Arc::as_ref)
        .filter(move |file| !exists || file.name.eq_ignore_ascii_case(name))
}

/// Such a file is read like any other, but never changed.
fn is_factory_file(file: &SettingsFile) -> bool {
    FACTORY_FILES.iter().any(|(name, _)| file.name.eq_ignore_ascii_case(name))
}

/// The name of the `.ini` file of a class.
fn file_of(schema: &Schema, class: ClassId) -> &str {
    schema[class].config_file.as_deref().unwrap_or(SYSTEM_FILE)
}

/// `Package.Class`, which is the name of a class's section in an `.ini` file.
pub fn class_path(schema: &Schema, class: ClassId) -> String {
    format!("{}.{}", schema.text(schema[class].package), schema.class_name(class))
}

/// The class that a section of an `.ini` file is for: `Package.Class`, or `Name Class` for one
/// object.
pub fn class_of_section(schema: &Schema, section: &str) -> Option<ClassId> {
    match section.rsplit_once(char::is_whitespace) {
        Some((_, class)) => schema.find_class(None, schema.names.find(class)?, None),
        None if section.contains('.') => schema.class_by_path(section, None),
        None => None,
    }
}
