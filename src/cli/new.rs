//! `uscript new`: starts a package with a script, a scenario and its golden.
//!
//! The script and the scenario are copies of `scripts/starter`. The golden comes from running them
//! in their new place, so `uscript test` passes at once.
//!
//! Invariant: it replaces no file, and leaves nothing behind if it fails.

use std::fs;
use std::path::Path;

use super::files::{self, Folder};
use super::load::Target;
use super::{Failure, Outcome, output, report};
use crate::compile::Options;
use crate::sim::Simulation;
use crate::sim::golden::{self, Golden};
use crate::trace::printable;

const SCRIPT: &str = include_str!("../../scripts/starter/Door.uc");
const SCENARIO: &str = include_str!("../../scripts/starter/scenario.toml");
const FILES: [&str; 3] = ["Door.uc", "scenario.toml", "scenario.golden"];

/// A folder cannot be named as a built-in package is, or as a script folder.
const RESERVED_NAMES: [&str; 4] = ["Core", "Engine", "Abilities", "Classes"];

pub fn new(folder: &Path) -> Outcome {
    let shown = files::shown(folder);
    let refuse = |why: &str| {
        Err(Failure::Usage(format!("{shown} {why}, so nothing was written: choose another name")))
    };
    let real = fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let name = real.file_name().unwrap_or_default();
    if RESERVED_NAMES.iter().any(|taken| name.eq_ignore_ascii_case(taken)) {
        return refuse("cannot be the name of your package");
    }
    if folder.is_dir()
        && (Folder::rooted_at(folder)?.is_some() || !files::scenarios_in(folder)?.is_empty())
    {
        return refuse("has scripts or a scenario already");
    }
    if let Some(name) = FILES.iter().find(|name| folder.join(name).symlink_metadata().is_ok()) {
        return refuse(&format!("has a {name} already"));
    }
    if folder.exists() && !folder.is_dir() {
        return refuse("is a file");
    }
    output::all_or_nothing(|created| write_starter(folder, created))?;
    let path = if shown.contains(' ') { format!("\"{shown}\"") } else { shown };
    let path = printable(&path);
    report::say(&format!(
        "Made {path}, with Door.uc, scenario.toml and scenario.golden. Next:\n  \
         uscript run {path}\n  \
         uscript test {path} --watch"
    ));
    Ok(())
}

fn write_starter(folder: &Path, created: &mut output::CreatedPaths) -> Outcome {
    let [script, scenario, golden] = FILES.map(|name| folder.join(name));
    created.create_folder(folder)?;
    created.create_file(&script, SCRIPT)?;
    created.create_file(&scenario, SCENARIO)?;
    // A name is printed as it was first spelled, so the golden can depend on the folder's name.
    // That is why it is made by a run, and not copied.
    let (plan, _) = Target::of_scenario(&scenario, None)?.plan(Options::default())?;
    let mut traced = Golden::new(golden::VERSION);
    Simulation::run(&plan, golden::kinds(golden::VERSION), |record| traced.push(&plan, &record));
    created.create_file(&golden, &traced.text)
}
