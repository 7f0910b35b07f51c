//! What the commands say on standard error, and the words and colours that they share.
//!
//! Text is built with its colours, and [`say`] drops those where they are not wanted. Diagnostics
//! are drawn by `excerpt` for people, or turned into JSON here for programs.
//!
//! [`say`] escapes nothing, so its callers pass any text from a script, a path or the network
//! through [`printable`] first.

use std::io::Write;

use anstyle::{AnsiColor, Style};

use super::excerpt;
use crate::source::Diagnostic;
use crate::trace::{MissingNatives, printable};

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const DIM: Style = Style::new().dimmed();

/// The most diagnostics that are drawn. `--format jsonl` has them all.
const SHOWN_MAX: usize = 200;

/// Writes a line to standard error. Colours are dropped where they are not wanted.
pub fn say(line: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

/// Draws diagnostics on standard error.
pub fn show(diagnostics: &[Diagnostic]) {
    if !diagnostics.is_empty() {
        say(render_all(diagnostics).trim_end());
    }
}

/// Writes a remark that is neither an error nor a warning. `text` must be safe to print.
pub fn note(text: &str) {
    say(&as_note(text));
}

/// Puts "note:" before `text`.
pub fn as_note(text: &str) -> String {
    format!("{YELLOW}note:{YELLOW:#} {text}")
}

/// Puts "error:" before `text`.
pub fn as_error(text: &str) -> String {
    format!("{RED}error:{RED:#} {text}")
}

/// "error" or "warning", as every format spells it.
pub fn severity(diagnostic: &Diagnostic) -> &'static str {
    if diagnostic.is_error() { "error" } else { "warning" }
}

/// Draws up to [`SHOWN_MAX`] diagnostics, in their order and with colours. Warnings get only the
/// room that the errors leave, so that they cannot crowd an error out.
pub fn render_all(diagnostics: &[Diagnostic]) -> String {
    let mut errors_left = error_count(diagnostics).min(SHOWN_MAX);
    let mut warnings_left = SHOWN_MAX - errors_left;
    let mut text = String::new();
    for diagnostic in diagnostics {
        let left = if diagnostic.is_error() { &mut errors_left } else { &mut warnings_left };
        if *left > 0 {
            *left -= 1;
            text += &excerpt::render(diagnostic);
            text.push('\n');
        }
    }
    if diagnostics.len() > SHOWN_MAX {
        text += &format!(
            "... and {} more, which `uscript check --format jsonl` lists.\n",
            diagnostics.len() - SHOWN_MAX
        );
    }
    text
}

/// Lists the natives that were called and that we lack, the most called first.
pub fn missing_natives(natives: &MissingNatives) {
    let mut sorted: Vec<(&String, &u64)> = natives.0.iter().collect();
    sorted.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
    let Some((_, most)) = sorted.first() else { return };
    let width = most.to_string().len();
    note("these natives are not implemented, so they did nothing and gave zero:");
    for (name, calls) in sorted {
        say(&format!("  {calls:>width$} × {}", printable(name)));
    }
}

/// Says how many errors and warnings there are, as in "1 error, 2 warnings".
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let errors = error_count(diagnostics);
    format!("{}, {}", counted(errors, "error"), counted(diagnostics.len() - errors, "warning"))
}

fn error_count(diagnostics: &[Diagnostic]) -> usize {
    diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count()
}

/// Puts a count before a noun that agrees with it, as in "1 file" or "2 classes".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// Makes text safe for a terminal, and cuts it after `chars_max` characters.
pub fn truncated(text: &str, chars_max: usize) -> String {
    let kept: String = text.chars().take(chars_max).collect();
    printable(&kept).into_owned() + if kept.len() < text.len() { "..." } else { "" }
}

/// The object that `--format jsonl` prints for a diagnostic.
pub fn to_json(diagnostic: &Diagnostic) -> serde_json::Value {
    serde_json::json!({
        "severity": severity(diagnostic),
        "code": diagnostic.code.name(),
        "file": diagnostic.source.path,
        "line": diagnostic.line(),
        "column": diagnostic.column(),
        "message": diagnostic.message,
        "help": diagnostic.advice(),
    })
}
