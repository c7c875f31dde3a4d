//! Converts the core's results and errors to Python's.

use csrkit::ffi::{ErrorDetails, Host};
use csrkit::{AwsLc, Error, InputError, Request, Timestamp};
use pyo3::prelude::*;
use pythonize::pythonize;
use serde::Serialize;

use crate::interrupt::Rng;

pub(crate) const HOST: Host<Rng> = Host { crypto: &AwsLc, rng: Rng, clock: Timestamp::now };

pub(crate) type Attempt<T> = Result<T, Failure>;

/// An error that the `many` calls return as a value. It needs no GIL, unlike a `PyErr`.
#[derive(Clone)]
pub(crate) struct Failure(Error);

impl Failure {
    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let errors = py.import("csrkit._errors")?;
        match &self.0 {
            Error::Refused(refused) => {
                errors.call_method1("refused", (refused.to_string(), pythonize(py, refused.report())?))
            }
            Error::Input(error) => {
                let keyword = py.import("csrkit._names")?.getattr("keyword")?;
                let spell = |option: &str| keyword.call1((option,)).map_or(option.into(), |name| name.to_string());
                errors.call_method1("input_error", (pythonize(py, &ErrorDetails::new(error, &spell))?,))
            }
        }
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        Python::attach(|py| failure.to_python(py).map_or_else(|error| error, Self::from_value))
    }
}

/// Runs `work` on a request. If the request came from a file, an error says where in that file it is.
pub(crate) fn located<T>(request: &Request, work: impl FnOnce(&Request) -> Result<T, InputError>) -> Attempt<T> {
    work(request).map_err(|error| if request.source().file.is_some() { request.locate(error) } else { error }.into())
}

/// Runs `work` without the GIL, and returns its result as plain dicts and lists.
pub(crate) fn without_gil<T: Serialize + Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Attempt<T> + Send,
) -> PyResult<Bound<'_, PyAny>> {
    Ok(pythonize(py, &py.detach(work)?)?)
}
