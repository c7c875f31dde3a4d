//! Reads a call's arguments, and tells from them whether the call may take long.

use csrkit::ffi::{TakesPolicy, Value};
use pyo3::prelude::*;
use pythonize::pythonize;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::interrupt::{LARGE_INPUT_BYTES, interruptibly};
use crate::outcome::{Attempt, Failure};
use crate::value::{Object, to_value};

const LONG_LIST: usize = 256;

/// Only a call that may take long pays for the thread that makes it interruptible.
#[derive(Default)]
pub(crate) struct Arguments {
    may_take_long: bool,
}

impl Arguments {
    pub(crate) fn read<T: DeserializeOwned>(&mut self, argument: &Object<'_>, name: &str) -> PyResult<T> {
        Ok(self.convert(argument, name)?.read(name).map_err(Failure::from)?)
    }

    pub(crate) fn read_options<T: TakesPolicy>(&mut self, options: &Object<'_>) -> PyResult<T> {
        Ok(self.convert(options, "options")?.read_options().map_err(Failure::from)?)
    }

    /// Runs `work` without the GIL.
    pub(crate) fn run<T: Send + 'static>(
        self,
        py: Python<'_>,
        work: impl FnOnce() -> Attempt<T> + Send + 'static,
    ) -> PyResult<T> {
        Ok(if self.may_take_long { interruptibly(py, work)? } else { py.detach(work) }?)
    }

    /// Like [`Self::run`], but returns the result as plain dicts and lists.
    pub(crate) fn run_to_plain<T: Serialize + Send + 'static>(
        self,
        py: Python<'_>,
        work: impl FnOnce() -> Attempt<T> + Send + 'static,
    ) -> PyResult<Object<'_>> {
        Ok(pythonize(py, &self.run(py, work)?)?)
    }

    fn convert(&mut self, argument: &Object<'_>, name: &str) -> PyResult<Value> {
        let value = to_value(argument, 0)?;
        self.may_take_long |= may_take_long(name, &value);
        Ok(value)
    }
}

fn may_take_long(name: &str, value: &Value) -> bool {
    match (name, value) {
        (_, Value::Null) => false,
        // A folder's calls may generate many keys, and an encrypted key's file sets the cost of opening it.
        ("folder" | "password", _) => true,
        ("keyType", Value::Text(key_type)) => key_type.starts_with("rsa"),
        (_, Value::Text(text)) => text.len() > LARGE_INPUT_BYTES,
        (_, Value::Bytes(bytes)) => bytes.len() > LARGE_INPUT_BYTES,
        (_, Value::File(file)) => file.content().is_ok_and(|bytes| bytes.len() > LARGE_INPUT_BYTES),
        (_, Value::List(items)) => items.len() > LONG_LIST || items.iter().any(|item| may_take_long(name, item)),
        (_, Value::Map(entries)) => entries.iter().any(|(name, entry)| may_take_long(name, entry)),
        _ => false,
    }
}
