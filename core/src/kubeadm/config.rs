//! kubeadm's configuration: reading the fields that certificates depend on, and the names that follow from them.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use alloc::{format, vec};
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use ipnet::{IpAdd, IpNet};
use serde::de::{Deserialize, Deserializer, Error as _};

use super::layout;
use super::profile::Profile;
use crate::crypto::KeyType;
use crate::enroll::Template;
use crate::error::InputError;
use crate::release::KubernetesVersion;
use crate::rules::is_host_name;
use crate::settings::{Node, Settings};
use crate::text::quoted;
use crate::time::parse_duration;
use crate::x509::AltNames;

pub(super) const SERVICE_NAMES: [&str; 3] = ["kubernetes", "kubernetes.default", "kubernetes.default.svc"];

/// What kubeadm's configuration says of one control-plane node's certificates.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeadmConfig {
    pub(super) node: String,
    pub(super) advertise_address: String,
    pub(super) dns_names: Vec<String>,
    pub(super) ip_addresses: Vec<String>,
    pub(super) key_type: KeyType,
    pub(super) kubernetes_version: KubernetesVersion,
    pub(super) duration: Option<Duration>,
    pub(super) ca_duration: Option<Duration>,
    pub(super) port: u16,
    pub(super) cluster_name: String,
    /// The host of `controlPlaneEndpoint`, and its port if it names one.
    pub(super) endpoint: Option<(String, Option<u16>)>,
    pub(super) dns_domain: String,
    pub(super) service_subnet: String,
    /// The extra hosts of etcd's server and peer certificates. It is `None` if etcd is external.
    pub(super) local_etcd: Option<[Vec<String>; 2]>,
    pub(super) etcd_client_certificate: Option<String>,
    pub(super) certificates_dir: Option<String>,
}

impl KubeadmConfig {
    /// Where the certificates are, if the configuration says so.
    pub fn certificates_dir(&self) -> Option<&str> {
        self.certificates_dir.as_deref()
    }

    /// The file with the API server's certificate for an external etcd.
    pub fn etcd_client_certificate(&self) -> Option<&str> {
        self.etcd_client_certificate.as_deref()
    }

    /// The file that a check must also read, because the configuration names it outside `/etc/kubernetes`.
    #[doc(hidden)]
    pub fn external_path(&self) -> Option<&str> {
        self.etcd_client_certificate().filter(|path| !path.starts_with(&format!("{}/", layout::ROOT)))
    }

    /// kubeadm's defaults, except for the key type, which is csrkit's.
    pub(super) fn defaults() -> Self {
        Self {
            node: String::new(),
            advertise_address: String::new(),
            dns_names: Vec::new(),
            ip_addresses: Vec::new(),
            key_type: KeyType::default(),
            kubernetes_version: KubernetesVersion::default(),
            duration: None,
            ca_duration: None,
            port: 6443,
            cluster_name: "kubernetes".into(),
            endpoint: None,
            dns_domain: "cluster.local".into(),
            service_subnet: "10.96.0.0/12".into(),
            local_etcd: Some(Default::default()),
            etcd_client_certificate: None,
            certificates_dir: None,
        }
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        if self.node.is_empty() {
            let message = "the node's name is needed, in the call or as nodeRegistration.name in the configuration";
            return Err(InputError::missing("node", message));
        }
        if self.advertise_address.is_empty() {
            let message = "the node's address is needed, in the call or as localAPIEndpoint.advertiseAddress in the configuration";
            return Err(InputError::missing("advertiseAddress", message));
        }
        Template::node(&self.node)?;
        self.address()?;
        Profile::all().try_for_each(|profile| self.alt_names(profile).map(drop))
    }

    /// The names that kubeadm gives the profile. The node's name and address are left out if they are not set.
    pub(super) fn alt_names(&self, profile: Profile) -> Result<AltNames, InputError> {
        // With 0.0.0.0, kubeadm picks one of the machine's addresses, which the core cannot know.
        let mut hosts = vec![self.node.clone(), self.address().map(|ip| ip.to_string()).unwrap_or_default()];
        match (profile, &self.local_etcd) {
            (Profile::ApiServer, _) => {
                hosts.insert(0, self.service_address()?.to_string());
                hosts.push(format!("{}.{}", SERVICE_NAMES[2], self.dns_domain));
                hosts.extend(SERVICE_NAMES.map(String::from));
                hosts.extend(self.endpoint.iter().map(|(host, _)| host.clone()));
            }
            (Profile::EtcdServer | Profile::EtcdPeer, Some([server, peer])) => {
                hosts.extend(["localhost", "127.0.0.1", "::1"].map(String::from));
                hosts.extend_from_slice(if profile == Profile::EtcdPeer { peer } else { server });
            }
            _ => return Ok(AltNames::default()),
        }
        let (mut ips, mut dns) = split_hosts(hosts.into_iter().filter(|host| !host.is_empty()));
        if profile == Profile::ApiServer {
            dns = [&self.dns_names[..], &dns].concat();
            ips.extend_from_slice(&self.ip_addresses);
        }
        let mut template = host_template(dns, ips).map_err(InputError::call)?;
        template.dns_names.sort_unstable();
        template.alt_names()
    }

    /// The URL in the profile's kubeconfig. Admins use the control plane's endpoint, and components their own node.
    pub(super) fn server_url(&self, profile: Profile) -> String {
        let (host, port) = match (profile, &self.endpoint) {
            (Profile::Admin | Profile::SuperAdmin, Some((host, port))) => (host, port.unwrap_or(self.port)),
            _ => (&self.advertise_address, self.port),
        };
        match host.parse() {
            Ok(address) => format!("https://{}", SocketAddr::new(address, port)),
            Err(_) => format!("https://{host}:{port}"),
        }
    }

    fn address(&self) -> Result<IpAddr, InputError> {
        let address = self.advertise_address.parse().ok().filter(|address: &IpAddr| !address.is_unspecified());
        let message = format!("{} is no IP address to advertise", quoted(&self.advertise_address));
        address.ok_or_else(|| InputError::invalid("advertiseAddress", message))
    }

    /// The address of the Service `kubernetes`, which is the first one in the first service subnet.
    fn service_address(&self) -> Result<IpAddr, InputError> {
        match self.service_subnet.split(',').next().unwrap_or_default().trim().parse() {
            Ok(IpNet::V4(range)) => Ok(range.network().saturating_add(1u32).into()),
            Ok(IpNet::V6(range)) => Ok(range.network().saturating_add(1u128).into()),
            Err(_) => {
                Err(InputError::call(format!("the service subnet {} is no CIDR range", quoted(&self.service_subnet))))
            }
        }
    }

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
        Profile::all().try_for_each(|profile| settings.alt_names(profile).map(drop))?;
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

/// Separates IP addresses, which come first in the result, from DNS names.
pub(super) fn split_hosts(hosts: impl IntoIterator<Item = String>) -> (Vec<String>, Vec<String>) {
    hosts.into_iter().partition(|host| host.parse::<IpAddr>().is_ok())
}

/// A template with these alternative names, or the reason why a DNS name is invalid.
pub(super) fn host_template(dns_names: Vec<String>, ip_addresses: Vec<String>) -> Result<Template, String> {
    match dns_names.iter().find(|name| !is_host_name(name) || name.parse::<IpAddr>().is_ok()) {
        Some(name) => Err(format!("{} is no DNS name", quoted(name))),
        None => Ok(Template { dns_names, ip_addresses, ..Template::default() }),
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
