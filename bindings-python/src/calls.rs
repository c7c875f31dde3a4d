//! Exports the core's table of plain calls.

// The table spells arguments as JSON does.
#![allow(non_snake_case)]

use csrkit::ffi;
use csrkit::ffi::calls::*;
use pyo3::prelude::*;

use crate::outcome::{HOST, without_gil};
use crate::value::{Object, read};

macro_rules! export {
    ($($(#[$doc:meta])* fn $call:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(
            #[pyfunction]
            fn $call<'py>(py: Python<'py>, $($argument: &Object<'py>),*) -> PyResult<Object<'py>> {
                $(let $argument: $type = read($argument, stringify!($argument))?;)*
                without_gil::<$result>(py, || Ok(ffi::$call($($argument,)* HOST)?))
            }
        )*

        pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($call, module)?)?;)*
            Ok(())
        }
    };
}

csrkit::with_plain_calls!(export);
