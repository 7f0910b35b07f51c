//! Turns the many errors that a missing package causes into one.
//!
//! A mod that is compiled without a package it depends on has an error wherever it names a class
//! of that package. They all have one fix, and they bury the errors that have another. So when the
//! unknown classes are too many to be typos, one error lists them.

use std::sync::Arc;

use super::package::is_package_name;
use super::ut2004::engine_help;
use crate::schema::Schema;
use crate::source::{Code, Diagnostic, OrderedMap, Source};
use crate::syntax::skim::{Item, skim};

/// This many uses of unknown classes point to a missing package, even if each looks like a typo.
const USES_MIN: usize = 4;

/// The most classes that the error names.
const NAMES_SHOWN_MAX: usize = 12;

/// A place where a script names a class that does not exist.
struct UnknownClassUse<'d> {
    error: &'d Diagnostic,
    class: &'d str,
    /// The package that the script says it is in, if there is no such package.
    package: Option<&'d str>,
}

/// If a package is missing, replaces the errors that follow from that with one. `diagnostics` must
/// be sorted, so that the new error points to the first use.
pub fn merge_errors(schema: &Schema, diagnostics: &mut Vec<Diagnostic>) {
    let uses: Vec<UnknownClassUse<'_>> =
        diagnostics.iter().filter_map(|error| unknown_class(schema, error)).collect();
    if !points_to_package(schema, &uses) {
        return;
    }
    let classes = most_frequent_first(uses.iter().map(|used| used.class));
    let lacks_game = classes.iter().any(|class| engine_help(schema, None, class).is_some());
    let mut merged = merged_error(schema, &uses, &classes, lacks_game);

    let errors_before = diagnostics.iter().filter(|found| found.is_error()).count();
    diagnostics.retain(|found| !follows_from_missing(found, &classes, lacks_game));
    let hidden = errors_before - diagnostics.iter().filter(|found| found.is_error()).count();
    merged.label(format!("the first of {hidden} unknown names"));
    diagnostics.insert(0, merged);
}

/// Reads the class and its package from the text that `error` points to, if it is about an unknown
/// class.
fn unknown_class<'d>(schema: &Schema, error: &'d Diagnostic) -> Option<UnknownClassUse<'d>> {
    let name = error.source.slice(error.span);
    if !matches!(error.code, Code::UnknownClass | Code::UnknownType) || !is_package_name(name) {
        return None;
    }
    let qualifier = error.source.text[..error.span.start as usize].strip_suffix('.').map(last_word);
    match (error.code, qualifier) {
        // In a type, the word before the dot is mostly the class that declares a struct.
        (Code::UnknownType, Some(owner)) if schema.class_by_path(owner, None).is_some() => None,
        (Code::UnknownType, Some(owner)) if !has_package(schema, owner) => {
            Some(UnknownClassUse { error, class: owner, package: None })
        }
        (_, package) => {
            let package = package.filter(|name| !has_package(schema, name));
            Some(UnknownClassUse { error, class: name, package })
        }
    }
}

fn has_package(schema: &Schema, name: &str) -> bool {
    schema.classes.iter().any(|class| schema.text(class.package).eq_ignore_ascii_case(name))
}

/// The identifier that `text` ends with.
fn last_word(text: &str) -> &str {
    let before =
        text.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
    &text[before.len()..]
}

/// Whether these uses are better explained by a missing package than by typos. They are if there
/// are many, if several name a missing package, or if more than one file has a use with no "did you
/// mean". A few typos are better reported one by one.
fn points_to_package(schema: &Schema, uses: &[UnknownClassUse<'_>]) -> bool {
    let is_no_typo = |used: &&UnknownClassUse<'_>| {
        used.error.help.is_none() || engine_help(schema, None, used.class).is_some()
    };
    let unexplained: Vec<&Arc<Source>> =
        uses.iter().filter(is_no_typo).map(|used| &used.error.source).collect();
    let spans_files = unexplained.iter().any(|file| file.id != unexplained[0].id);
    let names_package = uses.iter().filter(|used| used.package.is_some()).count() >= 2;
    uses.len() >= USES_MIN || spans_files || names_package
}

/// The distinct words, ignoring letter case, each as it was first spelled.
fn most_frequent_first<'w>(words: impl Iterator<Item = &'w str>) -> Vec<String> {
    let mut counts: OrderedMap<String, (&str, usize)> = OrderedMap::default();
    for word in words {
        let (_, count) = counts.entry(word.to_lowercase()).or_insert((word, 0));
        *count += 1;
    }
    counts.sort_by(|_, (_, a), _, (_, b)| b.cmp(a));
    counts.into_values().map(|(word, _)| word.to_owned()).collect()
}

/// Words the one error. `lacks_game` says that UT2004 has some of the `classes`, so that what is
/// missing is probably the game itself.
fn merged_error(
    schema: &Schema,
    uses: &[UnknownClassUse<'_>],
    classes: &[String],
    lacks_game: bool,
) -> Diagnostic {
    let named = uses.iter().filter_map(|used| used.package).chain(loaded_packages(schema));
    let packages = most_frequent_first(named);
    let lacking = match classes {
        [class] => format!("there is no class `{class}`"),
        _ => format!("there are no classes {}", listed(classes)),
    };
    let message = match &packages[..] {
        _ if lacks_game => format!("the game's packages are missing: {lacking}"),
        [] => format!("a package seems to be missing: {lacking}"),
        [package] => format!("the package `{package}` is missing: {lacking}"),
        _ => format!("the packages {} are missing: {lacking}", listed(&packages)),
    };
    let first = uses[0].error;
    let help = if lacks_game {
        let help = "UT2004 has such classes. Pass `--engine DIR` with the game's exported scripts.";
        Some(help.to_owned())
    } else if classes.len() == 1
        && let Some(similar) = &first.help
    {
        Some(format!("{similar} If not, add the package that declares it."))
    } else {
        None
    };
    Diagnostic { code: Code::MissingPackage, message, help, notes: Vec::new(), ..first.clone() }
}

/// The packages that the user's scripts load with `#exec obj load file=Name.u`, and that we lack.
fn loaded_packages(schema: &Schema) -> Vec<&str> {
    let mut loaded = Vec::new();
    for class in schema.classes.iter().filter(|class| class.own) {
        let source = &schema[class.origin.source];
        for (_, span) in skim(&source.text).filter(|&(item, _)| item == Item::Directive) {
            let words = source.slice(span).split([' ', '\t', '"', '=', '/', '\\']);
            loaded.extend(words.filter_map(|word| word.strip_suffix(".u")));
        }
    }
    loaded.retain(|name| !has_package(schema, name));
    loaded
}

/// Lists names for a message, and cuts a long list short.
fn listed(names: &[String]) -> String {
    if names.len() > NAMES_SHOWN_MAX {
        let (shown, hidden) = names.split_at(NAMES_SHOWN_MAX);
        return format!("`{}` and {} more", shown.join("`, `"), hidden.len());
    }
    match names {
        [others @ .., last] if !others.is_empty() => {
            format!("`{}` and `{last}`", others.join("`, `"))
        }
        _ => format!("`{}`", names.concat()),
    }
}

/// Whether a diagnostic might go away once the missing package is there.
fn follows_from_missing(found: &Diagnostic, classes: &[String], lacks_game: bool) -> bool {
    let names_missing_class = || {
        let text = found.source.slice(found.span);
        let mut words = text.split(|end: char| !end.is_ascii_alphanumeric() && end != '_');
        words.any(|word| classes.iter().any(|class| class.eq_ignore_ascii_case(word)))
    };
    match found.code {
        Code::UnknownClass | Code::UnknownType => true,
        // A cast to an unknown class looks like a call, and a tag of its enum like a variable.
        Code::UnknownFunction | Code::UnknownVariable => {
            lacks_game || found.help.is_none() || names_missing_class()
        }
        // The built-in classes have only some of the members of the game's.
        Code::UnknownMember | Code::UnknownState => lacks_game,
        Code::BadDefault => lacks_game || names_missing_class(),
        _ => false,
    }
}
