//! `csrkit verify`.

use std::path::Path;

use crate::error::Error;
use csrkit::{InputError, Kubeconfig, Timestamp, VerificationVerdict, Verifier};

use crate::args::{TextOrJson, VerifyArgs};
use crate::error::CommandResult;
use crate::inputs::parse_file;
use crate::output::{Output, Status, json_line};
use crate::view::Screen;

pub(crate) fn run(args: &VerifyArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut verifier = parse_file(&args.ca_cert, |file| Verifier::new(file, args.purpose))?
        .allowed_common_names(&args.allowed_cn)
        .allowed_hostnames(&args.allowed_hostname);
    if let Some(address) = &args.source_ip {
        verifier = verifier.source_ip(address)?;
    }
    if let Some(path) = &args.crl {
        verifier = parse_file(path, |file| verifier.crl(file))?;
    }
    let verification = parse_certificate(&args.certificate, |file| verifier.verify(file, now))?;
    output.result(&match args.output {
        TextOrJson::Text => Screen::stdout().verification(&args.certificate.to_string_lossy(), &verification),
        TextOrJson::Json => json_line(&verification),
    });
    if verification.verdict != VerificationVerdict::Admitted {
        output.raise(Status::Refused);
    }
    Ok(())
}

/// Follows a kubeconfig to the file that it names, as a kubelet's does.
pub(super) fn parse_certificate<T>(
    path: &Path,
    mut parse: impl FnMut(&[u8]) -> Result<T, InputError>,
) -> Result<T, Error> {
    let first = parse_file(path, |file| {
        let kubeconfig = Kubeconfig::read(file).ok().filter(|held| held.client_certificate() == Ok(None));
        match kubeconfig.as_ref().and_then(Kubeconfig::client_certificate_path) {
            Some(named) => Ok(Err(path.with_file_name(named))),
            None => parse(file).map(Ok),
        }
    })?;
    first.or_else(|named| parse_file(&named, parse))
}
