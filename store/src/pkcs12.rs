//! A CA that is kept as PKCS#12, as Windows and Java export one.

use std::io;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use csrkit::Zeroizing;
use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};

use crate::plain::{naming, read};

/// Reads a CA's certificate or key file. A PKCS#12 file is converted to PEM.
pub fn read_ca(path: &Path, password: Option<&str>) -> io::Result<Zeroizing<Vec<u8>>> {
    open_pkcs12(read(path)?, password).map_err(naming(path))
}

/// Converts a PKCS#12 file to PEM, and returns any other file unchanged.
pub fn open_pkcs12(file: Zeroizing<Vec<u8>>, password: Option<&str>) -> io::Result<Zeroizing<Vec<u8>>> {
    // PKCS#12 is a SEQUENCE that starts with the version 3.
    let ([0x30, 0x80, 2, 1, 3, ..] | [0x30, 0x82, _, _, 2, 1, 3, ..] | [0x30, 0x83, _, _, _, 2, 1, 3, ..]) = file[..]
    else {
        return Ok(file);
    };
    let store =
        KeyStore::from_pkcs12(&file, password.unwrap_or_default(), Pkcs12ImportPolicy::Raw).map_err(|error| {
            let guess = if password.is_some() { "is the password right?" } else { "does it need a password?" };
            io::Error::other(format!("the PKCS#12 file cannot be opened ({error}): {guess}"))
        })?;

    // The buffer is large enough never to be reallocated, which would leave a copy of the key behind.
    let mut pem = Zeroizing::new(String::with_capacity(4 * file.len()));
    for (_, entry) in store.entries() {
        match entry {
            KeyStoreEntry::PrivateKeyChain(chain) => {
                append(&mut pem, "PRIVATE KEY", chain.key().as_der());
                chain.certs().iter().for_each(|certificate| append(&mut pem, "CERTIFICATE", certificate.as_der()));
            }
            KeyStoreEntry::Certificate(certificate) => append(&mut pem, "CERTIFICATE", certificate.as_der()),
            KeyStoreEntry::Secret(_) => {}
        }
    }
    Ok(pem.as_bytes().to_vec().into())
}

fn append(pem: &mut String, label: &str, der: &[u8]) {
    pem.extend(["-----BEGIN ", label, "-----\n"]);
    BASE64_STANDARD.encode_string(der, pem);
    pem.extend(["\n-----END ", label, "-----\n"]);
}
