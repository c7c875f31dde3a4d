//! Public keys and signature schemes, as plain values.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// A key of a kind that Kubernetes accepts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PublicKey {
    /// An RSA key.
    #[non_exhaustive]
    Rsa {
        /// The modulus, big-endian and with no leading zero.
        modulus: Vec<u8>,
        /// The public exponent, big-endian and with no leading zero.
        exponent: Vec<u8>,
    },
    /// An ECDSA key.
    #[non_exhaustive]
    Ecdsa {
        /// The curve.
        curve: Curve,
        /// The uncompressed point: 4, x, y.
        point: Vec<u8>,
    },
    /// An Ed25519 key.
    Ed25519([u8; 32]),
}

/// A NIST curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Curve {
    P224,
    P256,
    P384,
    P521,
}

/// A hash function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Hash {
    Sha1,
    Sha256,
    Sha384,
    Sha512,
}

/// A signature scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// RSA with PKCS#1 v1.5 padding.
    RsaPkcs1(Hash),
    /// RSA-PSS, with the same hash in MGF1 and a salt as long as the hash.
    RsaPss(Hash),
    /// RSA-PSS with a salt of any length, which the API server accepts in a pod's proof of possession.
    RsaPssAnySalt(Hash),
    /// ECDSA.
    Ecdsa(Hash),
    /// Ed25519.
    Ed25519,
}

impl PublicKey {
    /// The scheme that Kubernetes signs with when this is the CA's key.
    pub fn scheme(&self) -> Scheme {
        match self {
            Self::Rsa { .. } => Scheme::RsaPkcs1(Hash::Sha256),
            Self::Ecdsa { curve: Curve::P224 | Curve::P256, .. } => Scheme::Ecdsa(Hash::Sha256),
            Self::Ecdsa { curve: Curve::P384, .. } => Scheme::Ecdsa(Hash::Sha384),
            Self::Ecdsa { curve: Curve::P521, .. } => Scheme::Ecdsa(Hash::Sha512),
            Self::Ed25519(_) => Scheme::Ed25519,
        }
    }

    pub(crate) fn rsa(modulus: &[u8], exponent: &[u8]) -> Self {
        Self::Rsa { modulus: modulus.into(), exponent: exponent.into() }
    }

    pub(crate) fn bits(&self) -> usize {
        match self {
            Self::Rsa { modulus, .. } => bit_length(modulus),
            Self::Ecdsa { curve, .. } => curve.bits(),
            Self::Ed25519(_) => 256,
        }
    }

    /// Returns a name such as `rsa2048`, `p256` or `ed25519`.
    pub(crate) fn type_name(&self) -> String {
        match self {
            Self::Rsa { .. } => format!("rsa{}", self.bits()),
            Self::Ecdsa { .. } => format!("p{}", self.bits()),
            Self::Ed25519(_) => "ed25519".into(),
        }
    }

    pub(crate) fn fits(&self, scheme: Scheme) -> bool {
        matches!(
            (self, scheme),
            (Self::Rsa { .. }, Scheme::RsaPkcs1(_) | Scheme::RsaPss(_))
                | (Self::Ecdsa { .. }, Scheme::Ecdsa(_))
                | (Self::Ed25519(_), Scheme::Ed25519)
        )
    }
}

impl Curve {
    /// The size of the curve's field.
    pub fn bits(self) -> usize {
        match self {
            Self::P224 => 224,
            Self::P256 => 256,
            Self::P384 => 384,
            Self::P521 => 521,
        }
    }

    pub(crate) fn field_bytes(self) -> usize {
        self.bits().div_ceil(8)
    }
}

/// Returns the size of a big-endian number that has no leading zero byte.
pub(super) fn bit_length(number: &[u8]) -> usize {
    number.len() * 8 - number.first().map_or(0, |byte| byte.leading_zeros() as usize)
}
