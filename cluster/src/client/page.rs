//! Reading a page of a list an object at a time. Whoever may create large objects can make a page too large to hold.

use hyper::body::Bytes;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Error, IgnoredAny};

use super::answer::MAX_OBJECT_BYTES;
use super::error::ApiError;
use super::object::{Head, Object};
use crate::time_slice::TimeSlice;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ListMeta {
    pub(super) resource_version: String,
    pub(super) r#continue: String,
    pub(super) remaining_item_count: u64,
}

/// serde cannot wait for more input, so this steps over the list's own punctuation and gives serde each value.
struct Reader<F> {
    next_chunk: F,
    buffer: Vec<u8>,
    /// How much of the buffer has been read.
    position: usize,
    slice: TimeSlice,
}

pub(super) async fn read_page(
    next_chunk: impl AsyncFnMut() -> Result<Option<Bytes>, ApiError>,
    each: &mut impl FnMut(Object),
) -> Result<ListMeta, ApiError> {
    let mut reader = Reader { next_chunk, buffer: Vec::new(), position: 0, slice: TimeSlice::new() };
    let (mut metadata, mut has_items) = (ListMeta::default(), false);
    reader.expect(b'{').await?;
    loop {
        let name: String = reader.value(|name, _| Ok(name)).await?;
        reader.expect(b':').await?;
        has_items |= name == "items";
        match name.as_str() {
            "metadata" => metadata = reader.value(|metadata, _| Ok(metadata)).await?,
            "items" if reader.skip(b'[').await? => reader.items(each).await?,
            // Older servers send null for no items.
            "items" => reader.value(|(), _| Ok(())).await?,
            _ => reader.value(|IgnoredAny, _| Ok(())).await?,
        }
        if !reader.skip(b',').await? {
            break;
        }
    }
    reader.expect(b'}').await?;
    // An HTTP/1.1 connection is used again only if its answer was read to the end.
    while (reader.next_chunk)().await?.is_some() {}
    if has_items { Ok(metadata) } else { Err(serde_json::Error::missing_field("items").into()) }
}

impl<F: AsyncFnMut() -> Result<Option<Bytes>, ApiError>> Reader<F> {
    async fn items(&mut self, each: &mut impl FnMut(Object)) -> Result<(), ApiError> {
        if self.skip(b']').await? {
            return Ok(());
        }
        loop {
            self.value(|head: Head, json| {
                each(head.into_object(str::from_utf8(json).map_err(Error::custom)?.into()));
                Ok(())
            })
            .await?;
            if !self.skip(b',').await? {
                return self.expect(b']').await;
            }
        }
    }

    /// `take` gets the next value and its text.
    async fn value<T: DeserializeOwned, U>(
        &mut self,
        mut take: impl FnMut(T, &[u8]) -> serde_json::Result<U>,
    ) -> Result<U, ApiError> {
        loop {
            self.slice.yield_if_spent().await;
            let unread = &self.buffer[self.position..];
            let mut values = serde_json::Deserializer::from_slice(unread).into_iter();
            match (values.next(), values.byte_offset()) {
                // A number at the end of the buffer may have more digits to come.
                (Some(Ok(value)), end) if end < unread.len() => {
                    self.position += end;
                    return Ok(take(value, unread[..end].trim_ascii_start())?);
                }
                (Some(Err(error)), _) if !error.is_eof() && !may_end_inside_number(unread) => return Err(error.into()),
                _ => {}
            }
            self.read_more().await?;
        }
    }

    /// Steps over `mark` if that comes next.
    async fn skip(&mut self, mark: u8) -> Result<bool, ApiError> {
        loop {
            match self.buffer.get(self.position) {
                None => self.read_more().await?,
                Some(byte) if byte.is_ascii_whitespace() => self.position += 1,
                Some(&byte) => {
                    self.position += usize::from(byte == mark);
                    return Ok(byte == mark);
                }
            }
        }
    }

    async fn expect(&mut self, mark: u8) -> Result<(), ApiError> {
        if self.skip(mark).await? { Ok(()) } else { Err(serde_json::Error::custom("it is not a list").into()) }
    }

    /// Doubles what is unread, so that a large object is not parsed again for each of its chunks.
    async fn read_more(&mut self) -> Result<(), ApiError> {
        self.buffer.drain(..std::mem::take(&mut self.position));
        let before = self.buffer.len();
        if before > MAX_OBJECT_BYTES {
            return Err(ApiError::oversized());
        }
        while self.buffer.len() <= (before * 2).min(MAX_OBJECT_BYTES)
            && let Some(chunk) = (self.next_chunk)().await?
        {
            self.buffer.extend_from_slice(&chunk);
        }
        if self.buffer.len() > before { Ok(()) } else { Err(serde_json::Error::custom("the list is cut off").into()) }
    }
}

/// serde calls a number that stops at such a byte invalid, rather than incomplete.
fn may_end_inside_number(json: &[u8]) -> bool {
    matches!(json.last(), Some(b'-' | b'+' | b'.' | b'e' | b'E'))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = r#"{"metadata":{"name":"a"},"x":["]}\"é\ud83d\ude00",-1.5e3,2E+1,true,false,null]}"#;
    const SECOND: &str = r#"{"metadata":{"name":"b"}}"#;

    async fn read(text: &[u8], chunk_size: usize) -> Result<(Vec<String>, String), ApiError> {
        let (mut chunks, mut found) = (text.chunks(chunk_size).map(Bytes::copy_from_slice), Vec::new());
        let metadata = read_page(async || Ok(chunks.next()), &mut |object| found.push(object.json().into())).await?;
        Ok((found, metadata.resource_version))
    }

    #[tokio::test]
    async fn a_page_reads_the_same_however_it_is_split_and_never_when_it_is_cut_off() {
        let page =
            format!(r#" {{"n": -12.34e-5, "items": [ {FIRST} , {SECOND}], "metadata": {{"resourceVersion":"7"}}}}"#);
        for size in 1..page.len() {
            assert_eq!(read(page.as_bytes(), size).await.unwrap(), (vec![FIRST.into(), SECOND.into()], "7".into()));
            assert!(read(&page.as_bytes()[..size], 3).await.is_err());
        }
    }

    #[tokio::test]
    async fn only_a_list_counts_as_an_empty_list() {
        for empty in [r#"{"items":[]}"#, r#"{"items":null}"#] {
            assert!(read(empty.as_bytes(), 1).await.unwrap().0.is_empty());
        }
        for other in ["{}", "[]", "<html>", r#"{"kind":"Status"}"#, r#"{"items":3}"#, r#"{"items":[3]}"#] {
            assert!(read(other.as_bytes(), 1).await.is_err(), "{other}");
        }
    }
}
