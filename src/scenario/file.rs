//! The keys of a scenario file.

use std::collections::BTreeMap;
use std::sync::Arc;

use toml::de::DeTable;

use super::properties::Given;
use super::reader::{Node, Reader, Table, parse_delay, parse_loss};
use super::{
    ActorEntry, CLIENTS_MAX, ClientEntry, LinkChange, Scenario, Spanned, StepEntry, TICK_RATES,
};
use crate::compile::is_package_name;
use crate::heap::math::Vector;
use crate::net::{ClockMethod, PLAYER_NAME_RULE, is_player_name};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::time::{TickRate, Time};
use crate::world::{Assets, NetMode};

pub(super) const TOP_KEYS: &[&str] = &[
    "packages",
    "engine",
    "game",
    "mutators",
    "options",
    "duration",
    "tick_rate",
    "seed",
    "mode",
    "clock",
    "uptime",
    "lenient",
    "anims",
    "sounds",
    "actor",
    "client",
    "step",
];
const PACKAGE_KEYS: &[&str] = &["name", "path"];
const ACTOR_KEYS: &[&str] = &["class", "name", "at", "owner", "properties"];
const CLIENT_KEYS: &[&str] = &[
    "name",
    "join",
    "leave",
    "latency",
    "latency_up",
    "jitter",
    "loss",
    "tick_rate",
    "clock_offset",
    "clock_drift",
    "controller",
    "pawn",
    "options",
    "host",
    "start",
    "arrival_spread",
    "bystander",
];
const STEP_KEYS: &[&str] = &["at", "on", "do", "expect", "until", "agree", "link", "stall"];
const LINK_KEYS: &[&str] = &["latency", "latency_up", "jitter", "loss"];

/// In parts per million. A poor crystal has 100.
const DRIFTS: std::ops::RangeInclusive<f64> = -10_000.0..=10_000.0;

impl Scenario {
    pub fn parse(source: &Arc<Source>) -> Result<Scenario, Vec<Diagnostic>> {
        let mut reader = Reader { source, errors: Vec::new() };
        let scenario = match DeTable::parse(&source.text) {
            Ok(document) => Some(reader.scenario(document.get_ref())),
            Err(error) => {
                let span = Span::from(error.span().unwrap_or_default());
                let line = source.slice(source.line_span(source.line(span.start)));
                let help = syntax_help(line);
                reader
                    .error(
                        Code::ScenarioSyntax,
                        span,
                        format!("this is not valid TOML: {}", error.message()),
                    )
                    .suggest(help);
                None
            }
        };
        reader.errors.sort_by_key(|error| error.span.start);
        scenario.filter(|_| reader.errors.is_empty()).ok_or(reader.errors)
    }
}

/// The likely cause of a TOML error on `line`.
fn syntax_help(line: &str) -> Option<String> {
    let is_script = ["do", "expect", "agree"].iter().any(|key| line.trim_start().starts_with(key));
    let help = if let Some(space) =
        line.chars().find(|letter| letter.is_whitespace() && !letter.is_ascii())
    {
        return Some(format!(
            "This line has the special space U+{:04X}. Type an ordinary one there.",
            space as u32
        ));
    } else if line.contains(['“', '”', '‘', '’']) {
        "Use straight quotes: \" or '."
    } else if line.starts_with("```") {
        "Remove the lines of backticks: they are Markdown, not part of the scenario."
    } else if is_script && line.matches('"').count() > 2 {
        "Inside \"...\" write each quote as \\\", or put the script between ''' and '''."
    } else if let Some(path) = windows_path(line).filter(|_| !is_script) {
        let (with_slashes, as_typed) = (path.replace('\\', "/"), path);
        return Some(format!(
            "Between double quotes a `\\` starts an escape. Write a path with `/`, as in \"{with_slashes}\", \
             or in single quotes, as in '{as_typed}'."
        ));
    } else if line.contains('=') && !line.contains(['"', '\'']) {
        "Text, and a time with a unit, go in double quotes: `latency = \"50ms\"`."
    } else {
        return None;
    };
    Some(help.to_owned())
}

/// The first text on `line` that has a lone backslash, and stands between double quotes or none.
fn windows_path(line: &str) -> Option<String> {
    let mut rest = line;
    let has_lone_backslash = |text: &str| text.replace(r"\\", "").contains('\\');
    while let Some(start) =
        rest.find(['"', '\'', '#']).filter(|&start| !rest[start..].starts_with('#'))
    {
        let quote = &rest[start..=start];
        let (text, after) = rest[start + 1..].split_once(quote)?;
        // A last backslash with more quotes to come escapes a quote, and is no part of a path.
        let path = if after.contains('"') { text.trim_end_matches('\\') } else { text };
        if quote == "\"" && has_lone_backslash(path) {
            return Some(text.replace(r"\\", r"\"));
        } else if text != path && quote == "\"" {
            return None;
        }
        rest = after;
    }
    let unquoted =
        rest.split('#').next()?.split_once('=')?.1.trim_matches([' ', '\t', '\r', '\n', '[', ']']);
    has_lone_backslash(unquoted).then(|| unquoted.to_owned())
}

impl Reader<'_> {
    fn scenario(&mut self, document: &DeTable<'_>) -> Scenario {
        let top = self.checked(document, Span::default(), "a scenario", TOP_KEYS);
        let blank = Scenario::blank(self.source.clone());
        let modes = [
            ("dedicated", NetMode::Dedicated),
            ("listen", NetMode::Listen),
            ("standalone", NetMode::Standalone),
        ];
        let clocks = [("roundtrip", ClockMethod::RoundTrip), ("push", ClockMethod::Push)];
        let seed = |text: &str| {
            text.trim()
                .trim_end_matches(".0")
                .parse()
                .map_err(|_| format!("`{text}` is not a seed: write a whole number, 0 or more"))
        };
        let errors_before = self.errors.len();
        let duration =
            top.get("duration").and_then(|node| self.time(node)).unwrap_or(blank.duration);
        let end = if self.errors.len() > errors_before { Time::NEVER } else { duration };
        let mode = top.get("mode").and_then(|node| self.choice(node, &modes));
        let clients = self.tables(top, "client", CLIENT_KEYS);
        if let Some(extra) = clients.get(CLIENTS_MAX) {
            self.error(
                Code::ScenarioValue,
                extra.span,
                format!("a scenario has at most {CLIENTS_MAX} clients"),
            )
            .help("Remove this one and those after it.");
        }
        let mut has_host = false;
        Scenario {
            packages: top.get("packages").map(|node| self.packages(node)),
            engine: top.get("engine").and_then(|node| self.string(node)),
            game: top.get("game").and_then(|node| self.string(node)),
            mutators: top
                .get("mutators")
                .map_or(Vec::new(), |node| self.list(node, Reader::string)),
            options: self.options(top),
            duration,
            rate: self.rate(top).unwrap_or(blank.rate),
            seed: top.get("seed").and_then(|node| self.parsed(node, seed)).unwrap_or(blank.seed),
            mode,
            clock: top
                .get("clock")
                .and_then(|node| self.choice(node, &clocks))
                .unwrap_or(blank.clock),
            uptime: top.get("uptime").and_then(|node| self.time(node)).unwrap_or(blank.uptime),
            is_lenient: top.get("lenient").and_then(|node| self.bool(node)).unwrap_or(false),
            assets: Assets {
                animations: self.lengths(top.get("anims")),
                sounds: self.lengths(top.get("sounds")),
            },
            actors: self
                .tables(top, "actor", ACTOR_KEYS)
                .into_iter()
                .filter_map(|table| self.actor(table, end))
                .collect(),
            clients: clients
                .into_iter()
                .filter_map(|table| self.client(table, mode, &mut has_host))
                .collect(),
            steps: self
                .tables(top, "step", STEP_KEYS)
                .into_iter()
                .filter_map(|table| self.step(table, end))
                .collect(),
            limits: blank.limits,
            source: blank.source,
        }
    }

    /// Each package as `PATH` or `NAME=PATH`. A table stands for the second form, and is either
    /// `{ name = "NAME", path = "PATH" }` or `{ NAME = "PATH", ... }`.
    fn packages(&mut self, node: Node<'_>) -> Vec<Spanned<String>> {
        let groups = self.list(node, |reader, item| match item.get_ref().as_table() {
            None => Some(vec![reader.string(item)?]),
            Some(table) if table.get("path").is_some() => {
                let table = reader.table(item, "a package", PACKAGE_KEYS)?;
                let path = reader.string(table.get("path")?)?;
                let Some(name) = table.get("name") else { return Some(vec![path]) };
                let name = reader.string(name)?;
                Some(vec![reader.named_package(name, path)?])
            }
            Some(table) => {
                let mut packages = Vec::new();
                for (key, value) in table {
                    let name =
                        Spanned { value: key.get_ref().to_string(), span: key.span().into() };
                    let path = reader.string(value)?;
                    packages.extend(reader.named_package(name, path));
                }
                Some(packages)
            }
        });
        groups.concat()
    }

    fn named_package(
        &mut self,
        name: Spanned<String>,
        path: Spanned<String>,
    ) -> Option<Spanned<String>> {
        if !is_package_name(&name.value) {
            self.error(
                Code::ScenarioValue,
                name.span,
                format!("a package cannot be called `{}`", name.value),
            )
            .help("Use a word of letters, digits and `_`.");
            return None;
        }
        Some(Spanned { value: format!("{}={}", name.value, path.value), span: path.span })
    }

    /// As a game's address has them: each after a `?`.
    fn options(&mut self, table: Table<'_>) -> String {
        let written =
            table.get("options").map_or(Vec::new(), |node| self.list(node, Reader::string));
        let options = written
            .iter()
            .flat_map(|text| text.value.split('?'))
            .filter(|option| !option.is_empty());
        options.flat_map(|option| ["?", option]).collect()
    }

    fn rate(&mut self, table: Table<'_>) -> Option<TickRate> {
        self.number(table.get("tick_rate")?, TICK_RATES).map(TickRate)
    }

    /// `Mesh.Sequence = 1.0` without quotes is a nested table to TOML, and means the same here.
    fn lengths(&mut self, node: Option<Node<'_>>) -> BTreeMap<String, Time> {
        let mut lengths = BTreeMap::new();
        for (key, value) in node.and_then(|node| self.entries(node)).into_iter().flatten() {
            let key = key.get_ref().trim().to_ascii_lowercase();
            match value.get_ref().is_table() {
                true => lengths.extend(
                    self.lengths(Some(value))
                        .into_iter()
                        .map(|(inner, length)| (format!("{key}.{inner}"), length)),
                ),
                false => lengths.extend(self.time(value).map(|length| (key, length))),
            }
        }
        lengths
    }

    /// A time at which something is to happen, and so not after `end`.
    fn moment(&mut self, node: Node<'_>, end: Time) -> Option<Spanned<Time>> {
        let value = self.time(node)?;
        if value > end {
            self.error(
                Code::ScenarioValue,
                node.span(),
                format!("this would never happen: the scenario ends at {} s", end.seconds()),
            )
            .help("Make it earlier, or raise `duration` at the top of the file.");
        }
        Some(Spanned { value, span: node.span().into() })
    }

    fn actor(&mut self, table: Table<'_>, end: Time) -> Option<ActorEntry> {
        let entries = table.get("properties").and_then(|node| self.entries(node));
        let properties = entries.into_iter().flatten().map(|(key, value)| {
            (
                Spanned { value: key.get_ref().to_string(), span: key.span().into() },
                Spanned { value: Given::of(value.get_ref()), span: value.span().into() },
            )
        });
        let (name, owner) = (
            table.get("name").and_then(|node| self.string(node)),
            table.get("owner").and_then(|node| self.string(node)),
        );
        if let Some(owner) = owner.as_ref().filter(|_| table.get("at").is_none()) {
            self.error(
                Code::ScenarioKey,
                owner.span,
                "an actor that is placed in the map has no owner",
            )
            .help(
                "Add `at`, with a time at which the owner is there, to have the server spawn it.",
            );
        }
        let at = table.get("at").and_then(|node| self.moment(node, end));
        let class =
            self.required(table, "class", "\"Spider\"").and_then(|node| self.string(node))?;
        Some(ActorEntry { class, name, at, owner, properties: properties.collect() })
    }

    fn link(&mut self, table: Table<'_>) -> LinkChange {
        let [latency, latency_up, jitter] = ["latency", "latency_up", "jitter"]
            .map(|key| self.parsed(table.get(key)?, parse_delay));
        LinkChange {
            latency,
            latency_up,
            jitter,
            loss: table.get("loss").and_then(|node| self.parsed(node, parse_loss)),
        }
    }

    fn client(
        &mut self,
        table: Table<'_>,
        mode: Option<NetMode>,
        has_host: &mut bool,
    ) -> Option<ClientEntry> {
        let name = self.required(table, "name", "\"alice\"").and_then(|node| self.string(node));
        if let Some(name) = name.as_ref().filter(|name| !is_player_name(&name.value)) {
            self.error(
                Code::ScenarioName,
                name.span,
                format!("a client cannot be called `{}`", name.value),
            )
            .help(format!("Use {PLAYER_NAME_RULE}."));
        }
        let is_host = table.get("host").and_then(|node| self.bool(node)).unwrap_or(false);
        self.check_seat(table, is_host, mode, has_host);
        let plain = ClientEntry::named(
            name.clone().unwrap_or(Spanned { value: String::new(), span: table.span }),
        );
        let client = ClientEntry {
            stays: self.stays(table),
            link: plain.link.changed(self.link(table)),
            rate: self.rate(table),
            clock_offset: table
                .get("clock_offset")
                .and_then(|node| self.signed_time(node))
                .unwrap_or_default(),
            clock_drift: table
                .get("clock_drift")
                .and_then(|node| self.number(node, DRIFTS))
                .unwrap_or_default(),
            controller: table.get("controller").and_then(|node| self.string(node)),
            pawn: table.get("pawn").and_then(|node| self.string(node)),
            options: self.options(table),
            is_host,
            start: table.get("start").and_then(|node| self.vector(node)).unwrap_or_default(),
            arrival_spread: table
                .get("arrival_spread")
                .and_then(|node| self.parsed(node, parse_delay))
                .unwrap_or_default(),
            is_bystander: table.get("bystander").and_then(|node| self.bool(node)).unwrap_or(false),
            name: plain.name,
        };
        name.and(Some(client))
    }

    fn check_seat(
        &mut self,
        table: Table<'_>,
        is_host: bool,
        mode: Option<NetMode>,
        has_host: &mut bool,
    ) {
        let span = table.get("host").map_or(table.span, |node| node.span().into());
        let remote_key = CLIENT_KEYS
            .iter()
            .filter(|key| {
                !["name", "host", "controller", "pawn", "options", "start", "bystander"]
                    .contains(key)
            })
            .find(|key| table.get(key).is_some());
        let (message, help) = match (is_host, mode, remote_key) {
            (false, Some(NetMode::Standalone), _) => (
                "a standalone world has no clients".to_owned(),
                "Remove `mode`, or give this player `host = true`.",
            ),
            (true, Some(NetMode::Dedicated), _) => {
                ("no player sits at a dedicated server".to_owned(), "Set `mode = \"listen\"`.")
            }
            (true, ..) if std::mem::replace(has_host, true) => (
                "only one player can sit at the server".to_owned(),
                "Remove `host` from one of them.",
            ),
            (true, _, Some(key)) => (
                format!("a host has no connection, so `{key}` means nothing for it"),
                "Remove that key, or `host`.",
            ),
            _ => return,
        };
        self.error(Code::ScenarioValue, span, message).help(help);
    }

    fn stays(&mut self, table: Table<'_>) -> Vec<(Time, Time)> {
        let errors_before = self.errors.len();
        let joins =
            table.get("join").map_or(vec![Time::ZERO], |node| self.list(node, Reader::time));
        let leaves = table.get("leave").map_or(Vec::new(), |node| self.list(node, Reader::time));
        let stays: Vec<(Time, Time)> = joins
            .iter()
            .enumerate()
            .map(|(index, &join)| (join, leaves.get(index).copied().unwrap_or(Time::NEVER)))
            .collect();
        let alternates = stays.iter().all(|(join, leave)| join < leave)
            && stays.windows(2).all(|pair| pair[0].1 <= pair[1].0);
        if self.errors.len() == errors_before
            && (!alternates || leaves.len() > joins.len() || joins.is_empty())
        {
            let span = table
                .get("leave")
                .or(table.get("join"))
                .map_or(table.span, |node| node.span().into());
            self.error(
                Code::ScenarioValue,
                span,
                "a client must join, leave, join again and so on, in that order",
            )
            .help("Write for instance `join = [0.0, 9.0]` and `leave = [8.0]`.");
        }
        stays
    }

    fn vector(&mut self, node: Node<'_>) -> Option<Vector> {
        let text = Given::of(node.get_ref()).untyped_text();
        let mut parts = [0.0; 3];
        let members = text.trim().strip_prefix('(').and_then(|text| text.strip_suffix(')'));
        let read = members.and_then(|members| {
            members.split(',').filter(|member| !member.trim().is_empty()).try_for_each(|member| {
                let (axis, number) = member.split_once('=')?;
                let axis = ["x", "y", "z"]
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(axis.trim()))?;
                number
                    .trim()
                    .parse()
                    .ok()
                    .filter(|number: &f32| number.is_finite())
                    .map(|number| parts[axis] = number)
            })
        });
        if read.is_none() {
            self.error(Code::ScenarioValue, node.span(), "this is not a place")
                .help("Write it as `\"(X=0,Y=0,Z=64)\"`.");
        }
        read.map(|()| Vector::new(parts[0], parts[1], parts[2]))
    }

    fn step(&mut self, table: Table<'_>, end: Time) -> Option<StepEntry> {
        let [statements, expectation, agreement] =
            ["do", "expect", "agree"].map(|key| self.script(table.get(key)?));
        let link = table
            .get("link")
            .and_then(|node| self.table(node, "`link`", LINK_KEYS))
            .map(|link| Spanned { value: self.link(link), span: link.span });
        let (on, stall) = (
            table.get("on").map_or(Vec::new(), |node| self.list(node, Reader::string)),
            table.get("stall").and_then(|node| self.time(node)),
        );
        let until = table.get("until").and_then(|node| self.moment(node, end));
        let at = self.required(table, "at", "1.0").and_then(|node| self.moment(node, end))?;
        if let Some(until) =
            until.as_ref().filter(|until| until.value < at.value || table.get("expect").is_none())
        {
            self.error(
                Code::ScenarioValue,
                until.span,
                "`until` needs an `expect`, and a time after `at`",
            )
            .help("The `expect` then has to hold in every tick from `at` to `until`.");
        }
        Some(StepEntry {
            at,
            on,
            statements,
            expectation,
            agreement,
            until: until.map(|until| until.value),
            link,
            stall,
        })
    }
}
