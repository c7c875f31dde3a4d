//! Maps a client certificate to the API server's user, as in apiserver's `pkg/authentication/request/x509/x509.go`.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use crate::report::{Code, Finding};
use crate::rules::AUTHENTICATED;
use crate::x509::Name;

const UID: &str = "1.3.6.1.4.1.57683.2";

#[derive(Default)]
pub(crate) struct Identity {
    pub(crate) user: Option<String>,
    pub(crate) groups: Vec<String>,
    pub(super) uid: Option<String>,
}

impl Identity {
    pub(crate) fn at_api_server(subject: &Name) -> Result<Self, Box<Finding>> {
        let user = subject.common_name();
        if user.is_empty() {
            let message = "there is no common name, so the API server logs this certificate in as nobody";
            let help = "get one with the user's name as CN";
            return Err(Code::UserNameEmpty.error("subject.commonName", message, help).into());
        }
        let uids = Vec::from_iter(subject.attributes.iter().filter(|attribute| attribute.kind == UID));
        if uids.len() > 1 || uids.iter().any(|uid| uid.value.is_empty()) {
            let message = "the subject has an empty user ID or several, and the API server takes one at most";
            let help = "get a certificate with one user ID, or none";
            return Err(Code::SubjectUnfit.error("subject", message, help).into());
        }
        let mut groups: Vec<String> = subject.organizations().map(String::from).collect();
        let has_authentication_group =
            groups.iter().any(|group| group == AUTHENTICATED || group == "system:unauthenticated");
        if !has_authentication_group && user != "system:anonymous" {
            groups.push(AUTHENTICATED.into());
        }
        Ok(Self { user: Some(user.into()), groups, uid: uids.first().map(|uid| uid.value.clone()) })
    }
}
