//! The rules about events and state code that are written for a client, and never run on one.

use super::Rules;
use super::classes::ByClass;
use super::guards::Machines;
use crate::schema::{Flags, FunctionKind};
use crate::source::{Code, Set};

impl Rules<'_> {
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
                && !in_code.in_line_of(schema, class)
            {
                let message =
                    "`bNetNotify` is false, so a client never calls `PostNetReceive`".to_owned();
                self.warn_at(Code::MissingNetNotify, function.origin, message);
            }
        }
    }

    pub(super) fn non_simulated_receiver(&mut self) {
        for id in self.own_functions() {
            let function = &self.schema[id];
            let may_run_elsewhere = function.rule.is_some()
                && (self.classes.is_pawn(function.class)
                    || self.graph.senders(id).contains(Machines::CLIENT));
            if self.graph.is_receiver(id) && self.is_skipped_on_proxy(id) && !may_run_elsewhere {
                let name = self.spelling(function.origin);
                let message =
                    format!("`{name}` is meant for clients, but is not simulated, so they skip it");
                self.warn_at(Code::NonSimulatedReceiver, function.origin, message);
            }
        }
    }

    pub(super) fn non_simulated_state(&mut self) {
        let (schema, classes) = (self.schema, self.classes);
        let named: Set<_> = self.client.states.iter().copied().collect();
        let proxies = schema.class_ids().filter(|&class| classes.is_proxy(class));
        let first: Set<_> = proxies.filter_map(|class| classes.first_state(class)).collect();
        for id in self.own_functions().filter(|&id| schema[id].kind == FunctionKind::StateCode) {
            let Some(state) = schema[id].state.filter(|_| self.is_skipped_on_proxy(id)) else {
                continue;
            };
            let is_named = named.contains(&state);
            if !(is_named || (first.contains(&state) && self.facts[id].asks_for_local_player)) {
                continue;
            }
            let how = if is_named { "enters" } else { "starts in" };
            let name = self.spelling(schema[id].origin);
            let message = format!(
                "a client {how} `{name}`, but the state is not simulated, so its code never runs there"
            );
            self.warn_at(Code::NonSimulatedState, schema[id].origin, message);
        }
    }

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
                && started.in_line_of(schema, class)
                && !started_on_client.in_line_of(schema, class)
            {
                let message = "`Timer` is simulated, but a client never starts its timer, so it never runs there";
                self.warn_at(Code::ServerOnlyTimer, function.origin, message.to_owned());
            }
        }
    }
}
