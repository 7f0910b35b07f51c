//! Typed register bytecode.
//!
//! A register is one untagged 32-bit word of the frame: a number, a bool, or the id of a name,
//! string, dynamic array or object. A struct or static array is a row of registers. A callee's
//! frame starts at the caller's register `at`, so arguments are never moved and the result is
//! left in `at`.
//!
//! An op writes `dst` and reads its other registers, all of them before it writes. `to` is an
//! index into the function's ops; a jump backwards counts against the runaway limit.

use std::sync::Arc;

use super::{ClassId, EnumId, FieldId, FuncId, Type};
use crate::source::{Diagnostic, Name, Source, Span};

pub type Reg = u16;

#[derive(Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Op {
    // Moves.
    Move { dst: Reg, src: Reg },
    Copy { dst: Reg, src: Reg, width: u16 },
    Word { dst: Reg, value: u32 },
    /// A vector or a rotator.
    Triple { dst: Reg, parts: [u32; 3] },
    Zero { dst: Reg, width: u16 },
    /// Linking replaces this with a `Word`. In a deferred function it may stay, and make the value.
    Constant { dst: Reg, index: u32 },
    This { dst: Reg },
    /// Gives the value in `reg`, of the site's type, dynamic arrays of its own.
    Unshare { reg: Reg },

    // Ints. They wrap; shift counts are taken modulo 32.
    Add { dst: Reg, a: Reg, b: Reg },
    Sub { dst: Reg, a: Reg, b: Reg },
    Mul { dst: Reg, a: Reg, b: Reg },
    /// Warns and gives 0 if `b` is 0.
    Div { dst: Reg, a: Reg, b: Reg },
    And { dst: Reg, a: Reg, b: Reg },
    Or { dst: Reg, a: Reg, b: Reg },
    Xor { dst: Reg, a: Reg, b: Reg },
    Shl { dst: Reg, a: Reg, b: Reg },
    Shr { dst: Reg, a: Reg, b: Reg },
    ShrUnsigned { dst: Reg, a: Reg, b: Reg },
    Min { dst: Reg, a: Reg, b: Reg },
    Max { dst: Reg, a: Reg, b: Reg },
    AddImm { dst: Reg, a: Reg, imm: i32 },
    MulImm { dst: Reg, a: Reg, imm: i32 },
    AndImm { dst: Reg, a: Reg, imm: i32 },
    XorImm { dst: Reg, a: Reg, imm: i32 },
    ShrImm { dst: Reg, a: Reg, imm: i32 },

    // Floats.
    FloatAdd { dst: Reg, a: Reg, b: Reg },
    FloatSub { dst: Reg, a: Reg, b: Reg },
    FloatMul { dst: Reg, a: Reg, b: Reg },
    FloatDiv { dst: Reg, a: Reg, b: Reg },
    FloatMin { dst: Reg, a: Reg, b: Reg },
    FloatMax { dst: Reg, a: Reg, b: Reg },
    FloatAddImm { dst: Reg, a: Reg, imm: f32 },
    FloatMulImm { dst: Reg, a: Reg, imm: f32 },
    IntToFloat { dst: Reg, src: Reg },
    FloatToInt { dst: Reg, src: Reg },

    // Vectors: three registers each. `b` of `Scale` and `Shrink` is a float, and so is `dst` of
    // `Dot` and `Size`.
    VectorAdd { dst: Reg, a: Reg, b: Reg },
    VectorSub { dst: Reg, a: Reg, b: Reg },
    VectorMul { dst: Reg, a: Reg, b: Reg },
    Scale { dst: Reg, a: Reg, b: Reg },
    Shrink { dst: Reg, a: Reg, b: Reg },
    Dot { dst: Reg, a: Reg, b: Reg },
    Cross { dst: Reg, a: Reg, b: Reg },
    Size { dst: Reg, src: Reg },
    Normal { dst: Reg, src: Reg },

    // Strings and casts.
    Concat { dst: Reg, a: Reg, b: Reg, spaced: bool },
    IntToText { dst: Reg, src: Reg },
    /// The text of `src`, which has the site's type.
    ToText { dst: Reg, src: Reg },
    /// The string `src` read as the site's type.
    FromText { dst: Reg, src: Reg },
    VectorToRotator { dst: Reg, src: Reg },
    RotatorToVector { dst: Reg, src: Reg },
    /// `src` if it is an object of `class`, else `None`.
    CastObject { dst: Reg, src: Reg, class: ClassId },
    /// `src` if it is `class` or a subclass, else `None`.
    CastClass { dst: Reg, src: Reg, class: ClassId },

    // Jumps. Those with `when` jump if the comparison's result is that.
    Jump { to: u32 },
    /// `len` jumps follow, one for each value of `a` from `low` on. Goes to the one for the value
    /// that `a` has, or past them all.
    JumpTable { a: Reg, low: u32, len: u32 },
    JumpLess { a: Reg, b: Reg, to: u32 },
    JumpLessOrEqual { a: Reg, b: Reg, to: u32 },
    JumpEqual { a: Reg, b: Reg, to: u32 },
    JumpNotEqual { a: Reg, b: Reg, to: u32 },
    JumpLessImm { a: Reg, imm: i32, to: u32 },
    JumpLessOrEqualImm { a: Reg, imm: i32, to: u32 },
    JumpGreaterImm { a: Reg, imm: i32, to: u32 },
    JumpGreaterOrEqualImm { a: Reg, imm: i32, to: u32 },
    JumpEqualImm { a: Reg, imm: i32, to: u32 },
    JumpNotEqualImm { a: Reg, imm: i32, to: u32 },
    JumpFloatLess { a: Reg, b: Reg, when: bool, to: u32 },
    JumpFloatLessOrEqual { a: Reg, b: Reg, when: bool, to: u32 },
    JumpFloatEqual { a: Reg, b: Reg, when: bool, to: u32 },
    JumpFloatLessImm { a: Reg, imm: f32, when: bool, to: u32 },
    JumpFloatGreaterImm { a: Reg, imm: f32, when: bool, to: u32 },
    /// A destroyed actor counts as `None`.
    JumpNone { a: Reg, when: bool, to: u32 },
    JumpSameObject { a: Reg, b: Reg, when: bool, to: u32 },
    JumpSameText { a: Reg, b: Reg, when: bool, to: u32 },
    JumpSameVector { a: Reg, b: Reg, when: bool, to: u32 },
    JumpSameRotator { a: Reg, b: Reg, when: bool, to: u32 },
    /// Compares two values of the site's type, member by member.
    JumpSameValue { a: Reg, b: Reg, when: bool, to: u32 },

    // Variables of objects. Through `None` they warn, and read zero or store nothing.
    GetSelf { dst: Reg, offset: u32 },
    SetSelf { src: Reg, offset: u32 },
    GetSelfWide { dst: Reg, width: u16, offset: u32 },
    SetSelfWide { src: Reg, width: u16, offset: u32 },
    GetField { dst: Reg, object: Reg, offset: u32 },
    SetField { src: Reg, object: Reg, offset: u32 },
    GetFieldWide { dst: Reg, object: Reg, width: u16, offset: u32 },
    SetFieldWide { src: Reg, object: Reg, width: u16, offset: u32 },
    /// The object that holds the defaults of the class `src`; `None` for `None`.
    ClassDefaults { dst: Reg, src: Reg },
    /// The same for the class of the object `src`.
    ObjectDefaults { dst: Reg, src: Reg },
    /// The same for the running object, even if it has been destroyed.
    SelfDefaults { dst: Reg },
    /// Has the engine bring a variable up to date, before it is used. No `object` means `self`.
    Refresh { object: Option<Reg>, hook: Hook },
    /// Tells the engine that a variable was written.
    Notify { object: Option<Reg>, hook: Hook },

    // Any place at all, by its entry in `Bytecode::addresses`.
    Load { dst: Reg, address: u32 },
    Store { src: Reg, address: u32 },
    /// The dynamic array at the address, made if there is none, to be changed in place.
    Own { dst: Reg, address: u32 },
    OwnSelf { dst: Reg, offset: u32 },
    /// Clamps `index` to `0..len`, with a warning, and multiplies it by `stride`. That gives an
    /// offset into a static array.
    Bound { dst: Reg, index: Reg, stride: u16, len: u32 },

    // Dynamic arrays. Those that change one make it, of the site's type, if `array` holds none.
    Length { dst: Reg, array: Reg },
    SetLength { array: Reg, src: Reg },
    /// For elements of one word.
    GetElement { dst: Reg, array: Reg, index: Reg },
    /// For elements of one word. Grows the array to fit.
    SetElement { src: Reg, array: Reg, index: Reg },
    /// `width` words from `offset` of an element.
    GetPart { dst: Reg, array: Reg, index: Reg, offset: u16, width: u16 },
    SetPart { src: Reg, array: Reg, index: Reg, offset: u16, width: u16, grow: bool },
    /// Grows the array so that it has that element.
    Reach { array: Reg, index: Reg },
    Insert { array: Reg, index: Reg, count: Reg },
    Remove { array: Reg, index: Reg, count: Reg },
    /// `list` is an array whose elements each begin with an object, and the next register is a
    /// position in it. Takes the next object that is still there; at the end gives `None` and
    /// jumps.
    Next { dst: Reg, list: Reg, to: u32 },

    // Calls. `given` has a bit for each argument that was not omitted.
    /// Calls a known function on `self`. A `Super` call is `direct`, which means that it is never
    /// sent to another machine.
    Call { at: Reg, given: u16, direct: bool, function: FuncId },
    CallVirtual { at: Reg, given: u16, slot: u16 },
    /// Calls through the class's table for no state, as `Global.F()` does.
    CallGlobal { at: Reg, given: u16, slot: u16 },
    CallOn { object: Reg, at: Reg, given: u16, function: FuncId },
    CallVirtualOn { object: Reg, at: Reg, given: u16, slot: u16 },
    /// Calls a native on `self` that nothing can override, disable or send.
    CallNative { at: Reg, given: u16, function: FuncId },
    /// If `object` is `None`: warns, zeroes the result, and jumps past arguments and call.
    Guard { object: Reg, at: Reg, width: u16, to: u32 },
    /// Reads the outer, the name and the class from `at` on.
    New { dst: Reg, at: Reg },
    Return,
    ReturnWord { src: Reg },

    // State code.
    /// Ends the code if its object has changed state or been destroyed meanwhile.
    Checkpoint,
    /// Follows a latent call: suspends the code if that call began a wait.
    Wait,
    /// Goes to the label that `name` holds, anywhere along the state's chain.
    GotoLabel { name: Reg },

    /// A fatal fault.
    AssertionFailed,
    /// The whole of a body that did not compile, in or because of a game's own scripts. Fatal.
    Broken,
    /// Stands before each statement of marked code, for a debugger. Its site is the statement.
    Mark,
    /// Likewise, after each statement that has no others inside it.
    EndMark,
    /// Adds one to a [`Counter`] of the program, for coverage.
    Count { counter: u32 },
    /// Keeps `src`, of the site's type, for the report of a failed `expect`.
    Record { src: Reg },
    /// In an instrumented program: a variable of an object is read, or has been written.
    Probe { object: Option<Reg>, field: FieldId, is_write: bool },

    // Fused ops. Each takes the place of the first of the ops that its comment lists, does the work
    // of all, and skips the others. Those stay, for jumps to them and for when it cannot go on.
    /// `Move`, `Move`.
    MoveTwo { dst: [Reg; 2], src: [Reg; 2] },
    /// `GetSelf`, `GetSelf`.
    GetSelfTwo { dst: [Reg; 2], offset: [u32; 2] },
    /// `Add`, `AndImm`.
    AddAnd { dst: Reg, a: Reg, b: Reg, mask: u32 },
    // A product, and its sum with `c`. Floats are rounded after each.
    MulAdd { dst: Reg, a: Reg, b: Reg, c: Reg },
    MulImmAddImm { dst: Reg, a: Reg, imm: i32, c: i32 },
    FloatMulAdd { dst: Reg, a: Reg, b: Reg, c: Reg },
    /// `Word`, `SetSelf`.
    SetSelfImm { dst: Reg, value: u32, offset: u32 },
    /// `GetSelf`, `AddImm`, `SetSelf`.
    AddImmToSelf { dst: Reg, offset: u32, imm: i32 },
    /// `GetSelf`, `Add`, `SetSelf`.
    AddToSelf { dst: Reg, offset: u32, b: Reg },
    /// `GetSelf`, `FloatAdd`, `SetSelf`.
    FloatAddToSelf { dst: Reg, offset: u32, b: Reg },
    /// `GetSelf`, and a jump that compares with an immediate. The comparison is held as a range:
    /// the jump is taken if the value minus `low`, wrapping, is at most `span`.
    JumpSelfWithin { offset: u16, low: u32, span: u32, to: u32 },
    /// `GetSelf`, `JumpNone`.
    JumpSelfNone { offset: u32, when: bool, to: u32 },
    /// `GetField`, and a jump that compares that int with an immediate.
    JumpField { dst: Reg, object: Reg, offset: u16, imm: i32, orders: Orders, to: u32 },
    /// `GetSelf`, and then the same, as in `Level.NetMode == NM_Client`.
    JumpSelfField { object: Reg, offset: u16, field: u16, imm: i32, orders: Orders, to: u32 },
    /// `GetField`, `JumpNone`.
    JumpFieldNone { dst: Reg, object: Reg, offset: u32, when: bool, to: u32 },
    /// `GetSelf`, `GetField`, as in `Level.TimeSeconds`.
    GetSelfField { dst: Reg, object: Reg, offset: u32, field: u32 },
    /// `GetSelf`, `CastObject`, `GetField`, as in `Pawn(Owner).Health`.
    GetCastField { dst: Reg, read: Reg, object: Reg, offset: u16, field: u16, class: ClassId },
    /// `GetSelf`, `Length`.
    SelfLength { dst: Reg, offset: u32 },
    /// `GetSelf`, `GetElement`.
    GetSelfElement { dst: Reg, array: Reg, index: Reg, offset: u32 },
    /// `OwnSelf`, `SetElement`.
    SetSelfElement { src: Reg, array: Reg, index: Reg, offset: u32 },
    /// `GetSelf`, `GetPart`.
    GetSelfPart { dst: Reg, array: Reg, index: Reg, offset: u32, part: u16, width: u16 },
    /// `OwnSelf`, `SetPart`.
    SetSelfPart { src: Reg, array: Reg, index: Reg, offset: u32, part: u16, width: u16 },
    /// `Bound`, and a `Load` of one word of `self` or of the frame.
    GetItem { dst: Reg, bound: Reg, index: Reg, len: u32, offset: u32, of_self: bool },
    /// The same with a `Store`.
    SetItem { src: Reg, bound: Reg, index: Reg, len: u32, offset: u32, of_self: bool },
    /// `GetElement`, or `GetPart` of one word, and a jump that compares that int with `b`.
    JumpPart { dst: Reg, array: Reg, index: Reg, offset: u8, b: Reg, orders: Orders, to: u32 },
    JumpPartImm { dst: Reg, array: Reg, index: Reg, offset: u8, imm: i16, orders: Orders, to: u32 },
    /// `Move` or `AddImm`, and `Call`.
    PassAndCall { dst: Reg, a: Reg, imm: i32, at: Reg, function: FuncId },
    /// The same with a `CallVirtual`.
    PassAndCallVirtual { dst: Reg, a: Reg, imm: i32, at: Reg, slot: u16 },
    // `Word`, `GetSelf` or `Add`, and `ReturnWord`.
    ReturnImm { value: u32 },
    ReturnSelf { offset: u32 },
    ReturnSum { a: Reg, b: Reg },
    /// `Guard`, `CallVirtualOn`.
    GuardedCall { object: Reg, at: Reg, width: u16, slot: u16, to: u32 },
    // The end of a loop's round: `a` takes a step, and it goes back if that is short of the limit.
    /// `AddImm`, and `JumpLess` or `JumpLessOrEqual`.
    Step { a: Reg, step: i32, limit: Reg, is_inclusive: bool, to: u32 },
    /// `AddImm`, and a jump that compares with an immediate, as `JumpSelfWithin`.
    StepWithin { step: i8, a: Reg, low: u32, span: u32, to: u32 },
    /// `AddImm`, `Length`, `JumpLess`.
    StepToLength { a: Reg, step: i32, array: Reg, to: u32 },
    /// `AddImm`, `GetSelf`, `Length`, `JumpLess`.
    StepToSelfLength { a: Reg, step: i32, offset: u32, to: u32 },
}

bitflags::bitflags! {
    /// The results of a comparison for which a jump is taken.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Orders: u8 {
        const LESS = 1;
        const EQUAL = 2;
        const GREATER = 4;
    }
}

impl Orders {
    /// Whether the order of `a` and `b` is one of these. The shift is 0 for less, 1 for equal and 2
    /// for greater, which picks the bit without a branch.
    #[inline]
    pub fn admit(self, a: i32, b: i32) -> bool {
        self.bits() >> (u8::from(a >= b) + u8::from(a > b)) & 1 != 0
    }
}

/// A variable that the engine works out when it is read, or reacts to when it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    Name,
    LifeSpan,
    /// `TimerRate`, `bTimerLoop` and `TimerCounter`.
    Timer,
    /// `NetUpdateTime` and `NetUpdateFrequency`.
    NetUpdate,
    /// `Role`, `Physics`, `PendingTouch` and `bStatic`, which decide whether an actor needs a turn.
    Schedule,
    OverlayMaterial,
    OverlayTimer,
    /// `ClientOverlayCounter`.
    OverlayCounter,
}

impl Hook {
    /// Whether the engine must bring the variable up to date before it is used.
    pub fn refreshes(self) -> bool {
        !matches!(self, Hook::Schedule | Hook::OverlayMaterial | Hook::OverlayTimer)
    }
}

/// A place whose offset is known only at run time.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub root: Root,
    pub offset: u32,
    /// A further offset, from `Op::Bound`.
    pub index: Option<Reg>,
    pub width: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Root {
    Frame,
    This,
    Object(Reg),
    Element { array: Reg, index: Reg },
}

/// What an op needs only off its fast path, such as the place for a warning. It is kept apart so
/// that ops stay small.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The word that a warning quotes, or else the expression.
    pub span: Span,
    pub kind: SiteKind,
    /// An index into `Bytecode::types`.
    pub ty: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Plain,
    /// The object stands for a class: `C.default.V`, `C.static.F()`.
    ClassContext,
    /// The object is `self`, in code that `Super(C)` may run on an object that is no `C`.
    Borrowed,
    /// Writes back what was read from the same place, so any warning has been given.
    Quiet,
    /// A call that is not a whole statement.
    ResultUsed,
}

/// The value of a literal, before it has a place in a heap.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Word(u32),
    Triple([u32; 3]),
    Text(Box<str>),
    Name(Box<str>),
    Class(ClassId),
    Enum(EnumId),
    Asset(ClassId, Box<str>),
}

/// The compiled body of a function, a state's code, a condition or a step.
#[derive(Clone, Debug)]
pub struct Bytecode {
    pub ops: Arc<[Op]>,
    pub frame_size: u32,
    /// One for each op.
    pub sites: Box<[Site]>,
    pub types: Box<[Type]>,
    pub addresses: Box<[Address]>,
    /// Those that have not been linked. Only a deferred function has any left.
    pub constants: Vec<Constant>,
    /// In state code, each label with the index of the op that it stands before.
    pub labels: Box<[(Name, u32)]>,
    /// It is a condition whose result only a write to its own object can change.
    pub self_contained: bool,
    pub source: Arc<Source>,
    /// Why the function did not compile, so that running it is a fault.
    pub error: Option<Box<Diagnostic>>,
}

/// A place in the user's code at which coverage counts.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub function: FuncId,
    pub kind: CounterKind,
    /// In the function's source.
    pub span: Span,
}

/// What a [`Counter`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CounterKind {
    /// A function is called, or state code comes to one of its labels.
    Entry,
    /// A statement begins, or a test is made.
    Line,
    /// A test has given this result.
    Branch(bool),
}

/// What the code of a replication condition returns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConditionResult {
    Holds,
    /// The site of this op is the first of the terms joined by `&&` that is false.
    FalseAt(usize),
    /// It has had a fatal fault, after which any function returns zero.
    Fault,
}

impl ConditionResult {
    pub fn to_word(self) -> u32 {
        match self {
            ConditionResult::Fault => 0,
            ConditionResult::Holds => 1,
            ConditionResult::FalseAt(op) => op as u32 + 2,
        }
    }

    #[inline]
    pub fn from_word(word: u32) -> ConditionResult {
        match word {
            0 => ConditionResult::Fault,
            1 => ConditionResult::Holds,
            _ => ConditionResult::FalseAt(word as usize - 2),
        }
    }
}

/// A parameter or a local variable, for whoever shows a stopped frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NamedLocal {
    pub name: Name,
    pub ty: Type,
    /// The first of the registers that hold it.
    pub register: u32,
}

impl Bytecode {
    /// The type that the op at `pc` works on.
    pub fn site_type(&self, pc: usize) -> Type {
        self.types[self.sites[pc].ty as usize]
    }
}

impl Op {
    /// The op to run when a fused op meets a case that is not plain: the first of those that it
    /// stands for. The others follow it in the code. Any other op is returned as it is.
    #[inline]
    pub fn first(self) -> Op {
        match self {
            Op::GetSelfElement { array: dst, offset, .. }
            | Op::GetSelfField { object: dst, offset, .. }
            | Op::GetSelfPart { array: dst, offset, .. } => Op::GetSelf { dst, offset },
            Op::GetCastField { read: dst, offset, .. }
            | Op::JumpSelfField { object: dst, offset, .. } => {
                Op::GetSelf { dst, offset: offset.into() }
            }
            Op::JumpField { dst, object, offset, .. } => {
                Op::GetField { dst, object, offset: offset.into() }
            }
            Op::JumpFieldNone { dst, object, offset, .. } => Op::GetField { dst, object, offset },
            Op::SetSelfElement { array: dst, offset, .. }
            | Op::SetSelfPart { array: dst, offset, .. } => Op::OwnSelf { dst, offset },
            Op::GetItem { bound, index, len, .. } | Op::SetItem { bound, index, len, .. } => {
                Op::Bound { dst: bound, index, stride: 1, len }
            }
            Op::JumpPart { dst, array, index, offset, .. }
            | Op::JumpPartImm { dst, array, index, offset, .. } => {
                Op::GetPart { dst, array, index, offset: offset.into(), width: 1 }
            }
            Op::GuardedCall { object, at, width, to, .. } => Op::Guard { object, at, width, to },
            op => op,
        }
    }

    /// Whether an op that is not fused calls a function.
    pub fn is_call(self) -> bool {
        matches!(
            self,
            Op::Call { .. }
                | Op::CallVirtual { .. }
                | Op::CallGlobal { .. }
                | Op::CallOn { .. }
                | Op::CallVirtualOn { .. }
                | Op::CallNative { .. }
        )
    }

    /// Where an op that is not fused jumps to.
    pub fn target_mut(&mut self) -> Option<&mut u32> {
        match self {
            Op::Jump { to }
            | Op::JumpLess { to, .. }
            | Op::JumpLessOrEqual { to, .. }
            | Op::JumpEqual { to, .. }
            | Op::JumpNotEqual { to, .. }
            | Op::JumpLessImm { to, .. }
            | Op::JumpLessOrEqualImm { to, .. }
            | Op::JumpGreaterImm { to, .. }
            | Op::JumpGreaterOrEqualImm { to, .. }
            | Op::JumpEqualImm { to, .. }
            | Op::JumpNotEqualImm { to, .. }
            | Op::JumpFloatLess { to, .. }
            | Op::JumpFloatLessOrEqual { to, .. }
            | Op::JumpFloatEqual { to, .. }
            | Op::JumpFloatLessImm { to, .. }
            | Op::JumpFloatGreaterImm { to, .. }
            | Op::JumpNone { to, .. }
            | Op::JumpSameObject { to, .. }
            | Op::JumpSameText { to, .. }
            | Op::JumpSameVector { to, .. }
            | Op::JumpSameRotator { to, .. }
            | Op::JumpSameValue { to, .. }
            | Op::Next { to, .. }
            | Op::Guard { to, .. } => Some(to),
            _ => None,
        }
    }
}

const _: () = assert!(size_of::<Op>() == 16, "the interpreter's speed depends on small ops");
