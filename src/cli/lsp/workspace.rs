//! The files that the editor has open, and the project that each belongs to.
//!
//! A file is known by its path with links resolved, which is also the path of its [`Source`]. The
//! built-in scripts have no files. They are written to a temporary folder when the editor is sent
//! to one, and are known by their short paths.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{self as lsp, Uri};
use lsp_server::Notification;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::positions::range_of;
use super::project::{Project, is_on_disk};
use super::scenarios;
use crate::cli::files::{self, Folder, folder_of, has_extension, shown};
use crate::cli::load::{Inputs, Target};
use crate::cli::{Failure, Outcome};
use crate::source::{Diagnostic, FILE_BYTES_MAX, Source, Span};

/// How many folders above a script are searched for its scenario.
const SCENARIO_HEIGHT_MAX: usize = 4;

/// What the flags or the editor's settings say.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct EditorSettings {
    pub engine: Option<PathBuf>,
    pub packages: Vec<PathBuf>,
}

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub source: Arc<Source>,
    /// An index into [`Workspace::projects`].
    pub project: Option<usize>,
    /// Of a scenario: its mistakes, and its actors and clients as of when it could last be read.
    pub errors: Vec<Diagnostic>,
    pub cast: Vec<scenarios::CastMember>,
}

/// The open files, by path.
pub type Documents = BTreeMap<String, Document>;

pub struct Workspace {
    root: Option<PathBuf>,
    flags: EditorSettings,
    settings: EditorSettings,
    pub documents: Documents,
    pub projects: Vec<Project>,
    /// Something has changed since the last analysis.
    pub is_stale: bool,
    /// That was only a body, whose diagnostics have been sent.
    pub is_patched: bool,
    /// The diagnostics that the editor has now, by path.
    pub published: BTreeMap<String, Vec<lsp::Diagnostic>>,
    pub outbox: Vec<Notification>,
    /// The latest thing that the user has been told of, which is not said twice.
    complaint: String,
    built_ins: TempDir,
}

impl Document {
    pub fn is_scenario(&self) -> bool {
        has_extension(Path::new(&self.source.path), "toml")
    }
}

impl Workspace {
    /// `start` is what the editor has sent with `initialize`.
    pub fn new(mut flags: EditorSettings, start: &Value) -> Outcome<Workspace> {
        for path in flags.packages.iter_mut().chain(&mut flags.engine) {
            *path = resolved(path);
        }
        let root = start["workspaceFolders"][0]["uri"].as_str().or(start["rootUri"].as_str());
        let root = root.and_then(|uri| Uri::parse(uri).ok()?.to_file_path().ok());
        let built_ins = TempDir::with_prefix("uscript-")
            .map_err(|error| files::cannot("write in", &std::env::temp_dir(), error))?;
        Ok(Workspace {
            root: root.as_deref().map(resolved),
            flags,
            settings: EditorSettings::default(),
            documents: Documents::new(),
            projects: Vec::new(),
            is_stale: false,
            is_patched: false,
            published: BTreeMap::new(),
            outbox: Vec::new(),
            complaint: String::new(),
            built_ins,
        })
    }

    /// Takes the editor's settings. Their paths lead from the root of the workspace.
    pub fn configure(&mut self, settings: &Value) {
        let Ok(mut settings) = EditorSettings::deserialize(settings) else { return };
        settings.engine.take_if(|path| path.as_os_str().is_empty());
        for path in settings.packages.iter_mut().chain(&mut settings.engine) {
            *path = self.root.clone().unwrap_or_default().join(&path);
        }
        if settings != self.settings {
            self.settings = settings;
            self.projects.clear();
            self.reread();
        }
    }

    pub fn engine(&self) -> Option<&Path> {
        self.flags.engine.as_deref().or(self.settings.engine.as_deref())
    }

    pub fn open(&mut self, uri: Uri, version: i32, text: &str) {
        let Some(path) = self.path_of(&uri) else { return };
        let source = self.take_text(&path, text);
        let (errors, cast) = (Vec::new(), Vec::new());
        let document = Document { uri, version, source, project: None, errors, cast };
        self.documents.insert(path.clone(), document);
        self.note_change(&path);
    }

    pub fn change(&mut self, uri: &Uri, version: i32, text: &str) {
        let Some(path) = self.path_of(uri) else { return };
        let source = self.take_text(&path, text);
        let Some(document) = self.documents.get_mut(&path) else { return };
        (document.version, document.source) = (version, source);
        let may_patch = !self.is_stale || self.is_patched;
        self.note_change(&path);
        self.is_patched = may_patch && self.publish_edited_body(&path).is_some();
    }

    fn take_text(&mut self, path: &str, text: &str) -> Arc<Source> {
        if text.len() > FILE_BYTES_MAX {
            let why = format!("it is larger than {} MB", FILE_BYTES_MAX >> 20);
            self.complain(files::cannot("read", Path::new(path), why));
            return Source::new(path, "");
        }
        Source::decode(path, text.as_bytes())
    }

    pub fn close(&mut self, uri: &Uri) {
        if let Some(path) = self.path_of(uri) {
            self.documents.remove(&path);
            self.reread();
        }
    }

    fn note_change(&mut self, path: &str) {
        (self.is_stale, self.is_patched) = (true, false);
        for project in &mut self.projects {
            project.is_stale |= project.has_file(path) && !has_extension(Path::new(path), "toml");
        }
    }

    /// Takes in whatever has changed on disk, which may also put a file in another project.
    pub fn reread(&mut self) {
        (self.is_stale, self.is_patched) = (true, false);
        for document in self.documents.values_mut() {
            document.project = None;
        }
        self.projects.retain_mut(|project| project.reread().is_ok());
    }

    /// Whether each open file has its project, and so an analysis to answer from, however old.
    pub fn has_analyses(&self) -> bool {
        self.documents.values().all(|document| document.project.is_some())
    }

    /// Finds the project of each open file, analyses what has changed, and sends diagnostics.
    pub fn analyse(&mut self) {
        (self.is_stale, self.is_patched) = (false, false);
        let paths: Vec<String> = self.documents.keys().cloned().collect();
        for path in &paths {
            let document = &self.documents[path];
            if document.project.is_none() && !document.is_scenario() {
                let project = self.find_project(path);
                self.document_mut(path).project = project;
            }
        }
        self.analyse_stale_projects();
        for path in &paths {
            if self.documents[path].is_scenario() {
                scenarios::check(self, path);
            }
        }
        self.drop_unused_projects();
        self.publish_all();
    }

    pub fn analyse_stale_projects(&mut self) {
        for project in self.projects.iter_mut().filter(|project| project.is_stale) {
            project.analyse(&self.documents);
        }
    }

    /// The last project is kept even with no file open, since a game takes a while to load.
    fn drop_unused_projects(&mut self) {
        for index in (0..self.projects.len()).rev() {
            let is_used = self.documents.values().any(|it| it.project == Some(index));
            if !is_used && self.projects.len() > 1 {
                self.projects.remove(index);
                for project in self.documents.values_mut().flat_map(|it| &mut it.project) {
                    if *project > index {
                        *project -= 1;
                    }
                }
            }
        }
    }

    fn find_project(&mut self, path: &str) -> Option<usize> {
        let is_foreign = |project: &Project| project.has_file(path) && !project.owns(path);
        if let Some(index) = self.projects.iter().position(is_foreign) {
            return Some(index);
        }
        let inputs = self.inputs_for(Path::new(path));
        let inputs = inputs.map_err(|failure| self.complain(failure)).ok()?;
        self.project_of(inputs)
    }

    /// The project that compiles `inputs`. It is loaded if there is none yet.
    pub fn project_of(&mut self, mut inputs: Inputs) -> Option<usize> {
        inputs.engine = inputs.engine.as_deref().map(resolved);
        for folder in &mut inputs.packages {
            for script in &mut folder.scripts {
                *script = resolved(script);
            }
            folder.path = folder.real_path.clone();
        }
        if let Some(index) = self.projects.iter().position(|it| it.is_made_of(&inputs)) {
            return Some(index);
        }
        let project = Project::load(inputs).map_err(|failure| self.complain(failure)).ok()?;
        self.projects.push(project);
        Some(self.projects.len() - 1)
    }

    /// The packages to compile a script with: the given ones, those of the nearest scenario that
    /// uses the script, those of the workspace, or else its own alone.
    fn inputs_for(&self, script: &Path) -> Outcome<Inputs> {
        let has_script = |inputs: &Inputs| {
            inputs.packages.iter().any(|folder| script.starts_with(&folder.real_path))
        };
        let none = Inputs { engine: self.engine().map(Path::to_owned), ..Inputs::default() };
        let mut given = none.clone();
        for path in self.flags.packages.iter().chain(&self.settings.packages) {
            given.add_argument(path)?;
        }
        if has_script(&given) {
            return Ok(given);
        }
        for folder in folder_of(script).ancestors().take(SCENARIO_HEIGHT_MAX) {
            for scenario in files::scenarios_in(folder).unwrap_or_default() {
                if let Ok(target) = Target::of_scenario(&scenario, self.engine())
                    && has_script(&target.inputs)
                {
                    return Ok(target.inputs);
                }
            }
        }
        let mut in_root = none.clone();
        in_root.add(self.root.iter().flat_map(|root| Folder::all_in(root).unwrap_or_default()));
        if has_script(&in_root) {
            return Ok(in_root);
        }
        let (path, mut alone) = (folder_of(script).to_owned(), none);
        let empty = Folder { real_path: path.clone(), path, given_name: None, scripts: Vec::new() };
        alone.add([Folder::around(folder_of(script))?.unwrap_or(empty)]);
        Ok(alone)
    }

    /// Has the editor show a failure to read something.
    pub fn complain(&mut self, failure: Failure) {
        if let Failure::Usage(message) = failure
            && message != self.complaint
        {
            let params = json!({ "type": lsp::MessageType::Error, "message": message });
            self.outbox.push(Notification::new("window/showMessage".to_owned(), params));
            self.complaint = message;
        }
    }

    pub fn document_mut(&mut self, path: &str) -> &mut Document {
        self.documents.get_mut(path).expect("the path is that of an open file")
    }

    pub fn document(&self, uri: &Uri) -> Option<&Document> {
        self.documents.get(&self.path_of(uri)?)
    }

    /// An open file, with its project.
    pub fn find(&self, uri: &Uri) -> Option<(&Document, &Project)> {
        let document = self.document(uri)?;
        Some((document, &self.projects[document.project?]))
    }

    /// The path by which the file at `uri` is known here.
    fn path_of(&self, uri: &Uri) -> Option<String> {
        let path = uri.to_file_path().ok()?;
        Some(shown(
            &path.strip_prefix(self.built_ins.path()).map_or(resolved(&path), Path::to_owned),
        ))
    }

    /// What the editor calls the file at `path`.
    pub fn uri_of(&self, path: &str) -> Option<Uri> {
        match self.documents.get(path) {
            Some(document) => Some(document.uri.clone()),
            None => Uri::from_file_path(self.built_ins.path().join(path)).ok(),
        }
    }

    /// The place of `span` in the file that a user would open.
    pub fn location(&self, source: &Arc<Source>, span: Span) -> Option<lsp::Location> {
        let (file, span) = source.locate(span);
        let copy = self.built_ins.path().join(&file.path);
        if !is_on_disk(&file.path) && !copy.exists() {
            fs::create_dir_all(folder_of(&copy)).ok()?;
            fs::write(&copy, &file.text).ok()?;
        }
        Some(lsp::Location { uri: self.uri_of(&file.path)?, range: range_of(&file, span) })
    }
}

/// A path with its links resolved, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}
