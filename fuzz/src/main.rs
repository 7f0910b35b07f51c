//! Feeds the target that `FUZZ_TARGET` names. Start it with `fuzz/run`.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("FUZZ_TARGET names the target"));

fn write_packet_seeds() {
    for (number, seed) in uscript::packet_seeds().iter().enumerate().filter(|_| *TARGET == "packets") {
        std::fs::write(format!("corpus/packets/seed-{number}"), seed).expect("`fuzz/run` has made the folder");
    }
}

libfuzzer_sys::fuzz_target!(init: write_packet_seeds(), |bytes: &[u8]| uscript::fuzz(&TARGET, bytes));
