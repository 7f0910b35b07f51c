//! A running `uscript` that a test types into and waits on. It is killed when dropped.

// Each test program uses a part of this.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::common::{Demo, Output};

/// How long a wait may take before the test fails. Nothing should come near it.
pub const PATIENCE: Duration = Duration::from_secs(40);

pub struct Process {
    child: Child,
    lines: Receiver<Line>,
    seen: Vec<Line>,
}

/// A line that the process has printed.
struct Line {
    text: String,
    is_stdout: bool,
    /// A wait has been given this line, so no later one is.
    is_claimed: bool,
}

fn forward(stream: impl Read + Send + 'static, is_stdout: bool, lines: Sender<Line>) {
    std::thread::spawn(move || {
        for text in BufReader::new(stream).lines() {
            if lines.send(Line { text: text.unwrap(), is_stdout, is_claimed: false }).is_err() {
                break;
            }
        }
    });
}

impl Process {
    pub fn start(command: &mut Command) -> Process {
        Process::start_into(command, Stdio::piped())
    }

    /// Standard output goes to `stdout`, and is read here only if that is [`Stdio::piped`].
    pub fn start_into(command: &mut Command, stdout: impl Into<Stdio>) -> Process {
        let mut child =
            command.stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        if let Some(stdout) = child.stdout.take() {
            forward(stdout, true, sender.clone());
        }
        forward(child.stderr.take().unwrap(), false, sender);
        Process { child, lines, seen: Vec::new() }
    }

    /// Waits for a line with `text` that no earlier wait has claimed, and gives what follows the
    /// text.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.claim_line(|line| line.contains(text)).split_once(text).unwrap().1.to_owned()
    }

    #[track_caller]
    fn claim_line(&mut self, is_wanted: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let mut unclaimed = self.seen.iter_mut().filter(|line| !line.is_claimed);
            if let Some(line) = unclaimed.find(|line| is_wanted(&line.text)) {
                line.is_claimed = true;
                return line.text.clone();
            }
            assert!(
                self.read(deadline),
                "it ended without that line:\n{}{}",
                self.text(true),
                self.text(false)
            );
        }
    }

    /// Takes one more line. False if there will be none.
    #[track_caller]
    fn read(&mut self, deadline: Instant) -> bool {
        match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => self.seen.push(line),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => {
                panic!("waited in vain:\n{}{}", self.text(true), self.text(false))
            }
        }
        true
    }

    /// All that has been read so far of standard output, or else of standard error.
    pub fn text(&self, of_stdout: bool) -> String {
        self.seen
            .iter()
            .filter(|line| line.is_stdout == of_stdout)
            .map(|line| format!("{}\n", line.text))
            .collect()
    }

    pub fn type_line(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    #[track_caller]
    pub fn value_of(&mut self, expression: &str) -> String {
        self.type_line(expression);
        self.claim_line(|line| line.starts_with("= "))["= ".len()..].to_owned()
    }

    pub fn end_input(&mut self) {
        self.child.stdin = None;
    }

    /// Sends a signal, named as in `INT`.
    pub fn signal(&self, name: &str) {
        let sent =
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status();
        assert!(sent.unwrap().success());
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub fn finish(mut self) -> Output {
        let deadline = Instant::now() + PATIENCE;
        while self.read(deadline) {}
        let (stdout, stderr) = (self.text(true), self.text(false));
        assert!(!stderr.contains("panicked"), "{stderr}");
        Output {
            status: self.child.wait().unwrap().code().expect("no signal ends it"),
            stdout,
            stderr,
        }
    }

    /// Presses Ctrl-C, which must end it well.
    #[track_caller]
    pub fn interrupt(self) -> Output {
        self.signal("INT");
        self.finish().expect_status(0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub fn command(demo: &Demo, fixed: &[&str], flags: &[&str]) -> Command {
    let mut command = demo.command(&[fixed, flags].concat());
    command.env_remove("USCRIPT_PASSWORD");
    command
}

/// A server on a free port, and its address.
pub fn serve(demo: &Demo, flags: &[&str]) -> (Process, String) {
    let mut server = Process::start(&mut command(demo, &["server", ".", "--listen", "0"], flags));
    let address = server.wait_for("listening on ");
    (server, address)
}

pub fn client(demo: &Demo, address: &str, name: &str, flags: &[&str]) -> Command {
    command(demo, &["client", ".", "--connect", address, "--name", name], flags)
}

/// A client that is in the game, and stays.
pub fn join(demo: &Demo, address: &str, name: &str, flags: &[&str]) -> Process {
    let mut client = Process::start(client(demo, address, name, flags).arg("--forever"));
    client.wait_for("joined ");
    client
}
