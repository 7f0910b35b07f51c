//! Writes a scenario as TOML that reads back as the same scenario, for `explore`'s replays.
//!
//! [`super::keys`] gives the values, and leaves out defaults. This file only lays them out as a
//! person would: the plain keys first, and then the sections.

use toml::{Table, Value};

use super::Scenario;
use super::keys::{TOP_KEYS, write_table};

impl Scenario {
    pub fn to_toml(&self) -> String {
        let mut plain_keys = String::new();
        let mut sections = String::new();
        for (name, value) in write_table(self, &Scenario::blank(self.source.clone()), TOP_KEYS) {
            match value {
                Value::Table(table) if table.values().all(Value::is_table) => {
                    for (inner, keys) in table {
                        let Value::Table(keys) = keys else { continue };
                        let inner = Value::from(inner);
                        sections += &format!("\n[{name}.{inner}]\n{}", one_line_each(&keys));
                    }
                }
                Value::Table(table) => sections += &format!("\n[{name}]\n{table}"),
                Value::Array(items) if items.first().is_some_and(Value::is_table) => {
                    for table in items.iter().filter_map(Value::as_table) {
                        sections += &format!("\n[[{name}]]\n{}", one_line_each(table));
                    }
                }
                value => plain_keys += &format!("{name} = {value}\n"),
            }
        }
        plain_keys + &sections
    }
}

/// Writes each key on a line of its own, with any table in its value inline.
fn one_line_each(table: &Table) -> String {
    table.iter().map(|(name, value)| format!("{name} = {value}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::super::keys::{
        ACTOR_KEYS, CLIENT_KEYS, INPUT_KEYS, LINK_KEYS, STEP_KEYS, ScenarioKey,
    };
    use super::*;
    use crate::source::Source;

    /// Gives every key a value that is not its default, spelled as the writer spells it.
    const EVERY_KEY: &str = r#"packages = ["Mod=mods/one", "two"]
engine = "UT2004"
system = ["System", "Extra.ini"]
game = "DeathMatch"
mutators = ["Fast", "Low"]
options = "?TimeLimit=5"
controller = "Guest"
pawn = "Visitor"
duration = 20.0
tick_rate = 30.0
seed = "18446744073709551615"
mode = "listen"
clock = "push"
uptime = 100.0
lenient = true
trace = "mine"

[anims]
"spider.rise" = 2.5

[sounds]
boom = 0.5

[ini."Mod.Rules"]
Limit = "20"
Prizes = [{ Label = "Cup" }]

[[actor]]
class = "Door"
name = "Front"
at = 1.5
owner = "alice"
properties = { Tag = "Door", Keys = ["A", "B"], Location = { X = "1" } }

[[client]]
name = "alice"
join = [1.0, 9.0]
leave = 8.0
latency = "3000ms"
latency_up = "20ms"
jitter = "5ms"
loss = 0.25
tick_rate = 60.0
clock_offset = -4.0
clock_drift = 80.0
controller = "Pilot"
pawn = "Ship"
options = "?Team=1"
start = "(X=1,Y=2,Z=3.5)"
screen = "800x600"
arrival_spread = "200ms"
bystander = true
system = "Alice"
ini = { "Mod.Hud" = { Scale = "2" } }

[[client]]
name = "bob"
host = true

[[step]]
at = 2.0
on = ["server", "alice"]
do = "Log(1);"
command = "say hello"
expect = "True"
until = 3.0
agree = "Front.Tag"
input = { forward = 1.0, strafe = -0.5, jump = true, duck = false, fire = true, alt_fire = false, aim = "bob" }
link = { latency = "10ms", latency_up = "30ms", jitter = "0ms", loss = 0.5 }
stall = 0.75
"#;

    fn rewritten(text: &str) -> String {
        let source = Source::decode("scenario.toml".to_owned(), text.as_bytes());
        Scenario::parse(&source).expect("the scenario is valid").to_toml()
    }

    fn names<T>(keys: &[ScenarioKey<T>]) -> Vec<&'static str> {
        keys.iter().map(|key| key.name).collect()
    }

    #[test]
    fn every_key_survives_reading_and_writing() {
        assert_eq!(rewritten(EVERY_KEY), EVERY_KEY);

        let top = Value::Table(EVERY_KEY.parse().unwrap());
        for (keys, tables) in [
            (names(TOP_KEYS), vec![&top]),
            (names(ACTOR_KEYS), vec![&top["actor"][0]]),
            (names(CLIENT_KEYS), vec![&top["client"][0], &top["client"][1]]),
            (names(STEP_KEYS), vec![&top["step"][0]]),
            (names(INPUT_KEYS), vec![&top["step"][0]["input"]]),
            (names(LINK_KEYS), vec![&top["step"][0]["link"]]),
        ] {
            for key in keys {
                let is_used = tables.iter().any(|table| table.get(key).is_some());
                assert!(is_used, "add `{key}` to EVERY_KEY");
            }
        }
    }

    #[test]
    fn defaults_are_left_out_unless_a_reader_needs_them() {
        assert_eq!(
            rewritten("lenient = false\n[[client]]\nname = 'a'\njoin = 0\n[[step]]\nat = 0"),
            "duration = 10.0\nseed = 1\nmode = \"dedicated\"\n\n\
             [[client]]\nname = \"a\"\nlatency = \"50ms\"\n\n[[step]]\nat = 0.0\n"
        );
    }

    #[test]
    fn the_manual_names_every_key_in_its_section() {
        let manual = include_str!("../../docs/scenarios.md");
        for (heading, keys) in [
            ("top level", names(TOP_KEYS)),
            ("[[actor]]", names(ACTOR_KEYS)),
            ("[[client]]", names(CLIENT_KEYS)),
            ("[[step]]", names(STEP_KEYS)),
            ("[[step]]", names(INPUT_KEYS)),
            ("[[step]]", names(LINK_KEYS)),
        ] {
            let has_heading =
                |part: &&str| part.lines().next().unwrap().to_lowercase().contains(heading);
            let section = manual.split("\n## ").find(has_heading).expect(heading);
            for key in keys {
                let is_named = section.contains(&format!("`{key}`"))
                    || section.contains(&format!("`[{key}]`"))
                    || section.contains(&format!("`[{key}."))
                    || manual.contains(&format!("`[[{key}]]`"));
                assert!(is_named, "docs/scenarios.md lacks `{key}` under {heading}");
            }
        }
    }
}
