//! Reads the editor's requests from standard input.
//!
//! That runs on a thread of its own, so that a request to pause can end a search that is under way.
//! A request that cannot be understood must still be answered, or the editor would wait for ever.

use std::io::{self, BufRead, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use emmy_dap_types::requests::{Command, Request};
use serde_json::{Value, json};

/// A request, or else its number and what is wrong with it.
pub type ReadRequest = Result<Request, (i64, String)>;

pub fn read_all(requests: &Sender<ReadRequest>, interrupt: &AtomicBool) {
    while let Some(mut message) = read_message(&mut io::stdin().lock()) {
        let number = message["seq"].as_i64().unwrap_or_default();
        if let Some(fields) = message.as_object_mut() {
            fields.entry("arguments").or_insert(json!({}));
        }
        let request: ReadRequest = serde_json::from_value(message)
            .map_err(|error| (number, format!("uscript cannot do that: {error}.")));
        if let Ok(Request { command: Command::Pause(_) | Command::Disconnect(_), .. }) = request {
            interrupt.store(true, Ordering::Relaxed);
        }
        _ = requests.send(request);
    }
    interrupt.store(true, Ordering::Relaxed);
}

/// Gives `None` at the end of the input, or if that is not in the protocol's form.
fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut length = None;
    for header in input.lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        if let Some(number) = header.strip_prefix("Content-Length:") {
            length = number.trim().parse().ok();
        }
    }
    let mut body = Vec::new();
    input.take(length?).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
