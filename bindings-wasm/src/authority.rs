//! A CA, and one request on its way to its signature.

use csrkit::calls::{self, Host, Signed};
use csrkit::{Authority, Crypto, Portable, PublicKey};
use getrandom::SysRng;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::convert::{HOST, Thrown, manifest_to_js, read, to_js, to_value};
use crate::host_crypto::{Algorithm, Recorder, SignedByHost};
use crate::request::Request;

#[wasm_bindgen]
pub struct Ca {
    core: calls::Ca,
    pkcs8: Option<Zeroizing<Vec<u8>>>,
}

/// The options of a sign call, read once for any number of requests.
#[wasm_bindgen]
pub struct SignOptions(Wanted);

enum Wanted {
    Certificate(calls::SignOptions),
    Manifest(calls::SignManifestOptions),
}

#[wasm_bindgen]
pub struct Signing {
    core: calls::Signing,
    ca_key: PublicKey,
}

#[wasm_bindgen]
impl Ca {
    pub fn with_key(certificate: &JsValue, key: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        let recorder = Recorder::default();
        let options = to_value(options).read_options()?;
        let core = calls::Ca::with_key(&read(certificate, "certificate")?, &read(key, "key")?, options, &recorder)?;
        Ok(Self { core, pkcs8: recorder.pkcs8.take() })
    }

    /// The CA whose key has signed `message`; with no signature, the file's first.
    pub fn without_key(
        certificate: &JsValue,
        options: &JsValue,
        message: &[u8],
        signature: Option<Vec<u8>>,
    ) -> Result<Self, Thrown> {
        let choose = |file: &[u8]| match signature {
            Some(signature) => Authority::with_signature(file, message, &signature, &Portable),
            None => Authority::new(file),
        };
        let core =
            calls::Ca::without_key(&read(certificate, "certificate")?, choose, to_value(options).read_options()?)?;
        Ok(Self { core, pkcs8: None })
    }

    pub fn throwaway(options: &JsValue) -> Result<Self, Thrown> {
        let recorder = Recorder::default();
        let core = calls::Ca::throwaway(to_value(options).read_options()?, Host { crypto: &recorder, ..HOST })?;
        Ok(Self { core, pkcs8: recorder.pkcs8.take() })
    }

    /// How each CA of a file signs.
    pub fn algorithms(certificate: &JsValue) -> Result<JsValue, Thrown> {
        let cas = read::<calls::File>(certificate, "certificate")?.parse(Authority::from_bundle)?;
        to_js(&Vec::from_iter(cas.iter().filter_map(algorithm)))
    }

    pub fn algorithm(&self) -> Result<JsValue, Thrown> {
        to_js(&algorithm(self.core.authority()))
    }

    /// The key for the host to import, once.
    pub fn take_pkcs8(&mut self) -> Option<Uint8Array> {
        self.pkcs8.take().map(|pkcs8| pkcs8.as_slice().into())
    }

    pub fn certificate_pem(&self) -> String {
        self.core.authority().certificate_pem()
    }

    pub fn subject(&self) -> String {
        self.core.authority().subject()
    }

    pub fn not_after(&self) -> String {
        self.core.authority().not_after().to_string()
    }

    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<(), Thrown> {
        Ok(self.core.authority().verify_signature(message, signature, &Portable)?)
    }

    pub fn create_intermediate(&self, name: &JsValue, key: &JsValue, options: &JsValue) -> Result<String, Thrown> {
        Ok(self.core.create_intermediate(
            read(name, "commonName")?,
            read(key, "key")?,
            read(options, "options")?,
            HOST,
        )?)
    }

    pub fn sign_options(&self, options: &JsValue, for_manifest: bool) -> Result<SignOptions, Thrown> {
        let options = to_value(options);
        if for_manifest {
            return Ok(SignOptions(Wanted::Manifest(options.read_options()?)));
        }
        let options = options.read_options()?;
        self.core.check_options(&options)?;
        Ok(SignOptions(Wanted::Certificate(options)))
    }

    pub fn begin(&self, request: &Request, options: &SignOptions, verified: bool) -> Result<Signing, Thrown> {
        let host = Host { crypto: &request.crypto(verified), ..HOST };
        let core = match &options.0 {
            Wanted::Certificate(options) => self.core.sign(&request.core, options, host),
            Wanted::Manifest(options) => self.core.sign_manifest(&request.core, options, host),
        }?;
        Ok(Signing { core, ca_key: self.core.authority().public_key().clone() })
    }
}

#[wasm_bindgen]
impl Signing {
    /// Undefined if there will be no certificate.
    pub fn bytes(&self) -> Option<Uint8Array> {
        self.core.bytes().map(Uint8Array::from)
    }

    /// `matched` says that the signature comes from a key that was matched with the CA at load.
    pub fn finish(self, signature: &[u8], matched: bool) -> Result<JsValue, Thrown> {
        deliver(self.core.finish(|unsigned| {
            let message = unsigned.bytes().to_vec();
            let by_host = SignedByHost { key: &self.ca_key, message: &message };
            let crypto: &dyn Crypto = if matched { &by_host } else { &Portable };
            unsigned.finish(signature, crypto)
        })?)
    }

    /// With the CA's own key, if a signature is needed at all.
    pub fn sign(self, ca: &Ca) -> Result<JsValue, Thrown> {
        deliver(self.core.finish(|unsigned| unsigned.sign(ca.core.key()?, &mut SysRng))?)
    }
}

fn algorithm(ca: &Authority) -> Option<Algorithm> {
    Algorithm::new(ca.public_key(), ca.public_key().scheme())
}

fn deliver(signed: Signed) -> Result<JsValue, Thrown> {
    match signed {
        Signed::Certificate(certificate) => to_js(&certificate),
        Signed::Manifest(manifest) => manifest_to_js(&manifest),
    }
}
