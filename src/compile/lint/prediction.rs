//! The rule about a prediction that ends too soon.
//!
//! A predicted call covers only what happens before it returns. If it enters an ordinary state that
//! moves the actor, those moves are not predicted, and the next answer takes them back.

use super::Rules;
use super::facts::Operation;
use super::guards::Machines;
use crate::schema::{Flags, FuncId, Origin, StateId};
use crate::source::{Code, Map};

impl Rules<'_> {
    /// Warns where predicted code enters an ordinary state whose code, `Tick` or `Timer` moves the
    /// actor on a client.
    pub(super) fn unpredicted_state(&mut self) {
        let schema = self.schema;
        let entries: Vec<FuncId> = self
            .own_functions()
            .filter(|&id| schema[id].flags.contains(Flags::PREDICTED))
            .collect();
        if entries.is_empty() {
            return;
        }
        let predicted = self.graph.called_from(entries, &|_| true);
        let mut moves: Map<StateId, Option<Origin>> = Map::default();
        for (function, fact) in self.facts_of(|id| predicted.runs(id)) {
            let Operation::Enter(None, name) = fact.operation else { continue };
            let Some(state) = schema.find_state(schema[function].class, name) else { continue };
            if schema[state].flags.contains(Flags::PREDICTED) {
                continue;
            }
            if let Some(place) = *moves.entry(state).or_insert_with(|| self.first_move_in(state)) {
                let name = self.spelling(schema[state].origin);
                let message = format!(
                    "a predicted call enters `{name}`, whose moves are not predicted, \
                     so the owner snaps back"
                );
                self.warn(Code::UnpredictedState, function, fact.span, message)
                    .note(&schema[place.source], place.span, "the state moves the actor here")
                    .help(format!("Declare it as `predicted state {name}`."));
            }
        }
    }

    /// Where a state moves its actor as time passes, if it does.
    fn first_move_in(&self, state: StateId) -> Option<Origin> {
        let schema = self.schema;
        let events = [self.engine.tick, self.engine.timer].into_iter().flatten();
        let events = events.filter_map(|name| schema.find_state_function(Some(state), name));
        let code = schema.chain(Some(state)).filter_map(|state| schema[state].code);
        // A predicted function that it calls makes a prediction of its own.
        let reached = self
            .graph
            .called_from(events.chain(code), &|id| !schema[id].flags.contains(Flags::PREDICTED));
        for id in self.own_functions().filter(|&id| reached.runs(id)) {
            let mut facts = self.facts[id].on(Machines::CLIENT);
            if let Some(fact) = facts.find(|fact| matches!(fact.operation, Operation::Move)) {
                return Some(Origin { span: fact.span, ..schema[id].origin });
            }
        }
        None
    }
}
