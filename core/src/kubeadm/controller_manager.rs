//! kube-controller-manager's manifest, which says what it signs with and for how long.
//!
//! It exits unless its file has exactly one certificate: `setCA` in its `pkg/controller/certificates/signer/ca_provider.go`.

use alloc::collections::BTreeMap;
use alloc::string::String;
use core::time::Duration;

use super::folder::PkiFolder;
use super::profile::{CONTROLLER_MANAGER_POD, SIGNING_CERTIFICATE};
use crate::read::decode_text;
use crate::time::parse_duration;

const BUNDLE: &str = "/ca.crt";
const OWN_FILE: &str = "/ca-signing.crt";

/// Whether it would be given `ca.crt` to sign with.
pub(super) fn signs_with_bundle(folder: &PkiFolder) -> bool {
    match manifest(folder) {
        Some(text) => {
            // Of two lines with the same flag, the last one wins.
            let flags =
                text.lines().filter_map(|line| Some((value(line, "--")?.split_once('=')?.0, signing_file(line)?)));
            BTreeMap::from_iter(flags).values().any(|path| path.ends_with(BUNDLE))
        }
        None => !folder.has(SIGNING_CERTIFICATE),
    }
}

/// The manifest with its signers pointed to their own file, or back. None if that changes nothing.
pub(super) fn redirected(folder: &PkiFolder, to_own_file: bool) -> Option<String> {
    let (from, to) = if to_own_file { (BUNDLE, OWN_FILE) } else { (OWN_FILE, BUNDLE) };
    let text = manifest(folder)?;
    let root = text.lines().find_map(|line| value(line, "--root-ca-file=")?.strip_suffix(BUNDLE));
    let is_ours = |path: &str| path.strip_suffix(from).is_some_and(|folder| root.is_none_or(|root| root == folder));
    let redirect =
        |line: &str| if signing_file(line).is_some_and(is_ours) { line.replace(from, to) } else { line.into() };
    Some(text.split_inclusive('\n').map(redirect).collect::<String>()).filter(|new| *new != text)
}

pub(super) fn signing_duration(folder: &PkiFolder) -> Option<Duration> {
    manifest(folder)?.lines().rev().find_map(|line| parse_duration(value(line, "--cluster-signing-duration=")?).ok())
}

fn manifest(folder: &PkiFolder) -> Option<String> {
    folder.parse(CONTROLLER_MANAGER_POD, |file| Ok(decode_text(file).into())).ok()
}

/// That of all signers, or of one.
fn signing_file(line: &str) -> Option<&str> {
    value(line, "cert-file=").filter(|_| line.contains("--cluster-signing-"))
}

fn value<'a>(line: &'a str, flag: &str) -> Option<&'a str> {
    let is_comment = line.trim_start().starts_with('#');
    line.split_once(flag).filter(|_| !is_comment)?.1.split(['"', '\'', ' ', ',', '\r', '\n']).next()
}
