//! Typed values out of TOML, with an error that points into the file for each that is wrong.

use std::ops::RangeInclusive;
use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use super::Spanned;
use super::file::TOP_KEYS;
use crate::source::{Code, Diagnostic, Source, Span, did_you_mean};
use crate::time::Time;

pub type Node<'a> = &'a toml::Spanned<DeValue<'a>>;

/// No time in a scenario is longer: three years.
const SECONDS_MAX: f64 = 1e8;

/// A delay without a unit that is longer than this was surely meant as milliseconds.
const PLAUSIBLE_DELAY_MAX: Time = Time::millis(2000);
const DELAY_MAX: Time = Time::millis(60_000);

/// Seconds, or a number with a unit. It may be negative.
fn parse_signed_time(text: &str) -> Result<Time, String> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.trim_end_matches(|letter: char| letter.is_alphabetic()).len());
    let scale = match unit.to_lowercase().as_str() {
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "ms" | "msec" => Some(1e-3),
        "us" | "µs" => Some(1e-6),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hour" | "hours" => Some(3600.0),
        _ => None,
    };
    match number.trim().parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale) {
        Some(seconds) if seconds.abs() <= SECONDS_MAX => Ok(Time::from_seconds(seconds)),
        Some(_) => Err(format!("`{text}` is too long: the most is {SECONDS_MAX} seconds")),
        None => Err(format!(
            "`{text}` is not a time: write seconds, as in 1.5, or give a unit, as in \"50ms\""
        )),
    }
}

pub fn parse_time(text: &str) -> Result<Time, String> {
    parse_signed_time(text).and_then(|time| {
        if time < Time::ZERO {
            Err(format!("`{text}` is negative, and must be 0 or more"))
        } else {
            Ok(time)
        }
    })
}

/// A latency or a jitter.
pub fn parse_delay(text: &str) -> Result<Time, String> {
    match parse_time(text)? {
        delay if delay > PLAUSIBLE_DELAY_MAX && !text.trim_end().ends_with(char::is_alphabetic) => {
            Err(format!(
                "a time without a unit is in seconds, so this is {text} seconds: for milliseconds write \"{text}ms\", or \"{text}s\" if you mean it"
            ))
        }
        delay if delay > DELAY_MAX => {
            Err(format!("a packet is delayed by at most {} seconds", DELAY_MAX.seconds()))
        }
        delay => Ok(delay),
    }
}

/// A part of 1, or a percentage.
pub fn parse_loss(text: &str) -> Result<f64, String> {
    let (number, scale) =
        text.trim().strip_suffix('%').map_or((text, 1.0), |number| (number, 100.0));
    let loss = number
        .trim()
        .parse::<f64>()
        .ok()
        .map(|number| number / scale)
        .filter(|loss| (0.0..=1.0).contains(loss));
    loss.ok_or_else(|| {
        format!("`{text}` is not a loss: write a number from 0 to 1, as in 0.05, or a percentage, as in \"5%\"")
    })
}

pub struct Reader<'a> {
    pub source: &'a Arc<Source>,
    pub errors: Vec<Diagnostic>,
}

/// A table whose keys have been checked.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    entries: &'a DeTable<'a>,
    pub span: Span,
}

impl<'a> Table<'a> {
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.entries.get(key)
    }
}

/// A number, as the text that Rust parses.
pub fn number_text(value: &DeValue<'_>) -> Option<String> {
    match value {
        DeValue::Integer(integer) => Some(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .map_or_else(|_| integer.as_str().to_owned(), |number| number.to_string()),
        ),
        DeValue::Float(float) => Some(float.as_str().to_owned()),
        _ => None,
    }
}

impl Reader<'_> {
    pub fn error(
        &mut self,
        code: Code,
        span: impl Into<Span>,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, self.source, span.into(), message));
        self.errors.last_mut().expect("just pushed")
    }

    /// Reports a value of the wrong kind.
    pub fn expected<T>(&mut self, node: Node<'_>, wanted: &str, help: &str) -> Option<T> {
        let found = node.get_ref().type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.error(
            Code::ScenarioValue,
            node.span(),
            format!("expected {wanted}, found {article} {found}"),
        )
        .help(help);
        None
    }

    pub fn checked<'t>(
        &mut self,
        entries: &'t DeTable<'t>,
        span: Span,
        what: &str,
        keys: &[&str],
    ) -> Table<'t> {
        for (key, _) in entries.iter().filter(|(key, _)| !keys.contains(&key.get_ref().as_ref())) {
            let text = key.get_ref();
            let help = TOP_KEYS
                .contains(&text.as_ref())
                .then(|| format!("`{text}` is a key of the whole scenario: move it above the first line in `[ ]`."))
                .or_else(|| did_you_mean(text, keys.iter().copied()))
                .unwrap_or_else(|| format!("The keys of {what} are `{}`.", keys.join("`, `")));
            self.error(Code::ScenarioKey, key.span(), format!("{what} has no key `{text}`"))
                .label("unknown key")
                .help(help);
        }
        Table { entries, span }
    }

    pub fn entries<'t>(&mut self, node: Node<'t>) -> Option<&'t DeTable<'t>> {
        node.get_ref()
            .as_table()
            .or_else(|| self.expected(node, "a table", "Write `{ key = value, ... }`."))
    }

    pub fn table<'t>(&mut self, node: Node<'t>, what: &str, keys: &[&str]) -> Option<Table<'t>> {
        self.entries(node).map(|entries| self.checked(entries, node.span().into(), what, keys))
    }

    /// The tables of `[[name]]`.
    pub fn tables<'t>(&mut self, parent: Table<'t>, name: &str, keys: &[&str]) -> Vec<Table<'t>> {
        let Some(node) = parent.get(name) else { return Vec::new() };
        let items = node.get_ref().as_array().or_else(|| {
            self.expected(
                node,
                "a list of tables",
                &format!("Start each with `[[{name}]]`, in double brackets."),
            )
        });
        items
            .into_iter()
            .flat_map(|items| items.iter())
            .filter_map(|item| self.table(item, &format!("`[[{name}]]`"), keys))
            .collect()
    }

    /// A key that must be there. It is not missed if a misspelt one may have been meant for it.
    pub fn required<'t>(&mut self, table: Table<'t>, key: &str, example: &str) -> Option<Node<'t>> {
        let is_misspelt = crate::source::closest(
            key,
            table.entries.keys().map(|written| written.get_ref().as_ref()),
        )
        .is_some();
        if table.get(key).is_none() && !is_misspelt {
            self.error(Code::ScenarioKey, table.span, format!("this needs the key `{key}`"))
                .help(format!("Add a line such as `{key} = {example}`."));
        }
        table.get(key)
    }

    pub fn string(&mut self, node: Node<'_>) -> Option<Spanned<String>> {
        let text = node
            .get_ref()
            .as_str()
            .or_else(|| self.expected(node, "a string", "Put it in double quotes."))?;
        Some(Spanned { value: text.trim().to_owned(), span: node.span().into() })
    }

    pub fn bool(&mut self, node: Node<'_>) -> Option<bool> {
        node.get_ref().as_bool().or_else(|| {
            self.expected(node, "`true` or `false`", "Write it in lower case, without quotes.")
        })
    }

    /// One value, or a list of them.
    pub fn list<'t, T>(
        &mut self,
        node: Node<'t>,
        mut item: impl FnMut(&mut Self, Node<'t>) -> Option<T>,
    ) -> Vec<T> {
        match node.get_ref().as_array() {
            Some(items) => items.iter().filter_map(|node| item(self, node)).collect(),
            None => item(self, node).into_iter().collect(),
        }
    }

    /// A number or a string, as `parse` reads it. What follows the colon of its error is the help.
    pub fn parsed<T>(
        &mut self,
        node: Node<'_>,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<T> {
        let text =
            number_text(node.get_ref()).or_else(|| node.get_ref().as_str().map(str::to_owned));
        let text = text.or_else(|| self.expected(node, "a number", "Write it as in `1.5`."))?;
        let problem = match parse(&text) {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        let (message, help) = problem
            .rsplit_once(": ")
            .map_or((&*problem, None), |(message, help)| (message, Some(help)));
        let help = help.map(|help| format!("{}{}.", help[..1].to_uppercase(), &help[1..]));
        self.error(Code::ScenarioValue, node.span(), message).suggest(help);
        None
    }

    pub fn time(&mut self, node: Node<'_>) -> Option<Time> {
        self.parsed(node, parse_time)
    }

    pub fn signed_time(&mut self, node: Node<'_>) -> Option<Time> {
        self.parsed(node, parse_signed_time)
    }

    pub fn number(&mut self, node: Node<'_>, range: RangeInclusive<f64>) -> Option<f64> {
        self.parsed(node, |text| {
            let number = text.trim().parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| {
                format!(
                    "`{text}` is out of range: write a number from {} to {}",
                    range.start(),
                    range.end()
                )
            })
        })
    }

    /// One of a few words.
    pub fn choice<T: Copy>(&mut self, node: Node<'_>, choices: &[(&str, T)]) -> Option<T> {
        let word = self.string(node)?;
        let found = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(&word.value));
        if found.is_none() {
            let words: Vec<&str> = choices.iter().map(|(choice, _)| *choice).collect();
            self.error(
                Code::ScenarioValue,
                word.span,
                format!("`{}` is not one of `{}`", word.value, words.join("`, `")),
            )
            .suggest(did_you_mean(&word.value, words));
        }
        found.map(|&(_, value)| value)
    }

    /// Script in a string, as a source whose places are those in the file.
    pub fn script(&mut self, node: Node<'_>) -> Option<Arc<Source>> {
        let text = node
            .get_ref()
            .as_str()
            .or_else(|| self.expected(node, "script in a string", "Put it in quotes."))?;
        let span = Span::from(node.span());
        Some(Source::embedded(
            text.to_owned(),
            self.source,
            offsets(self.source.slice(span), span.start, text),
        ))
    }
}

/// For each byte of `text` and for its end: where it is in the file, whose string `raw` starts at `start`.
fn offsets(raw: &str, start: u32, text: &str) -> Vec<u32> {
    let quote_len = if raw.starts_with("\"\"\"") || raw.starts_with("'''") { 3 } else { 1 };
    let has_escapes = raw.starts_with('"');
    let mut at = quote_len + usize::from(quote_len == 3 && raw[3..].starts_with('\n'));
    let mut offsets = Vec::with_capacity(text.len() + 1);
    for character in text.chars() {
        let rest = |at: usize| raw.get(at..).unwrap_or("");
        // A backslash at the end of a line joins it to the next word.
        while let Some(after) = rest(at)
            .strip_prefix('\\')
            .filter(|after| has_escapes && after.starts_with(char::is_whitespace))
        {
            at = raw.len() - after.trim_start().len();
        }
        offsets.extend(std::iter::repeat_n(start + at.min(raw.len()) as u32, character.len_utf8()));
        at += match rest(at).as_bytes() {
            [b'\\', b'U', ..] if has_escapes => 10,
            [b'\\', b'u', ..] if has_escapes => 6,
            [b'\\', b'x', ..] if has_escapes => 4,
            [b'\\', ..] if has_escapes => 2,
            _ => character.len_utf8(),
        };
    }
    offsets.push(start + at.min(raw.len()) as u32);
    offsets
}
