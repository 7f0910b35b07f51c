//! What the scripts declare, with every name resolved and every layout fixed: classes, types,
//! variables, functions and states, and the bytecode that bodies compile to.
//!
//! Each kind of declaration has a table in the [`Schema`], and an id type that indexes it, as in
//! `schema[class]`. Declarations refer to each other only by those ids.
//!
//! A schema is immutable once built. It holds no values: those are in a heap.

mod bytecode;
mod call_flags;
mod display;
mod members;
mod types;

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

pub use bytecode::{
    Address, Bytecode, ConditionResult, Constant, Counter, CounterKind, Hook, NamedLocal, Op,
    Orders, Reg, Root, Site, SiteKind,
};
pub use call_flags::CallFlags;
pub use members::*;
pub use types::{Element, Type};

use crate::source::{Map, Name, Names, Source, SourceId, Span};

/// Declares an id type for each table of the schema, and lets the schema be indexed with it.
macro_rules! tables {
    ($($id:ident => $table:ident: $item:ty,)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Schema {
            type Output = $item;
            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Schema {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.0 as usize]
            }
        }
    )*};
}

tables! {
    ClassId => classes: Class,
    StructId => structs: Struct,
    EnumId => enums: Enum,
    FieldId => fields: Field,
    FuncId => functions: Function,
    StateId => states: State,
    RuleId => rules: Rule,
}

impl Index<SourceId> for Schema {
    type Output = Arc<Source>;

    fn index(&self, id: SourceId) -> &Arc<Source> {
        &self.sources[&id]
    }
}

/// A place in the scripts. For a declaration, it is where its name stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub source: SourceId,
    pub span: Span,
}

/// A place in the body of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CodeSite {
    pub function: FuncId,
    /// In the function's source, which has any includes pasted in.
    pub span: Span,
}

/// The declarations that the language itself depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Core {
    pub object: ClassId,
    pub class: ClassId,
    pub enumeration: ClassId,
    pub actor: Option<ClassId>,
    pub vector: StructId,
    pub rotator: StructId,
    pub name_field: FieldId,
    pub outer_field: FieldId,
    pub class_field: FieldId,
}

/// All declarations of a program.
///
/// Threads share a schema through an `Arc`, whose counts change with each clone. The alignment
/// keeps those counts out of the cache line that the other threads read.
#[derive(Debug, Default)]
#[repr(align(128))]
pub struct Schema {
    pub names: Arc<Names>,
    /// The text of each class and of our additions to it, with any includes pasted in.
    pub sources: Map<SourceId, Arc<Source>>,
    pub classes: Vec<Class>,
    /// By class: see [`Schema::subtree`]. Every cast reads two, so they are kept close together.
    pub subtrees: Vec<Range<u32>>,
    pub structs: Vec<Struct>,
    pub enums: Vec<Enum>,
    pub fields: Vec<Field>,
    pub functions: Vec<Function>,
    pub states: Vec<State>,
    pub rules: Vec<Rule>,
    /// The dispatch tables of all classes and states, end to end.
    pub dispatch: Vec<FuncId>,
    /// The classes of each name, in the order compiled. Two packages may each have a class of one
    /// name.
    pub classes_by_name: Map<Name, Vec<ClassId>>,
    pub types_by_name: Map<Name, Vec<Type>>,
    pub tags_by_name: Map<Name, Vec<(EnumId, u8)>>,
    pub core: Core,
    /// `Core` and `Engine` are a game's own, not the built-in ones.
    pub foreign_engine: bool,
    /// Its code records observations for `explore`, and so is slower.
    pub is_instrumented: bool,
    /// No host replaces the natives of `Object`, so code may do their work without calling them.
    pub has_fixed_library: bool,
}

impl Schema {
    pub fn text(&self, name: Name) -> &str {
        self.names.text(name)
    }

    pub fn class_name(&self, class: ClassId) -> &str {
        self.text(self[class].name)
    }

    /// Whether coverage counts in a function: it is the user's, and has statements.
    pub fn is_covered(&self, function: &Function) -> bool {
        self[function.class].own
            && function.kind != FunctionKind::Condition
            && !function.flags.intersects(Flags::NATIVE | Flags::EMPTY | Flags::ADDITION)
    }

    /// Whether a function is in one of the user's packages.
    pub fn is_own(&self, function: FuncId) -> bool {
        self[self[function].class].own
    }

    /// Whether `class` is the class at `path`, or descends from it. False if there is none.
    pub fn descends_from(&self, class: ClassId, path: &str) -> bool {
        self.class_by_path(path, None).is_some_and(|ancestor| self.descends(class, ancestor))
    }

    /// The declaration that a function overrides, however indirectly, or else the function itself.
    pub fn first_declaration(&self, function: FuncId) -> FuncId {
        std::iter::successors(Some(function), |&id| self[id].overrides).last().unwrap_or(function)
    }

    pub fn class_ids(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.classes.len() as u32).map(ClassId)
    }

    /// The class itself, then its parent, and so on.
    pub fn ancestry(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        std::iter::successors(Some(class), |&class| self[class].parent)
    }

    /// The state itself, then its parent, and so on.
    pub fn chain(&self, state: Option<StateId>) -> impl Iterator<Item = StateId> {
        std::iter::successors(state, |&state| self[state].parent)
    }

    /// Whether `class` is `ancestor` or descends from it. This takes constant time, because the
    /// descendants of a class are numbered consecutively.
    #[inline]
    pub fn descends(&self, class: ClassId, ancestor: ClassId) -> bool {
        self.subtree(ancestor).contains(&self.subtree(class).start)
    }

    /// The numbers of a class and its descendants in a pre-order walk of the class tree. The first
    /// is the class's own.
    #[inline]
    pub fn subtree(&self, class: ClassId) -> Range<u32> {
        self.subtrees[class.0 as usize].clone()
    }

    /// All variables of a class in the order of declaration, starting with those of `Object`.
    pub fn all_fields(&self, class: ClassId) -> impl Iterator<Item = FieldId> {
        let ancestry: Vec<ClassId> = self.ancestry(class).collect();
        ancestry.into_iter().rev().flat_map(|class| &self[class].fields).copied()
    }

    /// Whether there can be new objects of the class.
    pub fn is_concrete(&self, class: ClassId) -> bool {
        !self[class].flags.contains(Flags::ABSTRACT) && class != self.core.class
    }

    pub fn is_actor(&self, class: ClassId) -> bool {
        self.core.actor.is_some_and(|actor| self.descends(class, actor))
    }

    /// Finds the class called `name` in `package`. If no package is given, that of `viewer`, the
    /// class that uses the name, is preferred. Otherwise the class compiled last wins, so that a
    /// user's class hides a built-in one.
    pub fn find_class(
        &self,
        package: Option<Name>,
        name: Name,
        viewer: Option<ClassId>,
    ) -> Option<ClassId> {
        let candidates = self.classes_by_name.get(&name)?;
        let in_package = |package: Name| {
            candidates.iter().copied().find(|&class| self[class].package == package)
        };
        if let Some(package) = package {
            return in_package(package);
        }
        let Some(viewer) = viewer.filter(|_| candidates.len() > 1) else {
            return candidates.last().copied();
        };
        // The engine's classes must never bind to a user's.
        let visible =
            candidates.iter().copied().rfind(|&class| self[viewer].own || !self[class].own);
        in_package(self[viewer].package).or(visible).or(candidates.last().copied())
    }

    /// As [`Schema::find_class`], for the text `Name` or `Package.Name`.
    pub fn class_by_path(&self, path: &str, viewer: Option<ClassId>) -> Option<ClassId> {
        match path.split_once('.') {
            Some((package, name)) => {
                self.find_class(Some(self.names.find(package)?), self.names.find(name)?, viewer)
            }
            None => self.find_class(None, self.names.find(path)?, viewer),
        }
    }

    pub fn find_member(&self, class: ClassId, name: Name) -> Option<&Member> {
        self.ancestry(class).find_map(|class| self[class].members.get(&name))
    }

    pub fn find_field(&self, class: ClassId, name: Name) -> Option<FieldId> {
        match self.find_member(class, name)? {
            Member::Field(field) => Some(*field),
            Member::Const(..) => None,
        }
    }

    /// The variable or delegate that `defaultproperties` and `SetPropertyText` know by `name`.
    pub fn find_property(&self, class: ClassId, name: &str) -> Option<FieldId> {
        let name = self.names.find(name)?;
        self.find_field(class, name).or_else(|| self[self.find_function(class, name)?].delegate)
    }

    /// The names of all variables of `class`, for suggestions.
    pub fn field_names(&self, class: ClassId) -> impl Iterator<Item = &str> {
        self.ancestry(class)
            .flat_map(|class| &self[class].fields)
            .map(|&field| self.text(self[field].name))
    }

    pub fn find_struct_field(&self, owner: StructId, name: Name) -> Option<FieldId> {
        self[owner].fields.iter().copied().rfind(|&field| self[field].name == name)
    }

    /// The most derived function of that name outside any state.
    pub fn find_function(&self, class: ClassId, name: Name) -> Option<FuncId> {
        self.ancestry(class).find_map(|class| self[class].functions.get(&name).copied())
    }

    /// The first function of that name along the chain of `state`.
    pub fn find_state_function(&self, state: Option<StateId>, name: Name) -> Option<FuncId> {
        self.chain(state).find_map(|state| self[state].functions.get(&name).copied())
    }

    /// The most derived declaration of a state.
    pub fn find_state(&self, class: ClassId, name: Name) -> Option<StateId> {
        self[class].states.get(&name).map(|&(state, _)| state)
    }

    /// Whether two functions take and return the same types.
    pub fn same_signature(&self, first: FuncId, second: FuncId) -> bool {
        let (first, second) = (&self[first], &self[second]);
        first.returns == second.returns
            && first
                .params
                .iter()
                .map(|param| param.ty)
                .eq(second.params.iter().map(|param| param.ty))
    }

    /// Whether a function is named like a call to the server, but runs wherever it is called.
    pub fn is_unlisted_server_call(&self, function: &Function) -> bool {
        let rest = self.text(function.name).strip_prefix("Server");
        rest.is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_uppercase()))
            && function.kind == FunctionKind::Function
            && function.rule.is_none()
            && !function.flags.intersects(Flags::STATIC | Flags::NATIVE | Flags::PREDICTED)
    }

    /// Whether it is a `predicted` function, or a function or the code of a `predicted state`.
    pub fn is_predicted(&self, function: FuncId) -> bool {
        let function = &self[function];
        function.flags.contains(Flags::PREDICTED)
            || function.state.is_some_and(|state| self[state].flags.contains(Flags::PREDICTED))
    }
}
