//! Who may read a file that we write.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

/// Who may read a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    /// Mode 0600, whatever it replaces.
    Owner,
    /// A service's key. A new file has mode 0600, and a replaced one keeps its mode but for the rights of others.
    Service,
    /// A new file has mode 0644, and a replaced one keeps its mode but for the right of others to write.
    Everyone,
}

/// A replaced file keeps its owner, its group and its ACL, or the service that reads it would be locked out.
#[cfg(unix)]
pub(crate) fn set(file: &File, readers: Readers, old: Option<(&Path, &Metadata)>) -> io::Result<()> {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    use xattr::FileExt;

    const ACL: &str = "system.posix_acl_access";

    let Some((old_path, old)) = old else {
        return file.set_permissions(Permissions::from_mode(if readers == Readers::Everyone { 0o644 } else { 0o600 }));
    };
    // Only root may give a file away, and anyone else's own file is as good.
    let _ = fchown(file, Some(old.uid()), None);
    let has_old_group = fchown(file, None, Some(old.gid())).is_ok();
    let mode = match readers {
        Readers::Everyone => old.mode() & 0o775,
        Readers::Service if has_old_group => old.mode() & 0o770,
        Readers::Service | Readers::Owner => return file.set_permissions(Permissions::from_mode(0o600)),
    };
    // Under an ACL the group's bits are a mask, which alone would let the whole group in.
    if let Ok(Some(acl)) = xattr::get(old_path, ACL) {
        file.set_xattr(ACL, &acl)?;
    }
    file.set_permissions(Permissions::from_mode(mode))
}

#[cfg(not(unix))]
pub(crate) fn set(_: &File, _: Readers, _: Option<(&Path, &Metadata)>) -> io::Result<()> {
    Ok(())
}
