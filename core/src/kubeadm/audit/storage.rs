//! How a file is saved, and who may reach it.

use alloc::format;
use alloc::string::String;

use super::Auditor;
use crate::input::{contains_private_key, holds_certificates};
use crate::kubeadm::folder::PkiFolder;
use crate::report::Code;

impl Auditor<'_> {
    pub(super) fn storage(&mut self, path: &str, is_secret: bool) {
        let is_plain_pem = |file: &[u8]| {
            let begin = memchr::memmem::find(file, b"-----BEGIN");
            Ok(begin.is_some_and(|at| at == 0 || file[at - 1] == b'\n')
                || !holds_certificates(file) && !contains_private_key(file))
        };
        if !path.ends_with(".conf") && matches!(self.folder.parse(path, is_plain_pem), Ok(false)) {
            let message = format!("Kubernetes and etcd cannot load {path} as it is saved");
            let help = "save it as PEM in UTF-8, with no byte order mark";
            self.add(Code::FileEncoding.warning(String::from(path), message, help));
        }
        let is_own = PkiFolder::new().paths().iter().any(|known| known == path);
        let (loose, right, deed) = if is_secret { (0o077, 600, "reach its key") } else { (0o022, 644, "replace it") };
        if let Some(mode) = self.folder.mode(path).filter(|mode| mode & loose != 0) {
            let message = format!("{path} has the mode {:04o}, so others may {deed}", mode & 0o777);
            let proviso = if is_secret && mode & 0o007 == 0 { "unless a service reads it by its group, " } else { "" };
            self.add(Code::PermissionsLoose.warning(
                String::from(path),
                message,
                format!(
                    "{proviso}tighten it:\nchmod {right} {}",
                    if is_own { format!("DIR/{path}") } else { "FILE".into() }
                ),
            ));
        }
    }
}
