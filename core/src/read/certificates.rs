//! Selects the certificates, keys or revocation lists of a file.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use super::armor::Content;
use super::kubeconfig::{Kubeconfig, Slot};
use super::scan::{Item, Location, scan};
use crate::error::InputError;
use crate::limits;
use crate::text::{listed, quoted_up_to};
use crate::x509::{Crl, ParsedCertificate};

const MAX_PLACE_CHARS: usize = 200;

/// Whether a selection takes [incidental](Location::is_incidental) items too.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Trusted,
    Anywhere,
}

pub(super) struct Found<T> {
    location: Location,
    pub(super) value: T,
}

/// Returns at least one certificate, in the file's order. `noun` is what errors call it.
pub(crate) fn read_certificates(file: &[u8], noun: &str) -> Result<Vec<ParsedCertificate>, InputError> {
    select_certificates(file, Scope::Trusted, noun).map(values)
}

/// Returns a certificate with its intermediates, or the CAs to trust, from a file, a kubeconfig's `slot` or an object.
pub(crate) fn read_certificates_or_kubeconfig(
    file: &[u8],
    slot: Slot,
    noun: &str,
) -> Result<Vec<ParsedCertificate>, InputError> {
    match Kubeconfig::detect(file).transpose()? {
        Some(kubeconfig) => read_certificates(&kubeconfig.require(slot, noun)?, noun),
        None if slot == Slot::ServerCa => read_trusted(file, noun),
        None => read_presented(file, noun),
    }
}

/// Returns the chain that the file's owner would present. A CA that is kept in another field is not sent along.
fn read_presented(file: &[u8], noun: &str) -> Result<Vec<ParsedCertificate>, InputError> {
    let found = select_certificates(file, Scope::Anywhere, noun)?;
    require_one_object(&found, "certificates")?;
    let chosen = choose(&found, "certificates", is_leaf, |a, b| a.der == b.der)?;
    let location = found[chosen].location.clone();
    // The leaf may be beside such a CA, in a form that is not recognised.
    if location.is_incidental && !is_leaf(&found[chosen].value) {
        let message = format!("it has only a CA, in {}; if that is meant, save it as PEM", describe(&location));
        return Err(InputError::damaged(format!("the {noun} file cannot be used: {message}")));
    }
    Ok(values(found.into_iter().skip(chosen).filter(|one| one.location.is_kept_with(&location))))
}

/// An object that has a CA does not ask that its own leaf, or the intermediates after that, be trusted.
fn read_trusted(file: &[u8], noun: &str) -> Result<Vec<ParsedCertificate>, InputError> {
    let found = select_certificates(file, Scope::Trusted, noun)?;
    let has_key = found.iter().any(|one| is_leaf(&one.value)) && holds(file, Content::PrivateKey);
    let is_own = |chain: &&[Found<ParsedCertificate>]| match &chain[0] {
        first if first.location.is_own_credential() => chain.iter().any(|one| is_leaf(&one.value)),
        first => has_key && is_leaf(&first.value) && first.location.field != "ca.crt",
    };
    let mut own_values = Vec::new();
    for object in found.chunk_by(|a, b| a.location.object == b.location.object) {
        let (own, cas): (Vec<_>, Vec<_>) = each_value(object).partition(is_own);
        let has_other_fields = object.iter().any(|one| !one.location.is_own_credential());
        for Found { location, .. } in own.iter().map(|chain| &chain[0]) {
            if !cas.is_empty() || has_other_fields && location.is_own_credential() {
                own_values.push(location.value_number);
            }
        }
    }
    Ok(values(found.into_iter().filter(|one| own_values.binary_search(&one.location.value_number).is_err())))
}

/// Returns at least one list, in the file's order.
pub(crate) fn read_crls(file: &[u8]) -> Result<Vec<Crl>, InputError> {
    let extract = |item| if let Item::RevocationList(crl) = item { Some(*crl) } else { None };
    select(file, Content::RevocationList, Scope::Trusted, "CRL", extract).map(values)
}

/// Returns the DER of at least one public key.
pub(crate) fn read_public_keys(file: &[u8]) -> Result<Vec<Zeroizing<Vec<u8>>>, InputError> {
    let extract = |item| if let Item::PublicKey(der) = item { Some(der) } else { None };
    select(file, Content::PublicKey, Scope::Trusted, "public key", extract).map(values)
}

/// Returns the DER of at least one private key. All of them are in the same object, if in any.
pub(super) fn select_private_keys(file: &[u8], noun: &str) -> Result<Vec<Found<Zeroizing<Vec<u8>>>>, InputError> {
    let extract = |item| if let Item::PrivateKey(der) = item { Some(der) } else { None };
    let found = select(file, Content::PrivateKey, Scope::Trusted, noun, extract)?;
    require_one_object(&found, "keys")?;
    Ok(found)
}

/// Whether the file has such an item, intact or damaged.
pub(super) fn holds(file: &[u8], content: Content) -> bool {
    has_item(file, |_, item| item.content() == Some(content))
}

pub(crate) fn holds_certificates(file: &[u8]) -> bool {
    has_item(file, |_, item| item.content() == Some(Content::Certificate) || matches!(item, Item::Kubeconfig(_)))
}

/// Whether the file's contents are inside PKCS#7, Kubernetes objects or a kubeconfig.
pub(crate) fn is_container(file: &[u8]) -> bool {
    has_item(file, |location, item| {
        location.object.is_some() || matches!(item, Item::Other(Content::Container) | Item::Kubeconfig(_))
    })
}

fn has_item(file: &[u8], test: impl Fn(&Location, &Item) -> bool) -> bool {
    let mut is_found = false;
    // What the scan could not reach does not count.
    let _ = scan(file, None, &mut |location, item| is_found |= test(location, &item));
    is_found
}

fn select_certificates(file: &[u8], scope: Scope, noun: &str) -> Result<Vec<Found<ParsedCertificate>>, InputError> {
    let extract = |item| if let Item::Certificate(certificate) = item { Some(*certificate) } else { None };
    select(file, Content::Certificate, scope, noun, extract)
}

/// Returns every `wanted` item. There is at least one, and none is damaged.
fn select<T>(
    file: &[u8],
    wanted: Content,
    scope: Scope,
    noun: &str,
    extract: impl Fn(Item) -> Option<T>,
) -> Result<Vec<Found<T>>, InputError> {
    let limit = if wanted == Content::RevocationList { limits::CRL_BYTES } else { limits::MANIFEST_BYTES };
    if file.len() > limit {
        return Err(InputError::limit(format!("the {noun} file is too large: the limit is {} MiB", limit >> 20)));
    }
    let (mut found, mut untrusted) = (Vec::<Found<T>>::new(), Vec::new());
    // `damage` fails the selection. `reason` only explains why nothing was found.
    let (mut damage, mut reason) = (None, None);
    let outcome = scan(file, None, &mut |location, item| {
        let is_wanted = item.content() == Some(wanted);
        let may_be_leaf = scope == Scope::Anywhere;
        let lacks_own = || !found.iter().any(|one| one.location.is_own_credential());
        let starts_chain = || !found.last().is_some_and(|last| last.location.is_kept_with(location));
        let (slot, error) = match item {
            _ if is_wanted && location.is_incidental && scope == Scope::Trusted => {
                return untrusted.push(describe(location));
            }
            Item::Damaged(_, error) | Item::InaccessibleKey(error) if is_wanted => (&mut damage, error),
            _ if is_wanted => {
                return found.extend(extract(item).map(|value| Found { location: location.clone(), value }));
            }
            // Each of these may be the leaf, in whose place a CA beside it must not be judged.
            Item::MissingBeginLine(error) if may_be_leaf && starts_chain() => (&mut damage, error),
            Item::Damaged(Content::Other, error) if may_be_leaf && lacks_own() => (&mut damage, error),
            Item::PlainField if may_be_leaf && location.field == "tls.crt" => {
                (&mut damage, InputError::damaged("it is empty"))
            }
            Item::Damaged(Content::UnknownDer, error)
            | Item::MissingBeginLine(error)
            | Item::Keystore(error)
            | Item::SyntaxError(error) => (&mut reason, error),
            _ => {
                let Some(content) = item.content() else { return };
                let message = format!("it holds {}, not {}", content.describe(), wanted.describe());
                (&mut reason, InputError::damaged(message))
            }
        };
        slot.get_or_insert_with(|| location.locate(error));
    });
    let wanted = wanted.describe();
    let error = match (damage.or(outcome.err()), reason) {
        (Some(error), _) => error,
        _ if !found.is_empty() => return Ok(found),
        _ if !untrusted.is_empty() => {
            untrusted.dedup();
            let places = listed(untrusted);
            InputError::damaged(format!("it has {wanted} only where none is trusted, in {places}: save it as PEM"))
        }
        (None, Some(error)) => error,
        (None, None) => InputError::damaged(format!("it does not hold {wanted} in PEM, DER or a Kubernetes object")),
    };
    Err(error.prefixed(&format!("the {noun} file cannot be used: ")))
}

/// Returns the index of the item that is meant. The first item of each value is a candidate. An object's own
/// credential wins, then those that are `preferred`, and then those that are not incidental. Only one may remain.
pub(super) fn choose<T>(
    found: &[Found<T>],
    plural: &str,
    preferred: fn(&T) -> bool,
    is_same: fn(&T, &T) -> bool,
) -> Result<usize, InputError> {
    let rank = |one: &Found<T>| (one.location.is_own_credential(), preferred(&one.value), !one.location.is_incidental);
    let mut candidates = Vec::from_iter(each_value(found).map(|value| &value[0]));
    let best = candidates.iter().map(|one| rank(one)).max();
    candidates.retain(|one| Some(rank(one)) == best);
    if !candidates.iter().all(|one| is_same(&one.value, &candidates[0].value)) {
        let places = listed(candidates.iter().map(|one| describe(&one.location)));
        return Err(InputError::call(format!("several places hold {plural}, so give only one: {places}")));
    }
    Ok(found.partition_point(|one| one.location.value_number < candidates[0].location.value_number))
}

fn require_one_object<T>(found: &[Found<T>], plural: &str) -> Result<(), InputError> {
    let objects = Vec::from_iter(found.chunk_by(|a, b| a.location.object == b.location.object));
    if objects.len() > 1 {
        let places = listed(objects.iter().map(|object| describe(&object[0].location)));
        return Err(InputError::call(format!("several objects hold {plural}, so give only one: {places}")));
    }
    Ok(())
}

fn each_value<T>(found: &[Found<T>]) -> impl Iterator<Item = &[Found<T>]> {
    found.chunk_by(|a, b| a.location.value_number == b.location.value_number)
}

fn values<T>(found: impl IntoIterator<Item = Found<T>>) -> Vec<T> {
    found.into_iter().map(|one| one.value).collect()
}

fn is_leaf(certificate: &ParsedCertificate) -> bool {
    certificate.why_no_ca().is_some()
}

fn describe(location: &Location) -> String {
    location.place().map_or_else(|| format!("line {}", location.line), |place| quoted_up_to(&place, MAX_PLACE_CHARS))
}
