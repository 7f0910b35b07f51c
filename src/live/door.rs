//! Accepts connections, and bounds how many strangers a server holds at once.
//!
//! A stranger is a connection that has not been admitted to the game. It must first show that it
//! can receive at its address, so forged addresses take no place from anyone.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use quinn::Endpoint;
use tokio::time::timeout;

use super::peer::Peer;

const STRANGERS_MAX: usize = 64;
const STRANGERS_PER_HOST_MAX: usize = 16;

/// For the QUIC handshake, and again for the hello.
pub const HELLO_TIMEOUT: Duration = Duration::from_secs(5);

/// A stranger that is turned away keeps its place for this long, which slows guessing the password.
const PENALTY: Duration = Duration::from_secs(1);

pub struct Stranger {
    pub peer: Peer,
    pub address: SocketAddr,
    pub place: Place,
}

/// One of the places for strangers, which is free again when this is dropped.
pub struct Place {
    hosts: Arc<Mutex<Vec<IpAddr>>>,
    host: IpAddr,
}

pub async fn accept_all(endpoint: Endpoint, strangers: Sender<Stranger>) {
    let hosts = Arc::default();
    while let Some(incoming) = endpoint.accept().await {
        let address = incoming.remote_address();
        if !incoming.remote_address_validated() {
            _ = incoming.retry();
        } else if let Some(place) = Place::take(&hosts, address.ip()) {
            let strangers = strangers.clone();
            tokio::spawn(async move {
                if let Ok(Ok(connection)) = timeout(HELLO_TIMEOUT, incoming).await {
                    _ = strangers.send(Stranger { peer: Peer::start(connection), address, place });
                }
            });
        } else {
            // An honest client tries again by itself.
            incoming.ignore();
        }
    }
}

impl Place {
    fn take(hosts: &Arc<Mutex<Vec<IpAddr>>>, address: IpAddr) -> Option<Place> {
        let host = match address.to_canonical() {
            // One machine commonly has a whole /64.
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let mut taken = hosts.lock().expect("nothing panics with this lock");
        let own = taken.iter().filter(|&&other| other == host).count();
        (taken.len() < STRANGERS_MAX && own < STRANGERS_PER_HOST_MAX).then(|| {
            taken.push(host);
            Place { hosts: hosts.clone(), host }
        })
    }

    pub async fn forfeit(self) {
        tokio::time::sleep(PENALTY).await;
    }
}

impl Drop for Place {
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
    fn one_host_cannot_take_every_place() {
        let hosts = Arc::default();
        let take_all = |host: u8| {
            Vec::from_iter(std::iter::from_fn(|| Place::take(&hosts, [127, 0, 0, host].into())))
        };
        let mut places: Vec<Vec<Place>> = (1..=5).map(take_all).collect();
        assert_eq!(places.iter().map(Vec::len).collect::<Vec<_>>(), [16, 16, 16, 16, 0]);
        places[0].pop();
        assert_eq!((take_all(2).len(), take_all(5).len()), (0, 1));
    }
}
