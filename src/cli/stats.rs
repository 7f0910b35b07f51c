//! `run --stats`: prints what each client's link has carried, as a table or as JSON.
//!
//! Both forms have the same three levels: a direction of a link, the classes in it, and their
//! members. Each level is sorted by bytes, the most first. The table sums up the smallest rows, and
//! the JSON has them all.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::args::Format;
use super::print::seconds;
use crate::scenario::Plan;
use crate::schema::Schema;
use crate::sim::LinkUsage;
use crate::sim::bandwidth::{Expense, Meter, Usage};
use crate::time::Time;

/// The most classes of one direction that the table lists, and the most members of one class.
const CLASSES_SHOWN_MAX: usize = 12;
const MEMBERS_SHOWN_MAX: usize = 8;

/// A class with its members, or a member.
struct UsageRow {
    name: String,
    meter: Meter,
    parts: Vec<UsageRow>,
}

/// Prints on standard output, after the trace of a run that ended at `end`.
pub fn print(plan: &Plan, usage: &[LinkUsage], end: Time, format: Format) -> io::Result<()> {
    let schema = &*plan.game.program().schema;
    let mut out = io::BufWriter::new(io::stdout().lock());
    let mut table = Vec::new();
    for (client, link) in plan.scenario.clients.iter().zip(usage) {
        if !client.is_remote() {
            continue;
        }
        let name = &client.name.value;
        let down = rows(schema, format!("server to {name}"), &link.to_client);
        let up = rows(schema, format!("{name} to server"), &link.to_server);
        if format == Format::Jsonl {
            let line = json!({
                "t": seconds(end),
                "on": name,
                "actor": "",
                "kind": "stats",
                "text": format!("{} bytes down, {} up", down.meter.bytes, up.meter.bytes),
                "down": link_json(&down),
                "up": link_json(&up),
            });
            writeln!(out, "{line}")?;
        } else {
            add_lines(&mut table, &down, 0);
            add_lines(&mut table, &up, 0);
        }
    }
    if format == Format::Text {
        write_table(&mut out, &table)?;
    }
    out.flush()
}

fn rows(schema: &Schema, name: String, usage: &Usage) -> UsageRow {
    let sorted = |mut rows: Vec<UsageRow>| {
        rows.sort_by_key(|row| std::cmp::Reverse(row.meter.bytes));
        rows
    };
    let mut classes = Vec::new();
    for (class, spent) in &usage.classes {
        let members = spent.members.iter().map(|(&expense, &meter)| UsageRow {
            name: expense_name(schema, expense),
            meter,
            parts: Vec::new(),
        });
        let name = class.map_or("(no actor)", |class| schema.class_name(class)).to_owned();
        classes.push(UsageRow { name, meter: spent.meter, parts: sorted(members.collect()) });
    }
    UsageRow { name, meter: usage.meter, parts: sorted(classes) }
}

fn expense_name(schema: &Schema, expense: Expense) -> String {
    match expense {
        Expense::Variable(name) => schema.text(name).to_owned(),
        Expense::Call(name) => format!("{}()", schema.text(name)),
        Expense::Opening => "(new actors)".to_owned(),
        Expense::Playback => "(sounds and animations)".to_owned(),
        Expense::Path => "(interpolated path)".to_owned(),
        Expense::Turn => "(predicted state)".to_owned(),
        Expense::Repeats => "(calls sent again)".to_owned(),
        Expense::Protocol => "(protocol)".to_owned(),
    }
}

fn link_json(link: &UsageRow) -> Value {
    let class_json = |class: &UsageRow| {
        let members = class.parts.iter().map(|member| row_json(member, Some("member")));
        let mut json = row_json(class, Some("class"));
        json["members"] = members.collect();
        json
    };
    let mut json = row_json(link, None);
    json["classes"] = link.parts.iter().map(class_json).collect();
    json
}

/// A row's figures, and its name under `name_key`.
fn row_json(UsageRow { name, meter, .. }: &UsageRow, name_key: Option<&str>) -> Value {
    let mut json = name_key.map_or(json!({}), |key| json!({ key: name }));
    json["bytes"] = meter.bytes.into();
    json["count"] = meter.count.into();
    json["peak_second"] = meter.peak_second.into();
    json["peak_bytes"] = meter.peak_bytes.into();
    json
}

/// Adds the cells of a row and of its parts. `depth` is 0 for a direction of a link.
fn add_lines(table: &mut Vec<[String; 4]>, row: &UsageRow, depth: usize) {
    let Meter { bytes, count, peak_second, peak_bytes, .. } = row.meter;
    let indent = "  ".repeat(depth);
    table.push([
        format!("{indent}{}", row.name),
        bytes.to_string(),
        count.to_string(),
        format!("{peak_bytes} from {peak_second} to {} s", peak_second + 1),
    ]);
    let shown_max = if depth == 0 { CLASSES_SHOWN_MAX } else { MEMBERS_SHOWN_MAX };
    let (shown, others) = row.parts.split_at(row.parts.len().min(shown_max));
    for part in shown {
        add_lines(table, part, depth + 1);
    }
    if !others.is_empty() {
        let bytes: u64 = others.iter().map(|other| other.meter.bytes).sum();
        let count: u64 = others.iter().map(|other| other.meter.count).sum();
        let name = format!("{indent}  ({} more)", others.len());
        table.push([name, bytes.to_string(), count.to_string(), String::new()]);
    }
}

fn write_table(out: &mut impl Write, table: &[[String; 4]]) -> io::Result<()> {
    if table.is_empty() {
        return writeln!(out, "No bytes were sent, as the run has no client.");
    }
    let head = ["sent", "bytes", "times", "peak second"].map(String::from);
    let lines = || std::iter::once(&head).chain(table);
    let [first, second, third] =
        [0, 1, 2].map(|column| lines().map(|cells| cells[column].len()).max().unwrap_or(0));
    writeln!(out)?;
    for [name, bytes, count, peak] in lines() {
        let line = format!("{name:<first$}  {bytes:>second$}  {count:>third$}  {peak}");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}
