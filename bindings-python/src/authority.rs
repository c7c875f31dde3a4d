//! A loaded CA. With its key it signs. Without the key, each call returns a [`Signing`] for Python to finish.

use std::sync::Arc;

use csrkit::ffi::{self, Ca, SignManyOptions};
use csrkit::{AwsLc, Request};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::arguments::Arguments;
use crate::batch::{self, Batch};
use crate::input::Input;
use crate::outcome::{Attempt, Failure, HOST, located, without_gil};
use crate::signing::Signing;
use crate::value::{Object, read, read_options};

#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Authority {
    /// It is shared with interrupted calls, which finish in the background.
    ca: Arc<Ca>,
}

#[pymethods]
impl Authority {
    #[staticmethod]
    fn load(py: Python<'_>, cert: &Object<'_>, key: &Object<'_>, options: &Object<'_>) -> PyResult<Self> {
        let mut arguments = Arguments::default();
        let certificate = arguments.read(cert, "cert")?;
        let options = arguments.read_options(options)?;
        let key = if key.is_callable() { None } else { Some(arguments.read(key, "key")?) };
        let load = move || match key {
            Some(key) => Ca::with_key(&certificate, &key, options, &AwsLc),
            None => Ca::without_key(&certificate, csrkit::Authority::new, options, &AwsLc),
        };
        Ok(Self { ca: arguments.run(py, || Ok(load()?))?.into() })
    }

    #[staticmethod]
    fn throwaway(py: Python<'_>, options: &Object<'_>) -> PyResult<Self> {
        let options = read_options(options)?;
        Ok(Self { ca: py.detach(|| Ca::throwaway(options, HOST)).map_err(Failure::from)?.into() })
    }

    fn certificate_pem(&self) -> String {
        self.ca.authority().certificate_pem()
    }

    fn chain_pem(&self) -> String {
        self.ca.authority().chain_pem()
    }

    fn subject(&self) -> String {
        self.ca.authority().subject()
    }

    fn not_after(&self) -> String {
        self.ca.authority().not_after().to_string()
    }

    fn sign<'py>(&self, py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
        let (options, request) = (read_options(options)?, data.request(py)?);
        self.sign_or_begin(py, || located(&request()?, |request| self.ca.sign(request, &options, HOST)))
    }

    fn sign_manifest<'py>(&self, py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
        let (options, request) = (read_options(options)?, data.request(py)?);
        self.sign_or_begin(py, || located(&request()?, |request| self.ca.sign_manifest(request, &options, HOST)))
    }

    fn sign_many<'py>(
        &self,
        items: Vec<Py<Input>>,
        options: &Object<'py>,
        to_result: &Object<'py>,
        checkpoint: Option<&Object<'py>>,
    ) -> PyResult<Batch<'py>> {
        let py = to_result.py();
        let options: SignManyOptions = read_options(options)?;
        self.ca.check_options(&options).map_err(Failure::from)?;
        let begin = |request: &Request| located(request, |request| self.ca.sign(request, &options.sign, HOST));
        let Ok(key) = self.ca.key() else {
            return batch::run(py, &items, checkpoint, begin, |begun| Signing(Some(begun)).into_bound_py_any(py));
        };
        let sign = |request: &Request| Ok(begin(request)?.sign(key, HOST)?);
        batch::run(py, &items, checkpoint, sign, |signed| to_result.call1((pythonize(py, &signed)?,)))
    }

    fn issue<'py>(&self, py: Python<'py>, template: &Object<'py>, options: &Object<'py>) -> PyResult<Object<'py>> {
        let (ca, mut arguments) = (Arc::clone(&self.ca), Arguments::default());
        let (template, options) = (arguments.read(template, "template")?, arguments.read_options(options)?);
        if ca.key().is_ok() {
            return arguments
                .run_to_plain(py, move || Ok(ca.issue(&template, &options, HOST)?.sign(ca.key()?, HOST)?));
        }
        let begun = arguments.run(py, move || Ok(ca.issue(&template, &options, HOST)?))?;
        Signing(Some(begun)).into_bound_py_any(py)
    }

    fn create_intermediate<'py>(
        &self,
        common_name: &Object<'py>,
        key: &Object<'py>,
        options: &Object<'py>,
    ) -> PyResult<Object<'py>> {
        let py = key.py();
        let (common_name, key, options) =
            (read(common_name, "common_name")?, read(key, "key")?, read(options, "options")?);
        self.sign_or_begin(py, || Ok(self.ca.begin_intermediate(common_name, key, options, HOST)?))
    }
}

impl Authority {
    /// Returns the plain result if the CA has its key, and otherwise a [`Signing`].
    fn sign_or_begin<'py>(
        &self,
        py: Python<'py>,
        begin: impl FnOnce() -> Attempt<ffi::Signing> + Send,
    ) -> PyResult<Object<'py>> {
        match self.ca.key() {
            Ok(key) => without_gil(py, || Ok(begin()?.sign(key, HOST)?)),
            Err(_) => Signing::begin(py, begin),
        }
    }
}
