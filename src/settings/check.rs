//! Finds the settings that will have no effect, and says why.
//!
//! A server's files have sections for the game and for every mod that it ever ran. So a file is
//! checked only where it concerns the user's own classes. Overrides were typed for this very
//! program, and all of them are checked. A value is checked by setting it in a scratch heap.

use std::sync::Arc;

use super::file::{Section, Setting, SettingsFile};
use super::load::{holder, is_localized, subobject_variable};
use super::{MachineSettings, assign, class_of_section, class_path, file_of, files_for};
use crate::heap::{Heap, ObjId};
use crate::schema::{ClassId, FieldId, Flags, Schema};
use crate::source::{Code, Diagnostic, Span, closest, did_you_mean};

/// Checking stops after this many warnings, since each suggestion looks at many names.
const WARNINGS_MAX: usize = 200;

impl MachineSettings {
    /// Gives a warning for each mistake. `scratch` is a copy of the program's heap.
    pub fn check(&self, scratch: &mut Heap) -> Vec<Diagnostic> {
        let schema = scratch.schema.clone();
        let own_paths: Vec<String> = schema
            .class_ids()
            .filter(|&class| schema[class].own)
            .map(|class| class_path(&schema, class))
            .collect();
        let mut warnings = Vec::new();
        let files = self.ini_files.iter().chain(&self.int_files).map(|file| (file, false));
        for (file, is_override) in files.chain(self.overrides.iter().map(|file| (file, true))) {
            let mut checker = SettingsChecker {
                settings: self,
                schema: &schema,
                own_paths: &own_paths,
                file,
                is_override,
                heap: scratch,
                warnings: &mut warnings,
            };
            for section in file.sections() {
                checker.check_section(section);
            }
        }
        warnings
    }
}

/// Checks one file.
struct SettingsChecker<'a> {
    settings: &'a MachineSettings,
    schema: &'a Schema,
    /// `Package.Class` for each of the user's classes.
    own_paths: &'a [String],
    file: &'a Arc<SettingsFile>,
    is_override: bool,
    heap: &'a mut Heap,
    warnings: &'a mut Vec<Diagnostic>,
}

impl SettingsChecker<'_> {
    fn warn(&mut self, code: Code, span: Span, message: String, help: Option<String>) {
        if !self.is_done() {
            let mut warning = Diagnostic::new(code, &self.file.source, span, message);
            warning.suggest(help);
            self.warnings.push(warning);
        }
    }

    fn is_done(&self) -> bool {
        self.warnings.len() >= WARNINGS_MAX
    }

    fn check_section(&mut self, section: &Section) {
        if section.name.is_empty() {
            return self.check_preamble(section);
        }
        let class = if self.file.is_localized {
            self.find_localized_class(section)
        } else {
            self.find_config_class(section)
        };
        let Some(class) = class else { return };
        for &span in &section.stray_lines {
            self.warn(Code::BadSetting, span, "expected `Key=Value`".to_owned(), None);
        }
        for lines in section.variables.values() {
            if self.is_done() {
                return;
            } else if self.file.is_localized {
                self.check_localized_variable(class, lines);
            } else {
                self.check_config_variable(class, section, lines);
            }
        }
    }

    /// What stands before the first header may be a title, unless it sets one of the user's keys.
    fn check_preamble(&mut self, preamble: &Section) {
        let schema = self.schema;
        for line in preamble.variables.values().flat_map(|lines| lines.first()) {
            let Some(name) = schema.names.find(&line.name) else { continue };
            let Some(field) = schema.fields.iter().find(|field| {
                field.name == name
                    && field.flags.intersects(Flags::CONFIG | Flags::LOCALIZED)
                    && schema[field.class].own
            }) else {
                continue;
            };
            let header = if self.file.is_localized {
                schema.class_name(field.class).to_owned()
            } else {
                class_path(schema, field.class)
            };
            let help = format!("Put it below a line `[{header}]`.");
            let message = format!("`{}` is in no section", line.name);
            self.warn(Code::UnusedSetting, line.key_span, message, Some(help));
        }
    }

    /// The class that reads a section of an `.ini` file, if its keys are to be checked.
    fn find_config_class(&mut self, section: &Section) -> Option<ClassId> {
        let schema = self.schema;
        let name = &section.name;
        let Some(class) = class_of_section(schema, name) else {
            self.report_unknown_section(section);
            return None;
        };
        if !schema[class].own && !self.is_override {
            return None;
        }
        let (class_name, file) = (schema.class_name(class), file_of(schema, class));
        let is_read =
            self.settings.ini_files_for(file).any(|read| std::ptr::eq(read, &**self.file));
        let (message, help) = if is_for_one_object(section)
            && !schema[class].flags.contains(Flags::PER_OBJECT_CONFIG)
        {
            let help = format!("Its section is `[{}]`.", class_path(schema, class));
            (format!("`{class_name}` is not `perobjectconfig`"), help)
        } else if !is_read && self.settings.ini_sections(file, name).is_empty() {
            let help = format!("Move this section to {file}.ini.");
            (format!("`{class_name}` reads its settings from {file}.ini"), help)
        } else {
            return is_read.then_some(class);
        };
        self.warn(Code::UnusedSetting, section.span, message, Some(help));
        None
    }

    /// Reports a section that has no class, if it seems to be meant for one of the user's.
    fn report_unknown_section(&mut self, section: &Section) {
        if self.is_done() {
            return;
        }
        let name = section.name.as_str();
        let meant = match name.rsplit_once(char::is_whitespace) {
            Some((object, class)) => {
                let classes = self.own_classes(|class| class.contains(Flags::PER_OBJECT_CONFIG));
                closest(class, classes).map(|class| format!("{object} {class}"))
            }
            None => self.meant_path(name).map(str::to_owned),
        };
        let package = name.split_once('.').map(|(package, _)| package);
        let is_own_package = self.own_paths.iter().any(|path| {
            package.is_some_and(|package| package.eq_ignore_ascii_case(package_of(path)))
        });
        // Beside the right section, one for another package is that of an older version.
        let is_superseded = |meant: &String| {
            package.is_some()
                && self.settings.ini_files.iter().any(|file| file.section(meant).is_some())
        };
        let is_slip = || meant.as_ref().is_some_and(|name| !is_superseded(name));
        if self.is_override || is_own_package || is_slip() {
            let help = meant.map_or("A section is called `Package.Class`.".to_owned(), |meant| {
                format!("Did you mean `{meant}`?")
            });
            let message = format!("no class has the section `{name}`");
            self.warn(Code::UnusedSetting, section.span, message, Some(help));
        }
    }

    /// The path of the user's class that `name` is a slip for, in its package or in its class.
    fn meant_path(&self, name: &str) -> Option<&str> {
        let (package, class) = name.rsplit_once('.').unwrap_or(("", name));
        let paths = self.own_paths.iter().map(String::as_str);
        let same_class = paths.clone().find(|path| {
            path.split_once('.').is_some_and(|(_, name)| name.eq_ignore_ascii_case(class))
        });
        let in_package = paths.filter(|path| package_of(path).eq_ignore_ascii_case(package));
        same_class.or_else(|| closest(name, in_package))
    }

    /// The names of the user's classes whose flags pass `test`.
    fn own_classes(&self, test: impl Fn(Flags) -> bool) -> Vec<&str> {
        let classes = self.schema.classes.iter().filter(|class| class.own && test(class.flags));
        classes.map(|class| self.schema.text(class.name)).collect()
    }

    fn check_config_variable(&mut self, class: ClassId, section: &Section, lines: &[Setting]) {
        let schema = self.schema;
        let name = &lines[0].name;
        let (message, help) = match schema.find_property(class, name) {
            None => {
                let is_config = |field: FieldId| schema[field].flags.contains(Flags::CONFIG);
                let message = format!("`{}` has no variable `{name}`", schema.class_name(class));
                (message, did_you_mean(name, field_names(schema, class, is_config)))
            }
            Some(field) if !schema[field].flags.contains(Flags::CONFIG) => {
                let help = "Declare it with `var config`, or remove this line.".to_owned();
                (format!("`{name}` is not a `config` variable"), Some(help))
            }
            Some(field)
                if holder(schema, class, field) != class
                    || (schema[field].flags.contains(Flags::GLOBAL_CONFIG)
                        && is_for_one_object(section)) =>
            {
                let help = format!("Set it in `[{}]`.", class_path(schema, schema[field].class));
                (format!("`{name}` is `globalconfig`, so it has one value for all"), Some(help))
            }
            Some(field) => return self.check_values(self.heap.defaults(class), field, lines),
        };
        self.warn(Code::UnusedSetting, lines[0].key_span, message, help);
    }

    /// The user's class that reads a section of an `.int` file. `Localize` may read any section, so
    /// one with no class is reported only if it is nearly called after one and has its keys.
    fn find_localized_class(&mut self, section: &Section) -> Option<ClassId> {
        let schema = self.schema;
        let is_read_by = |class: ClassId| {
            let package = schema.text(schema[class].package);
            files_for(&self.settings.int_files, package)
                .any(|read| std::ptr::eq(read, &**self.file))
        };
        if let Some(name) = schema.names.find(&section.name)
            && let Some(classes) = schema.classes_by_name.get(&name)
        {
            return classes.iter().copied().find(|&class| schema[class].own && is_read_by(class));
        }
        let last_word = section.name.rsplit('.').next().unwrap_or_default();
        let meant = closest(last_word, self.own_classes(|_| true))?.to_owned();
        let class = schema.class_by_path(&meant, None)?;
        let mut fields = section.variables.keys().flat_map(|key| schema.find_property(class, key));
        if fields.any(|field| is_localized(schema, field)) {
            let message = format!("no class has the section `{}`", section.name);
            let help = format!("Did you mean `{meant}`?");
            self.warn(Code::UnusedSetting, section.span, message, Some(help));
        }
        None
    }

    /// `Localize` may read any key, so one that is no variable is reported only if it is near one.
    fn check_localized_variable(&mut self, class: ClassId, lines: &[Setting]) {
        let schema = self.schema;
        let name = &lines[0].name;
        if let Some((subobject, field)) = subobject_variable(self.heap, class, name) {
            return self.check_values(subobject, field, lines);
        }
        let (message, help) = match schema.find_property(class, name) {
            Some(field) if is_localized(schema, field) => {
                return self.check_values(self.heap.defaults(class), field, lines);
            }
            Some(_) => {
                let help = "Declare it with `var localized`, or remove this line.".to_owned();
                (format!("`{name}` is not a `localized` variable"), help)
            }
            None => {
                let names = field_names(schema, class, |field| is_localized(schema, field));
                let Some(help) = did_you_mean(name, names) else { return };
                (format!("`{}` has no variable `{name}`", schema.class_name(class)), help)
            }
        };
        self.warn(Code::UnusedSetting, lines[0].key_span, message, Some(help));
    }

    fn check_values(&mut self, object: ObjId, field: FieldId, lines: &[Setting]) {
        for (line, bad) in assign(self.heap, object, field, lines) {
            let message = format!("`{}` cannot be set: {}", line.name, bad.message);
            self.warn(Code::BadSetting, line.key_span.to(line.value_span), message, bad.help);
        }
    }
}

fn is_for_one_object(section: &Section) -> bool {
    section.name.contains(char::is_whitespace)
}

fn package_of(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

/// The names of those variables of `class` that pass `test`.
fn field_names(schema: &Schema, class: ClassId, test: impl Fn(FieldId) -> bool) -> Vec<&str> {
    let fields = schema.ancestry(class).flat_map(|class| &schema[class].fields);
    fields.filter(|&&field| test(field)).map(|&field| schema.text(schema[field].name)).collect()
}
