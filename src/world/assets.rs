//! The lengths of animations and sounds, which is all that is known of them.
//!
//! No mesh or sound file is ever read. A scenario lists the lengths that matter to it, and anything
//! else lasts one second.

use std::collections::BTreeMap;

use crate::time::Time;

/// The length of an animation or a sound that the scenario does not list.
const UNDECLARED: Time = Time::millis(1000);

/// Lengths by name in lower case.
#[derive(Clone, Debug, Default)]
pub struct Assets {
    /// `sequence` or `mesh.sequence`. A length of 0 marks a missing one.
    pub animations: BTreeMap<String, Time>,
    /// A name, or a whole path.
    pub sounds: BTreeMap<String, Time>,
}

impl Assets {
    /// The length of a sequence. An entry for this mesh wins over one for the sequence alone.
    pub fn animation(&self, mesh: Option<&str>, sequence: &str) -> Time {
        if self.animations.is_empty() {
            return UNDECLARED;
        }
        let find = |key: &str| self.animations.get(&key.to_ascii_lowercase()).copied();
        mesh.and_then(|mesh| find(&format!("{mesh}.{sequence}")))
            .or_else(|| find(sequence))
            .unwrap_or(UNDECLARED)
    }

    /// The length of a sound. An entry for the whole path wins over one for its last part.
    pub fn sound(&self, path: &str) -> Time {
        if self.sounds.is_empty() {
            return UNDECLARED;
        }
        let path = path.to_ascii_lowercase();
        let name = path.rsplit('.').next().unwrap_or(&path);
        self.sounds.get(&path).or_else(|| self.sounds.get(name)).copied().unwrap_or(UNDECLARED)
    }
}
