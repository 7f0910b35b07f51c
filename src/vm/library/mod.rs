//! The natives of `Core.Object`, which every script can call.
//!
//! The commonest operators, such as `+` on numbers, are not here, because the compiler turns them
//! into ops. The natives of `Engine` belong to `world`.
//!
//! A native whose time grows with its input charges the script for that work, so that a loop of
//! such calls is stopped about as soon as any other endless loop.

mod geometry;
mod inert;
mod numbers;
mod objects;
mod strings;

pub(super) use numbers::{larger, smaller};

use super::{Host, Natives};

/// The name of a native, and the function in which it differs from others like it.
type Named<A, R> = (&'static str, fn(A) -> R);

/// Adds all natives of `Core.Object`.
pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.of_class("Object");
    numbers::register(natives);
    geometry::register(natives);
    strings::register(natives);
    objects::register(natives);
    inert::register(natives);
}
