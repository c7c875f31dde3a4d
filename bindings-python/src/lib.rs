//! `csrkit._native`: the core's calls, with the GIL released.
//!
//! The Python package around it spells the options, and defines the results and errors.

#![forbid(unsafe_code)]

mod authority;
mod batch;
mod calls;
mod input;
mod judge;
mod outcome;
mod signing;
mod value;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<authority::Authority>()?;
    module.add_class::<input::Input>()?;
    module.add_class::<signing::Signing>()?;
    module.add_class::<value::Policy>()?;
    judge::register(module)?;
    calls::register(module)?;
    // Nobody imports the module with a star, and so its stub need not repeat every name.
    module.delattr("__all__")
}
