//! From the core's results and errors to the package's classes.

use std::fmt::Display;

use csrkit::{ApprovalDecision, Certificate, CertificateInfo, NewRequest, Report, Request, RequestInfo, Template};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pythonize::pythonize;
use serde::Serialize;

pyo3::import_exception!(csrkit._errors, InputError);
pyo3::import_exception!(csrkit._errors, Refused);

pub(crate) type Attempt<T> = Result<T, Failure>;

/// An error that the `many` calls return as a value. It needs no GIL, unlike a `PyErr`.
#[derive(Clone)]
pub(crate) enum Failure {
    Input(String),
    Refused(csrkit::Refused),
}

impl Failure {
    pub(crate) fn at(place: impl Display, error: impl Display) -> Self {
        Self::Input(format!("{place}: {error}"))
    }

    /// Says where in its file the request is, if it came from one.
    pub(crate) fn of(request: &Request, error: impl Into<csrkit::Error>) -> Self {
        let source = request.source();
        match error.into() {
            csrkit::Error::Input(error) if source.file.is_some() => Self::at(source, error),
            error => error.into(),
        }
    }
}

impl From<csrkit::InputError> for Failure {
    fn from(error: csrkit::InputError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<csrkit::Error> for Failure {
    fn from(error: csrkit::Error) -> Self {
        match error {
            csrkit::Error::Refused(refused) => Self::Refused(refused),
            csrkit::Error::Input(error) => error.into(),
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Input(message) => InputError::new_err(message),
            Failure::Refused(refused) => Python::attach(|py| match refused.report().to_python(py) {
                Ok(report) => Refused::new_err((refused.to_string(), report.unbind())),
                Err(error) => error,
            }),
        }
    }
}

/// A type of the core that has a class in `csrkit._results`.
pub(crate) trait Wire: Serialize {
    const CLASS: &str;

    fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        static FROM_WIRE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        FROM_WIRE.import(py, "csrkit._wire", "from_wire")?.call1((Self::CLASS, pythonize(py, self)?))
    }
}

impl Wire for Certificate {
    const CLASS: &str = "Certificate";
}

impl Wire for CertificateInfo {
    const CLASS: &str = "CertificateInfo";
}

impl Wire for ApprovalDecision {
    const CLASS: &str = "ApprovalDecision";
}

impl Wire for NewRequest {
    const CLASS: &str = "NewRequest";
}

impl Wire for Report {
    const CLASS: &str = "Report";
}

impl Wire for RequestInfo {
    const CLASS: &str = "RequestInfo";
}

impl Wire for Template {
    const CLASS: &str = "Template";
}
