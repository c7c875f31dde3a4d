//! A CA, and one certificate on its way to its signature.

use csrkit::{Authority, Certificate, Checked, Crypto, Error, Portable, PublicKey, SigningKey, Unsigned};
use getrandom::SysRng;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::convert::{Thrown, duration, options, read_key, timestamp, to_js, to_json};
use crate::host_crypto::{Algorithm, Notebook, SignedByHost};
use crate::policy::Policy;
use crate::request::Request;

#[wasm_bindgen]
pub struct Ca {
    authority: Authority,
    key: Option<SigningKey>,
    pkcs8: Option<Zeroizing<Vec<u8>>>,
}

/// What to make of a certificate.
#[wasm_bindgen]
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Certificate,
    Manifest,
    ManifestWithChain,
}

#[wasm_bindgen]
pub struct Job {
    request: csrkit::Request,
    checked: Checked,
    unsigned: Unsigned,
    ca_key: PublicKey,
    wanted: Wanted,
}

#[wasm_bindgen(js_name = createCa)]
pub fn create_ca(common_name: &str, key: Vec<u8>, seconds: Option<f64>, now: f64) -> Result<String, Thrown> {
    let key = read_key(key)?;
    Ok(Authority::create(common_name, seconds.map(duration), &key, timestamp(now)?, &mut SysRng)?.chain_pem())
}

#[wasm_bindgen]
impl Ca {
    /// All are taken by value, so that these copies are zeroized: one file may hold both certificate and key.
    #[wasm_bindgen(js_name = withKey)]
    pub fn with_key(certificate: Vec<u8>, key: Vec<u8>, password: Option<Vec<u8>>) -> Result<Self, Thrown> {
        let (key, password, notebook) = (Zeroizing::new(key), Zeroizing::new(password), Notebook::default());
        let (authority, key) = Authority::with_key(&Zeroizing::new(certificate), &key, password.as_deref(), &notebook)?;
        Ok(Self { authority, key: Some(key), pkcs8: notebook.pkcs8.take() })
    }

    pub fn throwaway(now: f64) -> Result<Self, Thrown> {
        let notebook = Notebook::default();
        let (authority, key) = Authority::throwaway(timestamp(now)?, &mut SysRng, &notebook)?;
        Ok(Self { authority, key: Some(key), pkcs8: notebook.pkcs8.take() })
    }

    pub fn first(certificate: &[u8]) -> Result<Self, Thrown> {
        Ok(Self::keyless(Authority::new(certificate)?))
    }

    pub fn all(certificate: &[u8]) -> Result<Vec<Self>, Thrown> {
        Ok(Authority::from_bundle(certificate)?.into_iter().map(Self::keyless).collect())
    }

    #[wasm_bindgen(js_name = setMaxDuration)]
    pub fn set_max_duration(&mut self, seconds: f64) -> Result<(), Thrown> {
        self.authority = self.authority.clone().max_duration(duration(seconds));
        Ok(self.authority.check_max_duration()?)
    }

    /// The key for the host to import, once.
    #[wasm_bindgen(js_name = takePkcs8)]
    pub fn take_pkcs8(&mut self) -> Option<Uint8Array> {
        self.pkcs8.take().map(|pkcs8| pkcs8.as_slice().into())
    }

    pub fn algorithm(&self) -> Result<JsValue, Thrown> {
        let key = self.authority.public_key();
        to_js(&Algorithm::new(key, key.scheme()))
    }

    #[wasm_bindgen(js_name = certificatePem)]
    pub fn certificate_pem(&self) -> String {
        self.authority.certificate_pem()
    }

    pub fn subject(&self) -> String {
        self.authority.subject()
    }

    #[wasm_bindgen(js_name = notAfter)]
    pub fn not_after(&self) -> String {
        self.authority.not_after().to_string()
    }

    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), Thrown> {
        Ok(self.authority.verify_signature(message, signature, &Portable)?)
    }

    #[wasm_bindgen(js_name = createIntermediate)]
    pub fn create_intermediate(
        &self,
        name: &str,
        key: Vec<u8>,
        seconds: Option<f64>,
        now: f64,
    ) -> Result<String, Thrown> {
        let (key, lifetime, now) = (read_key(key)?, seconds.map(duration), timestamp(now)?);
        let new =
            self.authority.create_intermediate(self.key()?, name, lifetime, key.public_key(), now, &mut SysRng)?;
        Ok(new.chain_pem())
    }

    pub fn prepare(
        &self,
        request: &Request,
        given: JsValue,
        policy: Option<Policy>,
        verified: bool,
        now: f64,
        wanted: Wanted,
    ) -> Result<Job, Thrown> {
        let now = timestamp(now)?;
        let report = request.core.check(&options(given, policy)?, &request.crypto(verified))?;
        let request = request.core.clone();
        match report.into_checked() {
            Ok(checked) => {
                let unsigned = self.authority.prepare(&checked, now, &mut SysRng)?;
                Ok(Job { request, checked, unsigned, ca_key: self.authority.public_key().clone(), wanted })
            }
            Err(Error::Input(error)) => Err(error.into()),
            Err(Error::Refused(refused)) => {
                let manifest =
                    if wanted == Wanted::Certificate { None } else { request.with_failure(&refused, now)? };
                Err(Thrown::refused(&refused, manifest.as_ref().map(to_json).transpose()?))
            }
        }
    }
}

impl Ca {
    fn keyless(authority: Authority) -> Self {
        Self { authority, key: None, pkcs8: None }
    }

    fn key(&self) -> Result<&SigningKey, Thrown> {
        self.key.as_ref().ok_or_else(|| Thrown::InputError("the CA was loaded without its key".into()))
    }
}

#[wasm_bindgen]
impl Job {
    pub fn bytes(&self) -> Uint8Array {
        self.unsigned.bytes().into()
    }

    /// `matched` says that the signature comes from a key that was matched with the CA at load.
    pub fn finish(&self, signature: &[u8], matched: bool) -> Result<JsValue, Thrown> {
        let by_host = SignedByHost { key: &self.ca_key, message: self.unsigned.bytes() };
        let crypto: &dyn Crypto = if matched { &by_host } else { &Portable };
        self.deliver(&self.unsigned.clone().finish(signature, crypto)?)
    }

    /// With the portable provider.
    pub fn sign(&self, ca: &Ca) -> Result<JsValue, Thrown> {
        self.deliver(&self.unsigned.clone().sign(ca.key()?, &mut SysRng)?)
    }
}

impl Job {
    fn deliver(&self, certificate: &Certificate) -> Result<JsValue, Thrown> {
        let pem = match self.wanted {
            Wanted::Certificate => return to_js(certificate),
            Wanted::Manifest => &certificate.pem,
            Wanted::ManifestWithChain => &certificate.chain_pem,
        };
        Ok(to_json(&self.request.with_certificate(&self.checked, pem)?)?.into())
    }
}
