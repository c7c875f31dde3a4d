//! The dynamically typed value in which a binding hands over an argument.

use alloc::string::String;
use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::read::File;
use crate::rules::Policy;

/// A value of any language. It has no `Debug`, and is zeroized when dropped, since it may hold a key.
#[allow(missing_docs)]
pub enum Value {
    /// An option with this value counts as absent.
    Null,
    Bool(bool),
    Integer(i64),
    Text(Zeroizing<String>),
    Bytes(Zeroizing<Vec<u8>>),
    /// A file that the host has read from a path.
    File(File),
    /// A policy that was parsed once for many calls.
    Policy(Policy),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    /// A value of any other type. No argument accepts it.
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
