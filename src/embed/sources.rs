//! The three stages from text to something that can run.
//!
//! [`Sources`] collects scripts, compiling them gives a [`Program`], and linking that with the
//! natives gives a [`Game`]. Each stage leaves the one before it as it was, so it can be reused.

use std::path::Path;
use std::sync::Arc;

use super::{Diagnostic, Error, Natives};
use crate::compile::{self, Compiled, Options, Package, STACK_BYTES};
use crate::disk::{self, Folder, Unusable};
use crate::source::{FILE_BYTES_MAX, Source};
use crate::world;

/// Scripts to compile together, on top of the built-in packages.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    packages: Vec<Package>,
}

/// Compiled scripts, whose natives are not yet bound.
#[derive(Clone)]
pub struct Program {
    compiled: Arc<compile::Program>,
    warnings: Vec<Diagnostic>,
}

/// A program that is ready to run. It is cheap to clone, and any number of servers and clients can
/// share it, on any threads.
#[derive(Clone)]
pub struct Game(pub(super) world::Game);

impl Sources {
    /// An empty set of scripts.
    pub fn new() -> Sources {
        Sources::default()
    }

    /// Adds a class from memory. `file` is its name with `.uc`, and `text` may be in any encoding
    /// that a file may.
    pub fn add(&mut self, package: &str, file: &str, text: impl AsRef<[u8]>) -> &mut Sources {
        self.add_package(Package::new(package, vec![Source::decode(file, text.as_ref())]));
        self
    }

    /// Adds a file from memory that the classes of `package` include. `path` is as they write it
    /// after `#include`, in any letter case and with either slash.
    pub fn add_include(
        &mut self,
        package: &str,
        path: &str,
        text: impl AsRef<[u8]>,
    ) -> &mut Sources {
        let mut added = Package::new(package, Vec::new());
        added.includes.insert(path, Ok(Source::decode(path, text.as_ref())));
        self.add_package(added);
        self
    }

    /// Adds a package, which is a folder with `*.uc` or `Classes/*.uc`, or a folder of packages.
    pub fn add_folder(&mut self, folder: impl AsRef<Path>) -> Result<&mut Sources, Error> {
        let found = Folder::all_in(folder.as_ref()).map_err(unusable)?;
        if found.is_empty() {
            return Err(Error::new(format!(
                "{} has no `*.uc` or `Classes/*.uc`",
                disk::shown(folder.as_ref())
            )));
        }
        for package in found {
            self.add_package(package.read(true).map_err(unusable)?);
        }
        Ok(self)
    }

    /// Adds the package in `folder` under `name`, whatever the folder or its scripts call it.
    pub fn add_folder_as(
        &mut self,
        name: &str,
        folder: impl AsRef<Path>,
    ) -> Result<&mut Sources, Error> {
        let package = Folder::named(name, folder.as_ref()).map_err(unusable)?;
        self.add_package(package.read(true).map_err(unusable)?);
        Ok(self)
    }

    /// Takes `Core`, `Engine` and the other packages from a game's exported scripts, as `--engine`
    /// does.
    pub fn add_engine(&mut self, folder: impl AsRef<Path>) -> Result<&mut Sources, Error> {
        self.packages.extend(Folder::read_game(folder.as_ref(), &self.packages).map_err(unusable)?);
        Ok(self)
    }

    /// Adds a package, or merges it into one of the same name that the user has added before.
    fn add_package(&mut self, added: Package) {
        let is_same = |known: &Package| known.own && known.name.eq_ignore_ascii_case(&added.name);
        match self.packages.iter_mut().find(|known| is_same(known)) {
            Some(known) => {
                known.sources.extend(added.sources);
                known.includes.extend(added.includes);
            }
            None => self.packages.push(added),
        }
    }

    /// Compiles them, on a thread of its own. A server and its clients must have the same scripts,
    /// in the same order.
    pub fn compile(&self) -> Result<Program, Error> {
        let mut sources = self.packages.iter().flat_map(|package| &package.sources);
        if let Some(large) = sources.find(|source| source.text.len() > FILE_BYTES_MAX) {
            return Err(Error::new(format!(
                "{} is larger than {} MB",
                large.path,
                FILE_BYTES_MAX >> 20
            )));
        }
        // The compiler recurses, and the caller's thread may have too small a stack for it.
        let packages = self.packages.clone();
        let work = move || compile::compile(packages, Options { lint: true, ..Options::default() });
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
        let thread =
            thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        let Compiled { program, mut diagnostics, .. } =
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        diagnostics.retain(|found| !found.is_allowed());
        let compiled = program.ok_or_else(|| Error::of_scripts(&diagnostics))?;
        Ok(Program { compiled, warnings: diagnostics.iter().map(Diagnostic::new).collect() })
    }
}

fn unusable(Unusable(message): Unusable) -> Error {
    Error::new(message)
}

impl Program {
    /// The compiler's warnings, with the lints for network bugs.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Binds the built-in natives and `natives`. It fails if one of those has no declaration, or
    /// another signature.
    ///
    /// A native function that is left without a closure warns when it is called, and gives zero.
    pub fn link(&self, natives: &Natives) -> Result<Game, Error> {
        let (own, supplied) = natives.bind(&self.compiled.schema)?;
        crate::hosted::link_with(self.compiled.clone(), own)
            .map(|game| Game(game.with_supplied(supplied)))
            .map_err(|error| Error::of_scripts(&[*error]))
    }
}
