//! The API server first checks that the request parses and that its signature verifies. This follows `validateCSR` in
//! `pkg/apis/certificates/validation/validation.go`.

use alloc::format;
use alloc::vec::Vec;

use super::advice::{remake, remake_with_new_key};
use super::builtin::Builtin;
use crate::report::{Code, Finding, Help};
use crate::x509::{Csr, Defect, Malformed, Part, Proof};

pub(super) fn unparsable(cause: Malformed) -> Finding {
    let command = "openssl req -new -key KEY_FILE -subj \"/CN=${COMMON_NAME:?}\" -out request.csr";
    let help = Help::command("copy the whole request again, or make a new one", command);
    Code::RequestMalformed.error("spec.request", format!("the request cannot be parsed: {cause}"), help)
}

pub(super) fn findings(csr: &Csr<'_>, proof: Proof, signer: Option<Builtin>) -> Vec<Finding> {
    let finding = |Defect { part, problem }: &Defect| {
        let (code, field, change) = match part {
            Part::Key => return Code::KeyUnsupported.error("key", problem, remake_with_new_key(csr, signer)),
            Part::Structure => (Code::RequestMalformed, "spec.request", "make the request again with another tool"),
            Part::Subject => {
                (Code::SubjectMalformed, "subject", "make the request again with a tool that writes UTF8String")
            }
            Part::AltNames => (
                Code::AltNameMalformed,
                "subjectAltName",
                "make the request again without that name; an international name goes in its xn-- form",
            ),
            Part::Extensions => (
                Code::ExtensionMalformed,
                "extensions",
                "make the request again with one subjectAltName, the only extension that counts",
            ),
            Part::SignatureAlgorithm => {
                (Code::SignatureUnsupported, "signature", "make the request again with the usual SHA-256 signature")
            }
        };
        code.error(field, problem, remake(change, csr, signer))
    };
    let wrong_signature = (proof == Proof::Wrong).then(|| {
        let message =
            "the request's signature does not verify: it was changed after signing, or signed with another key";
        let help = remake("a request cannot be edited, so make it again", csr, signer);
        Code::SignatureInvalid.error("signature", message, help)
    });
    csr.defects.iter().map(finding).chain(wrong_signature).collect()
}
