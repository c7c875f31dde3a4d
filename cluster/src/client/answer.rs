//! The body of an answer, as it arrives.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};

use super::error::ApiError;
use super::transport::Transport;

/// The API server takes no body over 3 MiB, but escaping can make an object six times as long.
pub(super) const MAX_OBJECT_BYTES: usize = 20 << 20;

pub(super) struct Answer {
    pub(super) body: Incoming,
    pub(super) transport: Arc<Transport>,
    pub(super) is_http2: bool,
}

impl Answer {
    /// Returns None at the end of the body.
    pub(super) async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        self.transport.in_time(next_chunk(&mut self.body)).await
    }

    pub(super) async fn whole(mut self) -> Result<Vec<u8>, ApiError> {
        let mut whole = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            whole.extend_from_slice(&chunk);
            if whole.len() > MAX_OBJECT_BYTES {
                return Err(ApiError::oversized());
            }
        }
        Ok(whole)
    }
}

pub(super) async fn next_chunk(body: &mut Incoming) -> Result<Option<Bytes>, ApiError> {
    let frame = body.frame().await.transpose().map_err(|error| ApiError::unreachable(&error))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}
