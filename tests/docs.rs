//! Runs the commands and the scripts of the README and the manual, each page in a folder of its
//! own.
//!
//! The words after a block's language say what it is:
//!
//! - `unrealscript`, `toml` or `ini` is written to the path that follows, or else to the page's
//!   own package. Members without a class are given one.
//! - With `from PATH`, either quotes lines of that file, in order. Comments may differ.
//! - `unrealscript typed` is typed into the running server.
//! - `sh` is run. A command must succeed, unless its comment says `exits with 1`.
//! - `console` is run after each `$`, and the lines below must be among those that it prints.
//! - `rust` is a documentation test of the library.
//!
//! A command on `scripts/` within a line of text is run too. `docs_cargo.rs` runs the `cargo test`
//! commands, and those of other programs are left to `.ci/run`.

#![cfg(unix)]

mod common;
#[path = "live/process.rs"]
mod process;

use std::path::{Path, PathBuf};

use common::{Demo, output_of};
use process::Process;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

struct Page {
    demo: Demo,
    /// The running server, and what replaces each placeholder for its address or its key.
    server: Option<(Process, [(&'static str, String); 3])>,
    clients: Vec<Process>,
    has_package: bool,
}

#[test]
fn every_command_and_script_works() {
    let manual = in_project("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> =
        manual.filter(|path| path.is_file()).chain([in_project("README.md")]).collect();
    let blocks: usize = std::thread::scope(|scope| {
        let named = |page: &Path| std::thread::Builder::new().name(page.display().to_string());
        let threads: Vec<_> = pages
            .iter()
            .map(|page| named(page).spawn_scoped(scope, || play(page)).unwrap())
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert!(blocks > 40, "only {blocks} blocks were found");
}

#[test]
fn every_link_leads_to_a_file_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(in_project("README.md")).unwrap();
    let manual = in_project("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file());
    for page in manual.chain([in_project("README.md")]) {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "{name} is not listed"
        );
        let text = std::fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{name} links to {target}");
        }
    }
}

/// Runs the blocks and commands of one page, and gives the number of its blocks.
fn play(path: &Path) -> usize {
    let text = std::fs::read_to_string(path).unwrap();
    let mut page = Page::new();
    let parts: Vec<&str> = text.split("\n```").collect();
    for (index, part) in parts.iter().enumerate() {
        if index % 2 == 1 {
            let (info, body) = part.split_once('\n').unwrap();
            page.block(&info.split_whitespace().collect::<Vec<_>>(), body, path);
        } else {
            let spans = part.split('`').skip(1).step_by(2);
            for span in spans {
                if span.starts_with("uscript ") && span.contains(" scripts/") {
                    page.run(span);
                }
            }
        }
    }
    if page.has_package {
        page.demo.run(&["check", "."]).expect_status(0);
    }
    parts.len() / 2
}

impl Page {
    /// The examples, and stand-ins for the games and mods that the pages name.
    fn new() -> Page {
        let demo = Demo::new(&[]);
        for example in
            in_project("scripts").read_dir().unwrap().map(|entry| entry.unwrap().file_name())
        {
            let folder = format!("scripts/{}", example.display());
            if example != "builtin" {
                demo.copy_in(&folder, &folder);
            }
        }
        demo.copy_in("scripts/builtin/Core", "UT2004/Core");
        demo.copy_in("tests/engine/Game/Engine", "UT2004/Engine");
        for (class, parent) in
            [("xDeathMatch", "GameInfo"), ("MutInstaGib", "Mutator"), ("xPawn", "Pawn")]
        {
            demo.write(
                format!("UT2004/XGame/{class}.uc"),
                format!("class {class} extends {parent};"),
            );
        }
        for name in ["MyMod", "Jailbreak"] {
            demo.write(format!("{name}/Hat.uc"), "class Hat extends xPawn;");
        }
        Page { demo, server: None, clients: Vec::new(), has_package: false }
    }

    fn block(&mut self, info: &[&str], body: &str, page: &Path) {
        match info {
            ["unrealscript" | "toml", "from", path] => {
                let whole = std::fs::read_to_string(in_project(path)).unwrap();
                assert_within(&without_comments(body), &without_comments(&whole));
            }
            ["unrealscript", "typed"] => {
                let (server, _) = self.server.as_mut().unwrap();
                for line in body.lines() {
                    server.type_line(line);
                }
                server.type_line("\"that was\" @ \"all\"");
                server.wait_for("that was all");
                let (server, _) = self.server.take().unwrap();
                server.signal("INT");
                let said = server.finish().stderr;
                assert!(!said.contains("<console"), "{said}");
            }
            ["unrealscript" | "toml" | "ini", path] => self.demo.write(path, body),
            ["unrealscript"] => {
                let class =
                    body.lines().find_map(|line| line.strip_prefix("class ")?.split(' ').next());
                let text = class.map_or_else(
                    || format!("class Part extends Actor;\n{body}"),
                    |_| body.to_owned(),
                );
                self.demo.write(format!("{}.uc", class.unwrap_or("Part")), text);
                self.has_package = true;
            }
            ["sh"] => {
                for line in body.lines() {
                    self.run(line);
                }
            }
            ["console"] => {
                for command in format!("\n{body}").split("\n$ ").skip(1) {
                    let (line, printed) = command.split_once('\n').unwrap_or((command, ""));
                    assert_within(printed, &self.run(line));
                }
            }
            ["rust"] => assert!(
                page.ends_with("embedding.md"),
                "only that page is the library's documentation"
            ),
            ["text" | "yaml" | "lua" | "json"] => {}
            _ => panic!("what is a block of {info:?}?"),
        }
    }

    /// Runs one command line. Gives what it prints, unless it goes on running.
    fn run(&mut self, line: &str) -> String {
        let (line, comment) = line.split_once('#').unwrap_or((line, ""));
        let line = line.replace("cargo run -- ", "uscript ");
        let mut words: Vec<String> = line.split_whitespace().map(str::to_owned).collect();
        let setting = if words[0].contains('=') { Some(words.remove(0)) } else { None };
        if line.contains("cargo test") {
            // `docs_cargo.rs` runs these.
            return String::new();
        }
        if words[0] != "uscript" {
            let checks = std::fs::read_to_string(in_project(".ci/run")).unwrap_or(line.clone());
            assert!(checks.contains(&words[..2].join(" ")), "nothing runs `{line}`");
            return String::new();
        }
        for (placeholder, value) in self.server.iter().flat_map(|(_, values)| values) {
            for word in &mut words {
                if word == placeholder {
                    word.clone_from(value);
                }
            }
        }
        // A test listens on loopback, and on a port that is free.
        if words[1] == "server" {
            if let Some(at) = words.iter().position(|word| word == "--listen") {
                words.drain(at..at + 2);
            }
            words.extend(["--listen", "127.0.0.1:0"].map(str::to_owned));
        }
        let mut command =
            self.demo.command(&words[1..].iter().map(String::as_str).collect::<Vec<_>>());
        command
            .env_remove("USCRIPT_PASSWORD")
            .envs(setting.as_ref().and_then(|setting| setting.split_once('=')));
        let awaited = match &*words[1] {
            "server" => "listening on ",
            "client" => "joined ",
            _ if line.contains("--watch") => "Waiting for a change",
            _ => {
                let output =
                    output_of(&mut command).expect_status(comment.contains("exits with 1").into());
                return output.stderr + &output.stdout;
            }
        };
        let mut process = Process::start(&mut command);
        let address = process.wait_for(awaited);
        if words[1] == "server" {
            let key = process.wait_for("fingerprint ");
            self.server = Some((
                process,
                [("127.0.0.1:7777", address.clone()), ("HOST:7777", address), ("HEX", key)],
            ));
        } else {
            self.clients.push(process);
        }
        String::new()
    }
}

fn without_comments(text: &str) -> String {
    text.lines()
        .filter_map(|line| line.split("//").next()?.split('#').next())
        .flat_map(|line| [line, "\n"])
        .collect()
}

/// Asserts that `whole` has the lines of `part`, in their order. Spaces do not count.
#[track_caller]
fn assert_within(part: &str, whole: &str) {
    let mut lines = whole.lines();
    for wanted in part.lines().filter(|line| !line.trim().is_empty()) {
        assert!(
            lines.any(|line| line.split_whitespace().eq(wanted.split_whitespace())),
            "no `{wanted}` in:\n{whole}"
        );
    }
}
