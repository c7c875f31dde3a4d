//! Where a request was read.

use alloc::string::String;

use serde::Serialize;

/// Where a request was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Source {
    /// The file's name, if the caller gave one.
    pub file: Option<String>,
    /// The line on which the request or its manifest starts, counted from 1.
    pub line: usize,
}

impl core::fmt::Display for Source {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.line),
            None => write!(f, "line {}", self.line),
        }
    }
}
