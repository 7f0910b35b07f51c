//! `uscript test --watch`.
//!
//! It looks at the files' times and sizes, which works alike on every file system, and whatever an editor does to save.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::load::Target;
use super::report::DIM;
use super::{Failure, Outcome, args, report, test};

const INTERVAL: Duration = Duration::from_millis(200);

/// Each file, with its time and size if it exists.
type Stamps = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

pub fn watch(arguments: &args::Test) -> Outcome {
    // A wrong path is no news to wait for.
    test::find(&arguments.paths)?;
    loop {
        // A script that is saved during the test counts, but a golden that the test has blessed does not.
        let inputs_before = inputs(arguments);
        match test::test(arguments) {
            Err(Failure::ClosedPipe) => return Ok(()),
            outcome => _ = super::conclude(outcome),
        }
        let tested = (inputs_before, goldens(arguments));
        report::say(&format!("{DIM}Waiting for a change. Ctrl-C stops.{DIM:#}"));
        let mut seen = tested.clone();
        loop {
            std::thread::sleep(INTERVAL);
            let before = std::mem::replace(&mut seen, (inputs(arguments), goldens(arguments)));
            // Only once it is still, since a save can take several steps.
            if seen != tested && seen == before {
                break;
            }
        }
    }
}

/// The scenarios, and the scripts of their packages.
fn inputs(arguments: &args::Test) -> Stamps {
    let mut paths = test::find(&arguments.paths).unwrap_or_default();
    let targets = paths.iter().filter_map(|path| Target::of_scenario(path, arguments.engine.engine.as_deref()).ok());
    let scripts: Vec<PathBuf> =
        targets.flat_map(|target| target.inputs.packages).flat_map(|package| package.scripts).collect();
    paths.extend(scripts);
    paths.sort();
    paths.dedup();
    paths.iter().map(|path| stamp(path)).collect()
}

fn goldens(arguments: &args::Test) -> Stamps {
    test::find(&arguments.paths).iter().flatten().map(|path| stamp(&path.with_extension("golden"))).collect()
}

fn stamp(path: &Path) -> (PathBuf, Option<(SystemTime, u64)>) {
    (path.to_owned(), path.metadata().and_then(|found| Ok((found.modified()?, found.len()))).ok())
}
