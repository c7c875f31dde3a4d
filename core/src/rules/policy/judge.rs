//! A custom signer's rules. Each broken rule gives a finding that shows what is allowed.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::pattern::{Pattern, is_reserved};
use super::pattern_list::PatternList;
use super::requester::Requester;
use super::{CustomSigner, rsa_bits};
use crate::report::{Code, Finding, Help};
use crate::rules::advice::{ASK_FOR_DEFAULTS, Objection, set_usages};
use crate::rules::builtin::DIGITAL_SIGNATURE;
use crate::rules::names::{is_plain_dns_name_or_wildcard, is_plain_email, is_plain_text, is_plain_uri};
use crate::text::{listed, printable, quoted, quoted_list};
use crate::x509::{Csr, Usages};

/// One kind of name: what the policy allows, and what the request has.
struct Rule<'a> {
    code: Code,
    field: &'static str,
    noun: &'static str,
    patterns: &'a PatternList,
    is_well_formed: fn(&str) -> bool,
    values: Vec<&'a str>,
}

impl Rule<'_> {
    fn refused(&self, requester: Requester<'_>) -> Vec<&str> {
        let is_allowed = |value: &str| (self.is_well_formed)(value) && self.patterns.matches(value, requester);
        self.values.iter().copied().filter(|value| !is_allowed(value)).collect()
    }

    fn uses_username(&self) -> bool {
        self.patterns.iter().any(Pattern::uses_username)
    }

    fn uses_claims(&self) -> bool {
        self.patterns.iter().any(Pattern::uses_claims)
    }
}

impl CustomSigner {
    pub(crate) fn default_usages(&self) -> Vec<String> {
        let signature = self
            .optional_usages
            .iter()
            .filter(|usage| *usage == DIGITAL_SIGNATURE && !self.required_usages.contains(usage));
        signature.take(1).chain(&self.required_usages).cloned().collect()
    }

    /// Without a request, only the usages are judged.
    pub(in crate::rules) fn objections(
        &self,
        csr: Option<&Csr<'_>>,
        usages: &[&str],
        requester: Requester<'_>,
    ) -> Vec<Objection> {
        if self.pods.is_some() && self.common_names.is_empty() {
            let message = format!("the signer {} issues only for PodCertificateRequests", self.name);
            let help = "mount a podCertificate volume for it, or give it commonNames in the policy";
            return [Code::PolicyPodsOnly.error("spec.signerName", message, help).into()].into();
        }
        let mut findings = csr.map(|csr| self.request_findings(csr, requester)).unwrap_or_default();
        findings.extend(self.check_usages(usages));
        findings.into_iter().map(Objection::from).collect()
    }

    /// Whether the request has a name that only a placeholder for the requester's user name could allow.
    pub(crate) fn needs_requester(&self, csr: &Csr<'_>, requester: Requester<'_>) -> bool {
        let anonymous = requester.without_username();
        self.rules(csr).iter().any(|rule| rule.uses_username() && !rule.refused(anonymous).is_empty())
    }

    /// Whether the call has no claims, and the request has a name that only a claim could allow.
    pub(crate) fn lacks_claims(&self, csr: &Csr<'_>, requester: Requester<'_>) -> bool {
        !requester.has_claims()
            && self.rules(csr).iter().any(|rule| rule.uses_claims() && !rule.refused(requester).is_empty())
    }

    /// Whether a certificate may have this usage.
    pub(in crate::rules) fn allows_usage(&self, usage: &str) -> bool {
        self.required_usages.iter().chain(&self.optional_usages).any(|listed| listed == usage)
    }

    fn request_findings(&self, csr: &Csr<'_>, requester: Requester<'_>) -> Vec<Finding> {
        let [common_name, organizations, dns_names, uris, emails] =
            self.rules(csr).map(|rule| self.check_names(&rule, requester));
        let findings = [
            common_name,
            organizations,
            self.check_attributes(csr),
            dns_names,
            self.check_addresses(csr),
            uris,
            emails,
            self.check_other_names(csr),
            csr.key.as_ref().ok().and_then(|key| self.check_key_type(&key.type_name(), "ask for")),
        ];
        findings.into_iter().flatten().collect()
    }

    fn rules<'a>(&'a self, csr: &'a Csr<'_>) -> [Rule<'a>; 5] {
        let borrowed = |names: &'a [String]| names.iter().map(String::as_str).collect();
        [
            Rule {
                code: Code::PolicyCommonName,
                field: "subject.commonName",
                noun: "common name",
                patterns: &self.common_names,
                is_well_formed: is_plain_text,
                values: [csr.subject.common_name()].into(),
            },
            Rule {
                code: Code::PolicyOrganization,
                field: "subject.organizations",
                noun: "organization",
                patterns: &self.organizations,
                is_well_formed: is_plain_text,
                values: csr.subject.organizations().collect(),
            },
            Rule {
                code: Code::PolicyDnsName,
                field: "subjectAltName.dnsNames",
                noun: "DNS name",
                patterns: &self.dns_names,
                is_well_formed: is_plain_dns_name_or_wildcard,
                values: borrowed(&csr.alt_names.dns),
            },
            Rule {
                code: Code::PolicyUri,
                field: "subjectAltName.uris",
                noun: "URI",
                patterns: &self.uris,
                is_well_formed: is_plain_uri,
                values: borrowed(&csr.alt_names.uris),
            },
            Rule {
                code: Code::PolicyEmailAddress,
                field: "subjectAltName.emailAddresses",
                noun: "email address",
                patterns: &self.emails,
                is_well_formed: is_plain_email,
                values: borrowed(&csr.alt_names.emails),
            },
        ]
    }

    fn check_names(&self, rule: &Rule<'_>, requester: Requester<'_>) -> Option<Finding> {
        let refused = rule.refused(requester);
        let first = *refused.first()?;
        let needs_requester = requester.username.is_none() && rule.uses_username();
        let needs_claims = !requester.has_claims() && rule.uses_claims();
        let missing_claim = rule.patterns.iter().find_map(|pattern| pattern.missing_claim(requester));
        let claim_note = missing_claim.map(|name| format!("; the call gives no usable claim {}", quoted(name)));
        let note = if rule.patterns.is_empty() {
            ""
        } else if !(rule.is_well_formed)(first) {
            "; no pattern allows a malformed name, a control character, an outer space, a dot segment or an escape"
        } else if first.starts_with("*.") && !is_reserved(first) {
            r"; a wildcard must be spelt out in the policy, as in '\*.example.com'"
        } else if is_reserved(first) {
            "; a name of Kubernetes' own must be spelt out in the policy"
        } else if needs_requester {
            "; a placeholder matches only if the call names the requester"
        } else if needs_claims {
            "; a placeholder matches only if the call gives the claims"
        } else if rule.patterns.iter().any(|pattern| pattern.is_unfit_for_host(requester)) {
            "; in a host name, a user's name, an account's name or a claim with a dot or a capital matches nothing"
        } else if rule.code == Code::PolicyUri && rule.patterns.iter().any(|each| each.filled(requester) == first) {
            "; in a URI, a placeholder's value must stay within the host or one path segment"
        } else {
            claim_note.as_deref().unwrap_or_default()
        };
        let allowed = rule.patterns.iter().map(|pattern| quoted(&pattern.filled(requester)));
        let advice = use_only(allowed.collect()) + note;
        let help = match (needs_requester, needs_claims) {
            (true, _) => Help::option("requester", advice),
            (_, true) => Help::option("claims", advice),
            _ => advice.into(),
        };
        Some(rule.code.error(rule.field, self.refusal(rule.noun, &quoted_list(refused)), help))
    }

    fn check_attributes(&self, csr: &Csr<'_>) -> Option<Finding> {
        let others = csr.subject.attributes.iter().filter(|attribute| attribute.kind != "CN" && attribute.kind != "O");
        let refused: Vec<String> =
            others.map(|attribute| format!("{}={}", attribute.kind, quoted(&attribute.value))).collect();
        (!refused.is_empty()).then(|| {
            let help = use_only(["CN".into(), "O".into()].into());
            Code::PolicySubject.error("subject", self.refusal("subject attribute", &listed(refused)), help)
        })
    }

    fn check_addresses(&self, csr: &Csr<'_>) -> Option<Finding> {
        let outside =
            csr.alt_names.ips.iter().filter(|address| !self.ip_ranges.iter().any(|range| range.contains(*address)));
        let refused: Vec<String> = outside.map(ToString::to_string).collect();
        (!refused.is_empty()).then(|| {
            let message = self.refusal("IP address", &listed(refused));
            let help = use_only(self.ip_ranges.iter().map(ToString::to_string).collect());
            Code::PolicyIpAddress.error("subjectAltName.ipAddresses", message, help)
        })
    }

    fn check_other_names(&self, csr: &Csr<'_>) -> Option<Finding> {
        let kinds = &csr.alt_names.dropped;
        (!kinds.is_empty()).then(|| {
            let message = self.refusal("kind of name", &quoted_list(kinds));
            Code::PolicyOtherName.error("subjectAltName", message, use_only(Vec::new()))
        })
    }

    /// `advice` starts the help, and the allowed key types end it.
    pub(in crate::rules) fn check_key_type(&self, found: &str, advice: &str) -> Option<Finding> {
        let allows = |listed: &String| {
            listed == found || rsa_bits(listed).zip(rsa_bits(found)).is_some_and(|(least, bits)| bits >= least)
        };
        (!self.keys.iter().any(allows)).then(|| {
            let help = format!("{advice} only what the policy allows: {}", listed(self.keys.clone()));
            Code::PolicyKey.error("key", self.refusal("key type", &printable(found)), help)
        })
    }

    pub(crate) fn check_usages(&self, usages: &[&str]) -> Option<Finding> {
        let fits = usages.iter().all(|usage| self.allows_usage(usage))
            && self.required_usages.iter().all(|usage| usages.contains(&usage.as_str()));
        let wanted = self.wanted_purposes(usages);
        let message = if !fits {
            format!(
                "the signer {} requires the usages {} and also allows {}, but this request has {}",
                self.name,
                quoted_list(&self.required_usages),
                quoted_list(&self.optional_usages),
                quoted_list(usages)
            )
        } else if !wanted.is_empty() {
            format!(
                "the signer {} needs one of the usages {}, since a certificate with none is good for every purpose",
                self.name,
                quoted_list(wanted)
            )
        } else {
            return None;
        };
        Some(Code::PolicyUsages.error("spec.usages", message, self.usage_help()))
    }

    /// Returns the purposes of which the request must add one, since a certificate with none is good for all.
    fn wanted_purposes<T: AsRef<str>>(&self, asked: &[T]) -> Vec<&String> {
        let is_purpose = |usage: &str| Usages::from_names(&[usage]).purposes().next().is_some();
        if asked.iter().any(|usage| is_purpose(usage.as_ref()))
            || self.optional_usages.iter().any(|usage| usage == "any")
        {
            return Vec::new();
        }
        self.optional_usages.iter().filter(|usage| is_purpose(usage)).collect()
    }

    fn usage_help(&self) -> Help {
        let mut usages = self.default_usages();
        let Some(&purpose) = self.wanted_purposes(&usages).first() else {
            return set_usages(ASK_FOR_DEFAULTS, &usages);
        };
        usages.push(purpose.clone());
        set_usages("ask for what the certificate is for, as in", &usages)
    }

    fn refusal(&self, noun: &str, refused: &str) -> String {
        format!("the signer {} does not allow the {noun} {refused}", self.name)
    }
}

fn use_only(allowed: Vec<String>) -> String {
    if allowed.is_empty() {
        "leave it out: the policy allows none".into()
    } else {
        format!("ask for only what the policy allows: {}", listed(allowed))
    }
}
