//! `undone-call`: a call from the server changes a client's copy, and the server does not do the
//! same.
//!
//! Offline there is one copy, so calling `ClientSetLocation` alone moves the player. On a network
//! the server's actor stays where it was, and the next update or correction takes the change back.
//!
//! It ignores calls that the user's code has not sent, small moves such as corrections, and
//! whatever the server has had too within a window.

use crate::explore::finding::{Finding, Likelihood};
use crate::explore::recording::{MoveByCall, Recording};
use crate::heap::math::Vector;
use crate::source::Code;
use crate::trace::ScriptPlace;

/// A client that is put this near to where the server has been is in step with it.
const DISTANCE_MIN: f32 = 128.0;

pub fn check(recording: &Recording) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(recording.moves.iter().filter_map(|moved| check_move(recording, moved)));
    for copy in &recording.copies {
        for write in &copy.undone_writes {
            let client = recording.client_name(copy.client);
            let message = format!(
                "`{}` changes `{}.{}` only on `{client}`, and the server takes that back",
                recording.schema().function_path(write.site.function),
                recording.original_of(copy).name,
                recording.schema().text(recording.schema()[write.field].name),
            );
            let place = recording.place(write.site);
            let finding = recording
                .finding_of_variable(
                    Code::UndoneCall,
                    copy,
                    write.field,
                    &place,
                    write.time,
                    message,
                )
                .on("server", &write.on_server)
                .on(client, &write.on_client);
            findings.push(finding);
        }
    }
    findings
}

fn check_move(recording: &Recording, moved: &MoveByCall) -> Option<Finding> {
    let (schema, copy) = (recording.schema(), &recording.copies[moved.copy]);
    let (original, window) = (recording.original_of(copy), recording.window(copy));
    // The call may have been held up by loss.
    let mut trail = original.trail.during(moved.time - window * 4, moved.time + window);
    if trail.any(|&place| (place - moved.to).size() < DISTANCE_MIN)
        || moved.time + window > recording.linked_until(copy)
    {
        return None;
    }
    let on_server = *original.trail.at(moved.time)?;
    let place = recording.sent_calls.get(&moved.function).filter(|it| it.function.is_some());
    let declared = &schema[moved.function];
    let declaration = ScriptPlace::of(schema, declared.origin);
    let place = place.or(Some(&declaration).filter(|_| schema.is_own(moved.function)))?;

    let (name, client) = (schema.text(declared.name), recording.client_name(copy.client));
    let message = format!(
        "`{name}` changes the `Location` of `{}` on `{client}`, and not on the server",
        original.name
    );
    let class = place.function.map_or(declared.class, |caller| schema[caller].class);
    let text = |at: Vector| format!("(X={:.0},Y={:.0},Z={:.0})", at.x, at.y, at.z);
    let finding = Finding::new(
        Code::UndoneCall,
        (schema.class_name(class), name),
        place,
        moved.time,
        message,
    )
    .allowable_at(schema, recording.declarations_around(class, Some(place)))
    .allowable_at(schema, [declared.origin])
    .rated(Likelihood::High)
    .on("server", text(on_server))
    .on(client, text(moved.to));
    Some(finding)
}
