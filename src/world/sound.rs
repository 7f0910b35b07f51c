//! Plays sounds, which means tracing them, and on a server sending them to the clients in range.
//!
//! A sound is only a path and a length. It reaches a client in one of three ways: the client runs
//! the same simulated code, the server sends it unreliably, or it was played in a prediction window
//! and is forwarded reliably. `play_sound` picks the way, so that no client hears it twice.
//!
//! A sound is stopped by the next one in the same slot of its actor, or by the rejection of the
//! prediction that played it. No script can tell, so a stop is only traced.

use super::clocks::Moment;
use super::{ForwardedPlayback, Outgoing, World};
use crate::heap::ObjId;
use crate::schema::Flags;
use crate::source::Map;
use crate::time::Time;
use crate::trace::{EventData, EventKind, Manner, Medium, Playback, Stopped, Subject, TraceEvent};
use crate::vm::{Observation, work};

/// A sound is heard up to this many times its radius away.
const REACH: f32 = 100.0;

/// `SLOT_None`, in which any number of sounds play at once.
const NO_SLOT: u8 = 0;

/// The place among an actor's sounds that a new one takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct SoundSlot {
    pub number: u8,
    /// `bNoOverride`: a sound that is playing there goes on.
    pub gives_way: bool,
}

/// A sound that the server sends. The client need not have the actor, so that is given by name.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct SentSound {
    pub actor: String,
    pub path: String,
    pub slot: SoundSlot,
    pub is_mine: bool,
}

/// A sound that has been traced, and that may yet be stopped.
#[derive(Clone)]
pub struct PlayingSound {
    actor: String,
    pub subject: Subject,
    pub name: String,
    pub is_mine: bool,
    /// On the local clock.
    pub end: Time,
}

impl PlayingSound {
    /// The sound that `event` starts at `now`, if it starts one.
    pub fn of(event: &TraceEvent, now: Time) -> Option<PlayingSound> {
        let EventData::Sound(Playback { name, remaining, .. }) = &event.data else { return None };
        let (actor, name) = (event.actor.clone(), name.clone());
        let (subject, is_mine) = (event.subject, event.is_mine);
        Some(PlayingSound { actor, subject, name, is_mine, end: now + *remaining })
    }
}

/// The latest sound in each slot, by the name of the actor. It is kept only while stops are traced.
#[derive(Clone, Default)]
pub struct SoundSlots(Map<(String, u8), PlayingSound>);

impl SoundSlots {
    /// The sounds that are not over at `now`, each with its slot, in an order that never varies.
    pub fn playing_at(&self, now: Time) -> Vec<(u8, &PlayingSound)> {
        let mut playing: Vec<_> =
            self.0.iter().filter(|(_, sound)| !now.meets(sound.end)).collect();
        playing.sort_by_key(|&(key, _)| key);
        playing.into_iter().map(|(&(_, slot), sound)| (slot, sound)).collect()
    }
}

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
        slot: SoundSlot,
        radius: f32,
        audience: Audience,
    ) {
        let Some(path) = self.sound_path(sound) else { return };
        self.charge_work(work::MESSAGE);
        let vars = self.host.bindings.actor;
        let start = self.moment_of(actor);
        // Only an actor that is catching up can be too late for a sound.
        let is_heard = self.start_sound(actor, &path, slot, start, self.is_catching_up(actor));
        if is_heard && self.forward_playback(actor, || ForwardedPlayback::Sound(path.clone())) {
            return;
        }
        let is_simulated = self
            .caller()
            .is_some_and(|caller| self.schema()[caller].flags.contains(Flags::SIMULATED));
        if is_heard && self.is_server() && (audience == Audience::NotOwner || !is_simulated) {
            let radius = if radius > 0.0 { radius } else { self.get(actor, vars.sound_radius) };
            let except = self.player_owning(actor).filter(|_| audience == Audience::NotOwner);
            let location = self.get(actor, vars.location);
            let sound = self.sound_of(actor, &path, slot);
            self.host.outbox.push(Outgoing::Sound {
                sound,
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
        slot: SoundSlot,
        start: Moment,
        can_miss: bool,
    ) -> bool {
        let offset = (self.clocks().now_for(start) - start.time).max(Time::ZERO);
        if can_miss && offset >= self.host.setup.assets.sound(path) {
            self.observe(|world| Observation::MissedSound {
                actor: world.heap.name_text(actor).into_owned(),
                sound: name_in(path),
            });
            return false;
        }
        if [EventKind::Sound, EventKind::Stop].iter().any(|&it| self.tracer.kinds.contains(it)) {
            let is_predicted = self.is_client() && self.is_in_window();
            self.trace_sound(actor, self.sound_of(actor, path, slot), offset, is_predicted);
        }
        true
    }

    pub(super) fn sound_of(&self, actor: ObjId, path: &str, slot: SoundSlot) -> SentSound {
        let name = self.heap.name_text(actor).into_owned();
        SentSound { actor: name, path: path.to_owned(), slot, is_mine: self.is_mine(actor) }
    }

    /// Plays a sound that the server has sent unreliably.
    pub fn play_received_sound(&mut self, sound: SentSound) {
        let source = self.find_actor(&sound.actor).unwrap_or_default();
        self.trace_sound(source, sound, Time::ZERO, true);
    }

    /// Puts a sound back in its slot, from a saved world.
    pub(super) fn resume_sound(
        &mut self,
        source: ObjId,
        slot: u8,
        name: String,
        is_mine: bool,
        end: Time,
    ) {
        let actor = self.heap.name_text(source).into_owned();
        let subject = Subject::of(&self.heap, source);
        let sound = PlayingSound { actor: actor.clone(), subject, name, is_mine, end };
        self.host.sound_slots.0.insert((actor, slot), sound);
    }

    /// Traces a sound under the name of an actor. `source` is that actor, if this machine has it.
    /// For `is_sent`, see [`TraceEvent::is_sent`].
    pub(super) fn trace_sound(
        &mut self,
        source: ObjId,
        sound: SentSound,
        offset: Time,
        is_sent: bool,
    ) {
        let subject = Subject::of(&self.heap, source);
        let SentSound { actor, path, slot, is_mine } = sound;
        let remaining = self.host.setup.assets.sound(&path) - offset;
        // A window may be undone or run again, so its sounds take no slot.
        if slot.number != NO_SLOT
            && self.tracer.kinds.contains(EventKind::Stop)
            && !self.is_in_window()
        {
            let end = self.host.now + remaining;
            let playing =
                PlayingSound { actor: actor.clone(), subject, name: name_in(&path), is_mine, end };
            self.take_slot(slot, playing);
        }
        if self.tracer.admits(EventKind::Sound) {
            let playback = Playback {
                name: name_in(&path),
                offset,
                remaining,
                channel: 0,
                manner: Manner::PLAIN,
            };
            let event = TraceEvent::new(actor, subject, is_mine, EventData::Sound(playback));
            self.push_event(TraceEvent { is_sent, ..event });
        }
    }

    /// Puts a new sound into its slot, and stops the one that was there.
    fn take_slot(&mut self, slot: SoundSlot, sound: PlayingSound) {
        let now = self.host.now;
        let SoundSlots(slots) = &mut self.host.sound_slots;
        // Finished sounds are dropped only when the table would otherwise have to grow.
        if slots.len() == slots.capacity() {
            slots.retain(|_, old| !now.meets(old.end));
            slots.reserve(slots.len());
        }
        let key = (sound.actor.clone(), slot.number);
        if slot.gives_way && slots.get(&key).is_some_and(|old| !now.meets(old.end)) {
            return;
        }
        if let Some(old) = slots.insert(key, sound) {
            self.stop_sound(old);
        }
    }

    /// Traces that a sound stops, unless it is over already.
    pub(super) fn stop_sound(&mut self, sound: PlayingSound) {
        let PlayingSound { actor, subject, name, is_mine, end } = sound;
        if !self.host.now.meets(end) && self.tracer.admits(EventKind::Stop) {
            let medium = Medium::Sound { remaining: end - self.host.now };
            let data = EventData::Stop(Box::new(Stopped { name, medium, resumes: None }));
            self.push_event(TraceEvent::new(actor, subject, is_mine, data));
        }
    }
}

/// The last part of a path.
fn name_in(path: &str) -> String {
    path.rsplit('.').next().unwrap_or(path).to_owned()
}
