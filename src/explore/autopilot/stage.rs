//! Makes up the scenario in which a run starts: the game, the server, the players and their
//! settings.

use super::dice::Dice;
use super::guide::Hints;
use super::repertoire::{default_value, path_of};
use super::{Autopilot, map, values};
use crate::explore::vary::randomize_client;
use crate::heap::Value;
use crate::scenario::{ClientEntry, Given, Properties, Scenario, Spanned};
use crate::schema::ClassId;
use crate::settings::class_path;
use crate::time::{TickRate, Time};
use crate::world::{Game, NetMode, ScreenSize};

const PLAYER_NAMES: [&str; 4] = ["alice", "bob", "carol", "dave"];

/// How long a run lasts on the built-in packages, and on a game, whose matches take longer to
/// begin.
const LENGTH: Time = Time::millis(10_000);
const HOSTED_LENGTH: Time = Time::millis(24_000);

/// A game's servers tick about this often. It also makes a run cheaper than the usual 50 would.
const HOSTED_TICK_RATE: TickRate = TickRate(25.0);

const SCREEN: ScreenSize = ScreenSize { width: 1024, height: 768 };

/// How long a run lasts from a new stage, and how much longer it goes on from a checkpoint.
pub fn run_length(game: &Game) -> Time {
    if game.program().schema.foreign_engine { HOSTED_LENGTH } else { LENGTH }
}

/// Makes up a scenario on top of `blank`, which has the settings files of the mod.
pub fn set(autopilot: &Autopilot, blank: &Scenario, hints: &Hints, dice: &mut Dice) -> Scenario {
    let mut scenario = blank.clone();
    scenario.seed = dice.0.below(i32::MAX) as u64;
    scenario.is_lenient = true;
    scenario.duration = run_length(&autopilot.game);
    let mut setter = StageSetter { autopilot, hints, dice, scenario };
    setter.choose_rules();
    setter.scenario.actors = map::build(autopilot, hints, setter.dice);
    setter.scenario.settings.ini = setter.draw_settings();
    let count = setter.dice.one_of([2, 3, 3, 3, 4]);
    for index in 0..count {
        setter.add_player(index);
    }
    setter.scenario
}

struct StageSetter<'a> {
    autopilot: &'a Autopilot,
    hints: &'a Hints,
    dice: &'a mut Dice,
    scenario: Scenario,
}

impl StageSetter<'_> {
    fn pick_class(&mut self, classes: &[ClassId]) -> Option<Spanned<String>> {
        let schema = &self.autopilot.game.program().schema;
        let class = self.dice.weighted(classes, |&class| self.hints.weight_of_class(schema, class));
        class.map(|&class| Spanned::made_up(path_of(schema, class)))
    }

    fn is_hosted(&self) -> bool {
        self.autopilot.game.program().schema.foreign_engine
    }

    fn choose_rules(&mut self) {
        self.scenario.game = self.pick_class(&self.autopilot.repertoire.game_types);
        let mode = if self.dice.chance(0.3) { NetMode::Listen } else { NetMode::Dedicated };
        self.scenario.mode = Some(mode);
        if self.is_hosted() {
            self.scenario.rate = HOSTED_TICK_RATE;
            self.choose_mutators();
            self.scenario.options = self.draw_game_options();
        }
        for option in &self.autopilot.game.program().survey.options {
            let is_word = option.chars().all(|letter| letter.is_ascii_alphanumeric());
            if is_word && self.dice.chance(0.1) {
                let value = self.dice.one_of(["True", "False", "1", "2"]);
                self.scenario.options += &format!("?{option}={value}");
            }
        }
    }

    /// Chooses at least one, and no two of the same group, which the game would refuse.
    fn choose_mutators(&mut self) {
        let program = self.autopilot.game.program();
        let mut left = self.autopilot.repertoire.mutators.clone();
        let group = |class| default_value(program, class, "GroupName");
        let weight = |&class: &ClassId| self.hints.weight_of_class(&program.schema, class);
        for _ in 0..self.dice.within(1..=left.len().max(1) as i32) {
            let Some(&mutator) = self.dice.weighted(&left, weight) else { break };
            self.scenario.mutators.push(Spanned::made_up(path_of(&program.schema, mutator)));
            let its_group = group(mutator).filter(|name| *name != Value::Text("".into()));
            left.retain(|&it| it != mutator && (its_group.is_none() || group(it) != its_group));
        }
    }

    /// Most matches begin at once, and many have limits that a run can reach.
    fn draw_game_options(&mut self) -> String {
        let dice = &mut *self.dice;
        let mut options = format!("?GoalScore={}", dice.one_of([1, 2, 3, 5, 25]));
        for (option, share) in [
            ("?QuickStart=True", 0.7),
            ("?TimeLimit=1", 0.3),
            ("?MinPlayers=5", 0.3),
            ("?ForceRespawn=True", 0.3),
            ("?FF=1", 0.2),
            ("?Translocator=True", 0.2),
        ] {
            if dice.chance(share) {
                options += option;
            }
        }
        options
    }

    /// Changes none of the mod's settings, a few, or many.
    fn draw_settings(&mut self) -> Vec<(Spanned<String>, Properties)> {
        let program = self.autopilot.game.program();
        let share = self.dice.one_of([0.0, 0.15, 0.5]);
        let mut sections: Vec<(Spanned<String>, Properties)> = Vec::new();
        for &(class, field) in &self.autopilot.repertoire.settings {
            if !self.dice.chance(share) {
                continue;
            }
            let Some(value) = values::draw(program, class, field, self.dice) else { continue };
            let section = class_path(&program.schema, class);
            let key = program.schema.text(program.schema[field].name).to_owned();
            let line = (Spanned::made_up(key), Spanned::made_up(Given::Text(value)));
            match sections.last_mut() {
                Some((last, lines)) if last.value == section => lines.push(line),
                _ => sections.push((Spanned::made_up(section), vec![line])),
            }
        }
        sections
    }

    /// The first two players are there from the start. Others may come late, or only watch.
    fn add_player(&mut self, index: usize) {
        let repertoire = &self.autopilot.repertoire;
        let mut client = ClientEntry::named(Spanned::made_up(PLAYER_NAMES[index].to_owned()));
        client.is_host = index == 0 && self.scenario.mode == Some(NetMode::Listen);
        client.controller = self.pick_class(&repertoire.controllers);
        client.pawn = self.pick_class(&repertoire.pawns);
        let is_spectator = index >= 2 && self.dice.chance(0.2);
        if self.is_hosted() {
            client.options = format!("?Team={}", index % 2);
            if is_spectator {
                (client.options, client.pawn) = ("?SpectatorOnly=1".to_owned(), None);
            }
            client.screen = self.dice.chance(0.7).then_some(SCREEN);
        } else {
            client.start = map::starting_place(index, self.dice);
            let pawn = client.pawn.unwrap_or(Spanned::made_up("Pawn".to_owned()));
            client.pawn = (!is_spectator).then_some(pawn);
        }
        if !client.is_host {
            self.connect(&mut client, index >= 2);
            if self.dice.chance(0.4) {
                client.settings.ini = self.draw_settings();
            }
        }
        self.scenario.clients.push(client);
    }

    fn connect(&mut self, client: &mut ClientEntry, may_be_late: bool) {
        if self.dice.chance(0.6) {
            randomize_client(client, &mut self.dice.0);
        }
        if self.is_hosted() {
            client.rate = client.rate.map(|rate| TickRate(rate.0.min(50.0)));
        }
        let tenths = (self.scenario.duration.seconds() * 10.0) as i32;
        let time = |dice: &mut Dice| Time::millis(100 * i64::from(dice.within(10..=tenths - 20)));
        let join = if may_be_late && self.dice.chance(0.7) { time(self.dice) } else { Time::ZERO };
        client.stays = vec![(join, Time::NEVER)];
        if self.dice.chance(0.2) {
            let leave = join + Time::millis(3000) + time(self.dice);
            client.stays = vec![(join, leave), (leave + Time::millis(1000), Time::NEVER)];
        }
    }
}
