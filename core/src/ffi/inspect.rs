//! The calls that only read. The table in [`calls`](super::calls) documents them.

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

pub fn inspect_certificate<R>(data: File, _: Host<R>) -> Result<CertificateInfo, InputError> {
    data.parse(read::inspect_certificate)
}

pub fn inspect_kubeconfig<R>(data: File, _: Host<R>) -> Result<KubeconfigInfo, InputError> {
    data.parse(read::inspect_kubeconfig)
}

pub fn inspect_revocation_list<R>(data: File, _: Host<R>) -> Result<RevocationListInfo, InputError> {
    data.parse(read::inspect_revocation_list)
}

pub fn inspect_contents<R>(data: File, _: Host<R>) -> Result<Vec<Contents>, InputError> {
    data.parse(read::inspect_contents)
}

pub fn contains_private_key<R>(data: File, _: Host<R>) -> Result<bool, InputError> {
    Ok(crate::request::contains_private_key(data.content()?))
}

pub fn sensitive_kind<R>(data: File, _: Host<R>) -> Result<Option<SensitiveKind>, InputError> {
    Ok(read::sensitive_kind(data.content()?))
}

pub fn rewrite_requests<R>(data: File, host: Host<R>) -> Result<String, InputError> {
    data.parse(|file| enroll::rewrite_requests(file, host.crypto))
}

pub fn rewrite_policy<R>(data: File, _: Host<R>) -> Result<String, InputError> {
    data.parse(enroll::rewrite_policy)
}

pub fn usage_names<R>(_: Host<R>) -> Result<&'static [&'static str], InputError> {
    Ok(USAGE_NAMES)
}

pub fn parse_duration<R>(text: String, _: Host<R>) -> Result<f64, InputError> {
    Ok(time::parse_duration(&text)?.as_secs_f64())
}

pub fn describe_duration<R>(seconds: i64, _: Host<R>) -> Result<String, InputError> {
    let seconds = seconds.try_into().map_err(|_| InputError::call("a duration must be 0 or more"))?;
    Ok(time::describe_duration(Duration::from_secs(seconds)))
}

/// The text is taken as a file, because a string argument that holds a key is refused.
pub fn printable<R>(text: File, _: Host<R>) -> Result<String, InputError> {
    Ok(text::printable(&String::from_utf8_lossy(text.content()?)).into())
}
