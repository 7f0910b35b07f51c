//! Decides between two clients that claim one name: the player who has it, and a newcomer.
//!
//! A client that has crashed says no goodbye, and would keep its name until its silence runs out.
//! So a newcomer from the same host is not refused at once. The server keeps sending to the holder,
//! whose network thread acknowledges that even while its ticks are held up. If anything comes back,
//! the holder is alive and keeps its place. If nothing does, the newcomer takes it.

use std::net::IpAddr;
use std::time::Duration;

use super::to_time;
use crate::net::ConnectionId;
use crate::time::Time;

/// A holder is given up after this, and a few of its round trips. The server sends it several
/// datagrams in that time, so it takes more than a lost packet or two.
const SILENCE_OF_CRASH: Time = Time::millis(1000);
const ROUND_TRIPS_WAITED: i64 = 4;

/// A newcomer that waits for the holder of its name to show signs of life.
pub struct Contest {
    pub rival: ConnectionId,
    pub holder: ConnectionId,
    pub name: String,
    pub since: Time,
}

/// What is known of whether a connection's other end is still there.
pub struct Pulse {
    pub host: IpAddr,
    /// The time of the latest tick before which anything at all has arrived.
    pub heard_at: Time,
    pub round_trip: Duration,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Ruling {
    Wait,
    Holder,
    Rival,
}

/// Who is to have the name, at the time `now` of a contest that has begun at `since`.
pub fn judge(holder: &Pulse, rival_host: IpAddr, since: Time, now: Time) -> Ruling {
    if holder.host.to_canonical() != rival_host.to_canonical() || holder.heard_at > since {
        return Ruling::Holder;
    }
    let patience = SILENCE_OF_CRASH + to_time(holder.round_trip) * ROUND_TRIPS_WAITED;
    if now - holder.heard_at >= patience { Ruling::Rival } else { Ruling::Wait }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_silent_holder_gives_way_and_only_to_its_own_host() {
        let host: IpAddr = "10.0.0.1".parse().unwrap();
        let ruling = |heard_at, rival: &str, now| {
            let round_trip = Duration::from_millis(50);
            let holder = Pulse { host, heard_at: Time::millis(heard_at), round_trip };
            judge(&holder, rival.parse().unwrap(), Time::millis(5000), Time::millis(now))
        };
        assert_eq!(ruling(5000, "10.0.0.1", 6199), Ruling::Wait);
        assert_eq!(ruling(5000, "10.0.0.1", 6200), Ruling::Rival);
        assert_eq!(ruling(3000, "::ffff:10.0.0.1", 5000), Ruling::Rival);
        assert_eq!(ruling(5020, "10.0.0.1", 5020), Ruling::Holder);
        assert_eq!(ruling(0, "10.0.0.2", 6200), Ruling::Holder);
    }
}
