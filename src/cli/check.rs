//! `uscript check`: compiles scripts without running them, and reports errors and warnings.
//!
//! All the packages that the arguments lead to are compiled as one program, with the lints on, and
//! each scenario among them is planned against that program. With `--syntax-only`, each file is
//! only parsed, so it needs none of the classes that it names.

use std::io::Write;
use std::path::PathBuf;

use super::args::{self, ReportFormat};
use super::files::{self, Folder};
use super::load::{Inputs, Target, UnnamedFiles, split_argument};
use super::{Failure, Outcome, report, sarif};
use crate::compile;
use crate::hosted;
use crate::scenario::{Plan, Scenario};
use crate::source::{Code, Diagnostic, Set, Severity, did_you_mean, tidy};
use crate::syntax::{Includes, included_paths};
use crate::world::Game;

pub fn check(arguments: &args::CheckArgs) -> Outcome {
    let (mut diagnostics, checked) = if arguments.syntax_only {
        check_syntax(&arguments.paths)?
    } else {
        check_packages(arguments)?
    };
    diagnostics.retain(|found| !found.is_allowed() && !arguments.allow.contains(&found.code));
    match arguments.format {
        ReportFormat::Jsonl => {
            let mut out = std::io::BufWriter::new(std::io::stdout().lock());
            for diagnostic in &diagnostics {
                writeln!(out, "{}", report::to_json(diagnostic))?;
            }
            out.flush()?;
        }
        ReportFormat::Sarif => {
            sarif::print(diagnostics.iter().map(sarif::SarifResult::of))?;
        }
        ReportFormat::Text => {
            report::show(&diagnostics);
            report::say(&format!("Checked {checked}: {}.", report::tally(&diagnostics)));
        }
    }
    let fails = |diagnostic: &Diagnostic| diagnostic.is_error() || arguments.deny_warnings;
    if diagnostics.iter().any(fails) { Err(Failure::Reported) } else { Ok(()) }
}

/// Parses a value of `--allow`, which must be the name of a warning.
pub fn parse_warning(name: &str) -> Result<Code, String> {
    let warnings = || {
        Code::ALL.iter().filter(|code| code.severity() == Severity::Warning).map(|code| code.name())
    };
    match Code::ALL.iter().find(|code| code.name().eq_ignore_ascii_case(name)) {
        Some(&code) if code.severity() == Severity::Warning => Ok(code),
        Some(_) => Err("it is an error, and only warnings can be allowed".to_owned()),
        None => {
            let all = || format!("The names are: {}.", warnings().collect::<Vec<_>>().join(", "));
            Err(format!(
                "no warning has this name. {}",
                did_you_mean(name, warnings()).unwrap_or_else(all)
            ))
        }
    }
}

fn nothing_in(paths: &[PathBuf]) -> Failure {
    let listed: Vec<String> = paths.iter().map(|path| files::shown(path)).collect();
    Failure::Usage(format!(
        "there are no scripts in {}: a package is a folder with `*.uc` or `Classes/*.uc`",
        listed.join(", ")
    ))
}

/// Parses each script alone. Gives the diagnostics, and what was checked, as in "3 files".
fn check_syntax(paths: &[PathBuf]) -> Outcome<(Vec<Diagnostic>, String)> {
    let mut scripts = Vec::new();
    for argument in paths {
        let (_, path) = split_argument(argument);
        if path.is_dir() {
            scripts.extend(files::scripts_below(path)?);
        } else {
            scripts.push(path.to_owned());
        }
    }
    if scripts.is_empty() {
        return Err(nothing_in(paths));
    }
    let mut diagnostics = Vec::new();
    let mut fragments = Set::default();
    for script in &scripts {
        let source = files::read(script)?;
        let mut includes = Includes::default();
        if !included_paths(&source).is_empty()
            && let Some(package) = Folder::around(files::folder_of(script))?
        {
            let included = package.read_includes(std::slice::from_ref(&source));
            includes = included.includes;
            fragments.extend(included.fragments);
        }
        diagnostics.extend(compile::check_syntax(&source, &includes));
    }
    // A fragment has been parsed where it is included. Alone it is not a class, so the errors from
    // parsing it alone are dropped.
    diagnostics.retain(|found| !fragments.contains(&found.compiled.path));
    tidy(&mut diagnostics);
    Ok((diagnostics, report::counted(scripts.len(), "file")))
}

/// Compiles all the packages together, with those that their scenarios name. Gives the diagnostics,
/// and what was checked, as in "3 classes and 1 scenario".
fn check_packages(arguments: &args::CheckArgs) -> Outcome<(Vec<Diagnostic>, String)> {
    let engine = arguments.engine.engine.as_deref();
    let mut inputs = Inputs { engine: engine.map(PathBuf::from), ..Inputs::default() };
    let mut scenarios = Vec::new();
    let mut named_scenarios = Vec::new();
    for argument in &arguments.paths {
        let (name, path) = split_argument(argument);
        if path.is_dir() {
            match name {
                Some(name) => inputs.add([Folder::named(name, path)?]),
                None => inputs.add(Folder::all_in(path)?),
            }
            scenarios.extend(files::scenarios_in(path)?);
        } else if files::has_extension(path, "uc") {
            // A script that cannot be read is an error, even if its package could do without it.
            files::read(path)?;
            if let Some(package) = Folder::around(files::folder_of(path))? {
                inputs.add([Folder { given_name: name.map(str::to_owned), ..package }]);
            }
        } else {
            scenarios.push(path.to_owned());
            if let Some(name) = name {
                named_scenarios.push((name, path));
            }
        }
    }
    let mut parsed_scenarios = Vec::new();
    let mut scenario_errors = Vec::new();
    let mut unnamed = UnnamedFiles::default();
    for path in &scenarios {
        match Target::of_scenario(path, engine) {
            Ok(target) => {
                unnamed.add(&target);
                inputs.add(target.inputs.packages.iter().cloned());
                inputs.engine = inputs.engine.or(target.inputs.engine);
                parsed_scenarios.push(target.scenario);
            }
            Err(Failure::Diagnostics(errors)) => scenario_errors.extend(errors),
            Err(other) => return Err(other),
        }
    }
    for (name, path) in named_scenarios {
        inputs.name_package(name, path)?;
    }
    if inputs.packages.is_empty() && scenarios.is_empty() {
        return Err(nothing_in(&arguments.paths));
    }
    let compile::Compiled { program, mut diagnostics, .. } =
        inputs.compile(compile::Options { lint: true, ..Default::default() })?;
    if let Some(program) = program
        && !parsed_scenarios.is_empty()
    {
        match hosted::link(program) {
            Ok(game) => {
                diagnostics.extend(check_scenarios(parsed_scenarios, &game));
                unnamed.note();
            }
            Err(error) => diagnostics.push(*error),
        }
    }
    diagnostics.extend(scenario_errors);
    let classes = inputs.packages.iter().map(|package| package.scripts.len()).sum();
    let mut checked = report::counted(classes, "class");
    if !scenarios.is_empty() {
        checked += &format!(" and {}", report::counted(scenarios.len(), "scenario"));
    }
    Ok((diagnostics, checked))
}

/// Plans each scenario against `game`. Gives the errors, and then the warnings about settings.
fn check_scenarios(scenarios: Vec<Scenario>, game: &Game) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let mut warnings = Vec::new();
    for scenario in scenarios {
        match Plan::new(scenario, game.clone()) {
            Ok(plan) => warnings.extend(plan.check_settings()),
            Err(errors) => diagnostics.extend(errors),
        }
    }
    // Several scenarios may name one file.
    tidy(&mut warnings);
    diagnostics.extend(warnings);
    diagnostics
}
