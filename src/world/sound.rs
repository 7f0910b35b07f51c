//! Sounds: traced here, and on a server perhaps sent to the clients in range.

use super::waits::Moment;
use super::{Cue, Outgoing, World};
use crate::heap::ObjId;
use crate::schema::Flags;
use crate::time::Time;
use crate::trace::{Detail, Event, Kind};
use crate::vm::{LineCause, Observation, work};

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

    pub(super) fn play_sound(
        &mut self,
        actor: ObjId,
        sound: ObjId,
        radius: f32,
        audience: Audience,
    ) {
        let Some(path) = self.sound_path(sound) else { return };
        self.charge_work(work::MESSAGE);
        let (vars, start) = (self.host.bound.actor, self.moment_of(actor));
        // What has only just been due is never too late.
        let is_heard = self.start_sound(actor, &path, start, self.is_catching_up(actor));
        if is_heard && self.pass_on(actor, || Cue::Sound(path.clone())) {
            return;
        }
        let is_simulated = self
            .caller()
            .is_some_and(|caller| self.schema()[caller].flags.contains(Flags::SIMULATED));
        if is_heard && self.is_server() && (audience == Audience::NotOwner || !is_simulated) {
            let radius = if radius > 0.0 { radius } else { self.get(actor, vars.sound_radius) };
            let except = self.player_owning(actor).filter(|_| audience == Audience::NotOwner);
            let (name, location) =
                (self.heap.name_text(actor).into_owned(), self.get(actor, vars.location));
            self.host.outbox.push(Outgoing::Sound {
                actor: name,
                path,
                location,
                reach: radius * REACH,
                except,
            });
        }
    }

    /// Plays a sound here, as far in as it is by now. False if it `can_miss` and would be over.
    pub(super) fn start_sound(
        &mut self,
        actor: ObjId,
        path: &str,
        start: Moment,
        can_miss: bool,
    ) -> bool {
        let offset = (self.present(start) - start.time).max(Time::ZERO);
        if can_miss && offset >= self.host.setup.assets.sound(path) {
            self.observe(|world| {
                sound_line(world.heap.name_text(actor).into_owned(), path, LineCause::Missed)
            });
            return false;
        }
        if self.is_client() && self.is_in_window() {
            self.observe(|world| {
                sound_line(world.heap.name_text(actor).into_owned(), path, LineCause::Sent)
            });
        }
        self.hear(self.heap.name_text(actor).into_owned(), path, offset);
        true
    }

    /// Plays a sound that the server has sent unreliably.
    pub fn hear_sent(&mut self, actor: String, path: &str) {
        self.observe(|_| sound_line(actor.clone(), path, LineCause::Sent));
        self.hear(actor, path, Time::ZERO);
    }

    /// Traces a sound under the name of an actor, which this machine need not have.
    pub(super) fn hear(&mut self, actor: String, path: &str, offset: Time) {
        if self.tracer.admits(Kind::Sound) {
            let detail =
                Detail::Playback { offset, remaining: self.host.setup.assets.sound(path) - offset };
            self.push_event(Event { kind: Kind::Sound, actor, text: name_in(path), detail });
        }
    }
}

fn name_in(path: &str) -> String {
    path.rsplit('.').next().unwrap_or(path).to_owned()
}

fn sound_line(actor: String, path: &str, cause: LineCause) -> Observation {
    Observation::Line(Kind::Sound, actor, name_in(path), cause)
}
