//! Finds grants that a policy's author probably did not intend. They are warnings, so that a stored policy still loads.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::CustomSigner;
use super::overlap::{Shape, common_value};
use super::pattern::{Kind, Pattern};
use super::pods::PodRules;
use super::requester::Requester;
use super::template::{Slot, Template};
use crate::report::{Code, Finding};
use crate::rules::builtin::{AUTHENTICATED, SERVICE_ACCOUNT_PREFIX};
use crate::rules::privilege::{allows_login, describe_user};
use crate::text::quoted;

const ADD_NAMESPACE: &str =
    "give {namespace} a label or a path segment of its own in the name, or serve only one namespace";

/// Returns one list of findings for each signer, in the same order.
pub(super) fn findings(signers: &[CustomSigner]) -> Vec<Vec<Finding>> {
    let approvals = Vec::from_iter(signers.iter().map(|issuer| approvals_of(issuer, signers)));
    let of_signer = |(index, signer): (usize, &CustomSigner)| {
        let mut findings = shared_patterns(signer);
        if let Some(rules) = &signer.pods {
            findings.extend(shared_templates(signer, rules));
            findings.extend(privileged_template(signer, rules));
        }
        findings.extend(self_renewal(index, signers, &approvals));
        findings
    };
    signers.iter().enumerate().map(of_signer).collect()
}

fn field(signer: &CustomSigner, key: &str) -> String {
    format!("signers[{}].{key}", signer.name)
}

/// Whoever may create pods in a namespace chooses every value but `{namespace}`, so only that keeps tenants apart.
fn shared_templates(signer: &CustomSigner, rules: &PodRules) -> Vec<Finding> {
    if !rules.spans_namespaces() {
        return Vec::new();
    }
    let warning = |template: &Template, problem: String, help: &str| {
        let key = match template.kind {
            Kind::Dns => "pods.dnsNames",
            Kind::Uri => "pods.uris",
            _ => "pods.commonName",
        };
        let message = format!("the signer {} serves several namespaces, but {problem}", signer.name);
        Code::PolicyNameShared.warning(field(signer, key), message, help)
    };
    let mut findings = Vec::new();
    let mut earlier: Vec<(&Template, Shape<'_>)> = Vec::new();
    for template in &rules.templates {
        let text = || quoted(&template.text);
        if !template.has(Slot::Namespace) {
            let problem =
                format!("its template {} has no {{namespace}}, so a pod of one may get the name of another's", text());
            findings.push(warning(template, problem, ADD_NAMESPACE));
        } else if !template.is_in_own_zone() {
            let shape = Shape::of(&template.text);
            let is_served = |namespace: &str| rules.serves_namespace(namespace);
            if let Some((other, _)) = earlier.iter().find(|(_, other)| shape.crosses_namespaces(other, &is_served)) {
                let problem =
                    format!("its templates {} and {} can give two of them one name", quoted(&other.text), text());
                let help = "put {namespace} in the same place in both, or end them with different zones";
                findings.push(warning(template, problem, help));
            }
            earlier.push((template, shape));
        }
    }
    findings
}

fn privileged_template(signer: &CustomSigner, rules: &PodRules) -> Option<Finding> {
    // A name with a placeholder is withheld if it is one of Kubernetes' own.
    let template = rules.templates.iter().find(|template| template.kind == Kind::Subject)?;
    let message = format!("the signer {} names pods so that {}", signer.name, describe_user(&template.text)?);
    Some(Code::SubjectPrivileged.warning(field(signer, "pods.commonName"), message, "give the pods another name"))
}

/// Returns each pattern for a CSR's names, with its key in the file.
fn patterns(signer: &CustomSigner) -> Vec<(&'static str, &Pattern)> {
    let lists = [
        ("commonNames", &signer.common_names),
        ("organizations", &signer.organizations),
        ("dnsNames", &signer.dns_names),
        ("uris", &signer.uris),
        ("emailAddresses", &signer.emails),
    ];
    let mut all = Vec::new();
    for (key, patterns) in lists {
        all.extend(patterns.iter().map(|pattern| (key, pattern)));
    }
    all
}

/// Finds patterns under which two callers can get the same name.
fn shared_patterns(signer: &CustomSigner) -> Vec<Finding> {
    let spans_namespaces = !approves_one_namespace(signer);
    let mut findings = Vec::new();
    for (key, pattern) in patterns(signer) {
        let (callers, help) = if pattern.runs_claim_together() {
            ("callers with different claims", "give each claim a label or a path segment of its own in the name")
        } else if spans_namespaces && Shape::of(&pattern.text).confuses_namespaces() {
            ("accounts of two namespaces", ADD_NAMESPACE)
        } else {
            continue;
        };
        let (name, text) = (&signer.name, quoted(&pattern.text));
        let message = format!("the signer {name} has the pattern {text}, under which {callers} can get one name");
        findings.push(Code::PolicyNameShared.warning(field(signer, key), message, help));
    }
    findings
}

fn approves_one_namespace(signer: &CustomSigner) -> bool {
    let users = signer.approved_users.iter().map(|user| user.text.strip_prefix(SERVICE_ACCOUNT_PREFIX));
    let groups = signer.approved_groups.iter().map(|group| group.text.strip_prefix("system:serviceaccounts:"));
    let mut namespaces = users.chain(groups).map(|rest| rest?.split(':').next());
    let Some(first) = namespaces.next().flatten() else { return false };
    !first.contains(['*', '{']) && namespaces.all(|other| other == Some(first))
}

/// A signer that approves the holders of some signer's certificates.
struct Approval<'a> {
    approver: usize,
    /// This is `group` or `user`.
    noun: &'static str,
    pattern: &'a Pattern,
}

fn approvals_of<'a>(issuer: &CustomSigner, signers: &'a [CustomSigner]) -> Vec<Approval<'a>> {
    // The API server logs nobody in without a common name.
    if issuer.common_names.iter().all(|name| name.text.is_empty()) || !issues_for_clients(issuer) {
        return Vec::new();
    }
    let is_issued =
        |issued: &[Pattern], approved: &Pattern| issued.iter().any(|issued| common_value(issued, approved).is_some());
    let approval = |(approver, signer): (usize, &'a CustomSigner)| {
        let group = signer
            .approved_groups
            .iter()
            .find(|group| group.matches(AUTHENTICATED, Requester::UNKNOWN) || is_issued(&issuer.organizations, group));
        let user = || signer.approved_users.iter().find(|user| is_issued(&issuer.common_names, user));
        let (noun, pattern) = group.map(|group| ("group", group)).or_else(|| Some(("user", user()?)))?;
        Some(Approval { approver, noun, pattern })
    };
    signers.iter().enumerate().filter_map(approval).collect()
}

fn issues_for_clients(signer: &CustomSigner) -> bool {
    allows_login(&[&signer.required_usages[..], &signer.optional_usages[..]].concat())
}

/// Follows a certificate's holder from signer to signer, and warns if that leads back to the first.
fn self_renewal(start: usize, signers: &[CustomSigner], approvals: &[Vec<Approval<'_>>]) -> Option<Finding> {
    let mut is_reached = vec![false; signers.len()];
    let mut waiting = vec![start];
    while let Some(issuer) = waiting.pop() {
        for Approval { approver, noun, pattern } in &approvals[issuer] {
            if *approver == start {
                let source = if issuer == start {
                    "its own certificates can have".into()
                } else {
                    format!("the holders of its certificates can get from {}", signers[issuer].name)
                };
                let message = format!(
                    "the signer {} approves the {noun} {}, which {source}, so they can be renewed for ever if the API server trusts the CA",
                    signers[start].name,
                    quoted(&pattern.text)
                );
                let help = "approve only users and groups that no certificate can have, such as those of your identity provider";
                let field = field(&signers[start], &format!("approve.{noun}s"));
                return Some(Code::PolicySelfRenewal.warning(field, message, help));
            }
            if !core::mem::replace(&mut is_reached[*approver], true) {
                waiting.push(*approver);
            }
        }
    }
    None
}
