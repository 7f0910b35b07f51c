//! `--watch` for a real server or client: compiles the scripts again whenever one is saved.
//!
//! A thread polls the files and compiles, so the machine ticks on meanwhile. It is sent only plans
//! that are whole. Errors are printed from here, and the machine never hears of them.
//!
//! Settings files are not watched. They are read once, and `--save` writes them.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use crate::cli::load::Target;
use crate::cli::watch::{Stamps, Watched, stamps, wait_for_change};
use crate::cli::{Outcome, conclude, report};
use crate::compile::{Options, STACK_BYTES};
use crate::live::Reload;
use crate::scenario::{Machine, Scenario};

/// How often the files are looked at.
const INTERVAL: Duration = Duration::from_millis(100);

/// Makes a scenario fit for this process, and says which machine of it that is.
pub type Casting = Box<dyn Fn(&mut Scenario) -> Outcome<Machine> + Send>;

/// Where a process finds its scenario.
#[derive(Clone)]
pub struct ScenarioPaths {
    pub scenario: PathBuf,
    pub engine: Option<PathBuf>,
}

impl ScenarioPaths {
    pub fn find(&self) -> Outcome<Target> {
        Target::find(&self.scenario, self.engine.as_deref())
    }
}

/// The files of a scenario, as they were before it was last compiled.
pub struct ScriptWatch {
    paths: ScenarioPaths,
    watched: Watched,
    compiled: Stamps,
    /// The files as of when the scenario could last be read, which include the scenario itself.
    files: Vec<PathBuf>,
}

impl ScriptWatch {
    /// Call it before compiling, so that a script which is saved during that is not missed.
    pub fn new(paths: ScenarioPaths) -> ScriptWatch {
        let mut watch = ScriptWatch {
            paths,
            watched: Watched::default(),
            compiled: Vec::new(),
            files: Vec::new(),
        };
        watch.compiled = watch.stamp();
        watch
    }

    /// Starts to watch. The thread ends with the process.
    pub fn start(self, cast: Casting) -> Outcome<Receiver<Reload>> {
        let (sender, reloads) = mpsc::channel();
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        thread.spawn(move || self.run(&cast, &sender))?;
        Ok(reloads)
    }

    fn run(mut self, cast: &Casting, sender: &Sender<Reload>) {
        loop {
            let compiled = std::mem::take(&mut self.compiled);
            wait_for_change(&compiled, INTERVAL, || self.stamp());
            self.watched = Watched::default();
            self.compiled = self.stamp();
            match self.compile(cast) {
                Ok(reload) => _ = sender.send(reload),
                Err(failure) => {
                    conclude(Err(failure));
                    report::note("the old scripts go on running");
                }
            }
        }
    }

    /// The files are looked for anew each time, so a new one counts as a change too.
    fn stamp(&mut self) -> Stamps {
        if let Ok(target) = self.paths.find() {
            let scenario = PathBuf::from(&target.scenario.source.path);
            self.files = self.watched.scripts_of(target);
            self.files.push(scenario);
        }
        stamps(self.files.clone())
    }

    fn compile(&self, cast: &Casting) -> Outcome<Reload> {
        let mut target = self.paths.find()?;
        let machine = cast(&mut target.scenario)?;
        let (plan, warnings) = target.plan(Options::default())?;
        report::show(&warnings);
        Ok(Reload { plan: Arc::new(plan), machine })
    }
}
