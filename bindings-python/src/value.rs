//! Converts Python's values to the few kinds that the core reads. Only the core judges their types.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use csrkit::ffi::{File, TakesPolicy, Value};
use csrkit::limits;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyInt, PyList, PyMapping, PyMemoryView, PyString};
use serde::de::DeserializeOwned;
use zeroize::Zeroizing;

use crate::interrupt::{interruptibly, is_slow_to_read};
use crate::outcome::Failure;

pub(crate) type Object<'py> = Bound<'py, PyAny>;

/// A parsed policy file.
#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Policy {
    parsed: csrkit::Policy,
    file: File,
}

#[pymethods]
impl Policy {
    #[new]
    fn new(file: &Object<'_>) -> PyResult<Self> {
        let (py, file) = (file.py(), read::<File>(file, "policy")?);
        Ok(Self { parsed: py.detach(|| file.parse(csrkit::Policy::read)).map_err(Failure::from)?, file })
    }

    /// Returns the file as it was when it was parsed.
    fn content(&self) -> PyResult<&[u8]> {
        Ok(self.file.content().map_err(Failure::from)?)
    }

    fn signer_names(&self) -> Vec<&str> {
        self.parsed.signer_names().collect()
    }

    fn findings<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        Ok(pythonize::pythonize(py, &Vec::from_iter(self.parsed.findings()))?)
    }
}

pub(crate) fn read<T: DeserializeOwned>(argument: &Object<'_>, name: &str) -> PyResult<T> {
    Ok(to_value(argument, 0)?.read(name).map_err(Failure::from)?)
}

pub(crate) fn read_options<T: TakesPolicy>(options: &Object<'_>) -> PyResult<T> {
    Ok(to_value(options, 0)?.read_options().map_err(Failure::from)?)
}

pub(crate) fn read_path(path: &Path) -> Value {
    Value::File(File::named(path.to_string_lossy().into(), read_bounded(path).map_err(|error| error.to_string())))
}

/// Unlike `bytearray(object)`, a memoryview refuses a number or a list.
pub(crate) fn to_bytes(object: &Object<'_>) -> Option<Vec<u8>> {
    PyMemoryView::from(object).and_then(|view| PyByteArray::from(&view)).map(|bytes| bytes.to_vec()).ok()
}

pub(crate) fn to_value(object: &Object<'_>, depth: usize) -> PyResult<Value> {
    let inner = |item: &Object<'_>| to_value(item, depth + 1);
    Ok(if object.is_none() {
        Value::Null
    } else if let Ok(text) = object.cast::<PyString>() {
        text.to_string_lossy().into_owned().into()
    } else if let Ok(flag) = object.cast::<PyBool>() {
        Value::Bool(flag.is_true())
    } else if let Ok(number) = object.cast::<PyInt>() {
        number.extract().map_or(Value::Other, Value::Integer)
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().to_vec().into())
    } else if let Ok(policy) = object.cast::<Policy>() {
        Value::Policy(policy.get().parsed.clone())
    } else if depth > Value::MAX_DEPTH {
        Value::Other
    } else if let Ok(list) = object.cast_exact::<PyList>() {
        // The tests below each raise and catch an exception for a list.
        Value::List(list.iter().map(|item| inner(&item)).collect::<PyResult<_>>()?)
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let mut entries = Vec::new();
        for item in mapping.items()? {
            let (key, value): (Object<'_>, Object<'_>) = item.extract()?;
            let Ok(key) = key.cast::<PyString>() else { return Ok(Value::Other) };
            entries.push((key.to_string_lossy().into(), inner(&value)?));
        }
        Value::Map(entries)
    } else if let Some(bytes) = to_bytes(object) {
        Value::Bytes(bytes.into())
    } else if object.hasattr("__fspath__")? {
        let path: PathBuf = object.py().import("os")?.call_method1("fsdecode", (object,))?.extract()?;
        match object.py().detach(|| (!is_slow_to_read(&path)).then(|| read_path(&path))) {
            Some(file) => file,
            None => interruptibly(object.py(), move || read_path(&path))?,
        }
    } else if object.hasattr("to_dict")? {
        inner(&object.call_method0("to_dict")?)?
    } else if let Ok(items) = object.try_iter()
        // An open file is iterable too, by lines, and so is an IP network, by addresses.
        && !object.hasattr("read")?
        && !object.hasattr("network_address")?
    {
        Value::List(items.map(|item| inner(&item?)).collect::<PyResult<_>>()?)
    } else {
        Value::Other
    })
}

/// One byte past the limit is enough for the core to refuse an endless file.
fn read_bounded(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    let file = fs::File::open(path)?;
    let max_bytes = limits::INPUT_BYTES as u64 + 1;
    // Growing the buffer would leave copies of a key behind.
    let mut content = Zeroizing::new(Vec::with_capacity(file.metadata()?.len().min(max_bytes) as usize));
    file.take(max_bytes).read_to_end(&mut content)?;
    Ok(content)
}
