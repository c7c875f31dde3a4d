//! The one call that only Python has.

use csrkit::enroll::Pkcs12Options;
use csrkit::ffi::File;
use csrkit::{AwsLc, Credential, InputError};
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
    let (password, ca): (Option<File>, Option<File>) = (read(password, "password")?, read(ca, "ca")?);
    let name: Option<String> = read(name, "name")?;
    let write = || -> Result<_, InputError> {
        let password = password.as_ref().map(File::password).transpose()?.unwrap_or_default();
        let options = Pkcs12Options {
            password: &password,
            name: name.as_deref(),
            ca: ca.as_ref().map(File::content).transpose()?,
        };
        Credential::read(cert.content()?, key.content()?, &AwsLc)?.to_pkcs12(options)
    };
    Ok(PyBytes::new(py, &py.detach(write).map_err(Failure::from)?))
}
