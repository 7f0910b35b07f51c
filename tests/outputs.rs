//! What commands write: no input is replaced, a mode is kept, and nothing half made is left.

mod common;

use std::collections::BTreeMap;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};
#[cfg(unix)]
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
#[cfg(unix)]
use std::process::{Command, Stdio};

use common::Demo;

/// Each command that takes the name of a file to write, which comes last.
const WRITERS: [&[&str]; 4] = [
    &["test", "--junit"],
    &["test", "--watch", "--junit"],
    &["run", ".", "--html"],
    &["server", ".", "--listen", "0", "--identity"],
];

fn starter() -> Demo {
    let demo = Demo::new(&[]);
    demo.run(&["new", "."]).expect_status(0);
    demo
}

/// Everything below a folder, with the contents of each file.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut all = BTreeMap::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            all.extend(snapshot(&path));
        }
        all.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    all
}

#[test]
fn no_flag_replaces_an_input_whatever_its_name() {
    let demo = starter();
    let (scenario, golden) = (demo.read("scenario.toml"), demo.read("scenario.golden"));
    let inputs = [
        ("more/LOUD.TOML", &*scenario),
        ("more/plan", &scenario),
        ("more/plan.xml", &scenario),
        ("more/plan.html", &scenario),
        ("more/trace.xml", &golden),
        ("more/Empty.Uc", ""),
        ("more/Shared.uci", "var int Count;"),
        ("more/Shared.txt", "var int Count;"),
        ("more/Shared.html", "var int Count;"),
        ("more/User.ini", "[Demo.Door]\nOpenSeconds=1"),
    ];
    for (path, text) in inputs {
        demo.write(path, text);
    }
    // Windows lets few users make a symbolic link.
    #[cfg(not(unix))]
    let symlink = |target: &str, link: PathBuf| fs::hard_link(demo.folder().join(target), link);
    symlink("Door.uc", demo.folder().join("link.xml")).unwrap();
    symlink("more/plan", demo.folder().join("link.html")).unwrap();
    fs::hard_link(demo.folder().join("Door.uc"), demo.folder().join("twin.xml")).unwrap();
    let others = [
        "Door.uc",
        "scenario.toml",
        "more/../scenario.golden",
        "link.xml",
        "link.html",
        "twin.xml",
    ];
    let not_there_yet = ["New.uc", "other.scenario.GOLDEN"];

    let before = snapshot(&demo.folder());
    for path in inputs.map(|(path, _)| path).into_iter().chain(others).chain(not_there_yet) {
        for writer in WRITERS.into_iter().chain([&["explore", ".", "--out"][..]]) {
            let output = demo.run(&[writer, &[path]].concat()).expect_status(2);
            assert_eq!(output.stdout, "", "{writer:?} {path}");
            assert!(
                output.stderr.contains(writer.last().unwrap()),
                "{writer:?} {path}: {}",
                output.stderr
            );
        }
    }
    assert_eq!(snapshot(&demo.folder()), before);
}

#[test]
fn a_forgotten_name_is_refused_before_anything_is_blessed() {
    let demo = starter();
    demo.write("second.scenario.toml", demo.read("scenario.toml"));
    let before = snapshot(&demo.folder());
    let output = demo
        .run(&["test", "--bless", "--junit", "scenario.toml", "second.scenario.toml"])
        .expect_status(2);
    let fix = "it names a scenario. `--junit` takes the name of the report to write, as in \
        `--junit report.xml`";
    assert!(output.stderr.contains(fix), "{}", output.stderr);
    assert_eq!(snapshot(&demo.folder()), before);
}

#[test]
fn an_earlier_output_or_an_empty_file_is_replaced_under_any_name() {
    let demo = starter();
    for (writer, path, mark) in
        [(WRITERS[0], "results", "<testsuites"), (WRITERS[2], "page", "<script")]
    {
        demo.write(path, "");
        for _ in 0..2 {
            demo.run(&[writer, &[path]].concat()).expect_status(0);
            assert!(demo.read(path).contains(mark));
        }
    }
    #[cfg(unix)]
    assert!(
        demo.run(&["test", "--junit", "/dev/stdout"])
            .expect_status(0)
            .stdout
            .contains("<testsuites")
    );
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode_and_its_links_whatever_the_umask() {
    let demo = starter();
    symlink("report.xml", demo.folder().join("latest.xml")).unwrap();
    for (arguments, path) in [
        ("test --bless", "scenario.golden"),
        ("test --junit latest.xml", "report.xml"),
        ("run . --html page.html", "page.html"),
    ] {
        for mode in [0o600, 0o664, 0o777] {
            let (file, old) = (
                demo.folder().join(path),
                if path.ends_with("golden") { "uscript golden 1" } else { "old" },
            );
            demo.write(path, old);
            fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
            let line = format!("umask 027; exec \"$0\" {arguments}");
            let mut shell = Command::new("sh");
            common::output_of(
                shell.args(["-c", &line, env!("CARGO_BIN_EXE_uscript")]).current_dir(demo.folder()),
            )
            .expect_status(0);
            assert_ne!(demo.read(path), old);
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, mode, "{arguments}");
        }
    }
    assert!(demo.folder().join("latest.xml").is_symlink());
}

#[cfg(unix)]
#[test]
fn a_signal_during_a_write_ends_the_command_and_leaves_no_temporary_file() {
    let script = "class Main extends Actor; function PostBeginPlay() {
        local int I; local string S;
        for (I = 0; I < 14; I++) S $= S $ \"words\";
        for (I = 0; I < 100; I++) Log(S);
    }";
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let demo = Demo::new(&[
            ("Main.uc", script),
            ("scenario.toml", "duration = 0.1\n[[actor]]\nclass = \"Main\""),
        ]);
        let mut command = demo.command(&["test", "--bless", "--watch"]);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // The shell's own commands are quick enough to catch the write of 8 MB. `timeout` is the
        // last resort.
        let ambush = format!(
            "until set -- .uscript-*; [ -e \"$1\" ] || [ -e scenario.golden ]; do :; done; \
             kill -{name} {}",
            child.id()
        );
        let sent = Command::new("timeout")
            .args(["40", "sh", "-c", &ambush])
            .current_dir(demo.folder())
            .status();
        if !sent.is_ok_and(|status| status.success()) {
            child.kill().unwrap();
        }
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        let left: Vec<_> = snapshot(&demo.folder()).into_keys().collect();
        assert_eq!(
            left,
            ["Main.uc", "scenario.golden", "scenario.toml"].map(|name| demo.folder().join(name))
        );
        demo.run(&["test"]).expect_status(0);
    }
}

#[cfg(unix)]
#[test]
fn a_failed_new_leaves_what_was_there_and_nothing_else() {
    let demo = Demo::new(&[("old/notes.txt", "mine")]);
    fs::create_dir(demo.folder().join("empty")).unwrap();
    let before = snapshot(&demo.folder());
    demo.run(&["new", &format!("empty/a/b/{}", "x".repeat(300))]).expect_status(2);
    assert_eq!(snapshot(&demo.folder()), before);

    // No file may have any contents, as on a full disk.
    for folder in ["old", "empty", "empty/a/b", "a/../b"] {
        let line = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" new {folder}");
        let mut shell = Command::new("sh");
        let output = common::output_of(
            shell.args(["-c", &line, env!("CARGO_BIN_EXE_uscript")]).current_dir(demo.folder()),
        );
        assert!(output.expect_status(2).stderr.contains("cannot write"), "{folder}");
        assert_eq!(snapshot(&demo.folder()), before, "{folder}");
    }
}

#[test]
fn a_replay_is_replaced_until_someone_makes_it_their_own() {
    let demo = Demo::new(&[(
        "Main.uc",
        "class Main extends Actor; var Actor Nobody;
        simulated function PostNetBeginPlay() { if (Role < ROLE_Authority) Nobody.Destroy(); }
        defaultproperties { bAlwaysRelevant=True }",
    )]);
    let explore = |target: &str| {
        let findings = demo
            .run(&["explore", target, "--runs", "2", "--format", "jsonl"])
            .expect_status(1)
            .json();
        findings[0]["replay"].as_str().unwrap().to_owned()
    };
    let first = explore("Main.uc");
    assert_eq!(explore("Main.uc"), first);

    let (text, second) = (demo.read(&first), first.replace(".toml", ".2.toml"));
    assert_eq!(explore(&first), second);

    demo.write(&first, text.replacen("\n\n", "\n# My note\n", 1));
    assert_eq!(explore("Main.uc"), second);
    assert!(demo.read(&first).contains("My note"));

    demo.write(&first, text);
    demo.run(&["test", &first, "--bless"]).expect_status(0);
    assert_eq!(explore("Main.uc"), second);
}
