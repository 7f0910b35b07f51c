//! Gives the local player an `InteractionMaster`, a console and a GUI controller, and passes ticks
//! and frames on to the interactions.
//!
//! The master's own `Process_Tick` and its relatives copy a list on every call, so their loops are
//! done here. Scripts hand out messages themselves.

use smallvec::SmallVec;

use crate::heap::{ArrayId, BoundVar, ObjId, ObjectFlags, Str};
use crate::hosted::members::{game_class, optional_members};
use crate::schema::ClassId;
use crate::settings::class_path;
use crate::source::Name;
use crate::vm::{Natives, ScriptEvent};
use crate::world::{Engine, World};

/// What each game's stock settings name as its console. The first that exists is used.
const CONSOLES: [&str; 3] = ["KFMod.KFConsole", "XInterface.ExtendedConsole", "Console"];

/// The same for the GUI controller.
const GUI_CONTROLLERS: [&str; 4] = [
    "KFGui.KFGUIController",
    "GUI2K4.UT2K4GUIController",
    "XInterface.GUIController",
    "BaseGUIController",
];

optional_members! {
    InteractionMembers;
    "Player" {
        master: BoundVar<ObjId> = "InteractionMaster",
        local_list: BoundVar<ArrayId> = "LocalInteractions",
    }
    "InteractionMaster" {
        master_class: ClassId = "self",
        global_list: BoundVar<ArrayId> = "GlobalInteractions",
        add: ScriptEvent<(Str, ObjId), ObjId> = "AddInteraction",
    }
    "Interaction" {
        interaction_class: ClassId = "self",
        visible: BoundVar<bool> = "bVisible",
        requires_tick: BoundVar<bool> = "bRequiresTick",
        native_events: BoundVar<bool> = "bNativeEvents",
        initialized: ScriptEvent<()> = "Initialized",
        tick: ScriptEvent<(f32,)> = "Tick",
    }
    "Console" {
        viewport_initialized: ScriptEvent<()> = "ViewportInitialized",
    }
}

type Interactions = SmallVec<[ObjId; 8]>;

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Interaction").add("Initialize", |world: &mut World, this: ObjId| {
        world.fire_optional(this, world.screen().interaction_members.initialized, ());
    });
}

impl World {
    /// Gives the `Player` of whoever sits at this machine its interactions.
    pub(in crate::hosted) fn equip_viewport(&mut self, player: ObjId) {
        self.screen_mut().player = player;
        let members = self.screen().interaction_members;
        let Some((class, var)) = members.master_class.zip(members.master) else { return };
        let master = self.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
        self.set(player, var, master);

        if let Some(console) = self.add_first_interaction(master, player, &CONSOLES) {
            self.set_named(player, "Console", console);
            self.set_named(master, "Console", console);
            self.fire_optional(console, members.viewport_initialized, ());
        }
        if let Some(gui) = self.add_first_interaction(master, player, &GUI_CONTROLLERS) {
            self.set_named(player, "GUIController", gui);
            self.set_named(master, "BaseMenu", gui);
            let size = self.screen_size();
            self.set_named(gui, "ResX", i32::from(size.width));
            self.set_named(gui, "ResY", i32::from(size.height));
        }
    }

    /// Has the master add an interaction of the first of `classes` that the game has.
    fn add_first_interaction(
        &mut self,
        master: ObjId,
        player: ObjId,
        classes: &[&str],
    ) -> Option<ObjId> {
        let class = classes.iter().find_map(|name| game_class(self.schema(), name))?;
        let path = class_path(self.schema(), class);
        let path = self.heap.strings.add(&path);
        let added =
            self.fire_optional(master, self.screen().interaction_members.add, (path, player));
        Some(added).filter(|&added| self.heap.is_a(added, class))
    }

    #[inline]
    pub(super) fn tick_interactions(&mut self) {
        let Some(player) = self.heap.live(self.screen().player) else { return };
        let members = self.screen().interaction_members;
        for interaction in self.interaction_lists(player).into_iter().flatten() {
            if self.takes_event(interaction, members.requires_tick) {
                self.fire_optional(interaction, members.tick, (self.delta().as_float(),));
            }
        }
    }

    /// Calls `PreRender` or `PostRender`. The first of a list draws last, and so is on top.
    pub(super) fn render_interactions(
        &mut self,
        event: Option<ScriptEvent<(ObjId,)>>,
        canvas: ObjId,
    ) {
        let Some(player) = self.heap.live(self.screen().player) else { return };
        let visible = self.screen().interaction_members.visible;
        for list in self.interaction_lists(player) {
            for interaction in list.into_iter().rev() {
                if self.takes_event(interaction, visible) {
                    self.fire_optional(interaction, event, (canvas,));
                }
            }
        }
    }

    /// Copies of the player's own list and of the global one, which an event may change.
    fn interaction_lists(&self, player: ObjId) -> [Interactions; 2] {
        let members = &self.screen().interaction_members;
        let copy = |holder: Option<ObjId>, var: Option<BoundVar<ArrayId>>| {
            let Some((holder, var)) = holder.zip(var) else { return Interactions::new() };
            self.heap.arrays[self.get(holder, var)].words.iter().map(|&word| ObjId(word)).collect()
        };
        let master = self.get_optional(player, members.master);
        [copy(Some(player), members.local_list), copy(master, members.global_list)]
    }

    /// Whether an interaction still exists, and asks for an event with `flag`.
    fn takes_event(&self, interaction: ObjId, flag: Option<BoundVar<bool>>) -> bool {
        let members = &self.screen().interaction_members;
        self.is_of(interaction, members.interaction_class)
            && self.is_set(interaction, flag)
            && !self.is_set(interaction, members.native_events)
    }
}
