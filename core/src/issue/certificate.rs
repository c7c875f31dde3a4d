//! Building the unsigned certificate of a grant.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use rand_core::TryCryptoRng;

use super::authority::Authority;
use super::grant::{Grant, LIFETIME_FIELD};
use super::unsigned::Unsigned;
use super::warnings;
use crate::error::InputError;
use crate::report::{Certificate, Code, Finding};
use crate::text::hex;
use crate::time::Timestamp;
use crate::x509::{TbsCertificate, random_serial};

/// Builds the certificate, which is self-signed if there is no issuer. Warnings about the CA are added to `findings`.
///
/// Follows `Sign` in `pkg/controller/certificates/authority/authority.go`.
pub(crate) fn prepare_certificate<R: TryCryptoRng + ?Sized>(
    grant: &Grant,
    issuer: Option<&Authority>,
    mut findings: Vec<Finding>,
    now: Timestamp,
    rng: &mut R,
) -> Result<Unsigned, InputError> {
    let issuer = issuer.map(|issuer| issuer.usable_at(now)).transpose()?;
    let ca_limit = issuer.as_ref().map_or(Duration::MAX, |issuer| issuer.max_duration);
    let not_before = grant.lifetime.start(now);
    let mut not_after = grant.lifetime.end(now, ca_limit);
    let mut cut_by = None;
    if let Some(issuer) = &issuer {
        findings.extend(grant.lifetime.capped_by(ca_limit));
        let limiting_ca =
            if grant.lifetime.ends_with_chain() { issuer.first_to_expire() } else { issuer.certificate() };
        if limiting_ca.not_after < not_after {
            findings.push(cut_short(limiting_ca.not_after, not_after));
            (not_after, cut_by) = (limiting_ca.not_after, Some(limiting_ca));
        }
        findings.extend(warnings::chain_warnings(issuer, grant, now, not_after));
    }

    if not_after < now {
        let message = "the lifetime is so short that it would be over already";
        return Err(InputError::invalid("maxDurationSeconds", message));
    }

    let begin_refresh_at = grant.lifetime.refresh(not_before, not_after, cut_by)?;

    let ca = issuer.as_deref().map(Authority::certificate);
    let key = issuer.as_deref().map_or(&grant.key, Authority::public_key).clone();
    let serial = random_serial(rng)?;
    let content = TbsCertificate {
        serial: &serial,
        scheme: key.scheme(),
        issuer: ca.map_or(&grant.subject, |ca| &ca.raw_subject),
        issuer_key_id: ca.and_then(|ca| ca.key_id.as_deref()),
        not_before,
        not_after,
        subject: &grant.subject,
        key: &grant.key,
        usages: grant.usages,
        alt_names: &grant.alt_names,
        role: &grant.role,
    };
    let chain_pem = issuer.as_deref().map(Authority::intermediates_pem).unwrap_or_default();
    let result = Certificate {
        pem: String::new(),
        chain_pem,
        serial: hex(&serial),
        not_before,
        not_after,
        findings,
        begin_refresh_at,
    };
    Ok(Unsigned { bytes: content.encode()?, key, result, complete: Certificate::complete })
}

fn cut_short(end: Timestamp, wanted: Timestamp) -> Finding {
    let message = format!("the lifetime is cut short: the certificate ends with its CA at {end}, not at {wanted}");
    Code::LifetimeCutByCa.warning(LIFETIME_FIELD, message, "renew or replace the CA before then")
}
