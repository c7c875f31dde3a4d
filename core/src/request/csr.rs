//! A CertificateSigningRequest or a bare request, as the rules see it.

use alloc::borrow::Cow;
use alloc::string::String;
use alloc::vec::Vec;

use serde_json::{Map, Value, json};

use super::{CsrInput, Input, field};
use crate::error::InputError;
use crate::objects::{CertificateSigningRequest, Condition};
use crate::report::{Finding, State};

pub(crate) const KIND: &str = "CertificateSigningRequest";
pub(crate) const API_V1: &str = "certificates.k8s.io/v1";
pub(crate) const API_V1BETA1: &str = "certificates.k8s.io/v1beta1";

#[derive(Default)]
pub(crate) struct Submission<'a> {
    /// The PKCS#10 request, if it could be recovered. The findings say whether Kubernetes would find it too.
    pub(crate) der: Option<Cow<'a, [u8]>>,
    /// The findings about the encoding of `spec.request`, or of the bare file.
    pub(crate) findings: Vec<Finding>,
    pub(crate) manifest: Option<ParsedManifest>,
}

pub(crate) struct ParsedManifest {
    pub(crate) api: Api,
    pub(crate) metadata: Metadata,
    pub(crate) signer_name: Option<String>,
    pub(crate) usages: Option<Vec<String>>,
    pub(crate) expiration_seconds: Option<i64>,
    pub(crate) username: Option<String>,
    pub(crate) groups: Vec<String>,
    pub(crate) state: State,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) is_from_cluster: bool,
    /// The findings about unknown fields and wrong types. The rules judge the values.
    pub(crate) findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    V1,
    V1beta1,
    /// An API server has accepted the request, through an unknown version.
    Stored,
}

#[derive(Default)]
pub(crate) struct Metadata {
    pub(crate) name: Option<String>,
    pub(crate) generate_name: Option<String>,
    pub(crate) labels: Vec<(String, String)>,
    pub(crate) annotations: Vec<(String, String)>,
    pub(crate) finalizers: Vec<String>,
}

pub(crate) struct StoredCsr {
    pub(crate) object: CertificateSigningRequest,
    /// Explains a `spec.request` that is not exact PEM.
    pub(crate) diagnose: field::Diagnose,
}

impl<'a> Submission<'a> {
    pub(crate) fn into_der(self) -> Result<Cow<'a, [u8]>, InputError> {
        let cause = self.findings.iter().find(|finding| finding.is_error());
        self.der.ok_or_else(|| InputError::damaged(cause.map_or("there is no request", |finding| &finding.message)))
    }
}

/// A bare request is its DER.
impl Input for Vec<u8> {}

impl CsrInput for Vec<u8> {
    fn parse_csr(&self) -> Result<Submission<'_>, InputError> {
        Ok(Submission { der: Some(Cow::Borrowed(self)), ..Submission::default() })
    }
}

impl Input for StoredCsr {
    fn object(&self) -> Result<Option<Map<String, Value>>, InputError> {
        Ok(json!(self.object).as_object().cloned())
    }
}

impl CsrInput for StoredCsr {
    fn parse_csr(&self) -> Result<Submission<'_>, InputError> {
        let CertificateSigningRequest { metadata, spec, status } = &self.object;
        let unless_empty = |text: &String| (!text.is_empty()).then(|| text.clone());
        let manifest = ParsedManifest {
            api: Api::Stored,
            metadata: Metadata { name: unless_empty(&metadata.name), ..Metadata::default() },
            signer_name: Some(spec.signer_name.clone()),
            usages: Some(spec.usages.clone()),
            expiration_seconds: spec.expiration_seconds,
            username: unless_empty(&spec.username),
            groups: spec.groups.clone(),
            state: status.state(),
            conditions: status.conditions.clone(),
            is_from_cluster: true,
            findings: Vec::new(),
        };
        let (der, findings) = field::decode(&spec.request, self.diagnose);
        Ok(Submission { der: der.map(Cow::Owned), findings, manifest: Some(manifest) })
    }
}
