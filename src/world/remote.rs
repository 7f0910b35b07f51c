//! A world's side of replication: which calls leave it, when its actors are up for an update,
//! and making copies of the server's. What travels, and how, is left to `net`.

use super::waits::duration;
use super::{Answer, Cue, PlayerId, Predicted, World, role};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, ObjectFlags, Value};
use crate::schema::{ClassId, FuncId, RuleId, Type};
use crate::time::Time;
use crate::trace::Kind;
use crate::vm::{Call, Loss, Observation, work};

/// What the arguments of a call cost a script. The charge also bounds what one event can queue.
const WORK_PER_SENT_BYTE: usize = 20;

/// Something that other machines must hear of.
#[derive(Clone)]
pub enum Outgoing {
    /// To that player, or from a client to the server.
    Call(Option<PlayerId>, RemoteCall),
    /// For the clients whose viewpoint is within `reach` of `location`.
    Sound {
        actor: String,
        path: String,
        location: Vector,
        reach: f32,
        except: Option<PlayerId>,
    },
    Destroyed(ObjId),
    Predicted(Predicted),
    /// To the next of that player's predictions.
    Answer(PlayerId, Answer),
    /// For the clients that have the actor.
    Cue {
        actor: ObjId,
        cue: Cue,
        except: Option<PlayerId>,
    },
}

impl Outgoing {
    pub fn destroyed(&self) -> Option<ObjId> {
        if let Outgoing::Destroyed(actor) = self { Some(*actor) } else { None }
    }

    pub fn answer_for(&self, player: PlayerId) -> Option<&Answer> {
        match self {
            Outgoing::Answer(to, answer) if *to == player => Some(answer),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct RemoteCall {
    pub actor: ObjId,
    pub function: FuncId,
    pub arguments: Vec<Value>,
}

/// When the server next considers an actor. It does so in that tick and then at a steady period,
/// whether or not anything has changed, so this is worked out only when someone asks.
#[derive(Clone, Default)]
pub struct NetUpdate {
    tick: i64,
    /// The tick in which it last did.
    last: i64,
    /// In ticks; 0 if only a write to `NetUpdateTime` brings another.
    period: i64,
    /// The value of `NetUpdateTime` that `tick` stands for.
    shown: Option<f32>,
}

/// Whom a condition is evaluated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewer {
    pub is_initial: bool,
    pub is_owner: bool,
}

impl World {
    /// The tick, this one or later, in which the server next considers the actor.
    pub fn next_net_update(&mut self, actor: ObjId) -> Option<i64> {
        self.show_net_update_time(actor);
        self.record(actor).map(|record| record.net_update.tick).filter(|&tick| tick != i64::MAX)
    }

    /// The latest tick before this one in which the server considered the actor.
    pub fn last_net_update(&mut self, actor: ObjId) -> i64 {
        self.show_net_update_time(actor);
        self.record(actor).map_or(0, |record| record.net_update.last)
    }

    pub(super) fn show_net_update_time(&mut self, actor: ObjId) {
        let (vars, now) = (self.host.bound.actor, self.host.tick);
        let Some(&NetUpdate { tick, period, .. }) =
            self.record(actor).map(|record| &record.net_update)
        else {
            return;
        };
        if tick >= now || self.is_client() {
            return;
        }
        let (setup, mut last, mut next, mut shown) =
            (&self.host.setup, tick, i64::MAX, f32::INFINITY);
        if period > 0 {
            last = tick + (now - 1 - tick) / period * period;
            next = last.saturating_add(period);
            shown = (setup.uptime + setup.rate.time_of(last) + self.net_interval(actor)).as_float();
        }
        self.heap.set_unnoticed(actor, vars.net_update_time, shown);
        self.record_mut(actor).into_iter().for_each(|record| {
            record.net_update = NetUpdate { tick: next, last, period, shown: Some(shown) }
        });
    }

    fn net_interval(&self, actor: ObjId) -> Time {
        Time::from_seconds(
            1.0 / duration(self.get(actor, self.host.bound.actor.net_update_frequency)).seconds(),
        )
    }

    /// `NetUpdateTime` or `NetUpdateFrequency` has been written.
    pub(super) fn net_update_written(&mut self, actor: ObjId) {
        let (vars, setup) = (self.host.bound.actor, &self.host.setup);
        let written = self.get(actor, vars.net_update_time);
        let is_periodic = self.get(actor, vars.net_update_frequency) > 0.0;
        let period =
            if is_periodic { setup.rate.first_meeting(self.net_interval(actor)).max(1) } else { 0 };
        let tick =
            setup.rate.first_meeting(duration(written) - setup.uptime).max(self.host.tick).max(1);
        if let Some(NetUpdate { tick: next, period: old_period, shown, .. }) =
            self.record_mut(actor).map(|record| &mut record.net_update)
        {
            if *shown != Some(written) {
                (*next, *shown) = (tick, Some(written));
            }
            *old_period = period;
        }
    }

    /// `RemoteRole` as it is for a client: only the owner's copy is autonomous.
    pub fn role_for(&self, actor: ObjId, is_owner: bool) -> u8 {
        match self.get(actor, self.host.bound.actor.remote_role) {
            role::AUTONOMOUS_PROXY if !is_owner => role::SIMULATED_PROXY,
            role => role,
        }
    }

    /// On the server: evaluates a replication condition for one client.
    pub fn holds_for(&mut self, actor: ObjId, rule: RuleId, viewer: Viewer) -> bool {
        self.holds_with(
            actor,
            rule,
            viewer,
            [self.get(actor, self.host.bound.actor.role), self.role_for(actor, viewer.is_owner)],
        )
    }

    /// On the server: whether the actor's owner may make a call, which is so if the condition
    /// holds with the roles swapped.
    pub fn holds_on_owner(&mut self, actor: ObjId, rule: RuleId) -> bool {
        let roles = [self.role_for(actor, true), self.get(actor, self.host.bound.actor.role)];
        self.holds_with(actor, rule, Viewer { is_initial: false, is_owner: true }, roles)
    }

    /// On a client: whether a condition holds for it, as far as its copy can tell.
    pub(super) fn holds_on_server(&mut self, actor: ObjId, rule: RuleId) -> bool {
        let vars = self.host.bound.actor;
        let viewer = Viewer { is_initial: false, is_owner: self.get(actor, vars.net_owner) };
        self.holds_with(actor, rule, viewer, [role::AUTHORITY, self.get(actor, vars.role)])
    }

    fn holds_with(&mut self, actor: ObjId, rule: RuleId, viewer: Viewer, roles: [u8; 2]) -> bool {
        let vars = self.host.bound.actor;
        let show = |world: &mut World, viewer: Viewer, [role, remote_role]: [u8; 2]| {
            world.heap.set_unnoticed(actor, vars.net_initial, viewer.is_initial);
            world.heap.set_unnoticed(actor, vars.net_owner, viewer.is_owner);
            world.heap.set_unnoticed(actor, vars.role, role);
            world.heap.set_unnoticed(actor, vars.remote_role, remote_role);
        };
        let own_roles = [self.get(actor, vars.role), self.get(actor, vars.remote_role)];
        let own_view = Viewer { is_initial: false, is_owner: self.get(actor, vars.net_owner) };
        show(self, viewer, roles);
        let holds = self.holds(actor, rule);
        show(self, own_view, own_roles);
        holds
    }

    fn holds(&mut self, actor: ObjId, rule: RuleId) -> bool {
        self.invoke(actor, self.schema()[rule].condition, true, |_, _| {})[0] != 0
    }

    /// On the server: whether clients can have a copy of the actor that is still tied to it.
    pub fn is_replicated(&self, actor: ObjId) -> bool {
        self.is_server()
            && self.get(actor, self.host.bound.actor.remote_role) != role::NONE
            && !self.is_torn_off(actor)
    }

    /// On a client: whether the actor stands for one of the server's.
    pub fn is_copy(&self, actor: ObjId) -> bool {
        self.record(actor).is_some_and(|record| record.is_copy)
    }

    pub fn is_torn_off(&self, actor: ObjId) -> bool {
        self.record(actor).is_some_and(|record| record.is_torn_off)
    }

    pub fn is_reliable(&self, function: FuncId) -> bool {
        self.schema()[function].rule.is_some_and(|rule| self.schema()[rule].reliable)
    }

    /// Puts a call of a replicated function in the outbox, if it is to be sent.
    pub(super) fn send_call(&mut self, call: Call) -> bool {
        let actor = call.this;
        let (Some(rule), Some(record)) = (self.schema()[call.function].rule, self.record(actor))
        else {
            return false;
        };
        let to = if self.is_client() {
            if !record.is_copy || !self.holds(actor, rule) {
                return false;
            }
            None
        } else {
            let Some(player) = self.player_owning(actor).filter(|_| self.is_replicated(actor))
            else {
                return false;
            };
            if !self.holds_for(actor, rule, Viewer { is_initial: false, is_owner: true }) {
                return false;
            }
            Some(player)
        };
        let sent = self.remote_call(call);
        self.charge_work(
            work::MESSAGE
                + WORK_PER_SENT_BYTE * sent.arguments.iter().map(Value::bytes).sum::<usize>(),
        );
        self.host.outbox.push(Outgoing::Call(to, sent));
        true
    }

    /// A call in progress, with its arguments as they are now.
    pub(super) fn remote_call(&self, call: Call) -> RemoteCall {
        let (frame, params) = (self.frame_of(call), &self.schema()[call.function].params);
        let arguments = params
            .iter()
            .map(|param| self.heap.load(param.ty, &frame[param.offset as usize..]))
            .collect();
        RemoteCall { actor: call.this, function: call.function, arguments }
    }

    /// Makes a call that has arrived.
    pub fn receive_call(&mut self, call: &RemoteCall) {
        self.trace(Kind::Rpc, call.actor, |heap| {
            heap.schema.text(heap.schema[call.function].name).to_owned()
        });
        if self.skips(call.actor, call.function) {
            self.observe(|world| {
                Observation::Lost(
                    call.actor,
                    world.dispatch(call.actor, call.function),
                    Loss::NotSimulated,
                )
            });
        }
        self.invoke_remote(call);
    }

    /// Makes a call in the actor's present state, if the actor is there. True if it returns true.
    pub(super) fn invoke_remote(&mut self, call: &RemoteCall) -> bool {
        let (schema, Some(actor)) = (self.heap.schema.clone(), self.heap.live(call.actor)) else {
            return false;
        };
        let function = self.dispatch(actor, call.function);
        let frame = self.invoke(actor, function, true, |heap, frame| {
            for (param, value) in schema[function].params.iter().zip(&call.arguments) {
                heap.store(param.ty, value, &mut frame[param.offset as usize..]);
            }
        });
        schema[function].returns == Type::Bool && frame[0] != 0
    }

    /// Gives an actor the roles of a client's copy.
    pub(super) fn become_copy(&mut self, actor: ObjId, role: u8) {
        let vars = self.host.bound.actor;
        self.set(actor, vars.role, role);
        self.set(actor, vars.remote_role, role::AUTHORITY);
        self.record_mut(actor).into_iter().for_each(|record| record.is_copy = true);
    }

    /// Makes a client's copy of an actor from the defaults of its class. No script runs.
    pub fn create_copy(
        &mut self,
        class: ClassId,
        name: &str,
        role: u8,
        location: Vector,
        rotation: Option<Rotator>,
    ) -> ObjId {
        let (vars, name) = (self.host.bound.actor, self.heap.names.intern(name));
        let actor = self.create(class, name, ObjectFlags::empty());
        self.become_copy(actor, role);
        self.set(actor, vars.location, location);
        rotation.into_iter().for_each(|rotation| self.set(actor, vars.rotation, rotation));
        self.activate(actor, true);
        actor
    }

    /// Makes an actor that a prediction spawned the copy of the server's twin of it.
    pub fn adopt(&mut self, actor: ObjId, name: &str, role: u8) {
        let interned = self.heap.names.intern(name);
        self.heap.set_identity(actor, ObjId::NONE, interned);
        self.host.named.insert(name.to_ascii_lowercase(), actor);
        self.become_copy(actor, role);
        self.role_changed(actor);
    }

    /// Takes a new copy as far as its first state.
    pub fn begin_copy(&mut self, actor: ObjId) {
        let events = self.host.bound.events;
        for event in [
            events.pre_begin_play,
            events.begin_play,
            events.post_begin_play,
            events.set_initial_state,
        ] {
            self.fire(actor, event, ());
        }
    }

    /// From now on the server's actor and its copies are unrelated. A copy gets authority.
    pub fn tear_off(&mut self, actor: ObjId) {
        let vars = self.host.bound.actor;
        self.record_mut(actor)
            .into_iter()
            .for_each(|record| (record.is_copy, record.is_torn_off) = (false, true));
        if self.is_client() {
            self.set(actor, vars.role, role::AUTHORITY);
            self.set(actor, vars.remote_role, role::NONE);
            self.role_changed(actor);
            self.fire(actor, self.host.bound.events.torn_off, ());
        }
    }
}
