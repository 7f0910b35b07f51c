//! Stand-ins for a client and a server, on loopback, that send whatever bytes a test likes.

// rustls frowns on ring for having no post-quantum key exchange.
#![allow(deprecated)]

use std::sync::Arc;
use std::time::Duration;

use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::{self, DigitallySignedStruct, SignatureScheme};
use quinn::{Connection, Endpoint, RecvStream, SendStream};
use tokio::runtime::Runtime;

use crate::process::PATIENCE;

pub fn runtime() -> Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

fn wait<T>(runtime: &Runtime, future: impl Future<Output = T>) -> T {
    runtime
        .block_on(async { tokio::time::timeout(PATIENCE, future).await })
        .expect("waited in vain")
}

/// One side of a connection. It keeps up its heartbeat, and reads only when asked to.
pub struct Mock {
    connection: Connection,
    send: SendStream,
    receive: RecvStream,
    runtime: Runtime,
}

impl Mock {
    fn new(
        runtime: Runtime,
        connection: Connection,
        (send, receive): (SendStream, RecvStream),
    ) -> Mock {
        let beating = connection.clone();
        runtime.spawn(async move {
            while beating.send_datagram(Vec::new().into()).is_ok() {
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        });
        Mock { connection, send, receive, runtime }
    }

    pub fn connect(server: &str) -> Mock {
        let tls = rustls::ClientConfig::builder()
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Anyone));
        let tls =
            quinn::crypto::rustls::QuicClientConfig::try_from(tls.with_no_client_auth()).unwrap();
        let runtime = runtime();
        let connection = wait(&runtime, async {
            let endpoint = Endpoint::client(([127, 0, 0, 1], 0).into()).unwrap();
            let config = quinn::ClientConfig::new(Arc::new(tls));
            endpoint
                .connect_with(config, server.parse().unwrap(), "uscript")
                .unwrap()
                .await
                .unwrap()
        });
        let streams = wait(&runtime, connection.open_bi()).unwrap();
        Mock::new(runtime, connection, streams)
    }

    /// Listens, has `start` start a client for that address, and takes its connection.
    pub fn serve<T>(start: impl FnOnce(&str) -> T) -> (Mock, T) {
        let made = rcgen::generate_simple_self_signed(["uscript".to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let config =
            quinn::ServerConfig::with_single_cert(vec![made.cert.der().clone()], key.into())
                .unwrap();
        let runtime = runtime();
        let endpoint =
            wait(&runtime, async { Endpoint::server(config, ([127, 0, 0, 1], 0).into()).unwrap() });
        let client = start(&endpoint.local_addr().unwrap().to_string());
        let connection = wait(&runtime, async { endpoint.accept().await.unwrap().await.unwrap() });
        let streams = wait(&runtime, connection.accept_bi()).unwrap();
        (Mock::new(runtime, connection, streams), client)
    }

    pub fn write(&mut self, bytes: &[u8]) {
        wait(&self.runtime, self.send.write_all(bytes)).unwrap();
    }

    pub fn send_message(&mut self, bytes: &[u8]) {
        self.write(&[&(bytes.len() as u32).to_be_bytes(), bytes].concat());
    }

    pub fn send_datagram(&self, bytes: &[u8]) {
        self.connection.send_datagram(bytes.to_vec().into()).unwrap();
    }

    pub fn read_message(&mut self) -> Vec<u8> {
        let mut prefix = [0; 4];
        wait(&self.runtime, self.receive.read_exact(&mut prefix)).unwrap();
        let mut bytes = vec![0; u32::from_be_bytes(prefix) as usize];
        wait(&self.runtime, self.receive.read_exact(&mut bytes)).unwrap();
        bytes
    }

    /// Waits for the other side to close the connection, and gives its reason.
    pub fn closed(&self) -> String {
        wait(&self.runtime, self.connection.closed()).to_string()
    }
}

/// A server that shows a certificate whose key it does not have. It listens while the runtime
/// lives.
pub fn impostor() -> (String, Runtime) {
    let [shown, held] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["uscript".to_owned()]).unwrap());
    let key = PrivatePkcs8KeyDer::from(held.signing_key.serialize_der());
    let key = rustls::crypto::ring::sign::any_supported_type(&key.into()).unwrap();
    let pair = rustls::sign::SingleCertAndKey::from(rustls::sign::CertifiedKey::new(
        vec![shown.cert.der().clone()],
        key,
    ));
    let tls =
        rustls::ServerConfig::builder().with_no_client_auth().with_cert_resolver(Arc::new(pair));
    let tls = quinn::crypto::rustls::QuicServerConfig::try_from(tls).unwrap();
    let (runtime, config) = (runtime(), quinn::ServerConfig::with_crypto(Arc::new(tls)));
    let endpoint =
        wait(&runtime, async { Endpoint::server(config, ([127, 0, 0, 1], 0).into()).unwrap() });
    let address = endpoint.local_addr().unwrap().to_string();
    runtime.spawn(async move { endpoint.accept().await.unwrap().await });
    (address, runtime)
}

/// The test has started the server itself.
#[derive(Debug)]
struct Anyone;

impl ServerCertVerifier for Anyone {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}
