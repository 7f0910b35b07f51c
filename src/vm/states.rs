//! Changes of state, and running state code up to its next wait.
//!
//! State code has no locals, so a wait is only a position, which the host keeps.

use super::{Frame, Host, Vm, work};
use crate::heap::ObjId;
use crate::schema::{CallFlags, FuncId, StateId};
use crate::source::Name;
use crate::trace::Kind;

/// A place in the code of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Default)]
pub struct States {
    /// The `EndState` and `BeginState` calls in progress.
    transitions: Vec<Transition>,
    /// The object whose state code is running.
    running: ObjId,
    pub exit: CodeExit,
    pub is_waiting: bool,
}

#[derive(Clone)]
struct Transition {
    object: ObjId,
    /// The object is still in the state whose `EndState` this is.
    is_leaving: bool,
    /// A `GotoState` inside the event has taken over.
    is_superseded: bool,
}

impl<H: Host> Vm<H> {
    /// The script's `GotoState`. No `state` means the present one.
    pub fn goto_state(&mut self, object: ObjId, state: Option<Name>, label: Name) {
        if !self.heap.is_live(object) {
            return;
        }
        self.charge_work(work::ENGINE_CALL);
        let current = self.heap.header(object).state;
        let target = state.map(|state| self.find_state(object, state));
        for transition in
            self.states.transitions.iter_mut().filter(|transition| transition.object == object)
        {
            transition.is_superseded = true;
        }
        if let Some((state, table)) = target.filter(|&(state, _)| state != current) {
            if !self.end_state(object) || self.is_aborting {
                return;
            }
            self.switch_state(object, state, table);
            if state.is_some() && !self.transition(object, false) {
                return;
            }
        }
        let position =
            self.find_label(object, if label == Name::NONE { Name::BEGIN } else { label });
        self.interrupt(object);
        H::set_state_code(self, object, position);
    }

    /// The state of that name, and its dispatch table.
    fn find_state(&mut self, object: ObjId, name: Name) -> (Option<StateId>, u32) {
        let class = &self.schema()[self.heap.class_of(object)];
        let wanted = if name == Name::AUTO {
            class.auto_state
        } else {
            Some(name).filter(|&name| name != Name::NONE)
        };
        let stateless = (None, class.table);
        match wanted.map(|name| class.states.get(&name)) {
            Some(Some(&(state, table))) => return (Some(state), table),
            Some(None) => self.warn(|heap| format!("State '{}' not found", heap.names.text(name))),
            None => {}
        }
        stateless
    }

    /// Calls `EndState`, unless there is no state or that call is in progress. False if the
    /// event changed the state itself, or destroyed the object.
    pub fn end_state(&mut self, object: ObjId) -> bool {
        let is_leaving = self
            .states
            .transitions
            .iter()
            .any(|transition| transition.object == object && transition.is_leaving);
        self.heap.header(object).state.is_none() || is_leaving || self.transition(object, true)
    }

    fn transition(&mut self, object: ObjId, is_leaving: bool) -> bool {
        let event = if is_leaving { self.runtime.end_state } else { self.runtime.begin_state };
        let Some(event) = event.filter(|&event| self.listens(object, event)) else { return true };
        self.states.transitions.push(Transition { object, is_leaving, is_superseded: false });
        self.fire(object, event, ());
        self.states.transitions.pop().is_some_and(|transition| !transition.is_superseded)
            && self.heap.is_live(object)
    }

    fn switch_state(&mut self, object: ObjId, state: Option<StateId>, table: u32) {
        for transition in
            self.states.transitions.iter_mut().filter(|transition| transition.object == object)
        {
            transition.is_leaving = false;
        }
        self.heap.touch(object);
        let header = self.heap.header_mut(object);
        (header.state, header.table, header.call_flags) =
            (state, table, header.call_flags & !CallFlags::DISABLED);
        self.trace_state(object);
        H::dispatch_changed(self, object);
    }

    /// Traces the state that the object is in.
    pub fn trace_state(&mut self, object: ObjId) {
        self.trace(Kind::State, object, |heap| {
            let state = heap.header(object).state;
            heap.schema.text(state.map_or(Name::NONE, |state| heap.schema[state].name)).to_owned()
        });
    }

    /// The label along the chain of the object's state. A missing one warns, unless it is `Begin`.
    pub(super) fn find_label(&mut self, object: ObjId, label: Name) -> Option<CodePosition> {
        let (schema, state) = (self.schema(), self.heap.header(object).state);
        let found =
            schema.chain(state).filter_map(|state| schema[state].code).find_map(|function| {
                let labels = &self.runtime.program.code[function.0 as usize].labels;
                labels
                    .iter()
                    .find(|&&(name, _)| name == label)
                    .map(|&(_, pc)| CodePosition { function, pc })
            });
        if found.is_none() && state.is_some() && !matches!(label, Name::BEGIN | Name::NONE) {
            self.warn(|heap| format!("Label '{}' not found", heap.names.text(label)));
        }
        found
    }

    /// Ends the object's state code after the present statement, if it is running.
    pub fn interrupt(&mut self, object: ObjId) {
        if self.states.running == object {
            self.states.exit = CodeExit::Interrupted;
        }
    }

    /// For a latent native: suspends the state code that called it.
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

    pub fn is_running_code_of(&self, object: ObjId) -> bool {
        self.states.running == object
    }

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
        self.stack[self.top..]
            [..self.runtime.program.code[position.function.0 as usize].frame_size as usize]
            .fill(0);
    }

    pub fn run_state_code(&mut self, object: ObjId, position: CodePosition) -> CodeExit {
        (self.states.running, self.states.exit, self.states.is_waiting) =
            (object, CodeExit::Ended, false);
        self.execute(Frame {
            function: position.function,
            pc: position.pc,
            base: self.top as u32,
            this: object,
        });
        self.states.running = ObjId::NONE;
        self.states.exit
    }

    /// `Enable` and `Disable`.
    pub(super) fn set_enabled(&mut self, object: ObjId, probe: Name, is_enabled: bool) {
        self.charge_work(work::ENGINE_CALL);
        let bit = CallFlags::probe(self.heap.names.text(probe));
        self.heap.touch(object);
        let call_flags = &mut self.heap.header_mut(object).call_flags;
        *call_flags = if is_enabled { *call_flags & !bit } else { *call_flags | bit };
        H::dispatch_changed(self, object);
    }
}
