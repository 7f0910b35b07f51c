//! The autopilot's random choices.

use std::ops::RangeInclusive;

use crate::vm::{Random, mix};

pub struct Dice(pub Random);

impl Dice {
    /// The dice for one `purpose` in the run with that number.
    pub fn new(seed: u64, purpose: &str, number: u32) -> Dice {
        Dice(Random::new(mix(Random::derive(seed, purpose), number.into())))
    }

    pub fn chance(&mut self, share: f32) -> bool {
        self.0.fraction() < share
    }

    pub fn within(&mut self, range: RangeInclusive<i32>) -> i32 {
        range.start() + self.0.below(range.end() - range.start() + 1)
    }

    /// One of `items`, each as likely as the others. It is `None` only if there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.0.below(items.len() as i32) as usize)
    }

    /// One of some constants.
    pub fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.0.below(N as i32) as usize]
    }

    /// One of `items`, each as likely as its weight says.
    pub fn weighted<'a, T>(&mut self, items: &'a [T], weight: impl Fn(&T) -> f32) -> Option<&'a T> {
        let mut left = self.0.fraction() * items.iter().map(&weight).sum::<f32>();
        items.iter().find(|item| {
            left -= weight(item);
            left < 0.0
        })
    }
}
