//! The finding codes.

use crate::words::words;

words! {
    /// A stable name for the kind of problem that a finding is about.
    #[allow(missing_docs)]
    #[cfg_attr(feature = "schema", schemars(rename = "FindingCode"))]
    Code {
        RequestMissing = "request-missing",
        RequestPlaceholder = "request-placeholder",
        RequestNotBase64 = "request-not-base64",
        Base64Wrapped = "base64-wrapped",
        Base64Twice = "base64-twice",
        RequestNotPem = "request-not-pem",
        RequestTooLarge = "request-too-large",
        PrivateKey = "private-key",
        RequestMalformed = "request-malformed",
        SubjectMalformed = "subject-malformed",
        AltNameMalformed = "alt-name-malformed",
        ExtensionMalformed = "extension-malformed",
        KeyUnsupported = "key-unsupported",
        SignatureUnsupported = "signature-unsupported",
        SignatureInvalid = "signature-invalid",
        ApiVersion = "api-version",
        ApiRemoved = "api-removed",
        FieldType = "field-type",
        FieldUnknown = "field-unknown",
        MetadataInvalid = "metadata-invalid",
        UsagesMissing = "usages-missing",
        UsageUnknown = "usage-unknown",
        UsageDuplicate = "usage-duplicate",
        ExpirationInvalid = "expiration-invalid",
        SignerMissing = "signer-missing",
        SignerMalformed = "signer-malformed",
        SignerLegacy = "signer-legacy",
        SubjectMasters = "subject-masters",
        SubjectOrganization = "subject-organization",
        SubjectCommonName = "subject-common-name",
        AltNameRequired = "alt-name-required",
        AltNameForbidden = "alt-name-forbidden",
        UsagesMismatch = "usages-mismatch",
        UriUnissuable = "uri-unissuable",
        SignerUnknown = "signer-unknown",
        SignerNotServed = "signer-not-served",
        NotWaiting = "not-waiting",
        RequestDenied = "request-denied",
        RequestFailed = "request-failed",
        ApprovedUnsigned = "approved-unsigned",
        NoApprover = "no-approver",
        PolicyCommonName = "policy-common-name",
        PolicyOrganization = "policy-organization",
        PolicySubject = "policy-subject",
        PolicyDnsName = "policy-dns-name",
        PolicyIpAddress = "policy-ip-address",
        PolicyUri = "policy-uri",
        PolicyEmailAddress = "policy-email-address",
        PolicyOtherName = "policy-other-name",
        PolicyKey = "policy-key",
        PolicyUsages = "policy-usages",
        PolicyPodsOnly = "policy-pods-only",
        PolicyNameShared = "policy-name-shared",
        PolicySelfRenewal = "policy-self-renewal",
        PodRequestInvalid = "pod-request-invalid",
        PodMissing = "pod-missing",
        PodMismatch = "pod-mismatch",
        PodEnded = "pod-ended",
        StubNotEmpty = "stub-not-empty",
        AnnotationUnknown = "annotation-unknown",
        PolicyServiceAccount = "policy-service-account",
        PodNameless = "pod-nameless",
        PodNamesTooMany = "pod-names-too-many",
        ServiceMissing = "service-missing",
        NameWithheld = "name-withheld",
        KeyWeak = "key-weak",
        SignatureWeak = "signature-weak",
        NodeNameEmpty = "node-name-empty",
        UserNameEmpty = "user-name-empty",
        SubjectDropped = "subject-dropped",
        SubjectInvisible = "subject-invisible",
        SubjectPrivileged = "subject-privileged",
        UsagesUnlimited = "usages-unlimited",
        AltNameDropped = "alt-name-dropped",
        DnsNameUnusable = "dns-name-unusable",
        UriRewritten = "uri-rewritten",
        ExtensionIgnored = "extension-ignored",
        RequesterMismatch = "requester-mismatch",
        ServiceAsNode = "service-as-node",
        ReleaseUnknown = "release-unknown",
        DependsOnGo = "depends-on-go",
        LifetimeIgnored = "lifetime-ignored",
        LifetimeCapped = "lifetime-capped",
        LifetimeCutByCa = "lifetime-cut-by-ca",
        CaKeyIdMissing = "ca-key-id-missing",
        CaNotYetValid = "ca-not-yet-valid",
        CaNameConstraint = "ca-name-constraint",
        CertificateExpired = "certificate-expired",
        CertificateNotYetValid = "certificate-not-yet-valid",
        CertificateMalformed = "certificate-malformed",
        CertificateRevoked = "certificate-revoked",
        CaWrong = "ca-wrong",
        CertificateUsages = "certificate-usages",
        SubjectUnfit = "subject-unfit",
        AltNameMissing = "alt-name-missing",
        CommonNameNotAllowed = "common-name-not-allowed",
        HostnameNotAllowed = "hostname-not-allowed",
        HostnameUnchecked = "hostname-unchecked",
        SourceIpMismatch = "source-ip-mismatch",
        SourceIpNeedsDns = "source-ip-needs-dns",
        SourceIpUnchecked = "source-ip-unchecked",
        PolicyUnchecked = "certificate-policy-unchecked",
        CrlFormat = "crl-format",
        CrlUnread = "crl-unread",
        SerialAmbiguous = "serial-ambiguous",
        BundleSkipped = "bundle-skipped",
        BundleUnchanged = "bundle-unchanged",
        BundleStillTrusts = "bundle-still-trusts",
        CertificateExpiring = "certificate-expiring",
        FileMissing = "file-missing",
        FileUnreadable = "file-unreadable",
        FileEncoding = "file-encoding",
        FileInTheWay = "file-in-the-way",
        KeyMismatch = "key-mismatch",
        OutlivesCa = "outlives-ca",
        PermissionsLoose = "permissions-loose",
        CaShared = "ca-shared",
        CaOrder = "ca-order",
        CaUnsignable = "ca-unsignable",
        CaWithdrawn = "ca-withdrawn",
        KeyCreated = "key-created",
        CaExternal = "ca-external",
        CaInUse = "ca-in-use",
        RotationInterrupted = "rotation-interrupted",
        RestartPending = "restart-pending",
        TemplateUnmet = "template-unmet",
        RenewalDue = "renewal-due",
        CaSuperseded = "ca-superseded",
    }
}

impl Code {
    /// Whether the certificate itself is unusable or about to expire, as opposed to its names, key, CA or file.
    #[doc(hidden)]
    pub fn is_about_certificate(self) -> bool {
        matches!(
            self,
            Self::CertificateExpired
                | Self::CertificateExpiring
                | Self::CertificateNotYetValid
                | Self::CertificateMalformed
                | Self::CertificateRevoked
                | Self::CertificateUsages
        )
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::Code;

    #[test]
    fn the_manual_lists_exactly_these_codes() {
        let page = std::fs::read_to_string("../docs/findings.md").unwrap();
        let listed: Vec<&str> = page.lines().filter_map(|row| row.strip_prefix("| `")?.split('`').next()).collect();
        assert_eq!(listed, Vec::from_iter(Code::ALL.iter().map(|code| code.as_str())));
    }
}
