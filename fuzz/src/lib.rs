//! What must hold for any request, whichever reader it came through.

#[allow(dead_code)]
#[path = "../../core/tests/forge.rs"]
mod forge;

use std::sync::LazyLock;

use csrkit::{
    Authority, Crypto, Decision, InputErrorKind, Options, Report, Request, Signer, Timestamp, Verdict, printable,
};
use forge::{COMMON_NAME, DNS, EMAIL, Forged, Gullible, ORGANIZATION, URI, UTF8};
use getrandom::SysRng;

/// No mutation keeps a signature valid, and the rules lie behind it.
pub const CRYPTO: &dyn Crypto = &Gullible;

static SIGNER: LazyLock<Signer> =
    LazyLock::new(|| Signer::new(Authority::new(include_bytes!("../../testdata/conformance/ca/p256.crt")).unwrap()));

/// Checks the request, and issues it if it may be.
pub fn judge(request: &Request, options: &Options) -> Option<Report> {
    // A pod's names are derived, and have a fuzzer of their own.
    let report = request.check(options, CRYPTO).ok().filter(|report| report.pod.is_none())?;
    assert_eq!(report.request, request.inspect(CRYPTO).ok());
    // Kubernetes may accept a request to a signer that the call does not serve.
    let has_fault = report.findings.iter().any(|finding| finding.is_error() && finding.code != "signer-not-served");
    assert!(report.verdict == Verdict::Ignored || has_fault == (report.verdict != Verdict::Accepted));
    for finding in &report.findings {
        assert!(!finding.help.is_empty());
        for line in finding.help.split('\n').chain([&*finding.message, &finding.field]) {
            assert_eq!(printable(line), line);
        }
    }

    let decision = SIGNER.decide(request, options, Timestamp::from_unix(1_798_200_000).unwrap(), &mut SysRng, CRYPTO);
    // The call may lack a signer or a requester, but the CA must be able to sign whatever the rules accept.
    assert!(decision.as_ref().err().is_none_or(|error| error.kind() == InputErrorKind::Call));
    if let Ok(Decision::Issue(unsigned)) = decision {
        assert_eq!(report.verdict, Verdict::Accepted);
        let pem = unsigned.finish(&[0; 64], CRYPTO).unwrap().certificate.pem;
        let (issued, seen) = (csrkit::inspect_certificate(pem.as_bytes()).unwrap(), report.request.as_ref().unwrap());
        assert_eq!((&issued.common_name, &issued.key, issued.is_ca), (&seen.common_name, &seen.key, false));
        assert_eq!(sorted(&issued.organizations), sorted(&seen.organizations));
        assert_eq!(
            [&issued.dns_names, &issued.ip_addresses, &issued.email_addresses],
            [&seen.dns_names, &seen.ip_addresses, &seen.email_addresses]
        );
        // Go may print a URI otherwise each time that it reads it, so these are sought in the bytes.
        let der = der_of(&pem);
        assert_eq!(issued.uris.len(), seen.uris.len());
        assert!(seen.uris.iter().all(|uri| holds(&der, &forge::element(URI, uri))));
    }
    Some(report)
}

/// A request with this URI alone.
pub fn with_uri(uri: &[u8]) -> Request {
    read(&Forged { names: vec![(URI, uri.into())], ..Forged::default() })
}

/// Requests with one name each, built on `word`: a common name, an organization, and the alternative names.
pub fn with_each_name(word: &str) -> impl Iterator<Item = Request> {
    let attributes = [COMMON_NAME, ORGANIZATION]
        .map(|kind| Forged { subject: vec![(kind, UTF8, word.into())], ..Forged::default() });
    let names = [(DNS, format!("{word}.shop.svc")), (EMAIL, format!("{word}@a")), (URI, format!("spiffe://a/{word}"))];
    let named = names.map(|(tag, name)| Forged { names: vec![(tag, name.into())], ..Forged::default() });
    attributes.into_iter().chain(named).map(|forged| read(&forged))
}

fn read(forged: &Forged) -> Request {
    csrkit::read(&forged.der()).unwrap().single().unwrap()
}

fn der_of(pem: &str) -> Vec<u8> {
    let body: String = pem.lines().filter(|line| !line.starts_with("-----")).collect();
    base64::Engine::decode(&base64::prelude::BASE64_STANDARD, body).unwrap()
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

fn sorted(values: &[String]) -> Vec<&String> {
    let mut values = Vec::from_iter(values);
    values.sort();
    values
}
