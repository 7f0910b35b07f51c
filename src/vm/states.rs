//! Changes of state, and running state code up to its next wait.
//!
//! A state is two things. It overrides functions, and for that each state of each class has a
//! dispatch table, so a change of state swaps one index in the object's header. It may also have
//! **state code**, which runs like a coroutine and waits in latent calls such as `Sleep`. State
//! code has no locals, so a wait is only a [`CodePosition`], which the host keeps.
//!
//! The hard part is that `EndState` and `BeginState` may themselves call `GotoState`. The innermost
//! call then wins, and each one around it stops as soon as its event returns.

use super::state_cache::KnownChanges;
use super::{Frame, Host, ScriptEvent, Vm, work};
use crate::heap::ObjId;
use crate::schema::{CallFlags, FuncId, StateId};
use crate::source::Name;
use crate::trace::{EventData, EventKind};

/// A place in the code of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CodePosition {
    pub(super) function: FuncId,
    pub(super) pc: u32,
}

/// Why state code stopped running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeExit {
    /// It came to its end, to `stop`, or to a fatal fault.
    #[default]
    Ended,
    /// It was replaced by `GotoState`, or its actor was destroyed.
    Interrupted,
    /// A latent call has begun a wait, after which it goes on here.
    Waiting(CodePosition),
}

/// The changes of state that are in progress, and the state code that is running.
#[derive(Clone, Default)]
pub struct States {
    /// The `EndState` and `BeginState` calls in progress, innermost last.
    transitions: Vec<Transition>,
    /// The object whose state code is running.
    running: ObjId,
    /// What [`Vm::run_state_code`] is going to return.
    pub exit: CodeExit,
    /// A latent native has asked for a wait, which the op after its call begins.
    pub is_waiting: bool,
    pub known_changes: KnownChanges,
}

/// A call of `EndState` or `BeginState`.
#[derive(Clone)]
struct Transition {
    object: ObjId,
    /// The object is still in the state whose `EndState` this is.
    is_leaving: bool,
    /// A `GotoState` inside the event has taken over.
    is_superseded: bool,
}

impl States {
    /// Whether the running state code must end at its next checkpoint.
    #[inline(always)]
    pub fn is_interrupted(&self) -> bool {
        self.exit == CodeExit::Interrupted
    }

    /// Whether a latent native has asked for a wait. The code then goes on at `pc` of `function`.
    #[inline(always)]
    pub fn begins_wait(&mut self, function: FuncId, pc: u32) -> bool {
        let is_waiting = std::mem::take(&mut self.is_waiting);
        if is_waiting {
            self.exit = CodeExit::Waiting(CodePosition { function, pc });
        }
        is_waiting
    }

    fn transitions_of(&mut self, object: ObjId) -> impl Iterator<Item = &mut Transition> {
        self.transitions.iter_mut().filter(move |transition| transition.object == object)
    }
}

impl<H: Host> Vm<H> {
    /// The script's `GotoState`. No `state` means the present one. Going to the present state calls
    /// no event, but does restart the state code at `label`.
    pub fn goto_state(&mut self, object: ObjId, state: Option<Name>, label: Name) {
        if !self.heap.is_live(object) {
            return;
        }
        self.charge_work(work::ENGINE_CALL);
        // Most changes call no event, and take this short way. See `state_cache`.
        if let (Some(name), Name::NONE) = (state, label)
            && self.states.transitions.is_empty()
            && !self.is_aborting
            && let Some(change) = self.silent_change(object, name)
        {
            if Some(change.state) != self.heap.header(object).state {
                self.switch_state(object, Some(change.state), change.table);
            }
            self.interrupt(object);
            H::set_state_code(self, object, change.begin);
        } else {
            self.goto_state_with_events(object, state, label);
        }
    }

    /// The general case, in which `EndState` and `BeginState` may run.
    #[inline(never)]
    fn goto_state_with_events(&mut self, object: ObjId, state: Option<Name>, label: Name) {
        let current = self.heap.header(object).state;
        let target = state.map(|state| self.find_state(object, state));
        for transition in self.states.transitions_of(object) {
            transition.is_superseded = true;
        }
        if let Some((state, table)) = target
            && state != current
        {
            if !self.end_state(object) || self.is_aborting {
                return;
            }
            self.switch_state(object, state, table);
            if state.is_some() && !self.fire_transition(object, self.runtime.begin_state, false) {
                return;
            }
        }
        let label = if label == Name::NONE { Name::BEGIN } else { label };
        let position = self.find_label(object, label);
        self.interrupt(object);
        H::set_state_code(self, object, position);
    }

    /// The state of that name, and its dispatch table. An unknown name warns, and means no state.
    fn find_state(&mut self, object: ObjId, name: Name) -> (Option<StateId>, u32) {
        let class = &self.schema()[self.heap.class_of(object)];
        let no_state = (None, class.table);
        let wanted = match name {
            Name::AUTO => class.auto_state,
            Name::NONE => None,
            _ => Some(name),
        };
        let Some(wanted) = wanted else { return no_state };
        if let Some(&(state, table)) = class.states.get(&wanted) {
            return (Some(state), table);
        }
        self.warn(|heap| format!("State '{}' not found", heap.names.text(name)));
        no_state
    }

    /// Calls `EndState`, unless there is no state or that call is in progress. Returns false if the
    /// event changed the state itself, or destroyed the object.
    #[inline(always)]
    pub fn end_state(&mut self, object: ObjId) -> bool {
        let is_leaving = self.states.transitions_of(object).any(|transition| transition.is_leaving);
        if is_leaving || self.heap.header(object).state.is_none() {
            return true;
        }
        self.fire_transition(object, self.runtime.end_state, true)
    }

    /// Calls `EndState` or `BeginState`, and returns whether the change of state is to go on.
    #[inline(always)]
    fn fire_transition(
        &mut self,
        object: ObjId,
        event: Option<ScriptEvent<()>>,
        is_leaving: bool,
    ) -> bool {
        let Some(event) = event.filter(|&event| self.listens(object, event)) else { return true };
        self.states.transitions.push(Transition { object, is_leaving, is_superseded: false });
        self.fire(object, event, ());
        let transition = self.states.transitions.pop().expect("transitions nest");
        !transition.is_superseded && self.heap.is_live(object)
    }

    /// Puts the object in a state, with no event. That also enables all that was disabled.
    #[inline(always)]
    fn switch_state(&mut self, object: ObjId, state: Option<StateId>, table: u32) {
        for transition in self.states.transitions_of(object) {
            transition.is_leaving = false;
        }
        self.heap.touch(object);
        let header = self.heap.header_mut(object);
        header.state = state;
        header.table = table;
        header.call_flags &= !CallFlags::DISABLED;
        self.trace_state(object);
        H::dispatch_changed(self, object);
    }

    /// Traces the state that the object is in.
    pub fn trace_state(&mut self, object: ObjId) {
        self.trace(EventKind::State, object, |heap| EventData::State(heap.header(object).state));
    }

    /// Finds a label in the object's state, or in a state that it inherits from. A missing one
    /// warns, unless it is `Begin`, which a state need not have.
    pub(super) fn find_label(&mut self, object: ObjId, label: Name) -> Option<CodePosition> {
        let state = self.heap.header(object).state;
        let found = self.label_of(state, label);
        if found.is_none() && state.is_some() && !matches!(label, Name::BEGIN | Name::NONE) {
            self.warn(|heap| format!("Label '{}' not found", heap.names.text(label)));
        }
        found
    }

    /// As [`Vm::find_label`], for any state and with no warning.
    pub(super) fn label_of(&self, state: Option<StateId>, label: Name) -> Option<CodePosition> {
        let schema = self.schema();
        let find_in = |function: FuncId| {
            let labels = &self.runtime.program.code(function).labels;
            let &(_, pc) = labels.iter().find(|&&(name, _)| name == label)?;
            Some(CodePosition { function, pc })
        };
        schema.chain(state).filter_map(|state| schema[state].code).find_map(find_in)
    }

    /// Ends the object's state code after the present statement, if it is running.
    pub fn interrupt(&mut self, object: ObjId) {
        if self.states.running == object {
            self.states.exit = CodeExit::Interrupted;
        }
    }

    /// Suspends the running state code once the latent native that calls this has returned.
    pub fn begin_wait(&mut self) {
        self.states.is_waiting = true;
    }

    /// The object whose state code is running and has not been replaced, and where it would go on.
    pub fn running_code(&self) -> Option<(ObjId, CodePosition)> {
        let is_running =
            self.states.running != ObjId::NONE && self.states.exit != CodeExit::Interrupted;
        let frame = self.frames.first().filter(|_| is_running)?;
        Some((frame.this, CodePosition { function: frame.function, pc: frame.pc }))
    }

    /// Whether the object's state code is on the stack, even if it has been interrupted.
    pub fn is_running_code_of(&self, object: ObjId) -> bool {
        self.states.running == object
    }

    /// How the running state code would end, to be put back with [`Vm::set_code_exit`].
    pub fn code_exit(&self) -> CodeExit {
        self.states.exit
    }

    /// Takes back an interruption of the running state code, when its cause has been undone.
    pub fn set_code_exit(&mut self, exit: CodeExit) {
        self.states.exit = exit;
    }

    /// Zeroes the temporaries of state code that is about to run, so that it can also go on from
    /// just after a call, as if that had returned false.
    pub fn clear_temporaries(&mut self, position: CodePosition) {
        self.reserve(self.top);
        let size = self.runtime.program.code(position.function).frame_size as usize;
        self.stack[self.top..][..size].fill(0);
    }

    /// Runs the object's state code from `position` until it waits, ends or is interrupted.
    pub fn run_state_code(&mut self, object: ObjId, position: CodePosition) -> CodeExit {
        self.states.running = object;
        self.states.exit = CodeExit::Ended;
        self.states.is_waiting = false;
        let CodePosition { function, pc } = position;
        self.execute(Frame { function, pc, base: self.top as u32, this: object });
        self.states.running = ObjId::NONE;
        self.states.exit
    }

    /// The script's `Enable` and `Disable`. A **probe** is one of the events that can be disabled,
    /// such as `Tick`. For any other name this does nothing.
    pub(super) fn set_enabled(&mut self, object: ObjId, probe: Name, is_enabled: bool) {
        self.charge_work(work::ENGINE_CALL);
        let bit = CallFlags::probe(self.heap.names.text(probe));
        self.heap.touch(object);
        let call_flags = &mut self.heap.header_mut(object).call_flags;
        *call_flags = if is_enabled { *call_flags & !bit } else { *call_flags | bit };
        H::dispatch_changed(self, object);
    }
}
