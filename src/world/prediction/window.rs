//! Runs script in a window, so that all it does can be undone.
//!
//! The heap's journal has what was written. A window adds what the engine did: the activities that
//! changed, the actors that came and went, and how far the trace and the outbox had got. Windows
//! nest, and an inner one that is kept hands its records to the one around it.
//!
//! While a call is rolled back, the actors that it spawned are hidden, not destroyed. When it runs
//! again and spawns the same class, the hidden actor is reused, so references to it stay good.

use super::WindowContext;
use super::change::{Aspect, Change};
use crate::heap::{ObjId, ObjectFlags};
use crate::schema::ClassId;
use crate::source::{Map, Name};
use crate::trace::EventKind;
use crate::world::activity::{Activity, Wait};
use crate::world::{World, role};

/// What the engine has done so far in one window.
#[derive(Clone, Default)]
pub struct OpenWindow {
    /// The activities that have changed, each as it was before its first change.
    activities: Map<ObjId, Activity>,
    spawned: Vec<SpawnRecord>,
    destroyed: Vec<ObjId>,
    /// When a call is run again, its outermost window has here the actors that it spawned before
    /// and has not yet spawned this time.
    unclaimed: Vec<SpawnRecord>,
}

/// An actor that was spawned in a window.
#[derive(Clone)]
pub struct SpawnRecord {
    pub class: ClassId,
    pub actor: ObjId,
    pub is_replicated: bool,
    /// Set while it stands for an actor that an earlier run of the call spawned.
    repeats: Option<Box<EarlierSpawn>>,
}

/// An actor from an earlier run of the call, which is put back when the window closes.
#[derive(Clone)]
struct EarlierSpawn {
    actor: ObjId,
    /// A copy of it and its activity, to go on from. `None` if it has been destroyed since.
    progress: Option<(ObjId, Activity)>,
}

/// What an outermost window did.
#[derive(Clone, Default)]
pub struct WindowEffects {
    /// False if it has been undone.
    pub is_kept: bool,
    pub changes: Vec<Change>,
    pub spawned: Vec<SpawnRecord>,
    /// The actors that it destroyed, of those that were there before it.
    pub destroyed: Vec<ObjId>,
}

impl WindowEffects {
    /// The variables that it changed, by object and offset.
    pub fn written(&self) -> impl Iterator<Item = (ObjId, u32)> {
        self.changes.iter().filter_map(|change| {
            if let Aspect::Variable(cell) = change.aspect {
                Some((change.object, cell.offset))
            } else {
                None
            }
        })
    }
}

impl World {
    /// Runs `body` in an outermost window, and undoes it if it gives false.
    pub(super) fn run_window(
        &mut self,
        context: WindowContext,
        body: impl FnOnce(&mut World) -> bool,
    ) -> WindowEffects {
        self.run_window_again(context, Vec::new(), body).0
    }

    /// Like [`World::run_window`], for a call that has run before and spawned `earlier`. Those that
    /// it spawns again go on as they were, and the others are returned.
    pub(super) fn run_window_again(
        &mut self,
        context: WindowContext,
        earlier: Vec<SpawnRecord>,
        body: impl FnOnce(&mut World) -> bool,
    ) -> (WindowEffects, Vec<SpawnRecord>) {
        // If state code is making the call, undoing must go on after the call, not run it again.
        if let Some((actor, position)) = self.running_code() {
            let now = self.code_moment(actor);
            self.edit_activity(actor, |activity| {
                activity.code = Some((position, Wait::Until(now)))
            });
        }
        self.host.predictions.context = Some(context);
        let (mut effects, unclaimed) =
            self.run_journaled(OpenWindow { unclaimed: earlier, ..OpenWindow::default() }, body);
        self.host.predictions.context = None;
        for spawn in &mut effects.spawned {
            self.resume_earlier(spawn);
        }
        (effects, unclaimed)
    }

    /// Runs `body` in a window inside another. False undoes only its own part.
    pub(super) fn run_nested_window(&mut self, body: impl FnOnce(&mut World) -> bool) -> bool {
        let (effects, _) = self.run_journaled(OpenWindow::default(), body);
        if let Some(outer) = self.host.predictions.windows.last_mut() {
            outer.spawned.extend(effects.spawned);
            outer.destroyed.extend(effects.destroyed);
        }
        effects.is_kept
    }

    /// Opens `window`, runs `body` and closes it. All is undone if `body` returns false or has a
    /// fatal fault. Also returns the window's unclaimed spawns.
    fn run_journaled(
        &mut self,
        window: OpenWindow,
        body: impl FnOnce(&mut World) -> bool,
    ) -> (WindowEffects, Vec<SpawnRecord>) {
        let traced = self.tracer.len();
        let sent = self.host.outbox.len();
        let faults = self.fatal_faults;
        let exit = self.code_exit();
        self.heap.open_window();
        self.host.predictions.has_opened_a_window = true;
        self.host.predictions.windows.push(window);
        let is_kept = body(self) && self.fatal_faults == faults;
        let snapshots = self.heap.close_window();
        let OpenWindow { activities, mut spawned, mut destroyed, mut unclaimed } =
            self.host.predictions.windows.pop().expect("pushed above");
        let is_new = |object: &ObjId| spawned.iter().any(|spawn| spawn.actor == *object);
        let mut changes = Vec::new();
        // An inner window that is kept needs no changes of its own: the outer one will find them.
        if !is_kept || self.host.predictions.windows.is_empty() {
            for (&object, &copy) in snapshots.iter().filter(|(object, _)| !is_new(object)) {
                changes.extend(self.changes_of(object, copy, activities.get(&object)));
            }
            destroyed.retain(|actor| !is_new(actor));
        }
        if let Some(outer) = self.host.predictions.windows.last_mut() {
            for (actor, activity) in activities {
                outer.activities.entry(actor).or_insert(activity);
            }
        }
        if !is_kept {
            for actor in destroyed.drain(..) {
                self.revive(actor);
            }
            for change in changes.iter().rev() {
                self.write_aspect(change.object, change.aspect, &change.before);
            }
            for spawn in spawned.drain(..).rev() {
                self.undo_spawn(spawn, &mut unclaimed);
            }
            // Logs and warnings are never undone.
            self.tracer.retain_from(traced, |event| {
                matches!(event.kind(), EventKind::Log | EventKind::Warn)
            });
            self.host.outbox.truncate(sent);
            self.set_code_exit(exit);
        }
        (WindowEffects { is_kept, changes, spawned, destroyed }, unclaimed)
    }

    /// Removes an actor that an undone window spawned. One from an earlier run of the call is
    /// hidden instead, and goes back among the unclaimed spawns of the outermost window. If that is
    /// the window being undone, those are `unclaimed`.
    fn undo_spawn(&mut self, mut spawn: SpawnRecord, unclaimed: &mut Vec<SpawnRecord>) {
        if spawn.repeats.is_none() {
            self.remove(spawn.actor);
            return;
        }
        self.resume_earlier(&mut spawn);
        self.hide(spawn.actor);
        match self.host.predictions.windows.first_mut() {
            Some(outermost) => outermost.unclaimed.insert(0, spawn),
            None => unclaimed.insert(0, spawn),
        }
    }

    /// Saves an actor's activity in the innermost window, before its first change there.
    #[cold]
    pub(in crate::world) fn journal_activity(&mut self, actor: ObjId) {
        self.heap.touch(actor);
        if let Some(window) = self.host.predictions.windows.last_mut()
            && let Some(record) = self.host.actors.get(actor)
        {
            window.activities.entry(actor).or_insert_with(|| record.activity.clone());
        }
    }

    /// Records in the innermost window, if one is open, that an actor is being destroyed.
    pub(in crate::world) fn journal_destruction(&mut self, actor: ObjId) {
        if let Some(window) = self.host.predictions.windows.last_mut() {
            window.destroyed.push(actor);
        }
    }

    pub(super) fn is_spawned_in_window(&self, actor: ObjId) -> bool {
        let mut spawns = self.host.predictions.windows.iter().flat_map(|window| &window.spawned);
        spawns.any(|spawn| spawn.actor == actor)
    }

    /// Takes the first actor of this class that an earlier run of the call spawned.
    fn claim_earlier_spawn(&mut self, class: ClassId) -> Option<ObjId> {
        let unclaimed = &mut self.host.predictions.windows.first_mut()?.unclaimed;
        let at = unclaimed.iter().position(|spawn| spawn.class == class)?;
        Some(unclaimed.remove(at).actor)
    }

    /// Makes the actor of a `Spawn` in a window. When a call is run again, the actor that it
    /// spawned before is taken through its start-up once more, for what that does to others.
    pub(in crate::world) fn create_in_window(&mut self, class: ClassId) -> ObjId {
        let vars = self.host.bindings.actor;
        let earlier = self.claim_earlier_spawn(class);
        let (actor, progress) = match earlier.filter(|&actor| self.is_hidden(actor)) {
            Some(actor) => (actor, Some(self.start_over(actor))),
            None => (self.create(class, Name::NONE, ObjectFlags::empty()), None),
        };
        let remote_role = self.get(actor, vars.remote_role);
        let is_replicated = remote_role != role::NONE;
        if self.is_client() && is_replicated {
            self.become_copy(actor, remote_role);
        }
        self.set(actor, vars.spawn_key, self.prediction_key() as i32);
        let spawn = SpawnRecord {
            class,
            actor,
            is_replicated,
            repeats: earlier.map(|actor| Box::new(EarlierSpawn { actor, progress })),
        };
        if let Some(window) = self.host.predictions.windows.last_mut() {
            window.spawned.push(spawn);
        }
        actor
    }

    /// Runs an actor's start-up. If the actor replicates, what it plays there is not forwarded,
    /// since each copy goes through start-up itself.
    pub(in crate::world) fn run_start_up(
        &mut self,
        actor: ObjId,
        start_up: impl FnOnce(&mut World),
    ) {
        let outer = self.host.predictions.context;
        let is_replicated = self.is_replicated(actor);
        if let Some(context) = &mut self.host.predictions.context {
            context.is_starting_up |= is_replicated;
        }
        start_up(self);
        self.host.predictions.context = outer;
    }

    /// Resets a hidden actor to its defaults and revives it. Returns a copy of what it was.
    fn start_over(&mut self, actor: ObjId) -> (ObjId, Activity) {
        let copy = self.heap.duplicate(actor);
        self.heap.journal.pinned.push(copy);
        self.heap.reset(actor);
        let activity = self
            .record_mut(actor)
            .map(|record| std::mem::take(&mut record.activity))
            .unwrap_or_default();
        self.initialise(actor);
        self.revive(actor);
        (copy, activity)
    }

    /// If the spawn stood for an earlier one, puts that back in its place.
    fn resume_earlier(&mut self, spawn: &mut SpawnRecord) {
        let Some(earlier) = spawn.repeats.take() else { return };
        match earlier.progress {
            Some((copy, activity)) => {
                self.heap.restore(spawn.actor, copy);
                if let Some(record) = self.record_mut(spawn.actor) {
                    record.activity = activity;
                }
                self.revive(spawn.actor);
            }
            None => self.remove(std::mem::replace(&mut spawn.actor, earlier.actor)),
        }
    }

    /// Takes an actor out of the world without destroying it, until [`World::revive`].
    pub(super) fn hide(&mut self, actor: ObjId) {
        if self.is_in_world(actor) {
            self.deactivate(actor);
        }
    }

    pub(super) fn is_hidden(&self, actor: ObjId) -> bool {
        !self.heap.is_live(actor) && self.record(actor).is_some_and(|record| !record.is_dying)
    }

    /// Brings back an actor that is hidden, or that is destroyed but still has its record.
    pub(super) fn revive(&mut self, actor: ObjId) {
        let Some(record) = self.record_mut(actor) else { return };
        record.is_dying = false;
        let serial = record.serial;
        self.host.schedule.remove(actor, self.host.tick);
        self.host.schedule.insert(actor, serial);
        self.heap.revive(actor);
        self.host.actors.keep_records(&[actor]);
        self.update_grid(actor);
        self.reschedule(actor);
    }
}
