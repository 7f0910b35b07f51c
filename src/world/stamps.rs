//! `SharedStamp`: a moment on the shared clock that stays exact however long the server is up.
//!
//! A float of seconds has steps of a quarter of a second after a month. A stamp has the whole
//! nanoseconds of the runtime's own clock, and scripts only ever see the difference between two as
//! a float. That difference is small where it matters, and so is precise.

use super::activity::StampedStart;
use super::anim_channels::{AnimRequest, AnimStyle};
use super::clocks::duration;
use super::{Engine, World};
use crate::heap::{ObjId, Words};
use crate::schema::{Schema, Type};
use crate::source::Name;
use crate::time::Time;
use crate::vm::Natives;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// In a script it is two integers: the whole seconds, and the nanoseconds beyond them.
#[derive(Clone, Copy, Default)]
pub(super) struct SharedStamp(pub Time);

impl Words for SharedStamp {
    const WIDTH: usize = 2;

    fn fits(ty: Type, schema: &Schema) -> bool {
        let Type::Struct(id) = ty else { return false };
        let fields = &schema[id].fields;
        fields.len() == 2 && fields.iter().all(|&field| schema[field].ty == Type::Int)
    }

    fn read(words: &[u32]) -> SharedStamp {
        let (seconds, nanos) = (words[0] as i32, words[1] as i32);
        SharedStamp(Time(i64::from(seconds) * NANOS_PER_SECOND + i64::from(nanos)))
    }

    fn write(self, words: &mut [u32]) {
        let seconds = self.0.0.div_euclid(NANOS_PER_SECOND);
        words[0] = seconds.clamp(i32::MIN.into(), i32::MAX.into()) as u32;
        words[1] = self.0.0.rem_euclid(NANOS_PER_SECOND) as u32;
    }
}

/// Either way in which a script can name a moment: a [`SharedStamp`], or a float of seconds.
pub(super) trait Stamp: Words + Default + Send + Sync {
    fn time(self) -> Time;

    fn has_come(self, now: Time) -> bool {
        now.meets(self.time())
    }
}

impl Stamp for SharedStamp {
    fn time(self) -> Time {
        self.0
    }
}

impl Stamp for f32 {
    fn time(self) -> Time {
        Time::from_seconds(self)
    }

    /// A float that was taken in this tick may have been rounded up.
    fn has_come(self, now: Time) -> bool {
        self <= now.as_float() || now.meets(self.time())
    }
}

pub(super) fn register(natives: &mut Natives<Engine>) {
    register_starts::<f32>(
        natives,
        ["GotoStateSince", "PlaySoundSince", "PlayAnimSince", "LoopAnimSince"],
    );
    register_starts::<SharedStamp>(
        natives,
        ["GotoStateAt", "PlaySoundAt", "PlayAnimAt", "LoopAnimAt"],
    );

    natives.add("StampNow", |world: &mut World, _: ObjId| SharedStamp(world.prediction_time()));
    natives.add("SecondsSince", |world: &mut World, _: ObjId, stamp: SharedStamp| {
        (world.prediction_time() - stamp.0).as_float()
    });
    natives.add("StampAfter", |stamp: SharedStamp, seconds: f32| {
        let length = duration(seconds.abs());
        SharedStamp(if seconds < 0.0 { stamp.0 - length } else { stamp.0 + length })
    });
    natives.add("SecondsBetween", |from: SharedStamp, to: SharedStamp| (to.0 - from.0).as_float());
}

/// The natives that start something as of a stamp, for one kind of stamp.
fn register_starts<S: Stamp>(natives: &mut Natives<Engine>, names: [&'static str; 4]) {
    let [goto_state, play_sound, play_anim, loop_anim] = names;
    natives.add(
        goto_state,
        |world: &mut World, this: ObjId, state: Name, stamp: S, label: Name| {
            let start =
                StampedStart::State(world.name_text(state).into(), world.name_text(label).into());
            world.start_since(this, start, stamp);
        },
    );
    natives.add(play_sound, |world: &mut World, this: ObjId, sound: ObjId, stamp: S| {
        let Some(path) = world.sound_path(sound) else { return false };
        world.start_since(this, StampedStart::Sound(path), stamp)
    });
    natives.add(
        play_anim,
        |world: &mut World, this: ObjId, sequence: Name, stamp: S, rate: f32| {
            world.start_since(this, animation(world, sequence, rate, AnimStyle::Once), stamp)
        },
    );
    natives.add(
        loop_anim,
        |world: &mut World, this: ObjId, sequence: Name, stamp: S, rate: f32| {
            world.start_since(this, animation(world, sequence, rate, AnimStyle::Loop), stamp);
        },
    );
}

fn animation(world: &World, sequence: Name, rate: f32, style: AnimStyle) -> StampedStart {
    let sequence = world.name_text(sequence).into();
    StampedStart::Animation(AnimRequest { sequence, channel: 0, rate, tween: 0.0, style })
}
