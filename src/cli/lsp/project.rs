//! Packages that are compiled together, and their latest analysis.
//!
//! A game's scripts are read and parsed once. Each analysis declares all classes again, but checks
//! only the bodies that matter here: the user's, those that they inherit, and those of open files.

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use super::workspace::Documents;
use crate::cli::Outcome;
use crate::cli::files::{Folder, has_extension};
use crate::cli::load::Inputs;
use crate::compile::{self, Analysis, Options, Package, ParseCache, analyse_some};
use crate::hosted;
use crate::schema::{ClassId, Schema};
use crate::source::{Diagnostic, Set, Source};
use crate::syntax::Paster;
use crate::world::Game;

pub struct Project {
    /// All of its paths have their links resolved.
    pub inputs: Inputs,
    game_packages: Vec<Package>,
    /// The user's packages as they are on disk, one for each of `inputs.packages`.
    saved: Vec<Package>,
    /// The same with the text of open files, as they were last analysed.
    pub own: Vec<Package>,
    cache: ParseCache,
    /// It is `None` at first, and if not even the classes could be laid out.
    pub analysis: Option<Analysis>,
    pub diagnostics: Vec<Diagnostic>,
    pub is_stale: bool,
    /// The whole program, once a scenario has needed it.
    game: OnceCell<Option<Game>>,
}

impl Project {
    pub fn load(inputs: Inputs) -> Outcome<Project> {
        let saved = read_own(&inputs)?;
        let game_packages = match &inputs.engine {
            Some(folder) => Folder::read_game(folder, &saved)?,
            None => Vec::new(),
        };
        Ok(Project {
            inputs,
            cache: ParseCache::of(&[&game_packages[..], &saved].concat()),
            game_packages,
            own: saved.clone(),
            saved,
            analysis: None,
            diagnostics: Vec::new(),
            is_stale: true,
            game: OnceCell::new(),
        })
    }

    /// Whether `inputs` name the same folders, whichever scripts are in those by now.
    pub fn is_made_of(&self, inputs: &Inputs) -> bool {
        let key = |folder: &Folder| (folder.real_path.clone(), folder.given_name.clone());
        self.inputs.engine == inputs.engine
            && self.inputs.packages.iter().map(key).eq(inputs.packages.iter().map(key))
    }

    /// Reads the user's packages again. Unchanged files keep their parsed trees.
    pub fn reread(&mut self) -> Outcome {
        for folder in &mut self.inputs.packages {
            folder.scripts = Folder::rooted_at(&folder.path)?.map_or(Vec::new(), |it| it.scripts);
        }
        let before = std::mem::replace(&mut self.saved, read_own(&self.inputs)?);
        for (package, old) in self.saved.iter_mut().zip(before) {
            for source in &mut package.sources {
                let is_same = |it: &&Arc<Source>| it.path == source.path && it.text == source.text;
                *source = old.sources.iter().find(is_same).unwrap_or(source).clone();
            }
        }
        self.is_stale = true;
        Ok(())
    }

    pub fn owns(&self, path: &str) -> bool {
        self.inputs.packages.iter().any(|folder| Path::new(path).starts_with(&folder.real_path))
    }

    /// Whether the file is one of the user's, of the game's, or of the built-in ones.
    pub fn has_file(&self, path: &str) -> bool {
        let is_in = |folder: &Path| Path::new(path).starts_with(folder);
        self.owns(path) || self.inputs.engine.as_deref().is_some_and(is_in) || !is_on_disk(path)
    }

    pub fn analyse(&mut self, documents: &Documents) {
        self.is_stale = false;
        // The old results go first, so that there are never two of them in memory.
        (self.analysis, self.game) = (None, OnceCell::new());
        let folders = self.inputs.packages.iter().zip(&self.saved);
        self.own = folders.map(|(folder, saved)| as_edited(folder, saved, documents)).collect();
        let result = self.analyse_classes(|schema| {
            let is_open =
                |class: ClassId| documents.contains_key(&schema[schema[class].origin.source].path);
            let own = schema.class_ids().filter(|&class| schema[class].own);
            let inherited = own.flat_map(|class| schema.ancestry(class));
            inherited.chain(schema.class_ids().filter(|&class| is_open(class))).collect()
        });
        self.diagnostics = result.as_ref().map_or_else(Vec::clone, |it| it.diagnostics.clone());
        self.analysis = result.ok();
    }

    /// An analysis of every body, the game's too. That takes several times as long.
    pub fn complete_analysis(&self) -> Option<Analysis> {
        self.analyse_classes(|schema| schema.class_ids().collect()).ok()
    }

    fn analyse_classes(
        &self,
        choose: impl FnOnce(&Schema) -> Set<ClassId>,
    ) -> Result<Analysis, Vec<Diagnostic>> {
        let options = Options { lint: true, references: true, ..Options::default() };
        analyse_some(self.packages(), options, &self.cache, choose)
    }

    fn packages(&self) -> Vec<Package> {
        [&self.game_packages[..], &self.own].concat()
    }

    /// The program as last analysed, unless it has errors.
    pub fn game(&self) -> Option<&Game> {
        let link = || {
            let everything = |schema: &Schema| schema.class_ids().collect();
            let analysis =
                analyse_some(self.packages(), Options::default(), &self.cache, everything);
            hosted::link(Arc::new(compile::emit(analysis.ok()?).0?)).ok()
        };
        self.game.get_or_init(link).as_ref()
    }

    /// The text that was last analysed for the user's class at the path of `edited`, and the
    /// edited text with its includes pasted in.
    pub fn before_and_after(&self, edited: &Arc<Source>) -> Option<(&Arc<Source>, Arc<Source>)> {
        self.own.iter().find_map(|package| {
            let before = package.sources.iter().find(|source| source.path == edited.path)?;
            Some((before, Paster::new(&package.includes).paste(edited, &mut Vec::new()).source))
        })
    }
}

/// Whether a source's path is that of a file. The built-in scripts have short paths of their own.
pub fn is_on_disk(path: &str) -> bool {
    Path::new(path).is_absolute()
}

fn read_own(inputs: &Inputs) -> Outcome<Vec<Package>> {
    Ok(inputs.packages.iter().map(|folder| folder.read(true)).collect::<Result<_, _>>()?)
}

/// A package with the text of its open files, including classes that have never been saved.
fn as_edited(folder: &Folder, saved: &Package, documents: &Documents) -> Package {
    let overlay = |source: &mut Arc<Source>| {
        if let Some(open) = documents.get(&source.path).filter(|it| it.source.text != source.text) {
            *source = open.source.clone();
        }
    };
    let mut package = saved.clone();
    for source in &mut package.sources {
        overlay(source);
    }
    for (path, document) in documents {
        let path = Path::new(path);
        if path.starts_with(&folder.real_path) && has_extension(path, "uc") && !path.exists() {
            package.sources.retain(|source| source.path != document.source.path);
            package.sources.push(document.source.clone());
        }
    }
    package.includes = folder.read_includes(&package.sources).includes;
    for included in package.includes.files_mut() {
        overlay(included);
    }
    package
}
