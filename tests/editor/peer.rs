//! Talks to `uscript lsp` or `uscript dap` as an editor does: in JSON, with a header before each
//! message.

// Each program uses a part of this.
#![allow(dead_code)]

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

/// A server that is silent for this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Peer {
    pub process: Child,
    incoming: Receiver<Value>,
    last_id: u64,
    /// The messages that came while another was awaited.
    pub passed: Vec<Value>,
}

impl Peer {
    pub fn start(command: &mut Command) -> Peer {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                let length: usize = header["Content-Length:".len()..].trim().parse().unwrap();
                let mut body = vec![0; length + 2];
                output.read_exact(&mut body).unwrap();
                _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        Peer { process, incoming, last_id: 0, passed: Vec::new() }
    }

    pub fn send(&mut self, message: &Value) {
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.process.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.incoming.recv_timeout(PATIENCE).expect("the server answers");
            if is_wanted(&message) {
                return message;
            }
            self.passed.push(message);
        }
    }

    /// Starts a language server, and goes through its handshake.
    pub fn language_server(command: &mut Command, root: &Path, options: Value) -> Peer {
        let mut peer = Peer::start(command);
        let start =
            json!({ "capabilities": {}, "rootUri": uri(root), "initializationOptions": options });
        peer.request("initialize", start);
        peer.notify("initialized", json!({}));
        peer
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Gives the whole response of a language server.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.next_id();
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        self.wait_for(|message| message["id"] == id)
    }

    /// Opens a file with this text, and gives its diagnostics.
    pub fn open(&mut self, path: &Path, text: &str) -> Vec<Value> {
        let file = json!({ "uri": uri(path), "languageId": "", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": file }));
        self.diagnostics(path, 0)
    }

    /// Replaces the text of an open file, and gives the first diagnostics of the new text.
    pub fn change(&mut self, path: &Path, text: &str) -> Vec<Value> {
        let version = self.next_id();
        let file = json!({ "uri": uri(path), "version": version });
        let change = json!({ "textDocument": file, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", change);
        self.diagnostics(path, version)
    }

    fn diagnostics(&mut self, path: &Path, version: u64) -> Vec<Value> {
        let is_it =
            |it: &Value| it["params"]["uri"] == uri(path) && it["params"]["version"] == version;
        self.wait_for(is_it)["params"]["diagnostics"].as_array().unwrap().clone()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // A server ends when its input does.
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}

pub fn uri(path: &Path) -> String {
    gen_lsp_types::Uri::from_file_path(path).unwrap().to_string()
}

/// The protocol's position of an offset in `text`.
pub fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let line = before.rsplit('\n').next().unwrap();
    json!({ "line": before.matches('\n').count(), "character": line.encode_utf16().count() })
}
