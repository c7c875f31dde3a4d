//! Private keys that the JavaScript runtime loads, generates and signs with.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use csrkit::ffi::runtime::{self, PrivateKeyKind};
use csrkit::{Crypto, Curve, DynRng, InputError, KeyError, KeySigner, KeyType, Portable, PublicKey, SigningKey};
use wasm_bindgen::prelude::*;
use zeroize::Zeroizing;

/// The provider that verifies a key's first signature.
type Verifier = &'static (dyn Crypto + Send + Sync);

// `load_key` and `generate_key` return null if the runtime will answer later, and undefined if it cannot.
#[wasm_bindgen(raw_module = "#crypto")]
extern "C" {
    type RuntimeKey;

    #[wasm_bindgen(js_name = loadKey)]
    fn load_key(is_rsa: bool, curve_bits: usize, pkcs8: &[u8]) -> JsValue;

    /// Returns an ECDSA key's uncompressed point, if the runtime can tell it without loading the key.
    #[wasm_bindgen(js_name = derivePoint)]
    fn derive_point(curve_bits: usize, scalar: &[u8]) -> Option<Vec<u8>>;

    /// The key comes as a JWK.
    #[wasm_bindgen(js_name = generateKey)]
    fn generate_key(key_type: &str) -> JsValue;

    #[wasm_bindgen(method, getter, js_name = publicJwk)]
    fn public_jwk(this: &RuntimeKey) -> String;

    /// Returns `None` if the key cannot sign synchronously.
    #[wasm_bindgen(js_name = signNow)]
    fn sign_now(key: &RuntimeKey, message: &[u8]) -> Option<Vec<u8>>;

    #[wasm_bindgen(js_name = isRsaKeyConsistent)]
    fn is_rsa_key_consistent(n: &[u8], e: &[u8], d: &[u8], p: &[u8], q: &[u8]) -> bool;

    /// Asks whether `Portable` may stand in for the runtime. If not, the current call fails with the reason.
    #[wasm_bindgen(js_name = allowFallback)]
    fn allow_fallback(is_rsa: bool, is_linked: bool) -> bool;

    /// Says whether the current call waits for the runtime, so that it has had every chance to load a key.
    #[wasm_bindgen(js_name = canWait)]
    fn can_wait() -> bool;
}

struct Signer {
    public: PublicKey,
    pkcs8: Zeroizing<Vec<u8>>,
    runtime: OnceLock<Option<RuntimeKey>>,
    /// Whether a signature of the runtime's has been verified. Later ones need not be.
    has_signed_correctly: AtomicBool,
    verifier: Verifier,
    portable: OnceLock<Option<SigningKey>>,
}

pub(crate) fn load(pkcs8: &[u8], verifier: Verifier) -> Result<SigningKey, KeyError> {
    let (rsa_public, curve) = match runtime::private_key_kind(pkcs8)? {
        // OpenSSL loads and even signs with a damaged key, which Go and every other host refuse.
        PrivateKeyKind::Rsa { numbers: [n, e, d, p, q], .. } if !is_rsa_key_consistent(n, e, d, p, q) => {
            return Err(KeyError::Inconsistent);
        }
        PrivateKeyKind::Rsa { public, .. } => (Some(public), None),
        // Many calls only compare the key with a certificate, so it is not loaded until it has to sign.
        PrivateKeyKind::Ecdsa { curve, scalar } if let Some(point) = derive_point(curve.bits(), scalar) => {
            let public = runtime::ecdsa_public_key(curve, point);
            let signer = Signer::boxed(&public, pkcs8, OnceLock::new(), verifier);
            return SigningKey::from_parts(public, pkcs8, signer);
        }
        PrivateKeyKind::Ecdsa { curve, .. } => (None, Some(curve)),
        PrivateKeyKind::Ed25519 => (None, None),
    };
    let answer = load_key(rsa_public.is_some(), curve.map_or(0, Curve::bits), pkcs8);
    if answer.is_null() {
        return Err(KeyError::NotImplemented);
    }
    let key = (!answer.is_undefined()).then(|| answer.unchecked_into::<RuntimeKey>());
    let public = match (rsa_public, &key) {
        (Some(_), None) if can_wait() && !may_fall_back(true) => return Err(KeyError::NotImplemented),
        // An RSA key states its public half, so the `rsa` crate sees it only if it has to sign.
        (Some(public), _) => public,
        (None, Some(key)) => runtime::jwk_public_key(&key.public_jwk())?,
        (None, None) if may_fall_back(false) => return Portable.load_key(pkcs8),
        (None, None) => return Err(KeyError::NotImplemented),
    };
    let signer = Signer::boxed(&public, pkcs8, key.into(), verifier);
    SigningKey::from_parts(public, pkcs8, signer)
}

pub(crate) fn generate(key_type: KeyType, rng: &mut DynRng<'_>, verifier: Verifier) -> Result<SigningKey, InputError> {
    let failed = || InputError::key_failed("the runtime has not generated a key", false);
    let answer = generate_key(key_type.as_str());
    if let Some(jwk) = answer.as_string().map(Zeroizing::new) {
        return runtime::generated_key(&jwk, |public, pkcs8| Signer::boxed(public, pkcs8, OnceLock::new(), verifier))
            .map_err(|_| failed());
    }
    let is_rsa = matches!(key_type, KeyType::Rsa2048 | KeyType::Rsa3072 | KeyType::Rsa4096);
    if !answer.is_null() && may_fall_back(is_rsa) { Portable.generate_key(key_type, rng) } else { Err(failed()) }
}

/// This is constantly false in a small module, so that the linker drops `Portable`.
#[inline(always)]
fn may_fall_back(is_rsa: bool) -> bool {
    allow_fallback(is_rsa, cfg!(feature = "full")) && cfg!(feature = "full")
}

impl Signer {
    fn boxed(
        public: &PublicKey,
        pkcs8: &[u8],
        runtime: OnceLock<Option<RuntimeKey>>,
        verifier: Verifier,
    ) -> Box<dyn KeySigner> {
        Box::new(Self {
            public: public.clone(),
            pkcs8: pkcs8.to_vec().into(),
            runtime,
            has_signed_correctly: AtomicBool::new(false),
            verifier,
            portable: OnceLock::new(),
        })
    }

    fn is_rsa(&self) -> bool {
        matches!(self.public, PublicKey::Rsa { .. })
    }

    fn runtime_key(&self) -> Option<&RuntimeKey> {
        let load = || {
            let curve_bits = if let PublicKey::Ecdsa { curve, .. } = &self.public { curve.bits() } else { 0 };
            let answer = load_key(self.is_rsa(), curve_bits, &self.pkcs8);
            answer.is_object().then(|| answer.unchecked_into())
        };
        self.runtime.get_or_init(load).as_ref()
    }
}

impl KeySigner for Signer {
    fn sign(&self, message: &[u8]) -> Option<Vec<u8>> {
        let signature = sign_now(self.runtime_key()?, message)?;
        if self.has_signed_correctly.load(Ordering::Relaxed) {
            return runtime::trusted_signature(&self.public, &signature);
        }
        let signature = runtime::verified_signature(&self.public, message, &signature, self.verifier).ok()?;
        self.has_signed_correctly.store(true, Ordering::Relaxed);
        Some(signature)
    }

    fn sign_with_rng(&self, message: &[u8], rng: &mut DynRng<'_>) -> Option<Vec<u8>> {
        if let Some(signature) = self.sign(message) {
            return Some(signature);
        }
        if !may_fall_back(self.is_rsa()) {
            return None;
        }
        runtime::sign(self.portable.get_or_init(|| Portable.load_key(&self.pkcs8).ok()).as_ref()?, message, rng).ok()
    }
}
