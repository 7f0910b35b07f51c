//! Coverage for the terminal: a table by class, and then what only a network can show.
//!
//! That is which side has run each function, the simulated code that no client has run, and the
//! replicated members that no machine has received.

use std::fmt::Write as _;

use super::lcov::count_hit;
use super::{ClassCoverage, Coverage, FunctionCoverage, Place};
use crate::trace::printable;

/// Lists of names are wrapped at this column.
const LINE_WIDTH: usize = 100;

/// The headings of the functions that ran on both sides, on one, and on none.
const SIDES: [(&str, (bool, bool)); 4] = [
    ("both sides", (true, true)),
    ("server only", (true, false)),
    ("clients only", (false, true)),
    ("never", (false, false)),
];

/// How many of something have run, and how many there are.
#[derive(Clone, Copy, Default)]
struct Share {
    hit: usize,
    all: usize,
}

pub fn render(coverage: &Coverage) -> String {
    let mut out = table(coverage);
    section(&mut out, "Where each function ran", &sides(coverage));
    let (mut not_on_client, mut not_crossed) = (String::new(), String::new());
    for ((class_name, _), class) in &coverage.classes {
        for ((place, path), function) in &class.functions {
            if function.is_simulated && !function.ran_on_client {
                not_on_client += &entry(coverage, path, place);
            }
        }
        for ((place, name), _) in class.replicated.iter().filter(|(_, has_crossed)| !**has_crossed)
        {
            not_crossed += &entry(coverage, &format!("{class_name}.{name}"), place);
        }
    }
    section(&mut out, "Simulated code that never ran on a client", &not_on_client);
    section(&mut out, "Replicated, but never crossed the network", &not_crossed);
    out
}

fn section(out: &mut String, heading: &str, body: &str) {
    if !body.is_empty() {
        _ = write!(out, "\n{heading}:\n{body}");
    }
}

fn entry(coverage: &Coverage, name: &str, place: &Place) -> String {
    format!("  {name} at {}:{}\n", printable(&coverage.shown_paths[&place.file]), place.line)
}

fn table(coverage: &Coverage) -> String {
    let mut rows = vec![["class", "lines", "functions", "branches"].map(String::from)];
    let mut totals = [Share::default(); 3];
    let row = |name: &str, [lines, functions, branches]: [Share; 3]| {
        [name.to_owned(), lines.text(), functions.text(), branches.text()]
    };
    for ((name, _), class) in coverage.classes.iter().filter(|(_, class)| !class.lines.is_empty()) {
        let shares = shares(class);
        for (total, share) in totals.iter_mut().zip(shares) {
            *total = Share { hit: total.hit + share.hit, all: total.all + share.all };
        }
        rows.push(row(name, shares));
    }
    rows.push(row("total", totals));
    let [first, second, third, fourth] =
        [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let mut out = String::new();
    for [name, lines, functions, branches] in rows {
        _ = writeln!(
            out,
            "{name:<first$}   {lines:>second$}   {functions:>third$}   {branches:>fourth$}"
        );
    }
    out
}

fn shares(ClassCoverage { lines, functions, branches, .. }: &ClassCoverage) -> [Share; 3] {
    let calls = functions.values().map(|function| &function.calls);
    [
        Share { hit: count_hit(lines.values()), all: lines.len() },
        Share { hit: count_hit(calls), all: functions.len() },
        Share { hit: count_hit(branches.values().flatten()), all: 2 * branches.len() },
    ]
}

impl Share {
    /// The percentage is rounded down, so that only all of it reads as 100%.
    fn text(self) -> String {
        match (100 * self.hit).checked_div(self.all) {
            Some(percent) => format!("{}/{} {percent:>3}%", self.hit, self.all),
            None => "-".to_owned(),
        }
    }
}

fn sides(coverage: &Coverage) -> String {
    let mut out = String::new();
    for ((class_name, _), class) in &coverage.classes {
        if class.functions.is_empty() {
            continue;
        }
        _ = writeln!(out, "  {class_name}");
        for (heading, wanted) in SIDES {
            let is_listed =
                |ran: &FunctionCoverage| (ran.ran_on_server, ran.ran_on_client) == wanted;
            let listed = class.functions.iter().filter(|(_, function)| is_listed(function));
            let names: Vec<&str> =
                listed.map(|((_, path), _)| &path[class_name.len() + 1..]).collect();
            out += &wrapped(&format!("    {heading:<14}"), &names);
        }
    }
    out
}

/// Lists names after a heading, and continues under the first of them. No names give no line.
fn wrapped(heading: &str, names: &[&str]) -> String {
    let mut out = String::new();
    let mut line = heading.to_owned();
    for (index, name) in names.iter().enumerate() {
        if line.len() > heading.len() && line.len() + name.len() >= LINE_WIDTH {
            _ = writeln!(out, "{}", line.trim_end());
            line = " ".repeat(heading.len());
        }
        line += name;
        if index + 1 < names.len() {
            line += ", ";
        } else {
            _ = writeln!(out, "{line}");
        }
    }
    out
}
