//! The calls on requests that need no CA.

use csrkit::{AwsLc, InputError, Manifest, Options, Request, ffi};
use pyo3::prelude::*;
use serde::Serialize;

use crate::batch::{self, Batch, on_all_cores};
use crate::input::Input;
use crate::outcome::{Attempt, Failure, HOST, detached};
use crate::value::{read, read_options};

type Object<'py> = Bound<'py, PyAny>;

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(inspect, module)?)?;
    module.add_function(wrap_pyfunction!(check, module)?)?;
    module.add_function(wrap_pyfunction!(check_many, module)?)?;
    module.add_function(wrap_pyfunction!(to_manifest, module)?)?;
    module.add_function(wrap_pyfunction!(to_manifest_yaml, module)?)?;
    module.add_function(wrap_pyfunction!(decide_approval, module)?)?;
    module.add_function(wrap_pyfunction!(approve_manifest, module)?)
}

#[pyfunction]
fn inspect<'py>(py: Python<'py>, data: &Input) -> PyResult<Object<'py>> {
    on_request(py, data, |request| request.inspect(&AwsLc))
}

#[pyfunction]
fn check<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = HOST.with_time(read_options(options)?).map_err(Failure::from)?;
    on_request(py, data, |request| request.check(&options, &AwsLc))
}

#[pyfunction]
fn check_many<'py>(items: Vec<Py<Input>>, options: &Object<'py>, to_result: &Object<'py>) -> PyResult<Batch<'py>> {
    let options = HOST.with_time(read_options(options)?).map_err(Failure::from)?;
    let check = |request: &Attempt<Request>| {
        let request = request.as_ref().map_err(Clone::clone)?;
        request.check(&options, &AwsLc).map_err(|error| Failure::of(request, error))
    };
    batch::run(&items, to_result, |requests| Ok(to_result.py().detach(|| on_all_cores(requests.iter(), check))))
}

#[pyfunction]
fn to_manifest<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = read_options(options)?;
    on_request(py, data, |request| manifest(request, &options))
}

#[pyfunction]
fn to_manifest_yaml<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = read_options(options)?;
    on_request(py, data, |request| Ok(manifest(request, &options)?.to_yaml()))
}

#[pyfunction]
fn decide_approval<'py>(py: Python<'py>, data: &Input, options: &Object<'py>) -> PyResult<Object<'py>> {
    let options = read_options(options)?;
    on_request(py, data, |request| ffi::decide_approval(request, options, &AwsLc))
}

#[pyfunction]
fn approve_manifest<'py>(py: Python<'py>, data: &Input, message: &Object<'py>) -> PyResult<Object<'py>> {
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
    detached(py, || {
        let request = data.request()?;
        work(&request).map_err(|error| Failure::of(&request, error))
    })
}
