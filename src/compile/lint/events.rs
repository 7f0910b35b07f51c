//! The rules about events and state code that are written for a client, and never run on one.
//!
//! Each rule looks for a sign that code is meant for clients, such as its name or `simulated`, and
//! then for the missing piece that would make the engine run it there.

use super::Rules;
use super::classes::ByClass;
use super::facts::Operation;
use super::guards::Machines;
use crate::schema::{Flags, FuncId, FunctionKind, Origin};
use crate::source::{Code, Set};

/// Shorter words that are one letter apart are seldom meant to be the same, like `Kick` and `Tick`.
const SLIP_LETTERS_MIN: usize = 7;

impl Rules<'_> {
    /// Warns of a `PostNetReceive` in a class whose `bNetNotify` is never true: not by its own
    /// default, nor by that of a subclass, nor by an assignment.
    pub(super) fn missing_net_notify(&mut self) {
        let (schema, engine, classes) = (self.schema, self.engine, self.classes);
        let is_on = |class| classes.default(class, engine.net_notify) != 0;
        let by_default = ByClass::marking(schema, schema.class_ids().filter(|&class| is_on(class)));
        let in_code = ByClass::marking(schema, self.facts.set_net_notify.iter().copied());
        for function in self.own_functions().map(|id| &schema[id]) {
            let class = function.class;
            if engine.is_post_net_receive(function)
                && engine.net_notify.is_some()
                && schema.is_actor(class)
                && !is_on(class)
                && by_default.below(schema, class).next().is_none()
                && !in_code.any_in_lineage(schema, class)
            {
                let message =
                    "`bNetNotify` is false, so a client never calls `PostNetReceive`".to_owned();
                self.warn_at(Code::MissingNetNotify, function.origin, message);
            }
        }
    }

    /// Warns of a `ReplicatedEvent` in a class that replicates variables, none of which is
    /// `repnotify`. Nor is one of an ancestor or a subclass.
    pub(super) fn missing_repnotify(&mut self) {
        let schema = self.schema;
        let notifying = schema.fields.iter().filter(|it| it.flags.contains(Flags::REPNOTIFY));
        let declarers = ByClass::marking(schema, notifying.map(|field| field.class));
        for function in self.own_functions().map(|id| &schema[id]) {
            if self.engine.is_replicated_event(function)
                && function.flags.contains(Flags::SIMULATED)
                && schema[function.class].fields.iter().any(|&field| schema[field].rule.is_some())
                && !self.facts.called.contains(&function.name)
                && !declarers.any_in_lineage(schema, function.class)
            {
                let message =
                    "no variable is `repnotify`, so a client never calls `ReplicatedEvent`";
                self.warn_at(Code::MissingRepnotify, function.origin, message.to_owned());
            }
        }
    }

    /// Warns of a function that nothing calls, and that is one slip away from overriding one of the
    /// engine's, whose parameters it has.
    pub(super) fn misspelt_event(&mut self) {
        let schema = self.schema;
        for id in self.own_functions() {
            let function = &schema[id];
            let is_unused = function.kind == FunctionKind::Function
                && function.overrides.is_none()
                && function.rule.is_none()
                && !function.flags.intersects(Flags::EXEC | Flags::STATIC | Flags::PREDICTED)
                && !self.facts.called.contains(&function.name);
            if !is_unused {
                continue;
            }
            let engines = schema.ancestry(function.class).filter(|&class| !schema[class].own);
            let inherited = engines.flat_map(|class| schema[class].functions.values().copied());
            let is_near = |&other: &FuncId| {
                let can_be_overridden =
                    !schema[other].flags.intersects(Flags::FINAL | Flags::NATIVE);
                let overrides_it_too =
                    schema[function.class].functions.contains_key(&schema[other].name);
                can_be_overridden
                    && !overrides_it_too
                    && schema.same_signature(id, other)
                    && is_slip_of(schema.text(function.name), schema.text(schema[other].name))
            };
            if let Some(meant) = inherited.filter(is_near).min() {
                let (name, meant) =
                    (self.spelling(function.origin), self.spelling(schema[meant].origin));
                let message = format!("nothing calls `{name}`, whose name is nearly `{meant}`");
                self.warn_at(Code::MisspeltEvent, function.origin, message)
                    .help(format!("Did you mean `{meant}`?"));
            }
        }
    }

    /// Warns of a `Rand` with which each client answers the same update in its own way.
    pub(super) fn random_in_receiver(&mut self) {
        let notified = self.graph.notified_code();
        for (function, fact) in self.client_facts().filter(|&(id, _)| notified.runs(id)) {
            if matches!(fact.operation, Operation::DrawNumber) {
                let message = "each client draws its own number when the update arrives".to_owned();
                self.warn(Code::RandomInReceiver, function, fact.span, message);
            }
        }
    }

    /// Whether `reversed-condition` has been given for the function that is declared there.
    fn is_reversed(&self, origin: Origin) -> bool {
        let (file, span) = self.schema[origin.source].locate(origin.span);
        let mut reversed = self.warnings.iter().filter(|it| it.code == Code::ReversedCondition);
        reversed.any(|warning| (warning.source.id, warning.span) == (file.id, span))
    }

    /// Warns of a function that the server prompts a client to run, but that is not simulated.
    pub(super) fn non_simulated_receiver(&mut self) {
        for id in self.own_functions() {
            let function = &self.schema[id];
            // A replicated function may be meant for a pawn's autonomous copy, or for the server.
            let may_run_elsewhere = function.rule.is_some()
                && (self.classes.is_pawn(function.class)
                    || self.graph.senders(id).contains(Machines::CLIENT)
                    || self.is_reversed(function.origin));
            if self.graph.is_receiver(id) && self.is_skipped_on_proxy(id) && !may_run_elsewhere {
                let name = self.spelling(function.origin);
                let message =
                    format!("`{name}` is meant for clients, but is not simulated, so they skip it");
                self.warn_at(Code::NonSimulatedReceiver, function.origin, message);
            }
        }
    }

    /// Warns of state code that is not simulated, in a state that client code enters by name. The
    /// state that an actor starts in counts only if its code asks for the local player.
    pub(super) fn non_simulated_state(&mut self) {
        let (schema, classes) = (self.schema, self.classes);
        let named: Set<_> = self.client.states.iter().copied().collect();
        let proxies = schema.class_ids().filter(|&class| classes.is_proxy(class));
        let first: Set<_> = proxies.filter_map(|class| classes.first_state(class)).collect();
        for id in self.own_functions().filter(|&id| schema[id].kind == FunctionKind::StateCode) {
            let Some(state) = schema[id].state else { continue };
            let is_named = named.contains(&state);
            let is_meant_for_client =
                is_named || (first.contains(&state) && self.facts[id].asks_for_local_player);
            if !is_meant_for_client || !self.is_skipped_on_proxy(id) {
                continue;
            }
            let how = if is_named { "enters" } else { "starts in" };
            let name = self.spelling(schema[id].origin);
            let message = format!(
                "a client {how} `{name}`, but the state is not simulated, \
                 so its code never runs there"
            );
            self.warn_at(Code::NonSimulatedState, schema[id].origin, message);
        }
    }

    /// Warns of a simulated `Timer` whose timer only the server starts.
    pub(super) fn server_only_timer(&mut self) {
        let (schema, classes) = (self.schema, self.classes);
        let started = ByClass::marking(schema, self.facts.start_timer.iter().copied());
        let started_on_client =
            ByClass::marking(schema, self.facts.start_timer_on_client.iter().copied());
        for function in self.own_functions().map(|id| &schema[id]) {
            let class = function.class;
            if self.engine.is_timer(function)
                && function.flags.contains(Flags::SIMULATED)
                && classes.is_proxy(class)
                && !classes.is_pawn(class)
                && started.any_in_lineage(schema, class)
                && !started_on_client.any_in_lineage(schema, class)
            {
                let message = "`Timer` is simulated, but a client never starts its timer, \
                               so it never runs there";
                self.warn_at(Code::ServerOnlyTimer, function.origin, message.to_owned());
            }
        }
    }
}

/// Whether `typed` has one letter more, less or other than `meant`, or two of them swapped. A digit
/// at the end, or one more character in front, is how a function is switched off or given a second
/// version, and so is no slip.
fn is_slip_of(typed: &str, meant: &str) -> bool {
    let (typed, meant) = (typed.to_ascii_lowercase(), meant.to_ascii_lowercase());
    let is_marked =
        typed.ends_with(|last: char| last.is_ascii_digit()) || typed.get(1..) == Some(&meant);
    meant.len() >= SLIP_LETTERS_MIN
        && typed.len().abs_diff(meant.len()) <= 1
        && !is_marked
        && strsim::osa_distance(&typed, &meant) == 1
}
