//! The bits that say whether a call can simply be made.
//!
//! A call may be disabled, skipped on a proxy, replicated or predicted, and nearly all calls are
//! none of these. The compiler gives each function its bits, and the heap keeps each object's. So
//! the interpreter tells a plain call from the rest with one test.

/// Reasons why a call needs a closer look. A function has the bits that concern it, an object
/// those that hold for it, and a call is plain if the two share none.
pub struct CallFlags;

impl CallFlags {
    /// The function is native, singular, replicated, predicted or a delegate. In an instrumented
    /// program it may also be one that is just named like a call to the server. Every object has
    /// this bit.
    pub const SPECIAL: u32 = 1 << 31;
    /// The function is not simulated; the object is a proxy.
    pub const PROXY: u32 = 1 << 30;
    /// Calling the function does nothing: it has no statement, and was not compiled as `SPECIAL`,
    /// as a native or a replicated one is. No object has this.
    pub const EMPTY: u32 = 1 << 29;
    /// The user has asked what becomes of the function's calls. It is then `SPECIAL` too. No object
    /// has this.
    pub const WATCHED: u32 = 1 << 28;
    /// One bit for each of [`CallFlags::PROBES`]. A function has the bit of the probe that it is,
    /// and an object those of the probes that it has disabled.
    pub const DISABLED: u32 = (1 << CallFlags::PROBES.len()) - 1;

    /// The probe functions: the events that `Disable` and `Enable` work on. Saved worlds have their
    /// bits, so the order must stay.
    const PROBES: [&str; 28] = [
        "Tick",
        "Timer",
        "Trigger",
        "UnTrigger",
        "Touch",
        "UnTouch",
        "Bump",
        "AnimEnd",
        "Attach",
        "Detach",
        "BaseChange",
        "Destroyed",
        "GainedChild",
        "LostChild",
        "Landed",
        "Falling",
        "HitWall",
        "ZoneChange",
        "EncroachingOn",
        "EncroachedBy",
        "BeginState",
        "EndState",
        "PlayerTick",
        "SeePlayer",
        "SeeMonster",
        "HearNoise",
        "EnemyNotVisible",
        "NotifyBump",
    ];

    /// The bit of a function that `Disable` works on; 0 for any other.
    pub fn probe(name: &str) -> u32 {
        CallFlags::PROBES
            .iter()
            .position(|probe| probe.eq_ignore_ascii_case(name))
            .map_or(0, |index| 1 << index)
    }
}
