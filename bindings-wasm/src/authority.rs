//! Handles for a CA, and for a call that waits for its signature.

use csrkit::ffi::{self, Host, Signed};
use csrkit::{Authority, Crypto, Portable, PublicKey};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::convert::{Thrown, manifest_to_js, read, read_options, to_js};
use crate::host_crypto::{Algorithm, Recorder, SignatureCheck};
use crate::host_signing::{HOST, SignedByHost};
use crate::request::Request;

#[wasm_bindgen]
pub struct Ca {
    core: ffi::Ca,
    pkcs8: Option<Zeroizing<Vec<u8>>>,
}

/// The options of a sign call, read once for any number of requests.
#[wasm_bindgen]
pub struct SignOptions(SignCall);

enum SignCall {
    Certificate(csrkit::Options),
    Manifest(ffi::SignManifestOptions),
}

#[wasm_bindgen]
pub struct Signing(pub(crate) ffi::Signing);

#[wasm_bindgen]
impl Ca {
    pub fn with_key(certificate: &JsValue, key: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        let options = read_options(options)?;
        let core = ffi::Ca::with_key(&read(certificate, "certificate")?, &read(key, "key")?, options, &Portable)?;
        Ok(Self { pkcs8: Some(core.key()?.pkcs8().to_vec().into()), core })
    }

    /// Loads the CA whose key has signed `message`. Without a signature, it loads the file's first CA.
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
        let core = ffi::Ca::without_key(&read(certificate, "certificate")?, choose, read_options(options)?, &Portable)?;
        Ok(Self { core, pkcs8: None })
    }

    pub fn throwaway(options: &JsValue) -> Result<Self, Thrown> {
        let core = ffi::Ca::throwaway(read_options(options)?, HOST)?;
        Ok(Self { pkcs8: Some(core.key()?.pkcs8().to_vec().into()), core })
    }

    /// Returns the signature algorithm of each CA in a file.
    pub fn algorithms(certificate: &JsValue) -> Result<JsValue, Thrown> {
        let cas = read::<ffi::File>(certificate, "certificate")?.parse(Authority::from_bundle)?;
        to_js(&Vec::from_iter(cas.iter().filter_map(|ca| algorithm(ca.public_key()))))
    }

    pub fn algorithm(&self) -> Result<JsValue, Thrown> {
        to_js(&algorithm(self.core.authority().public_key()))
    }

    /// Returns the key for the host to import. Later calls return nothing.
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

    /// Returns what [`Ca::verify`] would verify, so that the host can try it instead.
    pub fn proof(&self, message: &[u8], signature: &[u8]) -> Result<JsValue, Thrown> {
        let recorder = Recorder::default();
        // This always fails, because the recorder rejects every signature.
        let _ = self.core.authority().verify_signature(message, signature, &recorder);
        to_js(&recorder.0.take().as_ref().and_then(SignatureCheck::proof))
    }

    pub fn begin_intermediate(&self, name: &JsValue, key: &JsValue, options: &JsValue) -> Result<Signing, Thrown> {
        let (name, key, options) = (read(name, "commonName")?, read(key, "key")?, read(options, "options")?);
        Ok(Signing(self.core.begin_intermediate(name, key, options, HOST)?))
    }

    pub fn begin_revocation(&self, options: &JsValue) -> Result<Signing, Thrown> {
        Ok(Signing(ffi::begin_revocation(&self.core, &read(options, "options")?, &HOST)?))
    }

    pub fn sign_options(&self, options: &JsValue, for_manifest: bool) -> Result<SignOptions, Thrown> {
        if for_manifest {
            return Ok(SignOptions(SignCall::Manifest(read_options(options)?)));
        }
        Ok(SignOptions(SignCall::Certificate(read_options(options)?)))
    }

    pub fn batch_options(&self, options: &JsValue) -> Result<SignOptions, Thrown> {
        let options: ffi::SignManyOptions = read_options(options)?;
        self.core.check_options(&options)?;
        Ok(SignOptions(SignCall::Certificate(options.sign)))
    }

    pub fn begin(&self, request: &Request, options: &SignOptions, verified: &JsValue) -> Result<Signing, Thrown> {
        let host = Host { crypto: &request.crypto(verified), ..HOST };
        Ok(Signing(match &options.0 {
            SignCall::Certificate(options) => self.core.sign(&request.core, options, host),
            SignCall::Manifest(options) => self.core.sign_manifest(&request.core, options, host),
        }?))
    }
}

#[wasm_bindgen]
impl Signing {
    pub fn of_ca(name: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(ffi::begin_ca(read(name, "commonName")?, read(options, "options")?, HOST)?))
    }

    pub fn of_request(template: &JsValue, options: &JsValue) -> Result<Self, Thrown> {
        Ok(Self(ffi::begin_request(read(template, "template")?, read_options(options)?, HOST)?))
    }

    /// Returns the bytes to sign, or undefined if the request gets no certificate.
    pub fn bytes(&self) -> Option<Uint8Array> {
        self.0.to_sign().map(|(_, bytes)| bytes.into())
    }

    pub fn algorithm(&self) -> Result<JsValue, Thrown> {
        to_js(&self.0.to_sign().and_then(|(key, _)| algorithm(key)))
    }

    /// `matched` says that the signature comes from a key that was matched with the CA at load.
    pub fn finish(self, signature: &[u8], matched: bool) -> Result<JsValue, Thrown> {
        let signed = if matched { self.0.to_sign().map(|(key, bytes)| (key.clone(), bytes.to_vec())) } else { None };
        let by_host = signed.as_ref().map(|(key, message)| SignedByHost { key, message });
        let crypto = by_host.as_ref().map_or(&Portable as &dyn Crypto, |by_host| by_host);
        signed_to_js(self.0.finish(signature, Host { crypto, ..HOST })?)
    }

    /// Finishes the call with the key that the core holds.
    pub fn sign(self, ca: &Ca) -> Result<JsValue, Thrown> {
        signed_to_js(self.0.sign(ca.core.key()?, HOST)?)
    }
}

#[wasm_bindgen]
pub fn default_concurrency() -> u32 {
    ffi::DEFAULT_CONCURRENCY
}

fn algorithm(key: &PublicKey) -> Option<Algorithm> {
    Algorithm::new(key, key.scheme())
}

fn signed_to_js(signed: Signed) -> Result<JsValue, Thrown> {
    match signed {
        Signed::Manifest(manifest) => manifest_to_js(&manifest),
        other => to_js(&other),
    }
}
