//! What is worked out once in a visit to an actor, for all clients to share.
//!
//! A visit reads the actor's values only if some client has it or is about to, and evaluates a
//! replication condition only if some client is owed a variable that rests on it. It then does so
//! once for each kind of client, however many clients there are.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::channel::{Channel, PersonalValues, SlotChanges};
use super::channel_table::Row;
use super::conditions::KnownConditions;
use super::connection::Player;
use super::interest::Replicas;
use crate::heap::ObjId;
use crate::world::{Layout, Slot, Viewer, World};

pub struct Visit {
    pub actor: ObjId,
    /// It has none until some client first gets the actor.
    row: Option<Row>,
    /// Its net update has come, so each of its channels is about to select or to end.
    is_due: bool,
    reading: Option<ActorReading>,
}

/// An actor whose shadow has been brought up to date.
pub struct ActorReading {
    actor: ObjId,
    row: Row,
    layout: Arc<Layout>,
    /// What has changed, if that is left for each channel to take in as it selects. Going through
    /// the channels once, and not twice, saves a busy server a tenth of its work.
    unheard: SlotChanges,
    /// For a client that does not own the actor, and for one that does.
    personal: [PersonalValues; 2],
    /// For each rule, and each of the four kinds of [`Viewer`]: whether it holds, once that is
    /// known.
    conditions: SmallVec<[[Option<bool>; 4]; 32]>,
}

/// A client for which slots of the actor are selected.
#[derive(Clone, Copy)]
pub struct Recipient {
    pub index: u32,
    pub is_owner: bool,
}

/// What slots are selected for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Open,
    Update,
    /// An update with only what has been lost, since changes must wait for the actor's net update.
    Repeat,
    TearOff,
}

impl Visit {
    pub fn new(actor: ObjId, is_due: bool, replicas: &Replicas) -> Visit {
        Visit { actor, row: replicas.row_of(actor), is_due, reading: None }
    }

    #[inline]
    pub fn channel<'r>(
        &self,
        replicas: &'r mut Replicas,
        client_index: usize,
    ) -> Option<&'r mut Channel> {
        replicas.channels.get_mut(self.row?, client_index)
    }

    /// Reads the actor's values, unless this visit has done so.
    #[inline]
    pub fn read(&mut self, world: &mut World, replicas: &mut Replicas) -> &mut ActorReading {
        let read = || ActorReading::new(self.actor, self.is_due, world, replicas);
        let reading = self.reading.get_or_insert_with(read);
        self.row = Some(reading.row);
        reading
    }
}

impl ActorReading {
    #[inline(never)]
    fn new(actor: ObjId, is_due: bool, world: &mut World, replicas: &mut Replicas) -> ActorReading {
        let (shadow, unheard) = if is_due {
            replicas.read_changes(world, actor)
        } else {
            (replicas.refresh(world, actor), SlotChanges::new())
        };
        let role = world.get(actor, world.bindings().actor.role);
        let personal = |is_owner: bool| [world.role_for(actor, is_owner), role, is_owner.into()];
        ActorReading {
            actor,
            row: shadow.row,
            layout: shadow.layout.clone(),
            unheard,
            personal: [personal(false), personal(true)],
            conditions: smallvec![[None; 4]; shadow.layout.rules.len()],
        }
    }

    /// Whether a channel has selected just the changes, for reasons that hold for other clients too.
    pub fn is_common_selection(&self, channel: &Channel, is_owner: bool) -> bool {
        !is_owner
            && !channel.is_following
            && self.layout.rules_of_viewer.is_empty()
            && channel.selected().eq(self.unheard.iter().map(|change| change.slot))
    }

    /// Has a channel select the slots that the client of `player` may get. See
    /// [`Channel::select`].
    #[inline(always)]
    pub fn select(
        &mut self,
        world: &mut World,
        known: &mut KnownConditions,
        channel: &mut Channel,
        player: &Player,
        is_owner: bool,
        purpose: Purpose,
    ) -> bool {
        channel.set_personal(&self.layout, self.personal[usize::from(is_owner)]);
        let ActorReading { actor, layout, conditions, unheard, .. } = self;
        let unheard = match purpose {
            Purpose::Update | Purpose::TearOff => &unheard[..],
            Purpose::Open | Purpose::Repeat => &[],
        };
        if unheard.is_empty() && !channel.is_behind() && !channel.has_selected() {
            return false;
        }
        let viewer = Viewer { is_initial: purpose == Purpose::Open, is_owner };
        let (layout, conditions) = (&**layout, &mut conditions[..]);
        // These may read `Level.ReplicationViewer`, so no answer serves for two clients.
        for &rule in &layout.rules_of_viewer {
            conditions[rule] = [None; 4];
        }
        let kind = usize::from(viewer.is_initial) * 2 + usize::from(viewer.is_owner);
        let is_on_path = channel.is_following && !viewer.is_initial;
        channel.select(
            unheard,
            purpose != Purpose::Repeat,
            #[inline(always)]
            |slot| {
                let Slot { rule, offset, .. } = layout.slots[slot];
                let vars = &world.bindings().actor;
                if is_on_path && [vars.location.offset, vars.rotation.offset].contains(&offset) {
                    return false;
                }
                let evaluate = || known.holds(world, *actor, layout.rules[rule], player, viewer);
                *conditions[rule][kind].get_or_insert_with(evaluate)
            },
        )
    }
}
