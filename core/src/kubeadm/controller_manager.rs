//! kube-controller-manager's manifest, which says what it signs with and for how long.
//!
//! It exits unless its signing file has exactly one certificate. See `setCA` in its
//! `pkg/controller/certificates/signer/ca_provider.go`.

use alloc::collections::BTreeMap;
use alloc::string::String;
use core::time::Duration;

use super::folder::PkiFolder;
use super::profile::{CONTROLLER_MANAGER_POD, SIGNING_CERTIFICATE};
use crate::read::decode_text;
use crate::time::parse_duration;

const BUNDLE: &str = "/ca.crt";
const SIGNING_FILE: &str = "/ca-signing.crt";

/// Whether kube-controller-manager would sign with `ca.crt`.
pub(super) fn signs_with_bundle(folder: &PkiFolder) -> bool {
    let Some(text) = manifest(folder) else { return !folder.has(SIGNING_CERTIFICATE) };
    // If a flag is repeated, the last one wins.
    let flags = text.lines().filter_map(|line| Some((value(line, "--")?.split_once('=')?.0, signing_file(line)?)));
    BTreeMap::from_iter(flags).values().any(|path| path.ends_with(BUNDLE))
}

/// The manifest with its signers pointed to `ca-signing.crt`, or back to `ca.crt`, if that changes anything.
pub(super) fn redirected(folder: &PkiFolder, to_signing_file: bool) -> Option<String> {
    let (from, to) = if to_signing_file { (BUNDLE, SIGNING_FILE) } else { (SIGNING_FILE, BUNDLE) };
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

/// The value of `--cluster-signing-cert-file`, or of the same flag for a single signer.
fn signing_file(line: &str) -> Option<&str> {
    if line.contains("--cluster-signing-") { value(line, "cert-file=") } else { None }
}

fn value<'a>(line: &'a str, flag: &str) -> Option<&'a str> {
    let is_comment = line.trim_start().starts_with('#');
    if is_comment { None } else { line.split_once(flag)?.1.split(['"', '\'', ' ', ',', '\r', '\n']).next() }
}
