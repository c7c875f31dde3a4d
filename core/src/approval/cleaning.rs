//! Decides which requests are old enough to delete.

use crate::objects::{CertificateSigningRequest, Condition};
use crate::read::inspect_certificate;
use crate::time::{DAY, HOUR, Timestamp};

/// Returns whether to delete the request at `now`, as `pkg/controller/certificates/cleaner/cleaner.go` does.
/// Unlike Kubernetes 1.34, this also deletes a request that has been approved but unsigned for a day.
pub fn is_due_for_deletion(request: &CertificateSigningRequest, now: Timestamp) -> bool {
    let is_older = |time: Option<Timestamp>, seconds: u64| time.is_some_and(|time| time.shifted(seconds as i64) < now);
    let status = &request.status;
    if status.conditions.is_empty() {
        return is_older(request.metadata.creation_timestamp, DAY);
    }
    let has_expired = || inspect_certificate(&status.certificate).is_ok_and(|issued| issued.not_after < now);
    status.conditions.iter().any(|Condition { r#type, last_update_time, .. }| match r#type.as_str() {
        "Approved" if status.certificate.is_empty() => is_older(*last_update_time, DAY),
        "Approved" => is_older(*last_update_time, HOUR) || has_expired(),
        "Denied" | "Failed" => is_older(*last_update_time, HOUR),
        _ => false,
    })
}
