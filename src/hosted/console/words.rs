//! Splits a typed line into commands, and a command into words.
//!
//! Double quotes keep spaces and `|` from splitting anything. So do parentheses for spaces, which
//! lets a struct be one word. A quote or a parenthesis that is never closed runs to the end.

/// The commands of a line, which has `|` or a line break between them. None is empty.
pub fn split_commands(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let is_separator = move |letter: char| {
        is_quoted = letter != '\n' && is_quoted != (letter == '"');
        letter == '\n' || (letter == '|' && !is_quoted)
    };
    line.split(is_separator).map(str::trim).filter(|command| !command.is_empty())
}

/// The first word of `text` without its quotes, and what follows it.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    if let Some(quoted) = text.strip_prefix('"') {
        let (word, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
        return (word, rest.trim_start());
    }
    let is_struct = text.starts_with('(');
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            '(' if is_struct => depth += 1,
            ')' if is_struct => depth -= 1,
            _ if letter.is_whitespace() && depth <= 0 => {
                return (&text[..at], text[at..].trim_start());
            }
            _ => {}
        }
    }
    (text, "")
}

/// The text without its quotes, if it is all between one pair.
pub fn unquoted(text: &str) -> &str {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(text)
}
