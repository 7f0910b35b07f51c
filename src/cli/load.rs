//! From a path to a compiled program, or to a plan that is ready to run.

use std::path::{Path, PathBuf};

use super::files::{self, Folder};
use super::{Failure, Outcome};
use crate::compile::{self, Compiled, Options};
use crate::scenario::{Plan, Scenario};
use crate::source::{Code, Diagnostic, Span};
use crate::world::Game;

/// What is to be compiled together.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Inputs {
    pub packages: Vec<Folder>,
    pub engine: Option<PathBuf>,
}

impl Inputs {
    pub fn add(&mut self, packages: impl IntoIterator<Item = Folder>) {
        for package in packages {
            if !self.packages.iter().any(|known| known.real_path == package.real_path) {
                self.packages.push(package);
            }
        }
    }

    pub fn compile(&self, options: Options<'_>) -> Outcome<Compiled> {
        let own = self.packages.iter().map(|own| own.read(true)).collect::<Result<Vec<_>, _>>()?;
        let mut packages = self.engine.as_deref().map_or(Ok(Vec::new()), |game| Folder::read_game(game, &own))?;
        packages.extend(own);
        Ok(compile::compile(packages, options))
    }

    /// The game, and the compiler's warnings.
    pub fn link(&self, options: Options<'_>) -> Outcome<(Game, Vec<Diagnostic>)> {
        let Compiled { program, diagnostics } = self.compile(options)?;
        let Some(program) = program else { return Err(diagnostics.into()) };
        Ok((Game::link(program).map_err(|error| vec![*error])?, diagnostics))
    }
}

/// A scenario that has been read, and what it needs compiled.
pub struct Target {
    pub scenario: Scenario,
    pub inputs: Inputs,
}

impl Target {
    /// A scenario file, a folder with one, or a script.
    pub fn find(path: &Path, engine: Option<&Path>) -> Outcome<Target> {
        if path.is_dir() {
            let found = files::scenarios_in(path)?;
            if found.is_empty() {
                files::note_misnamed(path)?;
            }
            let plain =
                found.iter().find(|file| file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("scenario")));
            return match (plain, &found[..]) {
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
            };
        }
        if !files::has_extension(path, "uc") {
            return Target::of_scenario(path, engine);
        }
        let source = files::read(path)?;
        let class = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let at = source.text.to_ascii_lowercase().find(&format!("class {}", class.to_ascii_lowercase()));
        let span = at.map_or(Span::default(), |at| (at + "class ".len()..at + "class ".len() + class.len()).into());
        let inputs = Inputs {
            packages: Folder::at(files::folder_of(path))?.into_iter().collect(),
            engine: engine.map(Path::to_owned),
        };
        Ok(Target { scenario: Scenario::of_class(source, class, span), inputs })
    }

    pub fn of_scenario(path: &Path, engine: Option<&Path>) -> Outcome<Target> {
        let scenario = Scenario::parse(&files::read(path)?)?;
        let (folder, mut inputs, mut errors) = (files::folder_of(path), Inputs::default(), Vec::new());
        let resolve = |written: &str| folder.join(written.replace('\\', "/"));
        let mut missing = |span: Span, what: String| {
            let mut error = Diagnostic::new(Code::ScenarioValue, &scenario.source, span, what);
            error.help("The path is relative to the scenario's own folder. A package is a folder with `*.uc` or `Classes/*.uc`.");
            errors.push(error);
        };
        if scenario.packages.is_none() {
            inputs.add(Folder::all_in(folder)?);
        }
        for written in scenario.packages.iter().flatten() {
            let path = resolve(&written.value);
            match path.is_dir().then(|| Folder::all_in(&path)).transpose()? {
                None => missing(written.span, format!("there is no folder {}", files::shown(&path))),
                Some(found) if found.is_empty() && path != folder.join(".") => {
                    missing(written.span, format!("{} has no scripts", files::shown(&path)))
                }
                Some(found) => inputs.add(found),
            }
        }
        let stated = scenario
            .engine
            .as_ref()
            .filter(|_| engine.is_none())
            .map(|written| (resolve(&written.value), written.span));
        stated
            .iter()
            .filter(|(path, _)| !path.is_dir())
            .for_each(|(path, span)| missing(*span, format!("there is no folder {}", files::shown(path))));
        inputs.engine = engine.map(Path::to_owned).or(stated.map(|(path, _)| path));
        if errors.is_empty() { Ok(Target { scenario, inputs }) } else { Err(errors.into()) }
    }

    /// Compiles and binds the scenario. Also gives the compiler's warnings.
    pub fn plan(self, purpose: Purpose) -> Outcome<(Plan, Vec<Diagnostic>)> {
        let only_user = (purpose != Purpose::Live).then_some(&*self.scenario.source);
        let options = Options { only_user, instrument: purpose == Purpose::Explore, ..Options::default() };
        let (game, warnings) = self.inputs.link(options)?;
        Ok((Plan::new(self.scenario, game)?, warnings))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Simulate,
    Explore,
    /// A console, or the other side's scenario, may name any built-in class.
    Live,
}
