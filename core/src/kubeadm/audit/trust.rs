//! Checking that each certificate chains to its CA, and that each kubeconfig trusts the API server.

use alloc::format;

use super::Auditor;
use crate::kubeadm::folder::{expires_sooner, leads_to, shares_a_key};
use crate::kubeadm::plan::at_path;
use crate::kubeadm::profile::{CLUSTER_CA, Profile};
use crate::read::Kubeconfig;
use crate::report::{Code, Help, Remedy};
use crate::text::quoted;
use crate::trust::{cannot_load, dates, find_path, judge_links};
use crate::x509::ParsedCertificate;

impl Auditor<'_> {
    pub(super) fn check_issuer(&mut self, profile: Profile, chain: &[ParsedCertificate], renew: &Help) {
        let path = profile.path();
        let ca_path = profile.ca().certificate_path();
        let Ok(cas) = self.folder.certificates(&ca_path) else { return };
        let expires_first = |ca: &&&ParsedCertificate| ca.not_after < chain[0].not_after;
        let faults = |path: &[&ParsedCertificate]| path.iter().filter(expires_first).count();
        let issuers = match find_path(chain, &cas, &faults, self.crypto) {
            Ok(issuers) => issuers,
            Err(why) => {
                return self.error(Code::CaWrong, &path, format!("{profile} is not from {ca_path}: {why}"), renew);
            }
        };
        if let Some(ca) = issuers.iter().find(expires_first) {
            let message = format!("{profile} stops working with its CA at {}, before its own end", ca.not_after);
            self.warn(Code::OutlivesCa, &path, message, "renew or replace the CA before then");
        }
        // The last issuer is skipped, because it is in the CA's own file, which is checked separately.
        for intermediate in issuers.iter().rev().skip(1) {
            let name = format!("the intermediate {} of {profile}", intermediate.name());
            let help = "put the CA's current certificate in its place";
            self.audit.findings.extend(dates(intermediate, &path, &name, help, self.now));
        }
        self.audit.findings.extend(judge_links(&chain[0], &issuers).into_iter().map(|finding| at_path(&path, finding)));
    }

    /// The kubelets may have a CA of their own, so only an issuer with the cluster CA's name is reported.
    pub(super) fn check_kubelet_certificates(&mut self) {
        let ca_path = CLUSTER_CA.certificate_path();
        let cas = self.folder.certificates(&ca_path).unwrap_or_default();
        let Ok(client) = self.folder.chain_of(Profile::Kubelet) else { return };
        for path in self.folder.kubelet_certificates() {
            let Ok(chain) = self.folder.certificates(&path) else { continue };
            // The folder may be a copy, on a machine that is a node of another cluster.
            let is_this_nodes = chain[0].subject.common_name() == client[0].subject.common_name();
            let names_cluster_ca = cas.iter().any(|ca| ca.raw_subject == chain[0].raw_issuer);
            if is_this_nodes && names_cluster_ca && !leads_to(&chain, &cas, self.crypto) {
                let message = format!("the kubelet's {} is from a CA that {ca_path} does not have", quoted(&path));
                let help = self.folder.kubelet_renewal(&path, &chain[0]).unwrap_or("have it issued again".into());
                self.error(Code::CaWrong, &path, message, help);
            }
        }
    }

    pub(super) fn check_kubeconfig(&mut self, profile: Profile, kubeconfig: &Kubeconfig, renew: &Help) {
        let path = profile.path();
        for problem in kubeconfig.why_kubectl_refuses() {
            self.add(cannot_load(&path, profile.as_str(), &problem));
        }
        let ca_path = CLUSTER_CA.certificate_path();
        let Ok(cas) = self.folder.certificates(&ca_path) else { return };
        let cluster = kubeconfig.entry("context").ok().and_then(|context| context["cluster"].as_str());
        let remedy = Remedy::EmbedCa(cluster.unwrap_or("kubernetes").into());
        let help = &Help::remedy(remedy, format!("put {ca_path} into its certificate-authority-data"));
        let trusted = match self.folder.server_cas_of(profile) {
            Ok(trusted) => trusted,
            Err(error) => return self.add(at_path(&path, error.into_finding(help))),
        };

        if !shares_a_key(&trusted, &cas) {
            let message = format!("{profile} trusts another CA than {ca_path} for the API server");
            return self.error(Code::CaWrong, &path, message, help);
        }
        let server = self.folder.chain_of(Profile::ApiServer).unwrap_or_default();
        if !server.is_empty() && leads_to(&server, &cas, self.crypto) && !leads_to(&server, &trusted, self.crypto) {
            let message = format!("{profile} does not trust the CA that has signed {}", Profile::ApiServer.path());
            self.error(Code::CaWrong, &path, message, help);
        }
        if expires_sooner(&trusted, &cas) {
            let copy = format!("the copy of the CA in {profile}");
            let newest = trusted.iter().max_by_key(|ca| ca.not_after);
            self.audit.findings.extend(newest.and_then(|ca| dates(ca, &path, &copy, renew, self.now)));
        }
        let is_related = |cert: &ParsedCertificate, other: &ParsedCertificate| {
            cert.raw_key == other.raw_key
                || cert.is_signed_by(other, self.crypto)
                || other.is_signed_by(cert, self.crypto)
        };
        if let Some(withdrawn) = trusted.iter().find(|cert| !cas.iter().any(|other| is_related(cert, other))) {
            let message = format!("{profile} also trusts the CA {}, which {ca_path} does not have", withdrawn.name());
            self.warn(Code::CaWithdrawn, &path, message, help);
        }
    }
}
