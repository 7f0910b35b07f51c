//! Reads a scenario file.
//!
//! That takes three steps: parse the TOML, read each key as [`super::keys`] declares it, and check
//! the [`super::rules`] between keys. Text that is not TOML gets advice on the likely slip, since
//! scenarios are often pasted from documents or hold Windows paths.

use std::sync::Arc;

use toml::de::DeTable;

use super::keys::{STEP_KEYS, TOP_KEYS, read_table};
use super::reader::{Reader, TomlTable};
use super::{Scenario, rules};
use crate::source::{Code, Diagnostic, Source, Span};

impl Scenario {
    /// Gives the scenario in `source`, or all of its mistakes in the order of the file.
    pub fn parse(source: &Arc<Source>) -> Result<Scenario, Vec<Diagnostic>> {
        let document =
            DeTable::parse(&source.text).map_err(|error| vec![syntax_error(source, &error)])?;
        let top = TomlTable { entries: document.get_ref(), span: Span::default() };
        let mut reader = Reader { source, errors: Vec::new() };
        let blank = Scenario::blank(source.clone());
        let scenario = read_table(&mut reader, top, "a scenario", TOP_KEYS, blank);
        rules::check(&mut reader, top, &scenario);
        if reader.errors.is_empty() {
            return Ok(scenario);
        }
        reader.errors.sort_by_key(|error| error.span.start);
        Err(reader.errors)
    }
}

fn syntax_error(source: &Arc<Source>, error: &toml::de::Error) -> Diagnostic {
    let span = Span::from(error.span().unwrap_or_default());
    let line = source.slice(source.line_span(source.line(span.start)));
    let message = format!("this is not valid TOML: {}", error.message());
    let mut diagnostic = Diagnostic::new(Code::ScenarioSyntax, source, span, message);
    diagnostic.suggest(syntax_help(line));
    diagnostic
}

/// Advice on the likely cause of a TOML error on `line`.
fn syntax_help(line: &str) -> Option<String> {
    let is_script =
        STEP_KEYS.iter().any(|key| key.holds_script && line.trim_start().starts_with(key.name));
    let special_space = line.chars().find(|letter| letter.is_whitespace() && !letter.is_ascii());
    let help = if let Some(space) = special_space {
        let code = u32::from(space);
        format!("This line has the special space U+{code:04X}. Type an ordinary one there.")
    } else if line.contains(['“', '”', '‘', '’']) {
        "Use straight quotes: \" or '.".to_owned()
    } else if line.starts_with("```") {
        "Remove the lines of backticks: they are Markdown, not part of the scenario.".to_owned()
    } else if is_script && line.matches('"').count() > 2 {
        "Inside \"...\" write each quote as \\\", or put the script between ''' and '''.".to_owned()
    } else if !is_script && let Some(path) = windows_path(line) {
        let with_slashes = path.replace('\\', "/");
        format!(
            "Between double quotes a `\\` starts an escape. Write a path with `/`, as in \
             \"{with_slashes}\", or in single quotes, as in '{path}'."
        )
    } else if line.contains('=') && !line.contains(['"', '\'']) {
        "Text, and a time with a unit, go in double quotes: `latency = \"50ms\"`.".to_owned()
    } else {
        return None;
    };
    Some(help)
}

/// Finds a value on `line` that looks like a Windows path: it has a lone backslash, and stands in
/// double quotes or in none. In single quotes a backslash is harmless.
fn windows_path(line: &str) -> Option<String> {
    let mut rest = line;
    let has_lone_backslash = |text: &str| text.replace(r"\\", "").contains('\\');
    while let Some(start) =
        rest.find(['"', '\'', '#']).filter(|&start| !rest[start..].starts_with('#'))
    {
        let quote = &rest[start..=start];
        let (text, after) = rest[start + 1..].split_once(quote)?;
        // A last backslash with more quotes to come escapes a quote, and is no part of a path.
        let path = if after.contains('"') { text.trim_end_matches('\\') } else { text };
        if quote == "\"" && has_lone_backslash(path) {
            return Some(text.replace(r"\\", r"\"));
        } else if text != path && quote == "\"" {
            return None;
        }
        rest = after;
    }
    let (_, value) = rest.split('#').next()?.split_once('=')?;
    let unquoted = value.trim_matches([' ', '\t', '\r', '\n', '[', ']']);
    has_lone_backslash(unquoted).then(|| unquoted.to_owned())
}
