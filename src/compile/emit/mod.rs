//! A typed tree to bytecode.
//!
//! Locals have fixed registers, and temporaries are a stack above them. A call's frame starts at
//! the top of that stack, so an argument is computed straight into the callee's parameter.
//!
//! Every shortcut asks `Emitter::optimises` first. Code without any is the reference that the tests
//! hold optimised code to.

mod branches;
mod calls;
mod expressions;
mod fuse;
mod hoist;
mod places;
mod statements;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::tree::{Label, LocalRole, Tree};
use crate::schema::{
    Address, Bytecode, CallFlags, Constant, Flags, Function, FunctionKind, NamedLocal, Op, Reg,
    Root, Schema, Site, SiteKind, Type,
};
use crate::source::{Code, Diagnostic, Source, Span};

struct Emitter<'a> {
    schema: &'a Schema,
    function: &'a Function,
    tree: &'a Tree,
    optimises: bool,
    has_marks: bool,
    /// By local.
    registers: Vec<u32>,
    first_temporary: u32,
    /// The first free register, and the most that it has been.
    next: u32,
    frame_size: u32,
    ops: Vec<Op>,
    sites: Vec<Site>,
    types: Vec<Type>,
    addresses: Vec<Address>,
    constants: Vec<Constant>,
    /// The op that each label stands before. Jumps hold labels until the end.
    labels: Vec<u32>,
    /// Where `break` and `continue` go, innermost last.
    exits: Vec<(Label, Option<Label>)>,
    /// Inside a loop whose constants are loaded before it.
    hoisted: Option<hoist::Hoisted>,
}

/// The register of each local.
pub fn local_registers(schema: &Schema, function: &Function, tree: &Tree) -> Vec<u32> {
    let mut next = schema.width(function.returns);
    let registers = tree.locals.iter().map(|local| {
        let register = next;
        next = next.saturating_add(schema.width(local.ty));
        register
    });
    registers.collect()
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

/// Which kind of bytecode is wanted. All three behave alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Optimised,
    /// It copies every operand and array, and neither fuses nor hoists.
    Unoptimised,
    /// Unoptimised, with an [`Op::Mark`] before each statement.
    Marked,
}

/// The bytecode of one function. If that needs more registers than there are, it is only a fault,
/// and comes with an error.
pub fn function(
    schema: &Schema,
    function: &Function,
    tree: &Tree,
    source: &Arc<Source>,
    style: Style,
) -> (Bytecode, Option<Diagnostic>) {
    let registers = local_registers(schema, function, tree);
    let end = tree
        .locals
        .last()
        .zip(registers.last())
        .map(|(local, register)| register.saturating_add(schema.width(local.ty)));
    let first_temporary = end.unwrap_or(function.signature_size);
    let mut emitter = Emitter {
        schema,
        function,
        tree,
        optimises: style == Style::Optimised,
        has_marks: style == Style::Marked,
        registers,
        first_temporary,
        next: first_temporary,
        frame_size: first_temporary,
        ops: Vec::new(),
        sites: Vec::new(),
        types: Vec::new(),
        addresses: Vec::new(),
        constants: Vec::new(),
        labels: vec![0; tree.label_count as usize],
        exits: Vec::new(),
        hoisted: None,
    };
    if !tree.is_faulty {
        emitter.clear_locals();
        emitter.statements(&tree.statements);
        emitter.return_zero();
    }
    let error = (emitter.frame_size > u32::from(Reg::MAX)).then(|| {
        let message = "the variables and arguments of this code take more than 256 KB";
        let mut error = Diagnostic::new(Code::TooLarge, source, function.origin.span, message);
        error.help("Use a dynamic `array<Type>` for large tables.");
        error
    });
    if tree.is_faulty || error.is_some() {
        (emitter.ops, emitter.sites, emitter.frame_size) =
            (vec![Op::Broken], vec![site(function.origin.span)], 0);
        emitter.labels.fill(0);
    }
    (emitter.finish(source), error)
}

impl Emitter<'_> {
    fn clear_locals(&mut self) {
        if self.tree.statements.is_empty() || self.function.kind == FunctionKind::StateCode {
            return;
        }
        let mut run: Option<(u32, u32)> = None;
        for (local, register) in self.tree.locals.iter().zip(self.registers.clone()) {
            if local.role == LocalRole::Variable {
                let (_, width) = run.get_or_insert((register, 0));
                *width = width.saturating_add(self.schema.width(local.ty));
            } else if let Some((start, width)) = run.take() {
                self.zero(start as Reg, width);
            }
        }
        if let Some((start, width)) = run {
            self.zero(start as Reg, width);
        }
    }

    fn finish(mut self, source: &Arc<Source>) -> Bytecode {
        for target in self.ops.iter_mut().filter_map(Op::target_mut) {
            *target = self.labels[*target as usize];
        }
        let function = self.function;
        let has = |flags: Flags| function.flags.intersects(flags);
        let is_special = has(Flags::NATIVE | Flags::SINGULAR | Flags::PREDICTED)
            || function.rule.is_some()
            || function.delegate.is_some()
            || (self.schema.is_instrumented && self.schema.is_unlisted_server_call(function));
        let is_named = function.kind == FunctionKind::Function;
        let call_flags = if is_special { CallFlags::SPECIAL } else { 0 }
            | if has(Flags::SIMULATED | Flags::STATIC | Flags::NATIVE) {
                0
            } else {
                CallFlags::PROXY
            }
            | if has(Flags::EMPTY) { CallFlags::EMPTY } else { 0 }
            | if is_named { CallFlags::probe(self.schema.text(function.name)) } else { 0 };
        let self_contained = function.kind == FunctionKind::Condition
            && self.ops.iter().all(|op| self.reads_only_self(op));
        if self.optimises {
            self.fuse();
        }
        Bytecode {
            call_flags,
            self_contained,
            ops: self.ops.into(),
            frame_size: self.frame_size,
            sites: self.sites.into(),
            types: self.types.into(),
            addresses: self.addresses.into(),
            constants: self.constants,
            labels: self
                .tree
                .state_labels
                .iter()
                .map(|&(name, label)| (name, self.labels[label.0 as usize]))
                .collect(),
            source: source.clone(),
        }
    }

    /// Whether an op's result can change only through a write to the running object.
    fn reads_only_self(&self, op: &Op) -> bool {
        match op {
            Op::Load { address, .. } => {
                !matches!(self.addresses[*address as usize].root, Root::Object(_))
            }
            Op::Call { .. }
            | Op::CallVirtual { .. }
            | Op::CallGlobal { .. }
            | Op::CallOn { .. }
            | Op::CallVirtualOn { .. }
            | Op::CallNative { .. } => false,
            Op::GetField { .. } | Op::GetFieldWide { .. } | Op::Refresh { .. } => false,
            _ => true,
        }
    }

    /// Emits an op that never warns.
    fn emit(&mut self, op: Op) {
        let span = self.sites.last().map_or(self.function.origin.span, |site| site.span);
        self.emit_at(op, site(span));
    }

    fn emit_at(&mut self, op: Op, site: Site) {
        self.ops.push(op);
        self.sites.push(site);
    }

    /// `site`, for an op that needs to know a type.
    fn typed(&mut self, site: Site, ty: Type) -> Site {
        let index = self.types.iter().position(|&known| known == ty).unwrap_or_else(|| {
            self.types.push(ty);
            self.types.len() - 1
        });
        Site { ty: index as u16, ..site }
    }

    /// Takes registers off the top. A frame that outgrows [`Reg`] is refused at the end.
    fn temporary(&mut self, width: u32) -> Reg {
        let register = self.next;
        self.next = self.next.saturating_add(width);
        self.frame_size = self.frame_size.max(self.next);
        register as Reg
    }

    /// Runs `emit`, and frees the temporaries that it took.
    fn scoped<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let next = self.next;
        let result = emit(self);
        self.next = next;
        result
    }

    fn is_temporary(&self, register: Reg) -> bool {
        u32::from(register) >= self.first_temporary
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() as u32 - 1)
    }

    fn place_label(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.ops.len() as u32;
        self.hoisted.iter_mut().for_each(|hoisted| hoisted.labels.push(label));
    }

    fn copy(&mut self, dst: Reg, src: Reg, width: u32) {
        match width {
            _ if dst == src => {}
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

fn site(span: Span) -> Site {
    Site { span, kind: SiteKind::Plain, ty: 0 }
}

/// The register `words` after `register`.
fn after(register: Reg, words: u32) -> Reg {
    register.wrapping_add(words as Reg)
}
