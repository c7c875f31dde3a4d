//! The core's calls that take and give plain values.

use csrkit::ffi;
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, read, to_js, to_value};
use crate::host_signing::HOST;
use crate::policy::Policy;

/// Exports each under its name in the core. The arguments have the names that JavaScript's errors use.
macro_rules! export {
    ($($call:ident($($argument:ident),*);)*) => {$(
        #[wasm_bindgen]
        #[allow(non_snake_case)]
        pub fn $call($($argument: JsValue),*) -> Result<JsValue, Thrown> {
            to_js(&ffi::$call($(read(&$argument, stringify!($argument))?,)* HOST)?)
        }
    )*};
}

export! {
    bundle(files, options);
    ca_rotate(folder, options);
    contains_private_key(data);
    create_ca(commonName, key, options);
    describe_duration(seconds);
    generate_key(keyType);
    inspect_certificate(data);
    inspect_contents(data);
    inspect_kubeconfig(data);
    inspect_revocation_list(data);
    key_types();
    missing_from(template, certificate);
    node_serving_template(name, addresses, options);
    node_template(name);
    parse_duration(text);
    pki_check(folder, options);
    pki_init(folder, options);
    pki_renew(folder, options);
    pki_rotate(folder, options);
    pki_sign(folder, cas, options);
    printable(text);
    renewal_time(certificate, options);
    revoke(caCertificate, caKey, options);
    rewrite_policy(data);
    rewrite_requests(data);
    sensitive_kind(data);
    to_cluster_trust_bundle(pem, options);
    to_kubeconfig(certificate, key, server, options);
    to_secret(certificate, key, name, options);
    usage_names();
    verify(certificate, caBundle, options);
}

#[wasm_bindgen]
pub fn create_request(template: &JsValue, key: &JsValue, options: &JsValue) -> Result<JsValue, Thrown> {
    to_js(&ffi::create_request(
        read(template, "template")?,
        read(key, "key")?,
        to_value(options).read_options()?,
        HOST,
    )?)
}

#[wasm_bindgen]
pub fn parse_policy(policy: &JsValue) -> Result<Policy, Thrown> {
    Ok(Policy(read::<ffi::File>(policy, "policy")?.parse(csrkit::Policy::read)?))
}
