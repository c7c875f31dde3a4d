//! `csrkit verify`.

use csrkit::{Timestamp, VerificationVerdict, Verifier};
use csrkit_store::files;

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
    if let Some(name) = &args.context {
        verifier = verifier.context(name)?;
    }
    if let Some(path) = &args.crl {
        verifier = parse_file(path, |file| verifier.crl(file))?;
    }
    let read_named =
        |name: &str| files::read_unnamed(&args.certificate.with_file_name(name)).map_err(|error| error.to_string());
    let verification = parse_file(&args.certificate, |file| verifier.verify_with_files(file, &read_named, now))?;
    output.result(&match args.output {
        TextOrJson::Text => Screen::stdout().verification(&args.certificate.to_string_lossy(), &verification),
        TextOrJson::Json => json_line(&verification),
    });
    if verification.verdict != VerificationVerdict::Admitted {
        output.raise(Status::Refused);
    }
    Ok(())
}
