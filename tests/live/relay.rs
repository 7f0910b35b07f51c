//! A UDP relay for one client, on loopback, that loses, delays and reorders packets.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::UdpSocket;
use tokio::runtime::Runtime;

/// It loses one packet in so many, each way.
const LOSS_PERIOD: u64 = 7;

pub struct Relay {
    pub address: String,
    pub record: Arc<Mutex<Record>>,
    _runtime: Runtime,
}

#[derive(Default)]
pub struct Record {
    pub lost: u64,
    /// All that has come to it.
    pub bytes: Vec<u8>,
}

impl Relay {
    pub fn to(server: &str) -> Relay {
        let (runtime, server) = (crate::mock::runtime(), server.parse::<SocketAddr>().unwrap());
        let socket = Arc::new(runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap());
        let (address, record) =
            (socket.local_addr().unwrap().to_string(), Arc::<Mutex<Record>>::default());
        runtime.spawn(relay(socket, server, record.clone()));
        Relay { address, record, _runtime: runtime }
    }
}

async fn relay(socket: Arc<UdpSocket>, server: SocketAddr, record: Arc<Mutex<Record>>) {
    let (mut client, mut counts, mut buffer) = (None, [0, 0], [0; 2048]);
    while let Ok((len, from)) = socket.recv_from(&mut buffer).await {
        let Some(to) = (if from == server { client } else { Some(server) }) else { continue };
        client = client.or(Some(from));
        let (count, mut record) =
            (&mut counts[usize::from(from == server)], record.lock().unwrap());
        *count += 1;
        record.bytes.extend(&buffer[..len]);
        if *count % LOSS_PERIOD == 0 {
            record.lost += 1;
            continue;
        }
        let (socket, bytes, delay) =
            (socket.clone(), buffer[..len].to_vec(), 40 + *count * 17 % 31);
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(delay)).await;
            socket.send_to(&bytes, to).await
        });
    }
}
