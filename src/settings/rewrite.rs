//! Carries what scripts have saved into the text of a file.
//!
//! Invariant: a line changes only if scripts have set or removed its variable, and it then keeps
//! its place and the spelling of its key. New variables go at the end of their section, and new
//! sections at the end of the file. Rewriting the result again changes nothing.

use std::collections::VecDeque;

use super::file::{Section, SectionChanges, Setting, SettingsFile, folded};
use super::lines::{self, SettingsLine, split_key};
use crate::source::{Map, OrderedMap};

/// The new lines of a section that have no place yet, by the folded name of their variable.
type Unplaced<'a> = OrderedMap<&'a str, VecDeque<&'a Setting>>;

/// A line of the old text, or what has become of it, and the lines that are added after it.
#[derive(Default)]
struct TextRow {
    line: Option<String>,
    added: Vec<String>,
}

/// Where a changed section has its last lines, as indices of rows.
#[derive(Default)]
struct SectionEnds {
    section: usize,
    variables: Map<String, usize>,
}

impl SettingsFile {
    /// The text that it was read from, with its changes.
    pub fn text(&self) -> String {
        self.rewrite(&self.source.text)
    }

    /// Applies all of this file's changes to `text`, which is what the file has on disk now. That
    /// may differ from what was read, if someone has edited it since.
    pub fn rewrite(&self, text: &str) -> String {
        let mut unplaced: OrderedMap<&str, Unplaced<'_>> = OrderedMap::default();
        for (name, changes) in &self.changes {
            if let Some(section) = self.sections.get(name) {
                unplaced.insert(name, changed_lines(section, changes));
            }
        }
        let (mut rows, ends) = self.replace_lines(text, &mut unplaced);

        let mut new_sections = Vec::new();
        for (name, variables) in unplaced {
            let Some(ends) = ends.get(name) else {
                new_sections.push((&self.sections[name].name, variables));
                continue;
            };
            // More elements of an array come first, so that they stay next to its old ones.
            let (old, new): (Vec<_>, Vec<_>) =
                variables.into_iter().partition(|(name, _)| ends.variables.contains_key(*name));
            for (variable, settings) in old.into_iter().chain(new) {
                let row = ends.variables.get(variable).unwrap_or(&ends.section);
                rows[*row].added.extend(settings.into_iter().map(new_line));
            }
        }
        let mut lines: Vec<String> =
            rows.into_iter().flat_map(|row| row.line.into_iter().chain(row.added)).collect();
        for (name, variables) in new_sections {
            if lines.last().is_some_and(|last| !last.trim().is_empty()) {
                lines.push(String::new());
            }
            lines.push(lines::header(name));
            lines.extend(variables.into_values().flatten().map(new_line));
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }

    /// Puts new values into the old lines of their variables, and drops the lines that are left
    /// over. Also tells where each changed section ends, for the new lines that found no place.
    fn replace_lines(
        &self,
        text: &str,
        unplaced: &mut OrderedMap<&str, Unplaced<'_>>,
    ) -> (Vec<TextRow>, Map<String, SectionEnds>) {
        let mut rows = Vec::new();
        let mut ends: Map<String, SectionEnds> = Map::default();
        let mut section = String::new();
        for line in text.trim_end_matches('\n').lines() {
            let parsed = SettingsLine::parse(line);
            if let SettingsLine::Header(name) = &parsed {
                section = folded(name);
            }
            let mut kept = Some(line.to_owned());
            match (self.changes.get(&section), parsed) {
                (Some(_), SettingsLine::Header(_)) => {
                    ends.entry(section.clone()).or_default().section = rows.len();
                    if !self.sections.contains_key(&section) {
                        kept = None;
                    }
                }
                (Some(changes), SettingsLine::Assignment { key, value }) => {
                    let (name, index) = split_key(key);
                    let variable = folded(name);
                    if changes.was_removed || changes.variables.contains(&variable) {
                        let variables = unplaced.get_mut(section.as_str());
                        let settings = variables.and_then(|all| all.get_mut(variable.as_str()));
                        let setting = settings.and_then(|settings| take_for(settings, index));
                        kept = setting.map(|setting| replace_value(line, value, setting));
                    }
                    let ends = ends.entry(section.clone()).or_default();
                    ends.section = rows.len();
                    ends.variables.insert(variable, rows.len());
                }
                _ => {}
            }
            rows.push(TextRow { line: kept, added: Vec::new() });
        }
        (rows, ends)
    }
}

fn changed_lines<'a>(section: &'a Section, changes: &SectionChanges) -> Unplaced<'a> {
    let changed = section.variables.iter().filter(|(name, _)| changes.variables.contains(*name));
    changed.map(|(name, settings)| (name.as_str(), settings.iter().collect())).collect()
}

/// Takes the setting that belongs in an old line with this index. The elements of a dynamic array
/// have no index, and go into its old lines in order.
fn take_for<'a>(settings: &mut VecDeque<&'a Setting>, index: Option<usize>) -> Option<&'a Setting> {
    // A variable's new lines either all have an index, in order, or none has.
    let at = match settings.front()?.index {
        Some(_) => settings.binary_search_by_key(&index, |setting| setting.index).ok()?,
        None if index.is_none() => 0,
        None => return None,
    };
    settings.remove(at)
}

fn replace_value(line: &str, old_value: &str, setting: &Setting) -> String {
    let line = line.trim_end();
    format!("{}{}", &line[..line.len() - old_value.len()], setting.text)
}

fn new_line(setting: &Setting) -> String {
    match setting.index {
        Some(index) => format!("{}[{index}]={}", setting.name, setting.text),
        None => format!("{}={}", setting.name, setting.text),
    }
}
