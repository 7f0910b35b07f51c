//! The kinds of value that a scenario's keys take, each with its reading and its writing.
//!
//! A key's row in [`super::keys`] names one of these. Invariant: reading what a format has written
//! gives the same value again.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use toml::Value;

use super::Spanned;
use super::properties::Given;
use super::reader::{Node, Reader, key_text};
use super::units::{BadValue, parse_delay, parse_loss, parse_signed_time, parse_time};
use crate::config::TICK_RATES;
use crate::heap::math::Vector;
use crate::net::ClockMethod;
use crate::source::{Code, Source};
use crate::time::{TickRate, Time};
use crate::world::ScreenSize;

/// How far a client's clock may drift, in parts per million. A poor crystal drifts by 100.
const DRIFTS: RangeInclusive<f64> = -10_000.0..=10_000.0;

/// How many pixels a side of a screen may have.
const SCREEN_SIDES: RangeInclusive<u16> = 64..=16_384;

const CLOCKS: &[(&str, ClockMethod)] =
    &[("roundtrip", ClockMethod::RoundTrip), ("push", ClockMethod::Push)];

const TRACES: &[(&str, bool)] = &[("all", false), ("mine", true)];

/// How a value of type `V` is spelled in TOML.
pub struct ValueFormat<V> {
    /// Gives `None` for a bad value, after reporting it.
    pub read: fn(&mut Reader<'_>, Node<'_>) -> Option<V>,
    pub write: fn(&V) -> Value,
}

pub const BOOL: ValueFormat<bool> =
    ValueFormat { read: |reader, node| reader.bool(node), write: |&truth| truth.into() };

pub const TEXT: ValueFormat<Spanned<String>> = ValueFormat {
    read: |reader, node| reader.string(node),
    write: |text| text.value.as_str().into(),
};

/// One string, or a list of them.
pub const TEXTS: ValueFormat<Vec<Spanned<String>>> = ValueFormat {
    read: |reader, node| Some(reader.list(node, Reader::string)),
    write: |texts| one_or_list(texts.iter().map(TEXT.write).collect()),
};

/// UnrealScript in a string.
pub const SCRIPT: ValueFormat<Arc<Source>> = ValueFormat {
    read: |reader, node| reader.script(node),
    write: |script| script.text.as_str().into(),
};

pub const TIME: ValueFormat<Time> = ValueFormat {
    read: |reader, node| reader.parsed(node, parse_time),
    write: |time| time.seconds().into(),
};

pub const SIGNED_TIME: ValueFormat<Time> =
    ValueFormat { read: |reader, node| reader.parsed(node, parse_signed_time), write: TIME.write };

/// A time that keeps its place in the file, for errors that are found later.
pub const SPANNED_TIME: ValueFormat<Spanned<Time>> = ValueFormat {
    read: |reader, node| {
        Some(Spanned { value: (TIME.read)(reader, node)?, span: node.span().into() })
    },
    write: |time| (TIME.write)(&time.value),
};

/// A packet's delay. It is written with a unit, because a long one is refused without.
pub const DELAY: ValueFormat<Time> = ValueFormat {
    read: |reader, node| reader.parsed(node, parse_delay),
    write: |delay| format!("{}ms", delay.0 as f64 / 1e6).into(),
};

pub const LOSS: ValueFormat<f64> = ValueFormat {
    read: |reader, node| reader.parsed(node, parse_loss),
    write: |&loss| loss.into(),
};

pub const DRIFT: ValueFormat<f64> =
    ValueFormat { read: |reader, node| reader.number(node, DRIFTS), write: |&drift| drift.into() };

/// How far a movement key is held, one way or the other.
pub const AXIS: ValueFormat<f64> = ValueFormat {
    read: |reader, node| reader.number(node, -1.0..=1.0),
    write: |&share| share.into(),
};

pub const TICK_RATE: ValueFormat<TickRate> = ValueFormat {
    read: |reader, node| reader.number(node, TICK_RATES).map(TickRate),
    write: |rate| rate.0.into(),
};

/// TOML's integers are signed, so a seed that is too large for one is written as a string.
pub const SEED: ValueFormat<u64> = ValueFormat {
    read: |reader, node| reader.parsed(node, parse_seed),
    write: |&seed| match i64::try_from(seed) {
        Ok(number) => number.into(),
        Err(_) => seed.to_string().into(),
    },
};

pub const CLOCK: ValueFormat<ClockMethod> = ValueFormat {
    read: |reader, node| reader.choice(node, CLOCKS),
    write: |&method| word_for(method, CLOCKS),
};

/// Whether a trace has only the user's own events.
pub const TRACE: ValueFormat<bool> = ValueFormat {
    read: |reader, node| reader.choice(node, TRACES),
    write: |&only_mine| word_for(only_mine, TRACES),
};

/// A game's options. They are kept as its address has them, with a `?` before each.
pub const OPTIONS: ValueFormat<String> =
    ValueFormat { read: read_options, write: |options| options.as_str().into() };

pub const VECTOR: ValueFormat<Vector> = ValueFormat {
    read: read_vector,
    write: |vector| format!("(X={},Y={},Z={})", vector.x, vector.y, vector.z).into(),
};

pub const SCREEN: ValueFormat<ScreenSize> = ValueFormat {
    read: |reader, node| reader.parsed(node, parse_screen),
    write: |screen| format!("{}x{}", screen.width, screen.height).into(),
};

/// The lengths of animations or sounds, by their names in lower case.
pub const LENGTHS: ValueFormat<BTreeMap<String, Time>> = ValueFormat {
    read: read_lengths,
    write: |lengths| {
        let entries = lengths.iter().map(|(name, length)| (name.clone(), (TIME.write)(length)));
        Value::Table(entries.collect())
    },
};

/// Variables, each with the value that it starts with.
pub type Properties = Vec<(Spanned<String>, Spanned<Given>)>;

pub const PROPERTIES: ValueFormat<Properties> = ValueFormat {
    read: read_properties,
    write: |properties| {
        let entries =
            properties.iter().map(|(name, given)| (name.value.clone(), given.value.to_toml()));
        Value::Table(entries.collect())
    },
};

/// Sections of settings, each with its name.
pub const SECTIONS: ValueFormat<Vec<(Spanned<String>, Properties)>> = ValueFormat {
    read: read_sections,
    write: |sections| {
        let entries =
            sections.iter().map(|(name, keys)| (name.value.clone(), (PROPERTIES.write)(keys)));
        Value::Table(entries.collect())
    },
};

/// Writes a single item without the brackets of a list.
pub fn one_or_list(mut items: Vec<Value>) -> Value {
    if items.len() == 1 { items.remove(0) } else { Value::Array(items) }
}

/// The word among `choices` that stands for `value`.
pub fn word_for<T: PartialEq>(value: T, choices: &[(&str, T)]) -> Value {
    let found = choices.iter().find(|(_, choice)| *choice == value);
    found.expect("each value that a scenario can have is among the choices").0.into()
}

fn parse_seed(text: &str) -> Result<u64, BadValue> {
    text.trim().trim_end_matches(".0").parse().map_err(|_| {
        BadValue::new(format!("`{text}` is not a seed"))
            .with_help("write a whole number, 0 or more")
    })
}

fn parse_screen(text: &str) -> Result<ScreenSize, BadValue> {
    let pixels = |text: &str| text.trim().parse().ok().filter(|side| SCREEN_SIDES.contains(side));
    if let Some((width, height)) = text.split_once(['x', 'X', '×'])
        && let (Some(width), Some(height)) = (pixels(width), pixels(height))
    {
        return Ok(ScreenSize { width, height });
    }
    Err(BadValue::new(format!("`{text}` is not the size of a screen")).with_help(format!(
        "write it as `\"1024x768\"`, with {} to {} pixels a side",
        SCREEN_SIDES.start(),
        SCREEN_SIDES.end()
    )))
}

fn read_options(reader: &mut Reader<'_>, node: Node<'_>) -> Option<String> {
    let mut options = String::new();
    for text in reader.list(node, Reader::string) {
        for option in text.value.split('?').filter(|option| !option.is_empty()) {
            options.push('?');
            options.push_str(option);
        }
    }
    Some(options)
}

fn read_vector(reader: &mut Reader<'_>, node: Node<'_>) -> Option<Vector> {
    let vector = parse_vector(&Given::of(node.get_ref()).untyped_text());
    if vector.is_none() {
        reader
            .error(Code::ScenarioValue, node.span(), "this is not a place")
            .help("Write it as `\"(X=0,Y=0,Z=64)\"`.");
    }
    vector
}

/// Parses `(X=1,Y=2,Z=3)`. An axis that is left out is 0.
pub fn parse_vector(text: &str) -> Option<Vector> {
    let members = text.trim().strip_prefix('(')?.strip_suffix(')')?;
    let mut vector = Vector::ZERO;
    for member in members.split(',').filter(|member| !member.trim().is_empty()) {
        let (axis, number) = member.split_once('=')?;
        let number = number.trim().parse::<f32>().ok().filter(|number| number.is_finite())?;
        match axis.trim() {
            "x" | "X" => vector.x = number,
            "y" | "Y" => vector.y = number,
            "z" | "Z" => vector.z = number,
            _ => return None,
        }
    }
    Some(vector)
}

fn read_lengths(reader: &mut Reader<'_>, node: Node<'_>) -> Option<BTreeMap<String, Time>> {
    let mut lengths = BTreeMap::new();
    for (key, value) in reader.table(node)?.entries {
        let name = key.get_ref().trim().to_ascii_lowercase();
        if value.get_ref().is_table() {
            // To TOML, `Mesh.Sequence = 1.0` without quotes is a nested table.
            for (inner, length) in read_lengths(reader, value)? {
                lengths.insert(format!("{name}.{inner}"), length);
            }
        } else if let Some(length) = (TIME.read)(reader, value) {
            lengths.insert(name, length);
        }
    }
    Some(lengths)
}

fn read_properties(reader: &mut Reader<'_>, node: Node<'_>) -> Option<Properties> {
    let mut properties = Vec::new();
    for (key, value) in reader.table(node)?.entries {
        let given = Spanned { value: Given::of(value.get_ref()), span: value.span().into() };
        properties.push((key_text(key), given));
    }
    Some(properties)
}

fn read_sections(
    reader: &mut Reader<'_>,
    node: Node<'_>,
) -> Option<Vec<(Spanned<String>, Properties)>> {
    let mut sections = Vec::new();
    for (key, value) in reader.table(node)?.entries {
        let name = key_text(key);
        let Some(table) = value.get_ref().as_table() else {
            let help =
                "Put settings below the name of their section, as in `[ini.\"Package.Class\"]`.";
            reader.report_wrong_type(value, "a section", help);
            continue;
        };
        // To TOML, `[ini.Package.Class]` without quotes is a nested table.
        let is_package = !name.value.contains(['.', ' '])
            && table.values().all(|value| value.get_ref().is_table());
        if is_package {
            for (mut class, keys) in read_sections(reader, value)? {
                class.value = format!("{}.{}", name.value, class.value);
                sections.push((class, keys));
            }
        } else {
            sections.push((name, read_properties(reader, value)?));
        }
    }
    Some(sections)
}
