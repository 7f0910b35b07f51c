//! The format of every fixture that holds several files.
//!
//! ```text
//! Anything before the first case describes the fixture.
//!
//! == NAME: COMMAND
//! A body, if the test wants one.
//! -- PATH --
//! The text of that file.
//! ```
//!
//! The command is optional. A text ends before the line break that precedes the next heading.

/// One case of a fixture.
#[derive(Debug, Default)]
pub struct Case {
    pub name: String,
    /// The words after the colon in the case's heading.
    pub command: Vec<String>,
    /// The text between the heading and the first file.
    pub body: String,
    /// The path and the text of each file.
    pub files: Vec<(String, String)>,
}

pub fn parse(text: &str) -> Vec<Case> {
    let text = format!("\n{}", text.replace('\r', ""));
    let cases: Vec<Case> = text.split("\n== ").skip(1).map(parse_case).collect();
    assert!(!cases.is_empty(), "the fixture has no line that starts with `== `");
    cases
}

fn parse_case(text: &str) -> Case {
    let mut parts = text.split("\n-- ");
    let first = parts.next().unwrap();
    let (heading, body) = first.split_once('\n').unwrap_or((first, ""));
    let (name, command) = heading.split_once(": ").unwrap_or((heading, ""));
    let mut case = Case {
        name: name.to_owned(),
        command: command.split_whitespace().map(str::to_owned).collect(),
        body: body.to_owned(),
        files: Vec::new(),
    };
    for file in parts {
        let (path, text) = file.split_once(" --\n").expect("a file starts with `-- PATH --`");
        case.files.push((path.to_owned(), text.to_owned()));
    }
    case
}
