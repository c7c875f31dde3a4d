//! An argument as a binding hands it over.

use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::read::File;
use crate::rules::Policy;

/// A value of any language. It has no `Debug`, and is zeroized when dropped, since it may hold a key.
#[allow(missing_docs)]
pub enum Value {
    /// As good as absent.
    Null,
    Bool(bool),
    Integer(i64),
    Text(Zeroizing<String>),
    Bytes(Zeroizing<Vec<u8>>),
    /// One that the host has read from a path.
    File(File),
    /// One that was parsed for many calls.
    Policy(Policy),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    /// Anything else, which no argument takes.
    Other,
}

impl Value {
    /// No argument is nested deeper. A binding gives [`Value::Other`] below that, which also ends a cycle.
    pub const MAX_DEPTH: usize = 4;
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}
