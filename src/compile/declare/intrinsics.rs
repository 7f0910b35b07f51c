//! Finds the declarations that the language itself relies on, and records them in `Schema::core`.
//!
//! A game may supply its own `Core`, so they are looked up by name and their types are checked.
//! Nothing can be compiled without them: each function here reports what is missing and returns
//! `None`, which ends the compilation.

use super::Declarer;
use crate::heap::Words;
use crate::heap::math::{Rotator, Vector};
use crate::schema::{Flags, Hook, Type};
use crate::source::{Code, Name};

impl Declarer<'_, '_> {
    pub(super) fn find_core_classes(&mut self) -> Option<()> {
        let schema = &self.schema;
        let find = |package: &str, class: &str| {
            schema.find_class(Some(schema.names.find(package)?), schema.names.find(class)?, None)
        };
        let (Some(object), Some(class), Some(enumeration)) =
            (find("Core", "Object"), find("Core", "Class"), find("Core", "Enum"))
        else {
            self.report_missing_from_core("the class `Object`");
            return None;
        };
        let actor = find("Engine", "Actor");
        let core = &mut self.schema.core;
        core.object = object;
        core.class = class;
        core.enumeration = enumeration;
        core.actor = actor;
        Some(())
    }

    pub(super) fn find_core_structs(&mut self) -> Option<()> {
        let schema = &self.schema;
        let find =
            |name: &str| schema[schema.core.object].types.get(&schema.names.find(name)?).copied();
        let (Some(Type::Struct(vector)), Some(Type::Struct(rotator))) =
            (find("Vector"), find("Rotator"))
        else {
            self.report_missing_from_core("the structs `Vector` and `Rotator`");
            return None;
        };
        self.schema.core.vector = vector;
        self.schema.core.rotator = rotator;
        Some(())
    }

    /// Finds the variables that give an object its identity. Now that structs are laid out, this
    /// also checks that `Vector` and `Rotator` have the layout that natives assume.
    pub(super) fn find_core_fields(&mut self) -> Option<()> {
        let schema = &self.schema;
        let object = schema.core.object;
        let find =
            |name, ty| schema.find_field(object, name).filter(|&field| schema[field].ty == ty);
        if let Some(name) = find(Name::NAME, Type::Name)
            && let Some(outer) = find(Name::OUTER, Type::Object(object))
            && let Some(class) = find(Name::CLASS, Type::Class(object))
            && Vector::fits(schema.vector(), schema)
            && Rotator::fits(schema.rotator(), schema)
        {
            self.schema.core.name_field = name;
            self.schema.core.outer_field = outer;
            self.schema.core.class_field = class;
            self.schema[name].hook = Some(Hook::Name);
            // The engine relies on scripts not writing these, whatever a game's `Object` says.
            for field in [name, outer, class] {
                self.schema[field].flags |= Flags::CONST;
            }
            return Some(());
        }
        self.report_missing_from_core(
            "`Name`, `Outer`, `Class`, `Vector` and `Rotator` as UT2004 does",
        );
        None
    }

    fn report_missing_from_core(&mut self, what: &str) {
        let file = self.main_file(self.schema.core.object);
        let span = self.schema[file.class].origin.span;
        self.error(file, Code::EngineMismatch, span, format!("`Core` must declare {what}"));
    }
}
