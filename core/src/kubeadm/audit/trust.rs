//! Whether each certificate leads to its CA, and each kubeconfig to the API server.

use alloc::format;
use alloc::string::String;

use super::Auditor;
use crate::kubeadm::folder::{ends_sooner, shares_a_key};
use crate::kubeadm::profile::{CLUSTER_CA, Profile};
use crate::read::{Kubeconfig, Slot, read_certificates};
use crate::report::{Code, Finding, Help, Remedy};
use crate::text::quoted;
use crate::trust::{cannot_load, dates, find_path, judge_links};
use crate::x509::ParsedCertificate;

impl Auditor<'_> {
    pub(super) fn issuer(&mut self, profile: Profile, chain: &[ParsedCertificate], renew: &Help) {
        let path = profile.path();
        let name = profile.name();
        let ca_path = profile.ca().certificate_path();
        let Ok(cas) = self.folder.certificates(&ca_path) else { return };
        let ends_first = |ca: &&&ParsedCertificate| ca.not_after < chain[0].not_after;
        let above = match find_path(chain, &cas, &|path| path.iter().filter(ends_first).count()) {
            Ok(above) => above,
            Err(reason) => {
                return self.add(Code::CaWrong.error(path, format!("{name} is not from {ca_path}: {reason}"), renew));
            }
        };
        if let Some(ca) = above.iter().find(ends_first) {
            let message = format!("{name} stops working with its CA at {}, before its own end", ca.not_after);
            self.add(Code::OutlivesCa.warning(path.clone(), message, "renew or replace the CA before then"));
        }
        // The last is in the CA's own file, which has findings of its own.
        for intermediate in above.iter().rev().skip(1) {
            let name = format!("the intermediate {} of {name}", intermediate.name());
            let help = "put the CA's current certificate in its place";
            self.audit.findings.extend(dates(intermediate, &path, &name, help, self.now));
        }
        let voided = judge_links(&chain[0], &above).into_iter();
        self.audit.findings.extend(voided.map(|finding| Finding { field: path.clone().into(), ..finding }));
    }

    /// The kubelets may have a CA of their own, so only an issuer with the cluster CA's name is a fault.
    pub(super) fn kubelet_certificates(&mut self) {
        let ca_path = CLUSTER_CA.certificate_path();
        let cas = self.folder.certificates(&ca_path).unwrap_or_default();
        let Ok(client) = self.folder.chain_of(Profile::Kubelet) else { return };
        for path in self.folder.kubelet_certificates() {
            let Ok(chain) = self.folder.certificates(&path) else { continue };
            // The folder may be a copy, on a machine that is a node of another cluster.
            let is_this_nodes = chain[0].subject.common_name() == client[0].subject.common_name();
            if is_this_nodes
                && cas.iter().any(|ca| ca.raw_subject == chain[0].raw_issuer)
                && find_path(&chain, &cas, &|_| 0).is_err()
            {
                let message = format!("the kubelet's {} is from a CA that {ca_path} does not have", quoted(&path));
                let help = self.folder.kubelet_renewal(&path, &chain[0]).unwrap_or("have it issued again".into());
                self.add(Code::CaWrong.error(path, message, help));
            }
        }
    }

    pub(super) fn kubeconfig(&mut self, profile: Profile, kubeconfig: &Kubeconfig, renew: &Help) {
        let path = profile.path();
        let name = profile.name();
        for fault in kubeconfig.why_kubectl_refuses() {
            self.add(cannot_load(&path, name, &fault));
        }
        let ca_path = CLUSTER_CA.certificate_path();
        let Ok(cas) = self.folder.certificates(&ca_path) else { return };
        let cluster = kubeconfig.entry("context").ok().and_then(|context| context["cluster"].as_str());
        let remedy = Remedy::EmbedCa(cluster.unwrap_or("kubernetes").into());
        let help = &Help::remedy(remedy, format!("put {ca_path} into its certificate-authority-data"));
        let trusted = match self.folder.part_of(profile, Slot::ServerCa, |file| read_certificates(file, "CA")) {
            Ok(trusted) => trusted,
            Err(lack) => return self.add(Finding { field: path.into(), ..lack.into_finding(help) }),
        };

        if !shares_a_key(&trusted, &cas) {
            let message = format!("{name} trusts another CA than {ca_path} for the API server");
            return self.add(Code::CaWrong.error(path, message, help));
        }
        let server = self.folder.chain_of(Profile::ApiServer).unwrap_or_default();
        let vouches = |cas: &[ParsedCertificate]| !server.is_empty() && find_path(&server, cas, &|_| 0).is_ok();
        if vouches(&cas) && !vouches(&trusted) {
            let message = format!("{name} does not trust the CA that has signed {}", Profile::ApiServer.path());
            self.add(Code::CaWrong.error(path.clone(), message, help));
        }
        if ends_sooner(&trusted, &cas) {
            let copy = format!("the copy of the CA in {name}");
            let newest = trusted.iter().max_by_key(|ca| ca.not_after);
            self.audit.findings.extend(newest.and_then(|ca| dates(ca, &path, &copy, renew, self.now)));
        }
        let is_kin = |one: &ParsedCertificate, other: &ParsedCertificate| {
            one.raw_key == other.raw_key || one.is_signed_by(other, self.crypto) || other.is_signed_by(one, self.crypto)
        };
        if let Some(gone) = trusted.iter().find(|one| !cas.iter().any(|other| is_kin(one, other))) {
            let message = format!("{name} also trusts the CA {}, which {ca_path} does not have", gone.name());
            self.add(Code::CaWithdrawn.warning(String::from(&path), message, help));
        }
    }
}
