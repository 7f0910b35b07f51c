//! Says why one client is not being sent the present value of one variable, for `--why`.
//!
//! It makes the tests of `updates` in the same order, between two ticks, and gives the first that
//! stands in the way.
//!
//! Invariant: asking changes nothing about what the server sends, or when.

use super::connection::Player;
use super::interest::Relevancy;
use super::{ConnectionId, Server, find_connection};
use crate::heap::ObjId;
use crate::schema::{FieldId, Type};
use crate::time::Time;
use crate::world::{FalseTerm, Viewer, World};

/// Where a variable stands with one client.
#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    /// The client has been sent this value, or has started with it.
    Current,
    NotReplicated,
    DynamicArray,
    /// The actor is not relevant, by the rule that the text gives.
    NotRelevant(String),
    /// The client has its copy, and gets no more updates of it, for the reason that the text gives.
    Detached(&'static str),
    Condition(FalseTerm),
    /// It goes at the actor's next net update, which is this long from now if there is to be one.
    Waiting(Option<Time>),
}

impl Server {
    /// Gives `None` if the connection has no player in the game.
    pub fn standing(
        &mut self,
        id: ConnectionId,
        actor: ObjId,
        field: FieldId,
        element: Option<u32>,
    ) -> Option<Standing> {
        let player = find_connection(&mut self.connections, id)?.player.as_ref()?;
        let world = &mut self.world;
        let Some(rule) = world.schema()[field].rule else { return Some(Standing::NotReplicated) };
        if matches!(world.schema()[field].ty, Type::Array(_)) {
            return Some(Standing::DynamicArray);
        }
        if world.is_torn_off(actor) {
            return Some(Standing::Detached("the actor has been torn off"));
        }
        let is_owner = world.player_owning(actor) == Some(player.id);
        let Some((shadow, channel)) = self.replicas.with_channel(actor, id.client_index) else {
            return Some(match irrelevance(world, actor, player, is_owner) {
                Some(rule) => Standing::NotRelevant(rule),
                None => waiting(world, actor),
            });
        };
        if channel.is_spent {
            return Some(Standing::Detached("the actor is `bNetTemporary`, and is sent only once"));
        }
        if channel.is_following && world.is_part_of_path(world.schema()[field].offset) {
            return Some(Standing::Detached(
                "the actor is `bNetInterpolate`, so its path is sent instead",
            ));
        }
        let slots = &shadow.layout.slots;
        let index = slots.iter().position(|slot| (slot.field, slot.element) == (field, element))?;
        let is_current = if shadow.layout.personal.contains(&Some(index)) {
            channel.last_sent(index).is_none()
        } else {
            let sent = channel.last_sent(index).unwrap_or(Some(&shadow.values[index]));
            sent == Some(&slots[index].read(&world.heap, actor))
        };
        if is_current {
            return Some(Standing::Current);
        }
        let viewer = Viewer { is_initial: false, is_owner };
        world.set_replication_viewer(player.controller, player.view_target);
        let result = world.without_trace(|world| world.condition_for(actor, rule, viewer).result);
        world.set_replication_viewer(ObjId::NONE, ObjId::NONE);
        Some(match world.false_term(rule, result) {
            Some(term) => Standing::Condition(term),
            None => waiting(world, actor),
        })
    }
}

fn waiting(world: &mut World, actor: ObjId) -> Standing {
    let (rate, now) = (world.setup().rate, world.tick_number());
    let next = world.net_update_after_this_tick(actor);
    Standing::Waiting(next.map(|tick| rate.time_of(tick) - rate.time_of(now)))
}

/// The rule by which an actor is not relevant to a player. `None` if it is relevant.
fn irrelevance(world: &World, actor: ObjId, player: &Player, is_owner: bool) -> Option<String> {
    let relevancy = Relevancy::of(world, actor);
    if relevancy.includes(world, actor, player, is_owner) {
        return None;
    }
    let name = &player.name;
    Some(match relevancy {
        Relevancy::Nobody => "its `RemoteRole` is `ROLE_None`".to_owned(),
        Relevancy::Within(sphere) => format!(
            "it is beyond its cull distance of {:.0} from {name}'s viewpoint \
             (`NetCullDistanceSquared`)",
            sphere.radius_squared.sqrt()
        ),
        _ if world.get(actor, world.bindings().actor.only_relevant_to_owner) => {
            format!("it is `bOnlyRelevantToOwner`, and {name} is not its owner")
        }
        _ => format!("it is `bHidden` and not `bAlwaysRelevant`, and {name} is not its owner"),
    })
}
