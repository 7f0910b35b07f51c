//! Turns points of the world into points of the screen, and back.

use crate::heap::ObjId;
use crate::heap::math::{Precise, Quat, Rotator, Vector, dot};
use crate::vm::{Natives, Out};
use crate::world::{Engine, ScreenSize, World};

/// The distance of the near clipping plane, at which a point's screen Z is 0.
const NEAR_DISTANCE: f64 = 10.0;

/// The field of view of a controller that has none, in degrees.
const USUAL_FIELD_OF_VIEW: f32 = 90.0;

/// A point of view, and the screen that shows it.
#[derive(Clone, Copy)]
pub struct Camera {
    location: Vector,
    rotation: Rotator,
    /// Forward, right and up.
    axes: [Precise; 3],
    /// The middle of the screen, in pixels.
    centre: [f64; 2],
    /// The distance at which one unit of the world is one pixel.
    focal_length: f64,
}

impl Camera {
    /// `field_of_view` is in degrees, across the screen's width.
    pub fn new(
        location: Vector,
        rotation: Rotator,
        field_of_view: f32,
        size: ScreenSize,
    ) -> Camera {
        let is_usable = field_of_view > 0.0 && field_of_view < 180.0;
        let degrees = if is_usable { field_of_view } else { USUAL_FIELD_OF_VIEW };
        let centre = [size.width, size.height].map(|side| f64::from(side) / 2.0);
        let focal_length = centre[0] / libm::tan(f64::from(degrees).to_radians() / 2.0);
        Camera { location, rotation, axes: rotation.axes(), centre, focal_length }
    }

    /// The same camera, with whichever of its place and direction a script has given.
    fn moved(self, location: Option<Vector>, rotation: Option<Rotator>) -> Camera {
        let rotation = rotation.unwrap_or(self.rotation);
        let location = location.unwrap_or(self.location);
        Camera { location, rotation, axes: rotation.axes(), ..self }
    }

    /// How far a point is ahead of the camera, to its right, and above it.
    fn relative(&self, point: Vector) -> Precise {
        let offset = (point - self.location).precise();
        self.axes.map(|axis| dot(offset, axis))
    }

    /// X and Y are in pixels. Z is below 1 for a point ahead, and above 1 for one behind.
    pub fn project(&self, point: Vector) -> Vector {
        let [ahead, right, up] = self.relative(point);
        // A point beside the camera is as good as just ahead of it, and far off the screen.
        let ahead = if ahead.abs() < 0.001 { 0.001 } else { ahead };
        let scale = self.focal_length / ahead;
        let [x, y] = self.centre;
        Vector::rounded([x + right * scale, y - up * scale, 1.0 - NEAR_DISTANCE / ahead])
    }

    /// The direction in which a pixel lies.
    fn direction_of(&self, pixel: Vector) -> Vector {
        let [x, y, _] = pixel.precise();
        let relative = [self.focal_length, x - self.centre[0], self.centre[1] - y];
        Vector::rounded(relative).along(self.axes).normal()
    }

    /// Whether some of a box that reaches `extent` from `point` may be on the screen.
    pub fn sees(&self, point: Vector, extent: f32) -> bool {
        let [ahead, right, up] = self.relative(point);
        let extent = f64::from(extent);
        let reach = (ahead + extent) / self.focal_length;
        reach > 0.0
            && right.abs() - extent <= reach * self.centre[0]
            && up.abs() - extent <= reach * self.centre[1]
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Canvas");
    natives.add("WorldToScreen", |world: &mut World, _: ObjId, point: Vector| {
        world.camera().project(point)
    });
    natives.add(
        "GetCameraLocation",
        |world: &mut World, _: ObjId, location: Out<Vector>, rotation: Out<Rotator>| {
            let camera = world.camera();
            location.set(world, camera.location);
            rotation.set(world, camera.rotation);
        },
    );
    natives.of_class("Interaction");
    natives.add("WorldToScreen", |world: &mut World, _: ObjId, point, location, rotation| {
        world.camera().moved(location, rotation).project(point)
    });
    natives.add("ScreenToWorld", |world: &mut World, _: ObjId, pixel, location, rotation| {
        world.camera().moved(location, rotation).direction_of(pixel)
    });
    // The result is a `Plane`, which is four floats as a `Quat` is: the centre, then the radius.
    natives.of_class("Actor").add("GetRenderBoundingSphere", |world: &mut World, this: ObjId| {
        let Vector { x, y, z } = world.get(this, world.bindings().actor.location);
        Quat { x, y, z, w: world.extent_of(this) }
    });
}

impl World {
    /// The camera of the latest frame. Before the first, it is where the player's view target is.
    fn camera(&self) -> Camera {
        self.screen().camera.unwrap_or_else(|| {
            let controller = self.local_controller().unwrap_or(self.level());
            let viewer = self.local_controller().map_or(controller, |it| self.view_target(it));
            let vars = &self.bindings().actor;
            let location = self.get(viewer, vars.location);
            let rotation = self.get(controller, vars.rotation);
            Camera::new(location, rotation, USUAL_FIELD_OF_VIEW, self.screen_size())
        })
    }

    /// How far an actor reaches from its location. A mesh has no size, so its cylinder counts.
    pub(super) fn extent_of(&self, actor: ObjId) -> f32 {
        let vars = &self.bindings().actor;
        self.get(actor, vars.radius).max(self.get(actor, vars.height))
    }
}
