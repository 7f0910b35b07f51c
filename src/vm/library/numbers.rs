//! The natives for numbers, random draws and interpolation curves.
//!
//! Each function computes in `f64` and rounds to a script's `float` once, at the end. Sines and the
//! like come from `libm`, not from the platform, so that every machine gets the same bits.

use super::Named;
use crate::heap::{ArrayId, ObjId, Words};
use crate::schema::{Element, Schema, Type};
use crate::vm::{Host, Natives, Out, Vm};

pub fn register<H: Host>(natives: &mut Natives<H>) {
    let unary: [Named<f64, f64>; 12] = [
        ("Abs", f64::abs),
        ("Sin", libm::sin),
        ("Cos", libm::cos),
        ("Tan", libm::tan),
        ("Asin", libm::asin),
        ("Acos", libm::acos),
        ("Exp", libm::exp),
        ("Loge", libm::log),
        ("Sqrt", f64::sqrt),
        ("Square", |value| value * value),
        ("Ceil", libm::ceil),
        ("Round", |value| libm::floor(value + 0.5)),
    ];
    for (name, function) in unary {
        natives.add(name, move |value: f32| function(value.into()) as f32);
    }
    natives.add("Atan", |y: f32, x: f32| libm::atan2(y.into(), x.into()) as f32);
    natives.add("**", |base: f32, exponent: f32| libm::pow(base.into(), exponent.into()) as f32);
    natives.add("%", remainder);
    natives.add("~=", |a: f32, b: f32| (f64::from(a) - f64::from(b)).abs() < 0.0001);

    natives.add("Min", |a: i32, b: i32| a.min(b));
    natives.add("Max", |a: i32, b: i32| a.max(b));
    natives.add("Clamp", clamp::<i32>);
    natives.add("FMin", smaller);
    natives.add("FMax", larger);
    natives.add("FClamp", clamp::<f32>);
    natives.add("Lerp", |part: f32, a: f32, b: f32, is_clamped: bool| {
        lerp(if is_clamped { clamp(part, 0.0, 1.0) } else { part }.into(), a, b)
    });
    natives.add("Smerp", |part: f32, a: f32, b: f32| {
        let part = f64::from(part);
        lerp(part * part * (3.0 - 2.0 * part), a, b)
    });

    natives.add("*=", |vm: &mut Vm<H>, _: ObjId, target: Out<i32>, factor: f32| {
        update(vm, &target, |value| (f64::from(value) * f64::from(factor)) as i32)
    });
    natives.add("/=", |vm: &mut Vm<H>, _: ObjId, target: Out<i32>, divisor: f32| {
        if divisor == 0.0 {
            vm.warn(|_| "Divide by zero".to_owned());
            return update(vm, &target, |_| 0);
        }
        update(vm, &target, |value| (f64::from(value) / f64::from(divisor)) as i32)
    });

    natives.add("Rand", |vm: &mut Vm<H>, _: ObjId, limit: i32| vm.random.below(limit));
    natives.add("FRand", |vm: &mut Vm<H>, _: ObjId| vm.random.fraction());

    natives.add("InterpCurveEval", |vm: &mut Vm<H>, _: ObjId, curve: Curve, input: f32| {
        interpolate(&curve.points(vm), input)
    });
    for (name, column) in [("InterpCurveGetInputDomain", 0), ("InterpCurveGetOutputRange", 1)] {
        natives.add(
            name,
            move |vm: &mut Vm<H>, _: ObjId, curve: Curve, least: Out<f32>, greatest: Out<f32>| {
                let values: Vec<f32> = curve.points(vm).iter().map(|point| point[column]).collect();
                least.set(vm, values.iter().copied().reduce(f32::min).unwrap_or(0.0));
                greatest.set(vm, values.iter().copied().reduce(f32::max).unwrap_or(0.0));
            },
        );
    }
}

/// Changes the left operand of an operator such as `*=`, and returns its new value.
pub fn update<H: Host, T: Words>(
    vm: &mut Vm<H>,
    target: &Out<T>,
    change: impl FnOnce(T) -> T,
) -> T {
    let value = change(target.get(vm));
    target.set(vm, value);
    value
}

/// The `%` of floats. Scripts have none for ints, so it is called often, and `fmodf` is slow. While
/// the quotient is below 2^24, the product below is exact in `f64`, and so gives the same result.
fn remainder(a: f32, b: f32) -> f32 {
    let quotient = f64::from(a) / f64::from(b);
    if quotient.abs() < f64::from(1 << 24) && b.is_finite() {
        ((f64::from(a) - f64::from(quotient as i32) * f64::from(b)) as f32).copysign(a)
    } else {
        libm::fmodf(a, b)
    }
}

/// Unlike Rust's `clamp`, this accepts a `low` above `high`, and a NaN.
fn clamp<T: PartialOrd>(value: T, low: T, high: T) -> T {
    if value < low {
        low
    } else if value > high {
        high
    } else {
        value
    }
}

/// The output of a curve that runs straight from point to point, and is level beyond its ends.
fn interpolate(points: &[[f32; 2]], input: f32) -> f32 {
    match points.iter().position(|&[at, _]| at > input) {
        None => points.last().map_or(0.0, |&[_, value]| value),
        Some(0) => points[0][1],
        Some(next) => {
            let ([from, a], [to, b]) = (points[next - 1], points[next]);
            lerp(f64::from(input - from) / f64::from(to - from), a, b)
        }
    }
}

fn lerp(part: f64, a: f32, b: f32) -> f32 {
    (f64::from(a) + part * (f64::from(b) - f64::from(a))) as f32
}

/// An `InterpCurve`: a struct of one array, whose elements are two floats.
#[derive(Clone, Copy)]
struct Curve(ArrayId);

impl Words for Curve {
    const WIDTH: usize = 1;

    fn fits(ty: Type, schema: &Schema) -> bool {
        let Type::Struct(id) = ty else { return false };
        let [(0, Type::Array(Element::Struct(point)))] = schema[id].traced[..] else {
            return false;
        };
        schema[id].size == 1 && schema[point].size == 2
    }

    fn read(words: &[u32]) -> Curve {
        Curve(ArrayId::read(words))
    }

    fn write(self, words: &mut [u32]) {
        self.0.write(words);
    }
}

impl Curve {
    /// The input and the output of each point.
    fn points<H: Host>(self, vm: &Vm<H>) -> Vec<[f32; 2]> {
        let (points, _) = vm.heap.arrays[self.0].words.as_chunks();
        points.iter().map(|point| point.map(f32::from_bits)).collect()
    }
}

/// `FMin`. If either number is NaN it gives the first, which `f32::min` would not.
#[inline(always)]
pub fn smaller(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
}

/// `FMax`, which treats NaN as [`smaller`] does.
#[inline(always)]
pub fn larger(a: f32, b: f32) -> f32 {
    if b > a { b } else { a }
}

#[cfg(test)]
mod tests {
    use crate::vm::Random;

    #[test]
    fn the_short_remainder_is_the_true_one() {
        let mut random = Random::new(1);
        let mut draw = || {
            let (whole, scale) = (random.below(1 << 25) - (1 << 24), random.below(60) - 40);
            (whole >> random.below(25)) as f32 * libm::exp2f(scale as f32)
        };
        let edges = [0.0, -0.0, 1.0, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN];
        let pairs = std::iter::repeat_with(|| (draw(), draw())).take(200_000);
        for (a, b) in pairs.chain(edges.into_iter().flat_map(|a| edges.map(|b| (a, b)))) {
            let (ours, exact) = (super::remainder(a, b), libm::fmodf(a, b));
            assert!(
                ours.to_bits() == exact.to_bits() || (ours.is_nan() && exact.is_nan()),
                "{a} % {b}"
            );
        }
    }
}
