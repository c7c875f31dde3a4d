//! Where a node keeps kubeadm's files, for the hosts that read and write them.

use alloc::format;
use alloc::string::String;

/// The folder that a `PkiFolder`'s paths are relative to, on a node.
pub const ROOT: &str = "/etc/kubernetes";
/// A folder that has one of these files is a `pki` folder, whatever its name.
pub const PKI_MARKERS: [&str; 7] = [
    "ca.crt",
    "apiserver.crt",
    "apiserver.csr",
    "etcd/ca.crt",
    "ca-rotation.json",
    "front-proxy-ca-rotation.json",
    "etcd/ca-rotation.json",
];
/// The names that kubespray and minikube give the `pki` folder.
pub const PKI_ALIASES: [&str; 2] = ["ssl", "certs"];
/// A folder that has one of these files stands for [`ROOT`].
pub const ROOT_MARKERS: [&str; 4] = ["admin.conf", "kubelet.conf", "controller-manager.conf", "scheduler.conf"];
/// The default of the kubelet's `--cert-dir`.
pub const KUBELET_CERT_DIR: &str = "/var/lib/kubelet/pki";
/// The file in that folder with the serving certificate that the kubelet has requested.
pub const KUBELET_SERVING_FILE: &str = "kubelet-server-current.pem";

/// The path of a certificate's key, or of a key's certificate. A kubeconfig is its own counterpart.
pub fn counterpart(path: &str) -> String {
    match path.rsplit_once('.') {
        Some((stem, "crt")) => format!("{stem}.key"),
        Some((stem, "key")) => format!("{stem}.crt"),
        _ => path.into(),
    }
}
