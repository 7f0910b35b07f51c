//! One record for each kind of declaration: class, struct, enum, variable, function, state and
//! replication rule.
//!
//! The compiler fills these in. All sizes and offsets are in 32-bit words. A class lists only the
//! members that it declares itself, so a lookup walks its ancestry, but its layout and its dispatch
//! tables include all that it inherits.

use super::{
    ClassId, Constant, EnumId, FieldId, FuncId, Hook, Origin, RuleId, StateId, StructId, Type,
};
use crate::source::{Map, Name, OrderedMap, Span};

bitflags::bitflags! {
    /// The modifiers that have an effect. The others are checked for spelling and dropped.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const ABSTRACT = 1 << 0;
        const INSTANCED = 1 << 1;
        const NATIVE = 1 << 2;
        const CONST = 1 << 3;
        const PRIVATE = 1 << 4;
        const PROTECTED = 1 << 5;
        const CONFIG = 1 << 6;
        const LOCALIZED = 1 << 7;
        const EDITABLE = 1 << 8;
        const REPNOTIFY = 1 << 9;
        const STATIC = 1 << 10;
        const FINAL = 1 << 11;
        const SINGULAR = 1 << 12;
        const SIMULATED = 1 << 13;
        const EXEC = 1 << 14;
        const LATENT = 1 << 15;
        const ITERATOR = 1 << 16;
        const PREDICTED = 1 << 17;
        const AUTO = 1 << 18;
        const OUT = 1 << 19;
        const OPTIONAL = 1 << 20;
        const COERCE = 1 << 21;
        /// One of our additions to the engine's classes, which gives way to a script's own name.
        const ADDITION = 1 << 22;
        /// A function with no statement.
        const EMPTY = 1 << 23;
        /// A member whose type is the struct that it is in. It holds nothing, and code cannot use
        /// it.
        const SELF_CONTAINED = 1 << 24;
        /// A `config` variable that has one setting for its class and all subclasses.
        const GLOBAL_CONFIG = 1 << 25;
        /// A class whose objects each have settings of their own, under their names.
        const PER_OBJECT_CONFIG = 1 << 26;
        /// A class that a game leaves out of its lists of game types, mutators and so on.
        const CACHE_EXEMPT = 1 << 27;
        /// A class that is declared `placeable`, or `notplaceable`. The nearest of these in its
        /// ancestry says whether a mapper can place it.
        const PLACEABLE = 1 << 28;
        const NOT_PLACEABLE = 1 << 29;
    }
}

/// A place in an object or a struct: the offset in words, and what is there.
pub type Part = (u32, Type);

#[derive(Debug, Default)]
pub struct Class {
    pub name: Name,
    pub package: Name,
    pub origin: Origin,
    /// In one of the user's packages, not a built-in one or one of `--engine`.
    pub own: bool,
    pub parent: Option<ClassId>,
    pub within: Option<ClassId>,
    /// The name in its `config(Name)`, or in that of the nearest ancestor that has one.
    pub config_file: Option<String>,
    pub flags: Flags,
    /// Some descendant is `instanced`.
    pub instanced_below: bool,

    // What the class itself declares.
    pub members: Map<Name, Member>,
    pub fields: Vec<FieldId>,
    pub types: Map<Name, Type>,
    pub tags: Map<Name, (EnumId, u8)>,
    pub functions: Map<Name, FuncId>,
    pub operators: Map<Name, Vec<FuncId>>,

    // With what it inherits.
    /// Words in an object.
    pub size: u32,
    /// The parts that hold references, for the collector.
    pub traced: Vec<Part>,
    /// The parts that a new object cannot just copy from the defaults.
    pub unshared: Vec<Part>,
    /// Where in `Schema::dispatch` the table starts that applies outside any state.
    pub table: u32,
    /// How many functions each of its dispatch tables has.
    pub slots: u32,
    /// Each state's most derived declaration, and where its dispatch table starts.
    pub states: OrderedMap<Name, (StateId, u32)>,
    pub auto_state: Option<Name>,
}

impl Class {
    /// An upper bound on the memory, in words, of the class's defaults, lists of parts and dispatch
    /// tables.
    pub fn words_at_most(&self) -> usize {
        let parts = (self.traced.len() + self.unshared.len()) * size_of::<Part>() / 4;
        self.size as usize + parts + (self.states.len() + 1) * (self.slots as usize + 8)
    }
}

/// What a name in a class can stand for, other than a function or a type.
#[derive(Debug)]
pub enum Member {
    Field(FieldId),
    Const(Constant, Type, Origin),
}

#[derive(Debug, Default)]
pub struct Struct {
    pub name: Name,
    pub origin: Origin,
    pub class: ClassId,
    pub parent: Option<StructId>,
    /// Inherited ones first.
    pub fields: Vec<FieldId>,
    pub size: u32,
    pub traced: Vec<Part>,
    pub holds_arrays: bool,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Name,
    pub origin: Origin,
    pub class: ClassId,
    pub tags: Vec<Name>,
    /// Where each tag stands, in the source of `origin`.
    pub tag_spans: Vec<Span>,
}

/// A variable of a class, a member of a struct, or the slot of a delegate.
#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub origin: Origin,
    pub class: ClassId,
    pub ty: Type,
    pub offset: u32,
    pub flags: Flags,
    pub hook: Option<Hook>,
    pub rule: Option<RuleId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Function,
    /// A binary operator, with its precedence.
    Operator(i32),
    Preoperator,
    Postoperator,
    /// The labelled code of a state.
    StateCode,
    /// The condition of a replication statement.
    Condition,
}

/// The declaration of something that has code. Its frame holds the return value, then the
/// parameters, then locals and temporaries.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub origin: Origin,
    pub class: ClassId,
    pub state: Option<StateId>,
    pub kind: FunctionKind,
    pub flags: Flags,
    pub returns: Type,
    pub params: Vec<Param>,
    /// How many words the return value and the parameters take together.
    pub signature_size: u32,
    /// Its place in dispatch tables, unless nothing can override it.
    pub slot: Option<u16>,
    /// The declaration that it overrides.
    pub overrides: Option<FuncId>,
    /// Where a delegate keeps its binding.
    pub delegate: Option<FieldId>,
    pub rule: Option<RuleId>,
}

impl Function {
    /// A function that takes and returns nothing, and has no modifier.
    pub fn bare(name: Name, origin: Origin, class: ClassId, kind: FunctionKind) -> Function {
        Function {
            name,
            origin,
            class,
            state: None,
            kind,
            flags: Flags::empty(),
            returns: Type::Void,
            params: Vec::new(),
            signature_size: 0,
            slot: None,
            overrides: None,
            delegate: None,
            rule: None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    /// Where its name stands, in its function's source.
    pub span: Span,
    pub ty: Type,
    pub flags: Flags,
    /// Where it stands in its function's frame.
    pub offset: u32,
}

#[derive(Debug)]
pub struct State {
    pub name: Name,
    pub origin: Origin,
    pub class: ClassId,
    pub parent: Option<StateId>,
    pub flags: Flags,
    pub functions: OrderedMap<Name, FuncId>,
    pub code: Option<FuncId>,
}

/// One statement of a replication block.
#[derive(Debug)]
pub struct Rule {
    pub reliable: bool,
    pub condition: FuncId,
}
