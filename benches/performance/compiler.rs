//! `check` on made-up packages of two sizes, and on the game that `USCRIPT_GAME` names. Also how
//! soon a small mod runs on that game.

use std::fmt::Write;
use std::path::Path;

use crate::process::{peak_megabytes, timed, uscript};
use crate::{medians, millis};

const CLASSES: usize = 300;
const FUNCTIONS_PER_CLASS: usize = 10;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let packages = ["Small", "Large"].map(|name| folder.path().join(name));
    let lines = [write_package(&packages[0], CLASSES), write_package(&packages[1], 10 * CLASSES)];
    let [small, large] = medians(5, |index| timed(uscript().arg("check").arg(&packages[index])).0);
    println!("`check` of {} lines: {small:.0} ms", lines[0]);
    println!(
        "`check` of {} lines: {large:.0} ms, which is {:.1} times as long",
        lines[1],
        large / small
    );

    let Some(game) = std::env::var_os("USCRIPT_GAME") else {
        println!("Set USCRIPT_GAME to a folder of exported packages to time that too.");
        return;
    };
    // A real game has errors, so any status will do but that of unreadable input.
    let [time] = medians(5, |_| {
        millis(|| {
            assert_ne!(uscript().arg("check").arg(&game).output().unwrap().status.code(), Some(2))
        })
    });
    println!(
        "`check` of the game: {time:.0} ms, in {:.0} MB",
        peak_megabytes(uscript().arg("check").arg(&game))
    );
    start_up(folder.path(), Path::new(&game));
}

/// Times a whole `run` of one actor that greets and does nothing more.
fn start_up(folder: &Path, game: &Path) {
    let script = folder.join("Greeter/Greeter.uc");
    std::fs::create_dir(folder.join("Greeter")).unwrap();
    let text = "class Greeter extends Actor;\nevent PostBeginPlay() { Log(\"Hello\"); }";
    std::fs::write(&script, text).unwrap();
    let [time] = medians(15, |_| {
        let (time, printed) = timed(uscript().arg("run").arg(&script).arg("--engine").arg(game));
        assert!(printed.contains("Hello"), "{printed}");
        time
    });
    println!("`run` of a small mod on the game: {time:.0} ms");
}

/// Writes a tree of actor classes that call each other. Gives the number of lines.
fn write_package(folder: &Path, classes: usize) -> usize {
    std::fs::create_dir(folder).unwrap();
    let mut lines = 0;
    for number in 0..classes {
        let parent =
            if number == 0 { "Actor".to_owned() } else { format!("Part{}", (number - 1) / 8) };
        let other = number * 7 % classes;
        let mut text = format!(
            "class Part{number} extends {parent};\nvar int Count{number};\n\
             var Part{other} Link{number};\n"
        );
        for function in 0..FUNCTIONS_PER_CLASS {
            _ = write!(
                text,
                "simulated function float Work{number}_{function}(int Times, Vector From)\n\
                 {{\n    local int I;\n\
                 for (I = 0; I < Times; I++)\n        Count{number} += I * {function};\n\
                 if (Link{number} != None && Times > 0)\n        \
                 return Link{number}.Work{other}_{function}(Times - 1, From);\n\
                 Log(\"done\" @ Name @ Count{number});\n    return VSize(From - Location);\n}}\n"
            );
        }
        _ = write!(
            text,
            "state Idle{number}\n{{\nBegin:\n    Sleep(1);\n}}\n\
             defaultproperties\n{{\n    Count{number}=5\n}}\n"
        );
        std::fs::write(folder.join(format!("Part{number}.uc")), &text).unwrap();
        lines += text.lines().count();
    }
    lines
}
