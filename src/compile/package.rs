//! A package as the compiler is given it, and the name that its scripts give it.
//!
//! The original compiler names a package after its folder. But a checkout is named after its
//! repository, and authors rename it to build: `UT2004-Betrayal` becomes `BetrayalV1`. Its scripts
//! load their own classes by that name, as in `"BetrayalV1.BetrayalHud"`, which is how we learn it.

use std::cell::LazyCell;
use std::sync::Arc;

use super::unit::file_stem;
use crate::source::{OrderedMap, Set, Source};
use crate::syntax::Includes;
use crate::syntax::skim::{Item, is_in_word, skim};

/// A folder of classes.
#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    pub naming: Naming,
    pub sources: Vec<Arc<Source>>,
    /// The files that its sources name in `#include` lines.
    pub includes: Includes,
    /// It is the user's own, as opposed to one that is built in or comes from `--engine`.
    pub own: bool,
}

/// Where a package's name comes from, and so how readily its scripts may overrule it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// The user has said it.
    Given,
    /// It is that of the package's folder.
    Folder,
    /// It is that of a folder which looks like the checkout of a repository.
    Repository,
}

impl Package {
    /// Makes a package of the user's own, with a given name and nothing to include.
    pub fn new(name: &str, sources: Vec<Arc<Source>>) -> Package {
        Package {
            name: name.to_owned(),
            naming: Naming::Given,
            sources,
            includes: Includes::default(),
            own: true,
        }
    }

    /// The package names that the scripts put before their own classes, each with how often they
    /// do. The text is only skimmed, since packages are named before anything is parsed.
    fn qualifiers(&self, built_in: &BuiltIn) -> Vec<(&str, usize)> {
        let classes: Set<String> =
            self.sources.iter().map(|source| file_stem(&source.path).to_lowercase()).collect();
        if !self.sources.iter().any(|source| self.may_use_other_name(&source.text, &classes)) {
            return Vec::new();
        }
        let non_strings = LazyCell::new(|| {
            let own = self.sources.iter().map(|source| source.text.as_str());
            variables_of_other_types(own.chain(built_in.scripts.iter().copied()))
        });
        let mut counts: OrderedMap<String, (&str, usize)> = OrderedMap::default();
        for source in &self.sources {
            let mut is_in_defaults = false;
            // The latest word that is no number. In the defaults, it names the variable being set.
            let mut word = "";
            for (item, span) in skim(&source.text) {
                let text = source.slice(span);
                if item == Item::Word && !text.starts_with(|first: char| first.is_ascii_digit()) {
                    is_in_defaults |= text.eq_ignore_ascii_case("defaultproperties");
                    word = text;
                }
                let Some((package, class)) = text.split_once('.') else { continue };
                if !is_package_name(package) || !classes.contains(&class.to_lowercase()) {
                    continue;
                }
                let names_class = match item {
                    Item::Name => word.eq_ignore_ascii_case("class"),
                    Item::String if is_in_defaults => !non_strings.contains(&word.to_lowercase()),
                    // Code may well ask for another package's class that is named like one of its
                    // own, to see whether that is there. So a string in code is weak evidence.
                    Item::String => self.naming == Naming::Repository,
                    Item::Word | Item::Directive => false,
                };
                if names_class {
                    let (_, count) = counts.entry(package.to_lowercase()).or_insert((package, 0));
                    *count += 1;
                }
            }
        }
        counts.into_values().collect()
    }

    /// Whether a quote in `text` opens the path of one of `classes` in a package of another name.
    /// Most packages have none, and this test takes a fraction of the time that skimming does.
    fn may_use_other_name(&self, text: &str, classes: &Set<String>) -> bool {
        let word_at = |start: usize| {
            let length = text[start..].bytes().take_while(|&byte| is_in_word(byte)).count();
            &text[start..start + length]
        };
        memchr::memchr2_iter(b'"', b'\'', text.as_bytes()).any(|quote| {
            let package = word_at(quote + 1);
            let dot = quote + 1 + package.len();
            text.as_bytes().get(dot) == Some(&b'.')
                && !package.eq_ignore_ascii_case(&self.name)
                && text[dot + 1..]
                    .split(['"', '\'', '\n'])
                    .next()
                    .is_some_and(|class| classes.contains(&class.to_lowercase()))
        })
    }
}

/// What every program has without being given it.
pub struct BuiltIn {
    pub packages: &'static [&'static str],
    pub scripts: Vec<&'static str>,
}

/// The variables, in lower case, that are declared as names or assets. A default of theirs, such as
/// the tag `"State.Stunned"`, may look like the path of a class, and is none.
fn variables_of_other_types<'t>(scripts: impl Iterator<Item = &'t str>) -> Set<String> {
    const TYPES: [&str; 6] = ["name", "sound", "texture", "material", "mesh", "staticmesh"];
    let mut variables = Set::default();
    for text in scripts {
        let mut follows_type = false;
        for (item, span) in skim(text) {
            let word = &text[span.range()];
            if word.eq_ignore_ascii_case("defaultproperties") {
                break;
            }
            if follows_type && item == Item::Word {
                variables.insert(word.to_lowercase());
            }
            follows_type = TYPES.iter().any(|known| known.eq_ignore_ascii_case(word));
        }
    }
    variables
}

/// Whether scripts can write `name` before a class's.
pub fn is_package_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(is_in_word)
}

/// Renames each of the user's packages whose scripts call it by one other name than its folder's.
/// Gives a note for each that is renamed, and for each that is called by several.
pub fn take_names_from_scripts(packages: &mut [Package], built_in: &BuiltIn) -> Vec<String> {
    let mut notes = Vec::new();
    for index in 0..packages.len() {
        let folder = &packages[index].name;
        match &better_names(&packages[index], packages, built_in)[..] {
            [] => {}
            [name] => {
                notes.push(format!(
                    "the package in the folder `{folder}` is called `{name}`, as its scripts call \
                     it. To choose its name, give it as NAME=PATH."
                ));
                packages[index].name = name.clone();
            }
            several => notes.push(format!(
                "the scripts of `{folder}` call their package `{}`. To choose its name, give it as \
                 NAME=PATH.",
                several.join("` and `")
            )),
        }
    }
    notes
}

/// The names that the scripts of `package` call it by more often than by that of its folder. A name
/// that another package has is left out.
fn better_names(package: &Package, all: &[Package], built_in: &BuiltIn) -> Vec<String> {
    if !package.own || package.naming == Naming::Given {
        return Vec::new();
    }
    let qualifiers = package.qualifiers(built_in);
    let by_folder = qualifiers.iter().find(|(name, _)| name.eq_ignore_ascii_case(&package.name));
    let folder_uses = by_folder.map_or(0, |&(_, uses)| uses);
    let is_taken = |name: &str| {
        all.iter().any(|other| other.name.eq_ignore_ascii_case(name))
            || built_in.packages.iter().any(|other| other.eq_ignore_ascii_case(name))
    };
    let mut names = Vec::new();
    for (name, uses) in qualifiers {
        if uses > folder_uses && !is_taken(name) {
            names.push(name.to_owned());
        }
    }
    names
}

/// Drops each of a game's packages that the user has a copy of.
pub fn drop_replaced(packages: &mut Vec<Package>) {
    let own = packages.iter().filter(|package| package.own);
    let own: Set<String> = own.map(|package| package.name.to_ascii_lowercase()).collect();
    packages.retain(|package| package.own || !own.contains(&package.name.to_ascii_lowercase()));
}
