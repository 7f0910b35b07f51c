//! Runs bytecode on a heap: calls, states, faults, and the natives of `Core`.
//!
//! This is a register machine. A register is one untagged 32-bit word, and a struct takes several
//! in a row. The compiler knows every type, so it picks an op such as "add two floats", and nothing
//! is checked at run time but `None` and array bounds.
//!
//! All registers are in one stack. A function's frame has its result, then its parameters, then its
//! locals and temporaries. A caller works out the arguments in its own highest registers, and the
//! callee's frame starts right there, so neither the arguments nor the result are ever copied:
//!
//! ```text
//! caller | result | parameters | locals | temporaries ...               |
//! callee                                     | result | parameters | locals | temporaries |
//! ```
//!
//! To follow a call from the engine, read `events`, which sets up the frame, and then `run`, which
//! drives it to its end. That alternates between the fast loop in `plain` and the general cases in
//! `slow`. `calls` decides whether and where a call runs, `states` has `GotoState` and state code,
//! and `natives`, `library` and `settings` have the functions that are written in Rust. `faults`,
//! `budget` and `runaways` keep a bad script from taking the machine with it. Two files exist only
//! for speed: `callees` has the fast loop's table of the functions' code, and `state_cache`
//! remembers where recent calls of `GotoState` have led.
//!
//! The VM knows that a call may be sent away or skipped, but not why or where to. For time, roles
//! and other machines it asks its [`Host`].

mod accesses;
mod budget;
mod callees;
mod calls;
mod chunks;
mod conditions;
mod coverage;
mod events;
mod faults;
mod fields;
mod library;
mod memory;
mod mine;
mod natives;
mod observations;
mod places;
mod plain;
mod random;
mod run;
mod runaways;
mod runtime;
mod settings;
mod slow;
mod state_cache;
mod states;
mod stepping;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use accesses::{Accesses, CallChain, VariableRead, VariableWrite};
pub use budget::{ScriptLimits, work};
pub use calls::{CallOutcome, StackCall};
pub use chunks::{ChunkResult, Recorded};
pub use conditions::Evaluation;
pub use coverage::CoverageCounts;
pub use events::{EventArguments, ScriptEvent};
pub use natives::{Native, Natives, Out};
pub use observations::{Loss, Observation, Observations, responsible_call};
pub use places::{FoundPlace, SavedPlace};
pub use random::{Random, mix};
pub use runaways::FaultPolicy;
pub use runtime::Runtime;
pub use states::{CodeExit, CodePosition};
#[cfg(feature = "dap")]
pub use stepping::CallView;
pub use stepping::{Occasion, Stepper};

use crate::compile::Program;
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{Bytecode, FuncId, Hook, Schema};
use crate::settings::MachineSettings;
use crate::source::Set;
use crate::trace::{EventData, EventKind, Kinds, Subject, TraceEvent, Tracer};

/// The most script calls in progress. One more is the fault "Infinite script recursion".
const CALL_DEPTH_MAX: usize = 250;

/// The registers that an op can name, and a few more for a small struct that starts at the last of
/// them. The stack always has this many words from the start of the running frame, so that the
/// interpreter needs no bounds check on a register.
const WINDOW: usize = (1 << 16) + 8;

/// How many more words than it needs the stack is given, so that it seldom has to grow.
const STACK_SLACK: usize = 4096;

/// The function id in the frame of a step or a console line. See `chunks`.
const CHUNK: FuncId = FuncId(u32::MAX);

/// The engine around a VM. The VM holds its host, so each of these is handed the whole VM.
pub trait Host: Sized + 'static {
    /// The object's state code is to go on from `position`, or to stop if that is `None`. Whatever
    /// it was waiting for no longer counts.
    fn set_state_code(vm: &mut Vm<Self>, object: ObjId, position: Option<CodePosition>);

    /// The object has changed its state, or enabled or disabled an event. So an event that did
    /// nothing on it may now have an effect, or the reverse.
    fn dispatch_changed(vm: &mut Vm<Self>, object: ObjId);

    /// A variable that has `hook` is about to be used, and must be brought up to date.
    fn refresh(vm: &mut Vm<Self>, actor: ObjId, hook: Hook);

    /// A variable that has `hook` has been written.
    fn notify(vm: &mut Vm<Self>, actor: ObjId, hook: Hook);

    /// Sends a call of a replicated function to another machine. False if it is to run here.
    fn route(vm: &mut Vm<Self>, call: StackCall) -> bool;

    /// Decides what becomes of a call of a `predicted` function, and returns its result. The host
    /// runs the body with [`Vm::run_predicted_body`].
    fn predict(vm: &mut Vm<Self>, call: StackCall) -> bool;

    /// Says what is about to become of a call of a function that the user has asked about.
    fn watched_call(vm: &mut Vm<Self>, call: StackCall, outcome: CallOutcome);
}

/// A script call in progress.
#[derive(Clone, Copy)]
struct Frame {
    function: FuncId,
    /// The index of the next op.
    pc: u32,
    /// Where its registers start in the stack.
    base: u32,
    /// The script's `self`.
    this: ObjId,
}

/// The scripts of one machine: all their values, and the calls that are in progress.
pub struct Vm<H: Host> {
    pub host: H,
    pub heap: Heap,
    pub tracer: Tracer,
    /// Tells this machine and its clones from the machines that have been started afresh.
    pub lineage: u32,
    /// The stream that scripts draw from.
    pub random: Random,
    /// How many fatal faults there have been. To learn whether a call had one, compare the counts
    /// before and after it.
    pub fatal_faults: u64,
    /// The message of the latest of them.
    pub last_fatal_fault: String,
    limits: ScriptLimits,
    /// The settings that it started with, and what scripts have saved since.
    settings: MachineSettings,
    open_packages: settings::OpenPackages,
    /// Even between ticks the scripts hold more than they may. The machine cannot go on.
    pub is_out_of_memory: bool,
    /// Each VM has an `Arc` of its own, or threads would contend for the reference count.
    runtime: Arc<Runtime<H>>,
    /// Clones of `runtime`, to be lent. Each native and slow op needs one beside the borrowed
    /// VM, and an atomic reference count is slow to change.
    spare_runtimes: Vec<Arc<Runtime<H>>>,
    callees: callees::Callees,
    /// The registers of all calls in progress.
    stack: Vec<u32>,
    /// The first register that no call in progress uses. It is exact only outside the fast loop.
    top: usize,
    /// The calls in progress, innermost last. The fast loop takes off the one that it is running,
    /// and puts it back when it stops. It is empty whenever no script is running.
    frames: Vec<Frame>,
    budget: budget::Budget,
    runaways: runaways::Runaways,
    /// A fatal fault is ending all calls in progress, and no new one starts.
    is_aborting: bool,
    /// The code of the step or console line that is running, and the values that it has recorded.
    chunk: Option<Arc<Bytecode>>,
    recorded: Vec<Recorded>,
    states: states::States,
    /// The missing natives that have been warned of.
    missing_natives: Set<FuncId>,
    /// How often each has been called since [`Vm::count_missing_natives`].
    missing_calls: BTreeMap<FuncId, u64>,
    /// `None` unless the program is instrumented.
    observations: Option<Observations>,
    accesses: accesses::AccessLog,
    /// What has run since [`Vm::take_coverage`]. It stays empty unless the program has counters.
    coverage: coverage::RecentCoverage,
    /// What runs now is the effect of a call that the user's code has made on another machine.
    has_users_cause: bool,
}

/// A clone is a machine of its own that goes on exactly as the original would. Only the program is
/// shared. Its heap is a [fork](Heap::fork), so it refuses the handles that a host program holds to
/// the original's objects.
///
/// Panics while a script is running, since part of that script's state is on Rust's stack.
impl<H: Host + Clone> Clone for Vm<H> {
    fn clone(&self) -> Vm<H> {
        assert!(self.frames.is_empty(), "a VM is cloned only between scripts");
        self.still()
    }
}

impl<H: Host + Clone> Vm<H> {
    /// A copy of the machine as it is now, even in the middle of a script, to be looked at. It has
    /// the registers of the calls in progress, but cannot go on with those calls.
    pub fn still(&self) -> Vm<H> {
        Vm {
            host: self.host.clone(),
            heap: self.heap.fork(),
            tracer: self.tracer.clone(),
            random: self.random.clone(),
            last_fatal_fault: self.last_fatal_fault.clone(),
            settings: self.settings.clone(),
            open_packages: self.open_packages.clone(),
            runtime: Arc::new(Runtime::clone(&self.runtime)),
            spare_runtimes: Vec::new(),
            callees: self.callees.clone(),
            stack: self.stack.clone(),
            frames: Vec::new(),
            // Each entry from the engine starts with a full budget.
            budget: budget::Budget::new(self.limits),
            runaways: self.runaways.clone(),
            chunk: self.chunk.clone(),
            recorded: self.recorded.clone(),
            states: self.states.clone(),
            missing_natives: self.missing_natives.clone(),
            missing_calls: self.missing_calls.clone(),
            observations: self.observations.clone(),
            accesses: self.accesses.clone(),
            coverage: self.coverage.clone(),
            ..*self
        }
    }
}

impl<H: Host> Vm<H> {
    /// A machine that starts from the program's class defaults, and traces the events of `kinds`.
    pub fn new(
        runtime: &Runtime<H>,
        host: H,
        seed: u64,
        kinds: Kinds,
        limits: ScriptLimits,
    ) -> Vm<H> {
        let mut heap = runtime.program.image.fork();
        heap.set_limit(limits.memory_bytes);
        Vm {
            host,
            lineage: heap.identity,
            heap,
            limits,
            settings: MachineSettings::default(),
            open_packages: settings::OpenPackages::default(),
            last_fatal_fault: String::new(),
            tracer: Tracer::new(kinds),
            random: Random::new(seed),
            fatal_faults: 0,
            is_out_of_memory: false,
            observations: runtime.program.schema.is_instrumented.then(Default::default),
            callees: runtime.callees.clone(),
            runtime: Arc::new(runtime.clone()),
            spare_runtimes: Vec::new(),
            stack: vec![0; WINDOW + STACK_SLACK],
            top: 0,
            frames: Vec::new(),
            budget: budget::Budget::new(limits),
            runaways: runaways::Runaways::default(),
            is_aborting: false,
            chunk: None,
            recorded: Vec::new(),
            states: states::States::default(),
            missing_natives: Set::default(),
            missing_calls: BTreeMap::new(),
            accesses: accesses::AccessLog::default(),
            coverage: coverage::RecentCoverage::new(runtime.program.counters.len()),
            has_users_cause: false,
        }
    }

    pub fn schema(&self) -> &Schema {
        &self.heap.schema
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.runtime.program
    }

    /// Traces an event of `object`. `data` is called only if someone listens to `kind`, which
    /// must be the kind of what it returns.
    #[inline]
    pub fn trace(&mut self, kind: EventKind, object: ObjId, data: impl FnOnce(&Heap) -> EventData) {
        if self.tracer.admits(kind) {
            self.trace_admitted(kind, object, data);
        }
    }

    #[inline(never)]
    fn trace_admitted(
        &mut self,
        kind: EventKind,
        object: ObjId,
        data: impl FnOnce(&Heap) -> EventData,
    ) {
        let (actor, is_mine) = (self.name_in_trace(object), self.is_mine(object));
        let subject = Subject::of(&self.heap, object);
        let event = TraceEvent::new(actor, subject, is_mine, data(&self.heap));
        debug_assert_eq!(event.kind(), kind, "an event must be of the kind that was admitted");
        self.push_event(event);
    }

    fn name_in_trace(&self, object: ObjId) -> String {
        if object == ObjId::NONE { String::new() } else { self.heap.name_text(object).into_owned() }
    }

    /// Traces an event that the tracer has admitted. In an instrumented program it also notes which
    /// script led to the event, if that is one that `explore` compares.
    pub fn push_event(&mut self, mut event: TraceEvent) {
        if self.observations.is_some()
            && matches!(event.kind(), EventKind::State | EventKind::Event | EventKind::Sound)
        {
            event.place = self.responsible_frame().map(|frame| self.place_of(frame));
        }
        self.tracer.push(event);
    }

    /// The actor on whose behalf `this` runs: itself, or the nearest one among the callers.
    fn acting_actor(&self, this: ObjId) -> ObjId {
        let mut candidates =
            std::iter::once(this).chain(self.frames.iter().rev().map(|frame| frame.this));
        candidates
            .find(|&object| self.heap.header(object).flags.contains(ObjectFlags::ACTOR))
            .unwrap_or(this)
    }

    /// The function that called the running native, or `None` if a step or the engine did.
    pub fn caller(&self) -> Option<FuncId> {
        self.frames.last().map(|frame| frame.function).filter(|&function| function != CHUNK)
    }

    /// Whom the trace names for what the innermost running script does, leaving aside the
    /// functions of `helper`.
    pub fn actor_calling(&self, helper: ObjId) -> Option<ObjId> {
        let frame = self.frames.iter().rfind(|frame| frame.this != helper)?;
        Some(self.acting_actor(frame.this))
    }

    /// Where the innermost running script is.
    pub fn current_place(&self) -> Option<crate::trace::ScriptPlace> {
        self.frames.last().map(|frame| self.place_of(frame))
    }

    /// Makes room for a frame at `base`.
    #[inline]
    fn reserve(&mut self, base: usize) {
        if self.stack.len() < base + WINDOW {
            self.stack.resize(base + WINDOW + STACK_SLACK, 0);
        }
    }
}
