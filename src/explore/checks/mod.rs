//! From what a run has shown to findings. When in doubt, each check stays quiet.

mod faults;
mod late;
mod traces;
mod values;

use super::finding::{Finding, place_of};
use super::history::{Copy, Line};
use super::watch::{Seen, Watch};
use crate::schema::{ClassId, Origin, StateId};
use crate::source::Code;
use crate::time::Time;
use crate::trace::Kind;
use crate::vm::{LineCause, ScriptPlace};

/// An actor that does something as soon as it is made still starts alike for clients that the server
/// lets in within this time.
const START_GRACE: Time = Time::millis(100);

pub fn all(watch: &mut Watch<'_>) -> Vec<Finding> {
    let mut findings = values::stale_values(watch);
    let seen = &watch.seen;
    findings.extend(values::unreplicated_reads(seen));
    findings.extend(faults::client_only_faults(seen));
    findings.extend(faults::lost_calls(seen));
    findings.extend(faults::duplicate_actors(seen));
    let mut by_original: Vec<Vec<&Copy>> = seen.originals.iter().map(|_| Vec::new()).collect();
    seen.copies
        .iter()
        .filter(|copy| seen.is_compared(copy))
        .for_each(|copy| by_original[copy.original].push(copy));
    for copies in by_original {
        let unowned = copies.iter().filter(|copy| !copy.is_owned);
        let (from_start, latecomers): (Vec<&Copy>, Vec<&Copy>) =
            unowned.partition(|copy| seen.is_from_the_start(copy));
        findings.extend(traces::differing_lines(seen, &from_start));
        for copy in copies {
            let is_late = latecomers.iter().any(|&late| std::ptr::eq(late, copy));
            let mismatch = is_late
                .then(|| late::mismatch(seen, copy, from_start.iter().chain(&latecomers).copied()));
            findings.extend(mismatch.flatten().or_else(|| traces::wrong_state(seen, copy)));
        }
    }
    findings
}

impl Seen<'_> {
    /// Whether the client can have followed all that the actor has done.
    fn is_from_the_start(&self, copy: &Copy) -> bool {
        let (original, scenario) = (&self.originals[copy.original], &self.plan.scenario);
        let (born, arrived, client) =
            (original.life.began, copy.life.began, &scenario.clients[copy.client]);
        let login = self.seats[copy.client].logins.first().copied().unwrap_or(Time::NEVER);
        let is_prompt = login <= born + START_GRACE
            && arrived <= born + self.window(copy) + client.arrival_spread;
        let mut steps = scenario.steps.iter().filter(|step| step.statements.is_some());
        !copy.is_repeat
            && (arrived < original.stirred
                || (is_prompt
                    && !steps.any(|step| born < step.at.value && step.at.value <= arrived)))
    }

    /// A finding about what the actors of a class do, which points at the class if it has no better place.
    fn finding_of_class(
        &self,
        code: Code,
        copy: &Copy,
        place: Option<&ScriptPlace>,
        time: Time,
        message: String,
    ) -> Finding {
        let (schema, class) = (self.schema(), self.originals[copy.original].class);
        let declaration = place_of(schema, schema[class].origin);
        Finding::new(
            code,
            (schema.class_name(class), ""),
            place.unwrap_or(&declaration),
            time,
            message,
        )
        .declared_at(schema, self.declarations(class, place))
    }

    /// Those of an actor's class, and of the function and the class that `place` is in.
    fn declarations(&self, class: ClassId, place: Option<&ScriptPlace>) -> Vec<Origin> {
        let schema = self.schema();
        let function = place.and_then(|place| place.function).map(|function| &schema[function]);
        let around = function
            .into_iter()
            .flat_map(|function| [function.origin, schema[function.class].origin]);
        around.chain([schema[class].origin]).collect()
    }

    /// Whether `place` is in a step or in one of the user's packages.
    fn is_users(&self, place: &ScriptPlace) -> bool {
        place.function.is_none_or(|function| self.schema()[self.schema()[function].class].own)
    }

    fn state_text(&self, state: Option<StateId>) -> String {
        let schema = self.schema();
        state.map_or("in no state".to_owned(), |state| {
            format!("in the state `{}`", schema.text(schema[state].name))
        })
    }
}

impl Line {
    /// What the actor did, in words.
    fn deed(&self) -> String {
        match self.kind {
            Kind::State => format!("enters the state `{}`", self.text),
            Kind::Event => format!("triggers the event `{}`", self.text),
            _ => format!("plays the sound `{}`", self.text),
        }
    }

    fn dated_deed(&self) -> String {
        format!("{} at {:.2} s", self.deed(), self.time.seconds())
    }

    /// Whether the user's code had a part in it on this machine. The engine's own sounds and events, and those
    /// that the server sends, may well differ by a moment or a packet.
    fn is_scripted(&self) -> bool {
        self.kind == Kind::State || (self.cause != LineCause::Sent && self.place.is_some())
    }

    fn is_like(&self, other: &Line) -> bool {
        self.kind == other.kind && self.text.eq_ignore_ascii_case(&other.text)
    }
}
