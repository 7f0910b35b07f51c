//! `uscript explore`.

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use rayon::prelude::*;

use super::args::{self, Format, Shard};
use super::load::{Inputs, Target};
use super::progress::Progress;
use super::{Failure, Outcome, files, output, report};
use crate::compile::Options;
use crate::explore::{Explorer, Finding, FindingKey, Shrunk, Tally};
use crate::scenario::{Scenario, Spanned};
use crate::source::{Code, Diagnostic, Span};
use crate::trace::printable;

/// A finding, and what the runs say about it.
struct Found {
    finding: Finding,
    runs_seen: u32,
    runs: u32,
    replay: PathBuf,
}

pub fn explore(arguments: &args::ExploreArgs) -> Outcome {
    output::check_folder("--out", &arguments.out)?;
    let target = Target::find(&arguments.scenario, arguments.engine.engine.as_deref())?;
    let (inputs, written) = (target.inputs.clone(), PathBuf::from(&target.scenario.source.path));
    let (plan, warnings) = target.plan(Options { instrument: true, ..Options::default() })?;
    report::show(&warnings);
    let (explorer, pool) =
        (Explorer::new(plan), super::thread_pool(arguments.threads, arguments.runs as usize)?);

    let Shard { index, count } = arguments.shard;
    let runs = arguments.runs.checked_sub(index).map_or(0, |later| later / count + 1);
    let progress = Progress::new(runs.into(), "runs");
    let play = |place: u32| (explorer.run(index + place * count), progress.advance()).0;
    let tally =
        pool.install(|| (0..runs).into_par_iter().map(play).reduce(Tally::default, Tally::merged));
    drop(progress);

    let progress = Progress::new(tally.occurrences.len() as u64, "findings shrunk");
    let shrink = |(key, &occurrences)| (explorer.shrink(key, occurrences), progress.advance()).0;
    let shrunk: Vec<Shrunk> = pool.install(|| tally.occurrences.par_iter().map(shrink).collect());
    drop(progress);

    let mut all = Vec::new();
    for (Shrunk { finding, replay }, occurrences) in
        shrunk.into_iter().zip(tally.occurrences.values())
    {
        let replay = match replay {
            Some(scenario) => write_replay(&finding, scenario, &inputs, &written, arguments)?,
            None => written.clone(),
        };
        all.push(Found { finding, runs_seen: occurrences.runs, runs: tally.runs, replay });
    }
    report::missing_natives(&tally.missing_natives);
    // A closed pipe must not hide a finding from the exit status.
    let printed = print(&all, arguments.format);
    report::say(&format!(
        "Explored {}: {}.",
        report::counted(tally.runs as usize, "run"),
        report::counted(all.len(), "finding")
    ));
    if all.is_empty() { Ok(printed?) } else { Err(Failure::Reported) }
}

fn print(all: &[Found], format: Format) -> std::io::Result<()> {
    if format == Format::Text {
        report::show(&all.iter().map(Found::to_diagnostic).collect::<Vec<_>>());
        return Ok(());
    }
    let mut out = std::io::stdout().lock();
    all.iter().try_for_each(|found| writeln!(out, "{}", found.to_json()))
}

impl Found {
    /// A fault that some runs do not have depends on timing.
    fn is_race(&self) -> Option<bool> {
        (self.finding.diagnostic.code == Code::ClientOnlyFault)
            .then_some(self.runs_seen < self.runs)
    }

    fn to_diagnostic(&self) -> Diagnostic {
        let Finding { diagnostic, time, values, .. } = &self.finding;
        let mut lines = vec![diagnostic.advice().to_owned()];
        lines.extend(values.iter().map(|(machine, value)| format!("on {machine}: {value}")));
        let verdict = match self.is_race() {
            Some(true) => ", so it is a race",
            Some(false) => ", so it is no race",
            None => "",
        };
        if let Some(time) = time {
            lines.push(format!(
                "Seen in {} of {}{verdict}.",
                self.runs_seen,
                report::counted(self.runs as usize, "run")
            ));
            lines.push(format!(
                "To see it, at {:.2} s: uscript run {}",
                time.seconds(),
                files::shown(&self.replay)
            ));
        }
        Diagnostic { help: Some(lines.join("\n")), ..diagnostic.clone() }
    }

    fn to_json(&self) -> serde_json::Value {
        let Finding { key, diagnostic, time, values, .. } = &self.finding;
        let mut json = report::to_json(diagnostic);
        let some = |text: &String| (!text.is_empty()).then(|| text.clone());
        let more = serde_json::json!({
            "class": some(&key.class),
            "member": some(&key.member),
            "t": time.map(|time| time.seconds()),
            "machines": values.iter().map(|(machine, _)| machine).collect::<Vec<_>>(),
            "values": values.iter().map(|(_, value)| value).collect::<Vec<_>>(),
            "runs_seen": self.runs_seen,
            "runs": self.runs,
            "race": self.is_race(),
            "replay": files::shown(&self.replay),
        });
        more.as_object().into_iter().flatten().for_each(|(name, value)| json[name] = value.clone());
        json
    }
}

fn write_replay(
    finding: &Finding,
    mut scenario: Scenario,
    inputs: &Inputs,
    explored: &Path,
    arguments: &args::ExploreArgs,
) -> Outcome<PathBuf> {
    let out = &arguments.out;
    let real = |path: &Path| {
        std::fs::canonicalize(path).map_err(|error| files::cannot("read", path, error))
    };
    output::make_folder(out)?;
    let folder = real(out)?;
    let relative =
        |path: &Path| Spanned { value: path_between(&folder, path), span: Span::default() };
    let mut packages = Vec::new();
    for package in &inputs.packages {
        let mut path = relative(&package.real_path);
        if let Some(name) = &package.given_name {
            path.value = format!("{name}={}", path.value);
        }
        packages.push(path);
    }
    scenario.packages = Some(packages);
    scenario.engine =
        inputs.engine.as_deref().map(real).transpose()?.map(|engine| relative(&engine));

    let stem = file_stem(&finding.key, arguments.shard);
    let names = std::iter::once(format!("{stem}.toml"))
        .chain((2..).map(|number| format!("{stem}.{number}.toml")));
    let is_free =
        |path: &PathBuf| path.symlink_metadata().is_err() || is_spare_replay(path, explored);
    let path = names.map(|name| out.join(name)).find(is_free).expect("the numbers never end");
    let (code, summary) = (finding.key.code, printable(&finding.diagnostic.message));
    let text = format!(
        "# Written by `uscript explore` to show this {code}:\n# {summary}\n\n{}\n",
        scenario.to_toml()
    );
    output::replace(&path, &format!("{text}{}", checksum_line(&text)))?;
    Ok(path)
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

/// The last line of a replay, after `text`.
fn checksum_line(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, text.as_bytes());
    let checksum: String = digest.as_ref()[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("# `explore` may replace this file until you edit it (checksum {checksum}).\n")
}

/// Shards may share a folder.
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

/// The way from one real path to another. It is absolute if they share nothing but their root.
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
