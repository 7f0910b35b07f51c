//! The rules about calls that a client skips, or that run on one machine too many.
//!
//! A proxy runs only `simulated` functions. A call of any other does nothing there and gives the
//! zero value, unless a replication statement sends it to the server.

use super::Rules;
use super::classes::ByClass;
use super::facts::Operation;
use super::gather::is_named_for;
use super::guards::{Machines, ROLE_NONE};
use crate::compile::tree::Dispatch;
use crate::schema::{ClassId, Flags, FuncId, Type};
use crate::source::{Code, Set};

impl Rules<'_> {
    /// Warns of a function that is named like `ServerFire` and that a client calls, but that no
    /// replication statement lists.
    pub(super) fn unlisted_rpc(&mut self) {
        let (schema, classes, is_client_code) = (self.schema, self.classes, self.is_client_code());
        let may_run_on_client = |id| is_client_code(id) || schema[id].flags.contains(Flags::EXEC);
        let mut reported = Set::default();
        for (caller, fact) in self.facts_of(may_run_on_client) {
            let Operation::CallServer(callee) = fact.operation else { continue };
            // In a state, the call names that state's override, but it is the first declaration
            // that would have to be listed.
            let id = schema.first_declaration(callee);
            let first = &schema[id];
            if first.class == schema[caller].class
                && (classes.is_proxy(first.class)
                    || classes.is_a(first.class, self.engine.player_controller))
                && !first.flags.intersects(Flags::SIMULATED | Flags::EXEC)
                && !self.facts[id].is_empty
                && reported.insert(id)
            {
                let name = self.spelling(first.origin);
                let message = format!(
                    "`{name}` is not replicated, so a client's call of it never reaches the server"
                );
                self.warn_at(Code::UnlistedRpc, first.origin, message)
                    .note(
                        &schema[schema[caller].origin.source],
                        fact.span,
                        "a client calls it here",
                    )
                    .help(format!(
                        "Add `reliable if (Role < ROLE_Authority) {name};` \
                         to the replication block."
                    ));
            }
        }
    }

    /// Warns of a function that is named for one direction and replicated in the other alone.
    pub(super) fn reversed_condition(&mut self) {
        let schema = self.schema;
        for id in self.own_functions().filter(|&id| schema[id].overrides.is_none()) {
            let (name, senders) = (self.spelling(schema[id].origin), self.graph.senders(id));
            let servers = Machines::DEDICATED | Machines::LISTEN;
            let (sender, wanted) = if is_named_for("Server", name) && senders == servers {
                ("the server", "Role < ROLE_Authority")
            } else if is_named_for("Client", name) && senders == Machines::CLIENT {
                ("a client", "Role == ROLE_Authority")
            } else {
                continue;
            };
            let message = format!("`{name}` is named for {sender}, but only {sender} can send it");
            self.warn_at(Code::ReversedCondition, schema[id].origin, message).help(format!(
                "A call's condition says who sends it. List `{name}` under `if ({wanted})`."
            ));
        }
    }

    /// Warns of an override that calls a simulated `Super` function but is not simulated itself,
    /// so that clients lose what the parent did for them.
    pub(super) fn override_drops_simulated(&mut self) {
        let (schema, facts, engine) = (self.schema, self.facts, self.engine);
        let works_on_client = |id: FuncId| {
            let is_below_actor =
                schema[id].class != engine.actor && schema.is_actor(schema[id].class);
            schema[id].flags.contains(Flags::SIMULATED) && !facts[id].is_empty && is_below_actor
        };
        for id in self.own_functions() {
            let function = &schema[id];
            if !self.is_skipped_on_proxy(id)
                || function.rule.is_some()
                || engine.is_notification(function)
                || !function.overrides.is_some_and(works_on_client)
            {
                continue;
            }
            let super_call = facts[id].facts.iter().find_map(|fact| match fact.operation {
                Operation::Call(base, Dispatch::Super)
                    if schema[base].name == function.name && works_on_client(base) =>
                {
                    Some((base, fact.span))
                }
                _ => None,
            });
            if let Some((base, span)) = super_call {
                let name = self.spelling(function.origin);
                let base = schema.function_path(base);
                let message = format!(
                    "`{name}` is not simulated, so a client skips it, \
                     and with it the simulated `{base}`"
                );
                self.warn_at(Code::OverrideDropsSimulated, function.origin, message).note(
                    &schema[function.origin.source],
                    span,
                    "a client never gets here",
                );
            }
        }
    }

    /// Warns where client code uses the result of a function that a proxy skips.
    pub(super) fn non_simulated_result(&mut self) {
        let (schema, classes) = (self.schema, self.classes);
        for (function, fact) in self.client_and_hud_facts() {
            let Operation::UseResult(other, callee) = fact.operation else { continue };
            let class = other.unwrap_or(schema[function].class);
            if classes.is_proxy(class) && !classes.is_pawn(class) && !self.facts[callee].is_empty {
                let name = self.spelling(schema[callee].origin);
                let returns = schema[callee].returns;
                let zero = match returns {
                    Type::Bool => "`False`",
                    Type::String | Type::Name => "nothing",
                    _ if returns.is_reference() => "`None`",
                    _ => "zero",
                };
                let message = format!(
                    "`{name}` is not simulated, so a client skips the call and gets {zero}"
                );
                self.warn(Code::NonSimulatedResult, function, fact.span, message).help(format!(
                    "Declare `{}` as `simulated`, or keep its result in a replicated variable.",
                    schema.function_path(callee)
                ));
            }
        }
    }

    /// Warns of a `Spawn` of a replicated class that both a client and the server run.
    pub(super) fn double_spawn(&mut self) {
        let (schema, facts, classes) = (self.schema, self.facts, self.classes);
        let set_remote_role = ByClass::marking(schema, facts.set_remote_role.iter().copied());
        // A class that assigns its own `RemoteRole` may be turning replication off.
        let is_replicated = |class: ClassId| {
            classes.default(class, Some(self.engine.remote_role)) != ROLE_NONE
                && classes
                    .below_actor(class)
                    .all(|class| set_remote_role.of(schema, class).next().is_none())
        };
        let mut spawns = Vec::new();
        for (function, fact) in self.client_facts() {
            let spawned = match fact.operation {
                Operation::Spawn(class) => vec![class],
                // A variable that code assigns may hold any class by then.
                Operation::SpawnFrom(field)
                    if facts[field].on_server.is_none() && !facts[field].on_client =>
                {
                    classes.default_classes(schema[function].class, field)
                }
                _ => continue,
            };
            if let Some(class) = spawned.into_iter().find(|&class| is_replicated(class))
                && !facts[function].unlinks_other_actor
            {
                spawns.push((function, fact, class));
            }
        }
        // Without a candidate, the three searches below can be saved.
        if spawns.is_empty() {
            return;
        }
        // A predicted spawn gives way to the server's twin, so it leaves one actor.
        let client = self.graph.unpredicted_client_code();
        let servers = [Machines::DEDICATED, Machines::LISTEN]
            .map(|server| (server, self.graph.server_code(server, self.client)));
        for (function, fact, class) in spawns {
            let runs_on_server = servers
                .iter()
                .any(|(server, code)| fact.on.contains(*server) && code.runs(function));
            if client.runs(function) && runs_on_server {
                let name = self.spelling(schema[class].origin);
                let message = format!(
                    "a client gets two of `{name}`: the one that it spawns here, and the server's"
                );
                self.warn(Code::DoubleSpawn, function, fact.span, message).help(format!(
                    "Spawn it under `if (Role == ROLE_Authority)`, \
                     or give `{name}` the default `RemoteRole=ROLE_None`."
                ));
            }
        }
    }

    /// Whether the function is in a proxy class, and its copies do not run it.
    pub(super) fn is_skipped_on_proxy(&self, function: FuncId) -> bool {
        let function = &self.schema[function];
        self.classes.is_proxy(function.class)
            && !function.flags.intersects(Flags::SIMULATED | Flags::STATIC)
    }
}
