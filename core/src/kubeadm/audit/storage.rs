//! How a file is saved, and who may reach it.

use alloc::format;
use alloc::string::String;

use super::Auditor;
use crate::read::{contains_private_key, holds_certificates, is_container, is_plain_pem};
use crate::report::{Code, Help, Remedy};

impl Auditor<'_> {
    pub(super) fn storage(&mut self, path: &str, is_secret: bool) {
        let is_read_by_csrkit_alone =
            |file: &[u8]| !is_plain_pem(file) && (holds_certificates(file) || contains_private_key(file));
        if !path.ends_with(".conf") && self.folder.holds(path, is_container) {
            let message = format!("{path} is PKCS#7 or a Kubernetes object, which Kubernetes and etcd cannot load");
            self.add(Code::FileEncoding.error(
                String::from(path),
                message,
                "put the plain PEM that it holds in its place",
            ));
        } else if !path.ends_with(".conf") && self.folder.holds(path, is_read_by_csrkit_alone) {
            let message = format!("Kubernetes and etcd cannot load {path} as it is saved");
            let help = "save it as PEM in UTF-8, with no byte order mark";
            self.add(Code::FileEncoding.warning(String::from(path), message, help));
        }
        let (loose, right, deed) =
            if is_secret { (0o077, 0o600, "reach its key") } else { (0o022, 0o644, "replace it") };
        if let Some(mode) = self.folder.mode(path).filter(|mode| mode & loose != 0) {
            let message = format!("{path} has the mode {:04o}, so others may {deed}", mode & 0o777);
            let proviso = if is_secret && mode & 0o007 == 0 { "unless a service reads it by its group, " } else { "" };
            let help = Help::remedy(Remedy::Chmod(right), format!("{proviso}give it the mode {right:04o}"));
            self.add(Code::PermissionsLoose.warning(String::from(path), message, help));
        }
    }
}
