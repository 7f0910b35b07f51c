//! Diagnostics and findings as SARIF 2.1.0, the format that code scanning services read.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::report;
use crate::source::{Code, Diagnostic};

/// What a path must not have as it is, to be a URI.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// One result of the document.
pub struct SarifResult {
    pub diagnostic: Diagnostic,
    /// What tells it from other results in a way that outlasts changes to the file.
    pub identity: Option<String>,
}

impl SarifResult {
    pub fn of(diagnostic: &Diagnostic) -> SarifResult {
        SarifResult { diagnostic: diagnostic.clone(), identity: None }
    }
}

/// Prints a document with these results on standard output.
pub fn print(results: impl Iterator<Item = SarifResult>) -> io::Result<()> {
    let mut rules = BTreeMap::new();
    let mut listed = Vec::new();
    for SarifResult { diagnostic, identity } in results {
        rules.insert(diagnostic.code.name(), rule(diagnostic.code));
        let text = escaped(&format!("{}\n{}", diagnostic.message, diagnostic.advice()));
        let region = json!({ "startLine": diagnostic.line(), "startColumn": diagnostic.column() });
        let mut result = json!({
            "ruleId": diagnostic.code.name(),
            "level": report::severity(&diagnostic),
            "message": { "text": text },
            "locations": [{
                "physicalLocation": {
                    "artifactLocation": { "uri": uri(&diagnostic.source.path) },
                    "region": region,
                },
            }],
        });
        if let Some(identity) = identity {
            result["partialFingerprints"] = json!({ "finding/v1": identity });
        }
        listed.push(result);
    }
    let driver = json!({
        "name": "uscript",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.into_values().collect::<Vec<_>>(),
    });
    let document = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": driver },
            "columnKind": "unicodeCodePoints",
            "results": listed,
        }],
    });
    writeln!(io::stdout().lock(), "{document:#}")
}

fn rule(code: Code) -> Value {
    json!({
        "id": code.name(),
        "shortDescription": { "text": code.name().replace('-', " ") },
        "help": { "text": code.advice() },
    })
}

/// In a message, square brackets would make a link, and braces would stand for an argument.
fn escaped(text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    text.replace('{', "{{").replace('}', "}}")
}

/// Services match files by their paths within the repository, so one that is below the present
/// folder is given from there.
fn uri(path: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = Path::new(path).strip_prefix(&here).unwrap_or(Path::new(path));
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(text.trim_start_matches("./"), ESCAPED).to_string();
    if path.is_absolute() {
        format!("file:///{}", encoded.trim_start_matches('/'))
    } else {
        encoded
    }
}
