//! When a certificate is due. This follows `nextRotationDeadline` in client-go's `certificate_manager.go`.

use rand_core::TryCryptoRng;

use crate::error::InputError;
use crate::read::read_certificates;
use crate::time::{BACKDATING, MINUTE, Timestamp};
use crate::x509::ParsedCertificate;

const MIN_REQUESTED_LIFETIME: i64 = 10 * MINUTE as i64;
const PARTS: i64 = 1 << 16;

/// A random time from 70 to 90 percent through the lifetime of the file's first certificate.
///
/// That is the kubelet's rule, with two exceptions that keep a certificate from being due on arrival. A lifetime of
/// under ten minutes counts from when the certificate was signed, not from its backdated start. And if the result
/// would fall in the first half of what was left when the certificate was `received`, the lifetime counts from then.
///
/// If an intermediate in the file ends first, the lifetime ends with it.
pub fn renewal_time<R: TryCryptoRng + ?Sized>(
    certificate_file: &[u8],
    received: Option<Timestamp>,
    rng: &mut R,
) -> Result<Timestamp, InputError> {
    let chain = read_certificates(certificate_file, "certificate")?;
    let (start, own_end) = (chain[0].not_before, chain[0].not_after);
    let ends = intermediates(&chain).map(|link| link.not_after).filter(|end| *end > start);
    let jitter = rng.try_next_u32().map_err(|_| InputError::no_randomness())?;
    Ok(due_time_between(start, ends.fold(own_end, Ord::min), received, jitter))
}

/// Leaves out the certificate itself and any root.
pub(super) fn intermediates(chain: &[ParsedCertificate]) -> impl Iterator<Item = &ParsedCertificate> {
    chain[1..].iter().filter(|link| !link.is_self_issued())
}

pub(super) fn due_time(certificate: &ParsedCertificate, received: Option<Timestamp>, jitter: u32) -> Timestamp {
    due_time_between(certificate.not_before, certificate.not_after, received, jitter)
}

pub(super) fn due_time_between(
    start: Timestamp,
    end: Timestamp,
    received: Option<Timestamp>,
    jitter: u32,
) -> Timestamp {
    let draw = i64::from(jitter) % (PARTS + 1);
    start.shifted(deadline(start.unix(), end.unix(), received.map(Timestamp::unix), draw) - start.unix())
}

/// The times are Unix seconds. `draw` runs from 0, for 70 percent, to `PARTS`, for 90 percent.
fn deadline(start: i64, end: i64, received: Option<i64>, draw: i64) -> i64 {
    let counted_from = |start: i64| start + (end - start) * (7 * PARTS + 2 * draw) / (10 * PARTS);
    let signed = start + BACKDATING;
    let usual = counted_from(if (1..MIN_REQUESTED_LIFETIME).contains(&(end - signed)) { signed } else { start });
    received.filter(|received| *received < end && usual < received.midpoint(end)).map_or(usual, counted_from)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: i64, end: i64, received: Option<i64>) -> [i64; 3] {
        [0, PARTS / 2, PARTS].map(|draw| deadline(start, end, received, draw))
    }

    #[test]
    fn from_ten_minutes_up_the_deadline_is_the_kubelets() {
        assert_eq!(range(1000, 11_000, None), [8000, 9000, 10_000]);
        assert_eq!(range(0, 900, Some(300)), [630, 720, 810]);
        assert_eq!(range(0, 250_000_000_000, None)[2], 225_000_000_000);
    }

    #[test]
    fn a_shorter_certificate_counts_from_when_it_was_signed() {
        assert_eq!(range(0, 320, None), [314, 316, 318]);
        assert_eq!(range(0, 899, None)[0], 719);
        assert_eq!(range(0, 300, None), [210, 240, 270]);
    }

    #[test]
    fn one_that_arrives_nearly_due_counts_from_its_arrival() {
        assert_eq!(range(0, 10_000, Some(9000)), [9700, 9800, 9900]);
        assert_eq!(range(0, 10_000, Some(6000)), [8800, 8000, 9000]);
        assert_eq!(range(0, 10_000, Some(10_000)), [7000, 8000, 9000]);
    }
}
