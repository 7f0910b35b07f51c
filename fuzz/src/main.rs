//! Feeds the target that `FUZZ_TARGET` names. Start it with `fuzz/run`.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names the target"));

/// The other targets start from the project's files, but packets have to be made by playing a game.
fn write_packet_seeds() {
    if *TARGET != "packets" {
        return;
    }
    for (number, seed) in uscript::packet_seeds().iter().enumerate() {
        let path = format!("corpus/packets/seed-{number}");
        std::fs::write(path, seed).expect("`fuzz/run` has made the folder");
    }
}

libfuzzer_sys::fuzz_target!(init: write_packet_seeds(), |bytes: &[u8]| {
    uscript::fuzz(&TARGET, bytes);
});
