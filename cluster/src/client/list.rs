//! Listing objects, page by page.

use serde::de::DeserializeOwned;

use super::api::Api;
use super::error::ApiError;
use super::object::{Key, Object, Resource, Selection};
use super::page::{ListMeta, read_page};

const PAGE_SIZE: &str = "500";

/// How a list is split into pages.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Paging {
    /// If the list's version expires between two pages, the later pages come from a newer version.
    Resumable,
    /// All pages are of one version. The list fails if that expires.
    Snapshot,
    Off,
}

impl Api {
    /// Each object comes once. A list that takes minutes may show its later objects as they are by then.
    pub(crate) async fn list(&self, selection: &Selection, each: impl FnMut(Object)) -> Result<(), ApiError> {
        self.list_in_pages(selection, Paging::Resumable, each, |_| {}).await.map(drop)
    }

    /// Lists and decodes the objects. An object that cannot be decoded is an error.
    pub(crate) async fn read_all<T: DeserializeOwned>(&self, selection: &Selection) -> Result<Vec<T>, ApiError> {
        let mut found = Vec::new();
        self.list(selection, |object| found.push(object.decode())).await?;
        Ok(found.into_iter().collect::<Result<_, _>>()?)
    }

    /// Returns the list's version. Between two pages, it calls `left` with the number of objects still to come.
    pub(crate) async fn list_in_pages(
        &self,
        selection: &Selection,
        paging: Paging,
        mut each: impl FnMut(Object),
        left: impl Fn(u64),
    ) -> Result<String, ApiError> {
        let first = if paging == Paging::Off { selection.clone() } else { selection.clone().with("limit", PAGE_SIZE) };
        let mut page = self.get_page(&first, &mut each).await?;
        while !page.r#continue.is_empty() {
            left(page.remaining_item_count);
            page = match self.get_page(&first.clone().with("continue", &page.r#continue), &mut each).await {
                Err(ApiError { fresh_continue: Some(token), .. }) if paging == Paging::Resumable => {
                    self.get_page(&first.clone().with("continue", &token), &mut each).await
                }
                outcome => outcome,
            }?;
        }
        Ok(page.resource_version)
    }

    /// The version that the server is at now. It reads at most one object.
    pub(super) async fn current_version(&self, selection: &Selection) -> Result<String, ApiError> {
        Ok(self.get_page(&selection.clone().with("limit", "1"), &mut drop).await?.resource_version)
    }

    /// Gets one object, for an account that may list but not get.
    pub(crate) async fn find(&self, resource: Resource, key: &Key) -> Result<Option<Object>, ApiError> {
        let mut found = None;
        self.list(&resource.only(key), |object| found = Some(object)).await?;
        Ok(found)
    }

    async fn get_page(&self, page: &Selection, each: &mut impl FnMut(Object)) -> Result<ListMeta, ApiError> {
        let mut answer = self.open(&page.path()).await?;
        read_page(async || answer.chunk().await, each).await
    }
}
