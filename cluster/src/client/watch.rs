//! Following objects: a list, and then one watch after another.

use std::convert::Infallible;
use std::time::Duration;

use hyper::body::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::{AnyDelimiterCodec, Decoder};

use super::api::{Api, LARGEST_OBJECT, SILENCE};
use super::error::ApiError;
use super::object::{Object, Selection};

/// The server ends each watch before its silence would count as a dead connection.
const WATCH_SECONDS: u64 = SILENCE.as_secs() - 5;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

pub(crate) enum Change {
    /// A new list begins. What it does not bring again is gone.
    Listing,
    Listed,
    Put(Object),
    Deleted(Object),
    /// Changes go unseen until the next `Resumed` or `Listed`.
    Lost(ApiError),
    Resumed,
}

/// What to do once changes have gone unseen.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum AfterLoss {
    /// It is cheap, but never says when it has caught up.
    Resume,
    ListAgain,
}

#[derive(Deserialize)]
struct WatchEvent {
    r#type: String,
    object: Box<RawValue>,
}

impl Api {
    pub(crate) async fn follow(
        &self,
        selection: &Selection,
        after_loss: AfterLoss,
        mut tell: impl FnMut(Change),
    ) -> Infallible {
        let mut version = None;
        let mut pause = None;
        loop {
            let began = Instant::now();
            let Err(error) = self.follow_once(selection, &mut version, pause.is_some(), &mut tell).await else {
                pause = None;
                sleep_until(began + SHORTEST_PAUSE).await;
                continue;
            };
            let next = pause.filter(|_| began.elapsed() < LONGEST_PAUSE).map_or(SHORTEST_PAUSE, |last| last * 2);
            let next = error.retry_after.unwrap_or_default().max(*pause.insert(next.min(LONGEST_PAUSE)));
            if is_too_old(&error) || after_loss == AfterLoss::ListAgain {
                version = None;
            }
            tell(if is_too_old(&error) { Change::Listing } else { Change::Lost(error) });
            sleep(next).await;
        }
    }

    /// Lists if there is no `version`, and then watches until the server ends that.
    async fn follow_once(
        &self,
        selection: &Selection,
        known: &mut Option<String>,
        was_lost: bool,
        tell: &mut impl FnMut(Change),
    ) -> Result<(), ApiError> {
        let is_listing = known.is_none();
        let version = match known {
            Some(version) => version,
            None => {
                tell(Change::Listing);
                known.insert(self.list(selection, |object| tell(Change::Put(object))).await?)
            }
        };
        let watch = selection.clone().with("watch", "true").with("allowWatchBookmarks", "true");
        let watch = watch.with("timeoutSeconds", &WATCH_SECONDS.to_string()).with("resourceVersion", version);
        if is_listing {
            tell(Change::Listed);
        }
        let mut answer = self.open_once(&watch.path()).await?;
        let (opened, mut has_spoken) = (Instant::now(), false);
        if was_lost && !is_listing {
            tell(Change::Resumed);
        }
        let mut lines = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), LARGEST_OBJECT);
        let mut buffer = BytesMut::new();
        while let Some(chunk) = answer.chunk().await? {
            has_spoken = true;
            buffer.extend_from_slice(&chunk);
            while let Some(line) = lines.decode(&mut buffer).map_err(|error| ApiError::unreachable(&error))? {
                read_event(&line, version)?.into_iter().for_each(&mut *tell);
            }
        }
        if has_spoken || opened.elapsed() >= SHORTEST_PAUSE {
            return Ok(());
        }
        // Behind a proxy that ends every watch so, only lists tell of changes.
        *known = None;
        Err(ApiError::new(None, "the watch ended at once"))
    }
}

fn read_event(line: &Bytes, version: &mut String) -> Result<Option<Change>, ApiError> {
    let WatchEvent { r#type, object } = serde_json::from_slice(line)?;
    if r#type == "ERROR" {
        return Err(serde_json::from_str(object.get())?);
    }
    let object = Object::new(object)?;
    version.clone_from(&object.resource_version);
    Ok(match r#type.as_str() {
        "ADDED" | "MODIFIED" => Some(Change::Put(object)),
        "DELETED" => Some(Change::Deleted(object)),
        _ => None,
    })
}

/// The server no longer has what happened since our version, or has been restored to before it.
fn is_too_old(error: &ApiError) -> bool {
    error.code == Some(410) || error.to_string().contains("Too large resource version")
}
