//! Vectors, rotators and quaternions.

use std::f64::consts::TAU;

use super::numbers::update;
use crate::heap::ObjId;
use crate::heap::math::{Precise, Quat, Rotator, Vector, cross, dot, transpose, unit, wrap_angle};
use crate::vm::{Host, Natives, Out, Vm};

/// An operator, its form that works in place, and what both do.
type Pair<A, B> = (&'static str, &'static str, fn(A, B) -> A);

pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.add("VSize", Vector::size);
    natives.add("Normal", Vector::normal);
    natives.add("MirrorVectorByNormal", |vector: Vector, normal: Vector| {
        let (vector, normal) = (vector.precise(), unit(normal.precise()));
        Vector::rounded(
            [0, 1, 2].map(|axis| vector[axis] - 2.0 * dot(vector, normal) * normal[axis]),
        )
    });
    natives.add(">>", |vector: Vector, rotator: Rotator| vector.along(rotator.axes()));
    natives.add("<<", |vector: Vector, rotator: Rotator| vector.along(transpose(rotator.axes())));
    natives.add("VRand", |vm: &mut Vm<H>, _: ObjId| {
        let z = 2.0 * f64::from(vm.random.fraction()) - 1.0;
        let ((sin, cos), radius) =
            (libm::sincos(TAU * f64::from(vm.random.fraction())), (1.0 - z * z).sqrt());
        Vector::rounded([radius * cos, radius * sin, z])
    });

    natives.add(
        "GetAxes",
        |vm: &mut Vm<H>,
         _: ObjId,
         rotator: Rotator,
         x: Out<Vector>,
         y: Out<Vector>,
         z: Out<Vector>| {
            set_rows(vm, [x, y, z], rotator.axes());
        },
    );
    natives.add(
        "GetUnAxes",
        |vm: &mut Vm<H>,
         _: ObjId,
         rotator: Rotator,
         x: Out<Vector>,
         y: Out<Vector>,
         z: Out<Vector>| {
            set_rows(vm, [x, y, z], transpose(rotator.axes()));
        },
    );
    natives.add(
        "Invert",
        |vm: &mut Vm<H>, _: ObjId, x: Out<Vector>, y: Out<Vector>, z: Out<Vector>| {
            let [a, b, c] = [&x, &y, &z].map(|row| row.get(vm).precise());
            let determinant = dot(a, cross(b, c));
            let columns = [cross(b, c), cross(c, a), cross(a, b)]
                .map(|column| column.map(|part| part / determinant));
            set_rows(vm, [x, y, z], transpose(columns));
        },
    );
    natives.add("OrthoRotation", |x: Vector, y: Vector, z: Vector| {
        Rotator::from_axes([x, y, z].map(Vector::precise))
    });
    natives.add("Normalize", |rotator: Rotator| rotator.map(wrap_angle));
    natives.add("ClockwiseFrom", |a: i32, b: i32| wrap_angle(a.wrapping_sub(b)) > 0);
    natives.add("RotRand", |vm: &mut Vm<H>, _: ObjId, rolls: bool| {
        Rotator::from_parts(
            [true, true, rolls].map(|turns| if turns { vm.random.below(65536) } else { 0 }),
        )
    });

    let sums: [Pair<i32, i32>; 2] =
        [("+", "+=", i32::wrapping_add), ("-", "-=", i32::wrapping_sub)];
    for (plain, in_place, combine) in sums {
        natives.add(plain, move |a: Rotator, b: Rotator| a.zip(b, combine));
        natives.add(in_place, move |vm: &mut Vm<H>, _: ObjId, a: Out<Rotator>, b: Rotator| {
            update(vm, &a, |a| a.zip(b, combine))
        });
    }
    let scalings: [Pair<Rotator, f32>; 2] = [("*", "*=", times), ("/", "/=", divided)];
    for (plain, in_place, scale) in scalings {
        natives.add(plain, move |a: Rotator, b: f32| scale(a, b));
        natives.add(in_place, move |vm: &mut Vm<H>, _: ObjId, a: Out<Rotator>, b: f32| {
            update(vm, &a, |a| scale(a, b))
        });
    }
    natives.add("*", |factor: f32, rotator: Rotator| times(rotator, factor));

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

fn set_rows<H: Host>(vm: &mut Vm<H>, targets: [Out<Vector>; 3], rows: [Precise; 3]) {
    targets.iter().zip(rows).for_each(|(target, row)| target.set(vm, Vector::rounded(row)));
}

fn times(rotator: Rotator, factor: f32) -> Rotator {
    rotator.map(|part| (f64::from(part) * f64::from(factor)) as i32)
}

fn divided(rotator: Rotator, divisor: f32) -> Rotator {
    rotator.map(|part| (f64::from(part) / f64::from(divisor)) as i32)
}
