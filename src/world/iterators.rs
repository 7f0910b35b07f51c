//! The iterators of `Actor`, such as `AllActors` and `RadiusActors`.
//!
//! Each returns all of its actors at once as an array, in order of creation. `foreach` then skips
//! those that are destroyed on the way, and never sees one that is spawned on the way.

use super::grid::Cells;
use super::{Engine, World};
use crate::heap::math::Vector;
use crate::heap::{ArrayId, ObjId};
use crate::schema::ClassId;
use crate::source::Name;
use crate::vm::Natives;

/// Which of the actors in a radius count.
#[derive(Clone, Copy)]
struct RadiusFilter {
    must_collide: bool,
    must_be_visible: bool,
}

pub fn register(natives: &mut Natives<Engine>) {
    for (name, skips_static) in [("AllActors", false), ("DynamicActors", true)] {
        natives.add(name, move |world: &mut World, _: ObjId, class: ObjId, _: ObjId, tag: Name| {
            let vars = world.host.bindings.actor;
            world.list_where(class, |world, actor| {
                (tag == Name::NONE || world.get(actor, vars.tag) == tag)
                    && !(skips_static && world.get(actor, vars.is_static))
            })
        });
    }
    natives.add("ChildActors", |world: &mut World, this: ObjId, class: ObjId| {
        world
            .list_where(class, |world, actor| actor != this && world.is_or_is_owned_by(actor, this))
    });
    natives.add("TouchingActors", |world: &mut World, this: ObjId, class: ObjId| {
        let mut touching = world.touching(this);
        touching.sort_by_key(|&actor| world.serial(actor));
        world.list_of(class, touching)
    });
    let filters = [
        ("RadiusActors", false, false),
        ("CollidingActors", true, false),
        ("VisibleActors", false, true),
    ];
    for (name, must_collide, must_be_visible) in filters {
        natives.add(
            name,
            move |world: &mut World,
                  this: ObjId,
                  class: ObjId,
                  _: ObjId,
                  radius: f32,
                  centre: Option<Vector>| {
                let radius = if must_be_visible && radius == 0.0 { f32::INFINITY } else { radius };
                world.list_near(
                    this,
                    class,
                    radius,
                    centre,
                    RadiusFilter { must_collide, must_be_visible },
                )
            },
        );
    }
    natives.add(
        "VisibleCollidingActors",
        |world: &mut World,
         this: ObjId,
         class: ObjId,
         _: ObjId,
         radius: f32,
         centre: Option<Vector>,
         ignores_hidden: bool| {
            world.list_near(
                this,
                class,
                radius,
                centre,
                RadiusFilter { must_collide: true, must_be_visible: ignores_hidden },
            )
        },
    );
}

impl World {
    /// The class that an iterator was given. `None` stands for `Actor`.
    fn class_or_actor(&self, class: ObjId) -> ClassId {
        self.heap.as_class(class).unwrap_or(self.host.bindings.classes.actor)
    }

    /// The actors of `class` that pass `test`. The script is charged for looking at every actor.
    pub fn list_where(&mut self, class: ObjId, test: impl Fn(&World, ObjId) -> bool) -> ArrayId {
        let class = self.class_or_actor(class);
        self.charge(self.host.actors.list_len());
        let is_concealed = |actor: ObjId| self.record(actor).is_some_and(|it| it.is_concealed);
        let found: Vec<ObjId> = self
            .actors()
            .filter(|&actor| self.heap.is_a(actor, class) && test(self, actor))
            .filter(|&actor| !is_concealed(actor))
            .collect();
        self.heap.new_object_array(found)
    }

    /// Those of `actors` that are of `class`.
    fn list_of(&mut self, class: ObjId, mut actors: Vec<ObjId>) -> ArrayId {
        let class = self.class_or_actor(class);
        actors.retain(|&actor| self.heap.is_a(actor, class));
        self.heap.new_object_array(actors)
    }

    /// The actors of `class` whose edge is within `radius` of `centre`, or of `this`. Only
    /// colliding actors are in the grid, so any other search has to look at all.
    fn list_near(
        &mut self,
        this: ObjId,
        class: ObjId,
        radius: f32,
        centre: Option<Vector>,
        filter: RadiusFilter,
    ) -> ArrayId {
        let vars = self.host.bindings.actor;
        let centre = centre.unwrap_or_else(|| self.get(this, vars.location));
        let counts = |world: &World, actor: ObjId| {
            let distance = (world.get(actor, vars.location) - centre).size();
            distance < radius + world.get(actor, vars.radius)
                && !(filter.must_be_visible && world.get(actor, vars.hidden))
        };
        if !filter.must_collide {
            return self.list_where(class, counts);
        }
        let found =
            self.colliders(Cells::swept(centre, centre, radius), |actor| counts(self, actor));
        self.charge_for_search();
        self.list_of(class, found)
    }
}
