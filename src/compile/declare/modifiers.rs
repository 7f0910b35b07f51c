//! The modifiers that each kind of declaration takes, and the effect of each.
//!
//! A word that is not in the table of its declaration is an error, which `Scope::flags` reports.

use crate::compile::scope::Modifiers;
use crate::schema::Flags;

/// For a modifier that is accepted, so that a game's scripts compile, but changes nothing here.
const NO_EFFECT: Flags = Flags::empty();

#[rustfmt::skip]
pub const CLASS: Modifiers = &[
    ("abstract", Flags::ABSTRACT), ("instanced", Flags::INSTANCED), ("native", Flags::NATIVE),
    ("intrinsic", Flags::NATIVE), ("nativereplication", NO_EFFECT), ("noexport", NO_EFFECT),
    ("exportstructs", NO_EFFECT), ("placeable", Flags::PLACEABLE),
    ("notplaceable", Flags::NOT_PLACEABLE), ("nousercreate", Flags::NOT_PLACEABLE),
    ("transient", NO_EFFECT), ("config", NO_EFFECT),
    ("perobjectconfig", Flags::PER_OBJECT_CONFIG), ("parseconfig", NO_EFFECT),
    ("dependson", NO_EFFECT),
    ("hidecategories", NO_EFFECT), ("showcategories", NO_EFFECT), ("collapsecategories", NO_EFFECT),
    ("dontcollapsecategories", NO_EFFECT), ("editinlinenew", NO_EFFECT),
    ("noteditinlinenew", NO_EFFECT), ("cacheexempt", Flags::CACHE_EXEMPT),
    ("hidedropdown", NO_EFFECT),
    ("safereplace", NO_EFFECT), ("guid", NO_EFFECT), ("localized", NO_EFFECT),
];

#[rustfmt::skip]
pub const STRUCT: Modifiers = &[
    ("native", NO_EFFECT), ("export", NO_EFFECT), ("init", NO_EFFECT), ("transient", NO_EFFECT),
    ("long", NO_EFFECT),
];

#[rustfmt::skip]
pub const VARIABLE: Modifiers = &[
    ("const", Flags::CONST), ("private", Flags::PRIVATE), ("protected", Flags::PROTECTED),
    ("config", Flags::CONFIG), ("globalconfig", Flags::CONFIG.union(Flags::GLOBAL_CONFIG)),
    ("localized", Flags::LOCALIZED),
    ("repnotify", Flags::REPNOTIFY), ("transient", NO_EFFECT), ("travel", NO_EFFECT),
    ("native", NO_EFFECT), ("input", NO_EFFECT), ("export", NO_EFFECT), ("noexport", NO_EFFECT),
    ("editconst", NO_EFFECT), ("editconstarray", NO_EFFECT), ("edfindable", NO_EFFECT),
    ("editinline", NO_EFFECT), ("editinlineuse", NO_EFFECT), ("editinlinenotify", NO_EFFECT),
    ("deprecated", NO_EFFECT), ("automated", NO_EFFECT), ("cache", NO_EFFECT),
    ("public", NO_EFFECT),
];

#[rustfmt::skip]
pub const FUNCTION: Modifiers = &[
    ("static", Flags::STATIC), ("final", Flags::FINAL), ("singular", Flags::SINGULAR),
    ("private", Flags::PRIVATE), ("protected", Flags::PROTECTED), ("public", NO_EFFECT),
    ("simulated", Flags::SIMULATED), ("exec", Flags::EXEC), ("native", Flags::NATIVE),
    ("intrinsic", Flags::NATIVE), ("latent", Flags::LATENT), ("iterator", Flags::ITERATOR),
    ("predicted", Flags::PREDICTED.union(Flags::SIMULATED)),
];

#[rustfmt::skip]
pub const PARAMETER: Modifiers = &[
    ("out", Flags::OUT), ("optional", Flags::OPTIONAL), ("coerce", Flags::COERCE),
    ("const", Flags::CONST), ("skip", NO_EFFECT),
];

pub const LOCAL: Modifiers = &[];

pub const STATE: Modifiers = &[
    ("auto", Flags::AUTO),
    ("simulated", Flags::SIMULATED),
    ("predicted", Flags::PREDICTED.union(Flags::SIMULATED)),
];
