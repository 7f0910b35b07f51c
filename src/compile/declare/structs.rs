//! Lays out structs: gives each member its offset, and each struct its size.
//!
//! A struct holds its parent's members and any nested struct inline, so those are laid out first,
//! by recursion. Meeting a struct that is still in progress reveals a cycle.
//!
//! Invariant: afterwards no struct contains itself or nests too deeply, so code that recurses over
//! a value always ends. A member that would break this loses its type.

use super::variables::declarators_by_name;
use super::{ClassFile, Declarer, modifiers};
use crate::schema::{Flags, Origin, StructId, Type};
use crate::source::{Code, Map, Name};
use crate::syntax::ast::{self, Decl, Ident};

/// The most words in a struct. Ops address its members with 16 bits.
const STRUCT_WORDS_MAX: u32 = 60_000;

/// The deepest nesting of structs, which copying and comparing recurse over.
const STRUCT_DEPTH_MAX: u32 = 32;

#[derive(Clone, Copy)]
pub(super) enum LayoutProgress<'a> {
    Waiting(ClassFile, &'a ast::StructDecl),
    InProgress,
    /// `depth` is 1 for a struct that neither holds nor extends another.
    Done {
        depth: u32,
    },
}

impl<'a> Declarer<'a, '_> {
    pub(super) fn lay_out_structs(&mut self) {
        for id in 0..self.structs.len() {
            self.lay_out_struct(StructId(id as u32), 0);
        }
    }

    /// Lays out a struct unless that has been done, and returns the depth of its nesting. Returns
    /// `None` if it is already being laid out. `level` counts the structs that wait for this one.
    fn lay_out_struct(&mut self, id: StructId, level: u32) -> Option<u32> {
        let (file, declared) = match self.structs[id.0 as usize] {
            // The recursion stops here, with a depth that the caller refuses.
            LayoutProgress::Waiting(..) if level > STRUCT_DEPTH_MAX => return Some(level),
            LayoutProgress::Waiting(file, declared) => (file, declared),
            LayoutProgress::InProgress => return None,
            LayoutProgress::Done { depth } => return Some(depth),
        };
        self.structs[id.0 as usize] = LayoutProgress::InProgress;
        // No modifier of a struct has an effect, but unknown ones are reported.
        self.scope(file).flags(&declared.modifiers, modifiers::STRUCT, "a struct");
        let mut depth = 1;
        if let Some(written) = &declared.parent {
            depth += self.extend_struct(file, id, written, level);
        }
        let mut size = self.schema[id].parent.map_or(0, |parent| self.schema[parent].size);

        let siblings = declarators_by_name(&declared.decls);
        let mut seen: Map<Name, Origin> = Map::default();
        for decl in &declared.decls {
            let Some(var) = self.struct_member(file, declared.name, decl) else { continue };
            for (name, mut field) in self.fields_of(file, var, &siblings) {
                if field.ty.item() == Type::Struct(id) {
                    // This is only a warning. The member stays, but holds nothing.
                    let message = format!(
                        "the struct `{}` contains itself",
                        self.spelling(file, declared.name)
                    );
                    self.error(file, Code::SelfContainingStruct, name.span, message);
                    field.ty = Type::Pointer;
                    field.flags |= Flags::SELF_CONTAINED;
                }
                depth = depth.max(self.lay_out_nested(file, name, &mut field.ty, level) + 1);
                if let Some(first) = seen.insert(name.name, field.origin) {
                    self.report_duplicate(file, name, Some(first));
                }
                let field = self.place_field(file, field, &mut size, STRUCT_WORDS_MAX);
                self.schema[id].fields.push(field);
            }
        }
        self.finish_struct(id, size);
        self.structs[id.0 as usize] = LayoutProgress::Done { depth };
        Some(depth)
    }

    /// Starts a struct with the members of its parent, and returns the parent's depth.
    fn extend_struct(
        &mut self,
        file: ClassFile,
        id: StructId,
        written: &ast::TypeRef,
        level: u32,
    ) -> u32 {
        let mut parent = self.scope(file).resolve(written);
        let depth = self.lay_out_nested(file, written.name, &mut parent, level);
        match parent {
            Type::Struct(parent) => {
                self.schema[id].parent = Some(parent);
                self.schema[id].fields = self.schema[parent].fields.clone();
                if self.unresolved.structs.contains(&parent) {
                    self.unresolved.structs.insert(id);
                }
            }
            Type::Error => {
                self.unresolved.structs.insert(id);
            }
            _ => {
                let message = "a struct can extend only a struct";
                self.error(file, Code::BadDeclaration, written.span, message);
            }
        }
        depth
    }

    /// Records a struct's size, and what the collector and copying must know of its members.
    fn finish_struct(&mut self, id: StructId, size: u32) {
        let schema = &self.schema;
        let parts =
            || schema[id].fields.iter().map(|&field| (schema[field].offset, schema[field].ty));
        let holds_arrays = parts().any(|(_, ty)| schema.holds_arrays(ty));
        let traced = parts().filter(|&(_, ty)| schema.is_traced(ty)).collect();
        let laid_out = &mut self.schema[id];
        // Even an empty struct takes a word, so that an array can step through its elements.
        laid_out.size = size.max(1);
        laid_out.traced = traced;
        laid_out.holds_arrays = holds_arrays;
    }

    /// The `var` that a declaration in a struct is, if any. Nested types have been declared
    /// already, and anything else is reported.
    fn struct_member(
        &mut self,
        file: ClassFile,
        owner: Ident,
        decl: &'a Decl,
    ) -> Option<&'a ast::VarDecl> {
        let span = match decl {
            Decl::Var(var) => return Some(var),
            Decl::Enum(_) | Decl::Struct(_) => return None,
            Decl::Const(name, _) => name.span,
            _ => owner.span,
        };
        self.error(file, Code::BadDeclaration, span, "a struct holds only variables")
            .help("Move the rest out of the struct.");
        None
    }

    /// Lays out the struct that `ty` holds, if any, and returns its depth. If that struct is part
    /// of a cycle or nests too deeply, this reports it and makes `ty` the error type.
    fn lay_out_nested(&mut self, file: ClassFile, name: Ident, ty: &mut Type, level: u32) -> u32 {
        let Type::Struct(inner) = ty.item() else { return 0 };
        let (code, message) = match self.lay_out_struct(inner, level + 1) {
            Some(depth) if depth < STRUCT_DEPTH_MAX => return depth,
            Some(_) => (Code::TooLarge, format!("structs nest at most {STRUCT_DEPTH_MAX} deep")),
            None => (
                Code::RecursiveStruct,
                format!("the struct `{}` contains itself", self.schema.type_name(ty.item())),
            ),
        };
        self.error(file, code, name.span, message);
        *ty = Type::Error;
        0
    }
}
