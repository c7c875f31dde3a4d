//! Giving a control plane new names and a new address, while its certificates are renewed.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::IpAddr;

use super::config::{host_template, split_hosts};
use super::folder::PkiFolder;
use super::options::PkiRenewOptions;
use super::profile::Profile;
use crate::enroll::Server;
use crate::error::InputError;
use crate::text::quoted;
use crate::trust::is_valid_for;
use crate::x509::{AltNames, uri};

impl PkiRenewOptions {
    /// The old alternative names, followed by those that the call adds.
    pub(super) fn names_for(&self, profile: Profile, old: &AltNames) -> Result<AltNames, InputError> {
        let mut names = old.clone();
        if !profile.is_server() {
            return Ok(names);
        }
        let new_host = self.server_host()?.filter(|host| profile == Profile::ApiServer && !is_valid_for(old, host));
        let (ips, dns) = split_hosts(new_host.map(String::from));
        let extra = host_template([&self.dns_names[..], &dns].concat(), [&self.ip_addresses[..], &ips].concat())
            .map_err(|problem| InputError::invalid("dnsNames", problem))?;
        let configured = self.config.as_ref().map(|config| config.alt_names(profile)).transpose()?;
        for added in configured.into_iter().chain([extra.alt_names()?]) {
            add_new_names(&mut names.dns, added.dns);
            add_new_names(&mut names.ips, added.ips);
        }
        Ok(names)
    }

    /// A kubeconfig's new server. A configuration supplies one only if the API server's certificate lacks its host.
    pub(super) fn server_for(&self, profile: Profile, folder: &PkiFolder) -> Option<String> {
        if self.server.is_some() {
            return self.server.clone();
        }
        let url = self.config.as_ref()?.server_url(profile);
        let host = uri::host(&url)?;
        let is_placeholder = host.is_empty() || host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified());
        let is_known = is_valid_for(&folder.leaf_of(Profile::ApiServer)?.alt_names, host);
        (!is_placeholder && !is_known).then_some(url)
    }

    /// Fails if a name or a server would be silently ignored, or a kubeconfig could not verify its server.
    pub(super) fn check_move(&self, chosen: &[Profile], folder: &PkiFolder) -> Result<(), InputError> {
        let adds_names = !self.dns_names.is_empty() || !self.ip_addresses.is_empty();
        if adds_names && !chosen.iter().any(|profile| profile.is_server()) {
            let message = "only apiserver, etcd-server and etcd-peer take names, and none of them is renewed";
            return Err(InputError::call(message));
        }
        self.server_host()?;
        let kubeconfigs = chosen.iter().filter(|profile| profile.is_kubeconfig());
        let urls: Vec<String> = kubeconfigs.filter_map(|profile| self.server_for(*profile, folder)).collect();
        if self.server.is_some() && urls.is_empty() {
            return Err(InputError::invalid("server", "a server is for the kubeconfigs, and none of them is renewed"));
        }
        if !chosen.contains(&Profile::ApiServer)
            && let Some(names) = folder.leaf_of(Profile::ApiServer).map(|leaf| leaf.alt_names)
            && let Some(host) = urls.iter().flat_map(|url| uri::host(url)).find(|host| !is_valid_for(&names, host))
        {
            return Err(InputError::call(format!("apiserver is not valid for {}: renew that too", quoted(host))));
        }
        Ok(())
    }

    fn server_host(&self) -> Result<Option<&str>, InputError> {
        let Some(url) = &self.server else { return Ok(None) };
        Server::new(url).map(|_| uri::host(url)).map_err(|error| InputError::invalid("server", error.to_string()))
    }
}

/// Works like [`extend_unique`], for lists that may be long.
fn add_new_names<T: ToString>(names: &mut Vec<T>, more: Vec<T>) {
    if more.is_empty() {
        return;
    }
    let mut known = BTreeSet::new();
    known.extend(names.iter().map(T::to_string));
    names.extend(more.into_iter().filter(|name| known.insert(name.to_string())));
}

pub(super) fn extend_unique<T: PartialEq>(names: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for name in more {
        if !names.contains(&name) {
            names.push(name);
        }
    }
}
