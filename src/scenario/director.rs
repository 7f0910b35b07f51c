//! Plays one machine's part of a plan: spawns its actors, runs its steps, checks each `expect`.

use std::collections::VecDeque;
use std::sync::Arc;

use super::plan::Step;
use super::{Machine, Plan};
use crate::compile::Chunk;
use crate::heap::{ObjId, Value};
use crate::schema::Bytecode;
use crate::source::{Code, Diagnostic, Map};
use crate::time::Time;
use crate::vm::Outcome;
use crate::world::World;

/// In a lenient scenario: how long after its `join` the server waits for a client that a step names.
const PATIENCE: Time = Time::millis(5000);

/// What the machine's driver must act on.
pub enum Cue {
    Failed(Box<Diagnostic>),
    /// The machine is to skip its ticks for so long.
    Stall(Time),
    /// This machine's value for the `agree` of that step.
    Value(usize, String),
}

pub struct Director {
    machine: Machine,
    /// The spawns and the steps still to come, by time, as indices into the plan.
    spawns: VecDeque<usize>,
    steps: VecDeque<usize>,
    /// The steps whose `expect` has to go on holding, with its code.
    watched: Map<usize, Arc<Bytecode>>,
}

impl Director {
    pub fn new(plan: &Plan, machine: Machine) -> Director {
        let mut spawns: Vec<usize> =
            (0..plan.spawned.len()).filter(|_| machine == Machine::Server).collect();
        spawns.sort_by_key(|&index| plan.spawned[index].at.value);
        // A step that only changes a link is the driver's business.
        let needs_world = |index: usize| {
            let step = &plan.scenario.steps[index];
            step.link.is_none()
                || step.statements.is_some()
                || step.expectation.is_some()
                || step.agreement.is_some()
                || step.stall.is_some()
        };
        let mut steps: Vec<usize> = (0..plan.steps.len())
            .filter(|&index| {
                needs_world(index)
                    && plan.steps[index].machines.iter().any(|&(on, _)| on == machine)
            })
            .collect();
        steps.sort_by_key(|&index| plan.scenario.steps[index].at.value);
        Director { machine, spawns: spawns.into(), steps: steps.into(), watched: Map::default() }
    }

    /// The machine has had no world up to and not including `time`. Gives an error for each step
    /// that names it and has been missed.
    pub fn skip_to(&mut self, plan: &Plan, time: Time, why: &str) -> Vec<Diagnostic> {
        let missed = self.pass_over(plan, time).into_iter().filter(|_| !plan.scenario.is_lenient);
        let errors = missed
            .filter(|&index| plan.steps[index].machines.contains(&(self.machine, true)))
            .map(|index| {
                let at = &plan.scenario.steps[index].at;
                let message = format!(
                    "`{}` is not in the game at {} s: {why}",
                    plan.machine_name(self.machine),
                    at.value.seconds()
                );
                Diagnostic::new(Code::StepFailed, &plan.scenario.source, at.span, message)
            });
        errors.collect()
    }

    /// Drops the steps before `time`, and gives their indices in order of time.
    pub fn pass_over(&mut self, plan: &Plan, time: Time) -> Vec<usize> {
        self.watched.clear();
        let is_missed =
            |&mut index: &mut usize| plan.scenario.steps[index].at.value.just_after() <= time;
        std::iter::from_fn(|| self.steps.pop_front_if(is_missed)).collect()
    }

    /// Does what is due in the tick at scenario time `time`.
    pub fn direct(&mut self, plan: &Plan, world: &mut World, time: Time, cues: &mut Vec<Cue>) {
        if !plan.scenario.is_lenient {
            return self.play(plan, world, time, cues);
        }
        if !self.awaits_a_client(plan, world, time) {
            self.play(plan, world, time, cues);
            cues.retain(|cue| matches!(cue, Cue::Stall(_)));
        }
    }

    /// On the server: whether something that is due names a client whose join is still on its way.
    fn awaits_a_client(&self, plan: &Plan, world: &World, time: Time) -> bool {
        let spawns = self
            .spawns
            .iter()
            .map(|&index| &plan.spawned[index])
            .take_while(|spawn| time.meets(spawn.at.value));
        let steps =
            self.steps.iter().take_while(|&&index| time.meets(plan.scenario.steps[index].at.value));
        let owners = spawns.filter_map(|spawn| Some(spawn.owner.as_ref()?.value));
        let is_on_its_way = |variable: usize| {
            let join =
                plan.scenario.clients.get(variable).and_then(|client| client.joined_before(time));
            join.is_some_and(|join| time < join + PATIENCE)
                && self.variable(plan, world, variable) == ObjId::NONE
        };
        self.machine == Machine::Server
            && owners
                .chain(steps.flat_map(|&index| plan.steps[index].variables()))
                .any(is_on_its_way)
    }

    fn play(&mut self, plan: &Plan, world: &mut World, time: Time, cues: &mut Vec<Cue>) {
        for index in take_due(&mut self.spawns, |index| time.meets(plan.spawned[index].at.value)) {
            let spawned = &plan.spawned[index];
            let owner = spawned
                .owner
                .as_ref()
                .map(|owner| (self.variable(plan, world, owner.value), owner));
            if let Some((ObjId::NONE, owner)) = owner {
                let message = format!(
                    "`{}` is not on the server at {} s, to own this actor",
                    plan.variables[owner.value].0,
                    spawned.at.value.seconds()
                );
                let mut error =
                    Diagnostic::new(Code::StepFailed, &plan.scenario.source, owner.span, message);
                error.help("Give the actor a later `at`. A client is on the server one latency after its `join`.");
                cues.push(Cue::Failed(Box::new(error)));
            }
            world
                .spawn_placement(&spawned.placement, owner.map_or(ObjId::NONE, |(owner, _)| owner));
        }
        let fresh =
            take_due(&mut self.steps, |index| time.meets(plan.scenario.steps[index].at.value));
        if fresh.is_empty() && self.watched.is_empty() {
            return;
        }
        self.watched.retain(|&index, _| {
            plan.scenario.steps[index].until.is_some_and(|until| until.meets(time))
        });
        let mut due: Vec<(usize, bool)> = fresh
            .into_iter()
            .map(|index| (index, true))
            .chain(self.watched.keys().map(|&index| (index, false)))
            .collect();
        due.sort_unstable();
        for (index, is_fresh) in due {
            let step = &plan.steps[index];
            if world.is_halted() {
                return;
            }
            if plan.scenario.is_lenient && self.awaits_an_actor(plan, world, step) {
                continue;
            }
            if let Some(statements) = step.statements.as_ref().filter(|_| is_fresh) {
                self.run(plan, world, statements);
            }
            if let Some(expectation) = step.expectation.as_ref().filter(|_| !world.is_halted()) {
                cues.extend(
                    self.check(plan, world, index, expectation, time)
                        .map(|failure| Cue::Failed(Box::new(failure))),
                );
            }
            if let Some(agreement) =
                step.agreement.as_ref().filter(|_| is_fresh && !world.is_halted())
            {
                cues.push(Cue::Value(
                    index,
                    self.run(plan, world, agreement)
                        .value
                        .map_or("nothing".to_owned(), |(_, text)| text),
                ));
            }
            cues.extend(plan.scenario.steps[index].stall.filter(|_| is_fresh).map(Cue::Stall));
        }
    }

    /// On a client: whether a step names an actor, or this client's controller, that it lacks.
    fn awaits_an_actor(&self, plan: &Plan, world: &World, step: &Step) -> bool {
        let Machine::Client(own) = self.machine else { return false };
        let mut expected =
            step.variables().filter(|&variable| variable == own || variable >= plan.logins.len());
        expected.any(|variable| self.variable(plan, world, variable) == ObjId::NONE)
    }

    /// Runs script as a step.
    pub fn run(&self, plan: &Plan, world: &mut World, chunk: &Chunk) -> Outcome {
        let code = link(world, chunk);
        self.run_linked(plan, world, chunk, &code)
    }

    fn run_linked(
        &self,
        plan: &Plan,
        world: &mut World,
        chunk: &Chunk,
        code: &Arc<Bytecode>,
    ) -> Outcome {
        let externs: Vec<(u32, ObjId)> = chunk
            .externs
            .iter()
            .map(|&(variable, register)| (register, self.variable(plan, world, variable)))
            .collect();
        world.run_chunk(code, chunk.returns, world.host.stepper, &externs)
    }

    /// The actor or the client's controller that a name of the scenario stands for on this machine.
    fn variable(&self, plan: &Plan, world: &World, index: usize) -> ObjId {
        let (name, class) = &plan.variables[index];
        let found = match self.machine {
            _ if index >= plan.logins.len() => world.find_actor(name),
            Machine::Server => world.controller_of(name),
            Machine::Client(own) => world.local_controller().filter(|_| own == index),
        };
        found.filter(|&actor| world.heap.is_a(actor, *class)).unwrap_or_default()
    }

    fn check(
        &mut self,
        plan: &Plan,
        world: &mut World,
        index: usize,
        chunk: &Chunk,
        time: Time,
    ) -> Option<Diagnostic> {
        let code = self.watched.remove(&index).unwrap_or_else(|| link(world, chunk));
        let outcome = self.run_linked(plan, world, chunk, &code);
        if matches!(outcome.value, Some((Value::Word(1..), _))) {
            self.watched.extend(plan.scenario.steps[index].until.map(|_| (index, code)));
            return None;
        }
        let source = &chunk.code.source;
        let message = format!(
            "this `expect` does not hold on `{}` at {:.3} s",
            plan.machine_name(self.machine),
            time.seconds()
        );
        let mut failure = Diagnostic::new(Code::ExpectFailed, source, source.trimmed(), message);
        let operands = outcome.recorded.iter().filter(|operand| operand.span != source.trimmed());
        let mut values: Vec<String> = operands
            .map(|operand| format!("{} = {}", source.slice(operand.span), operand.text))
            .collect();
        for &(variable, _) in &chunk.externs {
            let why = match self.machine {
                _ if self.variable(plan, world, variable) != ObjId::NONE => continue,
                Machine::Server if variable < plan.logins.len() => {
                    "it has not joined yet, or has left"
                }
                Machine::Server => "it is not spawned yet, or has been destroyed",
                Machine::Client(_) if variable < plan.logins.len() => {
                    "a client has only its own controller"
                }
                Machine::Client(_) => {
                    "it needs a `RemoteRole`, must be relevant, and takes a latency to arrive"
                }
            };
            values.push(format!(
                "`{}` is `None` on this machine: {why}.",
                plan.variables[variable].0
            ));
        }
        if outcome.value.is_none() {
            failure.label("ended in a fatal fault");
        }
        failure.suggest((!values.is_empty()).then(|| values.join("\n")));
        Some(failure)
    }
}

fn link(world: &mut World, chunk: &Chunk) -> Arc<Bytecode> {
    let mut code = chunk.code.clone();
    world.heap.link(&mut code);
    Arc::new(code)
}

/// Takes the indices that are due off the front, and gives them in file order.
fn take_due(queue: &mut VecDeque<usize>, is_due: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut due: Vec<usize> =
        std::iter::from_fn(|| queue.pop_front_if(|index| is_due(*index))).collect();
    due.sort_unstable();
    due
}
