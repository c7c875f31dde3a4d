//! The requester's side: what to ask for, what to do with the certificate, and when to ask again.

mod credential;
mod fitness;
mod issue;
mod kubeconfig;
mod kubeconfig_update;
mod new_request;
#[cfg(feature = "pkcs12")]
mod pkcs12;
pub mod renewal;
mod renewal_reasons;
mod renewal_time;
mod retry;
mod rewrite;
mod template;

pub use credential::Credential;
pub use issue::IssueOptions;
pub use kubeconfig::Server;
pub use kubeconfig_update::KubeconfigUpdate;
pub use new_request::{NewRequest, PlainRequest, RequestOptions};
#[cfg(feature = "pkcs12")]
pub use pkcs12::Pkcs12Options;
pub use renewal_reasons::{RenewalOptions, needs_renewal};
pub use renewal_time::renewal_time;
pub use rewrite::{rewrite_policy, rewrite_requests};
pub use template::Template;
