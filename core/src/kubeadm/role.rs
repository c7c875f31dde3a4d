//! What kind of machine a folder is from, and so which files it must have.

use super::folder::PkiFolder;
use super::profile::{
    CLUSTER_CA, CONTROLLER_MANAGER_POD, FRONT_PROXY_CA, Profile, SERVICE_ACCOUNT_KEY, SERVICE_ACCOUNT_PUBLIC,
};
use crate::words::words;

words! {
    /// What a folder is taken for, by the files that it has.
    NodeRole {
        /// It has a file that only a control plane has, or no file that shows its role.
        ControlPlane = "control-plane",
        /// It has only a kubelet's files.
        Worker = "worker",
        /// It has the files of an etcd member, and perhaps a kubelet's.
        Etcd = "etcd",
    }
}

impl PkiFolder {
    pub(super) fn role(&self) -> NodeRole {
        use Profile::*;
        let control_plane_files = [
            CLUSTER_CA.key_path(),
            FRONT_PROXY_CA.certificate_path(),
            CONTROLLER_MANAGER_POD.into(),
            SERVICE_ACCOUNT_KEY.into(),
            SERVICE_ACCOUNT_PUBLIC.into(),
        ];
        let components = [ApiServer, KubeletClient, FrontProxyClient, ControllerManager, Scheduler];
        if control_plane_files.iter().any(|path| self.has(path))
            || components.into_iter().any(|profile| self.has_files_of(profile))
        {
            NodeRole::ControlPlane
        } else if self.has_local_etcd() {
            NodeRole::Etcd
        } else if self.has_files_of(Kubelet) {
            NodeRole::Worker
        } else {
            NodeRole::ControlPlane
        }
    }

    pub(super) fn has_local_etcd(&self) -> bool {
        Profile::all().any(|profile| profile.is_of_local_etcd() && self.has_files_of(profile))
    }

    fn has_files_of(&self, profile: Profile) -> bool {
        self.has(&profile.path()) || self.has(&profile.key_path())
    }
}
