//! The natives of `Core.Object` that are not ops.

mod geometry;
mod numbers;
mod objects;
mod strings;

use super::{Host, Natives};

/// The name of a native, and the function in which it differs from others like it.
type Named<A, R> = (&'static str, fn(A) -> R);

pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.of_class("Object");
    numbers::register(natives);
    geometry::register(natives);
    strings::register(natives);
    objects::register(natives);
}
