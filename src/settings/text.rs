//! What scripts ask of `.int` files by name: text for `Localize`, and the objects that `[Public]`
//! sections list for `GetNextInt` and its relatives.

use super::lines::{members, split_key};
use super::{MachineSettings, files_for};
use crate::heap::string_setting;
use crate::schema::{Schema, Type};

/// One `Object=(Name=...,MetaClass=...,Description=...)` of a `[Public]` section.
#[derive(Default)]
pub struct PublicObject {
    pub name: String,
    pub description: String,
}

impl MachineSettings {
    /// The text of `key` in a section of the `.int` file of `package`.
    pub fn localize(
        &self,
        schema: &Schema,
        section: &str,
        key: &str,
        package: &str,
    ) -> Option<String> {
        // Other files stand in only for a package of scripts. Any other name is that of a file.
        let name = schema.names.find(package);
        let has_file = self.int_files.iter().any(|file| file.name.eq_ignore_ascii_case(package));
        if !has_file && !schema.classes.iter().any(|class| Some(class.package) == name) {
            return None;
        }
        let (key, index) = split_key(key);
        let sections = files_for(&self.int_files, package).flat_map(|file| file.section(section));
        let lines = sections.flat_map(|section| section.lines_of(key));
        let line = lines.filter(|line| line.index == index).last()?;
        Some(string_setting(line.split(Type::String).0))
    }

    /// The listed objects whose `MetaClass` is `wanted` or a subclass of it, in the order of the
    /// files. Also gives how many were looked at.
    pub fn public_objects(&self, schema: &Schema, wanted: &str) -> (Vec<PublicObject>, usize) {
        let sections = self.int_files.iter().flat_map(|file| file.section("Public"));
        let mut found = Vec::new();
        let mut count = 0;
        for line in sections.flat_map(|section| section.lines_of("Object")) {
            let members = members(&line.text);
            let member = |wanted: &str| {
                let found = members.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
                found.map_or(String::new(), |(_, value)| string_setting(value))
            };
            if is_kind_of(schema, &member("MetaClass"), wanted) && !member("Name").is_empty() {
                found.push(PublicObject {
                    name: member("Name"),
                    description: member("Description"),
                });
            }
            count += 1;
        }
        (found, count)
    }
}

/// Whether the class at `path` is or extends that at `ancestor`. One that was not compiled is known
/// only by its name, and either path may leave out the package.
fn is_kind_of(schema: &Schema, path: &str, ancestor: &str) -> bool {
    if let Some(class) = schema.class_by_path(path, None)
        && let Some(ancestor) = schema.class_by_path(ancestor, None)
    {
        return schema.descends(class, ancestor);
    }
    match (path.split_once('.'), ancestor.split_once('.')) {
        (Some((_, name)), None) => name.eq_ignore_ascii_case(ancestor),
        (None, Some((_, name))) => name.eq_ignore_ascii_case(path),
        _ => !path.is_empty() && path.eq_ignore_ascii_case(ancestor),
    }
}
