//! The calls on requests that need no CA.

use csrkit::{AwsLc, InputError, Manifest, Options, Request, ffi};
use pyo3::prelude::*;
use pythonize::pythonize;
use serde::Serialize;

use crate::batch::{self, Batch};
use crate::input::Input;
use crate::outcome::{Failure, HOST, located, without_gil};
use crate::value::{Object, read, read_options};

#[pyfunction]
pub(crate) fn inspect<'py>(py: Python<'py>, data: &Input) -> PyResult<Object<'py>> {
    on_request(py, data, |request| request.inspect(&AwsLc))
}

#[pyfunction]
pub(crate) fn check<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = HOST.with_time(read_options(options)?).map_err(Failure::from)?;
    on_request(py, data, |request| request.check(&options, &AwsLc))
}

#[pyfunction]
pub(crate) fn check_many<'py>(
    items: Vec<Py<Input>>,
    options: &Object<'py>,
    to_result: &Object<'py>,
) -> PyResult<Batch<'py>> {
    let options = HOST.with_time(read_options(options)?).map_err(Failure::from)?;
    let check = |request: &Request| located(request, |request| request.check(&options, &AwsLc));
    let py = to_result.py();
    batch::run(py, &items, None, check, |report| to_result.call1((pythonize(py, &report)?,)))
}

#[pyfunction]
pub(crate) fn to_manifest<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = read_options(options)?;
    on_request(py, data, |request| manifest(request, &options))
}

#[pyfunction]
pub(crate) fn to_manifest_yaml<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = read_options(options)?;
    on_request(py, data, |request| Ok(manifest(request, &options)?.to_yaml()))
}

#[pyfunction]
pub(crate) fn decide_approval<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = read_options(options)?;
    on_request(py, data, |request| ffi::decide_approval(request, options, &AwsLc))
}

#[pyfunction]
pub(crate) fn approve_manifest<'py>(py: Python<'py>, data: &Input, message: &Object<'py>) -> PyResult<Object<'py>> {
    let message: String = read(message, "message")?;
    on_request(py, data, |request| request.with_approval(&message))
}

fn manifest(request: &Request, options: &Options) -> Result<Manifest, InputError> {
    request.to_manifest(&request.check(options, &AwsLc)?)
}

fn on_request<'py, T: Serialize + Send>(
    py: Python<'py>,
    data: &Input,
    work: impl FnOnce(&Request) -> Result<T, InputError> + Send,
) -> PyResult<Object<'py>> {
    let request = data.request(py)?;
    without_gil(py, || located(&request()?, work))
}
