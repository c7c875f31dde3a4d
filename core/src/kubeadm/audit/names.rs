//! Checking the names that a control plane's servers are reached by.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::IpAddr;

use crate::error::InputError;
use crate::kubeadm::folder::PkiFolder;
use crate::kubeadm::profile::Profile;
use crate::kubeadm::settings::{KubeadmConfig, SERVICE_NAMES};
use crate::report::{Code, Finding};
use crate::text::{listed, quoted, quoted_list};
use crate::trust::is_valid_for;
use crate::x509::{ParsedCertificate, uri};

pub(super) fn missing_names(
    folder: &PkiFolder,
    profile: Profile,
    leaf: &ParsedCertificate,
    settings: Option<&KubeadmConfig>,
) -> Result<Option<Finding>, InputError> {
    let names = &leaf.alt_names;
    let dialled = dialled_hosts(folder);
    let given = settings.map(|settings| settings.alt_names(profile)).transpose()?.unwrap_or_default();
    let mut wanted: Vec<String> = given.dns.into_iter().chain(given.ips.iter().map(ToString::to_string)).collect();
    let mut missing = Vec::new();
    match profile {
        Profile::ApiServer => {
            wanted.extend(SERVICE_NAMES.map(String::from));
            wanted.extend(node_name(folder).into_iter().chain(dialled.iter().cloned()));
            if settings.is_none() && !names.dns.iter().any(|name| name.starts_with("kubernetes.default.svc.")) {
                missing.push("the Service's name in the cluster's domain".into());
            }
            let may_be_service = |ip: &IpAddr| !ip.is_loopback() && !dialled.contains(&ip.to_string());
            if settings.is_none() && !names.ips.iter().any(may_be_service) {
                missing.push("the Service's IP address".into());
            }
        }
        Profile::EtcdServer | Profile::EtcdPeer => {
            wanted.extend(["localhost", "127.0.0.1"].map(String::from).into_iter().chain(node_name(folder)));
            let is_on_loopback = dialled.iter().all(|host| host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()));
            if settings.is_none() && !is_on_loopback && names.ips.iter().all(IpAddr::is_loopback) {
                missing.push("the node's IP address".into());
            }
        }
        _ => {}
    }
    wanted.sort_unstable();
    wanted.dedup();
    missing.extend(wanted.iter().filter(|host| !is_valid_for(names, host)).map(|host| quoted(host)));
    if missing.is_empty() {
        return Ok(None);
    }
    let mut message = format!("{} is not valid for {}", profile.name(), listed(missing));
    // The configuration may not have these, and a certificate made from it alone would lack them again.
    let mut unverifiable = dialled;
    unverifiable.retain(|host| profile == Profile::ApiServer && !is_valid_for(names, host));
    if !unverifiable.is_empty() {
        let hosts = quoted_list(&unverifiable);
        message += &format!("; a kubeconfig dials {hosts}, so if that is out of date, correct its server instead");
    }
    Ok(Some(Code::AltNameMissing.error(profile.path(), message, folder.recreate_help(profile, &unverifiable))))
}

/// Reads the name from the kubelet's certificate, because all etcd members may share one common name.
fn node_name(folder: &PkiFolder) -> Option<String> {
    Some(Profile::Kubelet.node_of(&folder.leaf_of(Profile::Kubelet)?.subject)?.into())
}

/// The hosts that the kubeconfigs expect in the API server's certificate.
fn dialled_hosts(folder: &PkiFolder) -> Vec<String> {
    let host = |profile: Profile| {
        let kubeconfig = folder.kubeconfig(profile).ok()?;
        let cluster = kubeconfig.entry("cluster").ok()?;
        let named = cluster["tls-server-name"].as_str().filter(|name| !name.is_empty());
        named.or_else(|| uri::host(cluster["server"].as_str()?)).map(String::from)
    };
    Profile::kubeconfigs().filter_map(host).collect::<BTreeSet<_>>().into_iter().collect()
}
