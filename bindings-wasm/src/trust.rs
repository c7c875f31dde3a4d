//! Verifying, revoking and bundling. Any file may be a kubeconfig with its key, so each copy is zeroized.

use csrkit::{Authority, Bundler, Portable, Verifier};
use getrandom::SysRng;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

use crate::convert::{Thrown, timestamp, to_js, to_json};

#[wasm_bindgen]
#[allow(clippy::too_many_arguments)]
pub fn verify(
    certificate: &Uint8Array,
    ca_bundle: &Uint8Array,
    purpose: &str,
    common_names: Vec<String>,
    hostnames: Vec<String>,
    source_ip: Option<String>,
    crl: Option<Uint8Array>,
    now: f64,
) -> Result<JsValue, Thrown> {
    let mut verifier = Verifier::new(&copy(ca_bundle), purpose.parse()?)?
        .allowed_common_names(common_names)
        .allowed_hostnames(hostnames);
    if let Some(address) = source_ip {
        verifier = verifier.source_ip(&address)?;
    }
    if let Some(file) = crl {
        verifier = verifier.crl(&copy(&file))?;
    }
    to_js(&verifier.verify(&copy(certificate), timestamp(now)?)?)
}

#[wasm_bindgen]
pub fn revoke(
    ca_certificate: &Uint8Array,
    ca_key: &Uint8Array,
    password: Option<Uint8Array>,
    certificates: Vec<Uint8Array>,
    serials: Vec<String>,
    crl: Option<Uint8Array>,
    now: f64,
) -> Result<JsValue, Thrown> {
    let (password, crl) = (password.as_ref().map(copy), crl.as_ref().map(copy));
    let password = password.as_deref().map(Vec::as_slice);
    let (ca, key) = Authority::with_key(&copy(ca_certificate), &copy(ca_key), password, &Portable)?;
    let mut list = ca.revocations(crl.as_deref().map(Vec::as_slice), timestamp(now)?, &Portable)?;
    for file in &certificates {
        list.add_certificate(&copy(file), &Portable)?;
    }
    for serial in &serials {
        list.add_serial(serial)?;
    }
    to_js(&list.sign(&key, &mut SysRng)?)
}

#[wasm_bindgen]
pub fn bundle(
    files: Vec<Uint8Array>,
    without: Vec<Uint8Array>,
    drop_expired: bool,
    now: f64,
) -> Result<JsValue, Thrown> {
    let mut bundler = Bundler::new();
    for file in &files {
        bundler.add(&copy(file))?;
    }
    for file in &without {
        bundler.remove(&copy(file))?;
    }
    if drop_expired {
        bundler.drop_expired(timestamp(now)?);
    }
    to_js(&bundler.to_bundle()?)
}

#[wasm_bindgen(js_name = toClusterTrustBundle)]
pub fn to_cluster_trust_bundle(
    pem: &Uint8Array,
    name: Option<String>,
    signer: Option<String>,
) -> Result<String, Thrown> {
    let mut bundler = Bundler::new();
    bundler.add(&copy(pem))?;
    to_json(&bundler.to_cluster_trust_bundle(name.as_deref(), signer.as_deref())?)
}

fn copy(file: &Uint8Array) -> Zeroizing<Vec<u8>> {
    file.to_vec().into()
}
