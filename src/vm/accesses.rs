//! Notes which variables the scripts of an instrumented program have read and written, and where.
//!
//! The compiler puts a probe beside each access that can matter to `explore`. A busy script passes
//! thousands in a tick, so only one read and one write of each variable is kept until `explore`
//! takes them.

use smallvec::SmallVec;

use super::{CHUNK, Frame, Host, Vm, work};
use crate::compile::Program;
use crate::heap::{Heap, ObjId};
use crate::schema::{CodeSite, FieldId};
use crate::source::OrderedMap;
use crate::trace::ScriptPlace;

/// A place in the user's code, and then the calls that have led to it, from the inside out.
pub type CallChain = SmallVec<[CodeSite; CHAIN_LEN_MAX]>;

const CHAIN_LEN_MAX: usize = 3;

/// A digest covers this many words of a variable, which is all of any but a large one.
const DIGESTED_WORDS_MAX: usize = 16;

/// The accesses since they were last taken.
#[derive(Clone, Default)]
pub struct Accesses {
    /// The first read of each variable. A server notes none.
    pub reads: OrderedMap<(ObjId, FieldId), VariableRead>,
    /// The last write of each.
    pub writes: OrderedMap<(ObjId, FieldId), VariableWrite>,
    pub ignores_reads: bool,
}

#[derive(Clone)]
pub struct VariableRead {
    pub site: CodeSite,
    /// The [digest](Heap::digest) of what was read.
    pub digest: u32,
}

#[derive(Clone)]
pub struct VariableWrite {
    /// It is empty if the write is not in the user's code.
    pub chain: CallChain,
    /// Where the write is, if it is in a step.
    pub step: Option<ScriptPlace>,
    /// It is part of a call that the user's code has sent from another machine.
    pub is_in_remote_call: bool,
}

impl Accesses {
    #[inline(never)]
    pub(super) fn note_read(&mut self, heap: &Heap, object: ObjId, field: FieldId, site: CodeSite) {
        let read = || VariableRead { site, digest: heap.digest(object, field) };
        self.reads.entry((object, field)).or_insert_with(read);
    }

    /// Notes a write by the function of the last of `frames`.
    #[inline(never)]
    pub(super) fn note_write(
        &mut self,
        program: &Program,
        frames: &[Frame],
        variable: (ObjId, FieldId),
        is_in_remote_call: bool,
    ) {
        let chain = own_calls(program, frames.iter().rev());
        self.writes.insert(variable, VariableWrite { chain, step: None, is_in_remote_call });
    }
}

/// The sites of `frames`, for as long as they are in the user's functions.
#[inline(always)]
fn own_calls<'f>(program: &Program, frames: impl Iterator<Item = &'f Frame>) -> CallChain {
    let mut chain = CallChain::new();
    for &Frame { function, pc, .. } in frames.take(CHAIN_LEN_MAX) {
        if function == CHUNK || !program.schema.is_own(function) {
            break;
        }
        let span = program.code(function).sites[(pc as usize).saturating_sub(1)].span;
        chain.push(CodeSite { function, span });
    }
    chain
}

impl VariableWrite {
    /// Whether it is in the user's code, which includes the steps.
    pub fn is_users(&self) -> bool {
        !self.chain.is_empty() || self.step.is_some()
    }
}

impl Heap {
    /// A number that changes when a variable does, as long as that is not a large one.
    pub fn digest(&self, object: ObjId, field: FieldId) -> u32 {
        let words = self.field(object, field).iter().take(DIGESTED_WORDS_MAX);
        words.fold(0, |digest: u32, &word| digest.rotate_left(7).wrapping_mul(0x9E37_79B1) ^ word)
    }
}

impl<H: Host> Vm<H> {
    /// Notes a write by a step, or by a native that the innermost running script has called.
    pub(super) fn note_write(&mut self, object: ObjId, field: FieldId) {
        // Watching is no work of the script's, and must not bring it nearer to a runaway.
        self.budget.left.work += work::SLOW_OP as i64;
        let chain = own_calls(self.program(), self.frames.iter().rev());
        let step = self.frames.last().filter(|frame| frame.function == CHUNK);
        let step = step.map(|frame| self.place_of(frame));
        let write = VariableWrite { chain, step, is_in_remote_call: self.has_users_cause };
        self.accesses.writes.insert((object, field), write);
    }

    /// In an instrumented program: the user's code that is running, apart from any functions of
    /// `helper` that it has called.
    pub fn call_chain_into(&self, helper: ObjId) -> CallChain {
        if self.observations.is_none() {
            return CallChain::new();
        }
        own_calls(self.program(), self.frames.iter().rev().skip_while(|frame| frame.this == helper))
    }

    /// Exchanges the accesses so far for `spare`, which is emptied first and lends its memory.
    pub fn swap_accesses(&mut self, spare: &mut Accesses) {
        spare.reads.clear();
        spare.writes.clear();
        spare.ignores_reads = self.accesses.ignores_reads;
        std::mem::swap(&mut self.accesses, spare);
    }

    /// From now on, only writes are noted.
    pub fn ignore_reads(&mut self) {
        self.accesses.ignores_reads = true;
    }
}
