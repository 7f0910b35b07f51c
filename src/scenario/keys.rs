//! Declares every key of a scenario file, once.
//!
//! Each kind of TOML table has a list of rows here. Reading, writing, and the error for an unknown
//! key all work from those rows. To add a key, give its struct in [`super`] a field and a default,
//! add a row here, and describe it in `docs/scenarios.md`. The tests of [`super::writer`] fail
//! until the manual names the key and their sample uses it.
//!
//! Keys are read and written in the order of their rows. Rules that relate one key to another are
//! left to [`super::rules`].

use toml::Value;

use super::formats::{
    AXIS, BOOL, CLOCK, DELAY, DRIFT, LENGTHS, LOSS, OPTIONS, PROPERTIES, SCREEN, SCRIPT, SECTIONS,
    SEED, SIGNED_TIME, SPANNED_TIME, TEXT, TEXTS, TICK_RATE, TIME, TRACE, VECTOR, ValueFormat,
    one_or_list, word_for,
};
use super::reader::{Node, Reader, TomlTable, key_text};
use super::{ActorEntry, ClientEntry, InputEntry, LinkChange, Scenario, Spanned, StepEntry};
use crate::compile::is_package_name;
use crate::source::{Code, closest, did_you_mean};
use crate::time::Time;
use crate::world::NetMode;

/// `key!("name", field, FORMAT)` is the row of a key that is kept in one field. The field has the
/// format's type, or is an `Option` of that type.
macro_rules! key {
    ($name:literal, $($field:ident).+, $format:ident) => {
        ScenarioKey::new(
            $name,
            |reader, node, entry| {
                if let Some(value) = ($format.read)(reader, node) {
                    entry.$($field).+ = value.into();
                }
            },
            |entry| Option::from(&entry.$($field).+).map($format.write),
        )
    };
}

/// `tables!("name", field, KEYS)` is the row of the tables `[[name]]`, which have those keys.
macro_rules! tables {
    ($name:literal, $field:ident, $keys:ident) => {
        ScenarioKey::new(
            $name,
            |reader, node, entry| entry.$field = read_tables(reader, node, $name, $keys),
            |entry| Some(write_tables(&entry.$field, $keys)),
        )
    };
}

pub const TOP_KEYS: &[ScenarioKey<Scenario>] = &[
    key!("packages", packages, PACKAGES),
    key!("engine", engine, TEXT),
    key!("system", settings.system, TEXTS),
    key!("game", game, TEXT),
    key!("mutators", mutators, TEXTS),
    key!("options", options, OPTIONS),
    key!("controller", controller, TEXT),
    key!("pawn", pawn, TEXT),
    always_written(key!("duration", duration, TIME)),
    key!("tick_rate", rate, TICK_RATE),
    always_written(key!("seed", seed, SEED)),
    always_written(ScenarioKey::new("mode", read_mode, write_mode)),
    key!("clock", clock, CLOCK),
    key!("uptime", uptime, TIME),
    key!("lenient", is_lenient, BOOL),
    key!("trace", traces_only_mine, TRACE),
    key!("anims", assets.animations, LENGTHS),
    key!("sounds", assets.sounds, LENGTHS),
    key!("ini", settings.ini, SECTIONS),
    tables!("actor", actors, ACTOR_KEYS),
    tables!("client", clients, CLIENT_KEYS),
    tables!("step", steps, STEP_KEYS),
];

pub const ACTOR_KEYS: &[ScenarioKey<ActorEntry>] = &[
    required(key!("class", class, TEXT), "\"Spider\""),
    key!("name", name, TEXT),
    key!("at", at, SPANNED_TIME),
    key!("owner", owner, TEXT),
    key!("properties", properties, PROPERTIES),
];

pub const CLIENT_KEYS: &[ScenarioKey<ClientEntry>] = &[
    required(key!("name", name, TEXT), "\"alice\""),
    remote_only(ScenarioKey::new("join", read_joins, write_joins)),
    remote_only(ScenarioKey::new("leave", read_leaves, write_leaves)),
    always_written(remote_only(ScenarioKey::new("latency", read_latency, write_latency))),
    remote_only(key!("latency_up", link.latency_up, DELAY)),
    remote_only(key!("jitter", link.jitter, DELAY)),
    remote_only(key!("loss", link.loss, LOSS)),
    remote_only(key!("tick_rate", rate, TICK_RATE)),
    remote_only(key!("clock_offset", clock_offset, SIGNED_TIME)),
    remote_only(key!("clock_drift", clock_drift, DRIFT)),
    key!("controller", controller, TEXT),
    key!("pawn", pawn, TEXT),
    key!("options", options, OPTIONS),
    key!("host", is_host, BOOL),
    key!("start", start, VECTOR),
    key!("screen", screen, SCREEN),
    remote_only(key!("arrival_spread", arrival_spread, DELAY)),
    key!("bystander", is_bystander, BOOL),
    key!("system", settings.system, TEXTS),
    key!("ini", settings.ini, SECTIONS),
];

pub const STEP_KEYS: &[ScenarioKey<StepEntry>] = &[
    required(key!("at", at, SPANNED_TIME), "1.0"),
    key!("on", on, TEXTS),
    holding_script(key!("do", statements, SCRIPT)),
    key!("command", command, TEXT),
    holding_script(key!("expect", expectation, SCRIPT)),
    key!("until", until, TIME),
    holding_script(key!("agree", agreement, SCRIPT)),
    key!("input", input, INPUT),
    key!("link", link, LINK),
    key!("stall", stall, TIME),
];

/// The keys of a step's `input`.
pub const INPUT_KEYS: &[ScenarioKey<InputEntry>] = &[
    key!("forward", forward, AXIS),
    key!("strafe", strafe, AXIS),
    key!("jump", jump, BOOL),
    key!("duck", duck, BOOL),
    key!("fire", fire, BOOL),
    key!("alt_fire", alt_fire, BOOL),
    key!("aim", aim, TEXT),
];

/// The keys of a step's `link`.
pub const LINK_KEYS: &[ScenarioKey<LinkChange>] = &[
    key!("latency", latency, DELAY),
    key!("latency_up", latency_up, DELAY),
    key!("jitter", jitter, DELAY),
    key!("loss", loss, LOSS),
];

/// The keys of an item of `packages` that is written as a table.
const PACKAGE_KEYS: &[ScenarioKey<PackageTable>] =
    &[key!("name", name, TEXT), key!("path", path, TEXT)];

/// The keys of the table `[[table]]`, or of an inline table that is the value of `table`. The top
/// of a file is the table with no name.
#[cfg(feature = "lsp")]
pub fn keys_of(table: &str) -> Vec<&'static str> {
    fn names<T>(keys: &[ScenarioKey<T>]) -> Vec<&'static str> {
        keys.iter().map(|key| key.name).collect()
    }
    match table {
        "" => names(TOP_KEYS),
        "actor" => names(ACTOR_KEYS),
        "client" => names(CLIENT_KEYS),
        "step" => names(STEP_KEYS),
        "input" => names(INPUT_KEYS),
        "link" => names(LINK_KEYS),
        _ => Vec::new(),
    }
}

/// One key of the TOML table that a `T` is read from.
pub struct ScenarioKey<T> {
    pub name: &'static str,
    /// Stores the key's value in the entry. A bad value is reported, and leaves the default.
    read: fn(&mut Reader<'_>, Node<'_>, &mut T),
    /// Gives the entry's value for this key, if it has one.
    write: fn(&T) -> Option<Value>,
    /// For a required key, the value that the error suggests when the key is missing.
    example: Option<&'static str>,
    is_always_written: bool,
    pub is_remote_only: bool,
    pub holds_script: bool,
}

impl<T> ScenarioKey<T> {
    /// An optional key, which is written only where it differs from its default.
    const fn new(
        name: &'static str,
        read: fn(&mut Reader<'_>, Node<'_>, &mut T),
        write: fn(&T) -> Option<Value>,
    ) -> Self {
        ScenarioKey {
            name,
            read,
            write,
            example: None,
            is_always_written: false,
            is_remote_only: false,
            holds_script: false,
        }
    }
}

/// Makes it an error to leave the key out.
const fn required<T>(key: ScenarioKey<T>, example: &'static str) -> ScenarioKey<T> {
    ScenarioKey { example: Some(example), ..always_written(key) }
}

/// Writes the key even at its default, because whoever reads a replay will want to see it.
const fn always_written<T>(key: ScenarioKey<T>) -> ScenarioKey<T> {
    ScenarioKey { is_always_written: true, ..key }
}

/// Marks a key that describes a connection, which a player at the server does not have.
const fn remote_only<T>(key: ScenarioKey<T>) -> ScenarioKey<T> {
    ScenarioKey { is_remote_only: true, ..key }
}

/// Marks a key whose value is script, so that a TOML error on its line gets fitting advice.
const fn holding_script<T>(key: ScenarioKey<T>) -> ScenarioKey<T> {
    ScenarioKey { holds_script: true, ..key }
}

/// Reads `table` over the defaults in `entry`. Errors call the table `title`.
pub fn read_table<T>(
    reader: &mut Reader<'_>,
    table: TomlTable<'_>,
    title: &str,
    keys: &[ScenarioKey<T>],
    mut entry: T,
) -> T {
    report_unknown_keys(reader, table, title, keys);
    for key in keys {
        if let Some(node) = table.get(key.name) {
            (key.read)(reader, node, &mut entry);
        } else if let Some(example) = key.example {
            report_missing_key(reader, table, key.name, example);
        }
    }
    entry
}

/// The keys of `entry` with their values, but for those that have the same value in `default`.
pub fn write_table<T>(entry: &T, default: &T, keys: &[ScenarioKey<T>]) -> toml::Table {
    let mut table = toml::Table::new();
    for key in keys {
        let Some(value) = (key.write)(entry) else { continue };
        if key.is_always_written || (key.write)(default).as_ref() != Some(&value) {
            table.insert(key.name.to_owned(), value);
        }
    }
    table
}

fn report_unknown_keys<T>(
    reader: &mut Reader<'_>,
    table: TomlTable<'_>,
    title: &str,
    keys: &[ScenarioKey<T>],
) {
    let known: Vec<&str> = keys.iter().map(|key| key.name).collect();
    for Spanned { value: name, span } in table.entries.keys().map(key_text) {
        if known.contains(&name.as_str()) {
            continue;
        }
        let help = if TOP_KEYS.iter().any(|key| key.name == name) {
            format!(
                "`{name}` is a key of the whole scenario: move it above the first line in `[ ]`."
            )
        } else if let Some(suggestion) = did_you_mean(&name, known.iter().copied()) {
            suggestion
        } else {
            format!("The keys of {title} are `{}`.", known.join("`, `"))
        };
        reader
            .error(Code::ScenarioKey, span, format!("{title} has no key `{name}`"))
            .label("unknown key")
            .help(help);
    }
}

fn report_missing_key(reader: &mut Reader<'_>, table: TomlTable<'_>, name: &str, example: &str) {
    // A misspelling of the key has been reported as unknown, and one mistake gets one error.
    let written = table.entries.keys().map(|key| key.get_ref().as_ref());
    if closest(name, written).is_none() {
        reader
            .error(Code::ScenarioKey, table.span, format!("this needs the key `{name}`"))
            .help(format!("Add a line such as `{name} = {example}`."));
    }
}

/// Reads the tables `[[name]]`. Each gives an entry even if it has mistakes, so that the rules can
/// pair the entries with their tables.
fn read_tables<T: Default>(
    reader: &mut Reader<'_>,
    node: Node<'_>,
    name: &str,
    keys: &[ScenarioKey<T>],
) -> Vec<T> {
    let mut entries = Vec::new();
    let Some(items) = node.get_ref().as_array() else {
        let help = format!("Start each with `[[{name}]]`, in double brackets.");
        reader.report_wrong_type(node, "a list of tables", &help);
        return entries;
    };
    let title = format!("`[[{name}]]`");
    for item in items.iter() {
        if let Some(table) = reader.table(item) {
            entries.push(read_table(reader, table, &title, keys, T::default()));
        }
    }
    entries
}

fn write_tables<T: Default>(entries: &[T], keys: &[ScenarioKey<T>]) -> Value {
    let default = T::default();
    Value::Array(entries.iter().map(|entry| write_table(entry, &default, keys).into()).collect())
}

// The rest of this file serves the keys that hold tables, or that are not simply one field.

const INPUT: ValueFormat<Spanned<InputEntry>> = ValueFormat {
    read: |reader, node| {
        let table = reader.table(node)?;
        let value = read_table(reader, table, "`input`", INPUT_KEYS, InputEntry::default());
        Some(Spanned { value, span: table.span })
    },
    write: |input| write_table(&input.value, &InputEntry::default(), INPUT_KEYS).into(),
};

const LINK: ValueFormat<Spanned<LinkChange>> = ValueFormat {
    read: |reader, node| {
        let table = reader.table(node)?;
        let value = read_table(reader, table, "`link`", LINK_KEYS, LinkChange::default());
        Some(Spanned { value, span: table.span })
    },
    write: |link| write_table(&link.value, &LinkChange::default(), LINK_KEYS).into(),
};

/// Packages, each of which is kept as `PATH` or `NAME=PATH`.
const PACKAGES: ValueFormat<Vec<Spanned<String>>> = ValueFormat {
    read: |reader, node| Some(reader.list(node, read_packages).concat()),
    write: |packages| Value::Array(packages.iter().map(TEXT.write).collect()),
};

#[derive(Default)]
struct PackageTable {
    name: Option<Spanned<String>>,
    path: Option<Spanned<String>>,
}

/// Reads one item of `packages`: a string, `{ name = "NAME", path = "PATH" }`, or any number of
/// packages as `{ NAME = "PATH", ... }`.
fn read_packages(reader: &mut Reader<'_>, item: Node<'_>) -> Option<Vec<Spanned<String>>> {
    let Some(table) = TomlTable::of(item) else { return Some(vec![reader.string(item)?]) };
    if table.get("path").is_some() {
        let package = read_table(reader, table, "a package", PACKAGE_KEYS, PackageTable::default());
        let path = package.path?;
        return match package.name {
            Some(name) => Some(vec![named_package(reader, name, path)?]),
            None => Some(vec![path]),
        };
    }
    let mut packages = Vec::new();
    for (name, path) in table.entries {
        let path = reader.string(path)?;
        packages.extend(named_package(reader, key_text(name), path));
    }
    Some(packages)
}

fn named_package(
    reader: &mut Reader<'_>,
    name: Spanned<String>,
    path: Spanned<String>,
) -> Option<Spanned<String>> {
    if !is_package_name(&name.value) {
        let message = format!("a package cannot be called `{}`", name.value);
        reader
            .error(Code::ScenarioValue, name.span, message)
            .help("Use a word of letters, digits and `_`.");
        return None;
    }
    Some(Spanned { value: format!("{}={}", name.value, path.value), span: path.span })
}

const MODES: &[(&str, NetMode)] = &[
    ("dedicated", NetMode::Dedicated),
    ("listen", NetMode::Listen),
    ("standalone", NetMode::Standalone),
];

fn read_mode(reader: &mut Reader<'_>, node: Node<'_>, scenario: &mut Scenario) {
    scenario.mode = reader.choice(node, MODES);
}

/// Writes the mode that is in effect, which may have followed from the clients.
fn write_mode(scenario: &Scenario) -> Option<Value> {
    let mode = match scenario.net_mode() {
        NetMode::Client => NetMode::Dedicated,
        mode => mode,
    };
    Some(word_for(mode, MODES))
}

/// Begins a stay at each time. `leave` is read next, and ends them.
fn read_joins(reader: &mut Reader<'_>, node: Node<'_>, client: &mut ClientEntry) {
    let joins = reader.list(node, TIME.read);
    client.stays = joins.into_iter().map(|join| (join, Time::NEVER)).collect();
}

fn write_joins(client: &ClientEntry) -> Option<Value> {
    let joins: Vec<Value> = client.stays.iter().map(|(join, _)| (TIME.write)(join)).collect();
    if joins.is_empty() { None } else { Some(one_or_list(joins)) }
}

fn read_leaves(reader: &mut Reader<'_>, node: Node<'_>, client: &mut ClientEntry) {
    for ((_, leave), time) in client.stays.iter_mut().zip(reader.list(node, TIME.read)) {
        *leave = time;
    }
}

fn write_leaves(client: &ClientEntry) -> Option<Value> {
    let leaves = client.stays.iter().map(|(_, leave)| leave).filter(|&&leave| leave != Time::NEVER);
    Some(one_or_list(leaves.map(TIME.write).collect()))
}

fn read_latency(reader: &mut Reader<'_>, node: Node<'_>, client: &mut ClientEntry) {
    if let Some(latency) = (DELAY.read)(reader, node) {
        client.link.latency = latency;
    }
}

/// A player at the server has the default latency like any other, but may not be given the key.
fn write_latency(client: &ClientEntry) -> Option<Value> {
    if client.is_host { None } else { Some((DELAY.write)(&client.link.latency)) }
}
