//! Which certificates log in as an admin of the whole cluster.

use alloc::format;
use alloc::vec::Vec;

use crate::crypto::Crypto;
use crate::error::InputError;
use crate::objects::{ClusterRoleBinding, Rbac};
use crate::read::read_certificates;
use crate::report::{Code, Finding};
use crate::rules::{CLIENT_AUTH, KUBEADM_ADMINS, MASTERS};
use crate::text::quoted;
use crate::trust::Identity;
use crate::x509::ParsedCertificate;
use crate::x509::chain::{self, End, Next};

/// Whom a cluster lets in, and makes an admin. The default knows only Kubernetes' and kubeadm's own groups.
#[derive(Clone, Debug, Default)]
pub struct Admins {
    bindings: Option<Vec<ClusterRoleBinding>>,
    client_cas: Option<Vec<ParsedCertificate>>,
}

impl Admins {
    /// The namespace and the name of the ConfigMap in which the API server publishes its `--client-ca-file`.
    pub const CLIENT_CA_CONFIG_MAP: [&str; 2] = ["kube-system", "extension-apiserver-authentication"];
    /// The key of that file in the ConfigMap.
    pub const CLIENT_CA_KEY: &str = "client-ca-file";

    /// Uses a cluster's bindings too.
    pub fn set_rbac(&mut self, rbac: &Rbac) {
        self.bindings = Some(rbac.admin_bindings().cloned().collect());
    }

    /// Counts a binding only for certificates from the API server's `--client-ca-file`.
    pub fn set_client_cas(&mut self, file: &[u8]) -> Result<(), InputError> {
        self.client_cas = Some(read_certificates(file, "client CA")?);
        Ok(())
    }

    /// `others` are the certificates that are kept with the leaf, and so would be presented with it.
    pub(super) fn judge(
        &self,
        leaf: &ParsedCertificate,
        others: &[ParsedCertificate],
        crypto: &dyn Crypto,
    ) -> Option<Finding> {
        if leaf.is_ca == Some(true) || !leaf.has_extended_usage(CLIENT_AUTH) {
            return None;
        }
        let Identity { user, groups, .. } = Identity::at_api_server(&leaf.subject).ok()?;
        let is_in = |group: &str| groups.iter().any(|name| name == group);
        let binding =
            self.bindings.iter().flatten().find(|binding| binding.binds(user.as_deref().unwrap_or_default(), &groups));
        let message = match binding {
            _ if is_in(MASTERS) => format!("the group {MASTERS} makes it an admin of any cluster that trusts its CA"),
            Some(binding) if self.may_let_in(leaf, others, crypto) => {
                format!("the ClusterRoleBinding {} makes it a cluster admin", quoted(binding.name()))
            }
            _ if is_in(KUBEADM_ADMINS) => {
                format!("the group {KUBEADM_ADMINS} makes it an admin of a kubeadm cluster that trusts its CA")
            }
            _ => return None,
        };
        let help = "keep it safe and its lifetime short, since a certificate cannot be revoked";
        Some(Code::SubjectPrivileged.warning("subject", message, help))
    }

    fn may_let_in(&self, leaf: &ParsedCertificate, others: &[ParsedCertificate], crypto: &dyn Crypto) -> bool {
        let Some(cas) = &self.client_cas else { return true };
        let end = chain::walk(leaf, &[cas, others], &mut |step| {
            if !step.child.is_signed_by(step.parent, crypto) {
                return Next::Skip;
            }
            if step.pool == 0 { Next::Stop } else { Next::Climb }
        });
        end != End::Finished
    }
}
