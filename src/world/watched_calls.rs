//! Says what becomes of each call of a function that `--why` names, as a `why` event.
//!
//! The VM reports the outcome of such a call. If the call stays on this machine although its
//! function is replicated, the tests of `send_call` are made once more, to find the one that
//! failed.
//!
//! Invariant: explaining changes nothing that a script or the rest of the trace could show.

use super::{Viewer, World, role};
use crate::heap::ObjId;
use crate::schema::{ConditionResult, Flags, FuncId, Origin, RuleId};
use crate::trace::{EventData, EventKind, Explanation, Reason, ScriptPlace};
use crate::vm::{CallOutcome, StackCall};

/// The part of a replication condition that is false.
#[derive(Clone, Debug, PartialEq)]
pub struct FalseTerm {
    /// As it is written, on one line.
    pub text: String,
    pub place: ScriptPlace,
}

/// A reason, its words, and its place if that is not the call's.
type Verdict = (Reason, String, Option<ScriptPlace>);

impl World {
    #[cold]
    pub(super) fn explain_call(&mut self, call: StackCall, outcome: CallOutcome) {
        let function = &self.schema()[call.function];
        let declaration = Some(ScriptPlace::of(self.schema(), function.origin));
        // A `Super` call is direct too, but a script has made it.
        let has_arrived = call.direct && self.current_place().is_none() && function.rule.is_some();
        let (reason, words, place) = match outcome {
            CallOutcome::Sent => (Reason::Sent, self.destination_words(call), None),
            CallOutcome::Disabled => {
                (Reason::Refused, "is skipped: `Disable` has turned it off".into(), None)
            }
            CallOutcome::Reentered => {
                let words = "is skipped: it is `singular`, and such a call is in progress";
                (Reason::Refused, words.into(), None)
            }
            CallOutcome::Skipped => {
                let words = "is skipped: it is not `simulated`, and the actor is a proxy here";
                let arrival = if has_arrived { "has arrived, but " } else { "" };
                (Reason::NotSimulated, format!("{arrival}{words}"), declaration)
            }
            CallOutcome::Runs if has_arrived => {
                (Reason::Arrived, "has arrived, and runs".into(), None)
            }
            CallOutcome::Runs => self.why_local(call),
        };
        self.trace_why_call(call.this, call.function, (reason, words, place));
    }

    fn destination_words(&self, call: StackCall) -> String {
        let owner = self.owner_chain(call.this).find_map(|above| self.player_name(above));
        let manner = if self.is_reliable(call.function) { "reliably" } else { "unreliably" };
        let to = if self.is_client() { "the server" } else { owner.unwrap_or("its owner") };
        format!("is sent to {to}, {manner}")
    }

    /// Why a call runs on the machine that has made it.
    fn why_local(&mut self, call: StackCall) -> Verdict {
        let actor = call.this;
        let function = &self.schema()[call.function];
        let local = |reason, why: &str| (reason, format!("runs locally: {why}"), None);
        if function.flags.contains(Flags::PREDICTED) {
            return (Reason::Ran, "runs as a prediction".into(), None);
        }
        let Some(rule) = function.rule else {
            return local(Reason::NotReplicated, "it is not in a replication block");
        };
        if !self.is_in_world(actor) {
            return local(Reason::Ran, "only the calls of actors are sent");
        }
        if self.is_client() && !self.is_copy(actor) {
            return local(Reason::Ran, "the actor exists only on this client");
        }
        let evaluation = self.without_trace(|world| {
            if world.is_client() {
                world.condition(actor, rule)
            } else {
                world.condition_for(actor, rule, Viewer { is_initial: false, is_owner: true })
            }
        });
        if let Some(FalseTerm { text, place }) = self.false_term(rule, evaluation.result) {
            let words = format!("runs locally: in its replication condition, `{text}` is false");
            (Reason::Condition, words, Some(place))
        } else if self.player_owning(actor).is_none() {
            local(Reason::NoOwner, "the actor has no owner that is a player on a client")
        } else if self.get(actor, self.host.bindings.actor.remote_role) == role::NONE {
            local(Reason::NotRelevant, "`RemoteRole` is `ROLE_None`")
        } else {
            local(Reason::NotRelevant, "the actor has been torn off")
        }
    }

    /// The term that made a replication condition false. `None` if the condition holds.
    pub fn false_term(&self, rule: RuleId, result: ConditionResult) -> Option<FalseTerm> {
        let schema = self.schema();
        let condition = schema[rule].condition;
        let whole = schema[condition].origin;
        let span = match result {
            ConditionResult::Holds => return None,
            ConditionResult::FalseAt(op) => self.program().code(condition).sites[op].span,
            ConditionResult::Fault => whole.span,
        };
        let words: Vec<&str> = schema[whole.source].slice(span).split_whitespace().collect();
        let place = ScriptPlace::of(schema, Origin { span, ..whole });
        Some(FalseTerm { text: words.join(" "), place })
    }

    /// Runs a condition only to explain it, so that its warnings and random numbers do not count.
    pub fn without_trace<T>(&mut self, evaluate: impl FnOnce(&mut World) -> T) -> T {
        let (traced, random, faults) = (self.tracer.len(), self.random.clone(), self.fatal_faults);
        let result = evaluate(self);
        self.tracer.retain_from(traced, |_| false);
        (self.random, self.fatal_faults) = (random, faults);
        result
    }

    /// Says why a call is dropped, if the user has asked about its function.
    pub fn explain_drop(
        &mut self,
        actor: ObjId,
        function: FuncId,
        why: impl FnOnce(&World) -> String,
    ) {
        if self.program().is_watched(function) {
            let words = format!("is dropped: {}", why(self));
            self.trace_why_call(actor, function, (Reason::Dropped, words, None));
        }
    }

    fn trace_why_call(&mut self, actor: ObjId, function: FuncId, (reason, words, place): Verdict) {
        let schema = self.schema();
        let member = schema[function].name;
        let text = format!("{}() {words}", schema.text(member));
        let place = place.or_else(|| self.current_place());
        let place = place.unwrap_or_else(|| ScriptPlace::of(schema, schema[function].origin));
        let explanation = Box::new(Explanation { member, reason, text, place });
        self.trace(EventKind::Why, actor, |_| EventData::Why(explanation));
    }
}
