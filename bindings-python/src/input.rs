//! What the caller gave, and the requests in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use csrkit::{AwsLc, Request, Requests, SigningKey, limits};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use zeroize::Zeroizing;

use crate::outcome::{Attempt, Failure};

/// Not read yet, so that reading too happens without the GIL and on all cores.
#[pyclass(frozen, module = "csrkit._native")]
pub(crate) struct Input(Origin);

enum Origin {
    Bytes(PyBackedBytes),
    Path(PathBuf),
    Object(String),
    Unusable(String),
}

#[pymethods]
impl Input {
    #[staticmethod]
    fn from_bytes(content: PyBackedBytes) -> Self {
        Self(Origin::Bytes(content))
    }

    #[staticmethod]
    fn from_path(path: PathBuf) -> Self {
        Self(Origin::Path(path))
    }

    #[staticmethod]
    fn from_object(json: String) -> Self {
        Self(Origin::Object(json))
    }

    /// Keeps the place of a bad item in a `many` call.
    #[staticmethod]
    fn unusable(message: String) -> Self {
        Self(Origin::Unusable(message))
    }
}

#[pyfunction]
pub(crate) fn contains_private_key(py: Python<'_>, data: &Input) -> Attempt<bool> {
    py.detach(|| Ok(csrkit::contains_private_key(&data.content()?)))
}

impl Input {
    pub(crate) fn requests(&self) -> Attempt<Requests> {
        match &self.0 {
            Origin::Bytes(content) => Ok(csrkit::read(content)?),
            Origin::Object(json) => Ok(csrkit::read_object(json)?),
            Origin::Path(path) => {
                let requests = csrkit::read(&self.content()?).map_err(|error| self.failure(error))?;
                Ok(requests.in_file(&path.to_string_lossy()))
            }
            Origin::Unusable(message) => Err(Failure::Input(message.clone())),
        }
    }

    pub(crate) fn request(&self) -> Attempt<Request> {
        Ok(self.requests()?.single()?)
    }

    pub(crate) fn key(&self) -> Attempt<SigningKey> {
        SigningKey::read(&self.content()?, None, &AwsLc).map_err(|error| self.failure(error))
    }

    pub(crate) fn parse<T>(&self, parse: impl FnOnce(&[u8]) -> Result<T, csrkit::InputError>) -> Attempt<T> {
        parse(&self.content()?).map_err(|error| self.failure(error))
    }

    /// An error in the content, with the file's name if there is one.
    pub(crate) fn failure(&self, error: csrkit::InputError) -> Failure {
        match &self.0 {
            Origin::Path(path) => Failure::at(path.display(), error),
            _ => error.into(),
        }
    }

    /// Zeroized afterwards, since it may be a key.
    pub(crate) fn content(&self) -> Attempt<Zeroizing<Vec<u8>>> {
        match &self.0 {
            Origin::Bytes(content) => Ok(content.to_vec().into()),
            Origin::Object(json) => Ok(json.as_bytes().to_vec().into()),
            Origin::Path(path) if csrkit::contains_private_key(path.as_os_str().as_encoded_bytes()) => {
                Err(Failure::Input("a private key was given as a file's name: pass it as str or bytes".into()))
            }
            Origin::Path(path) => read_bounded(path).map_err(|error| Failure::at(path.display(), error)),
            Origin::Unusable(message) => Err(Failure::Input(message.clone())),
        }
    }
}

/// One byte past the limit is enough for the core to refuse an endless file.
fn read_bounded(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    let (file, most) = (File::open(path)?, limits::INPUT_BYTES as u64 + 1);
    // Growing the buffer would leave copies of a key behind.
    let mut content = Zeroizing::new(Vec::with_capacity(file.metadata()?.len().min(most) as usize));
    file.take(most).read_to_end(&mut content)?;
    Ok(content)
}
