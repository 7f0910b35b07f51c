//! `uscript lsp`: a language server for scripts and scenarios.
//!
//! This file speaks the protocol and decides when to analyse. `workspace` holds the open files and
//! finds the `project` of each, `outline` and `cursor` read the text at a place, and each other
//! module answers one kind of request.
//!
//! An edit inside a body is checked alone, at once. The whole project is analysed again when the
//! typing pauses. Completion and signature help work from the present text and the last analysis,
//! so they never wait. Other requests need exact places, and are held until the next analysis.

mod completion;
mod cursor;
mod declarations;
mod diagnostics;
mod fixes;
mod hover;
mod machines;
mod navigation;
mod outline;
mod positions;
mod project;
mod rename;
mod scenarios;
mod symbols;
mod workspace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use gen_lsp_types as lsp;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Failure, Outcome};
use workspace::{EditorSettings, Workspace};

/// How long the typing in a body must pause before the project is analysed again.
const TYPING_PAUSE: Duration = Duration::from_millis(200);

/// The requests that are answered from whatever analysis there is.
const QUICK_REQUESTS: [&str; 2] = ["textDocument/completion", "textDocument/signatureHelp"];

#[derive(clap::Args)]
pub struct LspArgs {
    /// Folders of packages to compile together, in place of those of the nearest scenario
    #[arg(value_name = "PATH")]
    packages: Vec<PathBuf>,
    /// The folder of a game's exported packages
    #[arg(long, value_name = "DIR")]
    engine: Option<PathBuf>,
    /// Has no effect. Some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

struct LanguageServer {
    connection: Connection,
    workspace: Workspace,
    /// The requests that wait for the next analysis.
    held: Vec<Request>,
}

pub fn serve(arguments: LspArgs) -> Outcome {
    let broken = |error| Failure::Usage(format!("the editor has broken the protocol: {error}"));
    let (connection, threads) = Connection::stdio();
    let start = connection.initialize(capabilities()).map_err(broken)?;
    let flags = EditorSettings { engine: arguments.engine, packages: arguments.packages };
    let mut workspace = Workspace::new(flags, &start)?;
    workspace.configure(&start["initializationOptions"]);
    let mut server = LanguageServer { connection, workspace, held: Vec::new() };
    while let Some(message) = server.next_message() {
        match message {
            Message::Request(request) => {
                if request.method == "shutdown" {
                    server.settle();
                }
                if server.connection.handle_shutdown(&request).map_err(broken)? {
                    break;
                }
                server.take_request(request);
            }
            Message::Notification(notification) => server.take_notification(notification),
            Message::Response(_) => {}
        }
    }
    drop(server);
    Ok(threads.join()?)
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": { "openClose": true, "change": 1, "save": true },
        "completionProvider": { "triggerCharacters": [".", "'"] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "inlayHintProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "semanticTokensProvider": {
            "full": true,
            "legend": {
                "tokenTypes": symbols::TOKEN_TYPES,
                "tokenModifiers": symbols::TOKEN_MODIFIERS,
            },
        },
    })
}

impl LanguageServer {
    /// Waits for a message. If none comes in time, it first brings the analyses up to date.
    fn next_message(&mut self) -> Option<Message> {
        if self.workspace.is_stale || !self.held.is_empty() {
            let pause = if self.workspace.is_patched { TYPING_PAUSE } else { Duration::ZERO };
            if let Ok(message) = self.connection.receiver.recv_timeout(pause) {
                return Some(message);
            }
            self.settle();
        }
        self.connection.receiver.recv().ok()
    }

    /// Brings the analyses up to date, and answers the requests that have waited for that.
    fn settle(&mut self) {
        if self.workspace.is_stale {
            self.survive(Workspace::analyse);
        }
        for request in std::mem::take(&mut self.held) {
            self.answer(request);
        }
    }

    /// Runs `work`, and sends the notifications that it has left. It gives `None` after a panic,
    /// whose message is on standard error, where editors keep a server's log.
    fn survive<T>(&mut self, work: impl FnOnce(&mut Workspace) -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut self.workspace)));
        for notification in std::mem::take(&mut self.workspace.outbox) {
            self.send(notification);
        }
        result.ok()
    }

    fn send(&self, message: impl Into<Message>) {
        // If the editor has gone, the next wait for a message ends the server.
        _ = self.connection.sender.send(message.into());
    }

    fn take_request(&mut self, request: Request) {
        let is_quick = QUICK_REQUESTS.contains(&request.method.as_str());
        if !self.workspace.is_stale || (is_quick && self.workspace.has_analyses()) {
            self.answer(request);
        } else {
            self.held.push(request);
        }
    }

    fn answer(&mut self, Request { id, method, params }: Request) {
        let bug = || (ErrorCode::InternalError, format!("`{method}` has met a bug in uscript"));
        let result = self.survive(|workspace| route(workspace, &method, params));
        self.send(match result.unwrap_or_else(|| Err(bug())) {
            Ok(value) => Response::new_ok(id, value),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn take_notification(&mut self, Notification { method, params }: Notification) {
        if method == "textDocument/didChange" {
            for request in std::mem::take(&mut self.held) {
                let code = ErrorCode::ContentModified as i32;
                self.send(Response::new_err(request.id, code, "the text has changed".to_owned()));
            }
        }
        self.survive(|workspace| notify(workspace, &method, params));
    }
}

/// A result, or why there is none.
type RequestResult = Result<Value, (ErrorCode, String)>;

fn route(workspace: &mut Workspace, method: &str, params: Value) -> RequestResult {
    match method {
        "textDocument/completion" => call(completion::complete, workspace, params),
        "textDocument/signatureHelp" => call(hover::signature_help, workspace, params),
        "textDocument/hover" => call(hover::hover, workspace, params),
        "textDocument/definition" => call(navigation::definition, workspace, params),
        "textDocument/references" => call(navigation::references, workspace, params),
        "textDocument/documentSymbol" => call(symbols::in_document, workspace, params),
        "workspace/symbol" => call(symbols::in_workspace, workspace, params),
        "textDocument/semanticTokens/full" => call(symbols::tokens, workspace, params),
        "textDocument/inlayHint" => call(machines::inlay_hints, workspace, params),
        "textDocument/codeAction" => call(fixes::quick_fixes, workspace, params),
        "textDocument/rename" => match rename::rename(workspace, parse(params)?) {
            Ok(edit) => Ok(json!(edit)),
            Err(why) => Err((ErrorCode::RequestFailed, why)),
        },
        _ => Err((ErrorCode::MethodNotFound, format!("there is no request `{method}`"))),
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    handler: fn(&Workspace, P) -> R,
    workspace: &Workspace,
    params: Value,
) -> RequestResult {
    Ok(json!(handler(workspace, parse(params)?)))
}

fn parse<P: DeserializeOwned>(params: Value) -> Result<P, (ErrorCode, String)> {
    serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

/// A notification has no answer, so one that is malformed is dropped.
fn notify(workspace: &mut Workspace, method: &str, params: Value) -> Option<()> {
    match method {
        "textDocument/didOpen" => {
            let file = parse::<lsp::DidOpenTextDocumentParams>(params).ok()?.text_document;
            workspace.open(file.uri, file.version, &file.text);
        }
        "textDocument/didChange" => {
            use lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument;
            let mut change = parse::<lsp::DidChangeTextDocumentParams>(params).ok()?;
            let file = change.text_document;
            if let TextDocumentContentChangeWholeDocument(whole) = change.content_changes.pop()? {
                workspace.change(&file.text_document_identifier.uri, file.version, &whole.text);
            }
        }
        "textDocument/didClose" => {
            let file = parse::<lsp::DidCloseTextDocumentParams>(params).ok()?.text_document;
            workspace.close(&file.uri);
        }
        "textDocument/didSave" | "workspace/didChangeWatchedFiles" => workspace.reread(),
        "workspace/didChangeConfiguration" => workspace.configure(&params["settings"]["uscript"]),
        _ => {}
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_goes_on_after_a_panic() {
        let (connection, editor) = Connection::memory();
        let Ok(workspace) = Workspace::new(EditorSettings::default(), &Value::Null) else {
            panic!("a temporary folder can be made");
        };
        let mut server = LanguageServer { connection, workspace, held: Vec::new() };
        assert!(server.survive::<()>(|_| panic!("a bug")).is_none());
        server.take_request(Request::new(
            1.into(),
            "workspace/symbol".to_owned(),
            json!({ "query": "" }),
        ));
        let Ok(Message::Response(response)) = editor.receiver.try_recv() else {
            panic!("no answer")
        };
        assert_eq!(response.response_result.ok(), Some(json!([])));
    }
}
