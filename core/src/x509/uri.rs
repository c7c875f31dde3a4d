//! URIs as Go 1.25 treats them: parsed, and printed again into the certificate.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::Write;
use core::net::Ipv6Addr;

/// A description that completes the sentence "the URI has ...".
type Problem = &'static str;

/// The punctuation that each part may hold unescaped, besides `-_.~`.
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_USER: &[u8] = b"$&+,;=";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";
/// A path or a fragment may also hold these, and is still printed as it was written.
const TOLERATED: &[u8] = b"!'()*[]%";
/// The punctuation that Go accepts before the `@`.
const WRITTEN_IN_USER: &[u8] = b"!$&'()*+,;=%:@";

/// Returns the URI as it would appear in the certificate.
pub(crate) fn reprint(uri: &str) -> Result<String, Problem> {
    let (rest, fragment) = uri.split_once('#').unwrap_or((uri, ""));
    if rest.bytes().any(|byte| byte.is_ascii_control()) {
        return Err("a control character");
    }
    let (scheme, rest) = split_scheme(rest)?;
    let (rest, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));

    let mut printed = scheme.to_ascii_lowercase();
    if scheme.is_empty() {
        print_hierarchy(&mut printed, rest)?;
    } else {
        printed.push(':');
        if rest.starts_with('/') { print_hierarchy(&mut printed, rest)? } else { printed.push_str(rest) }
    }
    printed.push_str(query);
    if !fragment.is_empty() {
        printed.push('#');
        print_part(&mut printed, fragment, IN_FRAGMENT)?;
    }
    Ok(printed)
}

/// Removes any user name and password, even from a malformed URL, so that it can be shown.
pub(crate) fn without_user(url: &str) -> String {
    let Some((before, after)) = url.rsplit_once('@') else { return url.into() };
    [before.find("//").map_or("", |at| &before[..at + 2]), after].concat()
}

/// Returns the host, without user, port or brackets.
pub(crate) fn host(uri: &str) -> Option<&str> {
    let authority = uri.split_once("//")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = match authority.strip_prefix('[') {
        Some(address) => address.split(']').next(),
        None => authority.split(':').next(),
    };
    host.filter(|host| !host.is_empty())
}

/// Returns whether a printed HTTP URI has several colons in its host, which Go refuses from 1.26 on.
pub(crate) fn has_two_ports(uri: &str) -> bool {
    let rest = uri.strip_prefix("http://").or_else(|| uri.strip_prefix("https://")).unwrap_or_default();
    let host = rest.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit('@').next());
    host.is_some_and(|host| !host.contains('[') && host.matches(':').count() > 1)
}

fn split_scheme(uri: &str) -> Result<(&str, &str), Problem> {
    let is_scheme = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    match uri.split_once(':') {
        Some(("", _)) => Err("no scheme before its colon"),
        Some((scheme, rest)) if is_scheme(scheme) => Ok((scheme, rest)),
        _ => Ok(("", uri)),
    }
}

/// Prints `//authority/path` or a bare path, after the scheme if there is one.
fn print_hierarchy(printed: &mut String, rest: &str) -> Result<(), Problem> {
    let has_scheme = !printed.is_empty();
    let colon_comes_first = |path: &str| path.split('/').next().is_some_and(|first| first.contains(':'));
    if colon_comes_first(rest) {
        return Err("a colon in its first segment, but no valid scheme");
    }
    let mut path = rest;
    if let Some(after) = rest.strip_prefix("//").filter(|after| has_scheme || !after.starts_with('/')) {
        let authority;
        (authority, path) = after.split_at(after.find('/').unwrap_or(after.len()));
        if !after.is_empty() {
            printed.push_str("//");
        }
        print_authority(printed, authority)?;
    }
    // Go has a special case for a path that is an asterisk alone.
    print_part(printed, if path == "%2A" { "*" } else { path }, IN_PATH)?;
    if !has_scheme && colon_comes_first(printed) {
        printed.insert_str(0, "./");
    }
    Ok(())
}

fn print_authority(printed: &mut String, authority: &str) -> Result<(), Problem> {
    let mut host = authority;
    if let Some((user, after)) = authority.rsplit_once('@') {
        if !user.bytes().all(|byte| is_plain(byte, WRITTEN_IN_USER)) {
            return Err("a character that a user name may not hold");
        }
        for (index, part) in user.splitn(2, ':').enumerate() {
            printed.push_str(if index == 0 { "" } else { ":" });
            escape(printed, &unescape(part, |_| true)?, IN_USER);
        }
        printed.push('@');
        host = after;
    }
    let host = parse_host(host)?;
    let is_label = |label: &[u8]| !label.is_empty() && label.iter().all(u8::is_ascii_graphic);
    if !host.is_empty() && !host.split(|byte| *byte == b'.').all(is_label) {
        return Err("a host with an empty label, a final dot or a character that is not ASCII");
    }
    escape(printed, &host, IN_HOST);
    Ok(())
}

fn parse_host(host: &str) -> Result<Vec<u8>, Problem> {
    let Some(open) = host.rfind('[') else {
        check_port(host.rfind(':').map_or("", |colon| &host[colon..]))?;
        return unescape_host(host, false);
    };
    // Go ignores everything before the last bracket.
    let (literal, port) = host[open + 1..].rsplit_once(']').ok_or("an unclosed bracket in its host")?;
    check_port(port)?;
    let (address, zone) = literal.split_at(literal.find("%25").unwrap_or(literal.len()));
    if address.parse::<Ipv6Addr>().is_err() || zone == "%25" {
        return Err("something other than an IPv6 address in brackets");
    }
    Ok([&b"["[..], address.as_bytes(), &unescape_host(zone, true)?, b"]", port.as_bytes()].concat())
}

fn check_port(port: &str) -> Result<(), Problem> {
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    if port.is_empty() || port.strip_prefix(':').is_some_and(is_number) {
        Ok(())
    } else {
        Err("a port that is not a number")
    }
}

fn unescape_host(host: &str, is_zone: bool) -> Result<Vec<u8>, Problem> {
    if !host.bytes().all(|byte| byte == b'%' || !byte.is_ascii() || is_plain(byte, IN_HOST)) {
        return Err("a character that a host may not hold");
    }
    unescape(host, |byte| {
        byte == b'%' || if is_zone { byte == b' ' || is_plain(byte, IN_HOST) } else { !byte.is_ascii() }
    })
}

/// Prints a path or a fragment as written if it is well escaped, and otherwise escapes it afresh.
fn print_part(printed: &mut String, part: &str, allowed: &[u8]) -> Result<(), Problem> {
    let decoded = unescape(part, |_| true)?;
    if part.bytes().all(|byte| is_plain(byte, allowed) || TOLERATED.contains(&byte)) {
        printed.push_str(part);
    } else {
        escape(printed, &decoded, allowed);
    }
    Ok(())
}

fn unescape(text: &str, may_be_escaped: impl Fn(u8) -> bool) -> Result<Vec<u8>, Problem> {
    let mut bytes = text.bytes();
    let mut decoded = Vec::with_capacity(text.len());
    while let Some(mut byte) = bytes.next() {
        if byte == b'%' {
            let mut digit = || char::from(bytes.next()?).to_digit(16);
            let value = digit().zip(digit()).map(|(high, low)| (high * 16 + low) as u8);
            byte = value.filter(|byte| may_be_escaped(*byte)).ok_or("a bad percent escape")?;
        }
        decoded.push(byte);
    }
    Ok(decoded)
}

fn escape(printed: &mut String, bytes: &[u8], allowed: &[u8]) {
    for &byte in bytes {
        if is_plain(byte, allowed) {
            printed.push(byte.into());
        } else {
            let _ = write!(printed, "%{byte:02X}");
        }
    }
}

fn is_plain(byte: u8, allowed: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.contains(&byte)
}
