//! Decides, for one occasion of a run, whether it is a place to stop.
//!
//! The answer does not depend on the direction. Going forwards takes the first such occasion after
//! the present one, and going backwards the last one before it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::inspect::evaluate;
use super::replay::Halt;
use crate::heap::{ObjId, Value};
use crate::scenario::Plan;
use crate::schema::{FieldId, FuncId, FunctionKind};
use crate::sim::Simulation;
use crate::source::{Name, SourceId, Span};
use crate::time::Time;
use crate::vm::{CallView, Occasion};
use crate::world::World;

#[derive(Clone, Copy)]
pub enum Heading {
    Forwards,
    Backwards,
}

/// How far to go, unless a breakpoint comes first. A step names its machine.
#[derive(Clone, Copy)]
pub enum Stride {
    Continue,
    /// To any statement of the user's.
    Entry,
    In(usize),
    Over(usize),
    Out(usize),
}

#[derive(Clone, Default)]
pub struct Breakpoints {
    pub lines: Vec<LineBreakpoint>,
    pub variables: Vec<DataWatch>,
    /// Whether to stop at a fault that the user's code has a part in, and at a failed `expect`.
    pub on_fault: bool,
    pub on_unmet: bool,
}

#[derive(Clone)]
pub struct LineBreakpoint {
    pub id: i64,
    /// The file, and the statement in it.
    pub file: SourceId,
    pub statement: Span,
    pub machine: Option<usize>,
    pub condition: Option<String>,
}

#[derive(Clone, Copy)]
pub struct DataWatch {
    pub machine: usize,
    pub object: ObjId,
    pub field: FieldId,
}

#[derive(Clone)]
pub enum StopCause {
    Entry,
    Step,
    Pause,
    Breakpoint(i64),
    /// A watched variable has changed, to `value`.
    Change {
        story: String,
        value: String,
    },
    /// A fault, a failed `expect`, or a condition that cannot be evaluated.
    Trouble(String),
    /// The call that was searched for has been sent.
    Sent,
}

/// The call from which a step starts.
#[derive(Clone, Copy)]
struct StepStart {
    machine: usize,
    depth: usize,
    /// The outermost call, and the world's time. Together they tell one event from the next.
    root: (Option<FuncId>, ObjId),
    time: Time,
}

impl StepStart {
    /// There is none if no script is running at `halt`.
    fn at(halt: &Halt) -> Option<StepStart> {
        let root = halt.calls.last()?;
        Some(StepStart {
            machine: halt.machine,
            depth: halt.calls.len(),
            root: (root.place.function, root.this),
            time: halt.worlds[halt.machine].as_ref()?.now(),
        })
    }
}

/// What one search looks for, and what it has to remember from one occasion to the next.
#[derive(Clone)]
pub struct Goal {
    breakpoints: Breakpoints,
    stride: Stride,
    from: Option<StepStart>,
    interrupt: Arc<AtomicBool>,
    /// A machine, and the names of an actor and a function whose call it sends.
    pub sent_call: Option<(usize, String, Name)>,
    /// Instants after this time are passed over.
    pub deadline: Option<Time>,
    is_past_deadline: bool,
    plan: Option<Arc<Plan>>,
    /// The last value of each watched variable, as text.
    values: Vec<Option<String>>,
}

impl DataWatch {
    /// The variable's value as text, if its object is in `world`.
    pub fn text_in(self, world: &World) -> Option<String> {
        let declared = &world.schema()[self.field];
        let is_there =
            world.heap.is_live_yet(self.object) && world.heap.is_a(self.object, declared.class);
        is_there
            .then(|| world.display_value(declared.ty, world.heap.field(self.object, self.field)))
    }
}

impl Goal {
    pub fn new(
        breakpoints: Breakpoints,
        stride: Stride,
        from: Option<&Halt>,
        interrupt: Arc<AtomicBool>,
    ) -> Goal {
        Goal {
            values: vec![None; breakpoints.variables.len()],
            breakpoints,
            stride,
            from: from.and_then(StepStart::at),
            interrupt,
            sent_call: None,
            deadline: None,
            is_past_deadline: false,
            plan: None,
        }
    }

    /// Prepares for a search that starts from `simulation`, or from before the start.
    pub fn start(&mut self, plan: &Arc<Plan>, simulation: Option<&mut Simulation>) {
        self.plan = Some(plan.clone());
        let Some(simulation) = simulation else { return };
        self.end_instant(simulation.now);
        for (machine, world) in simulation.worlds() {
            for (watched, value) in self.breakpoints.variables.iter().zip(&mut self.values) {
                if watched.machine == machine.index() {
                    *value = watched.text_in(world);
                }
            }
        }
    }

    pub fn end_instant(&mut self, now: Time) {
        self.is_past_deadline = self.deadline.is_some_and(|deadline| now >= deadline);
    }

    /// It is shown every occasion, but only one that `counts` can be a stop.
    pub fn judge(
        &mut self,
        machine: usize,
        world: &World,
        occasion: Occasion<'_>,
        counts: bool,
    ) -> Option<StopCause> {
        let change = self.find_change(machine, world, occasion);
        if !counts || self.is_past_deadline {
            return None;
        }
        change.or_else(|| match occasion {
            Occasion::Statement => self.judge_statement(machine, world),
            Occasion::Fault if self.breakpoints.on_fault => {
                let event = world.tracer.since(0).last().filter(|event| event.is_mine)?;
                Some(StopCause::Trouble(event.fault()?.message.clone()))
            }
            Occasion::Unmet(failure) if self.breakpoints.on_unmet => {
                Some(StopCause::Trouble(format!("{}\n{}", failure.message, failure.advice())))
            }
            Occasion::Sent(actor, function) => {
                let (sender, actor_name, name) = self.sent_call.as_ref()?;
                let is_it = (*sender, *name) == (machine, world.schema()[function].name);
                (is_it && world.heap.name_text(actor) == **actor_name).then_some(StopCause::Sent)
            }
            _ => None,
        })
    }

    /// Notes the present values of the variables watched on `machine`, and tells if one is new.
    fn find_change(
        &mut self,
        machine: usize,
        world: &World,
        occasion: Occasion<'_>,
    ) -> Option<StopCause> {
        let mut change = None;
        for (watched, last) in self.breakpoints.variables.iter().zip(&mut self.values) {
            if watched.machine == machine
                && let Some(old) = std::mem::replace(last, watched.text_in(world))
                && let Some(value) = last.clone().filter(|value| *value != old)
            {
                let how = match occasion {
                    Occasion::Received => "has arrived from the server",
                    Occasion::StatementEnd => "has been changed by this statement",
                    _ => "has been changed just before this",
                };
                let schema = world.schema();
                let actor = world.heap.name_text(watched.object);
                let name = schema.text(schema[watched.field].name);
                let story = format!("`{actor}.{name}` {how}: {old} to {value}");
                change = Some(StopCause::Change { story, value });
            }
        }
        change
    }

    fn judge_statement(&self, machine: usize, world: &World) -> Option<StopCause> {
        let call = world.call_at(world.call_depth() - 1)?;
        for breakpoint in &self.breakpoints.lines {
            if (breakpoint.file, breakpoint.statement) != (call.place.source.id, call.place.span)
                || breakpoint.machine.is_some_and(|only| only != machine)
            {
                continue;
            }
            let Some(condition) = &breakpoint.condition else {
                return Some(StopCause::Breakpoint(breakpoint.id));
            };
            let expression = format!("bool({condition})");
            match evaluate(self.plan.as_ref()?, machine, world, Some(&call), &expression) {
                Ok((Value::Word(0), _)) => {}
                Ok(_) => return Some(StopCause::Breakpoint(breakpoint.id)),
                Err(why) => return Some(StopCause::Trouble(format!("The condition fails: {why}"))),
            }
        }
        let is_own = call.place.function.is_some_and(|id| world.schema().is_own(id));
        match self.stride {
            _ if self.interrupt.load(Ordering::Relaxed) => Some(StopCause::Pause),
            Stride::Entry => is_own.then_some(StopCause::Entry),
            _ => self.ends_step(machine, world, is_own).then_some(StopCause::Step),
        }
    }

    /// Whether the step ends at the statement that is about to run, which may be the user's own.
    fn ends_step(&self, machine: usize, world: &World, is_own: bool) -> bool {
        let (stepped, depth_max): (usize, fn(usize) -> usize) = match self.stride {
            Stride::Continue | Stride::Entry => return false,
            Stride::In(machine) => (machine, |_| usize::MAX),
            Stride::Over(machine) => (machine, |depth| depth),
            Stride::Out(machine) => (machine, |depth| depth - 1),
        };
        let from = self.from.filter(|from| from.machine == machine);
        let (Some(from), Some(CallView { place, this, .. })) = (from, world.call_at(0)) else {
            return machine == stepped && is_own;
        };
        let is_state_code = |id: Option<FuncId>| {
            id.is_some_and(|id| world.schema()[id].kind == FunctionKind::StateCode)
        };
        let is_shallow = world.call_depth() <= depth_max(from.depth);
        if machine != stepped {
            false
        } else if (place.function, this) == from.root && world.now() == from.time {
            is_shallow
        } else if is_state_code(from.root.0) && matches!(self.stride, Stride::Over(_)) {
            // State code goes on in a later tick, whatever else the machine does until then.
            is_state_code(place.function) && this == from.root.1 && is_shallow
        } else {
            is_own
        }
    }
}
