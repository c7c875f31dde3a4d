//! The [`Value`] in which a binding hands over an argument, and the deserialiser that reads a typed one from it.
//!
//! Unlike those of the bindings' own libraries, this deserialiser never repeats a value in an error, names the
//! option at fault, refuses an unknown one, and lets no private key in as a name.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use zeroize::Zeroizing;

use crate::error::{ErrorCode, InputError};
use crate::read::File;
use crate::request::refuse_private_key;
use crate::rules::{Options, Policy};
use crate::text::{near_miss, quoted};

/// A field of this name gets all the options that its struct does not know. Unlike serde's `flatten`, that keeps
/// the name of the option at fault.
const REST: &str = "..";

/// A value of any language. It has no `Debug`, and is zeroized when dropped, since it may hold a key.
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

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

/// Options that have a `policy`. A parsed one cannot pass through serde, so it is put in afterwards.
pub trait TakesPolicy: DeserializeOwned {
    /// Returns the field that holds the policy.
    fn policy_mut(&mut self) -> &mut Option<Policy>;
}

/// Implements [`TakesPolicy`] for a struct of options, given the path to its policy.
macro_rules! takes_policy {
    ($options:ty, $($field:ident).+) => {
        impl $crate::ffi::reader::TakesPolicy for $options {
            fn policy_mut(&mut self) -> &mut Option<$crate::rules::Policy> {
                &mut self.$($field).+
            }
        }
    };
}
pub(super) use takes_policy;

takes_policy!(Options, policy);

impl Value {
    /// No argument is nested deeper. A binding gives [`Value::Other`] below that, which also ends a cycle.
    pub const MAX_DEPTH: usize = 4;

    /// Reads an argument. Errors refer to it as `name`.
    pub fn read<T: DeserializeOwned>(self, name: &str) -> Result<T, InputError> {
        name_error(name, T::deserialize(Reader { value: self, name })).map_err(|ReadError(error)| error)
    }

    /// Reads options with a `policy`, which may be a file or a parsed one.
    pub fn read_options<T: TakesPolicy>(mut self) -> Result<T, InputError> {
        let given = match &mut self {
            Self::Map(entries) => entries.extract_if(.., |(name, _)| name == "policy").next(),
            _ => None,
        };
        let mut options: T = self.read("options")?;
        *options.policy_mut() = match given {
            None | Some((_, Self::Null)) => None,
            Some((_, Self::Policy(parsed))) => Some(parsed),
            Some((name, file)) => {
                Some(file.read::<File>(&name)?.parse(Policy::read).map_err(|error| error.with_option(name))?)
            }
        };
        Ok(options)
    }
}

struct Reader<'a> {
    value: Value,
    /// The name of the argument or the option that the value belongs to.
    name: &'a str,
}

#[derive(Debug)]
struct ReadError(InputError);

impl ReadError {
    /// An error that has its option's name already is about something inside the list or the mapping.
    fn in_entry(self) -> Self {
        match (self.0.code(), self.0.option()) {
            (ErrorCode::OptionType, Some(_)) => Self(self.0.prefixed("has an entry that ")),
            _ => self,
        }
    }
}

/// Puts the option's name on an error that has none yet.
fn name_error<T>(name: &str, result: Result<T, ReadError>) -> Result<T, ReadError> {
    result.map_err(|ReadError(error)| {
        ReadError(if error.option().is_some() { error } else { error.with_option(String::from(name)) })
    })
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        let name = self.name;
        let inner = |value| Reader { value, name };
        let result = match self.value {
            Value::Bool(flag) => visitor.visit_bool(flag),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Text(text) => refuse_private_key(&text).map_err(ReadError).and_then(|()| visitor.visit_str(&text)),
            Value::List(items) => {
                visitor.visit_seq(SeqDeserializer::new(items.into_iter().map(inner))).map_err(ReadError::in_entry)
            }
            Value::Map(entries) => {
                let entries = entries.into_iter().map(|(key, value)| (inner(key.into()), inner(value)));
                visitor.visit_map(MapDeserializer::new(entries)).map_err(ReadError::in_entry)
            }
            _ => Err(wrong_type(&visitor)),
        };
        name_error(name, result)
    }

    /// Only a [`File`] asks for bytes, and it alone may hold a key.
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        let name = self.name;
        let result = match self.value {
            Value::Text(text) => visitor.visit_str(&text),
            Value::Bytes(bytes) => visitor.visit_bytes(&bytes),
            Value::List(parts)
                if name != "password"
                    && let Some(text) = joined_texts(&parts) =>
            {
                visitor.visit_str(&text)
            }
            Value::File(file) => {
                let (content, cause) = match file.content {
                    Ok(bytes) => (Value::Bytes(bytes), Value::Null),
                    Err(cause) => (Value::Null, cause.into()),
                };
                let parts = [file.name.map_or(Value::Null, Value::from), content, cause];
                visitor.visit_seq(SeqDeserializer::new(parts.into_iter().map(|value| Reader { value, name })))
            }
            _ => Err(wrong_type(&visitor)),
        };
        name_error(name, result)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        let name = self.name;
        let result = if matches!(self.value, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) };
        name_error(name, result)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        words: &'static [&str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        let word = match &self.value {
            Value::Text(word) => word.as_str(),
            _ => "",
        };
        let result = match words.iter().find(|known| **known == word) {
            Some(known) => visitor.visit_enum(known.into_deserializer()),
            None if word.is_empty() => Err(wrong_type(&format!("one of {}", words.join(", ")).as_str())),
            None => Err(de::Error::custom(format!("the value must be one of {}", words.join(", ")))),
        };
        name_error(self.name, result)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        let entries = match self.value {
            Value::Null if self.name == "options" => Vec::new(),
            Value::Map(entries) => entries,
            _ => return name_error(self.name, Err(wrong_type(&"a mapping"))),
        };
        let mut known = Vec::new();
        let mut rest = Vec::new();
        for (name, value) in entries {
            match fields.iter().find(|field| **field == name && name != REST) {
                _ if matches!(value, Value::Null) => {}
                Some(field) => known.push((*field, Reader { value, name: field })),
                None => rest.push((name, value)),
            }
        }
        if fields.contains(&REST) {
            known.push((REST, Reader { value: Value::Map(rest), name: self.name }));
        } else if let Some((name, _)) = rest.first() {
            return Err(unknown_option(name, fields));
        }
        visitor.visit_map(MapDeserializer::new(known.into_iter())).map_err(|ReadError(error)| match error.option() {
            // The inner struct does not know this one's options.
            Some(name)
                if error.code() == ErrorCode::OptionUnknown && near_miss(name, fields.iter().copied()).is_some() =>
            {
                unknown_option(name, fields)
            }
            _ => ReadError(error),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string byte_buf unit unit_struct newtype_struct seq tuple
        tuple_struct map identifier
    }
}

impl IntoDeserializer<'_, ReadError> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Joins a list of PEM files, such as a chain. DER is not joined, since among PEM it would be overlooked.
fn joined_texts(parts: &[Value]) -> Option<Zeroizing<String>> {
    let texts = parts.iter().map(|part| match part {
        Value::Text(text) => Some(text.as_str()),
        Value::Bytes(bytes) => str::from_utf8(bytes).ok(),
        _ => None,
    });
    let texts: Vec<&str> = texts.collect::<Option<_>>()?;
    (!texts.is_empty() && texts.iter().all(|text| text.contains("-----BEGIN "))).then(|| texts.join("\n").into())
}

fn wrong_type(expected: &dyn Expected) -> ReadError {
    // These are serde's words for its own types.
    let expected = match expected.to_string().as_str() {
        "a boolean" => "true or false".into(),
        "i64" | "u32" => "a whole number".into(),
        "a sequence" => "a list".into(),
        "a map" => "a mapping".into(),
        other => String::from(other),
    };
    ReadError(InputError::new(ErrorCode::OptionType, format!("must be {expected}")))
}

fn unknown_option(name: &str, known: &[&str]) -> ReadError {
    if let Err(error) = refuse_private_key(name) {
        return ReadError(error);
    }
    let hint = near_miss(name, known.iter().copied().filter(|known| *known != REST))
        .map(|intended| format!(": did you mean {intended}?"));
    let message = format!("there is no option {}{}", quoted(name), hint.unwrap_or_default());
    ReadError(InputError::new(ErrorCode::OptionUnknown, message).with_option(String::from(name)))
}

impl de::Error for ReadError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(InputError::new(ErrorCode::OptionInvalid, message.to_string()))
    }

    fn invalid_type(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        wrong_type(expected)
    }

    fn invalid_value(_: Unexpected<'_>, expected: &dyn Expected) -> Self {
        wrong_type(expected)
    }

    fn missing_field(field: &'static str) -> Self {
        Self(InputError::missing(field, "an option is missing"))
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for ReadError {}
