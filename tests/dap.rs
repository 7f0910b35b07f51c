//! `uscript dap`, as an editor uses it, on the door of `editor/`.

#![cfg(all(feature = "dap", feature = "lsp"))]

mod common;
#[path = "editor/peer.rs"]
mod peer;

use common::Demo;
use peer::Peer;
use serde_json::{Value, json};

const DOOR: &str = include_str!("editor/Door.uc");
const SCENARIO: &str = include_str!("editor/scenario.toml");

struct Session {
    peer: Peer,
    demo: Demo,
    /// The latest `stopped` event, and the innermost frame there.
    stop: Value,
    frame: Value,
}

impl Session {
    fn launch(more_steps: &str) -> Session {
        let demo = Demo::new(&[
            ("Door.uc", DOOR),
            ("scenario.toml", &format!("{SCENARIO}\n{more_steps}")),
        ]);
        let peer = Peer::start(&mut demo.command(&["dap"]));
        let mut session = Session { peer, demo, stop: Value::Null, frame: Value::Null };
        session.ask("initialize", json!({ "adapterID": "uscript" }));
        assert_eq!(session.ask("launch", json!({ "scenario": "scenario.toml" })), Value::Null);
        session.ask("setExceptionBreakpoints", json!({ "filters": ["fault", "expect"] }));
        session
    }

    /// Starts with a breakpoint on the line that has `code`, and gives the first stop.
    fn run_to(&mut self, code: &str, condition: &str) -> String {
        assert_eq!(self.break_at(&[code], condition)[0]["verified"], true);
        let stop = self.go("configurationDone");
        self.break_at(&[], "");
        stop
    }

    fn break_at(&mut self, codes: &[&str], condition: &str) -> Value {
        let line_of = |code: &str| DOOR.lines().position(|line| line.contains(code)).unwrap() + 1;
        let list: Vec<Value> =
            codes.iter().map(|it| json!({ "line": line_of(it), "condition": condition })).collect();
        let source = json!({ "path": self.demo.folder().join("Door.uc") });
        self.ask("setBreakpoints", json!({ "source": source, "breakpoints": list }))["breakpoints"]
            .take()
    }

    /// The body of the response, or else its message.
    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let seq = self.peer.next_id();
        self.peer.send(
            &json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments }),
        );
        let mut response = self.peer.wait_for(|it| it["request_seq"] == seq);
        let part = if response["success"] == true { "body" } else { "message" };
        response[part].take()
    }

    fn go(&mut self, command: &str) -> String {
        let thread = self.stop.get("threadId").map(|id| json!({ "threadId": id }));
        self.ask(command, thread.unwrap_or_default());
        self.next_stop()
    }

    /// The machine, the time and the statement of the next stop.
    fn next_stop(&mut self) -> String {
        let mut event =
            self.peer.wait_for(|it| it["event"] == "stopped" || it["event"] == "exited");
        if event["event"] == "exited" {
            return format!("exit {}", event["body"]["exitCode"]);
        }
        self.stop = event["body"].take();
        let thread = self.stop["threadId"].as_u64().unwrap() as usize;
        self.frame = self.ask("stackTrace", json!({ "threadId": thread }))["stackFrames"][0].take();
        let time = self.frame["name"].as_str().unwrap().rsplit(' ').nth(1).unwrap();
        let text = self.frame["source"]["path"]
            .as_str()
            .map(|path| std::fs::read_to_string(path).unwrap());
        let number = |key: &str| self.frame[key].as_u64().unwrap() as usize - 1;
        let code = text.map(|text| {
            let line: Vec<u16> = text.lines().nth(number("line")).unwrap().encode_utf16().collect();
            String::from_utf16_lossy(&line[number("column")..])
        });
        format!("{} {time} {}", ["server", "alice", "bob"][thread - 1], code.unwrap_or_default())
    }

    fn scope(&mut self, name: &str) -> Value {
        let scopes = self.ask("scopes", json!({ "frameId": self.frame["id"] }))["scopes"].take();
        let scope = scopes.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        scope["variablesReference"].clone()
    }

    fn variables(&mut self, scope: &str) -> Vec<String> {
        let reference = self.scope(scope);
        let list =
            self.ask("variables", json!({ "variablesReference": reference }))["variables"].take();
        let say = |it: &Value| {
            format!("{} = {}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap())
        };
        list.as_array().unwrap().iter().map(say).collect()
    }

    fn evaluate(&mut self, expression: &str) -> String {
        let answer =
            self.ask("evaluate", json!({ "expression": expression, "frameId": self.frame["id"] }));
        answer.get("result").unwrap_or(&answer).as_str().unwrap().to_owned()
    }

    fn watch(&mut self, name: &str) {
        let reference = self.scope("Self");
        let info = self
            .ask("dataBreakpointInfo", json!({ "variablesReference": reference, "name": name }));
        self.ask("setDataBreakpoints", json!({ "breakpoints": [{ "dataId": info["dataId"] }] }));
    }
}

#[test]
fn steps_go_in_over_out_and_back() {
    let mut session = Session::launch("");
    assert!(session.run_to("Grüße", "").starts_with("server 1.000 Log("));
    assert_eq!(session.go("next"), "server 1.000 Visits = Sum(Visits, 1);");
    assert_eq!(session.go("stepIn"), "server 1.000 Total = First + Second;");
    assert_eq!(session.go("next"), "server 1.000 return Total;");
    assert_eq!(session.variables("Locals"), ["First = 0", "Second = 1", "Total = 1"]);
    assert_eq!(session.evaluate("Total * 10 + Gate.Visits"), "10");
    let stack = session.ask("stackTrace", json!({ "threadId": 1 }));
    assert_eq!(stack["stackFrames"][1]["name"], "Door.Trigger (Gate, 1.000 s)");
    assert_eq!(session.go("stepBack"), "server 1.000 Total = First + Second;");
    assert_eq!(session.evaluate("Total"), "0");
    assert_eq!(session.go("stepOut"), "server 1.000 ClientGreet(10);");
    assert_eq!(session.go("stepBack"), "server 1.000 Visits = Sum(Visits, 1);");
    assert_eq!(session.go("continue"), "exit 0");
}

#[test]
fn a_step_in_state_code_goes_across_a_sleep() {
    let mut session = Session::launch("");
    assert_eq!(session.run_to("Sleep(", ""), "server 1.000 Sleep(Delay);");
    assert_eq!(session.go("next"), "server 1.600 Log(\"open\");");
    assert_eq!(session.go("stepBack"), "server 1.000 Sleep(Delay);");
    session.break_at(&["Mood = "], "");
    assert_eq!(session.go("continue"), "server 1.260 Mood = MOOD_Wild;");
    let expected = [
        "State = Opening",
        "State code = goes on in 0.340 s",
        "Timer = due in 0.240 s, and then every 0.25 s",
    ];
    assert_eq!(session.variables("State and timer"), expected);
}

#[test]
fn a_breakpoint_can_have_a_condition_and_a_machine() {
    let mut session = Session::launch("");
    assert_eq!(session.break_at(&["greeted"], "on carol")[0]["verified"], false);
    assert!(
        session
            .run_to("greeted", "on alice: Warmth == 20 && Level.TimeSeconds > 2")
            .starts_with("alice 3.060")
    );
    session.break_at(&["greeted"], "on bob");
    assert!(
        session.go("reverseContinue").starts_with("server 1.000 Log(\"Grüße"),
        "it ends at the start"
    );
    assert_eq!(session.stop["reason"], "entry");
    session.break_at(&["greeted"], "Warmt > 1");
    session.go("continue");
    assert!(session.stop["text"].to_string().contains("Warmt"));
}

#[test]
fn one_scope_shows_the_actor_on_every_machine() {
    let mut session = Session::launch("[[step]]\nat = 3.1\non = 'alice'\ndo = 'Gate.Sum(1);'");
    session.run_to("return Total", "on alice");
    let rows = session.variables("Every machine");
    assert_eq!(
        rows[..3],
        ["on server = state Opening", "on alice = state None", "on bob = state None"]
    );
    assert_eq!(rows[3..5], ["Visits = server: 2 | alice: 2 | bob: 1", "Secret = all: 0"]);
    let threads = session.ask("threads", Value::Null);
    assert_eq!(threads["threads"][2], json!({ "id": 3, "name": "bob" }));
    session.frame = session.ask("stackTrace", json!({ "threadId": 3 }))["stackFrames"][0].take();
    assert_eq!(session.evaluate("Gate.Visits"), "1");
}

#[test]
fn a_fault_and_a_failed_expect_stop_the_run() {
    let steps = "[[step]]\nat = 2\non = 'alice'\ndo = 'Gate.ServerKnock();'\n\
        [[step]]\nat = 2.5\non = 'bob'\nexpect = 'Gate.Visits == 7'";
    let mut session = Session::launch(steps);
    assert!(session.go("configurationDone").starts_with("server 2.060 Twin"));
    assert!(session.stop["text"].to_string().contains("Accessed None 'Twin'"));
    session.evaluate(":sender");
    assert_eq!(session.next_stop(), "alice 2.000 ServerKnock();'");
    session.ask("setExceptionBreakpoints", json!({ "filters": ["expect"] }));
    assert_eq!(session.go("continue"), "bob 2.500 Gate.Visits == 7'");
    assert_eq!(session.evaluate("Gate.Visits"), "1");
    assert_eq!(session.go("continue"), "exit 1");
}

#[test]
fn a_data_breakpoint_run_backwards_finds_the_last_write() {
    let mut session = Session::launch("");
    assert!(session.run_to("\"open\"", "Visits == 2").starts_with("server 3.600"));
    session.watch("Visits");
    assert_eq!(session.go("reverseContinue"), "server 3.000 Visits = Sum(Visits, 1);");
    assert_eq!(session.stop["text"], "`Gate.Visits` has been changed by this statement: 1 to 2");
    assert_eq!(session.go("reverseContinue"), "server 1.000 Visits = Sum(Visits, 1);");
}

#[test]
fn a_call_or_a_value_leads_to_the_line_that_sent_it() {
    for warmth in [10, 20] {
        let mut session = Session::launch("");
        assert!(
            session.run_to("greeted", &format!("Warmth == {warmth}")).starts_with("alice 1.060")
        );
        session.evaluate(":sender");
        assert_eq!(session.next_stop(), format!("server 1.000 ClientGreet({warmth});"));
    }
    // At 3.1 s the server's second change is still on its way to Bob.
    let mut session = Session::launch("[[step]]\nat = 3.1\non = 'bob'\ndo = 'Gate.Sum(1);'");
    session.run_to("return Total", "on bob");
    session.evaluate(":sender Visits");
    assert_eq!(session.next_stop(), "server 1.000 Visits = Sum(Visits, 1);");
    assert_eq!(session.evaluate(":sender"), "No other machine has sent anything that leads here.");
}

#[test]
fn debugging_does_not_change_the_trace() {
    let mut session = Session::launch("[[step]]\nat = 3.5\ndo = 'Log(Rand(1000) @ Gate.Visits);'");
    session.run_to("return Total", "Rand(5) >= 0 && Sum(++Visits) > 0");
    for command in ["stepOut", "stepIn", "stepBack", "next", "reverseContinue", "next"] {
        assert_eq!(session.evaluate("Rand(9) < 9 && Destroy()"), "True");
        session.go(command);
    }
    assert_eq!(session.go("continue"), "exit 0");
    let printed = session.peer.passed.iter().filter(|it| it["body"]["category"] == "stdout");
    let printed: String = printed.flat_map(|it| it["body"]["output"].as_str()).collect();
    let plain = session.demo.run(&["run", "scenario.toml"]).stdout;
    assert!(plain.contains("greeted 20"));
    assert_eq!(
        Vec::from_iter(printed.split_whitespace()),
        Vec::from_iter(plain.split_whitespace())
    );
}

#[test]
fn a_second_launch_sends_its_trace_from_the_start() {
    let mut session = Session::launch("");
    assert_eq!(session.go("configurationDone"), "exit 0");
    session.demo.write("scenario.toml", "[[step]]\nat = 1\ndo = 'Log(\"anew\");'");
    session.ask("launch", json!({ "scenario": "scenario.toml" }));
    assert_eq!(session.go("configurationDone"), "exit 0");
    assert!(session.peer.passed.iter().any(|it| it["body"]["output"].to_string().contains("anew")));
}

#[test]
fn a_launch_that_cannot_work_says_why() {
    let mut session = Session::launch("");
    assert!(session.ask("juggle", json!({})).to_string().contains("cannot do that"));
    session.demo.write("Door.uc", DOOR.replace("return Total", "return Totl"));
    assert!(
        session.ask("launch", json!({ "scenario": "." })).to_string().contains("Door.uc:28:12")
    );
    assert!(
        session.ask("launch", json!({ "program": "." })).to_string().contains("needs `scenario`")
    );
}
