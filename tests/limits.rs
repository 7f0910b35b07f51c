//! Input far beyond the limits is refused in words, within a gigabyte of memory.

#![cfg(target_os = "linux")]

mod common;

use std::process::Command;

use common::{Demo, Output, output_of};

const MANY: usize = 100_000;

fn capped(demo: &Demo, arguments: &[&str]) -> Output {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 1048576 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_uscript")]);
    output_of(command.args(arguments).current_dir(demo.folder()))
}

fn script(declarations: &str, body: &str) -> Demo {
    let locals = "local int I; local string S; local array<string> Texts;";
    let text = format!(
        "class Main extends Actor;\n{declarations}\nevent PostBeginPlay() {{ {locals}\n{body}\n}}"
    );
    Demo::new(&[("Main.uc", &text)])
}

#[track_caller]
fn assert_says(demo: &Demo, target: &str, status: i32, words: &str) {
    let Output { stdout, stderr, .. } =
        capped(demo, &["run", target, "--only", "warn,log"]).expect_status(status);
    assert!(stdout.contains(words) || stderr.contains(words), "no `{words}` in:\n{stdout}{stderr}");
}

#[test]
fn deep_nesting_is_refused() {
    for (declarations, body) in [
        (String::new(), format!("I = {}1{};", "(".repeat(MANY), ")".repeat(MANY))),
        (String::new(), format!("I = 1{};", " + 1".repeat(MANY))),
        (String::new(), "{".repeat(MANY)),
        (format!("var {}int{} X;", "array<".repeat(MANY), ">".repeat(MANY)), String::new()),
    ] {
        assert_says(&script(&declarations, &body), "Main.uc", 1, "more than 400 brackets");
    }
    assert_says(&script("", &format!("Log(0{});", " + 1".repeat(390))), "Main.uc", 0, "390");
}

#[test]
fn large_declarations_are_refused() {
    assert_says(&script("var int X[2000000000];", ""), "Main.uc", 1, "1 to 65535 elements");
    assert_says(&script(&" ".repeat(9 << 20), ""), "Main.uc", 2, "larger than 8 MB");
    let chain: String =
        (0..20_000).map(|at| format!("var int V{at}[ArrayCount(V{})];\n", at + 1)).collect();
    assert_says(&script(&chain, ""), "Main.uc", 1, "size must be known");

    let demo = script(&(0..12).map(|at| format!("var int V{at}[65535];")).collect::<String>(), "");
    for at in 0..400 {
        demo.write(format!("C{at}.uc"), format!("class C{at} extends Main;"));
    }
    assert_says(&demo, "Main.uc", 1, "take more than 128 MB");
}

#[test]
fn cycles_are_refused() {
    let demo = Demo::new(&[
        ("Main.uc", "class Main extends Other;"),
        ("Other.uc", "class Other extends Main;"),
    ]);
    assert_says(&demo, "Main.uc", 1, "is its own ancestor");

    let demo = Demo::new(&[("scenario.toml", "[[step]]\nat = 0\nexpect = 'true'")]);
    std::os::unix::fs::symlink(".", demo.folder().join("again")).unwrap();
    assert!(capped(&demo, &["test"]).expect_status(0).stdout.ends_with("1 passed, 0 failed\n"));
    std::os::unix::fs::symlink("Main.uc", demo.folder().join("Main.uc")).unwrap();
    assert_says(&demo, ".", 2, "cannot read Main.uc: Too many levels of symbolic links");
}

#[test]
fn a_script_that_hoards_strings_is_stopped() {
    assert_says(
        &script("", "for (S = \"x\"; true; S $= S);"),
        "Main.uc",
        0,
        "Out of script memory",
    );
    let long = "for (S = \"x\"; Len(S) < 1000000; S $= S);";
    let copies = format!("{long} while (true) Texts[Texts.Length] = I++ $ S;");
    assert_says(&script("", &copies), "Main.uc", 0, "Out of script memory");
    // Parts share their bytes, so these are no burden.
    let parts = format!(
        "{long} for (I = 0; I < 300000; I++) Texts[I] = Mid(S $ \"\", I); Log(Len(Texts[I - 1]));"
    );
    assert_says(&script("", &parts), "Main.uc", 0, "748577");
}

#[test]
fn a_script_that_spawns_for_ever_is_stopped() {
    let demo = script("", "while (true) Spawn(class'Info2');");
    demo.write("Info2.uc", "class Info2 extends Info;");
    assert_says(&demo, "Main.uc", 1, "hold more than 256 MB");
}

#[test]
fn so_is_one_whose_actors_all_collide() {
    assert_says(&script("", "while (true) Spawn(class'Pawn');"), "Main.uc", 0, "Runaway loop");
}

#[test]
fn scenarios_are_held_to_their_ranges() {
    let clients: String = (0..501).map(|at| format!("[[client]]\nname = 'c{at}'\n")).collect();
    for (text, words) in [
        ("tick_rate = 0", "write a number from 1 to 1000"),
        ("duration = nan", "`nan` is not a time"),
        (&format!("a = {}", "[".repeat(MANY)), "not valid toml"),
        (&clients, "at most 500 clients"),
    ] {
        let said =
            capped(&Demo::new(&[("scenario.toml", text)]), &["run", "."]).expect_status(1).stderr;
        assert!(said.to_lowercase().contains(words), "{said}");
    }
}
