//! Runs a **chunk**: a scenario's step or a console line, compiled against a finished program.
//!
//! A chunk is run like a function, but it is not in the program and so has no id. Its frame has the
//! id [`CHUNK`] instead, and the VM holds its code for as long as it runs.

use std::sync::Arc;

use super::{CHUNK, Frame, Host, Vm};
use crate::compile::Program;
use crate::heap::{ObjId, Value};
use crate::schema::{Bytecode, FuncId, Type};
use crate::source::Span;

/// What a chunk gave.
pub struct ChunkResult {
    /// Its value, and that as text. `None` if it has no value, or after a fatal fault.
    pub value: Option<(Value, String)>,
    pub recorded: Vec<Recorded>,
}

/// A value that an `expect` computed on its way, which is shown if the `expect` fails.
#[derive(Clone)]
pub struct Recorded {
    /// The part of the expression that has this value.
    pub span: Span,
    pub text: String,
}

/// The bytecode of a frame's `function`, given the VM's program and the chunk that it is running.
#[inline(always)]
pub(super) fn code_of<'a>(
    program: &'a Program,
    chunk: &'a Option<Arc<Bytecode>>,
    function: FuncId,
) -> &'a Bytecode {
    match chunk {
        Some(chunk) if function == CHUNK => chunk,
        _ => program.code(function),
    }
}

impl<H: Host> Vm<H> {
    /// The bytecode that a frame runs.
    pub(super) fn code_of(&self, frame: &Frame) -> &Bytecode {
        code_of(&self.runtime.program, &self.chunk, frame.function)
    }

    /// Runs a chunk as a function of `this`. Each of `externs` is a register, and the object that
    /// the chunk expects there: an actor or a player that it names.
    pub fn run_chunk(
        &mut self,
        code: &Arc<Bytecode>,
        returns: Type,
        this: ObjId,
        externs: &[(u32, ObjId)],
    ) -> ChunkResult {
        let base = self.top;
        let faults_before = self.fatal_faults;
        self.reserve(base);
        for &(register, object) in externs {
            self.stack[base + register as usize] = object.0;
        }
        let outer = self.chunk.replace(code.clone());
        self.execute(Frame { function: CHUNK, pc: 0, base: base as u32, this });
        self.chunk = outer;

        let has_finished = self.fatal_faults == faults_before && !self.is_halted();
        let words = &self.stack[base..];
        let value = (has_finished && returns != Type::Void)
            .then(|| (self.heap.load(returns, words), self.display_value(returns, words)));
        ChunkResult { value, recorded: std::mem::take(&mut self.recorded) }
    }

    /// A value as a person would want to see it: floats in full, and actors by name.
    pub fn display_value(&self, ty: Type, words: &[u32]) -> String {
        match ty {
            Type::Float => format!("{:?}", f32::from_bits(words[0])),
            Type::Name => format!("'{}'", self.heap.cast_text(ty, words)),
            Type::Object(_) if self.heap.is_live(ObjId(words[0])) => {
                self.heap.name_text(ObjId(words[0])).into_owned()
            }
            _ => self.heap.literal_text(ty, words),
        }
    }
}
