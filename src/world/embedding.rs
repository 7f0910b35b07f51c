//! What an embedding game adds to a world: latent natives, a level's geometry, and data of its own.
//!
//! `embed` wraps the game's closures in the types here. A world without any of them pays one test
//! for each move and each trace.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use super::activity::Wait;
use super::{Cylinder, Hit, World};
use crate::heap::math::Vector;
use crate::heap::{Handle, ObjId};
use crate::schema::FuncId;
use crate::source::Map;
use crate::trace::{Subject, TraceLine};

/// Says whether the wait of an actor in a latent native is over.
pub type Poll = Arc<dyn Fn(&mut World, ObjId) -> bool + Send + Sync>;

/// Gives the fraction of a sweep that is free and the normal of what it meets there, if anything.
type Geometry = dyn Fn(GeometryQuery<'_>) -> Option<(f32, Vector)> + Send + Sync;

/// The game's own data, for the length of a tick.
pub type Lent = Option<Box<dyn Any + Send>>;

/// What the game has supplied besides its natives.
#[derive(Clone, Default)]
pub struct Supplied {
    pub polls: Map<FuncId, Poll>,
    pub geometry: Option<Arc<Geometry>>,
}

/// A cylinder's sweep through the level.
pub struct GeometryQuery<'a> {
    pub shape: Cylinder,
    pub delta: Vector,
    /// It asks only whether a player can see that far.
    pub is_sight: bool,
    pub lent: Option<&'a dyn Any>,
}

/// The actors that have come, changed and gone.
#[derive(Default)]
pub struct ActorChanges {
    pub appeared: Vec<Handle>,
    pub changed: Vec<Handle>,
    pub gone: Vec<Handle>,
}

/// What one world keeps for the game.
#[derive(Clone)]
pub struct Embedding {
    supplied: Arc<Supplied>,
    /// The actors that the game has been told of.
    known: Map<ObjId, Handle>,
    legacy: Legacy,
}

/// What passes from a world to the one that replaces it, after a travel or a reload.
#[derive(Default)]
pub struct Legacy {
    /// The lock only lets threads share a world whose data they could not. Nobody waits for it.
    lent: Mutex<Lent>,
    /// The game has yet to hear that these actors are gone.
    actors: Vec<Handle>,
    /// It has yet to take these events. They are text, since they may be of other scripts.
    lines: Vec<(Subject, TraceLine)>,
}

impl Embedding {
    pub fn new(supplied: Arc<Supplied>) -> Embedding {
        Embedding { supplied, known: Map::default(), legacy: Legacy::default() }
    }
}

impl Legacy {
    pub fn lent(&mut self) -> &mut Lent {
        self.lent.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Only a simulation is forked, and no game has a part in that.
impl Clone for Legacy {
    fn clone(&self) -> Legacy {
        Legacy::default()
    }
}

impl World {
    pub fn lent(&mut self) -> &mut Lent {
        self.host.embedding.legacy.lent()
    }

    /// Call it on a world that is being replaced, and give the result to [`World::inherit`].
    pub fn take_legacy(&mut self) -> Legacy {
        let lines = self.take_lines();
        let embedding = &mut self.host.embedding;
        let mut known: Vec<(ObjId, Handle)> = embedding.known.drain().collect();
        known.sort_unstable_by_key(|&(actor, _)| actor);
        let mut legacy = Legacy { lines, ..std::mem::take(&mut embedding.legacy) };
        legacy.actors.extend(known.into_iter().map(|(_, handle)| handle));
        legacy
    }

    pub fn inherit(&mut self, legacy: Legacy) {
        self.host.embedding.legacy = legacy;
    }

    /// What has been traced since the last call, here and in the worlds that this one replaces.
    pub fn take_lines(&mut self) -> Vec<(Subject, TraceLine)> {
        let mut lines = std::mem::take(&mut self.host.embedding.legacy.lines);
        let events = self.tracer.take();
        lines.extend(events.iter().map(|event| (event.subject, event.to_line(&self.heap))));
        lines
    }

    /// What has happened to the actors since the last call. Before the first, there were none.
    pub fn take_actor_changes(&mut self) -> ActorChanges {
        let gone = std::mem::take(&mut self.host.embedding.legacy.actors);
        let mut changes = ActorChanges { gone, ..ActorChanges::default() };
        for actor in self.heap.take_changed_actors() {
            let is_there = self.is_in_world(actor) && actor != self.host.step_actor;
            let now = is_there.then(|| self.heap.handle(actor));
            let known = &mut self.host.embedding.known;
            let before = match now {
                Some(handle) => known.insert(actor, handle),
                None => known.remove(&actor),
            };
            if before == now {
                changes.changed.extend(now);
            } else {
                changes.gone.extend(before);
                changes.appeared.extend(now);
            }
        }
        changes
    }

    /// Has the running state code wait until the game's poll for `function` says that it is over.
    pub fn wait_for_native(&mut self, actor: ObjId, function: FuncId) {
        self.wait(actor, Wait::Native(function));
    }

    /// Asks the game whether the actor's wait in `function` is over, and ends it if so.
    pub(super) fn poll_native(&mut self, actor: ObjId, function: FuncId) {
        let code = |world: &World| world.activity(actor).and_then(|activity| activity.code);
        let before = code(self);
        // After a reload the function may have no closure, or be of another class.
        let is_its_own = self.heap.is_a(actor, self.schema()[function].class);
        let poll =
            self.host.embedding.supplied.polls.get(&function).filter(|_| is_its_own).cloned();
        let is_over = poll.is_none_or(|poll| poll(self, actor));
        // The poll may have changed the actor's state.
        if is_over && self.heap.is_live(actor) && code(self) == before {
            self.end_action(actor);
        }
    }

    #[inline]
    pub fn has_geometry(&self) -> bool {
        self.host.embedding.supplied.geometry.is_some()
    }

    /// Where `shape` meets the game's geometry on a move by `delta`. The `LevelInfo` stands for it.
    #[inline]
    pub fn geometry_hit(&self, shape: Cylinder, delta: Vector) -> Option<Hit> {
        self.has_geometry().then(|| self.ask_geometry(shape, delta, false))?
    }

    /// Whether the game's geometry leaves the view from one place to another free.
    #[inline]
    pub fn has_line_of_sight(&self, from: Vector, to: Vector) -> bool {
        let eye = Cylinder { centre: from, radius: 0.0, height: 0.0 };
        !self.has_geometry() || self.ask_geometry(eye, to - from, true).is_none()
    }

    fn ask_geometry(&self, shape: Cylinder, delta: Vector, is_sight: bool) -> Option<Hit> {
        let embedding = &self.host.embedding;
        let lent = embedding.legacy.lent.lock().unwrap_or_else(PoisonError::into_inner);
        let lent = lent.as_deref().map(|data| data as &dyn Any);
        let query = GeometryQuery { shape, delta, is_sight, lent };
        let (part, normal) = embedding.supplied.geometry.as_ref()?(query)?;
        let part = if part.is_nan() { 0.0 } else { f64::from(part).clamp(0.0, 1.0) };
        Some(Hit { actor: self.host.level, part, normal })
    }
}
