//! Exports the core's table of plain calls.

// The table spells arguments as JSON does.
#![allow(non_snake_case)]

use csrkit::ffi;
use csrkit::ffi::calls::*;
use pyo3::prelude::*;

use crate::arguments::Arguments;
use crate::outcome::HOST;
use crate::value::Object;

macro_rules! export {
    ($($(#[$doc:meta])* fn $call:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(
            #[pyfunction]
            fn $call<'py>(py: Python<'py>, $($argument: &Object<'py>),*) -> PyResult<Object<'py>> {
                #[allow(unused_mut, reason = "some calls have no argument")]
                let mut arguments = Arguments::default();
                $(let $argument: $type = arguments.read($argument, stringify!($argument))?;)*
                arguments.run_to_plain::<$result>(py, move || Ok(ffi::$call($($argument,)* HOST)?))
            }
        )*

        pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($call, module)?)?;)*
            Ok(())
        }
    };
}

csrkit::with_plain_calls!(export);
