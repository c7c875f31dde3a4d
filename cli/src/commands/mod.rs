//! One module for each command.

pub(crate) mod approve;
pub(crate) mod bundle;
pub(crate) mod ca;
pub(crate) mod check;
pub(crate) mod controller;
pub(crate) mod doctor;
pub(crate) mod inspect;
pub(crate) mod inventory;
pub(crate) mod issue;
pub(crate) mod kubeconfig;
mod pkcs12;
pub(crate) mod pki;
mod printer;
pub(crate) mod request;
pub(crate) mod revoke;
pub(crate) mod rotate;
pub(crate) mod sign;
pub(crate) mod verify;
