//! Gives one client's update to the further clients that need just the same.
//!
//! Nearly all clients lack nothing of an actor but the variables that have just changed. Selecting
//! for one of those then tells the outcome for all. Handing that on is far less work than selecting
//! again, and each client is sent just what that would send.
//!
//! That holds because neither client owns the actor or follows its path, and no condition asks who
//! the viewer is, so the same slots may go to both. And each of those has a new value, so it does
//! not matter which of the old ones a client has acknowledged.

use std::ops::Range;

use smallvec::SmallVec;

use super::channel::{Channel, PersonalValues};
use super::channel_table::{ChannelTable, Row};
use super::connection::Connection;
use super::interest::Shadow;
use super::sending::EncodedValues;
use super::visit::Recipient;
use crate::time::Time;
use crate::world::World;

/// An update with all that has changed since an actor's last visit, and nothing else.
pub struct CommonUpdate {
    row: Row,
    slots: CommonSlots,
    /// Where its values are in the [`EncodedValues`].
    values: Range<u32>,
    now: Time,
}

/// The slots of a common update, and the personal values of the clients that it suits.
#[derive(Clone, Default, PartialEq)]
pub struct CommonSlots {
    pub slots: SmallVec<[u32; 4]>,
    pub personal: PersonalValues,
}

impl CommonUpdate {
    /// The update that `channel` has selected, which must be a
    /// [common selection](super::visit::ActorReading::is_common_selection).
    pub fn like(
        channel: &Channel,
        world: &World,
        shadow: &Shadow,
        encoded: &mut EncodedValues,
    ) -> CommonUpdate {
        let slots = channel.selected().map(|slot| slot as u32).collect();
        CommonUpdate {
            row: shadow.row,
            slots: CommonSlots { slots, personal: channel.personal },
            values: encoded.of(world, shadow, channel),
            now: world.now(),
        }
    }

    /// Queues the update for each of `clients` until one needs something else. Returns that one and
    /// those after it.
    #[inline(never)]
    pub fn give_while_it_suits<'c>(
        &self,
        mut clients: &'c [Recipient],
        channels: &mut ChannelTable,
        connections: &mut [Option<Connection>],
    ) -> &'c [Recipient] {
        channels.begin_common_update(self.row, &self.slots);
        while let [Recipient { index, is_owner: false }, rest @ ..] = clients
            && let Some(connection) = &mut connections[*index as usize]
            && let Some(channel) = channels.select_common(self.row, *index as usize)
        {
            connection.pending.add_encoded(self.row, channel, self.values.clone(), self.now);
            clients = rest;
        }
        clients
    }
}
