//! A file that a host hands over.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use zeroize::Zeroizing;

use super::text::SecretText;
use crate::error::{ErrorCode, InputError};

/// A file's content, with its name if it has one. It is zeroized when dropped, since it may hold a key.
#[derive(Clone)]
pub struct File {
    pub(crate) name: Option<String>,
    /// The error says why the host could not read the file.
    pub(crate) content: Result<Zeroizing<Vec<u8>>, String>,
}

impl File {
    /// Wraps a file that the host has read, or has failed to read.
    pub fn named(name: String, content: Result<Zeroizing<Vec<u8>>, String>) -> Self {
        Self { name: Some(name), content }
    }

    /// Parses the content, and adds the file's name to any error.
    pub fn parse<T>(&self, parse: impl FnOnce(&[u8]) -> Result<T, InputError>) -> Result<T, InputError> {
        parse(self.content()?).map_err(|error| self.locate(error))
    }

    /// Returns the bytes, or the error that the host got when it read them.
    pub fn content(&self) -> Result<&[u8], InputError> {
        let unreadable = |cause: &String| self.locate(InputError::new(ErrorCode::Unreadable, cause));
        Ok(self.content.as_ref().map_err(unreadable)?)
    }

    /// Returns the password that this stands for. In a text file from a path, that is the first line, as for the command.
    #[doc(hidden)]
    pub fn password(&self) -> Result<Zeroizing<Vec<u8>>, InputError> {
        let content = self.content()?;
        let text = self.name.as_ref().map(|_| SecretText::decode(content));
        // Decoding would lose part of a password that is not text.
        let password = match &text {
            Some(text) if !text.contains(char::REPLACEMENT_CHARACTER) => {
                text.lines().next().unwrap_or_default().as_bytes()
            }
            _ => content,
        };
        Ok(password.to_vec().into())
    }

    fn locate(&self, error: InputError) -> InputError {
        if let Some(name) = &self.name { error.at(name) } else { error }
    }
}

/// Whether a file's name has one of these extensions, in any case.
pub(crate) fn has_ending(name: &str, endings: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| endings.iter().any(|known| ending.eq_ignore_ascii_case(known)))
}

/// Accepts text, bytes, `[name, bytes]`, or `[name, null, cause]` for a file that could not be read.
impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(FileVisitor)
    }
}

struct FileVisitor;

impl<'de> Visitor<'de> for FileVisitor {
    type Value = File;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text or bytes")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<File, E> {
        Ok(File { name: None, content: Ok(bytes.to_vec().into()) })
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<File, E> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<File, A::Error> {
        let name = parts.next_element()?;
        let content = match parts.next_element::<Option<File>>()?.flatten() {
            Some(read) => read.content,
            None => Err(parts.next_element()?.unwrap_or_default()),
        };
        Ok(File { name, content })
    }
}

/// The content is left out, since it may hold a key.
impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.name).finish()
    }
}

#[cfg(feature = "schema")]
crate::schema::format_of!(File, "file");
