//! The syntax of `.ini` and `.int` files, one line at a time.
//!
//! Reading a file and rewriting it both go by [`SettingsLine`], so they agree on what each line is.
//! No line is an error here. Whether an odd one matters depends on whose section it is in.

use crate::heap::{escape_line_breaks, quoted, unescape_setting};

/// What a line of a settings file is. Its parts have no space around them.
pub enum SettingsLine<'a> {
    /// Nothing, or only a comment.
    Blank,
    /// `[Name]`, with the name.
    Header(String),
    /// `Key=Value`. The value still has any comment, since only its type tells where that starts.
    Assignment { key: &'a str, value: &'a str },
    /// Anything else, such as a title.
    Other,
}

impl SettingsLine<'_> {
    pub fn parse(line: &str) -> SettingsLine<'_> {
        let line = without_indent(line).trim_end();
        if line.is_empty() || is_comment(line) {
            return SettingsLine::Blank;
        }
        if let Some(rest) = line.strip_prefix('[') {
            return SettingsLine::Header(section_name(rest));
        }
        match line.split_once('=') {
            Some((key, value)) if !key.is_empty() => {
                SettingsLine::Assignment { key: key.trim_end(), value: value.trim_start() }
            }
            _ => SettingsLine::Other,
        }
    }
}

/// Leaves out the space at the start of a line, and the byte order mark that it has where two files
/// were joined.
pub fn without_indent(line: &str) -> &str {
    line.trim_start_matches(|first: char| first.is_whitespace() || first == '\u{feff}')
}

fn is_comment(text: &str) -> bool {
    text.starts_with([';', '#']) || text.starts_with("//")
}

/// The name in a header, given all that follows the `[`. Players' names become sections, and those
/// often hold brackets, so the name ends only at a `]` that has no more than a comment after it.
fn section_name(rest: &str) -> String {
    if rest.starts_with('"')
        && let Some(end) = rest.rfind("\"]").filter(|&end| end > 0)
    {
        return unescape_setting(&rest[1..end]);
    }
    let ends_header = |at: &usize| {
        let after = rest[at + 1..].trim_start();
        after.is_empty() || is_comment(after)
    };
    let end = rest.match_indices(']').map(|(at, _)| at).find(ends_header).or(rest.rfind(']'));
    rest[..end.unwrap_or(rest.len())].trim().to_owned()
}

/// The line that starts the section `name`. A name that would not read back is put in quotes.
pub fn header(name: &str) -> String {
    let plain = escape_line_breaks(&format!("[{name}]"));
    if section_name(&plain[1..]) == name {
        return plain;
    }
    escape_line_breaks(&format!("[{}]", quoted(name)))
}

/// Splits `Name`, `Name[2]` or `Name(2)` into the name and the index.
pub fn split_key(key: &str) -> (&str, Option<usize>) {
    let key = key.trim();
    if let Some(unclosed) = key.strip_suffix([')', ']'])
        && let Some((name, index)) = unclosed.split_once(['(', '['])
        && let Ok(index) = index.trim().parse()
    {
        return (name.trim(), Some(index));
    }
    (key, None)
}

/// Splits a value from the comment after it, which keeps the space before it. A comment starts
/// outside quotes and parentheses.
pub fn split_comment(value: &str) -> (&str, &str) {
    let mut is_quoted = false;
    let mut is_escaped = false;
    let mut depth = 0;
    for (at, character) in value.char_indices() {
        match character {
            '"' if !is_escaped => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' => depth += 1,
            ')' => depth -= 1,
            _ if depth <= 0 && is_comment(&value[at..]) => {
                return value.split_at(value[..at].trim_end().len());
            }
            _ => {}
        }
        is_escaped = is_quoted && character == '\\' && !is_escaped;
    }
    (value, "")
}

/// As [`split_comment`], for a string. One without quotes runs to the end of the line, as it does
/// in the games: `ServerName=Arena #1` has no comment.
pub fn split_string_comment(value: &str) -> (&str, &str) {
    let (text, comment) = split_comment(value);
    let is_quoted = text.starts_with('"') && text.ends_with('"');
    // A quote in the "comment" that closes nothing shows that the string has bare quotes in it.
    let has_bare_quotes = comment.ends_with('"') && comment.matches('"').count() % 2 == 1;
    if (is_quoted || text.starts_with("(\"")) && !has_bare_quotes {
        return (text, comment);
    }
    (value, "")
}

/// The members of `(Name=Value,...)` where no type is known, each with its value as it is written.
pub fn members(value: &str) -> Vec<(&str, &str)> {
    let value = split_comment(value).0;
    let inner = value.strip_prefix('(').unwrap_or(value);
    let inner = inner.strip_suffix(')').unwrap_or(inner);
    let mut is_quoted = false;
    let mut is_escaped = false;
    let parts = inner.split(move |character| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        character == ',' && !is_quoted
    });
    parts
        .filter_map(|part| part.split_once('='))
        .map(|(name, value)| (name.trim(), value.trim()))
        .collect()
}
