//! Tells a game's `LevelInfo` the date, the time of day and the engine's version.
//!
//! The date follows the shared clock from a fixed start, so it is the same in every run and on
//! every machine, and goes on during a pause.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use crate::world::World;

/// When the server started: at noon on Saturday, 15 March 2008.
const SERVER_START: NaiveDateTime = NaiveDateTime::new(
    NaiveDate::from_ymd_opt(2008, 3, 15).expect("that day exists"),
    NaiveTime::from_hms_opt(12, 0, 0).expect("that time exists"),
);

impl World {
    /// Sets `Year` to `Millisecond`, without that counting as a change to replicate.
    pub(super) fn write_date(&mut self) {
        let members = *self.members();
        let now = SERVER_START + TimeDelta::nanoseconds(self.server_time().horizon().0);
        for (var, value) in [
            (members.year, now.year() as u32),
            (members.month, now.month()),
            (members.day, now.day()),
            (members.day_of_week, now.weekday().num_days_from_sunday()),
            (members.hour, now.hour()),
            (members.minute, now.minute()),
            (members.second, now.second()),
            (members.millisecond, now.nanosecond() / 1_000_000),
        ] {
            if let Some(var) = var {
                self.heap.set_without_barrier(self.level(), var, value as i32);
            }
        }
    }

    /// Gives the level the versions of the last UT2004 and Killing Floor, unless the game's
    /// defaults have others.
    pub(super) fn write_version(&mut self) {
        let members = *self.members();
        let level = self.level();
        for (var, version) in [
            (members.engine_version, "3369"),
            (members.oldest_net_version, "3180"),
            (members.tripwire_version, "1065"),
        ] {
            if let Some(var) = var
                && self.heap.strings.get(self.get(level, var)).is_empty()
            {
                let text = self.heap.strings.add(version);
                self.set(level, var, text);
            }
        }
    }
}
