//! Coverage in LCOV's trace file format, which `genhtml`, editors and CI services read.
//!
//! There is one record for each file. Each test is a block of two branches: first true, then false.

use std::collections::BTreeMap;
use std::fmt::Write as _;

use super::Coverage;

#[derive(Default)]
struct FileRecord<'a> {
    /// By the line and the name.
    functions: BTreeMap<(u32, &'a str), u64>,
    /// By the line and the offset.
    branches: BTreeMap<(u32, u32), [u64; 2]>,
    lines: BTreeMap<u32, u64>,
}

pub fn render(coverage: &Coverage) -> String {
    let mut files: BTreeMap<&str, FileRecord<'_>> = BTreeMap::new();
    for class in coverage.classes.values() {
        for (place, hits) in &class.lines {
            *files.entry(&place.file).or_default().lines.entry(place.line).or_default() += hits;
        }
        for ((place, name), function) in &class.functions {
            let functions = &mut files.entry(&place.file).or_default().functions;
            *functions.entry((place.line, name)).or_default() += function.calls;
        }
        for ((place, offset), [held, failed]) in &class.branches {
            let branches = &mut files.entry(&place.file).or_default().branches;
            let hits = branches.entry((place.line, *offset)).or_default();
            *hits = [hits[0] + held, hits[1] + failed];
        }
    }
    let mut out = "TN:\n".to_owned();
    for (path, record) in files {
        write_record(&mut out, path, &record).expect("writing to memory does not fail");
    }
    out
}

fn write_record(out: &mut String, path: &str, record: &FileRecord<'_>) -> std::fmt::Result {
    let FileRecord { functions, branches, lines } = record;
    writeln!(out, "SF:{}", path.replace(['\n', '\r'], " "))?;
    for (line, name) in functions.keys() {
        writeln!(out, "FN:{line},{name}")?;
    }
    for ((_, name), calls) in functions {
        writeln!(out, "FNDA:{calls},{name}")?;
    }
    writeln!(out, "FNF:{}\nFNH:{}", functions.len(), count_hit(functions.values()))?;
    for (block, ((line, _), results)) in branches.iter().enumerate() {
        for (branch, hits) in results.iter().enumerate() {
            // A dash says that the test itself was never made.
            let taken = if *results == [0, 0] { "-".to_owned() } else { hits.to_string() };
            writeln!(out, "BRDA:{line},{block},{branch},{taken}")?;
        }
    }
    writeln!(out, "BRF:{}\nBRH:{}", 2 * branches.len(), count_hit(branches.values().flatten()))?;
    for (line, hits) in lines {
        writeln!(out, "DA:{line},{hits}")?;
    }
    writeln!(out, "LF:{}\nLH:{}\nend_of_record", lines.len(), count_hit(lines.values()))
}

/// How many of the counts are not zero.
pub fn count_hit<'a>(counts: impl Iterator<Item = &'a u64>) -> usize {
    counts.filter(|&&hits| hits > 0).count()
}
