//! Checks the rules of a scenario file that involve more than one key.
//!
//! These run once every key has been read. A key with a bad value has been reported by then and
//! holds its default, so a rule that depends on such a key is skipped: one mistake gets one error.

use super::keys::CLIENT_KEYS;
use super::reader::{Reader, TomlTable};
use super::{ActorEntry, CLIENTS_MAX, ClientEntry, Scenario, StepEntry};
use crate::net::{PLAYER_NAME_RULE, is_player_name};
use crate::source::{Code, Span};
use crate::time::Time;
use crate::world::NetMode;

/// Checks `scenario`, which has been read from the table `top`.
pub fn check(reader: &mut Reader<'_>, top: TomlTable<'_>, scenario: &Scenario) {
    let end = if reader.has_refused(top, "duration") { Time::NEVER } else { scenario.duration };
    for (actor, table) in scenario.actors.iter().zip(top.tables("actor")) {
        check_actor(reader, table, actor, end);
    }
    check_clients(reader, &top.tables("client"), scenario);
    for (step, table) in scenario.steps.iter().zip(top.tables("step")) {
        check_step(reader, table, step, end);
    }
}

fn check_actor(reader: &mut Reader<'_>, table: TomlTable<'_>, actor: &ActorEntry, end: Time) {
    if let Some(at) = &actor.at {
        check_before_end(reader, at.value, at.span, end);
    }
    if let Some(owner) = &actor.owner
        && table.get("at").is_none()
    {
        let help =
            "Add `at`, with a time at which the owner is there, to have the server spawn it.";
        reader
            .error(Code::ScenarioKey, owner.span, "an actor that is placed in the map has no owner")
            .help(help);
    }
}

fn check_clients(reader: &mut Reader<'_>, tables: &[TomlTable<'_>], scenario: &Scenario) {
    if let Some(extra) = tables.get(CLIENTS_MAX) {
        let message = format!("a scenario has at most {CLIENTS_MAX} clients");
        reader
            .error(Code::ScenarioValue, extra.span, message)
            .help("Remove this one and those after it.");
    }
    let mut follows_host = false;
    for (client, &table) in scenario.clients.iter().zip(tables) {
        if reader.has_accepted(table, "name") && !is_player_name(&client.name.value) {
            let message = format!("a client cannot be called `{}`", client.name.value);
            reader
                .error(Code::ScenarioName, client.name.span, message)
                .help(format!("Use {PLAYER_NAME_RULE}."));
        }
        if let Some((message, help)) = host_mistake(table, client, scenario.mode, follows_host) {
            let span = table.span_of("host").unwrap_or(table.span);
            reader.error(Code::ScenarioValue, span, message).help(help);
        }
        follows_host |= client.is_host;
        check_stays(reader, table, client);
    }
}

/// The message and the help, if the client must sit at the server and does not, or the reverse.
fn host_mistake(
    table: TomlTable<'_>,
    client: &ClientEntry,
    mode: Option<NetMode>,
    follows_host: bool,
) -> Option<(String, &'static str)> {
    if !client.is_host {
        if mode == Some(NetMode::Standalone) {
            let help = "Remove `mode`, or give this player `host = true`.";
            return Some(("a standalone world has no clients".into(), help));
        }
        return None;
    }
    if mode == Some(NetMode::Dedicated) {
        return Some(("no player sits at a dedicated server".into(), "Set `mode = \"listen\"`."));
    }
    if follows_host {
        let help = "Remove `host` from one of them.";
        return Some(("only one player can sit at the server".into(), help));
    }
    let key = CLIENT_KEYS.iter().find(|key| key.is_remote_only && table.get(key.name).is_some())?;
    let message = format!("a host has no connection, so `{}` means nothing for it", key.name);
    Some((message, "Remove that key, or `host`."))
}

/// Checks that the times of `join` and `leave` alternate, starting with a join.
fn check_stays(reader: &mut Reader<'_>, table: TomlTable<'_>, client: &ClientEntry) {
    if reader.has_refused(table, "join") || reader.has_refused(table, "leave") {
        return;
    }
    let stays = &client.stays;
    let alternates = stays.iter().all(|(join, leave)| join < leave)
        && stays.windows(2).all(|pair| pair[0].1 <= pair[1].0);
    if stays.is_empty() || !alternates || table.items("leave").len() > stays.len() {
        let span = table.span_of("leave").or(table.span_of("join")).unwrap_or(table.span);
        let message = "a client must join, leave, join again and so on, in that order";
        reader
            .error(Code::ScenarioValue, span, message)
            .help("Write for instance `join = [0.0, 9.0]` and `leave = [8.0]`.");
    }
}

fn check_step(reader: &mut Reader<'_>, table: TomlTable<'_>, step: &StepEntry, end: Time) {
    let has_time = reader.has_accepted(table, "at");
    check_before_end(reader, step.at.value, step.at.span, end);
    let (Some(until), Some(span)) = (step.until, table.span_of("until")) else { return };
    check_before_end(reader, until, span, end);
    if has_time && (until < step.at.value || table.get("expect").is_none()) {
        reader
            .error(Code::ScenarioValue, span, "`until` needs an `expect`, and a time after `at`")
            .help("The `expect` then has to hold in every tick from `at` to `until`.");
    }
}

fn check_before_end(reader: &mut Reader<'_>, time: Time, span: Span, end: Time) {
    if time > end {
        let message = format!("this would never happen: the scenario ends at {} s", end.seconds());
        reader
            .error(Code::ScenarioValue, span, message)
            .help("Make it earlier, or raise `duration` at the top of the file.");
    }
}
