//! `unreplicated-read`: a client reads a variable that only the server has changed.
//!
//! This is the mistake of leaving a variable out of the `replication` block. The script works when
//! it is played alone, but a client goes on reading the default for ever.
//!
//! It ignores:
//! - a variable that the client writes at any time in the run, since it then keeps its own value;
//! - a change that the server takes back within a window, which replication could also have missed;
//! - actors that are torn off or `bNetTemporary`, whose copies are meant to go their own way;
//! - on a game's own scripts, a variable that other clients set for themselves, or that the server
//!   sets from its clock or in the very function that reads it;
//! - references, and values that differ only by a placed actor's `properties`. The recording leaves
//!   those out.

use crate::explore::finding::{Finding, Likelihood};
use crate::explore::recording::{ClientCopy, OutdatedRead, Recording};
use crate::schema::FieldId;
use crate::source::Code;

pub fn check(recording: &Recording) -> Vec<Finding> {
    let mut findings = Vec::new();
    for copy in &recording.copies {
        for &field in copy.outdated_reads.keys() {
            findings.extend(check_variable(recording, copy, field));
        }
    }
    findings
}

fn check_variable(recording: &Recording, copy: &ClientCopy, field: FieldId) -> Option<Finding> {
    if copy.written.contains_key(&field) {
        return None;
    }
    let original = recording.original_of(copy);
    let read = lasting_outdated_read(recording, copy, field)?;
    let schema = recording.schema();
    if schema.foreign_engine && is_each_machines_own(recording, copy, field, read) {
        return None;
    }
    let name = schema.text(schema[field].name);
    let client = recording.client_name(copy.client);
    let message =
        format!("`{client}` reads `{}.{name}`, which only the server has changed", original.name);
    let place = recording.place(read.site);
    let finding = recording
        .finding_of_variable(Code::UnreplicatedRead, copy, field, &place, read.time, message)
        .rated(if schema[schema[field].class].own { Likelihood::High } else { Likelihood::Medium })
        .on("server", &read.on_server)
        .on(client, &read.on_client);
    Some(finding)
}

/// The copy's first read of an initial value while the server had another for a whole window.
pub fn lasting_outdated_read<'c>(
    recording: &Recording,
    copy: &'c ClientCopy,
    field: FieldId,
) -> Option<&'c OutdatedRead> {
    let original = recording.original_of(copy);
    let unsent = original.variables.get(&field)?.unsent.as_ref()?;
    copy.outdated_reads.get(&field)?.iter().find(|read| {
        let changed = unsent.is_changed.steady_period(read.time);
        let end = changed.end.min(original.history.ended).min(original.detached_at);
        read.time < end && changed.start + recording.window(copy) <= end.min(recording.now)
    })
}

/// Whether a variable seems to be one that each machine keeps for itself, and that this client just
/// has had no occasion to write. Mods have many such, for effects and for what is on the screen.
fn is_each_machines_own(
    recording: &Recording,
    copy: &ClientCopy,
    field: FieldId,
    read: &OutdatedRead,
) -> bool {
    let is_kept = |by_owner: bool| recording.kept_by_clients.contains(&(field, by_owner));
    let is_set_locally = read.server_site.is_some_and(|site| {
        let is_local = recording.survey().flows.get(&site).is_some_and(|it| it.value.is_local);
        is_local || site.function == read.site.function
    });
    is_kept(false) || is_kept(copy.is_owned) || is_set_locally
}
