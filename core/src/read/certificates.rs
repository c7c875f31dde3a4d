//! Files of certificates and revocation lists.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::armor::Content;
use super::embedded::OWN_CERTIFICATE;
use super::finder::{Found, find, find_with_places, holds};
use super::kubeconfig::{Kubeconfig, Slot};
use crate::error::InputError;
use crate::text::{quoted, quoted_list};
use crate::x509::{Crl, ParsedCertificate};

/// At least one certificate, in the file's order. `noun` is what errors call it.
pub(crate) fn read_certificates(file: &[u8], noun: &str) -> Result<Vec<ParsedCertificate>, InputError> {
    find(file, Content::Certificate, noun)?.iter().map(|der| parse_certificate(der, noun)).collect()
}

/// A certificate with its intermediates, or the CAs to trust, from a file, a kubeconfig's `slot` or an object.
pub(crate) fn read_certificates_or_kubeconfig(
    file: &[u8],
    slot: Slot,
    noun: &str,
) -> Result<Vec<ParsedCertificate>, InputError> {
    let Some(kubeconfig) = Kubeconfig::detect(file).transpose()? else {
        let mut found = find_with_places(file, Content::Certificate, noun)?;
        if slot == Slot::ServerCa {
            keep_trusted(&mut found)
        } else {
            keep_presented(&mut found)?
        }
        return found.iter().map(|one| parse_certificate(&one.der, noun)).collect();
    };
    let lack = || match kubeconfig.path(slot) {
        Some(path) => InputError::call(format!("the kubeconfig's {noun} is in the file {}: give that", quoted(path))),
        None => InputError::call(format!("the kubeconfig holds no {noun}")),
    };
    read_certificates(&kubeconfig.embedded(slot)?.ok_or_else(lack)?, noun)
}

/// Of an object, only the first file is presented: a TLS Secret's `ca.crt` is not sent along.
fn keep_presented(found: &mut Vec<Found>) -> Result<(), InputError> {
    check_one_object(found, "certificates")?;
    let first = found[0].field.clone();
    found.retain(|one| one.field == first);
    Ok(())
}

/// A TLS Secret with a `ca.crt` does not ask that its own leaf, or what is sent along with it, be trusted.
fn keep_trusted(found: &mut Vec<Found>) {
    let is_own = |one: &Found| one.field == OWN_CERTIFICATE;
    let is_leaf = |one: &Found| ParsedCertificate::parse(&one.der).is_ok_and(|held| held.why_no_ca().is_some());
    let objects = |test: &dyn Fn(&Found) -> bool| {
        BTreeSet::from_iter(found.iter().filter(|one| test(one)).map(|one| one.object.clone()))
    };
    let with_leaves = objects(&|one| is_own(one) && is_leaf(one));
    let with_cas = objects(&|one| !is_own(one));
    found.retain(|one| !(is_own(one) && with_leaves.contains(&one.object) && with_cas.contains(&one.object)));
}

fn check_one_object(found: &[Found], things: &str) -> Result<(), InputError> {
    let objects = BTreeSet::from_iter(found.iter().map(|one| &one.object));
    if objects.len() > 1 {
        return Err(InputError::call(format!(
            "several objects hold {things}, so give only one: {}",
            quoted_list(objects)
        )));
    }
    Ok(())
}

pub(super) fn parse_certificate(der: &[u8], noun: &str) -> Result<ParsedCertificate, InputError> {
    ParsedCertificate::parse(der).map_err(|cause| InputError::damaged(format!("the {noun} cannot be parsed: {cause}")))
}

pub(super) fn parse_crl(der: &[u8]) -> Result<Crl, InputError> {
    Crl::parse(der).map_err(|cause| InputError::damaged(format!("the revocation list cannot be parsed: {cause}")))
}

/// At least one list, in the file's order.
pub(crate) fn read_crls(file: &[u8]) -> Result<Vec<Crl>, InputError> {
    find(file, Content::RevocationList, "CRL")?.iter().map(|der| parse_crl(der)).collect()
}

pub(crate) fn holds_certificates(file: &[u8]) -> bool {
    holds(file, Content::Certificate) || Kubeconfig::detect(file).is_some()
}

/// The DER of each private key, which may be encrypted. There is at least one.
pub(super) fn find_private_keys(file: &[u8], noun: &str) -> Result<Vec<Zeroizing<Vec<u8>>>, InputError> {
    let found = find_with_places(file, Content::PrivateKey, noun)?;
    check_one_object(&found, "keys")?;
    Ok(found.into_iter().map(|one| one.der).collect())
}

/// The DER of each public key. There is at least one.
pub(super) fn find_public_keys(file: &[u8]) -> Result<Vec<Zeroizing<Vec<u8>>>, InputError> {
    find(file, Content::PublicKey, "public key")
}
