//! The geometry of collision: upright cylinders that overlap, and sweeps of one against another.
//!
//! The arithmetic is in `f64`, so that far from the origin a sweep and an overlap test still agree.
//! Two cylinders that only touch do not overlap.

use crate::heap::math::{Precise, Vector, unit};

#[derive(Clone, Copy)]
pub struct Cylinder {
    pub centre: Vector,
    pub radius: f32,
    /// Half of the height, as in `CollisionHeight`.
    pub height: f32,
}

impl Cylinder {
    /// The offset between the centres, the sum of the radii, and the sum of the half heights. Two
    /// cylinders overlap when that offset is inside a cylinder of those sums.
    fn offset_from(self, other: Cylinder) -> (Precise, f64, f64) {
        let (a, b) = (self.centre.precise(), other.centre.precise());
        (
            [a[0] - b[0], a[1] - b[1], a[2] - b[2]],
            f64::from(self.radius) + f64::from(other.radius),
            f64::from(self.height) + f64::from(other.height),
        )
    }

    pub fn overlaps(self, other: Cylinder) -> bool {
        let ([x, y, z], radius, height) = self.offset_from(other);
        radius > 0.0 && x * x + y * y < radius * radius && z.abs() < height
    }

    /// The fraction of `delta` after which this first overlaps `other`, and the normal there.
    pub fn sweep(self, delta: Vector, other: Cylinder) -> Option<(f64, Vector)> {
        const ALWAYS: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);
        let ([x, y, z], radius, height) = self.offset_from(other);
        let [dx, dy, dz] = delta.precise();
        // Seen from above, they overlap between the roots of a t² + 2 b t + c.
        let a = dx * dx + dy * dy;
        let b = x * dx + y * dy;
        let c = x * x + y * y - radius * radius;
        let horizontal = if a == 0.0 {
            (c < 0.0).then_some(ALWAYS)?
        } else {
            let discriminant = b * b - a * c;
            if discriminant < 0.0 {
                return None;
            }
            let root = discriminant.sqrt();
            ((-b - root) / a, (-b + root) / a)
        };
        let vertical = if dz == 0.0 {
            (z.abs() < height).then_some(ALWAYS)?
        } else {
            ((-height * dz.signum() - z) / dz, (height * dz.signum() - z) / dz)
        };
        let enter = horizontal.0.max(vertical.0).max(0.0);
        let leave = horizontal.1.min(vertical.1).min(1.0);
        // Roots that are not numbers fail the second test.
        let hits = radius > 0.0 && horizontal.0 < horizontal.1 && enter < leave;
        if !hits {
            return None;
        }
        let normal = if vertical.0 > horizontal.0 {
            [0.0, 0.0, -dz.signum()]
        } else {
            unit([x + dx * enter, y + dy * enter, 0.0])
        };
        Some((enter, Vector::rounded(normal)))
    }
}
