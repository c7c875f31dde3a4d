//! What talks to an API server.
