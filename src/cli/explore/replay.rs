//! Writes the scenario files that replay the findings of `uscript explore`.
//!
//! A replay is named after its finding, and lists its packages and settings by their paths from its
//! own folder, so `uscript run` needs nothing but the file.
//!
//! Invariant: exploring again replaces an earlier replay only if nobody has made it their own. Each
//! ends with a checksum, which tells whether it has been edited.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use crate::cli::args::{self, Shard};
use crate::cli::load::{Inputs, Target, system_path};
use crate::cli::{Outcome, files, output};
use crate::explore::{Example, FindingKey};
use crate::scenario::{Scenario, Spanned};
use crate::trace::printable;

/// Writes the replays of one search into the `--out` folder.
pub struct ReplayWriter<'a> {
    arguments: &'a args::ExploreArgs,
    inputs: Inputs,
    /// The scenario's file, which is never replaced.
    explored: PathBuf,
    /// The folder from which the scenario's paths lead.
    home: PathBuf,
    /// The files that this search has written so far.
    written: BTreeMap<FindingKey, PathBuf>,
}

impl<'a> ReplayWriter<'a> {
    pub fn new(target: &Target, arguments: &'a args::ExploreArgs) -> ReplayWriter<'a> {
        ReplayWriter {
            arguments,
            inputs: target.inputs.clone(),
            explored: PathBuf::from(&target.scenario.source.path),
            home: target.folder.clone(),
            written: BTreeMap::new(),
        }
    }

    /// Writes the replay of an example, in place of an earlier one of the same finding. Gives the
    /// file that shows the finding.
    pub fn write(&mut self, example: &Example) -> Outcome<PathBuf> {
        let Some(mut scenario) = example.replay() else { return Ok(self.explored.clone()) };
        let (finding, out) = (&example.finding, &self.arguments.out);
        output::make_folder(out)?;
        make_standalone(&mut scenario, &self.inputs, &self.home, out)?;
        let path = free_path(out, &file_stem(&finding.key, self.arguments.shard), &self.explored);
        let (code, summary) = (finding.key.code, printable(&finding.diagnostic.message));
        let text = format!(
            "# Written by `uscript explore` to show this {code}:\n# {summary}\n\n{}\n",
            scenario.to_toml()
        );
        output::replace(&path, format!("{text}{}", checksum_line(&text)))?;
        self.written.insert(finding.key.clone(), path.clone());
        Ok(path)
    }

    /// Removes the replays of findings that have turned out to have the cause of another.
    pub fn keep_only(self, reported: &[&Path]) {
        for path in self.written.into_values() {
            if !reported.contains(&path.as_path()) && is_spare_replay(&path, &self.explored) {
                // One that stays does no harm.
                _ = std::fs::remove_file(path);
            }
        }
    }
}

/// Has a scenario name its packages and its settings by their paths from the folder `out`.
fn make_standalone(scenario: &mut Scenario, inputs: &Inputs, home: &Path, out: &Path) -> Outcome {
    let real = |path: &Path| {
        std::fs::canonicalize(path).map_err(|error| files::cannot("read", path, error))
    };
    let folder = real(out)?;
    let relative = |path: &Path| Spanned::made_up(path_between(&folder, path));
    let mut packages = Vec::new();
    for package in &inputs.packages {
        let mut path = relative(&package.real_path);
        if let Some(name) = &package.given_name {
            path.value = format!("{name}={}", path.value);
        }
        packages.push(path);
    }
    scenario.packages = Some(packages);
    scenario.engine = match &inputs.engine {
        Some(engine) => Some(relative(&real(engine)?)),
        None => None,
    };
    for entry in scenario.settings_entries_mut() {
        for item in entry.system.iter_mut().flatten() {
            // A file keeps its own name, even if it is a link, since classes find it by that.
            let path = system_path(home, item);
            *item = relative(&match path.file_name().filter(|_| path.is_file()) {
                Some(name) => real(files::folder_of(&path))?.join(name),
                None => real(&path)?,
            });
        }
    }
    Ok(())
}

/// The first of `STEM.toml`, `STEM.2.toml` and so on that may be written in `folder`.
fn free_path(folder: &Path, stem: &str, explored: &Path) -> PathBuf {
    let mut path = folder.join(format!("{stem}.toml"));
    let mut number = 1;
    while path.symlink_metadata().is_ok() && !is_spare_replay(&path, explored) {
        number += 1;
        path = folder.join(format!("{stem}.{number}.toml"));
    }
    path
}

/// Whether a file is an earlier replay that nobody has made their own: by editing it, by blessing
/// it, or by exploring it now.
fn is_spare_replay(path: &Path, explored: &Path) -> bool {
    let Ok(old) = files::read(path) else { return false };
    let last_line = old.text.trim_end().rfind('\n').map_or(0, |newline| newline + 1);
    let (text, checksum) = old.text.split_at(last_line);
    checksum == checksum_line(text)
        && !path.with_extension("golden").exists()
        && path.canonicalize().ok() != explored.canonicalize().ok()
}

/// The last line of a replay, which has the checksum of all the `text` before it.
fn checksum_line(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    let checksum: String = digest.as_ref()[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("# `explore` may replace this file until you edit it (checksum {checksum}).\n")
}

/// Names a replay after its finding. Shards may share a folder, so each adds its own number.
fn file_stem(key: &FindingKey, shard: Shard) -> String {
    let shard = if shard.count > 1 { format!("shard-{}", shard.index) } else { String::new() };
    let parts = [key.code, &key.class, &key.member, &shard];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .replace(' ', "-")
}

/// The relative path from the folder `from` to `to`, both of which have their links resolved. If
/// they share nothing but their root, they are unlikely to move together, so it is absolute.
fn path_between(from: &Path, to: &Path) -> String {
    let shared: Vec<Component<'_>> = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .map(|(part, _)| part)
        .collect();
    if !shared.iter().any(|part| matches!(part, Component::Normal(_))) {
        return to.display().to_string();
    }
    let up = from.components().skip(shared.len()).map(|_| Component::ParentDir);
    let parts: Vec<_> = up
        .chain(to.components().skip(shared.len()))
        .map(|part| part.as_os_str().to_string_lossy())
        .collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}
