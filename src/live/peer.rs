//! One QUIC connection as packets in and packets out, with every queue bounded.
//!
//! Reliable packets go on one stream, which the client opens, each after its length as four bytes,
//! most significant first. The rest are datagrams. An empty datagram is a heartbeat: the ticking
//! thread sends it, so a machine that hangs is noticed just as one that dies.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use quinn::{Connection, ConnectionError, Endpoint, RecvStream, SendStream, Side, TransportConfig};
use tokio::runtime::Runtime;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::net::{
    BACKLOG_BYTES_MAX, CLIENT_PACKET_BYTES_MAX, DATAGRAM_BYTES_MAX, Goodbye, Packet, Traffic,
};

/// A peer from which nothing comes for this long is lost. It is longer than a suspension of 5 s,
/// and short enough to report a dead server within 10 s.
pub const SILENCE_MAX: Duration = Duration::from_secs(7);
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(250);

/// How long the last packets of a connection get to arrive.
const LINGER: Duration = Duration::from_secs(2);

/// The most reliable bytes that may be on their way and not yet read.
const WINDOW_BYTES: u32 = 512 << 10;

/// The room for datagrams that wait to be sent. A larger buffer would only make them stale.
const DATAGRAM_BUFFER_BYTES: usize = 64 << 10;
/// The part of that room that updates may take. The rest is for calls, sounds and the clock.
const UPDATE_BYTES_MAX: usize = DATAGRAM_BUFFER_BYTES * 3 / 4;

/// What a waiting packet costs beyond its bytes.
const PACKET_OVERHEAD_BYTES: usize = 64;

/// What the network's thread has for the ticking one.
pub enum Incoming {
    /// A packet, and when it arrived. Any datagram counts as [`Traffic::Updates`].
    Packet(Instant, Packet),
    /// Nothing more will come.
    End(Ending),
}

/// How a connection has ended.
pub enum Ending {
    /// The other side has closed the connection.
    Closed(Goodbye),
    /// It has gone silent or broken a rule, and this says how.
    Lost(String),
}

/// The ticking thread's end of a connection. None of its methods blocks.
pub struct Peer {
    connection: Connection,
    /// Each packet holds its share of the queue's room until it is taken.
    incoming: mpsc::UnboundedReceiver<(Incoming, Option<OwnedSemaphorePermit>)>,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    /// The bytes in `outgoing` that have not been written to the stream yet.
    backlog_bytes: Arc<AtomicUsize>,
    /// This ends once nothing more can be delivered on the stream.
    delivered: oneshot::Receiver<()>,
    last_datagram: Instant,
}

/// Datagrams that are ready for one peer.
pub struct Datagrams {
    connection: Connection,
    datagrams: Vec<Vec<u8>>,
}

impl Datagrams {
    fn send(self) {
        for bytes in self.datagrams {
            _ = self.connection.send_datagram(bytes.into());
        }
    }
}

/// Sends datagrams to many peers. This wakes the network's thread once, where sending to each peer
/// would wake it for each, and have it interrupt the ticking thread every time.
pub fn send_together(network: &Runtime, mut all: Vec<Datagrams>) {
    all.retain(|each| !each.datagrams.is_empty());
    if !all.is_empty() {
        network.spawn(async move {
            for datagrams in all {
                datagrams.send();
            }
        });
    }
}

/// The settings of a connection, for this side of it.
pub fn transport(side: Side) -> Arc<TransportConfig> {
    let mut config = TransportConfig::default();
    let idle = (SILENCE_MAX + LINGER).try_into().expect("a few seconds are in range");
    config
        .max_concurrent_bidi_streams(u8::from(side.is_server()).into())
        .max_concurrent_uni_streams(0u8.into())
        .max_idle_timeout(Some(idle))
        .initial_rtt(Duration::from_millis(100))
        .stream_receive_window(WINDOW_BYTES.into())
        .receive_window(WINDOW_BYTES.into())
        .send_window(WINDOW_BYTES.into())
        .datagram_send_buffer_size(DATAGRAM_BUFFER_BYTES)
        .datagram_receive_buffer_size(Some(4 * DATAGRAM_BUFFER_BYTES));
    Arc::new(config)
}

impl Peer {
    /// Starts reading and writing. Call it on the network's thread.
    pub fn start(connection: Connection) -> Peer {
        let (arrivals, incoming) = mpsc::unbounded_channel();
        let (outgoing, unsent) = mpsc::unbounded_channel();
        let (done, delivered) = oneshot::channel();
        let backlog_bytes = Arc::new(AtomicUsize::new(0));
        let message_bytes_max =
            if connection.side().is_server() { CLIENT_PACKET_BYTES_MAX } else { BACKLOG_BYTES_MAX };
        let room = Arc::new(Semaphore::new(2 * message_bytes_max));
        let reader =
            PeerReader { connection: connection.clone(), arrivals, room, message_bytes_max };
        let writer = PeerWriter { unsent, backlog_bytes: backlog_bytes.clone(), _done: done };
        tokio::spawn(reader.run(writer));
        Peer {
            connection,
            incoming,
            outgoing,
            backlog_bytes,
            delivered,
            last_datagram: Instant::now(),
        }
    }

    /// What has come so far, and not what comes meanwhile, so that a flood cannot hold up a tick.
    pub fn receive(&mut self) -> impl Iterator<Item = Incoming> {
        (0..self.incoming.len()).map_while(|_| Some(self.incoming.try_recv().ok()?.0))
    }

    /// Sends packets, or else a heartbeat if one is due. Fails if too much is waiting already.
    pub fn send(&mut self, packets: impl IntoIterator<Item = Packet>) -> Result<(), String> {
        self.send_reliable(packets)?.send();
        Ok(())
    }

    /// As [`Peer::send`], but it leaves the datagrams to the caller.
    pub fn send_reliable(
        &mut self,
        packets: impl IntoIterator<Item = Packet>,
    ) -> Result<Datagrams, String> {
        let mut datagrams = Vec::new();
        // Sending fails only if the connection has ended, which `receive` reports.
        for Packet { traffic, bytes } in packets {
            if traffic != Traffic::Reliable {
                datagrams.push(bytes);
                continue;
            }
            let backlog =
                self.backlog_bytes.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len();
            if backlog > BACKLOG_BYTES_MAX {
                let megabytes = BACKLOG_BYTES_MAX >> 20;
                return Err(format!("more than {megabytes} MiB are waiting to be sent to it"));
            }
            _ = self.outgoing.send(bytes);
        }
        if datagrams.is_empty() && self.last_datagram.elapsed() >= HEARTBEAT_INTERVAL {
            datagrams.push(Vec::new());
        }
        if !datagrams.is_empty() {
            self.last_datagram = Instant::now();
        }
        Ok(Datagrams { connection: self.connection.clone(), datagrams })
    }

    /// How many UDP datagrams have come, with those that only acknowledge, and the round trip.
    pub fn arrivals_and_round_trip(&self) -> (u64, Duration) {
        let stats = self.connection.stats();
        (stats.udp_rx.datagrams, stats.path.rtt)
    }

    pub fn datagram_bytes_max(&self) -> usize {
        self.connection.max_datagram_size().unwrap_or(0).min(DATAGRAM_BYTES_MAX)
    }

    /// The bytes of updates to send now, so that at most a congestion window of them waits.
    pub fn update_bytes_max(&self) -> usize {
        let waiting =
            DATAGRAM_BUFFER_BYTES.saturating_sub(self.connection.datagram_send_buffer_space());
        (self.connection.stats().path.cwnd.min(UPDATE_BYTES_MAX as u64) as usize)
            .saturating_sub(waiting)
    }

    /// Closes the connection once what was sent has arrived. QUIC's own close repeats the goodbye,
    /// for a peer that the stream no longer reaches.
    pub fn close(self, network: &Runtime, goodbye: Goodbye) -> JoinHandle<()> {
        let Peer { connection, delivered, .. } = self;
        network.spawn(async move {
            _ = timeout(LINGER, delivered).await;
            connection.close(u8::from(goodbye.is_refusal).into(), goodbye.reason.as_bytes());
        })
    }
}

/// Waits, but not for long, until the other sides have heard that these connections are closed.
pub fn shut_down(network: &Runtime, endpoint: &Endpoint, closing: Vec<JoinHandle<()>>) {
    network.block_on(async {
        for task in closing {
            _ = task.await;
        }
        endpoint.close(0u8.into(), b"");
        _ = timeout(LINGER / 4, endpoint.wait_idle()).await;
    });
}

/// The task that reads a connection's stream and datagrams, and queues them for [`Peer::receive`].
struct PeerReader {
    connection: Connection,
    arrivals: mpsc::UnboundedSender<(Incoming, Option<OwnedSemaphorePermit>)>,
    /// The free bytes of the queue. Without room the stream waits, and datagrams are dropped.
    room: Arc<Semaphore>,
    message_bytes_max: usize,
}

impl PeerReader {
    async fn run(self, writer: PeerWriter) {
        let ending = tokio::select! {
            ending = self.read_stream(writer) => ending,
            ending = self.read_datagrams() => ending,
        };
        _ = self.arrivals.send((Incoming::End(ending), None));
    }

    /// Opens or accepts the stream, starts `writer` on it, and reads it to its end.
    async fn read_stream(&self, writer: PeerWriter) -> Ending {
        let streams = match self.connection.side() {
            Side::Client => self.connection.open_bi().await,
            Side::Server => self.connection.accept_bi().await,
        };
        if let Ok((send, mut receive)) = streams {
            tokio::spawn(writer.run(send));
            while let Some(message) = self.read_message(&mut receive).await {
                let arrived = Instant::now();
                let bytes = match message {
                    Ok(bytes) => bytes,
                    Err(why) => return Ending::Lost(why),
                };
                let share = self.room.clone().acquire_many_owned(cost(&bytes)).await.ok();
                let packet = Packet { traffic: Traffic::Reliable, bytes };
                _ = self.arrivals.send((Incoming::Packet(arrived, packet), share));
            }
        }
        match timeout(2 * LINGER, self.connection.closed()).await {
            Ok(ConnectionError::ApplicationClosed(close)) => Ending::Closed(Goodbye {
                is_refusal: close.error_code.into_inner() != 0,
                reason: String::from_utf8_lossy(&close.reason).into_owned(),
            }),
            Ok(error) => Ending::Lost(format!("the connection has failed: {error}")),
            Err(_) => Ending::Lost("it has ended its stream without a goodbye".to_owned()),
        }
    }

    /// Reads one reliable packet. It gives `None` at the end of the stream.
    async fn read_message(&self, stream: &mut RecvStream) -> Option<Result<Vec<u8>, String>> {
        let mut prefix = [0; 4];
        stream.read_exact(&mut prefix).await.ok()?;
        let len = u32::from_be_bytes(prefix) as usize;
        let len_max = self.message_bytes_max;
        if !(1..=len_max).contains(&len) {
            return Some(Err(format!(
                "it has sent a message of {len} bytes, and one may have from 1 to {len_max}"
            )));
        }
        let mut bytes = vec![0; len];
        stream.read_exact(&mut bytes).await.ok()?;
        Some(Ok(bytes))
    }

    /// Reads datagrams until none has come for too long, not even a heartbeat.
    async fn read_datagrams(&self) -> Ending {
        loop {
            let bytes = match timeout(SILENCE_MAX, self.connection.read_datagram()).await {
                Ok(Ok(bytes)) if bytes.is_empty() => continue,
                Ok(Ok(bytes)) => bytes.to_vec(),
                // The stream may still hold last words, and will then end too.
                Ok(Err(_)) => std::future::pending().await,
                Err(_) => {
                    return Ending::Lost(format!(
                        "nothing has come from it for {} s",
                        SILENCE_MAX.as_secs()
                    ));
                }
            };
            if let Ok(share) = self.room.clone().try_acquire_many_owned(cost(&bytes)) {
                let packet = Packet { traffic: Traffic::Updates, bytes };
                _ = self.arrivals.send((Incoming::Packet(Instant::now(), packet), Some(share)));
            }
        }
    }
}

/// The room that a packet takes in the queue.
fn cost(bytes: &[u8]) -> u32 {
    (bytes.len() + PACKET_OVERHEAD_BYTES) as u32
}

/// The task that writes reliable packets to the stream, and ends it when the [`Peer`] is dropped.
struct PeerWriter {
    unsent: mpsc::UnboundedReceiver<Vec<u8>>,
    backlog_bytes: Arc<AtomicUsize>,
    /// Dropping this with the writer is what ends [`Peer::delivered`].
    _done: oneshot::Sender<()>,
}

impl PeerWriter {
    async fn run(mut self, mut stream: SendStream) -> Option<()> {
        while let Some(bytes) = self.unsent.recv().await {
            stream.write_all(&(bytes.len() as u32).to_be_bytes()).await.ok()?;
            stream.write_all(&bytes).await.ok()?;
            self.backlog_bytes.fetch_sub(bytes.len(), Ordering::Relaxed);
        }
        stream.finish().ok()?;
        stream.stopped().await.ok().map(drop)
    }
}
