//! An approver that keeps its index of the Nodes between decisions.

use std::sync::{PoisonError, RwLock};

use csrkit::{AwsLc, ffi};
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::input::Input;
use crate::outcome::{Failure, located, without_gil};
use crate::value::{Object, read};

/// The lock is taken only without the GIL, so a thread that waits for it never blocks the others.
#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Approver(RwLock<ffi::Approver>);

#[pymethods]
impl Approver {
    #[new]
    fn new(py: Python<'_>, options: &Object<'_>) -> PyResult<Self> {
        let mut arguments = Arguments::default();
        let options = arguments.read_options(options)?;
        arguments.run(py, || Ok(Self(ffi::Approver::new(options)?.into())))
    }

    fn set_node(&self, py: Python<'_>, json: &str) -> PyResult<()> {
        let result = py.detach(|| self.0.write().unwrap_or_else(PoisonError::into_inner).set_node(json));
        Ok(result.map_err(Failure::from)?)
    }

    fn remove_node(&self, py: Python<'_>, name: &Object<'_>) -> PyResult<()> {
        let name: String = read(name, "name")?;
        py.detach(|| self.0.write().unwrap_or_else(PoisonError::into_inner).remove_node(&name));
        Ok(())
    }

    fn decide<'py>(&self, py: Python<'py>, data: &Input) -> PyResult<Object<'py>> {
        let request = data.request(py)?;
        without_gil(py, || {
            let request = request()?;
            let approver = self.0.read().unwrap_or_else(PoisonError::into_inner);
            located(&request, |request| approver.decide(request, &AwsLc))
        })
    }
}
