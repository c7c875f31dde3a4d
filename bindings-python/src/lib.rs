//! `csrkit._native`: the core's calls, with the GIL released.
//!
//! The Python package around it checks the arguments' types, and defines the results and errors.

#![forbid(unsafe_code)]

mod approval;
mod authority;
mod batch;
mod contents;
mod enroll;
mod input;
mod judge;
mod options;
mod outcome;
mod pki;
mod policy;
mod rewrite;
mod trust;
mod words;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::approval::decide_approval;
    #[pymodule_export]
    use crate::authority::Authority;
    #[pymodule_export]
    use crate::contents::{inspect_contents, inspect_kubeconfig, inspect_revocation_list};
    #[pymodule_export]
    use crate::enroll::{
        create_ca, create_request, generate_key, key_types, missing_from, node_serving_template, node_template,
        renewal_time, to_kubeconfig, to_secret,
    };
    #[pymodule_export]
    use crate::input::{Input, contains_private_key};
    #[pymodule_export]
    use crate::judge::{check, check_many, inspect, inspect_certificate, to_manifest, to_manifest_yaml};
    #[pymodule_export]
    use crate::options::Options;
    #[pymodule_export]
    use crate::pki::{Folder, Settings};
    #[pymodule_export]
    use crate::policy::Policy;
    #[pymodule_export]
    use crate::rewrite::{rewrite_policy, rewrite_requests};
    #[pymodule_export]
    use crate::trust::{bundle, revoke, to_cluster_trust_bundle, verify};
    #[pymodule_export]
    use crate::words::{describe_duration, parse_duration, printable, usage_names};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
