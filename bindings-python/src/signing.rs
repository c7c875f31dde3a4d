//! A call that waits for the signature of a key that stays with Python.

use csrkit::ffi::{self, Signed};
use csrkit::{ErrorCode, InputError};
use pyo3::prelude::*;

use crate::outcome::{Attempt, Failure, HOST, detached};
use crate::value::{read, read_options, to_bytes};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(module = "csrkit._native")]
pub(crate) struct Signing(Option<ffi::Signing>);

#[pymethods]
impl Signing {
    #[staticmethod]
    fn of_ca(common_name: &Object<'_>, options: &Object<'_>) -> PyResult<Self> {
        Self::new(ffi::begin_ca(read(common_name, "common_name")?, read(options, "options")?, HOST))
    }

    #[staticmethod]
    fn of_request(template: &Object<'_>, options: &Object<'_>) -> PyResult<Self> {
        Self::new(ffi::begin_request(read(template, "template")?, read_options(options)?, HOST))
    }

    /// None if there will be no certificate.
    fn message(&self) -> Option<&[u8]> {
        Some(self.0.as_ref()?.to_sign()?.1)
    }

    fn finish<'py>(&mut self, signature: &Object<'py>) -> PyResult<Object<'py>> {
        let (signing, bytes) = (self.0.take(), to_bytes(signature));
        detached(signature.py(), || -> Attempt<Signed> {
            let signing = signing.ok_or_else(|| InputError::new(ErrorCode::WrongCall, "it is finished already"))?;
            let bytes = bytes.ok_or_else(|| InputError::key_failed("the key function must return bytes", false))?;
            Ok(signing.finish(&bytes, HOST)?)
        })
    }
}

impl Signing {
    pub(crate) fn new(begun: Result<ffi::Signing, impl Into<Failure>>) -> PyResult<Self> {
        Ok(begun.map_err(Into::into)?.into())
    }
}

impl From<ffi::Signing> for Signing {
    fn from(signing: ffi::Signing) -> Self {
        Self(Some(signing))
    }
}
