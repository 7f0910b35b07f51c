//! Turns a path into a compiled program, or into a plan that is ready to run.
//!
//! It takes two steps. A [`Target`] is a parsed scenario with the [`Inputs`] that it needs, and
//! finding one compiles nothing. A command can then change the scenario, or group those that need
//! the same program, before it compiles and plans them.
//!
//! A wrong path in an argument is a usage error. One in a scenario is a diagnostic at its line.

mod system;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use system::{UnnamedFiles, system_path};

use super::files::{self, Folder};
use super::{Failure, Outcome, report};
use crate::compile::{self, Compiled, Options};
use crate::disk::{Unusable, split_name};
use crate::hosted;
use crate::scenario::{Plan, Scenario, Spanned};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::trace::printable;
use crate::world::Game;

/// What is to be compiled together.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Inputs {
    pub packages: Vec<Folder>,
    /// The folder of a game's exported packages, if the scripts are to run on those.
    pub engine: Option<PathBuf>,
    /// The names of the functions whose calls `--why` explains.
    pub watched_calls: Vec<String>,
}

impl Inputs {
    /// Adds packages. One that is reached twice is kept once, with the first name given to it.
    pub fn add(&mut self, packages: impl IntoIterator<Item = Folder>) {
        for package in packages {
            match self.packages.iter_mut().find(|known| known.real_path == package.real_path) {
                Some(known) => known.given_name = known.given_name.take().or(package.given_name),
                None => self.packages.push(package),
            }
        }
    }

    /// Adds the packages in the folder that an argument names, as `PATH` or `NAME=PATH`.
    pub fn add_argument(&mut self, argument: &Path) -> Outcome {
        let (name, path) = split_argument(argument);
        let found = match name {
            Some(name) => vec![Folder::named(name, path)?],
            None => Folder::all_in(path)?,
        };
        if found.is_empty() {
            return Err(Failure::Usage(format!(
                "{} has no scripts: a package is a folder with `*.uc` or `Classes/*.uc`",
                files::shown(path)
            )));
        }
        self.add(found);
        Ok(())
    }

    /// Gives `name` to the package at `path`, or else to the only one.
    pub fn name_package(&mut self, name: &str, path: &Path) -> Outcome {
        let folder = if path.is_dir() { path } else { files::folder_of(path) };
        let there = Folder::around(folder)?.map(|package| package.real_path);
        let is_only = self.packages.len() == 1;
        let Some(package) = self
            .packages
            .iter_mut()
            .find(|known| is_only || Some(&known.real_path) == there.as_ref())
        else {
            return Err(Failure::Usage(format!(
                "{} is not one package, so it cannot be called `{name}`: name each in the \
                 scenario's `packages`",
                files::shown(path)
            )));
        };
        package.given_name = Some(name.to_owned());
        Ok(())
    }

    /// Reads and compiles the packages, and prints the compiler's notes. Errors in the scripts are
    /// no failure here: they are among the result's diagnostics.
    pub fn compile(&self, options: Options) -> Outcome<Compiled> {
        let own = self.packages.iter().map(|own| own.read(true)).collect::<Result<Vec<_>, _>>()?;
        let mut packages = match &self.engine {
            Some(game) => Folder::read_game(game, &own)?,
            None => Vec::new(),
        };
        packages.extend(own);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let options = Options { fixed_library: true, helper_threads: cores - 1, ..options };
        let compiled = compile::compile(packages, options);
        for note in &compiled.notes {
            report::note(&printable(note));
        }
        Ok(compiled)
    }

    /// Compiles the packages and links them to the engine. Also gives the compiler's warnings.
    ///
    /// A game's functions are compiled at their first call, unless `options` need all bodies.
    pub fn link(&self, options: Options) -> Outcome<(Game, Vec<Diagnostic>)> {
        let options = Options { defers_game_code: !options.lint && !options.marks, ..options };
        let Compiled { program, diagnostics, .. } = self.compile(options)?;
        let Some(mut program) = program else { return Err(diagnostics.into()) };
        for name in &self.watched_calls {
            Arc::get_mut(&mut program).expect("it has just been compiled").watch_calls(name);
        }
        Ok((hosted::link(program).map_err(|error| vec![*error])?, diagnostics))
    }
}

/// Splits an argument of the form `NAME=PATH`.
pub fn split_argument(argument: &Path) -> (Option<&str>, &Path) {
    split_name(Path::new(""), argument)
}

/// A scenario that has been read, and what it needs compiled.
pub struct Target {
    pub scenario: Scenario,
    pub inputs: Inputs,
    /// The folder from which the scenario's paths lead.
    pub folder: PathBuf,
}

impl Target {
    /// Reads what an argument names: a scenario file, a folder with one, or a script. A `NAME=`
    /// before the path names its package.
    pub fn find(argument: &Path, engine: Option<&Path>) -> Outcome<Target> {
        let (name, path) = split_argument(argument);
        let mut target = Target::at(path, engine)?;
        if let Some(name) = name {
            target.inputs.name_package(name, path)?;
        }
        Ok(target)
    }

    /// If an argument names a folder that has no scenario: its packages, with a blank one.
    pub fn of_bare_mod(argument: &Path, engine: Option<&Path>) -> Outcome<Option<Target>> {
        let (_, path) = split_argument(argument);
        if !path.is_dir() || !files::scenarios_in(path)?.is_empty() {
            return Ok(None);
        }
        files::note_misnamed(path)?;
        let mut inputs = Inputs { engine: engine.map(Path::to_owned), ..Inputs::default() };
        inputs.add_argument(argument)?;
        let scenario = Scenario::blank(Source::new(files::shown(path), ""));
        Ok(Some(Target { scenario, inputs, folder: path.to_owned() }))
    }

    fn at(path: &Path, engine: Option<&Path>) -> Outcome<Target> {
        if path.is_dir() {
            Target::of_folder(path, engine)
        } else if files::has_extension(path, "uc") {
            Target::of_script(path, engine)
        } else {
            Target::of_scenario(path, engine)
        }
    }

    /// Reads the folder's `scenario.toml`, or else its only scenario.
    fn of_folder(path: &Path, engine: Option<&Path>) -> Outcome<Target> {
        let found = files::scenarios_in(path)?;
        if found.is_empty() {
            files::note_misnamed(path)?;
        }
        let plain = found.iter().find(|file| {
            file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("scenario"))
        });
        match (plain, &found[..]) {
            (Some(file), _) | (None, [file]) => Target::of_scenario(file, engine),
            (None, []) => Err(Failure::Usage(format!(
                "{} has no scenario.toml: write one, or name a .uc file to run one actor",
                files::shown(path)
            ))),
            (None, [first, ..]) => Err(Failure::Usage(format!(
                "{} has several scenarios: name one, as in {}",
                files::shown(path),
                files::shown(first)
            ))),
        }
    }

    /// Makes up a scenario that places one actor of the script's class.
    fn of_script(path: &Path, engine: Option<&Path>) -> Outcome<Target> {
        let source = files::read(path)?;
        let class = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        // There is no scenario file for an error to point into, so it points at the class's name.
        let declaration = format!("class {}", class.to_ascii_lowercase());
        let span = match source.text.to_ascii_lowercase().find(&declaration) {
            Some(at) => Span::from(at + "class ".len()..at + declaration.len()),
            None => Span::default(),
        };
        let inputs = Inputs {
            packages: Folder::around(files::folder_of(path))?.into_iter().collect(),
            engine: engine.map(Path::to_owned),
            watched_calls: Vec::new(),
        };
        let folder = files::folder_of(path).to_owned();
        Ok(Target { scenario: Scenario::of_class(source, class, span), inputs, folder })
    }

    /// Reads a scenario file, and finds the packages that it lists, or else those in its folder.
    /// An `engine` from the command line overrides the scenario's own.
    pub fn of_scenario(path: &Path, engine: Option<&Path>) -> Outcome<Target> {
        Target::of_text(&files::read(path)?, files::folder_of(path), engine)
    }

    /// As [`Target::of_scenario`], for the text of a scenario that belongs in `folder`.
    pub fn of_text(source: &Arc<Source>, folder: &Path, engine: Option<&Path>) -> Outcome<Target> {
        let mut scenario = Scenario::parse(source)?;
        let mut inputs = Inputs { engine: engine.map(Path::to_owned), ..Inputs::default() };
        let mut errors = add_packages(&mut inputs, &scenario, folder)?;
        if engine.is_none()
            && let Some(written) = &scenario.engine
        {
            let path = folder.join(written.value.replace('\\', "/"));
            if !path.is_dir() {
                errors.push(no_folder(&scenario, written, &path));
            }
            inputs.engine = Some(path);
        }
        errors.extend(system::read_system(&mut scenario, folder)?);
        if !errors.is_empty() {
            return Err(errors.into());
        }
        Ok(Target { scenario, inputs, folder: folder.to_owned() })
    }

    /// Compiles and binds the scenario. Also gives the warnings about scripts and settings.
    pub fn plan(self, options: Options) -> Outcome<(Plan, Vec<Diagnostic>)> {
        let mut unnamed = UnnamedFiles::default();
        unnamed.add(&self);
        let (game, mut warnings) = self.inputs.link(options)?;
        let plan = Plan::new(self.scenario, game)?;
        unnamed.note();
        warnings.extend(plan.check_settings());
        Ok((plan, warnings))
    }
}

/// Adds the packages that a scenario lists, or else those in its `folder`. Gives an error for each
/// wrong path.
fn add_packages(
    inputs: &mut Inputs,
    scenario: &Scenario,
    folder: &Path,
) -> Outcome<Vec<Diagnostic>> {
    let mut errors = Vec::new();
    let Some(listed) = &scenario.packages else {
        inputs.add(Folder::all_in(folder)?);
        return Ok(errors);
    };
    for written in listed {
        let with_slashes = PathBuf::from(written.value.replace('\\', "/"));
        let (name, relative) = split_name(folder, &with_slashes);
        let path = folder.join(relative);
        if !path.is_dir() {
            errors.push(no_folder(scenario, written, &path));
        } else if let Some(name) = name {
            match Folder::named(name, &path) {
                Ok(package) => inputs.add([package]),
                Err(Unusable(why)) => errors.push(bad_path(scenario, written, why)),
            }
        } else {
            let found = Folder::all_in(&path)?;
            // The scenario's own folder may be listed without having any scripts.
            if found.is_empty() && path != folder.join(".") {
                let message = format!("{} has no scripts", files::shown(&path));
                errors.push(bad_path(scenario, written, message));
            }
            inputs.add(found);
        }
    }
    Ok(errors)
}

fn bad_path(scenario: &Scenario, written: &Spanned<String>, message: String) -> Diagnostic {
    let mut error = Diagnostic::new(Code::ScenarioValue, &scenario.source, written.span, message);
    error.help(
        "The path is relative to the scenario's own folder. \
         A package is a folder with `*.uc` or `Classes/*.uc`.",
    );
    error
}

fn no_folder(scenario: &Scenario, written: &Spanned<String>, path: &Path) -> Diagnostic {
    no_such_path(bad_path(scenario, written, format!("there is no folder {}", files::shown(path))))
}

/// Improves the help of an error about a path that leads nowhere, if a backslash is the cause.
fn no_such_path(mut error: Diagnostic) -> Diagnostic {
    // TOML takes the `\n` of "mods\new" for a line break without complaint, so the user needs a
    // hint as to why the path is not what they typed.
    let typed = error.source.slice(error.span);
    if typed.starts_with('"') && typed.replace("\\\\", "").contains('\\') {
        error.help(
            "In double quotes, `\\` starts an escape. \
             Write the path with `/`, or put it in single quotes.",
        );
    }
    error
}
