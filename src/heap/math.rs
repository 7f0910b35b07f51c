//! Vectors, rotators and quaternions, for both the natives and the engine.
//!
//! Operators work in `f32` and round after every step, as a script that spelled them out would.
//! Functions compute in `f64` with `libm` and round once. Both give the same bits on every
//! platform, so the order of the operations here must not change.
//!
//! X points forward, Y to the right and Z up.

use std::f64::consts::TAU;
use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// Three angles, in units of which 65536 make a full turn. They are not kept within one turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rotator {
    pub pitch: i32,
    pub yaw: i32,
    pub roll: i32,
}

/// A rotation as a unit quaternion.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// A vector in `f64`, for the steps between a function's arguments and its rounded result.
pub type Precise = [f64; 3];

pub fn dot(a: Precise, b: Precise) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub fn cross(a: Precise, b: Precise) -> Precise {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The vector of length 1 in the same direction, or zero for zero.
#[inline(always)]
pub fn unit(vector: Precise) -> Precise {
    let length = dot(vector, vector).sqrt();
    if length > 0.0 { vector.map(|part| part / length) } else { [0.0; 3] }
}

pub fn transpose(rows: [Precise; 3]) -> [Precise; 3] {
    [0, 1, 2].map(|column| rows.map(|row| row[column]))
}

impl Vector {
    pub const ZERO: Vector = Vector::new(0.0, 0.0, 0.0);

    pub const fn new(x: f32, y: f32, z: f32) -> Vector {
        Vector { x, y, z }
    }

    pub fn precise(self) -> Precise {
        [self.x.into(), self.y.into(), self.z.into()]
    }

    pub fn rounded([x, y, z]: Precise) -> Vector {
        Vector::new(x as f32, y as f32, z as f32)
    }

    pub fn size_squared(self) -> f64 {
        dot(self.precise(), self.precise())
    }

    #[inline]
    pub fn size(self) -> f32 {
        self.size_squared().sqrt() as f32
    }

    #[inline(always)]
    pub fn normal(self) -> Vector {
        Vector::rounded(unit(self.precise()))
    }

    /// The same vector, shortened to `size` if it is longer.
    #[inline]
    pub fn limited(self, size: f32) -> Vector {
        if self.size() > size { self.normal() * size } else { self }
    }

    /// The same vector, with no height.
    pub fn flat(self) -> Vector {
        Vector { z: 0.0, ..self }
    }

    pub fn dot(self, other: Vector) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline]
    pub fn cross(self, b: Vector) -> Vector {
        Vector::new(
            self.y * b.z - self.z * b.y,
            self.z * b.x - self.x * b.z,
            self.x * b.y - self.y * b.x,
        )
    }

    /// Combines two vectors component by component.
    #[inline]
    pub fn zip(self, other: Vector, combine: impl Fn(f32, f32) -> f32) -> Vector {
        Vector::new(combine(self.x, other.x), combine(self.y, other.y), combine(self.z, other.z))
    }

    /// `X * axes[0] + Y * axes[1] + Z * axes[2]`.
    pub fn along(self, axes: [Precise; 3]) -> Vector {
        Vector::rounded(transpose(axes).map(|column| dot(self.precise(), column)))
    }

    /// The rotator that points this way.
    pub fn rotation(self) -> Rotator {
        let [x, y, z] = self.precise();
        Rotator {
            pitch: to_units(libm::atan2(z, libm::hypot(x, y))),
            yaw: to_units(libm::atan2(y, x)),
            roll: 0,
        }
    }
}

impl Add for Vector {
    type Output = Vector;
    #[inline]
    fn add(self, other: Vector) -> Vector {
        self.zip(other, |a, b| a + b)
    }
}

impl Sub for Vector {
    type Output = Vector;
    #[inline]
    fn sub(self, other: Vector) -> Vector {
        self.zip(other, |a, b| a - b)
    }
}

impl Mul<f32> for Vector {
    type Output = Vector;
    #[inline]
    fn mul(self, factor: f32) -> Vector {
        Vector::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Neg for Vector {
    type Output = Vector;
    fn neg(self) -> Vector {
        self * -1.0
    }
}

/// Radians to a rotator's units.
fn to_units(radians: f64) -> i32 {
    (radians / TAU * 65536.0).round() as i32
}

/// The sine and cosine of an angle in a rotator's units. They are exact at the quarter turns, where
/// scripts most often compare.
fn sin_cos(units: i32) -> (f64, f64) {
    match units & 0xFFFF {
        0x4000 => (1.0, 0.0),
        0x8000 => (0.0, -1.0),
        0xC000 => (-1.0, 0.0),
        units => libm::sincos(f64::from(units) / 65536.0 * TAU),
    }
}

/// An angle wrapped to -32768..32767.
pub fn wrap_angle(units: i32) -> i32 {
    (units as i16).into()
}

impl Rotator {
    pub fn parts(self) -> [i32; 3] {
        [self.pitch, self.yaw, self.roll]
    }

    pub fn from_parts([pitch, yaw, roll]: [i32; 3]) -> Rotator {
        Rotator { pitch, yaw, roll }
    }

    pub fn map(self, change: impl Fn(i32) -> i32) -> Rotator {
        Rotator::from_parts(self.parts().map(change))
    }

    pub fn zip(self, other: Rotator, combine: impl Fn(i32, i32) -> i32) -> Rotator {
        Rotator::from_parts([0, 1, 2].map(|part| combine(self.parts()[part], other.parts()[part])))
    }

    /// The unit vectors that point forward, right and up after this rotation.
    pub fn axes(self) -> [Precise; 3] {
        let [(sp, cp), (sy, cy), (sr, cr)] = self.parts().map(sin_cos);
        [
            [cp * cy, cp * sy, sp],
            [sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, -sr * cp],
            [-cr * sp * cy - sr * sy, sr * cy - cr * sp * sy, cr * cp],
        ]
    }

    /// The rotator that has these axes.
    pub fn from_axes([forward, right, up]: [Precise; 3]) -> Rotator {
        let unrolled = Vector::rounded(forward).rotation();
        let level_right = unrolled.axes()[1];
        Rotator {
            roll: to_units(libm::atan2(dot(up, level_right), dot(right, level_right))),
            ..unrolled
        }
    }
}

impl Quat {
    fn new([x, y, z]: Precise, w: f64) -> Quat {
        Quat { x: x as f32, y: y as f32, z: z as f32, w: w as f32 }
    }

    fn parts(self) -> (Precise, f64) {
        ([self.x.into(), self.y.into(), self.z.into()], self.w.into())
    }

    /// The quaternion scaled to length 1. Zero gives the one that does not rotate.
    fn normalized(axis: Precise, w: f64) -> Quat {
        let length = (dot(axis, axis) + w * w).sqrt();
        if length > 0.0 {
            Quat::new(axis.map(|part| part / length), w / length)
        } else {
            Quat::new([0.0; 3], 1.0)
        }
    }

    /// Turns by `other`, then by `self`.
    pub fn product(self, other: Quat) -> Quat {
        let ((a, aw), (b, bw)) = (self.parts(), other.parts());
        let across = cross(a, b);
        Quat::new([0, 1, 2].map(|i| aw * b[i] + bw * a[i] + across[i]), aw * bw - dot(a, b))
    }

    pub fn inverse(self) -> Quat {
        Quat { x: -self.x, y: -self.y, z: -self.z, w: self.w }
    }

    pub fn rotate(self, vector: Precise) -> Precise {
        let (axis, w) = self.parts();
        let once = cross(axis, vector);
        let twice = cross(axis, once);
        [0, 1, 2].map(|i| vector[i] + 2.0 * (w * once[i] + twice[i]))
    }

    pub fn from_axis_and_angle(axis: Vector, radians: f32) -> Quat {
        let (sin, cos) = libm::sincos(f64::from(radians) / 2.0);
        Quat::new(unit(axis.precise()).map(|part| part * sin), cos)
    }

    /// The shortest turn from one direction to another.
    pub fn between(from: Vector, to: Vector) -> Quat {
        let (from, to) = (unit(from.precise()), unit(to.precise()));
        if dot(from, to) < -1.0 + 1e-9 {
            // They are opposite, so a half turn about any perpendicular axis will do.
            let aside = if from[0].abs() < 0.9 { [1.0, 0.0, 0.0] } else { [0.0, 1.0, 0.0] };
            return Quat::normalized(cross(from, aside), 0.0);
        }
        Quat::normalized(cross(from, to), 1.0 + dot(from, to))
    }

    pub fn from_rotator(rotator: Rotator) -> Quat {
        let [(sp, cp), (sy, cy), (sr, cr)] =
            rotator.parts().map(|units| libm::sincos(f64::from(units) / 65536.0 * TAU / 2.0));
        Quat::new(
            [
                cr * sp * sy - sr * cp * cy,
                -cr * sp * cy - sr * cp * sy,
                cr * cp * sy - sr * sp * cy,
            ],
            cr * cp * cy + sr * sp * sy,
        )
    }

    pub fn to_rotator(self) -> Rotator {
        Rotator::from_axes(
            [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(|axis| self.rotate(axis)),
        )
    }

    /// The rotation that is `part` of the way to `other`, going the shorter way at an even speed.
    pub fn slerp(self, other: Quat, part: f32) -> Quat {
        let ((a, aw), (b, bw)) = (self.parts(), other.parts());
        let part = f64::from(part);
        let cos = dot(a, b) + aw * bw;
        let angle = libm::acos(cos.abs().min(1.0));
        // For a tiny angle the sines vanish, and a straight line is as good.
        let (from, to) = if angle < 1e-4 {
            (1.0 - part, part)
        } else {
            (libm::sin((1.0 - part) * angle), libm::sin(part * angle))
        };
        let to = if cos < 0.0 { -to } else { to };
        Quat::normalized([0, 1, 2].map(|i| from * a[i] + to * b[i]), from * aw + to * bw)
    }
}
