//! Asking a cluster for a certificate: once, or for as long as it is needed.

mod rotate;
mod session;
mod submit;

pub use rotate::{Names, Place, Rotation};
pub use session::Cluster;
pub use submit::{Order, Waiting};
