//! The natives of `Core.Object` that are not ops.

mod geometry;
mod numbers;
mod objects;
mod strings;

use super::{Host, Natives};

/// The name of a native, and the part in which it differs from others like it.
type Named<F> = (&'static str, F);

pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.of_class("Object");
    numbers::register(natives);
    geometry::register(natives);
    strings::register(natives);
    objects::register(natives);
}
