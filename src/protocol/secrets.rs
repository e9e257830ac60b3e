//! The tokens and the certificate that a state directory keeps.

use crate::host::{self, StateDir};
use crate::model::digest;
use anyhow::{Context, Result};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};

pub struct Secrets {
    pub token: String,
    pub read_token: String,
    pub certificate: CertificateDer<'static>,
    state: StateDir,
}

impl Secrets {
    /// Makes them on first use.
    pub fn ensure(state: &StateDir) -> Result<Secrets> {
        if !state.secrets().exists() {
            host::publish_dir(&state.secrets(), |dir| {
                let made = rcgen::generate_simple_self_signed(["localhost", "127.0.0.1", "floe"].map(str::to_owned))?;
                let (certificate, key) = (made.cert.pem(), made.signing_key.serialize_pem());
                let files = [
                    ("token", host::random_hex(32)),
                    ("read-token", host::random_hex(32)),
                    ("cert.pem", certificate),
                    ("key.pem", key),
                ];
                files.iter().try_for_each(|(name, text)| host::write_private(&dir.join(name), text.as_bytes()))
            })?;
        }
        Secrets::read(state)
    }

    pub fn read(state: &StateDir) -> Result<Secrets> {
        let text = |name: &str| {
            let path = state.secrets().join(name);
            let text = std::fs::read_to_string(&path)
                .with_context(|| format!("cannot read {}", path.display()))?
                .trim()
                .to_owned();
            anyhow::ensure!(text.len() >= 16, "{} is too short to be a secret", path.display());
            Ok(text)
        };
        let certificate =
            CertificateDer::from_pem_slice(text("cert.pem")?.as_bytes()).context("cert.pem is not a certificate")?;
        Ok(Secrets { token: text("token")?, read_token: text("read-token")?, certificate, state: state.clone() })
    }

    /// It lasts, so that a bookmark of the dashboard keeps working.
    pub fn dashboard_token(&self) -> String {
        blake3::derive_key("floe dashboard token", self.read_token.as_bytes())[..20]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect()
    }

    pub fn key(&self) -> Result<PrivateKeyDer<'static>> {
        PrivateKeyDer::from_pem_file(self.state.secrets().join("key.pem")).context("cannot read key.pem")
    }

    /// A name that tells this state's allocations and work directories from any other's, a copy's included.
    pub fn state_id(&self) -> String {
        let root = self.state.root().canonicalize().unwrap_or_default();
        digest([self.certificate.as_ref(), root.as_os_str().as_encoded_bytes()])[..8].to_owned()
    }
}
