//! A scenario as TOML that reads back as the same scenario. Defaults are left out.

use std::collections::BTreeMap;
use std::sync::Arc;

use toml::Value;

use super::properties::Given;
use super::{ActorEntry, ClientEntry, LinkChange, Scenario, Spanned, StepEntry};
use crate::net::ClockMethod;
use crate::source::Source;
use crate::time::Time;
use crate::world::NetMode;

/// Keys, each with its value if it has one that is worth writing.
type Entries = Vec<(&'static str, Option<Value>)>;

impl Scenario {
    pub fn to_toml(&self) -> String {
        let blank = Scenario::blank(self.source.clone());
        let mode = match self.net_mode() {
            NetMode::Listen => "listen",
            NetMode::Standalone => "standalone",
            NetMode::Dedicated | NetMode::Client => "dedicated",
        };
        let mut text = lines(vec![
            (
                "packages",
                self.packages.as_ref().map(|paths| Value::Array(paths.iter().map(word).collect())),
            ),
            ("engine", self.engine.as_ref().map(word)),
            ("game", self.game.as_ref().map(word)),
            ("mutators", one_or_list(self.mutators.iter().map(word).collect())),
            ("options", nonempty(&self.options)),
            ("duration", Some(time(self.duration))),
            ("tick_rate", (self.rate != blank.rate).then(|| self.rate.0.into())),
            (
                "seed",
                Some(
                    i64::try_from(self.seed)
                        .map_or_else(|_| self.seed.to_string().into(), Value::from),
                ),
            ),
            ("mode", Some(mode.into())),
            ("clock", (self.clock == ClockMethod::Push).then(|| "push".into())),
            ("uptime", nonzero(self.uptime)),
            ("lenient", flag(self.is_lenient)),
        ]);
        text += &lengths("anims", &self.assets.animations);
        text += &lengths("sounds", &self.assets.sounds);
        let actors = self.actors.iter().map(|entry| ("actor", actor(entry)));
        let clients = self.clients.iter().map(|entry| ("client", client(entry)));
        let steps = self.steps.iter().map(|entry| ("step", step(entry)));
        text.extend(
            actors
                .chain(clients)
                .chain(steps)
                .map(|(name, keys)| format!("\n[[{name}]]\n{}", lines(keys))),
        );
        text
    }
}

fn lines(entries: Entries) -> String {
    entries.into_iter().filter_map(|(key, value)| Some(format!("{key} = {}\n", value?))).collect()
}

fn lengths(name: &str, lengths: &BTreeMap<String, Time>) -> String {
    let table: toml::Table =
        lengths.iter().map(|(key, &length)| (key.clone(), time(length))).collect();
    if table.is_empty() { String::new() } else { format!("\n[{name}]\n{table}") }
}

fn actor(actor: &ActorEntry) -> Entries {
    let properties: toml::Table = actor
        .properties
        .iter()
        .map(|(key, value)| (key.value.clone(), given(&value.value)))
        .collect();
    vec![
        ("class", Some(word(&actor.class))),
        ("name", actor.name.as_ref().map(word)),
        ("at", actor.at.as_ref().map(|at| time(at.value))),
        ("owner", actor.owner.as_ref().map(word)),
        ("properties", (!properties.is_empty()).then_some(properties.into())),
    ]
}

fn given(value: &Given) -> Value {
    match value {
        Given::Text(text) => text.as_str().into(),
        Given::List(items) => Value::Array(items.iter().map(given).collect()),
        Given::Members(members) => {
            Value::Table(members.iter().map(|(key, item)| (key.clone(), given(item))).collect())
        }
    }
}

fn client(client: &ClientEntry) -> Entries {
    let (plain, start) = (ClientEntry::named(client.name.clone()), client.start);
    let joins = client.stays.iter().map(|&(join, _)| time(join));
    let leaves = client
        .stays
        .iter()
        .filter(|&&(_, leave)| leave != Time::NEVER)
        .map(|&(_, leave)| time(leave));
    let mut entries = vec![
        ("name", Some(word(&client.name))),
        ("host", flag(client.is_host)),
        ("bystander", flag(client.is_bystander)),
        ("join", one_or_list(joins.collect()).filter(|join| *join != time(Time::ZERO))),
        ("leave", one_or_list(leaves.collect())),
    ];
    entries.extend(link(LinkChange {
        latency: Some(client.link.latency).filter(|_| !client.is_host),
        latency_up: client.link.latency_up,
        jitter: Some(client.link.jitter).filter(|&jitter| jitter != Time::ZERO),
        loss: Some(client.link.loss).filter(|&loss| loss != 0.0),
    }));
    entries.extend([
        (
            "arrival_spread",
            (client.arrival_spread != Time::ZERO).then(|| delay(client.arrival_spread)),
        ),
        ("tick_rate", client.rate.map(|rate| rate.0.into())),
        ("clock_offset", nonzero(client.clock_offset)),
        ("clock_drift", (client.clock_drift != 0.0).then(|| client.clock_drift.into())),
        ("controller", client.controller.as_ref().map(word)),
        ("pawn", client.pawn.as_ref().map(word)),
        ("options", nonempty(&client.options)),
        (
            "start",
            (start != plain.start)
                .then(|| format!("(X={},Y={},Z={})", start.x, start.y, start.z).into()),
        ),
    ]);
    entries
}

fn link(change: LinkChange) -> Entries {
    vec![
        ("latency", change.latency.map(delay)),
        ("latency_up", change.latency_up.map(delay)),
        ("jitter", change.jitter.map(delay)),
        ("loss", change.loss.map(Value::from)),
    ]
}

fn step(step: &StepEntry) -> Entries {
    let script =
        |source: &Option<Arc<Source>>| source.as_ref().map(|source| source.text.as_str().into());
    let table = |entries: Entries| {
        entries.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)))
    };
    vec![
        ("at", Some(time(step.at.value))),
        ("until", step.until.map(time)),
        ("on", one_or_list(step.on.iter().map(word).collect())),
        ("do", script(&step.statements)),
        ("expect", script(&step.expectation)),
        ("agree", script(&step.agreement)),
        (
            "link",
            step.link.as_ref().map(|change| Value::Table(table(link(change.value)).collect())),
        ),
        ("stall", step.stall.map(time)),
    ]
}

fn word(word: &Spanned<String>) -> Value {
    word.value.as_str().into()
}

fn nonempty(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| text.into())
}

fn flag(is_set: bool) -> Option<Value> {
    is_set.then_some(true.into())
}

fn time(time: Time) -> Value {
    time.seconds().into()
}

fn nonzero(value: Time) -> Option<Value> {
    (value != Time::ZERO).then(|| time(value))
}

/// With a unit, without which a long delay is refused.
fn delay(delay: Time) -> Value {
    format!("{}ms", delay.0 as f64 / 1e6).into()
}

fn one_or_list(mut items: Vec<Value>) -> Option<Value> {
    if items.len() > 1 { Some(Value::Array(items)) } else { items.pop() }
}
