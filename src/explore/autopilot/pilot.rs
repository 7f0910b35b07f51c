//! Decides what the players and the map do in the next turn.
//!
//! It looks at the worlds only to choose something that makes sense now, such as a command that the
//! player has. What it chooses becomes steps. Each run has a temper of its own, which leaves out
//! some kinds of action and stresses others: always doing a little of everything would never let a
//! player live long, or a round end.

use super::commands::PlayerCommand;
use super::dice::Dice;
use super::guide::Hints;
use super::repertoire::{default_classes, path_of};
use super::{Autopilot, TURN};
use crate::explore::recording::RecordedRun;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::hosted::takes_input;
use crate::scenario::{InputEntry, Plan, Spanned, StepEntry};
use crate::schema::{ClassId, Schema};
use crate::settings::class_path;
use crate::source::Source;
use crate::time::Time;
use crate::world::World;

/// The time between two steps of one player. The first comes one to three of these into a turn.
const BEAT: Time = Time::millis(80);

/// How many commands are drawn before giving up on finding one that the player has.
const COMMAND_TRIES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum PilotAction {
    Attack,
    Roam,
    Halt,
    Jump,
    Dodge,
    /// Switches to one of the weapons that the player has.
    Wield,
    /// Steps into a teleporter that leads onto a pickup, a placed actor or next to a player.
    Visit,
    /// Is hurt, as by a trap that another player has set off.
    Suffer,
    /// Is given an item, as by a map's script.
    Receive,
    Command,
    /// Triggers, uses or damages a placed actor.
    Operate,
}

/// Each action with its usual weight, and whether it needs keys.
const ACTIONS: [(PilotAction, f32, bool); 11] = [
    (PilotAction::Attack, 3.0, true),
    (PilotAction::Roam, 1.0, true),
    (PilotAction::Halt, 0.5, true),
    (PilotAction::Jump, 0.5, true),
    (PilotAction::Dodge, 1.0, true),
    (PilotAction::Wield, 1.0, true),
    (PilotAction::Visit, 2.0, false),
    (PilotAction::Suffer, 1.0, false),
    (PilotAction::Receive, 0.5, false),
    (PilotAction::Command, 4.0, false),
    (PilotAction::Operate, 2.0, false),
];

pub struct Pilot<'a> {
    autopilot: &'a Autopilot,
    schema: &'a Schema,
    hints: &'a Hints,
    dice: Dice,
    has_keys: bool,
    /// This run's weight for each action, and for each command of the repertoire.
    temper: Vec<(PilotAction, f32)>,
    tastes: Vec<(&'a PlayerCommand, f32)>,
    /// The steps of the turn so far, and when the next may be.
    steps: Vec<StepEntry>,
    clock: Time,
}

/// A player who is in the game.
struct SeatedPlayer<'w> {
    name: &'w str,
    /// The world of the machine at which the player sits.
    world: &'w World,
    /// The player's pawn on the server.
    pawn: Option<ObjId>,
}

/// What the pilot looks at.
struct Scene<'w> {
    plan: &'w Plan,
    server: &'w World,
    players: Vec<SeatedPlayer<'w>>,
}

impl<'a> Pilot<'a> {
    pub fn new(autopilot: &'a Autopilot, hints: &'a Hints, mut dice: Dice) -> Pilot<'a> {
        let schema = &*autopilot.game.program().schema;
        let has_keys = takes_input(schema);
        let mut temper = Vec::new();
        for (action, weight, needs_keys) in ACTIONS {
            if has_keys || !needs_keys {
                temper.push((action, weight * dice.one_of([0.0, 0.3, 1.0, 1.0, 3.0])));
            }
        }
        let mut tastes = Vec::new();
        for command in &autopilot.repertoire.commands {
            let weight = hints.weight_of_functions(&command.functions);
            tastes.push((command, weight * dice.one_of([0.05, 1.0])));
        }
        let (steps, clock) = (Vec::new(), Time::ZERO);
        Pilot { autopilot, schema, hints, dice, has_keys, temper, tastes, steps, clock }
    }

    /// The run's plan, with the steps of one more turn.
    pub fn plan_turn(&mut self, run: &mut RecordedRun) -> Plan {
        let (plan, now) = (run.recording.plan.clone(), run.recording.now);
        let scene = Scene::of(&plan, run);
        for player in &scene.players {
            self.clock = now + BEAT * i64::from(self.dice.within(1..=3));
            if player.pawn.is_none() && self.has_keys && self.dice.chance(0.7) {
                self.ask_for_pawn(player);
            }
            for _ in 0..2 {
                let Some(&(action, _)) = self.dice.weighted(&self.temper, |it| it.1) else { break };
                self.act(action, player, &scene);
            }
        }
        self.steps.retain(|step| step.at.value <= now + TURN);
        self.add_steps_to(&plan)
    }

    /// The run's plan, with a last turn in which all keys are released.
    pub fn plan_rest(&mut self, run: &mut RecordedRun) -> Plan {
        let (plan, now) = (run.recording.plan.clone(), run.recording.now);
        if self.has_keys {
            for player in &Scene::of(&plan, run).players {
                self.clock = now + BEAT;
                self.press(player, all_keys_up());
            }
        }
        self.add_steps_to(&plan)
    }

    fn add_steps_to(&mut self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        self.steps.sort_by_key(|step| step.at.value);
        for step in self.steps.drain(..) {
            // A step that does not compile asks for something that this engine does not have.
            _ = plan.add_step(step);
        }
        plan
    }

    fn act(&mut self, action: PilotAction, player: &SeatedPlayer<'_>, scene: &Scene<'_>) {
        let name = player.name;
        match action {
            PilotAction::Command => self.command(player, scene),
            PilotAction::Operate => self.operate(player, scene),
            PilotAction::Halt => self.press(player, all_keys_up()),
            _ if player.pawn.is_none() => {}
            PilotAction::Attack => {
                let is_alternative = self.dice.chance(0.35);
                let keys = InputEntry {
                    aim: Some(Spanned::made_up("enemy".to_owned())),
                    forward: Some(self.dice.one_of([0.0, 1.0])),
                    strafe: Some(self.dice.one_of([-1.0, 0.0, 0.0, 1.0])),
                    fire: Some(!is_alternative),
                    alt_fire: Some(is_alternative),
                    ..InputEntry::default()
                };
                self.press(player, keys);
            }
            PilotAction::Roam => {
                let aim =
                    self.dice.pick(&scene.plan.placed).map(|it| Spanned::made_up(it.name.clone()));
                let duck = Some(self.dice.chance(0.2));
                self.press(player, InputEntry { aim, duck, forward: Some(1.0), ..all_keys_up() });
            }
            PilotAction::Jump => self
                .tap(player, |is_down| InputEntry { jump: Some(is_down), ..InputEntry::default() }),
            PilotAction::Dodge => {
                let side = self.dice.one_of([-1.0, 1.0]);
                let strafe = |is_down| Some(if is_down { side } else { 0.0 });
                for _ in 0..self.dice.one_of([2, 4]) {
                    self.tap(player, |it| InputEntry {
                        strafe: strafe(it),
                        ..InputEntry::default()
                    });
                }
            }
            PilotAction::Wield => self.wield(player, scene),
            PilotAction::Visit => self.visit(player, scene),
            PilotAction::Suffer => {
                let attacker = self.pick_pawn(scene);
                let damage = self.damage(&format!("{name}.Pawn"), &attacker);
                self.run_on_server(damage);
            }
            PilotAction::Receive => {
                if let Some(&class) = self.dice.pick(&self.autopilot.repertoire.gifts) {
                    let path = class_path(self.schema, class);
                    self.run_on_server(format!("{name}.Pawn.CreateInventory(\"{path}\");"));
                }
            }
        }
    }

    /// A player asks with the trigger in UT2004, and with a button of the lobby in Killing Floor.
    fn ask_for_pawn(&mut self, player: &SeatedPlayer<'_>) {
        if self.schema.class_by_path("KFMod.KFGameType", None).is_some() {
            self.run_on(player, format!("{}.ServerRestartPlayer();", player.name));
        }
        self.tap(player, |is_down| InputEntry { fire: Some(is_down), ..InputEntry::default() });
    }

    fn wield(&mut self, player: &SeatedPlayer<'_>, scene: &Scene<'_>) {
        let (server, owner) = (scene.server, scene.server.bindings().actor.owner);
        let mut weapons = scene.actors_of(self.schema, "Engine.Weapon");
        weapons.retain(|&weapon| server.heap.get_live(weapon, owner) == player.pawn);
        let class_of = |weapon: ObjId| server.heap.class_of(weapon);
        let weight = |&weapon: &ObjId| self.weight_of_class(class_of(weapon));
        let weights: Vec<(ObjId, f32)> = weapons.iter().map(|it| (*it, weight(it))).collect();
        let Some(&(weapon, _)) = self.dice.weighted(&weights, |it| it.1) else { return };
        let path = class_path(self.schema, class_of(weapon));
        if !self.is_tool(class_of(weapon)) {
            return self.type_line(player, format!("GetWeapon {path}"));
        }
        let script = format!(
            "local Inventory It; for (It = {pawn}.Inventory; It != None; It = It.Inventory) \
             if (It.Class == class'{path}') {{ {pawn}.PendingWeapon = Weapon(It); \
             {pawn}.ChangedWeapon(); }}",
            pawn = format!("{}.Pawn", player.name)
        );
        self.run_on(player, script);
    }

    /// Whether a weapon of the mod's has no way to fire. The game takes that for a lack of ammo,
    /// and its keys pass the weapon over. So it is put in hand as if the player had no other.
    fn is_tool(&self, class: ClassId) -> bool {
        let program = self.autopilot.game.program();
        self.schema[class].own && default_classes(program, class, "FireModeClass").is_empty()
    }

    fn weight_of_class(&self, class: ClassId) -> f32 {
        if self.schema[class].own {
            2.0 * self.hints.weight_of_class(self.schema, class)
        } else {
            1.0
        }
    }

    /// One of the actors that the map has now, by name. The mod's own are the likelier.
    fn pick_placed<'w>(
        &mut self,
        scene: &Scene<'w>,
        is_wanted: impl Fn(ClassId) -> bool,
    ) -> Option<&'w str> {
        let actors = &scene.plan.variables[scene.plan.scenario.clients.len()..];
        let is_there = |(name, class): &&(String, ClassId)| {
            is_wanted(*class) && scene.server.find_actor(name).is_some()
        };
        let weigh =
            |(name, class): &'w (String, ClassId)| (name.as_str(), self.weight_of_class(*class));
        let weights: Vec<(&str, f32)> = actors.iter().filter(is_there).map(weigh).collect();
        self.dice.weighted(&weights, |it| it.1).map(|it| it.0)
    }

    /// The pawn of any player who has one, or `None`, as script.
    fn pick_pawn(&mut self, scene: &Scene<'_>) -> String {
        let player = self.dice.pick(&scene.players).filter(|player| player.pawn.is_some());
        player.map_or("None".to_owned(), |player| format!("{}.Pawn", player.name))
    }

    fn visit(&mut self, player: &SeatedPlayer<'_>, scene: &Scene<'_>) {
        let location =
            |actor: ObjId| scene.server.get(actor, scene.server.bindings().actor.location);
        let literal = |at: Vector| format!("vect({:.0},{:.0},{:.0})", at.x, at.y, at.z.max(50.0));
        let pickups = scene.actors_of(self.schema, "Engine.Pickup");
        let other = self.dice.pick(&scene.players).and_then(|other| other.pawn);
        let target = match (self.dice.within(0..=4), self.dice.pick(&pickups), other) {
            (0 | 1, Some(&pickup), _) => literal(location(pickup)),
            (2, _, Some(pawn)) => literal(location(pawn) + Vector::new(150.0, 0.0, 0.0)),
            _ => match self.pick_placed(scene, |_| true) {
                Some(name) => format!("{name}.Location"),
                None => return,
            },
        };
        self.run_on_server(format!("{}.Pawn.SetLocation({target});", player.name));
    }

    /// Triggers, uses or damages a placed actor whose class has a function for that.
    fn operate(&mut self, player: &SeatedPlayer<'_>, scene: &Scene<'_>) {
        let schema = self.schema;
        let event = self.dice.one_of([
            "Trigger",
            "Trigger",
            "Trigger",
            "UnTrigger",
            "UsedBy",
            "TakeDamage",
        ]);
        let Some(name) = schema.names.find(event) else { return };
        let listens = |class: ClassId| {
            let mut states = schema[class].states.values();
            let declarer = schema.find_function(class, name).map(|id| schema[id].class);
            declarer != schema.core.actor
                || states.any(|&(state, _)| schema.find_state_function(Some(state), name).is_some())
        };
        let Some(actor) = self.pick_placed(scene, listens) else { return };
        let pawn = player.pawn.map(|_| format!("{}.Pawn", player.name));
        let script = match (event, pawn) {
            ("Trigger" | "UnTrigger", pawn) => {
                let pawn = pawn.as_deref().unwrap_or("None");
                let sender = self.pick_placed(scene, |_| true).filter(|_| self.dice.chance(0.5));
                format!("{actor}.{event}({}, {pawn});", sender.unwrap_or(pawn))
            }
            ("UsedBy", Some(pawn)) => format!("{actor}.UsedBy({pawn});"),
            (_, Some(pawn)) => self.damage(actor, &pawn),
            (_, None) => return,
        };
        self.run_on_server(script);
    }

    fn damage(&mut self, victim: &str, attacker: &str) -> String {
        let amount = self.dice.one_of([20, 60, 500, 500]);
        let kind = self.dice.pick(&self.autopilot.repertoire.damage_types);
        let kind = kind.map_or("DamageType".to_owned(), |&class| path_of(self.schema, class));
        format!(
            "{victim}.TakeDamage({amount}, {attacker}, {victim}.Location, vect(0,0,0), \
             class'{kind}');"
        )
    }

    /// Some commands need everybody, as `ready` and votes do. So at times all players join in.
    fn command(&mut self, player: &SeatedPlayer<'_>, scene: &Scene<'_>) {
        let named = self.dice.pick(&scene.players).unwrap_or(player).name;
        for _ in 0..COMMAND_TRIES {
            let Some(&(command, _)) = self.dice.weighted(&self.tastes, |it| it.1) else { return };
            if command.button.is_some() {
                let Some(script) = self.button_script(command, player, named) else { continue };
                return self.run_on(player, script);
            }
            let Some(found) = player.world.exec_function_called(command.name) else { continue };
            let line = command.line(self.schema, found.function, named, &mut self.dice);
            let is_chorus = self.dice.chance(0.15);
            for typist in scene.players.iter().filter(|it| is_chorus || it.name == player.name) {
                self.type_line(typist, line.clone());
            }
            return;
        }
    }

    /// The script that calls a button's function on the player's controller, or on what that owns.
    fn button_script(
        &mut self,
        command: &PlayerCommand,
        player: &SeatedPlayer<'_>,
        named: &str,
    ) -> Option<String> {
        let (world, name) = (player.world, player.name);
        let class = self.schema[command.button?].class;
        let controller = world.local_controller()?;
        let pawn = world.heap.get_live(controller, world.bindings().controller.pawn);
        let (kind, call) =
            (self.schema.class_name(class), command.call(self.schema, named, &mut self.dice)?);
        let has_one = |owner: ObjId| {
            let is_owned = |actor| world.get(actor, world.bindings().actor.owner) == owner;
            world.actors().any(|actor| world.heap.is_a(actor, class) && is_owned(actor))
        };
        if world.heap.is_a(controller, class) {
            let is_stock = !self.schema[class].own;
            Some(if is_stock { format!("{name}.{call}") } else { format!("{kind}({name}).{call}") })
        } else if pawn.is_some_and(|pawn| world.heap.is_a(pawn, class)) {
            Some(format!("{kind}({name}.Pawn).{call}"))
        } else {
            let owner = if has_one(controller) {
                name.to_owned()
            } else {
                pawn.filter(|&pawn| has_one(pawn)).map(|_| format!("{name}.Pawn"))?
            };
            Some(format!(
                "local {kind} It; foreach DynamicActors(class'{kind}', It) \
                 if (It.Owner == {owner}) It.{call}"
            ))
        }
    }

    fn tap(&mut self, player: &SeatedPlayer<'_>, keys: impl Fn(bool) -> InputEntry) {
        self.press(player, keys(true));
        self.press(player, keys(false));
    }

    fn press(&mut self, player: &SeatedPlayer<'_>, keys: InputEntry) {
        self.add(StepEntry { input: Some(Spanned::made_up(keys)), ..player.step() });
    }

    fn type_line(&mut self, player: &SeatedPlayer<'_>, line: String) {
        self.add(StepEntry { command: Some(Spanned::made_up(line)), ..player.step() });
    }

    fn run_on(&mut self, player: &SeatedPlayer<'_>, script: String) {
        self.add(StepEntry { statements: Some(Source::new("step", script)), ..player.step() });
    }

    fn run_on_server(&mut self, script: String) {
        self.add(StepEntry {
            statements: Some(Source::new("step", script)),
            ..StepEntry::default()
        });
    }

    fn add(&mut self, step: StepEntry) {
        self.steps.push(StepEntry { at: Spanned::made_up(self.clock), ..step });
        self.clock += BEAT;
    }
}

impl SeatedPlayer<'_> {
    /// A step on this player's machine that does nothing yet.
    fn step(&self) -> StepEntry {
        StepEntry { on: vec![Spanned::made_up(self.name.to_owned())], ..StepEntry::default() }
    }
}

impl<'w> Scene<'w> {
    fn of(plan: &'w Plan, run: &'w mut RecordedRun) -> Scene<'w> {
        let (server, views) = run.simulation.machines();
        let server = &*server;
        let host = plan.scenario.clients.iter().position(|client| client.is_host);
        let remote = views.filter_map(|view| Some((view.index, &*view.world?)));
        let mut players = Vec::new();
        for (index, world) in host.map(|index| (index, server)).into_iter().chain(remote) {
            let client = &plan.scenario.clients[index];
            let name = client.name.value.as_str();
            if let Some(controller) = server.controller_of(name)
                && world.local_controller().is_some()
                && !client.is_bystander
            {
                let pawn = server.heap.get_live(controller, server.bindings().controller.pawn);
                players.push(SeatedPlayer { name, world, pawn });
            }
        }
        Scene { plan, server, players }
    }

    /// The server's actors of the class at `path`.
    fn actors_of(&self, schema: &Schema, path: &str) -> Vec<ObjId> {
        let Some(class) = schema.class_by_path(path, None) else { return Vec::new() };
        self.server.actors().filter(|&actor| self.server.heap.is_a(actor, class)).collect()
    }
}

fn all_keys_up() -> InputEntry {
    let (still, up) = (Some(0.0), Some(false));
    InputEntry {
        forward: still,
        strafe: still,
        duck: up,
        fire: up,
        alt_fire: up,
        ..InputEntry::default()
    }
}
