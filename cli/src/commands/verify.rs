//! `csrkit verify`.

use csrkit::{AwsLc, Timestamp, VerifyOptions};
use csrkit_store::files;

use crate::args::{TextOrJson, VerifyArgs};
use crate::error::CommandResult;
use crate::inputs::read_file;
use crate::output::{Output, Status, json_line};
use crate::view::Screen;

pub(crate) fn run(args: &VerifyArgs, now: Timestamp, output: &mut Output) -> CommandResult {
    let options = VerifyOptions {
        purpose: args.purpose,
        allowed_common_names: args.allowed_common_names.clone(),
        allowed_hostnames: args.allowed_hostnames.clone(),
        source_ip: args.source_ip.clone(),
        crl: args.crl.as_deref().map(read_file),
        context: args.context.clone(),
        now: None,
    };
    let read_named =
        |name: &str| files::read_unnamed(&args.certificate.with_file_name(name)).map_err(|error| error.to_string());
    let (certificate, ca_bundle) = (read_file(&args.certificate), read_file(&args.ca_cert));
    let verification = csrkit::verify(&certificate, &ca_bundle, options, Some(&read_named), now, &AwsLc)?;
    output.result(&match args.output {
        TextOrJson::Text => Screen::stdout().verification(&args.certificate.to_string_lossy(), &verification),
        TextOrJson::Json => json_line(&verification),
    });
    if !verification.ok {
        output.raise(Status::Refused);
    }
    Ok(())
}
