//! Notes which variables the scripts of an instrumented program have read and written, and where.
//!
//! The compiler puts a probe beside each access that can matter to `explore`. A busy script passes
//! thousands in a tick, so only one read and one write of each variable is kept until `explore`
//! takes them. Most variables soon turn out not to matter, and `explore` then has them ignored.

use smallvec::SmallVec;

use super::{CHUNK, Frame, Host, Vm, work};
use crate::compile::Program;
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{CodeSite, FieldId, Schema};
use crate::source::Map;
use crate::trace::ScriptPlace;

/// A place in the user's code, and then the calls that have led to it, from the inside out.
pub type CallChain = SmallVec<[CodeSite; CHAIN_LEN_MAX]>;

const CHAIN_LEN_MAX: usize = 3;

/// A digest covers this many words of a variable, which is all of any but a large one.
const DIGESTED_WORDS_MAX: usize = 16;

/// Stands for the number of a variable's latest read or write, if those are ignored.
const IGNORED: u64 = u64::MAX;

/// One variable of one object.
pub type Variable = (ObjId, FieldId);

/// The accesses since they were last taken, in the order of each variable's first.
#[derive(Clone, Default)]
pub struct Accesses {
    /// The first read of each variable. A server notes none.
    pub reads: Vec<VariableRead>,
    /// The last write of each.
    pub writes: Vec<(Variable, VariableWrite)>,
}

#[derive(Clone)]
pub struct VariableRead {
    pub variable: Variable,
    /// The frame as it was just after the read. Few reads are ever asked for their site.
    frame: Frame,
    /// If the variable is replicated: the [digest](Heap::digest) of what was read.
    pub digest: u32,
    /// The variable is among the writes too.
    pub is_also_written: bool,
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

/// A VM's notes of its accesses.
#[derive(Clone, Default)]
pub(super) struct AccessLog {
    recent: Accesses,
    /// How many reads and writes have been taken. One that has a higher number is still recent.
    taken: AccessNumbers,
    /// The numbers of each variable's latest read and write. They outlast a tick, so that an access
    /// costs one lookup and seldom an insertion.
    latest: Map<Variable, AccessNumbers>,
    /// The heap's count of collections when `latest` was last emptied.
    collections: u64,
    /// It is a server's, which notes no reads, and no writes by a game's own scripts.
    pub is_servers: bool,
}

/// Reads and writes are each numbered from 1, in the order in which they are noted.
#[derive(Clone, Copy, Default)]
struct AccessNumbers {
    read: u64,
    write: u64,
}

/// Where the access with that number is in its list, unless it has been taken or is ignored.
#[inline(always)]
fn index_of_recent(number: u64, taken: u64) -> Option<usize> {
    (number > taken && number != IGNORED).then(|| (number - taken - 1) as usize)
}

impl AccessLog {
    /// Notes a read by the op before the `pc` of `frame`, which is a function's.
    #[inline(never)]
    pub fn note_read(&mut self, program: &Program, heap: &Heap, frame: &Frame, variable: Variable) {
        if heap.header(variable.0).flags.contains(ObjectFlags::LOCAL) {
            return;
        }
        let latest = self.latest.entry(variable).or_default();
        if latest.read > self.taken.read {
            return;
        }
        let is_replicated = program.schema[variable.1].rule.is_some();
        self.recent.reads.push(VariableRead {
            variable,
            frame: *frame,
            digest: if is_replicated { heap.digest(variable.0, variable.1) } else { 0 },
            is_also_written: index_of_recent(latest.write, self.taken.write).is_some(),
        });
        latest.read = self.taken.read + self.recent.reads.len() as u64;
    }

    /// Notes a write by the function of the last of `frames`.
    #[inline(never)]
    pub fn note_write(
        &mut self,
        program: &Program,
        heap: &Heap,
        frames: &[Frame],
        variable: Variable,
        is_in_remote_call: bool,
    ) {
        if self.ignores_write(&program.schema, heap, frames, variable) {
            return;
        }
        self.add_write(variable, || {
            let chain = own_calls(program, frames.iter().rev());
            VariableWrite { chain, step: None, is_in_remote_call }
        });
    }

    /// Whether no finding can rest on a write. On a server that is so if a game's own script makes
    /// it. On a client it is so for the variables of a `LOCAL` actor that are not the user's.
    #[inline(always)]
    fn ignores_write(
        &self,
        schema: &Schema,
        heap: &Heap,
        frames: &[Frame],
        (object, field): Variable,
    ) -> bool {
        if self.is_servers {
            let is_users = frames.last().is_some_and(|frame| schema.is_own(frame.function));
            return schema.foreign_engine && !is_users;
        }
        heap.header(object).flags.contains(ObjectFlags::LOCAL) && !schema[schema[field].class].own
    }

    #[inline(always)]
    fn add_write(&mut self, variable: Variable, describe: impl FnOnce() -> VariableWrite) {
        let latest = self.latest.entry(variable).or_default();
        if latest.write == IGNORED {
            return;
        }
        if let Some(index) = index_of_recent(latest.write, self.taken.write) {
            self.recent.writes[index].1 = describe();
            return;
        }
        self.recent.writes.push((variable, describe()));
        latest.write = self.taken.write + self.recent.writes.len() as u64;
        if let Some(index) = index_of_recent(latest.read, self.taken.read) {
            self.recent.reads[index].is_also_written = true;
        }
    }
}

/// The sites of `frames`, for as long as they are in the user's functions.
#[inline(always)]
fn own_calls<'f>(program: &Program, frames: impl Iterator<Item = &'f Frame>) -> CallChain {
    let mut chain = CallChain::new();
    for frame in frames.take(CHAIN_LEN_MAX) {
        if frame.function == CHUNK || !program.schema.is_own(frame.function) {
            break;
        }
        chain.push(site_of(program, frame));
    }
    chain
}

#[inline(always)]
fn site_of(program: &Program, &Frame { function, pc, .. }: &Frame) -> CodeSite {
    let span = program.code(function).sites[(pc as usize).saturating_sub(1)].span;
    CodeSite { function, span }
}

impl VariableRead {
    pub fn site(&self, program: &Program) -> CodeSite {
        site_of(program, &self.frame)
    }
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
        self.accesses.add_write((object, field), || write);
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
        let log = &mut self.accesses;
        std::mem::swap(&mut log.recent, spare);
        log.taken.read += spare.reads.len() as u64;
        log.taken.write += spare.writes.len() as u64;
        // After a collection, many of the objects are gone, and their ids may come to mean others.
        if log.collections != self.heap.collections() {
            log.collections = self.heap.collections();
            log.latest.clear();
        }
    }

    /// Says that reads of a variable no longer matter. Some may still be noted.
    pub fn ignore_reads_of(&mut self, variable: Variable) {
        self.accesses.latest.entry(variable).or_default().read = IGNORED;
    }

    /// The same for its writes.
    pub fn ignore_writes_of(&mut self, variable: Variable) {
        self.accesses.latest.entry(variable).or_default().write = IGNORED;
    }

    /// Says that an object is a client's own for good. Of its accesses, only the writes of the
    /// user's variables still matter.
    pub fn mark_as_local(&mut self, object: ObjId) {
        self.heap.header_mut(object).flags |= ObjectFlags::LOCAL;
    }

    /// From now on only writes are noted, and on a game's own scripts only the user's.
    pub fn note_as_server(&mut self) {
        self.accesses.is_servers = true;
    }
}
