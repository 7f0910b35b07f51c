//! How packages are found in folders, what they are called, and how their names are spelled.

mod common;

use common::Demo;

const MAIN: &str =
    "class Main extends Actor;\nevent PostBeginPlay() { Log(Class @ class'Ruler'.default.Marks); }";
const RULER: &str = "class Ruler extends Object;\nvar int Marks;\ndefaultproperties { Marks=5 }";
const PLACES_MAIN: &str = "duration = 1\n[[actor]]\nclass = \"Main\"\n";

fn logs(demo: &Demo, target: &str) -> Vec<String> {
    demo.run(&["run", target, "--format", "jsonl", "--only", "log,warn"]).expect_status(0).texts()
}

#[test]
fn scripts_are_found_at_any_depth_below_each_kind_of_script_folder() {
    for folder in ["Classes", "classes", "sources", "src", "USrc"] {
        let (main, ruler) =
            (format!("{folder}/Main.uc"), format!("{folder}/Tools/Measure/Ruler.uc"));
        let demo = Demo::new(&[(&main, MAIN), (&ruler, RULER), ("scenario.toml", PLACES_MAIN)]);
        assert_eq!(logs(&demo, "."), ["Demo.Main 5"], "{folder}");
        assert_eq!(logs(&demo, &main), ["Demo.Main 5"], "{folder}");
        for path in [folder, &ruler] {
            assert!(
                demo.run(&["check", path]).expect_status(0).stderr.contains("Checked 2 classes"),
                "{path}"
            );
        }
    }
}

#[test]
fn a_source_folder_may_have_all_its_scripts_in_subfolders() {
    let files = [
        ("sources/Game/Main.uc", MAIN),
        ("sources/Tools/Ruler.uc", RULER),
        ("scenario.toml", PLACES_MAIN),
    ];
    assert_eq!(logs(&Demo::new(&files), "."), ["Demo.Main 5"]);
}

#[test]
fn a_folder_of_projects_that_is_called_src_is_no_package() {
    let demo = Demo::new(&[
        ("src/One/Main.uc", MAIN),
        ("src/One/Ruler.uc", RULER),
        ("src/Two/Main.uc", "broken"),
    ]);
    assert_eq!(logs(&demo, "src/One/Main.uc"), ["One.Main 5"]);

    let files = [
        ("src/A/Classes/Main.uc", MAIN),
        ("src/B/Classes/Ruler.uc", RULER),
        ("scenario.toml", PLACES_MAIN),
    ];
    assert_eq!(logs(&Demo::new(&files), "."), ["A.Main 5"]);
}

#[test]
fn a_script_directly_in_classes_hides_a_copy_below_it() {
    let backup = "class Ruler extends Object;";
    let demo = Demo::new(&[
        ("Classes/Main.uc", MAIN),
        ("Classes/Ruler.uc", RULER),
        ("Classes/Old/ruler.uc", backup),
    ]);
    assert_eq!(logs(&demo, "Classes/Main.uc"), ["Demo.Main 5"]);

    let demo = Demo::new(&[("Classes/A/Ruler.uc", RULER), ("Classes/B/Ruler.uc", backup)]);
    assert!(demo.run(&["check"]).expect_status(1).stderr.contains("already has a class `Ruler`"));
}

#[test]
fn a_stray_classes_folder_does_not_hide_a_games_packages() {
    let demo = Demo::game_and_mod();
    demo.write("Game/Classes/Stray.uc", "class Stray extends Missing;");
    demo.run(&["run", "Mod"]).expect_status(0);
    demo.run(&["check", "Game"]).expect_status(0);
}

#[test]
fn a_name_can_be_given_on_the_command_line() {
    let expects = format!(
        "{PLACES_MAIN}[[step]]\nat = 0\nexpect = \"string(class'Main') == \\\"Given.Main\\\"\""
    );
    let demo = Demo::new(&[("Main.uc", MAIN), ("Ruler.uc", RULER), ("scenario.toml", &expects)]);
    for target in ["Given=.", "Given=scenario.toml", "Given=Main.uc"] {
        assert_eq!(logs(&demo, target), ["Given.Main 5"]);
    }
    demo.run(&["test", "Given=."]).expect_status(0);
    demo.run(&["test", "."]).expect_status(1);

    let user = "class User extends Object;\nvar Given.Ruler Ruler;";
    let demo = Demo::new(&[("checkout/Ruler.uc", RULER), ("Other/User.uc", user)]);
    demo.run(&["check", "Given=checkout", "Other"]).expect_status(0);
    demo.run(&["check", "checkout", "Other"]).expect_status(1);
    assert!(
        demo.run(&["check", "Given=."]).expect_status(2).stderr.contains("has several packages")
    );
}

#[test]
fn a_name_can_be_given_in_a_scenario() {
    let demo = Demo::new(&[("my-mod/Main.uc", MAIN), ("a=b/Ruler.uc", RULER)]);
    for packages in [
        r#"["Given=my-mod", "a=b"]"#,
        r#"[{ name = "Given", path = "my-mod" }, { path = "a=b" }]"#,
        r#"[{ Given = "my-mod" }, "a=b"]"#,
        r#"{ Given = "my-mod", Tools = "a=b" }"#,
    ] {
        demo.write("scenario.toml", format!("packages = {packages}\n{PLACES_MAIN}"));
        assert_eq!(logs(&demo, "."), ["Given.Main 5"], "{packages}");
    }
    demo.write("scenario.toml", "packages = { 'no good' = \"my-mod\" }");
    assert!(
        demo.run(&["run", "."])
            .expect_status(1)
            .stderr
            .contains("a package cannot be called `no good`")
    );
}

/// A `Main` that logs its class, with `more` after that.
fn main_with(more: &str) -> String {
    format!(
        "class Main extends Actor;\nvar string Path;\nevent PostBeginPlay() {{ Log(Class); }}\n\
         {more}"
    )
}

#[test]
fn the_one_other_name_that_scripts_give_their_package_is_taken() {
    let in_code = "function F() { Path = \"ModV2.Main\"; }";
    for (folder, more, name) in [
        ("Mod", "defaultproperties { Path=\"ModV2.Main\" }", "ModV2"),
        ("Mod", "function F() { Log(class'ModV2.Main'); }", "ModV2"),
        ("my-mod", in_code, "ModV2"),
        // None of these says that the package has another name.
        ("Mod", in_code, "Mod"),
        ("Mod", "defaultproperties { Tag=\"State.Main\" }", "Mod"),
        ("my-mod", "// Path = \"ModV2.Main\";", "my-mod"),
        ("my-mod", "function F() { Log(Texture'Skins.Main' @ \"Engine.Main\"); }", "my-mod"),
        ("Mod", "function F() { Log(class'Old.Main' @ class'mod.Main'); }", "Mod"),
    ] {
        let main = format!("{folder}/Main.uc");
        let demo = Demo::new(&[(&main, &main_with(more))]);
        assert_eq!(logs(&demo, &main), [format!("{name}.Main")], "{more}");
        let has_note = demo
            .run(&["check", folder])
            .stderr
            .contains("is called `ModV2`, as its scripts call it");
        assert_eq!(has_note, name != folder, "{more}");
        assert_eq!(logs(&demo, &format!("Given={main}")), ["Given.Main"]);
    }
}

#[test]
fn of_two_other_names_neither_is_taken() {
    let demo = Demo::new(&[(
        "Main.uc",
        &main_with("function F() { Log(class'V1.Main' @ class'V2.Main'); }"),
    )]);
    assert_eq!(logs(&demo, "Main.uc"), ["Demo.Main"]);
    assert!(demo.run(&["check"]).stderr.contains("call their package `V1` and `V2`"));
}

#[test]
fn a_golden_passes_whatever_the_letter_case_of_its_packages_folder() {
    let door = "class Door extends Actor;\nevent PostBeginPlay() { Log(Class @ \"Opens\"); }";
    let demo =
        Demo::new(&[("Door/Door.uc", door), ("Door/scenario.toml", "[[actor]]\nclass = \"Door\"")]);
    demo.run(&["test", "Door", "--bless"]).expect_status(0);
    assert!(demo.read("Door/scenario.golden").contains("Door.Door Opens"));
    std::fs::rename(demo.folder().join("Door"), demo.folder().join("door")).unwrap();
    demo.run(&["test", "door"]).expect_status(0);

    demo.write("door/Door.uc", door.replace("Opens", "opens"));
    demo.run(&["test", "door"]).expect_status(1);
}

#[cfg(unix)]
#[test]
fn a_package_is_spelled_as_on_the_disk() {
    let demo = Demo::new(&[("MyMod/Main.uc", &main_with(""))]);
    // A file system that ignores letter case has both folders already.
    let _ = std::os::unix::fs::symlink("MyMod", demo.folder().join("mymod"));
    assert_eq!(logs(&demo, "mymod/Main.uc"), ["MyMod.Main"]);
}

fn errors(demo: &Demo) -> Vec<String> {
    let found = demo.run(&["check", "--format", "jsonl"]).expect_status(1).json();
    found
        .iter()
        .map(|one| {
            format!("{}: {}", one["code"].as_str().unwrap(), one["message"].as_str().unwrap())
        })
        .collect()
}

#[test]
fn a_missing_dependency_is_one_error_and_hides_no_other() {
    let user = "class User extends Actor;
var Socket Link;
var Socket.Header Last;
var int Count;
function A() { Link = Spawn(class'Socket'); }
function B() { Log(Request(Owner) @ METHOD_Get); }
function C() { Cuont = 1; }
defaultproperties { Link=class'Socket' }";
    let demo = Demo::new(&[("Fetcher.uc", "class Fetcher extends Request;"), ("User.uc", user)]);
    let expected = [
        "missing-package: a package seems to be missing: there are no classes `Socket` and \
         `Request`",
        "unknown-variable: there is no variable `Cuont`",
    ];
    assert_eq!(errors(&demo), expected);

    demo.write("Fetcher.uc", "class Fetcher extends LibWeb.Request;");
    assert!(errors(&demo)[0].starts_with("missing-package: the package `LibWeb` is missing"));
    demo.write("Fetcher.uc", "class Fetcher extends Request;\n#exec obj load file=\"LibHttp.u\"");
    assert!(errors(&demo)[0].starts_with("missing-package: the package `LibHttp` is missing"));
}

#[test]
fn a_mod_without_its_game_gets_one_error_that_names_the_flag() {
    let demo = Demo::new(&[
        ("A.uc", "class A extends Mutator;"),
        (
            "B.uc",
            "class B extends Actor;\nvar xPawn P;\n\
             function F() { Log(Level.GetLocalURL() @ PhysicsVolume); }",
        ),
    ]);
    assert_eq!(
        errors(&demo),
        ["missing-package: the game's packages are missing: there are no classes `Mutator` and \
             `xPawn`"]
    );
    assert!(demo.run(&["check"]).stderr.contains("--engine DIR"));
}

#[test]
fn misspelt_classes_are_still_reported_one_by_one() {
    let demo = Demo::new(&[("A.uc", "class A extends Actr;"), ("B.uc", "class B extends Pwan;")]);
    assert_eq!(
        errors(&demo),
        ["unknown-class: there is no class `Actr`", "unknown-class: there is no class `Pwan`"]
    );
}
