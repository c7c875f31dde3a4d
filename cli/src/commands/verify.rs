//! `csrkit verify`.

use csrkit::{Timestamp, Verifier};
use csrkit_store::files;

use crate::args::{TextOrJson, VerifyArgs};
use crate::error::CommandResult;
use crate::inputs::parse_file;
use crate::output::{Output, Status, json_line};
use crate::view::Screen;

pub(crate) fn run(args: &VerifyArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let mut verifier = parse_file(&args.ca_cert, |file| Verifier::new(file, args.purpose))?;
    if let Some(names) = &args.allowed_cn {
        verifier = verifier.allowed_common_names(names);
    }
    if let Some(names) = &args.allowed_hostname {
        verifier = verifier.allowed_hostnames(names);
    }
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
    if !verification.ok {
        output.raise(Status::Refused);
    }
    Ok(())
}
