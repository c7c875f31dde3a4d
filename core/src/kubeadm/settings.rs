//! What a control plane's certificates depend on, and the names that follow from it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::{IpAddr, SocketAddr};
use core::time::Duration;

use ipnet::{IpAdd, IpNet};

use super::profile::Profile;
use crate::crypto::KeyType;
use crate::enroll::Template;
use crate::error::InputError;
use crate::release::KubernetesVersion;
use crate::rules::is_host_name;
use crate::text::quoted;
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
    /// The host, and the port if it has one of its own.
    pub(super) endpoint: Option<(String, Option<u16>)>,
    pub(super) dns_domain: String,
    pub(super) service_subnet: String,
    /// More names and addresses of etcd's server and peer; None if etcd is external.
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

    /// kubeadm's defaults, but for the key type.
    pub(super) fn usual() -> Self {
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
        Profile::ALL.into_iter().try_for_each(|profile| self.alt_names(profile).map(drop))
    }

    /// Without the node's own, where the settings lack them.
    pub(super) fn alt_names(&self, profile: Profile) -> Result<AltNames, InputError> {
        let mut template = Template::default();
        // With 0.0.0.0, kubeadm picks an address of the machine, which only the machine knows.
        let own = [self.node.clone(), self.address().map(|address| address.to_string()).unwrap_or_default()];
        let hosts: Vec<String> = match (profile, &self.local_etcd) {
            (Profile::ApiServer, _) => {
                template.dns_names.clone_from(&self.dns_names);
                let service =
                    [format!("{}.{}", SERVICE_NAMES[2], self.dns_domain), self.service_address()?.to_string()];
                let usual = SERVICE_NAMES.map(String::from).into_iter().chain(service).chain(own);
                usual.chain(self.endpoint.iter().map(|(host, _)| host.clone())).collect()
            }
            (Profile::EtcdServer | Profile::EtcdPeer, Some(more)) => {
                let usual = own.into_iter().chain(["localhost", "127.0.0.1", "::1"].map(String::from));
                usual.chain(more[usize::from(profile == Profile::EtcdPeer)].iter().cloned()).collect()
            }
            _ => return Ok(AltNames::default()),
        };
        for host in hosts.into_iter().filter(|host| !host.is_empty()) {
            if host.parse::<IpAddr>().is_ok() {
                template.ip_addresses.push(host)
            } else {
                template.dns_names.push(host)
            }
        }
        if profile == Profile::ApiServer {
            template.ip_addresses.extend_from_slice(&self.ip_addresses);
        }
        if let Some(name) = template.dns_names.iter().find(|name| !is_host_name(name) || name.parse::<IpAddr>().is_ok())
        {
            return Err(InputError::call(format!("{} is no DNS name", quoted(name))));
        }
        template.dns_names.sort_unstable();
        template.alt_names()
    }

    /// The components talk to their own node.
    pub(super) fn server_url(&self, profile: Profile) -> String {
        let endpoint = self.endpoint.as_ref().filter(|_| matches!(profile, Profile::Admin | Profile::SuperAdmin));
        let (host, port) = endpoint.map_or((&self.advertise_address, None), |(host, port)| (host, *port));
        let port = port.unwrap_or(self.port);
        match host.parse() {
            Ok(address) => format!("https://{}", SocketAddr::new(address, port)),
            Err(_) => format!("https://{host}:{port}"),
        }
    }

    fn address(&self) -> Result<IpAddr, InputError> {
        let address = self.advertise_address.parse().ok().filter(|address: &IpAddr| !address.is_unspecified());
        address.ok_or_else(|| {
            InputError::invalid(
                "advertiseAddress",
                format!("{} is no IP address to advertise", quoted(&self.advertise_address)),
            )
        })
    }

    /// The first of the first range.
    fn service_address(&self) -> Result<IpAddr, InputError> {
        match self.service_subnet.split(',').next().unwrap_or_default().trim().parse() {
            Ok(IpNet::V4(range)) => Ok(range.network().saturating_add(1u32).into()),
            Ok(IpNet::V6(range)) => Ok(range.network().saturating_add(1u128).into()),
            Err(_) => {
                Err(InputError::call(format!("the service subnet {} is no CIDR range", quoted(&self.service_subnet))))
            }
        }
    }
}
