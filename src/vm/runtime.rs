//! A program with its natives bound, ready for any number of VMs to run.
//!
//! Binding looks up hundreds of names, so it is done once and not for each machine. Nothing in a
//! runtime changes while scripts run, and a clone shares all its tables.

use std::sync::Arc;

use super::callees::Callees;
use super::{FaultPolicy, Host, Native, Natives, ScriptEvent, Stepper};
use crate::compile::Program;
use crate::schema::{CallFlags, ClassId, Flags, FuncId};

pub struct Runtime<H: Host> {
    pub program: Arc<Program>,
    pub policy: FaultPolicy,
    /// The debugger that follows the scripts, and the number by which it knows this machine.
    pub stepper: Option<(Arc<dyn Stepper<H>>, usize)>,
    /// By function: its native, if it is one that we have.
    pub(super) natives: Arc<[Option<Native<H>>]>,
    /// The table that each VM starts with.
    pub(super) callees: Callees,
    /// By class: whether `new` can make one without warning, running script or reading settings,
    /// so that the interpreter need not leave its loop.
    pub(super) is_plainly_made: Arc<[bool]>,
    /// The events of `Object` that the VM itself calls. A game's `Core` may lack any of them.
    pub(super) begin_state: Option<ScriptEvent<()>>,
    pub(super) end_state: Option<ScriptEvent<()>>,
    pub(super) created: Option<ScriptEvent<()>>,
}

impl<H: Host> Runtime<H> {
    /// Binds `natives`, and those of `Core`, to their declarations by name. `overrides` are bound
    /// already, and take the place of any other native of the same function.
    pub fn new(
        program: Arc<Program>,
        mut natives: Natives<H>,
        overrides: Vec<(FuncId, Native<H>)>,
    ) -> Runtime<H> {
        let schema = &program.schema;
        natives.add_those_of_core();
        let mut natives = natives.bind(schema);
        for (function, native) in overrides {
            natives[function.0 as usize] = Some(native);
        }
        let event = |name| ScriptEvent::bind(schema, schema.core.object, name);
        let created = event("Created");
        let is_plainly_made = |class: ClassId| {
            let runs_script = created.is_some_and(|created| {
                created.has_effect(&program, schema[class].table, CallFlags::SPECIAL)
            });
            let has_settings = schema[class].flags.contains(Flags::PER_OBJECT_CONFIG);
            schema.is_concrete(class) && !schema.is_actor(class) && !runs_script && !has_settings
        };
        Runtime {
            policy: FaultPolicy::GoOn,
            stepper: None,
            natives: natives.into(),
            callees: Callees::new(&program),
            is_plainly_made: schema.class_ids().map(is_plainly_made).collect(),
            begin_state: event("BeginState"),
            end_state: event("EndState"),
            created,
            program,
        }
    }

    pub fn has_native(&self, function: FuncId) -> bool {
        self.natives[function.0 as usize].is_some()
    }
}

// Deriving this would ask for `H: Clone`.
impl<H: Host> Clone for Runtime<H> {
    fn clone(&self) -> Runtime<H> {
        Runtime {
            program: self.program.clone(),
            stepper: self.stepper.clone(),
            natives: self.natives.clone(),
            callees: self.callees.clone(),
            is_plainly_made: self.is_plainly_made.clone(),
            ..*self
        }
    }
}
