//! Random numbers that are the same on every platform: PCG32, seeded through SplitMix64's mixer.
//!
//! Each machine has a stream of its own, so what one draws does not shift another's numbers.
//! Goldens hold the results, so no change here may alter a single draw.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

/// A stream of random numbers.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Random(Pcg32);

/// A hash of `seed` and `salt`, for deriving seeds and for draws that must not depend on order.
pub fn mix(seed: u64, salt: u64) -> u64 {
    let mut state =
        (seed.rotate_left(23) ^ salt).wrapping_add(seed).wrapping_add(0x9E37_79B9_7F4A_7C15);
    state = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    state = (state ^ state >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    state ^ state >> 31
}

impl Random {
    pub fn new(seed: u64) -> Random {
        Random(Pcg32::new(mix(seed, 1), mix(seed, 2)))
    }

    /// A seed derived from another and a name, in which case does not matter.
    pub fn derive(seed: u64, name: &str) -> u64 {
        name.bytes().fold(mix(seed, 0), |seed, byte| mix(seed, byte.to_ascii_lowercase().into()))
    }

    /// A number from 0 to `limit - 1`, or 0 if `limit` is not positive.
    pub fn below(&mut self, limit: i32) -> i32 {
        ((u64::from(self.0.next_u32()) * limit.max(0) as u64) >> 32) as i32
    }

    /// A number that is at least 0 and less than 1.
    pub fn fraction(&mut self) -> f32 {
        (self.0.next_u32() >> 8) as f32 / (1 << 24) as f32
    }
}
