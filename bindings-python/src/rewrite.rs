//! Writing requests and policies out again.

use csrkit::AwsLc;
use pyo3::prelude::*;

use crate::input::Input;
use crate::outcome::Attempt;

#[pyfunction]
pub(crate) fn rewrite_requests(py: Python<'_>, data: &Input) -> Attempt<String> {
    py.detach(|| data.parse(|file| csrkit::rewrite_requests(file, &AwsLc)))
}

#[pyfunction]
pub(crate) fn rewrite_policy(py: Python<'_>, data: &Input) -> Attempt<String> {
    py.detach(|| data.parse(csrkit::rewrite_policy))
}
