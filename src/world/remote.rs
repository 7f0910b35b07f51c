//! Replication conditions and replicated calls, and the outbox through which they leave a world.
//!
//! A world never sees a packet. It puts what other machines must hear of in its outbox, in order,
//! and `net` encodes that at the end of the tick. A replication condition is script, which reads
//! `Role`, `bNetOwner` and the like. These are set for one client while it runs, and put back
//! after.

use super::game_packets::{GAME_PACKET_BYTES_MAX, bytes_in_game_packet};
use super::{Answer, Bindings, ForwardedPlayback, PlayerId, Predicted, SentSound, World, role};
use crate::heap::math::Vector;
use crate::heap::{ObjId, Value};
use crate::schema::{Bytecode, ClassId, ConditionResult, FuncId, Op, RuleId, Type};
use crate::trace::{EventData, EventKind};
use crate::vm::{Evaluation, Loss, Observation, StackCall, work};

/// What the arguments of a call cost a script. The charge also bounds what one event can queue.
const WORK_PER_SENT_BYTE: usize = 20;

/// Something that other machines must be told.
#[derive(Clone)]
pub enum Outgoing {
    /// A replicated call to that player, or with `None` from a client to the server.
    Call(Option<PlayerId>, RemoteCall),
    /// A sound for the clients whose viewpoint is within `reach` of `location`.
    Sound {
        sound: SentSound,
        location: Vector,
        reach: f32,
        except: Option<PlayerId>,
    },
    Destroyed(ObjId),
    /// A call that this client has predicted, for the server to accept or reject.
    Predicted(Predicted),
    /// The answer to the oldest of that player's unanswered predictions.
    Answer(PlayerId, Answer),
    /// That player must be told where its actor is, although it has not asked.
    Correction(PlayerId, ObjId),
    /// A sound or an animation from an accepted prediction, for the clients that have the actor.
    Playback {
        actor: ObjId,
        playback: ForwardedPlayback,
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

/// A call with its arguments copied out of the heap, so that it can be sent or run again.
#[derive(Clone)]
pub struct RemoteCall {
    pub actor: ObjId,
    pub function: FuncId,
    pub arguments: Vec<Value>,
    /// The user's code has led to it.
    pub is_mine: bool,
}

/// The client that a condition is evaluated for, as `bNetInitial` and `bNetOwner` describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Viewer {
    pub is_initial: bool,
    pub is_owner: bool,
}

impl Viewer {
    /// How many different viewers there are.
    pub const KINDS: usize = 4;

    /// Which of those this is, counting from 0.
    #[inline(always)]
    pub fn kind(self) -> usize {
        usize::from(self.is_initial) * 2 + usize::from(self.is_owner)
    }
}

impl World {
    /// `RemoteRole` as it is for a client: only the owner's copy is autonomous.
    pub fn role_for(&self, actor: ObjId, is_owner: bool) -> u8 {
        match self.get(actor, self.host.bindings.actor.remote_role) {
            role::AUTONOMOUS_PROXY if !is_owner => role::SIMULATED_PROXY,
            role => role,
        }
    }

    /// Whether a condition of `class` may read `Level.ReplicationViewer` or
    /// `Level.ReplicationViewTarget`. It is taken to if it is the `LevelInfo`'s own, if it calls a
    /// function, or if it reads any object's variable at the offset of either.
    pub fn may_read_viewer(&self, class: ClassId, condition: &Bytecode) -> bool {
        let Bindings { optional, classes, .. } = &self.host.bindings;
        let offsets = [optional.replication_viewer, optional.replication_view_target]
            .map(|var| var.map(|var| var.offset));
        if offsets == [None; 2] {
            return false;
        }
        let may_read = |op: &Op| match op.first() {
            Op::GetField { offset, .. } => offsets.contains(&Some(offset)),
            op => op.is_call() || matches!(op, Op::Load { .. }),
        };
        self.schema().descends(class, classes.level)
            || (!condition.self_contained && condition.ops.iter().any(may_read))
    }

    /// Sets `Level.ReplicationViewer` and `Level.ReplicationViewTarget`, where they exist.
    #[inline]
    pub fn set_replication_viewer(&mut self, controller: ObjId, view_target: ObjId) {
        let optional = &self.host.bindings.optional;
        if let Some(var) = optional.replication_viewer {
            self.heap.set_without_barrier(self.host.level, var, controller);
        }
        if let Some(var) = optional.replication_view_target {
            self.heap.set_without_barrier(self.host.level, var, view_target);
        }
    }

    /// On the server: evaluates a replication condition for one client.
    pub fn condition_holds_for(&mut self, actor: ObjId, rule: RuleId, viewer: Viewer) -> bool {
        self.condition_for(actor, rule, viewer).holds()
    }

    pub fn condition_for(&mut self, actor: ObjId, rule: RuleId, viewer: Viewer) -> Evaluation {
        let role = self.get(actor, self.host.bindings.actor.role);
        self.condition_with(actor, rule, viewer, [role, self.role_for(actor, viewer.is_owner)])
    }

    /// On the server: evaluates a condition as the actor's owner does, with the roles swapped. That
    /// says whether the owner may make a call.
    pub fn condition_on_owner(&mut self, actor: ObjId, rule: RuleId) -> ConditionResult {
        let roles = [self.role_for(actor, true), self.get(actor, self.host.bindings.actor.role)];
        self.condition_with(actor, rule, Viewer { is_initial: false, is_owner: true }, roles).result
    }

    /// On a client: whether a condition holds for it, as far as its copy can tell.
    pub(super) fn condition_holds_on_server(&mut self, actor: ObjId, rule: RuleId) -> bool {
        let vars = self.host.bindings.actor;
        let viewer = Viewer { is_initial: false, is_owner: self.get(actor, vars.net_owner) };
        let roles = [role::AUTHORITY, self.get(actor, vars.role)];
        self.condition_with(actor, rule, viewer, roles).holds()
    }

    /// On a client: whether a condition is one for what clients send, as `Role < ROLE_Authority`
    /// is. The server never sends a variable that has such a condition.
    pub fn condition_is_for_clients(&mut self, actor: ObjId, rule: RuleId) -> bool {
        self.condition(actor, rule).holds() && !self.condition_holds_on_server(actor, rule)
    }

    /// Whether `actor` is `owner`, or has it among its owners.
    pub fn is_or_is_owned_by(&self, actor: ObjId, owner: ObjId) -> bool {
        self.owner_chain(actor).any(|above| above == owner)
    }

    /// Evaluates a condition with the given `Role` and `RemoteRole` in place of the actor's own.
    fn condition_with(
        &mut self,
        actor: ObjId,
        rule: RuleId,
        viewer: Viewer,
        [role, remote_role]: [u8; 2],
    ) -> Evaluation {
        let vars = &self.host.bindings.actor;
        let mut view = [
            (vars.net_initial.offset, viewer.is_initial.into()),
            (vars.net_owner.offset, viewer.is_owner.into()),
            (vars.role.offset, role.into()),
            (vars.remote_role.offset, remote_role.into()),
        ];
        self.heap.swap_numbers(actor, &mut view);
        let evaluation = self.condition(actor, rule);
        self.heap.swap_numbers(actor, &mut view);
        evaluation
    }

    /// On the server: whether clients can have a copy of the actor that is still tied to it.
    pub fn is_replicated(&self, actor: ObjId) -> bool {
        self.is_server()
            && self.get(actor, self.host.bindings.actor.remote_role) != role::NONE
            && !self.is_torn_off(actor)
    }

    /// On a client: whether the actor stands for one of the server's.
    pub fn is_copy(&self, actor: ObjId) -> bool {
        self.record(actor).is_some_and(|record| record.is_copy)
    }

    /// Whether [`World::tear_off`] has been called for the actor.
    pub fn is_torn_off(&self, actor: ObjId) -> bool {
        self.record(actor).is_some_and(|record| record.is_torn_off)
    }

    /// Whether a replicated function is declared `reliable`.
    pub fn is_reliable(&self, function: FuncId) -> bool {
        self.schema()[function].rule.is_some_and(|rule| self.schema()[rule].reliable)
    }

    /// Puts a call of a replicated function in the outbox. Returns false if it is to run here
    /// instead.
    pub(super) fn send_call(&mut self, call: StackCall) -> bool {
        let actor = call.this;
        let (Some(rule), Some(record)) = (self.schema()[call.function].rule, self.record(actor))
        else {
            return false;
        };
        let to = if self.is_client() {
            if !record.is_copy || !self.condition(actor, rule).holds() {
                return false;
            }
            None
        } else {
            let Some(player) = self.player_owning(actor).filter(|_| self.is_replicated(actor))
            else {
                return false;
            };
            if !self.condition_holds_for(actor, rule, Viewer { is_initial: false, is_owner: true })
            {
                return false;
            }
            Some(player)
        };
        let sent = self.remote_call(call);
        if sent.is_mine && to.is_some() {
            self.observe(|_| Observation::Sent(call.function));
        }
        self.charge_work(
            work::MESSAGE
                + WORK_PER_SENT_BYTE * sent.arguments.iter().map(Value::bytes).sum::<usize>(),
        );
        if self.schema().foreign_engine {
            self.warn_if_call_is_too_big(&sent);
        }
        self.host.outbox.push(Outgoing::Call(to, sent));
        true
    }

    fn warn_if_call_is_too_big(&mut self, call: &RemoteCall) {
        let schema = self.schema();
        let arguments = schema[call.function].params.iter().zip(&call.arguments);
        let bytes: usize =
            arguments.map(|(param, value)| bytes_in_game_packet(schema, param.ty, value)).sum();
        if bytes > GAME_PACKET_BYTES_MAX {
            self.warn(|heap| {
                format!(
                    "The call of '{}' takes about {bytes} bytes, and a packet of the game holds \
                     about {GAME_PACKET_BYTES_MAX}. Send the data in several calls.",
                    heap.schema.text(heap.schema[call.function].name)
                )
            });
        }
    }

    /// A call in progress, with its arguments as they are now.
    pub(super) fn remote_call(&self, call: StackCall) -> RemoteCall {
        let frame = self.frame_of(call);
        let params = &self.schema()[call.function].params;
        let arguments = params
            .iter()
            .map(|param| self.heap.load(param.ty, &frame[param.offset as usize..]))
            .collect();
        let is_mine = self.is_caused_by_user();
        RemoteCall { actor: call.this, function: call.function, arguments, is_mine }
    }

    /// Makes a call that has arrived.
    pub fn receive_call(&mut self, call: &RemoteCall) {
        self.with_remote_cause(call.is_mine, |world| world.run_received_call(call));
    }

    fn run_received_call(&mut self, call: &RemoteCall) {
        self.note_crossing(self.schema()[call.function].rule, self.schema()[call.function].name);
        self.trace(EventKind::Rpc, call.actor, |_| EventData::Call {
            function: call.function,
            sender: None,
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
        if call.is_mine && self.is_client() && self.schema().is_instrumented {
            self.invoke_and_observe_moves(call);
        } else {
            self.invoke_remote(call);
        }
    }

    /// Makes a call from the server, and notes if it moves its actor or the player's pawn.
    fn invoke_and_observe_moves(&mut self, call: &RemoteCall) {
        let Bindings { actor: vars, controller, .. } = self.bindings();
        let location = vars.location;
        let pawn = self.local_controller().and_then(|own| self.heap.get_live(own, controller.pawn));
        let actors = [self.heap.live(call.actor), pawn].into_iter().flatten();
        let before: Vec<_> = actors.map(|actor| (actor, self.get(actor, location))).collect();
        self.invoke_remote(call);
        for (actor, was) in before {
            if self.heap.is_live(actor) && self.get(actor, location) != was {
                self.observe(|_| Observation::Moved(actor, call.function));
            }
        }
    }

    /// Makes a call in the actor's present state, if the actor is there. True if it returns true.
    pub(super) fn invoke_remote(&mut self, call: &RemoteCall) -> bool {
        let Some(actor) = self.heap.live(call.actor) else { return false };
        let schema = self.heap.schema.clone();
        let function = self.dispatch(actor, call.function);
        let frame = self.invoke(actor, function, true, |heap, frame| {
            for (param, value) in schema[function].params.iter().zip(&call.arguments) {
                heap.store(param.ty, value, &mut frame[param.offset as usize..]);
            }
        });
        schema[function].returns == Type::Bool && frame[0] != 0
    }
}
