//! `uscript natives`: says of each native of `Core` and `Engine` whether it works here.
//!
//! The answers come from binding the natives as a run would, so they cannot fall out of date. The
//! tables in the manual are this command's Markdown.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::load::Inputs;
use super::{Outcome, report};
use crate::compile::Options;
use crate::hosted;
use crate::schema::Origin;
use crate::trace::printable;

#[derive(Args)]
pub struct NativesArgs {
    /// Take Core and Engine from a game's exported scripts. Repeat it to list several games as one
    #[arg(long, value_name = "DIR")]
    engine: Vec<PathBuf>,
    /// How to print the list
    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum ListFormat {
    /// One line a native, for people
    #[default]
    Text,
    /// One JSON object a native
    Jsonl,
    /// Tables of the natives that do not work, grouped by reason and class
    Markdown,
}

/// One native. The order of the fields is that in which the list is sorted.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct ListedNative {
    class: String,
    name: String,
    /// The types of its parameters, which tell apart the operators that share a symbol.
    parameters: Vec<String>,
    status: NativeStatus,
    reason: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum NativeStatus {
    Works,
    Inert,
    Missing,
    /// It is missing, and nothing says why.
    Unexplained,
}

impl NativeStatus {
    fn word(self) -> &'static str {
        match self {
            NativeStatus::Works => "works",
            NativeStatus::Inert => "inert",
            NativeStatus::Missing => "missing",
            NativeStatus::Unexplained => "unexplained",
        }
    }
}

pub fn natives(arguments: &NativesArgs) -> Outcome {
    let mut list = Vec::new();
    if arguments.engine.is_empty() {
        list = survey(None)?;
    }
    for game in &arguments.engine {
        // What an earlier game declares in the same way is listed once.
        let mut more = survey(Some(game.clone()))?;
        more.retain(|native| !list.contains(native));
        list.extend(more);
    }
    list.sort();

    let mut out = io::BufWriter::new(io::stdout().lock());
    match arguments.format {
        ListFormat::Text => write_lines(&mut out, &list)?,
        ListFormat::Markdown => write_tables(&mut out, &list)?,
        ListFormat::Jsonl => {
            for native in &list {
                writeln!(out, "{}", serde_json::json!(native))?;
            }
        }
    }
    out.flush()?;
    let count = |status| list.iter().filter(|native| native.status == status).count();
    report::say(&format!(
        "Listed {}: {} working, {} inert, {} missing, {} unexplained.",
        report::counted(list.len(), "native"),
        count(NativeStatus::Works),
        count(NativeStatus::Inert),
        count(NativeStatus::Missing),
        count(NativeStatus::Unexplained),
    ));
    Ok(())
}

/// The natives of one game, or of the built-in packages.
fn survey(engine: Option<PathBuf>) -> Outcome<Vec<ListedNative>> {
    let (game, _) = Inputs { engine, ..Inputs::default() }.link(Options::default())?;
    let schema = &game.program().schema;
    // A name prints as it was first spelled anywhere, which need not be as it is declared.
    let spelling = |origin: Origin| schema[origin.source].slice(origin.span).to_owned();
    let mut list = Vec::new();
    for support in hosted::survey_natives(&game) {
        let function = &schema[support.function];
        list.push(ListedNative {
            class: spelling(schema[function.class].origin),
            name: spelling(function.origin),
            parameters: function.params.iter().map(|param| schema.type_name(param.ty)).collect(),
            status: match (support.is_missing, support.reason) {
                (false, None) => NativeStatus::Works,
                (false, Some(_)) => NativeStatus::Inert,
                (true, Some(_)) => NativeStatus::Missing,
                (true, None) => NativeStatus::Unexplained,
            },
            reason: support.reason,
        });
    }
    Ok(list)
}

fn write_lines(out: &mut impl Write, list: &[ListedNative]) -> io::Result<()> {
    for ListedNative { class, name, parameters, status, reason } in list {
        let native = format!("{class}.{name}({})", parameters.join(", "));
        write!(out, "{:<11}  {}", status.word(), printable(&native))?;
        match reason {
            Some(reason) => writeln!(out, "  {reason}")?,
            None => writeln!(out)?,
        }
    }
    Ok(())
}

/// Writes a table for each status but `Works`, with a row for each reason.
fn write_tables(out: &mut impl Write, list: &[ListedNative]) -> io::Result<()> {
    let mut gap = "";
    for status in [NativeStatus::Inert, NativeStatus::Missing, NativeStatus::Unexplained] {
        let mut rows: BTreeMap<&str, BTreeMap<&str, BTreeSet<&str>>> = BTreeMap::new();
        for native in list.iter().filter(|native| native.status == status) {
            let classes = rows.entry(native.reason.unwrap_or("Unknown.")).or_default();
            classes.entry(&native.class).or_default().insert(&native.name);
        }
        if rows.is_empty() {
            continue;
        }
        writeln!(out, "{gap}| Why it is {} | Natives |\n| --- | --- |", status.word())?;
        for (reason, classes) in rows {
            let mut cell = Vec::new();
            for (class, names) in classes {
                // The symbol of an operator may have a `|`, which would end the cell.
                let names = Vec::from_iter(names).join("`, `").replace('|', "\\|");
                cell.push(format!("**{}**: `{}`.", printable(class), printable(&names)));
            }
            writeln!(out, "| {reason} | {} |", cell.join(" "))?;
        }
        gap = "\n";
    }
    Ok(())
}
