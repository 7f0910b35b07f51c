//! Runs script so that all it does can be taken back.
//!
//! The heap's journal has what was written. A window adds what the engine did: the activities that
//! changed, the actors that came and went, and how far the trace and the outbox had got.

use super::Context;
use super::change::{Change, Spot};
use crate::heap::{ObjId, ObjectFlags};
use crate::schema::ClassId;
use crate::source::{Map, Name};
use crate::trace::Kind;
use crate::world::waits::{Activity, Wait};
use crate::world::{World, role};

#[derive(Clone, Default)]
pub struct Window {
    /// As they were before their first change.
    activities: Map<ObjId, Activity>,
    spawned: Vec<Spawn>,
    destroyed: Vec<ObjId>,
    /// In the outermost window of a call that is being run again: what it spawned before, and has
    /// not yet spawned this time.
    unclaimed: Vec<Spawn>,
}

#[derive(Clone)]
pub struct Spawn {
    pub class: ClassId,
    pub actor: ObjId,
    pub is_replicated: bool,
    /// Set while it stands for an actor that an earlier run of the call spawned.
    repeats: Option<Box<Earlier>>,
}

#[derive(Clone)]
struct Earlier {
    actor: ObjId,
    /// A copy of it and its activity, to go on from. `None` if it has been destroyed since.
    progress: Option<(ObjId, Activity)>,
}

/// What an outermost window did.
#[derive(Clone, Default)]
pub struct Effects {
    /// False if it has been undone.
    pub is_kept: bool,
    pub changes: Vec<Change>,
    pub spawned: Vec<Spawn>,
    /// Of the actors that were there before it.
    pub destroyed: Vec<ObjId>,
}

impl Effects {
    /// The variables that it changed, by object and offset.
    pub fn written(&self) -> impl Iterator<Item = (ObjId, u32)> {
        self.changes.iter().filter_map(|change| {
            if let Spot::Variable(cell) = change.spot {
                Some((change.object, cell.offset))
            } else {
                None
            }
        })
    }
}

impl World {
    /// Runs `body` in an outermost window, and undoes it if it gives false.
    pub(super) fn window(
        &mut self,
        context: Context,
        body: impl FnOnce(&mut World) -> bool,
    ) -> Effects {
        self.window_again(context, Vec::new(), body).0
    }

    /// The same for a call that has spawned `earlier` before. Those that it spawns again go on as
    /// they were. Also gives the others.
    pub(super) fn window_again(
        &mut self,
        context: Context,
        earlier: Vec<Spawn>,
        body: impl FnOnce(&mut World) -> bool,
    ) -> (Effects, Vec<Spawn>) {
        // If state code is making the call, undoing must go on after the call, not run it again.
        if let Some((actor, position)) = self.running_code() {
            let now = self.moment_of(actor);
            self.edit_activity(actor, |activity| {
                activity.code = Some((position, Wait::Until(now)))
            });
        }
        self.host.predictions.context = Some(context);
        let (mut effects, unclaimed) =
            self.enclose(Window { unclaimed: earlier, ..Window::default() }, body);
        self.host.predictions.context = None;
        effects.spawned.iter_mut().for_each(|spawn| self.resume_earlier(spawn));
        (effects, unclaimed)
    }

    /// Runs `body` in a window inside another. False undoes only its own part.
    pub(super) fn nested_window(&mut self, body: impl FnOnce(&mut World) -> bool) -> bool {
        let (effects, _) = self.enclose(Window::default(), body);
        if let Some(outer) = self.host.predictions.windows.last_mut() {
            outer.spawned.extend(effects.spawned);
            outer.destroyed.extend(effects.destroyed);
        }
        effects.is_kept
    }

    fn enclose(
        &mut self,
        window: Window,
        body: impl FnOnce(&mut World) -> bool,
    ) -> (Effects, Vec<Spawn>) {
        let (traced, sent, faults, exit) =
            (self.tracer.len(), self.host.outbox.len(), self.fatal_faults, self.code_exit());
        self.heap.open_window();
        self.host.predictions.has_opened_a_window = true;
        self.host.predictions.windows.push(window);
        let is_kept = body(self) && self.fatal_faults == faults;
        let snapshots = self.heap.close_window();
        let Window { activities, mut spawned, mut destroyed, mut unclaimed } =
            self.host.predictions.windows.pop().expect("pushed above");
        let is_new = |object: &ObjId| spawned.iter().any(|spawn| spawn.actor == *object);
        let mut changes = Vec::new();
        if !is_kept || self.host.predictions.windows.is_empty() {
            for (&object, &copy) in snapshots.iter().filter(|(object, _)| !is_new(object)) {
                changes.extend(self.changes_of(object, copy, activities.get(&object)));
            }
            destroyed.retain(|actor| !is_new(actor));
        }
        if let Some(outer) = self.host.predictions.windows.last_mut() {
            activities.into_iter().for_each(|(actor, activity)| {
                _ = outer.activities.entry(actor).or_insert(activity)
            });
        }
        if !is_kept {
            destroyed.drain(..).for_each(|actor| self.revive(actor));
            changes
                .iter()
                .rev()
                .for_each(|change| self.put_piece(change.object, change.spot, &change.before));
            for mut spawn in spawned.drain(..).rev() {
                let was_there = spawn.repeats.is_some();
                self.resume_earlier(&mut spawn);
                if !was_there {
                    self.remove(spawn.actor);
                    continue;
                }
                self.hide(spawn.actor);
                self.host
                    .predictions
                    .windows
                    .first_mut()
                    .map_or(&mut unclaimed, |outermost| &mut outermost.unclaimed)
                    .insert(0, spawn);
            }
            // A `Log` is never taken back.
            self.tracer.retain_from(traced, |event| matches!(event.kind, Kind::Log | Kind::Warn));
            self.host.outbox.truncate(sent);
            self.set_code_exit(exit);
        }
        (Effects { is_kept, changes, spawned, destroyed }, unclaimed)
    }

    /// An actor's activity is about to change.
    #[cold]
    pub(in crate::world) fn journal_activity(&mut self, actor: ObjId) {
        self.heap.touch(actor);
        let is_known = self
            .host
            .predictions
            .windows
            .last()
            .is_none_or(|window| window.activities.contains_key(&actor));
        if let Some(activity) = self.activity(actor).filter(|_| !is_known).cloned() {
            self.host
                .predictions
                .windows
                .last_mut()
                .into_iter()
                .for_each(|window| _ = window.activities.insert(actor, activity.clone()));
        }
    }

    pub(in crate::world) fn journal_destruction(&mut self, actor: ObjId) {
        self.host
            .predictions
            .windows
            .last_mut()
            .into_iter()
            .for_each(|window| window.destroyed.push(actor));
    }

    /// Makes the actor of a `Spawn` in a window. When a call is run again, the actor that it spawned
    /// before is taken through its start-up once more, for what that does to others.
    pub(in crate::world) fn create_in_window(&mut self, class: ClassId) -> ObjId {
        let (vars, windows) = (self.host.bound.actor, &mut self.host.predictions.windows);
        let unclaimed = windows.first_mut().map(|outermost| &mut outermost.unclaimed);
        let earlier = unclaimed.and_then(|unclaimed| {
            Some(unclaimed.remove(unclaimed.iter().position(|spawn| spawn.class == class)?).actor)
        });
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
        let spawn = Spawn {
            class,
            actor,
            is_replicated,
            repeats: earlier.map(|actor| Box::new(Earlier { actor, progress })),
        };
        self.host
            .predictions
            .windows
            .last_mut()
            .into_iter()
            .for_each(|window| window.spawned.push(spawn.clone()));
        actor
    }

    /// Runs an actor's start-up, whose sounds and animations are not passed on if it replicates.
    pub(in crate::world) fn starting_up(
        &mut self,
        actor: ObjId,
        start_up: impl FnOnce(&mut World),
    ) {
        let (outer, is_replicated) = (self.host.predictions.context, self.is_replicated(actor));
        self.host
            .predictions
            .context
            .iter_mut()
            .for_each(|context| context.is_starting_up |= is_replicated);
        start_up(self);
        self.host.predictions.context = outer;
    }

    /// Makes a hidden actor as new, and gives what it was.
    fn start_over(&mut self, actor: ObjId) -> (ObjId, Activity) {
        let copy = self.heap.duplicate(actor);
        self.heap.journal.held.push(copy);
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
    fn resume_earlier(&mut self, spawn: &mut Spawn) {
        let Some(earlier) = spawn.repeats.take() else { return };
        match earlier.progress {
            Some((copy, activity)) => {
                self.heap.restore(spawn.actor, copy);
                self.record_mut(spawn.actor)
                    .into_iter()
                    .for_each(|record| record.activity = activity.clone());
                self.revive(spawn.actor);
            }
            None => self.remove(std::mem::replace(&mut spawn.actor, earlier.actor)),
        }
    }

    /// Takes an actor out of the world for a while.
    pub(super) fn hide(&mut self, actor: ObjId) {
        if self.is_in_world(actor) {
            self.vanish(actor);
        }
    }

    pub(super) fn is_hidden(&self, actor: ObjId) -> bool {
        !self.heap.is_live(actor) && self.record(actor).is_some_and(|record| !record.is_dying)
    }

    /// Brings back an actor that is hidden, or destroyed and not yet buried.
    pub(super) fn revive(&mut self, actor: ObjId) {
        if self.record(actor).is_none() {
            return;
        }
        if self.heap.is_live(actor) {
            self.unschedule(actor);
        }
        self.record_mut(actor)
            .into_iter()
            .for_each(|record| (record.is_dying, record.slot) = (false, Default::default()));
        self.heap.revive(actor);
        self.host.destroyed.retain(|&destroyed| destroyed != actor);
        self.regrid(actor);
        self.reschedule(actor);
    }
}
