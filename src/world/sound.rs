//! Plays sounds, which means tracing them, and on a server sending them to the clients in range.
//!
//! A sound is only a path and a length. It reaches a client in one of three ways: the client runs
//! the same simulated code, the server sends it unreliably, or it was played in a prediction window
//! and is forwarded reliably. `play_sound` picks the way, so that no client hears it twice.

use super::clocks::Moment;
use super::{ForwardedPlayback, Outgoing, World};
use crate::heap::ObjId;
use crate::schema::Flags;
use crate::time::Time;
use crate::trace::{EventData, EventKind, Playback, TraceEvent};
use crate::vm::{ActionCause, Observation, work};

/// A sound is heard up to this many times its radius away.
const REACH: f32 = 100.0;

/// Which other machines a sound is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// All in range, unless the calling code is simulated and so runs there too.
    UnlessSimulated,
    /// All in range but the actor's owner.
    NotOwner,
}

impl World {
    /// The path of a sound; `None` for `None`.
    pub(super) fn sound_path(&self, sound: ObjId) -> Option<String> {
        self.heap.live(sound).map(|sound| self.heap.object_text(sound))
    }

    /// `PlaySound` and `PlayOwnedSound`. A `radius` of 0 stands for the actor's own.
    pub(super) fn play_sound(
        &mut self,
        actor: ObjId,
        sound: ObjId,
        radius: f32,
        audience: Audience,
    ) {
        let Some(path) = self.sound_path(sound) else { return };
        self.charge_work(work::MESSAGE);
        let vars = self.host.bindings.actor;
        let start = self.moment_of(actor);
        // Only an actor that is catching up can be too late for a sound.
        let is_heard = self.start_sound(actor, &path, start, self.is_catching_up(actor));
        if is_heard && self.forward_playback(actor, || ForwardedPlayback::Sound(path.clone())) {
            return;
        }
        let is_simulated = self
            .caller()
            .is_some_and(|caller| self.schema()[caller].flags.contains(Flags::SIMULATED));
        if is_heard && self.is_server() && (audience == Audience::NotOwner || !is_simulated) {
            let radius = if radius > 0.0 { radius } else { self.get(actor, vars.sound_radius) };
            let except = self.player_owning(actor).filter(|_| audience == Audience::NotOwner);
            let name = self.heap.name_text(actor).into_owned();
            let location = self.get(actor, vars.location);
            self.host.outbox.push(Outgoing::Sound {
                actor: name,
                path,
                location,
                reach: radius * REACH,
                except,
            });
        }
    }

    /// Plays a sound on this machine as of `start`. If it `can_miss` and would be over by now, it
    /// is not played, and this returns false.
    pub(super) fn start_sound(
        &mut self,
        actor: ObjId,
        path: &str,
        start: Moment,
        can_miss: bool,
    ) -> bool {
        let offset = (self.clocks().now_for(start) - start.time).max(Time::ZERO);
        if can_miss && offset >= self.host.setup.assets.sound(path) {
            self.observe(|world| {
                sound_action(world.heap.name_text(actor).into_owned(), path, ActionCause::Missed)
            });
            return false;
        }
        if self.is_client() && self.is_in_window() {
            self.observe(|world| {
                sound_action(world.heap.name_text(actor).into_owned(), path, ActionCause::Sent)
            });
        }
        self.trace_sound(self.heap.name_text(actor).into_owned(), path, offset);
        true
    }

    /// Plays a sound that the server has sent unreliably.
    pub fn play_received_sound(&mut self, actor: String, path: &str) {
        self.observe(|_| sound_action(actor.clone(), path, ActionCause::Sent));
        self.trace_sound(actor, path, Time::ZERO);
    }

    /// Traces a sound under the name of an actor, which this machine need not have.
    pub(super) fn trace_sound(&mut self, actor: String, path: &str, offset: Time) {
        if self.tracer.admits(EventKind::Sound) {
            let remaining = self.host.setup.assets.sound(path) - offset;
            let data = EventData::Sound(Playback { name: name_in(path), offset, remaining });
            self.push_event(TraceEvent { actor, data });
        }
    }
}

/// The last part of a path.
fn name_in(path: &str) -> String {
    path.rsplit('.').next().unwrap_or(path).to_owned()
}

/// Tells `explore` why a sound's line in the trace may differ between machines.
fn sound_action(actor: String, path: &str, cause: ActionCause) -> Observation {
    Observation::Action(EventKind::Sound, actor, name_in(path), cause)
}
