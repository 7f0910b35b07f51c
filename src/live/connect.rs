//! Makes a client's QUIC connection, to whichever of the server's addresses answers first.
//!
//! A name may have several addresses, of which the server listens on only one, and a wrong one
//! gives no answer at all. So each is tried a little after the one before, without waiting for
//! that.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use quinn::{Connection, Endpoint, Side};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::identity::{CERTIFICATE_NAME, KeyVerifier};
use super::peer::{self, Peer, SILENCE_MAX};
use super::{Controls, KeyFingerprint, LiveError, STOP_POLL_INTERVAL};

/// How long each address gets before the next is tried as well.
const HEAD_START: Duration = Duration::from_millis(250);

/// The most addresses that are tried, so that the last has most of the time to answer.
const ADDRESSES_MAX: usize = 8;

pub struct Connected {
    pub endpoint: Endpoint,
    pub peer: Peer,
    pub address: SocketAddr,
}

/// Connects to one of `addresses`, the likeliest first. It gives `None` if told to stop meanwhile.
pub async fn connect(
    addresses: &[SocketAddr],
    fingerprint: Option<KeyFingerprint>,
    controls: &Controls,
) -> Result<Option<Connected>, LiveError> {
    let addresses = allowed(addresses, fingerprint)?;
    let mut attempts = JoinSet::new();
    for (index, &address) in addresses.iter().enumerate() {
        attempts.spawn(async move {
            sleep(HEAD_START * index as u32).await;
            attempt(address, fingerprint).await
        });
    }

    let first_success = async {
        // A server that has answered has more to say than an address that could not be used.
        let mut failure = None;
        while let Some(outcome) = attempts.join_next().await {
            match outcome.expect("an attempt does not panic") {
                Ok(connected) => return Ok(connected),
                Err(error @ LiveError::Ended(_)) => return Err(error),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        Err(failure.expect("there is an address"))
    };
    let stopped = async {
        while !controls.is_stopped() {
            sleep(STOP_POLL_INTERVAL).await;
        }
    };
    let outcome = tokio::select! {
        outcome = timeout(SILENCE_MAX, first_success) => outcome,
        () = stopped => return Ok(None),
    };
    let (endpoint, connection) = outcome.map_err(|_| no_answer(&addresses))??;
    let address = connection.remote_address();
    Ok(Some(Connected { endpoint, peer: Peer::start(connection), address }))
}

/// The addresses that may be tried. A server elsewhere must be known by its fingerprint, or anyone
/// on the way could pose as it.
fn allowed(
    addresses: &[SocketAddr],
    fingerprint: Option<KeyFingerprint>,
) -> Result<Vec<SocketAddr>, LiveError> {
    let mut allowed = Vec::new();
    for &(mut address) in addresses {
        address.set_ip(address.ip().to_canonical());
        if (address.ip().is_loopback() || fingerprint.is_some()) && !allowed.contains(&address) {
            allowed.push(address);
        }
    }
    if allowed.is_empty() {
        let host = addresses[0].ip();
        return Err(LiveError::Setup(format!(
            "{host} is not a loopback address, so add --fingerprint with the one that the server \
             prints"
        )));
    }
    allowed.truncate(ADDRESSES_MAX);
    Ok(allowed)
}

async fn attempt(
    server: SocketAddr,
    fingerprint: Option<KeyFingerprint>,
) -> Result<(Endpoint, Connection), LiveError> {
    let endpoint = Endpoint::client((local_address(server.ip()), 0).into())
        .map_err(|error| LiveError::Setup(format!("cannot open a socket: {error}")))?;
    let verifier = KeyVerifier::new(fingerprint);
    let mut config = verifier.client_config();
    config.transport_config(peer::transport(Side::Client));
    let connecting = endpoint.connect_with(config, server, CERTIFICATE_NAME).map_err(|error| {
        LiveError::Setup(format!(
            "{error}. Give --connect an address of the server's machine, and the server's port"
        ))
    })?;
    let error = match connecting.await {
        Ok(connection) => return Ok((endpoint, connection)),
        Err(error) => error,
    };
    Err(LiveError::Ended(match verifier.mismatch() {
        Some((seen, wanted)) => format!(
            "the server at {server} has the fingerprint {seen}, not {wanted}. Ask whoever runs \
             it: without --identity, it has a new one at each start"
        ),
        None => format!("cannot connect to {server}: {error}"),
    }))
}

/// The address to send from.
fn local_address(host: IpAddr) -> IpAddr {
    match host {
        IpAddr::V4(_) if host.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(_) if host.is_loopback() => host,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    }
}

fn no_answer(addresses: &[SocketAddr]) -> LiveError {
    let addresses: Vec<String> = addresses.iter().map(SocketAddr::to_string).collect();
    LiveError::Ended(format!(
        "no server has answered at {} within {} s. Check that it runs, what it listens on, and \
         that UDP gets through",
        addresses.join(" or "),
        SILENCE_MAX.as_secs()
    ))
}

#[cfg(test)]
mod tests {
    use std::net::UdpSocket;
    use std::sync::mpsc;

    use super::*;
    use crate::live::{Identity, network_thread};

    #[test]
    fn an_address_that_is_silent_does_not_keep_the_next_from_being_tried() {
        let Ok(network) = network_thread() else { panic!("no thread") };
        let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
        let controls = Controls {
            lines: mpsc::channel().1,
            stop: Default::default(),
            saver: None,
            reloads: None,
        };
        network.block_on(async {
            let config = Identity::generate().unwrap().config;
            let server = Endpoint::server(config, "127.0.0.1:0".parse().unwrap()).unwrap();
            let real = server.local_addr().unwrap();
            let accepted = tokio::spawn(async move { server.accept().await.unwrap().await });
            let mapped = format!("[::ffff:127.0.0.1]:{}", real.port()).parse().unwrap();
            let addresses = [silent.local_addr().unwrap(), mapped];
            let Ok(Some(connected)) = connect(&addresses, None, &controls).await else {
                panic!("it has not connected")
            };
            assert_eq!(connected.address, real);
            accepted.abort();
        });
    }
}
