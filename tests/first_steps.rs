//! What a newcomer meets: `new`, the help, completions, `--watch`, and progress.

mod common;
#[path = "live/process.rs"]
mod process;

#[cfg(target_os = "linux")]
use std::process::{Command, Stdio};

use common::{Demo, output_of};
use process::Process;

#[test]
fn a_new_package_runs_passes_and_has_no_findings() {
    let demo = Demo::new(&[]);
    // The last two are spelled otherwise in the script.
    for name in ["demo", "deep/My Mod", "door", "open"] {
        demo.run(&["new", name]).expect_status(0);
        assert!(demo.run(&["run", name]).expect_status(0).stdout.contains("Creak"));
        demo.run(&["test", name]).expect_status(0);
    }
    demo.run(&["check", "demo", "--deny-warnings"]).expect_status(0);
    demo.run(&["explore", "demo", "--runs", "20"]).expect_status(0);
}

#[test]
fn new_never_overwrites() {
    for taken in [
        "demo",
        "demo/Door.uc",
        "demo/Classes/Mine.uc",
        "demo/my.scenario.toml",
        "demo/scenario.golden",
    ] {
        let demo = Demo::new(&[(taken, "mine")]);
        assert!(
            demo.run(&["new", "demo"]).expect_status(2).stderr.contains("nothing was written"),
            "{taken}"
        );
        assert_eq!(demo.read(taken), "mine");
        assert!(!demo.folder().join("demo/scenario.toml").exists());
    }
    let demo = Demo::new(&[("notes.txt", "mine")]);
    demo.run(&["new", "Engine"]).expect_status(2);
    demo.write("Core/Docs/notes.txt", "mine");
    demo.run(&["new", "Core/Docs/.."]).expect_status(2);
    demo.run(&["new", "."]).expect_status(0);
    assert_eq!(demo.read("notes.txt"), "mine");
}

#[test]
fn each_command_has_an_example_and_is_completed() {
    let demo = Demo::new(&[]);
    assert_eq!(
        demo.run(&["--version"]).stdout,
        concat!("uscript ", env!("CARGO_PKG_VERSION"), "\n")
    );
    let completions = ["bash", "zsh", "fish", "powershell"]
        .map(|shell| demo.run(&["completions", shell]).expect_status(0));
    for command in ["new", "run", "test", "check", "explore", "server", "client", "completions"] {
        let help = demo.run(&[command, "--help"]).expect_status(0).stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, rest)| rest.contains(&format!("uscript {command} "))),
            "{help}"
        );
        assert!(completions.iter().all(|script| script.stdout.contains(command)));
    }
}

#[test]
fn a_closed_pipe_ends_each_command_quietly() {
    let demo = Demo::new(&[]);
    demo.run(&["new", "."]).expect_status(0);
    for arguments in
        [&["run", "."][..], &["test"], &["test", "--watch"], &["completions", "zsh"], &["--help"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            output_of(demo.command(arguments).stdout(writer)).expect_status(0).stderr,
            "",
            "{arguments:?}"
        );
    }
}

#[test]
fn watching_tests_again_on_each_save() {
    let demo = Demo::new(&[]);
    demo.run(&["new", "."]).expect_status(0);
    let (mut watcher, script) =
        (Process::start(&mut demo.command(&["test", "--watch"])), demo.read("Door.uc"));
    watcher.wait_for("1 passed, 0 failed");
    for (path, text, result) in [
        ("Door.uc", script.replace("OpenSeconds=3", "OpenSeconds=0.5"), "0 passed, 1 failed"),
        ("Door.uc", script.clone(), "1 passed, 0 failed"),
        ("more.scenario.toml", "duration = ".to_owned(), "1 passed, 1 failed"),
        ("scenario.golden", "uscript golden 1".to_owned(), "0 passed, 2 failed"),
    ] {
        watcher.wait_for("Waiting for a change");
        demo.write(path, text);
        watcher.wait_for(result);
    }
}

#[test]
fn watching_follows_included_files() {
    let demo = Demo::new(&[
        ("Classes/Main.uc", "class Main extends Actor;\n#include Classes/Count.uci"),
        ("scenario.toml", "[[step]]\nat = 0\nexpect = \"class'Main'.static.Count() == 1\""),
    ]);
    let mut watcher = Process::start(&mut demo.command(&["test", "--watch"]));
    watcher.wait_for("0 passed, 1 failed");
    for (count, result) in [(1, "1 passed, 0 failed"), (22, "0 passed, 1 failed")] {
        watcher.wait_for("Waiting for a change");
        demo.write(
            "Classes/Parts/Count.uci",
            format!("static function int Count() {{ return {count}; }}"),
        );
        watcher.wait_for(result);
    }
}

#[test]
fn watching_points_out_a_misnamed_scenario_once_a_round() {
    let demo = Demo::new(&[("odd-1.toml", "[[actor]]\n")]);
    demo.run(&["new", "."]).expect_status(0);
    let mut watcher = Process::start(&mut demo.command(&["test", "--watch"]));
    watcher.wait_for("odd-1.toml is left out");
    watcher.wait_for("Waiting for a change");
    std::fs::rename(demo.folder().join("odd-1.toml"), demo.folder().join("odd-2.toml")).unwrap();
    demo.write("more.scenario.toml", "duration = ");
    assert!(watcher.wait_for("odd-").starts_with("2.toml is left out"));
}

/// `script` of util-linux gives it a terminal.
#[cfg(target_os = "linux")]
#[test]
fn a_long_run_shows_progress_on_a_terminal() {
    use std::io::{BufRead, BufReader};

    let demo = Demo::new(&[("Main.uc", "class Main extends Actor;")]);
    let run = format!(
        "exec timeout 30 '{}' run Main.uc --duration 99999999",
        env!("CARGO_BIN_EXE_uscript")
    );
    let mut command = Command::new("script");
    command.args(["-qec", &run, "/dev/null"]).env("TERM", "xterm").current_dir(demo.folder());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut drawn = BufReader::new(child.stdout.take().unwrap()).split(b'\r').map(Result::unwrap);
    let has_bar = drawn.any(|text| String::from_utf8_lossy(&text).contains("/99999999 s, "));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(has_bar);
}
