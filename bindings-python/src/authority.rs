//! A CA and its key, which is either loaded or stands behind a Python function.

use csrkit::calls::{Ca, Signed, Signing};
use csrkit::{AwsLc, InputError, Request};
use getrandom::SysRng;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use pyo3::{PyTraverseError, PyVisit};
use pythonize::pythonize;

use crate::batch::{self, Batch, on_all_cores};
use crate::input::Input;
use crate::outcome::{Attempt, Failure, HOST, detached};
use crate::value::{read, read_options, to_bytes};

type Object<'py> = Bound<'py, PyAny>;
type Begin<'a> = dyn Fn(&Request) -> Result<Signing, InputError> + Sync + 'a;

#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Authority {
    ca: Ca,
    key_function: Option<Py<PyAny>>,
}

#[pymethods]
impl Authority {
    #[staticmethod]
    fn load(py: Python<'_>, cert: &Object<'_>, key: &Object<'_>, options: &Object<'_>) -> PyResult<Self> {
        let certificate = read(cert, "cert")?;
        let options = read_options(options)?;
        let key_function = key.is_callable().then(|| key.clone().unbind());
        let ca = if key_function.is_some() {
            py.detach(|| Ca::without_key(&certificate, csrkit::Authority::new, options))
        } else {
            let key = read(key, "key")?;
            py.detach(|| Ca::with_key(&certificate, &key, options, &AwsLc))
        };
        Ok(Self { ca: ca.map_err(Failure::from)?, key_function })
    }

    #[staticmethod]
    fn throwaway(py: Python<'_>, options: &Object<'_>) -> PyResult<Self> {
        let options = read_options(options)?;
        Ok(Self { ca: py.detach(|| Ca::throwaway(options, HOST)).map_err(Failure::from)?, key_function: None })
    }

    fn certificate_pem(&self) -> String {
        self.ca.authority().certificate_pem()
    }

    fn subject(&self) -> String {
        self.ca.authority().subject()
    }

    fn not_after(&self) -> String {
        self.ca.authority().not_after().to_string()
    }

    fn sign<'py>(&self, py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
        let options = read_options(options)?;
        self.sign_one(py, data, &|request| self.ca.sign(request, &options, HOST))
    }

    fn sign_manifest<'py>(&self, py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
        let options = read_options(options)?;
        self.sign_one(py, data, &|request| self.ca.sign_manifest(request, &options, HOST))
    }

    fn sign_many<'py>(
        &self,
        items: Vec<Py<Input>>,
        options: &Object<'py>,
        to_result: &Object<'py>,
    ) -> PyResult<Batch<'py>> {
        let options = read_options(options)?;
        detached(to_result.py(), || Ok(self.ca.check_options(&options)?))?;
        let begin = |request: &Request| self.ca.sign(request, &options, HOST);
        batch::run(&items, to_result, |requests| self.sign_all(to_result.py(), requests, &begin))
    }

    fn create_intermediate<'py>(
        &self,
        common_name: &Object<'py>,
        key: &Object<'py>,
        options: &Object<'py>,
    ) -> PyResult<Object<'py>> {
        let py = key.py();
        let common_name = read(common_name, "common_name")?;
        let key = read(key, "key")?;
        let options = read(options, "options")?;
        detached(py, || Ok(self.ca.create_intermediate(common_name, key, options, HOST)?))
    }

    /// The function is often a method of the object that holds this CA, which makes a cycle.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.key_function)
    }
}

impl Authority {
    fn sign_one<'py>(&self, py: Python<'py>, data: &Input, begin: &Begin<'_>) -> PyResult<Object<'py>> {
        let request = py.detach(|| data.request()).map_err(Failure::from);
        Ok(pythonize(py, &self.sign_all(py, &[request], begin)?.remove(0)?)?)
    }

    /// One attempt for each request. The outer error is what the key function raised.
    fn sign_all(
        &self,
        py: Python<'_>,
        requests: &[Attempt<Request>],
        begin: &Begin<'_>,
    ) -> PyResult<Vec<Attempt<Signed>>> {
        let begin = |request: &Attempt<Request>| {
            let request = request.as_ref().map_err(Clone::clone)?;
            begin(request).map_err(|error| Failure::of(request, error))
        };
        let Some(function) = &self.key_function else {
            let sign = |request| Ok(begin(request)?.finish(|unsigned| unsigned.sign(self.ca.key()?, &mut SysRng))?);
            return Ok(py.detach(|| on_all_cores(requests.iter(), sign)));
        };
        // On the caller's thread and in order, so the function need not be thread-safe.
        let mut answered = Vec::with_capacity(requests.len());
        for signing in py.detach(|| on_all_cores(requests.iter(), begin)) {
            let bytes = signing.as_ref().ok().and_then(Signing::bytes);
            let answer = bytes.map(|bytes| function.bind(py).call1((PyBytes::new(py, bytes),))).transpose()?;
            answered.push((signing, answer.as_ref().and_then(to_bytes)));
        }
        let finish = |(signing, signature): (Attempt<Signing>, Option<Vec<u8>>)| {
            let signature =
                signature.ok_or_else(|| InputError::key_failed("the key function must return bytes", false));
            Ok(signing?.finish(|unsigned| unsigned.finish(&signature?, &AwsLc))?)
        };
        Ok(py.detach(|| on_all_cores(answered.into_iter(), finish)))
    }
}
