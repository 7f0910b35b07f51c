//! The comment `// uscript: allow(name, ...)`, which silences warnings and findings by name.
//!
//! It covers its own line and the next. The lexer keeps no comments, so those two lines are
//! searched in the text when there is something to report.

use super::Source;

impl Source {
    /// Whether a comment on the line of `offset`, or on the line above, allows `name`.
    pub fn allows(&self, offset: u32, name: &str) -> bool {
        let (file, line) = self.file_and_line(offset);
        let lines =
            (line.saturating_sub(1).max(1)..=line).map(|line| file.slice(file.line_span(line)));
        lines
            .filter_map(comment)
            .flat_map(allowed_names)
            .any(|allowed| allowed.eq_ignore_ascii_case(name))
    }
}

/// What follows the first `//` of a line that is not in a string.
fn comment(line: &str) -> Option<&str> {
    let mut bytes = line.bytes().enumerate();
    let mut in_string = false;
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => _ = bytes.next(),
            b'/' if !in_string && line[at..].starts_with("//") => return Some(&line[at + 2..]),
            _ => {}
        }
    }
    None
}

/// The names in each `uscript: allow(...)` of a comment.
fn allowed_names(comment: &str) -> impl Iterator<Item = &str> {
    let lists = comment.split("uscript:").skip(1).filter_map(|rest| {
        let rest = rest.trim_start().strip_prefix("allow")?.trim_start().strip_prefix('(')?;
        Some(rest.split_once(')')?.0)
    });
    lists.flat_map(|list| list.split(',')).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::Source;

    #[test]
    fn a_comment_covers_its_own_line_and_the_next() {
        let source = Source::new(
            "A.uc",
            "A();\nB(); // uscript: allow(one, two) Harmless here.\nC();\nD();\n",
        );
        for name in ["one", "two"] {
            let allowed =
                [1, 2, 3, 4, 9].map(|line| source.allows(source.line_span(line).start, name));
            assert_eq!(allowed, [false, true, true, false, false]);
        }
        assert!(!source.allows(source.line_span(2).start, "on"));
    }

    #[test]
    fn only_a_whole_comment_counts() {
        let allows = |text: &str| Source::new("A.uc", text).allows(0, "one");
        assert!(allows("//uscript:allow( one )"));
        assert!(allows(r#"Log("a \" b"); // uscript: allow(one)"#));
        assert!(!allows(r#"Log("// uscript: allow(one)");"#));
        assert!(!allows("// uscript: allow(one"));
        assert!(!allows("// allow(one)"));
    }
}
