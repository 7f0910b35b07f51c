//! The names that UT2004 has and the built-in packages lack.
//!
//! A mod that is compiled without its game uses many of them. Knowing them lets an error say that
//! `--engine` is missing, where it would otherwise suggest a similar word.

use std::sync::LazyLock;

use crate::schema::{ClassId, Schema};
use crate::source::Set;

/// A line is a class of ours and the members that it lacks, or `*` and the classes that we lack.
const NAMES: &str = include_str!("ut2004-names.txt");

/// Help for an unknown class, or member of `class`, that UT2004 has and we lack.
pub fn engine_help(schema: &Schema, class: Option<ClassId>, name: &str) -> Option<String> {
    if schema.foreign_engine {
        return None;
    }
    let is_known = match class {
        Some(class) => schema
            .ancestry(class)
            .any(|class| !schema[class].own && is_listed(schema.class_name(class), name)),
        None => is_listed("*", name),
    };
    is_known.then(|| {
        format!(
            "UT2004 has `{name}`, but the built-in packages do not. Pass `--engine DIR` with the \
             game's exported scripts."
        )
    })
}

fn is_listed(owner: &str, name: &str) -> bool {
    static LISTED: LazyLock<Set<String>> = LazyLock::new(|| {
        let mut listed = Set::default();
        for (owner, names) in NAMES.lines().filter_map(|line| line.split_once(' ')) {
            listed.extend(names.split(' ').map(|name| key(owner, name)));
        }
        listed
    });
    LISTED.contains(&key(owner, name))
}

fn key(owner: &str, name: &str) -> String {
    format!("{owner}.{name}").to_ascii_lowercase()
}
