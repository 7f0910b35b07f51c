//! The settings that a scenario gives each machine: the files of `system`, and the `ini` tables.
//!
//! A scenario only names its files. Whoever has a disk reads them into the [`SettingsEntry`] before
//! making a plan. A table's values become the lines of a settings file, so that both kinds of
//! setting follow one set of rules.

use std::sync::Arc;

use super::formats::Properties;
use super::{Given, Machine, Plan, Scenario, Spanned};
use crate::schema::{Schema, Type};
use crate::settings::{MachineSettings, Setting, SettingsFile, class_of_section, split_key};
use crate::source::{Diagnostic, tidy};

/// The keys `system` and `ini`, of the scenario or of one client.
#[derive(Clone, Default)]
pub struct SettingsEntry {
    /// Folders and files, relative to the scenario's file.
    pub system: Option<Vec<Spanned<String>>>,
    pub ini: Vec<(Spanned<String>, Properties)>,
    /// The files that `system` leads to. No key sets these.
    pub files: Vec<Arc<SettingsFile>>,
}

impl Scenario {
    /// The settings of the scenario itself, and then those of each client.
    pub fn settings_entries(&self) -> impl Iterator<Item = &SettingsEntry> {
        std::iter::once(&self.settings).chain(self.clients.iter().map(|client| &client.settings))
    }

    pub fn settings_entries_mut(&mut self) -> impl Iterator<Item = &mut SettingsEntry> {
        let clients = self.clients.iter_mut().map(|client| &mut client.settings);
        std::iter::once(&mut self.settings).chain(clients)
    }

    /// The entries that are a machine's own. A player at the server has the server's machine.
    pub fn settings_entries_of(&self, machine: Machine) -> Vec<&SettingsEntry> {
        match machine {
            Machine::Client(client) => vec![&self.clients[client].settings],
            Machine::Server => {
                let hosts = self.clients.iter().filter(|client| client.is_host);
                std::iter::once(&self.settings).chain(hosts.map(|host| &host.settings)).collect()
            }
        }
    }
}

impl Plan {
    /// The settings with which a machine first starts.
    pub(super) fn settings_of(&self, machine: Machine) -> MachineSettings {
        let mut settings = MachineSettings::default();
        if machine != Machine::Server {
            for file in self.scenario.settings.files.iter().filter(|file| file.is_localized) {
                settings.add_file(file.clone());
            }
        }
        for entry in self.scenario.settings_entries_of(machine) {
            for file in &entry.files {
                settings.add_file(file.clone());
            }
            if !entry.ini.is_empty() {
                settings.add_overrides(self.overrides(entry));
            }
        }
        settings
    }

    /// A warning for each setting of any machine that will have no effect.
    pub fn check_settings(&self) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let mut scratch = None;
        let clients = (0..self.scenario.clients.len()).map(Machine::Client);
        for machine in std::iter::once(Machine::Server).chain(clients) {
            let entries = self.scenario.settings_entries_of(machine);
            if entries.iter().any(|entry| !entry.files.is_empty() || !entry.ini.is_empty()) {
                let scratch = scratch.get_or_insert_with(|| self.image().clone());
                warnings.extend(self.settings_of(machine).check(scratch));
            }
        }
        tidy(&mut warnings);
        warnings
    }

    /// The `ini` tables of an entry, as a file whose places are in the scenario.
    fn overrides(&self, entry: &SettingsEntry) -> SettingsFile {
        let schema = &self.game.program().schema;
        let mut file = SettingsFile::empty("ini", self.scenario.source.clone());
        for (name, keys) in &entry.ini {
            let class = class_of_section(schema, name.value.trim());
            let section = file.section_mut(name.value.trim(), name.span);
            for (key, given) in keys {
                let (name, index) = split_key(&key.value);
                let field = class.and_then(|class| schema.find_property(class, name));
                let ty = field.map_or(Type::Error, |field| schema[field].ty);
                for (index, text) in lines(schema, &given.value, ty, index) {
                    let (key_span, value_span) = (key.span, given.span);
                    section.add(Setting {
                        name: name.to_owned(),
                        index,
                        text,
                        key_span,
                        value_span,
                    });
                }
            }
        }
        file
    }
}

/// The index and the value of each line that a file would have for `given`. A string is quoted, so
/// that it is taken exactly as TOML has it.
fn lines(
    schema: &Schema,
    given: &Given,
    ty: Type,
    index: Option<usize>,
) -> Vec<(Option<usize>, String)> {
    match (given, ty, index) {
        (Given::List(items), Type::Array(_), None) if items.is_empty() => {
            vec![(None, String::new())]
        }
        (Given::List(items), Type::Array(element), None) => {
            items.iter().map(|item| (None, item.text(schema, element.ty(), true))).collect()
        }
        _ => {
            let elements = given.elements(ty, index).into_iter();
            elements.map(|(index, ty, item)| (index, item.text(schema, ty.item(), true))).collect()
        }
    }
}
