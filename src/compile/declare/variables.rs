//! Enums, structs, constants and variables, and where each variable lies in its object.

use super::{Declarer, Part, modifiers};
use crate::compile::references::Declaration;
use crate::compile::scope::Scope;
use crate::schema::{
    ClassId, Constant, Enum, EnumId, Field, FieldId, Flags, Hook, Member, Origin, Schema, Struct,
    StructId, Type,
};
use crate::source::{Code, Map, Name};
use crate::syntax::ast::{self, Decl, Ident};

/// The most words in an object, and in a struct, whose members ops address with 16 bits.
const OBJECT_WORDS_MAX: u32 = 1 << 20;
const STRUCT_WORDS_MAX: u32 = 60_000;

/// The deepest nesting of structs, which copying and comparing recurse over.
const STRUCT_DEPTH_MAX: u32 = 32;

/// `Actor`'s variables that the engine computes or watches.
const HOOKS: [(&str, Hook); 8] = [
    ("LifeSpan", Hook::LifeSpan),
    ("TimerRate", Hook::Timer),
    ("bTimerLoop", Hook::Timer),
    ("TimerCounter", Hook::Timer),
    ("NetUpdateTime", Hook::NetUpdate),
    ("NetUpdateFrequency", Hook::NetUpdate),
    ("Role", Hook::Schedule),
    ("Physics", Hook::Schedule),
];

#[derive(Clone, Copy)]
pub enum Pending<'a> {
    Waiting(Part, &'a ast::StructDecl),
    InProgress,
    /// With the depth of its nesting.
    Done(u32),
}

/// The variables of `Actor` that each turn reads. They lie side by side, in one line of the processor's cache.
const BUSY: [&str; 4] = ["Role", "Physics", "bStatic", "Owner"];

impl<'a> Declarer<'a, '_> {
    /// Makes the enums of a class, and its structs without their members.
    pub(super) fn type_names(&mut self, class: ClassId) {
        for (part, decl) in self.decls(class) {
            self.type_name(part, decl);
        }
        if self.unresolved.classes.contains(&class) {
            self.units[class.0 as usize]
                .file()
                .decls
                .iter()
                .for_each(|decl| self.mark_types_unresolved(decl));
        }
    }

    /// Other classes may use the types and tags of a class of which nothing is made.
    fn mark_types_unresolved(&mut self, decl: &Decl) {
        match decl {
            Decl::Var(var) => {
                var.inline.iter().for_each(|inline| self.mark_types_unresolved(inline))
            }
            Decl::Enum(declared) => {
                self.unresolved
                    .names
                    .extend(declared.tags.iter().chain([&declared.name]).map(|word| word.name));
            }
            Decl::Struct(declared) => {
                self.unresolved.names.insert(declared.name.name);
                declared.decls.iter().for_each(|inner| self.mark_types_unresolved(inner));
            }
            _ => {}
        }
    }

    fn type_name(&mut self, part: Part, decl: &'a Decl) {
        match decl {
            Decl::Var(var) => var.inline.iter().for_each(|inline| self.type_name(part, inline)),
            Decl::Enum(declared) => self.add_enum(part, declared),
            Decl::Struct(declared) => {
                let id = StructId(self.schema.structs.len() as u32);
                self.schema.structs.push(Struct {
                    name: declared.name.name,
                    origin: part.origin(declared.name.span),
                    class: part.class,
                    size: 1,
                    ..Struct::default()
                });
                self.structs.push(Pending::Waiting(part, declared));
                self.add_type(part, declared.name, Type::Struct(id));
                declared.decls.iter().for_each(|inner| self.type_name(part, inner));
            }
            _ => {}
        }
    }

    fn add_type(&mut self, part: Part, name: Ident, ty: Type) {
        if self.schema[part.class].types.contains_key(&name.name) {
            return self.duplicate(part, name, None);
        }
        self.schema[part.class].types.insert(name.name, ty);
        self.schema.types_by_name.entry(name.name).or_default().push(ty);
    }

    fn add_enum(&mut self, part: Part, declared: &ast::EnumDecl) {
        let id = EnumId(self.schema.enums.len() as u32);
        let mut tags: Vec<Name> = Vec::new();
        for &tag in &declared.tags {
            let Ok(value) = u8::try_from(tags.len()) else {
                self.error(
                    part,
                    Code::TooLarge,
                    tag.span,
                    "an enum has at most 256 tags".to_owned(),
                );
                break;
            };
            if tags.contains(&tag.name) {
                self.duplicate(part, tag, None);
            }
            tags.push(tag.name);
            self.schema[part.class].tags.entry(tag.name).or_insert((id, value));
            self.schema.tags_by_name.entry(tag.name).or_default().push((id, value));
        }
        let tag_spans = declared.tags.iter().take(tags.len()).map(|tag| tag.span).collect();
        self.schema.enums.push(Enum {
            name: declared.name.name,
            origin: part.origin(declared.name.span),
            class: part.class,
            tags,
            tag_spans,
        });
        self.add_type(part, declared.name, Type::Enum(id));
    }

    pub(super) fn core_structs(&mut self) -> Option<()> {
        let schema = &self.schema;
        let find =
            |name: &str| schema[schema.core.object].types.get(&schema.names.find(name)?).copied();
        let (Some(Type::Struct(vector)), Some(Type::Struct(rotator))) =
            (find("Vector"), find("Rotator"))
        else {
            return self.lacks("the structs `Vector` and `Rotator`");
        };
        (self.schema.core.vector, self.schema.core.rotator) = (vector, rotator);
        Some(())
    }

    pub(super) fn core_fields(&mut self) -> Option<()> {
        use crate::heap::Words;
        use crate::heap::math::{Rotator, Vector};
        let schema = &self.schema;
        let object = schema.core.object;
        let find =
            |name, ty| schema.find_field(object, name).filter(|&field| schema[field].ty == ty);
        let fields = (
            find(Name::NAME, Type::Name),
            find(Name::OUTER, Type::Object(object)),
            find(Name::CLASS, Type::Class(object)),
        );
        let triples_fit =
            Vector::fits(schema.vector(), schema) && Rotator::fits(schema.rotator(), schema);
        let ((Some(name), Some(outer), Some(class)), true) = (fields, triples_fit) else {
            return self.lacks("`Name`, `Outer`, `Class`, `Vector` and `Rotator` as UT2004 does");
        };
        let core = &mut self.schema.core;
        (core.name_field, core.outer_field, core.class_field) = (name, outer, class);
        self.schema[name].hook = Some(Hook::Name);
        // The engine relies on these, whatever a game's `Object` says.
        for field in [name, outer, class] {
            self.schema[field].flags |= Flags::CONST;
        }
        Some(())
    }

    pub(super) fn constants(&mut self, class: ClassId) {
        for (part, decl) in self.decls(class) {
            let Decl::Const(name, value) = decl else { continue };
            let mut scope = self.scope(part);
            let (value, ty) = scope.literal(value).unwrap_or_else(|| {
                scope.error(Code::NotConstant, value.span, "a constant must be a literal").help(
                    "Nothing is evaluated here: write a number, string, name, bool, `vect`, `rot` or object literal.",
                );
                (Constant::Word(0), Type::Error)
            });
            self.add_member(part, *name, Member::Const(value, ty, part.origin(name.span)));
        }
    }

    fn add_member(&mut self, part: Part, name: Ident, member: Member) {
        match self.schema[part.class].members.get(&name.name) {
            Some(Member::Field(first)) => {
                self.duplicate(part, name, Some(self.schema[*first].origin))
            }
            Some(Member::Const(..)) => self.duplicate(part, name, None),
            None => _ = self.schema[part.class].members.insert(name.name, member),
        }
    }

    /// The variables of a `var`, without their offsets. `siblings` are the declarations around it.
    fn fields_of(
        &mut self,
        part: Part,
        var: &ast::VarDecl,
        siblings: &Sizes<'_>,
    ) -> Vec<(Ident, Field)> {
        let mut scope = self.scope(part);
        let mut flags = scope.flags(&var.modifiers, modifiers::VARIABLE, "a variable") | part.flags;
        flags.set(Flags::EDITABLE, var.editable);
        let item = scope.resolve(&var.ty);
        let fields = var.names.iter().map(|declarator| {
            let name = declarator.name;
            let ty = scope.sized(item, name, declarator.size.as_ref(), &|scope, array| {
                declared_len(scope, siblings, array, 0)
            });
            let origin = part.origin(name.span);
            (
                name,
                Field {
                    name: name.name,
                    origin,
                    class: part.class,
                    ty,
                    offset: 0,
                    flags,
                    hook: None,
                    rule: None,
                },
            )
        });
        fields.collect()
    }

    pub(super) fn lay_out_structs(&mut self) {
        for id in 0..self.structs.len() {
            self.lay_out_struct(StructId(id as u32), 0);
        }
    }

    /// Gives the depth of the struct's nesting; `None` if it is already being laid out.
    fn lay_out_struct(&mut self, id: StructId, level: u32) -> Option<u32> {
        let (part, declared) = match self.structs[id.0 as usize] {
            Pending::Waiting(..) if level > STRUCT_DEPTH_MAX => return Some(level),
            Pending::Waiting(part, declared) => (part, declared),
            Pending::InProgress => return None,
            Pending::Done(depth) => return Some(depth),
        };
        self.structs[id.0 as usize] = Pending::InProgress;
        self.scope(part).flags(&declared.modifiers, modifiers::STRUCT, "a struct");
        let (mut size, mut depth) = (0, 1);
        if let Some(written) = &declared.parent {
            let mut parent = self.scope(part).resolve(written);
            depth = self.nest(part, written.name, &mut parent, level) + 1;
            match parent {
                Type::Struct(parent) => {
                    (self.schema[id].parent, size) = (Some(parent), self.schema[parent].size);
                    self.schema[id].fields = self.schema[parent].fields.clone();
                    if self.unresolved.structs.contains(&parent) {
                        self.unresolved.structs.insert(id);
                    }
                }
                Type::Error => _ = self.unresolved.structs.insert(id),
                _ => {
                    _ = self.error(
                        part,
                        Code::BadDeclaration,
                        written.span,
                        "a struct can extend only a struct".to_owned(),
                    )
                }
            }
        }
        let (mut own, siblings): (Map<Name, Origin>, _) = (Map::default(), sizes(&declared.decls));
        for decl in &declared.decls {
            let Some(var) = self.struct_member(part, declared.name, decl) else { continue };
            for (name, mut field) in self.fields_of(part, var, &siblings) {
                if field.ty.item() == Type::Struct(id) {
                    let message = format!(
                        "the struct `{}` contains itself",
                        self.spelling(part, declared.name)
                    );
                    self.error(part, Code::SelfContainingStruct, name.span, message);
                    field.ty = Type::Pointer;
                    field.flags |= Flags::SELF_CONTAINED;
                }
                depth = depth.max(self.nest(part, name, &mut field.ty, level) + 1);
                if let Some(first) = own.insert(name.name, field.origin) {
                    self.duplicate(part, name, Some(first));
                }
                let field = self.place_field(part, field, &mut size, STRUCT_WORDS_MAX);
                self.schema[id].fields.push(field);
            }
        }
        let schema = &self.schema;
        let parts =
            || schema[id].fields.iter().map(|&field| (schema[field].offset, schema[field].ty));
        let holds_arrays = parts().any(|(_, ty)| schema.holds_arrays(ty));
        let traced = parts().filter(|&(_, ty)| schema.is_traced(ty)).collect();
        let laid_out = &mut self.schema[id];
        // No value is without words, so that arrays can step through them.
        (laid_out.size, laid_out.traced, laid_out.holds_arrays) =
            (size.max(1), traced, holds_arrays);
        self.structs[id.0 as usize] = Pending::Done(depth);
        Some(depth)
    }

    fn struct_member(
        &mut self,
        part: Part,
        owner: Ident,
        decl: &'a Decl,
    ) -> Option<&'a ast::VarDecl> {
        let span = match decl {
            Decl::Var(var) => return Some(var),
            Decl::Enum(_) | Decl::Struct(_) => return None,
            Decl::Const(name, _) => name.span,
            _ => owner.span,
        };
        self.error(part, Code::BadDeclaration, span, "a struct holds only variables".to_owned())
            .help("Move the rest out of the struct.");
        None
    }

    /// Lays out the struct that `ty` holds, if any, and gives its depth. Spoils `ty` if it cannot.
    fn nest(&mut self, part: Part, name: Ident, ty: &mut Type, level: u32) -> u32 {
        let Type::Struct(inner) = ty.item() else { return 0 };
        let (code, message) = match self.lay_out_struct(inner, level + 1) {
            Some(depth) if depth < STRUCT_DEPTH_MAX => return depth,
            Some(_) => (Code::TooLarge, format!("structs nest at most {STRUCT_DEPTH_MAX} deep")),
            None => (
                Code::RecursiveStruct,
                format!("the struct `{}` contains itself", self.schema.type_name(ty.item())),
            ),
        };
        self.error(part, code, name.span, message);
        *ty = Type::Error;
        0
    }

    /// Puts a field at the end of something that has `size` words so far.
    fn place_field(
        &mut self,
        part: Part,
        mut field: Field,
        size: &mut u32,
        size_max: u32,
    ) -> FieldId {
        if size.saturating_add(self.schema.width(field.ty)) > size_max {
            if *size <= size_max {
                let message =
                    format!("with this, the variables take more than {} KB", size_max / 256);
                self.error(part, Code::TooLarge, field.origin.span, message)
                    .help("Use a dynamic `array<Type>` for large tables.");
            }
            field.ty = Type::Error;
        }
        field.offset = *size;
        *size += self.schema.width(field.ty);
        self.schema.fields.push(field);
        FieldId(self.schema.fields.len() as u32 - 1)
    }

    pub(super) fn variables(&mut self, class: ClassId) {
        if let Some(parent) = self.schema[class].parent.map(|parent| &self.schema[parent]) {
            let inherited = (parent.size, parent.traced.clone(), parent.unshared.clone());
            let class = &mut self.schema[class];
            (class.size, class.traced, class.unshared) = inherited;
        }
        let is_actor = Some(class) == self.schema.core.actor;
        let (siblings, mut busy_words) = (sizes(&self.units[class.0 as usize].file().decls), 0..0);
        if is_actor {
            busy_words = self.schema[class].size..self.schema[class].size + BUSY.len() as u32;
            self.schema[class].size = busy_words.end;
        }
        for (part, decl) in self.decls(class) {
            let Decl::Var(var) = decl else { continue };
            for (name, mut field) in self.fields_of(part, var, &siblings) {
                if part.flags.contains(Flags::ADDITION)
                    && self.schema.find_member(class, name.name).is_some()
                {
                    continue;
                }
                let is_called = |known: &str| {
                    is_actor && known.eq_ignore_ascii_case(self.schema.text(name.name))
                };
                field.hook = HOOKS
                    .iter()
                    .find(|(hooked, _)| is_called(hooked))
                    .map(|&(_, hook)| hook)
                    .or(field.hook);
                let is_busy = BUSY.into_iter().any(is_called) && self.schema.width(field.ty) == 1;
                let end = self.schema[class].size;
                let early = is_busy.then(|| busy_words.next()).flatten();
                self.schema[class].size = early.unwrap_or(end);
                let field = self.add_field(part, field);
                self.schema[class].size = self.schema[class].size.max(end);
                self.add_member(part, name, Member::Field(field));
            }
        }
    }

    /// Adds a variable, or a delegate's slot, to the objects of its class.
    pub(super) fn add_field(&mut self, part: Part, field: Field) -> FieldId {
        let mut size = self.schema[part.class].size;
        let id = self.place_field(part, field, &mut size, OBJECT_WORDS_MAX);
        let Field { offset, ty, .. } = self.schema[id];
        let is_traced = self.schema.is_traced(ty);
        let is_unshared = self.schema.holds_arrays(ty) || needs_instancing(&self.schema, ty);
        let class = &mut self.schema[part.class];
        class.size = size;
        class.fields.push(id);
        class.traced.extend(is_traced.then_some((offset, ty)));
        class.unshared.extend(is_unshared.then_some((offset, ty)));
        id
    }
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

/// The variables that some declarations have, each with the size that is written after it.
type Sizes<'d> = Map<Name, &'d ast::Declarator>;

fn sizes(decls: &[Decl]) -> Sizes<'_> {
    let mut sizes = Sizes::default();
    for decl in decls {
        let Decl::Var(var) = decl else { continue };
        for declarator in &var.names {
            // Of two with one name, the first counts.
            sizes.entry(declarator.name.name).or_insert(declarator);
        }
    }
    sizes
}

/// The length of the static array `word`: one of `siblings`, in any order, or an inherited one.
fn declared_len(
    scope: &mut Scope<'_>,
    siblings: &Sizes<'_>,
    word: Ident,
    depth: u32,
) -> Option<u32> {
    let Some(sibling) = siblings.get(&word.name) else { return scope.field_len(word) };
    scope.refer(word.span, Declaration::CountedArray(scope.origin(sibling.name.span)));
    // Whatever is wrong with that size is reported at its own declaration.
    let errors_before = scope.errors.len();
    let size = sibling.size.as_ref().filter(|_| depth < 8)?;
    let len = scope.array_len(size, &|scope, word| declared_len(scope, siblings, word, depth + 1));
    scope.errors.truncate(errors_before);
    len
}
