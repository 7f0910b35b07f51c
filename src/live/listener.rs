//! Accepts connections, and bounds how many a server holds that have not been admitted to the game.
//!
//! Such a connection is pending, and holds one of a fixed number of slots. It must first show that
//! it can receive at its address, so a forged address takes no slot from anyone.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quinn::Endpoint;
use tokio::time::timeout;

use super::peer::Peer;

const PENDING_MAX: usize = 64;
const PENDING_PER_HOST_MAX: usize = 16;

/// How long a client gets for the QUIC handshake, and then again for its hello.
pub const HELLO_TIMEOUT: Duration = Duration::from_secs(5);

/// A refused connection keeps its slot for this long, which slows down guessing the password.
const REFUSAL_DELAY: Duration = Duration::from_secs(1);

/// A connection whose QUIC handshake is done.
pub struct PendingConnection {
    pub peer: Peer,
    pub address: SocketAddr,
    pub slot: PendingSlot,
}

/// The right to be pending. The slot is free again when this is dropped.
pub struct PendingSlot {
    /// The host of each slot that is taken.
    hosts: Arc<Mutex<Vec<IpAddr>>>,
    host: IpAddr,
}

/// Hands each new connection to `accepted`, until the endpoint is closed.
pub async fn accept_all(endpoint: Endpoint, accepted: Sender<PendingConnection>) {
    let hosts = Arc::default();
    while let Some(incoming) = endpoint.accept().await {
        let address = incoming.remote_address();
        if !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else if let Some(slot) = PendingSlot::take(&hosts, address.ip()) {
            let accepted = accepted.clone();
            tokio::spawn(async move {
                if let Ok(Ok(connection)) = timeout(HELLO_TIMEOUT, incoming).await {
                    _ = accepted.send(PendingConnection {
                        peer: Peer::start(connection),
                        address,
                        slot,
                    });
                }
            });
        } else {
            // An honest client tries again by itself.
            incoming.ignore();
        }
    }
}

impl PendingSlot {
    /// Takes a slot, unless all are taken or this host has its share of them.
    fn take(hosts: &Arc<Mutex<Vec<IpAddr>>>, address: IpAddr) -> Option<PendingSlot> {
        let host = match address.to_canonical() {
            // One machine commonly has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let mut taken = hosts.lock().expect("nothing panics with this lock");
        let own = taken.iter().filter(|&&other| other == host).count();
        if taken.len() >= PENDING_MAX || own >= PENDING_PER_HOST_MAX {
            return None;
        }
        taken.push(host);
        Some(PendingSlot { hosts: hosts.clone(), host })
    }

    /// Frees the slot of a refused connection, after a delay.
    pub async fn release_later(self) {
        tokio::time::sleep(REFUSAL_DELAY).await;
    }
}

impl Drop for PendingSlot {
    fn drop(&mut self) {
        let mut taken = self.hosts.lock().expect("nothing panics with this lock");
        if let Some(at) = taken.iter().position(|&host| host == self.host) {
            taken.swap_remove(at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_host_cannot_take_every_slot() {
        let hosts = Arc::default();
        let take_all = |host: u8| {
            Vec::from_iter(std::iter::from_fn(|| {
                PendingSlot::take(&hosts, [127, 0, 0, host].into())
            }))
        };
        let mut slots: Vec<Vec<PendingSlot>> = (1..=5).map(take_all).collect();
        assert_eq!(slots.iter().map(Vec::len).collect::<Vec<_>>(), [16, 16, 16, 16, 0]);
        slots[0].pop();
        assert_eq!((take_all(2).len(), take_all(5).len()), (0, 1));
    }
}
