//! Writes a credential as PKCS#12, for Java, Windows and browsers.

use alloc::format;
use alloc::vec::Vec;

use p12_keystore::{
    Certificate, EncryptionAlgorithm, KeyStore, KeyStoreEntry, MacAlgorithm, PrivateKey, PrivateKeyChain,
};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use super::Credential;
use super::credential::read_ca_option;
use crate::crypto::Portable;
use crate::error::InputError;
use crate::x509::ParsedCertificate;

const DEFAULT_NAME: &str = "certificate";
/// Java uses as many, and OpenSSL uses 2,048.
const KDF_ITERATIONS: u32 = 10_000;

/// The options for writing PKCS#12. It has no `Debug`, since it holds a password.
#[derive(Clone, Copy, Default)]
pub struct Pkcs12Options<'a> {
    /// The password, in UTF-8. An empty one protects nothing, but Java reads no key that is not encrypted.
    pub password: &'a [u8],
    /// The key's alias, if not `certificate`.
    pub name: Option<&'a str>,
    /// A file of CAs. Those that have issued the certificate's chain are put after it.
    pub ca: Option<&'a [u8]>,
}

impl Credential {
    /// Returns a PKCS#12 file with the key and its chain, encrypted with AES-256-CBC and authenticated with
    /// HMAC-SHA-256. Unlike the rest of the crate, it takes its salts from the operating system.
    #[doc(hidden)]
    pub fn to_pkcs12(&self, options: Pkcs12Options<'_>) -> Result<Zeroizing<Vec<u8>>, InputError> {
        // U+FFFD means that the password came from a file that is not UTF-8, and has lost some of its bytes.
        let password = (str::from_utf8(options.password).ok())
            .filter(|text| !text.contains(char::REPLACEMENT_CHARACTER))
            .ok_or_else(|| InputError::invalid("password", "a PKCS#12 password must be UTF-8"))?;
        require_bmp_string("password", password)?;
        let name = options.name.unwrap_or(DEFAULT_NAME);
        require_bmp_string("name", name)?;
        if name.is_empty() {
            return Err(InputError::invalid("name", "a PKCS#12 name must not be empty"));
        }

        let cas = options.ca.map(read_ca_option).transpose()?.unwrap_or_default();
        let chain = self.chain_through(&cas);
        if !cas.is_empty() && !cas.iter().any(|ca| chain.iter().any(|link| link.is_same_entity(ca))) {
            return Err(InputError::invalid("ca", "none of the CAs has issued the certificate or its chain"));
        }
        let chain = Vec::from_iter(chain.iter().map(|certificate| certificate.der.as_slice()));
        write(self.key().pkcs8(), &chain, name, password)
            .map_err(|cause| InputError::damaged(format!("the PKCS#12 file cannot be written: {cause}")))
    }

    /// Returns the certificate and its issuers, from its own file or else from `cas`. Java refuses a key whose chain
    /// has any other certificate.
    fn chain_through<'a>(&'a self, cas: &'a [ParsedCertificate]) -> Vec<&'a ParsedCertificate> {
        let mut chain = Vec::from([&self.chain[0]]);
        while let Some(top) = chain.last().filter(|top| !top.is_self_issued()) {
            let is_next = |ca: &&ParsedCertificate| top.is_issued_by(ca) && chain.iter().all(|link| link.der != ca.der);
            // A file may have both an expired CA and its renewal.
            let end = |ca: &&ParsedCertificate| ca.not_after;
            let own = self.chain.iter().filter(is_next).max_by_key(end);
            let given = || cas.iter().filter(|ca| is_next(ca) && top.is_signed_by(ca, &Portable)).max_by_key(end);
            let Some(issuer) = own.or_else(given) else { break };
            chain.push(issuer);
        }
        chain
    }
}

fn write(key: &[u8], chain: &[&[u8]], name: &str, password: &str) -> p12_keystore::Result<Zeroizing<Vec<u8>>> {
    let certificates = chain.iter().map(|der| Certificate::from_der(der)).collect::<Result<Vec<_>, _>>()?;
    // Readers pair the key with its certificate by this ID.
    let id = Sha256::digest(chain[0]).to_vec();
    let entry = PrivateKeyChain::new(id, PrivateKey::from_der(key)?, certificates);
    let mut store = KeyStore::new();
    store.add_entry(name, KeyStoreEntry::PrivateKeyChain(entry));
    let writer = store
        .writer(password)
        .encryption_algorithm(EncryptionAlgorithm::PbeWithHmacSha256AndAes256)
        .encryption_iterations(KDF_ITERATIONS)
        .mac_algorithm(MacAlgorithm::HmacSha256)
        .mac_iterations(KDF_ITERATIONS);
    Ok(writer.write()?.into())
}

/// PKCS#12 keeps text as a BMPString, which a NUL ends.
fn require_bmp_string(option: &'static str, text: &str) -> Result<(), InputError> {
    if text.chars().all(|character| ('\u{1}'..'\u{ffff}').contains(&character)) {
        return Ok(());
    }
    let message = format!("a PKCS#12 {option} cannot hold NUL, or a character above U+FFFE such as an emoji");
    Err(InputError::invalid(option, message))
}
