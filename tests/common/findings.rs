//! Faulty scripts and their mended twins, for the tests of `explore`.

use serde_json::Value;

use super::Demo;
use super::fixture::Case;

/// A line of the faulty script. Lines are blanked rather than removed, so that numbers stay put.
pub fn faulty(line: &str) -> String {
    if line.trim_start().starts_with("//+") { String::new() } else { line.to_owned() }
}

/// A line of the mended script.
pub fn mended(line: &str) -> String {
    if line.ends_with("//-") { String::new() } else { line.replacen("//+", "", 1) }
}

/// The code, file and line of each finding that `case` is marked with.
pub fn marks(case: &Case) -> Vec<(String, String, u64)> {
    let mut marks = Vec::new();
    for (path, text) in &case.files {
        for (number, line) in (1..).zip(text.lines()) {
            if let Some((_, rest)) = line.split_once("// finds ") {
                let code = rest.split(' ').next().unwrap();
                marks.push((code.to_owned(), path.clone(), number));
            }
        }
    }
    marks
}

pub fn explore(demo: &Demo, arguments: &[&str]) -> Vec<Value> {
    let output = demo.run(&[&["explore", "--format", "jsonl"], arguments].concat());
    let findings = output.json();
    output.expect_status(i32::from(!findings.is_empty()));
    findings
}

pub fn places(findings: &[Value]) -> Vec<(String, String, u64)> {
    let text = |value: &Value| {
        value
            .as_str()
            .unwrap()
            .trim_start_matches("../")
            .trim_start_matches("Demo/")
            .trim_start_matches("Mod/")
            .to_owned()
    };
    findings
        .iter()
        .map(|found| (text(&found["code"]), text(&found["file"]), found["line"].as_u64().unwrap()))
        .collect()
}
