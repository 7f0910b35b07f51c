//! One `.ini` or `.int` file as sections of variables, with the changes that scripts have made.
//!
//! Values stay text here, since a file may have sections for classes that were never compiled.
//! Names are found in any letter case, and a section that is repeated continues the first.

use std::path::PathBuf;
use std::sync::Arc;

use super::lines::{self, SettingsLine, split_key};
use crate::schema::Type;
use crate::source::{OrderedMap, Set, Source, Span};

/// A file of settings.
#[derive(Clone)]
pub struct SettingsFile {
    /// Its name without the extension, as `config(Name)` gives it.
    pub name: String,
    /// Whether it is an `.int` file, of `localized` text.
    pub is_localized: bool,
    /// Where it was read from, if that was a disk.
    pub path: Option<PathBuf>,
    /// Counts its changes, so that whoever writes it can tell that there are new ones.
    pub revision: u64,
    /// The text that the spans of its sections refer to.
    pub(super) source: Arc<Source>,
    /// By [`folded`] name. What stands before the first header is in a section with no name.
    pub(super) sections: OrderedMap<String, Arc<Section>>,
    /// What has changed since it was read, by the [`folded`] name of the section.
    pub(super) changes: OrderedMap<String, SectionChanges>,
}

#[derive(Clone, Default)]
pub struct Section {
    pub name: String,
    pub span: Span,
    /// The lines of each variable, by its [`folded`] name. None of the lists is empty.
    pub variables: OrderedMap<String, Vec<Setting>>,
    /// The lines that are neither settings nor comments.
    pub stray_lines: Vec<Span>,
}

/// One line: `Name=Value` or `Name[Index]=Value`.
#[derive(Clone, Default)]
pub struct Setting {
    pub name: String,
    pub index: Option<usize>,
    /// All that follows the `=`, with any comment.
    pub text: String,
    pub key_span: Span,
    pub value_span: Span,
}

#[derive(Clone, Default)]
pub(super) struct SectionChanges {
    /// The whole section was removed at some time, so none of its old lines counts.
    pub was_removed: bool,
    /// The [`folded`] names of the variables that were set or removed.
    pub variables: Set<String>,
}

/// The form of a name in which letter case and the amount of space do not count.
pub fn folded(name: &str) -> String {
    if !name.contains(char::is_whitespace) {
        return name.to_ascii_lowercase();
    }
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase()
}

/// About how much memory the lines of a variable take.
pub(super) fn bytes_of(lines: &[Setting]) -> usize {
    lines.iter().map(|line| size_of::<Setting>() + line.name.len() + line.text.len()).sum()
}

impl Setting {
    /// The value and the comment after it, where the variable has the type `ty`.
    pub fn split(&self, ty: Type) -> (&str, &str) {
        if ty.item() == Type::String {
            lines::split_string_comment(&self.text)
        } else {
            lines::split_comment(&self.text)
        }
    }
}

impl Section {
    pub fn add(&mut self, setting: Setting) {
        self.variables.entry(folded(&setting.name)).or_default().push(setting);
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Section>() + self.variables.values().map(|lines| bytes_of(lines)).sum::<usize>()
    }

    /// The lines of a variable, in order.
    pub fn lines_of(&self, variable: &str) -> &[Setting] {
        self.variables.get(&folded(variable)).map_or(&[], Vec::as_slice)
    }
}

impl SettingsFile {
    /// An `.ini` file with no section. Those that are added have their places in `source`.
    pub fn empty(name: &str, source: Arc<Source>) -> SettingsFile {
        SettingsFile {
            name: name.to_owned(),
            is_localized: false,
            path: None,
            revision: 0,
            source,
            sections: OrderedMap::default(),
            changes: OrderedMap::default(),
        }
    }

    /// Reads a file, whose path says what it is called and whether it is an `.int` file.
    pub fn parse(source: Arc<Source>) -> SettingsFile {
        let file_name = source.path.rsplit(['/', '\\']).next().unwrap_or_default();
        let (name, extension) = file_name.rsplit_once('.').unwrap_or((file_name, "ini"));
        let mut file = SettingsFile::empty(name, source.clone());
        file.is_localized = extension.eq_ignore_ascii_case("int");

        let mut section = file.section_mut("", Span::default());
        let mut start = 0;
        for line in source.text.split_inclusive('\n') {
            let first = start + line.len() - lines::without_indent(line).len();
            let end = first + lines::without_indent(line).trim_end().len();
            start += line.len();
            match SettingsLine::parse(line) {
                SettingsLine::Blank => {}
                SettingsLine::Header(name) => {
                    section = file.section_mut(&name, (first..end).into())
                }
                SettingsLine::Assignment { key, value } => {
                    let (name, index) = split_key(key);
                    section.add(Setting {
                        name: name.to_owned(),
                        index,
                        text: value.to_owned(),
                        key_span: (first..first + key.len()).into(),
                        value_span: (end - value.len()..end).into(),
                    });
                }
                SettingsLine::Other => section.stray_lines.push((first..end).into()),
            }
        }
        file
    }

    /// The name or the path under which it was given. For one that saving has made, `Name.ini`.
    pub fn file_name(&self) -> &str {
        &self.source.path
    }

    pub fn section(&self, name: &str) -> Option<&Section> {
        self.sections.get(&folded(name)).map(Arc::as_ref)
    }

    pub fn sections(&self) -> impl Iterator<Item = &Section> {
        self.sections.values().map(Arc::as_ref)
    }

    /// The section called `name`. If there is none, it is added as standing at `span`.
    pub fn section_mut(&mut self, name: &str, span: Span) -> &mut Section {
        let new = || Arc::new(Section { name: name.to_owned(), span, ..Section::default() });
        Arc::make_mut(self.sections.entry(folded(name)).or_insert_with(new))
    }

    /// Gives a variable these lines in place of those that it has. With none, it is removed.
    pub(super) fn set(&mut self, section: &str, variable: &str, lines: Vec<Setting>) {
        let variables = &mut self.section_mut(section, Span::default()).variables;
        if lines.is_empty() {
            variables.shift_remove(&folded(variable));
        } else {
            variables.insert(folded(variable), lines);
        }
        self.changes.entry(folded(section)).or_default().variables.insert(folded(variable));
        self.revision += 1;
    }

    pub(super) fn remove_section(&mut self, section: &str) {
        self.sections.shift_remove(&folded(section));
        let changes = SectionChanges { was_removed: true, variables: Set::default() };
        self.changes.insert(folded(section), changes);
        self.revision += 1;
    }
}
