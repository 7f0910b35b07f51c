//! Plays one machine's part of a plan: spawns its actors, runs its steps, checks each `expect`.
//!
//! A driver calls [`Director::run_due`] once in each tick, before the actors take their turns.
//! What is due in one tick runs in the order of the file, spawns first. The director knows no
//! other machine and no clock: it is told the scenario time, and leaves failures, stalls and the
//! values of `agree` to the driver.
//!
//! A lenient scenario runs on a network that its steps were not written for. There nothing fails:
//! the server waits for clients that are late, and a client skips a step whose actors it lacks.

use std::collections::VecDeque;
use std::sync::Arc;

use super::plan::{Machine, Plan, PlannedSpawn, PlannedStep, StepTarget};
use crate::compile::Chunk;
use crate::heap::{ObjId, Value};
use crate::schema::Bytecode;
use crate::source::{Code, Diagnostic, Map};
use crate::time::Time;
use crate::trace::{EventData, EventKind};
use crate::vm::{ChunkResult, Occasion};
use crate::world::World;

/// In a lenient scenario, the server waits for a client until this long after its `join`, or after
/// the start of a new level.
const LATE_JOIN_TIMEOUT: Time = Time::millis(5000);

/// A result of a step that the machine's driver must act on.
#[derive(Clone)]
pub enum StepEffect {
    /// A command is unknown, or an actor has no owner to be spawned with.
    Failed(Box<Diagnostic>),
    /// The `expect` of a step does not hold.
    Unmet { step: usize, failure: Box<Diagnostic> },
    /// The machine is to skip its ticks for this long.
    Stall(Time),
    /// This machine's value for the `agree` of a step.
    Agreement { step: usize, value: String },
}

/// How far one machine has come in a plan.
#[derive(Clone)]
pub struct Director {
    machine: Machine,
    /// The spawns and the steps still to come, as indices into the plan, in order of time.
    spawns: VecDeque<usize>,
    steps: VecDeque<usize>,
    /// The steps whose `expect` has to go on holding until their `until`, with its linked code.
    ongoing: Map<usize, Arc<Bytecode>>,
    /// The lineage of the machine's present world, and the time of that world's first tick.
    lineage: Option<u32>,
    world_since: Time,
}

impl Director {
    pub fn new(plan: &Plan, machine: Machine) -> Director {
        let mut spawns = Vec::new();
        if machine == Machine::Server {
            spawns.extend(0..plan.spawns.len());
            spawns.sort_by_key(|&index| plan.spawns[index].at.value);
        }
        let mut director = Director {
            machine,
            spawns: spawns.into(),
            steps: VecDeque::new(),
            ongoing: Map::default(),
            lineage: None,
            world_since: Time::ZERO,
        };
        director.add_steps(plan, 0);
        director
    }

    /// For a world that has been played up to and including the tick at `time`, perhaps under
    /// another plan.
    pub fn resuming(plan: &Plan, machine: Machine, world: &mut World, time: Time) -> Director {
        let mut director = Director::new(plan, machine);
        take_due(&mut director.spawns, |index| time.meets(plan.spawns[index].at.value));
        for index in take_due(&mut director.steps, |index| time.meets(step_time(plan, index))) {
            if plan.scenario.steps[index].until.is_some_and(|until| until > time)
                && let Some(chunk) = &plan.steps[index].expectation
            {
                director.ongoing.insert(index, link(world, chunk));
            }
        }
        director.lineage = Some(world.lineage);
        director
    }

    /// Takes on the steps of `plan` from the index `first` on.
    pub fn add_steps(&mut self, plan: &Plan, first: usize) {
        let is_its_own = |&index: &usize| {
            plan.steps[index].runs_on(self.machine) && !only_changes_link(plan, index)
        };
        self.steps.extend((first..plan.steps.len()).filter(is_its_own));
        self.steps.make_contiguous().sort_by_key(|&index| step_time(plan, index));
    }

    /// Drops the steps before `time`, for which the machine had no world, and gives their indices
    /// in order of time.
    pub fn skip_to(&mut self, plan: &Plan, time: Time) -> Vec<usize> {
        self.ongoing.clear();
        let missed = self.steps.partition_point(|&step| step_time(plan, step).just_after() <= time);
        self.steps.drain(..missed).collect()
    }

    /// As [`Director::skip_to`], but gives an error for each missed step that required this
    /// machine. `why` says why the machine was not in the game.
    pub fn fail_steps_before(&mut self, plan: &Plan, time: Time, why: &str) -> Vec<Diagnostic> {
        let required = StepTarget { machine: self.machine, is_required: true };
        let mut errors = Vec::new();
        for index in self.skip_to(plan, time) {
            if plan.scenario.is_lenient || !plan.steps[index].machines.contains(&required) {
                continue;
            }
            let at = &plan.scenario.steps[index].at;
            let name = plan.machine_name(self.machine);
            let message = format!("`{name}` is not in the game at {} s: {why}", at.value.seconds());
            errors.push(Diagnostic::new(Code::StepFailed, &plan.scenario.source, at.span, message));
        }
        errors
    }

    /// Does what is due in the tick at scenario time `time`.
    pub fn run_due(&mut self, plan: &Plan, world: &mut World, time: Time) -> Vec<StepEffect> {
        let mut effects = Vec::new();
        if self.lineage.replace(world.lineage).is_some_and(|old| old != world.lineage) {
            self.enter_new_world(plan, world, time);
        }
        if plan.scenario.is_lenient && self.is_waiting_for_client(plan, world, time) {
            return effects;
        }
        for index in take_due(&mut self.spawns, |index| time.meets(plan.spawns[index].at.value)) {
            self.spawn(plan, world, &plan.spawns[index], &mut effects);
        }
        self.run_steps(plan, world, time, &mut effects);
        if plan.scenario.is_lenient {
            effects.retain(|effect| matches!(effect, StepEffect::Stall(_)));
        }
        effects
    }

    /// Carries what is ongoing over to the world that has replaced the last, as after a travel.
    fn enter_new_world(&mut self, plan: &Plan, world: &mut World, time: Time) {
        self.world_since = time;
        for (&index, code) in &mut self.ongoing {
            if let Some(chunk) = &plan.steps[index].expectation {
                *code = link(world, chunk);
            }
        }
    }

    /// On the server: whether something that is due names a client whose join is still on its way.
    fn is_waiting_for_client(&self, plan: &Plan, world: &World, time: Time) -> bool {
        if self.machine != Machine::Server {
            return false;
        }
        let spawns = self.spawns.iter().map(|&index| &plan.spawns[index]);
        let due_spawns = spawns.take_while(|spawn| time.meets(spawn.at.value));
        let owners = due_spawns.filter_map(|spawn| Some(spawn.owner.as_ref()?.value));
        let due_steps = self.steps.iter().take_while(|&&index| time.meets(step_time(plan, index)));
        let named_in_steps = due_steps.flat_map(|&index| plan.steps[index].variables());
        owners.chain(named_in_steps).any(|variable| {
            let Some(client) = plan.scenario.clients.get(variable) else { return false };
            client
                .joined_before(time)
                .is_some_and(|join| time < join.max(self.world_since) + LATE_JOIN_TIMEOUT)
                && self.resolve(plan, world, variable) == ObjId::NONE
        })
    }

    /// Spawns an actor. If its owner is missing that is a failure, and it is spawned without one.
    fn spawn(
        &self,
        plan: &Plan,
        world: &mut World,
        spawn: &PlannedSpawn,
        effects: &mut Vec<StepEffect>,
    ) {
        let mut owner = ObjId::NONE;
        if let Some(variable) = &spawn.owner {
            owner = self.resolve(plan, world, variable.value);
            if owner == ObjId::NONE {
                let message = format!(
                    "`{}` is not on the server at {} s, to own this actor",
                    plan.variables[variable.value].0,
                    spawn.at.value.seconds()
                );
                let source = &plan.scenario.source;
                let mut error = Diagnostic::new(Code::StepFailed, source, variable.span, message);
                error.help(
                    "Give the actor a later `at`. A client is on the server one latency after its \
                     `join`.",
                );
                effects.push(StepEffect::Failed(Box::new(error)));
            }
        }
        world.spawn_placement(&spawn.placement, owner);
    }

    /// Runs the steps that have come due, and checks the ongoing `expect`s of earlier ones again.
    fn run_steps(
        &mut self,
        plan: &Plan,
        world: &mut World,
        time: Time,
        effects: &mut Vec<StepEffect>,
    ) {
        let mut due = take_due(&mut self.steps, |index| time.meets(step_time(plan, index)));
        if due.is_empty() && self.ongoing.is_empty() {
            return;
        }
        self.ongoing.retain(|&index, _| {
            plan.scenario.steps[index].until.is_some_and(|until| until.meets(time))
        });
        due.extend(self.ongoing.keys());
        due.sort_unstable();
        for index in due {
            if world.is_halted() {
                return;
            }
            let step = &plan.steps[index];
            if plan.scenario.is_lenient && self.lacks_an_actor(plan, world, step) {
                continue;
            }
            let is_first_run = !self.ongoing.contains_key(&index);
            if is_first_run && let Some(input) = &step.input {
                world.change_input(input);
            }
            if is_first_run && let Some(statements) = &step.statements {
                self.run(plan, world, statements);
            }
            if is_first_run && let Err(failure) = self.type_command(plan, world, index, time) {
                effects.push(StepEffect::Failed(failure));
            }
            if !world.is_halted()
                && let Err(failure) = self.check_expectation(plan, world, index, time)
            {
                if !plan.scenario.is_lenient {
                    world.tell_stepper(Occasion::Unmet(&failure));
                }
                effects.push(StepEffect::Unmet { step: index, failure });
            }
            if !is_first_run {
                continue;
            }
            if !world.is_halted()
                && let Some(agreement) = &step.agreement
            {
                let outcome = self.run(plan, world, agreement);
                let value = outcome.value.map_or("nothing".to_owned(), |(_, text)| text);
                effects.push(StepEffect::Agreement { step: index, value });
            }
            if let Some(length) = plan.scenario.steps[index].stall {
                effects.push(StepEffect::Stall(length));
            }
        }
    }

    /// Types a step's `command`, if it has one. What that prints is traced as a log.
    fn type_command(
        &self,
        plan: &Plan,
        world: &mut World,
        index: usize,
        time: Time,
    ) -> Result<(), Box<Diagnostic>> {
        let Some(line) = &plan.scenario.steps[index].command else { return Ok(()) };
        let output = world.type_line(&line.value).map_err(|error| {
            let name = plan.machine_name(self.machine);
            let message = format!("on `{name}` at {:.3} s, {}", time.seconds(), error.message);
            let mut failure =
                Diagnostic::new(Code::StepFailed, &plan.scenario.source, line.span, message);
            failure.suggest(error.help);
            Box::new(failure)
        })?;
        if !output.is_empty() {
            world.trace(EventKind::Log, world.step_actor(), |_| EventData::Log(output));
        }
        Ok(())
    }

    /// On a client: whether a step names an actor, or this client's controller, that it lacks.
    fn lacks_an_actor(&self, plan: &Plan, world: &World, step: &PlannedStep) -> bool {
        let Machine::Client(own) = self.machine else { return false };
        step.variables()
            .filter(|&variable| variable == own || !plan.is_client_variable(variable))
            .any(|variable| self.resolve(plan, world, variable) == ObjId::NONE)
    }

    /// Runs script as a step.
    pub fn run(&self, plan: &Plan, world: &mut World, chunk: &Chunk) -> ChunkResult {
        let code = link(world, chunk);
        self.run_linked(plan, world, chunk, &code)
    }

    fn run_linked(
        &self,
        plan: &Plan,
        world: &mut World,
        chunk: &Chunk,
        code: &Arc<Bytecode>,
    ) -> ChunkResult {
        let externs: Vec<(u32, ObjId)> = chunk
            .externs
            .iter()
            .map(|&(variable, register)| (register, self.resolve(plan, world, variable)))
            .collect();
        world.run_chunk(code, chunk.returns, world.step_actor(), &externs)
    }

    /// The actor or the client's controller that a variable of the plan stands for on this
    /// machine. It is `None`, as a script sees that, if the machine does not have it.
    pub fn resolve(&self, plan: &Plan, world: &World, variable: usize) -> ObjId {
        let (name, class) = &plan.variables[variable];
        let found = if !plan.is_client_variable(variable) {
            world.find_actor(name)
        } else if self.machine == Machine::Server {
            world.controller_of(name)
        } else if self.machine == Machine::Client(variable) {
            world.local_controller()
        } else {
            None
        };
        found.filter(|&actor| world.heap.is_a(actor, *class)).unwrap_or_default()
    }

    /// Evaluates a step's `expect`, if it has one. One that holds and has an `until` is kept for
    /// the next tick, and one that fails is reported only this once.
    fn check_expectation(
        &mut self,
        plan: &Plan,
        world: &mut World,
        index: usize,
        time: Time,
    ) -> Result<(), Box<Diagnostic>> {
        let Some(chunk) = &plan.steps[index].expectation else { return Ok(()) };
        let code = self.ongoing.remove(&index).unwrap_or_else(|| link(world, chunk));
        let outcome = self.run_linked(plan, world, chunk, &code);
        if !matches!(outcome.value, Some((Value::Word(1..), _))) {
            return Err(Box::new(self.describe_failure(plan, world, chunk, &outcome, time)));
        }
        if plan.scenario.steps[index].until.is_some() {
            self.ongoing.insert(index, code);
        }
        Ok(())
    }

    /// The error for an `expect` that does not hold, with the values of its operands as help.
    fn describe_failure(
        &self,
        plan: &Plan,
        world: &World,
        chunk: &Chunk,
        outcome: &ChunkResult,
        time: Time,
    ) -> Diagnostic {
        let source = &chunk.code.source;
        let mut help = Vec::new();
        for operand in &outcome.recorded {
            if operand.span != source.trimmed() {
                help.push(format!("{} = {}", source.slice(operand.span), operand.text));
            }
        }
        for &(variable, _) in &chunk.externs {
            if self.resolve(plan, world, variable) == ObjId::NONE {
                let name = &plan.variables[variable].0;
                let why = self.why_missing(plan, variable);
                help.push(format!("`{name}` is `None` on this machine: {why}."));
            }
        }
        let name = plan.machine_name(self.machine);
        let message = format!("this `expect` does not hold on `{name}` at {:.3} s", time.seconds());
        let mut failure = Diagnostic::new(Code::ExpectFailed, source, source.trimmed(), message);
        if outcome.value.is_none() {
            failure.label("ended in a fatal fault");
        }
        if !help.is_empty() {
            failure.help(help.join("\n"));
        }
        failure
    }

    /// The likely reason that this machine lacks a client's controller or an actor.
    fn why_missing(&self, plan: &Plan, variable: usize) -> &'static str {
        let is_client = plan.is_client_variable(variable);
        match self.machine {
            Machine::Server if is_client => "it has not joined yet, or has left",
            Machine::Server => "it is not spawned yet, or has been destroyed",
            Machine::Client(_) if is_client => "a client has only its own controller",
            Machine::Client(_) => {
                "it needs a `RemoteRole`, must be relevant, and takes a latency to arrive"
            }
        }
    }
}

fn step_time(plan: &Plan, index: usize) -> Time {
    plan.scenario.steps[index].at.value
}

/// Such a step needs no world: the driver reads it from [`Plan::link_settings`].
fn only_changes_link(plan: &Plan, index: usize) -> bool {
    let step = &plan.scenario.steps[index];
    step.link.is_some()
        && step.statements.is_none()
        && step.command.is_none()
        && step.expectation.is_none()
        && step.agreement.is_none()
        && step.input.is_none()
        && step.stall.is_none()
}

/// A copy of the chunk's code whose constants live in this world's heap.
fn link(world: &mut World, chunk: &Chunk) -> Arc<Bytecode> {
    let mut code = chunk.code.clone();
    world.heap.link(&mut code);
    Arc::new(code)
}

/// Takes the indices that are due off the front, and gives them in file order.
fn take_due(queue: &mut VecDeque<usize>, is_due: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut due = Vec::new();
    while let Some(index) = queue.pop_front_if(|index| is_due(*index)) {
        due.push(index);
    }
    due.sort_unstable();
    due
}
