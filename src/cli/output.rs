//! Every file and folder that a command leaves behind is made here.
//!
//! Invariants: a file is written whole or not at all, and keeps its mode. No temporary file is
//! left, even by Ctrl-C. No flag replaces a script, an included file, a scenario or a golden,
//! and only `--save` a settings file.
//!
//! A flag that names a file to write has the type [`OutputFile`], so that a wrong name is refused
//! while the arguments are parsed, before any work is done.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser};
use tempfile::NamedTempFile;

use super::files::{self, cannot};
use super::{Outcome, signals};
use crate::net::SAVE_MAGIC;
use crate::source::Source;
use crate::trace::printable;

/// The extensions of what people write by hand or bless, and what such a file is.
const INPUTS: [(&str, &str); 7] = [
    ("uc", "a script"),
    ("uci", "an included script"),
    ("toml", "a scenario"),
    ("golden", "a golden"),
    ("ini", "a settings file"),
    ("int", "a settings file"),
    ("upkg", "a settings file"),
];

/// So much of an existing file is read to tell what it is.
const SAMPLE_BYTES: u64 = 64 << 10;

/// The kind of file that a flag writes, with the words for explaining why a name is refused.
#[derive(Clone, Copy)]
pub struct OutputKind {
    flag: &'static str,
    noun: &'static str,
    example: &'static str,
    /// How such a file begins, which no input does.
    opening: &'static str,
}

pub const JUNIT: OutputKind =
    OutputKind { flag: "--junit", noun: "report", example: "report.xml", opening: "<" };

pub const HTML: OutputKind =
    OutputKind { flag: "--html", noun: "page", example: "timeline.html", opening: "<" };

pub const LCOV: OutputKind =
    OutputKind { flag: "--coverage", noun: "coverage file", example: "lcov.info", opening: "TN:" };

impl OutputKind {
    /// Parses the flag's value.
    pub fn parser(self) -> impl TypedValueParser<Value = OutputFile> {
        PathBufValueParser::new().try_map(move |path| match self.check(&path) {
            Ok(()) => Ok(OutputFile(path)),
            Err(why) => {
                Err(printable(&format!("cannot write {}: {why}", files::shown(&path))).into_owned())
            }
        })
    }

    /// Finds out before the work whether `path` may and can be written after it. If not, the error
    /// says why.
    fn check(self, path: &Path) -> Result<(), String> {
        let OutputKind { flag, noun, example, .. } = self;
        let fix =
            format!("`{flag}` takes the name of the {noun} to write, as in `{flag} {example}`");
        let target = behind_links(path);
        if let Some(input) = input_named(path).or_else(|| input_named(&target)) {
            return Err(format!("it names {input}. {fix}"));
        }
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(format!("it is a folder. {fix}")),
            // A device or a pipe is written in place.
            Ok(found) if !found.is_file() => return Ok(()),
            Ok(found) if found.permissions().readonly() => return Err("it is read-only".to_owned()),
            Ok(_) if !self.may_replace(&target).map_err(|error| error.kind().to_string())? => {
                return Err(format!(
                    "it exists, and is no earlier {noun}. {fix}. \
                     To replace this file, delete it first"
                ));
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(error.kind().to_string());
            }
            _ if path.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(format!("it names a folder. {fix}"));
            }
            _ => {}
        }
        let folder = files::folder_of(&target);
        if !folder.is_dir() {
            return Err(format!("there is no folder {}: make it first", files::shown(folder)));
        }
        // The only sure way to know that the folder takes a new file is to make one.
        match signals::uninterrupted(|| tempfile::tempfile_in(folder)).flatten() {
            Ok(_) => Ok(()),
            Err(error) => Err(error.kind().to_string()),
        }
    }

    /// Whether an existing file may be overwritten. A scenario or an included file can have any
    /// name, so the contents decide: the file is kept if it reads like an input, unless it begins
    /// as this output does.
    fn may_replace(self, file: &Path) -> io::Result<bool> {
        let mut sample = Vec::new();
        File::open(file)?.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
        let source = Source::decode(files::shown(file), &sample);
        let text = source.text.trim_start();
        // Scripts, TOML and settings cannot say anything without one of these signs.
        let reads_like_input =
            text.contains(['=', ';', '{', '[', '#', '/']) || text.starts_with("uscript golden");
        Ok(text.starts_with(self.opening) || !reads_like_input)
    }
}

/// A file that a flag names, and that may be written.
#[derive(Clone)]
pub struct OutputFile(PathBuf);

impl OutputFile {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, contents: &str) -> Outcome {
        replace(&self.0, contents)
    }
}

/// Writes what the console's `save` has made. It replaces only an earlier saved world.
pub fn write_saved_world(path: &Path, bytes: &[u8]) -> Outcome {
    let refuse = |why: &str| {
        Err(cannot("write", path, format!("{why}. Name another file, as in `save game.world`")))
    };
    if let Some(input) = input_named(path).or_else(|| input_named(&behind_links(path))) {
        return refuse(&format!("it names {input}"));
    }
    let mut opening = [0; SAVE_MAGIC.len()];
    let mut is_saved_world = || {
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut opening));
        read.is_ok() && opening == SAVE_MAGIC
    };
    match fs::metadata(path) {
        Ok(found) if !found.is_file() || (found.len() > 0 && !is_saved_world()) => {
            refuse("it exists, and is no saved world")
        }
        Ok(found) if found.permissions().readonly() => refuse("it is read-only"),
        _ => replace(path, bytes),
    }
}

/// Says what kind of input has the extension of `path`, as in "a script", if any has.
pub fn input_named(path: &Path) -> Option<&'static str> {
    INPUTS
        .iter()
        .find(|(extension, _)| files::has_extension(path, extension))
        .map(|&(_, input)| input)
}

/// Resolves the links in a path that exists, so that writing replaces the file and not the link.
fn behind_links(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Makes or replaces a file in one step. The caller must have made sure that a file which is
/// already there is the command's own.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Outcome {
    let contents = contents.as_ref();
    let target = behind_links(path);
    let written = match fs::metadata(&target) {
        // A pipe may wait for ever, so a signal must be able to end this.
        Ok(found) if !found.is_file() => fs::write(&target, contents),
        old => {
            let permissions = old.ok().map(|old| old.permissions());
            signals::uninterrupted(|| write_and_rename(&target, contents, permissions)).flatten()
        }
    };
    written.map_err(|error| cannot("write", path, error.kind()))
}

/// Writes a temporary file and renames it to `target`, so that nobody ever sees half of it.
/// `permissions` are those of the file that it replaces, if there is one.
fn write_and_rename(
    target: &Path,
    contents: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<()> {
    // The old file may be private, so its replacement is too until it has the old file's mode.
    let mode = if permissions.is_some() { 0o600 } else { 0o666 };
    let file = temporary_beside(target, contents, mode)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.persist(target).map_err(|failed| failed.error)?;
    Ok(())
}

/// Makes a file that only its owner can read. It never replaces one.
pub fn create_private(path: &Path, contents: &str) -> Outcome {
    let written = signals::uninterrupted(|| {
        let file = temporary_beside(path, contents.as_bytes(), 0o600)?;
        file.persist_noclobber(path).map_err(|failed| failed.error)?;
        io::Result::Ok(())
    });
    written.flatten().map_err(|error| cannot("write", path, error.kind()))
}

/// A file with these contents in the folder of `path`, which is removed when dropped. On Unix
/// it has `mode`, less the umask.
#[cfg_attr(not(unix), expect(unused_variables))]
fn temporary_beside(path: &Path, contents: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    let mut file = builder.prefix(".uscript-").tempfile_in(files::folder_of(path))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Fails now if `flag` could not write into this folder after the work. It need not exist yet.
pub fn check_folder(flag: &str, folder: &Path) -> Outcome {
    let refuse = |why: String| {
        Err(cannot("write into", folder, format!("{why}. Give `{flag}` the name of a folder")))
    };
    if let Some(nearest) = folder.ancestors().find(|path| path.symlink_metadata().is_ok())
        && !nearest.is_dir()
    {
        return refuse(format!("{} is not a folder", files::shown(nearest)));
    }
    match input_named(folder) {
        Some(input) if !folder.is_dir() => refuse(format!("it names {input}")),
        _ => Ok(()),
    }
}

pub fn make_folder(folder: &Path) -> Outcome {
    fs::create_dir_all(folder).map_err(|error| cannot("make the folder", folder, error))
}

/// Lets `fill` make files and folders, and removes those again if it fails. A signal takes effect
/// only afterwards, so Ctrl-C cannot leave half of them either.
pub fn all_or_nothing(fill: impl FnOnce(&mut CreatedPaths) -> Outcome) -> Outcome {
    signals::uninterrupted(|| {
        let mut created = CreatedPaths { files: Vec::new(), folders: Vec::new() };
        let outcome = fill(&mut created);
        if outcome.is_err() {
            created.remove();
        }
        outcome
    })?
}

/// What [`all_or_nothing`] has made so far. None of it was there before.
pub struct CreatedPaths {
    files: Vec<PathBuf>,
    /// The outermost first.
    folders: Vec<PathBuf>,
}

impl CreatedPaths {
    /// Makes a folder and those above it, as far as they are missing.
    pub fn create_folder(&mut self, folder: &Path) -> Outcome {
        let mut path = PathBuf::new();
        for part in folder.components() {
            path.push(part);
            if !path.is_dir() {
                fs::create_dir(&path).map_err(|error| cannot("make", &path, error))?;
                self.folders.push(path.clone());
            }
        }
        Ok(())
    }

    /// Makes a file, and fails if there is one.
    pub fn create_file(&mut self, path: &Path, contents: &str) -> Outcome {
        let mut file = File::create_new(path).map_err(|error| cannot("write", path, error))?;
        self.files.push(path.to_owned());
        file.write_all(contents.as_bytes()).map_err(|error| cannot("write", path, error))
    }

    /// Removes all that was made. Errors are ignored, since the one to report is that which made
    /// the removal necessary.
    fn remove(self) {
        for file in self.files {
            _ = fs::remove_file(file);
        }
        for folder in self.folders.iter().rev() {
            _ = fs::remove_dir(folder);
        }
    }
}
