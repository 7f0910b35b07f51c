//! Compares the texts that the user's code draws on the screens of different clients.
//!
//! Each player sees a HUD of their own, so texts are paired by the code that draws them. A pair
//! that differs is recorded only if it stays that way, and if a likely mistake is behind it.

use std::collections::BTreeMap;

use super::Recording;
use super::provenance::Provenance;
use crate::time::Time;
use crate::vm::CallChain;
use crate::world::World;

/// What one client has lately been showing, by the code that draws it.
#[derive(Clone, Default)]
pub struct ShownTexts(BTreeMap<CallChain, ShownText>);

#[derive(Clone)]
struct ShownText {
    /// There are several if the code is in a loop.
    texts: Vec<String>,
    since: Time,
    provenance: Provenance,
}

/// Two clients have shown different texts from the same code, for a whole window.
#[derive(Clone)]
pub struct TextDifference {
    pub since: Time,
    /// Each client with its text. The cause is that of the first.
    pub shown: [(usize, String); 2],
    pub cause: Provenance,
}

impl ShownTexts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes in the world's last frame. `provenance_of` gives that of the text which a chain draws.
    pub fn sample(
        &mut self,
        world: &World,
        now: Time,
        mut provenance_of: impl FnMut(&CallChain) -> Provenance,
    ) {
        let mut frame: BTreeMap<&CallChain, Vec<String>> = BTreeMap::new();
        for (text, chain) in world.last_frame().iter().filter(|(_, chain)| !chain.is_empty()) {
            frame.entry(chain).or_default().push(text.clone());
        }
        let before = std::mem::take(&mut self.0);
        for (chain, texts) in frame {
            let unchanged = before.get(chain).filter(|shown| shown.texts == texts);
            let since = unchanged.map_or(now, |shown| shown.since);
            let provenance = provenance_of(chain);
            self.0.insert(chain.clone(), ShownText { texts, since, provenance });
        }
    }
}

/// Records where the first client's screen differs from the second's through a cause of its own.
pub fn compare(recording: &mut Recording, screens: [(usize, &ShownTexts); 2]) {
    let [(client, ours), (other, theirs)] = screens;
    for (chain, shown) in ours.0.iter().filter(|(_, shown)| shown.provenance.is_suspect()) {
        let Some(elsewhere) = theirs.0.get(chain) else { continue };
        let since = shown.since.max(elsewhere.since);
        let is_lasting = since + recording.base_window <= recording.now;
        let is_apart = shown.texts.iter().all(|text| !elsewhere.texts.contains(text));
        if is_lasting && is_apart && elsewhere.provenance != Provenance::Local {
            recording.text_differences.entry(chain[0]).or_insert_with(|| TextDifference {
                since,
                shown: [(client, shown.texts[0].clone()), (other, elsewhere.texts[0].clone())],
                cause: shown.provenance,
            });
        }
    }
}
