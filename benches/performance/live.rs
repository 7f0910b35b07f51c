//! A real server and 64 real clients on loopback, for a minute.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::in_project;
use crate::process::{USCRIPT, size_of, uscript};

const CLIENTS: usize = 64;

pub fn run() {
    println!(
        "| each actor changes | server's ticks, of 3,000 | changes that the worst client saw | \
         server's MB, every 10 s | server's CPU time a tick |"
    );
    println!("| --- | --- | --- | --- | --- |");
    for period in [5, 2, 1] {
        play(period);
    }
}

/// Each of the 1,000 actors changes once in `period` ticks, and all are relevant to everyone.
fn play(period: u32) {
    let folder = tempfile::tempdir().unwrap();
    let scenario = folder.path().join("scenario.toml");
    let package = in_project("benches/scripts/Stadium");
    let meter = format!("[[actor]]\nclass = 'Meter'\nproperties = {{ Period = {period} }}");
    std::fs::write(
        &scenario,
        format!("packages = ['{}']\nduration = 72\n{meter}", package.display()),
    )
    .unwrap();
    let start = |command: &mut Command| {
        command
            .arg(&scenario)
            .args(["--only", "log"])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let arguments = ["server", "--listen", "127.0.0.1:0", "--max-clients", &CLIENTS.to_string()];
    let mut server = start(uscript().args(arguments).stderr(Stdio::piped()));
    let mut news = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address =
        news.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned())).unwrap();
    // They stand for other machines, so they give way to the server.
    let client = |number: usize| {
        let arguments = [
            "-n",
            "19",
            USCRIPT,
            "client",
            "--connect",
            &address,
            "--name",
            &format!("player{number}"),
        ];
        start(Command::new("nice").args(arguments).stderr(Stdio::null()))
    };
    let clients: Vec<Child> = (0..CLIENTS).map(client).collect();

    let mut sizes = Vec::new();
    let mut cpu_times = Vec::new();
    for _ in 0..7 {
        std::thread::sleep(Duration::from_secs(10));
        sizes.push(format!("{:.1}", size_of(server.id(), "VmRSS") / 1e6));
        cpu_times.push(cpu_millis(server.id()));
    }
    let fewest = clients.into_iter().map(reading).min().unwrap();
    let dropped: Vec<String> = news.filter(|line| line.starts_with("dropped")).collect();
    assert!(dropped.is_empty(), "{dropped:?}");
    let rate = 50 / period;
    let changes = 3000 / period;
    let ticks = reading(server);
    let cpu_time = (cpu_times[6] - cpu_times[0]) / f64::from(ticks);
    println!(
        "| {rate} times a second | {ticks} | {fewest} of {changes} | {} | {cpu_time:.1} ms |",
        sizes.join(", ")
    );
}

/// How long all threads of a process have been on a core so far, the kernel's work included.
fn cpu_millis(process: u32) -> f64 {
    let mut nanoseconds = 0.0;
    for thread in std::fs::read_dir(format!("/proc/{process}/task")).unwrap() {
        let counts = std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
        nanoseconds += counts.split_whitespace().next().unwrap().parse::<f64>().unwrap();
    }
    nanoseconds / 1e6
}

/// Waits for a process to end, and gives the number that its `Meter` has logged.
fn reading(process: Child) -> u32 {
    let output = process.wait_with_output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}");
    printed
        .split_whitespace()
        .last()
        .and_then(|number| number.parse().ok())
        .expect("it logs at 70 s")
}
