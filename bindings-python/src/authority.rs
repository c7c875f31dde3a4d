//! A CA. With its key it signs, and without it only begins each call.

use csrkit::ffi::{self, Ca, SignManyOptions};
use csrkit::{AwsLc, Request};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::batch::{self, Batch, on_all_cores};
use crate::input::Input;
use crate::outcome::{Attempt, Failure, HOST, detached};
use crate::signing::Signing;
use crate::value::{read, read_options};

type Object<'py> = Bound<'py, PyAny>;

#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Authority {
    ca: Ca,
}

#[pymethods]
impl Authority {
    #[staticmethod]
    fn load(py: Python<'_>, cert: &Object<'_>, key: &Object<'_>, options: &Object<'_>) -> PyResult<Self> {
        let certificate = read(cert, "cert")?;
        let options = read_options(options)?;
        let ca = if key.is_callable() {
            py.detach(|| Ca::without_key(&certificate, csrkit::Authority::new, options, &AwsLc))
        } else {
            let key = read(key, "key")?;
            py.detach(|| Ca::with_key(&certificate, &key, options, &AwsLc))
        };
        Ok(Self { ca: ca.map_err(Failure::from)? })
    }

    #[staticmethod]
    fn throwaway(py: Python<'_>, options: &Object<'_>) -> PyResult<Self> {
        let options = read_options(options)?;
        Ok(Self { ca: py.detach(|| Ca::throwaway(options, HOST)).map_err(Failure::from)? })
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
        self.go_on(py, || located(&data.request()?, |request| self.ca.sign(request, &options, HOST)))
    }

    fn sign_manifest<'py>(&self, py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
        let options = read_options(options)?;
        self.go_on(py, || located(&data.request()?, |request| self.ca.sign_manifest(request, &options, HOST)))
    }

    fn sign_many<'py>(
        &self,
        items: Vec<Py<Input>>,
        options: &Object<'py>,
        to_result: &Object<'py>,
    ) -> PyResult<Batch<'py>> {
        let py = to_result.py();
        let options: SignManyOptions = read_options(options)?;
        self.ca.check_options(&options).map_err(Failure::from)?;
        let begin = |request: &Attempt<Request>| {
            located(request.as_ref().map_err(Clone::clone)?, |request| self.ca.sign(request, &options.sign, HOST))
        };
        let Ok(key) = self.ca.key() else {
            let begin_all = |requests: &[_]| Ok(py.detach(|| on_all_cores(requests.iter(), begin)));
            return batch::run_with(py, &items, |begun| Signing::from(begun).into_bound_py_any(py), begin_all);
        };
        let sign = |request: &Attempt<Request>| Ok(begin(request)?.sign(key, HOST)?);
        batch::run(&items, to_result, |requests| Ok(py.detach(|| on_all_cores(requests.iter(), sign))))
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
        self.go_on(py, || Ok(self.ca.begin_intermediate(common_name, key, options, HOST)?))
    }

    fn begin_revocation(&self, options: &Object<'_>) -> PyResult<Signing> {
        Signing::new(ffi::begin_revocation(&self.ca, read(options, "options")?, HOST))
    }
}

impl Authority {
    /// The plain result, or without the key a `Signing`.
    fn go_on<'py>(
        &self,
        py: Python<'py>,
        begin: impl FnOnce() -> Attempt<ffi::Signing> + Send,
    ) -> PyResult<Object<'py>> {
        match self.ca.key() {
            Ok(key) => detached(py, || Ok(begin()?.sign(key, HOST)?)),
            Err(_) => Signing::new(py.detach(begin))?.into_bound_py_any(py),
        }
    }
}

fn located<T>(request: &Request, work: impl FnOnce(&Request) -> Result<T, csrkit::InputError>) -> Attempt<T> {
    work(request).map_err(|error| Failure::of(request, error))
}
