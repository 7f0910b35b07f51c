//! Settings: `.ini` and `.int` files, the scenario's `ini` tables, and saving.

#![cfg(feature = "cli")]

mod common;
#[path = "live/process.rs"]
mod process;

use common::{Demo, Output, fixture};
use proptest::prelude::*;
use uscript::{Game, Natives, Server, Settings, Sources, Vector};

const RULES: &str = r#"class Rules extends Info config(Arena);

enum ESkill { Easy, Hard };
struct Prize { var string Label; var int Worth; };

var config int Limit;
var globalconfig int Shared;
var config bool bSudden;
var config string Motd;
var config float Scale[2];
var config array<Prize> Prizes;
var config array<string> Words;
var config class<Actor> Kind;
var config ESkill Skill;
var config Sound Noise;
var localized string Greeting;
var int Plain;

defaultproperties
{
    Limit=1
    Motd="hello"
    Scale(0)=1
    Prizes(0)=(Label="a")
    Prizes(1)=(Label="b")
    Prizes(2)=(Label="c")
    Greeting="Hello"
}"#;

const SCENARIO: &str = "system = [\"System\"]\nduration = 0.2\n[[actor]]\nclass = \"Main\"\n";

const SHOW: &str = "class Main extends Rules;
event PostBeginPlay()
{
    Log(Limit @ bSudden @ Motd @ Scale[1] @ Prizes.Length @ Prizes[1].Label);
}";

/// A package whose `Main` is `main`, with `ini` as System/Arena.ini.
fn arena(main: &str, ini: impl AsRef<[u8]>) -> Demo {
    let demo = Demo::new(&[("Rules.uc", RULES), ("Main.uc", main), ("scenario.toml", SCENARIO)]);
    demo.write("System/Arena.ini", ini);
    demo
}

fn run(demo: &Demo) -> Output {
    demo.run(&["run", ".", "--format", "jsonl", "--only", "log,warn"]).expect_status(0)
}

fn logs(output: &Output) -> String {
    let line = |event: &serde_json::Value| {
        format!("{} {}\n", event["on"].as_str().unwrap(), event["text"].as_str().unwrap())
    };
    output.json().iter().map(line).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn each_rule_holds() {
    for case in fixture::parse(include_str!("settings/rules.txt")) {
        let demo = Demo::of_case(&[("Rules.uc", RULES), ("scenario.toml", SCENARIO)], &case);
        let output = run(&demo);
        assert_eq!(logs(&output).trim_end(), case.body.trim_end(), "{}", case.name);
        assert_eq!(output.stderr, "", "{}", case.name);
        for (path, text) in &case.files {
            assert_eq!(demo.read(path).trim_end(), text.trim_end(), "a run changes no file");
        }
    }
}

#[test]
fn a_file_means_the_same_however_it_is_kept() {
    let clean = "[Demo.Rules]\nLimit=20\nbSudden=True\nMotd=Grüße\nScale[1]=0.5\n\
        Prizes=(Label=\"a\")\nPrizes=(Label=\"b; c\")\n";
    let untidy = "My server = the best\n# hash\n  [ demo.RULES ] ; [main]\n\
        \tLIMIT = \"20\" ; most\n\
        ;Limit=3\nbsudden = true # yes\nMotd = \"Grüße\"  ; German\nPrizes=( Label = a )\n\n\
        [Other.Mod]\nLimit=4\n[Demo.Rules]\nScale (1) = .5f // half\nprizes=(Label=\"b; c\") ; x";
    let latin1: Vec<u8> = clean.chars().map(|letter| letter as u8).collect();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for bytes in [clean.as_bytes(), untidy.as_bytes(), &latin1, windows.as_bytes(), &utf16(clean)] {
        let output = run(&arena(SHOW, bytes));
        assert_eq!(logs(&output), "server 20 True Grüße 0.50 2 b; c\n");
        assert_eq!(output.stderr, "");
    }
}

#[test]
fn a_mistake_is_a_warning_at_its_line_and_leaves_the_default() {
    let ini = "Limit=2\n[Demo.Main]\nLimt=20\nLimit=2O\nLimit=1,000\nbSudden=maybe\nScale[1]=0,5\n\
        Scale[2]=1\nPrizes=(Lable=\"x\")\nSkill=Herd\nKind=Engine.Pwan\nPlain=5\nShared=1\n\
        Motd: hi\n\
        [Demo.Rulse]\n[Rules]\n[Old.Rules]\n[x Rules]\n[Engine.Pawn]\nHelth=1\n[Other.Mod]\nA=1";
    let demo = arena(SHOW, ini);
    demo.write("System/Demo.int", "[Main]\nGreting=Hi\nFreeText=Hi\n[Rulse]\nGreeting=Hi");
    demo.write("System/Wrong.ini", "[Demo.Rules]\nLimit=5");
    assert_eq!(logs(&run(&demo)), "server 1 False hello 0.00 3 b\n");
    let mut report = String::new();
    for found in demo.run(&["check", "--format", "jsonl"]).expect_status(0).json() {
        let text = |key: &str| found[key].as_str().unwrap();
        let (place, code) = (format!("{}:{}", text("file"), found["line"]), text("code"));
        report += &format!("{place} {code}: {}\n    {}\n", text("message"), text("help"));
    }
    insta::assert_snapshot!("mistakes", report);
    assert!(demo.run(&["test", "--bless"]).stderr.contains("Did you mean `Limit`?"));
}

#[test]
fn files_that_no_scenario_names_get_one_note() {
    let demo = arena(SHOW, "[Demo.Rules]\nLimit=20");
    demo.write("Demo.int", "[Rules]\nGreeting=Hi");
    demo.write("make.ini", "[Editor.EditorEngine]\nEditPackages=Demo");
    demo.write("scenario.toml", "[[actor]]\nclass = \"Main\"");
    for command in [&["run", "."][..], &["check"], &["test", "--bless"], &["run", "Main.uc"]] {
        let stderr = demo.run(command).expect_status(0).stderr;
        assert_eq!(stderr.matches("note:").count(), 1, "{stderr}");
        assert!(stderr.contains("Demo.int, System/Arena.ini are not read"), "{stderr}");
    }
    for system in ["[]", "[\"System\", \"Demo.int\"]"] {
        demo.write("scenario.toml", format!("system = {system}"));
        assert_eq!(run(&demo).stderr, "");
    }
    demo.write("scenario.toml", "system = [\"Sytem\", \"Main.uc\"]");
    let stderr = demo.run(&["run", "."]).expect_status(1).stderr;
    assert!(stderr.contains("there is no folder or file Sytem"), "{stderr}");
    assert!(stderr.contains("Main.uc is neither an .ini nor an .int file"), "{stderr}");
}

#[test]
fn a_replay_keeps_its_settings() {
    let main = "class Main extends Rules;
        simulated event PostNetBeginPlay()
        {
            if (Limit == 20 && Shared == 7 && Greeting == \"Hi\") Log(Level.Game.NumPlayers);
        }
        defaultproperties
        {
            bAlwaysRelevant=True
            RemoteRole=ROLE_SimulatedProxy
        }";
    let demo = arena(main, "");
    demo.write("System/Demo.int", "[Rules]\nGreeting=Hi");
    demo.write("Alice/Arena.ini", "[Demo.Rules]\nLimit=20");
    let alice = "[[client]]\nname = 'alice'\nsystem = 'Alice/Arena.ini'\n\
        ini = { 'Demo.Rules' = { Shared = 7 } }";
    demo.write("scenario.toml", format!("{}{alice}", SCENARIO.replace("0.2", "2")));
    let arguments = ["explore", ".", "--runs", "2", "--out", "../a/b", "--format", "jsonl"];
    let findings = demo.run(&arguments).expect_status(1).json();
    let replay = findings[0]["replay"].as_str().unwrap();
    let replayed = demo.run(&["run", replay, "--only", "warn"]).expect_status(0);
    assert!(replayed.stdout.contains("Accessed None 'Game'"), "{}", replayed.stdout);
}

#[test]
fn a_game_s_own_declaration_of_get_all_int_fills_its_array() {
    let demo = Demo::game_and_mod();
    let declaration = "native static final function GetAllInt(string Meta, array<string> Entries);";
    let actor = demo.read("Game/Engine/Actor.uc");
    demo.write(
        "Game/Engine/Actor.uc",
        actor.replacen("\ndefaultproperties", &format!("\n{declaration}\ndefaultproperties"), 1),
    );
    assert!(demo.read("Game/Engine/Actor.uc").contains(declaration));
    demo.write("Mod/Mod.int", "[Public]\nObject=(Name=Mod.Amplify,MetaClass=Engine.Mutator)");
    let step =
        "local array<string> All; GetAllInt('Mutator', All); Log(All[0]);".replace('\'', "\"");
    let scenario = format!("engine = '../Game'\nsystem = '.'\n[[step]]\nat = 1\ndo = '{step}'");
    demo.write("Mod/scenario.toml", scenario);
    let output = demo.run(&["run", "Mod/scenario.toml", "--only", "log"]).expect_status(0);
    assert!(output.stdout.contains("Mod.Amplify"), "{}", output.stdout);
}

mod saving {
    #[cfg(unix)]
    use super::process::Process;
    use super::*;

    const COUNTER: &str = "class Main extends Info config(Arena);
        var config int Starts;
        var config string Motd;
        var config array<int> Seen;
        var config bool bNew;
        event PostBeginPlay() { Seen[Seen.Length] = ++Starts; SaveConfig(); }";

    fn serve(demo: &Demo, flags: &[&str]) -> Output {
        demo.run(&[&["server", ".", "--listen", "0"], flags].concat())
    }

    #[test]
    fn only_the_saved_lines_change_and_only_with_the_flag() {
        let before = "Title\r\n; Café\r\n[demo.main]\r\nSeen=1\r\nstarts = 1 ; count\r\n\
            Motd=\"hi\"\r\n\r\n; next\r\n[Other.Mod]\r\nStarts=9\r\n";
        let after = "Title\r\n; Café\r\n[demo.main]\r\nSeen=1\r\nSeen=2\r\nSeen=3\r\n\
            starts = 3 ; count\r\nMotd=\"hi\"\r\nbNew=False\r\n\r\n; next\r\n[Other.Mod]\r\n\
            Starts=9\r\n";
        let latin1 = |text: &str| text.chars().map(|letter| letter as u8).collect();
        for encode in [latin1, utf16] {
            let demo = arena(COUNTER, encode(before));
            let bytes = || std::fs::read(demo.folder().join("System/Arena.ini")).unwrap();
            serve(&demo, &[]).expect_status(0);
            assert_eq!(bytes(), encode(before));
            serve(&demo, &["--save"]).expect_status(0);
            serve(&demo, &["--save"]).expect_status(0);
            assert_eq!(bytes(), encode(after));
            assert_eq!(std::fs::read_dir(demo.folder().join("System")).unwrap().count(), 1);
        }
    }

    #[test]
    fn what_cannot_be_saved_is_an_error() {
        let demo = arena(COUNTER, "[Demo.Main]\n");
        let path = demo.folder().join("System/Arena.ini");
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(&path, permissions).unwrap();
        assert!(serve(&demo, &["--save"]).expect_status(2).stderr.contains("it is read-only"));
        assert_eq!(demo.read("System/Arena.ini"), "[Demo.Main]\n");

        demo.write("scenario.toml", "");
        assert!(serve(&demo, &["--save"]).expect_status(2).stderr.contains("nowhere to write"));
    }

    #[cfg(unix)]
    #[test]
    fn a_client_saves_into_its_own_folder_and_keeps_an_edit_made_meanwhile() {
        let demo = arena(SHOW, "[Demo.Rules]\nLimit=20\n");
        demo.write("Alice/Arena.ini", "[Demo.Rules]\nLimit=2\n");
        demo.write("Tally.uc", "class Tally extends Object config(Tallies); var config int N;");
        demo.write("scenario.toml", "system = 'System'\n[[client]]\nname = 'a'\nsystem = 'Alice'");
        let mut server = Process::start(&mut demo.command(&["server", ".", "--listen", "0"]));
        let address = server.wait_for("listening on ");
        let arguments = ["client", ".", "--connect", &address, "--name", "a", "--save"];
        let mut client = Process::start(&mut demo.command(&arguments));
        client.wait_for("joined ");
        demo.write("Alice/Arena.ini", "[Demo.Rules]\n; edited\nLimit=2\nShared=3\n");
        client.type_line("class'Rules'.static.StaticClearConfig(\"Limit\")");
        client.type_line("class'Tally'.default.N = 5; class'Tally'.static.StaticSaveConfig()");
        assert_eq!(client.value_of("class'Rules'.default.Limit"), "2");
        client.interrupt().expect_status(0);
        server.interrupt().expect_status(0);
        assert_eq!(demo.read("Alice/Arena.ini"), "[Demo.Rules]\n; edited\nShared=3\n");
        assert_eq!(demo.read("Alice/Tallies.ini"), "[Demo.Tally]\nN=5\n");
        assert_eq!(demo.read("System/Arena.ini"), "[Demo.Rules]\nLimit=20\n");
    }
}

const RECORD: &str = "class Record extends Object config(Records) perobjectconfig;
    struct Entry { var string Text; var array<string> More; var float Number; };
    var config string Text;
    var config array<string> Texts;
    var config Entry Last;";

const KEEPER: &str = "class Keeper extends Actor;
    function Keep(string Key, string Text, float Number)
    {
        local Record R;
        R = new(None, Key) class'Record';
        R.Text = Text;
        R.Texts[0] = Text;
        R.Last.Text = Text;
        R.Last.More[0] = Text;
        R.Last.Number = Number;
        R.SaveConfig();
    }
    function bool Has(string Key, string Text, float Number)
    {
        local Record R;
        R = new(None, Key) class'Record';
        return R.Text == Text && R.Texts.Length == 1 && R.Texts[0] == Text && R.Last.Text == Text
            && R.Last.More[0] == Text && R.Last.Number == Number
            && GetPerObjectNames(\"Records\", \"Record\").Length == 1;
    }";

fn keeper_game() -> Game {
    let mut sources = Sources::new();
    sources.add("Demo", "Record.uc", RECORD).add("Demo", "Keeper.uc", KEEPER);
    sources.compile().unwrap().link(&Natives::new()).unwrap()
}

/// Players choose much of the text that mods save, so none of it may change a file's structure.
#[test]
fn any_saved_text_is_the_same_after_a_restart() {
    let game = keeper_game();
    let text = || "([\\]\\[\"\\\\;#=(),/ \n\r\0\x1aaxé]|x0A){0,8}";
    proptest!(|(key in text(), text in text(), number in proptest::num::f32::NORMAL)| {
        let arguments = (format!("{key}k"), text, number);
        let mut settings = Settings::default();
        let mut server = Server::new(&game, &settings).unwrap();
        let keeper = server.world().spawn("Keeper", Vector::default(), None).unwrap();
        server.world().call::<()>(keeper, "Keep", arguments.clone()).unwrap();
        let [(name, saved)] = &server.world().saved_files()[..] else { panic!("one file") };
        prop_assert_eq!(name, "Records.ini");

        settings.file(name, saved);
        prop_assert_eq!(settings.check_files(&game), []);
        let mut server = Server::new(&game, &settings).unwrap();
        let keeper = server.world().spawn("Keeper", Vector::default(), None).unwrap();
        prop_assert!(server.world().call::<bool>(keeper, "Has", arguments).unwrap(), "{saved}");
    });
}

#[test]
fn an_embedding_game_is_told_of_mistakes_in_its_files() {
    let mut settings = Settings::default();
    let found = settings.file("Records.ini", "[a Record]\nTetx=1").check_files(&keeper_game());
    assert_eq!((found.len(), found[0].line, &*found[0].help), (1, 2, "Did you mean `Text`?"));
}
