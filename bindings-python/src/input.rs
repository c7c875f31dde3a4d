//! The input of a call on requests.

use std::path::PathBuf;
use std::sync::Arc;

use csrkit::ffi::File;
use csrkit::{ErrorCode, InputError, Request, Requests};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::interrupt::{LARGE_INPUT_BYTES, interruptibly, is_slow_to_read};
use crate::value::read_path;

/// An input that is not read yet, so that reading also happens without the GIL and on all cores.
#[pyclass(frozen, module = "csrkit._native")]
#[derive(Clone)]
pub(crate) struct Input(Arc<Origin>);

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
        Self(Origin::Bytes(content).into())
    }

    #[staticmethod]
    fn from_path(path: PathBuf) -> Self {
        Self(Origin::Path(path).into())
    }

    #[staticmethod]
    fn from_object(json: String) -> Self {
        Self(Origin::Object(json).into())
    }

    /// Keeps the place of a bad item in a `many` call.
    #[staticmethod]
    fn unusable(message: String) -> Self {
        Self(Origin::Unusable(message).into())
    }
}

impl Input {
    pub(crate) fn requests(&self) -> Result<Requests, InputError> {
        match &*self.0 {
            Origin::Bytes(content) => csrkit::read(content),
            Origin::Object(json) => csrkit::read_object(json),
            Origin::Path(path) => {
                let requests = read_path(path).read::<File>("data")?.parse(csrkit::read)?;
                Ok(requests.in_file(&path.to_string_lossy()))
            }
            Origin::Unusable(problem) => Err(InputError::new(ErrorCode::OptionType, problem).with_option("data")),
        }
    }

    pub(crate) fn is_slow_to_read(&self) -> bool {
        match &*self.0 {
            Origin::Bytes(content) => content.len() > LARGE_INPUT_BYTES,
            Origin::Object(json) => json.len() > LARGE_INPUT_BYTES,
            Origin::Path(path) => is_slow_to_read(path),
            Origin::Unusable(_) => false,
        }
    }

    /// Returns a function that gives the only request. An input that is slow to read is read now, interruptibly.
    pub(crate) fn request(&self, py: Python<'_>) -> PyResult<impl FnOnce() -> Result<Request, InputError> + Send> {
        let input = self.clone();
        let read = move || input.requests()?.single();
        let early = if self.is_slow_to_read() { Some(interruptibly(py, read.clone())?) } else { None };
        Ok(move || early.unwrap_or_else(read))
    }
}
