//! The core's wording, for programs that show requests to people.

use std::time::Duration;

use pyo3::prelude::*;

use crate::outcome::Attempt;

#[pyfunction]
pub(crate) fn usage_names() -> Vec<&'static str> {
    csrkit::USAGE_NAMES.into()
}

#[pyfunction]
pub(crate) fn parse_duration(text: &str) -> Attempt<Duration> {
    Ok(csrkit::parse_duration(text)?)
}

#[pyfunction]
pub(crate) fn describe_duration(duration: Duration) -> String {
    csrkit::describe_duration(duration)
}

#[pyfunction]
pub(crate) fn printable(text: &str) -> String {
    csrkit::printable(text).into()
}
