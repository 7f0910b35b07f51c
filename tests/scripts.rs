//! Runs the scripts under `tests/scripts`, and compares what they trace with their own comments.
//!
//! A folder is a package. In it, each class or scenario (`.toml`) that has `expect` comments is
//! one test, and the other classes are its helpers. `SCRIPT=text` runs only the tests whose
//! paths have that text, and fails if there is none.
//!
//! ```text
//! // expect: TEXT                               a `log` line
//! // expect [KIND] [at SECONDS] [on MACHINE]: TEXT
//! ```
//!
//! The comments, read from the top, must be exactly the trace's `log` and `warn` lines and those
//! of any other kind that the file names. A scenario writes `#` for `//`.

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

#[test]
fn language() {
    run_all("language");
}

#[test]
fn world() {
    run_all("world");
}

struct Expectation<'a> {
    line: usize,
    kind: &'a str,
    seconds: Option<f64>,
    machine: &'a str,
    text: &'a str,
}

fn run_all(area: &str) {
    let filter = std::env::var("SCRIPT").unwrap_or_default();
    let chosen = tests_matching(&filter).unwrap_or_else(|problem| panic!("{problem}"));
    let (mut count, mut failures) = (0, Vec::new());
    for path in chosen.iter().filter(|path| path.starts_with(root().join(area))) {
        count += 1;
        if let Err(problem) = run(path, &expectations(&fs::read_to_string(path).unwrap())) {
            failures.push(format!("{}: {problem}", path.display()));
        }
    }
    // A filter may choose tests of the other area alone.
    assert!(count > 0 || !filter.is_empty(), "there is no test in tests/scripts/{area}");
    assert!(failures.is_empty(), "{} of {count} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn a_filter_that_chooses_no_test_is_an_error() {
    assert!(tests_matching("no such test").unwrap_err().contains("SCRIPT=no such test"));
    assert!(tests_matching("world").is_ok());
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts")
}

/// The tests of all areas whose paths have `filter`, of which there must be one.
fn tests_matching(filter: &str) -> Result<Vec<PathBuf>, String> {
    let packages = entries(&root()).into_iter().flat_map(|area| entries(&area));
    let mut paths: Vec<PathBuf> = packages.flat_map(|package| entries(&package)).collect();
    paths.retain(|path| {
        path.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap().to_string_lossy().contains(filter)
            && path.is_file()
            && !expectations(&fs::read_to_string(path).unwrap()).is_empty()
    });
    if paths.is_empty() {
        return Err(format!(
            "SCRIPT={filter} is in the path of no file with `expect` comments in tests/scripts"
        ));
    }
    Ok(paths)
}

fn expectations(source: &str) -> Vec<Expectation<'_>> {
    (1..).zip(source.lines()).filter_map(|(line, text)| expectation(line, text)).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn expectation(line: usize, source: &str) -> Option<Expectation<'_>> {
    let (_, comment) = source.split_once("// expect").or_else(|| source.split_once("# expect"))?;
    let (head, text) = comment.split_once(':').unwrap_or_else(|| panic!("no colon in `{source}`"));
    let mut expectation =
        Expectation { line, kind: "log", seconds: None, machine: "server", text: text.trim() };
    let mut words = head.split_whitespace();
    while let Some(word) = words.next() {
        match word {
            "at" => expectation.seconds = Some(words.next().unwrap().parse().unwrap()),
            "on" => expectation.machine = words.next().unwrap(),
            kind => expectation.kind = kind,
        }
    }
    Some(expectation)
}

fn run(path: &Path, expected: &[Expectation<'_>]) -> Result<(), String> {
    let output = common::in_project(&["run", path.to_str().unwrap(), "--format", "jsonl"]);
    if output.status != 0 {
        return Err(format!("exit status {}\n{}", output.status, output.stderr));
    }
    let kinds: Vec<&str> =
        expected.iter().map(|expectation| expectation.kind).chain(["log", "warn"]).collect();
    let trace = output.json();
    let mut events = trace.iter().filter(|event| kinds.iter().any(|&kind| event["kind"] == kind));
    for expectation in expected {
        match events.next() {
            Some(event) if expectation.is_met_by(event) => {}
            found => {
                let Expectation { line, kind, text, .. } = expectation;
                return Err(format!(
                    "line {line} expects {kind} `{text}`, found {}",
                    found.unwrap_or(&Value::Null)
                ));
            }
        }
    }
    events.next().map_or(Ok(()), |extra| Err(format!("nothing expects {extra}")))
}

impl Expectation<'_> {
    fn is_met_by(&self, event: &Value) -> bool {
        event["kind"] == self.kind
            && event["on"] == self.machine
            && event["text"] == self.text
            && self
                .seconds
                .is_none_or(|seconds| (event["t"].as_f64().unwrap() - seconds).abs() < 0.001)
    }
}
