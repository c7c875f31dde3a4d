//! Takes stock of files and objects that the caller has read already.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::{Admins, Inventory, is_named_as_certificate};
use crate::error::InputError;
use crate::objects::Rbac;
use crate::read::{ClusterObject, File, Listed, each_object};

impl Inventory<'_> {
    /// Adds files by their paths. A key beside a certificate, or a file that a kubeconfig names, is sought among them.
    ///
    /// In a folder, only the files that are named as certificates must hold one. Returns whether any file may.
    pub(crate) fn add_given_files(&mut self, files: &BTreeMap<String, File>, is_folder: bool) -> bool {
        let mut has_any = false;
        for (path, file) in files {
            let (folder, name) = path.split_at(path.rfind(['/', '\\']).map_or(0, |at| at + 1));
            let read = |name: &str| {
                let beside = files.get(&format!("{folder}{name}")).or_else(|| files.get(name));
                beside.map_or_else(|| Err("it was not given".into()), |file| file.content.clone())
            };
            let content = file.content.as_ref().map(|content| content.as_slice()).map_err(String::clone);
            has_any |= self.add_read_file(path, name, content, &read, !is_folder || is_named_as_certificate(name));
        }
        has_any
    }

    /// Adds a cluster's objects, and learns from them who its admins are. Returns what they do not show.
    pub(crate) fn add_given_objects(&mut self, file: &[u8]) -> Result<Vec<String>, InputError> {
        let mut rbac = Rbac::default();
        each_object(file, &mut |listed| {
            if let Listed::Object(object) = listed
                && let Err(error) = learn(&object, &mut rbac, &mut self.admins)
            {
                self.unreadable.push(error.at(format!("{} {}", object.kind, object.metadata("name"))).to_string());
            }
        })?;
        let mut unchecked = Vec::new();
        if rbac.roles.is_empty() || rbac.bindings.is_empty() {
            unchecked.push("the cluster's own admins are not known without its ClusterRoles and their bindings".into());
        } else {
            self.admins.set_rbac(&rbac);
        }
        each_object(file, &mut |listed| {
            if let Listed::Object(ClusterObject { kind, json }) = listed {
                self.add_object(if kind.is_empty() { "an object" } else { kind }, json);
            }
        })?;
        Ok(unchecked)
    }
}

fn learn(object: &ClusterObject<'_>, rbac: &mut Rbac, admins: &mut Admins) -> Result<(), InputError> {
    let is_published_by_api_server = || {
        object.json.contains(Admins::CLIENT_CA_KEY)
            && [object.metadata("namespace"), object.metadata("name")] == Admins::CLIENT_CA_CONFIG_MAP
    };
    match object.kind {
        "ClusterRole" => rbac.roles.push(object.decode(&object.fields()?)?),
        "ClusterRoleBinding" => rbac.bindings.push(object.decode(&object.fields()?)?),
        "ConfigMap" if is_published_by_api_server() => {
            if let Some(file) = object.fields()?["data"][Admins::CLIENT_CA_KEY].as_str() {
                admins.set_client_cas(file.as_bytes())?;
            }
        }
        _ => {}
    }
    Ok(())
}
