//! Finds what a scenario names in a program: classes, properties, machines and the script of steps.

use std::sync::Arc;

use super::plan::{Machine, Step};
use super::properties::split_key;
use super::reader::Reader;
use super::{ActorEntry, ClientEntry, Scenario, Spanned, StepEntry};
use crate::compile::{ChunkKind, Externs, engine_help};
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{ClassId, Schema};
use crate::source::{Code, Map, Set, Source, did_you_mean};
use crate::world::{Game, Login, Placement, Property};

/// After so many errors no more steps are compiled: each error's suggestion looks at all actors' names.
const STEP_ERRORS_MAX: usize = 200;

pub(super) struct Binder<'a> {
    pub reader: Reader<'a>,
    pub game: &'a Game,
    pub schema: &'a Schema,
    pub variables: Vec<(String, ClassId)>,
}

impl Binder<'_> {
    /// A class that is `base` or descends from it. `None` after reporting it.
    fn class(
        &mut self,
        written: &Spanned<String>,
        base: ClassId,
        is_spawned: bool,
    ) -> Option<ClassId> {
        let (schema, text) = (self.schema, &written.value);
        let (code, message, help) = match schema.class_by_path(text, None) {
            None => {
                let name = text.rsplit('.').next().unwrap_or(text);
                let known = schema
                    .class_ids()
                    .filter(|&class| schema.descends(class, base))
                    .map(|class| schema.class_name(class));
                let help = name
                    .eq_ignore_ascii_case("uc")
                    .then(|| "Name the class and not its file: leave out `.uc`.".to_owned())
                    .or_else(|| did_you_mean(name, known))
                    .or_else(|| engine_help(schema, None, name));
                (
                    Code::UnknownClass,
                    format!("there is no class `{text}`"),
                    help.unwrap_or(
                        "Check the spelling, and that `packages` lists its folder.".to_owned(),
                    ),
                )
            }
            Some(class) if !schema.descends(class, base) => {
                let base = schema.class_name(base);
                (
                    Code::ScenarioValue,
                    format!("`{text}` does not descend from `{base}`"),
                    format!("Only a class that extends `{base}` can be used here."),
                )
            }
            Some(class) if is_spawned && self.game.bindings.classes.is_abstract(schema, class) => (
                Code::ScenarioValue,
                format!("`{text}` is abstract, so it cannot be spawned"),
                "Name a subclass of it.".to_owned(),
            ),
            Some(class) if is_spawned && self.is_permanent(class) => (
                Code::ScenarioValue,
                format!("`{text}` is `bStatic` or `bNoDelete`, so it cannot be spawned"),
                "Leave out `at`, to place it in the map.".to_owned(),
            ),
            found => return found,
        };
        self.reader.error(code, written.span, message).help(help);
        None
    }

    fn is_permanent(&self, class: ClassId) -> bool {
        let (image, vars) = (&self.game.program().image, self.game.bindings.actor);
        [vars.is_static, vars.no_delete].iter().any(|&var| image.get(image.defaults(class), var))
    }

    fn declare(&mut self, name: &Spanned<String>, class: ClassId, taken: &mut Set<String>) {
        if !taken.insert(name.value.to_ascii_lowercase()) {
            self.reader.error(
                Code::Duplicate,
                name.span,
                format!("two actors or clients are called `{}`", name.value),
            );
        }
        self.variables.push((name.value.clone(), class));
    }

    pub fn login(&mut self, client: &ClientEntry) -> Login {
        let classes = self.game.bindings.classes;
        let controller = client
            .controller
            .as_ref()
            .and_then(|written| self.class(written, classes.controller, true));
        let mut taken = self
            .variables
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case(&client.name.value))
            .map(|(name, _)| name.to_ascii_lowercase())
            .collect();
        self.declare(&client.name, controller.unwrap_or(classes.controller), &mut taken);
        let pawn = client.pawn.as_ref().and_then(|written| self.class(written, classes.pawn, true));
        Login {
            name: client.name.value.clone(),
            controller,
            pawn,
            start: client.start,
            options: client.options.clone(),
        }
    }

    pub fn game_type(&mut self, scenario: &Scenario, placements: &[Placement]) -> ClassId {
        let base = self.game.bindings.classes.game;
        let Some(written) = &scenario.game else { return base };
        let mut actors = scenario.actors.iter().zip(placements);
        if let Some((_, placed)) = actors
            .find(|(entry, actor)| entry.at.is_none() && self.schema.descends(actor.class, base))
        {
            self.reader
                .error(
                    Code::ScenarioKey,
                    written.span,
                    format!("the placed actor `{}` is the game already", placed.name),
                )
                .help("Remove `game`, or that `[[actor]]`.");
        }
        self.class(written, base, true).unwrap_or(base)
    }

    /// The scenario's options, and its mutators as the game's `InitGame` expects them.
    pub fn options(&mut self, scenario: &Scenario) -> String {
        let (schema, Some(first)) = (self.schema, scenario.mutators.first()) else {
            return scenario.options.clone();
        };
        let Some(base) = schema.class_by_path("Engine.Mutator", None) else {
            self.reader
                .error(Code::ScenarioKey, first.span, "this `Engine` has no mutators")
                .help("They are part of a game's own scripts. Name the folder of those with `engine` or `--engine`.");
            return String::new();
        };
        let classes =
            scenario.mutators.iter().filter_map(|written| self.class(written, base, true));
        let paths: Vec<String> = classes
            .map(|class| {
                format!("{}.{}", schema.text(schema[class].package), schema.class_name(class))
            })
            .collect();
        format!("?Mutator={}{}", paths.join(","), scenario.options)
    }

    pub fn placements(&mut self, entries: &[ActorEntry]) -> Vec<Placement> {
        let actor_class = self.game.bindings.classes.actor;
        let mut taken: Set<String> = self
            .variables
            .iter()
            .map(|(name, _)| name.to_ascii_lowercase())
            .chain(["levelinfo0".to_owned()])
            .collect();
        let given: Set<String> = entries
            .iter()
            .filter_map(|entry| Some(entry.name.as_ref()?.value.to_ascii_lowercase()))
            .collect();
        let mut counts: Map<ClassId, u32> = Map::default();
        // The properties are tried on these, so that one actor can name another.
        let mut heap = self.game.program().image.clone();
        let mut trials = Vec::new();
        for entry in entries {
            let found = self.class(&entry.class, actor_class, entry.at.is_some());
            let (class, count) = (
                found.unwrap_or(actor_class),
                counts.entry(found.unwrap_or(actor_class)).or_default(),
            );
            let mut numbered = std::iter::repeat_with(|| {
                format!("{}{}", self.schema.class_name(class), std::mem::replace(count, *count + 1))
            });
            let is_free = |name: &String| {
                !given.contains(&name.to_ascii_lowercase())
                    && !taken.contains(&name.to_ascii_lowercase())
            };
            let name = entry.name.clone().unwrap_or_else(|| Spanned {
                value: numbered.find(is_free).expect("the numbers never end"),
                span: entry.class.span,
            });
            if !is_variable_name(&name.value) {
                self.reader
                    .error(Code::ScenarioName, name.span, format!("an actor cannot be called `{}`", name.value))
                    .help("Steps use the name as a variable, so make it a word of letters, digits and `_`.");
            }
            self.declare(&name, class, &mut taken);
            let interned = heap.names.intern(&name.value);
            trials.push((
                found.map(|class| {
                    heap.instantiate(class, ObjId::NONE, interned, ObjectFlags::ACTOR)
                }),
                class,
                name.value,
            ));
        }
        let bound = entries.iter().zip(trials).map(|(entry, (trial, class, name))| Placement {
            class,
            name,
            properties: trial.map_or(Vec::new(), |trial| self.properties(entry, &mut heap, trial)),
        });
        bound.collect()
    }

    fn properties(&mut self, entry: &ActorEntry, heap: &mut Heap, trial: ObjId) -> Vec<Property> {
        let (schema, class) = (self.schema, heap.class_of(trial));
        let mut properties = Vec::new();
        for (key, given) in &entry.properties {
            let (name, index) = split_key(&key.value);
            let Some(field) = schema.find_property(class, name) else {
                let help = did_you_mean(name, schema.field_names(class))
                    .or_else(|| engine_help(schema, Some(class), name));
                self.reader
                    .error(
                        Code::UnknownMember,
                        key.span,
                        format!("`{}` has no variable `{name}`", schema.class_name(class)),
                    )
                    .help(help.unwrap_or("A property is a `var` of the actor's class.".to_owned()));
                continue;
            };
            if schema[field].class == schema.core.object {
                self.reader
                    .error(Code::ScenarioValue, key.span, format!("`{name}` is not a property"))
                    .help("An actor has the keys `class` and `name` for that.");
                continue;
            }
            for (index, text) in given.value.lines(schema, schema[field].ty, index) {
                match heap.set_literal(trial, field, index, &text, class) {
                    Ok(()) => properties.push(Property { field, index, text }),
                    Err(bad) => {
                        _ = self
                            .reader
                            .error(
                                Code::ScenarioValue,
                                given.span,
                                format!("`{name}` cannot be set: {}", bad.message),
                            )
                            .suggest(bad.help)
                    }
                }
            }
        }
        properties
    }

    pub fn variable(&mut self, written: &Spanned<String>) -> Option<Spanned<usize>> {
        let found =
            self.variables.iter().position(|(name, _)| name.eq_ignore_ascii_case(&written.value));
        if found.is_none() {
            let help =
                did_you_mean(&written.value, self.variables.iter().map(|(name, _)| name.as_str()));
            self.reader
                .error(
                    Code::ScenarioName,
                    written.span,
                    format!("there is no client or actor called `{}`", written.value),
                )
                .suggest(help);
        }
        found.map(|value| Spanned { value, span: written.span })
    }

    fn machines(&mut self, step: &StepEntry, scenario: &Scenario) -> Vec<(Machine, bool)> {
        let machine_of = |index: usize| {
            if scenario.clients[index].is_host { Machine::Server } else { Machine::Client(index) }
        };
        let clients = || {
            let takers =
                (0..scenario.clients.len()).filter(|&index| !scenario.clients[index].is_bystander);
            takers.map(|index| (machine_of(index), false))
        };
        let everywhere = || clients().chain([(Machine::Server, true)]);
        let mut machines: Vec<(Machine, bool)> = match (step.on.is_empty(), &step.agreement) {
            (true, Some(_)) if step.statements.is_none() && step.expectation.is_none() => {
                everywhere().collect()
            }
            (true, _) => vec![(Machine::Server, true)],
            (false, _) => Vec::new(),
        };
        for written in &step.on {
            let client = scenario
                .clients
                .iter()
                .position(|client| client.name.value.eq_ignore_ascii_case(&written.value));
            match (written.value.to_ascii_lowercase().as_str(), client) {
                ("server", _) => machines.push((Machine::Server, true)),
                ("clients", _) => machines.extend(clients()),
                ("all", _) => machines.extend(everywhere()),
                (_, Some(index)) => {
                    machines.push((machine_of(index), !scenario.clients[index].stays.is_empty()))
                }
                (_, None) => {
                    let known: Vec<&str> = ["server", "clients", "all"]
                        .into_iter()
                        .chain(scenario.clients.iter().map(|client| client.name.value.as_str()))
                        .collect();
                    let help = did_you_mean(&written.value, known.iter().copied())
                        .unwrap_or_else(|| format!("`on` takes `{}`.", known.join("`, `")));
                    self.reader
                        .error(
                            Code::ScenarioName,
                            written.span,
                            format!("there is no client called `{}`", written.value),
                        )
                        .help(help);
                }
            }
        }
        machines.sort_by_key(|&(machine, is_named)| (machine, !is_named));
        machines.dedup_by_key(|&mut (machine, _)| machine);
        machines
    }

    pub fn step(
        &mut self,
        step: &StepEntry,
        scenario: &Scenario,
        externs: Option<&Externs>,
    ) -> Step {
        let machines = self.machines(step, scenario);
        if let Some(link) = step.link.as_ref().filter(|_| machines == [(Machine::Server, true)]) {
            self.reader
                .error(Code::ScenarioKey, link.span, "a link belongs to a client")
                .help("Add `on = \"NAME\"`, or `on = \"clients\"`.");
        }
        let mut compile = |source: &Option<Arc<Source>>, kind: ChunkKind| {
            let compiled = self.game.program().compile_chunk(
                source.as_ref().filter(|_| self.reader.errors.len() < STEP_ERRORS_MAX)?,
                kind,
                self.game.bindings.classes.actor,
                externs?,
            );
            compiled.map_err(|errors| self.reader.errors.extend(errors)).ok()
        };
        let (statements, expectation) = (
            compile(&step.statements, ChunkKind::Statements),
            compile(&step.expectation, ChunkKind::Expectation),
        );
        Step {
            machines,
            statements,
            expectation,
            agreement: compile(&step.agreement, ChunkKind::Expression),
        }
    }
}

fn is_variable_name(name: &str) -> bool {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_word
        && !["none", "self", "true", "false"].iter().any(|taken| taken.eq_ignore_ascii_case(name))
}
