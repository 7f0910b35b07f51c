//! A package as the compiler is given it, and the name that its scripts give it.
//!
//! The original compiler names a package after its folder. But a checkout is named after its
//! repository, and authors rename it to build: `UT2004-Betrayal` becomes `BetrayalV1`. Its scripts
//! load their own classes by that name, as in `"BetrayalV1.BetrayalHud"`, which is how we learn it.

use std::sync::Arc;

use super::unit::file_stem;
use crate::source::{OrderedMap, Set, Source};
use crate::syntax::Includes;
use crate::syntax::skim::{Item, skim};

/// A folder of classes.
#[derive(Clone, Debug)]
pub struct Package {
    pub name: String,
    pub naming: Naming,
    pub sources: Vec<Arc<Source>>,
    pub includes: Includes,
    /// The user's own, as opposed to one that is built in or comes from `--engine`.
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
    /// One of the user's own, with a given name and nothing to include.
    pub fn new(name: &str, sources: Vec<Arc<Source>>) -> Package {
        Package {
            name: name.to_owned(),
            naming: Naming::Given,
            sources,
            includes: Includes::default(),
            own: true,
        }
    }

    /// The names that the scripts put before their own classes, each with how often they do.
    fn qualifiers(&self) -> Vec<(&str, usize)> {
        let classes: Set<String> =
            self.sources.iter().map(|source| file_stem(&source.path).to_lowercase()).collect();
        let mut counts: OrderedMap<String, (&str, usize)> = OrderedMap::default();
        for source in &self.sources {
            let mut is_in_defaults = false;
            let mut previous = "";
            for (item, span) in skim(&source.text) {
                let text = source.slice(span);
                is_in_defaults |=
                    item == Item::Word && text.eq_ignore_ascii_case("defaultproperties");
                // Code may well ask for another package's class that is named like one of its own,
                // to see whether that is there. So a string in code is weak evidence.
                let may_name_class = match item {
                    Item::Name => previous.eq_ignore_ascii_case("class"),
                    Item::String => is_in_defaults || self.naming == Naming::Repository,
                    _ => false,
                };
                if may_name_class
                    && let Some((package, class)) = text.split_once('.')
                    && is_package_name(package)
                    && classes.contains(&class.to_lowercase())
                {
                    counts.entry(package.to_lowercase()).or_insert((package, 0)).1 += 1;
                }
                previous = text;
            }
        }
        counts.into_values().collect()
    }
}

/// Whether scripts can write `name` before a class's.
pub fn is_package_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Renames each of the user's packages whose scripts call it by one other name than its folder's.
/// Gives a note for each that is renamed, and for each that is called by several.
pub fn take_names_from_scripts(packages: &mut [Package], built_in: &[&str]) -> Vec<String> {
    let mut notes = Vec::new();
    for index in 0..packages.len() {
        let package = &packages[index];
        if !package.own || package.naming == Naming::Given {
            continue;
        }
        let folder = package.name.clone();
        let qualifiers = package.qualifiers();
        let folder_uses = qualifiers
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&folder))
            .map_or(0, |own| own.1);
        let is_taken = |name: &str| {
            let mut known = packages
                .iter()
                .map(|package| package.name.as_str())
                .chain(built_in.iter().copied());
            known.any(|known| known.eq_ignore_ascii_case(name))
        };
        let mut others = Vec::new();
        for (name, uses) in qualifiers {
            if uses > folder_uses && !is_taken(name) {
                others.push(name.to_owned());
            }
        }
        match &others[..] {
            [] => {}
            [name] => {
                notes.push(format!(
                    "the package in the folder `{folder}` is called `{name}`, as its scripts call it. \
                     To choose its name, give it as NAME=PATH."
                ));
                packages[index].name = name.clone();
            }
            several => notes.push(format!(
                "the scripts of `{folder}` call their package `{}`. To choose its name, give it as NAME=PATH.",
                several.join("` and `")
            )),
        }
    }
    notes
}

/// Drops each of a game's packages that the user has a copy of.
pub fn drop_replaced(packages: &mut Vec<Package>) {
    let own = packages.iter().filter(|package| package.own);
    let own: Set<String> = own.map(|package| package.name.to_ascii_lowercase()).collect();
    packages.retain(|package| package.own || !own.contains(&package.name.to_ascii_lowercase()));
}
