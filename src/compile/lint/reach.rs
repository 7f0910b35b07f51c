//! Finds which functions a machine runs, by a search of the call graph. It starts from the
//! functions that the engine calls, and follows calls on `self`.
//!
//! A call goes where dispatch would take it, so the search carries the class of the running actor.
//! A helper that only one subclass calls thus reaches that subclass's overrides, and no sibling's.

use super::classes::{ByClass, Classes};
use super::engine::EngineItems;
use super::facts::{Facts, Operation};
use super::guards::Machines;
use crate::compile::tree::Dispatch;
use crate::schema::{ClassId, Flags, FuncId, FunctionKind, Schema, StateId};
use crate::source::{Map, Name, Set};

/// For how many unrelated classes one body's calls are followed, which keeps the search linear.
/// Past it, some overrides are missed, and the rules stay quiet about them.
const RUNNERS_MAX: usize = 64;

/// The facts of all bodies, with the indexes that resolve a call or a change of state.
pub struct CallGraph<'a> {
    schema: &'a Schema,
    engine: &'a EngineItems,
    classes: &'a Classes<'a>,
    facts: &'a Facts,
    /// The functions that share a name and a dispatch slot.
    versions: Map<(Name, u16), ByClass<FuncId>>,
    /// The states that share a name.
    states: Map<Name, ByClass<StateId>>,
}

/// The result of a search.
pub struct Reached {
    /// For each function, the classes whose actors run it. Each stands for its subclasses too.
    runners: Vec<Vec<ClassId>>,
    /// The states that this code names, each once.
    pub states: Vec<StateId>,
}

/// One search in progress, for one kind of machine.
struct ReachSearch<'a> {
    graph: &'a CallGraph<'a>,
    machine: Machines,
    /// Whether the machine runs a function that is called.
    admits: &'a dyn Fn(FuncId) -> bool,
    reached: Reached,
    /// The functions whose calls have yet to be followed, each with the class that runs it.
    pending: Vec<(FuncId, ClassId)>,
    followed_calls: Set<(ClassId, StateContext, FuncId)>,
    followed_states: Set<(ClassId, Name)>,
    entered: Set<StateId>,
}

/// Which states' functions a call may go to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum StateContext {
    AnyState,
    NoState,
    State(Name),
}

impl<'a> CallGraph<'a> {
    pub fn new(
        schema: &'a Schema,
        engine: &'a EngineItems,
        classes: &'a Classes<'a>,
        facts: &'a Facts,
    ) -> CallGraph<'a> {
        let functions = facts.functions().filter(|&id| schema.is_actor(schema[id].class));
        let versions = functions
            .filter_map(|id| Some(((schema[id].name, schema[id].slot?), schema[id].class, id)));
        let states =
            (0..).map(StateId).zip(&schema.states).map(|(id, state)| (state.name, state.class, id));
        CallGraph {
            schema,
            engine,
            classes,
            facts,
            versions: group(schema, versions),
            states: group(schema, states),
        }
    }

    /// The machines that may send a call of `function`.
    pub fn senders(&self, function: FuncId) -> Machines {
        self.facts.senders(self.schema, self.schema[function].rule)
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
        self.on_client(&|id| self.has(id, Flags::SIMULATED) && !self.schema.is_predicted(id))
    }

    /// The client code that the events of an update lead to.
    pub fn notified_code(&self) -> Reached {
        let admits = |id| self.has(id, Flags::SIMULATED);
        let mut search = ReachSearch::new(self, Machines::CLIENT, &admits);
        for id in self.facts.functions() {
            let function = &self.schema[id];
            if self.schema[function.class].own && self.engine.is_notification(function) {
                search.start(id);
            }
        }
        search.reached
    }

    /// The code that a client runs by way of these functions, of those that it `admits`.
    pub fn called_from(
        &self,
        entries: impl IntoIterator<Item = FuncId>,
        admits: &dyn Fn(FuncId) -> bool,
    ) -> Reached {
        let mut search = ReachSearch::new(self, Machines::CLIENT, admits);
        for id in entries {
            search.start(id);
        }
        search.reached
    }

    /// Searches from all that the engine starts on a proxy, through the functions it `admits`.
    fn on_client(&self, admits: &dyn Fn(FuncId) -> bool) -> Reached {
        let mut search = ReachSearch::new(self, Machines::CLIENT, admits);
        for id in self.facts.functions() {
            let function = &self.schema[id];
            if self.classes.is_proxy(function.class)
                && (self.engine.runs_unprompted(function)
                    || self.is_receiver(id)
                    || self.has(id, Flags::PREDICTED))
            {
                search.start(id);
            }
        }
        search.reached
    }

    /// The code that `server` runs.
    ///
    /// Other actors may call almost anything there, so every function is a starting point, with
    /// three exceptions. Receivers never run on the server. A function that `client` reaches by a
    /// call, and a state that `client` enters, count only if the server's code leads to them too.
    pub fn server_code(&self, server: Machines, client: &Reached) -> Reached {
        let schema = self.schema;
        let admits = |id| !self.is_receiver(id);
        let mut search = ReachSearch::new(self, server, &admits);
        let mut unentered: Set<StateId> =
            client.states.iter().flat_map(|&state| schema.chain(Some(state))).collect();
        for class in schema.class_ids() {
            for state in schema.chain(self.classes.first_state(class)) {
                unentered.remove(&state);
            }
        }
        let is_entry = |id: FuncId| {
            let function = &schema[id];
            schema.is_actor(function.class)
                && function.kind != FunctionKind::Condition
                && (!client.runs(id) || self.engine.runs_unprompted(function))
        };
        for id in self.facts.functions() {
            let is_entered = schema[id].state.is_none_or(|state| !unentered.contains(&state));
            if is_entry(id) && is_entered {
                search.start(id);
            }
        }
        // Entering a state makes its code run, which may enter more, so this list grows meanwhile.
        let mut done = 0;
        while let Some(&entered) = search.reached.states.get(done) {
            done += 1;
            for state in schema.chain(Some(entered)) {
                if !unentered.remove(&state) {
                    continue;
                }
                for id in schema[state].functions.values().copied().chain(schema[state].code) {
                    if is_entry(id) {
                        search.start(id);
                    }
                }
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

impl<'a> ReachSearch<'a> {
    fn new(
        graph: &'a CallGraph<'a>,
        machine: Machines,
        admits: &'a dyn Fn(FuncId) -> bool,
    ) -> ReachSearch<'a> {
        ReachSearch {
            graph,
            machine,
            admits,
            reached: Reached {
                runners: vec![Vec::new(); graph.facts.bodies.len()],
                states: Vec::new(),
            },
            pending: Vec::new(),
            followed_calls: Set::default(),
            followed_states: Set::default(),
            entered: Set::default(),
        }
    }

    /// Adds `entry`, and all that it leads to.
    fn start(&mut self, entry: FuncId) {
        let CallGraph { schema, facts, .. } = *self.graph;
        self.add(entry, schema[entry].class);
        while let Some((function, class)) = self.pending.pop() {
            let context = schema[function]
                .state
                .map_or(StateContext::AnyState, |state| StateContext::State(schema[state].name));
            for fact in facts[function].on(self.machine) {
                match fact.operation {
                    Operation::Call(callee, Dispatch::Super) => self.add(callee, class),
                    Operation::Call(callee, Dispatch::Global) => {
                        self.dispatch(callee, class, StateContext::NoState)
                    }
                    Operation::Call(callee, Dispatch::Normal) => {
                        self.dispatch(callee, class, context)
                    }
                    Operation::Enter(other, state) => self.enter(other.unwrap_or(class), state),
                    _ => {}
                }
            }
        }
    }

    /// Notes that actors of `class` run `function`, and queues its calls if that is news.
    fn add(&mut self, function: FuncId, class: ClassId) {
        let runners = &mut self.reached.runners[function.0 as usize];
        let is_new = !runners.iter().any(|&known| self.graph.schema.descends(class, known));
        let has_room = runners.len() < RUNNERS_MAX || class == self.graph.schema[function].class;
        if is_new && has_room && (self.admits)(function) {
            runners.push(class);
            self.pending.push((function, class));
        }
    }

    /// Adds each body that a call of `callee` may run, on an actor of `class` or of a subclass.
    fn dispatch(&mut self, callee: FuncId, class: ClassId, context: StateContext) {
        let (graph, schema) = (self.graph, self.graph.schema);
        let name = schema[callee].name;
        let Some(versions) = schema[callee].slot.and_then(|slot| graph.versions.get(&(name, slot)))
        else {
            return self.add(callee, class);
        };
        if !self.followed_calls.insert((class, context, callee)) {
            return;
        }
        let in_state =
            |class, state| schema.find_state_function(schema.find_state(class, state), name);
        // Whether dispatch on an actor of `class` may pick the version `id`.
        let is_chosen = |id: FuncId, class: ClassId| match (schema[id].state, context) {
            (None, StateContext::State(state)) if in_state(class, state).is_some() => false,
            (None, _) => schema.find_function(class, name) == Some(id),
            (Some(_), StateContext::NoState) => false,
            (Some(own), StateContext::AnyState) => in_state(class, schema[own].name) == Some(id),
            (Some(own), StateContext::State(state)) => {
                let extends_it =
                    || schema.chain(Some(own)).any(|parent| schema[parent].name == state);
                in_state(class, state) == Some(id)
                    || (in_state(class, schema[own].name) == Some(id) && extends_it())
            }
        };
        for ancestor in schema.ancestry(class) {
            for id in versions.of(schema, ancestor) {
                if is_chosen(id, class) {
                    self.add(id, class);
                }
            }
        }
        for id in versions.below(schema, class) {
            let subclass = schema[id].class;
            if graph.classes.is_proxy(subclass) && is_chosen(id, subclass) {
                self.add(id, subclass);
            }
        }
    }

    /// Adds each declaration that `name` may mean, for an actor of `class` or of a subclass.
    fn enter(&mut self, class: ClassId, name: Name) {
        let schema = self.graph.schema;
        let Some(states) = self.graph.states.get(&name) else { return };
        if !self.followed_states.insert((class, name)) {
            return;
        }
        for state in schema.find_state(class, name).into_iter().chain(states.below(schema, class)) {
            if self.entered.insert(state) {
                self.reached.states.push(state);
            }
        }
    }
}

/// Groups items by their key, and indexes each group by class.
fn group<K: Eq + std::hash::Hash, T: Copy>(
    schema: &Schema,
    items: impl Iterator<Item = (K, ClassId, T)>,
) -> Map<K, ByClass<T>> {
    let mut groups: Map<K, Vec<(ClassId, T)>> = Map::default();
    for (key, class, item) in items {
        groups.entry(key).or_default().push((class, item));
    }
    groups.into_iter().map(|(key, items)| (key, ByClass::new(schema, items))).collect()
}
