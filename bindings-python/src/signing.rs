//! The calls that take a key, which may be a Python function. With a function they return a [`Signing`] to finish.

use csrkit::ffi::{self, Ca, RevokeOptions};
use csrkit::{Authority, AwsLc, ErrorCode, InputError};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::outcome::{Attempt, HOST, without_gil};
use crate::value::{Object, read, read_options, to_bytes};

/// A call that waits for the signature of a key function.
#[pyclass(module = "csrkit._native")]
pub(crate) struct Signing(pub(crate) Option<ffi::Signing>);

#[pymethods]
impl Signing {
    /// Returns the bytes to sign, or None if the request gets no certificate.
    fn message(&self) -> Option<&[u8]> {
        Some(self.0.as_ref()?.to_sign()?.1)
    }

    fn finish<'py>(&mut self, signature: &Object<'py>) -> PyResult<Object<'py>> {
        let (signing, bytes) = (self.0.take(), to_bytes(signature));
        without_gil(signature.py(), || {
            let signing = signing.ok_or_else(|| InputError::new(ErrorCode::WrongCall, "it is finished already"))?;
            let bytes = bytes.ok_or_else(|| InputError::key_failed("the key function must return bytes", false))?;
            Ok(signing.finish(&bytes, HOST)?)
        })
    }
}

impl Signing {
    pub(crate) fn begin(py: Python<'_>, begin: impl FnOnce() -> Attempt<ffi::Signing> + Send) -> PyResult<Object<'_>> {
        Self(Some(py.detach(begin)?)).into_bound_py_any(py)
    }
}

#[pyfunction]
pub(crate) fn create_ca<'py>(name: &Object<'py>, key: &Object<'py>, options: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, name, options) = (key.py(), read(name, "common_name")?, read(options, "options")?);
    if key.is_callable() {
        return Signing::begin(py, || Ok(ffi::begin_ca(name, options, HOST)?));
    }
    let key = read(key, "key")?;
    without_gil(py, || Ok(ffi::create_ca(name, key, options, HOST)?))
}

#[pyfunction]
pub(crate) fn create_request<'py>(
    template: &Object<'py>,
    key: &Object<'py>,
    options: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (py, template, options) = (key.py(), read(template, "template")?, read_options(options)?);
    if key.is_callable() {
        return Signing::begin(py, || Ok(ffi::begin_request(template, options, HOST)?));
    }
    let key = read(key, "key")?;
    without_gil(py, || Ok(ffi::create_request(template, key, options, HOST)?))
}

#[pyfunction]
pub(crate) fn revoke<'py>(cert: &Object<'py>, key: &Object<'py>, options: &Object<'py>) -> PyResult<Object<'py>> {
    let (py, mut arguments) = (key.py(), Arguments::default());
    let (cert, options) = (arguments.read(cert, "ca_cert")?, arguments.read::<RevokeOptions>(options, "options")?);
    if key.is_callable() {
        let begun = arguments.run(py, move || {
            let ca = Ca::without_key(&cert, Authority::new, options.ca_options(), &AwsLc)?;
            Ok(ffi::begin_revocation(&ca, &options, &HOST)?)
        })?;
        return Signing(Some(begun)).into_bound_py_any(py);
    }
    let key = arguments.read(key, "ca_key")?;
    arguments.run_to_plain(py, || Ok(ffi::revoke(cert, key, options, HOST)?))
}
