//! Declares the constants and variables of a class, and decides where each variable lies.
//!
//! An object is a row of words. A class's variables follow those that it inherits, in the order of
//! their declarations, so a variable has the same offset in every subclass. Only the
//! [`HOT_VARIABLES`] of `Actor` are moved out of that order. `structs` makes and places the members
//! of a struct with the same functions.

use super::{ClassFile, Declarer, modifiers};
use crate::compile::references::Declaration;
use crate::compile::scope::Scope;
use crate::schema::{ClassId, Constant, Field, FieldId, Flags, Hook, Member, Schema, Type};
use crate::source::{Code, Map, Name};
use crate::syntax::ast::{self, Decl, Ident};

/// The most words in an object.
const OBJECT_WORDS_MAX: u32 = 1 << 20;

/// How many sizes in a row may each be the `ArrayCount` of another. The limit ends a cycle.
const ARRAY_COUNT_DEPTH_MAX: u32 = 8;

/// `Actor`'s variables that the engine computes or watches.
const HOOKS: [(&str, Hook); 13] = [
    ("LifeSpan", Hook::LifeSpan),
    ("TimerRate", Hook::Timer),
    ("bTimerLoop", Hook::Timer),
    ("TimerCounter", Hook::Timer),
    ("NetUpdateTime", Hook::NetUpdate),
    ("NetUpdateFrequency", Hook::NetUpdate),
    ("Role", Hook::Schedule),
    ("Physics", Hook::Schedule),
    ("PendingTouch", Hook::Schedule),
    ("bStatic", Hook::Schedule),
    ("OverlayMaterial", Hook::OverlayMaterial),
    ("OverlayTimer", Hook::OverlayTimer),
    ("ClientOverlayCounter", Hook::OverlayCounter),
];

/// The variables of `Actor` that each turn reads. They are placed side by side, ahead of its other
/// variables, so that they share a cache line.
const HOT_VARIABLES: [&str; 4] = ["Role", "Physics", "bStatic", "Owner"];

impl Declarer<'_, '_> {
    pub(super) fn declare_constants(&mut self, class: ClassId) {
        for (file, decl) in self.decls(class) {
            let Decl::Const(name, written) = decl else { continue };
            let mut scope = self.scope(file);
            let literal = scope.literal(written);
            if literal.is_none() {
                scope.error(Code::NotConstant, written.span, "a constant must be a literal").help(
                    "Nothing is evaluated here: write a number, string, name, bool, `vect`, `rot` \
                     or object literal.",
                );
            }
            let (value, ty) = literal.unwrap_or((Constant::Word(0), Type::Error));
            self.add_member(file, *name, Member::Const(value, ty, file.origin(name.span)));
        }
    }

    pub(super) fn declare_variables(&mut self, class: ClassId) {
        if let Some(parent) = self.schema[class].parent {
            self.schema[class].size = self.schema[parent].size;
            self.schema[class].traced = self.schema[parent].traced.clone();
            self.schema[class].unshared = self.schema[parent].unshared.clone();
        }
        let is_actor = Some(class) == self.schema.core.actor;
        // The offsets that are reserved for hot variables, and not yet taken.
        let mut hot_offsets = 0..0;
        if is_actor {
            let start = self.schema[class].size;
            hot_offsets = start..start + HOT_VARIABLES.len() as u32;
            self.schema[class].size = hot_offsets.end;
        }
        let siblings = declarators_by_name(&self.units[class.0 as usize].file().decls);
        for (file, decl) in self.decls(class) {
            let Decl::Var(var) = decl else { continue };
            for (name, mut field) in self.fields_of(file, var, &siblings) {
                if file.is_addition() && self.schema.find_member(class, name.name).is_some() {
                    continue;
                }
                let mut offset = self.schema[class].size;
                if is_actor {
                    let text = self.schema.text(name.name);
                    field.hook = hook_of(text);
                    if is_hot(text) && self.schema.width(field.ty) == 1 {
                        offset = hot_offsets.next().unwrap_or(offset);
                    }
                }
                let field = self.add_field(file, field, offset);
                self.add_member(file, name, Member::Field(field));
            }
        }
    }

    fn add_member(&mut self, file: ClassFile, name: Ident, member: Member) {
        match self.schema[file.class].members.get(&name.name) {
            Some(Member::Field(first)) => {
                self.report_duplicate(file, name, Some(self.schema[*first].origin))
            }
            Some(Member::Const(..)) => self.report_duplicate(file, name, None),
            None => {
                self.schema[file.class].members.insert(name.name, member);
            }
        }
    }

    /// Makes a field for each name in a `var`, as yet without an offset. `siblings` are the
    /// variables of the same class or struct, whose `ArrayCount` a size may use.
    pub(super) fn fields_of(
        &mut self,
        file: ClassFile,
        var: &ast::VarDecl,
        siblings: &Declarators<'_>,
    ) -> Vec<(Ident, Field)> {
        let mut scope = self.scope(file);
        let mut flags = scope.flags(&var.modifiers, modifiers::VARIABLE, "a variable") | file.flags;
        flags.set(Flags::EDITABLE, var.editable);
        let item = scope.resolve(&var.ty);
        let mut fields = Vec::new();
        for declarator in &var.names {
            let name = declarator.name;
            let ty = scope.sized(item, name, declarator.size.as_ref(), &|scope, array| {
                declared_len(scope, siblings, array, 0)
            });
            fields.push((name, unplaced_field(file, name, ty, flags)));
        }
        fields
    }

    /// Puts a field at the end of an object or a struct that has `size` words so far, and adds its
    /// width to `size`. A field that would pass `size_max` gets the error type instead of its own.
    pub(super) fn place_field(
        &mut self,
        file: ClassFile,
        mut field: Field,
        size: &mut u32,
        size_max: u32,
    ) -> FieldId {
        if size.saturating_add(self.schema.width(field.ty)) > size_max {
            // The error type takes a word too, so once the limit is passed no more is reported.
            if *size <= size_max {
                let message =
                    format!("with this, the variables take more than {} KB", size_max / 256);
                self.error(file, Code::TooLarge, field.origin.span, message)
                    .help("Use a dynamic `array<Type>` for large tables.");
            }
            field.ty = Type::Error;
        }
        field.offset = *size;
        *size += self.schema.width(field.ty);
        self.schema.fields.push(field);
        FieldId(self.schema.fields.len() as u32 - 1)
    }

    /// Adds a variable, or a delegate's slot, to the objects of its class. `offset` is either the
    /// size of the class so far, or a word that has been reserved.
    pub(super) fn add_field(&mut self, file: ClassFile, field: Field, offset: u32) -> FieldId {
        let mut end = offset;
        let id = self.place_field(file, field, &mut end, OBJECT_WORDS_MAX);
        let ty = self.schema[id].ty;
        let is_traced = self.schema.is_traced(ty);
        let is_unshared = self.schema.holds_arrays(ty) || needs_instancing(&self.schema, ty);
        let class = &mut self.schema[file.class];
        class.size = class.size.max(end);
        class.fields.push(id);
        if is_traced {
            class.traced.push((offset, ty));
        }
        if is_unshared {
            class.unshared.push((offset, ty));
        }
        id
    }
}

/// A field that has yet to be given its offset.
pub(super) fn unplaced_field(file: ClassFile, name: Ident, ty: Type, flags: Flags) -> Field {
    let origin = file.origin(name.span);
    Field {
        name: name.name,
        origin,
        class: file.class,
        ty,
        offset: 0,
        flags,
        hook: None,
        rule: None,
    }
}

fn hook_of(variable: &str) -> Option<Hook> {
    HOOKS.iter().find(|(name, _)| name.eq_ignore_ascii_case(variable)).map(|&(_, hook)| hook)
}

fn is_hot(variable: &str) -> bool {
    HOT_VARIABLES.iter().any(|name| name.eq_ignore_ascii_case(variable))
}

/// Whether a value could hold a delegate or an `instanced` subobject.
fn needs_instancing(schema: &Schema, ty: Type) -> bool {
    match ty.item() {
        Type::Delegate(_) => true,
        Type::Object(class) => {
            schema[class].flags.contains(Flags::INSTANCED) || schema[class].instanced_below
        }
        Type::Struct(id) => schema[id].traced.iter().any(|&(_, ty)| needs_instancing(schema, ty)),
        _ => false,
    }
}

/// The variables of a class or a struct as they are written, each with its size if it has one.
type Declarators<'d> = Map<Name, &'d ast::Declarator>;

pub(super) fn declarators_by_name(decls: &[Decl]) -> Declarators<'_> {
    let mut declarators = Declarators::default();
    for decl in decls {
        let Decl::Var(var) = decl else { continue };
        for declarator in &var.names {
            // Of two with one name, the first counts.
            declarators.entry(declarator.name.name).or_insert(declarator);
        }
    }
    declarators
}

/// The length of the static array `word`: one of `siblings`, in any order, or an inherited one.
fn declared_len(
    scope: &mut Scope<'_>,
    siblings: &Declarators<'_>,
    word: Ident,
    depth: u32,
) -> Option<u32> {
    let Some(sibling) = siblings.get(&word.name) else { return scope.field_len(word) };
    scope.refer(word.span, Declaration::CountedArray(scope.origin(sibling.name.span)));
    // Whatever is wrong with that size is reported at its own declaration.
    let errors_before = scope.errors.len();
    let size = sibling.size.as_ref().filter(|_| depth < ARRAY_COUNT_DEPTH_MAX)?;
    let len = scope.array_len(size, &|scope, word| declared_len(scope, siblings, word, depth + 1));
    scope.errors.truncate(errors_before);
    len
}
