//! Listing objects one at a time. Whoever may create large ones can make a page too large to hold.

use std::fmt;
use std::io::BufReader;

use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc::{Sender, channel};
use tokio_util::io::SyncIoBridge;

use super::api::Api;
use super::error::ApiError;
use super::object::{Key, Object, Resource, Selection};

const PAGE_SIZE: &str = "500";
const BUFFER_BYTES: usize = 1 << 16;
const OBJECTS_AHEAD: usize = 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ListMeta {
    resource_version: String,
    r#continue: String,
    remaining_item_count: u64,
}

impl Api {
    /// Returns the version from which to watch.
    pub(crate) async fn list(&self, selection: &Selection, each: impl FnMut(Object)) -> Result<String, ApiError> {
        self.list_in_pages(selection, each, |_| {}).await
    }

    /// One that cannot be read is an error.
    pub(crate) async fn read_all<T: DeserializeOwned>(&self, selection: &Selection) -> Result<Vec<T>, ApiError> {
        let mut found = Vec::new();
        self.list(selection, |object| found.push(object.decode())).await?;
        Ok(found.into_iter().collect::<Result<_, _>>()?)
    }

    /// Between two pages, `left` is told how many objects are still to come.
    pub(crate) async fn list_in_pages(
        &self,
        selection: &Selection,
        mut each: impl FnMut(Object),
        left: impl Fn(u64),
    ) -> Result<String, ApiError> {
        let first = selection.clone().with("limit", PAGE_SIZE);
        let mut page = self.read_page(&first, &mut each).await?;
        while !page.r#continue.is_empty() {
            left(page.remaining_item_count);
            page = self.read_page(&first.clone().with("continue", &page.r#continue), &mut each).await?;
        }
        Ok(page.resource_version)
    }

    /// As `get` does, but by the right to list.
    pub(crate) async fn find(&self, resource: Resource, key: &Key) -> Result<Option<Object>, ApiError> {
        let mut found = None;
        self.list(&resource.only(key), |object| found = Some(object)).await?;
        Ok(found)
    }

    /// serde reads a stream only by blocking, so it gets a thread.
    async fn read_page(&self, page: &Selection, each: &mut impl FnMut(Object)) -> Result<ListMeta, ApiError> {
        let mut answer = self.open(&page.path()).await?;
        let (mut writer, reader) = tokio::io::duplex(BUFFER_BYTES);
        let (sender, mut items) = channel(OBJECTS_AHEAD);
        let reader = BufReader::with_capacity(BUFFER_BYTES, SyncIoBridge::new(reader));
        let parser = tokio::task::spawn_blocking(move || {
            serde_json::Deserializer::from_reader(reader).deserialize_map(Page(Items(sender)))
        });
        let feed = async move {
            while let Some(chunk) = answer.chunk().await?
                && writer.write_all(&chunk).await.is_ok()
            {}
            Ok::<_, ApiError>(())
        };
        let take = async {
            while let Some(json) = items.recv().await {
                each(Object::new(json)?);
            }
            Ok(())
        };
        tokio::try_join!(feed, take)?;
        Ok(parser.await.map_err(|error| ApiError::unreachable(&error))??)
    }
}

struct Page(Items);

/// Sends on each item of an array.
#[derive(Clone)]
struct Items(Sender<Box<RawValue>>);

impl<'de> Visitor<'de> for Page {
    type Value = ListMeta;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<ListMeta, A::Error> {
        let (mut metadata, mut has_items) = (ListMeta::default(), false);
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "metadata" => metadata = fields.next_value()?,
                "items" => has_items = fields.next_value_seed(self.0.clone()).map(|()| true)?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        if has_items { Ok(metadata) } else { Err(A::Error::missing_field("items")) }
    }
}

impl<'de> serde::de::DeserializeSeed<'de> for Items {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Items {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list's items")
    }

    /// Older servers send null for none.
    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element()? {
            self.0.blocking_send(item).map_err(A::Error::custom)?;
        }
        Ok(())
    }
}
