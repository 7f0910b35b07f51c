//! The natives for vectors, rotators and quaternions.
//!
//! The formulas are in [`crate::heap::math`], which the engine uses too. This file gives them their
//! script names.

use std::f64::consts::TAU;

use super::numbers::update;
use crate::heap::ObjId;
use crate::heap::math::{Precise, Quat, Rotator, Vector, cross, dot, transpose, unit, wrap_angle};
use crate::vm::{Host, Natives, Out, Vm};

/// The symbol of an operator, that of its form that assigns, and what both compute.
type CompoundOperator<A, B> = (&'static str, &'static str, fn(A, B) -> A);

pub fn register<H: Host>(natives: &mut Natives<H>) {
    register_vectors(natives);
    register_rotators(natives);
    register_quaternions(natives);
}

fn register_vectors<H: Host>(natives: &mut Natives<H>) {
    natives.add("VSize", Vector::size);
    natives.add("VSizeSquared", |vector: Vector| vector.size_squared() as f32);
    natives.add("Normal", Vector::normal);
    natives.add("MirrorVectorByNormal", mirror);
    // `>>` turns a vector by a rotator, and `<<` turns it back.
    natives.add(">>", |vector: Vector, rotator: Rotator| vector.along(rotator.axes()));
    natives.add("<<", |vector: Vector, rotator: Rotator| vector.along(transpose(rotator.axes())));
    natives.add("VRand", random_direction);
    natives.add("Invert", invert);
}

fn register_rotators<H: Host>(natives: &mut Natives<H>) {
    natives.add("GetAxes", |vm: &mut Vm<H>, _: ObjId, rotator: Rotator, x, y, z| {
        set_rows(vm, [x, y, z], rotator.axes());
    });
    natives.add("GetUnAxes", |vm: &mut Vm<H>, _: ObjId, rotator: Rotator, x, y, z| {
        set_rows(vm, [x, y, z], transpose(rotator.axes()));
    });
    natives.add("OrthoRotation", |x: Vector, y: Vector, z: Vector| {
        Rotator::from_axes([x, y, z].map(Vector::precise))
    });
    natives.add("Normalize", |rotator: Rotator| rotator.map(wrap_angle));
    natives.add("ClockwiseFrom", |a: i32, b: i32| wrap_angle(a.wrapping_sub(b)) > 0);
    natives.add("RotRand", |vm: &mut Vm<H>, _: ObjId, rolls: bool| {
        let pitch = vm.random.below(65536);
        let yaw = vm.random.below(65536);
        let roll = if rolls { vm.random.below(65536) } else { 0 };
        Rotator { pitch, yaw, roll }
    });

    let sums: [CompoundOperator<i32, i32>; 2] =
        [("+", "+=", i32::wrapping_add), ("-", "-=", i32::wrapping_sub)];
    for (plain, in_place, combine) in sums {
        natives.add(plain, move |a: Rotator, b: Rotator| a.zip(b, combine));
        natives.add(in_place, move |vm: &mut Vm<H>, _: ObjId, a: Out<Rotator>, b: Rotator| {
            update(vm, &a, |a| a.zip(b, combine))
        });
    }
    let scalings: [CompoundOperator<Rotator, f32>; 2] = [("*", "*=", times), ("/", "/=", divided)];
    for (plain, in_place, scale) in scalings {
        natives.add(plain, move |a: Rotator, b: f32| scale(a, b));
        natives.add(in_place, move |vm: &mut Vm<H>, _: ObjId, a: Out<Rotator>, b: f32| {
            update(vm, &a, |a| scale(a, b))
        });
    }
    natives.add("*", |factor: f32, rotator: Rotator| times(rotator, factor));
}

fn register_quaternions<H: Host>(natives: &mut Natives<H>) {
    natives.add("QuatProduct", Quat::product);
    natives.add("QuatInvert", Quat::inverse);
    natives.add("QuatRotateVector", |turn: Quat, vector: Vector| {
        Vector::rounded(turn.rotate(vector.precise()))
    });
    natives.add("QuatFindBetween", Quat::between);
    natives.add("QuatFromAxisAndAngle", Quat::from_axis_and_angle);
    natives.add("QuatFromRotator", Quat::from_rotator);
    natives.add("QuatToRotator", Quat::to_rotator);
    natives.add("QuatSlerp", Quat::slerp);
}

/// Reflects a vector in the plane that has that normal.
fn mirror(vector: Vector, normal: Vector) -> Vector {
    let (vector, normal) = (vector.precise(), unit(normal.precise()));
    Vector::rounded([0, 1, 2].map(|axis| vector[axis] - 2.0 * dot(vector, normal) * normal[axis]))
}

/// A unit vector, with every direction equally likely. A uniform height gives that, since slices of
/// a sphere that are equally thick have equal areas.
fn random_direction<H: Host>(vm: &mut Vm<H>, _: ObjId) -> Vector {
    let z = 2.0 * f64::from(vm.random.fraction()) - 1.0;
    let (sin, cos) = libm::sincos(TAU * f64::from(vm.random.fraction()));
    let radius = (1.0 - z * z).sqrt();
    Vector::rounded([radius * cos, radius * sin, z])
}

/// Inverts the matrix that has these rows, in place.
fn invert<H: Host>(vm: &mut Vm<H>, _: ObjId, x: Out<Vector>, y: Out<Vector>, z: Out<Vector>) {
    let [a, b, c] = [&x, &y, &z].map(|row| row.get(vm).precise());
    let determinant = dot(a, cross(b, c));
    let adjugate = [cross(b, c), cross(c, a), cross(a, b)];
    let columns = adjugate.map(|column| column.map(|part| part / determinant));
    set_rows(vm, [x, y, z], transpose(columns));
}

fn set_rows<H: Host>(vm: &mut Vm<H>, targets: [Out<Vector>; 3], rows: [Precise; 3]) {
    for (target, row) in targets.iter().zip(rows) {
        target.set(vm, Vector::rounded(row));
    }
}

fn times(rotator: Rotator, factor: f32) -> Rotator {
    rotator.map(|part| (f64::from(part) * f64::from(factor)) as i32)
}

fn divided(rotator: Rotator, divisor: f32) -> Rotator {
    rotator.map(|part| (f64::from(part) / f64::from(divisor)) as i32)
}
