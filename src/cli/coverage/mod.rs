//! `--coverage`: which of the user's code has run, on which side, and what never crossed the
//! network.
//!
//! Scenarios may compile different sets of packages, so counts are taken out of each program and
//! kept by their places in files. An included file counts once for each class that includes it, and
//! `lcov` adds those up. `summary` is what the terminal shows.

mod lcov;
mod summary;

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Outcome;
use super::output::OutputFile;
use crate::compile::Program;
use crate::schema::{
    ClassId, CounterKind, Flags, FuncId, Function, FunctionKind, Origin, RuleId, Schema,
};
use crate::source::{Map, Name, SourceId};
use crate::vm::CoverageCounts;

/// A line of a file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The file's absolute path, which is the same however a scenario has led to it.
    file: Arc<str>,
    line: u32,
}

/// The coverage of any number of programs.
#[derive(Default)]
pub struct Coverage {
    /// By the name of the class, and where that stands.
    classes: BTreeMap<(String, Place), ClassCoverage>,
    /// How the terminal shows each file.
    shown_paths: Map<Arc<str>, String>,
}

#[derive(Default)]
struct ClassCoverage {
    lines: BTreeMap<Place, u64>,
    /// By the place and the path of the function.
    functions: BTreeMap<(Place, String), FunctionCoverage>,
    /// By the test's line and its offset in the file: how often it was true, and how often false.
    branches: BTreeMap<(Place, u32), [u64; 2]>,
    /// The members that the class's replication block lists, and whether each has crossed.
    replicated: BTreeMap<(Place, String), bool>,
}

#[derive(Clone, Copy, Default)]
struct FunctionCoverage {
    calls: u64,
    ran_on_server: bool,
    ran_on_client: bool,
    is_simulated: bool,
}

impl Coverage {
    /// Adds what has run in the worlds of one program.
    pub fn add(&mut self, program: &Program, counts: &CoverageCounts) {
        let mut adder = Adder { coverage: self, schema: &program.schema, files: Map::default() };
        adder.add_counters(program, counts);
        adder.add_replicated(counts);
    }

    /// Writes the LCOV file, and gives the summary for the terminal.
    pub fn report(&self, file: &OutputFile) -> Outcome<String> {
        file.write(&lcov::render(self))?;
        Ok(summary::render(self))
    }
}

/// Adds one program to a [`Coverage`].
struct Adder<'a> {
    coverage: &'a mut Coverage,
    schema: &'a Schema,
    /// The absolute path of each source that has been met.
    files: Map<SourceId, Arc<str>>,
}

impl Adder<'_> {
    fn add_counters(&mut self, program: &Program, counts: &CoverageCounts) {
        // A line has run as often as the busiest of its statements.
        let mut lines: BTreeMap<(FuncId, Place), u64> = BTreeMap::new();
        for (index, counter) in program.counters.iter().enumerate() {
            let function = &self.schema[counter.function];
            let [on_server, on_client] = counts.hits(index);
            let hits = on_server + on_client;
            let (place, offset) = self.place(Origin { span: counter.span, ..function.origin });
            match counter.kind {
                CounterKind::Line => {
                    let most = lines.entry((counter.function, place)).or_default();
                    *most = hits.max(*most);
                }
                CounterKind::Branch(result) => {
                    let branches = &mut self.class(function.class).branches;
                    branches.entry((place, offset)).or_default()[usize::from(!result)] += hits;
                }
                CounterKind::Entry => {
                    let key = (place, self.schema.function_path(counter.function));
                    let is_simulated = is_simulated(self.schema, function);
                    let known = self.class(function.class).functions.entry(key).or_default();
                    known.calls += hits;
                    known.ran_on_server |= on_server > 0;
                    known.ran_on_client |= on_client > 0;
                    known.is_simulated = is_simulated;
                }
            }
        }
        for ((function, place), hits) in lines {
            *self.class(self.schema[function].class).lines.entry(place).or_default() += hits;
        }
    }

    fn add_replicated(&mut self, counts: &CoverageCounts) {
        let schema = self.schema;
        let mut add = |class: ClassId, rule: Option<RuleId>, name: Name, origin, ending: &str| {
            // An override has the rule of another class, which is the one that lists it.
            let Some(rule) = rule.filter(|&rule| schema[schema[rule].condition].class == class)
            else {
                return;
            };
            let key = (self.place(origin).0, format!("{}{ending}", schema.text(name)));
            *self.class(class).replicated.entry(key).or_default() |=
                counts.crossed.contains(&(rule, name));
        };
        for field in schema.fields.iter().filter(|field| schema[field.class].own) {
            add(field.class, field.rule, field.name, field.origin, "");
        }
        for function in &schema.functions {
            if schema[function.class].own && function.state.is_none() {
                add(function.class, function.rule, function.name, function.origin, "()");
            }
        }
    }

    fn class(&mut self, class: ClassId) -> &mut ClassCoverage {
        let key =
            (self.schema.class_name(class).to_owned(), self.place(self.schema[class].origin).0);
        self.coverage.classes.entry(key).or_default()
    }

    /// The line at which something starts, and its offset in that file.
    fn place(&mut self, origin: Origin) -> (Place, u32) {
        let (source, span) = self.schema[origin.source].locate(origin.span);
        let file = self.files.entry(source.id).or_insert_with(|| {
            let real = std::fs::canonicalize(&source.path).unwrap_or(source.path.clone().into());
            let file: Arc<str> = real.to_string_lossy().into();
            self.coverage.shown_paths.entry(file.clone()).or_insert(source.path.clone());
            file
        });
        (Place { file: file.clone(), line: source.line(span.start) }, span.start)
    }
}

fn is_simulated(schema: &Schema, function: &Function) -> bool {
    let state = function.state.filter(|_| function.kind == FunctionKind::StateCode);
    let flags = state.map_or(function.flags, |state| schema[state].flags);
    flags.contains(Flags::SIMULATED) && !flags.contains(Flags::STATIC)
}
