//! `csrkit._native`: the core's calls, with the GIL released.
//!
//! The Python package around it checks the arguments' types, and defines the results and errors.

#![forbid(unsafe_code)]

mod approval;
mod authority;
mod batch;
mod input;
mod judge;
mod options;
mod outcome;
mod policy;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::approval::decide_approval;
    #[pymodule_export]
    use crate::authority::Authority;
    #[pymodule_export]
    use crate::input::Input;
    #[pymodule_export]
    use crate::judge::{check, check_many, inspect, inspect_certificate, to_manifest};
    #[pymodule_export]
    use crate::options::Options;
    #[pymodule_export]
    use crate::policy::Policy;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
