//! Who a server is: a key, and the fingerprint by which a client knows it.
//!
//! No authority, name or date is believed. A client accepts the key whose fingerprint it was
//! given, from whoever proves in the handshake that they hold it.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use quinn::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, UnixTime};
use quinn::rustls::server::ParsedCertificate;
use quinn::rustls::{self, CertificateError, DigitallySignedStruct, SignatureScheme};

/// The name in every server's certificate. TLS needs one, but it is never checked.
pub(super) const CERTIFICATE_NAME: &str = "uscript";

/// A server's private key, with a self-signed certificate for it.
pub struct Identity {
    key: rcgen::KeyPair,
    pub(super) config: quinn::ServerConfig,
    pub fingerprint: KeyFingerprint,
}

/// The SHA-256 of a public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyFingerprint([u8; 32]);

impl Identity {
    pub fn generate() -> Result<Identity, Box<dyn std::error::Error>> {
        Identity::of_key(rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?)
    }

    pub fn from_pem(text: &str) -> Result<Identity, Box<dyn std::error::Error>> {
        Identity::of_key(rcgen::KeyPair::from_pem(text)?)
    }

    pub fn to_pem(&self) -> String {
        self.key.serialize_pem()
    }

    fn of_key(key: rcgen::KeyPair) -> Result<Identity, Box<dyn std::error::Error>> {
        let certificate = rcgen::CertificateParams::new([CERTIFICATE_NAME.to_owned()])?
            .self_signed(&key)?
            .der()
            .clone();
        let fingerprint = KeyFingerprint::of(&certificate)?;
        let secret = PrivatePkcs8KeyDer::from(key.serialize_der());
        Ok(Identity {
            key,
            config: quinn::ServerConfig::with_single_cert(vec![certificate], secret.into())?,
            fingerprint,
        })
    }
}

impl KeyFingerprint {
    fn of(certificate: &CertificateDer<'_>) -> Result<KeyFingerprint, rustls::Error> {
        let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        let digest = ring::digest::digest(&ring::digest::SHA256, &key);
        Ok(KeyFingerprint(digest.as_ref().try_into().expect("SHA-256 has 32 bytes")))
    }
}

impl fmt::Display for KeyFingerprint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for byte in self.0 {
            write!(out, "{byte:02x}")?;
        }
        Ok(())
    }
}

impl FromStr for KeyFingerprint {
    type Err = &'static str;

    /// Reads hexadecimal digits, which may have colons between them.
    fn from_str(text: &str) -> Result<KeyFingerprint, &'static str> {
        const MALFORMED: &str =
            "a fingerprint is the 64 hexadecimal digits that the server prints when it starts";
        let mut digits = Vec::new();
        for letter in text.trim().chars().filter(|&letter| letter != ':') {
            digits.push(letter.to_digit(16).ok_or(MALFORMED)? as u8);
        }
        if digits.len() != 64 {
            return Err(MALFORMED);
        }
        Ok(KeyFingerprint(std::array::from_fn(|at| digits[2 * at] << 4 | digits[2 * at + 1])))
    }
}

/// Accepts only the server whose key has the wanted fingerprint, or any if none is wanted.
#[derive(Debug)]
pub(super) struct KeyVerifier {
    wanted: Option<KeyFingerprint>,
    /// The fingerprint that the server has shown, kept for the error message.
    seen: OnceLock<KeyFingerprint>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl KeyVerifier {
    pub fn new(wanted: Option<KeyFingerprint>) -> Arc<KeyVerifier> {
        let algorithms = provider().signature_verification_algorithms;
        Arc::new(KeyVerifier { wanted, seen: OnceLock::new(), algorithms })
    }

    pub fn client_config(self: &Arc<KeyVerifier>) -> quinn::ClientConfig {
        let tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider()))
            .with_protocol_versions(&[&rustls::version::TLS13])
            .expect("ring has TLS 1.3")
            .dangerous()
            .with_custom_certificate_verifier(self.clone())
            .with_no_client_auth();
        quinn::ClientConfig::new(Arc::new(
            QuicClientConfig::try_from(tls).expect("ring has QUIC's first cipher"),
        ))
    }

    /// The server's fingerprint and the wanted one, if they have turned out to differ.
    pub fn mismatch(&self) -> Option<(KeyFingerprint, KeyFingerprint)> {
        self.seen.get().copied().zip(self.wanted).filter(|(seen, wanted)| seen != wanted)
    }
}

/// The same cryptography as quinn uses for the server.
#[allow(deprecated, reason = "it has no post-quantum key exchange, and the manual says so")]
fn provider() -> crypto::CryptoProvider {
    crypto::ring::default_provider()
}

impl ServerCertVerifier for KeyVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp_response: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let seen = KeyFingerprint::of(certificate)?;
        self.seen.get_or_init(|| seen);
        if self.wanted.is_some_and(|wanted| wanted != seen) {
            return Err(CertificateError::ApplicationVerificationFailure.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
