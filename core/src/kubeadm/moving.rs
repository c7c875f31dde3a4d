//! Giving a control plane new names and a new address, while its certificates are renewed.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::net::IpAddr;

use super::folder::PkiFolder;
use super::options::PkiRenewOptions;
use super::profile::Profile;
use crate::enroll::{Server, Template};
use crate::error::InputError;
use crate::rules::is_host_name;
use crate::text::quoted;
use crate::trust::is_valid_for;
use crate::x509::{AltNames, uri};

impl PkiRenewOptions {
    /// The old names, and after them those that the call adds.
    pub(super) fn names_for(&self, profile: Profile, old: &AltNames) -> Result<AltNames, InputError> {
        let mut names = old.clone();
        if !profile.is_server() {
            return Ok(names);
        }
        let mut more = Template {
            dns_names: self.dns_names.clone(),
            ip_addresses: self.ip_addresses.clone(),
            ..Template::default()
        };
        if let Some(host) = self.server_host()?.filter(|host| profile == Profile::ApiServer && !is_valid_for(old, host))
        {
            if host.parse::<IpAddr>().is_ok() { &mut more.ip_addresses } else { &mut more.dns_names }.push(host.into());
        }
        if let Some(name) = more.dns_names.iter().find(|name| !is_host_name(name) || name.parse::<IpAddr>().is_ok()) {
            return Err(InputError::invalid("dnsNames", format!("{} is no DNS name", quoted(name))));
        }
        let configured = self.config.as_ref().map(|config| config.alt_names(profile)).transpose()?;
        for added in configured.into_iter().chain([more.alt_names()?]) {
            add_new(&mut names.dns, added.dns);
            add_new(&mut names.ips, added.ips);
        }
        Ok(names)
    }

    /// Where a kubeconfig is to point from now on. A configuration moves it only to a host that is new to the API server.
    pub(super) fn server_for(&self, profile: Profile, folder: &PkiFolder) -> Option<String> {
        let known = folder.chain_of(Profile::ApiServer).ok();
        let is_new = |url: &String| {
            let host = uri::host(url)
                .filter(|host| !host.is_empty() && !host.parse().is_ok_and(|ip: IpAddr| ip.is_unspecified()));
            host.zip(known.as_ref()).is_some_and(|(host, chain)| !is_valid_for(&chain[0].alt_names, host))
        };
        self.server.clone().or_else(|| self.config.as_ref().map(|config| config.server_url(profile)).filter(is_new))
    }

    /// Fails if a name or a server would be dropped in silence, or a kubeconfig could not reach its server.
    pub(super) fn check_move(&self, chosen: &[Profile], folder: &PkiFolder) -> Result<(), InputError> {
        if (!self.dns_names.is_empty() || !self.ip_addresses.is_empty())
            && !chosen.iter().any(|profile| profile.is_server())
        {
            return Err(InputError::call(
                "only apiserver, etcd-server and etcd-peer take names, and none of them is renewed",
            ));
        }
        self.server_host()?;
        let held = folder.chain_of(Profile::ApiServer).ok().filter(|_| !chosen.contains(&Profile::ApiServer));
        let urls = chosen
            .iter()
            .filter(|profile| profile.is_kubeconfig())
            .filter_map(|profile| self.server_for(*profile, folder));
        let urls: Vec<String> = urls.collect();
        if self.server.is_some() && urls.is_empty() {
            return Err(InputError::invalid("server", "a server is for the kubeconfigs, and none of them is renewed"));
        }
        match urls
            .iter()
            .filter_map(|url| uri::host(url))
            .find(|host| held.iter().any(|chain| !is_valid_for(&chain[0].alt_names, host)))
        {
            Some(host) => Err(InputError::call(format!("apiserver is not valid for {}: renew that too", quoted(host)))),
            None => Ok(()),
        }
    }

    fn server_host(&self) -> Result<Option<&str>, InputError> {
        let Some(url) = &self.server else { return Ok(None) };
        Server::new(url).map(|_| uri::host(url)).map_err(|error| InputError::invalid("server", error.to_string()))
    }
}

fn add_new<T: PartialEq>(names: &mut Vec<T>, more: Vec<T>) {
    for name in more {
        if !names.contains(&name) {
            names.push(name);
        }
    }
}
