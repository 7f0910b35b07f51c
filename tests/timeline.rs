//! `run --html`: the file, and the data in it. `tests/browser/` tests the page itself.

mod common;

use std::process::Stdio;

use common::Demo;
use serde_json::{Value, json};

const HELLO: &str = "class Hello extends Actor;\nfunction PostBeginPlay() { Log(\"hello\"); }";

/// Each call and each value says who sent it and when, by the shared clock.
const PINGER: &str = r#"class Pinger extends Actor;
var int SentMillis;

replication
{
    reliable if (Role == ROLE_Authority) SentMillis, Down;
    reliable if (Role < ROLE_Authority) Up;
    unreliable if (Role < ROLE_Authority) UpUnreliably;
}

simulated function Down(string Note) { Log(Note); }
function Up(string Note) { Log(Note); }
function UpUnreliably(string Note) { Log(Note); }

function Tick(float Delta)
{
    SentMillis = int(Level.TimeSeconds * 1000 + 0.5);
    NetUpdateTime = Level.TimeSeconds - 1;
    if (Level.TimeSeconds > 2)
        Down("server" @ SentMillis);
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
"#;

/// A page's data.
struct Page(Value);

impl Page {
    fn read(html: &str) -> Page {
        let (_, rest) = html.split_once(r#"<script id="trace" type="application/json">"#).unwrap();
        Page(serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap())
    }

    /// Each event's kind, its text, and its row.
    fn events(&self) -> Vec<(&str, &str, Vec<i64>)> {
        let rows: Vec<Vec<i64>> = serde_json::from_value(self.0["events"].clone()).unwrap();
        let name = |list: &str, index: i64| self.0[list][index as usize].as_str().unwrap();
        rows.into_iter().map(|row| (name("kinds", row[3]), name("texts", row[4]), row)).collect()
    }

    fn logs(&self) -> Vec<&str> {
        self.events()
            .into_iter()
            .filter(|(kind, ..)| *kind == "log")
            .map(|(_, text, _)| text)
            .collect()
    }
}

fn page_of(demo: &Demo, arguments: &[&str], status: i32) -> Page {
    demo.run(&[&["run", "--html", "page.html"], arguments].concat()).expect_status(status);
    Page::read(&demo.read("page.html"))
}

/// Two clients that call the server in every tick for a second, on links with these settings.
fn pinging(link: &str) -> Page {
    let mut scenario = "duration = 6\n".to_owned();
    for (name, latency) in [("alice", 0.04), ("bob", 0.1)] {
        scenario += &format!("[[client]]\nname = '{name}'\nlatency = {latency}\n{link}\n");
        scenario += &format!(
            "[[actor]]\nclass = 'Pinger'\nname = 'Of_{name}'\nowner = '{name}'\nat = 1.5\n"
        );
        for millis in (4000..5000).step_by(20) {
            let (at, note) = (f64::from(millis) / 1e3, format!("(\"{name} {millis}\");"));
            scenario += &format!("[[step]]\nat = {at}\non = '{name}'\n");
            scenario += &format!("do = 'Of_{name}.Up{note} Of_{name}.UpUnreliably{note}'\n");
        }
    }
    page_of(&Demo::new(&[("Pinger.uc", PINGER), ("scenario.toml", &scenario)]), &["."], 0)
}

#[test]
fn a_call_has_its_true_sender_and_time_on_a_bad_link() {
    let page = pinging("jitter = 0.08\nloss = 0.1");
    let events = page.events();
    let calls: Vec<_> = events.windows(2).filter(|pair| pair[0].0 == "rpc").collect();
    for function in ["Up", "UpUnreliably", "Down"] {
        assert!(calls.iter().filter(|pair| pair[0].1 == function).count() > 50, "{function}");
    }
    for pair in calls {
        let (row, note) = (&pair[0].2, pair[1].1);
        let sender = page.0["machines"][row[5] as usize]["name"].as_str().unwrap();
        assert_eq!(format!("{sender} {}", row[6] / 1000), note);
    }
}

#[test]
fn a_value_has_its_true_time_on_any_link() {
    for link in ["", "jitter = 0.08\nloss = 0.1", "tick_rate = 20", "arrival_spread = 0.3"] {
        let (page, mut count) = (pinging(link), 0);
        for (_, text, row) in page.events() {
            let Some(millis) = text.strip_prefix("SentMillis=") else { continue };
            let sent = millis.parse::<i64>().unwrap() * 1000;
            assert_eq!(row[5..7], [0, sent], "{link}: {text} {row:?}");
            count += 1;
        }
        assert!(count > 100, "{link}: {count}");
    }
}

#[test]
fn the_page_has_every_event_and_leaves_the_printed_trace_as_it_was() {
    let (demo, duel) =
        (Demo::new(&[]), concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/fireball-duel"));
    let all = demo.run(&["run", duel, "--format", "jsonl"]).json();
    for flags in [&[][..], &["--only", "log,sound"], &["--format", "jsonl"]] {
        let plain = demo.run(&[&["run", duel], flags].concat());
        let both =
            demo.run(&[&["run", duel, "--html", "page.html"], flags].concat()).expect_status(0);
        assert_eq!(
            (both.stdout, both.stderr.as_str()),
            (plain.stdout, "Wrote the timeline to page.html.\n")
        );
        let page = Page::read(&demo.read("page.html"));
        let held: Vec<_> =
            page.events().into_iter().map(|(kind, text, _)| json!([kind, text])).collect();
        assert_eq!(
            held,
            all.iter().map(|event| json!([event["kind"], event["text"]])).collect::<Vec<_>>()
        );
    }
}

#[test]
fn script_text_cannot_end_the_data_or_fill_a_slot() {
    let hostile = "</script><!--<script>{{script}}{{data}}&lt;";
    let script = HELLO.replace("\"hello\"", &format!("\"{hostile}\" $ Chr(8232) $ Chr(10)"));
    let demo = Demo::new(&[("Hello.uc", &script)]);
    assert_eq!(page_of(&demo, &["Hello.uc"], 0).logs(), [format!("{hostile}\\u{{2028}}\\n")]);
    let html = demo.read("page.html");
    let counts =
        ["<script", "</script", "<!--", "\u{2028}"].map(|markup| html.matches(markup).count());
    assert_eq!(counts, [2, 2, 0, 0]);
}

#[test]
fn a_failed_expect_is_on_the_page() {
    let scenario =
        "[[client]]\nname = 'alice'\n[[step]]\nat = 2\non = 'alice'\nexpect = '1 + 1 < 2'";
    let page = page_of(&Demo::new(&[("Hello.uc", HELLO), ("scenario.toml", scenario)]), &["."], 1);
    let failure = &page.0["failures"][0];
    assert_eq!((&failure["time"], &failure["machine"]), (&json!(2_000_000), &json!(1)));
    assert_eq!(
        (&failure["place"], &failure["source"]),
        (&json!("scenario.toml:6"), &json!("expect = '1 + 1 < 2'"))
    );
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_the_run() {
    let demo = Demo::new(&[("Hello.uc", HELLO), ("folder/file", ""), ("locked.html", "old")]);
    let locked = demo.folder().join("locked.html");
    let mut permissions = locked.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(locked, permissions).unwrap();
    for (path, why) in [
        ("missing/page.html", "there is no folder missing"),
        ("folder", "it is a folder"),
        ("new/", "it names a folder"),
        ("locked.html", "it is read-only"),
        ("Hello.uc", "the name of the page to write"),
    ] {
        let output = demo.run(&["run", "Hello.uc", "--html", path]).expect_status(2);
        assert!(
            output.stdout.is_empty() && output.stderr.contains(why),
            "{path}: {}",
            output.stderr
        );
    }
    assert_eq!(demo.read("Hello.uc"), HELLO);
}

#[test]
fn a_compile_error_leaves_the_old_page_and_nothing_else() {
    let demo = Demo::new(&[("Hello.uc", "class Hello extends Nothing;"), ("page.html", "old")]);
    demo.run(&["run", "Hello.uc", "--html", "page.html"]).expect_status(1);
    assert_eq!(
        (demo.read("page.html").as_str(), demo.folder().read_dir().unwrap().count()),
        ("old", 2)
    );
}

#[test]
fn a_closed_pipe_does_not_lose_the_page() {
    let demo = Demo::new(&[(
        "Chatter.uc",
        "class Chatter extends Actor;\nfunction Tick(float Delta) { Log(Delta); }",
    )]);
    let mut command =
        demo.command(&["run", "Chatter.uc", "--duration", "200", "--html", "page.html"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(Page::read(&demo.read("page.html")).logs().len(), 200 * 50);
}
