//! The kubelet's own certificates, which it keeps outside `/etc/kubernetes`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::config::text;
use super::folder::PkiFolder;
use super::layout::{KUBELET_CERT_DIR, KUBELET_SERVING_FILE};
use super::profile::Profile;
use crate::read::Slot;
use crate::report::{Help, Remedy};
use crate::rules::NODE_PREFIX;
use crate::settings::Settings;
use crate::x509::ParsedCertificate;

const CLIENT_FILE: &str = "kubelet-client-current.pem";
/// The kubelet serves this one if it does not request its own. It is self-signed unless someone has replaced it.
const STATIC_SERVING_FILE: &str = "kubelet.crt";

impl PkiFolder {
    /// The certificates that this node's kubelet may use, besides the one that `kubelet.conf` has or names.
    pub(super) fn kubelet_certificates(&self) -> Vec<String> {
        let Some(folder) = self.kubelet_cert_dir() else { return Vec::new() };
        let names = [CLIENT_FILE, KUBELET_SERVING_FILE, STATIC_SERVING_FILE];
        let mut paths = Vec::from(names.map(|name| format!("{folder}{name}")));
        paths.extend(self.configured_serving_certificate().filter(|path| !paths.contains(path)));
        let named = self.named_kubelet_client();
        paths.retain(|path| Some(path) != named.as_ref());
        paths
    }

    /// kubeadm puts the kubelet's configuration beside its folder of certificates.
    pub(super) fn kubelet_config(&self) -> Option<String> {
        Some(format!("{}config.yaml", self.kubelet_cert_dir()?.strip_suffix("pki/")?))
    }

    /// How to get a new certificate in place of the one at `path`, if that is one that a kubelet requests.
    pub(super) fn kubelet_renewal(&self, path: &str, cert: &ParsedCertificate) -> Option<Help> {
        let folder = self.kubelet_cert_dir()?;
        let signer = match path.strip_prefix(&folder) {
            Some(KUBELET_SERVING_FILE) => "kubelet-serving",
            Some(CLIENT_FILE) => "kubelet-client",
            _ if path == Profile::Kubelet.path() => "kubelet-client",
            _ => return None,
        };
        let node = cert.subject.common_name().strip_prefix(NODE_PREFIX)?.into();
        Some(Help::remedy(Remedy::RenewKubelet { signer, node, folder }, "have the kubelet's certificate issued again"))
    }

    /// The prefix of the kubelet's certificate files. It is empty or ends with a slash.
    fn kubelet_cert_dir(&self) -> Option<String> {
        let named = self.named_kubelet_client();
        let folder = named.as_deref().and_then(|path| path.strip_suffix(CLIENT_FILE));
        self.has(&Profile::Kubelet.path()).then(|| folder.map_or(format!("{KUBELET_CERT_DIR}/"), String::from))
    }

    /// The path of the client certificate that `kubelet.conf` refers to, unless it embeds one.
    pub(super) fn named_kubelet_client(&self) -> Option<String> {
        self.kubeconfig(Profile::Kubelet).ok()?.path(Slot::Certificate).map(String::from)
    }

    fn configured_serving_certificate(&self) -> Option<String> {
        let config = self.kubelet_config()?;
        let read = |file: &[u8]| {
            let settings = Settings::read(file, "the kubelet's configuration")?;
            settings.documents().next().map_or(Ok(None), |document| text(document, "tlsCertFile"))
        };
        let path = self.parse(&config, read).ok()?.filter(|path| !path.is_empty())?;
        Some(if path.starts_with('/') { path } else { config.replace("config.yaml", &path) })
    }
}
