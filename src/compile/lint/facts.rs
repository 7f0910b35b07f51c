//! What is kept of the bodies, once their trees are gone.

use std::ops::Index;

use super::guards::Machines;
use crate::compile::tree::Dispatch;
use crate::schema::{ClassId, FieldId, FuncId, Origin, Schema};
use crate::source::{Name, Span};

#[derive(Default)]
pub struct Facts {
    /// By [`FuncId`].
    pub bodies: Vec<Body>,
    /// By [`FieldId`].
    pub writes: Vec<Writes>,
    /// The classes whose `bNetNotify` some code may set to true.
    pub set_net_notify: Vec<ClassId>,
    /// The classes that assign their own `RemoteRole`.
    pub set_remote_role: Vec<ClassId>,
    /// The classes that start their timer anywhere, and those whose timer a client may be the first to start.
    pub start_timer: Vec<ClassId>,
    pub start_timer_on_client: Vec<ClassId>,
}

#[derive(Clone, Default)]
pub struct Body {
    /// It is missing, has no statement, or only returns the zero value.
    pub is_empty: bool,
    /// In the order of evaluation.
    pub facts: Vec<Fact>,
    /// For the condition of a replication statement: where it may hold.
    pub holds_on: Machines,
    pub asks_for_local_player: bool,
    /// It assigns `RemoteRole` or `bTearOff` through a reference.
    pub unlinks_another: bool,
}

#[derive(Clone, Copy)]
pub struct Fact {
    pub act: Act,
    /// Which machines get this far, if they run the body at all.
    pub on: Machines,
    pub span: Span,
}

/// `Call` and `Enter` are kept for every actor's code, the rest only for the user's.
#[derive(Clone, Copy)]
pub enum Act {
    /// Calls a script function on `self` or `Super`.
    Call(FuncId, Dispatch),
    /// Sends `self`, or an actor of that class, to a state.
    Enter(Option<ClassId>, Name),
    /// Reads a variable of `self`.
    Read(FieldId),
    /// Writes a variable of `self`, or a part of one.
    Write(FieldId),
    /// Uses the result of a function that a proxy skips, called on `self` or on an actor of that class.
    UseResult(Option<ClassId>, FuncId),
    /// Calls, on any object, a function that is named as if it went to the server.
    CallServer(FuncId),
    /// Calls `Spawn` with a class literal.
    Spawn(ClassId),
    /// Sets a replicated variable against `Level.TimeSeconds`.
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
    pub through_reference: bool,
    /// The first write of a value made from `Level.TimeSeconds`.
    pub from_clock: Option<Origin>,
}

impl Facts {
    pub fn new(schema: &Schema) -> Facts {
        Facts {
            bodies: vec![Body::default(); schema.functions.len()],
            writes: vec![Writes::default(); schema.fields.len()],
            ..Facts::default()
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = FuncId> + use<> {
        (0..self.bodies.len() as u32).map(FuncId)
    }
}

impl Body {
    /// What it does on `machine`.
    pub fn on(&self, machine: Machines) -> impl Iterator<Item = &Fact> {
        self.facts.iter().filter(move |fact| fact.on.contains(machine))
    }
}

impl Index<FuncId> for Facts {
    type Output = Body;
    fn index(&self, function: FuncId) -> &Body {
        &self.bodies[function.0 as usize]
    }
}

impl Index<FieldId> for Facts {
    type Output = Writes;
    fn index(&self, field: FieldId) -> &Writes {
        &self.writes[field.0 as usize]
    }
}
