//! What is worked out once in a visit to an actor, for all clients to share.
//!
//! A visit reads the actor's values only if some client has it or is about to, and evaluates a
//! replication condition only if some client is owed a variable that rests on it. It then does so
//! once for each kind of client, however many clients there are.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::channel::{Channel, PersonalValues, SlotChange, SlotChanges};
use super::channel_table::Row;
use super::connection::Player;
use super::interest::Replicas;
use crate::heap::ObjId;
use crate::world::{Layout, Slot, Viewer, World};

/// The server's look at one actor in one tick.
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
    layout: Arc<Layout>,
    /// What has changed, if that is left for each channel to take in as it selects. Going through
    /// the channels once, and not twice, saves a busy server a tenth of its work.
    unheard: SlotChanges,
    /// For a client that does not own the actor, and for one that does.
    personal: [PersonalValues; 2],
    /// For each of the layout's rules.
    conditions: SmallVec<[RuleResults; 32]>,
    /// See [`Visit::needs_polling`].
    needs_polling: bool,
}

/// For each [kind of viewer](Viewer::kind): whether a rule holds, once that is known.
type RuleResults = [Option<bool>; Viewer::KINDS];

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

impl Purpose {
    /// Those of a visit's changes that a channel must still take in. A new channel has been made
    /// from the latest values, and a repeat comes after the update that has taken them in.
    #[inline(always)]
    fn unheard_of(self, changes: &[SlotChange]) -> &[SlotChange] {
        match self {
            Purpose::Update | Purpose::TearOff => changes,
            Purpose::Open | Purpose::Repeat => &[],
        }
    }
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

    /// Whether a client's channel is steady. If so, it notes that the actor is relevant in `tick`.
    #[inline(always)]
    pub fn keeps_steady(&self, replicas: &mut Replicas, client_index: usize, tick: i64) -> bool {
        let channels = &mut replicas.channels;
        self.row.is_some_and(|row| channels.note_relevant_if_steady(row, client_index, tick))
    }

    /// Whether what this visit has selected may change without a write to the actor. That is so if
    /// it rests on a variable that the engine works out, or on a condition that has looked at
    /// another object.
    pub fn needs_polling(&self) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.needs_polling)
    }

    /// Reads the actor's values, unless this visit has done so.
    #[inline]
    pub fn read(&mut self, world: &mut World, replicas: &mut Replicas) -> &mut ActorReading {
        let read = || ActorReading::new(self.actor, self.is_due, world, replicas);
        let reading = self.reading.get_or_insert_with(read);
        if self.row.is_none() {
            // The actor's first reading has given it one.
            self.row = replicas.row_of(self.actor);
        }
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
            layout: shadow.layout.clone(),
            unheard,
            personal: [personal(false), personal(true)],
            conditions: smallvec![[None; Viewer::KINDS]; shadow.layout.rules.len()],
            needs_polling: !shadow.layout.computed.is_empty(),
        }
    }

    /// Whether a channel has selected just the changes, for reasons that other clients share.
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
        channel: &mut Channel,
        player: &Player,
        is_owner: bool,
        purpose: Purpose,
    ) -> bool {
        let ActorReading { actor, layout, unheard, personal, conditions, needs_polling } = self;
        channel.set_personal(layout, personal[usize::from(is_owner)]);
        let unheard = purpose.unheard_of(unheard);
        let lacks_nothing = unheard.is_empty() && !channel.is_behind() && !channel.has_selected();
        if lacks_nothing {
            return false;
        }

        let viewer = Viewer { is_initial: purpose == Purpose::Open, is_owner };
        let mut filter = SlotFilter {
            world,
            actor: *actor,
            layout,
            conditions,
            needs_polling,
            viewer,
            is_on_path: channel.is_following && !viewer.is_initial,
        };
        filter.set_viewer(player);
        let takes_changes = purpose != Purpose::Repeat;
        channel.select(
            unheard,
            takes_changes,
            #[inline(always)]
            |slot| filter.lets_through(slot),
        )
    }
}

/// Says which slots of an actor may go to one client.
struct SlotFilter<'a> {
    world: &'a mut World,
    actor: ObjId,
    layout: &'a Layout,
    /// The results that this visit has so far, by rule.
    conditions: &'a mut [RuleResults],
    needs_polling: &'a mut bool,
    viewer: Viewer,
    /// The client learns from the actor's path where that is.
    is_on_path: bool,
}

impl SlotFilter<'_> {
    /// Some rules may read `Level.ReplicationViewer`, so no result of theirs serves two clients.
    #[inline(always)]
    fn set_viewer(&mut self, player: &Player) {
        for &rule in &self.layout.rules_of_viewer {
            self.world.set_replication_viewer(player.controller, player.view_target);
            self.conditions[rule] = [None; Viewer::KINDS];
        }
    }

    #[inline(always)]
    fn lets_through(&mut self, slot: usize) -> bool {
        let Slot { rule, offset, .. } = self.layout.slots[slot];
        let goes_by_path = self.is_on_path && self.world.is_part_of_path(offset);
        !goes_by_path && self.rule_holds(rule)
    }

    /// Evaluates the rule of that index, unless this visit has done so for a client of this kind.
    #[inline(always)]
    fn rule_holds(&mut self, index: usize) -> bool {
        match self.conditions[index][self.viewer.kind()] {
            Some(holds) => holds,
            None => self.evaluate_rule(index),
        }
    }

    #[inline(never)]
    fn evaluate_rule(&mut self, index: usize) -> bool {
        let SlotFilter { actor, layout, viewer, .. } = *self;
        let evaluation = self.world.condition_for(actor, layout.rules[index], viewer);
        *self.needs_polling |= evaluation.may_change;
        *self.conditions[index][viewer.kind()].insert(evaluation.holds())
    }
}
