//! The modifiers that each kind of declaration takes, and the effect of each.

use crate::compile::scope::Modifiers;
use crate::schema::Flags;

const RECORDED: Flags = Flags::empty();

#[rustfmt::skip]
pub const CLASS: Modifiers = &[
    ("abstract", Flags::ABSTRACT), ("instanced", Flags::INSTANCED), ("native", Flags::NATIVE),
    ("intrinsic", Flags::NATIVE), ("nativereplication", RECORDED), ("noexport", RECORDED),
    ("exportstructs", RECORDED), ("placeable", RECORDED), ("notplaceable", RECORDED),
    ("nousercreate", RECORDED), ("transient", RECORDED), ("config", RECORDED),
    ("perobjectconfig", RECORDED), ("parseconfig", RECORDED), ("dependson", RECORDED),
    ("hidecategories", RECORDED), ("showcategories", RECORDED), ("collapsecategories", RECORDED),
    ("dontcollapsecategories", RECORDED), ("editinlinenew", RECORDED), ("noteditinlinenew", RECORDED),
    ("cacheexempt", RECORDED), ("hidedropdown", RECORDED), ("safereplace", RECORDED),
    ("guid", RECORDED), ("localized", RECORDED),
];

#[rustfmt::skip]
pub const STRUCT: Modifiers = &[
    ("native", RECORDED), ("export", RECORDED), ("init", RECORDED), ("transient", RECORDED), ("long", RECORDED),
];

#[rustfmt::skip]
pub const VARIABLE: Modifiers = &[
    ("const", Flags::CONST), ("private", Flags::PRIVATE), ("protected", Flags::PROTECTED),
    ("config", Flags::CONFIG), ("globalconfig", Flags::CONFIG), ("localized", Flags::LOCALIZED),
    ("repnotify", Flags::REPNOTIFY), ("transient", RECORDED), ("travel", RECORDED), ("native", RECORDED),
    ("input", RECORDED), ("export", RECORDED), ("noexport", RECORDED), ("editconst", RECORDED),
    ("editconstarray", RECORDED), ("edfindable", RECORDED), ("editinline", RECORDED),
    ("editinlineuse", RECORDED), ("editinlinenotify", RECORDED), ("deprecated", RECORDED),
    ("automated", RECORDED), ("cache", RECORDED), ("public", RECORDED),
];

#[rustfmt::skip]
pub const FUNCTION: Modifiers = &[
    ("static", Flags::STATIC), ("final", Flags::FINAL), ("singular", Flags::SINGULAR),
    ("private", Flags::PRIVATE), ("protected", Flags::PROTECTED), ("public", RECORDED),
    ("simulated", Flags::SIMULATED), ("exec", Flags::EXEC), ("native", Flags::NATIVE),
    ("intrinsic", Flags::NATIVE), ("latent", Flags::LATENT), ("iterator", Flags::ITERATOR),
    ("predicted", Flags::PREDICTED.union(Flags::SIMULATED)),
];

#[rustfmt::skip]
pub const PARAMETER: Modifiers = &[
    ("out", Flags::OUT), ("optional", Flags::OPTIONAL), ("coerce", Flags::COERCE), ("const", Flags::CONST),
    ("skip", RECORDED),
];

pub const LOCAL: Modifiers = &[];

pub const STATE: Modifiers = &[("auto", Flags::AUTO), ("simulated", Flags::SIMULATED)];
