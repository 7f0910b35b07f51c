//! `duplicate-actor`: a client spawns an actor, and the server sends it one from the same line.
//!
//! A `Spawn` in a `simulated` function runs on every machine. If the class also replicates, the
//! player sees two projectiles or hears two explosions. The recording finds such pairs as the run
//! goes, and this module words them.
//!
//! It ignores a pair that lasts less than a window, a predicted spawn and its twin, and a pair in
//! which neither the spawned class nor the spawning function is the user's.

use crate::explore::finding::{Finding, Likelihood};
use crate::explore::recording::Recording;
use crate::source::Code;

pub fn check(recording: &Recording) -> Vec<Finding> {
    let schema = recording.schema();
    let mut findings = Vec::new();
    for ((_, line), duplicate) in &recording.duplicates {
        let place = &duplicate.place;
        let Some(function) = place.function else { continue };
        let spawner = schema[function].class;
        let copy = &recording.copies[duplicate.copy];
        let original = recording.original_of(copy);
        if !schema[spawner].own && !schema[original.class].own {
            continue;
        }
        let client = recording.client_name(copy.client);
        let message = format!(
            "`{client}` has two of `{}`: one that it spawned, and the server's from the same line",
            schema.class_name(original.class)
        );
        let key = (schema.class_name(spawner), &*format!("line {line}"));
        let finding = Finding::new(Code::DuplicateActor, key, place, duplicate.time, message)
            .allowable_at(schema, recording.declarations_around(original.class, Some(place)))
            .rated(Likelihood::High)
            .on("server", &original.name)
            .on(client, format!("{} and {}", original.name, duplicate.local_name));
        findings.push(finding);
    }
    findings
}
