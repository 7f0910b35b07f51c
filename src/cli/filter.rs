//! Decides which events of a trace are printed: `--only`, `--mine`, `--actor` and `--on`.
//!
//! An event must pass all the flags that are given. A name that matches nothing is pointed out,
//! since an empty trace would not say why it is empty.

use std::collections::BTreeSet;

use super::args::TraceArgs;
use super::{Failure, Outcome, report};
use crate::scenario::{Machine, Plan};
use crate::source::did_you_mean;
use crate::trace::{Kinds, TraceLine, printable};

/// The most names of actors that are kept for suggestions.
const NAMES_KEPT_MAX: usize = 10_000;

pub struct TraceFilter {
    kinds: Kinds,
    only_mine: bool,
    /// Each name of `--actor`, and whether an event has had it.
    actors: Vec<(String, bool)>,
    /// The other actors that have had events.
    passed_over: BTreeSet<String>,
    /// It is empty if every machine is wanted.
    machines: Vec<Machine>,
}

impl TraceFilter {
    pub fn new(arguments: &TraceArgs, plan: &Plan) -> TraceFilter {
        TraceFilter {
            kinds: arguments.kinds(),
            only_mine: arguments.mine || plan.scenario.traces_only_mine,
            actors: arguments.actor.iter().map(|name| (name.trim().to_owned(), false)).collect(),
            passed_over: BTreeSet::new(),
            machines: Vec::new(),
        }
    }

    /// Keeps only the events on the machines of these names, if there are any.
    pub fn restrict_machines(&mut self, names: &[String], plan: &Plan) -> Outcome {
        let clients = &plan.scenario.clients;
        for name in names.iter().map(|name| name.trim()) {
            let is = |other: &str| other.eq_ignore_ascii_case(name);
            if is(plan.machine_name(Machine::Server)) {
                self.machines.push(Machine::Server);
            } else if let Some(index) = clients.iter().position(|client| is(&client.name.value)) {
                let is_host = clients[index].is_host;
                self.machines.push(if is_host { Machine::Server } else { Machine::Client(index) });
            } else if is("clients") && !clients.is_empty() {
                self.machines.extend((0..clients.len()).map(Machine::Client));
            } else {
                let known = plan.machine_names().join(", ");
                return Err(Failure::Usage(format!(
                    "--on cannot use `{name}`: the machines of this run are {known}"
                )));
            }
        }
        Ok(())
    }

    /// Whether the line passes `--mine`, which unlike the other flags also holds for a timeline.
    pub fn is_in_scope(&self, line: &TraceLine) -> bool {
        !self.only_mine || line.concerns_user()
    }

    pub fn admits(&mut self, machine: Machine, line: &TraceLine) -> bool {
        self.admits_actor(&line.actor)
            && self.kinds.contains(line.kind)
            && self.is_in_scope(line)
            && (self.machines.is_empty() || self.machines.contains(&machine))
    }

    fn admits_actor(&mut self, actor: &str) -> bool {
        if self.actors.is_empty() {
            return true;
        }
        let mut is_wanted = false;
        for (name, has_come) in &mut self.actors {
            if name.eq_ignore_ascii_case(actor) {
                *has_come = true;
                is_wanted = true;
            }
        }
        if !is_wanted
            && self.passed_over.len() < NAMES_KEPT_MAX
            && !self.passed_over.contains(actor)
        {
            self.passed_over.insert(actor.to_owned());
        }
        is_wanted
    }

    /// Points out each name of `--actor` that no event has had.
    pub fn note_unmatched(&self) {
        for (name, _) in self.actors.iter().filter(|(_, has_come)| !has_come) {
            let help = did_you_mean(name, self.passed_over.iter().map(String::as_str));
            let note = format!("no event is of an actor `{name}`. {}", help.unwrap_or_default());
            report::note(&printable(note.trim_end()));
        }
    }
}
