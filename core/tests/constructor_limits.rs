//! The kernel's constructors refuse what is too large for the readers of whole files.

use csrkit::{Authority, ErrorCode, Request, limits};

use crate::common::{der_of, load_ca, new_request};

#[test]
fn a_ca_is_held_to_the_limit_of_its_file() {
    let pem = load_ca("p256").0.certificate_pem();
    let der = der_of(&pem);
    let count = limits::MANIFEST_BYTES / der.len() + 1;
    let bundle = pem.repeat(count);
    assert!(Authority::from_pem(&pem.repeat(3), None).is_ok());

    let results = [
        Authority::new(bundle.as_bytes()),
        Authority::from_pem(&bundle, None),
        Authority::from_der(&vec![der; count], None),
    ];
    for result in results {
        let error = result.map(drop).unwrap_err();
        assert_eq!(error.code(), ErrorCode::CaUnusable);
        assert!(error.to_string().contains("4 MiB"), "{error}");
    }
}

#[test]
fn a_request_in_pem_is_held_to_the_limit_of_one_request() {
    let mut pem = new_request("-subj /CN=alice").into_bytes();
    pem.resize(limits::REQUEST_BYTES, b'\n');
    assert!(Request::from_pem(&pem).is_ok());
    pem.push(b'\n');
    assert_eq!(Request::from_pem(&pem).unwrap_err().code(), ErrorCode::TooLarge);
}
