//! `unreplicated-read`: a client reads a variable that only the server has changed.
//!
//! This is the mistake of leaving a variable out of the `replication` block. The script works when
//! it is played alone, but a client goes on reading the default for ever.
//!
//! It ignores:
//! - a variable that the client writes at any time in the run, since it then keeps its own value;
//! - a change that the server takes back within a window, which replication could also have missed;
//! - actors that are torn off or `bNetTemporary`, whose copies are meant to go their own way;
//! - references, and values that differ only by a placed actor's `properties`. The recording leaves
//!   those out.

use crate::explore::finding::Finding;
use crate::explore::recording::{ClientCopy, Recording};
use crate::schema::FieldId;
use crate::source::Code;
use crate::time::Time;

pub fn check(recording: &Recording<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for copy in &recording.copies {
        for &field in copy.outdated_reads.keys() {
            findings.extend(check_variable(recording, copy, field));
        }
    }
    findings
}

fn check_variable(recording: &Recording<'_>, copy: &ClientCopy, field: FieldId) -> Option<Finding> {
    let original = recording.original_of(copy);
    if original.is_detached || copy.written.contains_key(&field) {
        return None;
    }
    let is_during_lasting_change = |time: Time| {
        let changed = original.unreplicated[&field].is_changed.steady_period(time);
        let end = changed.end.min(original.history.ended).min(recording.now);
        changed.start + recording.window(copy) <= end
    };
    let read =
        copy.outdated_reads[&field].iter().find(|read| is_during_lasting_change(read.time))?;

    let schema = recording.schema();
    let name = schema.text(schema[field].name);
    let client = recording.client_name(copy.client);
    let message =
        format!("`{client}` reads `{}.{name}`, which only the server has changed", original.name);
    let finding = recording
        .finding_of_variable(Code::UnreplicatedRead, copy, field, &read.place, read.time, message)
        .on("server", &read.on_server)
        .on(client, &read.on_client);
    Some(finding)
}
