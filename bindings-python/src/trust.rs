//! Verifying, revoking and bundling.

use csrkit::{Authority, AwsLc, Bundle, Bundler, RevocationList, Verification, Verifier};
use getrandom::SysRng;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::input::Input;
use crate::options::Options;
use crate::outcome::{Attempt, Wire};

#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub(crate) fn verify<'py>(
    py: Python<'py>,
    cert: &Input,
    ca_bundle: &Input,
    purpose: &str,
    common_names: Vec<String>,
    hostnames: Vec<String>,
    source_ip: Option<&str>,
    crl: Option<&Input>,
    options: &Options,
) -> PyResult<Bound<'py, PyAny>> {
    let verification = py.detach(|| -> Attempt<_> {
        let (purpose, now) = (purpose.parse()?, options.now()?);
        let mut verifier = ca_bundle.parse(|file| Verifier::new(file, purpose))?;
        verifier = verifier.allowed_common_names(common_names).allowed_hostnames(hostnames);
        if let Some(address) = source_ip {
            verifier = verifier.source_ip(address)?;
        }
        if let Some(crl) = crl {
            verifier = crl.parse(|file| verifier.crl(file))?;
        }
        cert.parse(|file| verifier.verify(file, now))
    })?;
    verification.to_python(py)
}

#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub(crate) fn revoke<'py>(
    py: Python<'py>,
    ca_cert: &Input,
    ca_key: &Input,
    password: Option<&[u8]>,
    certificates: Vec<Py<Input>>,
    serials: Vec<String>,
    crl: Option<&Input>,
    options: &Options,
) -> PyResult<Bound<'py, PyAny>> {
    let list = py.detach(|| -> Attempt<_> {
        let (ca, key) = Authority::with_key(&ca_cert.content()?, &ca_key.content()?, password, &AwsLc)?;
        let existing = crl.map(Input::content).transpose()?;
        let mut list = ca.revocations(existing.as_deref().map(Vec::as_slice), options.now()?, &AwsLc)?;
        for certificate in &certificates {
            certificate.get().parse(|file| list.add_certificate(file, &AwsLc))?;
        }
        for serial in &serials {
            list.add_serial(serial)?;
        }
        Ok(list.sign(&key, &mut SysRng)?)
    })?;
    list.to_python(py)
}

#[pyfunction]
pub(crate) fn bundle<'py>(
    py: Python<'py>,
    files: Vec<Py<Input>>,
    without: Vec<Py<Input>>,
    drop_expired: bool,
    options: &Options,
) -> PyResult<Bound<'py, PyAny>> {
    let bundle = py.detach(|| -> Attempt<_> {
        let mut bundler = Bundler::new();
        for input in &files {
            input.get().parse(|file| bundler.add(file))?;
        }
        for input in &without {
            input.get().parse(|file| bundler.remove(file))?;
        }
        if drop_expired {
            bundler.drop_expired(options.now()?);
        }
        Ok(bundler.to_bundle()?)
    })?;
    bundle.to_python(py)
}

#[pyfunction]
pub(crate) fn to_cluster_trust_bundle<'py>(
    py: Python<'py>,
    pem: &Input,
    name: Option<&str>,
    signer: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let manifest = py.detach(|| -> Attempt<_> {
        let mut bundler = Bundler::new();
        pem.parse(|file| bundler.add(file))?;
        Ok(bundler.to_cluster_trust_bundle(name, signer)?)
    })?;
    Ok(pythonize(py, &manifest)?)
}

impl Wire for Bundle {
    const CLASS: &str = "Bundle";
}

impl Wire for RevocationList {
    const CLASS: &str = "RevocationList";
}

impl Wire for Verification {
    const CLASS: &str = "Verification";
}
