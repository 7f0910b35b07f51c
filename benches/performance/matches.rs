//! A deathmatch on the UT2004 that `USCRIPT_GAME` names, with three clients who run and fire.

use std::fmt::Write;

use crate::medians;
use crate::process::{timed, uscript};

const SECONDS: u32 = 600;

pub fn run() {
    let Some(game) = std::env::var_os("USCRIPT_GAME") else {
        println!("Set USCRIPT_GAME to the folder of UT2004's exported packages.");
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("Idle");
    std::fs::create_dir(&package).unwrap();
    std::fs::write(package.join("Idle.uc"), "class Idle extends Object;").unwrap();
    std::fs::write(package.join("start.toml"), "game = 'xDeathMatch'\nduration = 0").unwrap();
    std::fs::write(package.join("match.toml"), deathmatch()).unwrap();
    let [start, whole] = medians(3, |index| {
        let scenario = package.join(["start.toml", "match.toml"][index]);
        timed(
            uscript().arg("run").arg(scenario).arg("--engine").arg(&game).args(["--only", "warn"]),
        )
        .0
    });
    println!("`run` of a small mod starts in {start:.0} ms");
    let speed = f64::from(SECONDS) * 1000.0 / (whole - start);
    println!(
        "A match of {SECONDS} s takes {:.0} ms more: {speed:.0} times real time",
        whole - start
    );
}

/// Each player runs at and round the nearest other, and presses fire again every two seconds so as to come
/// back after a death. Nobody runs out of ammunition. The match has no limit, and must end with many
/// deaths.
fn deathmatch() -> String {
    let mut text = format!(
        "game = 'xDeathMatch'\noptions = ['GoalScore=0', 'TimeLimit=0']\nduration = {SECONDS}\n"
    );
    for (index, name) in ["alice", "bob", "carol"].into_iter().enumerate() {
        let place = format!("(X={},Y={},Z=50)", 400 * index, 300 * (index % 2));
        _ = writeln!(text, "[[actor]]\nclass = 'PlayerStart'\nproperties.Location = '{place}'");
        _ = writeln!(text, "[[client]]\nname = '{name}'");
    }
    for at in (2..SECONDS).step_by(2) {
        let refill = "local Weapon W; foreach DynamicActors(class'Weapon', W) W.MaxOutAmmo();";
        _ = writeln!(text, "[[step]]\nat = {at}\ndo = \"{refill}\"");
        let strafe = i64::from(at / 2 % 3) - 1;
        let keys = format!("aim = 'enemy', forward = 1, strafe = {strafe}, fire = true");
        for input in ["fire = false", &keys] {
            _ = writeln!(text, "[[step]]\nat = {at}\non = 'clients'\ninput = {{ {input} }}");
        }
    }
    text + &format!("[[step]]\nat = {SECONDS}\nexpect = 'alice.PlayerReplicationInfo.Deaths > 10'")
}
