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
    /// Mode 0640 for the group with this ID, whatever it replaces.
    Group(u32),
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

    if let Readers::Group(group) = readers {
        return give_to_group(file, group);
    }
    let Some((old_path, old)) = old else {
        return file.set_permissions(Permissions::from_mode(if readers == Readers::Everyone { 0o644 } else { 0o600 }));
    };
    // Only root can change the owner. For other users, a file that they own themselves is just as safe.
    let _ = fchown(file, Some(old.uid()), None);
    let has_old_group = fchown(file, None, Some(old.gid())).is_ok();
    let mode = match readers {
        Readers::Everyone => old.mode() & 0o775,
        Readers::Service if has_old_group => old.mode() & 0o770,
        _ => return file.set_permissions(Permissions::from_mode(0o600)),
    };
    // Under an ACL the group's bits are a mask, which alone would let the whole group in.
    if let Ok(Some(acl)) = xattr::get(old_path, ACL) {
        file.set_xattr(ACL, &acl)?;
    }
    file.set_permissions(Permissions::from_mode(mode))
}

/// Lets a group read a file, or enter a folder.
#[cfg(unix)]
pub(crate) fn give_to_group(file: &File, group: u32) -> io::Result<()> {
    use std::os::unix::fs::{PermissionsExt, fchown};

    let explain = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot give it to the group {group}, which takes membership: {error}"))
    };
    fchown(file, None, Some(group)).map_err(explain)?;
    let old = file.metadata()?;
    file.set_permissions(PermissionsExt::from_mode(if old.is_dir() { old.permissions().mode() | 0o050 } else { 0o640 }))
}

#[cfg(not(unix))]
pub(crate) fn give_to_group(_: &File, _: u32) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "files have no group here"))
}

#[cfg(not(unix))]
pub(crate) fn set(_: &File, _: Readers, _: Option<(&Path, &Metadata)>) -> io::Result<()> {
    Ok(())
}
