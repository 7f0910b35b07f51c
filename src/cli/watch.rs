//! `uscript test --watch`: tests again whenever a file that the tests read is saved.
//!
//! It polls the files' times and sizes, which works alike on every file system, and however an
//! editor saves. The files are looked for anew each time, so a new one counts as a change too.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::files::{self, Folder};
use super::load::Target;
use super::report::DIM;
use super::{Failure, Outcome, args, report, test};
use crate::source::Map;

/// How often the files are looked at.
const INTERVAL: Duration = Duration::from_millis(200);

/// Each file, with its time and size if it exists.
pub type Stamps = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

pub fn watch(arguments: &args::TestArgs) -> Outcome {
    // A wrong path ends the command at once. Any later failure is only reported.
    test::find_scenarios(arguments)?;
    loop {
        // Inputs are stamped before the test, so that a script saved during it starts another.
        // Goldens are stamped after it, so that one which the test has blessed does not.
        let mut watched = Watched::default();
        let inputs_before = watched.inputs(arguments);
        match test::test(arguments) {
            Err(Failure::ClosedPipe) => return Ok(()),
            outcome => _ = super::conclude(outcome),
        }
        let tested = (inputs_before, goldens(arguments));
        report::say(&format!("{DIM}Waiting for a change. Ctrl-C stops.{DIM:#}"));
        wait_for_change(&tested, INTERVAL, || (watched.inputs(arguments), goldens(arguments)));
    }
}

/// Calls `stamp` once each `interval`, until it gives something other than `before`. A save can
/// take several steps, so the files must then also have been still for one interval.
pub fn wait_for_change<T: PartialEq>(before: &T, interval: Duration, mut stamp: impl FnMut() -> T) {
    let mut previous = None;
    loop {
        std::thread::sleep(interval);
        let current = stamp();
        if current != *before && previous.as_ref() == Some(&current) {
            return;
        }
        previous = Some(current);
    }
}

/// What is watched during one round.
#[derive(Default)]
pub struct Watched {
    /// The paths after `#include` in each package. Finding them takes reading the scripts, so that
    /// is done once. They change only when a file is saved, which ends the round.
    included: Map<Folder, Vec<String>>,
}

impl Watched {
    /// Stamps the scenarios, their settings, their scripts, and the files that those include.
    fn inputs(&mut self, arguments: &args::TestArgs) -> Stamps {
        let mut paths = Vec::new();
        for listed in test::find_scenarios(arguments).unwrap_or_default() {
            let target = listed.target(arguments);
            paths.push(listed.path);
            let Ok(target) = target else { continue };
            let settings = target.scenario.settings_entries().flat_map(|entry| &entry.files);
            paths.extend(settings.flat_map(|file| file.path.clone()));
            paths.extend(self.scripts_of(target));
        }
        stamps(paths)
    }

    /// The scripts of a scenario, and the files that those include.
    pub fn scripts_of(&mut self, target: Target) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for package in target.inputs.packages {
            let written =
                self.included.entry(package.clone()).or_insert_with(|| included_by(&package));
            paths.extend(package.find_includes(written));
            paths.extend(package.scripts);
        }
        paths
    }
}

pub fn stamps(mut paths: Vec<PathBuf>) -> Stamps {
    paths.sort();
    paths.dedup();
    paths.iter().map(|path| stamp(path)).collect()
}

fn included_by(package: &Folder) -> Vec<String> {
    let scripts: Vec<_> =
        package.scripts.iter().filter_map(|path| files::read(path).ok()).collect();
    package.read_includes(&scripts).written
}

fn goldens(arguments: &args::TestArgs) -> Stamps {
    let scenarios = test::find_scenarios(arguments).unwrap_or_default();
    scenarios.iter().map(|listed| stamp(&listed.path.with_extension("golden"))).collect()
}

fn stamp(path: &Path) -> (PathBuf, Option<(SystemTime, u64)>) {
    (path.to_owned(), path.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok())
}
