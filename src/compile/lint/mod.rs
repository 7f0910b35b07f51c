//! Warns of network bugs that show in a class's text: code that works offline but not on a client.
//!
//! `gather` reduces each typed tree to a few `facts`, using `guards` to tell which machines get
//! past each condition. Once all bodies are in, `reach` finds the code that a client runs, and the
//! rules in `variables`, `calls`, `events` and `prediction` judge it. `classes` says which classes
//! have copies on clients, and `engine` finds the declarations that the rules are about. The rules
//! in `traps` are about what only a game's own engine gets wrong.
//!
//! Facts come from every package, but warnings are only about the user's own. When in doubt, a
//! rule stays quiet.

mod calls;
mod classes;
mod engine;
mod events;
mod facts;
mod gather;
mod guards;
mod prediction;
mod reach;
mod traps;
mod variables;

use super::tree::Tree;
use super::unit::Unit;
use crate::heap::Heap;
use crate::schema::{ClassId, FuncId, Origin, Schema};
use crate::source::{Code, Diagnostic, Set, SourceId, Span};
use classes::Classes;
use engine::EngineItems;
use facts::{Fact, Facts};
pub use guards::Machines;
use reach::{CallGraph, Reached};

/// Adds the warnings about `trees`, which are by [`FuncId`], to `diagnostics`. Gives, for each
/// replication rule, the machines that may send what it lists.
///
/// A class with an error gets no warnings, nor do its subclasses: what the error hides might excuse
/// anything. Without an `Actor` that has a `Role` and a `RemoteRole`, there is nothing to lint.
pub fn run(
    schema: &Schema,
    units: &[Unit],
    trees: &[Tree],
    image: &Heap,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Machines> {
    let Some(engine) = &EngineItems::find(schema) else { return Vec::new() };
    let mut facts = Facts::new(schema);
    for (id, tree) in (0..).map(FuncId).zip(trees) {
        gather::body(schema, engine, id, tree, &mut facts);
    }
    let facts = &facts;
    let classes = &Classes::new(schema, engine, units, image);
    let graph = &CallGraph::new(schema, engine, classes, facts);
    let client = &graph.client_code();
    let mut rules = Rules { schema, engine, classes, facts, graph, client, warnings: Vec::new() };
    rules.apply_all(units);

    let faulty = files_with_errors(schema, units, diagnostics);
    rules.warnings.retain(|warning| !faulty.contains(&warning.compiled.id));
    diagnostics.extend(rules.warnings);
    schema.rules.iter().map(|rule| facts[rule.condition].may_hold_on).collect()
}

/// The files of the user's classes that have an error, and of their subclasses.
fn files_with_errors(schema: &Schema, units: &[Unit], diagnostics: &[Diagnostic]) -> Set<SourceId> {
    let errors = diagnostics.iter().filter(|found| found.is_error());
    let faulty: Set<_> = errors.map(|error| error.compiled.id).collect();
    let file = |class: ClassId| units[class.0 as usize].file().source.id;
    let is_faulty = |class: ClassId| schema[class].own && faulty.contains(&file(class));
    schema.class_ids().filter(|&class| schema.ancestry(class).any(is_faulty)).map(file).collect()
}

/// What the rules consult, and the warnings so far. Each rule is a method named after its warning.
struct Rules<'a> {
    schema: &'a Schema,
    engine: &'a EngineItems,
    classes: &'a Classes<'a>,
    facts: &'a Facts,
    graph: &'a CallGraph<'a>,
    /// The code that a client runs.
    client: &'a Reached,
    warnings: Vec<Diagnostic>,
}

impl<'a> Rules<'a> {
    fn apply_all(&mut self, units: &[Unit]) {
        self.unreplicated_variable();
        self.unsent_values(units);
        self.read_before_replication();
        self.local_clock();
        self.game_on_client();
        self.unlisted_rpc();
        self.override_drops_simulated();
        self.non_simulated_result();
        self.double_spawn();
        self.missing_net_notify();
        // The second of these two is quiet about what the first has reported.
        self.reversed_condition();
        self.non_simulated_receiver();
        self.non_simulated_state();
        self.server_only_timer();
        self.unpredicted_state();
        self.missing_repnotify();
        self.misspelt_event();
        self.random_in_receiver();
        if self.schema.foreign_engine {
            self.unsent_package();
            self.bool_array();
            self.length_update();
        }
    }

    /// The user's functions and state code that do something.
    fn own_functions(&self) -> impl Iterator<Item = FuncId> + use<'a> {
        let (schema, facts) = (self.schema, self.facts);
        facts.functions().filter(move |&id| schema[schema[id].class].own && !facts[id].is_empty)
    }

    /// A test of whether a function runs on a client and is declared in a proxy class. What a proxy
    /// inherits from any other class is left out, since it may be written for both uses.
    fn is_client_code(&self) -> impl Fn(FuncId) -> bool + use<'a> {
        let (schema, classes, client) = (self.schema, self.classes, self.client);
        move |id| client.runs(id) && classes.is_proxy(schema[id].class)
    }

    /// What the user's client code does, function by function.
    fn client_facts(&self) -> impl Iterator<Item = (FuncId, &'a Fact)> + use<'a> {
        self.facts_of(self.is_client_code())
    }

    /// What the user's client code and HUD code do. All of a HUD's code runs on clients.
    fn client_and_hud_facts(&self) -> impl Iterator<Item = (FuncId, &'a Fact)> + use<'a> {
        let (schema, classes, is_client_code) = (self.schema, self.classes, self.is_client_code());
        self.facts_of(move |id| is_client_code(id) || classes.is_hud(schema[id].class))
    }

    /// The facts of the user's `wanted` functions, except from places that only a server reaches.
    fn facts_of<F: Fn(FuncId) -> bool>(
        &self,
        wanted: F,
    ) -> impl Iterator<Item = (FuncId, &'a Fact)> + use<'a, F> {
        let facts = self.facts;
        let all = self.own_functions().filter(move |&id| wanted(id));
        all.flat_map(move |id| facts[id].on(Machines::CLIENT).map(move |fact| (id, fact)))
    }

    /// A name as its declaration spells it.
    fn spelling(&self, origin: Origin) -> &'a str {
        self.schema[origin.source].slice(origin.span)
    }

    /// Warns at `span` of the file that `function` is in.
    fn warn(
        &mut self,
        code: Code,
        function: FuncId,
        span: Span,
        message: String,
    ) -> &mut Diagnostic {
        self.warn_at(code, Origin { span, ..self.schema[function].origin }, message)
    }

    fn warn_at(&mut self, code: Code, origin: Origin, message: String) -> &mut Diagnostic {
        let source = &self.schema[origin.source];
        self.warnings.push(Diagnostic::new(code, source, origin.span, message));
        self.warnings.last_mut().expect("just pushed")
    }
}
