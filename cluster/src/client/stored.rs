//! A request as the client library has it, and as the core has it.

use csrkit::objects::{CertificateSigningRequest, Condition, CsrSpec, CsrStatus, ObjectMeta, StatusChange};
use csrkit::{KUBELET_SERVING, Request, State, Timestamp};
use k8s_openapi::ByteString;
pub(crate) use k8s_openapi::api::certificates::v1::CertificateSigningRequest as Csr;
use k8s_openapi::api::certificates::v1::CertificateSigningRequestCondition;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff;

pub(crate) fn to_request(csr: &Csr) -> Request {
    to_object(csr).into()
}

pub(crate) fn to_object(csr: &Csr) -> CertificateSigningRequest {
    CertificateSigningRequest {
        metadata: ObjectMeta {
            name: csr.metadata.name.clone().unwrap_or_default(),
            uid: csr.metadata.uid.clone().unwrap_or_default(),
            creation_timestamp: csr.metadata.creation_timestamp.as_ref().and_then(timestamp),
        },
        spec: CsrSpec {
            request: csr.spec.request.0.clone(),
            signer_name: csr.spec.signer_name.clone(),
            usages: csr.spec.usages.clone().unwrap_or_default(),
            expiration_seconds: csr.spec.expiration_seconds.map(i64::from),
            username: csr.spec.username.clone().unwrap_or_default(),
            groups: csr.spec.groups.clone().unwrap_or_default(),
        },
        status: status(csr),
    }
}

pub(crate) fn status(csr: &Csr) -> CsrStatus {
    let Some(status) = &csr.status else { return CsrStatus::default() };
    let condition = |stored: &CertificateSigningRequestCondition| Condition {
        r#type: stored.type_.clone(),
        status: stored.status.clone(),
        reason: stored.reason.clone().unwrap_or_default(),
        message: stored.message.clone().unwrap_or_default(),
        last_update_time: stored.last_update_time.as_ref().and_then(timestamp),
    };
    CsrStatus {
        conditions: status.conditions.iter().flatten().map(condition).collect(),
        certificate: status.certificate.clone().unwrap_or_default().0,
    }
}

pub(crate) fn state(csr: &Csr) -> State {
    status(csr).state()
}

pub(crate) fn depends_on_nodes(csr: &Csr) -> bool {
    csr.spec.signer_name == KUBELET_SERVING && state(csr) == State::Pending
}

pub(crate) fn change_status(csr: &mut Csr, change: StatusChange) {
    let status = csr.status.get_or_insert_default();
    match change {
        StatusChange::Certificate(pem) => status.certificate = Some(ByteString(pem.into())),
        StatusChange::Condition(new) => {
            let conditions = status.conditions.get_or_insert_default();
            conditions.retain(|old| old.type_ != new.r#type);
            conditions.push(CertificateSigningRequestCondition {
                type_: new.r#type,
                status: new.status,
                reason: Some(new.reason),
                message: Some(new.message),
                last_update_time: new
                    .last_update_time
                    .and_then(|time| jiff::Timestamp::from_second(time.unix()).ok())
                    .map(Time),
                last_transition_time: None,
            });
        }
    }
}

/// A time before 1970 counts as its start.
fn timestamp(time: &Time) -> Option<Timestamp> {
    Timestamp::from_unix(time.0.as_second().max(0)).ok()
}
