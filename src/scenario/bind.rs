//! Makes a [`Plan`] from a scenario, by finding all that the scenario names in a program.
//!
//! `config` looks up the classes and properties, and this adds the place in the file to each of
//! its errors. Binding goes on after an error, with a base class in place of an unknown one, so
//! that one run reports all that is wrong.

use std::borrow::Cow;
use std::sync::Arc;

use super::formats::parse_vector;
use super::plan::{Machine, Plan, PlannedSpawn, PlannedStep, StepTarget};
use super::{ActorEntry, ClientEntry, InputEntry, Scenario, Spanned, StepEntry};
use crate::compile::{Chunk, ChunkKind, Externs};
use crate::config::{self, ActorNames, ConfigError, LevelConfig, PropertyChecker};
use crate::heap::{FIRST_MAP, ObjId};
use crate::hosted::{Aim, CommandError, InputChange, check_commands, takes_input};
use crate::net::Fingerprint;
use crate::schema::{ClassId, Schema};
use crate::settings::class_path;
use crate::source::{Code, Diagnostic, Map, Set, Source, Span, did_you_mean};
use crate::world::{Game, Login, Placement, Property};

/// After this many errors no more steps are compiled, because the suggestion for each unknown name
/// has to look at the names of all actors.
const STEP_ERRORS_MAX: usize = 200;

const THE_SERVER: StepTarget = StepTarget { machine: Machine::Server, is_required: true };

impl Plan {
    /// Binds `scenario` to `game`. The errors come in the order of the file.
    pub fn new(scenario: Scenario, game: Game) -> Result<Plan, Vec<Diagnostic>> {
        let schema = &game.program().schema;
        let mut binder = Binder {
            scenario: &scenario,
            game: &game,
            schema,
            names: ActorNames::default(),
            variables: Cow::default(),
            errors: Vec::new(),
        };
        let default_login = binder.bind_classes(&scenario.controller, &scenario.pawn);
        let logins: Vec<Login> = scenario
            .clients
            .iter()
            .map(|client| binder.bind_client(client, &default_login))
            .collect();
        let (placed, spawns) = binder.bind_actors();
        let game_type = binder.bind_game_type(&placed);
        let options = binder.bind_options();

        // With a class unknown, each step that uses its actor would fail too, so none is compiled.
        let externs = Arc::new(Externs::new(schema, &binder.variables));
        let usable_externs = binder.errors.is_empty().then_some(&*externs);
        let entries = scenario.steps.iter();
        let steps = entries.map(|step| Arc::new(binder.bind_step(step, usable_externs))).collect();

        let (mut errors, variables) = (binder.errors, binder.variables.into_owned());
        if !errors.is_empty() {
            errors.sort_by_key(|error| error.span.start);
            return Err(errors);
        }
        let actors = &variables[logins.len()..];
        let reserved_names = actors.iter().map(|(name, _)| name.to_ascii_lowercase()).collect();
        let level = LevelConfig {
            map: FIRST_MAP.into(),
            placements: placed.into(),
            assets: Arc::new(scenario.assets.clone()),
            reserved_names: Arc::new(reserved_names),
            game_type,
            options: options.into(),
        };
        Ok(Plan {
            fingerprint: Fingerprint::new(game.program(), &level),
            placed: level.placements.clone(),
            game,
            scenario,
            spawns,
            steps,
            variables,
            logins,
            default_login,
            externs,
            level,
            shared_start: None,
        })
    }

    /// Adds a step at the end of the scenario, unless it has an error.
    pub fn add_step(&mut self, step: StepEntry) -> Result<(), Vec<Diagnostic>> {
        let mut binder = Binder {
            scenario: &self.scenario,
            game: &self.game,
            schema: &self.game.program().schema,
            names: ActorNames::default(),
            variables: Cow::Borrowed(&self.variables),
            errors: Vec::new(),
        };
        let planned = binder.bind_step(&step, Some(&self.externs));
        if !binder.errors.is_empty() {
            return Err(binder.errors);
        }
        self.steps.push(Arc::new(planned));
        self.scenario.steps.push(step);
        Ok(())
    }
}

struct Binder<'a> {
    scenario: &'a Scenario,
    game: &'a Game,
    schema: &'a Schema,
    /// The names that clients and actors have taken so far.
    names: ActorNames,
    /// What becomes [`Plan::variables`].
    variables: Cow<'a, [(String, ClassId)]>,
    errors: Vec<Diagnostic>,
}

impl Binder<'_> {
    fn report(&mut self, span: Span, error: ConfigError) {
        let mut diagnostic =
            Diagnostic::new(error.code, &self.scenario.source, span, error.message);
        diagnostic.suggest(error.help);
        self.errors.push(diagnostic);
    }

    /// Gives the value of `result`, or reports its error at `span` and gives `None`.
    fn check<T>(&mut self, span: Span, result: Result<T, ConfigError>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.report(span, error);
                None
            }
        }
    }

    fn spawnable_class(&mut self, path: &Spanned<String>, base: ClassId) -> Option<ClassId> {
        self.check(path.span, config::find_spawnable_class(self.game, &path.value, base))
    }

    /// Makes the name of a client or an actor a variable that steps can use.
    fn declare(&mut self, name: &Spanned<String>, class: ClassId) {
        if let Err(error) = self.names.claim(&name.value) {
            self.report(name.span, error);
        }
        self.variables.to_mut().push((name.value.clone(), class));
    }

    /// A login that has nothing but these classes.
    fn bind_classes(
        &mut self,
        controller: &Option<Spanned<String>>,
        pawn: &Option<Spanned<String>>,
    ) -> Login {
        let classes = self.game.bindings.classes;
        Login {
            controller: controller
                .as_ref()
                .and_then(|path| self.spawnable_class(path, classes.controller)),
            pawn: pawn.as_ref().and_then(|path| self.spawnable_class(path, classes.pawn)),
            ..Login::default()
        }
    }

    fn bind_client(&mut self, client: &ClientEntry, default: &Login) -> Login {
        let own = self.bind_classes(&client.controller, &client.pawn);
        let controller = own.controller.or(default.controller);
        self.declare(&client.name, controller.unwrap_or(self.game.bindings.classes.controller));
        Login {
            name: client.name.value.clone(),
            controller,
            pawn: own.pawn.or(default.pawn),
            start: client.start,
            options: client.options.clone(),
        }
    }

    fn bind_game_type(&mut self, placed: &[Placement]) -> ClassId {
        let base = self.game.bindings.classes.game;
        let Some(path) = &self.scenario.game else { return base };
        self.check(path.span, config::check_game_is_not_placed(self.game, placed));
        self.spawnable_class(path, base).unwrap_or(base)
    }

    /// The scenario's options, after its mutators in the form that a game's `InitGame` expects.
    fn bind_options(&mut self) -> String {
        let scenario = self.scenario;
        let Some(first) = scenario.mutators.first() else { return scenario.options.clone() };
        let Some(base) = self.schema.class_by_path("Engine.Mutator", None) else {
            let error = ConfigError::new(
                Code::ScenarioKey,
                "this `Engine` has no mutators",
                "They are part of a game's own scripts. Name the folder of those with `engine` or \
                 `--engine`.",
            );
            self.report(first.span, error);
            return String::new();
        };
        let mut paths = Vec::new();
        for mutator in &scenario.mutators {
            if let Some(class) = self.spawnable_class(mutator, base) {
                paths.push(class_path(self.schema, class));
            }
        }
        format!("?Mutator={}{}", paths.join(","), scenario.options)
    }

    /// Gives the actors that are placed in the map, and those that are spawned later.
    fn bind_actors(&mut self) -> (Vec<Placement>, Vec<PlannedSpawn>) {
        let mut checker = PropertyChecker::new(self.game);
        let declared = self.declare_actors(&mut checker);
        let mut placed = Vec::new();
        let mut spawns = Vec::new();
        for (entry, (mut placement, stand_in)) in self.scenario.actors.iter().zip(declared) {
            if let Some(stand_in) = stand_in {
                placement.properties = self.bind_properties(entry, &mut checker, stand_in);
            }
            if let Some(at) = &entry.at {
                let owner = entry.owner.as_ref().and_then(|owner| self.find_variable(owner));
                spawns.push(PlannedSpawn { at: at.clone(), placement, owner });
            } else {
                placed.push(placement);
            }
        }
        (placed, spawns)
    }

    /// Finds the class and the name of each actor. Gives it without its properties, and with its
    /// stand-in in `checker` unless its class is unusable.
    fn declare_actors(&mut self, checker: &mut PropertyChecker) -> Vec<(Placement, Option<ObjId>)> {
        let entries = &self.scenario.actors;
        let actor_class = self.game.bindings.classes.actor;
        let written_names = entries.iter().filter_map(|entry| entry.name.as_ref());
        let written: Set<String> =
            written_names.map(|name| name.value.to_ascii_lowercase()).collect();
        let mut next_numbers: Map<ClassId, u32> = Map::default();
        let mut declared = Vec::new();
        self.names.reserve_level_name();
        for entry in entries {
            let find =
                if entry.at.is_some() { config::find_spawnable_class } else { config::find_class };
            let found =
                self.check(entry.class.span, find(self.game, &entry.class.value, actor_class));
            let class = found.unwrap_or(actor_class);
            let name = match &entry.name {
                Some(name) => name.clone(),
                None => {
                    let next = next_numbers.entry(class).or_default();
                    let value = self.default_name(class, next, &written);
                    Spanned { value, span: entry.class.span }
                }
            };
            self.check(name.span, config::check_actor_name(&name.value));
            self.declare(&name, class);
            let stand_in = found.is_some().then(|| checker.add_actor(class, &name.value));
            let placement = Placement { class, name: name.value, properties: Vec::new() };
            declared.push((placement, stand_in));
        }
        declared
    }

    /// The class's name with the first number from `next` on that makes it free. It also avoids
    /// the names that are `written` further down in the file.
    fn default_name(&self, class: ClassId, next: &mut u32, written: &Set<String>) -> String {
        loop {
            let name = format!("{}{next}", self.schema.class_name(class));
            *next += 1;
            if !written.contains(&name.to_ascii_lowercase()) && !self.names.contains(&name) {
                return name;
            }
        }
    }

    fn bind_properties(
        &mut self,
        entry: &ActorEntry,
        checker: &mut PropertyChecker,
        stand_in: ObjId,
    ) -> Vec<Property> {
        let mut properties = Vec::new();
        for (key, given) in &entry.properties {
            let Some((field, index)) = self.check(key.span, checker.find(stand_in, &key.value))
            else {
                continue;
            };
            for (index, text) in given.value.lines(self.schema, self.schema[field].ty, index) {
                match checker.check(stand_in, &key.value, Property { field, index, text }) {
                    Ok(property) => properties.push(property),
                    Err(error) => self.report(given.span, error),
                }
            }
        }
        properties
    }

    /// The index among the variables of the client or actor that is named.
    fn find_variable(&mut self, name: &Spanned<String>) -> Option<Spanned<usize>> {
        let known = || self.variables.iter().map(|(known, _)| known.as_str());
        if let Some(index) = known().position(|known| known.eq_ignore_ascii_case(&name.value)) {
            return Some(Spanned { value: index, span: name.span });
        }
        let error = ConfigError {
            code: Code::ScenarioName,
            message: format!("there is no client or actor called `{}`", name.value),
            help: did_you_mean(&name.value, known()),
        };
        self.report(name.span, error);
        None
    }

    /// Without `externs` the step is checked but its script is not compiled.
    fn bind_step(&mut self, step: &StepEntry, externs: Option<&Externs>) -> PlannedStep {
        let targets = self.bind_targets(step);
        if let Some(link) = &step.link
            && targets == [THE_SERVER]
        {
            let help = "Add `on = \"NAME\"`, or `on = \"clients\"`.";
            let error = ConfigError::new(Code::ScenarioKey, "a link belongs to a client", help);
            self.report(link.span, error);
        }
        if let Some(line) = step.command.as_ref().filter(|_| !self.scenario.is_lenient)
            && self.errors.len() < STEP_ERRORS_MAX
            && let Err(CommandError { message, help }) = check_commands(self.schema, &line.value)
        {
            self.report(line.span, ConfigError { code: Code::ScenarioName, message, help });
        }
        let input = step.input.as_ref().map(|input| self.bind_input(input, &targets));
        PlannedStep {
            input,
            machines: targets,
            statements: self.compile(&step.statements, ChunkKind::Statements, externs),
            expectation: self.compile(&step.expectation, ChunkKind::Expectation, externs),
            agreement: self.compile(&step.agreement, ChunkKind::Expression, externs),
        }
    }

    fn bind_input(
        &mut self,
        input: &Spanned<InputEntry>,
        targets: &[StepTarget],
    ) -> InputChange<Aim> {
        let has_host = self.scenario.clients.iter().any(|client| client.is_host);
        if !takes_input(self.schema) {
            let help = "Keys reach a game's own `PlayerController`. Name the folder of the game's \
                        scripts with `engine` or `--engine`.";
            let error = ConfigError::new(Code::ScenarioKey, "this `Engine` takes no input", help);
            self.report(input.span, error);
        } else if targets == [THE_SERVER] && !has_host {
            let help = "Add `on = \"NAME\"`, or `on = \"clients\"`.";
            let error = ConfigError::new(Code::ScenarioKey, "input belongs to a player", help);
            self.report(input.span, error);
        }
        let InputEntry { forward, strafe, jump, duck, fire, alt_fire, .. } = input.value;
        let aim = input.value.aim.as_ref().and_then(|aim| self.bind_aim(aim));
        InputChange { forward, strafe, jump, duck, fire, alt_fire, aim }
    }

    /// A client or an actor that is called `enemy` wins over the word.
    fn bind_aim(&mut self, aim: &Spanned<String>) -> Option<Aim> {
        if aim.value.is_empty() {
            return Some(Aim::Nothing);
        }
        if aim.value.starts_with('(') {
            let help = "Write it as `\"(X=0,Y=0,Z=64)\"`.";
            let error = ConfigError::new(Code::ScenarioValue, "this is not a place", help);
            return self.check(aim.span, parse_vector(&aim.value).ok_or(error)).map(Aim::Point);
        }
        let is_enemy = |name: &str| name.eq_ignore_ascii_case("enemy");
        if is_enemy(&aim.value) && !self.variables.iter().any(|(name, _)| is_enemy(name)) {
            return Some(Aim::Enemy);
        }
        let index = self.find_variable(aim)?.value;
        let name = self.variables[index].0.clone();
        Some(if index < self.scenario.clients.len() { Aim::Player(name) } else { Aim::Actor(name) })
    }

    fn compile(
        &mut self,
        source: &Option<Arc<Source>>,
        kind: ChunkKind,
        externs: Option<&Externs>,
    ) -> Option<Chunk> {
        if self.errors.len() >= STEP_ERRORS_MAX {
            return None;
        }
        let actor_class = self.game.bindings.classes.actor;
        match self.game.program().compile_chunk(source.as_ref()?, kind, actor_class, externs?) {
            Ok(chunk) => Some(chunk),
            Err(errors) => {
                self.errors.extend(errors);
                None
            }
        }
    }

    /// The machines that a step's `on` stands for, each once. Without `on` a step runs on the
    /// server. But one with an `agree`, and no `do`, `command` or `expect`, runs everywhere.
    fn bind_targets(&mut self, step: &StepEntry) -> Vec<StepTarget> {
        let mut targets = Vec::new();
        if step.on.is_empty() {
            targets.push(THE_SERVER);
            if step.agreement.is_some()
                && step.command.is_none()
                && step.statements.is_none()
                && step.expectation.is_none()
            {
                targets.extend(self.all_clients());
            }
        }
        for name in &step.on {
            match name.value.to_ascii_lowercase().as_str() {
                "server" => targets.push(THE_SERVER),
                "clients" => targets.extend(self.all_clients()),
                "all" => targets.extend(self.all_clients().chain([THE_SERVER])),
                _ => targets.extend(self.named_client(name)),
            }
        }
        // If a machine is there twice, the entry that requires it is the one to keep.
        targets.sort_by_key(|target| (target.machine, !target.is_required));
        targets.dedup_by_key(|target| target.machine);
        targets
    }

    /// The machines of all clients but the bystanders. None of them is required.
    fn all_clients(&self) -> impl Iterator<Item = StepTarget> {
        let clients = &self.scenario.clients;
        (0..clients.len())
            .filter(|&index| !clients[index].is_bystander)
            .map(|index| StepTarget { machine: self.machine_of(index), is_required: false })
    }

    fn named_client(&mut self, name: &Spanned<String>) -> Option<StepTarget> {
        let clients = &self.scenario.clients;
        let names = || clients.iter().map(|client| client.name.value.as_str());
        if let Some(index) = names().position(|known| known.eq_ignore_ascii_case(&name.value)) {
            // A client that `--clients` has left out never joins, and its steps are skipped.
            let is_required = !clients[index].stays.is_empty();
            return Some(StepTarget { machine: self.machine_of(index), is_required });
        }
        let known: Vec<&str> = ["server", "clients", "all"].into_iter().chain(names()).collect();
        let help = did_you_mean(&name.value, known.iter().copied())
            .unwrap_or_else(|| format!("`on` takes `{}`.", known.join("`, `")));
        let message = format!("there is no client called `{}`", name.value);
        self.report(name.span, ConfigError::new(Code::ScenarioName, message, help));
        None
    }

    /// The host of a listen server plays on the server's own machine.
    fn machine_of(&self, client: usize) -> Machine {
        if self.scenario.clients[client].is_host {
            Machine::Server
        } else {
            Machine::Client(client)
        }
    }
}
