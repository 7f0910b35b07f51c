//! The emitter: it turns the typed tree of one body into register bytecode, in a single pass.
//!
//! # Registers
//!
//! A register is one 32-bit word, and a wider value takes several in a row. A function's frame has
//! its result first, then its parameters and locals, each at a fixed register. Above those lie the
//! *temporaries*, which hold the parts of an expression and are taken and freed like a stack.
//!
//! ```text
//! function int Area(int Width, int Height)    r0 is the result, r1 is Width, r2 is Height
//! {
//!     local int Total;                        Word       r3 = 0
//!     Total = (Width + 2) * Height;           AddImm     r4 = r1 + 2      r4 is a temporary
//!                                             Mul        r3 = r4 * r2
//!     return Total;                           ReturnWord r3
//! }
//! ```
//!
//! Ops read and write a local in its own register, with no copy. That is wrong when a later operand
//! assigns the local, as in `X + X++`, so the first operand is then copied to a temporary.
//! Functions that may need to do this take a flag, `must_last`.
//!
//! # Dynamic arrays
//!
//! An array is a value, but a register only holds a reference to it. Reading a variable shares its
//! array, which is cheap. Before the value is stored or passed anywhere, `Unshare` copies it, so
//! that each array belongs to one variable.
//!
//! # The files
//!
//! `statements`, `branches` and `switches` emit control flow, and `expressions`, `arithmetic` and
//! `conversions` emit values. `places` reads and writes variables, and `calls` lays out a callee's
//! frame. `counters` adds the ops of coverage. `hoist` and `fuse` make the result faster. Every
//! shortcut, there and elsewhere, asks `Emitter::optimises` first. Code without any is the
//! reference that the tests hold optimised code to.

mod arithmetic;
mod branches;
mod calls;
mod conversions;
mod counters;
mod expressions;
mod fuse;
mod hoist;
mod places;
mod statements;
mod switches;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use counters::Counters;

use super::survey::Survey;
use super::tree::{Label, LocalRole, Tree};
use crate::schema::{
    Address, Bytecode, CallFlags, Constant, Flags, Function, FunctionKind, NamedLocal, Op, Reg,
    Root, Schema, Site, SiteKind, Type,
};
use crate::source::{Code, Diagnostic, Source, Span};

/// Which kind of bytecode is wanted. All three behave alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeStyle {
    Optimised,
    /// It copies every operand and array, and neither fuses nor hoists.
    Unoptimised,
    /// It is unoptimised, and has an [`Op::Mark`] before each statement.
    Marked,
}

/// Emits the bytecode of one function. A faulty tree gives code that only faults. So does one that
/// needs more registers than there are, and that code has an error of its own.
pub fn function<'a>(
    schema: &'a Schema,
    function: &'a Function,
    tree: &'a Tree,
    source: &Arc<Source>,
    style: CodeStyle,
    counters: Option<Counters<'a>>,
    survey: &'a Survey,
) -> Bytecode {
    let mut emitter = Emitter { counters, ..Emitter::new(schema, function, tree, style, survey) };
    if !tree.is_faulty {
        emitter.count_call();
        emitter.clear_locals();
        emitter.statements(&tree.statements);
        emitter.return_zero();
    }
    let is_too_large = emitter.frame_size > u32::from(Reg::MAX);
    if tree.is_faulty || is_too_large {
        emitter.replace_with_fault();
    }
    let error = is_too_large.then(|| Box::new(too_large_error(function, source)));
    Bytecode { error, ..emitter.finish(source) }
}

fn too_large_error(function: &Function, source: &Arc<Source>) -> Diagnostic {
    let message = "the variables and arguments of this code take more than 256 KB";
    let mut error = Diagnostic::new(Code::TooLarge, source, function.origin.span, message);
    error.help("Use a dynamic `array<Type>` for large tables.");
    error
}

/// The first register of each local. They follow the function's result, in order.
pub fn local_registers(schema: &Schema, function: &Function, tree: &Tree) -> Vec<u32> {
    let mut registers = Vec::with_capacity(tree.locals.len());
    let mut next = schema.width(function.returns);
    for local in &tree.locals {
        registers.push(next);
        next = next.saturating_add(schema.width(local.ty));
    }
    registers
}

/// The locals that a script has declared, with their registers.
pub fn named_locals(schema: &Schema, function: &Function, tree: &Tree) -> Vec<NamedLocal> {
    let mut named = Vec::new();
    for (local, register) in tree.locals.iter().zip(local_registers(schema, function, tree)) {
        if local.span.is_some() {
            named.push(NamedLocal { name: local.name, ty: local.ty, register });
        }
    }
    named
}

/// The state of emitting one body.
struct Emitter<'a> {
    schema: &'a Schema,
    function: &'a Function,
    tree: &'a Tree,
    optimises: bool,
    has_marks: bool,
    /// This is set if the body is counted for coverage.
    counters: Option<Counters<'a>>,
    /// It says which variables an instrumented program has to watch.
    survey: &'a Survey,
    /// The first register of each local, by its id.
    registers: Vec<u32>,
    first_temporary: u32,
    /// The top of the stack of temporaries.
    first_free: u32,
    /// The highest that `first_free` has been.
    frame_size: u32,
    ops: Vec<Op>,
    /// For each op, the text that its warnings point to.
    sites: Vec<Site>,
    /// These three are tables of what is too large for an op, which holds an index instead.
    types: Vec<Type>,
    addresses: Vec<Address>,
    constants: Vec<Constant>,
    /// The index of the op that each label stands before. A jump holds its label's number until
    /// [`Emitter::finish`] replaces it with that index.
    labels: Vec<u32>,
    /// The loops and switches around the statement that is being emitted, innermost last.
    exits: Vec<statements::ExitLabels>,
    /// This is set inside a loop whose constants are loaded before it.
    hoisted: Option<hoist::HoistedConstants>,
}

impl<'a> Emitter<'a> {
    fn new(
        schema: &'a Schema,
        function: &'a Function,
        tree: &'a Tree,
        style: CodeStyle,
        survey: &'a Survey,
    ) -> Self {
        let registers = local_registers(schema, function, tree);
        let first_temporary = match tree.locals.last().zip(registers.last()) {
            Some((local, register)) => register.saturating_add(schema.width(local.ty)),
            None => function.signature_size,
        };
        Emitter {
            schema,
            function,
            tree,
            optimises: style == CodeStyle::Optimised,
            has_marks: style == CodeStyle::Marked,
            counters: None,
            survey,
            registers,
            first_temporary,
            first_free: first_temporary,
            frame_size: first_temporary,
            ops: Vec::new(),
            sites: Vec::new(),
            types: Vec::new(),
            addresses: Vec::new(),
            constants: Vec::new(),
            labels: vec![0; tree.label_count as usize],
            exits: Vec::new(),
            hoisted: None,
        }
    }

    /// Zeroes the locals that the caller does not fill in, with one op for each unbroken run.
    fn clear_locals(&mut self) {
        if self.tree.statements.is_empty() || self.function.kind == FunctionKind::StateCode {
            return;
        }
        let mut run_start = None;
        for (index, local) in self.tree.locals.iter().enumerate() {
            let register = self.registers[index];
            if local.role == LocalRole::Variable {
                run_start.get_or_insert(register);
            } else if let Some(start) = run_start.take() {
                self.zero(start as Reg, register - start);
            }
        }
        if let Some(start) = run_start {
            self.zero(start as Reg, self.first_temporary - start);
        }
    }

    /// Drops what has been emitted, for one op that faults. Every label of a state leads to it.
    fn replace_with_fault(&mut self) {
        self.ops = vec![Op::Broken];
        self.sites = vec![site(self.function.origin.span)];
        self.frame_size = 0;
        self.labels.fill(0);
    }

    fn finish(mut self, source: &Arc<Source>) -> Bytecode {
        for target in self.ops.iter_mut().filter_map(Op::target_mut) {
            *target = self.labels[*target as usize];
        }
        let self_contained = self.function.kind == FunctionKind::Condition
            && self.ops.iter().all(|op| self.reads_only_self(op));
        if self.optimises {
            self.fuse();
        }
        let state_labels = self.tree.state_labels.iter();
        let labels = state_labels.map(|&(name, label)| (name, self.labels[label.0 as usize]));
        Bytecode {
            self_contained,
            labels: labels.collect(),
            ops: self.ops.into(),
            frame_size: self.frame_size,
            sites: self.sites.into(),
            types: self.types.into(),
            addresses: self.addresses.into(),
            constants: self.constants,
            source: source.clone(),
            error: None,
        }
    }

    /// Whether an op's result can change only through a write to the running object. A replication
    /// condition that is made of such ops need not be polled.
    fn reads_only_self(&self, op: &Op) -> bool {
        match op {
            Op::Load { address, .. } => {
                !matches!(self.addresses[*address as usize].root, Root::Object(_))
            }
            Op::GetField { .. } | Op::GetFieldWide { .. } | Op::Refresh { .. } => false,
            // These see a reference turn to `None` when its actor is destroyed.
            Op::JumpNone { .. }
            | Op::JumpSameObject { .. }
            | Op::JumpSameValue { .. }
            | Op::CastObject { .. }
            | Op::ToText { .. } => false,
            _ => !op.is_call(),
        }
    }

    /// Emits an op that never warns. It is given the span of the op before it.
    fn emit(&mut self, op: Op) {
        let span = self.sites.last().map_or(self.function.origin.span, |site| site.span);
        self.emit_at(op, site(span));
    }

    fn emit_at(&mut self, op: Op, site: Site) {
        self.ops.push(op);
        self.sites.push(site);
    }

    /// Adds a type to `site`, for an op that needs to know one. Registers have no types.
    fn typed(&mut self, site: Site, ty: Type) -> Site {
        if let Some(index) = self.types.iter().position(|&known| known == ty) {
            return Site { ty: index as u16, ..site };
        }
        self.types.push(ty);
        Site { ty: (self.types.len() - 1) as u16, ..site }
    }

    /// Takes `width` registers at the top of the stack. The number may wrap round here, since a
    /// frame that outgrows [`Reg`] is refused at the end.
    fn temporary(&mut self, width: u32) -> Reg {
        let register = self.first_free;
        self.first_free = self.first_free.saturating_add(width);
        self.frame_size = self.frame_size.max(self.first_free);
        register as Reg
    }

    /// Runs `emit`, and then frees the temporaries that it took.
    fn scoped<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let first_free = self.first_free;
        let result = emit(self);
        self.first_free = first_free;
        result
    }

    fn is_temporary(&self, register: Reg) -> bool {
        u32::from(register) >= self.first_temporary
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    /// Puts `label` before the next op to be emitted.
    fn place_label(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.ops.len() as u32;
        if let Some(hoisted) = &mut self.hoisted {
            hoisted.labels.push(label);
        }
    }

    fn copy(&mut self, dst: Reg, src: Reg, width: u32) {
        if dst == src {
            return;
        }
        match width {
            0 => {}
            1 => self.emit(Op::Move { dst, src }),
            _ => self.emit(Op::Copy { dst, src, width: width as u16 }),
        }
    }

    fn zero(&mut self, dst: Reg, width: u32) {
        match width {
            0 => {}
            1 => self.emit(Op::Word { dst, value: 0 }),
            _ => self.emit(Op::Zero { dst, width: width as u16 }),
        }
    }
}

/// The bits that the VM tests on each call of `function`, to see whether it can simply run it.
pub fn call_flags(schema: &Schema, function: &Function) -> u32 {
    let has_any = |flags: Flags| function.flags.intersects(flags);
    let mut bits = 0;
    if has_any(Flags::NATIVE | Flags::SINGULAR | Flags::PREDICTED)
        || function.rule.is_some()
        || function.delegate.is_some()
        || (schema.is_instrumented && schema.is_unlisted_server_call(function))
    {
        bits |= CallFlags::SPECIAL;
    }
    if !has_any(Flags::SIMULATED | Flags::STATIC | Flags::NATIVE) {
        bits |= CallFlags::PROXY;
    }
    if has_any(Flags::EMPTY) && bits & CallFlags::SPECIAL == 0 {
        bits |= CallFlags::EMPTY;
    }
    if function.kind == FunctionKind::Function {
        bits |= CallFlags::probe(schema.text(function.name));
    }
    bits
}

/// The site of an op whose warnings point to `span`, and need no more than that.
fn site(span: Span) -> Site {
    Site { span, kind: SiteKind::Plain, ty: 0 }
}

/// The register that comes `words` after `register`.
fn after(register: Reg, words: u32) -> Reg {
    register.wrapping_add(words as Reg)
}
