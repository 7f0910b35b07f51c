//! The iterators of `Actor`. Each gives all of its items at once, in list order; `foreach` then
//! skips those that are destroyed on the way.

use super::grid::Cells;
use super::{Engine, World};
use crate::heap::math::Vector;
use crate::heap::{ArrayId, ObjId};
use crate::source::Name;
use crate::vm::Natives;

/// Which of the actors in a radius count.
#[derive(Clone, Copy)]
struct Filter {
    must_collide: bool,
    must_show: bool,
}

pub fn register(natives: &mut Natives<Engine>) {
    for (name, skips_static) in [("AllActors", false), ("DynamicActors", true)] {
        natives.add(name, move |world: &mut World, _: ObjId, class: ObjId, _: ObjId, tag: Name| {
            let vars = world.host.bound.actor;
            world.list_where(class, |world, actor| {
                (tag == Name::NONE || world.get(actor, vars.tag) == tag)
                    && !(skips_static && world.get(actor, vars.is_static))
            })
        });
    }
    natives.add("ChildActors", |world: &mut World, this: ObjId, class: ObjId| {
        world.list_where(class, |world, actor| {
            actor != this && world.owner_chain(actor).any(|owner| owner == this)
        })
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
    for (name, must_collide, must_show) in filters {
        natives.add(
            name,
            move |world: &mut World,
                  this: ObjId,
                  class: ObjId,
                  _: ObjId,
                  radius: f32,
                  centre: Option<Vector>| {
                let radius = if must_show && radius == 0.0 { f32::INFINITY } else { radius };
                world.list_near(this, class, radius, centre, Filter { must_collide, must_show })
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
         centre: Option<Vector>| {
            world.list_near(
                this,
                class,
                radius,
                centre,
                Filter { must_collide: true, must_show: true },
            )
        },
    );
}

impl World {
    pub(super) fn list_where(
        &mut self,
        class: ObjId,
        test: impl Fn(&World, ObjId) -> bool,
    ) -> ArrayId {
        let Some(class) = self.heap.as_class(class) else { return self.heap.new_object_array([]) };
        self.charge(self.host.list.len());
        let found: Vec<ObjId> = self
            .actors()
            .filter(|&actor| self.heap.is_a(actor, class) && test(self, actor))
            .collect();
        self.heap.new_object_array(found)
    }

    fn list_of(&mut self, class: ObjId, mut actors: Vec<ObjId>) -> ArrayId {
        let class = self.heap.as_class(class);
        actors.retain(|&actor| class.is_some_and(|class| self.heap.is_a(actor, class)));
        self.heap.new_object_array(actors)
    }

    fn list_near(
        &mut self,
        this: ObjId,
        class: ObjId,
        radius: f32,
        centre: Option<Vector>,
        filter: Filter,
    ) -> ArrayId {
        let vars = self.host.bound.actor;
        let centre = centre.unwrap_or_else(|| self.get(this, vars.location));
        let counts = |world: &World, actor: ObjId| {
            let distance = (world.get(actor, vars.location) - centre).size();
            distance < radius + world.get(actor, vars.radius)
                && !(filter.must_show && world.get(actor, vars.hidden))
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
