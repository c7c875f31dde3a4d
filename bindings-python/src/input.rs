//! The input of a call on requests.

use std::path::PathBuf;

use csrkit::ffi::File;
use csrkit::{ErrorCode, InputError, Request, Requests};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::value::read_path;

/// An input that is not read yet, so that reading also happens without the GIL and on all cores.
#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Input(Origin);

enum Origin {
    Bytes(PyBackedBytes),
    Path(PathBuf),
    Object(String),
    Unusable(String),
}

#[pymethods]
impl Input {
    #[staticmethod]
    fn from_bytes(content: PyBackedBytes) -> Self {
        Self(Origin::Bytes(content))
    }

    #[staticmethod]
    fn from_path(path: PathBuf) -> Self {
        Self(Origin::Path(path))
    }

    #[staticmethod]
    fn from_object(json: String) -> Self {
        Self(Origin::Object(json))
    }

    /// Keeps the place of a bad item in a `many` call.
    #[staticmethod]
    fn unusable(message: String) -> Self {
        Self(Origin::Unusable(message))
    }
}

impl Input {
    pub(crate) fn requests(&self) -> Result<Requests, InputError> {
        match &self.0 {
            Origin::Bytes(content) => csrkit::read(content),
            Origin::Object(json) => csrkit::read_object(json),
            Origin::Path(path) => {
                let requests = read_path(path).read::<File>("data")?.parse(csrkit::read)?;
                Ok(requests.in_file(&path.to_string_lossy()))
            }
            Origin::Unusable(problem) => Err(InputError::new(ErrorCode::OptionType, problem).with_option("data")),
        }
    }

    pub(crate) fn request(&self) -> Result<Request, InputError> {
        self.requests()?.single()
    }
}
