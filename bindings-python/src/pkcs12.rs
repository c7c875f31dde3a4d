//! The one call that only Python has.

use csrkit::enroll::Pkcs12Options;
use csrkit::ffi::File;
use csrkit::{AwsLc, Credential, ErrorCode, InputError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::outcome::Failure;
use crate::value::{Object, read};

#[pyfunction]
pub(crate) fn to_pkcs12<'py>(
    cert: &Object<'py>,
    key: &Object<'py>,
    password: &Object<'py>,
    name: &Object<'py>,
    ca: &Object<'py>,
) -> PyResult<Bound<'py, PyBytes>> {
    let py = cert.py();
    let (cert, key): (File, File) = (read(cert, "cert")?, read(key, "key")?);
    let is_password_a_path = password.hasattr("__fspath__")?;
    let (password, ca): (Option<File>, Option<File>) = (read(password, "password")?, read(ca, "ca")?);
    let name: Option<String> = read(name, "name")?;
    let write = || -> Result<_, InputError> {
        let password = password.as_ref().map(File::password).transpose()?.unwrap_or_default();
        if is_password_a_path && password.is_empty() {
            let message = "the first line of the password's file is empty, and would not protect the key";
            return Err(InputError::new(ErrorCode::OptionInvalid, message));
        }
        let options = Pkcs12Options {
            password: &password,
            name: name.as_deref(),
            ca: ca.as_ref().map(File::content).transpose()?,
        };
        Credential::read(cert.content()?, key.content()?, &AwsLc)?.to_pkcs12(options)
    };
    Ok(PyBytes::new(py, &py.detach(write).map_err(Failure::from)?))
}
