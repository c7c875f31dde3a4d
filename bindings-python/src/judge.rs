//! The calls that need no CA.

use csrkit::{AwsLc, Manifest, Report, Request};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::batch::{self, on_all_cores};
use crate::input::Input;
use crate::options::Options;
use crate::outcome::{Attempt, Failure, Wire};

#[pyfunction]
pub(crate) fn inspect<'py>(py: Python<'py>, data: &Input) -> PyResult<Bound<'py, PyAny>> {
    let info = py.detach(|| {
        let request = data.request()?;
        request.inspect(&AwsLc).map_err(|error| Failure::of(&request, error))
    })?;
    info.to_python(py)
}

#[pyfunction]
pub(crate) fn inspect_certificate<'py>(py: Python<'py>, data: &Input) -> PyResult<Bound<'py, PyAny>> {
    py.detach(|| csrkit::inspect_certificate(&data.content()?).map_err(Failure::from))?.to_python(py)
}

#[pyfunction]
pub(crate) fn check<'py>(py: Python<'py>, data: &Input, options: &Options) -> PyResult<Bound<'py, PyAny>> {
    py.detach(|| report(&data.request()?, options))?.to_python(py)
}

#[pyfunction]
pub(crate) fn check_many<'py>(
    py: Python<'py>,
    items: Vec<Py<Input>>,
    options: &Options,
) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let check = |request: &Attempt<Request>| report(request.as_ref().map_err(Clone::clone)?, options);
    batch::run(py, &items, |requests| Ok(py.detach(|| on_all_cores(requests.iter(), check))))
}

#[pyfunction]
pub(crate) fn to_manifest<'py>(py: Python<'py>, data: &Input, options: &Options) -> PyResult<Bound<'py, PyAny>> {
    Ok(pythonize(py, &py.detach(|| manifest(data, options))?)?)
}

#[pyfunction]
pub(crate) fn to_manifest_yaml(py: Python<'_>, data: &Input, options: &Options) -> Attempt<String> {
    py.detach(|| Ok(manifest(data, options)?.to_yaml()))
}

pub(crate) fn report(request: &Request, options: &Options) -> Attempt<Report> {
    request.check(&options.core, &AwsLc).map_err(|error| Failure::of(request, error))
}

fn manifest(data: &Input, options: &Options) -> Attempt<Manifest> {
    let request = data.request()?;
    request.to_manifest(&report(&request, options)?).map_err(|error| Failure::of(&request, error))
}
