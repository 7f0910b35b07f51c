//! Registers the names of enums and structs, so that declarations can use them in any order.
//!
//! An enum is complete after this pass. A struct has only its name, and `structs` adds its members
//! later. A type that is declared inside a `var` or a struct belongs to the class like any other.

use super::structs::LayoutProgress;
use super::{ClassFile, Declarer};
use crate::schema::{ClassId, Enum, EnumId, Struct, StructId, Type};
use crate::source::{Code, Name};
use crate::syntax::ast::{self, Decl, Ident};

impl<'a> Declarer<'a, '_> {
    /// Makes the enums of a class, and its structs without their members.
    pub(super) fn declare_type_names(&mut self, class: ClassId) {
        for (file, decl) in self.decls(class) {
            self.add_types_in(file, decl);
        }
        if self.unresolved.classes.contains(&class) {
            for decl in &self.units[class.0 as usize].file().decls {
                self.mark_types_unresolved(decl);
            }
        }
    }

    /// The types and tags of an unresolved class are never declared, but other classes may use
    /// them. Marking their names keeps those uses from being reported.
    fn mark_types_unresolved(&mut self, decl: &Decl) {
        match decl {
            Decl::Var(var) if let Some(inline) = &var.inline => self.mark_types_unresolved(inline),
            Decl::Enum(declared) => {
                self.unresolved.names.extend(declared.tags.iter().map(|tag| tag.name));
                self.unresolved.names.insert(declared.name.name);
            }
            Decl::Struct(declared) => {
                self.unresolved.names.insert(declared.name.name);
                for inner in &declared.decls {
                    self.mark_types_unresolved(inner);
                }
            }
            _ => {}
        }
    }

    fn add_types_in(&mut self, file: ClassFile, decl: &'a Decl) {
        match decl {
            Decl::Var(var) if let Some(inline) = &var.inline => self.add_types_in(file, inline),
            Decl::Enum(declared) => self.add_enum(file, declared),
            Decl::Struct(declared) => {
                let id = StructId(self.schema.structs.len() as u32);
                self.schema.structs.push(Struct {
                    name: declared.name.name,
                    origin: file.origin(declared.name.span),
                    class: file.class,
                    size: 1,
                    ..Struct::default()
                });
                self.structs.push(LayoutProgress::Waiting(file, declared));
                self.add_type(file, declared.name, Type::Struct(id));
                for inner in &declared.decls {
                    self.add_types_in(file, inner);
                }
            }
            _ => {}
        }
    }

    fn add_type(&mut self, file: ClassFile, name: Ident, ty: Type) {
        if self.schema[file.class].types.contains_key(&name.name) {
            return self.report_duplicate(file, name, None);
        }
        self.schema[file.class].types.insert(name.name, ty);
        self.schema.types_by_name.entry(name.name).or_default().push(ty);
    }

    fn add_enum(&mut self, file: ClassFile, declared: &ast::EnumDecl) {
        let id = EnumId(self.schema.enums.len() as u32);
        let mut tags: Vec<Name> = Vec::new();
        for &tag in &declared.tags {
            let Ok(value) = u8::try_from(tags.len()) else {
                self.error(file, Code::TooLarge, tag.span, "an enum has at most 256 tags");
                break;
            };
            if tags.contains(&tag.name) {
                self.report_duplicate(file, tag, None);
            }
            tags.push(tag.name);
            self.schema[file.class].tags.entry(tag.name).or_insert((id, value));
            self.schema.tags_by_name.entry(tag.name).or_default().push((id, value));
        }
        let tag_spans = declared.tags.iter().take(tags.len()).map(|tag| tag.span).collect();
        self.schema.enums.push(Enum {
            name: declared.name.name,
            origin: file.origin(declared.name.span),
            class: file.class,
            tags,
            tag_spans,
        });
        self.add_type(file, declared.name, Type::Enum(id));
    }
}
