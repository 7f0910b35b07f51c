//! `uscript lsp`, as an editor uses it. In a text here, `§` marks the cursor.

#![cfg(feature = "lsp")]

mod common;
#[path = "editor/peer.rs"]
mod peer;

use std::path::PathBuf;

use common::Demo;
use peer::{Peer, position, uri};
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use serde_json::{Value, json};

const DOOR: &str = include_str!("editor/Door.uc");
const SCENARIO: &str = include_str!("editor/scenario.toml");
const HATCH: &str = "class Hatch extends Door;\n\n\
    simulated function int Sum(int A, optional int B)\n\
    {\n    return Super.Sum(A, B) + Visits;\n}\n";

/// An editor with one file open.
struct Editor {
    peer: Peer,
    demo: Demo,
    path: PathBuf,
    text: String,
}

impl Editor {
    fn new() -> Editor {
        let files = [("Door.uc", DOOR), ("Hatch.uc", HATCH), ("scenario.toml", SCENARIO)];
        Editor::on(Demo::new(&files), &["lsp"], Value::Null, "Door.uc")
    }

    fn on(demo: Demo, arguments: &[&str], options: Value, file: &str) -> Editor {
        let peer = Peer::language_server(&mut demo.command(arguments), &demo.folder(), options);
        let mut editor = Editor { peer, demo, path: PathBuf::new(), text: String::new() };
        editor.open(file, &editor.demo.read(file));
        editor
    }

    fn open(&mut self, file: &str, text: &str) -> Vec<String> {
        (self.path, self.text) = (self.demo.folder().join(file), text.to_owned());
        summaries(&self.peer.open(&self.path, text))
    }

    /// Changes the text, and gives the first diagnostics that come.
    fn set(&mut self, text: &str) -> Vec<String> {
        self.text = text.to_owned();
        summaries(&self.peer.change(&self.path, text))
    }

    /// Asks about the place in the present text that `marked` quotes.
    fn ask(&mut self, method: &str, marked: &str, more: Value) -> Value {
        let (before, after) = marked.split_once('§').unwrap();
        let offset = self.text.find(&format!("{before}{after}")).expect(marked) + before.len();
        self.ask_at(method, offset, more)
    }

    fn ask_at(&mut self, method: &str, offset: usize, mut params: Value) -> Value {
        let at = position(&self.text, offset);
        params["textDocument"] = json!({ "uri": uri(&self.path) });
        params["range"] = params.get("range").cloned().unwrap_or(json!({ "start": at, "end": at }));
        params["position"] = at;
        let mut response = self.peer.request(&format!("textDocument/{method}"), params);
        response.get("error").cloned().unwrap_or(response["result"].take())
    }

    fn hover(&mut self, marked: &str) -> String {
        self.ask("hover", marked, json!({}))["contents"]["value"].as_str().expect(marked).to_owned()
    }

    fn definition(&mut self, marked: &str) -> String {
        place(&self.ask("definition", marked, json!({})))
    }

    /// Types `marked` in place of `old`, and gives the words that are offered.
    fn offers(&mut self, base: &str, old: &str, marked: &str) -> Vec<String> {
        let text = base.replacen(old, marked, 1);
        self.set(&text.replace('§', ""));
        let list = self.ask_at("completion", text.find('§').expect(old), json!({}));
        let word = |item: &Value| {
            item.get("insertText").unwrap_or(&item["label"]).as_str().unwrap().to_owned()
        };
        list["items"].as_array().unwrap().iter().map(word).collect()
    }
}

fn summaries(diagnostics: &[Value]) -> Vec<String> {
    diagnostics
        .iter()
        .map(|it| format!("{} {}", start(&it["range"]), it["code"].as_str().unwrap()))
        .collect()
}

/// `LINE:CHARACTER`, both from 0.
fn start(range: &Value) -> String {
    format!("{}:{}", range["start"]["line"], range["start"]["character"])
}

fn place(location: &Value) -> String {
    let file = location["uri"].as_str().unwrap_or_default().rsplit('/').next().unwrap();
    format!("{file}:{}", start(&location["range"]))
}

/// `text` after the edits that are for its file.
fn edited(text: &str, edits: &Value) -> String {
    let mut lines: Vec<Vec<u16>> = text.split('\n').map(|it| it.encode_utf16().collect()).collect();
    for edit in edits.as_array().unwrap().iter().rev() {
        let number = |end: &str, part: &str| edit["range"][end][part].as_u64().unwrap() as usize;
        let new = edit["newText"].as_str().unwrap().encode_utf16();
        lines[number("start", "line")]
            .splice(number("start", "character")..number("end", "character"), new);
    }
    lines.iter().map(|line| String::from_utf16(line).unwrap()).collect::<Vec<_>>().join("\n")
}

#[test]
fn diagnostics_follow_the_unsaved_text() {
    let mut editor = Editor::new();
    assert_eq!(
        editor.set(&DOOR.replace("= Sum(Visits", "= Sum(Visitz")),
        ["32:34 unknown-variable"]
    );
    assert_eq!(editor.set(DOOR), [""; 0]);
    let broken = DOOR.replace("Twin.Secret = 1;", "Twin.Secret = ;");
    assert_eq!(
        editor.set(&broken.replace("Door Twin", "Dor Twin")),
        ["8:4 unknown-type", "45:18 syntax"]
    );
    // An edit in a body moves the diagnostics below it.
    let moved = broken.replace("Door Twin", "Dor Twin").replace("return Total", "\nreturn Totl");
    assert_eq!(editor.set(&moved), ["28:7 unknown-variable", "8:4 unknown-type", "46:18 syntax"]);
    assert_eq!(
        editor.open("New.uc", "class New extends Hatch;\nvar Nothing It;"),
        ["1:4 unknown-type"]
    );
}

#[test]
fn a_changed_declaration_shows_in_other_files_until_it_is_closed() {
    let mut editor = Editor::new();
    let hatch = uri(&editor.demo.folder().join("Hatch.uc"));
    let next = |peer: &mut Peer| {
        let message = peer.wait_for(|it| it["params"]["uri"] == hatch);
        summaries(message["params"]["diagnostics"].as_array().unwrap())
    };
    editor.set(&DOOR.replace("Visits", "Guests"));
    assert_eq!(next(&mut editor.peer), ["4:29 unknown-variable"]);
    editor
        .peer
        .notify("textDocument/didClose", json!({ "textDocument": { "uri": uri(&editor.path) } }));
    assert_eq!(next(&mut editor.peer), [""; 0]);
}

#[test]
fn completion_offers_what_can_stand_there() {
    let mut editor = Editor::new();
    let cases = [
        ("Twin.Secret = 1;", "Twin.Twin.Vis§", "Visits", "Total"),
        ("Twin.Secret = 1;", "if (Door(Owner).Twin.Location.§", "X", "Visits"),
        ("Twin.Secret = 1;", "class'Door'.default.De§", "Delay", "Destroy"),
        ("Twin.Secret = 1;", "class<Door>(Class).§", "static", "Delay"),
        ("Twin.Secret = 1;", "Mood = EMood.§", "MOOD_Calm", "Mood"),
        ("Twin.Secret = 1;", "Twin  .def§", "default", "Twin"),
        ("Twin.Secret = 1;", "Super(Object).§", "Rand", "Trigger"),
        ("Twin.Secret = 1;", "Super.T§", "Trigger", "Twin"),
        ("Twin.Secret = 1;", "Spawn(class'Ha§", "Hatch", "Door"),
        ("Twin.Secret = 1;", "GotoState('§", "Opening", "Begin"),
        ("Twin.Secret = 1;", "GotoState('Opening', '§", "Wide", "Opening"),
        ("Twin.Secret = 1;", "local Pawn Guest, Host; Host.Heal§", "Health", "Host"),
        ("Twin.Secret = 1;", "Mood = MOOD_W§", "MOOD_Wild", "MOOD_Calm"),
        ("return Total;", "return T§", "Total", "First"),
        ("return Total;", "return Sec§", "Second", "Sum"),
        ("Log(\"open\");", "goto('§", "Wide", "Opening"),
        ("Delay=0.6", "Mo§", "Mood", "Move"),
        ("Delay=0.6", "Mood=§", "MOOD_Wild", "Mood"),
        ("Visits, ClientGreet", "Visits, Mo§", "Mood", "Visits"),
        ("// Adds up two numbers.", "function Touc§", "Touch(Actor Other)", "Sum"),
        ("// Adds up two numbers.", "Touc§", "function Touch(Actor Other)", "Sum"),
        ("extends Actor", "extends Paw§", "Pawn", "Door"),
    ];
    for (old, marked, wanted, unwanted) in cases {
        let words = editor.offers(DOOR, old, marked);
        assert!(words.iter().any(|it| it == wanted), "{marked}: {words:?}");
        assert!(words.iter().all(|it| it != unwanted), "{marked}: {words:?}");
        editor.set(DOOR);
    }
    assert_eq!(editor.offers(DOOR, "\"open\"", "\"Vis§\""), [""; 0]);
}

#[test]
fn hover_and_signature_help_describe_a_declaration() {
    let mut editor = Editor::new();
    assert_eq!(
        editor.hover("= S§um("),
        "~~~unrealscript\nsimulated function int Sum(int First, optional int Second)\n~~~\n\n\
         In `Door`: **everywhere**.\n\nAdds up two numbers."
    );
    assert_eq!(
        editor.hover("Sum(Visits§"),
        "~~~unrealscript\nvar int Visits\n~~~\n\nIn `Door`: **replicated to all clients**.\n\n\
         ~~~unrealscript\nreliable if (Role == ROLE_Authority)\n~~~\n\n\
         How often it was \\<opened\\>."
    );
    assert!(editor.hover("§Mood = ").contains("**not replicated**"));
    assert!(editor.hover("return §Total").contains("local int Total"));
    editor.set(&DOOR.replace("Twin.Secret = 1;", "Twin.Sum(Max(1, 2), "));
    let help = editor.ask("signatureHelp", "Max(1, 2), §", json!({}));
    assert_eq!(help["signatures"][0]["parameters"][1]["label"], "optional int Second");
    assert_eq!(help["activeParameter"], 1);
}

#[test]
fn inlay_hints_say_where_code_runs_and_who_gets_a_variable() {
    let range = json!({ "start": position(DOOR, 0), "end": position(DOOR, DOOR.len()) });
    let hints = Editor::new().ask_at("inlayHint", 0, json!({ "range": range }));
    let say = |it: &Value| format!("{} {}", it["position"]["line"], it["label"].as_str().unwrap());
    let expected = [
        "5 replicated to all clients",
        "6 replicated to the owner",
        "22 everywhere",
        "30 server only",
        "38 sent to the owner",
        "43 sent to the server",
        "48 everywhere",
        "53 everywhere",
    ];
    assert_eq!(hints.as_array().unwrap().iter().map(say).collect::<Vec<_>>(), expected);
}

#[test]
fn definitions_and_references_are_found_in_all_files() {
    let mut editor = Editor::new();
    assert_eq!(editor.definition("'Open§ing'"), "Door.uc:53:16");
    assert_eq!(editor.definition("Del§ay=0.6"), "Door.uc:9:12");
    let found =
        editor.ask("references", "int S§um", json!({ "context": { "includeDeclaration": true } }));
    let places: Vec<String> = found.as_array().unwrap().iter().map(place).collect();
    assert_eq!(places, ["Door.uc:22:23", "Door.uc:32:30", "Hatch.uc:2:23", "Hatch.uc:4:17"]);

    // A built-in class is written out, and can be navigated in turn.
    let location = editor.ask("definition", "Set§Timer", json!({}));
    editor.path = gen_lsp_types::Uri::parse(location["uri"].as_str().unwrap())
        .unwrap()
        .to_file_path()
        .unwrap();
    editor.text = std::fs::read_to_string(&editor.path).unwrap();
    let line =
        editor.text.lines().nth(location["range"]["start"]["line"].as_u64().unwrap() as usize);
    assert!(line.unwrap().contains("SetTimer("));
    let file =
        json!({ "uri": location["uri"], "languageId": "", "version": 0, "text": editor.text });
    editor.peer.notify("textDocument/didOpen", json!({ "textDocument": file }));
    assert!(editor.definition("extends Obj§ect").starts_with("Object.uc:"));
}

#[test]
fn places_are_right_in_included_files_and_however_a_file_is_saved() {
    let text = "class Loud extends Actor;\r\n#include Parts.uci\r\n\
        function F() { Log(\"é😀\" $ Volume); }\r\n";
    let demo = Demo::new(&[("Loud.uc", text)]);
    let wide =
        "\u{feff}// Ça\r\n/* 😀 */ var int Volume;\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    demo.write("Parts.uci", wide.collect::<Vec<u8>>());
    let mut editor = Editor::on(demo, &["lsp"], Value::Null, "Loud.uc");
    assert_eq!(editor.definition("$ §Volume"), "Parts.uci:1:17");
    assert_eq!(editor.definition("Par§ts"), "Parts.uci:0:0");
    assert_eq!(editor.set(&text.replace("Volume", "Volum")), ["2:27 unknown-variable"]);
    assert_eq!(editor.open("Parts.uci", "var int Volum;\nvar Nope It;"), ["1:4 unknown-type"]);
}

#[test]
fn the_engine_comes_from_a_flag_a_setting_or_the_scenario() {
    let script = "class Tall extends Pawn;\nfunction F() { EyeUpdates = 1; }\n";
    let make = || common::on_the_game(&[("Tall.uc".to_owned(), script.to_owned())]);
    let with_scenario = make();
    with_scenario.write("Mod/scenario.toml", "engine = '../Game'");
    for (demo, arguments, options, is_found) in [
        (make(), &["lsp", "--engine", "Game"][..], Value::Null, true),
        (make(), &["lsp"], json!({ "engine": "Game" }), true),
        (with_scenario, &["lsp"], Value::Null, true),
        (make(), &["lsp", "Mod"], Value::Null, false),
    ] {
        let mut editor = Editor::on(demo, arguments, options, "Mod/Tall.uc");
        let location = editor.ask("definition", "Eye§Updates", json!({}));
        assert_eq!(
            location["uri"].to_string().contains("Game/Engine/Pawn.uc"),
            is_found,
            "{arguments:?}"
        );
    }
}

#[test]
fn rename_changes_every_use_or_says_why_not() {
    let mut editor = Editor::new();
    let changes = editor.ask("rename", "int S§um", json!({ "newName": "Add" }))["changes"].take();
    assert_eq!(edited(DOOR, &changes[uri(&editor.path)]), DOOR.replace("Sum", "Add"));
    assert_eq!(
        edited(HATCH, &changes[uri(&editor.demo.folder().join("Hatch.uc"))]),
        HATCH.replace("Sum", "Add")
    );
    let changes = editor.ask("rename", "§Second;", json!({ "newName": "Other" }))["changes"].take();
    assert_eq!(edited(DOOR, &changes[uri(&editor.path)]), DOOR.replace("Second", "Other"));

    editor.set(&DOOR.replace("Log(\"open\")", "GetPropertyText(\"Secret\")"));
    for (marked, new, why) in [
        ("function Tri§gger", "Go", "the engine or the game declares it"),
        ("class Do§or", "Port", "know a class by its name"),
        ("state Ope§ning", "Ajar", "found by name at run time"),
        ("float De§lay", "Wait", "maps store its value"),
        ("int Sec§ret", "Hidden", "line 60 of Door.uc may use it by name"),
        ("int Vis§its", "Location", "means something else"),
        ("int Vis§its", "Total", "means something else"),
        ("int Tot§al", "First", "means something else"),
        ("int Vis§its", "while", "not a name"),
    ] {
        let refusal = editor.ask("rename", marked, json!({ "newName": new }));
        assert!(refusal["message"].to_string().contains(why), "{marked}: {refusal}");
    }
}

#[test]
fn symbols_and_tokens_list_the_names() {
    let mut editor = Editor::new();
    let symbols = editor.ask_at("documentSymbol", 0, json!({}));
    let names: Vec<&str> =
        symbols.as_array().unwrap().iter().flat_map(|it| it["name"].as_str()).collect();
    assert_eq!(
        names.join(" "),
        "Door EMood Visits Secret Mood Twin Delay Sum Trigger ClientGreet ServerKnock Timer Opening"
    );
    assert_eq!(symbols[1]["children"][1]["name"], "MOOD_Wild");
    let found = editor.peer.request("workspace/symbol", json!({ "query": "sum" }));
    assert_eq!(place(&found["result"][1]["location"]), "Hatch.uc:2:23");

    editor.open("Hatch.uc", "class Hatch extends Door;\nfunction F() { Visits++; }");
    let tokens = editor.ask_at("semanticTokens/full", 0, json!({}));
    // A declared class, a class, a declared method, and a replicated property.
    assert_eq!(
        tokens["data"],
        json!([0, 6, 5, 0, 1, 0, 14, 4, 0, 0, 1, 9, 1, 5, 1, 0, 6, 6, 4, 2])
    );
}

#[test]
fn each_quick_fix_mends_its_diagnostic() {
    let mut editor = Editor::new();
    let lamp = |body: &str| {
        format!(
            "class Lamp extends Actor;\nvar bool bLit;\n{body}\n\
                 defaultproperties\n{{\nRemoteRole=ROLE_SimulatedProxy\n}}\n"
        )
    };
    let unsent = "function Trigger(Actor A, Pawn P) { bLit = true; }\n\
        simulated event Tick(float Delta) { if (bLit) Log(1); }";
    let with_block = format!("var int N;\nreplication\n{{\nreliable if (true) N;\n}}\n{unsent}");
    editor.open("Lamp.uc", &lamp(""));
    for (body, marked, title, result) in [
        ("function F() { Self.bLitt = true; }", "bL§itt", "Change to `bLit`", "Self.bLit = true"),
        (
            "event ClientTrigger() { Log(1); }",
            "Cl§ient",
            "Make `ClientTrigger` simulated",
            "simulated event",
        ),
        (
            unsent,
            "(b§Lit)",
            "Add `bLit` to the replication block",
            "ROLE_Authority)\n        bLit;\n}",
        ),
        (&with_block, "(b§Lit)", "Add `bLit` to the replication block", "N;\n    reliable if"),
        (
            unsent,
            "(b§Lit)",
            "Allow `unreplicated-variable` here",
            "allow(unreplicated-variable)\nsim",
        ),
    ] {
        assert_eq!(editor.set(&lamp(body)).len(), 1, "{body}");
        let actions = editor.ask("codeAction", marked, json!({ "context": { "diagnostics": [] } }));
        let action =
            actions.as_array().unwrap().iter().find(|it| it["title"] == title).expect(title);
        let mended = edited(&editor.text, &action["edit"]["changes"][uri(&editor.path)]);
        assert!(mended.contains(result), "{mended}");
        assert_eq!(editor.set(&mended), [""; 0], "{mended}");
        editor.set(&lamp(""));
    }
}

#[test]
fn scenarios_get_diagnostics_completion_and_navigation() {
    let mut editor = Editor::new();
    assert_eq!(editor.open("scenario.toml", SCENARIO), [""; 0]);
    assert_eq!(editor.definition("\"Do§or\""), "Door.uc:1:6");
    assert_eq!(editor.definition("Gate.Tri§gger"), "Door.uc:30:9");
    assert_eq!(editor.definition("Ga§te.Trigger"), "scenario.toml:4:7");
    assert_eq!(editor.set(&SCENARIO.replacen("Trigger", "Triger", 1)), ["18:11 unknown-member"]);
    assert_eq!(editor.set(&SCENARIO.replacen("latency", "latncy", 1)), ["10:0 scenario-key"]);
    for (old, marked, wanted) in [
        ("latency = \"60ms\"", "lat§", "latency"),
        ("\"Door\"", "\"Ha§", "Hatch"),
        ("owner = \"alice\"", "properties = { De§", "Delay"),
        ("at = 3", "on = \"b§", "bob"),
        ("Gate.Trigger(None, None);", "Gate.Twin.Vis§", "Visits"),
    ] {
        let words = editor.offers(SCENARIO, old, marked);
        assert!(words.iter().any(|it| it == wanted), "{marked}: {words:?}");
    }
}

#[test]
fn no_place_in_a_truncated_file_breaks_a_request() {
    let (mut editor, mut random) = (Editor::new(), Pcg32::new(20, 1));
    let spider = include_str!("../scripts/spider/GiantSpider.uc");
    for (file, whole) in
        [("GiantSpider.uc", spider), ("scenario.toml", SCENARIO), ("Door.uc", DOOR)]
    {
        editor.open(file, whole);
        for _ in 0..25 {
            let mut within = |text: &str| {
                text.floor_char_boundary(random.next_u32() as usize % (text.len() + 1))
            };
            let text = &whole[..within(whole)];
            editor.set(text);
            for offset in (0..8).map(|_| within(text)).chain([text.len()]) {
                for method in ["hover", "completion", "signatureHelp", "definition"] {
                    let answer = editor.ask_at(method, offset, json!({}));
                    assert!(answer.get("code").is_none(), "{method} at {offset} of:\n{text}");
                }
            }
        }
    }
    assert_eq!(editor.peer.request("textDocument/hover", json!(7))["error"]["code"], -32602);
    editor.set(DOOR);
    assert!(editor.hover("= S§um(").contains("Adds up"));
}
