//! Which functions a machine runs: from those that the engine calls, along calls on `self`.
//!
//! A call goes where dispatch would take it, so the search carries the class of the running actor.
//! A helper that only one subclass calls thus reaches that subclass's overrides, and no sibling's.

use super::classes::{ByClass, Classes};
use super::engine::Engine;
use super::facts::{Act, Facts};
use super::guards::Machines;
use crate::compile::tree::Dispatch;
use crate::schema::{ClassId, Flags, FuncId, FunctionKind, Schema, StateId};
use crate::source::{Map, Name, Set};

/// For how many unrelated classes one body's calls are followed, which keeps the search linear.
/// Past it, some overrides are missed, and the rules stay quiet about them.
const CALLERS_MAX: usize = 64;

pub struct Graph<'a> {
    schema: &'a Schema,
    engine: &'a Engine,
    classes: &'a Classes<'a>,
    facts: &'a Facts,
    /// The functions that share a name and a dispatch slot.
    versions: Map<(Name, u16), ByClass<FuncId>>,
    states: Map<Name, ByClass<StateId>>,
}

/// The result of a search.
pub struct Reached {
    /// By [`FuncId`]: the classes whose actors run it. Each stands for its subclasses too.
    runners: Vec<Vec<ClassId>>,
    /// The states that this code names, each once.
    pub states: Vec<StateId>,
}

struct Search<'a> {
    graph: &'a Graph<'a>,
    machine: Machines,
    /// Whether the machine runs a function that is called.
    admits: &'a dyn Fn(FuncId) -> bool,
    reached: Reached,
    pending: Vec<(FuncId, ClassId)>,
    followed_calls: Set<(ClassId, Place, FuncId)>,
    followed_names: Set<(ClassId, Name)>,
    entered: Set<StateId>,
}

/// Which states' functions a call may go to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    AnyState,
    NoState,
    State(Name),
}

impl<'a> Graph<'a> {
    pub fn new(
        schema: &'a Schema,
        engine: &'a Engine,
        classes: &'a Classes<'a>,
        facts: &'a Facts,
    ) -> Graph<'a> {
        let functions = facts.functions().filter(|&id| schema.is_actor(schema[id].class));
        let versions = functions
            .filter_map(|id| Some(((schema[id].name, schema[id].slot?), schema[id].class, id)));
        let states =
            (0..).map(StateId).zip(&schema.states).map(|(id, state)| (state.name, state.class, id));
        Graph {
            schema,
            engine,
            classes,
            facts,
            versions: group(schema, versions),
            states: group(schema, states),
        }
    }

    /// Where the condition under which a function is sent may hold; nowhere if it is not replicated.
    pub fn senders(&self, function: FuncId) -> Machines {
        self.schema[function]
            .rule
            .map_or(Machines::empty(), |rule| self.facts[self.schema[rule].condition].holds_on)
    }

    /// Whether a client calls it on hearing from the server.
    pub fn is_receiver(&self, function: FuncId) -> bool {
        self.engine.is_notification(&self.schema[function])
            || self.senders(function).intersects(Machines::DEDICATED | Machines::LISTEN)
    }

    pub fn client_code(&self) -> Reached {
        self.on_client(&|id| self.has(id, Flags::SIMULATED))
    }

    /// The client code that runs outside any prediction.
    pub fn unpredicted_client_code(&self) -> Reached {
        self.on_client(&|id| self.has(id, Flags::SIMULATED) && !self.has(id, Flags::PREDICTED))
    }

    fn on_client(&self, admits: &dyn Fn(FuncId) -> bool) -> Reached {
        let mut search = Search::new(self, Machines::CLIENT, admits);
        for id in self.facts.functions().filter(|&id| self.classes.is_proxy(self.schema[id].class))
        {
            if self.engine.runs_unprompted(&self.schema[id])
                || self.is_receiver(id)
                || self.has(id, Flags::PREDICTED)
            {
                search.start(id);
            }
        }
        search.reached
    }

    /// What `server` runs. Any function may be called there from outside, except receivers, the helpers
    /// of `client`, and the code of the states that only `client` enters.
    pub fn server_code(&self, server: Machines, client: &Reached) -> Reached {
        let schema = self.schema;
        let admits = |id| !self.is_receiver(id);
        let mut search = Search::new(self, server, &admits);
        let mut unentered: Set<StateId> =
            client.states.iter().flat_map(|&state| schema.chain(Some(state))).collect();
        for first in
            schema.class_ids().flat_map(|class| schema.chain(self.classes.first_state(class)))
        {
            unentered.remove(&first);
        }
        let is_entry = |&id: &FuncId| {
            let function = &schema[id];
            schema.is_actor(function.class)
                && function.kind != FunctionKind::Condition
                && (!client.runs(id) || self.engine.runs_unprompted(function))
        };
        let is_entered =
            |&id: &FuncId| schema[id].state.is_none_or(|state| !unentered.contains(&state));
        self.facts.functions().filter(is_entry).filter(is_entered).for_each(|id| search.start(id));
        let mut done = 0;
        while let Some(&entered) = search.reached.states.get(done) {
            done += 1;
            for state in schema
                .chain(Some(entered))
                .filter(|state| unentered.remove(state))
                .map(|state| &schema[state])
            {
                state
                    .functions
                    .values()
                    .copied()
                    .chain(state.code)
                    .filter(is_entry)
                    .for_each(|id| search.start(id));
            }
        }
        search.reached
    }

    fn has(&self, function: FuncId, flags: Flags) -> bool {
        self.schema[function].flags.contains(flags)
    }
}

impl Reached {
    pub fn runs(&self, function: FuncId) -> bool {
        !self.runners[function.0 as usize].is_empty()
    }
}

impl<'a> Search<'a> {
    fn new(
        graph: &'a Graph<'a>,
        machine: Machines,
        admits: &'a dyn Fn(FuncId) -> bool,
    ) -> Search<'a> {
        Search {
            graph,
            machine,
            admits,
            reached: Reached {
                runners: vec![Vec::new(); graph.facts.bodies.len()],
                states: Vec::new(),
            },
            pending: Vec::new(),
            followed_calls: Set::default(),
            followed_names: Set::default(),
            entered: Set::default(),
        }
    }

    /// Adds `entry`, and all that it leads to.
    fn start(&mut self, entry: FuncId) {
        let Graph { schema, facts, .. } = *self.graph;
        self.add(entry, schema[entry].class);
        while let Some((function, class)) = self.pending.pop() {
            let place = schema[function]
                .state
                .map_or(Place::AnyState, |state| Place::State(schema[state].name));
            for fact in facts[function].on(self.machine) {
                match fact.act {
                    Act::Call(callee, Dispatch::Super) => self.add(callee, class),
                    Act::Call(callee, Dispatch::Global) => {
                        self.dispatch(callee, class, Place::NoState)
                    }
                    Act::Call(callee, Dispatch::Normal) => self.dispatch(callee, class, place),
                    Act::Enter(other, state) => self.enter(other.unwrap_or(class), state),
                    _ => {}
                }
            }
        }
    }

    fn add(&mut self, function: FuncId, class: ClassId) {
        let runners = &mut self.reached.runners[function.0 as usize];
        let is_new = !runners.iter().any(|&known| self.graph.schema.descends(class, known));
        let has_room = runners.len() < CALLERS_MAX || class == self.graph.schema[function].class;
        if is_new && has_room && (self.admits)(function) {
            runners.push(class);
            self.pending.push((function, class));
        }
    }

    /// Adds each body that a call of `callee` may run, on an actor of `class` or of a subclass.
    fn dispatch(&mut self, callee: FuncId, class: ClassId, place: Place) {
        let (graph, schema) = (self.graph, self.graph.schema);
        let name = schema[callee].name;
        let Some(versions) = schema[callee].slot.and_then(|slot| graph.versions.get(&(name, slot)))
        else {
            return self.add(callee, class);
        };
        if !self.followed_calls.insert((class, place, callee)) {
            return;
        }
        let in_state =
            |class, state| schema.find_state_function(schema.find_state(class, state), name);
        let is_chosen = |id: FuncId, class: ClassId| match (schema[id].state, place) {
            (None, Place::State(state)) if in_state(class, state).is_some() => false,
            (None, _) => schema.find_function(class, name) == Some(id),
            (Some(_), Place::NoState) => false,
            (Some(own), Place::AnyState) => in_state(class, schema[own].name) == Some(id),
            (Some(own), Place::State(state)) => {
                let extends_it =
                    || schema.chain(Some(own)).any(|parent| schema[parent].name == state);
                in_state(class, state) == Some(id)
                    || (in_state(class, schema[own].name) == Some(id) && extends_it())
            }
        };
        let inherited = schema
            .ancestry(class)
            .flat_map(|class| versions.of(schema, class))
            .map(|id| (id, class));
        let overrides = versions.below(schema, class).map(|id| (id, schema[id].class));
        for (id, class) in
            inherited.chain(overrides.filter(|&(_, class)| graph.classes.is_proxy(class)))
        {
            if is_chosen(id, class) {
                self.add(id, class);
            }
        }
    }

    /// Adds each declaration that `name` may mean, for an actor of `class` or of a subclass.
    fn enter(&mut self, class: ClassId, name: Name) {
        let schema = self.graph.schema;
        if let Some(states) =
            self.graph.states.get(&name).filter(|_| self.followed_names.insert((class, name)))
        {
            let meant =
                schema.find_state(class, name).into_iter().chain(states.below(schema, class));
            self.reached.states.extend(meant.filter(|&state| self.entered.insert(state)));
        }
    }
}

fn group<K: Eq + std::hash::Hash, T: Copy>(
    schema: &Schema,
    items: impl Iterator<Item = (K, ClassId, T)>,
) -> Map<K, ByClass<T>> {
    let mut groups: Map<K, Vec<(ClassId, T)>> = Map::default();
    items.for_each(|(key, class, item)| groups.entry(key).or_default().push((class, item)));
    groups.into_iter().map(|(key, items)| (key, ByClass::new(schema, items))).collect()
}
