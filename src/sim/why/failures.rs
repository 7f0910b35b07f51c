//! Adds to a failed `expect` or `agree` the reason why a client has the values that it has.
//!
//! The scenario is run once more, as far as its last such failure, with a question for each
//! variable that those steps read. A run depends on nothing but its plan, so the second goes as the
//! first did, and a run that passes pays nothing.

use super::{Inquiry, Question};
use crate::scenario::Plan;
use crate::sim::recorder::{Record, Unmet};
use crate::sim::{Observer, RunOutcome, Simulation};
use crate::trace::{EventData, Kinds};

/// The most lines that one failure gains.
const LINES_MAX: usize = 8;

/// The most failures of one run that are explained.
const FAILURES_MAX: usize = 50;

/// A question that a failure raises.
struct Raised {
    question: usize,
    /// It is about a variable that only leads to the actor of another, as `alice.Pawn` does.
    is_on_the_way: bool,
}

pub fn explain_failures(plan: &Plan, outcome: &mut RunOutcome) {
    let mut questions = Vec::new();
    let mut cases = Vec::new();
    for unmet in outcome.unmet.iter().take(FAILURES_MAX) {
        let raised = raise_questions(plan, unmet, &mut questions);
        if !raised.is_empty() {
            cases.push((unmet, raised));
        }
    }
    if cases.is_empty() {
        return;
    }
    cases.sort_by_key(|(unmet, _)| unmet.time);
    let observer = Observer::new(plan, questions);
    let mut simulation = Simulation::observed(plan, Kinds::NONE, Some(observer));
    for (unmet, raised) in cases {
        while simulation.advance(unmet.time) {
            drop(simulation.take_records());
        }
        let inquiry = &simulation.observer.as_ref().expect("it was given above").inquiry;
        let mut lines = Vec::new();
        for &client in &unmet.clients {
            for raised in &raised {
                lines.extend(answer(plan, inquiry, raised, client));
            }
        }
        lines.truncate(LINES_MAX);
        let failure = &mut outcome.failures[unmet.failure];
        if !lines.is_empty() {
            lines.splice(..0, failure.help.take());
            failure.help(lines.join("\n"));
        }
    }
}

/// Adds to `questions` those that a failure raises, unless they are there already.
fn raise_questions(plan: &Plan, unmet: &Unmet, questions: &mut Vec<Question>) -> Vec<Raised> {
    if unmet.clients.is_empty() {
        return Vec::new();
    }
    let step = &plan.steps[unmet.step];
    let chunk = if unmet.is_agreement { &step.agreement } else { &step.expectation };
    let paths = chunk.as_ref().map_or(&[][..], |chunk| &chunk.reads);
    let mut raised = Vec::new();
    for path in paths {
        let Ok(question) = Question::parse(plan, path) else { continue };
        if !questions.contains(&question) {
            questions.push(question.clone());
        }
        let prefix = format!("{path}.");
        raised.push(Raised {
            question: questions.iter().position(|known| *known == question).expect("added above"),
            is_on_the_way: paths.iter().any(|longer| longer.starts_with(&prefix)),
        });
    }
    raised
}

/// The lines about one variable on one client: each element that is amiss, or else the latest news.
fn answer(plan: &Plan, inquiry: &Inquiry, raised: &Raised, client: usize) -> Vec<String> {
    let mut amiss = Vec::new();
    let mut latest = None;
    for Record { time, machine, event } in inquiry.last_words(raised.question, client) {
        let EventData::Why(why) = &event.data else { continue };
        let line = format!(
            "For {}, at {:.3} s: {}.{} ({}:{})",
            plan.machine_name(*machine),
            time.seconds(),
            event.actor,
            why.text,
            why.place.source.path,
            why.place.line()
        );
        if why.reason.is_settled() {
            latest = latest.max(Some((*time, line)));
        } else {
            amiss.push(line);
        }
    }
    if amiss.is_empty() && !raised.is_on_the_way {
        amiss.extend(latest.map(|(_, line)| line));
    }
    amiss
}
