//! `diverging-value` and `text-mismatch`: machines work something out for themselves, and end up
//! with different results.
//!
//! Running the same `simulated` code everywhere saves sending its results, but only if all that
//! goes in is the same. The recording finds the values that have come to rest apart, and traces
//! each to its cause. This module makes sure that they stayed so, and words them.
//!
//! It ignores a difference that has no known cause, or that comes from a clock, a player's own
//! preferences or which player it is. It also ignores a value that keeps changing.

use super::unreplicated_reads::lasting_outdated_read;
use crate::explore::finding::{Finding, Likelihood};
use crate::explore::recording::{
    ClientCopy, Divergence, DivergenceCause, Provenance, Recording, TextDifference,
};
use crate::schema::{CodeSite, FieldId};
use crate::source::Code;

pub fn check(recording: &Recording) -> Vec<Finding> {
    let mut findings = Vec::new();
    for copy in &recording.copies {
        for (&field, divergence) in &copy.divergences {
            if has_lasted(recording, copy, field, divergence) {
                findings.extend(finding_of_value(recording, copy, field, divergence));
            }
        }
        for &field in copy.outdated_reads.keys() {
            if let Some(divergence) = false_start(recording, copy, field) {
                findings.extend(finding_of_value(recording, copy, field, &divergence));
            }
        }
    }
    for (&site, difference) in &recording.text_differences {
        findings.extend(finding_of_text(recording, site, difference));
    }
    findings
}

/// Whether neither machine has changed the variable again, nor seems about to.
fn has_lasted(
    recording: &Recording,
    copy: &ClientCopy,
    field: FieldId,
    found: &Divergence,
) -> bool {
    let (end, window) = (recording.linked_until(copy), recording.window(copy));
    let on_server = &recording.original_of(copy).variables[&field].changes;
    [on_server, &copy.written[&field].changes]
        .iter()
        .all(|changes| changes.last <= found.since && changes.has_settled(end, window))
}

/// The owner has begun to count up or down from the default, while the server had set another
/// value. It is wrong from then on, even if the two happen to meet later.
fn false_start(recording: &Recording, copy: &ClientCopy, field: FieldId) -> Option<Divergence> {
    let variable = copy.written.get(&field)?;
    let read = lasting_outdated_read(recording, copy, field)?;
    (variable.builds_on_first_value && copy.is_owned).then_some(Divergence {
        since: read.time,
        cause: DivergenceCause::NeverSent(read.server_site?),
        site: read.site,
        on_server: read.on_server.clone(),
        on_client: read.on_client.clone(),
    })
}

fn finding_of_value(
    recording: &Recording,
    copy: &ClientCopy,
    field: FieldId,
    divergence: &Divergence,
) -> Option<Finding> {
    let words = explain(recording, divergence.cause)?;
    let client = recording.client_name(copy.client);
    let message = format!(
        "`{client}` has its own value of `{}.{}`, {}",
        recording.original_of(copy).name,
        recording.schema().text(recording.schema()[field].name),
        words.cause
    );
    let place = recording.place(divergence.site);
    let finding = recording
        .finding_of_variable(Code::DivergingValue, copy, field, &place, divergence.since, message)
        .on("server", &divergence.on_server)
        .on(client, &divergence.on_client);
    let finding = match divergence.cause {
        DivergenceCause::NeverSent(_) => {
            finding.label("the client goes on from its own value").rated(Likelihood::High)
        }
        // That the client reads the setting without being sent it is the same mistake.
        DivergenceCause::Own(Provenance::Setting(setting)) => {
            finding.about(recording.variable_path(setting)).rated(Likelihood::High)
        }
        // Chance is often there just for the looks.
        DivergenceCause::Own(Provenance::Random(_)) => finding.rated(Likelihood::Low),
        _ => finding,
    };
    Some(words.add_to(finding, recording))
}

fn finding_of_text(
    recording: &Recording,
    site: CodeSite,
    found: &TextDifference,
) -> Option<Finding> {
    let schema = recording.schema();
    let words = explain(recording, DivergenceCause::Own(found.cause))?;
    let [(one, ours), (other, theirs)] = &found.shown;
    let [one, other] = [one, other].map(|&client| recording.client_name(client));
    let function = schema.function_path(site.function);
    let message =
        format!("`{function}` shows `{one}` another text than `{other}`, {}", words.cause);
    let (class, place) = (schema[site.function].class, recording.place(site));
    let key = (schema.class_name(class), &*format!("line {}", place.line()));
    let finding = Finding::new(Code::TextMismatch, key, &place, found.since, message)
        .allowable_at(schema, recording.declarations_around(class, Some(&place)))
        .on(one, format!("{ours:?}"))
        .on(other, format!("{theirs:?}"));
    Some(words.add_to(finding, recording))
}

/// The words for one cause.
struct CauseExplanation {
    /// The end of the message. Findings with the same words have the same cause.
    cause: String,
    help: String,
    site: Option<(CodeSite, &'static str)>,
}

impl CauseExplanation {
    fn add_to(self, mut finding: Finding, recording: &Recording) -> Finding {
        if let Some((site, label)) = self.site {
            finding = finding.note(&recording.place(site), label);
        }
        finding.about(self.cause).help(self.help)
    }
}

/// Gives `None` for what is no likely mistake.
fn explain(recording: &Recording, cause: DivergenceCause) -> Option<CauseExplanation> {
    let path = |field: FieldId| recording.variable_path(field);
    let mut site = None;
    let (cause, help) = match cause {
        DivergenceCause::Own(Provenance::Shared | Provenance::Local) => return None,
        // The client has its own way to the value, and may just not have got there yet.
        DivergenceCause::NeverSent(set_at) if recording.client_sites.contains(&set_at) => {
            return None;
        }
        DivergenceCause::NeverSent(set_at) => {
            site = Some((set_at, "only the server sets it"));
            (
                format!(
                    "as what the server sets {} is never sent",
                    recording.describe_site(set_at)
                ),
                "Name the variable in the replication block, under `if (Role == ROLE_Authority)`."
                    .to_owned(),
            )
        }
        DivergenceCause::Own(Provenance::Random(drawn_at)) => {
            site = Some((drawn_at, "each machine draws its own"));
            (
                format!("from a random number that it draws {}", recording.describe_site(drawn_at)),
                "Draw the number on the server and replicate it, or draw it with `SharedRand`."
                    .to_owned(),
            )
        }
        DivergenceCause::Own(Provenance::Setting(field)) => (
            format!("from its own setting of `{}`", path(field)),
            "Each machine reads its own `.ini` files. On the server, copy the setting into a \
             replicated variable, and use that."
                .to_owned(),
        ),
        DivergenceCause::Own(Provenance::EarlyCopy(field)) => (
            format!("from a copy of `{}` that it took before that had arrived", path(field)),
            "Work it out again when the value arrives, in `PostNetBeginPlay`, `PostNetReceive` or \
             `ReplicatedEvent`."
                .to_owned(),
        ),
        DivergenceCause::Rounding(field) => (
            format!("from `{}`, which is rounded in transit", path(field)),
            "A vector arrives in whole units, and a rotator in steps of 256. Replicate the result \
             instead, or send the parts as floats or ints."
                .to_owned(),
        ),
    };
    Some(CauseExplanation { cause, help, site })
}
