//! Remembers the results of replication conditions that only test flags and roles.
//!
//! A variable that a client must not have stays owed to it, so its condition is asked at every net
//! update. Most conditions are like `bNetOwner && Role == ROLE_Authority`: they compare a few small
//! words of their actor, and the same words always give the same result.

use super::connection::Player;
use crate::heap::ObjId;
use crate::schema::RuleId;
use crate::source::Map;
use crate::world::{Viewer, World};

/// The table starts afresh beyond this, in case a condition tests a byte that keeps changing.
const RESULTS_MAX: usize = 1 << 16;

/// By the rule, and all that it depends on.
#[derive(Clone, Default)]
pub struct KnownConditions(Map<(RuleId, u128), bool>);

impl KnownConditions {
    /// Like [`World::condition_holds_for`], for the client of `player`.
    #[inline(never)]
    pub fn holds(
        &mut self,
        world: &mut World,
        actor: ObjId,
        rule: RuleId,
        player: &Player,
        viewer: Viewer,
    ) -> bool {
        let Some(inputs) = packed_inputs(world, actor, rule, viewer) else {
            world.set_replication_viewer(player.controller, player.view_target);
            return world.condition_holds_for(actor, rule, viewer);
        };
        if self.0.len() > RESULTS_MAX {
            self.0.clear();
        }
        *self
            .0
            .entry((rule, inputs))
            .or_insert_with(|| world.condition_holds_for(actor, rule, viewer))
    }
}

/// All that a condition's result depends on, with a byte for each word. `None` if that is not
/// known, or does not fit.
fn packed_inputs(world: &World, actor: ObjId, rule: RuleId, viewer: Viewer) -> Option<u128> {
    let code = world.program().code(world.schema()[rule].condition);
    let offsets = code.inputs.as_deref().filter(|offsets| offsets.len() < size_of::<u128>())?;
    // A condition sees the viewer through variables. `RemoteRole` is one, and is made from its own.
    let mut packed = viewer.kind() as u128;
    let words = world.heap.words_from(actor);
    for &offset in offsets {
        packed = packed << 8 | u128::from(u8::try_from(words[offset as usize]).ok()?);
    }
    Some(packed)
}
