//! Running programs, and asking Linux how large they are.

use std::process::{Command, Stdio};
use std::time::Duration;

pub const USCRIPT: &str = env!("CARGO_BIN_EXE_uscript");

pub fn uscript() -> Command {
    Command::new(USCRIPT)
}

/// How many milliseconds a command takes, which must succeed, and what it prints.
pub fn timed(command: &mut Command) -> (f64, String) {
    let mut output = None;
    let millis = crate::millis(|| output = command.output().ok());
    let output = output.unwrap_or_else(|| panic!("cannot start {command:?}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    (millis, String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A line such as `VmRSS` of a process's status, in bytes. Not a number where there is no `/proc`.
pub fn size_of(process: u32, key: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix(key));
    line.and_then(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok())
        .map_or(f64::NAN, |size| size * 1024.0)
}

/// The most megabytes that a command is seen to take, with a look every two milliseconds.
pub fn peak_megabytes(command: &mut Command) -> f64 {
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak = f64::NAN;
    while child.try_wait().unwrap().is_none() {
        peak = peak.max(size_of(child.id(), "VmHWM"));
        std::thread::sleep(Duration::from_millis(2));
    }
    child.wait().unwrap();
    peak / 1e6
}
