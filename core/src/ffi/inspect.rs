//! The calls that only read.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use super::host::Host;
use crate::enroll;
use crate::error::InputError;
use crate::read::{self, File, SensitiveKind};
use crate::report::{CertificateInfo, Contents, KubeconfigInfo, RevocationListInfo};
use crate::text;
use crate::time;
use crate::x509::USAGE_NAMES;

/// Decodes the first certificate of a file.
pub fn inspect_certificate<R>(data: File, _: Host<R>) -> Result<CertificateInfo, InputError> {
    data.parse(read::inspect_certificate)
}

/// Decodes a kubeconfig's current context.
pub fn inspect_kubeconfig<R>(data: File, _: Host<R>) -> Result<KubeconfigInfo, InputError> {
    data.parse(read::inspect_kubeconfig)
}

/// Decodes the first revocation list of a file.
pub fn inspect_revocation_list<R>(data: File, _: Host<R>) -> Result<RevocationListInfo, InputError> {
    data.parse(read::inspect_revocation_list)
}

/// Decodes a kubeconfig, or every certificate and revocation list of a file.
pub fn inspect_contents<R>(data: File, _: Host<R>) -> Result<Vec<Contents>, InputError> {
    data.parse(read::inspect_contents)
}

/// Whether there is a private key anywhere in a file.
pub fn contains_private_key<R>(data: File, _: Host<R>) -> Result<bool, InputError> {
    Ok(crate::request::contains_private_key(data.content()?))
}

/// Whether a file looks like a Secret, a kubeconfig or a keystore.
pub fn sensitive_kind<R>(data: File, _: Host<R>) -> Result<Option<SensitiveKind>, InputError> {
    Ok(read::sensitive_kind(data.content()?))
}

/// Rewrites the requests of a file, and leaves everything else out.
pub fn rewrite_requests<R>(data: File, host: Host<R>) -> Result<String, InputError> {
    data.parse(|file| enroll::rewrite_requests(file, host.crypto))
}

/// Rewrites a policy file without its comments.
pub fn rewrite_policy<R>(data: File, _: Host<R>) -> Result<String, InputError> {
    data.parse(enroll::rewrite_policy)
}

/// Lists every usage that the API knows.
pub fn usage_names<R>(_: Host<R>) -> Result<&'static [&'static str], InputError> {
    Ok(USAGE_NAMES)
}

/// Returns the seconds of a lifetime that is written as Go writes it, or in days.
pub fn parse_duration<R>(text: String, _: Host<R>) -> Result<f64, InputError> {
    Ok(time::parse_duration(&text)?.as_secs_f64())
}

/// Describes a lifetime in words.
pub fn describe_duration<R>(seconds: i64, _: Host<R>) -> Result<String, InputError> {
    let seconds = seconds.try_into().map_err(|_| InputError::call("a duration must be 0 or more"))?;
    Ok(time::describe_duration(Duration::from_secs(seconds)))
}

/// Makes text safe for a terminal. It is taken as a file, because a string argument that holds a key is refused.
pub fn printable<R>(text: File, _: Host<R>) -> Result<String, InputError> {
    Ok(text::printable(&String::from_utf8_lossy(text.content()?)).into())
}
