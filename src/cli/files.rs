//! Finds scenarios and scripts in folders, and passes on what else the commands need of `disk`.
//!
//! A search knows a scenario only by its name, `scenario.toml` or `NAME.scenario.toml`, because a
//! project has other TOML files too. Files are written in `output`, never here.

use std::path::{Path, PathBuf};

use super::{Failure, Outcome, report};
use crate::disk::{self, entries, files_below, name_of};
pub use crate::disk::{Folder, folder_of, has_extension, read, read_up_to, shown};
use crate::trace::printable;

/// Makes the usage error "cannot VERB PATH: WHY".
pub fn cannot(verb: &str, path: &Path, why: impl std::fmt::Display) -> Failure {
    disk::cannot(verb, path, why).into()
}

fn is_scenario(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    name == "scenario.toml" || name.ends_with(".scenario.toml")
}

/// The scenarios that are directly in a folder.
pub fn scenarios_in(folder: &Path) -> Outcome<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|path| is_scenario(path) && !path.is_dir()).collect())
}

/// Points out the files directly in a folder that look like scenarios, but are not named so.
pub fn note_misnamed(folder: &Path) -> Outcome {
    let has_tables =
        |text: &str| text.lines().any(|line| matches!(line.trim(), "[[actor]]" | "[[step]]"));
    for path in entries(folder)? {
        let is_other_toml = has_extension(&path, "toml") && !is_scenario(&path) && path.is_file();
        if is_other_toml && read(&path).is_ok_and(|source| has_tables(&source.text)) {
            let name = shown(&path);
            report::say(&format!(
                "{} is left out: call a scenario scenario.toml or NAME.scenario.toml",
                printable(&name)
            ));
        }
    }
    Ok(())
}

pub fn scenarios_below(folder: &Path) -> Outcome<Vec<PathBuf>> {
    Ok(files_below(folder, is_scenario)?)
}

pub fn scripts_below(folder: &Path) -> Outcome<Vec<PathBuf>> {
    Ok(files_below(folder, |path| has_extension(path, "uc"))?)
}
