//! The module `csrkit._native`, which runs the core's calls with the GIL released.
//!
//! The Python package around it spells the options, and defines the results and errors.

#![forbid(unsafe_code)]

mod approver;
mod arguments;
mod authority;
mod batch;
mod calls;
mod input;
mod interrupt;
mod outcome;
mod pkcs12;
mod requests;
mod signing;
mod value;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        approver::Approver,
        authority::Authority,
        input::Input,
        pkcs12::to_pkcs12,
        requests::{approve_manifest, check, check_many, decide_approval, inspect, to_manifest, to_manifest_yaml},
        signing::{Signing, create_ca, create_request, revoke},
        value::Policy,
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
        module.add("DEFAULT_CONCURRENCY", csrkit::ffi::DEFAULT_CONCURRENCY)?;
        crate::calls::register(module)?;
        // Nobody imports the module with a star, and so its stub need not repeat every name.
        module.delattr("__all__")
    }
}
