//! The environment's proxy, by the rules of `golang.org/x/net/http/httpproxy`.
//!
//! kube refuses much that `NO_PROXY` often holds, and hyper and ureq know neither its ports nor loopback.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::Uri;

/// No error repeats the URL, which may hold a password.
pub fn of_environment(server: &Uri) -> Result<Option<Uri>, String> {
    let is_tls = server.scheme_str() == Some("https");
    let (name, default_port) = if is_tls { ("HTTPS_PROXY", 443) } else { ("HTTP_PROXY", 80) };
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
    let exceptions = variable("NO_PROXY").unwrap_or_default().to_ascii_lowercase();
    if is_direct(&host, server.port_u16().unwrap_or(default_port), &exceptions) {
        return Ok(None);
    }
    variable(name).map(|proxy| parse(name, &proxy)).transpose()
}

/// Reads the value of the variable `name`. The scheme is optional.
pub(crate) fn parse(name: &str, proxy: &str) -> Result<Uri, String> {
    let scheme = if proxy.contains("://") { "" } else { "http://" };
    format!("{scheme}{proxy}").parse().map_err(|_| format!("{name} is no URL"))
}

fn variable(name: &str) -> Option<String> {
    [name, &name.to_ascii_lowercase()].into_iter().find_map(|name| std::env::var(name).ok().filter(|v| !v.is_empty()))
}

fn is_direct(host: &str, port: u16, exceptions: &str) -> bool {
    let address = host.parse::<IpAddr>().ok().map(|address| address.to_canonical());
    let covers = |entry: &str| {
        if let Ok(range) = entry.parse::<IpNet>() {
            return address.is_some_and(|address| range.contains(&address));
        }
        let (name, its_port) = match entry.rsplit_once(':') {
            Some((name, its_port)) if entry.parse::<IpAddr>().is_err() => (name, its_port.parse()),
            _ => (entry, Ok(port)),
        };
        let is_named = match (address, name.trim_start_matches('*')) {
            (Some(address), _) => name.trim_matches(['[', ']']).parse() == Ok(address),
            (None, suffix) if suffix.starts_with('.') => host.ends_with(suffix),
            (None, _) => host == name || host.ends_with(&format!(".{name}")),
        };
        is_named && its_port == Ok(port)
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || exceptions.split(',').map(str::trim).any(|entry| entry == "*" || !entry.is_empty() && covers(entry))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_means_what_it_means_to_go() {
        for (host, direct, proxied) in [
            (
                "api.corp.example",
                &["*", "corp.example,", ".example", "*.corp.example", "a, api.corp.example:6443"][..],
                &["", ",", "orp.example", ".api.corp.example", "corp.example:443", "10.0.0.0/8"][..],
            ),
            ("10.1.2.3", &["*", "10.0.0.0/8", "10.1.2.3", "10.1.2.3:6443"], &["10.1.2.3:1", ".2.3", "2.3", "::/0"]),
            ("fd00::1", &["fd00::1", "[fd00::1]:6443", "fd00::/8"], &["fd00::2", "[fd00::1]:1"]),
            ("localhost", &[""], &[]),
            ("127.0.0.2", &[""], &[]),
            ("::1", &[""], &[]),
        ] {
            for list in direct.iter().chain(proxied) {
                assert_eq!(super::is_direct(host, 6443, list), direct.contains(list), "{host} in {list:?}");
            }
        }
    }
}
