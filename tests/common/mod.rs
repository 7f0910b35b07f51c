//! Runs the built `uscript` on files in a folder of its own.

// Each test program uses a part of this.
#![allow(dead_code)]

pub mod embedding;
pub mod findings;
pub mod fixture;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A package called `Demo` in a temporary folder.
pub struct Demo {
    root: tempfile::TempDir,
}

/// What a run of `uscript` gave.
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The built `uscript`, with nothing in its environment that would turn colours on or off.
pub fn uscript() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_uscript"));
    for variable in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(variable);
    }
    command
}

pub fn output_of(command: &mut Command) -> Output {
    let done = command.output().expect("uscript starts");
    let (stdout, stderr) =
        (String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap());
    assert!(!stderr.contains("panicked"), "{stderr}");
    Output { status: done.status.code().expect("no signal ends it"), stdout, stderr }
}

/// Runs `uscript` in the project's root.
pub fn in_project(arguments: &[&str]) -> Output {
    output_of(uscript().current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments))
}

/// A mod in `Mod`, beside the stand-in for a game with matches in `Game`.
pub fn on_the_game(files: &[(String, String)]) -> Demo {
    let demo = Demo::new(&[("Mod/Nothing.uc", "class Nothing extends Object;")]);
    demo.copy_in("scripts/builtin/Core", "Game/Core");
    for (path, text) in &fixture::parse(include_str!("../matches/game.txt"))[0].files {
        demo.write(format!("Game/Engine/{path}"), text);
    }
    for (path, text) in files {
        demo.write(format!("Mod/{path}"), text);
    }
    demo
}

impl Demo {
    /// `files` are paths within the package, and their texts.
    pub fn new(files: &[(&str, &str)]) -> Demo {
        let demo = Demo { root: tempfile::tempdir().unwrap() };
        fs::create_dir(demo.folder()).unwrap();
        for (path, text) in files {
            demo.write(path, text);
        }
        demo
    }

    /// The files of a case of a fixture, written over any of the same path in `base`.
    pub fn of_case(base: &[(&str, &str)], case: &fixture::Case) -> Demo {
        let demo = Demo::new(base);
        for (path, text) in &case.files {
            demo.write(path, text);
        }
        demo
    }

    /// The stand-in game in `Game`, which takes our `Core` as its own, and the mod in `Mod`.
    pub fn game_and_mod() -> Demo {
        let demo = Demo::new(&[]);
        demo.copy_in("scripts/builtin/Core", "Game/Core");
        demo.copy_in("tests/engine/Game/Engine", "Game/Engine");
        demo.copy_in("tests/engine/Mod", "Mod");
        demo
    }

    pub fn folder(&self) -> PathBuf {
        self.root.path().join("Demo")
    }

    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.folder().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Copies the files of one of the project's folders.
    pub fn copy_in(&self, from: &str, to: &str) {
        for file in
            Path::new(env!("CARGO_MANIFEST_DIR")).join(from).read_dir().unwrap().map(Result::unwrap)
        {
            self.write(Path::new(to).join(file.file_name()), fs::read(file.path()).unwrap());
        }
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.folder().join(path)).unwrap()
    }

    /// `uscript` with these arguments, to be started in the package's folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = uscript();
        command.current_dir(self.folder()).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        output_of(&mut self.command(arguments))
    }
}

impl Output {
    #[track_caller]
    pub fn expect_status(self, status: i32) -> Output {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// The lines of `--format jsonl`.
    pub fn json(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The `text` of each event of a trace in `--format jsonl`.
    pub fn texts(&self) -> Vec<String> {
        self.json().iter().map(|event| event["text"].as_str().unwrap().to_owned()).collect()
    }
}
