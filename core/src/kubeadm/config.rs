//! Reading kubeadm's configuration, for the fields that certificates depend on.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::IpAddr;

use serde::de::{Deserialize, Deserializer, Error as _};

use super::profile::Profile;
use super::settings::{KubeadmConfig, split_hosts};
use crate::crypto::KeyType;
use crate::error::InputError;
use crate::settings::{Node, Settings};
use crate::text::quoted;
use crate::time::parse_duration;

impl KubeadmConfig {
    /// Reads a file with an `InitConfiguration`, a `ClusterConfiguration` or both. A `JoinConfiguration` needs a
    /// `ClusterConfiguration` beside it. The default key type is kubeadm's, RSA-2048.
    pub fn read(file: &[u8]) -> Result<Self, InputError> {
        let file = Settings::read(file, "the kubeadm configuration")?;
        let mut kinds = Vec::new();
        let mut settings = Self { key_type: KeyType::Rsa2048, ..Self::defaults() };
        for document in file.documents() {
            let kind = text(document, "kind")?.unwrap_or_default();
            match &*kind {
                "InitConfiguration" => settings.read_node(document, "localAPIEndpoint")?,
                "JoinConfiguration" => settings.read_node(document, "controlPlane.localAPIEndpoint")?,
                "ClusterConfiguration" => settings.read_cluster(document)?,
                _ => continue,
            }
            kinds.push(kind);
        }
        if kinds.is_empty() {
            return Err(InputError::call("the file holds no InitConfiguration or ClusterConfiguration of kubeadm"));
        }
        // The defaults are a new cluster's, and would give a joining API server the wrong names.
        if kinds.iter().all(|kind| kind == "JoinConfiguration") {
            return Err(InputError::call(
                "a JoinConfiguration does not tell the cluster's names: add the ClusterConfiguration from the ConfigMap kube-system/kubeadm-config",
            ));
        }
        Profile::ALL.into_iter().try_for_each(|profile| settings.alt_names(profile).map(drop))?;
        Ok(settings)
    }

    fn read_node(&mut self, document: Node<'_>, endpoint: &str) -> Result<(), InputError> {
        self.node = text(document, "nodeRegistration.name")?.unwrap_or_default().to_ascii_lowercase();
        self.advertise_address = text(document, &format!("{endpoint}.advertiseAddress"))?.unwrap_or_default();
        if let Some(port) = find(document, &format!("{endpoint}.bindPort"))?.filter(|port| port.json() != "0") {
            self.port = port.json().parse().map_err(|_| port.error("a port number belongs here"))?;
        }
        Ok(())
    }

    fn read_cluster(&mut self, document: Node<'_>) -> Result<(), InputError> {
        for (field, path) in [
            (&mut self.cluster_name, "clusterName"),
            (&mut self.dns_domain, "networking.dnsDomain"),
            (&mut self.service_subnet, "networking.serviceSubnet"),
        ] {
            if let Some(value) = text(document, path)? {
                *field = value;
            }
        }
        (self.ip_addresses, self.dns_names) = split_hosts(list(document, "apiServer.certSANs")?);
        self.local_etcd = match find(document, "etcd.external")? {
            Some(_) => None,
            None => Some([list(document, "etcd.local.serverCertSANs")?, list(document, "etcd.local.peerCertSANs")?]),
        };
        self.etcd_client_certificate = text(document, "etcd.external.certFile")?;
        self.certificates_dir = text(document, "certificatesDir")?;
        self.endpoint = parsed(document, "controlPlaneEndpoint", &endpoint)?;

        let duration = |text: &str| parse_duration(text).map_err(|error| error.to_string());
        self.duration = parsed(document, "certificateValidityPeriod", &duration)?;
        self.ca_duration = parsed(document, "caCertificateValidityPeriod", &duration)?;
        // A label such as `stable-1.30` names a release, but plain `stable` does not.
        let version = |text: &str| match text.trim_start_matches(|c: char| !c.is_ascii_digit()) {
            "" | "1" => Ok(self.kubernetes_version),
            numbers => numbers.parse().map_err(|error: InputError| error.to_string()),
        };
        self.kubernetes_version = parsed(document, "kubernetesVersion", &version)?.unwrap_or_default();
        if find(document, "featureGates.PublicKeysECDSA")?.is_some_and(|gate| gate.json() == "true") {
            self.key_type = KeyType::P256;
        }
        self.key_type = parsed(document, "encryptionAlgorithm", &key_type)?.unwrap_or(self.key_type);
        Ok(())
    }
}

fn key_type(algorithm: &str) -> Result<KeyType, String> {
    Ok(match algorithm {
        "RSA-2048" => KeyType::Rsa2048,
        "RSA-3072" => KeyType::Rsa3072,
        "RSA-4096" => KeyType::Rsa4096,
        "ECDSA-P256" => KeyType::P256,
        "ECDSA-P384" => KeyType::P384,
        _ => return Err(format!("kubeadm has no algorithm {}", quoted(algorithm))),
    })
}

fn endpoint(text: &str) -> Result<(String, Option<u16>), String> {
    match text.rsplit_once(':') {
        Some((host, port)) if text.parse::<IpAddr>().is_err() => {
            let port = port.parse().map_err(|_| format!("{} is not of the form HOST or HOST:PORT", quoted(text)))?;
            Ok((host.trim_matches(['[', ']']).into(), Some(port)))
        }
        _ => Ok((text.into(), None)),
    }
}

/// Follows a dotted path. A null or an empty string counts as absent.
fn find<'a>(document: Node<'a>, path: &str) -> Result<Option<Node<'a>>, InputError> {
    path.split('.').try_fold(Some(document), |node, key| {
        let child = node.map(|node| node.entry(key)).transpose()?.flatten();
        Ok(child.filter(|child| !child.is_null() && child.json() != "\"\""))
    })
}

fn parsed<T>(
    document: Node<'_>,
    path: &str,
    parse: &dyn Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, InputError> {
    find(document, path)?.map(|node| node.parse(parse)).transpose()
}

pub(super) fn text(document: Node<'_>, path: &str) -> Result<Option<String>, InputError> {
    parsed(document, path, &|text| Ok(text.into()))
}

fn list(document: Node<'_>, path: &str) -> Result<Vec<String>, InputError> {
    let items = find(document, path)?.map(Node::items).transpose()?.unwrap_or_default();
    items.into_iter().filter(|item| item.json() != "\"\"").map(|item| item.parse(&|text| Ok(text.into()))).collect()
}

impl<'de> Deserialize<'de> for KubeadmConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::read::File::deserialize(deserializer)?.parse(Self::read).map_err(D::Error::custom)
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(KubeadmConfig, "file");
