//! Runs bytecode on a heap: calls, states, faults, and the natives of `Core`.
//!
//! The VM knows nothing of time, roles or other machines. It asks its [`Host`].

mod budget;
mod calls;
mod faults;
mod fields;
mod library;
mod natives;
mod observations;
mod plain;
mod random;
mod run;
mod runaways;
mod slow;
mod states;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use budget::{ScriptLimits, work};
pub use calls::{Call, Event};
pub use natives::{Native, Natives, Out};
pub use observations::{LineCause, Loss, Observation, Observations, ScriptPlace};
pub use random::{Random, mix};
pub use runaways::FaultPolicy;
pub use states::{CodeExit, CodePosition};

use crate::compile::Program;
use crate::heap::{Heap, ObjId, ObjectFlags, Value};
use crate::schema::{Bytecode, CallFlags, ClassId, FuncId, Hook, Schema, Type};
use crate::source::{Set, Span};
use crate::trace::{self, Detail, Kind, Kinds, Tracer};

/// The most script calls in progress.
const CALL_DEPTH_MAX: usize = 250;

/// The registers that an op can name, and a few more for the small structs that start at the last of
/// them. The stack always has so many above the running frame.
const WINDOW: usize = (1 << 16) + 8;

/// Stands for the running step or console line.
const CHUNK: FuncId = FuncId(u32::MAX);

/// The engine around a VM.
pub trait Host: Sized + 'static {
    /// The object's state code is to go on from `position`, or stop, whatever it was waiting for.
    fn set_state_code(vm: &mut Vm<Self>, object: ObjId, position: Option<CodePosition>);

    /// Calls on the object may now reach other functions.
    fn dispatch_changed(vm: &mut Vm<Self>, object: ObjId);

    /// A hooked variable of an actor is about to be used.
    fn refresh(vm: &mut Vm<Self>, actor: ObjId, hook: Hook);

    /// A hooked variable of an actor has been written.
    fn notify(vm: &mut Vm<Self>, actor: ObjId, hook: Hook);

    /// Sends a call of a replicated function to another machine. False if it is to run here.
    fn route(vm: &mut Vm<Self>, call: Call) -> bool;

    /// Decides what becomes of a call of a `predicted` function, and gives its result. Its body
    /// is run with [`Vm::run_predicted_body`].
    fn predict(vm: &mut Vm<Self>, call: Call) -> bool;
}

/// A program with its natives bound. All VMs that run it share its parts.
pub struct Runtime<H: Host> {
    pub program: Arc<Program>,
    pub policy: FaultPolicy,
    /// By function.
    natives: Arc<[Option<Native<H>>]>,
    /// By class: whether `new` makes one, and no script runs for that.
    is_plainly_made: Arc<[bool]>,
    begin_state: Option<Event<()>>,
    end_state: Option<Event<()>>,
    created: Option<Event<()>>,
}

impl<H: Host> Runtime<H> {
    /// Binds `natives`, and those of `Core`, by name. Those in `chosen` come last.
    pub fn new(
        program: Arc<Program>,
        mut natives: Natives<H>,
        chosen: Vec<(FuncId, Native<H>)>,
    ) -> Runtime<H> {
        library::register(&mut natives);
        let schema = &program.schema;
        let event = |name| Event::bind(schema, schema.core.object, name);
        let created = event("Created");
        let is_silent = |class: ClassId| {
            created.is_none_or(|created| {
                !created.has_effect(&program, schema[class].table, CallFlags::SPECIAL)
            })
        };
        let is_plainly_made = schema
            .class_ids()
            .map(|class| schema.is_concrete(class) && !schema.is_actor(class) && is_silent(class));
        let mut natives = natives.bind(schema);
        chosen
            .into_iter()
            .for_each(|(function, native)| natives[function.0 as usize] = Some(native));
        Runtime {
            policy: FaultPolicy::GoOn,
            natives: natives.into(),
            is_plainly_made: is_plainly_made.collect(),
            begin_state: event("BeginState"),
            end_state: event("EndState"),
            created,
            program,
        }
    }
}

impl<H: Host> Clone for Runtime<H> {
    fn clone(&self) -> Runtime<H> {
        let (program, natives, is_plainly_made) =
            (self.program.clone(), self.natives.clone(), self.is_plainly_made.clone());
        Runtime { program, natives, is_plainly_made, ..*self }
    }
}

/// A script call in progress.
#[derive(Clone, Copy)]
struct Frame {
    function: FuncId,
    /// The next op.
    pc: u32,
    /// Where its registers start in the stack.
    base: u32,
    this: ObjId,
}

pub struct Vm<H: Host> {
    pub host: H,
    pub heap: Heap,
    pub tracer: Tracer,
    pub random: Random,
    /// How many fatal faults there have been.
    pub fatal_faults: u64,
    /// What the latest of them was.
    pub last_fatal_fault: String,
    limits: ScriptLimits,
    /// Even between ticks the scripts hold more than they may. The machine cannot go on.
    pub is_out_of_memory: bool,
    /// Its own, so that threads do not fight over the count of references.
    runtime: Arc<Runtime<H>>,
    stack: Vec<u32>,
    /// The first register that no call in progress uses.
    top: usize,
    /// The calls that wait for another call, or for a native, to return.
    frames: Vec<Frame>,
    budget: budget::Budget,
    runaways: runaways::Runaways,
    /// A fatal fault is ending all calls in progress, and no new one starts.
    is_aborting: bool,
    chunk: Option<Arc<Bytecode>>,
    recorded: Vec<Recorded>,
    states: states::States,
    /// The natives that have been warned of, and the calls of those that have not been counted yet.
    missing_natives: Set<FuncId>,
    missing_calls: BTreeMap<FuncId, u64>,
    /// `None` unless the program is instrumented.
    observations: Option<observations::Observations>,
}

/// A clone is a machine of its own that goes on exactly as the original would. Only the program is
/// shared. Its heap is a [fork](Heap::fork), so it refuses the handles that a host program holds to
/// the original's objects.
///
/// Panics while a script is running, since part of that script's state is on Rust's stack.
impl<H: Host + Clone> Clone for Vm<H> {
    fn clone(&self) -> Vm<H> {
        assert!(self.frames.is_empty(), "a VM is cloned only between scripts");
        Vm {
            host: self.host.clone(),
            heap: self.heap.fork(),
            tracer: self.tracer.clone(),
            random: self.random.clone(),
            last_fatal_fault: self.last_fatal_fault.clone(),
            runtime: Arc::new(Runtime::clone(&self.runtime)),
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
            ..*self
        }
    }
}

/// A value that an `expect` computed on its way.
#[derive(Clone)]
pub struct Recorded {
    pub span: Span,
    pub text: String,
}

/// What a chunk gave.
pub struct Outcome {
    /// `None` after a fatal fault, or if it has no value. With its text.
    pub value: Option<(Value, String)>,
    pub recorded: Vec<Recorded>,
}

impl<H: Host> Vm<H> {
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
            heap,
            limits,
            last_fatal_fault: String::new(),
            tracer: Tracer::new(kinds),
            random: Random::new(seed),
            fatal_faults: 0,
            is_out_of_memory: false,
            observations: runtime.program.schema.is_instrumented.then(Default::default),
            runtime: Arc::new(runtime.clone()),
            stack: vec![0; WINDOW + 4096],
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
        }
    }

    /// Restarts the random numbers that scripts draw, as if the VM had been made with `seed`.
    pub fn reseed(&mut self, seed: u64) {
        self.random = Random::new(seed);
    }

    pub fn schema(&self) -> &Schema {
        &self.heap.schema
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.runtime.program
    }

    /// Traces something that happened to `object`. `text` is called only if anyone listens.
    #[inline]
    pub fn trace(&mut self, kind: Kind, object: ObjId, text: impl FnOnce(&Heap) -> String) {
        self.trace_with(kind, object, Detail::None, text);
    }

    #[inline]
    pub fn trace_with(
        &mut self,
        kind: Kind,
        object: ObjId,
        detail: Detail,
        text: impl FnOnce(&Heap) -> String,
    ) {
        if self.tracer.admits(kind) {
            let actor = if object == ObjId::NONE {
                String::new()
            } else {
                self.heap.name_text(object).into_owned()
            };
            self.push_event(trace::Event { kind, actor, text: text(&self.heap), detail });
        }
    }

    /// For an event that the tracer has admitted.
    pub fn push_event(&mut self, event: trace::Event) {
        if matches!(event.kind, Kind::State | Kind::Event | Kind::Sound) {
            self.observe(|_| {
                Observation::Line(
                    event.kind,
                    event.actor.clone(),
                    event.text.clone(),
                    LineCause::Script,
                )
            });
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

    /// The function that called the running native; `None` for a step or the engine.
    pub fn caller(&self) -> Option<FuncId> {
        self.frames.last().map(|frame| frame.function).filter(|&function| function != CHUNK)
    }

    /// Runs a step or a console line as a function of `this`. `externs` are registers to fill.
    pub fn run_chunk(
        &mut self,
        code: &Arc<Bytecode>,
        returns: Type,
        this: ObjId,
        externs: &[(u32, ObjId)],
    ) -> Outcome {
        let (base, faults) = (self.top, self.fatal_faults);
        self.reserve(base);
        externs
            .iter()
            .for_each(|&(register, object)| self.stack[base + register as usize] = object.0);
        let outer = self.chunk.replace(code.clone());
        self.execute(Frame { function: CHUNK, pc: 0, base: base as u32, this });
        self.chunk = outer;
        let words = &self.stack[base..];
        let value = (self.fatal_faults == faults && !self.is_halted() && returns != Type::Void)
            .then(|| (self.heap.load(returns, words), self.show(returns, words)));
        Outcome { value, recorded: std::mem::take(&mut self.recorded) }
    }

    /// A value as a person would want to see it: floats in full, and actors by name.
    pub fn show(&self, ty: Type, words: &[u32]) -> String {
        let mut text = String::new();
        match ty {
            Type::Float => text = format!("{:?}", f32::from_bits(words[0])),
            Type::Name => text = format!("'{}'", self.heap.cast_text(ty, words)),
            Type::Object(_) if self.heap.is_live(ObjId(words[0])) => {
                text = self.heap.name_text(ObjId(words[0])).into_owned()
            }
            _ => self.heap.write_literal(&mut text, ty, words),
        }
        text
    }

    /// Collects garbage if enough has piled up. Only when no script is running, so destroyed
    /// actors go too.
    pub fn collect_between_ticks(&mut self) {
        if self.heap.wants_full_collection() {
            self.heap.collect(&[], &[], false);
            self.is_out_of_memory = self.heap.bytes() > self.limits.memory_bytes;
        }
    }

    /// What to say of a machine that [`Vm::is_out_of_memory`].
    pub fn memory_complaint(&self) -> String {
        format!(
            "scripts hold more than {} MB",
            (self.limits.memory_bytes as f64 / f64::from(1 << 20) * 100.0).round() / 100.0
        )
    }

    /// Collects garbage while script is running.
    ///
    /// Whatever a script copies into a new string or array brings a collection nearer. So this is
    /// where it pays for those bytes, and the ops that copy them count nothing.
    fn collect_now(&mut self) {
        self.charge_work(self.heap.work_since_collection());
        let roots: Vec<ObjId> = self.frames.iter().map(|frame| frame.this).collect();
        self.heap.collect(&self.stack[..self.top], &roots, true);
    }

    /// Makes room for a frame at `base`.
    #[inline]
    fn reserve(&mut self, base: usize) {
        if self.stack.len() < base + WINDOW {
            self.stack.resize(base + WINDOW + 4096, 0);
        }
    }
}
