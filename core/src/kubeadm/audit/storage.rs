//! Checking a file's encoding and permissions.

use alloc::format;

use super::Auditor;
use crate::read::{holds_certificates, is_container, is_plain_pem};
use crate::report::{Code, Help, Remedy};
use crate::request::contains_private_key;

impl Auditor<'_> {
    pub(super) fn check_storage(&mut self, path: &str, is_secret: bool) {
        let is_badly_encoded =
            |file: &[u8]| !is_plain_pem(file) && (holds_certificates(file) || contains_private_key(file));
        if !path.ends_with(".conf") && self.folder.file_passes(path, is_container) {
            let message = format!("{path} is PKCS#7 or a Kubernetes object, which Kubernetes and etcd cannot load");
            self.error(Code::FileEncoding, path, message, "put the plain PEM that it holds in its place");
        } else if !path.ends_with(".conf") && self.folder.file_passes(path, is_badly_encoded) {
            let message = format!("Kubernetes and etcd cannot load {path} as it is saved");
            self.warn(Code::FileEncoding, path, message, "save it as PEM in UTF-8, with no byte order mark");
        }
        let (forbidden_bits, safe_mode, risk) =
            if is_secret { (0o077, 0o600, "reach its key") } else { (0o022, 0o644, "replace it") };
        if let Some(mode) = self.folder.mode(path).filter(|mode| mode & forbidden_bits != 0) {
            let message = format!("{path} has the mode {:04o}, so others may {risk}", mode & 0o777);
            let proviso = if is_secret && mode & 0o007 == 0 { "unless a service reads it by its group, " } else { "" };
            let help = Help::remedy(Remedy::Chmod(safe_mode), format!("{proviso}give it the mode {safe_mode:04o}"));
            self.warn(Code::PermissionsLoose, path, message, help);
        }
    }
}
