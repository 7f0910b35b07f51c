//! Deathmatches on the UT2004 that `USCRIPT_GAME` names, with three clients who run and fire.

use std::fmt::Write;

use crate::medians;
use crate::process::{timed, uscript};

const SECONDS: u32 = 600;
const START_SECONDS: u32 = 1;
const PLAYERS: [&str; 3] = ["alice", "bob", "carol"];

/// How hard the players fight.
#[derive(Clone, Copy, PartialEq)]
enum Pace {
    /// One attacks while the others stand, for two seconds each.
    InTurns,
    /// All attack all the time, and never run out of ammunition.
    AllAtOnce,
}

pub fn run() {
    let Some(game) = std::env::var_os("USCRIPT_GAME") else {
        println!("Set USCRIPT_GAME to the folder of UT2004's exported packages.");
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let package = folder.path().join("Idle");
    std::fs::create_dir(&package).unwrap();
    std::fs::write(package.join("Idle.uc"), "class Idle extends Object;").unwrap();
    // The first run ends once the clients have their worlds, and so has all the fixed costs.
    let runs = [
        (Pace::InTurns, START_SECONDS, 2),
        (Pace::InTurns, SECONDS, 2),
        (Pace::InTurns, SECONDS, 1),
        (Pace::AllAtOnce, SECONDS, 2),
        (Pace::AllAtOnce, SECONDS, 1),
    ];
    let [start, wholes @ ..]: [f64; 5] = medians(9, |index| {
        let path = package.join("match.toml");
        let (pace, seconds, threads) = runs[index];
        std::fs::write(&path, deathmatch(pace)).unwrap();
        let mut command = uscript();
        command.arg("run").arg(path).arg("--engine").arg(&game).args(["--only", "warn"]);
        command.args(["--duration", &seconds.to_string(), "--threads", &threads.to_string()]);
        timed(&mut command).0
    });
    println!("Compiling, and the first second with three clients: {start:.0} ms\n");
    println!("| the players fire | threads | the rest of {SECONDS} s | times real time |");
    println!("| --- | --- | --- | --- |");
    for (&(pace, _, threads), whole) in runs[1..].iter().zip(wholes) {
        let pace = if pace == Pace::InTurns { "in turns" } else { "all at once" };
        let rest = whole - start;
        let speed = f64::from(SECONDS - START_SECONDS) * 1000.0 / rest;
        println!("| {pace} | {threads} | {rest:.0} ms | {speed:.0} |");
    }
}

/// An attacker runs at or round the nearest other player. Each presses fire anew for each attack,
/// so as to come back after a death. The match has no limit, and must end with many deaths.
fn deathmatch(pace: Pace) -> String {
    let mut text = format!(
        "game = 'xDeathMatch'\noptions = ['GoalScore=0', 'TimeLimit=0']\nduration = {SECONDS}\n"
    );
    for (index, name) in PLAYERS.into_iter().enumerate() {
        let place = format!("(X={},Y={},Z=50)", 400 * index, 300 * (index % 2));
        _ = writeln!(text, "[[actor]]\nclass = 'PlayerStart'\nproperties.Location = '{place}'");
        _ = writeln!(text, "[[client]]\nname = '{name}'");
    }
    for round in 1..SECONDS / 2 {
        let mut step = |keys: &str| _ = writeln!(text, "[[step]]\nat = {}\n{keys}", 2 * round);
        step("on = 'clients'\ninput = { forward = 0, strafe = 0, fire = false }");
        let (attackers, way) = match pace {
            Pace::InTurns => (PLAYERS[round as usize % 3], round / 3 % 3),
            Pace::AllAtOnce => ("clients", round % 3),
        };
        let strafe = i64::from(way) - 1;
        step(&format!(
            "on = '{attackers}'\n\
             input = {{ aim = 'enemy', forward = 1, strafe = {strafe}, fire = true }}"
        ));
        if pace == Pace::AllAtOnce {
            step(
                "do = \"local Weapon W; foreach DynamicActors(class'Weapon', W) W.MaxOutAmmo();\"",
            );
        }
    }
    text + &format!("[[step]]\nat = {SECONDS}\nexpect = 'alice.PlayerReplicationInfo.Deaths > 10'")
}
