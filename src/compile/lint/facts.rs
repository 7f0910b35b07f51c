//! The summary of all bodies that the rules work from.
//!
//! `gather` fills it in, one body at a time. Each body keeps a list of the operations that matter
//! on a network, with the machines that can reach each. Writes are also summed up by variable.

use std::ops::Index;

use super::guards::Machines;
use crate::compile::tree::Dispatch;
use crate::schema::{ClassId, FieldId, FuncId, Origin, RuleId, Schema};
use crate::source::{Name, Set, Span};

#[derive(Default)]
pub struct Facts {
    /// Indexed by [`FuncId`].
    pub bodies: Vec<BodyFacts>,
    /// Indexed by [`FieldId`].
    pub writes: Vec<Writes>,
    /// The classes whose `bNetNotify` some code may set to true.
    pub set_net_notify: Vec<ClassId>,
    /// The classes that assign their own `RemoteRole`.
    pub set_remote_role: Vec<ClassId>,
    /// The classes that start their own timer, on any machine.
    pub start_timer: Vec<ClassId>,
    /// The classes whose timer a client may start. A `Timer` that restarts itself does not count.
    pub start_timer_on_client: Vec<ClassId>,
    /// The classes whose own package the user's code may send to clients.
    pub send_own_package: Vec<ClassId>,
    /// The packages that the user's code may send to clients by name, in lower case.
    pub sent_packages: Set<String>,
    /// The names of the functions that the user's code calls.
    pub called: Set<Name>,
    /// The user's locals and parameters that are an `array<bool>`.
    pub bool_array_locals: Vec<Origin>,
    /// Where the user's code changes the `Length` of an array by other means than `=`.
    pub length_updates: Vec<Origin>,
}

/// What one function, or the code of one state, does.
#[derive(Clone, Default)]
pub struct BodyFacts {
    /// The body is missing, has no statement, or only returns the zero value.
    pub is_empty: bool,
    /// In the order of evaluation.
    pub facts: Vec<Fact>,
    /// For the condition of a replication statement: the machines on which it may be true.
    pub may_hold_on: Machines,
    /// The body calls `GetLocalPlayerController`, which suggests that it is meant for clients.
    pub asks_for_local_player: bool,
    /// The body assigns `RemoteRole` or `bTearOff` through a reference, so it may be keeping an
    /// actor that it spawns from being replicated.
    pub unlinks_other_actor: bool,
}

/// One operation at one place in a body.
#[derive(Clone, Copy)]
pub struct Fact {
    pub operation: Operation,
    /// Which machines get this far, if they run the body at all.
    pub on: Machines,
    pub span: Span,
}

/// Something that code does. `Call` and `Enter` make up the call graph, so they are kept for every
/// actor's code. The rest are kept only for the user's code.
#[derive(Clone, Copy)]
pub enum Operation {
    /// Calls a script function on `self` or `Super`.
    Call(FuncId, Dispatch),
    /// Sends `self`, or an actor of that class, to a state.
    Enter(Option<ClassId>, Name),
    /// Reads a variable of `self`.
    Read(FieldId),
    /// Writes a variable of `self`, or a part of one.
    Write(FieldId),
    /// Uses the result of a function that a proxy skips, called on `self` or on an actor of that
    /// class.
    UseResult(Option<ClassId>, FuncId),
    /// Calls, on any object, a function that is named as if it went to the server.
    CallServer(FuncId),
    /// Calls `Spawn` with a class literal.
    Spawn(ClassId),
    /// Calls `Spawn` with a variable of `self`, or with an element of one.
    SpawnFrom(FieldId),
    /// Moves `self`, with `Move`, `MoveSmooth` or `SetLocation`.
    Move,
    /// Calls `Rand`, other than for an argument of a native, such as the sound to play.
    DrawNumber,
    /// Compares a replicated variable with `Level.TimeSeconds`, or subtracts one from the other.
    CompareClock(FieldId),
    /// Uses a member of `Level.Game`.
    UseGame,
    ReadControllerList,
}

/// How a variable, or any part of it, is written.
#[derive(Clone, Copy, Default)]
pub struct Writes {
    /// The first write in non-simulated code or a server-only place.
    pub on_server: Option<Origin>,
    /// There is a write anywhere else.
    pub on_client: bool,
    /// One of those stores a literal zero, false or empty value.
    pub is_cleared_on_client: bool,
    /// One of those is outside `predicted` functions.
    pub is_unpredicted_on_client: bool,
    /// There is a write of the form `Other.Variable = ...`, in a class that clients may run too.
    pub through_reference: bool,
    /// The first write of a value made from `Level.TimeSeconds`.
    pub from_clock: Option<Origin>,
}

impl Facts {
    pub fn new(schema: &Schema) -> Facts {
        Facts {
            bodies: vec![BodyFacts::default(); schema.functions.len()],
            writes: vec![Writes::default(); schema.fields.len()],
            ..Facts::default()
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = FuncId> + use<> {
        (0..self.bodies.len() as u32).map(FuncId)
    }

    /// The machines that may send a variable or a call that has this `rule`: those on which its
    /// condition may be true. There are none for what is not replicated.
    pub fn senders(&self, schema: &Schema, rule: Option<RuleId>) -> Machines {
        rule.map_or(Machines::empty(), |rule| self[schema[rule].condition].may_hold_on)
    }
}

impl BodyFacts {
    /// What it does on `machine`.
    pub fn on(&self, machine: Machines) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(move |fact| fact.on.contains(machine))
    }
}

impl Index<FuncId> for Facts {
    type Output = BodyFacts;
    fn index(&self, function: FuncId) -> &BodyFacts {
        &self.bodies[function.0 as usize]
    }
}

impl Index<FieldId> for Facts {
    type Output = Writes;
    fn index(&self, field: FieldId) -> &Writes {
        &self.writes[field.0 as usize]
    }
}
