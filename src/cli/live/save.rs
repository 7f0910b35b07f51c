//! `--save`: writes what a machine's scripts have saved into its `.ini` files.
//!
//! A thread does the writing, so that a slow disk cannot hold up a tick. If settings change faster
//! than it can write them, it skips to the latest.
//!
//! Invariants: a file is replaced in one step, and only in the lines that scripts have changed. It
//! is read again each time, so an edit that was made to other lines meanwhile is kept.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

use crate::cli::load::{Target, system_path};
use crate::cli::{Failure, Outcome, files, output, report};
use crate::disk;
use crate::scenario::Machine;
use crate::settings::{MachineSettings, SettingsFile};
use crate::source::{FILE_BYTES_MAX, Map, Source};
use crate::trace::printable;

/// Where one machine's settings are written.
pub struct SavePlace {
    /// The folder for the files that do not exist yet.
    folder: PathBuf,
    /// Whether `system` names that folder, so that a new file in it is read at the next start.
    is_named: bool,
}

impl SavePlace {
    /// The last folder in the machine's `system`, or else the folder of the last file there.
    pub fn find(target: &Target, machine: Machine) -> Outcome<SavePlace> {
        let entries = target.scenario.settings_entries_of(machine);
        let written = entries.iter().flat_map(|entry| entry.system.iter().flatten());
        let paths: Vec<PathBuf> = written.map(|item| system_path(&target.folder, item)).collect();
        if let Some(folder) = paths.iter().rfind(|path| path.is_dir()) {
            return Ok(SavePlace { folder: folder.clone(), is_named: true });
        }
        let Some(file) = paths.last() else {
            let owner = if machine == Machine::Server { "scenario" } else { "`[[client]]`" };
            return Err(Failure::Usage(format!(
                "--save has nowhere to write: make a folder, and name it in this {owner}, as in \
                 `system = [\"System\"]`"
            )));
        };
        Ok(SavePlace { folder: files::folder_of(file).to_owned(), is_named: false })
    }
}

/// Runs `play` with a way to have settings written, if there is a `place` for them. It returns when
/// the last of them are on disk, and fails if they could not be.
pub fn while_saving(
    place: Option<SavePlace>,
    play: impl FnOnce(Option<Sender<MachineSettings>>) -> Outcome,
) -> Outcome {
    let Some(place) = place else { return play(None) };
    let (sender, updates) = mpsc::channel();
    let saver = Saver { place, written: Map::default(), last_error: None };
    let thread: JoinHandle<Outcome> =
        std::thread::Builder::new().spawn(move || saver.run(&updates))?;
    let played = play(Some(sender));
    let saved = thread.join().expect("saving does not panic");
    played.and(saved)
}

struct Saver {
    place: SavePlace,
    /// The revision of each file that is on disk.
    written: Map<PathBuf, u64>,
    /// The latest failure that the user was told of.
    last_error: Option<String>,
}

impl Saver {
    /// Writes until the machine stops. A file that cannot be written is tried again at each change,
    /// and once more at the end.
    fn run(mut self, updates: &Receiver<MachineSettings>) -> Outcome {
        let mut unwritten = None;
        while let Ok(settings) = updates.recv() {
            let settings = updates.try_iter().last().unwrap_or(settings);
            unwritten = None;
            if let Err(Failure::Usage(why)) = self.write_all(&settings) {
                if self.last_error.as_ref() != Some(&why) {
                    report::note(&format!("{}; this will be tried again", printable(&why)));
                }
                self.last_error = Some(why);
                unwritten = Some(settings);
            }
        }
        unwritten.map_or(Ok(()), |settings| self.write_all(&settings))
    }

    /// Writes each file that has changed, even after a failure. Gives the first failure.
    fn write_all(&mut self, settings: &MachineSettings) -> Outcome {
        let mut outcome = Ok(());
        for file in settings.ini_files().iter().filter(|file| file.revision > 0) {
            outcome = outcome.and(self.write_if_changed(file));
        }
        outcome
    }

    fn write_if_changed(&mut self, file: &SettingsFile) -> Outcome {
        let path = match &file.path {
            Some(path) => path.clone(),
            // This name comes from a script, and must not lead out of the folder.
            None if file.name.contains(['/', '\\', ':']) || file.name.starts_with('.') => {
                let why = "the name in `config(...)` must be a plain word";
                return Err(files::cannot("write", Path::new(file.file_name()), why));
            }
            None => self.place.folder.join(file.file_name()),
        };
        if self.written.get(&path) == Some(&file.revision) {
            return Ok(());
        }
        write(file, &path)?;
        let is_first = self.written.insert(path.clone(), file.revision).is_none();
        if is_first && file.path.is_none() && !self.place.is_named {
            let shown = files::shown(&path);
            report::note(&format!("add {} to `system` to have it read", printable(&shown)));
        }
        Ok(())
    }
}

/// Applies the changes of `file` to what is at `path` now.
fn write(file: &SettingsFile, path: &Path) -> Outcome {
    let (old_bytes, text) = if path.exists() {
        let bytes = disk::read_bytes(path, FILE_BYTES_MAX)?;
        let old = Source::decode("", &bytes);
        let text = file.rewrite(&old.text);
        if text == old.text {
            return Ok(());
        } else if path.metadata().is_ok_and(|found| found.permissions().readonly()) {
            return Err(files::cannot("write", path, "it is read-only"));
        }
        (bytes, text)
    } else {
        (Vec::new(), file.text())
    };
    let bytes = encode_like(&old_bytes, &text);
    if bytes.len() > FILE_BYTES_MAX {
        let why = format!("it would be larger than {} MB, and so unreadable", FILE_BYTES_MAX >> 20);
        return Err(files::cannot("write", path, why));
    }
    output::replace(path, bytes)
}

/// Encodes `text` with the byte order mark, the encoding and the line breaks of `old`. Text that
/// does not fit that becomes UTF-16, which the games read too.
fn encode_like(old: &[u8], text: &str) -> Vec<u8> {
    let saved = if old.contains(&b'\r') { text.replace('\n', "\r\n") } else { text.to_owned() };
    let marked = format!("\u{feff}{saved}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    let bytes: Vec<u8> = match encoding_rs::Encoding::for_bom(old) {
        Some((found, _)) if found == encoding_rs::UTF_16BE => utf16(u16::to_be_bytes),
        Some((found, _)) if found == encoding_rs::UTF_16LE => utf16(u16::to_le_bytes),
        Some(_) => marked.as_bytes().to_vec(),
        None if std::str::from_utf8(old).is_ok() => saved.into_bytes(),
        None => encoding_rs::WINDOWS_1252.encode(&saved).0.into_owned(),
    };
    if Source::decode("", &bytes).text.trim_end() == text.trim_end() {
        return bytes;
    }
    utf16(u16::to_le_bytes)
}
