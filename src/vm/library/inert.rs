//! The natives of `Core.Object` that do nothing on purpose.

use crate::vm::{Host, Natives};

pub fn register<H: Host>(natives: &mut Natives<H>) {
    for name in [
        "IsOnConsole",
        "PlatformIsMacOS",
        "PlatformIsUnix",
        "PlatformIsWindows",
        "PlatformIs64Bit",
        "PlatformIsOpenGL",
    ] {
        natives.add_inert(name, "A run is the same on every platform, so it claims to be none.");
    }
    for name in ["GetReferencers", "IsSoaking", "StopWatch"] {
        natives.add_inert(name, "It serves the game's own debugging tools.");
    }
}
